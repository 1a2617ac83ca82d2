//! Which equalities hold after both versions have run one instruction each.

use lockstep_ir::{
    Builtin, Callee, Expr, FunctionId, IntOp, Object, Op, Purity, Scalar, Side, Sides, VariableId,
};

use super::effects::Effects;
use super::memory::Class;
use super::{Analysis, Fact, Facts};

/// The running function of each version.
pub(super) type Functions = Sides<FunctionId>;

impl Analysis<'_> {
    /// Whether two expressions have the same value, or both fault, wherever `facts` hold.
    pub(super) fn are_equal(
        &self,
        functions: Functions,
        facts: &Facts,
        old: &Expr,
        new: &Expr,
    ) -> bool {
        use Expr::*;
        let has_pair = |old, new| facts.contains(&Fact::Variables(Sides { old, new }));
        let is_same_operator = match (old, new) {
            (Int(_) | Float(..) | Null, _) => old == new,
            (Variable(old), Variable(new)) => has_pair(*old, *new),
            (IfSet { variable, flag }, IfSet { variable: new_variable, flag: new_flag }) => {
                has_pair(*variable, *new_variable) && has_pair(*flag, *new_flag)
            }
            (Address(old), Address(new)) => {
                self.memory.are_counterparts(functions, Sides { old: *old, new: *new })
            }
            (Load(old, address), Load(new, _)) => {
                old == new && self.is_readable(functions, facts, address)
            }
            (Arithmetic(old, ..), Arithmetic(new, ..)) => old == new,
            (Bits(old, old_type, ..), Bits(new, new_type, ..)) => {
                (old, old_type) == (new, new_type)
            }
            (Fit(old_type, old, _), Fit(new_type, new, _)) => (old, old_type) == (new, new_type),
            (Below { fault: old, .. }, Below { fault: new, .. }) => old == new,
            (Compare(old, ..), Compare(new, ..))
            | (FloatCompare(old, ..), FloatCompare(new, ..)) => old == new,
            (FloatArithmetic(old, old_type, ..), FloatArithmetic(new, new_type, ..)) => {
                (old, old_type) == (new, new_type)
            }
            (Math(old, old_type, _), Math(new, new_type, _)) => (old, old_type) == (new, new_type),
            (IntToFloat(old, _), IntToFloat(new, _))
            | (FloatToFloat(old, _), FloatToFloat(new, _)) => old == new,
            (FloatToInt(old, _), FloatToInt(new, _)) => old == new,
            (Offset(..), Offset(..))
            | (SamePointer(..), SamePointer(..))
            | (Distance(..), Distance(..))
            | (InRange(_), InRange(_)) => true,
            _ => false,
        };
        let _ = self.budget.consume_steps(1);
        let are_equal = |(old, new)| self.are_equal(functions, facts, old, new);
        let is_commutative = matches!(old, Arithmetic(IntOp::Add | IntOp::Multiply, ..) | Bits(..));
        is_same_operator
            && (old.operands().zip(new.operands()).all(are_equal)
                || is_commutative
                    && self.budget.check().is_ok()
                    && old
                        .operands()
                        .zip(new.operands().skip(1).chain(new.operands()))
                        .all(are_equal))
    }

    /// Runs two instructions of one kind, neither of which is a statement or a call of a defined
    /// function. Returns false, and changes nothing, if they are not of one kind.
    pub(super) fn transfer(
        &self,
        functions: Functions,
        facts: &mut Facts,
        ops: Sides<&Op>,
    ) -> bool {
        let has_fact = |fact| facts.contains(&fact);
        let are_local_counterparts = |old, new| {
            self.memory.are_counterparts(functions, Sides { old, new }.map(Object::Local))
        };
        let has_equal_state = match (ops.old, ops.new) {
            (Op::Assign(..), Op::Assign(..))
            | (Op::Evaluate(_), Op::Evaluate(_))
            | (Op::Assume(_), Op::Assume(_))
            | (Op::Fill { .. }, Op::Fill { .. }) => true,
            (Op::Store { ty: old, .. }, Op::Store { ty: new, .. }) => old == new,
            (Op::Copy { from, .. }, Op::Copy { .. }) => self.is_readable(functions, facts, from),
            (Op::Begin(old, _), Op::Begin(new, _)) | (Op::End(old), Op::End(new)) => {
                are_local_counterparts(*old, *new)
            }
            (
                Op::Call { callee: Callee::External(old), .. },
                Op::Call { callee: Callee::External(new), .. },
            ) => {
                let (old, new) = (
                    &self.pair.programs.old.externals[*old],
                    &self.pair.programs.new.externals[*new],
                );
                let results = Sides { old: old.result.as_ref(), new: new.result.as_ref() };
                let mut parameters = old.parameters.iter().zip(&new.parameters);
                (&old.name, old.purity, old.parameters.len())
                    == (&new.name, new.purity, new.parameters.len())
                    && parameters.all(|(old, new)| {
                        old.1 == new.1
                            && self.memory.have_same_layout(Sides { old: &old.0, new: &new.0 })
                    })
                    && results.both().map_or(results.old == results.new, |types| {
                        self.memory.have_same_layout(types)
                    })
                    && has_fact(Fact::Memory(Class::Shared))
                    && (old.purity == Purity::Const || has_fact(Fact::Trace))
            }
            (
                Op::Call { callee: Callee::Builtin(old), arguments, .. },
                Op::Call { callee: Callee::Builtin(new), .. },
            ) => {
                let function = &self.pair.programs.old.functions[functions.old];
                old == new
                    && match old {
                        Builtin::Require(_) => false,
                        Builtin::Input(_) => true,
                        Builtin::Print(_)
                            if !arguments
                                .iter()
                                .any(|argument| function.may_point_at_data(argument)) =>
                        {
                            true
                        }
                        _ => has_fact(Fact::Memory(Class::Shared)),
                    }
            }
            _ => return false,
        };
        let is_equal = has_equal_state
            && ops.old.operands().count() == ops.new.operands().count()
            && ops
                .old
                .operands()
                .zip(ops.new.operands())
                .all(|(old, new)| self.are_equal(functions, facts, old, new));
        if is_equal {
            let overwritten = self.get_overwritten_class(functions, ops.old);
            facts.extend(overwritten.map(Fact::Memory));
        } else {
            for side in Side::BOTH {
                let mut effects = Effects::default();
                self.effects[side].add_op(&mut effects, functions[side], ops[side]);
                effects.invalidate(side, facts);
            }
        }
        assign_variables(facts, ops.map(Op::assigned), is_equal);
        true
    }

    /// Whether the memory at the old version's `address` is equal in both versions.
    fn is_readable(&self, functions: Functions, facts: &Facts, address: &Expr) -> bool {
        let class = self.memory.get_class(Side::Old, functions.old, address.base_object());
        class == Class::Literal || facts.contains(&Fact::Memory(class))
    }

    /// The class whose whole contents the old version's `op` replaces.
    fn get_overwritten_class(&self, functions: Functions, op: &Op) -> Option<Class> {
        let program = &self.pair.programs.old;
        let get_scalar = |object| -> Option<Scalar> {
            match object {
                Object::Global(id) => program.globals[id].ty.scalar(),
                Object::Local(id) => program.functions[functions.old].locals[id].ty.scalar(),
                _ => None,
            }
        };
        let object = match *op {
            Op::Begin(local, _) => Object::Local(local),
            Op::Store { ty, address: Expr::Address(object), .. }
                if get_scalar(object) == Some(ty) =>
            {
                object
            }
            _ => return None,
        };
        let class = self.memory.get_class(Side::Old, functions.old, Some(object));
        matches!(class, Class::Global(_) | Class::Local(_)).then_some(class)
    }
}

/// Records that each version has assigned its variable of `targets`, with equal values or not.
pub(super) fn assign_variables(
    facts: &mut Facts,
    targets: Sides<Option<VariableId>>,
    is_equal: bool,
) {
    facts.retain(|fact| match fact {
        Fact::Variables(ids) => Side::BOTH.into_iter().all(|side| targets[side] != Some(ids[side])),
        _ => true,
    });
    facts.extend(targets.both().filter(|_| is_equal).map(Fact::Variables));
}
