//! Changes a standard input a little: its numbers as numbers, and the rest as text.

use lockstep_results::stdin::replace_range;

use super::{MAX_TEXT_BYTES, StdinModel, format_decimal, list_numbers};
use crate::corpus::CorpusEntry;
use crate::generate::Generator;
use crate::scalars::{Distribution, Number};

/// Text at which ways of reading disagree. It is only inserted once ordinary input has been tried.
const IRREGULAR_TEXTS: [&[u8]; 14] = [
    b"x",
    b"+",
    b"-",
    b"0",
    b"0x",
    b".5",
    b"e1",
    b",",
    b"\r",
    b"\0",
    b"\xff",
    b"\x80",
    b"4294967296",
    b"99999999999999999999",
];

impl Generator<'_> {
    /// The standard input of `parent`, with one change or a few.
    pub(crate) fn mutate_stdin(&mut self, parent: &CorpusEntry, model: &StdinModel) -> Vec<u8> {
        let mut text = parent.inputs.stdin.clone();
        let is_numeric = parent.reads.iter().all(|read| read.item.is_number());
        for _ in 0..self.random.among([1, 1, 1, 2, 2, 4]) {
            let changed = match self.random.below(if is_numeric { 12 } else { 24 }) {
                0..=8 => self.mutate_stdin_number(&text, parent),
                9 | 10 | 12..=14 => self.mutate_words(&text, model),
                11 => self.mutate_layout(&text),
                _ => None,
            };
            text = changed.unwrap_or_else(|| self.mutate_characters(&text, parent, model));
        }
        text.truncate(MAX_TEXT_BYTES);
        text
    }

    fn mutate_stdin_number(&mut self, text: &[u8], parent: &CorpusEntry) -> Option<Vec<u8>> {
        let mut numbers = list_numbers(text, &parent.reads);
        let other = self.random.pick(&numbers)?.1;
        let operands = self.pick_operands(parent).filter(|operands| {
            self.random.one_in(3) && numbers.iter().any(|number| operands.contains(&number.1))
        });
        numbers.retain(|number| operands.is_none_or(|operands| operands.contains(&number.1)));
        let (range, number, shape) = self.random.take(numbers)?;
        let nudge = self.random.among([0.0, 0.0, 0.0, 1.0, -1.0]);
        let replacement = match (operands, self.random.below(6)) {
            (Some([a, b]), _) => if number == a { b } else { a }.plus(nudge),
            (None, 0) => other.plus(nudge),
            (None, 1 | 2) => self.adjust(number),
            (None, _) => Distribution::any(self.random, self.constraints).number(
                &shape,
                &self.space.constants,
                self.constraints,
                self.random,
            ),
        };
        Some(replace_range(text, range, &format_decimal(replacement, &shape)))
    }

    /// Removes, repeats or swaps words, inserts a keyword, or sorts all but the first.
    fn mutate_words(&mut self, text: &[u8], model: &StdinModel) -> Option<Vec<u8>> {
        let mut words: Vec<_> = text.trim_ascii_end().split(|&byte| byte == b' ').collect();
        let [index, other] = [(); 2].map(|()| self.random.below(words.len()));
        match self.random.below(7) {
            4..=6 if let Some(keyword) = self.random.pick(&model.keywords) => {
                words.insert(index + self.random.below(2), keyword);
            }
            0 | 4 => drop(words.remove(index)),
            1 | 5 => words.insert(index, words[other]),
            2 | 6 => words.swap(index, other),
            _ => words[1..].sort_by_key(|word| (word.len(), *word)),
        }
        (!words.is_empty()).then(|| [words.join(&b' '), vec![b'\n']].concat())
    }

    /// Changes white space, ends the input early, or inserts irregular text.
    fn mutate_layout(&mut self, text: &[u8]) -> Option<Vec<u8>> {
        let spaces = (0..text.len()).filter(|&index| text[index].is_ascii_whitespace());
        let index = self.random.take(spaces.collect())?;
        Some(match self.random.below(if self.constraints.has_special_floats { 6 } else { 2 }) {
            0 => {
                let space =
                    self.random.among::<&[u8], _>([b" ", b"\n", b"\n", b"  ", b"\n\n", b"\t"]);
                replace_range(text, index..index + 1, space)
            }
            1 => text[..index + self.random.below(2)].to_vec(),
            _ => {
                let index = self.random.among([0, index, index + 1]);
                replace_range(text, index..index, self.random.among(IRREGULAR_TEXTS))
            }
        })
    }

    fn mutate_characters(
        &mut self,
        text: &[u8],
        parent: &CorpusEntry,
        model: &StdinModel,
    ) -> Vec<u8> {
        let index = self.random.below(text.len().max(1));
        let end = text.len().min(index + self.random.among([1, 1, 1, 2, 4]));
        match self.random.below(10) {
            0..=2 if let Some(changed) = self.substitute_character(text, parent) => changed,
            0..=3 => replace_range(text, index..end, &[self.generate_character()]),
            4..=6 => replace_range(text, index..index, &[self.generate_character()]),
            7 => replace_range(text, index..end, b""),
            8 => replace_range(text, index..index, &text[index..end]),
            _ => replace_range(text, index..index, &self.generate_line(model)),
        }
    }

    /// Replaces a byte that was one operand of a comparison by the other operand, or one next to it.
    fn substitute_character(&mut self, text: &[u8], parent: &CorpusEntry) -> Option<Vec<u8>> {
        let (index, code) = (0..4).find_map(|_| {
            let [Number::Int(a), Number::Int(b)] = self.pick_operands(parent)? else { return None };
            let is_operand = |index: &usize| [a, b].contains(&text[*index].into());
            let index = self.random.take((0..text.len()).filter(is_operand).collect())?;
            Some((index, if a == text[index].into() { b } else { a }))
        })?;
        let byte = code.saturating_add(self.random.among([0, 0, 0, 1, -1])) as u8;
        self.is_allowed_byte(byte).then(|| replace_range(text, index..index + 1, &[byte]))
    }

    fn pick_operands(&mut self, parent: &CorpusEntry) -> Option<[Number; 2]> {
        self.random.pick(&parent.probes).map(|probe| self.random.among([probe.closest, probe.last]))
    }
}
