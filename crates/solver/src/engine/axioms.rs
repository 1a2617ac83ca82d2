//! Definitions of the operations that no encoding handles directly.

use dashu_int::IBig;

use crate::{Interval, Node, Rounding, Sort, Term, Terms};

/// A truncating quotient or remainder by a constant, in terms of a floor quotient. All those of one
/// number then depend on one case split, which is on its sign.
pub(super) fn by_floor_division(terms: &mut Terms, term: Term) -> Option<Term> {
    let (Node::Quotient(Rounding::Trunc, a, b) | Node::Remainder(Rounding::Trunc, a, b)) =
        *terms.node(term)
    else {
        return None;
    };
    let divisor = terms.as_int(b)?.clone();
    if let Node::Remainder(..) = terms.node(term) {
        let quotient = terms.div_trunc(a, b);
        return Some(terms.sum(terms.linear(a).plus(&-divisor, &terms.linear(quotient))));
    }
    let (is_negative, bias) = (terms.lt(a, Term::ZERO), terms.int(divisor - IBig::ONE));
    let bias = terms.ite(is_negative, bias, Term::ZERO);
    let biased = terms.add(a, bias);
    Some(terms.div_floor(biased, b))
}

/// What has to be asserted about a term that is left opaque.
pub(super) fn of_opaque(terms: &mut Terms, term: Term) -> Option<Term> {
    match *terms.node(term) {
        Node::Quotient(rounding, a, b) => {
            let remainder = terms.remainder(rounding, a, b);
            Some(division(terms, rounding, [a, b, term, remainder]))
        }
        Node::Remainder(rounding, a, b) => {
            let quotient = terms.quotient(rounding, a, b);
            Some(division(terms, rounding, [a, b, quotient, term]))
        }
        Node::Equal(a, b) => {
            let index = terms.variable("difference", Sort::Int, Interval::ALL);
            let (a, b) = (terms.select(a, index), terms.select(b, index));
            let agree = terms.eq(a, b);
            Some(terms.implies(agree, term))
        }
        _ => None,
    }
}

/// `a = quotient * b + remainder`, with the remainder in its range.
fn division(terms: &mut Terms, rounding: Rounding, [a, b, quotient, remainder]: [Term; 4]) -> Term {
    let (multiple, rounded) = (terms.mul(quotient, b), terms.sub(a, remainder));
    let mut facts = vec![terms.eq(multiple, rounded)];
    let (by_zero, is_zero) = (terms.eq(b, Term::ZERO), terms.eq(quotient, Term::ZERO));
    facts.push(terms.implies(by_zero, is_zero));
    let signed = if rounding == Rounding::Floor { b } else { a };
    let minus_remainder = terms.neg(remainder);
    for (sign, own) in [(1, remainder), (-1, minus_remainder)] {
        let [divisor, signed] = [b, signed].map(|term| terms.scale(term, &sign.into()));
        let is_positive = terms.lt(Term::ZERO, divisor);
        let is_smaller = [terms.lt(remainder, divisor), terms.lt(minus_remainder, divisor)];
        facts.extend(is_smaller.map(|fact| terms.implies(is_positive, fact)));
        let (has_sign, follows) = (terms.le(Term::ZERO, signed), terms.le(Term::ZERO, own));
        let fact = terms.implies(has_sign, follows);
        facts.push(terms.or(by_zero, fact));
    }
    terms.all(facts)
}
