//! The functions that an input's function pointers point at.
//!
//! One outside the file is a wrapper, which passes its own number to the stub for its type.

use std::collections::BTreeSet;

use lockstep_interpreter::{Event, Observed};
use lockstep_ir::{AddressedFunction, External, ExternalKind, Side};

use super::TestSpec;
use super::types::format_type;
use super::version::format_symbol;

/// The macro for the function pointer with the value `address` in the version `side`.
pub(super) fn format_function_symbol(side: Side, address: u64) -> String {
    format!("{}_function_{address}", side.name())
}

/// Defines the symbol of each of `used`, and the table that names every known function pointer.
pub(super) fn define(spec: &TestSpec<'_>, used: &BTreeSet<(Side, u64)>) -> String {
    let (mut text, mut rows) = (String::new(), String::new());
    for side in Side::BOTH {
        let (program, version) = (&spec.pair.programs[side], &spec.versions[side]);
        let addressed = (AddressedFunction::FIRST_ADDRESS..).zip(&program.addressed_functions);
        let declared = addressed
            .filter(|(_, function)| version.declares(&function.name))
            .map(|(address, _)| address);
        let given = used.iter().filter(|used| used.0 == side).map(|used| used.1);
        for address in declared.chain(given).collect::<BTreeSet<_>>() {
            let symbol = format_function_symbol(side, address);
            text += &match (program.get_addressed_function(address), find_stub(spec, side, address))
            {
                (Some(function), _) => {
                    format!("#define {symbol} {}\n", version.renamed(&function.name))
                }
                (None, Some(external)) => define_wrapper(&symbol, address, side, external),
                (None, None) => format!("static void {symbol}(void) {{ abort(); }}\n"),
            };
            rows += &format!(
                "{{ (void *){symbol}, \"{}\" }}, ",
                program.format_function_address(address)
            );
        }
    }
    format!("{text}const struct function functions[] = {{ {rows}{{ 0, \"NULL\" }} }};\n")
}

/// The external function through which the run of `side` calls the function at `address`.
fn find_stub<'p>(spec: &TestSpec<'p>, side: Side, address: u64) -> Option<&'p External> {
    let mut externals = spec.pair.programs[side].externals.values();
    externals.find(|external| {
        external.kind == ExternalKind::Indirect
            && spec.execution_pair.runs[side].trace.iter().any(|event| {
                matches!(event, Event::Call(name, arguments, _) if *name == external.name
                    && matches!(&arguments[0], Observed::Function(pointer) if pointer.address == address))
            })
    })
}

fn define_wrapper(symbol: &str, address: u64, side: Side, external: &External) -> String {
    let result = external.result.as_ref().map_or("void", format_type);
    let types = external.parameters.iter().map(|(ty, _)| format_type(ty));
    let parameters: Vec<_> =
        types.enumerate().map(|(index, ty)| format!("{ty} argument_{index}")).collect();
    let arguments: String =
        (1..parameters.len()).map(|index| format!(", argument_{index}")).collect();
    format!(
        "{result} {symbol}_stub({}) LOCKSTEP_SYMBOL(\"{}\");\n\
         static {result} {symbol}({}) {{ return {symbol}_stub({address}UL{arguments}); }}\n",
        parameters.join(", "),
        format_symbol(side, &external.name),
        parameters[1..].join(", "),
    )
}
