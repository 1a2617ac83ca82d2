//! Macro expansion (C11 6.10.3), in the manner of gcc's cpplib.
//!
//! Replacements wait on a stack of contexts, and a macro is active while its context is on that
//! stack. A name read while its macro is active is painted and never expands. Only the expansion of
//! arguments recurses, and `#[inline(never)]` keeps all other work out of its stack frames.

use std::rc::Rc;

use super::definition::{Macro, Operand, Parameters, Part};
use super::{Preprocessor, spelling};
use crate::ast::MAX_NESTING;
use crate::lexer::{Kind, Token, first_token};
use crate::{Diagnostic, Span};

/// The most text that expansion may handle in one file, in bytes, counting a space after each
/// token.
const MAX_EXPANSION_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Expansion<'a> {
    contexts: Vec<Context<'a>>,
    /// How many of the contexts are isolated.
    depth: u32,
    expanded_bytes: usize,
    /// A macro's replacement ended in a space, which the next token takes over.
    has_pending_space: bool,
    /// Whether the tokens are those of an `#if` or `#elif`.
    pub(super) is_in_condition: bool,
}

struct Context<'a> {
    tokens: std::vec::IntoIter<Token<'a>>,
    /// The macro that was replaced. With none the context is isolated: its end looks like the end
    /// of the file.
    source: Option<Rc<Macro<'a>>>,
    /// Whether a space comes after its last token.
    ends_in_space: bool,
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        if let Some(source) = &self.source {
            source.is_active.set(false);
        }
    }
}

/// One use of a macro.
struct Invocation<'a> {
    span: Span,
    parameters: Parameters,
    /// The variable arguments are missing from the end if they were left out.
    arguments: Vec<Vec<Token<'a>>>,
    /// Each argument after expansion, once it has been needed.
    expanded: Vec<Option<Vec<Token<'a>>>>,
}

impl<'a> Preprocessor<'a> {
    /// The next token that is not the start of a macro's use.
    pub(super) fn next_expanded(&mut self) -> Result<Option<Token<'a>>, Diagnostic> {
        while let Some(mut token) = self.next_unexpanded()? {
            if token.kind != Kind::Word || token.is_painted {
                return Ok(Some(token));
            }
            if self.file.expansion.is_in_condition {
                self.check_definedness_known(&token)?;
                self.file.guess_log.record_tested_name(token.text);
            }
            let definition = match self.macros.get(token.text) {
                Some(definition) => Some(Rc::clone(definition)),
                None => self.find_standard_macro(&mut token)?,
            };
            let Some(definition) = definition else {
                return self.expand_computed_macro(token).map(Some);
            };
            if !self.file.expansion.is_in_condition {
                self.file.guess_log.record_expansion(self.file.output.len(), token.text);
            }
            if definition.parameters.is_some() && !self.is_at_parenthesis()? {
                return Ok(Some(token));
            }
            self.replace(&token, definition)?;
        }
        Ok(None)
    }

    pub(super) fn next_unexpanded(&mut self) -> Result<Option<Token<'a>>, Diagnostic> {
        let token = match self.current_context() {
            Some(context) => context.tokens.next(),
            None => self.next_in_file()?,
        };
        let has_pending_space = std::mem::take(&mut self.file.expansion.has_pending_space);
        Ok(token.map(|token| {
            let is_active = token.kind == Kind::Word
                && self.macros.get(token.text).is_some_and(|m| m.is_active.get());
            Token {
                is_painted: token.is_painted || is_active,
                follows_space: token.follows_space || has_pending_space,
                ..token
            }
        }))
    }

    /// Expands `tokens` as if they were all that is left of the file.
    pub(super) fn expand_all(
        &mut self,
        tokens: &[Token<'a>],
        span: Span,
    ) -> Result<Vec<Token<'a>>, Diagnostic> {
        self.read_isolated(tokens, span, Self::next_expanded)
    }

    /// Collects what `next` gives when `tokens` are all that is left of the file.
    pub(super) fn read_isolated(
        &mut self,
        tokens: &[Token<'a>],
        span: Span,
        next: fn(&mut Self) -> Result<Option<Token<'a>>, Diagnostic>,
    ) -> Result<Vec<Token<'a>>, Diagnostic> {
        if self.file.expansion.depth == MAX_NESTING {
            return Err(Diagnostic::error(
                span,
                format!("macros are nested more than {MAX_NESTING} deep here"),
            ));
        }
        self.consume_steps(tokens, span)?;
        self.file.expansion.depth += 1;
        self.file.expansion.contexts.push(Context {
            tokens: Vec::from(tokens).into_iter(),
            source: None,
            ends_in_space: false,
        });
        let mut result = Vec::new();
        while let Some(token) = next(self)? {
            result.push(token);
        }
        self.file.expansion.contexts.pop();
        self.file.expansion.depth -= 1;
        Ok(result)
    }

    /// The context that the next token comes from, or none if that is the file.
    fn current_context(&mut self) -> Option<&mut Context<'a>> {
        let Expansion { contexts, has_pending_space, .. } = &mut self.file.expansion;
        while let Some(finished) =
            contexts.pop_if(|context| context.source.is_some() && context.tokens.len() == 0)
        {
            *has_pending_space |= finished.ends_in_space;
        }
        contexts.last_mut()
    }

    pub(super) fn is_at_parenthesis(&mut self) -> Result<bool, Diagnostic> {
        let next = match self.current_context() {
            Some(context) => context.tokens.as_slice().first().copied(),
            None => self.file.lexer.peek()?,
        };
        Ok(next.is_some_and(|token| token.text == "("))
    }

    /// Whether the tokens are those of a directive, or of an argument before its substitution.
    pub(super) fn is_isolated(&self) -> bool {
        self.file.expansion.depth > 0
    }

    /// Whether a name that comes next is being declared: apart from a few keywords, only a type is
    /// a word that can come directly before a name.
    pub(super) fn is_after_type(&self) -> bool {
        self.file.expansion.contexts.is_empty()
            && self.file.output.last().is_some_and(|last| {
                last.kind == Kind::Word
                    && !matches!(last.text, "return" | "else" | "do" | "case" | "sizeof" | "static")
            })
    }

    fn replace(&mut self, name: &Token<'a>, definition: Rc<Macro<'a>>) -> Result<(), Diagnostic> {
        let parameters = definition.parameters.unwrap_or_default();
        let (arguments, span) = match definition.parameters {
            Some(parameters) => self.arguments(name, parameters)?,
            None => (Vec::new(), name.span),
        };
        let mut invocation =
            Invocation { span, parameters, arguments, expanded: vec![None; parameters.count] };
        let (mut tokens, mut ends_in_space) = self.substitute(&definition.body, &mut invocation)?;
        match tokens.first_mut() {
            Some(first) => {
                (first.follows_space, first.starts_line) = (name.follows_space, name.starts_line)
            }
            None => ends_in_space = name.follows_space,
        }
        definition.is_active.set(true);
        self.file.expansion.contexts.push(Context {
            tokens: tokens.into_iter(),
            source: Some(definition),
            ends_in_space,
        });
        Ok(())
    }

    /// Reads from `(` to `)`, and gives the arguments and the span of the whole use.
    #[inline(never)]
    fn arguments(
        &mut self,
        name: &Token,
        parameters: Parameters,
    ) -> Result<(Vec<Vec<Token<'a>>>, Span), Diagnostic> {
        self.next_unexpanded()?;
        let mut arguments = Vec::new();
        let mut argument = Vec::new();
        let mut depth = 0;
        let span = loop {
            let Some(token) = self.next_unexpanded()? else {
                return Err(Diagnostic::error(
                    name.span,
                    format!("expected `)` to end this use of `{}`", name.text),
                ));
            };
            let is_variable = parameters.is_variadic && arguments.len() + 1 == parameters.count;
            match token.text {
                ")" if depth == 0 => break name.span.to(token.span),
                "," if depth == 0 && !is_variable => arguments.push(std::mem::take(&mut argument)),
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    argument.push(token);
                }
            }
        };
        let required = parameters.count - usize::from(parameters.is_variadic);
        if required > 0 || !arguments.is_empty() || !argument.is_empty() {
            arguments.push(argument);
        }
        if !(required..=parameters.count).contains(&arguments.len()) {
            let at_least = if parameters.is_variadic { "at least " } else { "" };
            let plural = if required == 1 { "" } else { "s" };
            let (name, given) = (name.text, arguments.len());
            let message = format!(
                "the macro `{name}` takes {at_least}{required} argument{plural}, not {given}"
            );
            return Err(Diagnostic::error(span, message));
        }
        Ok((arguments, span))
    }

    /// The replacement for `parts`, and whether a space follows its last token.
    fn substitute(
        &mut self,
        parts: &[Part<'a>],
        invocation: &mut Invocation<'a>,
    ) -> Result<(Vec<Token<'a>>, bool), Diagnostic> {
        let mut result: Vec<Token<'a>> = Vec::new();
        // Where the current run of operands joined by `##` starts in `result`.
        let mut run_start = 0;
        // Whether a space is owed to the next token, from its own part or from empty ones before
        // it.
        let mut follows_space = false;
        for (index, part) in parts.iter().enumerate() {
            let is_unexpanded = part.is_stringified
                || part.is_pasted
                || parts.get(index + 1).is_some_and(|next| next.is_pasted);
            let start = result.len();
            match &part.operand {
                Operand::Token(token) => result.push(Token { span: invocation.span, ..*token }),
                Operand::Parameter(parameter) if is_unexpanded => {
                    result.extend(invocation.argument(*parameter))
                }
                Operand::Parameter(parameter) => {
                    result.extend(self.expanded_argument(*parameter, invocation)?)
                }
                Operand::Optional(parts) => {
                    if !self
                        .expanded_argument(invocation.parameters.count - 1, invocation)?
                        .is_empty()
                    {
                        result.extend(self.substitute(parts, invocation)?.0);
                    }
                }
            }
            if part.is_stringified {
                let string = self.stringify(&result.split_off(start), invocation.span)?;
                result.push(string);
            }
            self.consume_steps(&result[start..], invocation.span)?;

            if !part.is_pasted {
                run_start = start;
                follows_space |= part.follows_space;
            }
            if start > run_start {
                self.join(&mut result, start, part, invocation)?;
            } else if let Some(first) = result.get_mut(start) {
                first.follows_space = std::mem::take(&mut follows_space);
            }
        }
        Ok((result, follows_space))
    }

    fn expanded_argument<'i>(
        &mut self,
        parameter: usize,
        invocation: &'i mut Invocation<'a>,
    ) -> Result<&'i [Token<'a>], Diagnostic> {
        if invocation.expanded[parameter].is_none() {
            invocation.expanded[parameter] =
                Some(self.expand_all(invocation.argument(parameter), invocation.span)?);
        }
        Ok(invocation.expanded[parameter].as_deref().unwrap_or_default())
    }

    /// Applies `##` between the token before `paste_index` and the tokens of `right`, which start at
    /// `paste_index`.
    #[inline(never)]
    fn join(
        &mut self,
        tokens: &mut Vec<Token<'a>>,
        paste_index: usize,
        right: &Part,
        invocation: &Invocation,
    ) -> Result<(), Diagnostic> {
        let Parameters { count, is_variadic } = invocation.parameters;
        let left = tokens[paste_index - 1];
        if left.text == ","
            && is_variadic
            && matches!(right.operand, Operand::Parameter(index) if index + 1 == count)
        {
            // GNU's `, ## __VA_ARGS__` pastes nothing: it drops the comma when the variable
            // arguments are left out.
            if invocation.arguments.len() < count {
                tokens.remove(paste_index - 1);
            }
        } else if paste_index < tokens.len() {
            let right = tokens.remove(paste_index);
            if left.is_respelled || right.is_respelled {
                let message = "`##` on the expansion of this standard macro is not supported";
                tokens[paste_index - 1] = self.create_unsupported_token(&left, message);
                return Ok(());
            }
            let joined = self.arena.alloc_str(&[left.text, right.text].concat());
            let Some((kind, text)) =
                first_token(joined).filter(|(_, text)| text.len() == joined.len())
            else {
                let message =
                    format!("`##` cannot make one token of `{}` and `{}`", left.text, right.text);
                return Err(Diagnostic::error(invocation.span, message));
            };
            tokens[paste_index - 1] =
                Token { kind, text, span: invocation.span, is_painted: false, ..left };
            self.consume_steps(&tokens[paste_index - 1..paste_index], invocation.span)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn stringify(&self, tokens: &[Token<'a>], span: Span) -> Result<Token<'a>, Diagnostic> {
        if let Some(respelled) = tokens.iter().find(|token| token.is_respelled) {
            let message =
                "`#` on a digraph or on the expansion of this standard macro is not supported";
            return Ok(self.create_unsupported_token(respelled, message));
        }
        let mut text = String::from('"');
        for (index, token) in tokens.iter().enumerate() {
            if index > 0 && token.follows_space {
                text.push(' ');
            }
            for character in token.text.chars() {
                if token.text.len() > 1 && matches!(character, '"' | '\\') {
                    text.push('\\');
                }
                text.push(character);
            }
        }
        text.push('"');
        if first_token(&text) != Some((Kind::String, &text)) {
            return Err(Diagnostic::error(
                span,
                format!("`#` cannot make a string of `{}`", spelling(tokens)),
            ));
        }
        Ok(Token::new(Kind::String, self.arena.alloc_str(&text), span))
    }

    fn consume_steps(&mut self, tokens: &[Token], span: Span) -> Result<(), Diagnostic> {
        self.budget.consume_steps(tokens.len() as u64 + 1)?;
        let expanded_bytes = &mut self.file.expansion.expanded_bytes;
        *expanded_bytes += tokens.iter().map(|token| token.text.len() + 1).sum::<usize>() + 1;
        if *expanded_bytes > MAX_EXPANSION_BYTES {
            let message = format!(
                "macros expand to more than the limit of {} MB of text",
                MAX_EXPANSION_BYTES >> 20
            );
            return Err(Diagnostic::error(span, message));
        }
        Ok(())
    }
}

impl<'a> Invocation<'a> {
    fn argument(&self, parameter: usize) -> &[Token<'a>] {
        self.arguments.get(parameter).map_or(&[], Vec::as_slice)
    }
}
