//! The primitive functions and predicates to which the evaluator reduces the IR.

use lockstep_ir::format::Conversion;
use lockstep_ir::{BitOp, FloatOp, FloatType, InputQuery, IntOp, IntType, MathFunction, Stream};

/// A total function of values. Where C would fault, the evaluator has done so first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// Exact integer arithmetic.
    Arithmetic(IntOp),
    /// A bit operation, on unbounded integers if there is no type.
    Bits(BitOp, Option<IntType>),
    /// An integer wrapped into a type.
    Wrap(IntType),
    /// An integer that lies in the type on every run that counts. It may or may not be wrapped.
    InType(IntType),
    /// Float arithmetic.
    FloatArithmetic(FloatOp, FloatType),
    /// A function of `<math.h>`, or negation.
    Math(MathFunction, FloatType),
    /// An integer rounded to a float.
    IntToFloat(FloatType),
    /// A `double` rounded to a `float`.
    Narrow,
    /// A float truncated to an integer, or 0 if it is not finite.
    Truncate,
    /// The result of `frexp`.
    Fraction(FloatType),
    /// The exponent that `frexp` stores.
    Exponent(FloatType),
    /// `ldexp`.
    Scale(FloatType),
    /// `(pointer, bytes)`: the pointer moved.
    Offset,
    /// The offset of the first pointer minus that of the second, which has the same object.
    Distance,
    /// A query of standard input.
    Input(InputQuery),
    /// `(trace, byte)`: the trace after one more byte of text.
    AppendByte(Stream),
    /// `(trace, amounts.., number)`: the trace after a conversion such as `%*d`.
    AppendNumber(Stream, Conversion),
    /// The trace after `fflush`.
    Flush,
    /// The trace after `_exit` has discarded the buffered text.
    DiscardOutput,
    /// The number of bytes in a *text*: a trace that started as the integer 0, and only printed.
    TextLength,
}

/// A test of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    /// Whether an integer is zero.
    IsZero,
    /// `a == b` on integers.
    Equal,
    /// `a < b` on integers.
    Less,
    /// `a <= b` on integers.
    AtMost,
    /// Whether an integer lies in a type.
    Fits(IntType),
    /// `a == b` on floats.
    FloatEqual,
    /// `a < b` on floats.
    FloatLess,
    /// `a <= b` on floats.
    FloatAtMost,
    /// Whether a float is neither infinite nor a NaN.
    IsFinite,
    /// Whether two pointers have the same object. Null counts as one.
    SameObject,
    /// Whether two pointers have the same object and the same offset.
    SamePointer,
}
