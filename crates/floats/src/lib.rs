//! Normal forms of floating-point terms, for every engine's own kind of term.
//!
//! Each rewrite holds bit for bit, on infinities and signed zeros too. There is one NaN, so its sign
//! and payload need no care. Nothing is ever reassociated.

#[cfg(test)]
mod tests;

use lockstep_ir::{FloatOp, FloatType, MathFunction};

use self::Operation::{Arithmetic, AtMost, Equal, Less, Math};

/// Changing a sign is exact, so one operation serves for both types.
const NEGATE: Operation = Math(MathFunction::Negate, FloatType::Double);
const MAGNITUDE: Operation = Math(MathFunction::Fabs, FloatType::Double);

/// An operation on floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// `+`, `-`, `*` or `/`.
    Arithmetic(FloatOp, FloatType),
    /// A function of `<math.h>`, or negation.
    Math(MathFunction, FloatType),
    /// `a < b`.
    Less,
    /// `a <= b`.
    AtMost,
    /// `a == b`.
    Equal,
}

/// An arena of hash-consed terms.
pub trait FloatTerms {
    /// A term. Their order is arbitrary, but never changes.
    type Term: Copy + Ord;

    /// A constant.
    fn float(&mut self, value: f64) -> Self::Term;

    /// The value of a constant.
    fn float_constant(&self, term: Self::Term) -> Option<f64>;

    /// The operation at the top of a term, and its operands.
    fn float_operation(&self, term: Self::Term) -> Option<(Operation, &[Self::Term])>;

    /// An operation on operands: folded if they are constants, and else passed to [`rewrite`].
    fn apply_float(&mut self, operation: Operation, operands: &[Self::Term]) -> Self::Term;
}

/// The normal form of an operation whose operands are in normal form, unless it is that already.
pub fn rewrite<T: FloatTerms>(
    terms: &mut T,
    operation: Operation,
    operands: &[T::Term],
) -> Option<T::Term> {
    match (operation, operands) {
        (Math(function @ (MathFunction::Negate | MathFunction::Fabs), FloatType::Single), _) => {
            Some(terms.apply_float(Math(function, FloatType::Double), operands))
        }
        (NEGATE, &[a]) => operand_of(terms, NEGATE, a),
        (MAGNITUDE, &[a]) => {
            let simpler = with_same_magnitude(terms, a)?;
            Some(terms.apply_float(MAGNITUDE, &[simpler]))
        }
        (Arithmetic(op, ty), &[a, b]) => arithmetic(terms, op, ty, a, b),
        (Less | AtMost | Equal, &[a, b]) => comparison(terms, operation, a, b),
        _ => None,
    }
}

fn arithmetic<T: FloatTerms>(
    terms: &mut T,
    op: FloatOp,
    ty: FloatType,
    a: T::Term,
    b: T::Term,
) -> Option<T::Term> {
    let is =
        |term, value: f64| terms.float_constant(term).map(f64::to_bits) == Some(value.to_bits());
    let beside =
        |value| [(a, b), (b, a)].into_iter().find(|pair| is(pair.0, value)).map(|pair| pair.1);
    let (op, operands) = match (op, beside(-0.0), beside(1.0), beside(2.0)) {
        (FloatOp::Add, Some(other), ..) | (FloatOp::Multiply, _, Some(other), _) => {
            return Some(other);
        }
        (FloatOp::Multiply, .., Some(other)) => (FloatOp::Add, [other, other]),
        (FloatOp::Subtract, ..) => (FloatOp::Add, [a, terms.apply_float(NEGATE, &[b])]),
        (FloatOp::Divide, ..)
            if let Some(factor) = terms.float_constant(b).and_then(exact_reciprocal) =>
        {
            (FloatOp::Multiply, [a, terms.float(factor)])
        }
        (FloatOp::Multiply, ..) if a == b => (op, [with_same_magnitude(terms, a)?; 2]),
        // Rounding is symmetric, so a sign moves out of a product, a quotient or a doubling.
        _ if (op != FloatOp::Add || a == b)
            && let Some(positive) = without_a_sign(terms, op, a, b) =>
        {
            let positive = terms.apply_float(Arithmetic(op, ty), &positive);
            return Some(terms.apply_float(NEGATE, &[positive]));
        }
        (FloatOp::Add | FloatOp::Multiply, ..) if b < a => (op, [b, a]),
        _ => return None,
    };
    Some(terms.apply_float(Arithmetic(op, ty), &operands))
}

fn comparison<T: FloatTerms>(
    terms: &mut T,
    test: Operation,
    a: T::Term,
    b: T::Term,
) -> Option<T::Term> {
    let is_zero = |term| terms.float_constant(term) == Some(0.0);
    // A sum that is not zero never rounds to zero, so it has the sign of the exact sum.
    let operands = match (test, sum(terms, a), sum(terms, b)) {
        (Less, Some((_, [x, y])), _) if is_zero(b) => [x, terms.apply_float(NEGATE, &[y])],
        (Less, _, Some((_, [x, y]))) if is_zero(a) => [terms.apply_float(NEGATE, &[y]), x],
        _ if let (Some(a), Some(b)) = (opposite(terms, a), opposite(terms, b)) => [b, a],
        (Equal, ..) if b < a => [b, a],
        _ => return None,
    };
    Some(terms.apply_float(test, &operands))
}

/// A simpler term that differs at most in sign. Of `a - b` and `b - a`, one is the simpler.
fn with_same_magnitude<T: FloatTerms>(terms: &mut T, term: T::Term) -> Option<T::Term> {
    if let Some(inner) = operand_of(terms, NEGATE, term).or(operand_of(terms, MAGNITUDE, term)) {
        return Some(inner);
    }
    let (add, operands) = sum(terms, term)?;
    let unsigned = operands.map(|operand| {
        without_sign(terms, operand).map_or((operand, false), |magnitude| (magnitude, true))
    });
    unsigned[0].min(unsigned[1]).1.then_some(())?;
    let operands = operands.map(|operand| terms.apply_float(NEGATE, &[operand]));
    Some(terms.apply_float(add, &operands))
}

/// The operands of an operation that gives the negation of this one, with fewer minus signs.
fn without_a_sign<T: FloatTerms>(
    terms: &mut T,
    op: FloatOp,
    a: T::Term,
    b: T::Term,
) -> Option<[T::Term; 2]> {
    match without_sign(terms, a) {
        Some(a) if op == FloatOp::Add => Some([a, a]),
        Some(a) => Some([a, b]),
        None => Some([a, without_sign(terms, b)?]),
    }
}

fn sum<T: FloatTerms>(terms: &T, term: T::Term) -> Option<(Operation, [T::Term; 2])> {
    match terms.float_operation(term)? {
        (add @ Arithmetic(FloatOp::Add, _), &[a, b]) => Some((add, [a, b])),
        _ => None,
    }
}

fn operand_of<T: FloatTerms>(terms: &T, operation: Operation, term: T::Term) -> Option<T::Term> {
    terms
        .float_operation(term)
        .filter(|application| application.0 == operation)
        .map(|application| application.1[0])
}

/// The negation of a constant or of a negation.
fn opposite<T: FloatTerms>(terms: &mut T, term: T::Term) -> Option<T::Term> {
    let constant =
        terms.float_constant(term).map(|literal| terms.float(FloatType::Double.round(-literal)));
    constant.or(operand_of(terms, NEGATE, term))
}

/// The negation of a negative constant or of a negation.
fn without_sign<T: FloatTerms>(terms: &mut T, term: T::Term) -> Option<T::Term> {
    let is_positive = |value: f64| value.is_sign_positive() || value.is_nan();
    if terms.float_constant(term).is_some_and(is_positive) { None } else { opposite(terms, term) }
}

/// The reciprocal of a power of two that both formats hold as a normal number.
fn exact_reciprocal(value: f64) -> Option<f64> {
    let is_power_of_two = value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs());
    is_power_of_two.then(|| 1.0 / value)
}
