//! What a witness's outside code may access without having been passed a pointer to it.

use std::collections::BTreeSet;

use lockstep_ir::{Binding, Function, Global, GlobalId, Input, Origin, Pair, Side};

/// The globals of one version that outside code can name whichever version it is linked with.
pub(crate) fn list_linked_globals(pair: &Pair, side: Side) -> Vec<GlobalId> {
    if has_restrict_callee(pair) {
        return Vec::new();
    }
    let (program, other) = (&pair.programs[side], &pair.programs[side.other()]);
    let is_linked = |global: &Global| {
        let is_counterpart = |own: &&Global| own.owner.is_none() && own.name == global.name;
        let is_exported_by_other = || {
            let counterpart = other.globals.values().find(is_counterpart);
            counterpart
                .map_or(global.initial.is_none(), |other| other.is_exported && !other.read_only)
        };
        global.is_shared
            && !global.read_only
            && (global.is_errno() || global.is_exported && is_exported_by_other())
    };
    program.globals.iter().filter(|(_, global)| is_linked(global)).map(|(id, _)| id).collect()
}

/// The inputs that outside code may not access: a `restrict` parameter, since that would break its
/// promise, and those of `main`, whose caller is libc.
pub(crate) fn list_private_inputs(pair: &Pair) -> BTreeSet<String> {
    let are_all_private = pair.is_main() || has_restrict_callee(pair);
    let is_restrict = |input: &Input, side: Side| match input.binding[side] {
        Some(Binding::Parameter(position)) => {
            pair.entry_function(side).parameters[position].is_restrict
        }
        _ => false,
    };
    let is_private = |input: &&Input| {
        are_all_private || Side::BOTH.into_iter().any(|side| is_restrict(input, side))
    };
    pair.inputs.iter().filter(is_private).map(|input| input.name.clone()).collect()
}

/// Whether a function that an entry calls has a `restrict` parameter, which may point at anything.
fn has_restrict_callee(pair: &Pair) -> bool {
    let is_entry = |function: &Function| {
        Side::BOTH.into_iter().any(|side| std::ptr::eq(function, pair.entry_function(side)))
    };
    pair.reached_functions().any(|(_, function)| {
        function.origin == Origin::Source
            && !is_entry(function)
            && function.parameters.iter().any(|parameter| parameter.is_restrict)
    })
}
