//! The facts of both versions that decide how each is lowered.
//!
//! They are known only once both have been lowered, so a pair to which one applies is lowered again.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{FunctionId, IntType, Relaxation, Scalar, Side, Sides, StructId, Type};

use crate::unit::Unit;

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct PairContext {
    /// Whether libm, the allocator and `scanf` set `errno`. Otherwise nothing in the pair reads it.
    pub(crate) sets_errno: bool,
    /// Whether `_exit` may follow a `setvbuf`.
    pub(crate) has_unknown_buffering: bool,
    /// Whether a function of `library/unmodelled.h` is called, which may bypass the buffer of `stdout`.
    pub(crate) has_system_call: bool,
    /// The external functions that are `noreturn` in one version only, and so may return.
    pub(crate) returning_externals: BTreeSet<String>,
    /// For an external function whose two declarations disagree on whether a parameter is a `long`:
    /// the number of parameters before that one. The rest count as undeclared.
    pub(crate) agreed_parameter_counts: BTreeMap<String, usize>,
    /// The functions whose address is taken, each with whether either version makes it `static`.
    pub(crate) addressed_functions: BTreeMap<String, bool>,
    /// The types of the calls through function pointers, by the keys of their dispatchers.
    pub(crate) indirect_call_types: BTreeSet<String>,
    /// Each version's [completions](crate::types::Records::completions).
    pub(crate) completions: Sides<BTreeMap<StructId, StructId>>,
}

/// What one version's lowering has met.
#[derive(Default)]
pub(crate) struct LibraryUsage {
    pub(crate) names_errno: bool,
    /// Whether it calls the allocator, which sets `errno` only when an allocation fails.
    pub(crate) may_fail_allocation: bool,
    /// The functions that call libm or `scanf`.
    pub(crate) errno_writers: BTreeSet<FunctionId>,
    pub(crate) sets_buffering: bool,
    pub(crate) has_system_call: bool,
    pub(crate) discards_output: bool,
    pub(crate) noreturn_externals: BTreeSet<String>,
}

impl PairContext {
    pub(crate) fn from_units(units: &Sides<Unit<'_>>, relaxations: &[Relaxation]) -> Self {
        let (old, new) = (&units.old.usage, &units.new.usage);
        let either = |holds: fn(&LibraryUsage) -> bool| holds(old) || holds(new);
        let mut context = Self {
            sets_errno: either(|usage| {
                usage.may_fail_allocation || !usage.errno_writers.is_empty()
            }) && (either(|usage| usage.names_errno)
                || relaxations.contains(&Relaxation::Errno)),
            has_unknown_buffering: either(|usage| usage.sets_buffering)
                && either(|usage| usage.discards_output),
            has_system_call: either(|usage| usage.has_system_call),
            completions: find_completions(units),
            ..Self::default()
        };
        for unit in [&units.old, &units.new] {
            let is_private = |name: &String| {
                [&units.old, &units.new].iter().any(|unit| {
                    unit.defined
                        .get(name)
                        .is_some_and(|&id| !unit.program.functions[id].is_exported)
                })
            };
            let names = unit.function_pointers.addressed_names.iter();
            context.addressed_functions.extend(names.map(|name| (name.clone(), is_private(name))));
            context.indirect_call_types.extend(unit.function_pointers.list_call_types());
        }
        for external in units.old.program.externals.values() {
            let name = &external.name;
            let Some(&id) = units.new.externals.get(name) else { continue };
            if old.noreturn_externals.contains(name) != new.noreturn_externals.contains(name) {
                context.returning_externals.insert(name.clone());
            }
            let parameters = Sides {
                old: &external.parameters,
                new: &units.new.program.externals[id].parameters,
            };
            let get_type = |side: Side, index: usize| parameters[side].get(index).map(|(ty, _)| ty);
            let is_wide = |ty: Option<&Type>| {
                matches!(ty.and_then(Type::scalar), Some(Scalar::Int(IntType { bits: 64, .. })))
            };
            let mismatch = (0..parameters.old.len().max(parameters.new.len())).find(|&index| {
                is_wide(get_type(Side::Old, index)) != is_wide(get_type(Side::New, index))
            });
            context.agreed_parameter_counts.extend(mismatch.map(|index| (name.clone(), index)));
        }
        context
    }
}

/// The incomplete structs whose pointers both versions convert to those of just one other struct.
fn find_completions(units: &Sides<Unit<'_>>) -> Sides<BTreeMap<StructId, StructId>> {
    let candidates = units.as_ref().map(|unit| {
        let unique = unit.handle_conversions.iter().filter(|(_, targets)| targets.len() == 1);
        let pairs = unique
            .flat_map(|(&handle, targets)| targets.iter().map(move |&target| (handle, target)));
        let name = |id| unit.records.get_name(id);
        BTreeMap::from_iter(
            pairs.map(|(handle, target)| ((name(handle), name(target)), (handle, target))),
        )
    });
    Sides::from_fn(|side| {
        let shared = candidates[side]
            .iter()
            .filter(|(names, _)| candidates[side.other()].contains_key(names));
        shared.map(|(_, &ids)| ids).collect()
    })
}
