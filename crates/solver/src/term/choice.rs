//! If-then-else, and operations on terms that only choose among constants.
//!
//! What two integer branches share is moved out of the choice, so that a run of conditional
//! updates stays one flat sum, whichever way each condition is written.

use dashu_int::IBig;

use super::{Linear, Node, Rounding, Sort, Term, Terms};
use crate::Interval;
use crate::integer::{gcd, is_negative, least_residue, magnitude};

/// The most leaves in a decision tree that is taken apart: enough for every 64-bit shift.
const MAX_CASES: u8 = 72;
/// The most choices in one sum that is taken apart. Longer sums are better left to arithmetic.
const MAX_SUMMED_CHOICES: usize = 3;

impl Terms {
    /// `then` if `condition` holds, else `otherwise`. The two are of one sort.
    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        debug_assert_eq!(self.sort(condition), Sort::Bool);
        debug_assert_eq!(self.sort(then), self.sort(otherwise));
        let (condition, holds) = self.polarity(condition);
        let (then, otherwise) = if holds { (then, otherwise) } else { (otherwise, then) };
        let then = self.branch(then, condition, true);
        let otherwise = self.branch(otherwise, condition, false);
        if condition == Term::TRUE || then == otherwise {
            return then;
        }
        match self.sort(then) {
            Sort::Bool => self.boolean_ite(condition, then, otherwise),
            Sort::Int => self.integer_ite(condition, then, otherwise),
            Sort::Array => self.intern(Node::Ite(condition, then, otherwise)),
        }
    }

    /// `term` where `condition` is known to have the value `holds`.
    fn branch(&self, term: Term, condition: Term, holds: bool) -> Term {
        match *self.node(term) {
            Node::Ite(inner, then, _) if inner == condition && holds => then,
            Node::Ite(inner, _, otherwise) if inner == condition => otherwise,
            _ => term,
        }
    }

    fn integer_ite(&mut self, mut condition: Term, then: Term, otherwise: Term) -> Term {
        let (left, right) = (self.linear(then), self.linear(otherwise));
        let mut known = self.bounds(then).hull(self.bounds(otherwise));
        if let Node::IsZero(tested) | Node::NonPositive(tested) = *self.node(condition) {
            let tested = self.linear(tested);
            let agree_at_zero = left.clone().minus(&right).factored().1 == tested;
            if let Node::NonPositive(_) = self.node(condition) {
                let opposite = tested.scaled(&IBig::NEG_ONE).shifted(&IBig::ONE);
                known =
                    self.bounds_given(then, &tested).hull(&self.bounds_given(otherwise, &opposite));
                // Every way to write a minimum or a maximum gets the strict test.
                if agree_at_zero {
                    let strict = self.non_positive(tested.shifted(&IBig::ONE));
                    match self.node(strict) {
                        Node::Bool(false) => return otherwise,
                        Node::NonPositive(_) => condition = strict,
                        _ => {}
                    }
                }
            } else if agree_at_zero {
                return otherwise;
            }
        }
        let common = common_part(&left, &right);
        if common.is_constant()
            && let Some(wrapped) =
                self.nested(|terms| terms.wrapped_ite(condition, then, otherwise))
        {
            return wrapped;
        }
        let (left, right) = (left.minus(&common), right.minus(&common));
        let mut factor = [&left, &right]
            .iter()
            .fold(IBig::ZERO, |factor, side| gcd(&gcd(&factor, &side.content()), &side.constant));
        if factor.is_zero() {
            return then;
        }
        let leader = if left.is_constant() { &right } else { &left };
        if leader.leads_negative() || leader.is_constant() && is_negative(&left.constant) {
            factor = -factor;
        }
        let is_unfactored = common == Linear::default() && factor.is_one();
        let (left, right) = (self.sum(left.divided(&factor)), self.sum(right.divided(&factor)));
        let choice = Node::Ite(condition, left, right);
        let choice =
            self.intern_within(choice, if is_unfactored { &known } else { &Interval::ALL });
        self.sum_within(common.plus(&factor, &self.linear(choice)), &known)
    }

    /// The bounds of `term` where `non_positive <= 0`.
    fn bounds_given(&self, term: Term, non_positive: &Linear) -> Interval {
        let linear = self.linear(term);
        let lo = self.linear_bounds(&linear.clone().plus(&IBig::ONE, non_positive)).lo;
        let hi = self.linear_bounds(&linear.minus(non_positive)).hi;
        self.bounds(term).intersect(&Interval { lo, hi })
    }

    /// `ite(c, wrap(s + 4), s) = wrap(s + ite(c, 4, 0))`, for an `s` that needs no wrap.
    fn wrapped_ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        let (modulus, start) = self.wrap_range(then).or_else(|| self.wrap_range(otherwise))?;
        let range = Interval::new(start.clone(), &start + &modulus - IBig::ONE);
        if ![then, otherwise].iter().all(|branch| self.bounds(*branch).is_within(&range)) {
            return None;
        }
        let [left, right] = [then, otherwise]
            .map(|branch| self.reduce(self.linear(branch).shifted(&-&start), &modulus));
        let mut step = left.minus(&right);
        if !step.is_constant() || right.is_constant() {
            return None;
        }
        step.constant = least_residue(&step.constant, &modulus);
        let (base, step) = (self.sum(right), self.sum(step));
        let step = self.ite(condition, step, Term::ZERO);
        let total = self.add(base, step);
        let residue = self.modulo(total, &modulus);
        Some(self.offset(residue, &start))
    }

    /// The modulus and the least value of a wrap.
    fn wrap_range(&self, term: Term) -> Option<(IBig, IBig)> {
        let linear = self.linear(term);
        let [(only, factor)] = &linear.summands[..] else { return None };
        let Node::Remainder(Rounding::Floor, _, modulus) = *self.node(*only) else { return None };
        let modulus = self.as_int(modulus).filter(|_| factor.is_one())?;
        Some((modulus.clone(), linear.constant))
    }

    /// Applies `leaf` to each value of a constant, or of a small decision tree over constants.
    pub(super) fn by_cases(
        &mut self,
        term: Term,
        leaf: impl Fn(&mut Self, &IBig) -> Term,
    ) -> Option<Term> {
        if let Some(value) = self.as_int(term).cloned() {
            return Some(leaf(self, &value));
        }
        self.facts[term.index()].cases?;
        self.nested(|terms| Some(terms.split(terms.linear(term), &leaf)))
    }

    /// Each call has fewer cases than its caller, which bounds the depth.
    fn split(&mut self, mut linear: Linear, leaf: &dyn Fn(&mut Self, &IBig) -> Term) -> Term {
        let Some((choice, factor)) = linear.summands.pop() else {
            return leaf(self, &linear.constant);
        };
        let Node::Ite(condition, then, otherwise) = *self.node(choice) else {
            unreachable!("a decision tree sums only choices");
        };
        let [then, otherwise] = [then, otherwise]
            .map(|branch| self.split(linear.clone().plus(&factor, &self.linear(branch)), leaf));
        self.ite(condition, then, otherwise)
    }

    pub(super) fn cases_of(&self, node: &Node) -> Option<u8> {
        let cases = |term: Term| self.facts[term.index()].cases;
        let count = match node {
            Node::Int(_) => 1,
            Node::Ite(_, then, otherwise) => cases(*then)?.checked_add(cases(*otherwise)?)?,
            Node::Sum(linear) if linear.summands.len() <= MAX_SUMMED_CHOICES => {
                node.children().try_fold(1u8, |count, term| count.checked_mul(cases(term)?))?
            }
            _ => return None,
        };
        (count <= MAX_CASES).then_some(count)
    }
}

/// The part of two branches that can be added outside the choice between them.
fn common_part(left: &Linear, right: &Linear) -> Linear {
    let shared = |(term, a): &(Term, IBig)| {
        let b = right.coefficient(*term).filter(|b| is_negative(a) == is_negative(b))?;
        Some((*term, if magnitude(a) < magnitude(b) { a } else { b }.clone()))
    };
    let summands: Vec<(Term, IBig)> = left.summands.iter().filter_map(shared).collect();
    let constant = if summands == right.summands && (!summands.is_empty() || left.is_constant()) {
        right.constant.clone()
    } else if !summands.is_empty() || left.constant == right.constant {
        left.constant.clone()
    } else {
        IBig::ZERO
    };
    Linear { summands, constant }
}
