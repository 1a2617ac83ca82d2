//! Storage that starts without a value, and the variant of a pair in which it starts as zeros.
//!
//! A run that only copies such a value does the same whatever it is, so also what the variant does.

use std::rc::Rc;

use lockstep_ir::{
    Block, BlockId, Builtin, Callee, DroppedInputs, Exit, Expr, Function, Id, Instruction, IntType,
    LocalId, Object, Op, Pair, Premise, Role, Scalar, Side, Struct, StructId, Table, Variable,
    VariableId, footprint,
};

use super::allocation::is_allocation;
use crate::graph::{operand_mut, operands_mut, walk_mut};

/// The premise of `pair`, if a proof may take a copy of an uninitialised value for a fault that the
/// other version shares, or that drops the input.
pub(super) fn find_premise(pair: &Pair) -> Option<Premise> {
    let may_hide_copy = |side: Side| {
        let other = side.other();
        may_copy_uninitialised(pair, side)
            && (side == Side::Old && pair.dropped != DroppedInputs::None
                || footprint::of_function(&pair.programs[other], pair.entry[other]).faults)
    };
    let premise = Premise::Initialised { reallocates: calls_realloc(pair) };
    Side::BOTH.into_iter().any(may_hide_copy).then_some(premise)
}

/// Whether a version of `pair` calls `realloc`, whose new bytes no relaxation initialises.
pub fn calls_realloc(pair: &Pair) -> bool {
    pair.reached_functions().any(|(_, function)| {
        function.instructions().any(|instruction| {
            matches!(instruction.op, Op::Call { callee: Callee::Builtin(Builtin::Reallocate), .. })
        })
    })
}

/// Whether the version `side` of `pair` may read an uninitialised value that has no effect on its
/// run. The provers end such a run with a fault.
pub fn may_copy_uninitialised(pair: &Pair, side: Side) -> bool {
    let (functions, entry) = (&pair.programs[side].functions, pair.entry[side]);
    let ids = || pair.functions.iter().filter_map(|matched| matched.ids[side]);
    let is_entry_called = ids().any(|id| footprint::callees(&functions[id]).any(|id| id == entry));
    ids().any(|id| {
        let function = &functions[id];
        let mut read_count = 0;
        for expression in function.expressions() {
            expression.walk(&mut |node| read_count += usize::from(matches!(node, Expr::IfSet { .. })));
        }
        // A number that the outermost call returns is observed, so that read is no mere copy.
        let is_observed = |block: &&Block| {
            matches!(block.exit, Exit::Return(Some(Expr::IfSet { variable, .. }))
                if id == entry && !is_entry_called && function.variables[variable].ty != Scalar::Pointer)
        };
        has_uninitialised_memory(function)
            || read_count > function.blocks.values().filter(is_observed).count()
    })
}

fn has_uninitialised_storage(function: &Function) -> bool {
    function.variables.values().any(|variable| matches!(variable.role, Role::SetFlag(_)))
        || has_uninitialised_memory(function)
}

fn has_uninitialised_memory(function: &Function) -> bool {
    function.locals.values().any(|local| local.starts_uninitialised)
        || function.instructions().any(|instruction| is_allocation(&instruction.op))
}

/// Makes every variable, local and new allocation of `pair` start as zeros.
pub(super) fn fill_with_zeros(pair: &mut Pair) {
    for side in Side::BOTH {
        let program = Rc::make_mut(&mut pair.programs[side]);
        for function in program.functions.values_mut() {
            if has_uninitialised_storage(function) {
                fill_function(function, &program.structs);
            }
        }
    }
}

fn fill_function(function: &mut Function, structs: &Table<StructId, Struct>) {
    let Function { blocks, variables, locals, .. } = function;
    let fill = |to, size| Op::Fill { to, byte: Expr::Int(0.into()), size };
    let fill_local = |id: LocalId, size: Option<Expr>| {
        let size = size.or_else(|| Some(Expr::Int(locals[id].ty.size(structs)?.into())))?;
        locals[id].starts_uninitialised.then(|| fill(Expr::Address(Object::Local(id)), size))
    };
    let mut is_begun = locals.map(|_| false);
    let mut read_plainly = |expr: &mut Expr| {
        walk_mut(expr, &mut |node| {
            if let Expr::IfSet { variable, .. } = *node {
                *node = Expr::Variable(variable);
            }
        });
    };
    for block in blocks.values_mut() {
        for Instruction { mut op, location } in std::mem::take(&mut block.instructions) {
            operands_mut(&mut op).for_each(&mut read_plainly);
            let zeroing = match &mut op {
                Op::Assign(flag, value) if *value == Expr::Int(0.into()) => {
                    zero_flagged(variables, *flag)
                }
                Op::Begin(local, size) => {
                    is_begun[*local] = true;
                    fill_local(*local, size.clone())
                }
                Op::Call {
                    callee: Callee::Builtin(Builtin::Allocate),
                    arguments,
                    result: Some(pointer),
                } => {
                    // The size may read the variable that receives the pointer.
                    let (name, ty) = ("%size".into(), Scalar::Int(IntType::SIZE));
                    let size = variables.push(Variable { name, ty, role: Role::Temporary });
                    let value = std::mem::replace(&mut arguments[0], Expr::Variable(size));
                    block.instructions.push(Instruction { op: Op::Assign(size, value), location });
                    Some(fill(Expr::Variable(*pointer), Expr::Variable(size)))
                }
                _ => None,
            };
            let ops = std::iter::once(op).chain(zeroing);
            block.instructions.extend(ops.map(|op| Instruction { op, location }));
        }
        operand_mut(&mut block.exit).into_iter().for_each(&mut read_plainly);
    }
    // A jump may skip a declaration, and a local of the outermost block has no `Begin`.
    let unbegun = locals.ids().filter(|&id| !is_begun[id]).filter_map(|id| fill_local(id, None));
    let ops = variables.ids().filter_map(|flag| zero_flagged(variables, flag)).chain(unbegun);
    let start = &mut blocks[BlockId::new(0)];
    let location = start.instructions.first().map_or(start.exit_location, |first| first.location);
    start.instructions.splice(0..0, ops.map(|op| Instruction { op, location }));
}

/// If `flag` says whether a variable is set: the assignment of zero to that variable.
fn zero_flagged(variables: &Table<VariableId, Variable>, flag: VariableId) -> Option<Op> {
    let Role::SetFlag(variable) = variables[flag].role else { return None };
    let zero = match variables[variable].ty {
        Scalar::Int(_) => Expr::Int(0.into()),
        Scalar::Float(ty) => Expr::Float(ty, 0),
        Scalar::Pointer => Expr::Null,
    };
    Some(Op::Assign(variable, zero))
}
