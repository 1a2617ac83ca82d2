//! The macros whose values gcc computes, such as `__LINE__` and `__has_builtin`, and `#line`.

use super::Preprocessor;
use crate::lexer::{Kind, Token};
use crate::{Diagnostic, LineIndex, Span, headers};

/// What `#line` has changed in one source file or header.
#[derive(Default)]
pub(super) struct LineOverride<'a> {
    /// The value of `__LINE__` minus the physical line.
    line_offset: i64,
    /// The string literal that `__FILE__` stands for.
    file_name: Option<&'a str>,
}

/// Both versions get the same name, date and time, or they would differ by them.
const MAIN_FILE_NAME: &str = "\"input.c\"";

pub(super) fn is_computed_macro(name: &str) -> bool {
    matches!(
        name,
        "__FILE__"
            | "__FILE_NAME__"
            | "__BASE_FILE__"
            | "__LINE__"
            | "__COUNTER__"
            | "__INCLUDE_LEVEL__"
            | "__DATE__"
            | "__TIME__"
            | "__TIMESTAMP__"
            | "_Pragma"
            | "__has_include"
            | "__has_include_next"
            | "__has_builtin"
            | "__has_attribute"
            | "__has_c_attribute"
            | "__has_cpp_attribute"
    )
}

impl<'a> Preprocessor<'a> {
    /// Returns the value of `token` if it is a computed macro, and otherwise `token`.
    #[inline(never)]
    pub(super) fn expand_computed_macro(
        &mut self,
        token: Token<'a>,
    ) -> Result<Token<'a>, Diagnostic> {
        if !is_computed_macro(token.text) || self.undefined.contains(token.text) {
            return Ok(token);
        }
        let to_string = |text| Ok(Token { kind: Kind::String, text, ..token });
        let number = match token.text {
            "__FILE__" => return to_string(self.get_file_name()),
            "__FILE_NAME__" => {
                return to_string(match self.get_file_name().rsplit_once('/') {
                    Some((_, base_name)) => self.arena.alloc_str(&format!("\"{base_name}")),
                    None => self.get_file_name(),
                });
            }
            "__BASE_FILE__" => return to_string(MAIN_FILE_NAME),
            "__DATE__" => return to_string("\"Jan  1 1970\""),
            "__TIME__" => return to_string("\"00:00:00\""),
            "__TIMESTAMP__" => return to_string("\"Thu Jan  1 00:00:00 1970\""),
            "__LINE__" => {
                let line = self.get_physical_line(token.span.start);
                (line + self.file.line_override.line_offset).max(0)
            }
            "__COUNTER__" => {
                self.counter += 1;
                i64::from(self.counter - 1)
            }
            "__INCLUDE_LEVEL__" => self.get_include_depth() as i64,
            "_Pragma" | "__has_include" | "__has_include_next" => return Ok(token),
            _ => self.evaluate_feature_test(&token)?.into(),
        };
        Ok(Token { kind: Kind::Number, text: self.arena.alloc_str(&number.to_string()), ..token })
    }

    /// Evaluates `__has_builtin` or one of the `__has_attribute` operators.
    fn evaluate_feature_test(&mut self, operator: &Token<'a>) -> Result<u32, Diagnostic> {
        let operand = self.read_operand(operator)?;
        let operand = self.expand_all(&operand, operator.span)?;
        let words: Vec<_> = operand.iter().map(|token| token.text).collect();
        Ok(match (operator.text, &words[..]) {
            ("__has_builtin", [name]) => {
                headers::has_builtin(name).map(u32::from).ok_or_else(|| {
                    let message = format!("`__has_builtin({name})` is not supported");
                    Diagnostic::error(operator.span, message)
                })?
            }
            ("__has_c_attribute", [name]) => {
                Some(headers::get_attribute_version(name)).filter(|&date| date > 1).unwrap_or(0)
            }
            (_, [name]) => headers::get_attribute_version(name),
            (_, ["gnu" | "__gnu__", "::", name]) => headers::get_attribute_version(name).min(1),
            (_, [_, "::", _]) => 0,
            _ => {
                let message = format!("expected one name as the operand of `{}`", operator.text);
                return Err(Diagnostic::error(operator.span, message));
            }
        })
    }

    /// Reads the unexpanded tokens between the parentheses that follow `operator`.
    pub(super) fn read_operand(&mut self, operator: &Token) -> Result<Vec<Token<'a>>, Diagnostic> {
        let (mut tokens, mut depth) = (Vec::new(), 0);
        while let Some(token) = self.next_unexpanded()? {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            match depth {
                0 if !tokens.is_empty() => return Ok(tokens.split_off(1)),
                ..=0 => break,
                _ => tokens.push(token),
            }
        }
        let message = format!("expected an operand in parentheses after `{}`", operator.text);
        Err(Diagnostic::error(operator.span, message))
    }

    /// Executes `#line`, whose `operands` are a number and optionally a file name.
    pub(super) fn set_line(
        &mut self,
        operands: &[Token<'a>],
        span: Span,
    ) -> Result<(), Diagnostic> {
        let Some(number) = operands.first().and_then(|token| token.text.parse::<u32>().ok()) else {
            return Err(Diagnostic::error(span, "expected a line number in this directive"));
        };
        match operands.get(1) {
            Some(name) if name.text.starts_with('"') && name.kind == Kind::String => {
                self.file.line_override.file_name = Some(name.text);
            }
            Some(other) => {
                return Err(Diagnostic::error(other.span, "expected a file name in double quotes"));
            }
            None => {}
        }
        let line_end = self.file.lexer.get_line_end();
        let last_line = match self.get_header_line(line_end) {
            Some(line) => line.into(),
            None => self.get_physical_line(line_end),
        };
        self.file.line_override.line_offset = i64::from(number) - (last_line + 1);
        Ok(())
    }

    fn get_file_name(&self) -> &'a str {
        // The two versions' headers are in two directories, which is no difference in the code.
        let header_name = self.header().and_then(|path| path.rsplit(['/', '\\', '"']).next());
        match (self.file.line_override.file_name, header_name) {
            (Some(name), _) => name,
            (None, Some(name)) => self.arena.alloc_str(&format!("\"{name}\"")),
            (None, None) => MAIN_FILE_NAME,
        }
    }

    fn get_physical_line(&mut self, offset: u32) -> i64 {
        if let Some(line) = self.line_in_header() {
            return line.into();
        }
        self.file.lines.get_or_insert_with(|| LineIndex::new(self.file.text)).line(offset).into()
    }
}
