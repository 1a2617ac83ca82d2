//! Expressions over unbounded integers, floats and pointers.
//!
//! An expression writes nothing and calls nothing. It has no short circuit: every operand is
//! evaluated, from left to right, before its operator. That order matters because evaluation can
//! *fault*, which ends the run, or *overflow*, which marks the run and goes on. The variants that
//! can do either say so. The lowering keeps trees at most [`Expr::MAX_DEPTH`] deep, so walks over
//! them may recurse.

use std::cmp::Ordering;

use dashu_int::IBig;

use crate::{
    FloatOp, FloatType, GlobalId, IntType, LiteralId, LocalId, MathFunction, Scalar, VariableId,
};

/// An expression. A truth value is the integer 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// An integer constant.
    Int(IBig),
    /// A float constant, as the bits of an `f64` that [`FloatType::round`] leaves unchanged.
    Float(FloatType, u64),
    /// The null pointer.
    Null,
    /// A pointer to the first byte of an object.
    Address(Object),
    /// The value of a variable that has been assigned on every path to here.
    Variable(VariableId),
    /// The value of `variable`. **Faults** if `flag`, its [`Role::SetFlag`](crate::Role), is 0.
    IfSet {
        /// The variable to read.
        variable: VariableId,
        /// Whether it has been assigned.
        flag: VariableId,
    },
    /// The scalar at an address. **Faults** unless it is live, in bounds and initialised.
    Load(Scalar, Box<Expr>),
    /// Exact integer arithmetic. Division and remainder **fault** on a zero divisor.
    Arithmetic(IntOp, Box<Expr>, Box<Expr>),
    /// A bit operation in two's complement. With a type, the operands and so the result lie in its
    /// range. With none, they are unbounded.
    Bits(BitOp, Option<IntType>, Box<Expr>, Box<Expr>),
    /// An integer wrapped into a type. If that changes it, it may **overflow** or **fault**.
    Fit(IntType, OverflowBehavior, Box<Expr>),
    /// The integer `value`. **Faults** unless `0 <= value < limit`.
    Below {
        /// An index or a shift count.
        value: Box<Expr>,
        /// The first value that is too large.
        limit: Box<Expr>,
        /// The fault to raise.
        fault: Fault,
    },
    /// Compares two integers.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// Float arithmetic on two operands of the given type.
    FloatArithmetic(FloatOp, FloatType, Box<Expr>, Box<Expr>),
    /// Compares two floats of one type. With a NaN, only `NotEqual` holds.
    FloatCompare(Comparison, Box<Expr>, Box<Expr>),
    /// A function of `<math.h>`, or negation, on operands of the given type.
    Math(MathFunction, FloatType, Vec<Expr>),
    /// An integer rounded to the nearest float.
    IntToFloat(FloatType, Box<Expr>),
    /// A float of the other type, rounded to this one.
    FloatToFloat(FloatType, Box<Expr>),
    /// A float truncated to an unbounded integer. A NaN or an infinity is out of range, so it may
    /// **overflow** or **fault**, and gives 0. An enclosing [`Fit`](Self::Fit) checks the range.
    FloatToInt(OverflowBehavior, Box<Expr>),
    /// A pointer moved by a number of bytes. It may leave its object, or move away from null.
    Offset(Box<Expr>, Box<Expr>),
    /// Whether two pointers have the same object and the same offset.
    SamePointer(Box<Expr>, Box<Expr>),
    /// The first pointer's offset minus the second's, in bytes. Between two objects it has no
    /// meaning that holds for every compiler, so no claim may be made about such a run.
    Distance(Box<Expr>, Box<Expr>),
    /// For `[pointer, start, size]`: whether `pointer` has the object of `start`, and lies in the
    /// `size` bytes from there.
    InRange(Box<[Expr; 3]>),
}

impl Expr {
    /// No tree in a program is deeper than this.
    pub const MAX_DEPTH: usize = 48;

    /// The operands, in the order of their evaluation.
    pub fn operands(&self) -> impl Iterator<Item = &Self> {
        let (first, second, rest): (_, _, &[Self]) = match self {
            Self::Int(_)
            | Self::Float(..)
            | Self::Null
            | Self::Address(_)
            | Self::Variable(_)
            | Self::IfSet { .. } => (None, None, &[]),
            Self::Load(_, a)
            | Self::Fit(_, _, a)
            | Self::IntToFloat(_, a)
            | Self::FloatToFloat(_, a)
            | Self::FloatToInt(_, a) => (Some(&**a), None, &[]),
            Self::Arithmetic(_, a, b)
            | Self::Bits(_, _, a, b)
            | Self::Below { value: a, limit: b, .. }
            | Self::Compare(_, a, b)
            | Self::FloatArithmetic(_, _, a, b)
            | Self::FloatCompare(_, a, b)
            | Self::Offset(a, b)
            | Self::SamePointer(a, b)
            | Self::Distance(a, b) => (Some(&**a), Some(&**b), &[]),
            Self::Math(_, _, operands) => (None, None, operands),
            Self::InRange(operands) => (None, None, &operands[..]),
        };
        first.into_iter().chain(second).chain(rest)
    }

    /// Visits every node, operands before their operator.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        for operand in self.operands() {
            operand.walk(visit);
        }
        visit(self);
    }

    /// Visits every variable that is read.
    pub fn for_each_variable(&self, visit: &mut impl FnMut(VariableId)) {
        self.walk(&mut |node| match *node {
            Self::Variable(variable) => visit(variable),
            Self::IfSet { variable, flag } => {
                visit(flag);
                visit(variable);
            }
            _ => {}
        });
    }

    /// The object that this address lies in, if the expression itself names it.
    pub fn base_object(&self) -> Option<Object> {
        match self {
            Self::Address(object) => Some(*object),
            Self::Offset(pointer, _) => pointer.base_object(),
            _ => None,
        }
    }
}

/// An object that the program text names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Object {
    /// A global or a static local.
    Global(GlobalId),
    /// A local of the running call.
    Local(LocalId),
    /// A string literal. Writing to it faults.
    Literal(LiteralId),
}

/// An operation on unbounded integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    /// `a + b`.
    Add,
    /// `a - b`.
    Subtract,
    /// `a * b`.
    Multiply,
    /// `a / b`, truncated toward zero.
    Divide,
    /// `a % b`, with the sign of `a`.
    Remainder,
    /// `a * 2^b`. The lowering has checked that `b` is not negative.
    ShiftLeft,
    /// `a / 2^b`, rounded down. The lowering has checked that `b` is not negative.
    ShiftRight,
}

impl IntOp {
    /// The result, unless the divisor is zero or the shift count is outside 0 to `max_shift`.
    pub fn apply(self, a: &IBig, b: &IBig, max_shift: usize) -> Option<IBig> {
        let count = || usize::try_from(b).ok().filter(|&count| count <= max_shift);
        Some(match self {
            Self::Divide | Self::Remainder if b.is_zero() => return None,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => a % b,
            Self::ShiftLeft => a << count()?,
            Self::ShiftRight => a >> count()?,
        })
    }
}

/// A bit operation. `~a` is lowered to a subtraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BitOp {
    /// `a & b`.
    And,
    /// `a | b`.
    Or,
    /// `a ^ b`.
    Xor,
}

/// What happens when a value does not fit its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OverflowBehavior {
    /// It wraps, and nothing more.
    Wrap,
    /// It wraps, and the run has overflowed: its input is set aside.
    Overflow,
    /// The run ends in [`Fault::Unrepresentable`].
    Fault,
    /// Both: the input is set aside, and the run ends as it would if integers wrapped.
    OverflowAndFault,
}

impl OverflowBehavior {
    /// Whether the input is set aside.
    pub fn overflows(self) -> bool {
        matches!(self, Self::Overflow | Self::OverflowAndFault)
    }

    /// Whether the run ends.
    pub fn faults(self) -> bool {
        matches!(self, Self::Fault | Self::OverflowAndFault)
    }
}

/// A comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `==`.
    Equal,
    /// `!=`.
    NotEqual,
    /// `<`.
    Less,
    /// `<=`.
    LessOrEqual,
    /// `>`.
    Greater,
    /// `>=`.
    GreaterOrEqual,
}

impl Comparison {
    /// Whether it holds of two values in that order. `None` is for a NaN.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        order.map_or(self == Self::NotEqual, |order| match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        })
    }
}

/// Why a run faults. Only [`is_abort`](Self::is_abort) is part of the outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// Integer division or remainder by zero.
    DivisionByZero,
    /// A shift count that is negative or too large.
    ShiftCount,
    /// A quotient or a converted float that its type cannot hold, under `wrap`.
    Unrepresentable,
    /// An access through the null pointer.
    NullPointer,
    /// An access to an object whose life has ended.
    DanglingPointer,
    /// An index or access outside known bounds.
    OutOfBounds,
    /// A variable-length array whose length is not positive.
    ArrayLength,
    /// A read of a value that was never written.
    Uninitialised,
    /// A use of the result of a function that returned none.
    MissingResult,
    /// A write to a string literal or a `const` global.
    ReadOnly,
    /// `free` of something that `malloc` did not give.
    InvalidFree,
    /// A `memcpy`, `strcpy` or the like between ranges that overlap.
    Overlap,
    /// A null argument for a `nonnull` parameter, or a null result of a `returns_nonnull` function.
    NullArgument,
    /// A write to an object that is accessed both through a `restrict` pointer and otherwise.
    Restrict,
    /// `__builtin_unreachable()`, or a return from a `noreturn` function.
    Unreachable,
    /// A failed `assert`.
    Assertion,
    /// `abort()`.
    Abort,
}

impl Fault {
    /// Whether the program aborts. Every other fault is undefined behaviour.
    pub fn is_abort(self) -> bool {
        matches!(self, Self::Assertion | Self::Abort)
    }
}
