//! Refutes the formula of one bound, by cases if it is hard, as in cube-and-conquer.

use lockstep_budget::{Budget, Exhausted};
use lockstep_certificate::Substitution;
use lockstep_solver::{Model, SolverResult, Term};
use lockstep_symbolic::Theory;

use crate::propagation::propagate_literals;
use crate::splitting::{Alternative, Split, SplitStrategy};

/// The steps that a formula gets before it is split, and those for each of its terms.
const UNSPLIT_STEPS: u64 = 4_000;
const UNSPLIT_STEPS_PER_TERM: u64 = 10;

/// How a search ends.
pub(crate) enum SearchResult {
    /// No input satisfies the formula.
    Refuted,
    /// A model was accepted, or no split was left that could rule it out.
    Satisfied,
    /// The solver has no method left for some case.
    TooHard,
}

/// A search that can be resumed when its steps run out.
pub(crate) struct CaseSearch {
    pub(crate) strategy: SplitStrategy,
    bound: u32,
    /// The cases that are left, the next one last. With the refuted ones they cover the formula.
    pending: Vec<Case>,
    refuted: Vec<Vec<Term>>,
}

#[derive(Default)]
struct Case {
    formula: Vec<Term>,
    /// The conditions of the splits so far. No binding is substituted into them.
    premises: Vec<Term>,
    /// A term and its image, which is still to be substituted into `formula`.
    binding: Option<[Term; 2]>,
    /// The terms and images of all its bindings.
    used_limits: Vec<Term>,
}

impl CaseSearch {
    pub(crate) fn new(formula: Vec<Term>, strategy: SplitStrategy, bound: u32) -> Self {
        let pending = vec![Case { formula, ..Case::default() }];
        Self { strategy, bound, pending, refuted: Vec::new() }
    }

    pub(crate) fn get_refuted_queries(&self) -> impl Iterator<Item = &[Term]> {
        self.refuted.iter().map(Vec::as_slice)
    }

    /// A model may rest on a wrong meaning of an uninterpreted function, which a split can fold
    /// away. So the search goes on unless `accept_model` returns true.
    pub(crate) fn run(
        &mut self,
        theory: &mut Theory,
        accept_model: &mut dyn FnMut(&Theory, &Model) -> Result<bool, Exhausted>,
        budget: &Budget,
    ) -> Result<SearchResult, Exhausted> {
        while let Some(case) = self.pending.last_mut() {
            case.substitute_binding(theory, budget)?;
            case.formula = propagate_literals(theory, case.formula.clone(), budget)?;
            let subterms = theory.terms.subterms(&case.formula);
            budget.consume_steps(2 * subterms.len() as u64)?;
            let split = Split::choose(
                &theory.terms,
                &subterms,
                self.strategy,
                self.bound,
                &case.used_limits,
            );
            let steps = match split {
                Some(_) => UNSPLIT_STEPS + UNSPLIT_STEPS_PER_TERM * subterms.len() as u64,
                None => budget.remaining(),
            };
            let mut query = [&case.formula[..], &case.premises].concat();
            let parts = match theory.solve(&mut query, &budget.slice(steps)) {
                SolverResult::Sat(model) => match (accept_model(theory, &model)?, split) {
                    (false, Some(split)) => case.split(theory, &split),
                    _ => return Ok(SearchResult::Satisfied),
                },
                SolverResult::Unsat => {
                    self.refuted.push(query);
                    Vec::new()
                }
                SolverResult::Unknown(_) => {
                    budget.check()?;
                    let Some(split) = split else { return Ok(SearchResult::TooHard) };
                    case.split(theory, &split)
                }
            };
            self.pending.pop();
            self.pending.extend(parts.into_iter().rev());
        }
        Ok(SearchResult::Refuted)
    }
}

impl Case {
    fn substitute_binding(
        &mut self,
        theory: &mut Theory,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        if let Some([term, image]) = self.binding {
            let mut substitution = Substitution::default();
            substitution.extend(&[term], &[image]);
            self.formula = substitution.apply(theory, &self.formula, &|_, term| term, budget)?;
            self.binding = None;
        }
        Ok(())
    }

    fn split(&self, theory: &mut Theory, split: &Split) -> Vec<Self> {
        let create_case = |Alternative { condition, binding }| Self {
            formula: self.formula.clone(),
            premises: [&self.premises[..], &[condition]].concat(),
            binding: Some(binding),
            used_limits: [&self.used_limits[..], &binding].concat(),
        };
        split.list_alternatives(&mut theory.terms).into_iter().map(create_case).collect()
    }
}
