//! Text to preprocessing tokens (C11 5.1.1.2 phases 2 and 3, and 6.4).
//!
//! A character that fits no token is a [`Kind::Stray`] token, not an error, because it may lie in a
//! skipped group or in a function that nobody needs.

use crate::{Diagnostic, Span};

/// Holds the text that is not a slice of the user's: spliced lines, pasted tokens and the like.
pub(crate) type Arena = typed_arena::Arena<u8>;

/// A preprocessing token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
    pub(crate) span: Span,
    pub(crate) starts_line: bool,
    pub(crate) follows_space: bool,
    /// It named a macro while that macro was being expanded, and so is never expanded (C11
    /// 6.10.3.4).
    pub(crate) is_painted: bool,
    /// It comes from a standard macro and means what gcc's expansion means, but has another spelling.
    pub(crate) is_respelled: bool,
    /// It is the `)` of a K&R parameter list that has been rewritten as a prototype.
    pub(crate) closes_old_style_list: bool,
    /// The limit that `#pragma pack` sets here, in bytes.
    pub(crate) max_member_alignment: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An identifier or a keyword.
    Word,
    Number,
    Character,
    String,
    Punctuator,
    /// A character that C has no use for, or an unclosed quote with the rest of its line.
    Stray,
    /// An expansion that is not modelled. The text is the message for the item that contains it.
    Unsupported,
}

impl<'a> Token<'a> {
    pub(crate) fn new(kind: Kind, text: &'a str, span: Span) -> Token<'a> {
        Token {
            kind,
            text,
            span,
            starts_line: false,
            follows_space: false,
            is_painted: false,
            is_respelled: false,
            closes_old_style_list: false,
            max_member_alignment: None,
        }
    }
}

/// A token as it is written, for tools that work on the user's own text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawToken {
    /// Its text, with spliced lines joined.
    pub text: String,
    /// Where it is.
    pub span: Span,
    /// Whether it is an identifier or a keyword.
    pub is_word: bool,
    /// Whether it is the first on its line.
    pub starts_line: bool,
}

/// The tokens of a text before preprocessing, up to any comment that is never closed.
pub fn tokens(text: &str) -> Vec<RawToken> {
    let arena = Arena::new();
    let mut lexer = Lexer::new(text, &arena);
    let raw = |Token { kind, text, span, starts_line, .. }| RawToken {
        text: str::to_owned(text),
        span,
        is_word: kind == Kind::Word,
        starts_line,
    };
    std::iter::from_fn(|| lexer.next().ok()?).map(raw).collect()
}

/// The number of tokens from a leading `open` to the `close` that matches it, both included.
pub(crate) fn group_length(tokens: &[Token], open: &str, close: &str) -> Option<usize> {
    tokens.first().filter(|first| first.text == open)?;
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += i32::from(token.text == open) - i32::from(token.text == close);
        depth == 0
    })?;
    Some(last + 1)
}

/// Reads tokens one at a time.
#[derive(Default)]
pub(crate) struct Lexer<'a> {
    /// The text with its lines spliced.
    text: &'a str,
    /// For each splice, its offset in `text` and the bytes removed up to and including it.
    splices: Vec<(usize, usize)>,
    offset: usize,
    /// The offset of the last token that was scanned.
    token_start: usize,
    /// The offset of the line break that ended the last complete logical line.
    line_end: usize,
    is_past_start: bool,
    peeked: Option<Token<'a>>,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a str, arena: &'a Arena) -> Lexer<'a> {
        let mut spliced = String::new();
        let mut splices = Vec::new();
        let mut copied = 0;
        for (backslash, _) in text.match_indices('\\') {
            let after = text[backslash + 1..].trim_start_matches([' ', '\t', '\x0b', '\x0c']);
            if let Some(rest) =
                after.strip_prefix("\r\n").or_else(|| after.strip_prefix(['\n', '\r']))
            {
                spliced.push_str(&text[copied..backslash]);
                copied = text.len() - rest.len();
                splices.push((spliced.len(), copied - spliced.len()));
            }
        }
        let text =
            if splices.is_empty() { text } else { arena.alloc_str(&(spliced + &text[copied..])) };
        Lexer { text, splices, ..Lexer::default() }
    }

    pub(crate) fn peek(&mut self) -> Result<Option<Token<'a>>, Diagnostic> {
        if self.peeked.is_none() {
            self.peeked = self.scan()?;
        }
        Ok(self.peeked)
    }

    pub(crate) fn next(&mut self) -> Result<Option<Token<'a>>, Diagnostic> {
        self.peek()?;
        Ok(self.peeked.take())
    }

    /// The tokens that remain on the current line.
    pub(crate) fn rest_of_line(&mut self) -> Result<Vec<Token<'a>>, Diagnostic> {
        let mut tokens = Vec::new();
        while self.peek()?.is_some_and(|token| !token.starts_line) {
            tokens.extend(self.peeked.take());
        }
        Ok(tokens)
    }

    pub(crate) fn get_text_from_last_token(&self) -> &'a str {
        &self.text[self.token_start..]
    }

    /// Returns the offset in the user's text of the line break after [`Self::rest_of_line`].
    pub(crate) fn get_line_end(&self) -> u32 {
        self.span(self.line_end, self.line_end + 1).start
    }

    fn scan(&mut self) -> Result<Option<Token<'a>>, Diagnostic> {
        let previous_end = self.offset;
        let starts_line = self.skip_space()? || !self.is_past_start;
        self.is_past_start = true;
        let start = self.offset;
        let Some((kind, text)) = first_token(&self.text[start..]) else { return Ok(None) };
        (self.token_start, self.offset) = (start, start + text.len());
        let canonical_text = match text {
            "<:" => "[",
            ":>" => "]",
            "<%" => "{",
            "%>" => "}",
            "%:" => "#",
            "%:%:" => "##",
            _ => text,
        };
        let token = Token::new(kind, canonical_text, self.span(start, self.offset));
        Ok(Some(Token {
            starts_line,
            follows_space: start > previous_end,
            is_respelled: canonical_text != text,
            ..token
        }))
    }

    /// Skips spaces and comments, and says whether a line ended among them.
    fn skip_space(&mut self) -> Result<bool, Diagnostic> {
        let mut line_ended = false;
        loop {
            let rest = &self.text[self.offset..];
            if let Some(comment) = rest.strip_prefix("/*") {
                let Some(length) = comment.find("*/") else {
                    let span = self.span(self.offset, self.offset + 2);
                    return Err(Diagnostic::error(span, "this comment is never closed")
                        .with_help("end it with `*/`"));
                };
                self.offset += length + 4;
            } else if rest.starts_with("//") {
                self.offset += line_length(rest);
            } else if let Some(space) = rest.chars().next().filter(|&character| is_space(character))
            {
                if !line_ended && matches!(space, '\n' | '\r') {
                    (line_ended, self.line_end) = (true, self.offset);
                }
                self.offset += space.len_utf8();
            } else {
                return Ok(line_ended);
            }
        }
    }

    /// The span in the user's text of a non-empty range of the spliced text.
    fn span(&self, start: usize, end: usize) -> Span {
        let original = |offset: usize| {
            let before = &self.splices[..self.splices.partition_point(|&(at, _)| at <= offset)];
            (offset + before.last().map_or(0, |&(_, removed)| removed)) as u32
        };
        Span { start: original(start), end: original(end - 1) + 1 }
    }
}

/// The token that starts at the first byte of `text`.
pub(crate) fn first_token(text: &str) -> Option<(Kind, &str)> {
    let first = text.chars().next()?;
    let (kind, length) = match text.as_bytes() {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(text)),
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(text, 1),
        [b'u', b'8', b'"', ..] => quoted(text, 2),
        _ if is_word_character(first) => {
            (Kind::Word, text.find(|next| !is_word_character(next)).unwrap_or(text.len()))
        }
        bytes => punctuator_length(bytes)
            .map_or((Kind::Stray, first.len_utf8()), |length| (Kind::Punctuator, length)),
    };
    Some((kind, &text[..length]))
}

/// Pasted text brings non-breaking and zero-width spaces, and DOS ends a file with Ctrl-Z.
fn is_space(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '\u{1a}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_digit() || character.is_alphabetic() || matches!(character, '_' | '$')
}

fn line_length(text: &str) -> usize {
    text.find(['\n', '\r']).unwrap_or(text.len())
}

fn number_length(text: &str) -> usize {
    let continues = |pair: &&[u8]| match pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] => true,
        _ => pair[1].is_ascii_alphanumeric() || matches!(pair[1], b'.' | b'_'),
    };
    1 + text.as_bytes().windows(2).take_while(continues).count()
}

/// The literal whose opening quote is at `opening`.
fn quoted(text: &str, opening: usize) -> (Kind, usize) {
    let bytes = text.as_bytes();
    let quote = bytes[opening];
    let mut is_escaped = false;
    for (offset, &byte) in bytes.iter().enumerate().skip(opening + 1) {
        if matches!(byte, b'\n' | b'\r') {
            return (Kind::Stray, offset);
        } else if byte == quote && !is_escaped {
            return (if quote == b'"' { Kind::String } else { Kind::Character }, offset + 1);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    (Kind::Stray, text.len())
}

fn punctuator_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'%', b':', b'%', b':', ..] => Some(4),
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => Some(3),
        [first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b'#' | b':'), second, ..]
            if first == second =>
        {
            Some(2)
        }
        [
            b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!',
            b'=',
            ..,
        ]
        | [b'-' | b':' | b'%', b'>', ..]
        | [b'%', b':', ..]
        | [b'<', b':' | b'%', ..] => Some(2),
        [first, ..] if b"()[]{}.,;:?~!#=+-*/%&|^<>".contains(first) => Some(1),
        _ => None,
    }
}
