//! Simplification never changes a value, and bounds never exclude one.

use dashu_int::IBig;
use fastrand::Rng;
use lockstep_solver::{BitOp, Model, Value};

use crate::expression::{between, build, with_terms};
use crate::program::{Program, Shape, random_member};

#[test]
fn every_term_has_the_value_of_the_operation_that_built_it() {
    for seed in crate::seeds(4000) {
        let mut random = Rng::with_seed(seed);
        let program = Program::random(&mut random, Shape::varied(seed, 30));
        let built = program.build();
        let all = built.terms.subterms(&built.results);
        for _ in 0..8 {
            let bounds = program.variable_bounds();
            let inputs: Vec<IBig> = bounds.iter().map(|b| random_member(&mut random, b)).collect();
            let (expected, model) = program.run(&built, &inputs, &mut random);
            let mut evaluator = model.evaluator(&built.terms);
            for (step, (term, expected)) in built.results.iter().zip(expected).enumerate() {
                assert_eq!(
                    evaluator.value(*term),
                    expected,
                    "seed {seed}, step {step}: {program:?}"
                );
            }
            for &term in &all {
                if let Value::Int(value) = evaluator.value(term) {
                    assert!(built.terms.bounds(term).contains(&value), "seed {seed}: {term:?}");
                }
            }
        }
    }
}

#[test]
fn narrow_bit_operation_does_not_inherit_wide_operands() {
    let ([wide], [bit]) = (between(0, 7), between(0, 1));
    let narrow = build(|terms| terms.bitwise(BitOp::And, 3, wide.0, bit.0));
    let result = build(|terms| terms.bitwise(BitOp::And, 1, narrow.0, bit.0));
    let mut model = Model::default();
    model.set(wide.0, 3.into());
    model.set(bit.0, 1.into());
    assert_eq!(with_terms(|terms| model.int(terms, result.0)), IBig::ONE);
}

#[test]
fn rewriting_a_variable_is_substitution() {
    for seed in crate::seeds(1500) {
        let mut random = Rng::with_seed(seed);
        let program = Program::random(&mut random, Shape::varied(seed, 30));
        let mut built = program.build();
        let bounds = program.variable_bounds();
        let mut inputs: Vec<IBig> = bounds.iter().map(|b| random_member(&mut random, b)).collect();
        let (x, y) = (built.results[0], built.results[1]);
        // Where `y` is outside the bounds of `x`, the replacement is a constant within them.
        let (fits, fallback) =
            (built.terms.within(y, &bounds[0]), built.terms.int(inputs[0].clone()));
        let image = if random.bool() { built.terms.ite(fits, y, fallback) } else { fallback };
        if image != fallback && bounds[0].contains(&inputs[1]) {
            inputs[0] = inputs[1].clone();
        }
        let rewritten = built.terms.rewrite(&built.results, |_, term| (term == x).then_some(image));
        assert!(!built.terms.subterms(&rewritten).contains(&x));
        let (expected, model) = program.run(&built, &inputs, &mut random);
        let mut evaluator = model.evaluator(&built.terms);
        let found: Vec<Value> = rewritten.iter().map(|term| evaluator.value(*term)).collect();
        assert_eq!(found, expected, "seed {seed}");
    }
}
