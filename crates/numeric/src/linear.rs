//! Linear expressions with exact integer coefficients.

use std::ops::{Add, Mul, Neg, Sub};

use dashu_int::IBig;

use crate::Interval;
use crate::integer::{bit_length, div_floor, gcd, gcd_of, is_negative};

/// `constant + Σ coefficient * variable`, in a normal form: equal functions are equal values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinearExpression<V> {
    /// Variables with their coefficients: ordered by variable, each once, no coefficient zero.
    pub summands: Vec<(V, IBig)>,
    /// The constant part.
    pub constant: IBig,
}

impl<V: Copy + Ord> LinearExpression<V> {
    /// Orders and merges `summands`, in which a variable may occur more than once.
    pub fn new(summands: impl IntoIterator<Item = (V, IBig)>, constant: IBig) -> Self {
        let mut summands = Vec::from_iter(summands);
        summands.sort_by_key(|(variable, _)| *variable);
        summands.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                earlier.1 += &later.1;
            }
            is_same
        });
        summands.retain(|(_, coefficient)| !coefficient.is_zero());
        Self { summands, constant }
    }

    /// The expression `variable`.
    pub fn from_term(variable: V) -> Self {
        Self { summands: vec![(variable, IBig::ONE)], constant: IBig::ZERO }
    }

    /// `coefficient * variable`.
    pub fn term(coefficient: impl Into<IBig>, variable: V) -> Self {
        Self::new([(variable, coefficient.into())], IBig::ZERO)
    }

    /// Whether no variable occurs.
    pub fn is_constant(&self) -> bool {
        self.summands.is_empty()
    }

    /// The value, if no variable occurs.
    pub fn as_constant(&self) -> Option<&IBig> {
        self.is_constant().then_some(&self.constant)
    }

    /// The coefficient of `variable`, if it occurs.
    pub fn coefficient(&self, variable: V) -> Option<&IBig> {
        let index = self.summands.binary_search_by_key(&variable, |summand| summand.0).ok()?;
        Some(&self.summands[index].1)
    }

    /// The variables that occur, in increasing order.
    pub fn variables(&self) -> impl Iterator<Item = V> + '_ {
        self.summands.iter().map(|summand| summand.0)
    }

    /// The value where each variable is `get_value(variable)`.
    pub fn evaluate(&self, get_value: impl Fn(V) -> IBig) -> IBig {
        let products = self.summands.iter().map(|(variable, factor)| get_value(*variable) * factor);
        products.sum::<IBig>() + &self.constant
    }

    /// The values where each variable lies in `get_bounds(variable)`.
    pub fn evaluate_bounds(&self, get_bounds: impl Fn(V) -> Interval) -> Interval {
        self.summands
            .iter()
            .fold(Interval::point(self.constant.clone()), |sum, (variable, factor)| {
                sum.add(&get_bounds(*variable).scale(factor))
            })
    }

    /// The expression with every variable replaced at once.
    pub fn renamed(&self, rename: impl Fn(V) -> V) -> Self {
        let summands =
            self.summands.iter().map(|(variable, factor)| (rename(*variable), factor.clone()));
        Self::new(summands, self.constant.clone())
    }

    /// The summands whose variable `is_selected`, without the constant.
    pub fn part(&self, is_selected: impl Fn(V) -> bool) -> Self {
        let summands = self.summands.iter().filter(|summand| is_selected(summand.0));
        Self { summands: summands.cloned().collect(), constant: IBig::ZERO }
    }

    /// The summands without the constant.
    pub fn direction(&self) -> Self {
        self.part(|_| true)
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: &IBig, other: &Self) -> Self {
        self.summands
            .extend(other.summands.iter().map(|(variable, own)| (*variable, own * factor)));
        Self::new(self.summands, self.constant + factor * &other.constant)
    }

    /// `self - other`.
    pub fn minus(self, other: &Self) -> Self {
        self.plus(&IBig::NEG_ONE, other)
    }

    /// `factor * self`.
    pub fn scaled(&self, factor: &IBig) -> Self {
        self.clone() * factor.clone()
    }

    /// `self + offset`.
    pub fn shifted(mut self, offset: &IBig) -> Self {
        self.constant += offset;
        self
    }

    /// The greatest common divisor of the coefficients, which is zero for a constant.
    pub fn content(&self) -> IBig {
        gcd_of(self.summands.iter().map(|summand| &summand.1))
    }

    /// The number of bits in the largest coefficient.
    pub fn coefficient_bits(&self) -> usize {
        self.summands.iter().map(|summand| bit_length(&summand.1)).max().unwrap_or(0)
    }

    /// Whether the first coefficient is negative.
    pub fn leads_negative(&self) -> bool {
        self.summands.first().is_some_and(|(_, coefficient)| is_negative(coefficient))
    }

    /// Divides the coefficients, which must be multiples of `divisor`, and floors the constant.
    pub fn divided(mut self, divisor: &IBig) -> Self {
        if !divisor.is_one() {
            self.summands.iter_mut().for_each(|(_, coefficient)| *coefficient /= divisor);
            self.constant = div_floor(&self.constant, divisor);
        }
        self
    }

    /// The expression with coprime coefficients that is `<= 0` at the same integer points.
    pub fn tightened(self) -> Self {
        match self.content() {
            content if content > IBig::ONE => -(-self).divided(&content),
            _ => self,
        }
    }

    /// A factor, and an expression with no common divisor and a positive first coefficient.
    pub fn factored(self) -> (IBig, Self) {
        let common = gcd(&self.content(), &self.constant).max(IBig::ONE);
        let factor = if self.leads_negative() { -common } else { common };
        let primitive = self.divided(&factor);
        (factor, primitive)
    }

    /// Cancels `variable` by adding a multiple of `other` to a positive multiple of this
    /// expression, and returns that positive factor.
    pub fn eliminate(&mut self, variable: V, other: &Self) -> IBig {
        let (Some(own), Some(theirs)) = (self.coefficient(variable), other.coefficient(variable))
        else {
            return IBig::ONE;
        };
        let divisor = gcd(own, theirs) * theirs.signum();
        let (scale, factor) = (theirs / &divisor, -own / &divisor);
        *self = (std::mem::take(self) * scale.clone()).plus(&factor, other);
        scale
    }
}

impl<V> Default for LinearExpression<V> {
    fn default() -> Self {
        IBig::ZERO.into()
    }
}

impl<V> From<IBig> for LinearExpression<V> {
    fn from(constant: IBig) -> Self {
        Self { summands: Vec::new(), constant }
    }
}

impl<V> From<i32> for LinearExpression<V> {
    fn from(constant: i32) -> Self {
        IBig::from(constant).into()
    }
}

impl<V: Clone> From<&Self> for LinearExpression<V> {
    fn from(expression: &Self) -> Self {
        expression.clone()
    }
}

impl<V: Copy + Ord, T: Into<Self>> Add<T> for LinearExpression<V> {
    type Output = Self;

    fn add(mut self, other: T) -> Self {
        let other = other.into();
        self.summands.extend(other.summands);
        Self::new(self.summands, self.constant + other.constant)
    }
}

impl<V: Copy + Ord, T: Into<Self>> Sub<T> for LinearExpression<V> {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(other.into().neg())
    }
}

impl<V, T: Into<IBig>> Mul<T> for LinearExpression<V> {
    type Output = Self;

    fn mul(mut self, factor: T) -> Self {
        let factor = factor.into();
        if factor.is_zero() {
            return Self::default();
        }
        if !factor.is_one() {
            self.summands.iter_mut().for_each(|summand| summand.1 *= &factor);
            self.constant *= factor;
        }
        self
    }
}

impl<V> Neg for LinearExpression<V> {
    type Output = Self;

    fn neg(self) -> Self {
        self * IBig::NEG_ONE
    }
}
