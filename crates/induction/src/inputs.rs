//! Witnesses: small inputs on which one version goes on and on, and inputs that a failed proof
//! points at. The interpreter replays each. Only a run too long for that rests on a certificate.

use dashu_int::IBig;
use dashu_int::ops::UnsignedAbs;
use lockstep_budget::{Budget, Exhausted};
use lockstep_certificate::{Claim, ClaimedOutcome, Derivation, Runs};
use lockstep_interpreter::ExitKind;
use lockstep_ir::{Inputs, Side, Sides};
use lockstep_report::Status;
use lockstep_results::{AnalysisResults, InputClassification, Property};
use lockstep_solver::{Interval, Model, SolverResult, Sort, Term, solve};
use lockstep_symbolic::{InputKind, Theory, inputs_of};

use crate::prover::Prover;
use crate::search::{Proved, Search};

/// The values that every integer input gets at once, and then each alone while the others are 1.
const SMALL_VALUES: [i8; 5] = [0, 1, -1, 3, 2];
const MAX_SMALL_INPUT_COUNT: usize = 24;
/// A small input on which one version is still running after this many steps may be divergent.
const SHORT_RUN_STEPS: u64 = 1_500;
/// Such inputs that are followed up.
const MAX_LONG_RUN_COUNT: usize = 2;
/// What looking for small inputs that a failed proof points at may cost, for each size in bits.
const CANDIDATE_INPUT_STEPS: u64 = 30_000;
const CANDIDATE_INPUT_BITS: [usize; 5] = [4, 11, 16, 21, 64];
const MAX_REPLAYED_ITERATIONS: u64 = 1 << 21;

/// The runs on small inputs, and the proofs about those that do not end.
#[derive(Default)]
pub(crate) struct InputSearch {
    /// Nothing until the inputs have been run.
    long_runs: Option<Vec<LongRun>>,
    pub(crate) found_hang: bool,
}

/// An input on which one version ends, and the other has not been seen to.
pub(crate) struct LongRun {
    inputs: Inputs,
    side: Side,
    /// The integer inputs, as a claim fixes them.
    values: Vec<(usize, IBig)>,
}

impl InputSearch {
    pub(crate) fn advance(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget) {
        let is_needed = results.status(Property::Termination) == Status::Unknown
            || !results.has_finishing_input();
        if self.long_runs.is_none() {
            self.long_runs =
                if is_needed { run_small_inputs(results, budget).ok() } else { Some(Vec::new()) };
        }
        let Some(long_runs) = &mut self.long_runs else { return };
        long_runs.retain(|run| {
            if !self.found_hang && results.witness().is_none() {
                let Ok(hangs) = run.prove(results, budget) else { return true };
                self.found_hang = hangs;
            }
            false
        });
    }

    /// Takes up some more inputs on which one version was not seen to end.
    pub(crate) fn adopt(&mut self, more: &mut Vec<LongRun>) {
        if let Some(long_runs) = &mut self.long_runs {
            long_runs.extend(more.drain(..).take(MAX_LONG_RUN_COUNT));
        }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.long_runs.as_ref().is_some_and(Vec::is_empty)
    }
}

impl LongRun {
    /// Records what can be proved of the run, and says whether that is that it overflows and hangs.
    fn prove(&self, results: &mut AnalysisResults<'_>, budget: &Budget) -> Result<bool, Exhausted> {
        let prove = |claimed_outcome,
                     results: &mut AnalysisResults<'_>|
         -> Result<Option<Proved>, Exhausted> {
            let mut search = Search::new(
                results.runner().pair(),
                Claim::Run(self.side, claimed_outcome, self.values.clone()),
            );
            let proved = search.advance(results, budget);
            if proved.is_none() && !search.is_over() { Err(Exhausted::Steps) } else { Ok(proved) }
        };
        let Some(location) =
            prove(ClaimedOutcome::Hangs, results)?.and_then(|proved| proved.explanation.last_loop)
        else {
            return Ok(false);
        };
        if let Some(proved) = prove(ClaimedOutcome::Overflows, results)? {
            let counter = proved.explanation.counter.unwrap_or(location);
            return Ok(results.try_hang(&self.inputs, self.side, [location, counter], budget));
        } else if prove(ClaimedOutcome::Diverges, results)?.is_some() {
            results.try_divergence(&self.inputs, self.side, location, budget);
        }
        Ok(false)
    }
}

/// Runs both versions on small inputs, and gives those on which only one is seen to end.
fn run_small_inputs(
    results: &mut AnalysisResults<'_>,
    budget: &Budget,
) -> Result<Vec<LongRun>, Exhausted> {
    let mut derivation = Derivation::new(results.runner().pair(), Claim::Termination, &[]);
    let Ok(runs) = derivation.run_entries(budget) else {
        return budget.check().map(|()| Vec::new());
    };
    let theory = &derivation.symbolic.theory;
    let cells = integer_cells(theory, &runs);
    let chosen = [None].into_iter().chain(cells.iter().map(|cell| Some(cell.1)));
    let (mut long_runs, mut tried) = (Vec::new(), Vec::new());
    for (chosen, value) in
        chosen.flat_map(|cell| SMALL_VALUES.map(|value| (cell, value))).take(MAX_SMALL_INPUT_COUNT)
    {
        let mut model = Model::default();
        for &(_, term) in &cells {
            let is_chosen = runs.start.cells[&term].kind == InputKind::Int
                && chosen.is_none_or(|chosen| chosen == term);
            let (value, bounds) =
                (IBig::from(if is_chosen { value } else { 1 }), theory.terms.bounds(term));
            model.set(term, if bounds.contains(&value) { value } else { bounds.nearest_zero() });
        }
        if !tried.contains(&model)
            && long_runs.len() < MAX_LONG_RUN_COUNT
            && results.witness().is_none()
        {
            long_runs.extend(replay(theory, &runs, &model, results, SHORT_RUN_STEPS, budget)?);
            tried.push(model);
        }
    }
    Ok(long_runs)
}

/// Replays the smallest inputs that the solver finds for the queries that a failed proof has left.
pub(crate) fn solve_witness_queries(
    prover: &mut Prover<'_, '_>,
    runs: &mut Runs,
    results: &mut AnalysisResults<'_>,
    long_runs: &mut Vec<LongRun>,
    budget: &Budget,
) -> Result<(), Exhausted> {
    let (theory, mut tried) = (&mut prover.derivation.symbolic.theory, Vec::new());
    let numbers = integer_cells(theory, runs);
    for query in prover.witness_queries.iter().rev() {
        // The cells of the input that a model is asked about are those that the agreement reads.
        runs.observations.agreement.same = theory.terms.all(query.iter().copied());
        for bits in CANDIDATE_INPUT_BITS {
            if results.witness().is_some() {
                return Ok(());
            }
            let small = Interval::new(-(1i128 << bits), 1i128 << bits);
            let limits: Vec<_> =
                numbers.iter().map(|number| theory.terms.within(number.1, &small)).collect();
            match solve(
                &mut theory.terms,
                &[&query[..], &limits].concat(),
                &budget.slice(CANDIDATE_INPUT_STEPS),
            ) {
                SolverResult::Unsat => continue,
                SolverResult::Unknown(_) => budget.check()?,
                SolverResult::Sat(model) => {
                    let values: Vec<_> =
                        numbers.iter().map(|number| model.int(&theory.terms, number.1)).collect();
                    // No loop is likely to iterate more often than its input says.
                    let largest = values
                        .iter()
                        .map(|value| u64::try_from(value.unsigned_abs()).unwrap_or(u64::MAX))
                        .max();
                    let iteration_count =
                        largest.filter(|&count| count <= MAX_REPLAYED_ITERATIONS).unwrap_or(0);
                    if !tried.contains(&values) {
                        long_runs.extend(replay(
                            theory,
                            runs,
                            &model,
                            results,
                            4 * SHORT_RUN_STEPS + 16 * iteration_count,
                            budget,
                        )?);
                        tried.push(values);
                    }
                }
            }
            break;
        }
    }
    Ok(())
}

/// Gives each version some steps on a model's input, and says so if only one ends within them.
fn replay(
    theory: &Theory,
    runs: &Runs,
    model: &Model,
    results: &mut AnalysisResults<'_>,
    steps: u64,
    budget: &Budget,
) -> Result<Option<LongRun>, Exhausted> {
    let pair = results.runner().pair();
    let inputs = inputs_of(theory, &runs.start, pair, Some((model, &runs.observations)));
    if !matches!(
        results.try_input(&inputs, &budget.slice(2 * steps)),
        InputClassification::Inconclusive | InputClassification::SetAside
    ) {
        return Ok(None);
    }
    let ends = Sides::from_fn(|side| results.runner().run(side, &inputs, &budget.slice(steps)));
    budget.check()?;
    let runs_longer = |&side: &Side| {
        let other = &ends[side.other()];
        ends[side].exit_kind == ExitKind::OutOfSteps
            && other.exit_kind.is_outcome()
            && other.exit_kind != ExitKind::Diverges
            && other.overflow.is_none()
    };
    let value = |(position, term)| (position, model.int(&theory.terms, term));
    let values = integer_cells(theory, runs).into_iter().map(value).collect();
    Ok(Side::BOTH.into_iter().find(runs_longer).map(|side| LongRun { inputs, side, values }))
}

/// The variables for integer inputs and for whether pointers are null, each with its position.
fn integer_cells(theory: &Theory, runs: &Runs) -> Vec<(usize, Term)> {
    let cells = runs.start.cells.iter().enumerate().filter(|(_, (term, cell))| {
        matches!(cell.kind, InputKind::Int | InputKind::NonNull)
            && theory.terms.sort(**term) == Sort::Int
    });
    cells.map(|(position, (&term, _))| (position, term)).collect()
}
