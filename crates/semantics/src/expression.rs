//! The value of an expression, with its faults and overflows in the order of evaluation.

use lockstep_ir::{Comparison, Expr, FloatType, IntOp, IntType, OverflowBehavior};

use crate::logic::{conjoin_lazily, test_negation};
use crate::memory::load;
use crate::{Backend, Control, Operator, Predicate, Values};

/// The predicates `==`, `<` and `<=` of one kind of number.
type Order = [Predicate; 3];
const INTEGER_ORDER: Order = [Predicate::Equal, Predicate::Less, Predicate::AtMost];
const FLOAT_ORDER: Order = [Predicate::FloatEqual, Predicate::FloatLess, Predicate::FloatAtMost];

/// The values of `expressions`, from left to right.
pub fn evaluate_all<'p, 'e, B: Backend<'p>>(
    backend: &mut B,
    expressions: impl IntoIterator<Item = &'e Expr>,
) -> Result<Vec<B::Value>, B::Stop> {
    expressions.into_iter().map(|expression| evaluate(backend, expression)).collect()
}

/// Whether the integer `expression` is non-zero.
pub fn evaluate_condition<'p, B: Backend<'p>>(
    backend: &mut B,
    expression: &Expr,
) -> Result<B::Condition, B::Stop> {
    let value = evaluate(backend, expression)?;
    test_negation(backend, Predicate::IsZero, &[value])
}

/// The value of `expression`.
pub fn evaluate<'p, B: Backend<'p>>(
    backend: &mut B,
    expression: &Expr,
) -> Result<B::Value, B::Stop> {
    let (mut values, mut count) = ([backend.make_null(); 3], 0);
    for (value, operand) in values.iter_mut().zip(expression.operands()) {
        *value = evaluate(backend, operand)?;
        count += 1;
    }
    let (operands, [a, b, c]) = (&values[..count], values);
    Ok(match *expression {
        Expr::Int(ref value) => backend.make_integer(value.clone()),
        Expr::Float(_, bits) => backend.make_float(bits),
        Expr::Null => backend.make_null(),
        Expr::Address(object) => backend.get_address(object),
        Expr::Variable(variable) => backend.get_variable(variable),
        Expr::IfSet { variable, flag } => {
            fault_if_zero(backend, backend.get_variable(flag))?;
            backend.get_variable(variable)
        }
        Expr::Load(ty, _) => load(backend, ty, a)?,
        Expr::Arithmetic(op, ..) => {
            if matches!(op, IntOp::Divide | IntOp::Remainder) {
                fault_if_zero(backend, b)?;
            }
            backend.apply_operator(Operator::Arithmetic(op), operands)
        }
        Expr::Bits(op, ty, ..) => backend.apply_operator(Operator::Bits(op, ty), operands),
        Expr::Fit(ty, behavior, _) => convert_integer(backend, ty, behavior, a)?,
        Expr::Below { .. } => {
            let is_below = test_index(backend, a, b)?;
            let is_outside = backend.negate(is_below);
            backend.fault_if(is_outside)?;
            a
        }
        Expr::Compare(comparison, ..) => compare(backend, INTEGER_ORDER, comparison, a, b)?,
        Expr::FloatArithmetic(op, ty, ..) => {
            backend.apply_operator(Operator::FloatArithmetic(op, ty), operands)
        }
        Expr::FloatCompare(comparison, ..) => compare(backend, FLOAT_ORDER, comparison, a, b)?,
        Expr::Math(function, ty, _) => {
            backend.apply_operator(Operator::Math(function, ty), operands)
        }
        Expr::IntToFloat(ty, _) => backend.apply_operator(Operator::IntToFloat(ty), operands),
        Expr::FloatToFloat(FloatType::Double, _) => a,
        Expr::FloatToFloat(FloatType::Single, _) => {
            backend.apply_operator(Operator::Narrow, operands)
        }
        Expr::FloatToInt(behavior, _) => {
            check_range(backend, behavior, Predicate::IsFinite, a)?;
            backend.apply_operator(Operator::Truncate, operands)
        }
        Expr::Offset(..) => backend.apply_operator(Operator::Offset, operands),
        Expr::SamePointer(..) => {
            let is_same = backend.test_predicate(Predicate::SamePointer, operands)?;
            backend.convert_to_integer(is_same)
        }
        Expr::Distance(..) => {
            let are_apart = test_negation(backend, Predicate::SameObject, operands)?;
            backend.reject_if(are_apart, "subtracts or orders pointers into different objects")?;
            backend.apply_operator(Operator::Distance, operands)
        }
        Expr::InRange(_) => {
            let is_in_range = conjoin_lazily!(backend;
                backend.test_predicate(Predicate::SameObject, &[a, b])?,
                {
                    let distance = backend.apply_operator(Operator::Distance, &[a, b]);
                    test_index(backend, distance, c)?
                },
            );
            backend.convert_to_integer(is_in_range)
        }
    })
}

fn fault_if_zero<B: Control>(backend: &mut B, value: B::Value) -> Result<(), B::Stop> {
    let is_zero = backend.test_predicate(Predicate::IsZero, &[value])?;
    backend.fault_if(is_zero)
}

/// Whether `0 <= index < limit`.
fn test_index<B: Values>(
    backend: &mut B,
    index: B::Value,
    limit: B::Value,
) -> Result<B::Condition, B::Stop> {
    let zero = backend.make_integer(0);
    Ok(conjoin_lazily!(backend;
        backend.test_predicate(Predicate::AtMost, &[zero, index])?,
        backend.test_predicate(Predicate::Less, &[index, limit])?,
    ))
}

fn compare<B: Values>(
    backend: &mut B,
    [equal, less, at_most]: Order,
    comparison: Comparison,
    a: B::Value,
    b: B::Value,
) -> Result<B::Value, B::Stop> {
    let holds = match comparison {
        Comparison::Equal => backend.test_predicate(equal, &[a, b]),
        Comparison::NotEqual => test_negation(backend, equal, &[a, b]),
        Comparison::Less => backend.test_predicate(less, &[a, b]),
        Comparison::LessOrEqual => backend.test_predicate(at_most, &[a, b]),
        Comparison::Greater => backend.test_predicate(less, &[b, a]),
        Comparison::GreaterOrEqual => backend.test_predicate(at_most, &[b, a]),
    }?;
    Ok(backend.convert_to_integer(holds))
}

fn convert_integer<B: Control>(
    backend: &mut B,
    ty: IntType,
    behavior: OverflowBehavior,
    value: B::Value,
) -> Result<B::Value, B::Stop> {
    let fits = check_range(backend, behavior, Predicate::Fits(ty), value)?;
    Ok(backend
        .apply_operator(if fits { Operator::InType(ty) } else { Operator::Wrap(ty) }, &[value]))
}

/// Overflows or faults, as `behavior` says, unless `predicate` holds for `value`. Returns whether it
/// holds on every run whose values still matter.
fn check_range<B: Control>(
    backend: &mut B,
    behavior: OverflowBehavior,
    predicate: Predicate,
    value: B::Value,
) -> Result<bool, B::Stop> {
    if behavior.overflows()
        && (backend.overflow_unless(predicate, value)? || !backend.follows_overflow())
    {
        return Ok(true);
    }
    if behavior.faults() {
        let is_outside = test_negation(backend, predicate, &[value])?;
        backend.fault_if(is_outside)?;
    }
    Ok(behavior.faults())
}
