//! The promises that the IR's documentation makes to the engines.

use std::collections::BTreeSet;

use lockstep_ir::{
    Binding, Callee, Exit, Expr, Function, Id, IntType, Object, Op, Origin, Pair, Program, Role,
    Scalar, Side, flow,
};

const INT: Scalar = Scalar::Int(IntType::INT);

pub(crate) fn pair(pair: &Pair) {
    let names: BTreeSet<_> = pair.inputs.iter().map(|input| &input.name).collect();
    assert_eq!(names.len(), pair.inputs.len(), "two inputs share a name");
    for side in Side::BOTH {
        let program = &pair.programs[side];
        for position in 0..pair.entry_function(side).parameters.len() {
            assert!(pair.input_at(side, Binding::Parameter(position)).is_some());
        }
        for id in pair.functions.iter().filter_map(|matched| matched.ids[side]) {
            assert_ne!(program.functions[id].origin, Origin::Unreadable);
        }
        for function in program.functions.values() {
            assert_eq!(function.blocks.is_empty(), function.origin == Origin::Unreadable);
            if !function.blocks.is_empty() {
                Checker { program, function }.check();
            }
        }
    }
}

struct Checker<'p> {
    program: &'p Program,
    function: &'p Function,
}

impl Checker<'_> {
    fn check(&self) {
        let function = self.function;
        let mut is_entered = function.blocks.map(|_| false);
        for (id, block) in function.blocks.iter() {
            assert!(is_entered[id] != (id == function.entry()), "{id:?} is out of order or dead");
            block.exit.successors().for_each(|next| is_entered[next] = true);
            block.instructions.iter().for_each(|instruction| self.op(&instruction.op));
            match &block.exit {
                Exit::Branch(value, ..) | Exit::Terminate(value) => self.expect(value, INT),
                Exit::Return(Some(value)) => {
                    let result = function.result.as_ref().expect("a void function has a result");
                    self.expect(value, result.scalar().unwrap_or(Scalar::Pointer));
                }
                _ => {}
            }
        }
        assert!(!is_entered[function.entry()]);
        assert!(function.expressions().all(|expr| depth(expr) <= Expr::MAX_DEPTH));
        // Only what has a flag may be read before it is assigned.
        for &variable in &flow::live_variables(function)[function.entry()] {
            let flags = |role: &Role| matches!(*role, Role::SetFlag(of) if of == variable);
            assert!(
                function.argument_variables().any(|argument| argument == variable)
                    || matches!(function.variables[variable].role, Role::SetFlag(_))
                    || function.variables.values().any(|other| flags(&other.role)),
                "{} is read unguarded",
                function.variables[variable].name
            );
        }
    }

    fn op(&self, op: &Op) {
        let variables = &self.function.variables;
        match op {
            Op::Assign(variable, value) => self.expect(value, variables[*variable].ty),
            Op::Store { ty, address, value } => {
                self.expect(address, Scalar::Pointer);
                self.expect(value, *ty);
            }
            Op::Copy { .. } => {
                self.expect_all(op.operands(), [Scalar::Pointer, Scalar::Pointer, INT])
            }
            Op::Fill { .. } => self.expect_all(op.operands(), [Scalar::Pointer, INT, INT]),
            Op::Begin(..) | Op::Assume(_) => self.expect_all(op.operands(), [INT]),
            Op::Call { callee: Callee::Defined(id), arguments, result } => {
                let callee = &self.program.functions[*id];
                if callee.origin != Origin::Unreadable {
                    assert_eq!(arguments.len(), callee.argument_variables().count());
                    self.expect_all(
                        op.operands(),
                        callee.argument_variables().map(|id| callee.variables[id].ty),
                    );
                    let returned = callee
                        .result
                        .as_ref()
                        .map(|result| result.scalar().unwrap_or(Scalar::Pointer));
                    assert!(result.is_none_or(|variable| Some(variables[variable].ty) == returned));
                }
            }
            _ => op.operands().for_each(|operand| self.expect(operand, self.type_of(operand))),
        }
    }

    fn expect_all<'e>(
        &self,
        operands: impl Iterator<Item = &'e Expr>,
        types: impl IntoIterator<Item = Scalar>,
    ) {
        operands.zip(types).for_each(|(operand, ty)| self.expect(operand, ty));
    }

    fn expect(&self, expr: &Expr, expected: Scalar) {
        let found = self.type_of(expr);
        let are_integers = matches!((found, expected), (Scalar::Int(_), Scalar::Int(_)));
        assert!(found == expected || are_integers, "{expr:?} is not {expected:?}");
    }

    fn type_of(&self, expr: &Expr) -> Scalar {
        let (operands, result) = match *expr {
            Expr::Variable(variable) | Expr::IfSet { variable, .. } => {
                return self.function.variables[variable].ty;
            }
            Expr::Address(Object::Local(local)) => {
                assert!(local.index() < self.function.locals.len());
                return Scalar::Pointer;
            }
            Expr::Null | Expr::Address(_) => return Scalar::Pointer,
            Expr::Offset(..) => {
                self.expect_all(expr.operands(), [Scalar::Pointer, INT]);
                return Scalar::Pointer;
            }
            Expr::InRange(_) => {
                self.expect_all(expr.operands(), [Scalar::Pointer, Scalar::Pointer, INT]);
                return INT;
            }
            Expr::Load(ty, _) => (Scalar::Pointer, ty),
            Expr::Fit(..) => {
                assert!(!self.program.unbounded || self.function.origin == Origin::Library);
                (INT, INT)
            }
            Expr::Int(_)
            | Expr::Arithmetic(..)
            | Expr::Bits(..)
            | Expr::Below { .. }
            | Expr::Compare(..) => (INT, INT),
            Expr::Float(ty, _) | Expr::FloatArithmetic(_, ty, ..) | Expr::Math(_, ty, _) => {
                (Scalar::Float(ty), Scalar::Float(ty))
            }
            Expr::IntToFloat(ty, _) => (INT, Scalar::Float(ty)),
            Expr::FloatToFloat(ty, ref operand) => {
                assert!(matches!(self.type_of(operand), Scalar::Float(other) if other != ty));
                return Scalar::Float(ty);
            }
            Expr::FloatCompare(_, ref first, _) | Expr::FloatToInt(_, ref first) => {
                let ty = self.type_of(first);
                assert!(matches!(ty, Scalar::Float(_)));
                self.expect_all(expr.operands().skip(1), [ty]);
                return INT;
            }
            Expr::SamePointer(..) | Expr::Distance(..) => (Scalar::Pointer, INT),
        };
        self.expect_all(expr.operands(), std::iter::repeat(operands));
        result
    }
}

fn depth(expr: &Expr) -> usize {
    1 + expr.operands().map(depth).max().unwrap_or(0)
}
