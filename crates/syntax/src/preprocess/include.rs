//! `#include`, and the macros that are defined before the file is read.
//!
//! Invariant: every span lies in the user's own text. All that comes from a header has the span of
//! the outermost `#include` that brought it in, as a macro's body has the span of its use.

use std::cell::OnceCell;

use lockstep_budget::Budget;
use rustc_hash::FxHashMap;

use super::computed::LineOverride;
use super::guard::find_guard_macro;
use super::{Preprocessor, spelling, text_errors};
use crate::headers::Header;
use crate::lexer::{Kind, Lexer, Token};
use crate::parser::diagnose_stray_token;
use crate::{Diagnostic, HeaderGuess, LineIndex, Span};

/// As in gcc.
const MAX_INCLUDE_DEPTH: usize = 200;
/// The most text that one file may include, counting a header each time that no guard excludes it.
const MAX_INCLUDED_BYTES: usize = 16 << 20;
/// What a header counts for at least, so that empty ones cannot be included without end.
const MIN_HEADER_BYTES: usize = 256;

/// What a compiler's `-D` and `-I` would say.
#[derive(Clone, Copy, Default)]
pub struct Environment<'a> {
    /// Macros, each as `NAME`, `NAME=BODY` or `NAME(PARAMETERS)=BODY`.
    pub defines: &'a [String],
    /// Finds the user's own headers. Without it, only the built-in ones exist.
    pub find_header: Option<FindHeader<'a>>,
    /// Counts a step for each token. Once it is exhausted, the file as a whole has an error.
    pub budget: Option<&'a Budget<'a>>,
}

/// Gives the path and the text of a header, nothing if there is none, or why it cannot be read.
/// One file must always have one path.
pub type FindHeader<'a> = &'a dyn Fn(Include<'_>) -> Result<Option<(String, String)>, String>;

/// One `#include` directive.
#[derive(Clone, Copy, Debug)]
pub struct Include<'a> {
    /// What stands between its quotes or angle brackets.
    pub name: &'a str,
    /// Whether they are quotes.
    pub is_quoted: bool,
    /// The path of the header that holds it, unless the file itself does.
    pub within: Option<&'a str>,
}

/// The headers of one text.
#[derive(Default)]
pub(super) struct Inclusion<'a> {
    /// Those that are being read, outermost first.
    open: Vec<OpenHeader<'a>>,
    read_once: Vec<&'a str>,
    /// The guard of each header that has been read, found when it is included again.
    guard_macros: FxHashMap<String, OnceCell<Option<String>>>,
    bytes_read: usize,
    /// The directives of the text itself that have opened one.
    pub(super) directives: Vec<Span>,
    /// Whether a header is missing, or built in without its types.
    pub(super) lacks_declarations: bool,
}

struct OpenHeader<'a> {
    path: &'a str,
    lines: LineIndex,
    /// The offset of the token that was last read from it.
    offset: u32,
    /// The outermost directive.
    span: Span,
    /// The conditionals that were open before it, which it may not close.
    outer_conditionals: usize,
    includer: Lexer<'a>,
    includer_line_override: LineOverride<'a>,
}

/// What the operand of an `#include` refers to.
enum Resolution {
    User { path: String, text: String },
    BuiltIn(Header),
    Missing,
}

impl<'a> Preprocessor<'a> {
    /// Defines a macro as `-D` does.
    pub(crate) fn predefine(&mut self, definition: &str) -> Result<(), Diagnostic> {
        let (head, body) = definition.split_once('=').unwrap_or((definition, "1"));
        let is_name = |character: char| character.is_alphanumeric() || character == '_';
        let parameters = head.trim().trim_start_matches(is_name);
        let has_one_name = !head.trim().is_empty()
            && (parameters.is_empty() || parameters.starts_with('(') && parameters.ends_with(')'));
        let outcome = if has_one_name && !definition.contains(['\n', '\r']) {
            self.run(self.arena.alloc_str(&format!("#define {head} {body}"))).map(drop)
        } else {
            Err(Diagnostic::error(Span::default(), "expected `NAME` or `NAME=VALUE` on one line"))
        };
        // A later definition replaces an earlier one, as a later flag does.
        self.warnings.clear();
        outcome.map_err(|Diagnostic { message, .. }| {
            Diagnostic::error(Span::default(), format!("cannot define `{definition}`: {message}"))
        })
    }

    pub(super) fn include(
        &mut self,
        directive: &str,
        operands: &[Token<'a>],
        span: Span,
    ) -> Result<(), Diagnostic> {
        match self.resolve_header(directive == "include", operands, span)? {
            (_, Resolution::User { path, text }) => self.open_header(&path, &text, span)?,
            (name, Resolution::BuiltIn(header)) => self.include_standard_header(&name, header),
            (name, Resolution::Missing) => self.skip_header(&name, span),
        }
        Ok(())
    }

    /// Evaluates `__has_include` or `__has_include_next`. The value false comes with its guess.
    pub(super) fn evaluate_has_include(
        &mut self,
        operator: &Token<'a>,
    ) -> Result<(bool, Option<HeaderGuess>), Diagnostic> {
        let operand = self.read_operand(operator)?;
        Ok(
            match self.resolve_header(operator.text == "__has_include", &operand, operator.span)? {
                (header, Resolution::Missing) => {
                    (false, Some(HeaderGuess::AbsentHeader { header }))
                }
                _ => (true, None),
            },
        )
    }

    /// Returns the header name that `operands` spell, and what it refers to.
    fn resolve_header(
        &mut self,
        may_be_user_header: bool,
        operands: &[Token<'a>],
        span: Span,
    ) -> Result<(String, Resolution), Diagnostic> {
        let is_computed = operands.first().is_some_and(|first| first.kind == Kind::Word);
        let written = if is_computed {
            spelling(&self.expand_all(operands, span)?)
        } else {
            spelling(operands)
        };
        let between = |open, close| Some(written.strip_prefix(open)?.split_once(close)?.0.trim());
        let Some(name) = between('<', '>').or_else(|| between('"', '"')) else {
            let message = "expected `<file>` or `\"file\"` after `#include`";
            let stray = operands.iter().find(|token| token.kind == Kind::Stray);
            return Err(
                stray.map_or_else(|| Diagnostic::error(span, message), diagnose_stray_token)
            );
        };
        let include = Include { name, is_quoted: written.starts_with('"'), within: self.header() };
        let built_in = Header::from_name(name);
        // The system's own `<stdio.h>` would replace what is modelled by what is not.
        if let Some(find) = self.find_header
            && may_be_user_header
            && (include.is_quoted || built_in.is_none())
            && let Some((path, text)) =
                find(include).map_err(|reason| Diagnostic::error(span, reason))?
        {
            return Ok((name.to_owned(), Resolution::User { path, text }));
        }
        Ok((name.to_owned(), built_in.map_or(Resolution::Missing, Resolution::BuiltIn)))
    }

    fn skip_header(&mut self, name: &str, span: Span) {
        self.file.inclusion.lacks_declarations = true;
        self.file.guess_log.record_missing_header(name);
        let help = match self.find_header {
            Some(_) => "if it is your own and the code needs it, name its directory with `-I`",
            None => "paste in the types and macros that the code needs from it",
        };
        let message = format!("`{name}` is not a built-in header, so it is skipped");
        self.warn(Diagnostic::warning(span, message).with_help(help));
    }

    fn open_header(&mut self, path: &str, text: &str, span: Span) -> Result<(), Diagnostic> {
        let is_guarded = self.is_excluded_by_guard(path, text);
        let file = &mut self.file;
        let inclusion = &mut file.inclusion;
        inclusion.bytes_read += MIN_HEADER_BYTES;
        if is_guarded && inclusion.bytes_read <= MAX_INCLUDED_BYTES
            || inclusion.read_once.contains(&path)
        {
            return Ok(());
        }
        inclusion.bytes_read += text.len();
        if inclusion.open.len() == MAX_INCLUDE_DEPTH {
            let message = format!("headers are nested more than {MAX_INCLUDE_DEPTH} deep");
            return Err(Diagnostic::error(span, message).with_help("does one include itself?"));
        }
        if inclusion.bytes_read > MAX_INCLUDED_BYTES {
            let message = format!("the headers come to more than {} MB", MAX_INCLUDED_BYTES >> 20);
            return Err(Diagnostic::error(span, message));
        }
        if inclusion.open.is_empty() {
            inclusion.directives.push(span);
        }
        let lexer = Lexer::new(self.arena.alloc_str(text), self.arena);
        inclusion.open.push(OpenHeader {
            path: self.arena.alloc_str(path),
            lines: LineIndex::new(text),
            offset: 0,
            span,
            outer_conditionals: file.conditionals.len(),
            includer: std::mem::replace(&mut file.lexer, lexer),
            includer_line_override: std::mem::take(&mut file.line_override),
        });
        text_errors::check_not_binary(text)
    }

    /// Whether the header at `path` has been read before, and has a guard macro that is defined.
    fn is_excluded_by_guard(&mut self, path: &str, text: &str) -> bool {
        let guards = &mut self.file.inclusion.guard_macros;
        let Some(guard) = guards.get_mut(path) else {
            guards.insert(path.to_owned(), OnceCell::new());
            return false;
        };
        let name = guard.get_or_init(|| find_guard_macro(text)).as_deref();
        name.is_some_and(|name| self.macros.contains_key(name))
    }

    /// The next token of the innermost open header, or else of the text.
    pub(super) fn next_source_token(&mut self) -> Result<Option<Token<'a>>, Diagnostic> {
        self.budget.consume_steps(1)?;
        loop {
            let token = self.file.lexer.next()?;
            let Some(header) = self.file.inclusion.open.last_mut() else { return Ok(token) };
            if let Some(token) = token {
                header.offset = token.span.start;
                return Ok(Some(Token { span: header.span, ..token }));
            }
            if self.file.conditionals.len() > header.outer_conditionals {
                return Err(Diagnostic::error(header.span, "a conditional has no `#endif`"));
            }
            self.file.lexer = std::mem::take(&mut header.includer);
            self.file.line_override = std::mem::take(&mut header.includer_line_override);
            self.file.inclusion.open.pop();
        }
    }

    /// The rest of the directive whose `#` was the last token of [`Self::next_written`].
    pub(super) fn rest_of_directive(&mut self) -> Result<Vec<Token<'a>>, Diagnostic> {
        let mut tokens = self.file.lexer.rest_of_line()?;
        if let Some(header) = self.file.inclusion.open.last() {
            tokens.iter_mut().for_each(|token| token.span = header.span);
        }
        Ok(tokens)
    }

    /// Follows `#pragma once`.
    pub(super) fn read_once(&mut self) {
        let path = self.header();
        self.file.inclusion.read_once.extend(path);
    }

    /// The path of the header that is being read.
    pub(super) fn header(&self) -> Option<&'a str> {
        self.file.inclusion.open.last().map(|header| header.path)
    }

    pub(super) fn get_include_depth(&self) -> usize {
        self.file.inclusion.open.len()
    }

    /// The line that has been reached in that header.
    pub(super) fn line_in_header(&self) -> Option<u32> {
        self.file.inclusion.open.last().map(|header| header.lines.line(header.offset))
    }

    /// Returns the line of `offset` in the header that is being read, if there is one.
    pub(super) fn get_header_line(&self, offset: u32) -> Option<u32> {
        self.file.inclusion.open.last().map(|header| header.lines.line(offset))
    }

    /// Whether the text that is being read has a conditional of its own open.
    pub(super) fn has_open_conditional(&self) -> bool {
        let outer = self.file.inclusion.open.last().map_or(0, |header| header.outer_conditionals);
        self.file.conditionals.len() > outer
    }

    /// A diagnostic that has just arisen, with its location in the header if it is in one.
    pub(super) fn locate_in_header(&self, found: Diagnostic) -> Diagnostic {
        let Some(header) = self.file.inclusion.open.last() else { return found };
        let (path, line) = (header.path, header.lines.line(header.offset));
        let message = format!("in {path}, line {line}: {}", found.message);
        Diagnostic { span: header.span, message, ..found }
    }
}
