//! Why a verdict is `unknown`.

use lockstep_budget::Budget;
use lockstep_interpreter::ExitKind;
use lockstep_ir::{Inputs, Side, Sides};
use lockstep_report::{Engine, Report, SCHEMA, Stop};
use lockstep_results::{AnalysisResults, FalseFault};

/// What a look at the simplest input may cost.
const PROBE_STEPS: u64 = 20_000;

/// The engines by how much their reasons tell a reader.
const REASON_ORDER: [Engine; 6] = [
    Engine::Bounded,
    Engine::Induction,
    Engine::Summaries,
    Engine::Correlate,
    Engine::Speculate,
    Engine::Testing,
];

/// The sentences of an `unknown` headline about `entries`: the bound, the reason, and what to try.
pub(crate) fn describe_unknown(report: &Report, entries: &str) -> Vec<String> {
    let reason = report.reason.as_deref().unwrap_or_default();
    let Some(bounded) = report.bounded else {
        return vec![format!("No answer for {entries}: {reason}")];
    };
    let iterations = bounded.describe_iterations();
    let mut sentences = vec![
        format!(
            "No answer for {entries}, but the versions agree on every input that needs at most \
             {iterations} of any loop or recursion"
        ),
        format!("Beyond that, {reason}"),
    ];
    if report.stats.stop.is_some() {
        sentences.push("To get a proof for small inputs, assume a limit on their size".into());
    }
    sentences
}

/// Lower-case clauses: the one thing that stands in the way, and then what ended the work.
pub(crate) fn why_unknown(results: &AnalysisResults<'_>, stop: Option<Stop>) -> String {
    let mut clauses: Vec<String> = Vec::new();
    if results.is_proved() {
        let clause = "the versions agree whenever both finish, \
            but no input is known on which both return";
        clauses.push(clause.into());
    }
    if !results.has_finishing_input() {
        clauses.extend(why_no_run_returns(results));
    }
    if let Some(false_fault) = results.get_false_fault() {
        clauses.push(
            match false_fault {
                FalseFault::PaddingRead => {
                    "a run reads the padding of a struct, which has no value to reason about"
                }
                FalseFault::LinkedInput => "two pointers in the memory of an input share an object",
                FalseFault::UninitialisedCopy => {
                    "a run copies an uninitialised value, which the provers cannot follow"
                }
            }
            .into(),
        );
    } else if !results.is_proved() {
        clauses.extend(choose_reason(results));
    }
    if clauses.is_empty() {
        clauses.push("neither a proof nor a difference was found".into());
    }
    clauses.extend(describe_stop(stop).map(String::from));
    clauses.join("; ")
}

/// The report of a check that `stop` has ended before both versions were lowered.
pub(crate) fn report_unread(stop: Stop) -> Report {
    let mut report = Report::default();
    let reason = format!(
        "{} while the code was being read",
        describe_stop(Some(stop)).unwrap_or("the check was stopped")
    );
    (report.schema, report.stats.stop) = (SCHEMA, Some(stop));
    report.headline = format!("No answer: {reason}.");
    report.reason = Some(reason);
    report
}

fn describe_stop(stop: Option<Stop>) -> Option<&'static str> {
    match stop {
        Some(Stop::Finished) => None,
        Some(Stop::Steps) => Some("the step limit was reached"),
        Some(Stop::Timeout) => Some("the time ran out"),
        Some(Stop::Memory) => Some("the memory limit was reached"),
        Some(_) => Some("the check was stopped"),
        None => Some("the check is still running"),
    }
}

/// The most telling of the reasons for which the engines have no proof.
fn choose_reason(results: &AnalysisResults<'_>) -> Option<String> {
    let find_reason = |engine| results.reasons().find(|reason| reason.0 == engine);
    let first_reason =
        || REASON_ORDER.into_iter().find_map(find_reason).map(|reason| reason.1.into());
    let lines = match results.unrolled_lines {
        Sides { old: Some(old), new: Some(new) } => {
            Some(format!("every iteration at old line {old} and new line {new}"))
        }
        lines => Side::BOTH.into_iter().find_map(|side| {
            Some(format!("every iteration at {} line {}", side.name(), lines[side]?))
        }),
    };
    let missing_invariant = results.get_bounded().map(|_| {
        format!("no proof was found that covers {}", lines.as_deref().unwrap_or("every iteration"))
    });
    results.get_obstacle().map(String::from).or(missing_invariant).or_else(first_reason)
}

/// What happens on the input of all zeros, which is the likeliest fate of the others too.
fn why_no_run_returns(results: &AnalysisResults<'_>) -> Option<String> {
    let runs = results.runner().compare(&Inputs::default(), &Budget::new(PROBE_STEPS)).runs;
    Side::BOTH.into_iter().find_map(|side| {
        let (run, version) = (&runs[side], side.name());
        let (claimed_outcome, location) = match (run.overflow, run.exit_kind) {
            (_, ExitKind::Dropped) => return Some("the assumptions may exclude every input".into()),
            (Some(location), _) => ("overflow", location),
            (None, ExitKind::Faults(_)) => ("fault", run.location),
            (None, ExitKind::Diverges) => ("hang", run.location),
            (None, ExitKind::Returns | ExitKind::Exits | ExitKind::OutOfSteps | ExitKind::Unsupported(_)) => {
                return None;
            }
        };
        let line = location.line;
        Some(format!(
            "it may be that they {claimed_outcome} on every input (see line {line} of the {version} version)"
        ))
    })
}
