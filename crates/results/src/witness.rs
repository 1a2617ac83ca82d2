//! Turns a replayed witness into the report's form: JSON values for tools, assignments for people.

use indexmap::{IndexMap, IndexSet};
use lockstep_interpreter::{Claim, Event, ExecutionPair, ExitKind, Observed, Part, Runner};
use lockstep_ir::{
    Datum, Extent, ExternalResult, Inputs, Pair, Relaxation, Shape, Side, Sides, Stream, Type,
};
use lockstep_report::{self as report, FaultCause, Outcome, OutcomeKind, Value, WitnessKind};

use crate::command_line::format_argv;
use crate::data::{self, ValueShape};
use crate::stdin::decode_latin1;
use crate::{assignments, calls, formatting, summary};

/// The most events of a trace, and the most bytes of one, that a report holds.
const MAX_EVENT_COUNT: usize = 200;
const MAX_EVENT_BYTES: usize = 1 << 14;
/// What a witness calls every allocation, among its external calls.
pub const ALLOCATOR_NAME: &str = "malloc";

/// Consecutive calls and the execution pair of the last, in the form of a witness, whatever they
/// show. A run that has no outcome is said to overflow, which is the only way that it can be part
/// of a witness.
pub fn describe(
    runner: &Runner<'_>,
    calls: &[Inputs],
    execution_pair: &ExecutionPair,
) -> report::Witness {
    let pair = runner.pair();
    let outcomes = Sides::from_fn(|side| outcome(execution_pair, side));
    let either = |kind| outcomes.old.outcome == kind || outcomes.new.outcome == kind;
    let mut report = report::Witness::default();
    if execution_pair.claim != Some(Claim::Trace)
        && (outcomes.old.outcome == OutcomeKind::Diverges)
            != (outcomes.new.outcome == OutcomeKind::Diverges)
    {
        report.kind = WitnessKind::Termination;
    } else if either(OutcomeKind::Faults) {
        report.kind = WitnessKind::Fault;
    }
    report.before = calls.iter().map(|call| input_values(pair, call)).collect();
    report.inputs = report.before.pop().unwrap_or_default();
    let stdin = calls.first().map(|call| &call.stdin[..]).filter(|_| pair.reads_stdin());
    report.stdin = stdin.map(decode_latin1);
    report.argv = calls.last().and_then(|call| format_argv(pair, call));
    let externals = used_results(calls, execution_pair);
    report.assignments = assignments::format_assignments(runner, calls, &externals);
    report.externals = externals.iter().map(|result| external_result(pair, result)).collect();
    (report.old, report.new) = (outcomes.old, outcomes.new);
    report
}

fn input_values(pair: &Pair, inputs: &Inputs) -> IndexMap<String, Value> {
    let values = data::normalised(pair, inputs).values;
    let entry = |(index, value): (usize, &Datum)| {
        (pair.inputs[index].name.clone(), input_value(value, ValueShape::from_input(pair, index)))
    };
    values.iter().enumerate().map(entry).collect()
}

fn input_value(datum: &Datum, value_shape: ValueShape<'_>) -> Value {
    match (datum, value_shape.shape()) {
        (Datum::Zero, Shape::Pointer(_, Extent::Unknown)) => Value::Null,
        (Datum::Zero, Shape::Pointer(..) | Shape::Array(..) | Shape::Struct(_)) => {
            Value::Parts(IndexMap::new())
        }
        (Datum::Zero | Datum::Int(_) | Datum::Float(_), _) => {
            Value::Text(assignments::number(datum, value_shape))
        }
        (Datum::Elements(cells), _) => Value::Parts(
            cells
                .iter()
                .map(|(at, cell)| (at.to_string(), input_value(cell, value_shape.element())))
                .collect(),
        ),
        (Datum::Fields(fields), _) => Value::Parts(
            fields
                .iter()
                .map(|(at, field)| (at.clone(), input_value(field, value_shape.field(at))))
                .collect(),
        ),
        (Datum::Alias { target, offset }, _) => {
            let parts = [("alias", target.clone()), ("offset", offset.to_string())];
            Value::Parts(parts.map(|(key, text)| (key.to_owned(), Value::Text(text))).into())
        }
    }
}

/// The results that the runs use, in the order of the old version's calls and then the new one's.
fn used_results<'a>(
    calls: &'a [Inputs],
    execution_pair: &ExecutionPair,
) -> Vec<&'a ExternalResult> {
    let given: Vec<_> = calls.iter().flat_map(|call| &call.externals).collect();
    if calls.len() > 1 {
        return given;
    }
    let used: IndexSet<_> = execution_pair
        .runs
        .old
        .used_result_indices
        .iter()
        .chain(&execution_pair.runs.new.used_result_indices)
        .collect();
    used.into_iter().map(|&position| given[position]).collect()
}

fn external_result(pair: &Pair, given: &ExternalResult) -> report::ExternalResult {
    let value_of = |datum| input_value(datum, ValueShape::unknown(pair));
    let mut result = report::ExternalResult::default();
    if given.name == Relaxation::ALLOCATION_ORACLE {
        result.name = ALLOCATOR_NAME.into();
        (result.value, result.summary) = match is_failure(given) {
            true => (Value::Null, "returns NULL".into()),
            false => (Value::Parts(IndexMap::new()), "succeeds".into()),
        };
        return result;
    }
    result.name.clone_from(&given.name);
    result.value = match (&given.value, calls::find_result_type(pair, &given.name)) {
        (Datum::Zero, Some(Type::Pointer(_))) => Value::Null,
        (value, _) => value_of(value),
    };
    result.summary = calls::describe_result(pair, given);
    result.stores =
        given.stores.iter().map(|(name, datum)| (name.clone(), value_of(datum))).collect();
    result.writes =
        given.writes.iter().map(|(at, datum)| (at.to_string(), value_of(datum))).collect();
    result
}

/// Whether `result`, which is of [`Relaxation::ALLOCATION_ORACLE`], makes its allocation fail.
pub(crate) fn is_failure(result: &ExternalResult) -> bool {
    matches!(&result.value, Datum::Int(value) if !value.is_zero())
}

fn outcome(execution_pair: &ExecutionPair, side: Side) -> Outcome {
    let run = &execution_pair.runs[side];
    let mut outcome = Outcome::default();
    outcome.outcome = match run.exit_kind {
        ExitKind::Returns => OutcomeKind::Returns,
        ExitKind::Exits => OutcomeKind::Exits,
        ExitKind::Faults(_) => OutcomeKind::Faults,
        ExitKind::Diverges => OutcomeKind::Diverges,
        _ if run.overflow.is_some() => OutcomeKind::Overflows,
        ExitKind::Dropped | ExitKind::OutOfSteps | ExitKind::Unsupported(_) => {
            OutcomeKind::Continues
        }
    };
    if let ExitKind::Faults(fault) = run.exit_kind {
        outcome.cause =
            Some(if fault.is_abort() { FaultCause::Abort } else { FaultCause::Undefined });
    }
    outcome.value = run.value.as_ref().map(observed_value);
    outcome.summary = summary::describe_run(execution_pair, side);
    outcome.line = run.exit_kind.is_outcome().then_some(run.location.line);
    outcome.overflow_line = run.overflow.map(|at| at.line);
    let in_memory =
        execution_pair.differences.iter().filter(|difference| difference.part == Part::Memory);
    outcome.memory = in_memory
        .map(|difference| (difference.name.clone(), observed_value(&difference.values[side])))
        .collect();
    outcome.trace = run.trace.iter().take(MAX_EVENT_COUNT).map(event).collect();
    if let Some(position) = execution_pair.trace_difference
        && let Some(report::Event::Call(call)) = outcome.trace.get_mut(position)
    {
        let other = execution_pair.runs[side.other()].trace.get(position);
        *call += &calls::describe_visible_difference(&run.trace[position], other);
    }
    outcome
}

fn observed_value(observed: &Observed) -> Value {
    match observed {
        Observed::Null => Value::Null,
        Observed::Fields(fields) => Value::Parts(
            fields.iter().map(|(name, field)| (name.clone(), observed_value(field))).collect(),
        ),
        _ => Value::Text(formatting::value(observed)),
    }
}

fn event(event: &Event) -> report::Event {
    let text = |bytes: &[u8]| {
        let more = if bytes.len() > MAX_EVENT_BYTES { "…" } else { "" };
        format!("{}{more}", String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_EVENT_BYTES)]))
    };
    match event {
        Event::Text(Stream::Output, bytes) => report::Event::Stdout(text(bytes)),
        Event::Text(Stream::Error, bytes) => report::Event::Stderr(text(bytes)),
        Event::Call(name, arguments, _) => report::Event::Call(formatting::call(name, arguments)),
    }
}
