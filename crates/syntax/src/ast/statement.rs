//! Statements (C11 6.8). Labels are statements of their own, and an `else if` chain is one node.

use std::collections::VecDeque;

use super::{Declaration, Expr, Name, StaticAssert};
use crate::Span;

/// `{ ... }`, which is a scope.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// Statements, declarations and labels, in order.
    pub statements: Vec<Stmt>,
    /// Including the braces.
    pub span: Span,
}

/// A statement, a declaration or a label.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// The forms of [`Stmt`].
///
/// A label marks the location where it stands in its block. A labelled body without braces, as in
/// `if (c) again: f();`, is given a block.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum StmtKind {
    /// `;`, perhaps after an attribute such as `fallthrough`.
    Empty,
    Expr(Expr),
    Declaration(Box<Declaration>),
    StaticAssert(Box<StaticAssert>),
    Block(Block),
    /// `if (a) ... else if (b) ... else ...`, with at least one branch.
    If {
        branches: VecDeque<Branch>,
        otherwise: Option<Box<Stmt>>,
    },
    Switch {
        value: Expr,
        body: Box<Stmt>,
    },
    While {
        condition: Expr,
        body: Box<Stmt>,
    },
    DoWhile {
        body: Box<Stmt>,
        condition: Expr,
    },
    /// `init` is a declaration or an expression statement.
    For {
        init: Option<Box<Stmt>>,
        condition: Option<Box<Expr>>,
        step: Option<Box<Expr>>,
        body: Box<Stmt>,
    },
    /// `name:`
    Label(Name),
    /// `case value:`, or `case value ... last:`
    Case {
        value: Expr,
        last: Option<Box<Expr>>,
    },
    /// `default:`
    Default,
    Goto(Name),
    Continue,
    Break,
    Return(Option<Expr>),
    /// Inline assembly, with the identifiers among its operands.
    Asm {
        mentions: Vec<Name>,
    },
}

/// One `if (condition) body` of a chain.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// The condition.
    pub condition: Expr,
    /// What runs if it holds.
    pub body: Stmt,
    /// From `if` to the end of `body`.
    pub span: Span,
}
