//! Widening ends, and keeps the invariants that loops need.

use dashu_int::IBig;
use lockstep_domains::{Constraint, Dim, Domain, Interval, Octagon, Polyhedron, Thresholds};

use crate::support::*;

for_every_domain!(every_chain_stabilises, narrowing_and_thresholds_find_the_loop_bound);

fn every_chain_stabilises<D: Domain>() {
    for seed in 0..30 {
        let mut source = Source::new(seed);
        let thresholds = Thresholds {
            constants: [-100, 0, 100].map(IBig::from).into(),
            constraints: vec![source.constraint(), source.constraint()],
        };
        let mut iterate = source.element::<D>().0;
        let mut changes = 0;
        for _ in 0..150 {
            let mut next = iterate.clone();
            let moved = source.dim();
            next.assign(moved, &(times(1, source.dim()) + source.number(3)), &create_test_budget());
            changes += u32::from(!next.is_included_in(&iterate, &create_test_budget()));
            iterate = iterate.widen(&next, &thresholds, &create_test_budget());
        }
        assert!(changes <= 30, "seed {seed}: {changes} changes");
    }
}

fn narrowing_and_thresholds_find_the_loop_bound<D: Domain>() {
    let start: D = from_constraints(&[Constraint::equal(X, 0)]);
    let guard = Constraint::less(X, 100);
    let none = Thresholds::default();
    let widened = invariant(&start, &guard, &[(X, 1)], &none);
    assert_eq!(widened.upper_bound(&X.into(), &create_test_budget()), None);
    let next = start.join(&run_iteration(&widened, &guard, &[(X, 1)]), &create_test_budget());
    let thresholds =
        Thresholds { constants: [10, 100, 1000].map(IBig::from).into(), ..none.clone() };
    for found in [
        widened.narrow(&next, &none, &create_test_budget()),
        invariant(&start, &guard, &[(X, 1)], &thresholds),
    ] {
        assert_eq!(found.bounds(&X.into(), &create_test_budget()), Interval::new(0, 100));
    }
}

/// Closing each iterate would bring back the bound that the step before had dropped.
#[test]
fn closure_does_not_revive_octagon_bounds() {
    let band = |limit| {
        let mut constraints = Constraint::within(times(1, X) - Y, &Interval::new(-1, 1));
        constraints.extend([X, Y].map(|dim| Constraint::at_most(dim, limit)));
        from_constraints::<Octagon>(&constraints)
    };
    let mut iterate = band(1);
    iterate.guard(&Constraint::at_most(X, 0), &create_test_budget());
    for limit in 1..4 {
        iterate = iterate.widen(&band(limit), &Thresholds::default(), &create_test_budget());
    }
    assert!(band(1000).is_included_in(&iterate, &create_test_budget()));
}

#[test]
fn strides_and_the_loop_limit_survive_under_type_bounds() {
    let (limit, shifted) = (Dim(3), Dim(4));
    let mut start: Polyhedron =
        from_constraints(&Constraint::within(limit, &Interval::new(i32::MIN, i32::MAX)));
    start.guard(&Constraint::at_most(0, limit), &create_test_budget());
    for (dim, value) in [(X, 0), (Y, 0), (Z, 0), (shifted, 5)] {
        start.assign(dim, &value.into(), &create_test_budget());
    }
    let strides = [(X, 1), (Y, 2), (Z, 10), (shifted, 1)];
    let found = invariant(&start, &Constraint::less(X, limit), &strides, &Thresholds::default());
    for expected in [
        Constraint::equal(Y, times(2, X)),
        Constraint::equal(Z, times(5, Y)),
        Constraint::equal(shifted, times(1, X) + 5),
        Constraint::at_most(0, X),
        Constraint::at_most(X, limit),
    ] {
        assert!(found.entails(&expected, &create_test_budget()), "{expected:?}");
    }
}

#[test]
fn widening_retains_threshold_constraint() {
    let start: Polyhedron =
        from_constraints(&[Constraint::equal(X, 0), Constraint::at_most(50, Y)]);
    let retained = Constraint::at_most(times(3, X), Y);
    let thresholds = Thresholds { constraints: vec![retained.clone()], ..Thresholds::default() };
    let guard = Constraint::at_most(times(3, X) + 3, Y);
    assert!(
        invariant(&start, &guard, &[(X, 1)], &thresholds).entails(&retained, &create_test_budget())
    );
}

fn invariant<D: Domain>(
    start: &D,
    guard: &Constraint,
    strides: &[(Dim, i32)],
    thresholds: &Thresholds,
) -> D {
    let mut head = start.join(&run_iteration(start, guard, strides), &create_test_budget());
    while let next = run_iteration(&head, guard, strides)
        && !next.is_included_in(&head, &create_test_budget())
    {
        head = head.widen(&next, thresholds, &create_test_budget());
    }
    head
}

fn run_iteration<D: Domain>(head: &D, guard: &Constraint, strides: &[(Dim, i32)]) -> D {
    let mut state = head.clone();
    state.guard(guard, &create_test_budget());
    for &(dim, stride) in strides {
        state.assign(dim, &(times(1, dim) + stride), &create_test_budget());
    }
    state
}
