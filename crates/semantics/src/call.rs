//! Calls: of the program's functions, of external ones, and of the library's built-ins.

use lockstep_ir::{Builtin, Callee, IntType, Purity, Scalar, VariableId};

use crate::heap::{free, reallocate};
use crate::memory::store;
use crate::print::{append_formatted, format_text};
use crate::{Argument, Backend, Operator, Predicate};

/// Makes a call. The value that it returns has a meaning only if the variable `result` receives it.
pub(crate) fn call<'p, B: Backend<'p>>(
    backend: &mut B,
    callee: Callee,
    arguments: &[Argument<B::Value>],
    result: Option<VariableId>,
) -> Result<B::Value, B::Stop> {
    let program = backend.get_program();
    match callee {
        Callee::Defined(id) => {
            let value = backend.call_function(id, arguments, result)?;
            let struct_address = program.functions[id].result_pointer.and(arguments.last());
            Ok(struct_address.map_or(value, |address| address.value))
        }
        Callee::External(id) => {
            let external = &program.externals[id];
            let call = backend.call_external(external, arguments)?;
            if external.purity == Purity::Observed {
                backend.set_trace(call);
            }
            let ty = result.map(|variable| backend.get_function().variables[variable].ty);
            Ok(ty.map_or(call, |ty| backend.get_external_result(external, call, ty)))
        }
        Callee::Builtin(builtin) => call_builtin(backend, builtin, arguments, result),
    }
}

fn call_builtin<'p, B: Backend<'p>>(
    backend: &mut B,
    builtin: Builtin,
    arguments: &[Argument<B::Value>],
    result: Option<VariableId>,
) -> Result<B::Value, B::Stop> {
    let values: Vec<_> = arguments.iter().map(|argument| argument.value).collect();
    Ok(match builtin {
        Builtin::Print(stream) => {
            let trace = append_formatted(backend, stream, backend.get_trace(), arguments)?;
            let text = result.map(|_| format_text(backend, arguments)).transpose()?;
            backend.set_trace(trace);
            text.map_or(trace, |text| backend.apply_operator(Operator::TextLength, &[text]))
        }
        Builtin::Format => {
            let text = format_text(backend, &arguments[2..])?;
            backend.store_text(values[0], values[1], text)?;
            backend.apply_operator(Operator::TextLength, &[text])
        }
        Builtin::Flush => update_trace(backend, Operator::Flush),
        Builtin::DiscardOutput => update_trace(backend, Operator::DiscardOutput),
        Builtin::Allocate => backend.allocate_object(values[0], None, result)?,
        Builtin::Reallocate => reallocate(backend, values[0], values[1], result)?,
        Builtin::Free => free(backend, values[0])?,
        Builtin::Frexp(ty) => {
            let exponent = backend.apply_operator(Operator::Exponent(ty), &values[..1]);
            store(backend, Scalar::Int(IntType::INT), values[1], exponent)?;
            backend.apply_operator(Operator::Fraction(ty), &values[..1])
        }
        Builtin::Ldexp(ty) => backend.apply_operator(Operator::Scale(ty), &values),
        Builtin::Input(query) => backend.apply_operator(Operator::Input(query), &values),
        Builtin::Require(behaviour) => {
            let is_unspecified = backend.test_predicate(Predicate::IsZero, &values)?;
            backend.reject_if(is_unspecified, behaviour.describe())?;
            backend.make_integer(0)
        }
    })
}

/// Applies `operator` to the trace. Returns 0, as the library function does.
fn update_trace<'p, B: Backend<'p>>(backend: &mut B, operator: Operator) -> B::Value {
    let trace = backend.apply_operator(operator, &[backend.get_trace()]);
    backend.set_trace(trace);
    backend.make_integer(0)
}
