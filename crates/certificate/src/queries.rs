//! Querying the solver whether some conditions can hold, given all that a derivation knows.

use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Method, Model, Node, SolverResult, Sort, Term, Terms, solve};

use crate::Derivation;
use crate::abstraction::{Abstraction, is_nonlinear};
use crate::definitions::Definitions;
use crate::divisors::list_divisor_lemmas;
use crate::powers::list_power_functions;
use crate::quantifiers::{Triggers, Universal};
use crate::reads::{define_reads, replace_reads, restore_reads};
use crate::tables::{encode_tables, has_bit_operation};

/// What the solver's usual first try may cost on a query about products. An invariant's equalities are better substituted,
/// which only its portfolio does.
const FIRST_TRY_STEPS: u64 = 12_000;
const FIRST_TRY_STEPS_PER_TERM: u64 = 60;
/// What a query about products may cost before it is split into cases, and on how many conditions.
const UNSPLIT_STEPS: u64 = 30_000;
const MAX_SPLIT_COUNT: usize = 6;

/// The solver's result when it is not out of steps.
#[derive(Clone)]
pub enum Solved {
    /// The conditions never hold, as these formulas never all do.
    Never(Vec<Term>),
    /// They may, for all that is known.
    Model(Model),
    /// More steps would not help.
    TooHard,
}

impl Derivation<'_> {
    /// Whether some conditions can hold. A model satisfies the instances of the quantified facts that
    /// were generated, and perhaps not all others.
    pub fn solve(&mut self, conditions: &[Term], budget: &Budget) -> Result<Solved, Exhausted> {
        // A quantified goal mostly follows from the instances at its own index.
        if conditions.last().is_some_and(|&goal| self.denies_universal(goal))
            && let result @ Solved::Never(_) =
                self.solve_with(conditions, Triggers::SkolemConstants, budget)?
        {
            return Ok(result);
        }
        self.solve_with(conditions, Triggers::All, budget)
    }

    fn solve_with(
        &mut self,
        conditions: &[Term],
        triggers: Triggers,
        budget: &Budget,
    ) -> Result<Solved, Exhausted> {
        let mut formulas = self.list_formulas(conditions);
        if !self.universals.is_empty() {
            formulas.extend(list_divisor_lemmas(self.terms(), &formulas.clone()));
        }
        let definitions = Definitions::find(self.terms(), &formulas, budget)?;
        let reduced = definitions.eliminate(self.terms(), &formulas, budget)?;
        let mut axioms = self.instantiate_universals(&reduced, triggers, &definitions, budget)?;
        let query = encode_tables(self.terms(), [&reduced[..], &axioms].concat(), budget)?;
        let (mut query, reads) = replace_reads(&mut self.symbolic.theory, query, budget)?;
        let formula_count = query.len();
        let mut abstraction = self.choose_abstraction(&query);
        let splits = &self.splits[self.splits.len().saturating_sub(MAX_SPLIT_COUNT)..];
        let decide = |terms: &mut Terms, query: &[Term], budget: &Budget| {
            if abstraction
                .as_mut()
                .is_some_and(|abstraction| abstraction.refute(terms, query, budget))
            {
                SolverResult::Unsat
            } else {
                decide(terms, query, splits, budget)
            }
        };
        match self.symbolic.theory.solve_with(&mut query, decide, budget) {
            SolverResult::Sat(model) => {
                let model = restore_reads(self.terms(), &reads, model);
                Ok(Solved::Model(definitions.restore(self.terms(), model)))
            }
            // The refuted formulas are given as they were stated, so that another solver checks the
            // rewriting too.
            SolverResult::Unsat => {
                axioms.extend(query.drain(formula_count..));
                axioms.extend(abstraction.into_iter().flat_map(|abstraction| abstraction.lemmas));
                Ok(Solved::Never(define_reads(
                    &mut self.symbolic.theory,
                    [formulas, axioms].concat(),
                )))
            }
            SolverResult::Unknown(_) => budget.check().map(|()| Solved::TooHard),
        }
    }

    /// The abstraction to try first, if `query` has powers, or products beside arrays or quantifiers.
    fn choose_abstraction(&mut self, query: &[Term]) -> Option<Abstraction> {
        let theory = &mut self.symbolic.theory;
        let subterms = theory.terms.subterms(query);
        let (powers, terms) = (list_power_functions(theory, &subterms), &mut theory.terms);
        let has_array = subterms.iter().any(|&term| terms.sort(term) == Sort::Array);
        let is_useful = !powers.is_empty()
            || (has_array || !self.universals.is_empty())
                && subterms.iter().any(|&term| is_nonlinear(terms, term))
                && !has_bit_operation(terms, &subterms);
        is_useful.then(|| Abstraction::new(terms, powers))
    }

    /// Some conditions together with all that is known without quantifiers: a query for any solver.
    pub fn build_query(&mut self, conditions: &[Term]) -> Vec<Term> {
        let formulas = self.list_formulas(conditions);
        define_reads(&mut self.symbolic.theory, formulas)
    }

    /// All the terms that the result of [`solve`](Self::solve) depends on.
    pub fn get_cache_key(&self, conditions: &[Term]) -> [Vec<Term>; 2] {
        let universals = self.universals.iter().flat_map(Universal::list_terms);
        [self.list_formulas(conditions), universals.collect()]
    }

    fn list_formulas(&self, conditions: &[Term]) -> Vec<Term> {
        if conditions.contains(&Term::FALSE) {
            vec![Term::FALSE]
        } else {
            [&self.known, conditions].concat()
        }
    }
}

/// Decides `query`, by cases on `splits` if it is hard and not linear.
fn decide(terms: &mut Terms, query: &[Term], splits: &[Term], budget: &Budget) -> SolverResult {
    let subterms = terms.subterms(query);
    let has_product = subterms.iter().any(|&term| matches!(terms.node(term), Node::Product(_)));
    if !has_product && !has_bit_operation(terms, &subterms) {
        return solve(terms, query, budget);
    }
    let first_try =
        budget.slice(FIRST_TRY_STEPS + FIRST_TRY_STEPS_PER_TERM * subterms.len() as u64);
    match solve(terms, query, &first_try) {
        SolverResult::Unknown(_) => decide_by_cases(terms, query, splits, budget),
        result => result,
    }
}

/// Decides a query, if need be with each condition in turn as true and as false. That brings
/// equalities to the top, where they can be substituted into products.
fn decide_by_cases(
    terms: &mut Terms,
    query: &[Term],
    splits: &[Term],
    budget: &Budget,
) -> SolverResult {
    let Some((&split, rest)) = splits.split_first() else {
        return Method::Portfolio.solve(terms, query, budget);
    };
    let result = Method::Portfolio.solve(terms, query, &budget.slice(UNSPLIT_STEPS));
    if !matches!(result, SolverResult::Unknown(_)) || budget.check().is_err() {
        return result;
    }
    match decide_by_cases(terms, &[query, &[split]].concat(), rest, budget) {
        SolverResult::Unsat => {
            let otherwise = terms.not(split);
            decide_by_cases(terms, &[query, &[otherwise]].concat(), rest, budget)
        }
        result => result,
    }
}
