//! Quotients, remainders and wrapping.
//!
//! A wrap is a shifted floor remainder, so one rule, dropping inner remainders that the outer
//! modulus hides, gives `wrap(wrap(a) + b) = wrap(a + b)` and the same under products.

use dashu_int::IBig;

use super::{Linear, Node, Rounding, Term, Terms};
use crate::Interval;
use crate::integer::{
    div_floor, divides, gcd, is_negative, least_residue, mod_floor, power_of_two,
};

/// The most inner remainders that are opened for one outer remainder.
const MAX_OPENED: usize = 64;

impl Terms {
    /// `a / b` rounded down, and 0 if `b` is 0.
    pub fn div_floor(&mut self, a: Term, b: Term) -> Term {
        self.quotient(Rounding::Floor, a, b)
    }

    /// `a - b * div_floor(a, b)`.
    pub fn mod_floor(&mut self, a: Term, b: Term) -> Term {
        self.remainder(Rounding::Floor, a, b)
    }

    /// `a / b` rounded toward zero, and 0 if `b` is 0.
    pub fn div_trunc(&mut self, a: Term, b: Term) -> Term {
        self.quotient(Rounding::Trunc, a, b)
    }

    /// `a - b * div_trunc(a, b)`.
    pub fn rem_trunc(&mut self, a: Term, b: Term) -> Term {
        self.remainder(Rounding::Trunc, a, b)
    }

    /// The value congruent to `a` that an integer of `bits` bits can hold.
    pub fn wrap(&mut self, a: Term, bits: u32, signed: bool) -> Term {
        let modulus = power_of_two(bits as usize);
        if !signed {
            return self.modulo(a, &modulus);
        }
        let half = &modulus >> 1;
        if self.bounds(a).is_within(&Interval::new(-&half, &half - IBig::ONE)) {
            return a;
        }
        let shifted = self.offset(a, &half);
        let residue = self.modulo(shifted, &modulus);
        self.offset(residue, &-half)
    }

    pub(crate) fn quotient(&mut self, rounding: Rounding, a: Term, b: Term) -> Term {
        if let Some(quotient) = self.by_cases(b, |terms, k| terms.quotient_by(rounding, a, k)) {
            return quotient;
        }
        if a == b || a == Term::ZERO {
            let is_zero = self.eq(a, Term::ZERO);
            return self.ite(is_zero, Term::ZERO, Term::ONE);
        }
        self.intern(Node::Quotient(self.simplest_rounding(rounding, a, b), a, b))
    }

    pub(crate) fn remainder(&mut self, rounding: Rounding, a: Term, b: Term) -> Term {
        if let Some(remainder) = self.by_cases(b, |terms, k| terms.remainder_by(rounding, a, k)) {
            return remainder;
        }
        if a == b || a == Term::ZERO {
            return Term::ZERO;
        }
        self.intern(Node::Remainder(self.simplest_rounding(rounding, a, b), a, b))
    }

    /// Replaces each `a - b * (a / b)` in a sum by `a % b`, which has far tighter bounds.
    pub(super) fn fold_remainders(&mut self, mut sum: Linear) -> Linear {
        let mut position = sum.summands.len();
        while position > 1 {
            position -= 1;
            let (term, coefficient) = &sum.summands[position];
            let Some((rounding, a, b, times)) = self.as_rounded_dividend(*term, coefficient) else {
                continue;
            };
            let dividend = self.linear(a).scaled(&-&times);
            let is_in_sum = |(term, k): &(Term, IBig)| sum.coefficient(*term) == Some(k);
            if !dividend.is_constant()
                && dividend.summands.iter().all(is_in_sum)
                && let Some(remainder) = self.nested(|terms| Some(terms.remainder(rounding, a, b)))
            {
                sum.summands.remove(position);
                sum = sum.minus(&dividend).plus(&-times, &self.linear(remainder));
                position = position.min(sum.summands.len());
            }
        }
        sum
    }

    /// `(rounding, a, b, k)` such that `coefficient * term = k * b * (a / b)`.
    fn as_rounded_dividend(
        &self,
        term: Term,
        coefficient: &IBig,
    ) -> Option<(Rounding, Term, Term, IBig)> {
        match self.node(term) {
            &Node::Quotient(rounding, a, b) => {
                let divisor = self.as_int(b).filter(|divisor| divides(divisor, coefficient))?;
                Some((rounding, a, b, coefficient / divisor))
            }
            Node::Product(factors) if factors.len() == 2 => match *self.node(factors[1]) {
                Node::Quotient(rounding, a, b) if b == factors[0] => {
                    Some((rounding, a, b, coefficient.clone()))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn simplest_rounding(&self, rounding: Rounding, a: Term, b: Term) -> Rounding {
        let agree = self.bounds(a).is_non_negative() && self.bounds(b).is_non_negative();
        if agree { Rounding::Floor } else { rounding }
    }

    fn quotient_by(&mut self, rounding: Rounding, a: Term, divisor: &IBig) -> Term {
        if let Some(dividend) = self.as_int(a) {
            return self.int(rounding.quotient(dividend, divisor));
        }
        if divisor.is_zero() {
            return Term::ZERO;
        }
        if is_negative(divisor) {
            let negated = self.neg(a);
            return self.quotient_by(rounding, negated, &-divisor);
        }
        if rounding == Rounding::Floor || self.bounds(a).is_non_negative() {
            return self.floor_by(a, divisor);
        }
        if self.bounds(a).is_non_positive() {
            let negated = self.neg(a);
            let quotient = self.floor_by(negated, divisor);
            return self.neg(quotient);
        }
        let (factor, mut dividend, mut divisor) = self.lowest_terms(a, divisor);
        if let Some((inner, inner_divisor)) = self.as_quotient(dividend, Rounding::Trunc) {
            (dividend, divisor) = (inner, divisor * inner_divisor);
        }
        let quotient = if divisor.is_one() {
            dividend
        } else {
            let divisor = self.int(divisor);
            self.intern(Node::Quotient(Rounding::Trunc, dividend, divisor))
        };
        self.scale(quotient, &factor.signum())
    }

    fn remainder_by(&mut self, rounding: Rounding, a: Term, divisor: &IBig) -> Term {
        if let Some(dividend) = self.as_int(a) {
            return self.int(rounding.remainder(dividend, divisor));
        }
        if divisor.is_zero() {
            return a;
        }
        let size = crate::integer::magnitude(divisor);
        let sign = match rounding {
            Rounding::Floor => divisor.signum(),
            Rounding::Trunc if self.bounds(a).is_non_negative() => IBig::ONE,
            Rounding::Trunc if self.bounds(a).is_non_positive() => IBig::NEG_ONE,
            Rounding::Trunc => return self.signed_remainder(a, &size),
        };
        let dividend = self.scale(a, &sign);
        let residue = self.modulo(dividend, &size);
        self.scale(residue, &sign)
    }

    fn signed_remainder(&mut self, a: Term, divisor: &IBig) -> Term {
        if self.bounds(a).magnitude().is_some_and(|most| most < *divisor) {
            return a;
        }
        let (factor, dividend, divisor) = self.lowest_terms(a, divisor);
        let divisor = self.int(divisor);
        let remainder = self.intern(Node::Remainder(Rounding::Trunc, dividend, divisor));
        self.scale(remainder, &factor)
    }

    /// `(k, n, d)` with `a = k * n`, `divisor = |k| * d` and a positive first coefficient in `n`.
    fn lowest_terms(&mut self, a: Term, divisor: &IBig) -> (IBig, Term, IBig) {
        let (content, primitive) = self.linear(a).factored();
        let common = gcd(&content, divisor);
        let factor = &common * content.signum();
        let dividend = self.sum(primitive.scaled(&(content / &factor)));
        (factor, dividend, divisor / common)
    }

    /// `a / divisor` rounded down, for a positive divisor.
    pub(crate) fn floor_by(&mut self, a: Term, divisor: &IBig) -> Term {
        let known = self.bounds(a).map(|end| div_floor(end, divisor));
        if let Some(value) = known.as_point() {
            return self.int(value.clone());
        }
        if let Some(quotient) = self.by_cases(a, |terms, k| terms.int(div_floor(k, divisor))) {
            return quotient;
        }
        let (mut rest, mut divisor) = (self.linear(a), divisor.clone());
        if let [(only, coefficient)] = &rest.summands[..]
            && coefficient.is_one()
            && let Some((inner, inner_divisor)) = self.as_quotient(*only, Rounding::Floor)
        {
            rest = self.linear(inner).shifted(&(rest.constant * inner_divisor));
            divisor *= inner_divisor;
        }
        let (exact, inexact) = rest.summands.into_iter().partition(|(_, k)| divides(&divisor, k));
        let constant = mod_floor(&rest.constant, &divisor);
        let exact_quotient = Linear { summands: exact, constant: rest.constant }.divided(&divisor);
        let fraction = Linear { summands: inexact, constant };
        if fraction.is_constant() {
            return self.sum_within(exact_quotient, &known);
        }
        let common = gcd(&fraction.content(), &divisor);
        let (dividend, divisor) = (self.sum(fraction.divided(&common)), self.int(divisor / common));
        let quotient = self.intern(Node::Quotient(Rounding::Floor, dividend, divisor));
        self.sum_within(exact_quotient.plus(&IBig::ONE, &self.linear(quotient)), &known)
    }

    /// The residue of `a` in `0..modulus`, for a positive modulus.
    pub(crate) fn modulo(&mut self, a: Term, modulus: &IBig) -> Term {
        if let Some(residue) = self.within_one_period(a, modulus) {
            return residue;
        }
        if let Some(residue) = self.by_cases(a, |terms, k| terms.int(mod_floor(k, modulus))) {
            return residue;
        }
        let reduced = self.reduce(self.linear(a), modulus);
        let common = gcd(&reduced.content(), modulus);
        let low_part = mod_floor(&reduced.constant, &common);
        let (mut reduced, modulus) = (reduced.divided(&common), modulus / &common);
        reduced.constant = least_residue(&reduced.constant, &modulus);
        let dividend = self.sum(reduced);
        let residue = self.within_one_period(dividend, &modulus).unwrap_or_else(|| {
            let modulus = self.int(modulus);
            self.intern(Node::Remainder(Rounding::Floor, dividend, modulus))
        });
        self.weighted_sum([(residue, common)], low_part)
    }

    fn within_one_period(&mut self, a: Term, modulus: &IBig) -> Option<Term> {
        let periods = self.bounds(a).map(|end| div_floor(end, modulus));
        let period = periods.as_point()?;
        Some(if period.is_zero() { a } else { self.offset(a, &-(period * modulus)) })
    }

    /// A congruent sum with least coefficients and none of the remainders that `modulus` hides.
    pub(super) fn reduce(&mut self, linear: Linear, modulus: &IBig) -> Linear {
        let Linear { summands: mut pending, mut constant } = linear;
        let (mut retained, mut opened) = (Vec::new(), 0);
        while let Some((term, coefficient)) = pending.pop() {
            let period = modulus / gcd(&coefficient, modulus);
            if period.is_one() {
                continue;
            }
            match (opened < MAX_OPENED).then(|| self.open(term, &period)).flatten() {
                Some(inner) => {
                    opened += 1;
                    let inner = inner.scaled(&coefficient);
                    constant += inner.constant;
                    pending.extend(inner.summands);
                }
                None => retained.push((term, coefficient)),
            }
        }
        let merged = Linear::new(retained, constant);
        let reduced = merged.summands.iter().map(|(term, k)| (*term, least_residue(k, modulus)));
        Linear::new(reduced, least_residue(&merged.constant, modulus))
    }

    /// A sum congruent to `term` with fewer remainders at the top, if there is one.
    fn open(&mut self, term: Term, modulus: &IBig) -> Option<Linear> {
        if let Some(dividend) = self.hidden_dividend(term, modulus) {
            return Some(self.linear(dividend));
        }
        if let Some((inner, divisor)) = self.as_quotient(term, Rounding::Floor) {
            let divisor = divisor.clone();
            let dividend = self.hidden_dividend(inner, &(modulus * &divisor))?;
            let quotient = self.nested(|terms| Some(terms.floor_by(dividend, &divisor)))?;
            return Some(self.linear(quotient));
        }
        let Node::Product(factors) = self.node(term) else { return None };
        let bare = |factor: &Term| self.hidden_dividend(*factor, modulus).unwrap_or(*factor);
        let opened: Vec<Term> = factors.iter().map(bare).collect();
        if opened[..] == factors[..] {
            return None;
        }
        self.nested(|terms| {
            opened[1..].iter().try_fold(terms.linear(opened[0]), |product, factor| {
                terms.multiply_out(&product, &terms.linear(*factor))
            })
        })
    }

    /// The dividend of `term`, if that is a remainder by a multiple of `modulus`.
    fn hidden_dividend(&self, term: Term, modulus: &IBig) -> Option<Term> {
        let Node::Remainder(_, dividend, divisor) = *self.node(term) else { return None };
        divides(modulus, self.as_int(divisor)?).then_some(dividend)
    }

    fn as_quotient(&self, term: Term, expected: Rounding) -> Option<(Term, &IBig)> {
        match *self.node(term) {
            Node::Quotient(rounding, a, b) if rounding == expected => Some((a, self.as_int(b)?)),
            _ => None,
        }
    }
}
