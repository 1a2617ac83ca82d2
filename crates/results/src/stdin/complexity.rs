//! Orders standard inputs by how likely a person is to type them.

use std::ops::Range;

use lockstep_interpreter::{ExecutionPair, InputRead};
use lockstep_ir::Side;

use super::{find_numbers, parse_number};

/// The ways in which a witness is not an ordinary test case. The worst comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Irregularity {
    is_unprintable: bool,
    /// Whether a version expects a number, and meets other text.
    has_mismatch: bool,
    /// The number of versions that attempt a read at the end of the input.
    exhausted_count: u8,
    has_abnormal_end: bool,
}

impl Irregularity {
    /// What can be told without a run.
    pub(crate) fn from_text(stdin: &[u8]) -> Self {
        let is_printable = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
        Self { is_unprintable: !stdin.iter().all(is_printable), ..Self::default() }
    }

    /// That of `execution_pair`, which has read `stdin`. It is the default if nothing is read.
    pub fn from_runs(stdin: &[u8], execution_pair: &ExecutionPair) -> Self {
        let runs = Side::BOTH.map(|side| &execution_pair.runs[side]);
        let count_failing = |holds: &dyn Fn(&InputRead) -> bool| {
            let is_counted = |read: &InputRead| read.range.is_empty() && holds(read);
            runs.iter().filter(|run| run.reads.iter().any(is_counted)).count() as u8
        };
        let is_at_end = |read: &InputRead| read.range.start == stdin.len();
        Self {
            has_mismatch: count_failing(&|read| read.item.is_number() && !is_at_end(read)) > 0,
            exhausted_count: count_failing(&is_at_end),
            has_abnormal_end: runs.iter().any(|run| !run.reads.is_empty())
                && runs.iter().any(|run| !run.exit_kind.is_normal()),
            ..Self::from_text(stdin)
        }
    }
}

/// The size of a standard input. The fields are in the order of their importance.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TextSize {
    lacks_final_newline: bool,
    /// Whether a number is hard to read, as in `1-2`, `.5` or `3x`.
    has_abridged_number: bool,
    byte_count: usize,
    number_weight: u128,
    byte_weight: usize,
}

impl TextSize {
    pub(crate) fn from_text(stdin: &[u8]) -> Self {
        let get_number_weight = |range: Range<usize>| {
            match parse_number::<i128>(&stdin[range]).map(i128::unsigned_abs) {
                // Zero is an edge case for most programs, so 1, 2 and 3 are preferred.
                Some(0) => 7,
                magnitude => 2 * magnitude.unwrap_or(1 << 64).min(1 << 64),
            }
        };
        let numbers = find_numbers(stdin);
        let is_abridged = |number: &Range<usize>| {
            matches!(stdin[..number.start], [.., b'0'..=b'9' | b'.'])
                || stdin.get(number.end).is_some_and(u8::is_ascii_alphabetic)
        };
        let get_byte_weight = |&byte: &u8| match byte {
            b' ' | b'0'..=b'9' => usize::from(byte.saturating_sub(b'0')),
            b'a'..=b'z' => 10 + usize::from(byte - b'a'),
            b'A'..=b'Z' => 40 + usize::from(byte - b'A'),
            b'\n' => 70,
            _ => 80 + usize::from(byte ^ b' '),
        };
        Self {
            lacks_final_newline: !stdin.is_empty() && !stdin.ends_with(b"\n"),
            has_abridged_number: numbers.iter().any(is_abridged),
            byte_count: stdin.len(),
            number_weight: numbers.into_iter().map(get_number_weight).sum(),
            byte_weight: stdin.iter().map(get_byte_weight).sum(),
        }
    }
}
