//! What can be reached from what, without recursion.

use std::collections::BTreeSet;

use lockstep_ir::{
    Expr, Function, FunctionId, Global, GlobalId, Object, Program, Table, footprint,
};

/// The nodes that `starts` lead to, themselves included.
pub(crate) fn closure<N: Copy + Ord, I: IntoIterator<Item = N>>(
    starts: impl IntoIterator<Item = N>,
    successors: impl Fn(N) -> I,
) -> BTreeSet<N> {
    let mut pending: Vec<_> = starts.into_iter().collect();
    let mut reached = BTreeSet::new();
    while let Some(node) = pending.pop() {
        if reached.insert(node) {
            pending.extend(successors(node));
        }
    }
    reached
}

/// What one function's own code refers to.
pub(crate) struct Uses {
    pub(crate) callees: BTreeSet<FunctionId>,
    pub(crate) globals: BTreeSet<GlobalId>,
}

impl Uses {
    pub(crate) fn of_functions(program: &Program) -> Table<FunctionId, Self> {
        program.functions.map(Self::of)
    }

    fn of(function: &Function) -> Self {
        let mut globals = BTreeSet::new();
        for expression in function.expressions() {
            expression.walk(&mut |node| {
                if let Expr::Address(Object::Global(id)) = node {
                    globals.insert(*id);
                }
            });
        }
        Self { callees: footprint::callees(function).collect(), globals }
    }
}

/// Some functions, and all that call them directly or not.
pub(crate) fn with_callers(
    functions: impl IntoIterator<Item = FunctionId>,
    uses: &Table<FunctionId, Uses>,
) -> BTreeSet<FunctionId> {
    let mut callers = uses.map(|_| Vec::new());
    for (id, Uses { callees, .. }) in uses.iter() {
        callees.iter().for_each(|&callee| callers[callee].push(id));
    }
    closure(functions, |id| callers[id].iter().copied())
}

/// The globals whose address is in this one's initialiser.
pub(crate) fn pointed_at(global: &Global) -> impl Iterator<Item = GlobalId> {
    global.initial.iter().flatten().filter_map(|cell| match cell.value.base_object() {
        Some(Object::Global(target)) => Some(target),
        _ => None,
    })
}
