//! The options of a check and its report, as plain data.
//!
//! The command line, the JavaScript API and the page all speak these types, and the views know
//! nothing else. Their JSON form is a promise to users: fields may be added, never changed.

mod analysis;
mod assumption;
mod edits;
mod fixpoint;
mod headers;
mod input;
mod options;
mod paths;
mod points;
mod program;
mod proof;
mod replay;
mod report;
mod scope;
mod witness;

pub use analysis::{FunctionReport, FunctionStatus, PathDifference, Refinement, Regions};
pub use assumption::{Assumption, AssumptionKind};
pub use edits::{Edit, EditStatus, Hunk, Repair};
pub use fixpoint::{Fixpoint, FixpointOperation, FixpointStep};
pub use headers::{Header, HeaderFiles, Headers, Include};
pub use input::{Input, InputKind};
pub use options::{Domain, Engine, IntegerModel, Options, Partition, Refine, Widening};
pub use paths::{Path, PathSummaries, PathSummary};
pub use points::{
    Advance, Alignment, Alone, Choice, Constraint, Delta, Point, PointKind, PointVariable,
    SubState, VariableKind,
};
pub use program::{ProgramLine, ProgramLineKind};
pub use proof::{Proof, ProofStep};
pub use replay::{
    Cell, InputError, Judgement, Moment, Parting, PartingKind, Replay, Run, Step, Storage, Variable,
};
pub use report::{
    Bounded, Diagnostic, Report, SCHEMA, Severity, SideQuestion, Source, Stats, Status, Stop,
    Verdict,
};
pub use scope::{EntryScope, Exclusions, InputScope, Scope};
pub use witness::{
    Event, ExternalResult, FaultCause, Outcome, OutcomeKind, OutputComparison, Value, Witness,
    WitnessKind,
};
