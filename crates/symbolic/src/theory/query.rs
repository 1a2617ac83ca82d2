//! Solves a query over the theory, adding its [facts](Theory::facts) only if a model violates them.

use lockstep_budget::Budget;
use lockstep_solver::{GaveUp, SolverResult, Term, Terms, solve};

use crate::Theory;

const STEPS_PER_FACT: u64 = 8;

impl Theory {
    /// Whether all of `query` can hold. The facts that the solver was given are appended to it.
    pub fn solve(&mut self, query: &mut Vec<Term>, budget: &Budget) -> SolverResult {
        self.solve_with(query, solve, budget)
    }

    /// Like [`solve`](Self::solve), with `decide` in place of the solver.
    pub fn solve_with(
        &mut self,
        query: &mut Vec<Term>,
        mut decide: impl FnMut(&mut Terms, &[Term], &Budget) -> SolverResult,
        budget: &Budget,
    ) -> SolverResult {
        let model = match decide(&mut self.terms, query, budget) {
            SolverResult::Sat(model) => model,
            result => return result,
        };
        let size = self.size();
        let facts = self.facts(query);
        let steps = self.size() - size + STEPS_PER_FACT * facts.len() as u64;
        if let Err(exhausted) = budget.consume_steps(steps) {
            return SolverResult::Unknown(GaveUp::Exhausted(exhausted));
        }
        let facts = self.terms.all(facts);
        if model.holds(&self.terms, facts) {
            return SolverResult::Sat(model);
        }
        query.push(facts);
        // If the facts make it too hard, a model that breaks them still says what to try.
        match decide(&mut self.terms, query, &budget.slice(budget.remaining() / 2)) {
            SolverResult::Unknown(_) if budget.check().is_ok() => SolverResult::Sat(model),
            result => result,
        }
    }
}
