//! Generates and mutates standard input, guided by what earlier runs have read.
//!
//! The reads of a run are a *script*: the sequence of items that the program expects. A new input
//! has one token for each item of a script. If a read then fails, the input is *repaired*: it is cut
//! there, and continued with tokens for the item that the program expected.

mod mutate;
mod tokens;

use std::collections::BTreeSet;
use std::ops::Range;

use lockstep_interpreter::{ExecutionPair, ExitKind, InputRead};
use lockstep_ir::format::until_zero;
use lockstep_ir::scan_format::{Directive, parse_directives};
use lockstep_ir::{FloatType, InputItem, IntType, Pair, Shape, Side, Sides, Type};
use lockstep_results::stdin::{find_numbers, parse_number};

use crate::generate::Generator;
use crate::scalars::Number;

/// No input is made longer than this.
const MAX_TEXT_BYTES: usize = 4096;
/// A script keeps no more reads than this. Longer inputs repeat its end.
const MAX_SCRIPT_LENGTH: usize = 48;
/// A number in the input may count up to this many tokens after it.
const MAX_TOKEN_COUNT: usize = 1100;

/// What is known about the standard input that a pair expects.
pub(crate) struct StdinModel {
    /// For each version, the longest script so far.
    scripts: Sides<Vec<InputRead>>,
    /// The lengths of the arrays in both versions, near which inputs overrun them.
    array_lengths: Vec<usize>,
    /// The string literals that are one word, such as the commands that `strcmp` tests for.
    keywords: Vec<Vec<u8>>,
    /// The string literals that are `scanf` formats, as scripts. `sscanf` may apply one to a line.
    line_scripts: Vec<Vec<InputRead>>,
}

impl StdinModel {
    pub(crate) fn new(pair: &Pair) -> Self {
        let locals = pair.reached_functions().flat_map(|(_, function)| function.locals.values());
        let globals = Side::BOTH.into_iter().flat_map(|side| pair.programs[side].globals.values());
        let types = locals.map(|local| &local.ty).chain(globals.map(|global| &global.ty));
        let lengths = types.filter_map(|ty| match *ty {
            Type::Array(_, Some(length)) if length < MAX_TOKEN_COUNT as u64 => {
                Some(length as usize)
            }
            _ => None,
        });
        let literals =
            Side::BOTH.into_iter().flat_map(|side| pair.programs[side].literals.values());
        let literals: BTreeSet<_> = literals.map(|literal| until_zero(literal)).collect();
        let is_keyword = |literal: &&&[u8]| {
            !literal.is_empty()
                && literal.iter().all(|&byte| byte.is_ascii_graphic() && byte != b'%')
        };
        Self {
            scripts: Sides::default(),
            array_lengths: lengths.collect(),
            keywords: literals.iter().filter(is_keyword).map(|literal| literal.to_vec()).collect(),
            line_scripts: literals.iter().filter_map(|literal| parse_script(literal)).collect(),
        }
    }

    /// Whether some run has read standard input.
    pub(crate) fn is_read(&self) -> bool {
        !(self.scripts.old.is_empty() && self.scripts.new.is_empty())
    }

    pub(crate) fn learn_scripts(&mut self, execution_pair: &ExecutionPair) {
        let count_successes =
            |reads: &[InputRead]| reads.iter().filter(|read| !read.range.is_empty()).count();
        for side in Side::BOTH {
            let reads = &execution_pair.runs[side].reads;
            let (reads, script) =
                (&reads[..reads.len().min(MAX_SCRIPT_LENGTH)], &mut self.scripts[side]);
            if script.is_empty() || count_successes(reads) > count_successes(script) {
                *script = cut_after_failure(reads).to_vec();
            }
        }
    }
}

impl Generator<'_> {
    /// A new standard input, with tokens for a prefix of a script or for more than all of it.
    pub(crate) fn generate_stdin(&mut self, model: &StdinModel) -> Vec<u8> {
        let uses_new = model.scripts.old.is_empty() || self.by_chance(4);
        let script = &model.scripts[if uses_new { Side::New } else { Side::Old }];
        let mut text = Vec::new();
        if !script.is_empty() {
            let count = self.length + self.random.among([0, 0, 1, script.len()]);
            self.append_tokens(&mut text, script, 0..count, model);
        }
        text
    }

    /// `text`, with tokens from the first read that fails in `execution_pair` on. `None` if no read
    /// fails, and usually if the failure is how the program finds the end of its input.
    pub(crate) fn repair_stdin(
        &mut self,
        text: &[u8],
        execution_pair: &ExecutionPair,
        model: &StdinModel,
    ) -> Option<Vec<u8>> {
        let (run, reads, failed) = Side::BOTH.into_iter().find_map(|side| {
            let run = &execution_pair.runs[side];
            let reads = cut_after_failure(&run.reads);
            Some((run, reads, reads.last().filter(|read| read.range.is_empty())?))
        })?;
        let earlier = &reads[..reads.len() - 1];
        let is_repeated = earlier.iter().any(|read| read.item == failed.item);
        let is_rejected = matches!(run.exit_kind, ExitKind::Dropped | ExitKind::Faults(_));
        if text.len() >= MAX_TEXT_BYTES || is_repeated && !is_rejected && !self.random.one_in(3) {
            return None;
        }
        let end = if failed.skips_space {
            earlier.last().map_or(0, |read| read.range.end)
        } else {
            failed.range.start
        };
        let mut text = text.get(..end)?.to_vec();
        if failed.item.get_width() == Some(1) && failed.item != InputItem::BYTE {
            text.truncate(text.trim_ascii_end().len());
        }
        let counts = find_numbers(&text).into_iter().take(2);
        let counts = counts.filter_map(|range| parse_number::<usize>(&text[range]));
        let count = counts.filter(|&count| count <= MAX_TOKEN_COUNT).max().filter(|_| is_repeated);
        let count = count.unwrap_or(0).max(if is_repeated { self.length } else { 1 });
        self.append_tokens(&mut text, reads, earlier.len()..earlier.len() + count, model);
        Some(text)
    }

    /// Appends a token for each index into `script`, and a final newline. Beyond its end, the script
    /// repeats from the previous read that is like its last one.
    fn append_tokens(
        &mut self,
        text: &mut Vec<u8>,
        script: &[InputRead],
        indices: Range<usize>,
        model: &StdinModel,
    ) {
        let Some((last, earlier)) = script.split_last() else { return };
        let period = earlier.iter().rev().position(|read| read.item == last.item).unwrap_or(0) + 1;
        let separator = if self.by_chance(4) { b'\n' } else { b' ' };
        for index in indices {
            let excess = index.saturating_sub(earlier.len());
            let read = &script[index - excess.next_multiple_of(period)];
            let ty = script
                .iter()
                .rev()
                .filter(|other| other.item == read.item)
                .find_map(|other| other.ty);
            let is_separated = text.last().is_none_or(u8::is_ascii_whitespace);
            if !is_separated
                && (read.skips_space || read.item == InputItem::Line || self.by_chance(8))
            {
                text.push(if read.skips_space { separator } else { b'\n' });
            }
            let token =
                self.generate_token(&InputRead { ty: read.ty.or(ty), ..read.clone() }, model);
            text.extend(token);
            if text.len() >= MAX_TEXT_BYTES {
                break;
            }
        }
        if !text.ends_with(b"\n") && !self.by_chance(8) {
            text.push(b'\n');
        }
    }
}

/// The decimal numbers in `text`, each with its range and the shape that it is mutated in.
pub(crate) fn list_numbers(text: &[u8], reads: &[InputRead]) -> Vec<(Range<usize>, Number, Shape)> {
    let classify = |range: Range<usize>| {
        let read = reads.get(reads.partition_point(|read| read.range.end <= range.start));
        let number = &text[range.clone()];
        let shape = match (read, parse_number::<i128>(number)) {
            (Some(read), _) if read.item.is_number() => tokens::get_shape(read),
            (_, Some(_)) => Shape::Int(IntType::INT.range()),
            (_, None) => Shape::Float(FloatType::Double),
        };
        let number = match shape {
            Shape::Int(_) => Number::Int(parse_number(number)?),
            _ => Number::Float(parse_number(number)?),
        };
        Some((range, number, shape))
    };
    find_numbers(text).into_iter().filter_map(classify).collect()
}

/// The decimal text of the value of `shape` that is nearest to `number`.
pub(crate) fn format_decimal(number: Number, shape: &Shape) -> Vec<u8> {
    tokens::format_number(InputItem::Integer { base: 10, width: None }, number, shape)
}

/// The reads that `literal` makes as a format, if it has a conversion and is not a line of output.
fn parse_script(literal: &[u8]) -> Option<Vec<InputRead>> {
    let directives = parse_directives(literal).ok()?;
    let get_read = |index: usize| match directives[index] {
        Directive::Read(item, _) | Directive::Literal(item) => {
            let skips_space = index > 0 && directives[index - 1] == Directive::Space;
            Some(InputRead { item, ty: None, range: 0..1, skips_space })
        }
        Directive::Space | Directive::Count(_) => None,
    };
    let script: Vec<_> = (0..directives.len()).filter_map(get_read).collect();
    (script.len() > 1 && literal.contains(&b'%') && !literal.ends_with(b"\n")).then_some(script)
}

/// The reads up to and including the first that fails.
fn cut_after_failure(reads: &[InputRead]) -> &[InputRead] {
    reads.split_inclusive(|read| read.range.is_empty()).next().unwrap_or_default()
}
