//! What a call of a function with no body does, as data for every analysis and prover.

use crate::{Builtin, External, FunctionId, GlobalId, LiteralId, LocalId, Program, Purity, Type};

/// The most that a call does to the object behind a pointer argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// It uses only the pointer's value.
    None,
    /// It reads the object.
    Read,
    /// It reads and writes the object.
    Write,
}

/// Where a pointer that the text of a program names comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AddressSource {
    /// The address of a global.
    Global(GlobalId),
    /// The address of a local of a function.
    Local(FunctionId, LocalId),
    /// The address of a string literal.
    Literal(LiteralId),
    /// The parameter of a function at an index.
    Parameter(FunctionId, usize),
}

impl External {
    /// What a call does through the argument at `index`, if that is a pointer.
    pub fn get_access(&self, index: usize) -> Access {
        let is_writable = self.parameters.get(index).is_none_or(|parameter| parameter.1);
        match self.purity {
            Purity::Const => Access::None,
            Purity::Observed if is_writable => Access::Write,
            Purity::Pure | Purity::Observed => Access::Read,
        }
    }

    /// Whether it can return a pointer, or write one through a declared parameter.
    pub fn gives_pointers(&self, program: &Program) -> bool {
        let written = self.parameters.iter().filter_map(|parameter| match parameter {
            (Type::Pointer(target), true) => Some(&**target),
            _ => None,
        });
        written.chain(&self.result).any(|ty| ty.holds_pointer(&program.structs))
    }
}

impl Builtin {
    /// The index of the argument through which it writes. Ending a lifetime counts as a write.
    pub fn get_written_argument(self) -> Option<usize> {
        match self {
            Self::Format | Self::Free | Self::Reallocate => Some(0),
            Self::Frexp(_) => Some(1),
            _ => None,
        }
    }

    /// The index of its `printf` format, if it has one.
    pub fn get_format_argument(self) -> Option<usize> {
        match self {
            Self::Print(_) => Some(0),
            Self::Format => Some(2),
            _ => None,
        }
    }

    /// Whether it changes the trace.
    pub fn changes_trace(self) -> bool {
        matches!(self, Self::Print(_) | Self::Flush | Self::DiscardOutput)
    }

    /// Whether it may create a heap object.
    pub fn allocates(self) -> bool {
        matches!(self, Self::Allocate | Self::Reallocate)
    }

    /// Whether it may end the lifetime of a heap object.
    pub fn frees(self) -> bool {
        matches!(self, Self::Free | Self::Reallocate)
    }
}
