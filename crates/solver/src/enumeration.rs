//! Trying every input, which beats any reasoning when there are few enough.

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};

use crate::{Model, SolverResult, Term, Terms};

const STEPS_PER_TERM: u64 = 3;

/// A goal whose only unknowns are bounded integer variables.
pub(crate) struct Enumeration {
    /// Each variable with its least and greatest value.
    ranges: Vec<(Term, IBig, IBig)>,
    /// About what it takes to try them all.
    pub(crate) steps: u64,
}

impl Enumeration {
    pub(crate) fn new(terms: &Terms, subterms: &[Term]) -> Option<Self> {
        let (mut ranges, mut steps) = (Vec::new(), STEPS_PER_TERM * subterms.len() as u64);
        for &unknown in subterms.iter().filter(|term| terms.symbol(**term).is_some()) {
            let ends = terms.bounds(unknown).ends();
            let (lo, hi) = ends.filter(|_| terms.is_integer_variable(unknown))?;
            steps = steps.checked_mul(u64::try_from(hi - lo + 1).ok()?)?;
            ranges.push((unknown, lo.clone(), hi.clone()));
        }
        Some(Self { ranges, steps })
    }

    pub(crate) fn run(
        &self,
        terms: &Terms,
        goal: &[Term],
        budget: &Budget,
    ) -> Result<SolverResult, Exhausted> {
        // Each variable counts up from the value nearest zero, and wraps round to end there.
        let starts =
            self.ranges.iter().map(|(variable, ..)| terms.bounds(*variable).nearest_zero());
        let starts: Vec<IBig> = starts.collect();
        let (mut values, mut model) = (starts.clone(), Model::default());
        while !model.evaluator(terms).try_all(goal, budget)? {
            let mut digits = self.ranges.iter().zip(&mut values).zip(&starts);
            let has_advanced = digits.any(|(((variable, lo, hi), value), start)| {
                *value = if value == hi { lo.clone() } else { &*value + 1 };
                model.set(*variable, value.clone());
                value != start
            });
            if !has_advanced {
                return Ok(SolverResult::Unsat);
            }
        }
        Ok(SolverResult::Sat(model))
    }
}
