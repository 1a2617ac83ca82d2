//! The mod/ref analysis: what some code and its callees can access, and how it can end.
//!
//! A footprint over-approximates: what it leaves out cannot happen.

use std::collections::BTreeSet;

use crate::flow::{Loops, has_cycle, strong_components};
use crate::format::{self, until_zero};
use crate::{
    Block, Builtin, Callee, Exit, Expr, ExternalId, Function, FunctionId, GlobalId, IntOp, Object,
    Op, Program, Purity, Scalar, Table, Type, is_counted,
};

/// What some code, and everything that it calls, can do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The globals that it names, and those whose address is in one of their initialisers.
    pub globals: BTreeSet<GlobalId>,
    /// Those of them that it may write.
    pub written_globals: BTreeSet<GlobalId>,
    /// Whether it may write through a pointer.
    pub writes_indirectly: bool,
    /// Whether it may print, or make an observed external call.
    pub traces: bool,
    /// Whether it may call an external function that [runs other code](crate::External::runs_other_code).
    pub runs_other_code: bool,
    /// Whether it may be undefined.
    pub faults: bool,
    /// Whether it may exit or abort.
    pub exits: bool,
    /// Whether it may overflow.
    pub overflows: bool,
    /// Whether it may drop the input.
    pub assumes: bool,
    /// Whether it has a loop or recursion.
    pub repeats: bool,
    /// Whether it may copy bytes, which may be uninitialised.
    pub copies: bool,
    /// Whether it may fill a block of bytes.
    pub fills: bool,
    /// Whether it may create a heap object.
    pub allocates: bool,
    /// Whether it may end the lifetime of a heap object.
    pub frees: bool,
    /// Whether it may load a pointer from memory.
    pub loads_pointers: bool,
    /// Whether it may store a pointer in memory.
    pub stores_pointers: bool,
    /// Whether it may subtract or order pointers.
    pub subtracts_pointers: bool,
    /// Whether it may exchange a pointer with an external function, other than one to a literal.
    pub shares_pointers: bool,
    /// Whether it may call an external function that [gives pointers](crate::External::gives_pointers).
    pub gets_pointers: bool,
    /// Whether the result of an unobserved call in it may depend on memory or on an address.
    pub reads_unnamed_memory: bool,
    /// Whether it may print by a format that is not a well-formed literal.
    pub has_dynamic_format: bool,
    /// Whether it has recursion, or a loop that is not [counted](crate::is_counted).
    pub may_diverge: bool,
    /// Whether it is a function that can call itself. Only this says nothing of its callees.
    pub is_recursive: bool,
}

/// The footprint of every function.
pub fn of_functions(program: &Program) -> Table<FunctionId, Footprint> {
    of_cycles(program, &call_cycles(program))
}

/// The footprint of one function, with no look at those that it cannot reach.
pub fn of_function(program: &Program, id: FunctionId) -> Footprint {
    std::mem::take(&mut of_cycles(program, &cycles_below(program, [id]))[id])
}

/// The functions that `roots` reach, grouped by mutual recursion, callees before their callers.
pub(crate) fn cycles_below(
    program: &Program,
    roots: impl IntoIterator<Item = FunctionId>,
) -> Vec<Vec<FunctionId>> {
    let calls = |id| callees(&program.functions[id]);
    let mut pending = Vec::from_iter(roots);
    let mut reached = BTreeSet::from_iter(pending.clone());
    while let Some(next) = pending.pop() {
        pending.extend(calls(next).filter(|&callee| reached.insert(callee)));
    }
    strong_components(&Vec::from_iter(reached), |id| calls(id).collect())
}

/// The footprints of some functions, given callees first. The others are left empty.
pub fn of_cycles(program: &Program, cycles: &[Vec<FunctionId>]) -> Table<FunctionId, Footprint> {
    let mut footprints = program.functions.map(|_| Footprint::default());
    for cycle in cycles {
        let mut footprint = Footprint::default();
        for &id in cycle {
            let function = &program.functions[id];
            footprint.absorb(&Footprint::of_blocks(
                program,
                &footprints,
                function,
                function.blocks.values(),
            ));
            footprint.is_recursive |= callees(function).any(|callee| cycle.contains(&callee));
            if has_cycle(function) {
                let loops = Loops::of(function).loops;
                footprint.repeats = true;
                footprint.may_diverge |=
                    !loops.values().all(|cycle| is_counted(program, function, cycle));
            }
        }
        footprint.repeats |= footprint.is_recursive;
        footprint.may_diverge |= footprint.is_recursive;
        // One member may take the address of a global that another writes through.
        footprint.note_exposed_globals(program);
        for &id in cycle {
            footprints[id] = footprint.clone();
        }
    }
    footprints
}

/// The functions grouped by mutual recursion, callees before their callers.
pub fn call_cycles(program: &Program) -> Vec<Vec<FunctionId>> {
    let functions: Vec<_> = program.functions.ids().collect();
    strong_components(&functions, |id| callees(&program.functions[id]).collect())
}

/// The defined functions that a function calls, once for each call.
pub fn callees(function: &Function) -> impl Iterator<Item = FunctionId> {
    function.instructions().filter_map(|instruction| match instruction.op {
        Op::Call { callee: Callee::Defined(id), .. } => Some(id),
        _ => None,
    })
}

impl Footprint {
    /// The footprint of some blocks of `function`, not counting any cycle among them.
    pub fn of_blocks<'a>(
        program: &Program,
        functions: &Table<FunctionId, Self>,
        function: &Function,
        blocks: impl IntoIterator<Item = &'a Block>,
    ) -> Self {
        let mut footprint = Self::default();
        for block in blocks {
            for expression in block.expressions() {
                expression.walk(&mut |node| footprint.note_expression(program, node));
            }
            for instruction in &block.instructions {
                footprint.note_op(program, functions, function, &instruction.op);
            }
            footprint.faults |= matches!(block.exit, Exit::Fault(fault) if !fault.is_abort());
            footprint.exits |= matches!(block.exit, Exit::Terminate(_)) || block.exit.is_abort();
        }
        footprint.note_exposed_globals(program);
        footprint
    }

    fn note_exposed_globals(&mut self, program: &Program) {
        if self.writes_indirectly {
            let is_exposed =
                |&&id: &&GlobalId| program.globals[id].escapes && program.globals[id].written;
            self.written_globals.extend(self.globals.iter().filter(is_exposed));
        }
    }

    /// Whether it may allocate or free.
    pub fn uses_heap(&self) -> bool {
        self.allocates || self.frees
    }

    /// Adds all that `other` can do.
    pub fn absorb(&mut self, other: &Self) {
        self.globals.extend(&other.globals);
        self.written_globals.extend(&other.written_globals);
        self.writes_indirectly |= other.writes_indirectly;
        self.traces |= other.traces;
        self.runs_other_code |= other.runs_other_code;
        self.faults |= other.faults;
        self.exits |= other.exits;
        self.overflows |= other.overflows;
        self.assumes |= other.assumes;
        self.repeats |= other.repeats;
        self.copies |= other.copies;
        self.fills |= other.fills;
        self.allocates |= other.allocates;
        self.frees |= other.frees;
        self.loads_pointers |= other.loads_pointers;
        self.stores_pointers |= other.stores_pointers;
        self.subtracts_pointers |= other.subtracts_pointers;
        self.shares_pointers |= other.shares_pointers;
        self.gets_pointers |= other.gets_pointers;
        self.reads_unnamed_memory |= other.reads_unnamed_memory;
        self.has_dynamic_format |= other.has_dynamic_format;
        self.may_diverge |= other.may_diverge;
    }

    fn note_expression(&mut self, program: &Program, node: &Expr) {
        match node {
            Expr::Address(Object::Global(id)) => self.note_global(program, *id),
            Expr::Distance(..) => self.subtracts_pointers = true,
            Expr::Load(ty, address) => {
                self.loads_pointers |= *ty == Scalar::Pointer;
                // A whole scalar global is always there, and always initialised.
                self.faults |= !matches!(**address, Expr::Address(Object::Global(id))
                    if program.globals[id].ty.scalar() == Some(*ty) && !program.globals[id].escapes);
            }
            Expr::IfSet { .. } | Expr::Below { .. } => self.faults = true,
            Expr::Arithmetic(IntOp::Divide | IntOp::Remainder, _, divisor) => {
                self.faults |= !matches!(&**divisor, Expr::Int(value) if !value.is_zero());
            }
            Expr::Fit(_, overflow_behavior, _) | Expr::FloatToInt(overflow_behavior, _) => {
                self.faults |= overflow_behavior.faults();
                self.overflows |= overflow_behavior.overflows();
            }
            _ => {}
        }
    }

    fn note_global(&mut self, program: &Program, id: GlobalId) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            if self.globals.insert(id) {
                let cells = program.globals[id].initial.iter().flatten();
                pending.extend(cells.filter_map(|cell| match cell.value.base_object() {
                    Some(Object::Global(target)) => Some(target),
                    _ => None,
                }));
            }
        }
    }

    fn note_op(
        &mut self,
        program: &Program,
        functions: &Table<FunctionId, Self>,
        function: &Function,
        op: &Op,
    ) {
        match op {
            Op::Store { ty, address, .. } => {
                self.stores_pointers |= *ty == Scalar::Pointer;
                self.faults |= !matches!(*address, Expr::Address(Object::Global(id))
                    if program.globals[id].ty.scalar() == Some(*ty) && !program.globals[id].read_only);
                self.note_write(address);
            }
            Op::Copy { to, .. } | Op::Fill { to, .. } => {
                self.copies |= matches!(op, Op::Copy { .. });
                self.fills |= matches!(op, Op::Fill { .. });
                self.faults = true;
                self.note_write(to);
            }
            Op::Assume(_) => self.assumes = true,
            Op::Call { callee: Callee::Defined(id), result, .. } => {
                self.absorb(&functions[*id]);
                let mut blocks = program.functions[*id].blocks.values();
                self.faults |=
                    result.is_some() && blocks.any(|block| block.exit == Exit::Return(None));
            }
            Op::Call { callee: Callee::External(id), arguments, .. } => {
                let passes_pointer =
                    arguments.iter().any(|argument| function.may_point_at_data(argument));
                self.note_external(program, *id, passes_pointer);
            }
            Op::Call { callee: Callee::Builtin(builtin), arguments, .. } => {
                self.note_builtin(program, *builtin, arguments)
            }
            Op::Statement | Op::Assign(..) | Op::Evaluate(_) | Op::Begin(..) | Op::End(_) => {}
        }
    }

    fn note_external(&mut self, program: &Program, id: ExternalId, passes_pointer: bool) {
        let external = &program.externals[id];
        let is_observed = external.purity == Purity::Observed;
        let shares_pointers =
            passes_pointer || matches!(external.result, Some(Type::Pointer(_) | Type::Struct(_)));
        self.traces |= is_observed;
        self.writes_indirectly |= is_observed;
        self.runs_other_code |= external.runs_other_code();
        self.faults = true;
        self.shares_pointers |= shares_pointers;
        self.gets_pointers |= external.gives_pointers(program);
        self.reads_unnamed_memory |=
            external.purity == Purity::Pure || !is_observed && shares_pointers;
        for (id, global) in program.globals.iter() {
            if external.can_modify(global) {
                self.note_global(program, id);
                self.written_globals.insert(id);
            }
        }
    }

    fn note_builtin(&mut self, program: &Program, builtin: Builtin, arguments: &[Expr]) {
        let is_well_formed_literal = |index: usize| {
            matches!(arguments.get(index), Some(&Expr::Address(Object::Literal(id)))
                if format::parse(until_zero(&program.literals[id])).is_some())
        };
        let (writes, format) =
            (builtin.get_written_argument().is_some(), builtin.get_format_argument());
        self.traces |= builtin.changes_trace();
        self.writes_indirectly |= writes || builtin.allocates();
        self.faults |= writes || builtin.allocates() || format.is_some();
        self.allocates |= builtin.allocates();
        self.frees |= builtin.frees();
        self.has_dynamic_format |= format.is_some_and(|index| !is_well_formed_literal(index));
    }

    fn note_write(&mut self, address: &Expr) {
        match address.base_object() {
            Some(Object::Global(id)) => self.written_globals.extend([id]),
            Some(Object::Local(_) | Object::Literal(_)) => {}
            None => self.writes_indirectly = true,
        }
    }
}
