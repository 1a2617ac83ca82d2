//! Says what one version does on a witness, and mentions only what sets it apart from the other.

use lockstep_interpreter::{Event, ExecutionPair, ExitKind, Part};
use lockstep_ir::{Fault, Side, Stream};

use crate::formatting;

const MAX_CELL_COUNT: usize = 3;
/// The bytes of output that are quoted on each side of the first difference, if there are many more.
const CONTEXT: usize = 14;

/// A phrase that can follow "the old version".
pub(crate) fn describe_run(execution_pair: &ExecutionPair, side: Side) -> String {
    let run = &execution_pair.runs[side];
    let line = run.location.line;
    let exit = match (run.exit_kind, run.overflow) {
        (ExitKind::Returns | ExitKind::Exits, _) => {
            return describe_normal_exit(execution_pair, side);
        }
        (ExitKind::Faults(fault), _) => format!("faults: {} (line {line})", fault_name(fault)),
        (ExitKind::Diverges, _) if run.is_recursing => {
            format!("never finishes (recursion at line {line})")
        }
        (ExitKind::Diverges, _) => format!("never finishes (loop at line {line})"),
        (_, Some(overflow)) => return format!("overflows (line {})", overflow.line),
        (_, None) => "runs on".to_owned(),
    };
    let other = &execution_pair.runs[side.other()];
    // That a run prints no more once it has ended goes without saying.
    let position = execution_pair
        .trace_difference
        .filter(|&at| at < run.trace.len() || !other.exit_kind.is_normal());
    match position {
        Some(at) => format!("{} and {exit}", describe_trace(&run.trace, &other.trace, at)),
        None => exit,
    }
}

fn describe_normal_exit(execution_pair: &ExecutionPair, side: Side) -> String {
    let (run, other) = (&execution_pair.runs[side], &execution_pair.runs[side.other()]);
    let mut clauses = Vec::new();
    clauses.extend(
        execution_pair.trace_difference.map(|at| describe_trace(&run.trace, &other.trace, at)),
    );
    let in_memory =
        execution_pair.differences.iter().filter(|difference| difference.part == Part::Memory);
    let cells: Vec<_> = in_memory
        .map(|difference| {
            format!("{} = {}", difference.name, formatting::value(&difference.values[side]))
        })
        .collect();
    clauses.extend(listed(cells).map(|cells| format!("leaves {cells}")));
    let list_freed = |freeing: Side| {
        let freed = execution_pair
            .differences
            .iter()
            .filter(|difference| difference.part == Part::Freed(freeing));
        listed(freed.map(|difference| difference.name.clone()).collect())
    };
    clauses.extend(list_freed(side).map(|names| format!("frees {names}")));
    clauses.extend(list_freed(side.other()).map(|names| format!("does not free {names}")));
    let has_other_result =
        execution_pair.differences.iter().any(|difference| difference.part == Part::Result);
    if clauses.is_empty() || has_other_result || run.exit_kind != other.exit_kind {
        clauses.insert(
            usize::from(execution_pair.trace_difference.is_some()),
            describe_result(execution_pair, side),
        );
    }
    clauses.join(" and ")
}

fn describe_result(execution_pair: &ExecutionPair, side: Side) -> String {
    let run = &execution_pair.runs[side];
    let fields = execution_pair
        .differences
        .iter()
        .filter(|difference| difference.part == Part::Result)
        .filter_map(|difference| {
            Some(format!(
                "{} = {}",
                difference.name.strip_prefix("result.")?,
                formatting::value(&difference.values[side])
            ))
        });
    if let Some(fields) = listed(fields.collect()) {
        return format!("returns a struct with {fields}");
    }
    match (run.exit_kind, run.value.as_ref().map(formatting::value)) {
        (ExitKind::Exits, Some(status)) => format!("exits with {status}"),
        (_, Some(value)) => format!("returns {value}"),
        (_, None) => "returns".to_owned(),
    }
}

/// The first few assignments, if there are any.
fn listed(assignments: Vec<String>) -> Option<String> {
    let more = if assignments.len() > MAX_CELL_COUNT { ", …" } else { "" };
    let displayed = &assignments[..assignments.len().min(MAX_CELL_COUNT)];
    (!displayed.is_empty()).then(|| displayed.join(", ") + more)
}

/// What a trace has at the position where it parts from the other.
fn describe_trace(trace: &[Event], other: &[Event], position: usize) -> String {
    match (trace.get(position), other.get(position)) {
        (Some(Event::Text(stream, text)), other) => {
            let common = match other {
                Some(Event::Text(_, other)) => {
                    text.iter().zip(other).take_while(|(a, b)| a == b).count()
                }
                _ => 0,
            };
            let displayed = quote_excerpt(text, common);
            format!(
                "prints {displayed}{}",
                if *stream == Stream::Error { " to stderr" } else { "" }
            )
        }
        (Some(event @ Event::Call(name, arguments, _)), other_event) => {
            let again = if has_call(&trace[..position], name) { " again" } else { "" };
            let is_extra = other.len() == position;
            format!(
                "calls {}{}{}",
                formatting::call(name, arguments),
                crate::describe_visible_difference(event, other_event),
                if is_extra { again } else { "" }
            )
        }
        (None, Some(Event::Call(name, arguments, _))) => {
            let again = if has_call(trace, name) { " again" } else { "" };
            format!("does not call {}{again}", formatting::split_callee(name, arguments).0)
        }
        (None, _) if trace.iter().any(|event| matches!(event, Event::Text(..))) => {
            "prints nothing more".to_owned()
        }
        (None, _) => "prints nothing".to_owned(),
    }
}

/// `text` around the byte at `offset` as a string literal, in which printable UTF-8 stands for itself.
fn quote_excerpt(text: &[u8], offset: usize) -> String {
    let is_boundary = |index: &usize| text.get(*index).is_none_or(|byte| byte & 0xc0 != 0x80);
    let align =
        |index: usize| (index.saturating_sub(3)..=index).rfind(is_boundary).unwrap_or(index);
    let start = if offset > 2 * CONTEXT { align(offset - CONTEXT) } else { 0 };
    let end = if text.len() > offset + 2 * CONTEXT { align(offset + CONTEXT) } else { text.len() };
    let mut excerpt = String::new();
    for chunk in text[start..end].utf8_chunks() {
        for character in chunk.valid().chars() {
            // `escape_debug` leaves alone exactly the characters that are visible by themselves.
            if !character.is_ascii() && character.escape_debug().len() == 1 {
                excerpt.push(character);
            } else {
                excerpt += &formatting::escape_string(character.to_string().as_bytes());
            }
        }
        excerpt += &formatting::escape_string(chunk.invalid());
    }
    let [before, after] = [start > 0, end < text.len()].map(|is_cut| if is_cut { "…" } else { "" });
    format!("\"{before}{excerpt}{after}\"")
}

fn has_call(trace: &[Event], name: &str) -> bool {
    trace.iter().any(|event| matches!(event, Event::Call(called, ..) if called == name))
}

pub(crate) fn fault_name(fault: Fault) -> &'static str {
    match fault {
        Fault::DivisionByZero => "division by zero",
        Fault::ShiftCount => "shift count out of range",
        Fault::Unrepresentable => "a result that its type cannot hold",
        Fault::NullPointer => "null pointer used",
        Fault::DanglingPointer => "dangling pointer used",
        Fault::OutOfBounds => "index out of bounds",
        Fault::ArrayLength => "array length not positive",
        Fault::Uninitialised => "uninitialised value read",
        Fault::MissingResult => "no value returned",
        Fault::ReadOnly => "write to read-only memory",
        Fault::InvalidFree => "free of memory that malloc did not give",
        Fault::Overlap => "a copy between overlapping ranges",
        Fault::NullArgument => "a null pointer where `nonnull` is promised",
        Fault::Restrict => "a broken `restrict` promise",
        Fault::Unreachable => "code that is marked unreachable",
        Fault::Assertion => "assertion failed",
        Fault::Abort => "abort called",
    }
}
