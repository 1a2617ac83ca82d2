//! Modular symbolic execution: from the IR to solver terms, one procedure at a time.
//!
//! This follows sections 3 and 6.1 of Trostanetski, Grumberg and Kroening, "Modular Demand-Driven
//! Analysis of Semantic Difference for Program Versions" (SAS 2017). A *procedure* is a function or
//! a loop. Its body is executed once, with paths merged where they join, into a *summary* over its
//! formal inputs. A call is never executed: an [`Unfolder`] later puts either the callee's summary
//! or an uninterpreted function in its place.
//!
//! `backend` implements `lockstep-semantics` on the terms of `theory` and the objects of `memory`.
//! `execute` runs a body with it, `unfold` joins bodies, and `entry` compares two whole runs.
//!
//! The invariant of the crate: give each uninterpreted function its real meaning, and for every
//! input the terms evaluate to what the interpreter does, up to the first of the [`Events`] that
//! ends the run or excludes the input. After that they may hold anything.

mod backend;
mod body;
mod call;
mod entry;
mod events;
mod execute;
mod ids;
mod info;
mod interface;
mod memory;
mod names;
mod procedure;
mod state;
mod template;
#[cfg(test)]
mod tests;
mod theory;
mod unfold;

use std::rc::Rc;

use lockstep_ir::{FunctionId, GlobalId, Pair, Side, Sides, Table};
use lockstep_solver::Term;
use rustc_hash::FxHashMap;

pub use body::{Body, Site};
pub use entry::agreement::{Agreement, Effects, Observable, Observations, ObservedLocation};
pub use entry::cell::{Cell, InputKind, Name};
pub use entry::start::Start;
pub use entry::witness::{inputs_of, is_input_exact};
pub use events::{Events, Outcome};
pub use ids::ProcedureId;
pub use memory::layout::Step;
pub use names::PortRole;
pub use procedure::{Code, Link, Port, Procedure, Shared, Summary};
pub use template::Template;
pub use theory::keys::{CallSignature, ObjectKey};
pub use theory::{Operator, Theory};
pub use unfold::{Depths, Unfolder};

/// What a term holds after a signed overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterOverflow {
    /// Anything. Sums stay linear, which suits a query that excludes such inputs.
    Unspecified,
    /// The wrapped value, so that overflowing runs can be compared too.
    Wrapped,
}

/// How memory is held as terms.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum MemoryShape {
    /// Each argument has an object of its own, and a small array has a term for each cell. That
    /// suits code that is unrolled.
    #[default]
    Explicit,
    /// One fact can speak of every element: all arrays but the smallest are array terms, and the
    /// first node of a list or a tree lies in the pool with the others. That suits an invariant.
    Uniform,
}

/// The procedures of two versions, with their summaries in one arena of terms.
pub struct Symbolic<'p> {
    /// The terms, and the uninterpreted functions in them.
    pub theory: Theory,
    /// Every procedure that has been called so far.
    pub procedures: Table<ProcedureId, Procedure>,
    /// The two versions.
    pub pair: &'p Pair,
    /// What terms hold after a signed overflow.
    pub after_overflow: AfterOverflow,
    program_info: info::ProgramInfo,
    by_signature: FxHashMap<procedure::Signature, ProcedureId>,
    constant_parts: FxHashMap<ids::ConstantId, Rc<Vec<Term>>>,
}

impl<'p> Symbolic<'p> {
    /// Prepares to execute the functions that the pair's entries reach.
    pub fn new(pair: &'p Pair, after_overflow: AfterOverflow) -> Self {
        Self::with_memory_shape(pair, after_overflow, MemoryShape::Explicit)
    }

    /// Like [`new`](Self::new), with memory held as `memory_shape` says.
    pub fn with_memory_shape(
        pair: &'p Pair,
        after_overflow: AfterOverflow,
        memory_shape: MemoryShape,
    ) -> Self {
        Self {
            theory: Theory::default(),
            procedures: Table::default(),
            pair,
            after_overflow,
            program_info: info::ProgramInfo::new(pair, memory_shape),
            by_signature: FxHashMap::default(),
            constant_parts: FxHashMap::default(),
        }
    }

    /// The globals that a function can use and whose value is not fixed for good, with their counterparts.
    pub fn variable_globals(
        &self,
        side: Side,
        id: FunctionId,
    ) -> impl Iterator<Item = Sides<Option<GlobalId>>> {
        self.program_info.versions[side].mod_refs[id]
            .globals
            .keys()
            .map(|&key| &self.program_info.globals[key])
            .filter(|global| global.kind == info::GlobalKind::Variable)
            .map(|global| global.ids)
    }
}
