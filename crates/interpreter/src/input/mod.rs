//! Evaluates [`InputQuery`] on real bytes, and records what a run reads from standard input.

mod number;
mod sources;

use lockstep_ir::{ByteSet, Global, InputItem, InputQuery, IntType, Program, Scalar};

pub(crate) use self::sources::Sources;
use crate::code::Kind;
use crate::execution::Execution;
use crate::machine::Machine;
use crate::memory::{Owner, global_address};
use crate::value::Value;
use crate::{ExitKind, Observed};

/// A run records no more reads than this, except for its first failure.
const MAX_READ_COUNT: usize = 1024;
const ERANGE: i64 = 34;

/// One attempt to read standard input. Consecutive reads of single bytes that succeed are merged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputRead {
    /// What the program expected.
    pub item: InputItem,
    /// The type that a number was converted to.
    pub ty: Option<Scalar>,
    /// The bytes that matched. It is empty if the read failed.
    pub range: std::ops::Range<usize>,
    /// Whether the program skipped white space just before.
    pub skips_space: bool,
}

/// The result of an attempt to read an item from the start of some bytes.
struct Match {
    is_success: bool,
    /// The number of bytes that are consumed, on failure too.
    consumed: usize,
    /// Whether the attempt sets the end-of-file flag.
    reaches_end: bool,
}

impl Execution<'_, '_, '_> {
    pub(crate) fn evaluate_input_query(
        &mut self,
        query: InputQuery,
        arguments: &[(Value, Kind)],
    ) -> Result<Value, ExitKind> {
        let [source, offset, third, fourth] = std::array::from_fn(|index| {
            let argument = arguments.get(index).map_or(Value::ZERO, |argument| argument.0);
            self.machine.integers.saturated(argument).clamp(i64::MIN.into(), i64::MAX.into()) as i64
        });
        let (sources, work) = (&mut self.machine.input, &mut self.machine.memory.work);
        let length = sources.get_length(source)?;
        let (item, limit) = match query {
            InputQuery::Length => return Ok(Value::from_word(length)),
            InputQuery::Append => {
                return sources.append(source, offset as u8).map(Value::from_word);
            }
            InputQuery::PushBack => {
                *work += length.unsigned_abs() / 8;
                return sources.push_back(source, offset, third as u8).map(Value::from_word);
            }
            InputQuery::Seek => {
                return Err(ExitKind::Unsupported(
                    "it seeks in standard input, or calls `ungetc` on another stream",
                ));
            }
            InputQuery::Space => {
                let text = sources.get_unread(source, offset)?;
                let count =
                    text.iter().take_while(|&&byte| !ByteSet::NON_SPACE.contains(byte)).count();
                let advance = count as i64 + i64::from(count == text.len() && offset <= length);
                *work += count as u64;
                sources.offset_after_space = Some(offset + advance);
                return Ok(Value::from_word(advance));
            }
            InputQuery::Byte => (InputItem::BYTE, 1),
            InputQuery::Size(InputItem::Line) | InputQuery::End(InputItem::Line) => {
                (InputItem::Line, usize::try_from(third).unwrap_or(usize::MAX))
            }
            InputQuery::Size(item)
            | InputQuery::End(item)
            | InputQuery::Value(item, _)
            | InputQuery::Errno(item, _) => {
                (item, item.get_width().map_or(usize::MAX, |width| width as usize))
            }
        };
        let text = sources.get_unread(source, offset)?;
        let found = match_item(item, &text, limit, u8::try_from(fourth).ok());
        let size = if found.is_success { found.consumed } else { 0 };
        *work += size as u64;
        let result = match query {
            InputQuery::Value(_, ty) => number::convert(item, &text[..size], ty).0,
            InputQuery::Errno(_, ty) => {
                let is_out_of_range = number::convert(item, &text[..size], ty).1;
                Value::from_word(if is_out_of_range { ERANGE } else { third })
            }
            InputQuery::End(_) if found.reaches_end => Value::from_word(length + 1),
            InputQuery::End(_) => Value::from_word(offset + found.consumed as i64),
            InputQuery::Byte => Value::from_word(text.first().map_or(0, |&byte| byte.into())),
            _ => Value::from_word(size as i64),
        };
        if source == InputQuery::STDIN_SOURCE && offset >= 0 && limit > 0 {
            let (start, reads) = (offset.min(length) as usize, &mut self.run.reads);
            let skips_space = sources.offset_after_space == Some(offset);
            match (query, reads.last_mut()) {
                (InputQuery::Value(_, ty), Some(last)) if last.item == item => last.ty = Some(ty),
                (InputQuery::Byte | InputQuery::Size(_), _) => {
                    let read =
                        InputRead { item, ty: None, range: start..start + size, skips_space };
                    record_read(reads, read);
                }
                _ => {}
            }
        }
        Ok(result)
    }
}

impl Machine {
    /// What later code can observe of standard input, if `address` is that of a hidden global.
    /// The offset stands for the whole state, since equal states may have different offsets.
    pub(crate) fn observe_input_state(
        &self,
        program: &Program,
        address: Value,
    ) -> Option<Observed> {
        let Owner::Global(id) = self.memory.object(address).ok()?.owner else { return None };
        let load_global = |name: &str| {
            let found = program.globals.iter().find(|(_, global)| global.name == name);
            let load =
                |(id, _)| self.memory.load(global_address(id), Scalar::Int(IntType::LONG), 8).ok();
            found.and_then(load).map_or(0, Value::word)
        };
        match &*program.globals[id].name {
            Global::INPUT_OFFSET => Some(
                self.input
                    .observe(load_global(Global::INPUT_SOURCE), load_global(Global::INPUT_OFFSET)),
            ),
            Global::INPUT_SOURCE => Some(Observed::Int(0.into())),
            _ => None,
        }
    }
}

/// `limit` is the maximum number of bytes, and `delimiter` ends an [`InputItem::Line`].
fn match_item(item: InputItem, text: &[u8], limit: usize, delimiter: Option<u8>) -> Match {
    let field = &text[..text.len().min(limit)];
    let (consumed, is_delimited) = match item {
        InputItem::Integer { base, .. } => return number::match_integer(text, limit, base),
        InputItem::Float { .. } => return number::match_float(text, limit),
        InputItem::Run { set, .. } => {
            (field.iter().take_while(|&&byte| set.contains(byte)).count(), false)
        }
        InputItem::Line => match field.iter().position(|&byte| Some(byte) == delimiter) {
            Some(index) => (index + 1, true),
            None => (field.len(), false),
        },
    };
    let reaches_end = !is_delimited && consumed == text.len() && consumed < limit;
    Match { is_success: consumed > 0, consumed, reaches_end }
}

fn record_read(reads: &mut Vec<InputRead>, read: InputRead) {
    let is_full = reads.len() >= MAX_READ_COUNT + usize::from(read.range.is_empty());
    match reads.last_mut() {
        // The library copies the bytes of an item one at a time, and `ungetc` rereads one.
        Some(last) if read.item == InputItem::BYTE && read.range.start < last.range.end => {}
        Some(last)
            if [last.item, read.item] == [InputItem::BYTE; 2]
                && !(read.skips_space || last.range.is_empty() || read.range.is_empty()) =>
        {
            last.range.end = read.range.end;
        }
        Some(last) if *last == read => {}
        _ if is_full => {}
        _ => reads.push(read),
    }
}
