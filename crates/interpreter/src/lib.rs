//! The reference semantics of the IR: runs both versions on one input and compares the outcomes.
//!
//! Whatever this crate cannot decide for certain is [`InputClassification::Inconclusive`], never a
//! difference, and a [`Witness`] can only come from a replay. Functions are compiled on first use
//! to a register bytecode. Nothing recurses on the program's calls, and memory is capped.

mod access;
mod agreement;
mod builtins;
mod code;
mod compile;
mod completion;
mod contents;
mod decisions;
mod effects;
mod execution;
mod execution_pair;
mod exposure;
mod externals;
mod floats;
mod heap;
mod input;
mod inputs;
mod integers;
mod library;
mod linkage;
mod machine;
mod memory;
pub mod names;
mod object_comparison;
mod observed;
mod observer;
mod outcomes;
mod printf;
mod reader;
mod repetition;
mod run;
mod runner;
mod snapshot;
mod special_calls;
mod standard_input;
mod uninitialised;
mod value;

pub use access::{Access, PathStep};
pub use agreement::{Agreement, Difference, Part};
pub use decisions::{CellOwner, Compared, Decision, InputAddress, InputCell};
pub use execution_pair::{Claim, ExecutionPair, InputClassification, Witness};
pub use exposure::{CallId, ExposedObject, Exposure, ListedCall, PointerSource};
pub use input::InputRead;
pub use memory::UNBOUNDED_EXTENT;
pub use observed::{Address, Elements, FunctionPointer, Observed};
pub use observer::{ObservedEvents, Observer, Operands, Site, State};
pub use run::{Event, ExitKind, OpenCall, Run, Target};
pub use runner::Runner;
pub use snapshot::{ObjectState, Snapshot};
