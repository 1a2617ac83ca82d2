//! The memory that each function reads and writes, in terms of its parameters and the globals.
//!
//! This is a flow-insensitive mod/ref analysis. Unlike a footprint it leaves out the objects that a
//! call creates, so two calls that only fill their own buffers are known to commute.

use std::collections::BTreeSet;

use lockstep_ir::{
    Access, Callee, Exit, Expr, Function, FunctionId, GlobalId, Object, Op, Program, Purity,
    Scalar, Table, VariableId, footprint,
};

/// Something that exists before a call, and that the call may access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Region {
    /// The object that the argument at this index points into.
    Argument(usize),
    Global(GlobalId),
    /// Any object that a pointer in memory may point into.
    Unknown,
    /// Any object that an external function can reach.
    Shared,
    /// The printed text and the external calls. An exit writes it, and an abort reads it.
    Trace,
}

pub(crate) type Regions = BTreeSet<Region>;

/// What a call may do.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Effects {
    pub(crate) reads: Regions,
    pub(crate) writes: Regions,
    /// The regions that its result may point into.
    pub(crate) returns: Regions,
    /// The regions whose address it may store, or pass to other code.
    pub(crate) retains: Regions,
}

/// The effects of every function of a program.
pub(crate) struct EffectTable<'p> {
    program: &'p Program,
    functions: Table<FunctionId, Effects>,
}

/// The regions that each variable of a function may point into.
pub(crate) struct PointsTo(Table<VariableId, Regions>);

impl<'p> EffectTable<'p> {
    pub(crate) fn new(program: &'p Program) -> Self {
        let mut table = Self { program, functions: program.functions.map(|_| Effects::default()) };
        for cycle in footprint::call_cycles(program) {
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for &id in &cycle {
                    let effects = table.summarize_function(&program.functions[id]);
                    has_changed |= effects != table.functions[id];
                    table.functions[id] = effects;
                }
            }
        }
        table
    }

    /// The effects of a call with `argument_count` arguments.
    pub(crate) fn get_call_effects(&self, callee: Callee, argument_count: usize) -> Effects {
        let arguments = || (0..argument_count).map(Region::Argument);
        let mut effects = Effects { reads: arguments().collect(), ..Effects::default() };
        match callee {
            Callee::Defined(id) => return self.functions[id].clone(),
            Callee::External(id) => {
                let external = &self.program.externals[id];
                effects.returns.insert(Region::Unknown);
                if external.purity != Purity::Const && !external.is_library {
                    effects.reads.insert(Region::Shared);
                }
                if external.purity == Purity::Observed {
                    let is_writable = |&index: &usize| external.get_access(index) == Access::Write;
                    effects.writes.insert(Region::Trace);
                    effects
                        .writes
                        .extend((0..argument_count).filter(is_writable).map(Region::Argument));
                    let errno = self.program.globals.iter().find(|(_, global)| global.is_errno());
                    effects.writes.extend(errno.map(|(id, _)| Region::Global(id)));
                }
                if external.runs_other_code() {
                    effects.writes.insert(Region::Shared);
                    effects.retains.extend(arguments());
                }
            }
            Callee::Builtin(builtin) => {
                effects.writes.extend(builtin.changes_trace().then_some(Region::Trace));
                effects.writes.extend(builtin.get_written_argument().map(Region::Argument));
            }
        }
        effects
    }

    pub(crate) fn compute_points_to(&self, function: &Function) -> PointsTo {
        let mut points_to = PointsTo(function.variables.map(|_| Regions::new()));
        for (index, variable) in function.argument_variables().enumerate() {
            if function.variables[variable].ty == Scalar::Pointer {
                points_to.0[variable].insert(Region::Argument(index));
            }
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for op in function.instructions().map(|instruction| &instruction.op) {
                let is_pointer = |&id: &VariableId| function.variables[id].ty == Scalar::Pointer;
                let Some(variable) = op.assigned().filter(is_pointer) else { continue };
                let regions = match op {
                    Op::Call { callee, arguments, .. } => {
                        let returned = self.get_call_effects(*callee, arguments.len()).returns;
                        points_to.substitute_arguments(&returned, arguments)
                    }
                    _ => op.operands().flat_map(|value| points_to.get_regions(value)).collect(),
                };
                for region in regions {
                    has_changed |= points_to.0[variable].insert(region);
                }
            }
        }
        points_to
    }

    pub(crate) fn summarize_function(&self, function: &Function) -> Effects {
        let (points_to, mut effects) = (self.compute_points_to(function), Effects::default());
        for expression in function.expressions() {
            expression.walk(&mut |node| {
                if let Expr::Load(_, address) = node {
                    effects.reads.extend(points_to.get_regions(address));
                }
            });
        }
        for instruction in function.instructions() {
            match &instruction.op {
                Op::Store { address, value, .. } => {
                    effects.writes.extend(points_to.get_regions(address));
                    effects.retains.extend(points_to.get_regions(value));
                }
                Op::Copy { to, from: source, .. } | Op::Fill { to, byte: source, .. } => {
                    effects.writes.extend(points_to.get_regions(to));
                    effects.reads.extend(points_to.get_regions(source));
                }
                Op::Call { callee, arguments, .. } => {
                    let call = self.get_call_effects(*callee, arguments.len());
                    effects.reads.extend(points_to.substitute_arguments(&call.reads, arguments));
                    effects.writes.extend(points_to.substitute_arguments(&call.writes, arguments));
                    effects
                        .retains
                        .extend(points_to.substitute_arguments(&call.retains, arguments));
                }
                _ => {}
            }
        }
        for block in function.blocks.values() {
            match &block.exit {
                Exit::Return(Some(value)) => effects.returns.extend(points_to.get_regions(value)),
                Exit::Terminate(_) => effects.writes.extend([Region::Trace]),
                exit if exit.is_abort() => effects.reads.extend([Region::Trace]),
                _ => {}
            }
        }
        effects
    }
}

impl PointsTo {
    /// The regions that `value` may point into. A number has none.
    pub(crate) fn get_regions(&self, value: &Expr) -> Regions {
        match *value {
            Expr::Address(Object::Global(id)) => [Region::Global(id)].into(),
            Expr::Offset(ref pointer, _) => self.get_regions(pointer),
            Expr::Load(Scalar::Pointer, _) => [Region::Unknown].into(),
            Expr::Variable(variable) | Expr::IfSet { variable, .. } => self.0[variable].clone(),
            _ => Regions::new(),
        }
    }

    /// A callee's `regions`, in the terms of the caller that passes `arguments`.
    fn substitute_arguments(&self, regions: &Regions, arguments: &[Expr]) -> Regions {
        let substitute = |&region| match region {
            Region::Argument(index) => {
                arguments.get(index).map(|value| self.get_regions(value)).unwrap_or_default()
            }
            _ => [region].into(),
        };
        regions.iter().flat_map(substitute).collect()
    }
}
