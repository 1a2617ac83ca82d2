//! Expressions (C11 6.5), with literals valued and left-associative chains flat.

use super::{Block, Designator, FloatType, InitializerList, IntegerType, Name, TypeName};
use crate::Span;

/// An expression. Parentheses leave no node, but are part of the span.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// The forms of [`Expr`].
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum ExprKind {
    /// A variable, function or enumeration constant, declared or not.
    Identifier(String),
    Integer(IntegerLiteral),
    Float(FloatLiteral),
    /// A character constant with its value as an `int`: `'\xff'` is -1, and `'ab'` is 0x6162.
    Character(i32),
    /// Adjacent string literals, joined, without the final zero byte.
    String(Vec<u8>),
    /// A character constant with the prefix `L`, `u` or `U`: its type, and its code unit.
    WideCharacter(IntegerType, u32),
    /// Adjacent string literals with such a prefix: the type of a code unit, and the units without the final zero.
    WideString(IntegerType, Vec<u32>),
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    /// `first op operand op operand ...`, grouped from the left. `rest` is not empty, and its
    /// operators have one precedence.
    Binary {
        first: Box<Expr>,
        rest: Vec<(BinaryOp, Expr)>,
    },
    /// `a && b && ...` or `a || b || ...`, with at least two operands.
    Logical {
        op: LogicalOp,
        operands: Vec<Expr>,
    },
    /// `a, b, ...`, with at least two operands.
    Comma(Vec<Expr>),
    /// `target = value`, or `target op= value`.
    Assign {
        op: Option<BinaryOp>,
        target: Box<Expr>,
        value: Box<Expr>,
    },
    /// `condition ? then : otherwise`. GNU's `a ?: b` has no `then`.
    Conditional {
        condition: Box<Expr>,
        then: Option<Box<Expr>>,
        otherwise: Box<Expr>,
    },
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
    },
    /// `base[index]`
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    /// `base.member`
    Member {
        base: Box<Expr>,
        member: Name,
    },
    /// `base->member`
    Arrow {
        base: Box<Expr>,
        member: Name,
    },
    Cast {
        ty: Box<TypeName>,
        operand: Box<Expr>,
    },
    /// `(type){ ... }`
    CompoundLiteral {
        ty: Box<TypeName>,
        initializer: InitializerList,
    },
    SizeOfExpr(Box<Expr>),
    SizeOfType(Box<TypeName>),
    AlignOf(Box<TypeName>),
    /// `offsetof(type, a.b[2])`. The path starts with a member.
    OffsetOf {
        ty: Box<TypeName>,
        path: Vec<Designator>,
    },
    /// `va_arg(list, type)`
    VaArg {
        list: Box<Expr>,
        ty: Box<TypeName>,
    },
    /// `_Generic(control, type: value, default: value)`
    Generic {
        control: Box<Expr>,
        associations: Vec<GenericAssociation>,
    },
    /// GNU's `({ ... })`
    Statements(Block),
}

/// An integer constant. Its type follows from all the fields (C11 6.4.4.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerLiteral {
    /// The value.
    pub value: u64,
    /// 2, 8, 10 or 16.
    pub radix: u32,
    /// Whether the suffix has a `u`.
    pub is_unsigned: bool,
    /// How many `l`s the suffix has: 0, 1 or 2.
    pub longs: u8,
}

/// A floating constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatLiteral {
    /// The value, rounded once: to `float` if that is its type, and otherwise to `double`.
    pub value: f64,
    /// The type that its suffix gives it.
    pub ty: FloatType,
    /// Whether it is a decimal `long double` that `value` holds without rounding.
    pub is_exact: bool,
}

/// One choice of a `_Generic`.
#[derive(Clone, Debug, PartialEq)]
pub struct GenericAssociation {
    /// Absent for `default`.
    pub ty: Option<TypeName>,
    /// The result for that type.
    pub value: Expr,
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum UnaryOp {
    Plus,
    Negate,
    BitNot,
    Not,
    Dereference,
    AddressOf,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

/// An operator that evaluates both of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
}

/// An operator that stops at the first operand that decides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum LogicalOp {
    And,
    Or,
}
