//! What a finished analysis shows: claims, regions, points, and inputs that are worth a run.
//!
//! Sub-states over-approximate. They can prove that something is the same; that something differs is
//! said of an input only once the interpreter has shown it, or of a region where no other case is left.

mod candidates;
mod hints;
mod outcome;
mod points;
mod regions;
mod relation;
mod replay;
mod text;

pub(crate) use candidates::candidates;
pub(crate) use outcome::{Conclusion, conclude};
pub(crate) use points::{Points, snapshot};
pub(crate) use regions::regions;
pub(crate) use replay::TraceAlignment;
