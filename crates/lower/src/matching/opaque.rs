//! Unchanged functions that use something which is not modelled, such as inline assembly.
//!
//! Such a function, with all that it can call, is the same code in both versions. So it does the same
//! after the same history, on the same arguments and memory, just as an external function does.

use std::collections::BTreeSet;

use lockstep_ir::{FunctionId, GlobalId, Side, Sides};

use super::Units;
use super::edited::{Edit, Texts};
use crate::reachability::{Uses, closure};
use crate::translate::define_opaque;
use crate::unit::Unit;

/// Replaces each such function by a call of an external one, and gives the notes that say so.
pub(super) fn replace_unreadable(
    units: &mut Units<'_>,
    edit: &Edit,
    texts: Texts<'_>,
) -> Vec<String> {
    // Any error may come from a missing header. The edited functions are then the entries, so other
    // code is replaced only if they call something that cannot be read.
    let blames_headers = units.old.tree.lacks_headers
        && super::check_readable(units, |side| {
            edit.functions.iter().map(|ids| ids[side]).collect()
        })
        .is_err();
    let is_addressed = |ids: &Sides<FunctionId>| {
        Side::BOTH.into_iter().any(|side| {
            let program = &units[side].program;
            program.find_function_address(&program.functions[ids[side]].name).is_some()
        })
    };
    let has_error = |ids: &Sides<FunctionId>| {
        Side::BOTH.into_iter().any(|side| units[side].functions[ids[side]].diagnostic.is_some())
    };
    let prevents_replacement = |ids| is_addressed(ids) || has_error(ids);
    if !edit.is_confined
        || edit.functions.is_empty()
        || edit.functions.iter().any(prevents_replacement)
    {
        return Vec::new();
    }
    let uses = units.as_ref().map(|unit| Uses::of_functions(&unit.program));
    let describe = |(old, function): (FunctionId, &lockstep_ir::Function)| {
        let ids = Sides { old, new: *units.new.defined.get(&function.name)? };
        let diagnostics =
            Sides::from_fn(|side| units[side].functions[ids[side]].diagnostic.as_ref()).both()?;
        let reached = Sides::from_fn(|side| {
            closure([ids[side]], |id| units[side].functions[id].calls.iter().copied())
        });
        let list_lines = |side: Side| {
            Vec::from_iter(
                reached[side].iter().map(|&id| units[side].program.functions[id].location.line),
            )
        };
        let is_same = (diagnostics.old.is_unsupported || blames_headers)
            && edit.functions.iter().all(|edited| !reached.old.contains(&edited.old))
            && (!texts.has_line_macro || list_lines(Side::Old) == list_lines(Side::New));
        let globals = Sides::from_fn(|side| {
            let used =
                reached[side].iter().flat_map(|&id| &uses[side][id].globals).copied().collect();
            list_writable_globals(&units[side], &used)
        });
        let note = format!(
            "`{}` is unchanged, and is taken as the same unknown code in both versions: {}.",
            function.name, diagnostics.old.message
        );
        is_same.then_some((ids, globals, note))
    };
    let candidates: Vec<_> = units.old.source_functions().filter_map(describe).collect();
    let replaced = candidates.into_iter().filter(|(ids, globals, _)| {
        Side::BOTH
            .into_iter()
            .all(|side| define_opaque(&mut units[side], ids[side], &globals[side]).is_some())
    });
    replaced.map(|(.., note)| note).collect()
}

/// The globals that are `used` or that unreadable text names, and with a function pointer all of them.
fn list_writable_globals(unit: &Unit<'_>, used: &BTreeSet<GlobalId>) -> Vec<GlobalId> {
    let has_function_pointer = !unit.program.addressed_functions.is_empty();
    let globals = unit.program.globals.iter().filter(|(id, global)| {
        (has_function_pointer || used.contains(id) || unit.obscured.contains(&global.name))
            && !global.read_only
            && !unit.library_globals.contains(id)
            && unit.globals[*id].diagnostic.is_none()
    });
    globals.map(|(id, _)| id).collect()
}
