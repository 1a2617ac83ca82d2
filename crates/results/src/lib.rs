//! What the engines hand to the facade: proofs, replayed witnesses, and reasons for giving up.
//!
//! An engine never states a difference. It proposes an input, and [`AnalysisResults`] runs it and records
//! whatever the runs show. A witness outranks a proof that it contradicts.

mod assignments;
mod calls;
mod command_line;
mod data;
mod effects;
pub mod exhaustive;
pub mod formatting;
pub mod hints;
mod results;
pub mod script;
mod shrink;
mod simplicity;
pub mod stdin;
mod summary;
mod syntactic_checks;
mod witness;

use lockstep_budget::Budget;

pub use calls::describe_visible_difference;
pub use effects::count_effects;
pub use lockstep_interpreter::{InputClassification, Witness};
pub use results::{AnalysisResults, FalseFault};
pub use simplicity::FloatEdgeCase;
pub use witness::{ALLOCATOR_NAME, describe};

/// A method of comparing, which is called in rounds with growing budgets.
pub trait Engine {
    /// Goes on from where it stopped, until the budget is spent or it has nothing left to do.
    fn advance(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget<'_>) -> Progress;
}

/// Whether an engine has a use for another time slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// A larger budget may find more.
    More,
    /// It would find nothing more.
    Done,
}

/// A side question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Property {
    /// Is there an input on which exactly one version diverges?
    Termination,
    /// Is there one on which exactly one overflows, or both do and the wrapped outcomes differ?
    Overflow,
    /// Do the outcomes differ when pointer arguments overlap?
    Aliasing,
    /// Does a later call differ, because of a global that started from its initialiser?
    State,
}

impl Property {
    /// Every property, in the order of the report.
    pub const ALL: [Self; 4] = [Self::Termination, Self::Overflow, Self::Aliasing, Self::State];
}

/// An engine as the options format it.
pub fn engine_name(engine: lockstep_report::Engine) -> String {
    use lockstep_report::Engine;
    let name = match engine {
        Engine::Summaries => "summaries",
        Engine::Correlate => "correlate",
        Engine::Speculate => "speculate",
        Engine::Induction => "induction",
        Engine::Bounded => "bounded",
        Engine::Testing => "testing",
        _ => "auto",
    };
    name.to_owned()
}
