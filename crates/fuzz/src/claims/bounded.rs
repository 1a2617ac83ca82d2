//! Checks a report's bound: every sampled input that differs must need more iterations.

use lockstep::{Bounded, Engine, Report, Verdict};
use lockstep_bounded::IterationCounter;
use lockstep_budget::Budget;
use lockstep_interpreter::{Claim, Runner};
use lockstep_ir::Pair;

use super::samples::Sampler;
use super::{Checked, Failure};
use crate::generate::Case;

const RUN_STEPS: u64 = 16_000;
/// The least step limit under which a bound is looked for.
const MIN_CHECK_STEPS: u64 = 2_000;

/// If the engine `bounded` has found a witness: the bound that it claims when its steps end just
/// before that. No bound is nearer to being false.
pub(super) fn find_last_bound(case: &Case, report: &Report) -> Option<Bounded> {
    if (case.options.engine, report.verdict) != (Engine::Bounded, Verdict::Different) {
        return None;
    }
    let limits = std::iter::successors(Some(MIN_CHECK_STEPS), |steps| Some(2 * steps));
    let reports = limits.take_while(|&steps| Some(steps) < case.options.steps).map(|steps| {
        let mut options = case.options.clone();
        options.steps = Some(steps);
        lockstep::check(&case.sources.old, &case.sources.new, &options)
    });
    reports.take_while(|report| report.verdict == Verdict::Unknown).last()?.bounded
}

pub(super) fn check_bound(pair: &Pair, bounded: Bounded) -> Checked {
    let runner = Runner::new(pair);
    for inputs in Sampler::new(pair).enumeration() {
        let mut counter = IterationCounter::new(pair);
        let replay = runner.replay_observed(&inputs, &mut counter, &Budget::new(RUN_STEPS));
        if replay.is_ok_and(|witness| witness.claim() == Claim::Outcome)
            && counter.get_bound() <= bounded.iterations
        {
            return Err(Failure::new("bound", format!("{bounded:?} is false of {inputs:?}")));
        }
    }
    Ok(())
}
