//! A witness as text: the input, both outcomes, and the traces if they differ.

use lockstep::{Event, Outcome, OutcomeKind, Value, Witness};

use super::layout::{Cell, FAINT, Layout};
use super::stdin::{add_stdin, format_arguments};
use super::trace::add_traces;
use super::{MAX_ROW_COUNT, create_omitted_row};

/// `qualifier` follows the title of each section.
pub(super) fn add_witness(layout: &mut Layout, qualifier: &str, witness: &Witness) {
    add_labelled_witness(layout, qualifier, witness, ["old", "new"]);
}

/// Like [`add_witness`], with `labels` as the names of the old and the new version.
pub(super) fn add_labelled_witness(
    layout: &mut Layout,
    qualifier: &str,
    witness: &Witness,
    labels: [&str; 2],
) {
    layout.section(&format!("Witness{qualifier}"), format_rows(witness, labels));
    if let Some(stdin) = &witness.stdin {
        add_stdin(layout, &format!("Standard input{qualifier}"), stdin);
    }
    let traces = [&*witness.old.trace, &*witness.new.trace];
    let has_calls = traces.into_iter().flatten().any(|event| matches!(event, Event::Call(_)));
    let title = if has_calls { "Output and calls" } else { "Output" };
    add_traces(layout, &format!("{title}{qualifier}"), traces, labels);
}

fn format_rows(witness: &Witness, labels: [&str; 2]) -> Vec<Vec<Cell>> {
    let row = |label, text: &str| vec![Cell::styled(FAINT, label), Cell::plain(text)];
    let mut rows = Vec::new();
    for earlier in &witness.before {
        rows.push(row("earlier call", &format_assignments(&assignments(earlier))));
    }
    // Standard input has a section of its own.
    let is_stdin =
        |assignment: &String| witness.stdin.is_some() && assignment.starts_with("stdin = \"");
    let mut inputs = witness.input_assignments().to_vec();
    inputs.retain(|assignment| !is_stdin(assignment));
    if !inputs.is_empty() || witness.stdin.is_none() && witness.argv.is_none() {
        rows.push(row("input", &format_assignments(&inputs)));
    }
    rows.extend(witness.argv.iter().map(|argv| row("command", &format_arguments(argv))));
    // A `void` call that writes nothing has no summary.
    let mut externals: Vec<_> = witness.externals.iter().collect();
    externals.retain(|external| !external.summary.is_empty());
    for external in externals.iter().take(MAX_ROW_COUNT) {
        rows.push(row("external", &format!("{}() {}", external.name, external.summary)));
    }
    rows.extend(create_omitted_row(externals.len(), MAX_ROW_COUNT));
    // The summaries would only repeat the table of traces.
    if witness.old.trace != witness.new.trace && have_same_ending(&witness.old, &witness.new) {
        return rows;
    }
    for (label, outcome) in labels.into_iter().zip([&witness.old, &witness.new]) {
        rows.push(
            [row(label, &outcome.summary), vec![Cell::styled(FAINT, &format_location(outcome))]]
                .concat(),
        );
    }
    rows
}

fn have_same_ending(old: &Outcome, new: &Outcome) -> bool {
    let is_normal = |outcome: &Outcome| {
        matches!(outcome.outcome, OutcomeKind::Returns | OutcomeKind::Exits)
            && outcome.overflow_line.is_none()
            && outcome.memory.is_empty()
    };
    is_normal(old) && is_normal(new) && old.value == new.value
}

fn format_assignments(assignments: &[String]) -> String {
    if assignments.is_empty() { "none".into() } else { assignments.join(", ") }
}

fn assignments<'a>(values: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Vec<String> {
    values.into_iter().map(|(name, value)| format!("{name} = {}", format_value(value))).collect()
}

fn format_value(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Text(text) => text.clone(),
        Value::Parts(parts) => {
            let part = |(name, value)| format!("{name}: {}", format_value(value));
            format!("{{{}}}", parts.iter().map(part).collect::<Vec<_>>().join(", "))
        }
    }
}

/// The lines that the outcome's summary does not name itself.
fn format_location(outcome: &Outcome) -> String {
    let ends_normally = matches!(outcome.outcome, OutcomeKind::Returns | OutcomeKind::Exits);
    let end = outcome.line.filter(|_| ends_normally).map(|line| format!("line {line}"));
    let continues = outcome.outcome != OutcomeKind::Overflows;
    let overflow =
        outcome.overflow_line.filter(|_| continues).map(|line| format!("overflows on line {line}"));
    end.into_iter().chain(overflow).collect::<Vec<_>>().join(", ")
}
