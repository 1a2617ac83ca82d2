//! A summary with its calls laid open, for a prover that has its own way to explain each call.

use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::Term;

use crate::{Events, Operator, Outcome, ProcedureId, Symbolic};

/// What a function's body, or one iteration of a loop, does. Its terms are over the procedure's
/// formals and the outcomes of its sites.
pub struct Body {
    /// What happens in it, and the outputs if it leaves the procedure.
    pub outcome: Outcome,
    /// The path to the next iteration of a loop, which is taken unless an event ends the run first.
    pub again: Term,
    /// The inputs of that iteration. None if there never is one.
    pub next: Vec<Term>,
    /// Its calls and inner loops, in an order in which each depends only on those before it.
    pub sites: Vec<Site>,
}

/// A call in a body.
pub struct Site {
    /// What is called.
    pub procedure: ProcedureId,
    /// That the body gets here, with nothing having ended the run.
    pub reached: Term,
    /// What it is given.
    pub arguments: Vec<Term>,
    /// The terms that stand for what it does. An event that cannot happen is the constant false.
    pub outcome: Outcome,
}

impl Symbolic<'_> {
    /// A procedure's body, which is executed on first use.
    pub fn body(&mut self, id: ProcedureId, budget: &Budget) -> Result<Body, Exhausted> {
        let summary = self.summary(id, budget)?;
        let width = Events::COUNT + self.procedures[id].outputs.len();
        let (outcome, onward) = summary.roots.split_at(width);
        let (&again, next) = onward.split_first().unwrap_or((&Term::FALSE, &[]));
        let sites = summary.sites.iter().map(|&(site, before)| {
            let Some((&Operator::Site(procedure), operands)) = self.theory.application(site) else {
                unreachable!("a summary lists only its sites");
            };
            let (path, arguments) = (operands[0], operands[1..].to_vec());
            let running = before.running(&mut self.theory.terms);
            let reached = self.theory.terms.and(path, running);
            Site { procedure, reached, arguments, outcome: self.outputs_of(procedure, site) }
        });
        let sites = sites.collect();
        Ok(Body { outcome: Outcome::from_flat(outcome), again, next: next.to_vec(), sites })
    }
}
