//! Large elements cost a bounded number of steps, and keep their equalities and bounds.

use lockstep_budget::Budget;
use lockstep_domains::{Constraint, Dim, Domain, Interval, LinearExpression, Octagon, Polyhedron};

use crate::support::*;

for_every_domain!(shared_blocks_cost_nothing, exhausted_budget_stops_operations);

fn boxed<D: Domain>(count: u32, range: &Interval) -> D {
    from_constraints(
        &(0..count).flat_map(|id| Constraint::within(Dim(id), range)).collect::<Vec<_>>(),
    )
}

/// `x₀ + gap ≤ x₁`, `x₁ + gap ≤ x₂`, and so on, within the range of a 32-bit integer.
fn chain<D: Domain>(count: u32, gap: i32) -> D {
    let mut element: D = boxed(count, &Interval::new(i32::MIN, i32::MAX));
    for id in 1..count {
        element.guard(
            &Constraint::at_most(times(1, Dim(id - 1)) + gap, Dim(id)),
            &create_test_budget(),
        );
    }
    element
}

fn shared_blocks_cost_nothing<D: Domain>() {
    let cost = |shared| {
        let [mut left, mut right] = [(); 2].map(|()| chain::<D>(shared, 0));
        left.assign(Z, &0.into(), &create_test_budget());
        right.assign(Z, &1.into(), &create_test_budget());
        let budget = create_test_budget();
        assert!(left.is_included_in(&left.join(&right, &budget), &budget));
        budget.spent()
    };
    assert_eq!(cost(20), cost(0));
}

fn exhausted_budget_stops_operations<D: Domain>() {
    let (left, right) = (chain::<D>(20, 0), chain::<D>(20, 1));
    let budget = Budget::new(0);
    let joined = left.join(&right, &budget);
    assert!(budget.spent() < 100);
    assert!(
        left.is_included_in(&joined, &create_test_budget())
            && right.is_included_in(&joined, &create_test_budget())
    );
}

#[test]
fn forty_ordered_dimensions_join_within_a_fixed_budget() {
    fn check<D: Domain>() {
        let mut dense = chain::<D>(40, 1);
        dense.guard(&Constraint::at_most(0, Dim(0)), &create_test_budget());
        let budget = Budget::new(2_000_000);
        let joined = dense.join(&chain(40, 2), &budget);
        assert_eq!(budget.check(), Ok(()));
        assert!(joined.is_included_in(&chain(40, 1), &create_test_budget()));
    }
    check::<Octagon>();
    check::<Polyhedron>();
}

#[test]
fn hypercubes_retain_equalities_and_bounds() {
    let (index, double) = (Dim(100), Dim(101));
    let cube = |step: i32| {
        let mut cube: Polyhedron = boxed(40, &Interval::new(step, 255 + step));
        cube.assign(index, &step.into(), &create_test_budget());
        cube.assign(double, &(2 * step).into(), &create_test_budget());
        cube
    };
    let joined = cube(0).join(&cube(1), &Budget::new(200_000));
    assert!(joined.entails(&Constraint::equal(double, times(2, index)), &create_test_budget()));
    assert_eq!(joined.bounds(&Dim(39).into(), &create_test_budget()), Interval::new(0, 256));
}

#[test]
fn facet_limit_retains_bounds_and_simplest_constraints() {
    let tangent = |at: i32| Constraint::at_most(times(2 * at, X) - at * at, Y);
    let mut constraints: Vec<_> = (-60..=60).map(tangent).collect();
    constraints.push(Constraint::at_most(Y, 2500));
    let element: Polyhedron = from_constraints(&constraints);
    assert!(element.constraints(&create_test_budget()).len() < 30);
    assert_eq!(element.bounds(&X.into(), &create_test_budget()), Interval::new(-50, 50));
    assert!(element.entails(&tangent(2), &create_test_budget()));
}

#[test]
fn block_size_limit_weakens_relations_to_bounds() {
    let mut element: Polyhedron = boxed(200, &Interval::new(0, 9));
    let sum = (0..200).fold(LinearExpression::default(), |sum, id| sum + Dim(id));
    element.guard(&Constraint::at_most(sum, 5), &create_test_budget());
    let joined = element.join(&boxed(200, &Interval::new(-1, 2)), &create_test_budget());
    assert_eq!(joined.bounds(&Dim(199).into(), &create_test_budget()), Interval::new(-1, 5));
}
