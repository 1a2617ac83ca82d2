//! Deep terms, huge values and spent budgets.

use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{GaveUp, Model, SolverResult};

use crate::expression::{Expression, between, ints, number, unbounded, with_terms};

/// That a large prime has two factors, which no method here refutes quickly.
fn factoring() -> Expression {
    let [a, b] = between(2, u64::MAX);
    (a * b).equals(2_305_843_009_213_693_951)
}

#[test]
fn hard_query_stops_soon_after_budget_exhaustion() {
    let budget = Budget::new(1_000_000);
    assert_eq!(
        factoring().solve(&budget),
        SolverResult::Unknown(GaveUp::Exhausted(Exhausted::Steps))
    );
    assert!(budget.spent() < 1_100_000, "{}", budget.spent());
}

#[test]
fn interrupt_stops_search() {
    let result = factoring().solve(&Budget::interruptible(u64::MAX, &|| true));
    assert_eq!(result, SolverResult::Unknown(GaveUp::Exhausted(Exhausted::Interrupted)));
}

#[test]
fn very_deep_terms_need_no_deep_stack() {
    let deep = || {
        let [x, y] = ints();
        let (mut value, mut formula) = (x, x.lt(y));
        for step in 0..25_000 {
            value = formula.choose((value * 3 + y) % 1001, value / 3 + y);
            formula = (formula | value.equals(step)) & !value.equals(step + 500);
        }
        with_terms(|terms| {
            let copy = terms.rewrite(&[value.0], |_, term| (term == x.0).then_some(y.0))[0];
            assert_eq!(Model::default().int(terms, copy), Model::default().int(terms, value.0));
        });
        assert_ne!(number(5).lt(value).solve(&Budget::new(5_000_000)), SolverResult::Unsat);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(deep).unwrap().join().unwrap();
}

#[test]
fn values_too_large_to_compute_do_not_hang_the_solver() {
    let [x] = unbounded();
    let tower = (0..80).fold(x + 2, |value, _| value * value + 1);
    assert_ne!((tower % 7).equals(5).solve(&Budget::new(3_000_000)), SolverResult::Unsat);
}

#[test]
fn models_stay_near_zero() {
    let [x, y, unmentioned] = ints();
    let goal = (x + y).signed(32).lt(x - 2) & !y.equals(-3);
    let SolverResult::Sat(model) = goal.solve(&Budget::new(100_000)) else { panic!("no model") };
    for variable in [x, y, unmentioned] {
        let value = with_terms(|terms| model.int(terms, variable.0));
        assert!((-128..128).contains(&i64::try_from(&value).unwrap()), "{value}");
    }
}
