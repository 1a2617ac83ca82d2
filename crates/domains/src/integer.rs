//! Operations on vectors of exact integers.

use std::cmp::Ordering;

use dashu_int::IBig;
use lockstep_numeric::integer::gcd_of;

/// Divides a vector by the gcd of its entries.
pub(crate) fn make_primitive(vector: &mut [IBig]) {
    let divisor = gcd_of(&*vector);
    if divisor > IBig::ONE {
        vector.iter_mut().filter(|entry| !entry.is_zero()).for_each(|entry| *entry /= &divisor);
    }
}

/// `vector = scale * vector + factor * other`, skipping the zeros that most vectors are made of.
pub(crate) fn add_scaled(vector: &mut [IBig], scale: &IBig, factor: &IBig, other: &[IBig]) {
    if !scale.is_one() {
        vector.iter_mut().filter(|entry| !entry.is_zero()).for_each(|entry| *entry *= scale);
    }
    for (entry, addend) in vector.iter_mut().zip(other).filter(|(_, addend)| !addend.is_zero()) {
        *entry += factor * addend;
    }
}

/// How the value compares with zero.
pub(crate) fn sign(value: &IBig) -> Ordering {
    value.cmp(&IBig::ZERO)
}
