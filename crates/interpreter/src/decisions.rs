//! The comparisons of a run and the parts of its input that it reads, for a search that changes
//! only those parts.

use lockstep_ir::{
    Binding, BlockId, Comparison, Datum, FunctionId, GlobalId, Id, Pair, Side, Type,
};

use crate::access::{PathStep, find_path};
use crate::code::{Instruction, Kind, Register};
use crate::execution::{Execution, Frame};
use crate::machine::{Machine, RootSource};
use crate::memory::Owner;
use crate::reader::element_type;
use crate::value::Value;
use crate::{Operands, Runner, Site};

/// The number of callers that a [`Decision::context`] depends on.
const CONTEXT_DEPTH: usize = 2;

/// One evaluation of a comparison.
#[derive(Clone, Copy)]
pub struct Decision {
    /// The comparison.
    pub site: Site,
    /// Its version.
    pub side: Side,
    /// Its function.
    pub function: FunctionId,
    /// Its block.
    pub block: BlockId,
    /// A hash of the innermost call sites.
    pub context: u32,
    /// Its operands.
    pub compared: Compared,
}

/// The operands of a [`Decision`].
#[derive(Clone, Copy)]
pub enum Compared {
    /// Two numbers.
    Numbers(Comparison, Operands),
    /// Two pointers, which are tested for equality or subtracted.
    Pointers {
        /// Each pointer, if it is into the memory of the input.
        addresses: [Option<InputAddress>; 2],
        /// Whether they are into one object, or both null.
        have_same_object: bool,
    },
}

/// An address in the memory of one version's input. It is valid until the next run of that version.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct InputAddress {
    side: Side,
    object: InputObject,
    offset: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum InputObject {
    Global(GlobalId),
    /// The index among the machine's roots.
    Root(usize),
}

/// A scalar in an [`Inputs`](lockstep_ir::Inputs), which need not list it.
#[derive(Clone, PartialEq)]
pub struct InputCell {
    /// The value that it is part of.
    pub owner: CellOwner,
    /// The path from that value. A pointer is followed by an index.
    pub path: Vec<PathStep>,
    /// Its type.
    pub ty: Type,
}

/// One of the values that make up an [`Inputs`](lockstep_ir::Inputs).
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CellOwner {
    /// The pair's input with this index.
    Input(usize),
    /// The value of the external result with this index.
    Result(usize),
    /// What the external result with the first index writes through the argument with the second.
    Write(usize, usize),
}

impl Execution<'_, '_, '_> {
    /// Executes an instruction that is compiled only for [`ObservedEvents::Decisions`](crate::ObservedEvents).
    pub(crate) fn observe_decision(
        &mut self,
        instruction: &Instruction,
        frame: Frame,
        registers: &[Value],
    ) {
        let (side, machine) = (self.version.side, &mut *self.machine);
        let Some(observer) = &mut self.observer else { return };
        let at = |register: Register| registers[register as usize];
        machine.memory.work += 2;
        match *instruction {
            Instruction::ObserveLoad { address, size } => {
                if let Some(address) = machine.to_input_address(side, at(address)) {
                    observer.read_input(address, size);
                }
            }
            Instruction::ObserveExternal(id) => observer.call_external(side, id),
            Instruction::ObserveDecision { site, block, comparison, kind, a, b } => {
                let (a, b) = (at(a), at(b));
                let compared = match kind {
                    Kind::Pointer => Compared::Pointers {
                        addresses: [a, b].map(|pointer| machine.to_input_address(side, pointer)),
                        have_same_object: a.object() == b.object(),
                    },
                    _ => Compared::Numbers(comparison, machine.to_operands(kind, a, b)),
                };
                let callers = machine.callers.iter().rev().take(CONTEXT_DEPTH);
                let context = callers.fold(0, |hash: u32, caller| {
                    let call_site = (caller.function.index() as u32) << 16 ^ caller.next as u32;
                    hash.wrapping_mul(0x9e37_79b1) ^ call_site
                });
                observer.decide(&Decision {
                    site,
                    side,
                    function: frame.function,
                    block,
                    context,
                    compared,
                });
            }
            _ => {}
        }
    }
}

impl Machine {
    /// The numbers `a` and `b`, which are of `kind`.
    #[inline]
    pub(crate) fn to_operands(&self, kind: Kind, a: Value, b: Value) -> Operands {
        match kind {
            Kind::Float => Operands::Floats(a.float(), b.float()),
            _ => Operands::Ints(self.integers.saturated(a), self.integers.saturated(b)),
        }
    }

    fn to_input_address(&self, side: Side, pointer: Value) -> Option<InputAddress> {
        let object =
            match self.memory.object(pointer).ok().filter(|object| !object.read_only)?.owner {
                Owner::Global(id) => InputObject::Global(id),
                Owner::Outside(index) => InputObject::Root(index),
                _ => return None,
            };
        Some(InputAddress { side, object, offset: pointer.word() })
    }

    fn find_cell(
        &self,
        pair: &Pair,
        InputAddress { side, object, offset }: InputAddress,
    ) -> Option<InputCell> {
        let program = &pair.programs[side];
        let (mut cell, element, skipped_count) = match object {
            InputObject::Global(id) => {
                let owner = CellOwner::Input(pair.input_at(side, Binding::Global(id))?);
                (
                    InputCell { owner, path: Vec::new(), ty: Type::Opaque },
                    &program.globals[id].ty,
                    1,
                )
            }
            InputObject::Root(index) => {
                (self.find_pointer(pair, side, index)?, &self.roots[index].element, 0)
            }
        };
        let (path, ty) = find_path(program, element, offset, |_| false)?;
        cell.path.extend(path.into_iter().skip(skipped_count));
        Some(InputCell { ty: ty.clone(), ..cell })
    }

    /// The cell that points at the root with `index`.
    fn find_pointer(&self, pair: &Pair, side: Side, index: usize) -> Option<InputCell> {
        let root = self.roots.get(index)?;
        let owner = match root.source {
            RootSource::Parameter(index) => CellOwner::Input(index),
            RootSource::Result { index, .. } => CellOwner::Result(index),
            RootSource::Stored(address) => {
                // An external call can store a pointer into a later root.
                let is_earlier = |address: &InputAddress| address.object < InputObject::Root(index);
                return self
                    .find_cell(pair, self.to_input_address(side, address).filter(is_earlier)?);
            }
        };
        Some(InputCell {
            owner,
            path: Vec::new(),
            ty: Type::Pointer(Box::new(root.element.clone())),
        })
    }
}

impl Runner<'_> {
    /// The scalar of the last input that holds the byte at `address`.
    pub fn find_input_cell(&self, address: InputAddress) -> Option<InputCell> {
        self.machines.borrow()[address.side].find_cell(self.pair(), address)
    }

    /// The pointer of the last input that leads to the object of `address`.
    pub fn find_input_pointer(&self, address: InputAddress) -> Option<InputCell> {
        let InputObject::Root(index) = address.object else { return None };
        self.machines.borrow()[address.side].find_pointer(self.pair(), address.side, index)
    }

    /// The value that makes a pointer of the type `ty` point at `address`.
    pub fn create_alias(&self, address: InputAddress, ty: &Type) -> Option<Datum> {
        let Type::Pointer(target) = ty else { return None };
        let size = element_type(target).size(&self.pair().programs[address.side].structs)?;
        let target = match address.object {
            InputObject::Global(id) => self.global_name(address.side, id)?.to_owned(),
            InputObject::Root(index) => {
                self.machines.borrow()[address.side].roots.get(index)?.name.clone()
            }
        };
        Some(Datum::Alias { target, offset: address.offset.checked_div(size as i64)? })
    }
}
