//! The join of two systems: their closed convex hull where that is small, and always their affine
//! hull and bounds.
//!
//! The bounds of machine types would make every polyhedron a hypercube, and its hull a mass of
//! steep facets that nobody can use. So generators are computed for relaxed systems without such
//! bounds, which is sound, and what was left out comes back through linear programming.

use dashu_int::IBig;
use lockstep_budget::Budget;
use lockstep_numeric::integer::bit_length;

use super::System;
use super::cone::Cone;
use crate::blocks::Block;
use crate::constraint::Constraint;
use crate::linear::{Dim, LinearExpression, sorted_dims};

/// An inequality whose constant is this many bits longer than its coefficients is remote.
const REMOTE_BITS: usize = 20;
/// New inequalities with longer coefficients are dropped.
const MAX_SLOPE_BITS: usize = 16;

/// Constraints that hold of both systems.
pub(super) fn common_constraints(
    left: &System,
    right: &System,
    budget: &Budget,
) -> Vec<Constraint> {
    let dims = sorted_dims(left.dims.iter().chain(&right.dims).copied());
    let is_near = |side: &LinearExpression| {
        bit_length(&side.constant) < side.coefficient_bits() + REMOTE_BITS
    };
    let is_shared_bound = |side: &LinearExpression| {
        side.summands.len() == 1
            && left.inequalities.contains(side)
            && right.inequalities.contains(side)
    };
    let sides = || left.inequalities.iter().chain(&right.inequalities);
    let hull_of = |should_retain: &dyn Fn(&LinearExpression) -> bool| {
        hull(left, right, &dims, should_retain, budget)
    };

    let near_hull = hull_of(&is_near);
    let mut is_exact = near_hull.is_some() && sides().all(is_near);
    let mut constraints = near_hull
        .or_else(|| hull_of(&|side| is_near(side) && !is_shared_bound(side)))
        .or_else(|| hull_of(&|_| false))
        .unwrap_or_default();
    constraints.retain(|constraint| {
        let is_usable = constraint.relation() == crate::Relation::Equal
            || constraint.expression().coefficient_bits() <= MAX_SLOPE_BITS;
        is_exact &= is_usable;
        is_usable
    });
    if is_exact {
        return constraints;
    }

    let stored = [left, right].into_iter().flat_map(System::constraints);
    let mut directions: Vec<_> =
        stored.flat_map(|c| c.half_spaces()).map(|s| s.direction()).collect();
    directions.extend(super::axes(&dims));
    directions.sort();
    directions.dedup();
    constraints.extend(directions.into_iter().filter_map(|direction| {
        let bound = left.maximum(&direction, budget)?.max(right.maximum(&direction, budget)?);
        Some(Constraint::at_most(direction, bound))
    }));
    constraints
}

/// The closed convex hull of the two systems with only the inequalities that `should_retain` accepts.
fn hull(
    left: &System,
    right: &System,
    dims: &[Dim],
    should_retain: &dyn Fn(&LinearExpression) -> bool,
    budget: &Budget,
) -> Option<Vec<Constraint>> {
    // The extra last coordinate carries the constant, and is never negative.
    let size = dims.len() + 1;
    let vector = |side: &LinearExpression| -> Vec<IBig> {
        let coefficients = dims.iter().map(|dim| side.coefficient(*dim).map_or(IBig::ZERO, |c| -c));
        coefficients.chain([-&side.constant]).collect()
    };
    let generators = |system: &System| {
        let lines = system.equalities.iter().map(|equality| vector(&equality.zero)).collect();
        let retained = system.inequalities.iter().filter(|side| should_retain(side)).map(vector);
        let rays = [vector(&(-1).into())].into_iter().chain(retained).collect();
        Cone { lines, rays }.dual(size, budget)
    };
    let (mut both, second) = (generators(left)?, generators(right)?);
    both.lines.extend(second.lines);
    both.rays.extend(second.rays);
    both.rays.sort();
    both.rays.dedup();
    let Cone { lines, rays } = both.dual(size, budget)?;

    let expression = |vector: Vec<IBig>| {
        let constant = vector[dims.len()].clone();
        LinearExpression::new(dims.iter().copied().zip(vector), constant)
    };
    let equalities = lines.into_iter().map(|line| Constraint::equal(0, expression(line)));
    Some(
        equalities
            .chain(rays.into_iter().map(|ray| Constraint::at_most(0, expression(ray))))
            .collect(),
    )
}
