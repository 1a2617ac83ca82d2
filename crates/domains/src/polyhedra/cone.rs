//! Motzkin's double description method, in Chernikova's form, with a cap on its size.
//!
//! One conversion serves both ways: the generators of a cone are the constraints of its dual.
//! Invariant: the rays are extreme, so adjacency can be read off the constraints they saturate.

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_budget::Budget;

use crate::integer::{add_scaled, make_primitive, sign};

/// A conversion gives up when it holds more rays than this.
const MAX_RAYS: usize = 64;

/// The sums of any multiples of the lines and non-negative multiples of the rays.
pub(super) struct Cone {
    pub(super) lines: Vec<Vec<IBig>>,
    pub(super) rays: Vec<Vec<IBig>>,
}

struct Ray {
    vector: Vec<IBig>,
    /// A bit for each inequality so far that the ray meets with equality.
    saturated: u128,
}

impl Cone {
    /// The vectors of length `size` whose product is zero with each line and non-negative with each
    /// ray. `None` if that takes too many rays or steps.
    pub(super) fn dual(&self, size: usize, budget: &Budget) -> Option<Self> {
        if self.rays.len() > u128::BITS as usize {
            return None;
        }
        let unit = |axis| (0..size).map(|index| IBig::from(u8::from(index == axis))).collect();
        let mut lines: Vec<Vec<IBig>> = (0..size).map(unit).collect();
        for equality in &self.lines {
            budget.consume_steps((lines.len() * size) as u64 / 4).ok()?;
            take_crossing_line(&mut lines, &mut [], equality);
        }
        let mut rays = Vec::new();
        for (index, inequality) in self.rays.iter().enumerate() {
            budget.consume_steps(((lines.len() + rays.len()) * size) as u64 / 2).ok()?;
            let bit = 1u128 << index;
            if let Some(vector) = take_crossing_line(&mut lines, &mut rays, inequality) {
                rays.iter_mut().for_each(|ray| ray.saturated |= bit);
                rays.push(Ray { vector, saturated: bit - 1 });
            } else {
                rays = cut(rays, inequality, bit, budget)?;
            }
        }
        Some(Self { lines, rays: rays.into_iter().map(|ray| ray.vector).collect() })
    }
}

/// Removes a line that leaves the hyperplane of `normal`, and slides the other generators along it
/// into that hyperplane. Returns the half of the line on the positive side.
fn take_crossing_line(
    lines: &mut Vec<Vec<IBig>>,
    rays: &mut [Ray],
    normal: &[IBig],
) -> Option<Vec<IBig>> {
    let mut line = lines.remove(lines.iter().position(|line| !dot(line, normal).is_zero())?);
    let height = dot(&line, normal);
    if sign(&height).is_lt() {
        line.iter_mut().for_each(|entry| *entry = -&*entry);
    }
    let height = height.abs();
    for vector in lines.iter_mut().chain(rays.iter_mut().map(|ray| &mut ray.vector)) {
        let offset = dot(vector, normal);
        if !offset.is_zero() {
            add_scaled(vector, &height, &-offset, &line);
            make_primitive(vector);
        }
    }
    Some(line)
}

/// The extreme rays that are left on the non-negative side of `normal`.
fn cut(rays: Vec<Ray>, normal: &[IBig], bit: u128, budget: &Budget) -> Option<Vec<Ray>> {
    let heights: Vec<_> = rays.iter().map(|ray| dot(&ray.vector, normal)).collect();
    let measured = || rays.iter().zip(&heights);
    let mut retained = Vec::new();
    for (outside, depth) in measured().filter(|(_, height)| sign(height).is_lt()) {
        budget.consume_steps((rays.len() + normal.len()) as u64).ok()?;
        for (inside, height) in measured().filter(|(_, height)| sign(height).is_gt()) {
            let common = inside.saturated & outside.saturated;
            let mut on_face = rays.iter().filter(|ray| ray.saturated & common == common);
            if on_face.nth(2).is_none() {
                let mut vector = outside.vector.clone();
                add_scaled(&mut vector, height, &-depth, &inside.vector);
                make_primitive(&mut vector);
                retained.push(Ray { vector, saturated: common | bit });
            }
        }
    }
    for (mut ray, height) in rays.into_iter().zip(&heights) {
        if height.is_zero() {
            ray.saturated |= bit;
        }
        if sign(height).is_ge() {
            retained.push(ray);
        }
    }
    (retained.len() <= MAX_RAYS).then_some(retained)
}

fn dot(left: &[IBig], right: &[IBig]) -> IBig {
    let pairs = left.iter().zip(right).filter(|(left, right)| !left.is_zero() && !right.is_zero());
    pairs.map(|(left, right)| left * right).sum()
}
