//! Bit operations. Those that arithmetic can express become arithmetic, and the others are
//! ordered, so that commutativity, associativity and `x ^ x = 0` need no search.

use dashu_int::IBig;

use super::{BitOp, Node, Term, Terms, bounds};
use crate::integer::{bit_length, exact_log2, gcd, power_of_two};

/// A chain of one operation is reordered up to this many operands.
const MAX_OPERANDS: usize = 12;

impl Terms {
    /// `op` on `a mod 2^bits` and `b mod 2^bits`. The result lies in `0..2^bits`.
    pub fn bitwise(&mut self, op: BitOp, bits: u32, a: Term, b: Term) -> Term {
        let (a, b) = (self.wrap(a, bits, false), self.wrap(b, bits, false));
        let mut operands = [self.operands(op, bits, a), self.operands(op, bits, b)].concat();
        operands.sort_by_key(|&operand| (self.as_int(operand).is_some(), operand));
        let mut distinct: Vec<Term> = Vec::new();
        for run in operands.chunk_by(|a, b| a == b) {
            if op != BitOp::Xor || run.len() % 2 == 1 {
                distinct.push(run[0]);
            }
        }
        while let [.., a, b] = distinct[..]
            && let (Some(a), Some(b)) = (self.as_int(a), self.as_int(b))
        {
            let folded = self.int(op.apply(a, b));
            distinct.truncate(distinct.len() - 2);
            distinct.push(folded);
        }
        distinct.into_iter().reduce(|a, b| self.combine(op, bits, a, b)).unwrap_or(Term::ZERO)
    }

    /// The operands of a chain of `op`. A wider link stays closed: its own may not fit in `bits`.
    fn operands(&self, op: BitOp, bits: u32, term: Term) -> Vec<Term> {
        let (mut operands, mut pending) = (Vec::new(), vec![term]);
        while let Some(next) = pending.pop() {
            match *self.node(next) {
                Node::Bitwise(inner, width, a, b) if inner == op && width <= bits => {
                    pending.extend([a, b])
                }
                _ => operands.push(next),
            }
            if operands.len() + pending.len() > MAX_OPERANDS {
                return vec![term];
            }
        }
        operands
    }

    /// `op` on two values in `0..2^bits`.
    fn combine(&mut self, op: BitOp, bits: u32, a: Term, b: Term) -> Term {
        let (a, b) = (a.min(b), a.max(b));
        let Some(both) = self.arithmetic_and(bits, a, b) else {
            let width = self.width(a, bits).max(self.width(b, bits));
            return self.intern(Node::Bitwise(op, width as u32, a, b));
        };
        let overlap = match op {
            BitOp::And => return both,
            BitOp::Or => IBig::NEG_ONE,
            BitOp::Xor => IBig::from(-2),
        };
        let sum = self.linear(a).plus(&IBig::ONE, &self.linear(b));
        let known = bounds::bitwise(op, bits, self.bounds(a), self.bounds(b));
        self.sum_within(sum.plus(&overlap, &self.linear(both)), &known)
    }

    /// `a & b` with no bit operation, if there is a short way to write it.
    fn arithmetic_and(&mut self, bits: u32, a: Term, b: Term) -> Option<Term> {
        let sum = self.linear(a).plus(&IBig::ONE, &self.linear(b));
        if sum.is_constant() && exact_log2(&(sum.constant + 1)).is_some() {
            return Some(Term::ZERO);
        }
        if self.width(a, bits) == 1 && self.width(b, bits) == 1 {
            let (a, b) = (self.eq(a, Term::ONE), self.eq(b, Term::ONE));
            let both = self.and(a, b);
            return Some(self.ite(both, Term::ONE, Term::ZERO));
        }
        for (mask, other) in [(a, b), (b, a)] {
            let linear = self.linear(mask);
            let zeros = gcd(&linear.content(), &linear.constant).trailing_zeros();
            if zeros.is_none_or(|zeros| zeros >= self.width(other, bits)) {
                return Some(Term::ZERO);
            }
            if let Some(mask) = self.as_int(mask).cloned() {
                return self.masked(other, self.width(other, bits), &mask);
            }
        }
        None
    }

    /// `value & mask` for a value of `width` bits, if the mask sets or clears one run of them.
    fn masked(&mut self, value: Term, width: usize, mask: &IBig) -> Option<Term> {
        let ones = power_of_two(width) - IBig::ONE;
        let mask = mask & &ones;
        if let Some(field) = self.field(value, &mask) {
            return Some(field);
        }
        let cleared = self.field(value, &(&mask ^ ones))?;
        let rest = self.linear(value).minus(&self.linear(cleared));
        Some(self.sum_within(rest, &crate::Interval::new(0, mask)))
    }

    /// `value & mask`, if the set bits of the mask are adjacent.
    fn field(&mut self, value: Term, mask: &IBig) -> Option<Term> {
        let Some(start) = mask.trailing_zeros() else { return Some(Term::ZERO) };
        let length = exact_log2(&((mask >> start) + 1))?;
        let shifted = self.floor_by(value, &power_of_two(start));
        let field = self.modulo(shifted, &power_of_two(length));
        Some(self.scale(field, &power_of_two(start)))
    }

    /// The bits needed by a value that is known to lie in `0..2^bits`.
    fn width(&self, term: Term, bits: u32) -> usize {
        self.bounds(term).hi.as_ref().map_or(usize::MAX, bit_length).min(bits as usize)
    }
}
