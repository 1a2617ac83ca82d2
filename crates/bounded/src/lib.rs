//! The `bounded` engine: incremental bounded model checking of both versions.
//!
//! This is the method of Clarke, Kroening and Lerda, "A Tool for Checking ANSI-C Programs" (TACAS
//! 2004), applied to two programs. For a growing bound, every loop and recursion is unrolled with its
//! paths merged, and the solver looks for an input within the bound on which the outcomes differ. If
//! there is none, and no input passes the bound, the versions are equivalent.
//!
//! - `unrolling` builds the formulas of one bound;
//! - `cases` refutes a formula, in the cases that `splitting` chooses if it is hard;
//! - `iteration_count` measures a real run, to show that some input is within the bound;
//! - `input_space` finds whether few inputs pass the first bound, and `enumeration` then runs them.

mod cases;
mod enumeration;
mod input_space;
mod iteration_count;
mod propagation;
mod splitting;
mod unrolling;

use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{Pair, Side};
use lockstep_report::{Options, Proof, ProofStep};
use lockstep_results::exhaustive::have_same_fields;
use lockstep_results::script::Script;
use lockstep_results::{AnalysisResults, Engine, Progress, Property};
use lockstep_solver::{Model, SolverResult, Term};
use lockstep_symbolic::{AfterOverflow, Start, Symbolic, Theory};

use crate::cases::{CaseSearch, SearchResult};
use crate::enumeration::{Enumeration, EnumerationStatus};
use crate::input_space::InputSpace;
pub use crate::iteration_count::IterationCounter;
use crate::splitting::SplitStrategy;
use crate::unrolling::Unrolling;

/// The bounds in order. Past the last, no solver query is likely to finish.
const BOUNDS: [u32; 15] = [1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256];
/// The limit on a query whose result only decides what to do next.
const PROBE_STEPS: u64 = 200_000;

/// The engine, for one pair.
pub struct BoundedChecker<'p> {
    symbolic: Symbolic<'p>,
    /// The symbolic input, or why there is none.
    start: Result<Rc<Start>, String>,
    writes_proof: bool,
    /// The index in [`BOUNDS`] of the bound that is being checked.
    bound_index: usize,
    /// The formulas of that bound, once they are built.
    unrolling: Option<Rc<Unrolling>>,
    /// The searches for a difference within that bound, which take turns.
    searches: Vec<CaseSearch>,
    /// The strategies, the one that refuted the last bound first.
    strategies: [SplitStrategy; 2],
    /// The least bound that a real run on which both versions finish is known to be within.
    least_inhabited_bound: u32,
    enumeration: Option<Enumeration>,
}

impl<'p> BoundedChecker<'p> {
    /// Prepares to compare a pair.
    pub fn new(pair: &'p Pair, options: &Options) -> Self {
        let mut symbolic = Symbolic::new(pair, AfterOverflow::Unspecified);
        Self {
            start: Start::new(&mut symbolic, Rc::new(pair.clone())).map(Rc::new),
            symbolic,
            writes_proof: options.proof,
            bound_index: 0,
            unrolling: None,
            searches: Vec::new(),
            strategies: [SplitStrategy::Limits, SplitStrategy::Branches],
            least_inhabited_bound: u32::MAX,
            enumeration: None,
        }
    }

    /// Checks `bound`, and returns whether a larger one could show more.
    fn check_bound(
        &mut self,
        bound: u32,
        start: &Rc<Start>,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<Progress, Exhausted> {
        let unrolling = match self.unrolling.clone() {
            Some(unrolling) => unrolling,
            None => {
                let unrolling =
                    Unrolling::new(&mut self.symbolic, Rc::clone(start), bound, budget)?;
                results.unrolled_lines = unrolling.find_cut_lines(&mut self.symbolic);
                let create_search =
                    |strategy| CaseSearch::new(unrolling.difference.to_vec(), strategy, bound);
                self.searches = self.strategies.map(create_search).into();
                Rc::clone(self.unrolling.insert(Rc::new(unrolling)))
            }
        };
        if self.refute_difference(&unrolling, results, budget)? {
            self.conclude(bound, &unrolling, results, budget)
        } else {
            Ok(Progress::Done)
        }
    }

    /// Returns whether no input within the bound differs. The search that shows it is left first.
    fn refute_difference(
        &mut self,
        unrolling: &Unrolling,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let mut index = 0;
        while index < self.searches.len() {
            let is_last = index + 1 == self.searches.len();
            let share = budget.slice(budget.remaining() / if is_last { 1 } else { 2 });
            let mut is_settled = false;
            let mut accept_model = |theory: &Theory, model: &Model| {
                unrolling.replay(theory, model, results, &share)?;
                let construct = unrolling.find_unsupported(theory, model);
                if let Some(construct) = construct {
                    results.report_obstacle(format!(
                        "the code {construct}, which the provers do not model"
                    ));
                }
                is_settled = construct.is_some() || results.witness().is_some();
                Ok(is_settled)
            };
            let search = &mut self.searches[index];
            let reason = match search.run(&mut self.symbolic.theory, &mut accept_model, &share) {
                Ok(SearchResult::Refuted) => {
                    if search.strategy != self.strategies[0] {
                        self.strategies.reverse();
                    }
                    self.searches.swap(0, index);
                    return Ok(true);
                }
                Ok(SearchResult::Satisfied) if is_settled => return Ok(false),
                Ok(SearchResult::Satisfied) => {
                    "the solver found a possible difference, but running both versions did not show it"
                }
                Ok(SearchResult::TooHard) => "the arithmetic is too hard for the solver",
                Err(_) => {
                    index += 1;
                    continue;
                }
            };
            results.give_up(reason.into());
            self.searches.remove(index);
        }
        if self.searches.is_empty() { Ok(false) } else { Err(Exhausted::Steps) }
    }

    /// Records what follows from there being no difference within `bound`.
    fn conclude(
        &mut self,
        bound: u32,
        unrolling: &Unrolling,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<Progress, Exhausted> {
        if self.least_inhabited_bound > bound
            && let (SolverResult::Sat(model), _) = self.probe(&unrolling.finishing, budget)?
            && let Some(measured) =
                unrolling.replay(&self.symbolic.theory, &model, results, budget)?
        {
            self.least_inhabited_bound = self.least_inhabited_bound.min(measured);
        }
        if self.least_inhabited_bound <= bound {
            results.prove_bounded(bound);
        }
        let (SolverResult::Unsat, unwinding) = self.probe(&unrolling.beyond_bound, budget)? else {
            if self.bound_index == 0 && have_same_fields(self.symbolic.pair) {
                let space = InputSpace::find(
                    &mut self.symbolic,
                    &unrolling.start,
                    &unrolling.beyond_bound,
                    budget,
                )?;
                if let Some(space) = space {
                    let is_outside = self.symbolic.theory.terms.all(unrolling.beyond_bound);
                    let is_outside = self.symbolic.theory.terms.not(is_outside);
                    let query = [&unrolling.nontermination[..], &[is_outside]].concat();
                    let others_finish = self.probe(&query, budget)?.0 == SolverResult::Unsat;
                    self.enumeration = Some(Enumeration::new(space, bound, others_finish));
                }
            }
            return Ok(Progress::More);
        };
        if self.probe(&unrolling.nontermination, budget)?.0 == SolverResult::Unsat {
            results.prove_same(Property::Termination);
        }
        if !results.has_finishing_input() {
            // Every path faults. A run shows whether that is only a copy of an uninitialised value.
            unrolling.replay(&self.symbolic.theory, &Model::default(), results, budget)?;
        }
        results.prove_equivalent();
        results.proof = Some(self.write_proof(bound, &unwinding));
        Ok(Progress::Done)
    }

    /// Returns the solver's result within [`PROBE_STEPS`], and the whole query.
    fn probe(
        &mut self,
        conditions: &[Term],
        budget: &Budget,
    ) -> Result<(SolverResult, Vec<Term>), Exhausted> {
        let mut query = conditions.to_vec();
        let result = self.symbolic.theory.solve(&mut query, &budget.slice(PROBE_STEPS));
        budget.check().map(|()| (result, query))
    }

    /// Runs more of the enumeration, and returns whether it has proved the versions equivalent.
    fn enumerate(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget) -> bool {
        let Some(mut enumeration) = self.enumeration.take() else { return false };
        match enumeration.advance(results, budget) {
            EnumerationStatus::Paused => self.enumeration = Some(enumeration),
            EnumerationStatus::Complete if results.has_finishing_input() => {
                let Enumeration { space, bound, always_finishes, .. } = enumeration;
                if always_finishes {
                    results.prove_same(Property::Termination);
                }
                let mut proof = self.build_proof([
                    format!("With each loop and recursion unrolled {} times, no input that ends by then has different outcomes.", bound + 1),
                    format!("At most {} inputs go further. Both versions were run on each, and their outcomes were the same.", space.input_count),
                ]);
                proof.missing =
                    Some("A proof that runs inputs one by one has no certificate.".into());
                results.prove_equivalent();
                results.proof = Some(proof);
                return true;
            }
            EnumerationStatus::Complete | EnumerationStatus::Failed => {}
        }
        false
    }

    fn build_proof(&self, sentences: [String; 2]) -> Proof {
        let mut proof = Proof::default();
        proof.steps.extend(sentences.map(|sentence| {
            let mut step = ProofStep::default();
            step.entry.clone_from(&self.symbolic.pair.entry_function(Side::Old).name);
            step.sentence = sentence;
            step
        }));
        proof
    }

    /// The proof that no input passes `bound`, by the query `unwinding`, and none differs within it.
    fn write_proof(&self, bound: u32, unwinding: &[Term]) -> Proof {
        let mut proof = self.build_proof([
            format!(
                "Unrolling each loop and recursion {} times, or as far as constants decide, covers every input.",
                bound + 1
            ),
            "With both versions unrolled that far, no input is left on which the outcomes differ."
                .to_owned(),
        ]);
        let cases = self.searches[0].get_refuted_queries();
        let queries: Vec<_> =
            [(1, unwinding)].into_iter().chain(cases.map(|case| (2, case))).collect();
        proof.obligations = queries.len() as u32;
        proof.smtlib = self.writes_proof.then(|| {
            let mut script = Script::new(&proof);
            for (step, query) in queries {
                let query = self.symbolic.theory.terms.to_smtlib(query);
                script.add_query(&format!("For step {step}."), &query);
            }
            script.finish()
        });
        proof
    }
}

impl Engine for BoundedChecker<'_> {
    fn advance(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget) -> Progress {
        let start = match self.start.clone() {
            Ok(start) => start,
            Err(reason) => {
                results.report_obstacle(reason);
                return Progress::Done;
            }
        };
        let mut progress = Progress::Done;
        while let Some(&bound) = BOUNDS.get(self.bound_index) {
            // The bound still grows a little, in case the enumeration does not end in time.
            let divisor = if self.enumeration.is_some() { 8 } else { 1 };
            match self.check_bound(
                bound,
                &start,
                results,
                &budget.slice(budget.remaining() / divisor),
            ) {
                Ok(Progress::More) => {
                    (self.bound_index, self.unrolling) = (self.bound_index + 1, None)
                }
                Ok(Progress::Done) => self.bound_index = BOUNDS.len(),
                Err(_) => {
                    progress = Progress::More;
                    break;
                }
            }
        }
        if results.is_proved() || results.witness().is_some() || self.enumerate(results, budget) {
            self.enumeration = None;
            progress = if results.is_proved() { Progress::Done } else { progress };
        }
        results.is_enumerating = self.enumeration.is_some();
        if results.is_enumerating { Progress::More } else { progress }
    }
}
