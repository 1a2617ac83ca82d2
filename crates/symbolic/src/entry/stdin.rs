//! Converts a model of the input queries into text.
//!
//! The model's offsets are arbitrary numbers. They only link each item to the next, so the text is
//! written by following those links from offset 0. A replay checks the result.

use std::collections::BTreeMap;

use dashu_int::IBig;
use lockstep_ir::{ByteSet, Datum, InputItem, InputQuery};
use lockstep_solver::{Evaluator, Term};
use rustc_hash::FxHashSet;

use crate::entry::witness::{datum, kind_of};
use crate::{Operator, Theory};

/// A run of bytes is written no longer than this.
const MAX_RUN_BYTES: usize = 256;

/// The model's answers to the queries about standard input.
#[derive(Default)]
struct Answers {
    length: Option<IBig>,
    by_offset: BTreeMap<IBig, Vec<(InputQuery, IBig)>>,
    /// The reads that have no text yet, with their offsets, in the order of execution. The model
    /// may give several the same offset.
    pending_reads: Vec<(InputItem, IBig)>,
}

/// A standard input on which the queries among `terms` are likely to have their `values`.
pub(crate) fn synthesize_stdin(
    theory: &Theory,
    values: &mut Evaluator<'_>,
    terms: &[Term],
) -> Vec<u8> {
    let mut answers = Answers::from_model(theory, values, terms);
    let (mut text, mut offset) = (Vec::new(), IBig::ZERO);
    while !answers.is_at_end(&offset) {
        if let Some(distance) = answers.find(&offset, InputQuery::Space) {
            text.extend((!text.is_empty()).then_some(b' '));
            offset += distance;
        }
        let Some(item) = answers.take_read(&offset) else {
            text.pop_if(|last| *last == b' ');
            text.extend((!text.is_empty()).then_some(b'\n'));
            break;
        };
        let size = answers.get_size(item, &offset);
        text.extend(answers.format_item(item, &offset, &size));
        offset = answers.find(&offset, InputQuery::End(item)).cloned().unwrap_or(offset + size);
    }
    text
}

impl Answers {
    fn from_model(theory: &Theory, values: &mut Evaluator<'_>, terms: &[Term]) -> Self {
        let (mut answers, mut seen_reads) = (Self::default(), FxHashSet::default());
        for &term in terms {
            let Some((&Operator::Input(query), &[source, ref rest @ ..])) =
                theory.application(term)
            else {
                continue;
            };
            if values.int(source) != InputQuery::STDIN_SOURCE.into() {
                continue;
            }
            let &[offset, ..] = rest else {
                answers.length = Some(values.int(term));
                continue;
            };
            answers
                .by_offset
                .entry(values.int(offset))
                .or_default()
                .push((query, values.int(term)));
            let item = match query {
                InputQuery::Size(item) | InputQuery::End(item) => item,
                InputQuery::Byte => InputItem::BYTE,
                _ => continue,
            };
            if seen_reads.insert((item, offset)) {
                answers.pending_reads.push((item, values.int(offset)));
            }
        }
        answers
    }

    fn is_at_end(&self, offset: &IBig) -> bool {
        self.length.as_ref().is_some_and(|length| offset >= length)
    }

    fn find(&self, offset: &IBig, query: InputQuery) -> Option<&IBig> {
        self.by_offset.get(offset)?.iter().find(|answer| answer.0 == query).map(|answer| &answer.1)
    }

    fn get_size(&self, item: InputItem, offset: &IBig) -> IBig {
        self.find(offset, InputQuery::Size(item)).cloned().unwrap_or(IBig::ONE)
    }

    /// Removes the first pending read at `offset`, and prefers one that matches.
    fn take_read(&mut self, offset: &IBig) -> Option<InputItem> {
        let reads = self.pending_reads.iter().enumerate();
        let reads = reads.filter(|(_, read)| read.1 == *offset && !self.is_at_end(offset));
        let (index, _) = reads.min_by_key(|(_, read)| self.get_size(read.0, offset).is_zero())?;
        Some(self.pending_reads.remove(index).0)
    }

    /// The text of `item`, which has `size` bytes at `offset` in the model.
    fn format_item(&self, item: InputItem, offset: &IBig, size: &IBig) -> Vec<u8> {
        let format_run = |set| {
            let count = usize::try_from(size).unwrap_or(1).min(MAX_RUN_BYTES);
            (0..count).filter_map(|index| self.get_byte(&(offset + index), set)).collect::<Vec<_>>()
        };
        match item {
            _ if size.is_zero() => b"?".to_vec(),
            InputItem::Run { set, .. } => format_run(set),
            InputItem::Line => [format_run(ByteSet::ALL), vec![b'\n']].concat(),
            InputItem::Integer { .. } | InputItem::Float { .. } => {
                let mut answers = self.by_offset.get(offset).into_iter().flatten();
                let value = answers.find_map(|(query, value)| match *query {
                    InputQuery::Value(other, ty) if other == item => {
                        Some(datum(kind_of(ty), value.clone()))
                    }
                    _ => None,
                });
                item.format_number(&value.unwrap_or(Datum::Zero)).into_bytes()
            }
        }
    }

    /// The model's byte at `offset` if it is in `set`, or else a printable member of `set`.
    fn get_byte(&self, offset: &IBig, set: ByteSet) -> Option<u8> {
        let byte = self.find(offset, InputQuery::Byte).and_then(|byte| u8::try_from(byte).ok());
        byte.into_iter()
            .chain(b'a'..=b'z')
            .chain(b' '..=b'~')
            .chain(0..=u8::MAX)
            .find(|&byte| set.contains(byte))
    }
}
