//! Says in words how each run ends, and what the input shows.

use lockstep_interpreter::{self as interpreter, Agreement, Claim, ExecutionPair, ExitKind};
use lockstep_ir::{Side, Sides};
use lockstep_report::{Judgement, Outcome, Replay};

/// A phrase that can follow "the old version": a witness's own, if the run has an outcome.
pub(super) fn summary(execution_pair: &ExecutionPair, side: Side, outcome: &Outcome) -> String {
    let line = execution_pair.runs[side].location.line;
    match execution_pair.runs[side].exit_kind {
        ExitKind::Dropped
            if side == Side::New && execution_pair.runs.old.exit_kind == ExitKind::Dropped =>
        {
            "is not run".into()
        }
        ExitKind::Dropped => "drops this input".into(),
        ExitKind::OutOfSteps => format!("is still running (line {line}) when it is stopped"),
        ExitKind::Unsupported(reason) => format!("cannot be followed, since {reason}"),
        _ => outcome.summary.clone(),
    }
}

/// Fills in the judgement, the headline and the notes of a replay that has its runs.
pub(super) fn conclude(replay: &mut Replay, execution_pair: &ExecutionPair, calls: usize) {
    let (old, new) = (&replay.old.summary, &replay.new.summary);
    let both = if old == new {
        format!("each version {old}")
    } else {
        format!("the old version {old}, and the new one {new}")
    };
    (replay.judgement, replay.headline) = match execution_pair.classification() {
        interpreter::InputClassification::Same => (Judgement::Same, format!("The same: {both}.")),
        interpreter::InputClassification::Different => {
            (Judgement::Different, format!("Different: {both}."))
        }
        interpreter::InputClassification::Inconclusive => {
            (Judgement::Inconclusive, format!("Not known: {both}."))
        }
        interpreter::InputClassification::Dropped => {
            (Judgement::Dropped, format!("Dropped: {}.", explain_drop(replay, execution_pair)))
        }
        interpreter::InputClassification::SetAside => {
            let manner = if execution_pair.overlaps { "Run anyway" } else { "With wrapping" };
            (
                Judgement::SetAside,
                format!("Set aside: {}. {manner}, {both}.", explain_exclusion(execution_pair)),
            )
        }
    };
    let has_outcomes = execution_pair.runs.old.exit_kind.is_outcome()
        && execution_pair.runs.new.exit_kind.is_outcome();
    if has_outcomes && execution_pair.agreement == Agreement::Uncertain && calls == 1 {
        replay.notes.push("The outcomes cannot be compared for certain: they may depend on the compiler or its library.".into());
    }
    if calls > 1 {
        replay.notes.push(match execution_pair.claim {
            Some(Claim::State) => format!("The steps are those of the last of {calls} calls."),
            _ => format!("The steps are those of the last of {calls} calls, or of the first on which the versions do not both return the same."),
        });
    }
    if replay.alignment.iter().any(|moment| moment.follows_gap) {
        let [old, new] =
            [&replay.old, &replay.new].map(|run| run.steps.last().map_or(0, |end| end.number));
        replay.notes.push(format!(
            "The old version makes {old} steps and the new one {new}, so some are left out."
        ));
    }
}

fn explain_drop(replay: &Replay, execution_pair: &ExecutionPair) -> String {
    let side =
        if execution_pair.runs.old.exit_kind == ExitKind::Dropped { Side::Old } else { Side::New };
    if let Some(exit_kind) = execution_pair.runs.old.invalid_exit {
        return format!(
            "the old version is the reference, and it {}",
            describe_invalid_exit(execution_pair, exit_kind)
        );
    }
    match (Sides { old: &replay.old, new: &replay.new })[side].steps.last() {
        Some(end) if end.number > 0 => {
            format!("the assumption on line {} of the {} version is false", end.line, side.name())
        }
        _ if execution_pair.overlaps => {
            "a pointer lies outside the object that it shares, or an assumption is false".into()
        }
        _ => "an assumption is false on this input".into(),
    }
}

/// What the old version does that makes an input invalid under `--reference`.
fn describe_invalid_exit(execution_pair: &ExecutionPair, exit_kind: ExitKind) -> String {
    let run = &execution_pair.runs.old;
    match (exit_kind, run.overflow) {
        (_, Some(overflow)) => format!("overflows (line {})", overflow.line),
        (ExitKind::Faults(_), _) => format!("faults (line {})", run.location.line),
        (ExitKind::Diverges, _) => format!("never finishes (line {})", run.location.line),
        _ => format!("exits with a status other than 0 (line {})", run.location.line),
    }
}

fn explain_exclusion(execution_pair: &ExecutionPair) -> String {
    let lines = execution_pair.runs.as_ref().map(|run| run.overflow.map(|at| at.line));
    match (lines.old, lines.new) {
        _ if execution_pair.overlaps => {
            "a pointer shares its object with another, or with a global".into()
        }
        (Some(old), Some(new)) => {
            format!("both versions overflow a signed integer (old line {old}, new line {new})")
        }
        (Some(line), _) => format!("the old version overflows a signed integer (line {line})"),
        (_, line) => format!(
            "the new version overflows a signed integer (line {})",
            line.unwrap_or_default()
        ),
    }
}
