//! What code of one version may change while the other version does not run the same code.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{
    Builtin, Callee, Exit, Expr, FunctionId, IntOp, Object, Op, Pair, Purity, Side, VariableId,
};

use super::memory::{Class, Memory};
use super::{Fact, Facts};

/// An over-approximation of what some code does.
#[derive(Clone, Default)]
pub(super) struct Effects {
    variables: BTreeSet<VariableId>,
    classes: BTreeSet<Class>,
    traces: bool,
    /// Whether it may keep control from going on: by a fault, a return, an exit or an endless loop.
    pub(super) may_stop: bool,
    pub(super) returns: bool,
    pub(super) terminates: bool,
    /// Whether gcc's program may do something other than the IR says.
    pub(super) is_unspecified: bool,
    /// The functions that it may call, directly or not.
    pub(super) callees: BTreeSet<FunctionId>,
}

/// Computes effects in one version.
pub(super) struct EffectAnalysis<'a> {
    pair: &'a Pair,
    memory: &'a Memory<'a>,
    side: Side,
    /// What a call of each function does, as its caller sees it.
    calls: BTreeMap<FunctionId, Effects>,
}

impl Effects {
    /// Removes the `facts` that these effects, in the version `side`, may falsify.
    pub(super) fn invalidate(&self, side: Side, facts: &mut Facts) {
        facts.retain(|fact| match fact {
            _ if self.is_unspecified => false,
            Fact::Variables(ids) => !self.variables.contains(&ids[side]),
            Fact::Memory(class) => !self.classes.contains(class),
            Fact::Trace => !self.traces,
            Fact::Synchronized => !self.may_stop,
            Fact::Result => false,
        });
    }

    fn absorb(&mut self, callee: &Self) {
        self.classes.extend(&callee.classes);
        self.callees.extend(&callee.callees);
        self.traces |= callee.traces;
        self.may_stop |= callee.may_stop;
        self.terminates |= callee.terminates;
        self.is_unspecified |= callee.is_unspecified;
    }
}

impl<'a> EffectAnalysis<'a> {
    pub(super) fn new(pair: &'a Pair, memory: &'a Memory<'a>, side: Side) -> Self {
        let mut analysis = Self { pair, memory, side, calls: BTreeMap::new() };
        for cycle in pair.call_cycles(side) {
            let mut effects = Effects::default();
            for &id in &cycle {
                let function = &pair.programs[side].functions[id];
                for block in function.blocks.values() {
                    let ops = block.instructions.iter().map(|instruction| &instruction.op);
                    ops.for_each(|op| analysis.add_op(&mut effects, id, op));
                    if !matches!(block.exit, Exit::Return(Some(_))) {
                        Self::add_exit(&mut effects, &block.exit);
                    }
                    effects.may_stop |= block.exit.operand().is_some_and(may_fault);
                }
                effects.may_stop |=
                    effects.callees.contains(&id) || lockstep_ir::flow::has_cycle(function);
            }
            effects.classes.retain(|class| !matches!(class, Class::Local(_)));
            analysis.calls.extend(cycle.into_iter().map(|id| (id, effects.clone())));
        }
        analysis
    }

    /// Adds what `op` does in `function`.
    pub(super) fn add_op(&self, effects: &mut Effects, function: FunctionId, op: &Op) {
        let get_class = |object| self.memory.get_class(self.side, function, object);
        effects.variables.extend(op.assigned());
        effects.may_stop |= op.operands().any(may_fault);
        match op {
            Op::Statement | Op::Assign(..) | Op::Evaluate(_) | Op::Assume(_) => {}
            Op::Store { address: target, .. }
            | Op::Copy { to: target, .. }
            | Op::Fill { to: target, .. } => {
                effects.classes.insert(get_class(target.base_object()));
                effects.may_stop = true;
            }
            Op::Begin(local, _) | Op::End(local) => {
                effects.classes.insert(get_class(Some(Object::Local(*local))));
            }
            Op::Call { callee: Callee::Defined(id), .. } => {
                effects.callees.insert(*id);
                self.calls.get(id).into_iter().for_each(|callee| effects.absorb(callee));
            }
            Op::Call { callee: Callee::External(id), .. } => {
                let is_observed =
                    self.pair.programs[self.side].externals[*id].purity == Purity::Observed;
                effects.classes.extend(is_observed.then_some(Class::Shared));
                effects.traces |= is_observed;
                effects.may_stop = true;
            }
            Op::Call { callee: Callee::Builtin(builtin), .. } => match builtin {
                Builtin::Input(_) => {}
                Builtin::Require(_) => effects.is_unspecified = true,
                Builtin::Print(_) | Builtin::Flush | Builtin::DiscardOutput => {
                    (effects.traces, effects.may_stop) = (true, true);
                }
                _ => {
                    effects.classes.insert(Class::Shared);
                    effects.may_stop = true;
                }
            },
        }
    }

    pub(super) fn add_exit(effects: &mut Effects, exit: &Exit) {
        effects.returns |= matches!(exit, Exit::Return(_));
        effects.terminates |= matches!(exit, Exit::Terminate(_));
        effects.may_stop |=
            exit.successors().next().is_none() || exit.operand().is_some_and(may_fault);
    }
}

/// Whether evaluating `expression` may end the run.
pub(super) fn may_fault(expression: &Expr) -> bool {
    let mut may_fault = false;
    expression.walk(&mut |node| {
        may_fault |= match node {
            Expr::Load(..) | Expr::IfSet { .. } | Expr::Below { .. } => true,
            Expr::Arithmetic(IntOp::Divide | IntOp::Remainder, _, divisor) => {
                !matches!(&**divisor, Expr::Int(value) if !value.is_zero())
            }
            Expr::Fit(_, behavior, _) | Expr::FloatToInt(behavior, _) => behavior.faults(),
            _ => false,
        };
    });
    may_fault
}
