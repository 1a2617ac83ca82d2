//! Each operation agrees with arithmetic on the members of intervals and the values of expressions.

use dashu_int::IBig;
use fastrand::Rng;
use lockstep_numeric::{Interval, LinearExpression};

const TRIAL_COUNT: u64 = 500;

/// An interval, which may be unbounded, and one of its members.
fn generate_interval(rng: &mut Rng) -> (Interval, IBig) {
    let member = rng.i32(-9..=9);
    let lo = rng.bool().then(|| IBig::from(member - rng.i32(0..5)));
    let hi = rng.bool().then(|| IBig::from(member + rng.i32(0..5)));
    (Interval { lo, hi }, member.into())
}

fn generate_expression(rng: &mut Rng) -> LinearExpression<usize> {
    let summands: Vec<_> =
        (0..4).map(|_| (rng.usize(0..3), IBig::from(2 * rng.i32(-3..=3)))).collect();
    LinearExpression::new(summands, rng.i32(-9..=9).into())
}

#[test]
fn interval_operations_contain_concrete_results() {
    for seed in 0..TRIAL_COUNT {
        let rng = &mut Rng::with_seed(seed);
        let ((a, x), (b, y)) = (generate_interval(rng), generate_interval(rng));
        assert!(a.add(&b).contains(&(&x + &y)), "seed {seed}");
        assert!(a.mul(&b).contains(&(&x * &y)), "seed {seed}");
        assert!(a.scale(&y).contains(&(&x * &y)), "seed {seed}");
        assert!(a.power(2).contains(&(&x * &x)), "seed {seed}");
        assert!(a.is_within(&a.hull(&b)) && b.is_within(&a.hull(&b)), "seed {seed}");
        assert_eq!(a.intersect(&b).contains(&x), b.contains(&x), "seed {seed}");
        assert_eq!(a.is_within(&b), a.intersect(&b) == a, "seed {seed}");
    }
}

#[test]
fn linear_operations_agree_with_evaluation() {
    for seed in 0..TRIAL_COUNT {
        let rng = &mut Rng::with_seed(seed);
        let point = [(); 3].map(|()| generate_interval(rng));
        let evaluate = |expression: &LinearExpression<usize>| {
            expression.evaluate(|index| point[index].1.clone())
        };
        let (a, b) = (generate_expression(rng), generate_expression(rng));
        assert_eq!(evaluate(&(a.clone() - &b)), evaluate(&a) - evaluate(&b), "seed {seed}");
        assert!(
            a.evaluate_bounds(|index| point[index].0.clone()).contains(&evaluate(&a)),
            "seed {seed}"
        );
        assert_eq!(
            evaluate(&a.clone().tightened()) <= IBig::ZERO,
            evaluate(&a) <= IBig::ZERO,
            "seed {seed}"
        );
        let (factor, primitive) = a.clone().factored();
        assert_eq!(primitive.scaled(&factor), a, "seed {seed}");
        let mut eliminated = a.clone();
        eliminated.eliminate(0, &b);
        assert!(b.coefficient(0).is_none() || eliminated.coefficient(0).is_none(), "seed {seed}");
    }
}
