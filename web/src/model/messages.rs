//! The words that the page puts around a report. None may claim more than the report does.

use lockstep_report::{
    ExternalResult, FunctionReport, FunctionStatus, Outcome, OutcomeKind, Refinement, Report,
    SideQuestion, Status, Value, Verdict,
};

/// What a colour and its sign mean, everywhere on the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusStyle {
    /// Proved the same.
    Same,
    /// Proved the same, with a caveat.
    Caveat,
    /// Seen to differ.
    Differs,
    /// Not decided.
    Unknown,
    /// Of one version only.
    OneSided,
    /// Something is wrong with the input, or with the page.
    Error,
    /// No claim.
    Neutral,
}

impl StatusStyle {
    /// Its CSS class, and the sign that says the same without colour.
    pub fn class_and_sign(self) -> (&'static str, &'static str) {
        match self {
            Self::Same => ("status-same", "="),
            Self::Caveat => ("status-caveat", "=*"),
            Self::Differs => ("status-differs", "≠"),
            Self::Unknown => ("status-unknown", "?"),
            Self::OneSided => ("status-one-sided", "◐"),
            Self::Error => ("status-error", "!"),
            Self::Neutral => ("status-neutral", "…"),
        }
    }
}

/// A stretch of a sentence.
#[derive(Debug, PartialEq, Eq)]
pub enum Span<'a> {
    /// Plain words.
    Text(&'a str),
    /// What stood between backticks.
    Code(&'a str),
}

/// Splits a sentence at its pairs of backticks. One with no counterpart is an ordinary character.
pub fn spans(mut sentence: &str) -> Vec<Span<'_>> {
    let mut spans = Vec::new();
    while let Some((prose, rest)) = sentence.split_once('`')
        && let Some((code, rest)) = rest.split_once('`')
    {
        spans.extend([Span::Text(prose), Span::Code(code)]);
        sentence = rest;
    }
    spans.push(Span::Text(sentence));
    spans
}

/// The side questions, each phrased so that "no" is its `same`. `allocation` and `refinement` are
/// listed only when they add something.
pub fn side_questions(report: &Report) -> Vec<(&'static str, &SideQuestion)> {
    let mut questions = vec![
        ("Can one run for ever while the other finishes?", &report.termination),
        ("Can signed overflow set them apart?", &report.overflow),
        ("Can overlapping pointers set them apart?", &report.aliasing),
        ("Can earlier calls set them apart?", &report.state),
    ];
    if report.allocation.status != Status::Same {
        questions.push(("Can a failed allocation set them apart?", &report.allocation));
    }
    if report.verdict == Verdict::Different && report.refinement.status == Status::Same {
        questions
            .push(("Do they differ where the old version is well defined?", &report.refinement));
    }
    questions
}

/// The answer to one of [`side_questions`].
pub fn describe_status(status: Status) -> (StatusStyle, &'static str) {
    match status {
        Status::Same => (StatusStyle::Same, "No"),
        Status::Differs => (StatusStyle::Differs, "Yes"),
        Status::Unknown => (StatusStyle::Unknown, "Not decided"),
    }
}

/// A function's status as a label, and what that means.
pub fn function_status(status: FunctionStatus) -> (StatusStyle, &'static str, &'static str) {
    match status {
        FunctionStatus::Unchanged => {
            (StatusStyle::Neutral, "Unchanged", "Nothing that it uses has changed.")
        }
        FunctionStatus::Unaffected => {
            (StatusStyle::Same, "Unaffected", "The changes below it are harmless.")
        }
        FunctionStatus::Equivalent => (StatusStyle::Same, "Equivalent", ""),
        FunctionStatus::Different => (StatusStyle::Differs, "Different", ""),
        FunctionStatus::Added => (StatusStyle::Neutral, "Added", "Only the new version has it."),
        FunctionStatus::Removed => {
            (StatusStyle::Neutral, "Removed", "Only the old version has it.")
        }
        _ => (StatusStyle::Unknown, "Not decided", ""),
    }
}

/// How many paths a function's summaries cover, if it has any.
pub fn paths(function: &FunctionReport) -> Option<String> {
    match (function.old_paths, function.new_paths) {
        (0, 0) => None,
        (old, 0) => Some(count(old, "old path")),
        (0, new) => Some(count(new, "new path")),
        (old, new) => Some(format!("{} and {new} new", count(old, "old path"))),
    }
}

/// What was explored on demand, as a sentence.
pub fn refinement(refinement: &Refinement) -> String {
    let Refinement { function, depth, .. } = refinement;
    match refinement.loop_line {
        Some(line) => {
            format!(
                "Followed the loop at line {line} of `{function}` for {}.",
                count(*depth, "iteration")
            )
        }
        None if *depth > 1 => format!("Looked inside `{function}`, {depth} calls deep."),
        None => format!("Looked inside `{function}`."),
    }
}

/// An input or a result, in the style of a C initialiser.
pub fn value(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Text(text) => text.clone(),
        Value::Parts(parts) => {
            let part = |(key, part): (&String, _)| match key.parse::<i64>() {
                Ok(index) => format!("[{index}] = {}", self::value(part)),
                Err(_) => format!(".{key} = {}", self::value(part)),
            };
            format!("{{{}}}", parts.iter().map(part).collect::<Vec<_>>().join(", "))
        }
    }
}

/// How a run ends. Its trace and its memory are displayed separately.
pub fn describe_exit(outcome: &Outcome) -> String {
    match (outcome.outcome, outcome.value.as_ref().map(value)) {
        (OutcomeKind::Returns, Some(result)) => format!("returns {result}"),
        (OutcomeKind::Returns, None) => "returns".into(),
        (OutcomeKind::Exits, Some(status)) => format!("exits with status {status}"),
        (OutcomeKind::Continues, _) => "runs on".into(),
        // Only the summary has the reason for a fault.
        _ => outcome.summary.clone(),
    }
}

/// What an external call returns and writes, as a clause, unless it does neither.
pub fn external(result: &ExternalResult) -> Option<String> {
    (!result.summary.is_empty()).then(|| format!("`{}` {}", result.name, result.summary))
}

/// A number with its noun: `1 path`, `2 paths`.
pub fn count(number: u32, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_what_stands_between_two_backticks() {
        use Span::{Code, Text};
        assert_eq!(spans("`f` of <b>"), [Text(""), Code("f"), Text(" of <b>")]);
        assert_eq!(spans("a `b` c ` d"), [Text("a "), Code("b"), Text(" c ` d")]);
    }

    #[test]
    fn nested_values_read_as_initialisers() {
        let nested = serde_json::from_str(r#"{"0": {"x": "7", "p": null}}"#).unwrap();
        assert_eq!(value(&nested), "{[0] = {.x = 7, .p = NULL}}");
    }

    #[test]
    fn an_external_call_with_no_effect_has_no_clause() {
        let describe = |json| external(&serde_json::from_str(json).unwrap());
        let clause = describe(r#"{"name": "run", "summary": "sets count = 1"}"#);
        assert_eq!(clause.as_deref(), Some("`run` sets count = 1"));
        assert_eq!(describe(r#"{"name": "run", "value": "0"}"#), None);
    }
}
