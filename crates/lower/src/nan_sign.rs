//! Deletes the checks for a NaN whose sign both versions get from their caller.
//!
//! The IR has one NaN, so code that reads the sign of one is guarded: `-x` would equal `x`. A
//! parameter that only other code passes, and that is never assigned, has one sign in both versions.

use std::collections::BTreeSet;

use lockstep_ir::{Builtin, Callee, Expr, FunctionId, Op, Program, Unspecified, footprint};

const GUARD: Callee = Callee::Builtin(Builtin::Require(Unspecified::NanSign));

pub(crate) fn delete_input_guards(program: &mut Program) {
    let called: BTreeSet<_> = program.functions.values().flat_map(footprint::callees).collect();
    for id in program.functions.ids().filter(|id| !called.contains(id)) {
        let function = &mut program.functions[id];
        let mut inputs: BTreeSet<_> = function.argument_variables().collect();
        for variable in function.instructions().filter_map(|instruction| instruction.op.assigned())
        {
            inputs.remove(&variable);
        }
        let is_input_guard = |op: &Op| {
            let Op::Call { callee: GUARD, arguments, .. } = op else { return false };
            let mut reads_input = false;
            arguments[0]
                .for_each_variable(&mut |variable| reads_input |= inputs.contains(&variable));
            reads_input
        };
        for block in function.blocks.values_mut() {
            block.instructions.retain(|instruction| !is_input_guard(&instruction.op));
        }
    }
}

/// The functions that may read the sign of a constant NaN. `NAN` and `-NAN` have the same IR, so
/// equal code does not make these unchanged.
pub(crate) fn find_constant_sign_readers(program: &Program) -> Vec<FunctionId> {
    let is_guard = |op: &Op| matches!(op, Op::Call { callee: GUARD, .. });
    let functions = program.functions.iter();
    let readers = functions.filter(|(_, function)| {
        function.instructions().any(|instruction| is_guard(&instruction.op))
    });
    let mut readers: Vec<_> = readers.map(|(id, _)| id).collect();
    if readers.is_empty() {
        return readers;
    }
    let cells = program.globals.values().flat_map(|global| global.initial.iter().flatten());
    let expressions = program.functions.values().flat_map(|function| function.expressions());
    let mut has_constant_nan = false;
    for expression in cells.map(|cell| &cell.value).chain(expressions) {
        expression.walk(&mut |node| {
            has_constant_nan |=
                matches!(node, Expr::Float(_, bits) if f64::from_bits(*bits).is_nan());
        });
    }
    readers.retain(|_| has_constant_nan);
    readers
}
