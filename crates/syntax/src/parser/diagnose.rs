//! Turns the parser's "unexpected terminal" into a message in C terminology.
//!
//! Common errors are tried first. Failing those, the one most likely of the terminals that would
//! have fitted is named. Something missing is reported right after the token before it, which is
//! where it has to be typed.

use std::ops::Range;

use lalrpop_util::ParseError;

use super::terminal::standard_spelling;
use super::{Builder, Goal, Scopes, Terminal, items};
use crate::lexer::{Kind, Token};
use crate::{Diagnostic, NameRole, Span};

pub(super) fn diagnose(
    builder: &Builder,
    goal: Goal,
    range: Range<usize>,
    error: ParseError<usize, Terminal, Diagnostic>,
) -> Diagnostic {
    let (location, found, expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedToken { token: (at, found, _), expected } => {
            (at, Some(found), expected)
        }
        ParseError::UnrecognizedEof { expected, .. } => (range.end, None, expected),
        ParseError::ExtraToken { token: (at, found, _) } => (at, Some(found), Vec::new()),
        ParseError::InvalidToken { location } => (location, None, Vec::new()),
    };
    // A head is shown with its `{`, which is what comes next for the reader.
    let end = range.end + usize::from(matches!(goal, Goal::Head | Goal::HeadWithoutType));
    let tokens = &builder.tokens[range.start..end];
    let failure = Failure {
        tokens,
        at: location - range.start,
        found,
        expected,
        goal,
        scopes: builder.scopes,
    };
    super::line_numbers::diagnose_line_number(builder.tokens, location)
        .or_else(|| failure.diagnose_invalid_token())
        .or_else(|| failure.diagnose_cpp())
        .or_else(|| failure.diagnose_misplaced_name())
        .or_else(|| failure.unknown_type())
        .or_else(|| failure.diagnose_common_error())
        .unwrap_or_else(|| failure.missing())
}

struct Failure<'f> {
    tokens: &'f [Token<'f>],
    /// The index of the token that did not fit, which is past the last if the tokens ran out.
    at: usize,
    found: Option<Terminal>,
    /// The terminals that would have fitted, as the grammar spells them.
    expected: Vec<String>,
    goal: Goal,
    scopes: &'f Scopes,
}

impl Failure<'_> {
    fn diagnose_invalid_token(&self) -> Option<Diagnostic> {
        let token = self.token(0)?;
        match standard_spelling(token.text) {
            message if token.kind == Kind::Unsupported => Some(self.here(message)),
            _ if token.kind == Kind::Stray => Some(diagnose_stray_token(token)),
            "#" | "##" => Some(self.here("a directive must be at the start of its line")),
            "asm" if self.found == Some(Terminal::Invalid) || self.at == 0 => {
                Some(self.here("inline assembly is not supported"))
            }
            _ => None,
        }
    }

    fn diagnose_cpp(&self) -> Option<Diagnostic> {
        const KEYWORDS: [&str; 16] = [
            "class",
            "namespace",
            "template",
            "typename",
            "using",
            "new",
            "delete",
            "public",
            "private",
            "virtual",
            "operator",
            "try",
            "throw",
            "constexpr",
            "static_cast",
            "friend",
        ];
        let (span, construct) = (-2..=1).find_map(|offset| {
            let token = self.token(offset)?;
            let is_unknown = offset <= 0 && self.is_unknown_name(offset);
            let construct = match (token.text, self.text(offset + 1)) {
                ("::", _) => "`::`".to_owned(),
                ("extern", "\"C\"") => "`extern \"C\"`".to_owned(),
                (word, _) if is_unknown && KEYWORDS.contains(&word) => format!("`{word}`"),
                (word, "<") if is_unknown && self.starts_type(offset + 2) => {
                    format!("the template `{word}<...>`")
                }
                _ => return None,
            };
            Some((token.span, construct))
        })?;
        let help =
            "rewrite it in C; of C++, only reference parameters such as `int &x` are accepted";
        Some(
            Diagnostic::error(span, format!("{construct} is C++, and Lockstep reads C"))
                .with_help(help),
        )
    }

    /// A name where names fit, but only those of the other kind.
    fn diagnose_misplaced_name(&self) -> Option<Diagnostic> {
        let Token { text: name, span, .. } = *self.token(0)?;
        match self.found? {
            Terminal::IsType => {
                Some(self.here(format!("expected a value, but `{name}` is a type")))
            }
            Terminal::IsNotType if self.is_in_old_style_names() => Some(
                self.here("these old-style (K&R) declarations do not match the parameters")
                    .with_help("put the types inside the parentheses: `int f(int a, int b)`"),
            ),
            Terminal::IsNotType if self.at == 0 && !self.starts_declarator(1) => Some(
                self.here(format!("expected a declaration, but `{name}` is not a type"))
                    .with_help("a statement belongs in a function; a macro needs its `#define`"),
            ),
            Terminal::IsNotType if !self.scopes.is_unknown(name) && self.starts_declarator(1) => {
                Some(self.here(format!("`{name}` is not a type here")))
            }
            Terminal::IsNotType if !self.starts_declarator(1) => {
                Some(self.here(format!("expected a type, but `{name}` is not one")).with_help(
                    format!("write `int {name}` or the like, or add a `typedef` for it"),
                ))
            }
            Terminal::IsNotType if self.is_before_type() => Some(
                self.here(format!("unknown word `{name}` before a type"))
                    .with_help(format!("if it is a macro, add its `#define {name}` above"))
                    .with_missing(name, NameRole::Specifier),
            ),
            Terminal::IsNotType => Some(unknown_type(name, span, self.scopes)),
            _ => None,
        }
    }

    /// Whether a type follows, as in `API int f()` or `API status_t f()`.
    fn is_before_type(&self) -> bool {
        let terminal = |offset| self.token(offset).map(Terminal::of);
        match terminal(1) {
            Some(Terminal::Name) => matches!(terminal(2), Some(Terminal::Name | Terminal::Star)),
            next => next
                .is_some_and(|terminal| terminal == Terminal::TypeKeyword || terminal.takes_tag()),
        }
    }

    /// An undeclared name that was read as an expression, but is used as a type: `T x`, `(T *)` or
    /// `(T)x`.
    fn unknown_type(&self) -> Option<Diagnostic> {
        let stars = (1..).take_while(|&back| self.text(-back) == "*").count() as isize;
        let offset = match self.found? {
            Terminal::CloseParenthesis | Terminal::Modifier if stars > 0 => -1 - stars,
            Terminal::Name | Terminal::Modifier
                if self.is_on_same_line() && self.text(-1) != ")" =>
            {
                -1
            }
            Terminal::Name | Terminal::Literal | Terminal::OpenBrace
                if self.is_after_cast_shape() =>
            {
                -2
            }
            _ => return None,
        };
        let is_operand = self.expects("?") || self.expects("literal");
        let starts_something =
            is_operand && matches!(self.text(offset - 1), "(" | ";" | "{" | "}" | ":");
        let token =
            self.token(offset).filter(|_| starts_something && self.is_unknown_name(offset))?;
        Some(unknown_type(token.text, token.span, self.scopes))
    }

    fn diagnose_common_error(&self) -> Option<Diagnostic> {
        let is_head = matches!(self.goal, Goal::Head | Goal::HeadWithoutType);
        Some(match self.found {
            Some(Terminal::Else) if self.expects("if") => self
                .here("this `else` has no `if` before it")
                .with_help("look for missing braces before it, or a `;` after `if (...)`"),
            Some(Terminal::Semicolon) if is_head && self.text(1) == "{" => self
                .here("a function's head takes no `;` before its body")
                .with_help("remove the `;`"),
            Some(Terminal::OpenBrace) if self.expects("asm") && self.text(-1) == ")" => self
                .here("a function cannot be defined inside another")
                .with_help("move it out, or close the function before it with `}`"),
            Some(Terminal::OpenBrace) if self.expects(";") && self.text(-1) == ")" => self
                .missing_semicolon()
                .with_help("before a block, only `if`, `for`, `while` and `switch` take `(...)`"),
            Some(Terminal::Name) if is_head && self.is_unknown_name(-1) && self.text(1) == "(" => {
                let Token { text, span, .. } = *self.token(-1)?;
                Diagnostic::error(span, format!("unknown word `{text}` before a function's name"))
                    .with_help(format!("if it is a macro, add its `#define {text}` above"))
                    .with_missing(text, NameRole::Specifier)
            }
            Some(found) if found.starts_specifiers() && self.expects("if") => self
                .here("expected a statement, but this is a declaration")
                .with_help("put braces around the declaration and the statements that use it"),
            Some(Terminal::Name)
                if self.is_on_same_line() && matches!(self.text(0), "and" | "or" | "xor") =>
            {
                self.here(format!(
                    "`{}` is an operator only after `#include <iso646.h>`",
                    self.text(0)
                ))
            }
            _ if self.at == 0 && self.goal != Goal::Expression => self
                .here("expected a declaration or a function")
                .with_help("statements belong inside a function"),
            _ => return None,
        })
    }

    fn missing(&self) -> Diagnostic {
        let closer = [")", "]", "}", ":"].into_iter().find(|closer| self.expects(closer));
        let may_start_name = self.expects("name") && self.text(-1) != "}";
        let is_keyword =
            self.token(0).is_some_and(|token| token.kind == Kind::Word) && self.is_on_same_line();
        let ends_here = self.text(0) == "}" || !self.is_on_same_line();
        let what = if self.expects("if") {
            return self.here(format!("expected a statement before `{}`", self.text(0)));
        } else if self.expects("literal") && !(self.expects(";") && ends_here) {
            "an expression".to_owned()
        } else if self.expects("type keyword") && !self.expects("(") {
            "a type".to_owned()
        } else if may_start_name
            && !self.expects("literal")
            && !(self.expects("type keyword") && closer.is_some())
        {
            if is_keyword {
                return self.here(format!("expected a name, but `{}` is a keyword", self.text(0)));
            }
            "a name".to_owned()
        } else if self.expects(";")
            || (self.goal == Goal::Head && closer.is_none() && self.is_head_unfinished())
        {
            return self.missing_semicolon();
        } else if let Some(closer) = closer {
            let starts_element = matches!(
                self.found,
                Some(Terminal::Name | Terminal::Literal | Terminal::TypeKeyword)
            );
            let is_list = self.expects(",")
                && starts_element
                && (closer == "}" || (closer == ")" && !ends_here));
            if is_list { format!("`,` or `{closer}`") } else { format!("`{closer}`") }
        } else if self.goal == Goal::Expression && self.found.is_some() && self.expects("?") {
            "an operator".to_owned()
        } else if matches!(self.goal, Goal::Head | Goal::HeadWithoutType)
            && self.expects("[")
            && !self.expects(",")
        {
            "`{`".to_owned()
        } else {
            let symbol =
                [",", "while", "=", "(", "{"].into_iter().find(|symbol| self.expects(symbol));
            let Some(symbol) = symbol else {
                return self.here(format!("`{}` is not expected here", self.text(0)));
            };
            format!("`{symbol}`")
        };
        match self.token(-1) {
            Some(previous) => Diagnostic::error(
                after(previous),
                format!("expected {what} after {}", quote(previous)),
            ),
            None => self.here(format!("expected {what}")),
        }
    }

    fn missing_semicolon(&self) -> Diagnostic {
        if matches!(self.text(0), ")" | "]") {
            return self.here(format!("expected `;` before `{}`", self.text(0)));
        }
        let length = (1..)
            .take_while(|&back| !matches!(self.text(-back), "" | ";" | "{" | "}"))
            .count() as isize;
        let is_declaration = self.goal != Goal::Body || length == 0 || self.starts_type(-length);
        let what = if is_declaration { "declaration" } else { "statement" };
        Diagnostic::error(
            self.token(-1).map(after).unwrap_or_default(),
            format!("expected `;` after this {what}"),
        )
    }

    /// Whether what was taken for a function's head is a declaration that lacks its `;`, and then
    /// the real head.
    fn is_head_unfinished(&self) -> bool {
        self.expects("[") && (self.starts_type(0) || self.text(0) == ",")
    }

    fn is_in_old_style_names(&self) -> bool {
        let close = self.tokens[self.at..].iter().position(|token| token.text == ")");
        close.is_some_and(|close| {
            items::old_style_declarations(self.tokens, self.at + close).is_some()
        })
    }

    /// Whether the tokens before are `(name)`, and no call.
    fn is_after_cast_shape(&self) -> bool {
        let is_call = self.token(-4).is_some_and(|callee| Terminal::of(callee) == Terminal::Name);
        self.text(-3) == "(" && self.text(-1) == ")" && !is_call && self.is_on_same_line()
    }

    fn starts_type(&self, offset: isize) -> bool {
        self.token(offset).is_some_and(|token| {
            Terminal::of(token).starts_specifiers() || self.scopes.is_type(token.text)
        })
    }

    fn starts_declarator(&self, offset: isize) -> bool {
        self.token(offset)
            .is_some_and(|token| token.kind == Kind::Word || matches!(token.text, "*" | "&"))
            || (self.text(offset) == "(" && self.text(offset + 1) == "*")
    }

    fn is_unknown_name(&self, offset: isize) -> bool {
        self.token(offset).is_some_and(|token| {
            Terminal::of(token) == Terminal::Name && self.scopes.is_unknown(token.text)
        })
    }

    fn is_on_same_line(&self) -> bool {
        self.token(0).is_some_and(|token| !token.starts_line)
    }

    fn expects(&self, terminal: &str) -> bool {
        self.expected.iter().any(|quoted| quoted.trim_matches('"') == terminal)
    }

    /// The token at `offset` from the one that did not fit.
    fn token(&self, offset: isize) -> Option<&Token<'_>> {
        self.tokens.get(self.at.checked_add_signed(offset)?)
    }

    fn text(&self, offset: isize) -> &str {
        self.token(offset).map_or("", |token| token.text)
    }

    fn here(&self, message: impl Into<String>) -> Diagnostic {
        let span = self.token(0).map(|token| token.span).or_else(|| self.token(-1).map(after));
        Diagnostic::error(span.unwrap_or_default(), message)
    }
}

/// The empty span at the end of `token`.
pub(super) fn after(token: &Token) -> Span {
    Span { start: token.span.end, end: token.span.end }
}

pub(super) fn unknown_type(name: &str, span: Span, scopes: &Scopes) -> Diagnostic {
    let help = match scopes.keyword_of_tag(name) {
        Some(keyword) => {
            format!("write `{keyword} {name}`, or add `typedef {keyword} {name} {name};` above")
        }
        None if let Some(ty) = infer_conventional_type(name) => {
            format!("declare it above, as in `typedef {ty} {name};`")
        }
        None => format!(
            "declare it above, as in `typedef int {name};` or `typedef struct {{ ... }} {name};`"
        ),
    };
    Diagnostic::error(span, format!("unknown type name `{name}`"))
        .with_help(help)
        .with_missing(name, NameRole::Type(infer_conventional_type(name)))
}

/// What a name such as `u32`, `Sint16` or `DWORD` stands for in most projects.
fn infer_conventional_type(name: &str) -> Option<String> {
    let name = name.trim_start_matches('_').to_ascii_lowercase();
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    Some(match (stem, &name[stem.len()..]) {
        ("u" | "uint" | "guint", bits @ ("8" | "16" | "32" | "64")) => format!("uint{bits}_t"),
        ("s" | "i" | "int" | "sint" | "gint", bits @ ("8" | "16" | "32" | "64")) => {
            format!("int{bits}_t")
        }
        ("byte" | "uchar", "") => "uint8_t".into(),
        ("word", "") => "uint16_t".into(),
        ("dword", "") => "uint32_t".into(),
        ("f" | "float", "32") => "float".into(),
        ("f" | "float", "64") | ("real", "") => "double".into(),
        _ => return None,
    })
}

/// The error for a [`Kind::Stray`] token. Most come from a slide, a PDF or a word processor.
pub(crate) fn diagnose_stray_token(token: &Token) -> Diagnostic {
    let character =
        token.text.trim_start_matches(['L', 'u', 'U', '8']).chars().next().unwrap_or_default();
    let (name, replacement) = match character {
        '"' => return Diagnostic::error(token.span, "this string has no closing `\"` on its line"),
        '\'' => {
            return Diagnostic::error(
                token.span,
                "this character constant has no closing `'` on its line",
            );
        }
        '`' => {
            return Diagnostic::error(token.span, "a backtick has no meaning in C")
                .with_help("remove any Markdown fence from around the code");
        }
        '“' | '”' | '„' | '‟' | '″' => ("a curly quote", "\""),
        '‘' | '’' | '‚' | '′' | '´' => ("a curly quote", "'"),
        '−' => ("a Unicode minus sign", "-"),
        '‐' | '‑' | '‒' | '–' | '—' | '―' => ("a dash", "-"),
        '×' | '∗' | '·' | '⋅' => ("a multiplication sign", "*"),
        '÷' | '∕' | '⁄' => ("a division sign", "/"),
        '≤' | '⩽' => ("a less-or-equal sign", "<="),
        '≥' | '⩾' => ("a greater-or-equal sign", ">="),
        '≠' => ("a not-equal sign", "!="),
        '→' => ("an arrow", "->"),
        '←' | '≔' => ("an assignment sign", "="),
        '¬' => ("a not sign", "!"),
        '∧' => ("an and sign", "&&"),
        '∨' => ("an or sign", "||"),
        '˜' | '∼' => ("a Unicode tilde", "~"),
        '…' => ("an ellipsis", "..."),
        '\u{37e}' => ("a Greek question mark", ";"),
        '！'..='～' => {
            let ascii = char::from((u32::from(character) - 0xfee0) as u8);
            return confusable_error(
                token.span,
                character,
                "a full-width character",
                &ascii.to_string(),
            );
        }
        _ if character.is_ascii_graphic() => {
            return Diagnostic::error(token.span, format!("stray `{character}`"));
        }
        _ => {
            let (escaped, code) = (character.escape_debug(), u32::from(character));
            return Diagnostic::error(
                token.span,
                format!("the character `{escaped}` (U+{code:04X}) has no meaning in C"),
            );
        }
    };
    confusable_error(token.span, character, name, replacement)
}

fn confusable_error(span: Span, character: char, name: &str, replacement: &str) -> Diagnostic {
    let code = u32::from(character);
    Diagnostic::error(
        span,
        format!("`{character}` is {name} (U+{code:04X}), where C needs `{replacement}`"),
    )
    .with_help(format!("replace it with `{replacement}`"))
}

fn quote(token: &Token) -> String {
    if token.kind == Kind::String { "this string".to_owned() } else { format!("`{}`", token.text) }
}
