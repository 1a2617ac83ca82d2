//! When a fault is known to be the misuse of a pointer that the caller gave.
//!
//! An input on which both versions misuse such a pointer is left out, whatever they print first. Two
//! other faults agree only after equal traces, even if some argument happens to be null.

use lockstep_ir::{Builtin, Callee, Exit, Expr, Fault, Function, IntOp, Object, Op, Pair, Scalar};

/// Whether no run of `pair` can fault, other than by an access through a pointer of its input.
pub fn faults_only_by_misuse(pair: &Pair) -> bool {
    pair.reached_functions().all(|(_, function)| !may_fault_otherwise(function))
}

fn may_fault_otherwise(function: &Function) -> bool {
    let has_faulting_exit = function.blocks.values().any(|block| match block.exit {
        Exit::Fault(fault) => !fault.is_abort() && fault != Fault::NullPointer,
        Exit::Return(None) => function.result.is_some(),
        _ => false,
    });
    let is_global = |address: &Expr| matches!(address, Expr::Address(Object::Global(_)));
    // An address that is not used on the spot may become a pointer that leaves its object.
    let (mut address_count, mut direct_use_count, mut has_faulting_operation) = (0, 0, false);
    for expression in function.expressions() {
        expression.walk(&mut |node| match node {
            Expr::Address(_) => address_count += 1,
            Expr::Load(ty, address) if *ty != Scalar::Pointer && is_global(address) => {
                direct_use_count += 1;
            }
            Expr::IfSet { .. } | Expr::Below { .. } => has_faulting_operation = true,
            Expr::Arithmetic(IntOp::Divide | IntOp::Remainder, _, divisor) => {
                has_faulting_operation |=
                    !matches!(&**divisor, Expr::Int(value) if !value.is_zero());
            }
            Expr::Fit(_, behavior, _) | Expr::FloatToInt(behavior, _) => {
                has_faulting_operation |= behavior.faults();
            }
            _ => {}
        });
    }
    for instruction in function.instructions() {
        match &instruction.op {
            Op::Store { address, .. } if is_global(address) => direct_use_count += 1,
            Op::Call {
                callee: Callee::Builtin(Builtin::Allocate | Builtin::Reallocate | Builtin::Free),
                ..
            } => has_faulting_operation = true,
            Op::Call {
                callee: Callee::External(_) | Callee::Builtin(Builtin::Print(_)),
                arguments,
                ..
            } => {
                let is_literal =
                    |argument: &&Expr| matches!(argument, Expr::Address(Object::Literal(_)));
                direct_use_count += arguments.iter().filter(is_literal).count();
            }
            _ => {}
        }
    }
    has_faulting_exit || has_faulting_operation || address_count != direct_use_count
}
