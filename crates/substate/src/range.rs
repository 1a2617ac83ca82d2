//! Sets of integers: an interval less some single values, which keeps `x != 0` non-convex.

use std::collections::BTreeSet;

use dashu_int::IBig;
use dashu_int::ops::{DivEuclid, UnsignedAbs};
use lockstep_domains::{Interval, LinearExpression};

use crate::term::Kind;

/// The integers of an interval that are not in `excluded_values`. Every excluded value lies strictly inside.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Range {
    pub(crate) interval: Interval,
    pub(crate) excluded_values: BTreeSet<IBig>,
}

impl From<Interval> for Range {
    fn from(interval: Interval) -> Self {
        Self { interval, excluded_values: BTreeSet::new() }
    }
}

impl Range {
    pub(crate) fn zero() -> Self {
        Interval::new(0, 0).into()
    }

    pub(crate) fn non_zero() -> Self {
        Self { interval: Interval::default(), excluded_values: BTreeSet::from([IBig::ZERO]) }
    }

    pub(crate) fn contains(&self, value: &IBig) -> bool {
        self.interval.contains(value) && !self.excluded_values.contains(value)
    }

    pub(crate) fn is_within(&self, other: &Self) -> bool {
        self.interval.is_within(&other.interval)
            && other.excluded_values.iter().all(|excluded_value| !self.contains(excluded_value))
    }

    pub(crate) fn meet(mut self, other: &Self) -> Self {
        let mut interval = self.interval.intersect(&other.interval);
        self.excluded_values.extend(other.excluded_values.iter().cloned());
        for (end, inward) in [(&mut interval.lo, 1), (&mut interval.hi, -1)] {
            while let Some(end) = end.as_mut().filter(|end| self.excluded_values.contains(end)) {
                *end += inward;
            }
        }
        self.excluded_values.retain(|excluded_value| interval.contains(excluded_value));
        Self { interval, excluded_values: self.excluded_values }
    }

    /// A range that holds both. Of the gap between two intervals only zero is stored.
    pub(crate) fn hull(&self, other: &Self) -> Self {
        let interval = self.interval.hull(&other.interval);
        let zero = IBig::ZERO;
        let excluded_values =
            self.excluded_values.iter().chain(&other.excluded_values).chain([&zero]).filter(
                |excluded_value| {
                    interval.contains(excluded_value)
                        && !self.contains(excluded_value)
                        && !other.contains(excluded_value)
                },
            );
        Self { excluded_values: excluded_values.cloned().collect(), interval }
    }

    /// The values of `factor · x + constant` for `x` in here, or more.
    pub(crate) fn image(&self, Scaling { factor, constant }: &Scaling) -> Self {
        let image = |value: &IBig| value * factor + constant;
        Self {
            interval: self.interval.scale(factor).add(&Interval::point(constant.clone())),
            excluded_values: self.excluded_values.iter().map(image).collect(),
        }
    }

    /// The `x` for which `factor · x + constant` is in here.
    pub(crate) fn preimage(&self, Scaling { factor, constant }: &Scaling) -> Self {
        let shifted =
            self.image(&Scaling { factor: factor.signum(), constant: -constant * factor.signum() });
        let divisor = IBig::from(factor.unsigned_abs());
        let interval = Interval {
            lo: shifted.interval.lo.map(|lower| -(-lower).div_euclid(&divisor)),
            hi: shifted.interval.hi.map(|upper| upper.div_euclid(&divisor)),
        };
        let excluded_values = shifted
            .excluded_values
            .iter()
            .filter(|excluded_value| (*excluded_value % &divisor).is_zero());
        let excluded_values =
            excluded_values.map(|excluded_value| excluded_value / &divisor).collect();
        Self::from(interval).meet(&Self { interval: Interval::default(), excluded_values })
    }

    /// The member nearest to zero, if the range is not empty.
    pub(crate) fn simplest(&self) -> Option<IBig> {
        let above = self.clone().meet(&Interval::at_least(0).into()).interval;
        let below = self.clone().meet(&Interval::at_most(0).into()).interval;
        let candidates = [
            above.lo.clone().filter(|_| !above.is_empty()),
            below.hi.clone().filter(|_| !below.is_empty()),
        ];
        candidates.into_iter().flatten().min_by_key(|value| value.unsigned_abs())
    }
}

/// How a linear expression is made from its direction: `factor · direction + constant`.
pub(crate) struct Scaling {
    factor: IBig,
    constant: IBig,
}

/// Splits an expression that is not constant into a scaling and a direction, whose coefficients are coprime
/// and end in a positive one. Facts are kept by direction, so `i < n` and `n - i >= 1` are one fact.
pub(crate) fn direction(expression: &LinearExpression) -> (LinearExpression, Scaling) {
    let terms = &expression.summands;
    let factor = expression.content().max(IBig::ONE)
        * terms.last().map_or(IBig::ONE, |last| last.1.signum());
    let divided = terms.iter().map(|(dim, coefficient)| (*dim, coefficient / &factor));
    (
        LinearExpression::new(divided, IBig::ZERO),
        Scaling { factor, constant: expression.constant.clone() },
    )
}

pub(crate) fn of_kind(kind: Kind) -> Interval {
    match kind {
        Kind::Int(Some(ty)) => ty.range().to_exact(),
        _ => Interval::default(),
    }
}

/// The ends of an interval that are too near zero to be the limits of a type. Only those go into the
/// numeric domain: a box of type limits has a vertex for every corner and tells nothing.
pub(crate) fn without_type_limits(interval: &Interval) -> Interval {
    let small = |end: &Option<IBig>| end.clone().filter(|end| end.unsigned_abs() < 127u8.into());
    Interval { lo: small(&interval.lo), hi: small(&interval.hi) }
}
