//! What can be told of a file from its brackets alone: where each top-level item ends, and what it
//! declares.
//!
//! None of this needs to know the typedef names, so it holds for items that cannot be parsed.

use std::ops::Range;

use super::scopes::{Meaning, Namespace};
use super::{Terminal, diagnose};
use crate::lexer::{Kind, Token, group_length};
use crate::{Diagnostic, LineIndex, Span};

/// The tokens of one top-level item.
pub(super) struct Extent {
    pub(super) tokens: Range<usize>,
    /// The `{` of its body, if it is a function definition.
    pub(super) body: Option<usize>,
    pub(super) has_initializer: bool,
}

/// Returns the range in `tokens` of each top-level item, and the names and tags that it declares.
pub(crate) fn outline_items<'a>(tokens: &[Token<'a>]) -> Vec<(Range<usize>, Vec<&'a str>)> {
    // The spans hold the original indices while the attributes are removed.
    let with_index = |(token, start): (&Token<'a>, u32)| Token {
        span: Span { start, end: start + 1 },
        ..*token
    };
    let mut tokens: Vec<_> = tokens.iter().zip(0..).map(with_index).collect();
    if super::attributes::extract_attributes(&mut tokens).is_err() {
        return Vec::new();
    }
    let mut item_start = 0;
    let outline = |extent: Extent| {
        let head = &tokens[extent.tokens.start..extent.body.unwrap_or(extent.tokens.end)];
        let names = apparent_names(head).into_iter().map(|(index, _)| head[index].text);
        let end = tokens[extent.tokens.end - 1].span.end as usize;
        (std::mem::replace(&mut item_start, end)..end, names.collect())
    };
    split(&tokens).into_iter().map(outline).collect()
}

/// Cuts a file with balanced braces into items, and drops stray semicolons.
pub(super) fn split(tokens: &[Token]) -> Vec<Extent> {
    let mut extents = Vec::new();
    let mut start = 0;
    while let Some(first) = tokens.get(start) {
        let extent = item_at(tokens, start);
        start = extent.tokens.end;
        if first.text != ";" || extent.tokens.len() > 1 {
            extents.push(extent);
        }
    }
    extents
}

fn item_at(tokens: &[Token], start: usize) -> Extent {
    let mut has_initializer = false;
    let mut open_parentheses = Vec::new();
    let mut last_closed = start;
    let mut index = start;
    while let Some(token) = tokens.get(index) {
        let (before, after) = (&tokens[start..index], &tokens[index + 1..]);
        match token.text {
            "(" => open_parentheses.push(index),
            ")" => {
                last_closed = open_parentheses.pop().unwrap_or(start);
                if open_parentheses.is_empty() {
                    index += old_style_declarations(tokens, index).unwrap_or(0);
                }
            }
            "=" if open_parentheses.is_empty() => has_initializer = true,
            // No item starts with `{`, so in `int f(void); {` the error is the semicolon.
            ";" if after.first().is_none_or(|next| next.text != "{") => {
                return Extent { tokens: start..index + 1, body: None, has_initializer };
            }
            "{" => {
                let end = index + group_length(&tokens[index..], "{", "}").unwrap_or(1);
                // Unlike a compound literal, a function is recognised even after an initialiser
                // that lacks its `;`.
                let follows_call = ends_with(before, Terminal::CloseParenthesis)
                    && ends_with(&tokens[start..last_closed], Terminal::Name);
                let is_inner = has_initializer || ends_with(before, Terminal::OpenParenthesis);
                if definition_keyword(before).is_none() && (follows_call || !is_inner) {
                    return Extent { tokens: start..end, body: Some(index), has_initializer };
                }
                index = end - 1;
            }
            _ => {}
        }
        index += 1;
    }
    Extent { tokens: start..tokens.len(), body: None, has_initializer }
}

/// If the `)` at `close` ends the names of `f(a, b) int a, b; {`, the number of tokens between it
/// and the `{`.
pub(super) fn old_style_declarations(tokens: &[Token], close: usize) -> Option<usize> {
    /// Keeps the search linear in a file that has the pattern's start many times.
    const MAX_LOOKAHEAD_TOKENS: usize = 512;
    let [.., separator, name] = &tokens[..close] else { return None };
    let after = &tokens[close + 1..];
    let first = Terminal::of(after.first()?);
    let is_name_list = matches!(separator.text, "(" | ",") && Terminal::of(name) == Terminal::Name;
    if !is_name_list || !(first.starts_specifiers() || first == Terminal::Name) {
        return None;
    }
    let length = after.iter().take(MAX_LOOKAHEAD_TOKENS).position(|token| token.text == "{")?;
    ends_with(&after[..length], Terminal::Semicolon).then_some(length)
}

/// The `struct`, `union` or `enum` whose definition a `{` after `before` would start.
fn definition_keyword(before: &[Token]) -> Option<Terminal> {
    let untagged =
        if ends_with(before, Terminal::Name) { &before[..before.len() - 1] } else { before };
    untagged.last().map(Terminal::of).filter(|keyword| keyword.takes_tag())
}

fn ends_with(tokens: &[Token], terminal: Terminal) -> bool {
    tokens.last().map(Terminal::of) == Some(terminal)
}

/// The index of each name that a declaration or a function's head appears to declare at file scope.
pub(super) fn apparent_names(tokens: &[Token]) -> Vec<(usize, Namespace)> {
    #[derive(Clone, Copy, PartialEq)]
    enum NameContext {
        Declarator,
        Enumerators,
        Elsewhere,
    }
    let is_typedef = tokens.iter().any(|token| token.text == "typedef");
    let mut names = Vec::new();
    let mut brackets = Vec::new();
    let mut is_in_initializer = false;
    for (index, token) in tokens.iter().enumerate() {
        let (before, next) =
            (&tokens[..index], tokens.get(index + 1).map_or(";", |next| next.text));
        let context = brackets.last().copied().unwrap_or(NameContext::Declarator);
        match Terminal::of(token) {
            Terminal::OpenParenthesis if next == "*" || !ends_with(before, Terminal::Name) => {
                let is_parameter_list = ends_with(before, Terminal::CloseParenthesis);
                brackets.push(if context == NameContext::Declarator && !is_parameter_list {
                    context
                } else {
                    NameContext::Elsewhere
                });
            }
            Terminal::OpenBrace if definition_keyword(before) == Some(Terminal::Enum) => {
                brackets.push(NameContext::Enumerators)
            }
            Terminal::OpenParenthesis | Terminal::OpenBracket | Terminal::OpenBrace => {
                brackets.push(NameContext::Elsewhere)
            }
            Terminal::CloseParenthesis | Terminal::CloseBracket | Terminal::CloseBrace => {
                _ = brackets.pop()
            }
            Terminal::Assign if brackets.is_empty() => is_in_initializer = true,
            Terminal::Comma if brackets.is_empty() => is_in_initializer = false,
            terminal if terminal.starts_specifiers() && brackets.is_empty() => {
                is_in_initializer = false
            }
            Terminal::Name
                if before.last().is_some_and(|keyword| Terminal::of(keyword).takes_tag()) =>
            {
                names.extend((next == "{").then_some((index, Namespace::Tags)));
            }
            Terminal::Name if context == NameContext::Enumerators => {
                let is_first =
                    ends_with(before, Terminal::OpenBrace) || ends_with(before, Terminal::Comma);
                names.extend(is_first.then_some((index, Namespace::Ordinary(Meaning::Value))));
            }
            Terminal::Name
                if context == NameContext::Declarator
                    && !is_in_initializer
                    && is_declared(tokens, index) =>
            {
                names.push((
                    index,
                    Namespace::Ordinary(if is_typedef { Meaning::Type } else { Meaning::Value }),
                ));
            }
            _ => {}
        }
    }
    names
}

/// Whether the name at `index`, outside parameter lists and initialisers, is a declarator's and not
/// a type's.
fn is_declared(tokens: &[Token], index: usize) -> bool {
    let text = |index: usize| tokens.get(index).map_or(";", |token| token.text);
    match text(index + 1) {
        "(" => text(index + 2) != "*",
        "[" | ")" | "=" | "," | ";" => true,
        // A name between a type and another word may be followed by an unknown macro, or by a
        // missing `;`.
        _ => {
            tokens[index + 1].kind == Kind::Word
                && (ends_with(&tokens[..index], Terminal::TypeKeyword)
                    || ends_with(&tokens[..index], Terminal::Star))
        }
    }
}

/// Fails unless every brace has a match, since nothing else tells where a function ends.
pub(super) fn check_braces(text: &str, tokens: &[Token]) -> Result<(), Diagnostic> {
    let mut open = Vec::new();
    let mut pairs = Vec::new();
    for token in tokens {
        match token.text {
            "{" => open.push(token),
            "}" => match open.pop() {
                Some(opening) => pairs.push((opening, token)),
                None => {
                    return Err(find_brace_error_cause(
                        tokens,
                        Diagnostic::error(token.span, "this `}` has no `{` before it"),
                    ));
                }
            },
            _ => {}
        }
    }
    let Some(&outermost) = open.first() else { return Ok(()) };

    // The brace that the author left open is most likely the first to be closed by one further
    // left.
    let lines = LineIndex::new(text);
    let indent = |token: &Token| {
        lines
            .line_text(lines.line(token.span.start))
            .chars()
            .take_while(|character| character.is_whitespace())
            .count()
    };
    let misaligned = pairs.iter().find(|(opening, closing)| {
        opening.span > outermost.span && closing.starts_line && indent(closing) < indent(opening)
    });
    let unclosed_brace = misaligned.map_or(outermost, |&(opening, _)| opening);
    Err(find_brace_error_cause(
        tokens,
        Diagnostic::error(unclosed_brace.span, "this `{` is never closed")
            .with_help("add the missing `}`"),
    ))
}

/// An unclosed quote takes the rest of its line, so one that has taken a brace is the real cause of
/// `error`.
fn find_brace_error_cause(tokens: &[Token], error: Diagnostic) -> Diagnostic {
    let unclosed_literal =
        tokens.iter().find(|token| token.kind == Kind::Stray && token.text.contains(['{', '}']));
    unclosed_literal.map_or(error, diagnose::diagnose_stray_token)
}
