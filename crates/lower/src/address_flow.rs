//! Forbids claims about an address that leaves its function as an integer.
//!
//! Other code could turn that integer into a pointer again, which no analysis of pointers would see.
//! Comparing an address, or testing its alignment, reveals no pointer.

use std::collections::BTreeSet;

use lockstep_ir::{
    BitOp, Builtin, Callee, Exit, Expr, ExternalKind, Function, FunctionId, Instruction, IntOp, Op,
    Program, Unspecified, VariableId,
};

/// The greatest mask or modulus that counts as a test of alignment: the size of a page.
const MAX_ALIGNMENT_BYTES: u32 = 4096;

/// If an address may leave the function `id` as an integer, requires that each pointer which it
/// converts is null.
pub(crate) fn guard_escaping_addresses(program: &mut Program, id: FunctionId) {
    let Program { functions, externals, .. } = program;
    let is_conversion = |op: &Op| matches!(op, Op::Call { callee: Callee::External(id), .. } if externals[*id].kind == ExternalKind::Address);
    let conversions =
        functions[id].instructions().filter(|instruction| is_conversion(&instruction.op));
    let addresses: BTreeSet<_> =
        conversions.filter_map(|instruction| instruction.op.assigned()).collect();
    if addresses.is_empty() || !may_escape(&functions[id], addresses) {
        return;
    }
    for block in functions[id].blocks.values_mut() {
        for instruction in std::mem::take(&mut block.instructions) {
            if let (true, Some(pointer)) =
                (is_conversion(&instruction.op), instruction.op.operands().next())
            {
                let arguments = vec![Expr::SamePointer(pointer.clone().into(), Expr::Null.into())];
                let callee = Callee::Builtin(Builtin::Require(Unspecified::Address));
                block.instructions.push(Instruction {
                    op: Op::Call { callee, arguments, result: None },
                    ..instruction
                });
            }
            block.instructions.push(instruction);
        }
    }
}

/// Whether `function` stores, passes or returns a value that is computed from the variables `addresses`.
fn may_escape(function: &Function, mut addresses: BTreeSet<VariableId>) -> bool {
    let mut previous_count = 0;
    while addresses.len() > std::mem::replace(&mut previous_count, addresses.len()) {
        for instruction in function.instructions() {
            match &instruction.op {
                Op::Assign(variable, value) if holds_address(value, &addresses) => {
                    _ = addresses.insert(*variable)
                }
                Op::Assign(..) | Op::Evaluate(_) | Op::Assume(_) => {}
                op if op.operands().any(|operand| holds_address(operand, &addresses)) => {
                    return true;
                }
                _ => {}
            }
        }
    }
    function.blocks.values().any(|block| matches!(&block.exit, Exit::Return(Some(value)) if holds_address(value, &addresses)))
}

fn holds_address(value: &Expr, addresses: &BTreeSet<VariableId>) -> bool {
    let is_alignment = |operand: &Expr| matches!(operand, Expr::Int(value) if u32::try_from(value).is_ok_and(|value| value <= MAX_ALIGNMENT_BYTES));
    match value {
        Expr::Variable(variable) | Expr::IfSet { variable, .. } => addresses.contains(variable),
        Expr::Compare(..) => false,
        Expr::Bits(BitOp::And, _, a, b) if is_alignment(a) || is_alignment(b) => false,
        Expr::Arithmetic(IntOp::Remainder, _, modulus) if is_alignment(modulus) => false,
        _ => value.operands().any(|operand| holds_address(operand, addresses)),
    }
}
