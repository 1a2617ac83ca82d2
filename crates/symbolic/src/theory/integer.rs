//! The IR's integer operations as terms.

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use lockstep_ir::{BitOp, Comparison, IntOp, IntRange, IntType};
use lockstep_solver::{Term, Terms};

use crate::{Operator, Theory};

/// The largest shift count that [`arithmetic`] gets right when the count is not a constant.
pub(crate) const MAX_SHIFT: usize = 63;

/// An unwrapped value with more bits than this is wrapped after all, so that it stops growing.
pub(crate) const MAX_UNWRAPPED_BITS: u32 = 256;

/// The result of an operation, given that it does not fault.
pub(crate) fn arithmetic(terms: &mut Terms, op: IntOp, a: Term, b: Term) -> Term {
    match op {
        IntOp::Add => terms.add(a, b),
        IntOp::Subtract => terms.sub(a, b),
        IntOp::Multiply => terms.mul(a, b),
        IntOp::Divide => terms.div_trunc(a, b),
        IntOp::Remainder => terms.rem_trunc(a, b),
        IntOp::ShiftLeft => shift(terms, a, b, Terms::mul),
        IntOp::ShiftRight => shift(terms, a, b, Terms::div_floor),
    }
}

/// One case for each count, which keeps a shift linear.
fn shift(terms: &mut Terms, a: Term, count: Term, by: fn(&mut Terms, Term, Term) -> Term) -> Term {
    let mut result = None;
    for candidate in (0..=MAX_SHIFT).rev() {
        let hit = equals(terms, count, candidate);
        if hit != Term::FALSE {
            let power = terms.int(IBig::ONE << candidate);
            let shifted = by(terms, a, power);
            result = Some(result.map_or(shifted, |other| terms.ite(hit, shifted, other)));
        }
    }
    result.unwrap_or(Term::ZERO)
}

impl Theory {
    /// A bit operation, on unbounded integers if there is no type.
    pub(crate) fn bits(&mut self, op: BitOp, ty: Option<IntType>, a: Term, b: Term) -> Term {
        let Some(ty) = ty else { return self.number(Operator::Bits(op), &[a, b]) };
        let unsigned = self.terms.bitwise(solver_op(op), ty.bits, a, b);
        self.terms.wrap(unsigned, ty.bits, ty.signed)
    }

    /// Whether a term is a constant too large to compute with. Only `ideal` integers get there.
    pub(crate) fn is_huge(&self, term: Term) -> bool {
        self.terms.as_int(term).is_some_and(|value| value.unsigned_abs().bit_len() > 4096)
    }
}

/// An unbounded bit operation as a bounded one, if its operands' bounds allow that.
pub(crate) fn fold_bits(terms: &mut Terms, op: BitOp, operands: &mut [Term]) -> Option<Term> {
    operands.sort();
    let width = |term| {
        let bounds = terms.bounds(term);
        (*bounds.lo.as_ref()? >= IBig::ZERO).then_some(bounds.hi.as_ref()?.bit_len() as u32 + 1)
    };
    let bits = match (op, width(operands[0]), width(operands[1])) {
        (_, Some(a), Some(b)) => a.max(b),
        (BitOp::And, Some(mask), None) | (BitOp::And, None, Some(mask)) => mask,
        _ => return None,
    };
    (bits <= 64).then(|| terms.bitwise(solver_op(op), bits, operands[0], operands[1]))
}

fn solver_op(op: BitOp) -> lockstep_solver::BitOp {
    match op {
        BitOp::And => lockstep_solver::BitOp::And,
        BitOp::Or => lockstep_solver::BitOp::Or,
        BitOp::Xor => lockstep_solver::BitOp::Xor,
    }
}

/// A comparison of integers, as a Boolean.
pub(crate) fn compare(terms: &mut Terms, comparison: Comparison, a: Term, b: Term) -> Term {
    match comparison {
        Comparison::Equal => terms.eq(a, b),
        Comparison::NotEqual => {
            let equal = terms.eq(a, b);
            terms.not(equal)
        }
        Comparison::Less => terms.lt(a, b),
        Comparison::LessOrEqual => terms.le(a, b),
        Comparison::Greater => terms.lt(b, a),
        Comparison::GreaterOrEqual => terms.le(b, a),
    }
}

/// Whether a term has a given value.
pub(crate) fn equals(terms: &mut Terms, term: Term, value: impl Into<IBig>) -> Term {
    let value = terms.int(value);
    terms.eq(term, value)
}

/// Whether a term is not zero.
pub(crate) fn non_zero(terms: &mut Terms, term: Term) -> Term {
    compare(terms, Comparison::NotEqual, term, Term::ZERO)
}

/// Whether a term lies outside a range.
pub(crate) fn outside(terms: &mut Terms, term: Term, range: IntRange) -> Term {
    let mut beyond = |bound: Option<i128>, comparison| {
        bound.map_or(Term::FALSE, |bound| {
            let bound = terms.int(bound);
            compare(terms, comparison, term, bound)
        })
    };
    let sides = [beyond(range.lo, Comparison::Less), beyond(range.hi, Comparison::Greater)];
    terms.any(sides)
}

/// Whether the term's bounds show that its magnitude is below 2^bits.
pub(crate) fn has_at_most_bits(terms: &Terms, term: Term, bits: u32) -> bool {
    let bounds = terms.bounds(term);
    let small = |bound: &Option<IBig>| {
        bound.as_ref().is_some_and(|bound| bound.unsigned_abs().bit_len() <= bits as usize)
    };
    small(&bounds.lo) && small(&bounds.hi)
}

/// The exit status that a process has after `exit(code)`.
pub(crate) fn exit_status(terms: &mut Terms, code: Term) -> Term {
    let modulus = terms.int(lockstep_ir::Exit::STATUS_COUNT);
    terms.mod_floor(code, modulus)
}
