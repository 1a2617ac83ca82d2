//! Attributes, taken out of the token stream before parsing.
//!
//! gcc allows them almost anywhere, which no LR(1) grammar can say. So each is kept with the
//! location of the token after it, and the innermost declarator, specifier list or definition
//! around that location claims it. Those that nothing claims, such as `fallthrough`, are on
//! statements and have no effect on meaning.

use crate::Diagnostic;
use crate::ast::Attribute;
use crate::lexer::{Kind, Token, group_length};

/// Sorted by location.
pub(super) struct Attributes(Vec<(usize, Option<Attribute>)>);

impl Attributes {
    /// Takes the attributes that lie among or next to the tokens `start..end`.
    pub(super) fn claim(&mut self, start: usize, end: usize) -> Vec<Attribute> {
        let first = self.0.partition_point(|&(location, _)| location < start);
        let nearby = self.0[first..].iter_mut().take_while(|(location, _)| *location <= end);
        nearby.filter_map(|(_, attribute)| attribute.take()).collect()
    }
}

/// Removes the attributes from `tokens`, and `__extension__` too.
pub(super) fn extract_attributes(tokens: &mut Vec<Token>) -> Result<Attributes, Diagnostic> {
    let mut attributes = Vec::new();
    let (mut read, mut retained_count) = (0, 0);
    while let [first, rest @ ..] = &tokens[read..] {
        let unclosed = || {
            Diagnostic::error(
                first.span,
                "the brackets of this attribute are missing or never closed",
            )
        };
        let (length, found) = match first.text {
            "__extension__" => (1, Vec::new()),
            "__attribute__" | "__attribute" => {
                let length = group_length(rest, "(", ")").ok_or_else(unclosed)?;
                (1 + length, parse_attributes(&rest[..length], 2))
            }
            "_Alignas" => {
                let length = group_length(rest, "(", ")").ok_or_else(unclosed)?;
                let operand: Vec<_> = rest[..length].iter().map(|token| token.text).collect();
                let arguments = vec![operand.join(" ")];
                (1 + length, vec![Attribute { arguments, ..Attribute::new("aligned", first.span) }])
            }
            "[" if rest.first().is_some_and(|next| next.text == "[") => {
                let length = group_length(&tokens[read..], "[", "]").ok_or_else(unclosed)?;
                (length, parse_bracketed_attributes(&tokens[read..read + length]))
            }
            _ => {
                tokens[retained_count] = tokens[read];
                retained_count += 1;
                (1, Vec::new())
            }
        };
        attributes.extend(found.into_iter().map(|attribute| (retained_count, Some(attribute))));
        read += length;
    }
    tokens.truncate(retained_count);
    Ok(Attributes(attributes))
}

/// Parses the attributes that are inside `outer_depth` levels of parentheses in `tokens`. A prefix
/// such as `gnu::` stays in the name.
fn parse_attributes(tokens: &[Token], outer_depth: i32) -> Vec<Attribute> {
    let mut attributes = Vec::<Attribute>::new();
    let mut depth = 0;
    for token in tokens {
        depth -= i32::from(token.text == ")");
        let name = token
            .text
            .strip_prefix("__")
            .and_then(|rest| rest.strip_suffix("__"))
            .unwrap_or(token.text);
        match attributes.last_mut() {
            Some(last) if depth > outer_depth => match last.arguments.last_mut() {
                Some(_) if token.text == "," && depth == outer_depth + 1 => {
                    last.arguments.push(String::new())
                }
                Some(argument) if argument.is_empty() => *argument += token.text,
                Some(argument) => argument.extend([" ", token.text]),
                None => last.arguments.push(token.text.to_owned()),
            },
            Some(last) if token.text == "::" || last.text.ends_with("::") => {
                last.text += name;
                last.span = token.span;
            }
            _ if token.kind == Kind::Word => attributes.push(Attribute::new(name, token.span)),
            _ => {}
        }
        depth += i32::from(token.text == "(");
    }
    attributes
}

/// Parses `[[...]]`, where gcc ignores all but its own prefixed attributes and four standard ones.
fn parse_bracketed_attributes(tokens: &[Token]) -> Vec<Attribute> {
    let mut attributes = parse_attributes(tokens, 0);
    attributes.retain_mut(|attribute| match attribute.text.strip_prefix("gnu::") {
        // Unlike `__attribute__((packed))`, it has no effect after the closing brace, so it keeps a
        // name that lowering rejects.
        Some("packed") => true,
        Some(name) => {
            attribute.text = name.to_owned();
            true
        }
        None => {
            matches!(&*attribute.text, "deprecated" | "fallthrough" | "maybe_unused" | "nodiscard")
        }
    });
    attributes
}
