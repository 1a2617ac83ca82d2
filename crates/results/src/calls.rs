//! Says in words what an external call sees and does.

use lockstep_interpreter::{Agreement, Event, Observed, Snapshot};
use lockstep_ir::{Datum, ExternalResult, Pair, Side, Sides};

use crate::{assignments, formatting};

/// The most assignments that a description of one call lists.
const MAX_ASSIGNMENT_COUNT: usize = 6;

/// ` while line = 0`, if `event` and `other` are calls that only the memory which they can read
/// tells apart. Otherwise nothing.
pub fn describe_visible_difference(event: &Event, other: Option<&Event>) -> String {
    let (Event::Call(name, arguments, old), Some(Event::Call(other_name, other_arguments, new))) =
        (event, other)
    else {
        return String::new();
    };
    let is_same_call =
        name == other_name && !Agreement::of_lists(arguments, other_arguments).is_different();
    match Snapshot::find_difference(Sides { old, new }).filter(|_| is_same_call) {
        Some(difference) => match &difference.values.old {
            Observed::PointerTo(target) if matches!(**target, Observed::Unknown) => {
                format!(" while {} != NULL", difference.name)
            }
            value => format!(" while {} = {}", difference.name, formatting::value(value)),
        },
        None => String::new(),
    }
}

/// A phrase that can follow the function's name: `sets count = 1 and returns 7`. Empty if a
/// `void` function writes nothing.
pub(crate) fn describe_result(pair: &Pair, result: &ExternalResult) -> String {
    let join = |assignments: Vec<String>| {
        let more = if assignments.len() > MAX_ASSIGNMENT_COUNT { ", …" } else { "" };
        assignments[..assignments.len().min(MAX_ASSIGNMENT_COUNT)].join(", ") + more
    };
    let writes = join(assignments::format_writes(pair, "", result));
    let mut clauses = Vec::from_iter((!writes.is_empty()).then(|| format!("sets {writes}")));
    if has_result(pair, &result.name) {
        let parts = join(assignments::format_result(pair, "result", result));
        clauses.push(match (parts.strip_prefix("result = "), &result.value) {
            (Some(value), _) => format!("returns {value}"),
            (None, Datum::Elements(_)) => format!("returns a new object with {parts}"),
            (None, _) => format!("returns {parts}"),
        });
    }
    clauses.join(" and ")
}

/// Whether either version declares the external function `name` with a result.
pub(crate) fn has_result(pair: &Pair, name: &str) -> bool {
    find_result_type(pair, name).is_some()
}

pub(crate) fn find_result_type<'p>(pair: &'p Pair, name: &str) -> Option<&'p lockstep_ir::Type> {
    let externals = Side::BOTH.into_iter().flat_map(|side| pair.programs[side].externals.values());
    externals.filter(|external| external.name == name).find_map(|external| external.result.as_ref())
}
