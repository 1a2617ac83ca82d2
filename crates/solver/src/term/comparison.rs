//! Equalities and inequalities. An integer atom compares a sum with zero, in the one form that it
//! shares with its multiples and its negation.

use dashu_int::IBig;

use super::{Linear, Node, Rounding, Sort, Term, Terms};
use crate::Interval;
use crate::integer::divides;

impl Terms {
    /// `a = b`, for two terms of one sort.
    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        debug_assert_eq!(self.sort(a), self.sort(b));
        if a == b {
            return Term::TRUE;
        }
        match self.sort(a) {
            Sort::Bool => self.iff(a, b),
            Sort::Array => self.arrays_equal(a, b),
            Sort::Int if !self.difference_bounds(a, b).contains(&IBig::ZERO) => Term::FALSE,
            Sort::Int => self.is_zero(self.difference(a, b)),
        }
    }

    /// `a <= b`.
    pub fn le(&mut self, a: Term, b: Term) -> Term {
        let known = self.difference_bounds(a, b);
        if known.is_non_positive() || known.is_positive() {
            return self.bool(known.is_non_positive());
        }
        self.non_positive(self.difference(a, b))
    }

    /// `a < b`.
    pub fn lt(&mut self, a: Term, b: Term) -> Term {
        let at_least = self.le(b, a);
        self.not(at_least)
    }

    /// Whether `a` lies in `interval`.
    pub fn within(&mut self, a: Term, interval: &Interval) -> Term {
        let lo = interval.lo.clone().map_or(a, |lo| self.int(lo));
        let hi = interval.hi.clone().map_or(a, |hi| self.int(hi));
        let (above, below) = (self.le(lo, a), self.le(a, hi));
        self.and(above, below)
    }

    pub(crate) fn difference(&self, a: Term, b: Term) -> Linear {
        self.linear(a).minus(&self.linear(b))
    }

    pub(super) fn difference_bounds(&self, a: Term, b: Term) -> Interval {
        self.bounds(a).add(&self.bounds(b).scale(&IBig::NEG_ONE))
    }

    pub(crate) fn non_positive(&mut self, linear: Linear) -> Term {
        if linear.is_constant() {
            return self.bool(linear.constant <= IBig::ZERO);
        }
        if linear.leads_negative() {
            let positive = self.non_positive(linear.scaled(&IBig::NEG_ONE).shifted(&IBig::ONE));
            return self.not(positive);
        }
        let content = linear.content();
        // Dividing floors the constant, and an upper bound needs its ceiling.
        let sum = self.sum(linear.shifted(&(&content - IBig::ONE)).divided(&content));
        let known = self.bounds(sum);
        if known.is_non_positive() || known.is_positive() {
            return self.bool(known.is_non_positive());
        }
        self.by_cases(sum, |terms, value| terms.bool(*value <= IBig::ZERO))
            .unwrap_or_else(|| self.intern(Node::NonPositive(sum)))
    }

    pub(crate) fn is_zero(&mut self, linear: Linear) -> Term {
        if linear.is_constant() || !divides(&linear.content(), &linear.constant) {
            return self.bool(linear.is_constant() && linear.constant.is_zero());
        }
        let sum = self.sum(linear.factored().1);
        if !self.bounds(sum).contains(&IBig::ZERO) {
            return Term::FALSE;
        }
        if let Some(decided) = self.by_cases(sum, |terms, value| terms.bool(value.is_zero())) {
            return decided;
        }
        // Divisibility does not depend on the rounding.
        if let Node::Remainder(Rounding::Trunc, a, b) = *self.node(sum)
            && self.as_int(b).is_some()
            && let Some(divisible) = self.nested(|terms| {
                let residue = terms.mod_floor(a, b);
                Some(terms.eq(residue, Term::ZERO))
            })
        {
            return divisible;
        }
        // Of two values, "is the lower" and "is not the higher" should be one atom.
        if *self.bounds(sum) == Interval::new(-1, 0) {
            let lower = self.offset(sum, &IBig::ONE);
            let is_lower = self.intern(Node::IsZero(lower));
            return if self.as_int(lower).is_some() {
                self.bool(lower == Term::ONE)
            } else {
                self.not(is_lower)
            };
        }
        self.intern(Node::IsZero(sum))
    }
}
