//! Function definitions in the style of K&R (C11 6.9.1p6), rewritten as prototypes before parsing.
//!
//! `f(a, b) char *b; {` becomes `f(int a, char *b) {`. Each token keeps its span.

use super::Terminal;
use super::items::old_style_declarations;
use crate::lexer::{Kind, Token};

/// Rewrites each old-style head at file scope. One that is malformed is left for the parser to reject.
pub(super) fn rewrite_heads(tokens: &mut Vec<Token>) {
    let (mut rewritten, mut copied_count) = (Vec::new(), 0);
    let (mut brace_depth, mut open, mut index) = (0, 0, 0);
    while let Some(token) = tokens.get(index) {
        match token.text {
            "{" => brace_depth += 1,
            "}" => brace_depth -= 1,
            "(" => open = index,
            ")" if brace_depth == 0
                && open >= copied_count
                && let Some(length) = old_style_declarations(tokens, index)
                && let Some(parameters) =
                    merge_parameters(&tokens[open + 1..index], &tokens[index + 1..][..length]) =>
            {
                rewritten.extend_from_slice(&tokens[copied_count..=open]);
                rewritten.extend(parameters);
                rewritten.push(Token { closes_old_style_list: true, ..*token });
                index += length;
                copied_count = index + 1;
            }
            _ => {}
        }
        index += 1;
    }
    tokens.splice(..copied_count, rewritten);
}

/// The parameter list for `names`, which commas separate, with the types that `declarations` give.
fn merge_parameters<'a>(names: &[Token<'a>], declarations: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let is_name_list = names.chunks(2).all(|chunk| {
        Terminal::of(&chunk[0]) == Terminal::Name
            && chunk.get(1).is_none_or(|comma| comma.text == ",")
    });
    let find_name =
        |token: &Token| names.iter().step_by(2).position(|name| name.text == token.text);
    let mut parameters = vec![None; names.len().div_ceil(2)];
    for declaration in
        declarations.split_last().filter(|_| is_name_list)?.1.split(|token| token.text == ";")
    {
        let starts_declarator = |index: usize| {
            let is_tag = index > 0 && Terminal::of(&declaration[index - 1]).takes_tag();
            matches!(declaration[index].text, "*" | "(")
                || !is_tag && find_name(&declaration[index]).is_some()
        };
        let (specifiers, declarators) =
            declaration.split_at((0..declaration.len()).find(|&index| starts_declarator(index))?);
        let mut depth = 0;
        let is_separator = |token: &Token| {
            depth += i32::from(matches!(token.text, "(" | "["))
                - i32::from(matches!(token.text, ")" | "]"));
            depth == 0 && token.text == ","
        };
        for declarator in declarators.split(is_separator) {
            let parameter = &mut parameters[declarator.iter().find_map(find_name)?];
            if parameter.replace([specifiers, declarator].concat()).is_some() {
                return None;
            }
        }
    }
    let merged = names.chunks(2).zip(parameters).flat_map(|(chunk, parameter)| {
        let implicit_int = || vec![Token { kind: Kind::Word, text: "int", ..chunk[0] }, chunk[0]];
        parameter.unwrap_or_else(implicit_int).into_iter().chain(chunk.get(1).copied())
    });
    Some(merged.collect())
}
