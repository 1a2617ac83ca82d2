//! The `induction` engine: proofs about loops and recursions that do not take the same steps.
//!
//! It generates candidates, and [`lockstep_certificate`] checks. Nothing in this crate is trusted: its only way
//! to claim a proof is a certificate that the checker has accepted.
//!
//! - `simulation` runs both versions on small inputs, and `alignment` sees how their loops line up;
//! - `templates`, `predicates`, `powers`, `candidates` and `hints` infer facts from those runs;
//! - `closed_forms`, `array_writes` and `histories` derive facts from a loop's `transition`, by `translation`;
//! - `weakening` has the solver weaken the facts, and `session` caches its results;
//! - `loops`, `contracts` and `ranking` make the steps of a certificate, in the order of `prover`;
//! - `search` tries the `strategy`s, and `inputs` converts what fails into witnesses;
//! - `pruning`, `explanation`, `classification`, `formula`, `pointer_notation` and `script` present a proof.

mod alignment;
mod array_writes;
mod candidates;
mod classification;
mod closed_forms;
mod contracts;
mod explanation;
mod formula;
mod hints;
mod histories;
mod inputs;
mod loops;
mod null_space;
mod pointer_notation;
mod powers;
mod predicates;
mod prover;
mod pruning;
mod ranking;
mod script;
mod search;
mod session;
mod simulation;
mod strategy;
mod templates;
mod transition;
mod translation;
mod weakening;

use lockstep_budget::Budget;
use lockstep_certificate::{Certificate, Claim};
use lockstep_ir::Pair;
use lockstep_report::{self as report, Options, Status, Verdict};
use lockstep_results::{AnalysisResults, Engine, Progress, Property};

use crate::inputs::InputSearch;
use crate::pruning::prune;
use crate::search::{Proved, Search};

/// For this many time slices a proof of equal outcomes waits for one of termination. A verdict ends the
/// search, and meanwhile some engine may find an input on which only one version finishes.
const MAX_WAITED_SLICES: u32 = 2;
/// It does not wait once slices are this long, since every engine has then had its chance.
const LONG_SLICE_STEPS: u64 = 500_000;
/// The most that the `overflow` question gets at a time. It rarely has a proof that is expensive.
const OVERFLOW_STEPS: u64 = 600_000;

/// The engine, for one pair.
pub struct Induction<'p> {
    pair: &'p Pair,
    writes_script: bool,
    input_search: InputSearch,
    outcome: Search<'p>,
    termination: Search<'p>,
    overflow: Search<'p>,
    /// The proof of equal outcomes, until it has been pruned.
    proved: Option<Proved>,
    /// The time slices that the proof has waited.
    waited_slices: u32,
}

impl<'p> Induction<'p> {
    /// Prepares to compare a pair.
    pub fn new(pair: &'p Pair, options: &Options) -> Self {
        Self {
            pair,
            writes_script: options.proof,
            input_search: InputSearch::default(),
            outcome: Search::new(pair, Claim::Outcome),
            termination: Search::new(pair, Claim::Termination),
            overflow: Search::new(pair, Claim::Overflow),
            proved: None,
            waited_slices: 0,
        }
    }

    /// Whether `termination` is still worth working on. A version that has no end but an overflow
    /// does not end as the other does.
    fn is_termination_open(&self, results: &AnalysisResults<'_>) -> bool {
        results.status(Property::Termination) == Status::Unknown && !self.input_search.found_hang
    }

    fn find_termination(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget) {
        if self.is_termination_open(results) && self.termination.advance(results, budget).is_some()
        {
            results.prove_same(Property::Termination);
        }
        self.input_search.adopt(&mut self.termination.long_runs);
        self.input_search.advance(results, budget);
    }
}

impl Engine for Induction<'_> {
    fn advance(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget) -> Progress {
        let was_decided = results.verdict() != Verdict::Unknown;
        let is_long_slice = budget.remaining() >= LONG_SLICE_STEPS;
        self.input_search.advance(results, &budget.slice(budget.remaining() / 2));
        if !results.is_proved() && self.proved.is_none() {
            self.proved = self.outcome.advance(results, budget);
            self.input_search.adopt(&mut self.outcome.long_runs);
        }
        if results.witness().is_some() {
            return Progress::Done;
        } else if !results.is_proved() && self.proved.is_none() {
            results.give_up(self.outcome.reason());
            let is_over = self.outcome.is_over() && self.input_search.is_over();
            return if is_over { Progress::Done } else { Progress::More };
        }
        self.find_termination(results, budget);
        if let Some(proved) = self.proved.as_ref().filter(|_| !results.is_proved()) {
            self.waited_slices += 1;
            if !self.is_termination_open(results)
                || self.waited_slices > MAX_WAITED_SLICES
                || is_long_slice
            {
                results.prove_equivalent();
                proved.present(self.writes_script, results);
            }
        }
        // What follows must not hold up the verdict.
        if !was_decided && (self.proved.is_some() || results.verdict() != Verdict::Unknown) {
            return if results.is_proved() && results.verdict() == Verdict::Unknown {
                Progress::Done
            } else {
                Progress::More
            };
        }
        if let Some(proved) =
            self.proved.take().filter(|_| results.decided_by() == Some(report::Engine::Induction))
        {
            let share = budget.slice(budget.remaining() - budget.remaining() / 3);
            prune(self.pair, proved, &share).present(self.writes_script, results);
        }
        if was_decided
            && results.status(Property::Overflow) == Status::Unknown
            && self.overflow.advance(results, &budget.slice(OVERFLOW_STEPS)).is_some()
        {
            results.prove_same(Property::Overflow);
        }
        Progress::Done
    }
}

/// Finds a certificate for a pair that another engine has proved equivalent, from the alignment and
/// the facts at its points, and records it as the proof. Otherwise says why not, as a clause.
pub fn certify(results: &mut AnalysisResults<'_>, budget: &Budget) -> Result<Certificate, String> {
    let pair = results.runner().pair();
    let mut search = Search::self_contained(pair);
    let proved =
        prune(pair, search.advance(results, budget).ok_or_else(|| search.reason())?, budget);
    proved.present(true, results);
    Ok(proved.certificate)
}
