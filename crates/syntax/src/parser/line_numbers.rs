//! Recognises the line numbers that come with code pasted from a listing.

use crate::Diagnostic;
use crate::lexer::Token;

/// How far from a line number the previous or next one is searched for.
const MAX_DISTANCE_TOKENS: usize = 200;

/// Returns an error if the syntax error at `location` is at or directly after a line number.
pub(super) fn diagnose_line_number(tokens: &[Token], location: usize) -> Option<Diagnostic> {
    let index = (location.saturating_sub(1)..=location).find(|&index| {
        let Some(number) = parse_line_number(tokens, index) else { return false };
        let mut nearby = index.saturating_sub(MAX_DISTANCE_TOKENS)..index + MAX_DISTANCE_TOKENS;
        nearby.any(|other| {
            parse_line_number(tokens, other).is_some_and(|other| other.abs_diff(number) == 1)
        })
    })?;
    let Token { text, span, .. } = tokens[index];
    Some(
        Diagnostic::error(
            span,
            format!("`{text}` is a line number, which is not part of the code"),
        )
        .with_help("remove the number at the start of each line"),
    )
}

/// Returns the value of the token at `index` if it starts a line and is not an element of a list.
fn parse_line_number(tokens: &[Token], index: usize) -> Option<u32> {
    let token = tokens.get(index).filter(|token| token.starts_line)?;
    let is_element = tokens.get(index + 1).is_some_and(|next| next.text == ",");
    token.text.trim_end_matches('.').parse().ok().filter(|_| !is_element)
}
