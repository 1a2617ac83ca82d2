//! Chooses single numbers, from the kinds of value at which programs tend to go wrong.

use lockstep_ir::{Datum, IntRange, Shape};

use crate::constants::Constants;
use crate::random::Random;

/// A kind of number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Distribution {
    /// Fit for a count or an index.
    Counting,
    /// Near zero, with either sign.
    Small,
    /// Up to about a thousand.
    Medium,
    /// At or next to a constant of the source.
    Constant,
    /// At or next to the end of a type, or a power of two.
    Boundary,
    /// Of any magnitude.
    FullRange,
}

/// The numbers that may be chosen at present.
#[derive(Clone, Copy, Default)]
pub(crate) struct ValueConstraints {
    /// Whether large integers are to be avoided, because runs on them have been too long.
    pub(crate) avoids_large_integers: bool,
    /// Whether NaN, the infinities and `-0.0` are allowed.
    pub(crate) has_special_floats: bool,
}

/// A number of any shape. Floats hold integers only roughly, so integers are kept apart.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub(crate) fn from_datum(datum: &Datum, shape: &Shape) -> Self {
        match (datum, shape) {
            (Datum::Int(integer), _) => Self::Int(integer.try_into().unwrap_or_default()),
            (Datum::Float(float), _) => Self::Float(*float),
            (_, Shape::Float(_)) => Self::Float(0.0),
            _ => Self::Int(0),
        }
    }

    pub(crate) fn as_float(self) -> f64 {
        match self {
            Self::Int(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    pub(crate) fn plus(self, step: f64) -> Self {
        match self {
            Self::Int(integer) => Self::Int(integer.saturating_add(step.round() as i128)),
            Self::Float(float) => Self::Float(float + step),
        }
    }

    /// The nearest value of a shape, except that an integer just outside it wraps around.
    pub(crate) fn into_shape(self, shape: &Shape) -> Datum {
        match (self, shape) {
            (_, Shape::Float(ty)) => Datum::Float(ty.round(self.as_float())),
            (Self::Int(integer), Shape::Int(range)) => Datum::Int(confined(integer, *range).into()),
            (Self::Float(float), Shape::Int(_)) => Self::Int(float as i128).into_shape(shape),
            _ => Datum::Zero,
        }
    }
}

fn confined(integer: i128, range: IntRange) -> i128 {
    let integer = integer.clamp(-(1 << 100), 1 << 100);
    match (range.lo, range.hi) {
        (Some(min), Some(max)) if min <= max => min + (integer - min).rem_euclid(max - min + 1),
        (min, max) => integer.max(min.unwrap_or(integer)).min(max.unwrap_or(i128::MAX)),
    }
}

impl Distribution {
    pub(crate) fn any(random: &mut Random, constraints: ValueConstraints) -> Self {
        use Distribution::*;
        if constraints.avoids_large_integers {
            random.among([Counting, Counting, Small, Small, Small, Constant])
        } else {
            random.among([
                Counting, Counting, Small, Small, Medium, Constant, Constant, Boundary, FullRange,
            ])
        }
    }

    pub(crate) fn number(
        self,
        shape: &Shape,
        constants: &Constants,
        constraints: ValueConstraints,
        random: &mut Random,
    ) -> Number {
        match shape {
            Shape::Int(range) => Number::Int(self.integer(*range, constants, random)),
            _ if constraints.has_special_floats
                && random.one_in(if self == Self::Boundary { 2 } else { 24 }) =>
            {
                Number::Float(random.among([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0]))
            }
            // Adding zero turns `-0.0` into `0.0`.
            _ => Number::Float(self.float(constants, random) + 0.0),
        }
    }

    fn integer(self, range: IntRange, constants: &Constants, random: &mut Random) -> i128 {
        let is_signed = range.lo.is_none_or(|min| min < 0);
        let sign = if is_signed && random.one_in(3) { -1 } else { 1 };
        let nudge = random.among([0, 0, 0, 1, -1]);
        let max = range.hi.unwrap_or(i64::MAX.into()).max(1);
        let bits = i64::from(max.ilog2()) + 1;
        match self {
            Self::Counting => random.between(0, 8).into(),
            Self::Small => {
                let magnitude = random.among([2, 5, 20]);
                sign * i128::from(random.between(0, magnitude))
            }
            Self::Medium => {
                let magnitude = random.among([70, 300, 2100]);
                sign * i128::from(random.between(0, magnitude))
            }
            Self::Constant => {
                let constant = match random.pick(&constants.floats).filter(|_| random.one_in(4)) {
                    Some(&float) => float.clamp(-1e20, 1e20) as i128,
                    None => random.pick(&constants.integers).copied().unwrap_or(1),
                };
                let factor = random.among([1, 1, 1, 1, 1, sign, sign, 2]);
                constant * factor + nudge
            }
            Self::Boundary => match random.below(8) {
                0..=2 => max - nudge.abs(),
                3 | 4 => range.lo.unwrap_or(-max - 1) + nudge.abs(),
                5 => sign * (random.among([max / 2, max / 3, max.isqrt()]) + 1 + nudge),
                _ => sign * ((1 << random.between(0, bits - 1)) + nudge),
            },
            Self::FullRange => {
                let length = if random.one_in(2) { bits } else { random.between(1, bits) };
                sign * i128::from(random.word() >> (64 - length.min(64)))
            }
        }
    }

    fn float(self, constants: &Constants, random: &mut Random) -> f64 {
        let sign = random.among([1.0, 1.0, -1.0]);
        match self {
            Self::Counting => random.between(0, 8) as f64 / random.among([1.0, 1.0, 2.0, 10.0]),
            Self::Small => sign * random.fraction() * random.among([1.0, 1.0, 4.0, 10.0]),
            Self::Medium => sign * with_exponent(-8, 12, random),
            Self::Constant => {
                let constant = match random.pick(&constants.floats).filter(|_| !random.one_in(4)) {
                    Some(&float) => float,
                    None => random.pick(&constants.integers).map_or(1.0, |&integer| integer as f64),
                };
                let factor =
                    random.among([1.0, 1.0, 1.0, sign, sign * 0.5, sign * 2.0, 0.99, 1.01]);
                (constant * factor).clamp(f64::MIN, f64::MAX)
            }
            Self::Boundary => {
                let large =
                    [2_147_483_648.0, 16_777_217.0, 9_007_199_254_740_992.0, f32::MAX.into()];
                let (min, min_single) = (f64::from_bits(1), f32::from_bits(1).into());
                let extremes = [0.0, min, min_single, f64::MIN_POSITIVE, 1e-30, 1e30, f64::MAX];
                sign * if random.one_in(2) { random.among(large) } else { random.among(extremes) }
            }
            Self::FullRange => {
                let magnitude = random.among([30, 30, 120, 1000]);
                sign * with_exponent(-magnitude, magnitude, random)
            }
        }
    }
}

fn with_exponent(min: i64, max: i64, random: &mut Random) -> f64 {
    f64::from_bits(((1023 + random.between(min, max)) as u64) << 52 | random.word() >> 12)
}
