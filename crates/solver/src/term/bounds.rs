//! Interval analysis of one node, from the bounds of its children.

use dashu_int::IBig;

use super::{BitOp, Linear, Node, Rounding, Terms};
use crate::Interval;
use crate::integer::{bit_length, power_of_two};

impl Terms {
    pub(super) fn bounds_of(&self, node: &Node) -> Interval {
        match node {
            Node::Int(value) => Interval::point(value.clone()),
            Node::Variable(symbol) | Node::Apply(symbol, _) => {
                self.declaration(*symbol).bounds.clone()
            }
            Node::Sum(linear) => self.linear_bounds(linear),
            Node::Product(factors) => factors
                .chunk_by(|a, b| a == b)
                .map(|run| self.bounds(run[0]).power(run.len()))
                .fold(Interval::new(1, 1), |product, power| product.mul(&power))
                .shortened(),
            Node::Quotient(rounding, a, b) => quotient(*rounding, self.bounds(*a), self.bounds(*b)),
            Node::Remainder(rounding, a, b) => {
                remainder(*rounding, self.bounds(*a), self.bounds(*b))
            }
            Node::Bitwise(op, bits, a, b) => bitwise(*op, *bits, self.bounds(*a), self.bounds(*b)),
            Node::Ite(_, then, otherwise) => self.bounds(*then).hull(self.bounds(*otherwise)),
            _ => Interval::ALL,
        }
    }

    pub(crate) fn linear_bounds(&self, linear: &Linear) -> Interval {
        let summands = linear.summands.iter().map(|(term, k)| self.bounds(*term).scale(k));
        summands.fold(Interval::point(linear.constant.clone()), |sum, next| sum.add(&next))
    }
}

fn quotient(rounding: Rounding, dividend: &Interval, divisor: &Interval) -> Interval {
    if let Some(divisor) = divisor.as_point().filter(|_| divisor.is_positive()) {
        return dividend.map(|end| rounding.quotient(end, divisor));
    }
    let toward_zero = dividend.hull(&Interval::new(0, 0));
    if divisor.is_non_negative() {
        let minimum = divisor.nearest_zero().max(IBig::ONE);
        toward_zero.map(|end| rounding.quotient(end, &minimum))
    } else {
        toward_zero.hull(&toward_zero.scale(&IBig::NEG_ONE))
    }
}

fn remainder(rounding: Rounding, dividend: &Interval, divisor: &Interval) -> Interval {
    let toward_zero = dividend.hull(&Interval::new(0, 0));
    let proper = match rounding {
        Rounding::Trunc => divisor.magnitude().map_or(Interval::ALL, |maximum| {
            Interval::new(IBig::ONE - &maximum, maximum - 1).hull(&Interval::new(0, 0))
        }),
        Rounding::Floor => Interval {
            lo: divisor.lo.as_ref().map(|lo| (lo + IBig::ONE).min(IBig::ZERO)),
            hi: divisor.hi.as_ref().map(|hi| (hi - IBig::ONE).max(IBig::ZERO)),
        },
    };
    let any = if divisor.contains(&IBig::ZERO) { proper.hull(dividend) } else { proper };
    let shrinks =
        rounding == Rounding::Trunc || dividend.is_non_negative() && divisor.is_non_negative();
    if shrinks { any.intersect(&toward_zero) } else { any }
}

pub(super) fn bitwise(op: BitOp, bits: u32, a: &Interval, b: &Interval) -> Interval {
    let type_range = Interval::new(0, power_of_two(bits as usize) - 1);
    let (a, b) = (a.intersect(&type_range), b.intersect(&type_range));
    let (Some((a_lo, a_hi)), Some((b_lo, b_hi))) = (a.ends(), b.ends()) else { return type_range };
    let maximum = (power_of_two(bit_length(a_hi.max(b_hi))) - IBig::ONE).min(a_hi + b_hi);
    match op {
        BitOp::And => Interval::new(0, a_hi.min(b_hi).clone()),
        BitOp::Or => Interval::new(a_lo.max(b_lo).clone(), maximum),
        BitOp::Xor => Interval::new(0, maximum),
    }
}
