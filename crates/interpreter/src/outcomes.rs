//! Compares how two runs end, and their traces. Two traces that have parted differ however the runs go on.

use dashu_int::IBig;
use dashu_int::ops::RemEuclid;
use lockstep_ir::{DroppedInputs, Exit, Pair, Side, Sides};

use crate::agreement::compare;
use crate::{Agreement, Event, ExecutionPair, ExitKind, Observed, Part, Run};

/// A run that is cut short counts only after this many steps, since an early overflow would set its
/// input aside, and a run that ends makes a better witness.
const MIN_UNFINISHED_STEPS: u64 = 20_000;

/// Drops the input if `pair` says so of what the old version's `run` has done.
pub(crate) fn drop_if_invalid(pair: &Pair, run: &mut Run) {
    let is_invalid = match (pair.dropped, run.exit_kind) {
        (DroppedInputs::None, _) | (_, ExitKind::Dropped) => false,
        (DroppedInputs::Undefined, exit_kind) => exit_kind.is_undefined(),
        (DroppedInputs::Invalid, ExitKind::Faults(_) | ExitKind::Diverges) => true,
        (DroppedInputs::Invalid, _) => {
            run.overflow.is_some()
                || pair.is_main() && get_exit_status(run).is_some_and(|status| !status.is_zero())
        }
    };
    if is_invalid {
        run.invalid_exit = Some(std::mem::replace(&mut run.exit_kind, ExitKind::Dropped));
    }
}

/// Whether `run` was followed for long enough to speak of its trace so far.
pub(crate) fn is_long(run: &Run) -> bool {
    run.step_count >= MIN_UNFINISHED_STEPS
}

/// Compares all but the memory, and records the differences. `may_drop` says whether a version
/// that was cut short might yet have dropped the input.
pub(crate) fn compare_outcomes(
    pair: &Pair,
    execution_pair: &mut ExecutionPair,
    may_drop: impl Fn(Side) -> bool,
) -> Agreement {
    let runs = &execution_pair.runs;
    if runs.old.misuses_input && runs.new.misuses_input {
        return Agreement::Same;
    }
    let is_telling =
        |side: Side| runs[side].exit_kind.is_outcome() || is_long(&runs[side]) && !may_drop(side);
    if !Side::BOTH.into_iter().all(is_telling) {
        return Agreement::Uncertain;
    }
    let (traces, position) = compare_traces(runs);
    execution_pair.trace_difference = position;
    let exits = match (runs.old.exit_kind, runs.new.exit_kind) {
        (old, new) if !old.is_outcome() || !new.is_outcome() => Agreement::Uncertain,
        (ExitKind::Faults(old), ExitKind::Faults(new)) if old.is_abort() == new.is_abort() => {
            Agreement::Same
        }
        (ExitKind::Diverges, ExitKind::Diverges) => Agreement::Same,
        (old, new) if old.is_normal() && new.is_normal() && (old == new || pair.is_main()) => {
            compare_results(pair, execution_pair)
        }
        _ => Agreement::Different,
    };
    traces.max(exits)
}

fn compare_results(pair: &Pair, execution_pair: &mut ExecutionPair) -> Agreement {
    let Sides { old, new } = &execution_pair.runs;
    let is_status = pair.is_main() || old.exit_kind == ExitKind::Exits;
    match (&old.value, &new.value) {
        (None, None) => Agreement::Same,
        _ if is_status
            && get_exit_status(old).is_some_and(|status| Some(status) == get_exit_status(new)) =>
        {
            Agreement::Same
        }
        (Some(old), Some(new)) => {
            compare(Part::Result, "result", Sides { old, new }, &mut execution_pair.differences)
        }
        _ => Agreement::Uncertain,
    }
}

fn get_exit_status(run: &Run) -> Option<IBig> {
    let Some(Observed::Int(code)) = &run.value else { return None };
    Some(code.rem_euclid(IBig::from(Exit::STATUS_COUNT)).into())
}

/// Also gives the position of the first events that are different. Of a run that may add to its
/// trace, only a prefix is known.
fn compare_traces(runs: &Sides<Run>) -> (Agreement, Option<usize>) {
    let is_prefix = |run: &Run| {
        !matches!(run.exit_kind, ExitKind::Returns | ExitKind::Exits | ExitKind::Faults(_))
            && !run.is_silent
    };
    let (agreement, position) = Agreement::of_traces(&runs.old.trace, &runs.new.trace);
    let may_catch_up = |side: Side| {
        is_prefix(&runs[side])
            && position.is_none_or(|position| {
                ends_within(&runs[side].trace, &runs[side.other()].trace, position)
            })
    };
    if Side::BOTH.into_iter().any(may_catch_up) {
        (Agreement::Uncertain, None)
    } else {
        (agreement, position)
    }
}

/// Whether `trace` differs from `other` at `position` only by having ended.
fn ends_within(trace: &[Event], other: &[Event], position: usize) -> bool {
    match (trace.get(position..).unwrap_or_default(), other.get(position)) {
        ([], _) => true,
        ([Event::Text(stream, text)], Some(Event::Text(other_stream, other_text))) => {
            stream == other_stream && other_text.starts_with(text)
        }
        _ => false,
    }
}
