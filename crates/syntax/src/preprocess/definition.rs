//! Macro definitions (C11 6.10.3), checked once and kept in the form that substitution needs.

use std::cell::Cell;

use indexmap::IndexSet;

use crate::Diagnostic;
use crate::lexer::{Kind, Token};

type ParameterNames<'a> = IndexSet<&'a str, rustc_hash::FxBuildHasher>;

pub(super) struct Macro<'a> {
    /// Absent for an object-like macro.
    pub(super) parameters: Option<Parameters>,
    pub(super) body: Vec<Part<'a>>,
    pub(super) origin: Origin,
    /// The definition as written, to compare with a later one.
    pub(super) spelling: String,
    /// Whether its replacement is being rescanned.
    pub(super) is_active: Cell<bool>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Parameters {
    /// The variable arguments count as one.
    pub(super) count: usize,
    pub(super) is_variadic: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    File,
    Headers,
}

/// One element of a replacement list.
pub(super) struct Part<'a> {
    pub(super) operand: Operand<'a>,
    pub(super) follows_space: bool,
    /// It follows `#`.
    pub(super) is_stringified: bool,
    /// It follows `##`.
    pub(super) is_pasted: bool,
}

pub(super) enum Operand<'a> {
    Token(Token<'a>),
    Parameter(usize),
    /// `__VA_OPT__(...)`, which never holds another.
    Optional(Vec<Part<'a>>),
}

impl<'a> Macro<'a> {
    /// Reads what follows the name in a `#define`.
    pub(super) fn parse(tokens: &[Token<'a>], origin: Origin) -> Result<Macro<'a>, Diagnostic> {
        let mut reader = Reader { names: ParameterNames::default(), parameters: None };
        let body = match tokens {
            [open, rest @ ..] if open.text == "(" && !open.follows_space => {
                reader.parameters(open, rest)?
            }
            _ => tokens,
        };
        let body = reader.parts(body)?;
        let spelling = super::spelling(tokens);
        Ok(Macro {
            parameters: reader.parameters,
            body,
            origin,
            spelling,
            is_active: Cell::new(false),
        })
    }
}

struct Reader<'a> {
    names: ParameterNames<'a>,
    parameters: Option<Parameters>,
}

impl<'a> Reader<'a> {
    /// Reads the parameter list after `open`, and gives the tokens that follow it.
    fn parameters<'t>(
        &mut self,
        open: &Token,
        tokens: &'t [Token<'a>],
    ) -> Result<&'t [Token<'a>], Diagnostic> {
        let Some(close) = tokens.iter().position(|token| token.text == ")") else {
            return Err(Diagnostic::error(
                open.span,
                "expected `)` to end this macro's parameters",
            ));
        };
        let mut is_variadic = false;
        for parameter in tokens[..close].split(|token| token.text == ",").filter(|_| close > 0) {
            let span = parameter.first().map_or(open.span, |token| token.span);
            let name;
            (name, is_variadic) = match parameter {
                _ if is_variadic => {
                    return Err(Diagnostic::error(span, "`...` must be a macro's last parameter"));
                }
                [Token { text: "...", .. }] => ("__VA_ARGS__", true),
                [Token { kind: Kind::Word, text, .. }] => (*text, false),
                [Token { kind: Kind::Word, text, .. }, Token { text: "...", .. }] => (*text, true),
                _ => {
                    return Err(Diagnostic::error(
                        span,
                        "expected a macro's parameters: names, with `,` between",
                    ));
                }
            };
            if !self.names.insert(name) {
                return Err(Diagnostic::error(
                    span,
                    format!("this macro has two parameters named `{name}`"),
                ));
            }
        }
        self.parameters = Some(Parameters { count: self.names.len(), is_variadic });
        Ok(&tokens[close + 1..])
    }

    fn parts(&self, mut tokens: &[Token<'a>]) -> Result<Vec<Part<'a>>, Diagnostic> {
        if let Some(paste) =
            [tokens.first(), tokens.last()].into_iter().flatten().find(|end| end.text == "##")
        {
            return Err(Diagnostic::error(paste.span, "`##` needs a token on each side"));
        }
        let mut parts = Vec::new();
        let mut is_pasted = false;
        while let Some(first) = tokens.split_off_first() {
            if first.text == "##" {
                is_pasted = true;
                continue;
            }
            let is_stringified = first.text == "#" && self.parameters.is_some();
            let token =
                if is_stringified { tokens.split_off_first().unwrap_or(first) } else { first };
            let operand = self.operand(token, &mut tokens)?;
            if is_stringified && matches!(operand, Operand::Token(_)) {
                return Err(Diagnostic::error(
                    first.span,
                    "expected a parameter of the macro after `#`",
                ));
            }
            parts.push(Part {
                operand,
                follows_space: first.follows_space,
                is_stringified,
                is_pasted,
            });
            is_pasted = false;
        }
        Ok(parts)
    }

    fn operand(
        &self,
        token: &Token<'a>,
        rest: &mut &[Token<'a>],
    ) -> Result<Operand<'a>, Diagnostic> {
        if token.text != "__VA_OPT__"
            || !self.parameters.is_some_and(|parameters| parameters.is_variadic)
        {
            return Ok(self
                .names
                .get_index_of(token.text)
                .map_or(Operand::Token(*token), Operand::Parameter));
        }
        let Some(length) = crate::lexer::group_length(rest, "(", ")") else {
            return Err(Diagnostic::error(
                token.span,
                "expected tokens in parentheses after `__VA_OPT__`",
            ));
        };
        let inside = &rest[1..length - 1];
        *rest = &rest[length..];
        match inside.iter().find(|inner| inner.text == token.text) {
            Some(inner) => {
                Err(Diagnostic::error(inner.span, "one `__VA_OPT__` cannot hold another"))
            }
            None => self.parts(inside).map(Operand::Optional),
        }
    }
}
