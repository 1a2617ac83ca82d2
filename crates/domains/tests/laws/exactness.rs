//! Where a domain should lose nothing, it does not.

use dashu_int::IBig;
use lockstep_domains::{
    Constraint, Domain, Interval, LinearExpression, Octagon, Point, Polyhedron, sample,
};

use crate::support::*;

for_every_domain!(
    bounds_at_machine_type_limits_are_retained,
    a_disequality_trims_an_end,
    samples_start_near_zero_and_reach_the_boundaries
);

fn bounds_at_machine_type_limits_are_retained<D: Domain>() {
    let mut element: D = from_constraints(&[Constraint::equal(X, IBig::from(i64::MIN))]);
    element.assign(X, &times(-1, X), &create_test_budget());
    assert_eq!(
        element.bounds(&X.into(), &create_test_budget()),
        Interval::new(1u64 << 63, 1u64 << 63)
    );
    element.assign(X, &times(-1, X), &create_test_budget());
    let joined = element
        .join(&from_constraints(&[Constraint::equal(X, IBig::ONE << 64)]), &create_test_budget());
    assert_eq!(
        joined.bounds(&X.into(), &create_test_budget()),
        Interval::new(i64::MIN, 1u128 << 64)
    );
}

fn a_disequality_trims_an_end<D: Domain>() {
    let mut element: D = from_constraints(&Constraint::within(X, &Interval::new(0, 5)));
    element.guard_all(&[0, 3, 5].map(|value| Constraint::unequal(X, value)), &create_test_budget());
    assert_eq!(element.bounds(&X.into(), &create_test_budget()), Interval::new(1, 4));
    element.guard(&Constraint::equal(times(2, X), 5), &create_test_budget());
    assert!(element.is_bottom());
}

fn samples_start_near_zero_and_reach_the_boundaries<D: Domain>() {
    let element: D = from_constraints(&Constraint::within(X, &Interval::new(-90, 70)));
    let points = sample(&element, &[X], 9, &create_test_budget());
    let values: Vec<_> = points.iter().map(|point| point[&X].clone()).collect();
    assert_eq!(values, [0, 1, -1, -90, 70].map(IBig::from));
}

#[test]
fn octagons_are_tight_for_the_integers() {
    let cube = grid(&[X, Y, Z], 3);
    let mut directions = Vec::new();
    for point in grid(&[X, Y, Z], 1) {
        directions.push(LinearExpression::new(point, IBig::ZERO));
    }
    directions.retain(|direction| matches!(direction.summands.len(), 1 | 2));
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut constraints =
            [X, Y, Z].map(|dim| Constraint::within(dim, &Interval::new(-3, 3))).concat();
        let mut stepwise: Octagon = from_constraints(&constraints);
        for _ in 0..rng.u32(1..8) {
            let direction = &directions[rng.u32(..directions.len() as u32) as usize];
            constraints.push(Constraint::at_most(direction, rng.i32(-2..4)));
            stepwise.guard(&constraints[constraints.len() - 1], &create_test_budget());
        }
        let inside: Vec<_> = cube.iter().filter(|point| satisfies(point, &constraints)).collect();
        for element in [
            from_constraints(&constraints),
            from_constraints(&stepwise.constraints(&create_test_budget())),
            stepwise,
        ] {
            assert_eq!(element.is_bottom(), inside.is_empty(), "seed {seed}");
            for direction in &directions {
                let maximum = inside.iter().map(|point| value(direction, point)).max();
                assert!(
                    maximum.is_none()
                        || maximum == element.upper_bound(direction, &create_test_budget())
                );
            }
        }
    }
}

#[test]
fn join_of_points_is_convex_hull() {
    for seed in (0..600).step_by(3) {
        let mut source = Source::new(seed);
        let points: Vec<Point> = (0..source.rng.u32(2..6))
            .map(|_| [X, Y, Z].into_iter().map(|dim| (dim, source.number(3))).collect())
            .collect();
        let hull = points
            .iter()
            .fold(Polyhedron::bottom(), |hull, point| hull.join(&at(point), &create_test_budget()));
        for direction in grid(&[X, Y, Z], 2) {
            let direction = LinearExpression::new(direction, IBig::ZERO);
            let maximum = points.iter().map(|point| value(&direction, point)).max();
            assert_eq!(hull.upper_bound(&direction, &create_test_budget()), maximum, "seed {seed}");
        }
    }
}

#[test]
fn polyhedral_guards_are_exact() {
    let cube = grid(&DIMS, 2);
    for seed in 0..150 {
        let mut source = Source::new(seed);
        let guards: Vec<_> = (0..6).map(|_| Constraint::at_most(source.expression(), 2)).collect();
        let constraints =
            from_constraints::<Polyhedron>(&guards).constraints(&create_test_budget());
        assert!(
            cube.iter().all(|point| satisfies(point, &guards) == satisfies(point, &constraints))
        );
    }
}

#[test]
fn implied_constraints_are_dropped_and_equalities_are_named() {
    fn check<D: Domain>() {
        let [xy, yz, xz, zx] =
            [(X, Y), (Y, Z), (X, Z), (Z, X)].map(|(a, b)| Constraint::at_most(a, b));
        let mut chain: D = from_constraints(&[xy.clone(), yz.clone(), xz]);
        assert_eq!(chain.constraints(&create_test_budget()), [xy, yz]);
        chain.guard(&zx, &create_test_budget());
        assert_eq!(
            chain.constraints(&create_test_budget()),
            [Y, Z].map(|dim| Constraint::equal(X, dim))
        );
    }
    check::<Octagon>();
    check::<Polyhedron>();
}

#[test]
fn join_finds_equality_with_large_coefficients() {
    let (run, rise) = ((IBig::ONE << 64) + 1, IBig::from(i64::MIN));
    let origin: Polyhedron = at(&[(X, IBig::ZERO), (Y, IBig::ZERO)].into());
    let joined = origin
        .join(&at(&[(X, IBig::clone(&run)), (Y, rise.clone())].into()), &create_test_budget());
    assert!(
        joined.entails(&Constraint::equal(times(rise, X), times(run, Y)), &create_test_budget())
    );
}
