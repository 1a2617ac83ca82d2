//! The byte strings that one run reads: standard input, its variants after `ungetc`, and the
//! strings that are passed to `sscanf`. A source is an index into this table, and never changes.

use std::borrow::Cow;

use lockstep_ir::InputQuery;

use crate::memory::OUT_OF_MEMORY;
use crate::{ExitKind, Observed};

const MAX_BUFFER_BYTES: usize = 1 << 20;
/// Before its first byte a source has this many zeros, which `ungetc(0, stdin)` steps back over.
const MAX_PADDING_BYTES: u64 = 1024;
const INVALID_POSITION: ExitKind = ExitKind::Unsupported("it reads input at an invalid position");

/// The sources of one run.
#[derive(Default)]
pub(crate) struct Sources {
    /// The bytes of all sources.
    buffer: Vec<u8>,
    sources: Vec<Source>,
    /// The result of the latest skip of white space.
    pub(super) offset_after_space: Option<i64>,
}

#[derive(Clone)]
struct Source {
    /// Its bytes in the buffer.
    range: std::ops::Range<usize>,
    /// The offset of its first byte. It is negative if more bytes were pushed back than read.
    first_offset: i64,
}

impl Sources {
    /// Sets standard input, unless an earlier call of the entry in this run has set it.
    pub(crate) fn open(&mut self, stdin: &[u8]) {
        if self.sources.is_empty() {
            self.buffer.extend(stdin);
            let ranges = [0..stdin.len(), 0..0];
            self.sources.extend(ranges.map(|range| Source { range, first_offset: 0 }));
        }
    }

    /// Goes back to the state before any run.
    pub(crate) fn clear(&mut self) {
        self.buffer.clear();
        self.sources.clear();
        self.offset_after_space = None;
    }

    /// What later code can observe of a stream: its unread bytes and its end-of-file flag.
    pub(crate) fn observe(&self, source: i64, offset: i64) -> Observed {
        let (unread, is_at_end) = match (self.get_unread(source, offset), self.get_length(source)) {
            (Ok(unread), Ok(length)) => (unread.into_owned(), offset > length),
            _ if self.sources.is_empty() && source == InputQuery::STDIN_SOURCE => (vec![], false),
            _ => return Observed::Unknown,
        };
        Observed::Fields(vec![
            ("unread".into(), Observed::Text(unread)),
            ("eof".into(), Observed::Int(is_at_end.into())),
        ])
    }

    pub(super) fn get_length(&self, source: i64) -> Result<i64, ExitKind> {
        self.get_source(source).map(|source| source.first_offset + source.range.len() as i64)
    }

    /// The bytes from `offset` on.
    pub(super) fn get_unread(&self, source: i64, offset: i64) -> Result<Cow<'_, [u8]>, ExitKind> {
        let Source { range, first_offset } = self.get_source(source)?;
        let (bytes, distance) = (&self.buffer[range], offset.abs_diff(first_offset));
        if offset >= first_offset {
            Ok(bytes[distance.min(bytes.len() as u64) as usize..].into())
        } else if distance <= MAX_PADDING_BYTES {
            Ok([&vec![0; distance as usize], bytes].concat().into())
        } else {
            Err(INVALID_POSITION)
        }
    }

    pub(super) fn push_back(
        &mut self,
        source: i64,
        offset: i64,
        byte: u8,
    ) -> Result<i64, ExitKind> {
        let first_offset = self.get_source(source)?.first_offset.min(offset);
        let mut bytes = self.get_unread(source, first_offset)?.into_owned();
        let index = usize::try_from(offset.abs_diff(first_offset)).unwrap_or(usize::MAX);
        *bytes.get_mut(index).ok_or(INVALID_POSITION)? = byte;
        let start = self.buffer.len();
        self.buffer.extend(bytes);
        self.add_source(start, first_offset)
    }

    pub(super) fn append(&mut self, source: i64, byte: u8) -> Result<i64, ExitKind> {
        let Source { range, first_offset } = self.get_source(source)?;
        if range.end != self.buffer.len() {
            self.buffer.extend_from_within(range.clone());
        }
        self.buffer.push(byte);
        self.add_source(self.buffer.len() - range.len() - 1, first_offset)
    }

    /// Adds a source whose bytes are those of the buffer from `start` on.
    fn add_source(&mut self, start: usize, first_offset: i64) -> Result<i64, ExitKind> {
        if self.buffer.len() > MAX_BUFFER_BYTES {
            return Err(OUT_OF_MEMORY);
        }
        self.sources.push(Source { range: start..self.buffer.len(), first_offset });
        Ok(self.sources.len() as i64 - 1)
    }

    fn get_source(&self, source: i64) -> Result<Source, ExitKind> {
        let index = usize::try_from(source).map_err(|_| INVALID_POSITION)?;
        self.sources.get(index).cloned().ok_or(INVALID_POSITION)
    }
}
