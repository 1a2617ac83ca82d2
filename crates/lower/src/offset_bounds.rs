//! Whether some access may lie 2^62 bytes or more from its pointer, and so outside every object.
//!
//! A `size_t` gets that large at once, by wrapping below zero or as an input. A *counter* does not:
//! it is built up from constants and narrower unsigned values, and memory that it could walk that
//! far cannot exist. If all indices are counters or signed, the provers check no access, which lets
//! them prove that a loop over a string cannot fault.

use std::collections::BTreeSet;

use dashu_int::ops::{BitTest, UnsignedAbs};
use lockstep_ir::{
    BitOp, Callee, Exit, Expr, Function, FunctionId, IntOp, IntType, Op, Program, Scalar, Table,
    VariableId,
};

use crate::reachability::closure;

const SIZE: Scalar = Scalar::Int(IntType::SIZE);
/// A constant of more bits is no part of a counter.
const COUNTER_BITS: usize = 40;

/// Whether one of these functions accesses memory by an unsigned index that is not a counter.
pub(crate) fn may_exceed_max_offset(program: &Program, functions: &BTreeSet<FunctionId>) -> bool {
    let gives_counter =
        |&id: &FunctionId| Flow::of(&program.functions[id], &BTreeSet::new()).returns_counter();
    let counting = functions.iter().copied().filter(gives_counter).collect();
    functions.iter().any(|&id| Flow::of(&program.functions[id], &counting).uses_huge_offset())
}

/// The variables of a function that may hold a huge `size_t`, or a pointer moved by one.
struct Flow<'a> {
    function: &'a Function,
    huge_variables: BTreeSet<VariableId>,
}

impl<'a> Flow<'a> {
    /// The `counting` functions are known to return counters.
    fn of(function: &'a Function, counting: &BTreeSet<FunctionId>) -> Self {
        let is_size = |&variable: &VariableId| function.variables[variable].ty == SIZE;
        let mut sources: Vec<_> = function.argument_variables().filter(is_size).collect();
        let mut readers: Table<_, Vec<_>> = function.variables.map(|_| Vec::new());
        for instruction in function.instructions() {
            match &instruction.op {
                Op::Assign(to, value) => {
                    let mut note = |from| {
                        readers[from].push(*to);
                        false
                    };
                    sources.extend(may_be_huge(function, value, &mut note).then_some(*to));
                }
                Op::Call { callee: Callee::Defined(id), .. } if counting.contains(id) => {}
                Op::Call { result, .. } => sources.extend(result.filter(is_size)),
                _ => {}
            }
        }
        Self {
            function,
            huge_variables: closure(sources, |variable| readers[variable].iter().copied()),
        }
    }

    fn returns_counter(&self) -> bool {
        let exits = self.function.blocks.values().map(|block| &block.exit);
        !exits
            .into_iter()
            .any(|exit| matches!(exit, Exit::Return(Some(value)) if self.may_be_huge(value)))
    }

    /// A pointer with a huge offset is harmless in a variable or a comparison. If it leaves, it may be followed.
    fn uses_huge_offset(&self) -> bool {
        let escaping = self.function.blocks.values().flat_map(|block| {
            let ops = block.instructions.iter().map(|instruction| &instruction.op);
            let operands = ops.filter(|op| !matches!(op, Op::Assign(..))).flat_map(Op::operands);
            operands.chain(block.exit.operand())
        });
        let mut pointers: Vec<_> = escaping.filter(|operand| self.is_pointer(operand)).collect();
        for expression in self.function.expressions() {
            expression.walk(&mut |node| {
                if let Expr::Load(_, address) = node {
                    pointers.push(address);
                }
            });
        }
        pointers.into_iter().any(|pointer| self.may_be_huge(pointer))
    }

    fn is_pointer(&self, expression: &Expr) -> bool {
        match *expression {
            Expr::Variable(variable) | Expr::IfSet { variable, .. } => {
                self.function.variables[variable].ty == Scalar::Pointer
            }
            _ => matches!(expression, Expr::Offset(..)),
        }
    }

    fn may_be_huge(&self, expression: &Expr) -> bool {
        may_be_huge(self.function, expression, &mut |variable| {
            self.huge_variables.contains(&variable)
        })
    }
}

/// If the answer is no, `may_hold_huge` has been asked about every variable that could change it.
fn may_be_huge(
    function: &Function,
    expression: &Expr,
    may_hold_huge: &mut dyn FnMut(VariableId) -> bool,
) -> bool {
    match expression {
        Expr::Int(value) => value.unsigned_abs().bit_len() > COUNTER_BITS,
        Expr::Variable(variable) | Expr::IfSet { variable, .. } => may_hold_huge(*variable),
        Expr::Load(ty, _) => *ty == SIZE,
        Expr::Fit(IntType::SIZE, _, value) if may_be_negative(function, value) => true,
        Expr::Arithmetic(IntOp::Remainder, _, limit) => may_be_huge(function, limit, may_hold_huge),
        Expr::Bits(BitOp::And, _, _, mask) if matches!(**mask, Expr::Int(_)) => {
            may_be_huge(function, mask, may_hold_huge)
        }
        Expr::Fit(IntType::SIZE, ..) | Expr::Arithmetic(..) | Expr::Bits(..) | Expr::Offset(..) => {
            expression.operands().any(|operand| may_be_huge(function, operand, may_hold_huge))
        }
        _ => false,
    }
}

fn may_be_negative(function: &Function, expression: &Expr) -> bool {
    let is_signed = |ty| !matches!(ty, Scalar::Int(IntType { signed: false, .. }));
    match expression {
        Expr::Int(value) => *value < 0.into(),
        Expr::Variable(variable) | Expr::IfSet { variable, .. } => {
            is_signed(function.variables[*variable].ty)
        }
        Expr::Load(ty, _) => is_signed(*ty),
        Expr::Fit(ty, ..) => ty.signed,
        Expr::Below { .. } | Expr::Compare(..) => false,
        Expr::Arithmetic(IntOp::Subtract, ..) => true,
        Expr::Arithmetic(..) | Expr::Bits(..) => {
            expression.operands().any(|operand| may_be_negative(function, operand))
        }
        _ => true,
    }
}
