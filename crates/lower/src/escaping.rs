//! Which functions of the file other code may get a pointer to.
//!
//! Addresses flow through variables, results and the globals that are only accessed by name. One that
//! goes anywhere else escapes. The answer over-approximates.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{
    AddressedFunction, Callee, Exit, Expr, ExternalKind, FunctionId, GlobalId, IntType, Object, Op,
    Program, Scalar, VariableId,
};

use crate::reachability::closure;
use crate::unit::Unit;

/// A set of function addresses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    Address(u64),
    Variable(FunctionId, VariableId),
    Result(FunctionId),
    Global(GlobalId),
    Outside,
}

/// The functions whose address may escape when other code calls the exported ones and `entries`.
/// The globals' `escapes` must be set.
pub(crate) fn find_escaping_functions(
    unit: &Unit<'_>,
    entries: &[FunctionId],
) -> BTreeSet<FunctionId> {
    let program = &unit.program;
    if program.addressed_functions.is_empty() {
        return BTreeSet::new();
    }
    let mut sources = BTreeMap::<_, Vec<_>>::new();
    for (from, to) in list_flows(program, entries) {
        sources.entry(to).or_default().push(from);
    }
    let escaping =
        closure([Node::Outside], |node| sources.get(&node).into_iter().flatten().copied());
    let names = escaping.into_iter().filter_map(|node| match node {
        Node::Address(address) => Some(&program.get_addressed_function(address)?.name),
        _ => None,
    });
    let obscured =
        unit.obscured.iter().filter(|name| unit.function_pointers.addressed_names.contains(*name));
    names
        .chain(obscured)
        .chain(&unit.function_pointers.erased_names)
        .filter_map(|name| unit.defined.get(name).copied())
        .collect()
}

/// The constants of `expression` that may be function addresses.
pub(crate) fn list_addresses(expression: &Expr) -> Vec<u64> {
    let mut addresses = Vec::new();
    expression.walk(&mut |node| addresses.extend(get_address(node)));
    addresses
}

fn get_address(value: &Expr) -> Option<u64> {
    let Expr::Int(value) = value else { return None };
    u64::try_from(value).ok().filter(|&address| address >= AddressedFunction::FIRST_ADDRESS)
}

/// Each pair of sets of which the second includes the first.
fn list_flows(program: &Program, entries: &[FunctionId]) -> Vec<(Node, Node)> {
    let mut flows = Vec::new();
    for (id, global) in program.globals.iter() {
        let addresses = global.initial.iter().flatten().filter_map(|cell| get_address(&cell.value));
        flows.extend(addresses.map(|address| (Node::Address(address), Node::Global(id))));
        flows.extend(
            (global.is_exported || global.escapes).then_some((Node::Global(id), Node::Outside)),
        );
    }
    for (id, function) in program.functions.iter() {
        let mut add_flow = |value: Option<Node>, to| flows.extend(value.map(|from| (from, to)));
        let is_called_outside = function.is_exported
            || entries.contains(&id)
            || program.find_function_address(&function.name).is_some();
        add_flow(is_called_outside.then_some(Node::Result(id)), Node::Outside);
        for block in function.blocks.values() {
            if let Exit::Return(Some(value)) = &block.exit {
                add_flow(get_source(id, value), Node::Result(id));
            }
        }
        for instruction in function.instructions() {
            match &instruction.op {
                Op::Assign(variable, value) => {
                    add_flow(get_source(id, value), Node::Variable(id, *variable))
                }
                Op::Store { address, value, .. } => {
                    add_flow(get_source(id, value), get_global(address).unwrap_or(Node::Outside))
                }
                Op::Copy { from, .. } => add_flow(get_global(from), Node::Outside),
                Op::Call { callee: Callee::Defined(callee), arguments, result } => {
                    for (argument, parameter) in
                        arguments.iter().zip(program.functions[*callee].argument_variables())
                    {
                        add_flow(get_source(id, argument), Node::Variable(*callee, parameter));
                    }
                    if let Some(result) = result {
                        add_flow(Some(Node::Result(*callee)), Node::Variable(id, *result));
                    }
                }
                Op::Call { callee: Callee::External(callee), arguments, .. } => {
                    let skipped_count =
                        usize::from(program.externals[*callee].kind == ExternalKind::Indirect);
                    arguments[skipped_count..]
                        .iter()
                        .for_each(|argument| add_flow(get_source(id, argument), Node::Outside));
                }
                _ => {}
            }
        }
    }
    flows
}

/// The set that holds `value`. What is loaded through a pointer has escaped already.
fn get_source(function: FunctionId, value: &Expr) -> Option<Node> {
    match value {
        Expr::Variable(variable) | Expr::IfSet { variable, .. } => {
            Some(Node::Variable(function, *variable))
        }
        Expr::Load(Scalar::Int(IntType::FUNCTION_ADDRESS), address) => get_global(address),
        _ => get_address(value).map(Node::Address),
    }
}

fn get_global(address: &Expr) -> Option<Node> {
    let Object::Global(id) = address.base_object()? else { return None };
    Some(Node::Global(id))
}
