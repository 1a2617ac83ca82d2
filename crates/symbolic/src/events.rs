//! What can happen to a run besides computing values, each as a condition on its inputs.

use lockstep_solver::{Term, Terms};

use crate::{Operator, Theory};

/// The conditions under which things happen to a run. The first three end it, and so exclude each
/// other and everything that would have come later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Events {
    /// It faults.
    pub faults: Term,
    /// It never ends.
    pub diverges: Term,
    /// It reaches something that the executor cannot model. Nothing may be claimed about it.
    pub unsupported: Term,
    /// It overflows a signed integer.
    pub overflows: Term,
    /// It meets a false assumption.
    pub drops: Term,
    /// It goes beyond the explored iterations of a loop or a recursion: the summary's uncovered part.
    pub uncovered: Term,
    /// It faults, and its trace then has an arbitrary, fixed property. Two runs have the same
    /// trace exactly if they agree on every property, so this compares the traces of faulting runs.
    pub marked_fault: Term,
    /// It diverges, and its whole trace, which may be infinite, has that property.
    pub marked_divergence: Term,
}

impl Events {
    /// Nothing happens.
    pub const NONE: Self = Self::from_array([Term::FALSE; Self::COUNT]);

    pub(crate) const COUNT: usize = 8;

    pub(crate) const fn from_array(terms: [Term; Self::COUNT]) -> Self {
        let [
            faults,
            diverges,
            unsupported,
            overflows,
            drops,
            uncovered,
            marked_fault,
            marked_divergence,
        ] = terms;
        Self {
            faults,
            diverges,
            unsupported,
            overflows,
            drops,
            uncovered,
            marked_fault,
            marked_divergence,
        }
    }

    pub(crate) fn to_array(self) -> [Term; Self::COUNT] {
        [
            self.faults,
            self.diverges,
            self.unsupported,
            self.overflows,
            self.drops,
            self.uncovered,
            self.marked_fault,
            self.marked_divergence,
        ]
    }

    /// These events with each mark restricted to the runs that end in its way.
    pub fn restrict_marks(self, terms: &mut Terms, fault: Term, divergence: Term) -> Self {
        Self {
            marked_fault: terms.and(self.faults, fault),
            marked_divergence: terms.and(self.diverges, divergence),
            ..self
        }
    }

    /// The events of code that adds nothing to `trace`, with their marks.
    pub(crate) fn mark_at(self, theory: &mut Theory, trace: Term) -> Self {
        if (self.faults, self.diverges) == (Term::FALSE, Term::FALSE) {
            return self;
        }
        let mark = theory.apply_predicate(Operator::TraceProperty, &[trace]);
        self.restrict_marks(&mut theory.terms, mark, mark)
    }

    /// That nothing has ended the run.
    pub fn running(self, terms: &mut Terms) -> Term {
        let ended = terms.any([self.faults, self.diverges, self.unsupported]);
        terms.not(ended)
    }

    /// The events of this run when, under `condition`, it goes on with `later`.
    pub fn then(self, terms: &mut Terms, condition: Term, later: Self) -> Self {
        let mut events = self.to_array();
        let ends = [self.faults, self.diverges, self.unsupported];
        for (kind, next) in later.to_array().into_iter().enumerate() {
            if next != Term::FALSE {
                // An end need not exclude an earlier one of its own kind.
                let others = ends.iter().enumerate().filter(|&(other, _)| other != kind);
                let ended = terms.any(others.map(|(_, &end)| end));
                let running = terms.not(ended);
                let happens = terms.all([condition, next, running]);
                events[kind] = terms.or(events[kind], happens);
            }
        }
        Self::from_array(events)
    }
}

/// All that a call of a procedure does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// What happens to the run.
    pub events: Events,
    /// One value for each of the procedure's outputs, if the call finishes without a fault.
    pub values: Vec<Term>,
}

impl Outcome {
    /// The events, then the values.
    pub fn flatten(&self) -> Vec<Term> {
        self.events.to_array().into_iter().chain(self.values.iter().copied()).collect()
    }

    /// The inverse of [`flatten`](Self::flatten).
    pub fn from_flat(terms: &[Term]) -> Self {
        let events = Events::from_array(std::array::from_fn(|kind| terms[kind]));
        Self { events, values: terms[Events::COUNT..].to_vec() }
    }

    /// The term at a position of the flat form.
    pub(crate) fn at(&self, position: usize) -> Term {
        match position.checked_sub(Events::COUNT) {
            Some(value) => self.values[value],
            None => self.events.to_array()[position],
        }
    }
}
