//! Reads a typed input character by character, since the names of inputs are not C tokens.

use std::ops::Range;

use lockstep_report::InputError;

/// What is wrong with some bytes of the input.
pub(super) struct ParseError {
    range: Range<usize>,
    message: String,
}

pub(super) type Parsed<T> = Result<T, ParseError>;

pub(super) struct Scanner<'t> {
    text: &'t str,
    offset: usize,
}

impl<'t> Scanner<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { text, offset: 0 }
    }

    /// What is left, after the spaces on this line.
    pub(super) fn rest(&mut self) -> &'t str {
        self.skip(|character| character.is_whitespace() && character != '\n');
        &self.text[self.offset..]
    }

    /// Where the next thing starts.
    pub(super) fn start(&mut self) -> usize {
        self.rest();
        self.offset
    }

    /// The text from `start` to here.
    pub(super) fn since(&self, start: usize) -> &'t str {
        self.text[start..self.offset].trim_end()
    }

    pub(super) fn skip(&mut self, is_skipped: impl FnMut(char) -> bool) -> &'t str {
        let rest = &self.text[self.offset..];
        let length = rest.len() - rest.trim_start_matches(is_skipped).len();
        self.offset += length;
        &rest[..length]
    }

    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let is_next = self.rest().starts_with(symbol);
        self.offset += if is_next { symbol.len() } else { 0 };
        is_next
    }

    pub(super) fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// What follows a name, if that is next and is not just the start of a longer one.
    pub(super) fn after(&mut self, name: &str) -> Option<&'t str> {
        self.rest().strip_prefix(name).filter(|after| !after.starts_with(is_word_character))
    }

    pub(super) fn eat_name(&mut self, name: &str) -> bool {
        self.after(name).is_some() && self.eat(name)
    }

    /// The letters and digits that are next, if any.
    pub(super) fn word(&mut self) -> &'t str {
        self.rest();
        self.skip(is_word_character)
    }

    /// A small whole number with an optional sign.
    pub(super) fn index(&mut self) -> Parsed<i64> {
        let start = self.start();
        let sign = if self.eat("-") { -1 } else { 1 };
        match self.word() {
            "" => Err(self.expected("a whole number")),
            digits => match digits.parse::<i64>() {
                Ok(index) => Ok(sign * index),
                Err(_) => Err(self.error_at(start, "expected a whole number of at most 18 digits")),
            },
        }
    }

    /// The bytes of the string or character literal that is next.
    pub(super) fn quoted(&mut self, quote: char) -> Parsed<Vec<u8>> {
        let start = self.start();
        self.offset += quote.len_utf8();
        let mut bytes = Vec::new();
        loop {
            bytes.extend(self.skip(|character| ![quote, '\\', '\n'].contains(&character)).bytes());
            let at = self.offset;
            match self.text[at..].chars().next() {
                Some('\\') => bytes.push(self.escape()?),
                Some(end) if end == quote => {
                    self.offset += 1;
                    return Ok(bytes);
                }
                _ => return Err(self.error_at(start, format!("the closing `{quote}` is missing"))),
            }
        }
    }

    fn escape(&mut self) -> Parsed<u8> {
        let start = self.offset;
        let rest = &self.text[start + 1..];
        let number = |digits: &str, radix, max_digit_count| {
            let length = digits
                .chars()
                .take(max_digit_count)
                .take_while(|digit| digit.is_digit(radix))
                .count();
            (u8::from_str_radix(&digits[..length], radix).ok(), length)
        };
        let (byte, length) = match rest.chars().next() {
            Some('0'..='7') => number(rest, 8, 3),
            Some('x') => {
                let (byte, length) = number(&rest[1..], 16, 2);
                (byte, length + 1)
            }
            Some(letter) => {
                let position = "abtnvfr\\'\"?".find(letter);
                (position.map(|at| b"\x07\x08\t\n\x0b\x0c\r\\'\"?"[at]), letter.len_utf8())
            }
            None => (None, 0),
        };
        self.offset += 1 + length;
        byte.ok_or_else(|| self.error_at(start, "this is no escape for one byte, as `\\n` is"))
    }

    /// A parse error in the text from `start` to here.
    pub(super) fn error_at(&self, start: usize, message: impl Into<String>) -> ParseError {
        ParseError { range: start..start + self.since(start).len(), message: message.into() }
    }

    /// A parse error in what is next.
    pub(super) fn expected(&mut self, what: &str) -> ParseError {
        let start = self.start();
        let next = self.rest().chars().next().filter(|&next| next != '\n');
        let found = match (self.word(), next) {
            (_, None) => return self.error_at(start, format!("expected {what} here")),
            ("", Some(symbol)) => {
                self.offset += symbol.len_utf8();
                symbol.to_string()
            }
            (word, _) => word.to_owned(),
        };
        self.error_at(start, format!("expected {what}, not `{found}`"))
    }
}

impl ParseError {
    pub(super) fn locate(self, text: &str) -> InputError {
        let before = &text[..self.range.start];
        let width = |text: &str| text.chars().count() as u32;
        let mut error = InputError::default();
        error.line = 1 + before.matches('\n').count() as u32;
        error.column = 1 + width(before.rsplit('\n').next().unwrap_or_default());
        error.end_column = error.column + text[self.range].lines().next().map_or(0, width);
        error.message = self.message;
        error
    }
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}
