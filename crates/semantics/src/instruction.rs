//! The effect of an instruction, and the status with which a program ends.

use lockstep_ir::{Exit, IntType, Op};

use crate::call::call;
use crate::memory::{copy, fill, store};
use crate::{Argument, Backend, Operator, Predicate, Values, evaluate_all};

/// The type to which the argument of `exit` is reduced.
pub const EXIT_STATUS_TYPE: IntType = IntType { bits: 8, signed: false };

/// Runs one instruction.
pub fn execute<'p, B: Backend<'p>>(backend: &mut B, op: &Op) -> Result<(), B::Stop> {
    let values = evaluate_all(backend, op.operands())?;
    match *op {
        Op::Statement | Op::Evaluate(_) => {}
        Op::Assign(variable, _) => backend.set_variable(variable, values[0]),
        Op::Store { ty, .. } => store(backend, ty, values[0], values[1])?,
        Op::Copy { .. } => copy(backend, values[0], values[1], values[2])?,
        Op::Fill { .. } => fill(backend, values[0], values[1], values[2])?,
        Op::Begin(local, _) => backend.begin_local(local, values.first().copied()),
        Op::End(local) => backend.end_local(local),
        Op::Assume(_) => {
            let is_false = backend.test_predicate(Predicate::IsZero, &values)?;
            backend.drop_if(is_false)?;
        }
        Op::Call { callee, ref arguments, result } => {
            let function = backend.get_function();
            let types = arguments.iter().map(|argument| function.type_of(argument));
            let arguments: Vec<_> =
                types.zip(values).map(|(ty, value)| Argument { value, ty }).collect();
            let value = call(backend, callee, &arguments, result)?;
            if let Some(variable) = result {
                backend.set_variable(variable, value);
            }
        }
    }
    Ok(())
}

/// The status of a process after `exit(code)`, or after `main` returns `code`.
pub fn compute_exit_status<B: Values>(backend: &mut B, code: B::Value) -> B::Value {
    backend.apply_operator(Operator::Wrap(EXIT_STATUS_TYPE), &[code])
}

/// The status that stands for an abort, and that no `exit` gives.
pub fn make_abort_status<B: Values>(backend: &mut B) -> B::Value {
    backend.make_integer(Exit::STATUS_COUNT)
}
