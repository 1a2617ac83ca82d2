//! Proposes simpler standard inputs. Removal is delta debugging (Zeller and Hildebrandt, 2002), first
//! over words and then over bytes.

use std::ops::Range;

use dashu_int::IBig;
use lockstep_budget::Exhausted;

use super::{find_numbers, parse_number, replace_range};
use crate::shrink::{rounder_floats, smaller_integers};

/// The layouts that are tried for counted records: the index of the count, and the words in a record.
const COUNTED_RECORDS: [(usize, usize); 4] = [(0, 1), (0, 2), (0, 3), (1, 1)];
/// Records are removed one at a time only from inputs with at most this many words.
const MAX_RECORD_WORD_COUNT: usize = 48;

/// Says whether a text gives a simpler witness, and if so records it.
type Accept<'a> = dyn FnMut(&[u8]) -> Result<bool, Exhausted> + 'a;

/// Makes one pass of proposals, starting from `text`.
pub(crate) fn shrink_text(text: Vec<u8>, accept: &mut Accept<'_>) -> Result<(), Exhausted> {
    let mut shrinker = TextShrinker { text, accept };
    shrinker.complete_text()?;
    shrinker.remove_chunks(find_words)?;
    shrinker.replace_all_words()?;
    shrinker.remove_counted_words()?;
    shrinker.simplify_numbers()?;
    shrinker.remove_chunks(|text| (0..text.len()).map(|index| index..index + 1).collect())?;
    shrinker.simplify_bytes()
}

struct TextShrinker<'a, 'b> {
    text: Vec<u8>,
    accept: &'a mut Accept<'b>,
}

impl TextShrinker<'_, '_> {
    fn propose(&mut self, mut candidate: Vec<u8>) -> Result<bool, Exhausted> {
        if self.text.ends_with(b"\n") && !candidate.is_empty() && !candidate.ends_with(b"\n") {
            candidate.truncate(candidate.trim_ascii_end().len());
            candidate.push(b'\n');
        }
        let is_accepted = candidate != self.text && (self.accept)(&candidate)?;
        if is_accepted {
            self.text = candidate;
        }
        Ok(is_accepted)
    }

    fn propose_any(
        &mut self,
        candidates: impl IntoIterator<Item = Vec<u8>>,
    ) -> Result<bool, Exhausted> {
        for candidate in candidates {
            if self.propose(candidate)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tries one line with a final newline, and more numbers for the reads that fail.
    fn complete_text(&mut self) -> Result<(), Exhausted> {
        let words = self.text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let words: Vec<&[u8]> = words.collect();
        let join = |extra: usize| {
            [[words.clone(), vec![b"1"; extra]].concat().join(&b' '), vec![b'\n']].concat()
        };
        let candidates = [join(0), [&self.text[..], b"\n"].concat(), join(1), join(4)];
        self.propose_any(candidates).map(drop)
    }

    /// Removes runs of the pieces that `split` finds, in runs of halving length.
    fn remove_chunks(&mut self, split: fn(&[u8]) -> Vec<Range<usize>>) -> Result<(), Exhausted> {
        let mut length = split(&self.text).len();
        while length > 0 {
            let mut end = usize::MAX;
            while end > 0 {
                let pieces = split(&self.text);
                let Some(last) = end.min(pieces.len()).checked_sub(1) else { break };
                end = (last + 1).saturating_sub(length);
                self.propose(replace_range(&self.text, pieces[end].start..pieces[last].end, b""))?;
            }
            length /= 2;
        }
        Ok(())
    }

    /// Replaces all letters and punctuation at once, and then all numbers but the first.
    fn replace_all_words(&mut self) -> Result<(), Exhausted> {
        let is_kept = |byte: u8| byte.is_ascii_digit() || byte.is_ascii_whitespace();
        self.propose(
            self.text.iter().map(|&byte| if is_kept(byte) { byte } else { b'a' }).collect(),
        )?;
        let numbers = find_numbers(&self.text).into_iter().skip(1).rev();
        let ones = numbers.fold(self.text.clone(), |text, range| replace_range(&text, range, b"1"));
        self.propose(ones).map(drop)
    }

    fn simplify_numbers(&mut self) -> Result<(), Exhausted> {
        let mut index = 0;
        loop {
            let (text, numbers) = (self.text.clone(), find_numbers(&self.text));
            let Some(range) = numbers.get(index) else { return Ok(()) };
            let number = &text[range.clone()];
            // Equal numbers may have to stay equal, so they are also replaced together.
            let equal: Vec<_> =
                numbers[index..].iter().filter(|&other| text[other.clone()] == *number).collect();
            let (alone, simpler) = ([range], list_simpler_numbers(number));
            let groups = [&equal[..], &alone].into_iter().skip(usize::from(equal.len() == 1));
            let candidates = groups.flat_map(|group| {
                simpler.iter().map(|simpler| {
                    group.iter().rev().fold(text.clone(), |text, &range| {
                        replace_range(&text, range.clone(), simpler.as_bytes())
                    })
                })
            });
            index += usize::from(!self.propose_any(candidates)?);
        }
    }

    /// Removes a record of a few words, and decrements an earlier number that may count the records.
    fn remove_counted_words(&mut self) -> Result<(), Exhausted> {
        for (count_index, length) in COUNTED_RECORDS {
            for first in (0..find_words(&self.text).len()).rev() {
                let (words, numbers) = (find_words(&self.text), find_numbers(&self.text));
                if let Some((record, range)) =
                    words.get(first..first + length).zip(numbers.get(count_index))
                    && range.end < record[0].start
                    && let Some(count) = parse_number::<usize>(&self.text[range.clone()])
                    && (1..=words.len() / length).contains(&count)
                    && words.len() <= MAX_RECORD_WORD_COUNT
                {
                    let shorter =
                        replace_range(&self.text, record[0].start..record[length - 1].end, b"");
                    let count = (count - 1).to_string();
                    self.propose(replace_range(&shorter, range.clone(), count.as_bytes()))?;
                }
            }
        }
        Ok(())
    }

    /// Replaces all occurrences of each byte, and then each occurrence, by a common one.
    fn simplify_bytes(&mut self) -> Result<(), Exhausted> {
        const COMMON_BYTES: &[u8] = b"ab1 A";
        let is_kept = |byte: u8| byte.is_ascii_digit() || b"a ".contains(&byte);
        let mut distinct = self.text.trim_ascii_end().to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        for from in distinct.into_iter().filter(|&byte| !is_kept(byte)) {
            let text = self.text.clone();
            self.propose_any(COMMON_BYTES.iter().map(|&to| {
                text.iter().map(|&byte| if byte == from { to } else { byte }).collect()
            }))?;
        }
        for index in 0..self.text.len().saturating_sub(1) {
            let text = self.text.clone();
            if text.get(index).is_some_and(|&byte| !is_kept(byte)) {
                self.propose_any(
                    b"a ".map(|byte| replace_range(&text, index..index + 1, &[byte])),
                )?;
            }
        }
        Ok(())
    }
}

/// The runs of other bytes than white space, each with the white space after it.
fn find_words(text: &[u8]) -> Vec<Range<usize>> {
    let mut start = 0;
    let words = text.chunk_by(|a, b| !a.is_ascii_whitespace() || b.is_ascii_whitespace());
    let get_range = |word: &[u8]| {
        start += word.len();
        start - word.len()..start
    };
    words.map(get_range).collect()
}

fn list_simpler_numbers(number: &[u8]) -> Vec<String> {
    let mut simpler = vec!["1".to_owned(), "2".to_owned(), "3".to_owned()];
    if let Some(integer) = parse_number::<IBig>(number) {
        simpler.extend(smaller_integers(&integer).iter().map(IBig::to_string));
    } else if let Some(float) = parse_number(number) {
        let rounder = rounder_floats(float).into_iter();
        simpler.extend(rounder.flat_map(|float| [format!("{float}"), format!("{float:e}")]));
    }
    let mut seen = std::collections::BTreeSet::new();
    simpler.retain(|text| text.len() <= number.len() && seen.insert(text.clone()));
    simpler
}
