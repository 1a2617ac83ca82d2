//! Positions in the user's text.
//!
//! Offsets count bytes of the text exactly as it was given, with its byte order mark and line ends.

/// A half-open range of bytes in the user's text.
///
/// What comes from a macro's body has the span of the macro's use; its arguments keep their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The smallest span that covers both.
    #[must_use]
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// A location as an editor shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
}

/// Turns offsets into lines and columns. CR, LF and CRLF each end a line, and a byte order mark
/// takes no column.
#[derive(Clone, Debug)]
pub struct LineIndex {
    text: String,
    line_starts: Vec<usize>,
    /// The offsets of the bytes that start no character, so that a column costs no walk along its
    /// line.
    continuations: Vec<usize>,
}

impl LineIndex {
    /// Indexes a copy of `text`.
    pub fn new(text: &str) -> LineIndex {
        let bytes = text.as_bytes();
        let mut line_starts =
            vec![text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len()];
        for (offset, &byte) in bytes.iter().enumerate() {
            if byte == b'\n' || (byte == b'\r' && bytes.get(offset + 1) != Some(&b'\n')) {
                line_starts.push(offset + 1);
            }
        }
        let continuations =
            (0..text.len()).filter(|&offset| !text.is_char_boundary(offset)).collect();
        LineIndex { text: text.to_owned(), line_starts, continuations }
    }

    /// The position of the character at `offset`, or of the end of the text if that comes first.
    pub fn position(&self, offset: u32) -> Position {
        let line = self.line(offset);
        let start = self.line_starts[line as usize - 1];
        let end = self.text.floor_char_boundary(offset as usize).max(start);
        let characters_before =
            |offset: usize| offset - self.continuations.partition_point(|&at| at < offset);
        Position { line, column: (characters_before(end) - characters_before(start)) as u32 + 1 }
    }

    /// The line, from 1, that holds `offset`.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset as usize).max(1) as u32
    }

    /// The text of a line, counted from 1, without its line end. A line that does not exist is
    /// empty.
    pub fn line_text(&self, line: u32) -> &str {
        let line = line as usize;
        let Some(&start) = line.checked_sub(1).and_then(|index| self.line_starts.get(index)) else {
            return "";
        };
        let end = self.line_starts.get(line).copied().unwrap_or(self.text.len());
        self.text[start..end].trim_end_matches(['\r', '\n'])
    }
}
