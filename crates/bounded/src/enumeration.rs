//! Runs every input that passes a bound, where there are few. With the bound, that is a proof.

use lockstep_budget::Budget;
use lockstep_interpreter::{ExecutionPair, InputClassification, InputRead};
use lockstep_ir::Side;
use lockstep_results::AnalysisResults;
use lockstep_results::exhaustive::{is_conclusive, is_cut_short};

use crate::input_space::InputSpace;

/// The limit on both runs of one input.
const RUN_STEPS: u64 = 4_000_000;
/// What making one input costs.
const INPUT_STEPS: u64 = 16;

/// A walk through an [`InputSpace`].
pub(crate) struct Enumeration {
    pub(crate) space: InputSpace,
    /// The bound within which the other inputs are proved.
    pub(crate) bound: u32,
    finished_count: u64,
    /// Whether no input outside the space can fail to end, and both runs have ended on all so far.
    pub(crate) always_finishes: bool,
}

/// How far an enumeration has come.
pub(crate) enum EnumerationStatus {
    /// The budget is spent.
    Paused,
    /// Some input differs, or its runs are not conclusive.
    Failed,
    /// No input differs.
    Complete,
}

impl Enumeration {
    pub(crate) fn new(space: InputSpace, bound: u32, others_finish: bool) -> Self {
        Self { space, bound, finished_count: 0, always_finishes: others_finish }
    }

    pub(crate) fn advance(
        &mut self,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> EnumerationStatus {
        while self.finished_count < self.space.input_count {
            let has_full_limit =
                budget.consume_steps(INPUT_STEPS).is_ok() && budget.remaining() >= RUN_STEPS;
            let inputs = self.space.get_input(self.finished_count);
            let runs = results.try_runs(&inputs, &budget.slice(RUN_STEPS));
            if results.witness().is_some() {
                return EnumerationStatus::Failed;
            } else if is_conclusive(&runs) && self.reads_only_the_number(&runs) {
                self.finished_count += 1;
                self.always_finishes &=
                    runs.finishes() || runs.classification() == InputClassification::Dropped;
            } else if has_full_limit && budget.check().is_ok() || !is_cut_short(&runs) {
                return EnumerationStatus::Failed;
            } else {
                return EnumerationStatus::Paused;
            }
        }
        EnumerationStatus::Complete
    }

    /// Whether neither run depends on more of standard input than the space gives.
    fn reads_only_the_number(&self, runs: &ExecutionPair) -> bool {
        Side::BOTH.into_iter().all(|side| match &runs.runs[side].reads[..] {
            [] => true,
            [InputRead { item, range, .. }] => {
                Some(*item) == self.space.get_stdin_item() && !range.is_empty()
            }
            _ => false,
        })
    }
}
