//! What two runs leave behind, and the conditions under which they agree.
//!
//! "The same" and "different" are separate conditions, each sufficient. Neither holds where terms
//! cannot decide: two traces built by different calls may well be the same text.

use lockstep_ir::{Scalar, Sides};
use lockstep_solver::{Term, Terms};

use super::cell::Name;
use crate::events::Events;
use crate::ids::ProcedureId;
use crate::memory::layout::Step;
use crate::state::State;

/// What both versions do from one start.
pub struct Observations {
    /// How the outcomes compare.
    pub agreement: Agreement,
    /// The conditions under which each version exits or aborts.
    pub exits: Sides<Term>,
    /// The conditions under which each version aborts.
    pub aborts: Sides<Term>,
    /// The condition under which some pointer parameter is null.
    pub has_null_argument: Term,
    /// The numbers that are compared.
    pub observables: Vec<Observable>,
    /// Each version's whole trace.
    pub traces: Sides<Term>,
    /// The call of each entry.
    pub calls: Sides<(ProcedureId, Vec<Term>)>,
    pub(crate) finals: Sides<State>,
}

/// What one version does, whatever the other does.
pub struct Effects {
    /// Its results, and the cells that it may write. For a cell, the old value is the one before
    /// the call, and the new value the one after.
    pub numbers: Vec<Observable>,
    /// The trace before the call.
    pub first_trace: Term,
}

/// A number that each version leaves behind.
#[derive(Clone)]
pub struct Observable {
    /// Where it is.
    pub location: ObservedLocation,
    /// Its type in each version.
    pub types: Sides<Scalar>,
    /// Its value in each version.
    pub values: Sides<Term>,
}

/// Where an observable number is.
#[derive(Clone)]
pub enum ObservedLocation {
    /// It is returned, or is this field of what is.
    Result(Vec<Step>),
    /// It is given to `exit`.
    ExitCode,
    /// In an object, perhaps in the element with some index.
    Memory(Name, Option<Term>, Vec<Step>),
}

impl ObservedLocation {
    /// Whether it is all that is returned or given to `exit`, and not a field or a cell.
    pub fn is_complete_result(&self) -> bool {
        match self {
            Self::Result(path) => path.is_empty(),
            Self::ExitCode => true,
            Self::Memory(..) => false,
        }
    }
}

/// Conditions on the inputs of two runs. None says anything about an input that is excluded.
#[derive(Clone, Copy)]
pub struct Agreement {
    /// What happens to each run.
    pub events: Sides<Events>,
    /// The outcomes are the same, or both diverge.
    pub same: Term,
    /// Both finish, with different outcomes.
    pub outcome_differs: Term,
    /// Exactly one diverges.
    pub termination_differs: Term,
    /// Neither is known to diverge, and the outcomes are not known to be the same.
    pub outcome_may_differ: Term,
    /// They are not known to diverge on the same inputs, and with the same trace.
    pub termination_may_differ: Term,
}

impl Agreement {
    /// From conditions under which the values of two fault-free runs are the same, and differ.
    pub fn new(terms: &mut Terms, events: Sides<Events>, same: Term, differ: Term) -> Self {
        let Sides { old, new } = events;
        let unsupported = terms.or(old.unsupported, new.unsupported);
        let (diverges, faults) =
            (terms.or(old.diverges, new.diverges), terms.or(old.faults, new.faults));
        let (supported, finish) = (terms.not(unsupported), terms.not(diverges));
        let (diverge_equally, fault_equally) =
            (terms.eq(old.diverges, new.diverges), terms.eq(old.faults, new.faults));
        let (one_diverges, one_faults) = (terms.not(diverge_equally), terms.not(fault_equally));
        let same_traces = [
            terms.eq(old.marked_fault, new.marked_fault),
            terms.eq(old.marked_divergence, new.marked_divergence),
        ];
        let (same_fault, same_divergence) =
            (terms.and(fault_equally, same_traces[0]), terms.and(diverge_equally, same_traces[1]));
        let (agree, disagree) =
            (terms.ite(faults, same_fault, same), terms.ite(faults, one_faults, differ));
        let (equal, other_divergence) =
            (terms.ite(diverges, same_divergence, agree), terms.not(same_divergence));
        let known_to_agree = terms.and(supported, agree);
        let may_disagree = terms.not(known_to_agree);
        Self {
            events,
            same: terms.and(supported, equal),
            outcome_differs: terms.all([supported, finish, disagree]),
            termination_differs: terms.and(supported, one_diverges),
            outcome_may_differ: terms.and(finish, may_disagree),
            termination_may_differ: terms.or(unsupported, other_divergence),
        }
    }

    /// That an event happens to neither run.
    pub fn neither(&self, terms: &mut Terms, event: impl Fn(&Events) -> Term) -> Term {
        let either = terms.or(event(&self.events.old), event(&self.events.new));
        terms.not(either)
    }

    /// That the input is neither excluded nor dropped.
    pub fn counts(&self, terms: &mut Terms) -> Term {
        let conditions = [
            self.neither(terms, |events| events.overflows),
            self.neither(terms, |events| events.drops),
        ];
        terms.all(conditions)
    }
}
