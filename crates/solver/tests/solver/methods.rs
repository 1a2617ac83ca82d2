//! Each method alone, since the first one decides most small queries before the others run.

use fastrand::Rng;
use lockstep_budget::Budget;
use lockstep_solver::{Interval, Method, SolverResult, Sort, Term, Terms};

use crate::program::{Shape, random_goal};

const METHODS: [Method; 3] = [Method::Linear, Method::Bits, Method::Portfolio];

fn is_satisfiable(method: Method, terms: &mut Terms, goal: &[Term], steps: u64) -> Option<bool> {
    match method.solve(terms, goal, &Budget::new(steps)) {
        SolverResult::Sat(model) => {
            assert!(goal.iter().all(|formula| model.holds(terms, *formula)));
            Some(true)
        }
        SolverResult::Unsat => Some(false),
        SolverResult::Unknown(_) => None,
    }
}

#[test]
fn no_method_refutes_what_another_satisfies() {
    let mut undecided = [0; 3];
    for seed in crate::seeds(640) {
        let (mut terms, goal) = random_goal(seed, Shape::varied(seed, 60));
        let results = METHODS.map(|method| is_satisfiable(method, &mut terms, &goal, 500_000));
        assert!(!results.contains(&Some(true)) || !results.contains(&Some(false)), "seed {seed}");
        for (count, result) in undecided.iter_mut().zip(results) {
            *count += u64::from(result.is_none());
        }
    }
    assert!(undecided.iter().all(|count| count * 5 < crate::seeds(640).end), "{undecided:?}");
}

/// Three unbounded variables, in thin slabs over two askew combinations of them. The problem is
/// bounded in those two, so enumerating them gives the answer.
#[test]
fn thin_integer_problems_are_all_decided_correctly() {
    const MAX_MAGNITUDE: i64 = 25;
    let mut satisfiable = 0;
    for seed in crate::seeds(600) {
        let (mut random, mut terms) = (Rng::with_seed(seed), Terms::default());
        let [x, y, z] = [(); 3].map(|()| terms.variable("x", Sort::Int, Interval::ALL));
        let mut combine = |parts: &[(Term, i64)]| {
            terms.weighted_sum(parts.iter().map(|(term, k)| (*term, (*k).into())), 0.into())
        };
        let u = combine(&[(x, 1), (y, random.i64(-999..999)), (z, random.i64(-999..999))]);
        let v = combine(&[(y, 1), (z, random.i64(..)), (u, random.i64(-99..99))]);
        let mut slabs =
            vec![([1, 0], -MAX_MAGNITUDE, MAX_MAGNITUDE), ([0, 1], -MAX_MAGNITUDE, MAX_MAGNITUDE)];
        for _ in 0..random.u32(1..4) {
            let size = 1 << random.u32(2..40);
            let (factors, lo) =
                ([(); 2].map(|()| random.i64(-size..size)), random.i64(-size..size));
            slabs.push((factors, lo, lo + (random.i64(0..2 * size) >> random.u32(..4))));
        }
        let sums: Vec<Term> =
            slabs.iter().map(|([a, b], ..)| combine(&[(u, *a), (v, *b)])).collect();
        let within = |(sum, (_, lo, hi)): (Term, &(_, i64, i64))| {
            terms.within(sum, &Interval::new(*lo, *hi))
        };
        let goal: Vec<Term> = sums.into_iter().zip(&slabs).map(within).collect();
        let fits =
            |u, v| slabs.iter().all(|([a, b], lo, hi)| (*lo..=*hi).contains(&(a * u + b * v)));
        let expected = (-MAX_MAGNITUDE..=MAX_MAGNITUDE)
            .any(|u| (-MAX_MAGNITUDE..=MAX_MAGNITUDE).any(|v| fits(u, v)));
        let found = is_satisfiable(Method::Linear, &mut terms, &goal, 1_000_000);
        assert_eq!(found, Some(expected), "seed {seed}");
        satisfiable += u64::from(expected);
    }
    assert!((20..80).contains(&(100 * satisfiable / crate::seeds(600).end)), "{satisfiable}");
}

/// These take enough conflicts for restarts and for learned clauses to be dropped.
#[test]
fn pigeonhole_formulas_are_decided() {
    for (pigeons, holes) in [(8, 8), (8, 7)] {
        let (mut terms, mut goal) = (Terms::default(), Vec::new());
        let mut taken = vec![Term::FALSE; holes];
        for _ in 0..pigeons {
            let sits: Vec<Term> =
                (0..holes).map(|_| terms.variable("sits", Sort::Bool, Interval::ALL)).collect();
            for (taken, &sits) in taken.iter_mut().zip(&sits) {
                let clash = terms.and(*taken, sits);
                goal.push(terms.not(clash));
                *taken = terms.or(*taken, sits);
            }
            goal.push(terms.any(sits));
        }
        let found = is_satisfiable(Method::Bits, &mut terms, &goal, 50_000_000);
        assert_eq!(found, Some(pigeons == holes));
    }
}
