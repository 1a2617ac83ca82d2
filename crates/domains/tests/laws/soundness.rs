//! Random programs run on an element and on points at once. No point may ever be lost, whatever
//! the budget, and no query may get an answer that a point refutes.

use dashu_int::IBig;
use lockstep_budget::Budget;
use lockstep_domains::{Dim, Domain, Point, Thresholds, sample};

use crate::support::*;

for_every_domain!(no_point_is_lost, no_point_is_lost_on_a_short_budget);

fn no_point_is_lost<D: Domain>() {
    run_programs::<D>(|_| create_test_budget());
}

fn no_point_is_lost_on_a_short_budget<D: Domain>() {
    run_programs::<D>(|source| {
        let maximum = 1 << source.rng.u32(..14);
        Budget::new(source.rng.u64(..maximum))
    });
}

fn run_programs<D: Domain>(budget: impl Fn(&mut Source) -> Budget<'static>) {
    for seed in 0..600 {
        let source = &mut Source::new(seed);
        let (mut element, mut points) = source.element::<D>();
        for step in 0..10 {
            let allowance = budget(source);
            transform(source, &mut element, &mut points, &allowance);
            let constraints = element.constraints(&budget(source));
            let (probe, claim) = (source.expression(), source.constraint());
            let range = element.bounds(&probe, &budget(source));
            let entailed = element.entails(&claim, &budget(source));
            let other = source.element::<D>().0;
            let included = element.is_included_in(&other, &budget(source));
            for point in &points {
                let context = (seed, step, point);
                assert!(satisfies(point, &constraints), "{context:?}: {constraints:?}");
                assert!(range.contains(&value(&probe, point)), "{context:?}");
                assert!(!entailed || claim.holds(|dim| point[&dim].clone()), "{context:?}");
                assert!(
                    !included || satisfies(point, &other.constraints(&create_test_budget())),
                    "{context:?}"
                );
            }
        }
        let constraints = element.constraints(&create_test_budget());
        let samples = sample(&element, &DIMS, 4, &budget(source));
        assert!(samples.iter().all(|point| satisfies(point, &constraints)), "seed {seed}");
    }
}

fn transform<D: Domain>(
    source: &mut Source,
    element: &mut D,
    points: &mut Vec<Point>,
    budget: &Budget,
) {
    let (target, other_dim) = (source.dim(), source.dim());
    let left = source.expression();
    let thresholds = Thresholds {
        constants: [source.number(9), source.number(9)].into(),
        constraints: vec![source.constraint()],
    };
    match source.rng.u32(..9) {
        0 | 1 => {
            let guard = source.constraint();
            let guard = match points.first() {
                Some(point) if !guard.holds(|dim| point[&dim].clone()) => guard.negated(),
                _ => guard,
            };
            element.guard(&guard, budget);
            points.retain(|point| guard.holds(|dim| point[&dim].clone()));
        }
        2 | 3 => {
            element.assign(target, &left, budget);
            update(points, target, |point| Some(value(&left, point)));
        }
        4 => {
            element.forget(&[target, other_dim], budget);
            assert!(!element.dims().contains(&target));
            update(points, target, |_| Some(source.number(50)));
        }
        5 if target != other_dim && source.rng.bool() => {
            element.rename(&[(target, other_dim), (other_dim, target)], budget);
            for point in points {
                let moved = with(point, target, point[&other_dim].clone());
                *point = with(&moved, other_dim, point[&target].clone());
            }
        }
        5 => {
            element.rename(&[(other_dim, target)], budget);
            update(points, target, |point| Some(point[&other_dim].clone()));
            if target != other_dim {
                update(points, other_dim, |_| Some(source.number(50)));
            }
        }
        6 | 7 => {
            let (other, more) = source.element();
            *element = match source.rng.bool() {
                true => element.join(&other, budget),
                false => element.widen(&other, &thresholds, budget),
            };
            points.extend(more);
        }
        _ => {
            let mut other = source.element::<D>().0;
            other = points
                .iter()
                .take(2)
                .fold(other, |hull, point| hull.join(&at(point), &create_test_budget()));
            *element = match source.rng.bool() {
                true => element.meet(&other, budget),
                false => element.narrow(&other, &thresholds, budget),
            };
            let constraints = other.constraints(&create_test_budget());
            points.retain(|point| satisfies(point, &constraints));
        }
    }
}

fn update(points: &mut Vec<Point>, target: Dim, mut result: impl FnMut(&Point) -> Option<IBig>) {
    *points = points.iter().filter_map(|point| Some(with(point, target, result(point)?))).collect();
}
