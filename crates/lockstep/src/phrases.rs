//! The phrases of a headline that describe a witness or list names. Code is set between backticks.

use lockstep_report::{ExternalResult, OutcomeKind, Value, Witness};
use lockstep_results::ALLOCATOR_NAME;

/// A longer region or outcome is left to the rest of the report.
pub(crate) const MAX_PHRASE_LENGTH: usize = 100;
/// The names or assignments that are written explicitly in one list.
const MAX_LIST_LENGTH: usize = 6;
/// The characters of standard input that a headline shows.
const MAX_STDIN_LENGTH: usize = 40;

/// "with `n = 1`, old returns 0, new returns 1".
pub(crate) fn describe_runs(witness: &Witness) -> String {
    describe_input(witness) + &describe_outcomes(witness)
}

/// "old returns 0, new returns 1".
pub(crate) fn describe_outcomes(witness: &Witness) -> String {
    format!("old {}, new {}", shorten(&witness.old.summary), shorten(&witness.new.summary))
}

/// "with `n = 2147483647`, only the new version overflows (line 3)".
pub(crate) fn describe_overflow(witness: &Witness) -> String {
    let input = describe_input(witness);
    let (name, line, outcome) = match (witness.old.overflow_line, witness.new.overflow_line) {
        (Some(line), None) => ("old", line, &witness.old),
        (None, Some(line)) => ("new", line, &witness.new),
        (Some(old), Some(new)) => {
            let (old_run, new_run) = (shorten(&witness.old.summary), shorten(&witness.new.summary));
            return format!(
                "{input}both overflow (old line {old}, new line {new}), \
                 and if they wrap, old {old_run}, new {new_run}"
            );
        }
        (None, None) => return describe_runs(witness),
    };
    let hangs = if outcome.outcome == OutcomeKind::Diverges { " and hangs" } else { "" };
    format!("{input}only the {name} version overflows (line {line}){hangs}")
}

/// "on call 2, old returns 0, new returns 1".
pub(crate) fn describe_later_call(witness: &Witness) -> String {
    format!("on call {}, {}", witness.before.len() + 1, describe_runs(witness))
}

/// The clause that starts a sentence about a run, or nothing if there is no input to name.
pub(crate) fn describe_input(witness: &Witness) -> String {
    let mut parts = Vec::new();
    let (stdin, assignments) = match witness.input_assignments() {
        [others @ .., last] if let Some(text) = last.strip_prefix("stdin = ") => {
            (Some(text), others)
        }
        all => (None, all),
    };
    if !assignments.is_empty() {
        let listed = &assignments[..assignments.len().min(MAX_LIST_LENGTH)];
        let more = if listed.len() < assignments.len() { ", …" } else { "" };
        parts.push(format!("`{}{more}`", listed.join(", ")));
    }
    parts.extend(stdin.map(describe_stdin));
    // The sentence around this clause says that an allocation fails.
    let is_call = |result: &&ExternalResult| result.name != ALLOCATOR_NAME;
    let calls: Vec<_> = witness.externals.iter().filter(is_call).collect();
    let mut clause = String::new();
    match calls[..] {
        [] => {}
        _ if let Some(effects) = describe_effects(&calls) => clause = format!("where {effects}, "),
        [call]
            if let (Value::Text(value), true) =
                (&call.value, call.writes.is_empty() && call.stores.is_empty()) =>
        {
            parts.push(format!("`{}` returning {value}", call.name));
        }
        _ => parts.push("certain results from external calls".into()),
    }
    if parts.is_empty() { clause } else { format!("with {}, {clause}", enumerate(&parts)) }
}

/// "`run()` sets count = 0", if a call writes more than its arguments or returns a pointer into
/// another object, and the phrase is short.
fn describe_effects(calls: &[&ExternalResult]) -> Option<String> {
    let has_effect = |call: &&ExternalResult| {
        !call.stores.is_empty()
            || matches!(&call.value, Value::Parts(parts) if parts.contains_key("alias"))
    };
    let describe = |(position, call): (usize, &&ExternalResult)| {
        let index = calls[..position].iter().filter(|earlier| earlier.name == call.name).count();
        format!(
            "`{}` {}",
            lockstep_ir::ExternalResult::format_call_name(&call.name, index),
            call.summary
        )
    };
    let effects = calls.iter().enumerate().filter(|(_, call)| has_effect(call));
    let phrase = enumerate(&effects.map(describe).collect::<Vec<_>>());
    (1..=MAX_PHRASE_LENGTH).contains(&phrase.len()).then_some(phrase)
}

/// `literal` is standard input as a C string, which is ASCII.
fn describe_stdin(literal: &str) -> String {
    match literal.split_at_checked(MAX_STDIN_LENGTH) {
        _ if literal == "\"\"" => "empty input".into(),
        Some((start, rest)) if rest.len() > 2 => {
            format!("the input `{}…\"`", start.trim_end_matches('\\'))
        }
        _ => format!("the input `{literal}`"),
    }
}

pub(crate) fn shorten(phrase: &str) -> String {
    match phrase.char_indices().nth(MAX_PHRASE_LENGTH) {
        None => phrase.to_owned(),
        Some((end, _)) => {
            let is_in_code = phrase[..end].matches('`').count() % 2 == 1;
            format!("{}…{}", &phrase[..end], if is_in_code { "`" } else { "" })
        }
    }
}

pub(crate) fn list_names(all: &[&str]) -> String {
    let listed = if all.len() > MAX_LIST_LENGTH { MAX_LIST_LENGTH - 1 } else { all.len() };
    let mut items: Vec<_> = all[..listed].iter().map(|name| format!("`{name}`")).collect();
    if listed < all.len() {
        items.push(format!("{} others", all.len() - listed));
    }
    enumerate(&items)
}

/// "a", "a and b", "a, b and c".
pub(crate) fn enumerate(items: &[String]) -> String {
    match items {
        [leading @ .., last] if !leading.is_empty() => format!("{} and {last}", leading.join(", ")),
        _ => items.concat(),
    }
}
