//! The one sentence above the editors. It never claims more than the report does.

use lockstep_exercise::RejectionReason;
use lockstep_report::{AssumptionKind, Bounded, Engine, Report, Stop, Verdict};

use super::Comparison;
use super::comparison::Phase;
use super::exercise::{Evaluation, ExerciseProgress};
use super::lesson::Lesson;
use super::messages::StatusStyle;
use super::settings::engine_name;

/// What stands above the editors.
#[derive(Debug, PartialEq, Eq)]
pub struct Banner {
    /// Its colour and sign.
    pub style: StatusStyle,
    /// The answer in a word.
    pub label: &'static str,
    /// The answer in full, with code between backticks.
    pub sentence: String,
}

/// The verdict on show, or else why there is none.
pub fn banner(comparison: &Comparison) -> Banner {
    let report = comparison.get_displayed_report().map(|report| &**report);
    let has_ended = comparison.phase == Phase::Finished;
    let answer = report.filter(|report| has_ended || report.verdict != Verdict::Unknown);
    match (&comparison.phase, answer, &comparison.lesson) {
        (Phase::Failed(reason), ..) => Banner::new(StatusStyle::Error, "Failed", reason),
        (_, Some(report), _) if report.verdict == Verdict::Error => verdict(report),
        _ if comparison.is_hidden() => Banner::new(
            StatusStyle::Neutral,
            "Quiz",
            "Do these two versions behave the same on every input?",
        ),
        (_, Some(report), Lesson::Exercise(progress)) => {
            describe_exercise(comparison, progress, report)
        }
        (_, Some(report), Lesson::None | Lesson::Quiz(_)) => verdict(report),
        (Phase::Stopped, ..) => {
            Banner::new(StatusStyle::Unknown, "Stopped", "No proof or difference had been found.")
        }
        _ => match report.and_then(|report| report.bounded).filter(|_| !comparison.stale) {
            Some(bounded) => describe_progress(bounded),
            None => checking(),
        },
    }
}

/// Who decided a finished check, and how long it took unless it was checked in advance.
pub fn effort(report: &Report) -> String {
    let preposition = if report.stats.stop == Some(Stop::Timeout) { "after" } else { "in" };
    let time = match report.stats.millis {
        0.0 => String::new(),
        millis if millis < 1000.0 => format!(" {preposition} {} ms", millis.ceil()),
        millis => format!(" {preposition} {} s", (millis / 100.0).round() / 10.0),
    };
    match (report.engine, report.stats.stop) {
        (_, Some(Stop::Timeout)) => format!("Time ran out{time}"),
        (Some(engine), _) if engine != Engine::Auto => {
            format!("Decided by {}{time}", engine_name(engine))
        }
        _ => format!("Checked{time}"),
    }
}

impl Banner {
    fn new(style: StatusStyle, label: &'static str, sentence: &str) -> Self {
        Self { style, label, sentence: sentence.into() }
    }
}

fn checking() -> Banner {
    Banner::new(StatusStyle::Neutral, "Checking", "Looking for a proof or a difference…")
}

/// A bound that is still growing. It has the style of a check that goes on, never that of a proof.
fn describe_progress(bounded: Bounded) -> Banner {
    let sentence = format!(
        "No proof yet. So far no difference is possible with up to {} of any loop…",
        bounded.describe_iterations()
    );
    Banner::new(StatusStyle::Neutral, "Checking", &sentence)
}

fn verdict(report: &Report) -> Banner {
    let has_caveat =
        report.assumptions.iter().any(|assumption| assumption.id != AssumptionKind::User);
    let (style, label) = match report.verdict {
        Verdict::Equivalent if has_caveat => (StatusStyle::Caveat, "Equivalent, with a caveat"),
        Verdict::Equivalent => (StatusStyle::Same, "Equivalent"),
        Verdict::Different => (StatusStyle::Differs, "Different"),
        Verdict::Unknown => (StatusStyle::Unknown, "Unknown"),
        Verdict::Error => (StatusStyle::Error, "Error"),
    };
    Banner::new(style, label, &report.headline)
}

/// How an attempt at an exercise stands.
fn describe_exercise(
    comparison: &Comparison,
    progress: &ExerciseProgress,
    report: &Report,
) -> Banner {
    match progress.evaluate(&comparison.checked, report) {
        Evaluation::NeedsBaseline(_) | Evaluation::NeedsReport(_) => checking(),
        Evaluation::Solved => Banner::new(StatusStyle::Same, "Solved", &report.headline),
        Evaluation::Rejected(RejectionReason::Differs(_), report) => {
            Banner::new(StatusStyle::Differs, "Not yet", &report.headline)
        }
        Evaluation::Rejected(reason, _) if !reason.is_unproved() => {
            Banner::new(StatusStyle::Differs, "Not yet", &reason.to_string())
        }
        Evaluation::Rejected(..) if comparison.is_running() && !comparison.stale => checking(),
        Evaluation::Rejected(reason, _) => {
            Banner::new(StatusStyle::Unknown, "Not proved", &reason.to_string())
        }
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use lockstep_report::{Assumption, Scope, Status};
    use lockstep_share::link::{Link, Mode};

    use super::*;
    use crate::model::comparison::{Action, CheckEvent};

    fn equivalent() -> Report {
        let mut report = Report::default();
        report.verdict = Verdict::Equivalent;
        report.scope = Some(Scope::default());
        (report.state.status, report.termination.status) = (Status::Same, Status::Same);
        report
    }

    fn finished(mode: Mode, report: Report) -> Comparison {
        let mut comparison =
            Comparison::from_link(Link { mode, new: "answer".into(), ..Link::default() });
        comparison.apply(Action::Receive(comparison.run, CheckEvent::Finished(Rc::new(report))));
        comparison
    }

    #[test]
    fn an_equivalence_with_a_caveat_does_not_look_like_one_without() {
        let mut report = equivalent();
        assert_eq!(verdict(&report).style, StatusStyle::Same);
        for (kind, expected) in [
            (AssumptionKind::User, StatusStyle::Same),
            (AssumptionKind::Globals, StatusStyle::Caveat),
        ] {
            report.assumptions.push(Assumption::new(kind, String::new()));
            assert_eq!(verdict(&report).style, expected);
        }
    }

    #[test]
    fn unknown_is_not_announced_while_the_check_goes_on() {
        let mut comparison = finished(Mode::None, Report::default());
        assert_eq!(banner(&comparison).label, "Unknown");
        comparison.phase = Phase::Slow;
        assert_eq!(banner(&comparison).label, "Checking");
    }

    #[test]
    fn a_growing_bound_is_shown_as_a_check_that_goes_on_but_not_in_a_quiz() {
        let (mut report, mut bounded) = (Report::default(), Bounded::default());
        bounded.iterations = 12;
        report.bounded = Some(bounded);
        for (mode, is_shown) in [(Mode::None, true), (Mode::Quiz, false)] {
            let mut comparison = finished(mode, report.clone());
            comparison.phase = Phase::Slow;
            let Banner { style, sentence, .. } = banner(&comparison);
            assert_eq!(
                (style, sentence.contains("12 iterations")),
                (StatusStyle::Neutral, is_shown)
            );
        }
    }

    #[test]
    fn a_quiz_hides_a_verdict_but_not_an_error() {
        let mut report = equivalent();
        assert_eq!(banner(&finished(Mode::Quiz, report.clone())).label, "Quiz");
        report.verdict = Verdict::Error;
        assert_eq!(banner(&finished(Mode::Quiz, report)).label, "Error");
    }

    #[test]
    fn an_exercise_is_solved_only_by_its_rules() {
        let label = |report| {
            let mut comparison = finished(Mode::Exercise, report);
            assert_eq!(banner(&comparison).label, "Checking");
            let baseline = Rc::new(comparison.get_pending_exercise_check().unwrap());
            comparison.apply(Action::ReceiveForExercise(
                baseline,
                CheckEvent::Finished(Rc::new(equivalent())),
            ));
            assert_eq!(comparison.is_solved(), Some(banner(&comparison).label == "Solved"));
            banner(&comparison).label
        };
        assert_eq!(label(equivalent()), "Solved");
        let mut assuming = equivalent();
        assuming.scope.as_mut().unwrap().new.assumes = true;
        assert_eq!(label(assuming), "Not yet");
    }
}
