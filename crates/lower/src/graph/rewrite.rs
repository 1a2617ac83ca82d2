//! Walks that change the IR in place. The IR itself offers only walks that read.

use lockstep_ir::{Exit, Expr, Op, VariableId};

/// Visits every node of a tree, operands before their operator.
pub(crate) fn walk_mut(expr: &mut Expr, visit: &mut impl FnMut(&mut Expr)) {
    match expr {
        Expr::Int(_)
        | Expr::Float(..)
        | Expr::Null
        | Expr::Address(_)
        | Expr::Variable(_)
        | Expr::IfSet { .. } => {}
        Expr::Load(_, a)
        | Expr::Fit(_, _, a)
        | Expr::IntToFloat(_, a)
        | Expr::FloatToFloat(_, a)
        | Expr::FloatToInt(_, a) => walk_mut(a, visit),
        Expr::Arithmetic(_, a, b)
        | Expr::Bits(_, _, a, b)
        | Expr::Below { value: a, limit: b, .. }
        | Expr::Compare(_, a, b)
        | Expr::FloatArithmetic(_, _, a, b)
        | Expr::FloatCompare(_, a, b)
        | Expr::Offset(a, b)
        | Expr::SamePointer(a, b)
        | Expr::Distance(a, b) => {
            walk_mut(a, visit);
            walk_mut(b, visit);
        }
        Expr::InRange(operands) => operands.iter_mut().for_each(|operand| walk_mut(operand, visit)),
        Expr::Math(_, _, operands) => {
            operands.iter_mut().for_each(|operand| walk_mut(operand, visit))
        }
    }
    visit(expr);
}

pub(crate) fn operands_mut(op: &mut Op) -> impl Iterator<Item = &mut Expr> {
    let (first, second, third, rest): (_, _, _, &mut [Expr]) = match op {
        Op::Statement | Op::End(_) => (None, None, None, &mut []),
        Op::Begin(_, size) => (size.as_mut(), None, None, &mut []),
        Op::Assign(_, a) | Op::Evaluate(a) | Op::Assume(a) => (Some(a), None, None, &mut []),
        Op::Store { address, value, .. } => (Some(address), Some(value), None, &mut []),
        Op::Copy { to, from: b, size } | Op::Fill { to, byte: b, size } => {
            (Some(to), Some(b), Some(size), &mut [])
        }
        Op::Call { arguments, .. } => (None, None, None, arguments),
    };
    first.into_iter().chain(second).chain(third).chain(rest)
}

pub(crate) fn operand_mut(exit: &mut Exit) -> Option<&mut Expr> {
    match exit {
        Exit::Branch(value, ..) | Exit::Terminate(value) | Exit::Return(Some(value)) => Some(value),
        Exit::Jump(_) | Exit::Fault(_) | Exit::Return(None) => None,
    }
}

pub(super) fn assigned_mut(op: &mut Op) -> Option<&mut VariableId> {
    match op {
        Op::Assign(variable, _) | Op::Call { result: Some(variable), .. } => Some(variable),
        _ => None,
    }
}
