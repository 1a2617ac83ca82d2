//! What a [`Pair`](crate::Pair) takes for granted about the program that its versions are part of.

use crate::Extent;

/// A restriction of the real program that the pair's inputs and environment have built in. Every
/// proof about the pair depends on it, until the pair is also proved with it relaxed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Premise {
    /// No allocation fails.
    Allocation,
    /// No other file changes these globals, which start from their initialisers.
    Globals(Vec<String>),
    /// These array parameters are not null, and have their declared bounds.
    Arrays(Vec<(String, Extent)>),
    /// No external function calls back into the file.
    Callbacks {
        /// The external functions that the entry calls.
        externals: Vec<String>,
        /// The exported functions that access a static which the entry uses.
        callbacks: Vec<String>,
    },
    /// No other code reads what the library leaves in `errno`. The pair omits those writes, since
    /// neither version reads it.
    Errno,
    /// No other code calls these changed functions, whose addresses it may get.
    EscapingFunctions(Vec<String>),
    /// These inputs, whose types differ between the versions, hold only values of both types.
    Types(Vec<String>),
    /// The versions do not both read an uninitialised value. A proof ends a run there, as a fault,
    /// although a run that only copies the value goes on.
    Initialised {
        /// Whether the code calls `realloc`, whose new bytes no relaxation initialises.
        reallocates: bool,
    },
}

impl Premise {
    /// How the lowering can do without it, if it can.
    pub fn get_relaxation(&self) -> Option<Relaxation> {
        match self {
            Self::Allocation => Some(Relaxation::Allocation),
            Self::Globals(_) => Some(Relaxation::Globals),
            Self::Arrays(_) => Some(Relaxation::Arrays),
            Self::Callbacks { .. } => Some(Relaxation::Callbacks),
            Self::Errno => Some(Relaxation::Errno),
            Self::Initialised { reallocates: false } => Some(Relaxation::Initialised),
            Self::EscapingFunctions(_)
            | Self::Types(_)
            | Self::Initialised { reallocates: true } => None,
        }
    }
}

/// A wider model, in which one kind of [`Premise`] is not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relaxation {
    /// Any allocation may fail, as [`ALLOCATION_ORACLE`](Self::ALLOCATION_ORACLE) decides.
    Allocation,
    /// Every global that other files can write is an input.
    Globals,
    /// An array parameter is a pointer like any other.
    Arrays,
    /// An external call may read and write every static that an exported function can.
    Callbacks,
    /// The library sets `errno`, even if neither version reads it.
    Errno,
    /// Every local and every allocation starts as zeros.
    Initialised,
}

impl Relaxation {
    /// The `const` external function that says whether the allocation with a given index fails.
    pub const ALLOCATION_ORACLE: &str = "__malloc_fails";
}
