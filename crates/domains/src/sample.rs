//! Proposes integer points inside an element, by fixing one dimension after another.
//!
//! The search is greedy and may miss points, but each proposal is checked against the constraints.

use std::collections::BTreeMap;

use dashu_int::IBig;
use lockstep_budget::Budget;

use crate::Interval;
use crate::constraint::Constraint;
use crate::domain::Domain;
use crate::linear::Dim;

/// How far from its aim a value may move to get past points that divisibility rules out.
const MAX_DETOUR: i32 = 8;

/// A value for each of some dimensions.
pub type Point = BTreeMap<Dim, IBig>;

/// At most `count` points of the element that differ on `dims`: one near zero, then its neighbours,
/// then points at the boundaries. Each gives a value to `dims` and to every constrained dimension.
pub fn sample(element: &impl Domain, dims: &[Dim], count: usize, budget: &Budget) -> Vec<Point> {
    let constraints = element.constraints(budget);
    let mut order = dims.to_vec();
    order.extend(element.dims().into_iter().filter(|dim| !dims.contains(dim)));

    let nearby = dims.iter().flat_map(|&dim| [1, -1].map(|aim| (dim, IBig::from(aim))));
    let boundaries = dims.iter().flat_map(|&dim| {
        let Interval { lo: lower, hi: upper } = element.bounds(&dim.into(), budget);
        lower.into_iter().chain(upper).map(move |end| (dim, end))
    });
    let mut points: Vec<Point> = Vec::new();
    for first in [None].into_iter().chain(nearby.chain(boundaries).map(Some)) {
        if points.len() >= count || budget.check().is_err() {
            break;
        }
        let aims = first.into_iter().chain(order.iter().map(|&dim| (dim, IBig::ZERO)));
        let Some(point) = descend(element.clone(), aims, budget) else { continue };
        let is_new = points.iter().all(|known| dims.iter().any(|dim| known[dim] != point[dim]));
        if is_new
            && constraints.iter().all(|constraint| constraint.holds(|dim| point[&dim].clone()))
        {
            points.push(point);
        }
    }
    points
}

/// Fixes each dimension in turn, as near to its first aim as the earlier choices allow.
fn descend(
    mut element: impl Domain,
    aims: impl Iterator<Item = (Dim, IBig)>,
    budget: &Budget,
) -> Option<Point> {
    let mut point = Point::new();
    for (dim, aim) in aims {
        if point.contains_key(&dim) {
            continue;
        }
        let range = element.bounds(&dim.into(), budget);
        let raised = range.lo.iter().fold(&aim, Ord::max);
        let nearest = range.hi.iter().fold(raised, Ord::min);
        let detours = [0].into_iter().chain((1..=MAX_DETOUR).flat_map(|step| [step, -step]));
        let mut values =
            detours.map(|detour| nearest + detour).filter(|candidate| range.contains(candidate));
        let value;
        (value, element) = values.find_map(|value| {
            let mut fixed = element.clone();
            fixed.guard(&Constraint::equal(dim, value.clone()), budget);
            (!fixed.is_bottom()).then_some((value, fixed))
        })?;
        point.insert(dim, value);
    }
    Some(point)
}
