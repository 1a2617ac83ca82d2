//! The preprocessor (C11 6.10): directives here, and headers, pragmas, macro expansion and `#if`
//! arithmetic in the modules below.
//!
//! Any error invalidates the whole file, since what follows it could mean anything.

mod computed;
mod condition;
mod definition;
mod expand;
mod guard;
mod guess_log;
mod include;
mod pragma;
mod standard;
mod text_errors;

use std::rc::Rc;

use lockstep_budget::Budget;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::MAX_NESTING;
use crate::headers::IncludedHeaders;
use crate::lexer::{Arena, Kind, Lexer, Token};
use crate::{Diagnostic, HeaderGuess, LineIndex, MAX_FILE_BYTES, Span};
use computed::LineOverride;
use definition::{Macro, Origin};
use expand::Expansion;
use guess_log::GuessLog;
use include::Inclusion;
pub use include::{Environment, FindHeader, Include};
use pragma::PragmaState;
pub(crate) use standard::expand_implicit_constant;

/// Turns text into the tokens that the parser reads. Its macros last from one text to the next.
pub(crate) struct Preprocessor<'a> {
    arena: &'a Arena,
    find_header: Option<FindHeader<'a>>,
    pub(crate) budget: Budget<'a>,
    macros: FxHashMap<&'a str, Rc<Macro<'a>>>,
    /// Names that no longer mean what the headers say, because the file has undefined or declared
    /// them.
    undefined: FxHashSet<&'a str>,
    /// Names of which it is not known whether or how gcc defines them.
    ambiguous: FxHashSet<&'a str>,
    /// A cache of the names that no built-in header defines.
    nonstandard_names: FxHashSet<&'a str>,
    included: IncludedHeaders,
    /// Whether `NDEBUG` was defined at the last `#include <assert.h>`, if there was one.
    are_asserts_disabled: Option<bool>,
    pragmas: PragmaState<'a>,
    counter: u32,
    warnings: Vec<Diagnostic>,
    file: File<'a>,
}

/// The state of one text.
#[derive(Default)]
struct File<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    lines: Option<LineIndex>,
    line_override: LineOverride<'a>,
    guess_log: GuessLog<'a>,
    /// The guesses in the condition that is being read.
    condition_guesses: Vec<HeaderGuess>,
    conditionals: Vec<Conditional>,
    expansion: Expansion<'a>,
    inclusion: Inclusion<'a>,
    output: Vec<Token<'a>>,
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    span: Span,
    state: Group,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Taken,
    /// Skipped, and a later group may be taken.
    Waiting,
    /// Skipped, as all later groups will be.
    Finished,
}

impl<'a> Preprocessor<'a> {
    pub(crate) fn new(arena: &'a Arena, environment: Environment<'a>) -> Preprocessor<'a> {
        Preprocessor {
            arena,
            find_header: environment.find_header,
            budget: environment.budget.cloned().unwrap_or_else(|| Budget::new(u64::MAX)),
            macros: FxHashMap::default(),
            undefined: FxHashSet::default(),
            ambiguous: FxHashSet::default(),
            nonstandard_names: FxHashSet::default(),
            included: IncludedHeaders::default(),
            are_asserts_disabled: None,
            pragmas: PragmaState::default(),
            counter: 0,
            warnings: Vec::new(),
            file: File::default(),
        }
    }

    pub(crate) fn run(&mut self, text: &'a str) -> Result<Vec<Token<'a>>, Diagnostic> {
        if text.len() > MAX_FILE_BYTES {
            let message =
                format!("this file is larger than the limit of {} MB", MAX_FILE_BYTES >> 20);
            return Err(Diagnostic::error(Span::default(), message));
        }
        text_errors::check_not_binary(text)?;
        self.file = File { text, lexer: Lexer::new(text, self.arena), ..File::default() };
        self.read_to_end().map_err(|error| self.locate_in_header(error))
    }

    fn read_to_end(&mut self) -> Result<Vec<Token<'a>>, Diagnostic> {
        while let Some(token) = self.next_expanded()? {
            if token.text == "_Pragma" {
                self.execute_pragma_operator(token)?;
            } else {
                let max_member_alignment = self.pragmas.max_member_alignment;
                self.file.output.push(Token { max_member_alignment, ..token });
            }
        }
        match self.file.conditionals.last() {
            Some(open) => Err(Diagnostic::error(open.span, "this conditional has no `#endif`")),
            None => Ok(std::mem::take(&mut self.file.output)),
        }
    }

    pub(crate) fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }

    /// The directives of the last text that brought in a header of the user's.
    pub(crate) fn take_includes(&mut self) -> (Vec<Span>, bool) {
        (
            std::mem::take(&mut self.file.inclusion.directives),
            self.file.inclusion.lacks_declarations,
        )
    }

    fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(self.locate_in_header(warning));
    }

    /// The next token of the text that is in no directive and no skipped group.
    #[inline(never)]
    fn next_in_file(&mut self) -> Result<Option<Token<'a>>, Diagnostic> {
        while let Some(token) = self.next_source_token()? {
            if token.starts_line && token.text == "#" {
                let line = self.rest_of_directive()?;
                let Some((name, operands)) = line.split_first() else { continue };
                if matches!(name.text, "if" | "ifdef" | "ifndef") {
                    self.file.guess_log.open_conditional(self.file.output.len());
                }
                self.file.guess_log.record_source(&[token]);
                self.file.guess_log.record_source(&line);
                self.directive(name, operands, token.span.to(name.span))?;
                continue;
            }
            self.file.guess_log.record_source(&[token]);
            if !self.is_skipping() {
                text_errors::check_not_conflict_marker(&token, &self.file.lexer)?;
                return Ok(Some(token));
            }
        }
        Ok(None)
    }

    fn is_skipping(&self) -> bool {
        self.file.conditionals.last().is_some_and(|open| open.state != Group::Taken)
    }

    fn directive(
        &mut self,
        name: &Token<'a>,
        operands: &[Token<'a>],
        span: Span,
    ) -> Result<(), Diagnostic> {
        let line_span = operands.last().map_or(span, |last| span.to(last.span));
        match name.text {
            "if" | "ifdef" | "ifndef" => {
                if self.file.conditionals.len() == MAX_NESTING as usize {
                    let message = format!("conditionals are nested more than {MAX_NESTING} deep");
                    return Err(Diagnostic::error(span, message));
                }
                let state = if self.is_skipping() {
                    Group::Finished
                } else {
                    self.test(name.text, operands, span)?
                };
                self.file.conditionals.push(Conditional { span, state, has_else: false });
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                self.next_group(name.text, operands, span)?
            }
            _ if self.is_skipping() => {}
            "define" => self.define(macro_name(operands, span)?, &operands[1..])?,
            "undef" => {
                let name = macro_name(operands, span)?.text;
                self.macros.remove(name);
                self.ambiguous.remove(name);
                self.undefined.insert(name);
                self.file.guess_log.record_undef(name);
            }
            "include" | "include_next" => self.include(name.text, operands, line_span)?,
            "error" => {
                return Err(Diagnostic::error(
                    line_span,
                    format!("#error {}", spelling(operands)).trim_end(),
                ));
            }
            "warning" => self
                .warn(Diagnostic::warning(line_span, format!("#warning {}", spelling(operands)))),
            "pragma" => self.execute_pragma(operands, line_span)?,
            "line" => {
                let operands = self.expand_all(operands, span)?;
                self.set_line(&operands, line_span)?;
            }
            // The line markers in the output of `gcc -E`.
            _ if name.kind == Kind::Number => {
                self.set_line(&[&[*name], operands].concat(), line_span)?
            }
            "ident" | "sccs" => {}
            other => {
                return Err(Diagnostic::error(
                    span,
                    format!("`#{other}` is not a preprocessor directive"),
                ));
            }
        }
        Ok(())
    }

    fn next_group(
        &mut self,
        directive: &str,
        operands: &[Token<'a>],
        span: Span,
    ) -> Result<(), Diagnostic> {
        let is_own = self.has_open_conditional();
        let Some(open) = self.file.conditionals.pop_if(|_| is_own) else {
            return Err(Diagnostic::error(span, format!("this `#{directive}` has no `#if`")));
        };
        let state = match (directive, open.state) {
            ("endif", _) => {
                self.file.guess_log.close_conditional(self.file.output.len());
                return Ok(());
            }
            _ if open.has_else => {
                return Err(Diagnostic::error(
                    span,
                    format!("this `#{directive}` follows `#else`"),
                ));
            }
            (_, Group::Taken | Group::Finished) => Group::Finished,
            (_, Group::Waiting) => self.test(directive, operands, span)?,
        };
        self.file.conditionals.push(Conditional { state, has_else: directive == "else", ..open });
        Ok(())
    }

    fn test(
        &mut self,
        directive: &str,
        operands: &[Token<'a>],
        span: Span,
    ) -> Result<Group, Diagnostic> {
        let holds = match directive {
            "ifdef" | "elifdef" | "ifndef" | "elifndef" => {
                let (is_defined, guess) = self.test_definedness(macro_name(operands, span)?)?;
                self.file.guess_log.record_guesses(guess);
                is_defined != directive.ends_with("ndef")
            }
            "else" => true,
            _ => self.condition_holds(operands, span)?,
        };
        Ok(if holds { Group::Taken } else { Group::Waiting })
    }

    fn is_defined(&self, name: &str) -> bool {
        self.macros.get(name).is_some_and(|definition| definition.origin == Origin::File)
            || (!self.undefined.contains(name)
                && (computed::is_computed_macro(name) || self.included.find_macro(name).is_some()))
    }

    fn define(&mut self, name: &Token<'a>, rest: &[Token<'a>]) -> Result<(), Diagnostic> {
        if let Some(backslash) = rest.last().filter(|last| last.text == "\\") {
            let message = "this `\\` does not continue the line, because a comment or a non-ASCII space follows it";
            return Err(Diagnostic::error(backslash.span, message)
                .with_help("make it the last character of its line"));
        }
        self.ambiguous.remove(name.text);
        let definition = Rc::new(Macro::parse(rest, Origin::File)?);
        if let Some(earlier) = self.macros.insert(name.text, Rc::clone(&definition))
            && earlier.origin == Origin::File
            && earlier.spelling != definition.spelling
        {
            self.warn(Diagnostic::warning(
                name.span,
                format!("the macro `{}` is redefined", name.text),
            ));
        }
        Ok(())
    }

    /// Returns a token in place of `source`, which makes its item invalid with `message`.
    fn create_unsupported_token(&self, source: &Token<'a>, message: &str) -> Token<'a> {
        let text = self.arena.alloc_str(message);
        Token { kind: Kind::Unsupported, text, is_respelled: true, ..*source }
    }

    /// Lexes one line that is not in the user's text, as if it all stood at `span`.
    fn tokenize(&self, text: &'a str, span: Span) -> Result<Vec<Token<'a>>, Diagnostic> {
        let mut lexer = Lexer::new(text, self.arena);
        std::iter::from_fn(|| lexer.next().transpose())
            .map(|token| {
                token
                    .map(|token| Token { span, ..token })
                    .map_err(|error| Diagnostic { span, ..error })
            })
            .collect()
    }
}

fn macro_name<'t, 'a>(
    operands: &'t [Token<'a>],
    directive: Span,
) -> Result<&'t Token<'a>, Diagnostic> {
    match operands.first() {
        Some(name) if name.kind == Kind::Word && name.text != "defined" => Ok(name),
        other => Err(Diagnostic::error(
            other.map_or(directive, |token| token.span),
            "expected the name of a macro",
        )),
    }
}

/// The tokens as text, with one space wherever the source has any.
fn spelling(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}
