//! Actions for statements.

use std::collections::VecDeque;

use super::Builder;
use crate::Diagnostic;
use crate::ast::*;
use crate::parser::diagnose;

/// The part of a statement that comes before its only body.
pub(in crate::parser) enum Header {
    While(Expr),
    Switch(Expr),
    For { init: Option<Box<Stmt>>, condition: Option<Box<Expr>>, step: Option<Box<Expr>> },
}

impl Builder<'_> {
    pub(in crate::parser) fn block(
        &self,
        start: usize,
        statements: Vec<Stmt>,
        end: usize,
    ) -> Result<Block, Diagnostic> {
        self.close_scope(start);
        self.nest(start)?;
        Ok(Block { statements, span: self.span(start, end) })
    }

    pub(in crate::parser) fn control(
        &self,
        start: usize,
        header: Header,
        body: Stmt,
    ) -> Result<Stmt, Diagnostic> {
        let is_scoped = self.end_control(start, self.height_with_body(start, &body))?;
        let span = self.tokens[start].span.to(body.span);
        let body = Box::new(enclose_if(is_scoped, body));
        let kind = match header {
            Header::While(condition) => StmtKind::While { condition, body },
            Header::Switch(value) => StmtKind::Switch { value, body },
            Header::For { init, condition, step } => StmtKind::For { init, condition, step, body },
        };
        Ok(enclose_if(is_scoped, Stmt { kind, span }))
    }

    pub(in crate::parser) fn do_while(
        &self,
        start: usize,
        body: Stmt,
        condition: Expr,
    ) -> Result<StmtKind, Diagnostic> {
        let is_scoped = self.end_control(start, self.height_with_body(start, &body))?;
        let span = self.tokens[start].span.to(condition.span);
        let kind = StmtKind::DoWhile { body: enclose_if(is_scoped, body).into(), condition };
        Ok(enclose_if(is_scoped, Stmt { kind, span }).kind)
    }

    /// An `if`, which joins the front of the chain that its `else` starts, if any.
    pub(in crate::parser) fn branch(
        &self,
        start: usize,
        condition: Expr,
        body: Stmt,
        tail: Option<(usize, Stmt)>,
    ) -> Result<Stmt, Diagnostic> {
        let mut branch = Branch { span: self.tokens[start].span.to(body.span), condition, body };
        let span = tail.as_ref().map_or(branch.span, |(_, tail)| branch.span.to(tail.span));
        let (tail_height, mut branches, otherwise) = match tail {
            None => (0, VecDeque::new(), None),
            Some((at, Stmt { kind: StmtKind::If { branches, otherwise }, .. })) => {
                (self.take_height(at), branches, otherwise)
            }
            Some((at, tail)) => {
                (self.height_with_body(at, &tail), VecDeque::new(), Some(tail.into()))
            }
        };
        let height = self.height_with_body(start, &branch.body).max(tail_height);
        let is_scoped = self.end_control(start, height)?;
        branch.body = enclose_if(is_scoped, branch.body);
        branches.push_front(branch);
        Ok(enclose_if(is_scoped, Stmt { kind: StmtKind::If { branches, otherwise }, span }))
    }

    /// `T *p;` and `T *p = q;` parse as a product when `T` is undeclared, but what they lack is a
    /// type.
    pub(in crate::parser) fn expression_statement(
        &self,
        expr: Expr,
    ) -> Result<StmtKind, Diagnostic> {
        let mut leftmost = &expr;
        if let ExprKind::Comma(operands) = &leftmost.kind {
            leftmost = &operands[0];
        }
        if let ExprKind::Assign { op: None, target, .. } = &leftmost.kind {
            leftmost = target;
        }
        if let ExprKind::Binary { first, rest } = &leftmost.kind
            && let (ExprKind::Identifier(name), [(BinaryOp::Multiply, _)]) =
                (&first.kind, &rest[..])
            && self.scopes.is_unknown(name)
        {
            return Err(diagnose::unknown_type(name, first.span, self.scopes));
        }
        Ok(StmtKind::Expr(expr))
    }

    /// Braces have already counted as the level that their statement adds.
    fn height_with_body(&self, start: usize, body: &Stmt) -> u32 {
        self.take_height(start) + u32::from(!matches!(body.kind, StmtKind::Block(_)))
    }

    /// Ends a control statement, and returns whether it and its body need blocks.
    fn end_control(&self, start: usize, height: u32) -> Result<bool, Diagnostic> {
        let is_scoped = self.close_scope(start);
        self.record_height(start, height + 2 * u32::from(is_scoped))?;
        Ok(is_scoped)
    }
}

/// Wraps `statement` in a block if `is_scoped`. A selection or iteration statement is a block, and so
/// is its body (C17 6.8.4p3, 6.8.5p5), which matters only if it defines a type or an object.
fn enclose_if(is_scoped: bool, statement: Stmt) -> Stmt {
    let span = statement.span;
    match statement.kind {
        StmtKind::Block(_) => statement,
        _ if is_scoped => {
            Stmt { kind: StmtKind::Block(Block { statements: vec![statement], span }), span }
        }
        _ => statement,
    }
}
