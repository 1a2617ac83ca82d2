//! Actions for expressions.

use super::Builder;
use crate::ast::*;

use crate::lexer::Kind;
use crate::parser::{Terminal, diagnose};
use crate::preprocess::expand_implicit_constant;
use crate::{Diagnostic, headers, literal};

impl Builder<'_> {
    pub(in crate::parser) fn expression(
        &self,
        start: usize,
        kind: ExprKind,
        end: usize,
    ) -> Result<Expr, Diagnostic> {
        if let ExprKind::CompoundLiteral { .. } = kind {
            self.record_scoped_definition(start);
        }
        self.nest(start)?;
        Ok(Expr { kind, span: self.span(start, end) })
    }

    pub(in crate::parser) fn identifier(&self, at: usize) -> Expr {
        let token = &self.tokens[at];
        let is_undeclared = self.scopes.meaning(token.text).is_none() && !token.is_painted;
        let constant =
            is_undeclared.then(|| expand_implicit_constant(token.text, token.span)).flatten();
        constant.unwrap_or_else(|| Expr {
            kind: ExprKind::Identifier(token.text.to_owned()),
            span: token.span,
        })
    }

    pub(in crate::parser) fn literal(&self, start: usize, end: usize) -> Result<Expr, Diagnostic> {
        let first = &self.tokens[start];

        let kind = match first.kind {
            Kind::Number => literal::number(first)?,
            Kind::Character => literal::character(first)?,
            _ => literal::strings(&self.tokens[start..end])?,
        };
        Ok(Expr { kind, span: self.span(start, end) })
    }

    /// `(T)(x)` parses as a call when `T` is undeclared, but only a bare name can call an
    /// undeclared function.
    pub(in crate::parser) fn call(
        &self,
        start: usize,
        callee: Expr,
        arguments: Vec<Expr>,
    ) -> Result<ExprKind, Diagnostic> {
        if let ExprKind::Identifier(name) = &callee.kind
            && self.tokens[start].text == "("
            && self.scopes.is_unknown(name)
            && !headers::is_standard_macro(name)
            && headers::has_builtin(name) != Some(true)
        {
            return Err(diagnose::unknown_type(name, self.tokens[start + 1].span, self.scopes));
        }
        Ok(ExprKind::Call { callee: callee.into(), arguments })
    }

    pub(in crate::parser) fn prefix(&self, operator: usize, operand: Expr) -> ExprKind {
        let op = match self.tokens[operator].text {
            "++" => UnaryOp::PreIncrement,
            "--" => UnaryOp::PreDecrement,
            "+" => UnaryOp::Plus,
            "-" => UnaryOp::Negate,
            "~" => UnaryOp::BitNot,
            "!" => UnaryOp::Not,
            "*" => UnaryOp::Dereference,
            "&" => UnaryOp::AddressOf,
            other => unreachable!("the grammar has no prefix operator `{other}`"),
        };
        ExprKind::Unary { op, operand: operand.into() }
    }

    pub(in crate::parser) fn postfix(&self, operand: Expr, operator: usize) -> ExprKind {
        let op = if self.tokens[operator].text == "++" {
            UnaryOp::PostIncrement
        } else {
            UnaryOp::PostDecrement
        };
        ExprKind::Unary { op, operand: operand.into() }
    }

    pub(in crate::parser) fn assignment(
        &self,
        target: Expr,
        operator: usize,
        value: Expr,
    ) -> ExprKind {
        let text = self.tokens[operator].text;
        ExprKind::Assign {
            op: binary_op(&text[..text.len() - 1]),
            target: target.into(),
            value: value.into(),
        }
    }

    /// `left operator right`, as one more link of `left` if that is a chain of the same precedence.
    pub(in crate::parser) fn chain(
        &self,
        start: usize,
        mut left: Expr,
        operator: usize,
        right: Expr,
    ) -> Result<Expr, Diagnostic> {
        let token = &self.tokens[operator];
        let span = left.span.to(token.span).to(right.span);
        let (right_height, left_height) = (self.take_height(operator), self.take_height(start));
        let binary = binary_op(token.text);
        let logical = match Terminal::of(token) {
            Terminal::And => Some(LogicalOp::And),
            Terminal::Or => Some(LogicalOp::Or),
            _ => None,
        };

        let mut is_new = false;
        match (&mut left.kind, binary) {
            (ExprKind::Binary { rest, .. }, Some(op))
                if precedence(rest[0].0) == precedence(op) =>
            {
                rest.push((op, right))
            }
            (ExprKind::Logical { op, operands }, _) if logical == Some(*op) => operands.push(right),
            (ExprKind::Comma(operands), _) if token.text == "," => operands.push(right),
            _ => {
                is_new = true;
                let kind = match (binary, logical) {
                    (Some(op), _) => {
                        ExprKind::Binary { first: left.into(), rest: vec![(op, right)] }
                    }
                    (_, Some(op)) => ExprKind::Logical { op, operands: vec![left, right] },
                    (None, None) => ExprKind::Comma(vec![left, right]),
                };
                left = Expr { kind, span };
            }
        }
        self.record_height(start, (left_height + u32::from(is_new)).max(right_height + 1))?;
        Ok(Expr { span, ..left })
    }
}

fn binary_op(text: &str) -> Option<BinaryOp> {
    Some(match text {
        "*" => BinaryOp::Multiply,
        "/" => BinaryOp::Divide,
        "%" => BinaryOp::Remainder,
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Subtract,
        "<<" => BinaryOp::ShiftLeft,
        ">>" => BinaryOp::ShiftRight,
        "<" => BinaryOp::Less,
        ">" => BinaryOp::Greater,
        "<=" => BinaryOp::LessEqual,
        ">=" => BinaryOp::GreaterEqual,
        "==" => BinaryOp::Equal,
        "!=" => BinaryOp::NotEqual,
        "&" => BinaryOp::BitAnd,
        "^" => BinaryOp::BitXor,
        "|" => BinaryOp::BitOr,
        _ => return None,
    })
}

fn precedence(op: BinaryOp) -> u8 {
    use BinaryOp::*;
    match op {
        Multiply | Divide | Remainder => 7,
        Add | Subtract => 6,
        ShiftLeft | ShiftRight => 5,
        Less | Greater | LessEqual | GreaterEqual => 4,
        Equal | NotEqual => 3,
        BitAnd => 2,
        BitXor => 1,
        BitOr => 0,
    }
}
