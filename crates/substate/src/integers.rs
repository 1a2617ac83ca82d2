//! Normal forms and ranges of the integer operations that are not linear.

use dashu_int::IBig;
use dashu_int::ops::{BitTest, PowerOfTwo, RemEuclid, UnsignedAbs};
use lockstep_domains::{Interval, LinearExpression};
use lockstep_ir::{BitOp, IntType};

use crate::term::{Node, Operator, Term, Terms};

/// A product is multiplied out only if it has at most this many monomials.
const MAX_MONOMIALS: usize = 16;
/// Monomials of a higher degree are not merged, and constants of more bits are not multiplied, so
/// that repeated squaring stays small.
const MAX_DEGREE: usize = 8;
const MAX_BITS: usize = 512;

impl Terms<'_> {
    pub(crate) fn simplify_integer(
        &mut self,
        operator: Operator,
        operands: &[Term],
    ) -> Option<Term> {
        match (operator, operands) {
            (Operator::Product, _) => {
                operands.iter().copied().reduce(|product, factor| self.multiply(product, factor))
            }
            (Operator::Wrap(ty), &[value]) => Some(self.wrap(ty, value)),
            (Operator::Fits(ty), &[value]) => {
                let (values, type_range) = (self.range(value), ty.range().to_exact());
                let fits = values.is_within(&type_range);
                (fits || type_range.intersect(values).is_empty()).then_some(Term::from_bool(fits))
            }
            (Operator::Bits(op), &[a, b]) => Some(self.bits(op, a.min(b), a.max(b))),
            (Operator::Quotient, &[a, b]) => self.divide(a, &self.constant(b)?.clone()),
            (Operator::Remainder, &[a, b]) => {
                let divisor = self.constant(b).filter(|divisor| !divisor.is_zero())?.clone();
                let quotient = self.apply(Operator::Quotient, &[a, b]);
                Some(self.linear(self.expression(a) - self.expression(quotient) * divisor))
            }
            (Operator::ShiftLeft | Operator::ShiftRight, &[a, b]) => {
                let count = usize::from(u8::try_from(self.constant(b)?).ok()?);
                if operator == Operator::ShiftLeft {
                    Some(self.linear(self.expression(a) * (IBig::ONE << count)))
                } else if let Some(value) = self.constant(a) {
                    Some(self.int(value >> count))
                } else if count == 0 || self.is_natural(a) {
                    let divisor = self.int(IBig::ONE << count);
                    Some(self.apply(Operator::Quotient, &[a, divisor]))
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    fn multiply(&mut self, a: Term, b: Term) -> Term {
        let [left, right] = [a, b].map(|term| monomials(&self.expression(term)));
        let is_large = |summand: &(_, IBig)| (&summand.1).unsigned_abs().bit_len() > MAX_BITS;
        let is_scaling = self.constant(a).is_some() || self.constant(b).is_some();
        if left.iter().chain(&right).any(is_large)
            || !is_scaling && left.len() * right.len() > MAX_MONOMIALS
        {
            return self.node_of(Operator::Product, &[a.min(b), a.max(b)]);
        }
        let (mut sum, mut constant) = (Vec::new(), IBig::ZERO);
        for (x, p) in &left {
            for (y, q) in &right {
                match (*x, *y) {
                    (None, None) => constant = p * q,
                    (Some(atom), None) | (None, Some(atom)) => sum.push((atom.dim(), p * q)),
                    (Some(x), Some(y)) => sum.push((self.monomial(x, y).dim(), p * q)),
                }
            }
        }
        self.linear(LinearExpression::new(sum, constant))
    }

    fn monomial(&mut self, a: Term, b: Term) -> Term {
        let mut factors = Vec::new();
        for atom in [a, b] {
            match self.application(atom) {
                Some((Operator::Product, inner)) => factors.extend(inner),
                _ => factors.push(atom),
            }
        }
        if factors.len() > MAX_DEGREE {
            factors = vec![a, b];
        }
        factors.sort();
        self.node_of(Operator::Product, &factors)
    }

    fn divide(&mut self, dividend: Term, divisor: &IBig) -> Option<Term> {
        if divisor.is_zero() {
            return None;
        }
        let expression = self.expression(dividend);
        let divides = |value: &IBig| (value % divisor).is_zero();
        if expression.summands.is_empty()
            || divides(&expression.constant)
                && expression.summands.iter().all(|summand| divides(&summand.1))
        {
            let terms = expression.summands.iter().map(|(dim, factor)| (*dim, factor / divisor));
            return Some(self.linear(LinearExpression::new(terms, &expression.constant / divisor)));
        }
        None
    }

    /// Wrapping is arithmetic modulo 2^bits, in which inner wraps to as many bits or more vanish.
    fn wrap(&mut self, ty: IntType, value: Term) -> Term {
        let type_range = ty.range().to_exact();
        if self.range(value).is_within(&type_range) {
            return value;
        }
        let outer = self.expression(value);
        let (mut flat, mut constant) = (Vec::new(), outer.constant.clone());
        for (dim, factor) in &outer.summands {
            match self.application(Term::of(*dim)) {
                Some((Operator::Wrap(inner), &[operand])) if inner.bits >= ty.bits => {
                    let inner = self.expression(operand) * factor.clone();
                    constant += &inner.constant;
                    flat.extend_from_slice(&inner.summands);
                }
                _ => flat.push((*dim, factor.clone())),
            }
        }
        let modulus = IBig::ONE << ty.bits as usize;
        let reduce = |value: &IBig, minimum: &IBig| {
            IBig::from((value - minimum).rem_euclid(&modulus)) + minimum
        };
        let minimum = -(&modulus >> 1usize);
        let flat = LinearExpression::new(flat, IBig::ZERO);
        let terms = flat.summands.iter().map(|(dim, factor)| (*dim, reduce(factor, &minimum)));
        let reduced = LinearExpression::new(terms, reduce(&constant, &minimum));
        if reduced.summands.is_empty() {
            return self.int(reduce(&constant, &ty.min_value().into()));
        }
        let reduced = self.linear(reduced);
        if self.range(reduced).is_within(&type_range) {
            return reduced;
        }
        self.node_of(Operator::Wrap(ty), &[reduced])
    }

    fn bits(&mut self, op: BitOp, a: Term, b: Term) -> Term {
        let (constant, other) = match (self.constant(a), self.constant(b)) {
            (Some(a), Some(b)) => {
                return self.int(match op {
                    BitOp::And => a & b,
                    BitOp::Or => a | b,
                    BitOp::Xor => a ^ b,
                });
            }
            (Some(constant), None) => (Some(constant), b),
            (None, constant) => (constant, a),
        };
        match (op, constant) {
            (BitOp::Xor, _) if a == b => Term::ZERO,
            _ if a == b => a,
            (BitOp::And, Some(mask)) if mask.is_zero() => Term::ZERO,
            (_, Some(mask)) if mask.is_zero() => other,
            (BitOp::And, Some(mask)) if is_low_mask(mask) && self.is_natural(other) => {
                let modulus = self.int(mask + 1);
                self.apply(Operator::Remainder, &[other, modulus])
            }
            _ => self.node_of(Operator::Bits(op), &[a, b]),
        }
    }

    pub(crate) fn result_range(&self, operator: Operator, operands: &[Term]) -> Interval {
        let size = |term| {
            let Interval { lo: lower, hi: upper } = self.range(term);
            let size =
                IBig::from(lower.as_ref()?.unsigned_abs().max(upper.as_ref()?.unsigned_abs()));
            Some(size).filter(|size| size.unsigned_abs().bit_len() <= MAX_BITS)
        };
        let natural = operands.iter().all(|&operand| self.is_natural(operand));
        let first = operands[0];
        let (is_natural, size) = match operator {
            Operator::Product => (natural, operands.iter().map(|&operand| size(operand)).product()),
            Operator::Quotient => {
                let divisor = self.constant(operands[1]).filter(|divisor| !divisor.is_zero());
                let divisor = divisor.map_or(IBig::ONE, |divisor| divisor.unsigned_abs().into());
                (natural, size(first).map(|size| size / divisor))
            }
            Operator::Remainder => (self.is_natural(first), size(operands[1]).or(size(first))),
            Operator::ShiftRight => (self.is_natural(first), size(first)),
            Operator::Bits(op) => {
                let masks = operands
                    .iter()
                    .filter(|&&operand| op == BitOp::And && self.is_natural(operand));
                match masks.map(|&mask| size(mask)).reduce(|a, b| a.into_iter().chain(b).min()) {
                    Some(size) => (true, size),
                    None => return self.bit_range(operands).unwrap_or_default(),
                }
            }
            _ => (self.is_natural(first), None),
        };
        let lower = if is_natural { Some(IBig::ZERO) } else { size.as_ref().map(|size| -size) };
        Interval { lo: lower, hi: size }
    }

    /// The narrowest two's complement that holds these integers, and so any bit operation on them.
    fn bit_range(&self, operands: &[Term]) -> Option<Interval> {
        let mut bits = 0;
        for &operand in operands {
            let Interval { lo: lower, hi: upper } = self.range(operand);
            for end in [lower.as_ref()?, upper.as_ref()?] {
                bits = bits.max(end.max(&!end).unsigned_abs().bit_len());
            }
        }
        let limit = IBig::ONE << bits;
        let is_natural = operands.iter().all(|&operand| self.is_natural(operand));
        Some(Interval::new(if is_natural { IBig::ZERO } else { -&limit }, limit - 1))
    }

    fn is_natural(&self, term: Term) -> bool {
        self.range(term).lo >= Some(IBig::ZERO)
    }

    /// The dividend and the divisor, if `term` is a remainder by a constant, as that is normalised.
    pub(crate) fn remainder_parts(&self, term: Term) -> Option<(Term, IBig)> {
        let Node::Linear(expression) = self.node(term) else { return None };
        expression.variables().find_map(|atom| {
            let (Operator::Quotient, &[dividend, divisor]) = self.application(Term::of(atom))?
            else {
                return None;
            };
            let divisor = self.constant(divisor).filter(|divisor| !divisor.is_zero())?.clone();
            let remainder =
                self.expression(dividend) - LinearExpression::term(divisor.clone(), atom);
            (remainder == *expression).then_some((dividend, divisor))
        })
    }
}

/// The atoms of an expression with their coefficients, and its constant if that is not zero.
fn monomials(expression: &LinearExpression) -> Vec<(Option<Term>, IBig)> {
    let atoms =
        expression.summands.iter().map(|(dim, factor)| (Some(Term::of(*dim)), factor.clone()));
    atoms
        .chain((!expression.constant.is_zero()).then(|| (None, expression.constant.clone())))
        .collect()
}

fn is_low_mask(mask: &IBig) -> bool {
    *mask > IBig::ZERO && (mask + IBig::ONE).unsigned_abs().is_power_of_two()
}
