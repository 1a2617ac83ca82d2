//! Finds the regions that tell a reader nothing.

use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Model, Sort};

use super::cube::{Cube, Literal, Region};
use super::widen::is_simple;
use crate::analysis::{Analysis, Solved};
use crate::comparison::Runs;

/// Whether `cube` says only that the two results, as they are on the path of `model`, are unequal.
pub(super) fn restates_results(
    analysis: &mut Analysis<'_>,
    runs: &Runs,
    cube: &Cube,
    model: &Model,
    budget: &Budget,
) -> Result<bool, Exhausted> {
    let result = runs
        .observations
        .observables
        .iter()
        .find(|observable| observable.location.is_complete_result());
    let (Some(result), [expression]) = (result, &Vec::from_iter(cube.0.keys().copied())[..]) else {
        return Ok(false);
    };
    let values = [result.values.old, result.values.new];
    if is_simple(analysis.terms(), *expression)
        || values.iter().any(|&value| analysis.terms().sort(value) != Sort::Int)
    {
        return Ok(false);
    }
    let path = analysis.justify(model, &values, budget)?.path(&mut analysis.symbolic.theory);
    let (terms, [old, new]) = (analysis.terms(), values.map(|value| path.value(value)));
    // The difference must show both results in full, with nothing cancelled.
    let has_both =
        [old, new].iter().all(|&value| !is_simple(terms, value) && terms.as_int(value).is_none());
    let is_equal = terms.eq(old, new);
    Ok(has_both
        && Literal::of(terms, is_equal).iter().any(|literal| literal.expression == *expression))
}

/// Whether the several cubes of `region` together hold every input.
pub(super) fn is_tautology(
    analysis: &mut Analysis<'_>,
    region: &Region,
    budget: &Budget,
) -> Result<bool, Exhausted> {
    let inside = region.term(analysis.terms());
    let outside = analysis.terms().not(inside);
    Ok(region.len() > 1 && matches!(analysis.solve(&[outside], budget)?, Solved::Never))
}
