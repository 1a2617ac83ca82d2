//! Lattice basis reduction (Lenstra, Lenstra and Lovász), in the floating-point form of Schnorr
//! and Euchner.
//!
//! Floating point only chooses the steps. Each is an exact unimodular operation on the integer
//! vectors, so rounding errors can make the basis worse, but never change the lattice.

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};

/// Lovász's condition: how much shorter a swap has to make a vector.
const IMPROVEMENT: f64 = 0.9;
/// Projections up to this size count as reduced. It is above a half to absorb rounding errors.
const REDUCED: f64 = 0.51;
/// Rounding errors could make the reduction cycle, so it ends after this many passes a vector.
const MAX_PASSES_PER_VECTOR: usize = 600;
const FLOAT_OPERATIONS_PER_STEP: usize = 48;

/// Makes the `basis` short and nearly orthogonal, with coordinate `i` scaled by `weights[i]`.
pub(super) fn reduce(
    basis: &mut [Vec<IBig>],
    weights: &[f64],
    budget: &Budget,
) -> Result<(), Exhausted> {
    // The Gram-Schmidt vectors of the reduced part of the basis, with their squared lengths.
    let mut orthogonal: Vec<(Vec<f64>, f64)> = Vec::new();
    for _ in 0..MAX_PASSES_PER_VECTOR * basis.len() {
        let current = orthogonal.len();
        let (earlier, [vector, ..]) = basis.split_at_mut(current) else { break };
        budget.consume_steps(
            (4 + (current + 8) * weights.len() / FLOAT_OPERATIONS_PER_STEP) as u64,
        )?;
        let mut rest = approximate(vector, weights);
        let (mut is_changed, mut last_projection) = (false, 0.0);
        for (index, (direction, length)) in orthogonal.iter().enumerate().rev() {
            let mut projection = dot(&rest, direction) / length;
            if projection.abs() > REDUCED {
                let Some(times) = to_integer(projection.round()) else { return Ok(()) };
                budget.consume_steps(2 + weights.len() as u64 / 4)?;
                for (own, other) in vector.iter_mut().zip(&earlier[index]) {
                    if !other.is_zero() {
                        *own -= other * &times;
                    }
                }
                subtract(&mut rest, projection.round(), &approximate(&earlier[index], weights));
                projection -= projection.round();
                is_changed = true;
            }
            subtract(&mut rest, projection, direction);
            if index + 1 == current {
                last_projection = projection;
            }
        }
        if is_changed {
            continue;
        }
        let length = dot(&rest, &rest);
        let threshold = IMPROVEMENT - last_projection * last_projection;
        if orthogonal.last().is_some_and(|(_, previous)| length < threshold * previous) {
            basis.swap(current - 1, current);
            orthogonal.pop();
        } else if length.is_normal() {
            orthogonal.push((rest, length));
        } else {
            break;
        }
    }
    Ok(())
}

pub(super) fn to_float(value: &IBig) -> f64 {
    i64::try_from(value).map_or_else(|_| value.to_f64().value(), |small| small as f64)
}

/// An integral float as an integer, unless it is infinite or not a number.
fn to_integer(mut value: f64) -> Option<IBig> {
    const HALF_WORD: f64 = (1u64 << 32) as f64;
    let mut shift = 0;
    while value.is_finite() && value.abs() > HALF_WORD * HALF_WORD * HALF_WORD {
        value /= HALF_WORD;
        shift += 32;
    }
    value.is_finite().then(|| IBig::from(value as i128) << shift)
}

fn approximate(vector: &[IBig], weights: &[f64]) -> Vec<f64> {
    let scale = |(value, weight): (&IBig, &f64)| {
        if value.is_zero() { 0.0 } else { to_float(value) * weight }
    };
    vector.iter().zip(weights).map(scale).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn subtract(target: &mut [f64], factor: f64, other: &[f64]) {
    if factor != 0.0 {
        target.iter_mut().zip(other).for_each(|(own, other)| *own -= factor * other);
    }
}
