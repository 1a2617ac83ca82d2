//! Operations on exact integers. Division is total: `x / 0 = 0` and `x % 0 = x`.

use dashu_int::IBig;
use dashu_int::ops::{Abs, BitTest, Gcd, UnsignedAbs};

/// Whether `value < 0`.
#[inline]
pub fn is_negative(value: &IBig) -> bool {
    *value < IBig::ZERO
}

/// The absolute value.
pub fn magnitude(value: &IBig) -> IBig {
    value.clone().abs()
}

/// `2^exponent`.
pub fn power_of_two(exponent: usize) -> IBig {
    IBig::ONE << exponent
}

/// The number of bits in the magnitude of `value`.
#[inline]
pub fn bit_length(value: &IBig) -> usize {
    match i64::try_from(value) {
        Ok(small) => small.unsigned_abs().bit_len(),
        Err(_) => value.unsigned_abs().bit_len(),
    }
}

/// `k` if `value` is `2^k`.
pub fn exact_log2(value: &IBig) -> Option<usize> {
    value.trailing_zeros().filter(|&zeros| !is_negative(value) && zeros + 1 == bit_length(value))
}

/// The greatest common divisor: never negative, and zero only if both are.
#[inline]
pub fn gcd(a: &IBig, b: &IBig) -> IBig {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(1 | -1), _) | (_, Ok(1 | -1)) => IBig::ONE,
        (Ok(0), _) => magnitude(b),
        (Ok(a), Ok(b)) => a.unsigned_abs().gcd(b.unsigned_abs()).into(),
        _ => a.gcd(b).into(),
    }
}

/// The greatest common divisor of `values`: never negative, and zero only if all are.
pub fn gcd_of<'a>(values: impl IntoIterator<Item = &'a IBig>) -> IBig {
    let mut divisor = IBig::ZERO;
    for value in values {
        divisor = gcd(&divisor, value);
        if divisor.is_one() {
            break;
        }
    }
    divisor
}

/// Whether `value` is a multiple of `divisor`.
pub fn divides(divisor: &IBig, value: &IBig) -> bool {
    rem_trunc(value, divisor).is_zero()
}

/// `a / b`, rounded toward zero.
pub fn div_trunc(a: &IBig, b: &IBig) -> IBig {
    if b.is_zero() { IBig::ZERO } else { a / b }
}

/// The remainder of [`div_trunc`].
pub fn rem_trunc(a: &IBig, b: &IBig) -> IBig {
    if b.is_zero() { a.clone() } else { a % b }
}

/// `a / b`, rounded down.
pub fn div_floor(a: &IBig, b: &IBig) -> IBig {
    let inexact_below_zero = is_negative(a) != is_negative(b) && !b.is_zero() && !divides(b, a);
    if inexact_below_zero { a / b - 1 } else { div_trunc(a, b) }
}

/// `a / b`, rounded up.
pub fn div_ceil(a: &IBig, b: &IBig) -> IBig {
    -div_floor(&-a, b)
}

/// `a / b` rounded to the nearest integer.
pub fn div_nearest(a: &IBig, b: &IBig) -> IBig {
    div_floor(&(a + a + b), &(b + b))
}

/// The steps that an operation on a number of this size costs.
#[inline]
pub fn cost(value: &IBig) -> u64 {
    let words = bit_length(value) as u64 / 64;
    1 + 2 * words + words * words / 8
}

/// The remainder of [`div_floor`].
pub fn mod_floor(a: &IBig, b: &IBig) -> IBig {
    let remainder = rem_trunc(a, b);
    let opposite = !remainder.is_zero() && is_negative(&remainder) != is_negative(b);
    if opposite { remainder + b } else { remainder }
}

/// The residue of `a` in `(-modulus / 2, modulus / 2]`, for a positive modulus.
pub fn least_residue(a: &IBig, modulus: &IBig) -> IBig {
    let residue = mod_floor(a, modulus);
    if &residue + &residue > *modulus { residue - modulus } else { residue }
}
