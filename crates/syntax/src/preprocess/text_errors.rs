//! Errors for text that is not C source as it stands: binary data and unresolved merges.

use crate::lexer::{Lexer, Token};
use crate::{Diagnostic, Span};

/// Fails at the first NUL of `text`, which no text encoding but UTF-16 and UTF-32 produces.
pub(super) fn check_not_binary(text: &str) -> Result<(), Diagnostic> {
    let Some(offset) = text.find('\0') else { return Ok(()) };
    let span = Span { start: offset as u32, end: offset as u32 + 1 };
    let message = "this file has a NUL byte, so it is binary, or UTF-16 without a byte order mark";
    Err(Diagnostic::error(span, message).with_help("give the C source file, saved as UTF-8"))
}

/// Fails if `token`, which `lexer` has just returned, starts a conflict marker.
pub(super) fn check_not_conflict_marker(token: &Token, lexer: &Lexer) -> Result<(), Diagnostic> {
    const MARKER_LENGTH: usize = 7;
    if !token.starts_line || !matches!(token.text, "<<" | "==" | ">>" | "||") {
        return Ok(());
    }
    let marker = token.text[..1].repeat(MARKER_LENGTH);
    if !lexer.get_text_from_last_token().starts_with(&marker) {
        return Ok(());
    }
    let span = Span { end: token.span.start + MARKER_LENGTH as u32, ..token.span };
    Err(Diagnostic::error(span, format!("`{marker}` is a merge conflict marker"))
        .with_help("resolve the conflict, or put each side of it into one version"))
}
