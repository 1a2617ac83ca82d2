//! The answer in plain words.
//!
//! A headline claims no more than its report does, and leaves out no caveat: someone who reads
//! nothing else must not be misled. Code is set between backticks.

use lockstep_ir::{Side, Sides};
use lockstep_report::{
    Assumption, Diagnostic, FunctionReport, FunctionStatus, Report, Severity, SideQuestion, Source,
    Status, Verdict, Witness,
};
use lockstep_results::FloatEdgeCase;

use crate::assumptions::{Clause, Wording, claims_agreement};
use crate::phrases::{MAX_PHRASE_LENGTH, describe_outcomes, describe_runs, enumerate, list_names};
use crate::reason::describe_unknown;

/// The characters of a `different` headline before its caveats.
const MAX_CLAIM_LENGTH: usize = 160;

/// What a headline needs that the report does not hold.
pub(crate) struct Context<'a> {
    /// The entries that have the report's verdict, the report's own first.
    pub(crate) entries: Vec<&'a str>,
    /// The functions with external linkage that only one version defines.
    pub(crate) unmatched_exports: &'a Sides<Vec<String>>,
    /// The entries that no change can affect, and that are not among `entries`.
    pub(crate) unaffected_count: usize,
    /// The floating-point edge case that the verdict's witness rests on.
    pub(crate) float_edge_case: Option<FloatEdgeCase>,
}

/// The headline of a report that is complete but for it, and each of `clauses` as the headline states it.
pub(crate) fn describe_report(
    report: &Report,
    clauses: Vec<Clause>,
    context: &Context<'_>,
) -> (String, Vec<Assumption>) {
    let mut sentences = match (report.verdict, &report.witness) {
        (Verdict::Equivalent, _) => {
            let verb = if context.entries.len() > 1 { "are" } else { "is" };
            vec![format!("{} {verb} equivalent", list_names(&context.entries))]
        }
        (_, Some(witness)) => different(report, witness, context),
        (_, None) => describe_unknown(report, &list_names(&context.entries)),
    };
    let (mut assumptions, mut conditions, mut exception, mut last_sentences) =
        (Vec::new(), Vec::new(), None, Vec::new());
    let mut has_proviso = false;
    for Clause { kind, wording } in clauses {
        let has_example = matches!(wording, Wording::Exception { .. });
        let text = match wording {
            Wording::Qualifier { words, explanation } => {
                sentences[0] += &format!(" {words}");
                last_sentences.extend(explanation);
                words.into()
            }
            Wording::Proviso(text) if std::mem::replace(&mut has_proviso, true) => {
                conditions.push_mut(text).clone()
            }
            Wording::Proviso(text) => conditions.push_mut(format!("provided that {text}")).clone(),
            Wording::Condition(text) => conditions.push_mut(text).clone(),
            Wording::Exception { clause, .. } if exception.is_none() => {
                exception.insert(clause).clone()
            }
            Wording::Exception { sentence, .. } => sentences.push_mut(sentence).clone(),
            Wording::Sentence(text) => last_sentences.push_mut(text).clone(),
        };
        assumptions.push_mut(Assumption::new(kind, text)).has_example = has_example;
    }
    match (&conditions[..], claims_agreement(report)) {
        ([], _) => {}
        (_, true) => sentences[0] += &format!(", {}", enumerate(&conditions)),
        _ => sentences.push(format!("This holds {}", enumerate(&conditions))),
    }
    if let Some(exception) = exception {
        sentences[0] += &format!(", {exception}");
    }
    sentences.extend(describe_helpers(report, context));
    sentences.extend(match context.unaffected_count {
        _ if report.verdict != Verdict::Equivalent => None,
        0 => None,
        1 => Some("No change affects the one other entry".into()),
        count => Some(format!("No change affects the {count} other entries")),
    });
    sentences.extend(Side::BOTH.into_iter().filter_map(|side| describe_unmatched(side, context)));
    sentences.append(&mut last_sentences);
    (sentences.join(". ") + ".", assumptions)
}

/// The headline for input that is rejected.
pub(crate) fn describe_rejection(diagnostics: &[Diagnostic]) -> String {
    let Some(error) = diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error)
    else {
        return "Nothing was compared.".into();
    };
    let Diagnostic { line, message, .. } = error;
    match error.file {
        Source::Old if error.has_place() => {
            format!("Error in the old version, line {line}: {message}.")
        }
        Source::New if error.has_place() => {
            format!("Error in the new version, line {line}: {message}.")
        }
        _ => format!("Nothing was compared: {message}."),
    }
}

fn different(report: &Report, witness: &Witness, context: &Context<'_>) -> Vec<String> {
    let entry = &report.entry;
    let region = report.regions.different.as_str();
    let scope = match region {
        _ if !report.regions.complete
            || report.regions.restates_results
            || region.len() > MAX_PHRASE_LENGTH =>
        {
            None
        }
        "0" => None,
        "1" if witness.input_assignments().is_empty() => None,
        "1" => Some(format!("on every input{}", excluded(report))),
        _ => Some(format!("exactly when `{region}`{}", excluded(report))),
    };
    // The fullest wording that fits comes first. What it leaves out is in the rest of the report.
    let (runs, mut wordings) = (describe_runs(witness), Vec::new());
    if let Some(scope) = scope {
        if let [only] = &report.differences[..]
            && only.condition == region
            && only.old != only.new
            && !only.has_unknown_value
        {
            wordings.push(format!("`{entry}` differs {scope}: old {}, new {}", only.old, only.new));
        }
        wordings.push(format!("`{entry}` differs {scope}. For example, {runs}"));
        wordings.push(format!("`{entry}` differs {scope}"));
    }
    let sufficient = report.regions.sufficient.iter().map(|condition| {
        format!(". The versions agree whenever `{condition}`{}", excluded(report))
    });
    let outcomes = describe_outcomes(witness);
    for ending in sufficient.chain([String::new()]) {
        wordings.push(format!("`{entry}` differs: {runs}{ending}"));
        wordings.push(format!("`{entry}` differs on some input: {outcomes}{ending}"));
        wordings.extend(
            (!ending.is_empty()).then(|| format!("`{entry}` differs on some input{ending}")),
        );
    }
    let index = wordings.iter().position(|wording| wording.chars().count() <= MAX_CLAIM_LENGTH);
    let mut sentences = vec![wordings.swap_remove(index.unwrap_or(wordings.len() - 1))];
    sentences.extend(context.float_edge_case.map(|float_edge_case| {
        let cause = match float_edge_case {
            FloatEdgeCase::Rounding => "rounding in the last digits",
            FloatEdgeCase::Infinity => "an infinite input",
            FloatEdgeCase::SignedZero => "the sign of a zero",
            FloatEdgeCase::Nan => "a NaN (not a number)",
        };
        format!("This comes from {cause}; no plainer difference was found")
    }));
    if report.refinement.status == Status::Same {
        let aside = if report.overflow.status == Status::Same { "" } else { " (overflow aside)" };
        sentences.push(format!("It differs only where the old version is undefined{aside}"));
    }
    match context.entries[1..] {
        [] => {}
        [other] => sentences.push(format!("`{other}` differs too")),
        ref others => sentences.push(format!("{} differ too", list_names(others))),
    }
    sentences
}

/// Regions say nothing about inputs that are set aside, so "exactly" must own up to those that are
/// known to differ.
fn excluded(report: &Report) -> &'static str {
    let differs = |question: &SideQuestion| question.status == Status::Differs;
    match (differs(&report.overflow), differs(&report.aliasing)) {
        (false, false) => "",
        (true, false) => " (overflow aside)",
        (false, true) => " (overlapping pointers aside)",
        (true, true) => " (overflow and overlapping pointers aside)",
    }
}

/// The helpers that hold a cause of the witness's difference, and then those that merely differ.
fn describe_helpers(report: &Report, context: &Context<'_>) -> Vec<String> {
    let list_helpers = |is_listed: &dyn Fn(&FunctionReport) -> bool| {
        let functions = report.functions.iter().filter(|function| is_listed(function));
        let names = functions.map(|function| function.name.as_str());
        names.filter(|name| !context.entries.contains(name)).collect::<Vec<_>>()
    };
    let describe = |names: &[&str], verb: &str, rest: &str| match names {
        [] => None,
        [name] => Some(format!("The helper `{name}` {verb}s {rest}")),
        _ => Some(format!("The helpers {} {verb} {rest}", list_names(names))),
    };
    let causes = list_helpers(&|function| function.is_cause);
    let others = list_helpers(&|function| {
        function.status == FunctionStatus::Different && !function.is_cause
    });
    let scope = match report.verdict {
        Verdict::Equivalent => "on some arguments, but that does not show here",
        _ => "on some arguments",
    };
    describe(&causes, "cause", "this difference")
        .into_iter()
        .chain(describe(&others, "differ", scope))
        .collect()
}

fn describe_unmatched(side: Side, context: &Context<'_>) -> Option<String> {
    let names: Vec<_> = context.unmatched_exports[side].iter().map(String::as_str).collect();
    (!names.is_empty())
        .then(|| format!("Only the {} version defines {}", side.name(), list_names(&names)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// The headline of a report on `f` that has these fields, and else no caveat.
    fn headline(fields: Value, entries: &[&str]) -> String {
        let same = json!({ "status": "same" });
        let mut report = json!({ "verdict": "equivalent", "entry": "f", "termination": same, "state": same, "overflow": same, "aliasing": same, "allocation": same });
        report.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let context = Context {
            unaffected_count: 0,
            entries: entries.to_vec(),
            unmatched_exports: &Sides::default(),
            float_edge_case: None,
        };
        let report = serde_json::from_value(report).unwrap();
        let clauses = crate::assumptions::describe_side_questions(&report, entries.len() > 1);
        let (headline, assumptions) = describe_report(&report, clauses, &context);
        assert!(assumptions.iter().all(|assumption| headline.contains(&assumption.text)));
        headline
    }

    fn witness() -> Value {
        json!({ "assignments": ["n = 7"], "old": { "summary": "returns 0" }, "new": { "summary": "returns 1" } })
    }

    fn differs() -> Value {
        json!({ "status": "differs", "witness": witness() })
    }

    #[test]
    fn open_termination_and_state_qualify_the_claim() {
        let unknown = json!({ "status": "unknown" });
        assert_eq!(
            headline(json!({ "termination": unknown, "state": unknown }), &["f"]),
            "`f` is equivalent on the first call whenever both versions finish."
        );
    }

    #[test]
    fn no_caveat_hides_another() {
        let (mut overflow, mut state) = (differs(), differs());
        overflow["witness"]["new"] = json!({ "outcome": "diverges", "overflow_line": 3 });
        state["witness"]["before"] = json!([{}]);
        state["entry"] = json!("g");
        assert_eq!(
            headline(
                json!({ "overflow": overflow, "aliasing": differs(), "state": state }),
                &["f", "g"]
            ),
            "`f` and `g` are equivalent on the first call, unless a signed integer overflows: \
             in `f`, with `n = 7`, only the new version overflows (line 3) and hangs. \
             The versions also differ if pointers overlap: \
             in `f`, with `n = 7`, old returns 0, new returns 1. \
             A later call can differ: in `g`, on call 2, with `n = 7`, old returns 0, new returns 1."
        );
    }

    #[test]
    fn exactly_is_said_only_of_complete_regions() {
        let mut fields = json!({
            "verdict": "different",
            "witness": witness(),
            "regions": { "different": "n > 6" },
            "differences": [{ "condition": "n > 6", "old": "returns 0", "new": "returns n - 6" }],
        });
        let example = "with `n = 7`, old returns 0, new returns 1.";
        assert_eq!(headline(fields.clone(), &["f"]), format!("`f` differs: {example}"));
        fields["regions"]["complete"] = json!(true);
        let exactly = "`f` differs exactly when `n > 6`";
        assert_eq!(
            headline(fields.clone(), &["f"]),
            format!("{exactly}: old returns 0, new returns n - 6.")
        );
        fields["differences"][0]["has_unknown_value"] = json!(true);
        assert_eq!(headline(fields.clone(), &["f"]), format!("{exactly}. For example, {example}"));
        fields["differences"][0]["condition"] = json!("n == 7");
        fields["overflow"] = differs();
        assert_eq!(
            headline(fields, &["f"]),
            format!("{exactly} (overflow aside). For example, {example}")
        );
    }

    #[test]
    fn a_callee_that_differs_is_named() {
        assert_eq!(
            headline(json!({ "functions": [{ "name": "g", "status": "different" }] }), &["f"]),
            "`f` is equivalent. The helper `g` differs on some arguments, but that does not show here."
        );
    }
}
