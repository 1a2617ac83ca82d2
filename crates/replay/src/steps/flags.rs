//! Gives a flag to every variable that is declared with no value, so that it shows as not set.
//!
//! The lowering flags only those that may be read too early. No code reads the flags added here, so
//! the program means what it did.

use std::collections::BTreeMap;
use std::rc::Rc;

use lockstep_ir::{
    Expr, Function, Instruction, IntType, Location, Op, Origin, Pair, Program, Role, Scalar, Side,
    Variable, VariableId,
};

use crate::source::{end_of, is_in_scope, start_of};

pub(super) fn with_flags(pair: &Pair) -> Pair {
    let mut pair = pair.clone();
    for side in Side::BOTH {
        let program: &mut Program = Rc::make_mut(&mut pair.programs[side]);
        for id in pair.functions.iter().filter_map(|matched| matched.ids[side]) {
            if program.functions[id].origin == Origin::Source {
                add_flags(&mut program.functions[id]);
            }
        }
    }
    pair
}

fn add_flags(function: &mut Function) {
    let mut flags = BTreeMap::new();
    // An inner block can be entered again, and then its variables have no value once more.
    let mut inner = Vec::new();
    for (variable, scope) in unflagged(function) {
        let name = format!("%{}_is_set", function.variables[variable].name);
        let (ty, role) = (Scalar::Int(IntType::BOOL), Role::SetFlag(variable));
        let flag = function.variables.push(Variable { name, ty, role });
        flags.insert(variable, flag);
        inner.extend((end_of(scope) < end_of(function.location)).then_some((flag, scope)));
    }
    for block in function.blocks.values_mut() {
        for instruction in std::mem::take(&mut block.instructions) {
            let location = instruction.location;
            let set = |flag, to: bool| Instruction {
                op: Op::Assign(flag, Expr::Int(to.into())),
                location,
            };
            let assigned = instruction.op.assigned().and_then(|variable| flags.get(&variable));
            if instruction.op == Op::Statement {
                let left = inner.iter().filter(|(_, scope)| !is_in_scope(*scope, location));
                block.instructions.extend(left.map(|&(flag, _)| set(flag, false)));
            }
            block.instructions.push(instruction);
            block.instructions.extend(assigned.map(|&flag| set(flag, true)));
        }
    }
}

/// The named variables with no flag that neither a call nor their declaration sets.
fn unflagged(function: &Function) -> Vec<(VariableId, Location)> {
    let mut scopes = BTreeMap::new();
    for (id, variable) in function.variables.iter() {
        if let Role::Named { scope, .. } = variable.role {
            scopes.insert(id, scope);
        }
    }
    let flagged = function.variables.values().filter_map(|variable| match variable.role {
        Role::SetFlag(of) => Some(of),
        _ => None,
    });
    for variable in flagged.chain(function.argument_variables()) {
        scopes.remove(&variable);
    }
    let statements = function.instructions().filter(|instruction| instruction.op == Op::Statement);
    let ends: BTreeMap<_, _> = statements
        .map(|statement| (start_of(statement.location), end_of(statement.location)))
        .collect();
    let is_initialised = |name| ends.range(..=name).next_back().is_some_and(|(_, &end)| name < end);
    scopes.into_iter().filter(|(_, scope)| !is_initialised(start_of(*scope))).collect()
}
