//! What one version does on one input.

use lockstep_ir::{ExternalId, Fault, Location, Stream, Type};

use crate::floats::{InexactCall, MAX_INEXACT_CALL_COUNT};
use crate::value::Value;
use crate::{InputRead, Observed, Snapshot};

/// One call of one version's entry. What it leaves in memory is compared by a
/// [`ExecutionPair`](crate::ExecutionPair).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// How it ends.
    pub exit_kind: ExitKind,
    /// Where it ends, or the loop or recursive call that never does. Always in the user's code.
    pub location: Location,
    /// Whether it diverges by recursion, rather than in a loop.
    pub is_recursing: bool,
    /// Whether it diverges without adding to its trace any more.
    pub is_silent: bool,
    /// Whether it faults by using a null or too short pointer that its caller may have given.
    pub misuses_input: bool,
    /// Whether it reads an uninitialised value that has no effect on it. The provers take that as a fault.
    pub copies_uninitialised: bool,
    /// How it ended, if that is why its input is dropped, as under `--reference`.
    pub invalid_exit: Option<ExitKind>,
    /// The steps that it took.
    pub(crate) step_count: u64,
    /// Its first signed overflow, after which it went on with wrapped values for a while.
    pub overflow: Option<Location>,
    /// The value returned, or given to `exit`.
    pub value: Option<Observed>,
    /// The value returned, if it is a pointer.
    pub(crate) returned_pointer: Option<Value>,
    /// Whether it frees an object that the caller or an external function gave it.
    pub frees_input: bool,
    /// What it prints and calls. No two stretches of text on one stream are adjacent.
    pub trace: Vec<Event>,
    /// The external results that it used, as positions in the input, in the order of the calls.
    pub used_result_indices: Vec<usize>,
    /// Its first few external calls for which the input had no result.
    pub open_calls: Vec<OpenCall>,
    /// Its first attempts to read standard input.
    pub reads: Vec<InputRead>,
    /// Whether it used a result on which C libraries may disagree, such as that of `sin`.
    pub is_inexact: bool,
    /// The first few calls that gave one.
    pub(crate) inexact_calls: Vec<InexactCall>,
    /// Whether its value, or the memory that an execution pair has compared, points at an object of
    /// which the comparison sees only a part. Two runs that agree may then still have left
    /// something different.
    pub is_partly_seen: bool,
}

impl Run {
    /// A run that ends before it has done anything.
    pub(crate) fn new(exit_kind: ExitKind, location: Location) -> Self {
        Self {
            exit_kind,
            location,
            is_recursing: false,
            is_silent: false,
            misuses_input: false,
            copies_uninitialised: false,
            invalid_exit: None,
            step_count: 0,
            overflow: None,
            value: None,
            returned_pointer: None,
            frees_input: false,
            trace: Vec::new(),
            used_result_indices: Vec::new(),
            open_calls: Vec::new(),
            reads: Vec::new(),
            is_inexact: false,
            inexact_calls: Vec::new(),
            is_partly_seen: false,
        }
    }

    #[inline(never)]
    pub(crate) fn note_inexact(&mut self, call: InexactCall) {
        self.is_inexact = true;
        if self.inexact_calls.len() < MAX_INEXACT_CALL_COUNT && !self.inexact_calls.contains(&call)
        {
            self.inexact_calls.push(call);
        }
    }
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitKind {
    /// The entry returns.
    Returns,
    /// It calls `exit`.
    Exits,
    /// It faults.
    Faults(Fault),
    /// It is proved never to end.
    Diverges,
    /// An assumption is false, or the input lies outside its shapes.
    Dropped,
    /// The budget ended first.
    OutOfSteps,
    /// The run has no meaning that holds for every compiler, or outgrows the interpreter. The
    /// reason is a lower-case clause for the user.
    Unsupported(&'static str),
}

impl ExitKind {
    /// It reads a byte of padding, which C allows and the provers take as a fault.
    pub const READS_PADDING: Self = Self::Unsupported("it reads the padding of a struct");

    /// It applies `<` or `-` to pointers that the input gives objects of their own.
    pub const RELATES_TWO_OBJECTS: Self =
        Self::Unsupported("it orders or subtracts pointers into different objects");

    /// Whether the run returns or exits.
    pub fn is_normal(self) -> bool {
        matches!(self, Self::Returns | Self::Exits)
    }

    /// Whether the run has undefined behaviour.
    pub fn is_undefined(self) -> bool {
        matches!(self, Self::Faults(fault) if !fault.is_abort())
    }

    /// Whether the outcome is known: the run returns, exits, faults or diverges.
    pub fn is_outcome(self) -> bool {
        self.is_normal() || matches!(self, Self::Faults(_) | Self::Diverges)
    }
}

/// One entry of a trace.
#[derive(Clone, Debug)]
pub enum Event {
    /// Text printed to a stream.
    Text(Stream, Vec<u8>),
    /// A call of the external function of this name, with its arguments as they were then, and the
    /// other memory that it could read.
    Call(String, Vec<Observed>, Snapshot),
}

/// An external call that got zero and wrote nothing, because the input did not say otherwise.
#[derive(Clone, Debug)]
pub struct OpenCall {
    /// The function.
    pub external: ExternalId,
    /// Where it could have written.
    pub targets: Vec<Target>,
}

/// Memory that an external call may write.
#[derive(Clone, Debug)]
pub struct Target {
    /// The position of the pointer among the arguments.
    pub argument: usize,
    /// The type of an element.
    pub element: Type,
    /// How many elements it holds.
    pub capacity: u64,
}
