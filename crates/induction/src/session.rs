//! What the attempts at one claim share, so that an attempt that ran out of steps resumes cheaply:
//! the terms, the simulated iterations, and the solver's results.

use lockstep_budget::{Budget, Exhausted};
use lockstep_certificate::{Claim, Derivation, Failure, Mark, Runs, Solved};
use lockstep_ir::Pair;
use lockstep_solver::Term;
use rustc_hash::FxHashMap;

use crate::simulation::Simulator;

/// A derivation that each attempt restarts.
pub(crate) struct Session<'p> {
    pub(crate) derivation: Derivation<'p>,
    pub(crate) runs: Runs,
    pub(crate) simulator: Simulator,
    pub(crate) queries: QueryCache,
    /// The queries for witnesses that have been tried.
    pub(crate) witness_queries: Vec<Vec<Term>>,
    /// The callees that the derivation takes to be equivalent.
    pub(crate) borrowed: Vec<usize>,
    /// The stage at which both entries have been run.
    pub(crate) start: Mark,
}

/// For each query: its result, or else the steps within which it had none.
#[derive(Default)]
pub(crate) struct QueryCache(FxHashMap<[Vec<Term>; 2], Result<Solved, u64>>);

impl<'p> Session<'p> {
    pub(crate) fn new(
        pair: &'p Pair,
        claim: Claim,
        borrowed: Vec<usize>,
        budget: &Budget,
    ) -> Result<Self, Failure> {
        let mut derivation = Derivation::new(pair, claim, &borrowed);
        let runs = derivation.run_entries(budget)?;
        let (simulator, queries, start) =
            (Simulator::default(), QueryCache::default(), derivation.mark());
        Ok(Self {
            derivation,
            runs,
            simulator,
            queries,
            witness_queries: Vec::new(),
            borrowed,
            start,
        })
    }
}

impl QueryCache {
    /// [`Derivation::solve`], unless the same query has been solved or has failed with as many steps.
    pub(crate) fn solve(
        &mut self,
        derivation: &mut Derivation<'_>,
        conditions: &[Term],
        budget: &Budget,
    ) -> Result<Solved, Exhausted> {
        let (key, steps) = (derivation.get_cache_key(conditions), budget.remaining());
        budget.consume_steps(key[0].len() as u64)?;
        match self.0.get(&key) {
            Some(Ok(result)) => return Ok(result.clone()),
            Some(&Err(failed_steps)) if failed_steps >= steps => return Err(Exhausted::Steps),
            _ => {}
        }
        let result = derivation.solve(conditions, budget);
        self.0.insert(key, result.clone().map_err(|_| steps));
        result
    }
}
