//! Runs candidates under step limits, and keeps those that are worth coming back to.
//!
//! A candidate gets a short limit. One that outlasts it waits for a longer one, and all such waiting
//! runs together get only a share of the steps, so that long or divergent loops cannot starve the
//! rest.

use std::collections::VecDeque;
use std::rc::Rc;

use lockstep_budget::Budget;
use lockstep_interpreter::{ExecutionPair, ExitKind, InputClassification, InputRead, Observer};
use lockstep_ir::{Inputs, Side};
use lockstep_results::AnalysisResults;
use lockstep_results::exhaustive::is_cut_short;

use crate::coverage::{Coverage, Probe};
use crate::random::Random;

const FIRST_LIMIT: u64 = 250;
const MAX_CORPUS_ENTRIES: usize = 400;
const MAX_WAITING_ENTRIES: usize = 24;

/// An input that made some comparison go a new way.
pub(crate) struct CorpusEntry {
    pub(crate) inputs: Inputs,
    pub(crate) probes: Vec<Probe>,
    /// What the old version read from standard input.
    pub(crate) reads: Vec<InputRead>,
}

/// An input to run.
pub(crate) struct Candidate {
    pub(crate) inputs: Inputs,
    /// Whether it comes from the list of all inputs, and so must not be forgotten.
    pub(crate) is_listed: bool,
    /// The steps that it is known to need more than.
    outlasted: u64,
}

impl Candidate {
    pub(crate) fn new(inputs: Inputs) -> Self {
        Self { inputs, is_listed: false, outlasted: 0 }
    }

    pub(crate) fn listed(inputs: Inputs) -> Self {
        Self { is_listed: true, ..Self::new(inputs) }
    }
}

/// What the runs so far have taught.
#[derive(Default)]
pub(crate) struct Corpus {
    pub(crate) coverage: Coverage,
    pub(crate) count: u64,
    /// The reason of the last run that the interpreter could not follow.
    pub(crate) unsupported_reason: Option<&'static str>,
    entries: Vec<Rc<CorpusEntry>>,
    waiting: VecDeque<Candidate>,
    /// The steps that all runs took, those of first runs that were cut short, and those of reruns.
    spent: u64,
    unfinished_run_steps: u64,
    rerun_steps: u64,
    /// The steps of the shortest execution pair that ended, which every other probably needs too.
    shortest: Option<u64>,
}

impl Corpus {
    /// Runs a candidate. If it is cut short, it may come back from [`rerun`](Self::rerun).
    pub(crate) fn run(
        &mut self,
        candidate: &Candidate,
        results: &mut AnalysisResults<'_>,
        random: &mut Random,
        budget: &Budget<'_>,
    ) -> Box<ExecutionPair> {
        let limit = self.limit().max(8 * candidate.outlasted).min(budget.remaining());
        let start = budget.spent();
        self.coverage.begin();
        let execution_pair =
            run_within(limit, &candidate.inputs, &mut self.coverage, results, budget);
        let steps = budget.spent() - start;
        self.count += u64::from(candidate.outlasted == 0);
        self.spent += steps;
        if candidate.outlasted > 0 {
            self.rerun_steps += steps;
        }
        for side in Side::BOTH {
            if let exit_kind @ ExitKind::Unsupported(reason) = execution_pair.runs[side].exit_kind
                && exit_kind != ExitKind::IMPOSSIBLE_EFFECT
            {
                self.unsupported_reason = Some(reason);
            }
        }
        if is_cut_short(&execution_pair) {
            self.unfinished_run_steps += if candidate.outlasted == 0 { steps } else { 0 };
            let Candidate { ref inputs, is_listed, outlasted } = *candidate;
            let outlasted = outlasted.max(limit).max(1);
            self.postpone(Candidate { inputs: inputs.clone(), is_listed, outlasted }, random);
        } else if execution_pair.classification() != InputClassification::SetAside {
            if execution_pair.finishes() {
                self.shortest = Some(self.shortest.map_or(steps, |shortest| shortest.min(steps)));
            }
            if self.coverage.commit(execution_pair.finishes()) || self.entries.len() < 4 {
                self.add_entry(
                    CorpusEntry {
                        inputs: candidate.inputs.clone(),
                        probes: self.coverage.probes(),
                        reads: execution_pair.runs.old.reads.clone(),
                    },
                    random,
                );
            }
        } else if Side::BOTH
            .iter()
            .any(|&side| execution_pair.runs[side].exit_kind == ExitKind::OutOfSteps)
        {
            self.unfinished_run_steps += steps;
        }
        execution_pair
    }

    /// A waiting candidate that the budget can take further than before, if it is their turn or
    /// nothing else is left.
    pub(crate) fn rerun(&mut self, is_idle: bool, budget: &Budget<'_>) -> Option<Candidate> {
        let share = if self.shortest.is_none() { self.spent / 2 } else { self.spent / 5 };
        let allowance = if is_idle { u64::MAX } else { share.saturating_sub(self.rerun_steps) };
        let first = self.waiting.front()?;
        (2 * first.outlasted <= allowance.min(budget.remaining()))
            .then(|| self.waiting.pop_front())?
    }

    /// A kept input, more often a recent one.
    pub(crate) fn corpus_entry(&self, random: &mut Random) -> Option<Rc<CorpusEntry>> {
        let recent = if random.one_in(2) { self.entries.len().saturating_sub(8) } else { 0 };
        random.pick(&self.entries[recent..]).cloned()
    }

    /// Whether so much goes into runs that are cut short that large numbers are best avoided.
    pub(crate) fn is_wasteful(&self) -> bool {
        self.unfinished_run_steps > self.spent / 3
    }

    /// The steps for a candidate's first run.
    pub(crate) fn limit(&self) -> u64 {
        FIRST_LIMIT + 4 * self.shortest.unwrap_or(0) + 4 * self.spent.isqrt()
    }

    fn add_entry(&mut self, corpus_entry: CorpusEntry, random: &mut Random) {
        if self.entries.len() == MAX_CORPUS_ENTRIES {
            self.entries.remove(random.below(MAX_CORPUS_ENTRIES));
        }
        self.entries.push(Rc::new(corpus_entry));
    }

    /// The queue is ordered by the steps outlasted. Newcomers are let in ever more rarely, or else
    /// nobody would get far.
    fn postpone(&mut self, candidate: Candidate, random: &mut Random) {
        let is_newcomer = candidate.outlasted <= self.limit() && !candidate.is_listed;
        if is_newcomer && !random.one_in(1 + self.waiting.len().pow(2)) {
            return;
        }
        let position = self.waiting.partition_point(|other| other.outlasted <= candidate.outlasted);
        self.waiting.insert(position, candidate);
        if self.waiting.len() > MAX_WAITING_ENTRIES {
            let victim = 1 + random.below(self.waiting.len() - 1);
            if !self.waiting[victim].is_listed {
                self.waiting.remove(victim);
            }
        }
    }
}

/// Runs both versions on `inputs` for at most `limit` steps, and records what they show in `results`.
pub(crate) fn run_within(
    limit: u64,
    inputs: &Inputs,
    observer: &mut dyn Observer,
    results: &mut AnalysisResults<'_>,
    budget: &Budget<'_>,
) -> Box<ExecutionPair> {
    let start = budget.spent();
    let execution_pair = results.try_observed(inputs, observer, &budget.slice(limit));
    if execution_pair.classification() == InputClassification::Inconclusive
        && Side::BOTH.iter().all(|&side| execution_pair.runs[side].exit_kind.is_outcome())
        && budget.spent() - start > limit / 2
    {
        // Both runs ended, so the limit may have cut short the replays that confirm a difference.
        results.try_input(inputs, &budget.slice(limit.saturating_mul(16)));
    }
    execution_pair
}
