//! Intervals of integers. Every operation contains all the results of its concrete counterpart.

use dashu_int::IBig;

use crate::integer::{bit_length, is_negative, magnitude};

/// Computed bounds longer than this are weakened, or repeated squaring would fill the memory.
const MAX_BOUND_BITS: usize = 320;

/// The integers from `lo` to `hi`, both included. `None` is no bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interval<T = IBig> {
    /// The least member.
    pub lo: Option<T>,
    /// The greatest member.
    pub hi: Option<T>,
}

impl<T: Clone + Ord> Interval<T> {
    /// Every integer.
    pub const ALL: Self = Self { lo: None, hi: None };

    /// The common members.
    pub fn intersect(&self, other: &Self) -> Self {
        let hi = [&self.hi, &other.hi].into_iter().flatten().min().cloned();
        Self { lo: (&self.lo).max(&other.lo).clone(), hi }
    }
}

/// Bounds that are machine integers make an interval `Copy`, for the ranges of types.
impl Interval<i128> {
    /// Whether `value` is a member.
    pub fn contains(self, value: &IBig) -> bool {
        self.to_exact().contains(value)
    }

    /// The same interval, with bounds that arithmetic cannot overflow.
    pub fn to_exact(self) -> Interval {
        Interval { lo: self.lo.map(IBig::from), hi: self.hi.map(IBig::from) }
    }
}

impl Interval {
    /// The integers from `lo` to `hi`.
    pub fn new(lo: impl Into<IBig>, hi: impl Into<IBig>) -> Self {
        Self { lo: Some(lo.into()), hi: Some(hi.into()) }
    }

    /// The integers from `lo` up.
    pub fn at_least(lo: impl Into<IBig>) -> Self {
        Self { lo: Some(lo.into()), hi: None }
    }

    /// The integers up to `hi`.
    pub fn at_most(hi: impl Into<IBig>) -> Self {
        Self { lo: None, hi: Some(hi.into()) }
    }

    /// Whether `value` is a member.
    pub fn contains(&self, value: &IBig) -> bool {
        self.lo.as_ref().is_none_or(|lo| lo <= value)
            && self.hi.as_ref().is_none_or(|hi| value <= hi)
    }

    /// Whether every member is in `other`.
    pub fn is_within(&self, other: &Self) -> bool {
        self.lo >= other.lo
            && other.hi.as_ref().is_none_or(|limit| self.hi.as_ref().is_some_and(|hi| hi <= limit))
    }

    /// Whether there is no member.
    pub fn is_empty(&self) -> bool {
        self.ends().is_some_and(|(lo, hi)| lo > hi)
    }

    /// The member nearest to zero.
    pub fn nearest_zero(&self) -> IBig {
        match (&self.lo, &self.hi) {
            (Some(lo), _) if !is_negative(lo) => lo.clone(),
            (_, Some(hi)) if is_negative(hi) => hi.clone(),
            _ => IBig::ZERO,
        }
    }

    /// The least interval that contains both.
    pub fn hull(&self, other: &Self) -> Self {
        let hi = both(&self.hi, &other.hi, |a, b| a.max(b).clone());
        Self { lo: (&self.lo).min(&other.lo).clone(), hi }
    }

    /// The interval whose only member is `value`.
    pub fn point(value: IBig) -> Self {
        Self::new(value.clone(), value)
    }

    /// Both bounds, if both are finite.
    pub fn ends(&self) -> Option<(&IBig, &IBig)> {
        self.lo.as_ref().zip(self.hi.as_ref())
    }

    /// The only member, if there is exactly one.
    pub fn as_point(&self) -> Option<&IBig> {
        self.ends().and_then(|(lo, hi)| (lo == hi).then_some(lo))
    }

    /// Whether no member is negative.
    pub fn is_non_negative(&self) -> bool {
        self.lo.as_ref().is_some_and(|lo| !is_negative(lo))
    }

    /// Whether no member is positive.
    pub fn is_non_positive(&self) -> bool {
        self.hi.as_ref().is_some_and(|hi| *hi <= IBig::ZERO)
    }

    /// Whether every member is positive.
    pub fn is_positive(&self) -> bool {
        self.lo.as_ref().is_some_and(|lo| *lo > IBig::ZERO)
    }

    /// The greatest magnitude of a member.
    pub fn magnitude(&self) -> Option<IBig> {
        both(&self.lo, &self.hi, |lo, hi| magnitude(lo).max(magnitude(hi)))
    }

    /// The image under a function that never decreases.
    pub fn map(&self, function: impl Fn(&IBig) -> IBig) -> Self {
        Self { lo: self.lo.as_ref().map(&function), hi: self.hi.as_ref().map(&function) }
    }

    /// The sums of a member and a member of `other`.
    pub fn add(&self, other: &Self) -> Self {
        let add = |a: &IBig, b: &IBig| a + b;
        Self { lo: both(&self.lo, &other.lo, add), hi: both(&self.hi, &other.hi, add) }
    }

    /// The products of a member and `factor`.
    pub fn scale(&self, factor: &IBig) -> Self {
        if factor.is_zero() {
            return Self::new(0, 0);
        }
        let Self { lo, hi } = self.map(|end| end * factor);
        if is_negative(factor) { Self { lo: hi, hi: lo } } else { Self { lo, hi } }
    }

    /// The products of a member and a member of `other`.
    pub fn mul(&self, other: &Self) -> Self {
        match (self.ends(), other.ends()) {
            (Some((lo, hi)), _) => other.scale(lo).hull(&other.scale(hi)),
            (_, Some(_)) => other.mul(self),
            _ if self.is_non_negative() && other.is_non_negative() => {
                Self::at_least(self.nearest_zero() * other.nearest_zero())
            }
            _ => Self::ALL,
        }
    }

    /// The members raised to `exponent`.
    pub fn power(&self, exponent: usize) -> Self {
        if exponent % 2 == 1 {
            return self.map(|end| end.pow(exponent));
        }
        let hi = self.magnitude().map(|most| most.pow(exponent));
        Self { lo: Some(self.nearest_zero().pow(exponent)), hi }
    }

    /// A superset whose ends are of modest size.
    pub fn shortened(self) -> Self {
        let shorten = |end: Option<IBig>, zero_is_weaker: fn(&IBig) -> bool| match end {
            Some(end) if bit_length(&end) > MAX_BOUND_BITS => {
                zero_is_weaker(&end).then_some(IBig::ZERO)
            }
            end => end,
        };
        Self { lo: shorten(self.lo, |lo| !is_negative(lo)), hi: shorten(self.hi, is_negative) }
    }
}

fn both(a: &Option<IBig>, b: &Option<IBig>, f: impl Fn(&IBig, &IBig) -> IBig) -> Option<IBig> {
    Some(f(a.as_ref()?, b.as_ref()?))
}
