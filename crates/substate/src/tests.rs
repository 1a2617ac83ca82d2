//! Normal forms are checked against constant folding: building a term over symbols and then putting
//! values in must give what building it from the values gives.

use fastrand::Rng;
use lockstep_budget::Budget;
use lockstep_ir::{BitOp, FloatOp, FloatType, IntType, MathFunction, Scalar};

use crate::substitute::Substitution;
use crate::{
    Condition, Extrapolation, JoinPrecision, Kind, NumericDomain, Operator, Slot, SubState, Term,
    Terms,
};

const BYTE: IntType = IntType { bits: 8, signed: false };

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..choices.len() as u32) as usize]
}

/// Each pair is one value, over symbols and as a constant. `grow` makes another from earlier ones.
fn check_normal_forms(
    leaves: impl Fn(&mut Terms<'_>, &mut Rng) -> Vec<[Term; 2]>,
    grow: impl Fn(&mut Terms<'_>, &mut Rng, &[[Term; 2]]) -> Option<[Term; 2]>,
) {
    for seed in 0..2_000 {
        let (mut rng, mut terms) = (Rng::with_seed(seed), Terms::new(false, Budget::new(u64::MAX)));
        let mut values = leaves(&mut terms, &mut rng);
        let mut substitution = Substitution::new(None);
        values.iter().for_each(|&[symbol, value]| substitution.insert(symbol, value));
        for _ in 0..10 {
            let Some([general, value]) = grow(&mut terms, &mut rng, &values) else { continue };
            assert_eq!(substitution.apply(&mut terms, general), value, "seed {seed}");
            assert!(
                terms
                    .constant(value)
                    .is_none_or(|constant| terms.range(general).contains(constant)),
                "seed {seed}"
            );
            if terms.is_int(value) == terms.is_int(values[0][1]) {
                values.push([general, value]);
            }
        }
    }
}

#[test]
fn integer_normal_forms_preserve_values() {
    let leaves = |terms: &mut Terms<'_>, rng: &mut Rng| {
        let mut leaves =
            Vec::from([BYTE, IntType::CHAR].map(|ty| {
                [terms.symbol(Kind::Int(Some(ty))), terms.int(ty.wrap(rng.u8(..).into()))]
            }));
        leaves.extend([-2, 1, 3, 7, 256].map(|constant| [terms.int(constant); 2]));
        leaves
    };
    check_normal_forms(leaves, |terms, rng, values| {
        let (a, b) = (pick(rng, values), pick(rng, values));
        let right = i64::try_from(terms.constant(b[1])?).ok()?;
        let operator = match rng.u32(..10) {
            0 => return Some([0, 1].map(|index| terms.add(a[index], b[index]))),
            1 => return Some([0, 1].map(|index| terms.subtract(a[index], b[index]))),
            2..=4 => {
                let wrap = Operator::Wrap(pick(rng, &[BYTE, IntType::CHAR, IntType::INT]));
                return Some(a.map(|a| terms.apply(wrap, &[a])));
            }
            5 | 6 if right != 0 => pick(rng, &[Operator::Quotient, Operator::Remainder]),
            7 if (0..9).contains(&right) => pick(rng, &[Operator::ShiftLeft, Operator::ShiftRight]),
            8 => Operator::Bits(pick(rng, &[BitOp::And, BitOp::Or, BitOp::Xor])),
            _ => Operator::Product,
        };
        Some([0, 1].map(|index| terms.apply(operator, &[a[index], b[index]])))
    });
}

#[test]
fn float_rewrites_preserve_bit_patterns() {
    const FLOATS: [f64; 11] =
        [0.0, -0.0, 1.0, -1.0, 2.0, -0.25, 0.1, 5e-324, f64::MAX, f64::INFINITY, f64::NAN];
    let leaves = |terms: &mut Terms<'_>, rng: &mut Rng| {
        let leaf = |index| {
            let value = terms.float(pick(rng, &FLOATS));
            [if index < 2 { terms.symbol(Kind::Other) } else { value }, value]
        };
        (0..5).map(leaf).collect()
    };
    check_normal_forms(leaves, |terms, rng, values| {
        let (a, b, ty) = (pick(rng, values), pick(rng, values), FloatType::Double);
        let (operator, arity) = match rng.u32(..8) {
            0 | 1 => {
                (Operator::Math(pick(rng, &[MathFunction::Negate, MathFunction::Fabs]), ty), 1)
            }
            2 => {
                (pick(rng, &[Operator::FloatLess, Operator::FloatAtMost, Operator::FloatEqual]), 2)
            }
            _ => {
                let op = pick(
                    rng,
                    &[FloatOp::Add, FloatOp::Subtract, FloatOp::Multiply, FloatOp::Divide],
                );
                (Operator::FloatArithmetic(op, ty), 2)
            }
        };
        Some([0, 1].map(|index| terms.apply(operator, &[a[index], b[index]][..arity])))
    });
}

#[test]
fn only_disjoint_writes_commute() {
    let mut terms = Terms::new(false, Budget::new(u64::MAX));
    let memory = terms.symbol(Kind::Memory { initialised: true });
    let [at, x, y] = [(); 3].map(|()| terms.symbol(Kind::Int(Some(IntType::INT))));
    let (store, load) =
        (Operator::Store(Scalar::Int(IntType::INT)), Operator::Load(Scalar::Int(IntType::INT)));
    for (distance, are_separate) in [(4, true), (-4, true), (3, false), (-1, false), (0, false)] {
        let writes = [(at, x), (terms.plus(at, distance), y)];
        let [forward, backward] = [writes, [writes[1], writes[0]]].map(|writes| {
            writes
                .into_iter()
                .fold(memory, |memory, (at, value)| terms.apply(store, &[memory, at, value]))
        });
        assert_eq!(forward == backward, are_separate, "{distance}");
        assert_eq!(terms.apply(load, &[forward, at]) == x, are_separate, "{distance}");
    }
}

#[test]
fn join_covers_both_states_and_preserves_linear_equality() {
    let mut terms = Terms::new(false, Budget::new(u64::MAX));
    let precisions = [JoinPrecision::Relations(Kind::Int(None)); 2];
    let [first, second, between, off, beyond] =
        [(0, 0), (2, 10), (1, 5), (1, 4), (3, 15)].map(|(x, y)| {
            let mut state = SubState::new(2, NumericDomain::Polyhedra);
            (state[Slot(0)], state[Slot(1)]) = (terms.int(x), terms.int(y));
            state
        });
    let joined = first.join(&second, &mut terms, &precisions, Extrapolation::None);
    let covered = [&first, &second, &between, &off, &beyond]
        .map(|state| joined.covers(state, &mut terms, &precisions));
    assert_eq!(covered, [true, true, true, false, false]);
}

#[test]
fn join_preserves_excluded_value_in_every_domain() {
    let mut terms = Terms::new(false, Budget::new(u64::MAX));
    let mut state = SubState::new(1, NumericDomain::Interval);
    let x = terms.symbol(Kind::Int(None));
    state[Slot(0)] = x;
    let state = state.assuming(&mut terms, Condition::Zero(x), false).unwrap();
    let [below, above] = [true, false].map(|expected| {
        state.clone().assuming(&mut terms, Condition::AtMostZero(x), expected).unwrap()
    });
    let joined = below.join(
        &above,
        &mut terms,
        &[JoinPrecision::Relations(Kind::Int(None))],
        Extrapolation::None,
    );
    assert_eq!(joined.decide(&terms, Condition::Zero(x)), Some(false));
    assert_eq!(joined.decide(&terms, Condition::AtMostZero(x)), None);
}
