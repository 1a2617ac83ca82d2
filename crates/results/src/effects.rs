//! Counts and removes the effects of external calls that go beyond their results and arguments.

use lockstep_interpreter::{Agreement, Event, ExecutionPair};
use lockstep_ir::{Datum, ExternalResult, Inputs};

/// How much a witness asks of outside code: the cells that its calls write without being passed
/// them, the pointers that they return into other objects, and a read that tells the traces apart.
pub fn count_effects(calls: &[Inputs], execution_pair: Option<&ExecutionPair>) -> usize {
    let count = |result: &ExternalResult| {
        result.stores.values().map(count_cells).sum::<usize>()
            + usize::from(result.value.is_alias())
    };
    let writes: usize = calls.iter().flat_map(|call| &call.externals).map(count).sum();
    writes + usize::from(execution_pair.and_then(parts_only_in_memory).is_some())
}

/// `Some` if the runs differ in nothing but the memory that one call can read.
fn parts_only_in_memory(execution_pair: &ExecutionPair) -> Option<()> {
    let (runs, position) = (&execution_pair.runs, execution_pair.trace_difference?);
    let (Event::Call(name, old, _), Event::Call(other, new, _)) =
        (runs.old.trace.get(position)?, runs.new.trace.get(position)?)
    else {
        return None;
    };
    (name == other
        && !Agreement::of_lists(old, new).is_different()
        && execution_pair.differences.is_empty())
    .then_some(())
}

/// The scalars that `datum` writes, or 1 if it lists none.
pub(crate) fn count_cells(datum: &Datum) -> usize {
    match datum {
        Datum::Elements(cells) => cells.values().map(count_cells).sum::<usize>().max(1),
        Datum::Fields(fields) => fields.values().map(count_cells).sum::<usize>().max(1),
        _ => 1,
    }
}

/// The number of cells that `result` writes, through its arguments too.
pub(crate) fn count_written_cells(result: &ExternalResult) -> usize {
    result.writes.values().chain(result.stores.values()).map(count_cells).sum()
}

/// Removes the cell with this index among those that [`count_written_cells`] counts.
pub(crate) fn remove_written_cell(result: &mut ExternalResult, index: usize) {
    let remaining = &mut Some(index);
    result.writes.retain(|_, datum| retain_other_cells(datum, remaining));
    result.stores.retain(|_, datum| retain_other_cells(datum, remaining));
}

/// Removes the cell that follows `remaining` others, and says whether anything is left of `datum`.
fn retain_other_cells(datum: &mut Datum, remaining: &mut Option<usize>) -> bool {
    match datum {
        Datum::Elements(cells) if !cells.is_empty() => {
            cells.retain(|_, cell| retain_other_cells(cell, remaining));
            !cells.is_empty()
        }
        Datum::Fields(fields) if !fields.is_empty() => {
            fields.retain(|_, field| retain_other_cells(field, remaining));
            !fields.is_empty()
        }
        _ => {
            std::mem::replace(remaining, remaining.and_then(|count| count.checked_sub(1)))
                != Some(0)
        }
    }
}
