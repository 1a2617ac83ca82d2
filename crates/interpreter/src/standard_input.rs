//! What the functions that read a stream other than `stdin` promise, so that no witness rests on a library that cannot be.
//!
//! An engine knows only that an external function may write its arguments. [`complete`] gives its
//! proposal the form of a real call where the name tells that, and a run refuses what is left.

use std::collections::BTreeMap;

use lockstep_ir::scan_format::{Destination, Directive, parse_directives};
use lockstep_ir::{ByteSet, Datum, ExternalResult, InputItem};

use crate::Target;
use crate::code::Kind;
use crate::execution::Execution;
use crate::value::Value;

type Cells = BTreeMap<i64, Datum>;

/// No more targets or characters than this are filled in.
const MAX_FILLED_CELL_COUNT: i64 = 256;

/// Whether a function fills its arguments, and never looks at what they held.
pub(crate) fn only_fills(name: &str) -> bool {
    matches!(name, "fscanf" | "fgets" | "fread")
}

/// Makes an `fscanf` call count what it writes, and the strings that are read whole.
pub(crate) fn complete(result: &mut ExternalResult) {
    let count = count_of(result);
    let first = match &*result.name {
        "fscanf" => 2,
        "fgets" if count > 0 => return end_line(cells_of(result, 0)),
        "fgets" => return result.writes.clear(),
        _ => return,
    };
    let written = result.writes.keys().next_back().map(|&last| last as i64 + 1 - first);
    let count = written.map_or(count, |written| written.max(count)).min(MAX_FILLED_CELL_COUNT);
    if count > 0 {
        result.value = Datum::Int(count.into());
    }
    for argument in first..first + count {
        let cells = cells_of(result, argument as usize);
        if cells.keys().any(|&index| index > 0) {
            end_string(cells);
        } else {
            cells.entry(0).or_insert(Datum::Int(0.into()));
        }
    }
}

fn cells_of(result: &mut ExternalResult, argument: usize) -> &mut Cells {
    let datum = result.writes.entry(argument).or_default();
    if !matches!(datum, Datum::Elements(_)) {
        *datum = Datum::Elements(Cells::new());
    }
    let Datum::Elements(cells) = datum else { unreachable!("it was just made so") };
    cells
}

fn end_line(cells: &mut Cells) {
    if let Some(end) = newline(cells) {
        cells.retain(|&index, _| index <= end);
    }
    end_string(cells);
}

/// Leaves at least one character, no gap, and a terminator.
fn end_string(cells: &mut Cells) {
    cells.retain(|&index, cell| (0..MAX_FILLED_CELL_COUNT).contains(&index) && !is_zero(cell));
    let length = cells.keys().next_back().map_or(1, |last| last + 1);
    for index in 0..length {
        cells.entry(index).or_insert(Datum::Int(b'a'.into()));
    }
    cells.insert(length, Datum::Int(0.into()));
}

impl Execution<'_, '_, '_> {
    /// Whether a call writes just what its arguments and its result say that it has read.
    pub(crate) fn is_possible_input(
        &self,
        result: &ExternalResult,
        arguments: &[(Value, Kind)],
        targets: &[Target],
    ) -> bool {
        let count = count_of(result);
        let number = |at: usize| arguments.get(at).map_or(0, |it| it.0.word());
        let cells = |argument: usize| match result.writes.get(&argument) {
            Some(Datum::Elements(cells)) => cells,
            _ => const { &Cells::new() },
        };
        match (&*result.name, targets) {
            ("fgets", _) if count == 0 => cells(0).is_empty(),
            ("fgets", _) => {
                let length = cells(0).len() as i64;
                is_string(cells(0))
                    && length <= number(1)
                    && newline(cells(0)).is_none_or(|at| at == length - 2)
            }
            ("fread", [target, ..]) if target.argument == 0 => {
                let size = target.element.size(&self.version.program.structs).unwrap_or(1);
                let bytes = count.saturating_mul(number(1));
                (0..=number(2)).contains(&count)
                    && bytes as u64 == size.saturating_mul(cells(0).len() as u64)
                    && is_prefix(cells(0))
            }
            ("fread", _) => count == 0,
            ("fscanf", _) => {
                let reader = self.machine.reader(self.version);
                let format =
                    arguments.get(1).and_then(|format| reader.string(format.0, usize::MAX).ok());
                let Ok(directives) = parse_directives(&format.unwrap_or_default()).map_err(drop)
                else {
                    return false;
                };
                let stores: Vec<_> = (0..directives.len())
                    .filter(|&index| directives[index].get_destination().is_some())
                    .collect();
                (-1..=stores.len() as i64).contains(&count)
                    && result.writes.keys().all(|&argument| argument as i64 <= 1 + count)
                    && (2..)
                        .zip(stores)
                        .take(count.max(0) as usize)
                        .all(|(argument, index)| can_store(&directives[..=index], cells(argument)))
            }
            _ => true,
        }
    }
}

/// Whether some text would make the last of `directives` store just these cells.
fn can_store(directives: &[Directive], cells: &Cells) -> bool {
    let [earlier @ .., Directive::Read(item, Some(destination))] = directives else { return false };
    let (width, first) =
        (item.get_width().map_or(usize::MAX, |width| width as usize), cells.get(&0));
    let InputItem::Run { set, .. } = *item else {
        let fits = |number| item.format_number(number).len() <= width;
        return cells.len() == 1 && first.is_some_and(fits);
    };
    let is_terminated = *destination == Destination::String;
    let mut characters = cells.values().rev().skip(is_terminated.into());
    let is_skipped = |cell| {
        earlier.last() == Some(&Directive::Space) && !ByteSet::NON_SPACE.contains(byte_of(cell))
    };
    let has_valid_length = if is_terminated {
        is_string(cells) && cells.len() - 1 <= width
    } else {
        is_prefix(cells) && cells.len() == width
    };
    has_valid_length
        && !first.is_some_and(is_skipped)
        && characters.all(|cell| set.contains(byte_of(cell)))
}

fn count_of(result: &ExternalResult) -> i64 {
    match &result.value {
        Datum::Int(count) => i64::try_from(count).unwrap_or(i64::MAX),
        _ => 0,
    }
}

fn is_zero(cell: &Datum) -> bool {
    matches!(cell, Datum::Int(value) if value.is_zero()) || *cell == Datum::Zero
}

fn byte_of(cell: &Datum) -> u8 {
    if let Datum::Int(value) = cell { i64::try_from(value).map_or(0, |it| it as u8) } else { 0 }
}

/// The index of the first newline.
fn newline(cells: &Cells) -> Option<i64> {
    cells.iter().find_map(|(&index, cell)| (byte_of(cell) == b'\n').then_some(index))
}

fn is_prefix(cells: &Cells) -> bool {
    cells.keys().copied().eq(0..cells.len() as i64)
}

fn is_string(cells: &Cells) -> bool {
    cells.len() > 1 && is_prefix(cells) && cells.values().position(is_zero) == Some(cells.len() - 1)
}
