//! The condition of `#if` (C11 6.10.1): parsed by the grammar of C, and evaluated in `intmax_t` and
//! `uintmax_t`.

use super::Preprocessor;
use crate::ast::{BinaryOp, Expr, ExprKind, LogicalOp, UnaryOp};
use crate::lexer::{Kind, Token};
use crate::parser::{Scopes, parse_expression};
use crate::{Diagnostic, HeaderGuess, Span};

/// The identifier that stands for a 0 which a missing header could change.
const GUESSED_ZERO: &str = "guessed_zero";

impl<'a> Preprocessor<'a> {
    pub(super) fn condition_holds(
        &mut self,
        operands: &[Token<'a>],
        directive: Span,
    ) -> Result<bool, Diagnostic> {
        self.file.expansion.is_in_condition = true;
        let tokens = self.read_isolated(operands, directive, Self::next_in_condition)?;
        self.file.expansion.is_in_condition = false;
        if tokens.is_empty() {
            return Err(Diagnostic::error(directive, "expected a condition after this directive"));
        }
        let value = evaluate(&parse_expression(tokens, &Scopes::default(), &self.budget)?, true)?;
        let guesses = std::mem::take(&mut self.file.condition_guesses);
        if value.is_guessed {
            self.file.guess_log.record_guesses(guesses);
        }
        Ok(value.is_true())
    }

    /// Returns whether the macro `name` is defined, and the guess that a false value rests on.
    pub(super) fn test_definedness(
        &mut self,
        name: &Token<'a>,
    ) -> Result<(bool, Option<HeaderGuess>), Diagnostic> {
        self.check_definedness_known(name)?;
        self.file.guess_log.record_tested_name(name.text);
        let is_defined = self.is_defined(name.text);
        Ok((is_defined, self.file.guess_log.guess_undefined(name.text).filter(|_| !is_defined)))
    }

    /// Returns the next token, with a value in place of each operator and remaining identifier.
    fn next_in_condition(&mut self) -> Result<Option<Token<'a>>, Diagnostic> {
        let Some(token) = self.next_expanded()? else { return Ok(None) };
        let (is_true, guess) = match token.text {
            _ if token.is_respelled => {
                let message = "the value of this standard macro in a condition is not known";
                return Err(Diagnostic::error(token.span, message).with_help("`#define` it"));
            }
            // Here such a literal is unsigned, and not an `__int128`.
            text if crate::literal::is_int128(&token) => {
                return Ok(Some(Token {
                    text: self.arena.alloc_str(&format!("{text}u")),
                    ..token
                }));
            }
            _ if token.kind != Kind::Word => return Ok(Some(token)),
            "defined" => self.evaluate_defined(token.span)?,
            "__has_include" | "__has_include_next" => self.evaluate_has_include(&token)?,
            name if self.is_at_parenthesis()? => {
                let message = format!("`{name}` is not a macro, so a condition cannot call it");
                return Err(Diagnostic::error(token.span, message));
            }
            _ => (false, self.test_definedness(&token)?.1),
        };
        let (kind, text) = match guess {
            Some(_) => (Kind::Word, GUESSED_ZERO),
            None => (Kind::Number, if is_true { "1" } else { "0" }),
        };
        self.file.condition_guesses.extend(guess);
        Ok(Some(Token::new(kind, text, token.span)))
    }

    fn evaluate_defined(
        &mut self,
        keyword: Span,
    ) -> Result<(bool, Option<HeaderGuess>), Diagnostic> {
        let mut name = self.next_unexpanded()?;
        if name.is_some_and(|open| open.text == "(") {
            name = self.next_unexpanded()?;
            if self.next_unexpanded()?.is_none_or(|close| close.text != ")") {
                return Err(Diagnostic::error(
                    keyword,
                    "expected `)` after the name in this `defined`",
                ));
            }
        }
        self.test_definedness(super::macro_name(name.as_slice(), keyword)?)
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
    /// Whether a missing header could change it.
    is_guessed: bool,
}

impl Value {
    fn signed(value: impl Into<i64>) -> Value {
        Value { bits: value.into().cast_unsigned(), is_unsigned: false, is_guessed: false }
    }

    fn is_true(self) -> bool {
        self.bits != 0
    }

    fn read_as(self, is_unsigned: bool) -> i128 {
        if is_unsigned { self.bits.into() } else { self.bits.cast_signed().into() }
    }
}

/// An operand that is not live has a type, but cannot fail.
fn evaluate(expr: &Expr, is_live: bool) -> Result<Value, Diagnostic> {
    let not_allowed = || {
        Diagnostic::error(expr.span, "a preprocessor condition can only calculate with integers")
    };
    Ok(match &expr.kind {
        ExprKind::Integer(literal) => Value {
            bits: literal.value,
            is_unsigned: literal.is_unsigned || i64::try_from(literal.value).is_err(),
            is_guessed: false,
        },
        ExprKind::Identifier(_) => Value { is_guessed: true, ..Value::signed(0) },
        ExprKind::Character(value) => Value::signed(*value),
        ExprKind::Unary { op, operand } => {
            let value = evaluate(operand, is_live)?;
            match op {
                UnaryOp::Plus => value,
                UnaryOp::Negate => Value { bits: value.bits.wrapping_neg(), ..value },
                UnaryOp::BitNot => Value { bits: !value.bits, ..value },
                UnaryOp::Not => {
                    Value { is_guessed: value.is_guessed, ..Value::signed(!value.is_true()) }
                }
                _ => return Err(not_allowed()),
            }
        }
        ExprKind::Binary { first, rest } => {
            let mut left = evaluate(first, is_live)?;
            for (op, operand) in rest {
                let mut right = evaluate(operand, is_live)?;
                if matches!(op, BinaryOp::Divide | BinaryOp::Remainder) && !right.is_true() {
                    if is_live {
                        return Err(Diagnostic::error(
                            operand.span,
                            "this condition divides by zero",
                        ));
                    }
                    right.bits = 1;
                }
                left = Value {
                    is_guessed: left.is_guessed || right.is_guessed,
                    ..apply(*op, left, right)
                };
            }
            left
        }
        ExprKind::Logical { op, operands } => {
            let deciding = *op == LogicalOp::Or;
            let (mut is_decided, mut is_certain, mut has_guess) = (false, false, false);
            for operand in operands {
                let value = evaluate(operand, is_live && !is_decided)?;
                is_decided |= value.is_true() == deciding;
                is_certain |= value.is_true() == deciding && !value.is_guessed;
                has_guess |= value.is_guessed;
            }
            Value { is_guessed: has_guess && !is_certain, ..Value::signed(is_decided == deciding) }
        }
        ExprKind::Conditional { condition, then: Some(then), otherwise } => {
            let condition = evaluate(condition, is_live)?;
            let holds = condition.is_true();
            let (then, otherwise) =
                (evaluate(then, is_live && holds)?, evaluate(otherwise, is_live && !holds)?);
            let selected = if holds { then } else { otherwise };
            Value {
                bits: selected.bits,
                is_unsigned: then.is_unsigned || otherwise.is_unsigned,
                is_guessed: condition.is_guessed || selected.is_guessed,
            }
        }
        _ => return Err(not_allowed()),
    })
}

/// Overflow wraps, and a negative count shifts the other way, as in gcc. A divisor is not zero.
fn apply(op: BinaryOp, left: Value, right: Value) -> Value {
    let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let a = left.read_as(is_unsigned);
    let b = right.read_as(if is_shift { right.is_unsigned } else { is_unsigned });
    let shift_left =
        |count: i128| if count < 0 { a >> (-count).min(64) } else { a << count.min(64) };
    let result = match op {
        BinaryOp::Multiply => a.wrapping_mul(b),
        BinaryOp::Divide => a / b,
        BinaryOp::Remainder => a % b,
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::ShiftLeft => shift_left(b),
        BinaryOp::ShiftRight => shift_left(-b),
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::BitOr => a | b,
        BinaryOp::Less => return Value::signed(a < b),
        BinaryOp::Greater => return Value::signed(a > b),
        BinaryOp::LessEqual => return Value::signed(a <= b),
        BinaryOp::GreaterEqual => return Value::signed(a >= b),
        BinaryOp::Equal => return Value::signed(a == b),
        BinaryOp::NotEqual => return Value::signed(a != b),
    };
    Value { bits: result as u64, is_unsigned, is_guessed: false }
}
