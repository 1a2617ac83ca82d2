//! Running both entries from one input, and what it would take for the claim to fail.

use std::rc::Rc;

use lockstep_budget::Budget;
use lockstep_ir::{Side, Sides};
use lockstep_solver::{Sort, Term};
use lockstep_symbolic::{Depths, Observations, ProcedureId, Start, Symbolic, Unfolder};

use crate::{Claim, ClaimedOutcome, Derivation, Failure, require};

/// Both runs, with their loops and recursions open.
pub struct Runs {
    /// The input.
    pub start: Start,
    /// What they do.
    pub observations: Observations,
    /// A condition that holds if the claim is false of this input.
    pub violation: Term,
}

/// Leaves the entries alone, and looks once into the user's assumptions.
struct AssumptionsOnly(Sides<ProcedureId>);

impl Depths for AssumptionsOnly {
    fn depth(&self, _: &Symbolic<'_>, procedure: ProcedureId) -> u32 {
        u32::from(procedure != self.0.old && procedure != self.0.new)
    }

    fn concrete_factor(&self) -> u32 {
        1
    }
}

impl Derivation<'_> {
    /// Runs both entries on an unknown input, and takes it to be one that the claim is about.
    pub fn run_entries(&mut self, budget: &Budget) -> Result<Runs, Failure> {
        let pair = Rc::new(self.symbolic.pair.clone());
        let start = Start::new(&mut self.symbolic, pair).map_err(Failure::Rejected)?;
        let depths = AssumptionsOnly(start.procedures(&mut self.symbolic));
        let calls = start.run(&mut Unfolder::new(&mut self.symbolic, &depths, budget))?.calls;
        let outcomes = Sides::try_from_fn(|side| {
            let ((procedure, arguments), reached) = (calls[side].clone(), self.is_about(side));
            self.outcome(procedure, arguments, reached, None, 0, budget)
        })?;
        let mut unfolder = Unfolder::new(&mut self.symbolic, &depths, budget);
        for side in Side::BOTH {
            unfolder.give(calls[side].0, &calls[side].1, outcomes[side].clone());
        }
        let observations = start.run(&mut unfolder)?;
        for side in Side::BOTH {
            self.assume_in_scope(self.is_about(side), observations.agreement.events[side]);
        }
        if let Claim::Run(side, _, input) = self.claim.clone() {
            // No replay would notice an assumption that fails late in the run.
            let drops = self.symbolic.procedures[calls[side].0].possible.drops;
            require(drops == Term::FALSE, "a run that is not replayed may meet an assumption")?;
            for (position, value) in input {
                let terms = self.terms();
                let cell =
                    start.cells.keys().nth(position).filter(|term| terms.sort(**term) == Sort::Int);
                let cell = *cell.ok_or(Failure::Rejected("an input is not there".into()))?;
                let value = terms.int(value);
                let is_fixed = terms.eq(cell, value);
                self.learn(Term::TRUE, is_fixed);
            }
        }
        let violation = self.violation(&observations);
        Ok(Runs { start, observations, violation })
    }

    fn is_about(&self, side: Side) -> Term {
        let is_other = matches!(self.claim, Claim::Run(claimed_side, ..) if claimed_side != side);
        self.symbolic.theory.terms.bool(!is_other)
    }

    fn violation(&mut self, observations: &Observations) -> Term {
        let (agreement, terms) = (&observations.agreement, &mut self.symbolic.theory.terms);
        let Sides { old, new } = agreement.events;
        let holds = match self.claim {
            Claim::Outcome => return agreement.outcome_may_differ,
            Claim::Termination => return agreement.termination_may_differ,
            Claim::Overflow => vec![
                agreement.neither(terms, |events| events.unsupported),
                terms.eq(old.overflows, new.overflows),
                terms.implies(old.overflows, agreement.same),
            ],
            // The run has been taken not to overflow, and that must be absurd.
            Claim::Run(_, ClaimedOutcome::Overflows, _) => vec![Term::FALSE],
            Claim::Run(side, ClaimedOutcome::Hangs, _) => vec![agreement.events[side].diverges],
            Claim::Run(side, ClaimedOutcome::Diverges, _) => {
                vec![agreement.events[side].diverges, terms.not(agreement.events[side].overflows)]
            }
        };
        let holds = terms.all(holds);
        terms.not(holds)
    }
}
