//! Sums and products, retained as polynomials up to a size limit.

use dashu_int::IBig;

use super::{Linear, Node, Sort, Term, Terms};
use crate::Interval;

/// A longer sum is not opened again, so that a chain of additions takes linear space.
const MAX_SUMMANDS: usize = 128;
/// Products that would give more monomials than this are not multiplied out.
const MAX_MONOMIALS: usize = 48;
/// Nor are those of a higher degree.
const MAX_DEGREE: usize = 8;

impl Terms {
    /// `a + b`.
    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.add_multiple(a, &IBig::ONE, b)
    }

    /// `a - b`.
    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        self.add_multiple(a, &IBig::NEG_ONE, b)
    }

    /// `-a`.
    pub fn neg(&mut self, a: Term) -> Term {
        self.scale(a, &IBig::NEG_ONE)
    }

    /// `factor * a`.
    pub fn scale(&mut self, a: Term, factor: &IBig) -> Term {
        self.add_multiple(Term::ZERO, factor, a)
    }

    /// `a * b`.
    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (a.min(b), a.max(b));
        for (cases, other) in [(a, b), (b, a)] {
            if let Some(factor) = self.as_int(cases).cloned() {
                return self.scale(other, &factor);
            }
        }
        for (cases, other) in [(a, b), (b, a)] {
            if let Some(product) = self.by_cases(cases, |terms, k| terms.scale(other, k)) {
                return product;
            }
        }
        let known =
            if a == b { self.bounds(a).power(2) } else { self.bounds(a).mul(self.bounds(b)) };
        let (left, right) = (self.linear(a), self.linear(b));
        let product = self.multiply_out(&left, &right).unwrap_or_else(|| {
            let ((left_factor, left), (right_factor, right)) = (left.factored(), right.factored());
            let mut factors = [self.sum(left), self.sum(right)];
            factors.sort();
            let product = self.intern(Node::Product(factors.into()));
            self.linear(product).scaled(&(left_factor * right_factor))
        });
        self.sum_within(product, &known.shortened())
    }

    /// An integer term as a linear sum.
    pub fn linear(&self, term: Term) -> Linear {
        debug_assert_eq!(self.sort(term), Sort::Int);
        match self.node(term) {
            Node::Int(value) => Linear { summands: Vec::new(), constant: value.clone() },
            Node::Sum(linear) if linear.summands.len() <= MAX_SUMMANDS => linear.clone(),
            _ => Linear::from_term(term),
        }
    }

    /// `constant + Σ coefficient * term`, for any integer terms in any order.
    pub fn weighted_sum(
        &mut self,
        summands: impl IntoIterator<Item = (Term, IBig)>,
        mut constant: IBig,
    ) -> Term {
        let mut known = Interval::point(constant.clone());
        let mut opened = Vec::new();
        for (term, factor) in summands {
            known = known.add(&self.bounds(term).scale(&factor));
            let linear = self.linear(term);
            constant += linear.constant * &factor;
            opened.extend(linear.summands.into_iter().map(|(term, k)| (term, k * &factor)));
        }
        let sum = self.fold_remainders(Linear::new(opened, constant));
        self.sum_within(sum, &known)
    }

    pub(crate) fn offset(&mut self, a: Term, offset: &IBig) -> Term {
        self.weighted_sum([(a, IBig::ONE)], offset.clone())
    }

    /// `a + factor * b`.
    pub(crate) fn add_multiple(&mut self, a: Term, factor: &IBig, b: Term) -> Term {
        if let (Some(a), Some(b)) = (self.as_int(a), self.as_int(b)) {
            return self.int(a + factor * b);
        }
        self.weighted_sum([(a, IBig::ONE), (b, factor.clone())], IBig::ZERO)
    }

    pub(crate) fn sum(&mut self, linear: Linear) -> Term {
        self.sum_within(linear, &Interval::ALL)
    }

    pub(super) fn sum_within(&mut self, linear: Linear, known: &Interval) -> Term {
        match &linear.summands[..] {
            [] => self.int(linear.constant),
            [(term, factor)] if factor.is_one() && linear.constant.is_zero() => *term,
            _ => self.intern_within(Node::Sum(linear), known),
        }
    }

    /// The product as a polynomial, if it is within the size limits.
    pub(super) fn multiply_out(&mut self, left: &Linear, right: &Linear) -> Option<Linear> {
        let degree = |linear: &Linear| {
            linear.summands.iter().map(|(term, _)| self.factors(term).len()).max().unwrap_or(0)
        };
        if left.summands.len() * right.summands.len() > MAX_MONOMIALS
            || degree(left) + degree(right) > MAX_DEGREE
        {
            return None;
        }
        let constants = &left.constant * &right.constant;
        let mut product = left.scaled(&right.constant).plus(&left.constant, right);
        product.constant = constants;
        for (a, a_coefficient) in &left.summands {
            for (b, b_coefficient) in &right.summands {
                let monomial = self.monomial(*a, *b);
                product = product.plus(&(a_coefficient * b_coefficient), &self.linear(monomial));
            }
        }
        Some(product)
    }

    fn monomial(&mut self, a: Term, b: Term) -> Term {
        for (indicator, other) in [(a, b), (b, a)] {
            if let Node::Ite(condition, Term::ONE, Term::ZERO) = *self.node(indicator) {
                return self.ite(condition, other, Term::ZERO);
            }
        }
        let mut factors = [self.factors(&a), self.factors(&b)].concat();
        factors.sort();
        self.intern(Node::Product(factors.into()))
    }

    /// The product of some of the factors of a product, in their order.
    pub(crate) fn product_of(&mut self, factors: &[Term]) -> Term {
        if let [only] = factors { *only } else { self.intern(Node::Product(factors.into())) }
    }

    pub(crate) fn factors<'a>(&'a self, term: &'a Term) -> &'a [Term] {
        match self.node(*term) {
            Node::Product(factors) => factors,
            _ => std::slice::from_ref(term),
        }
    }
}
