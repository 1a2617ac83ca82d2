//! What the rest of the program can do to one pair, and what the pair takes for granted about it.

use std::collections::BTreeSet;
use std::rc::Rc;

use lockstep_ir::{
    Binding, Builtin, Callee, Change, Extent, External, FunctionId, GlobalId, Liveness, Op, Pair,
    Premise, Purity, Relaxation, Shape, Side, Sides,
};

use super::{Correspondence, Interface, Units};
use super::{allocation, uninitialised};
use crate::escaping::list_addresses;

/// What the rest of the program can do to a global, by either version's text.
pub(super) struct GlobalAccess {
    ids: Sides<Option<GlobalId>>,
    /// Whether other code can name it, or get its address.
    is_reachable: bool,
    /// Whether it is `const` and its initialisers differ, which other code can then observe.
    is_differing_constant: bool,
    is_presumed_constant: bool,
    /// Whether it is a static that nothing writes and no other code can reach. No call leaves
    /// anything in it: where its initialisers differ, that shows in the calls that read it.
    is_private_constant: bool,
    /// If it is a static that changes: the exported functions that access it.
    callbacks: Vec<String>,
}

impl Correspondence {
    /// The access that other code has to each global of `interface`.
    pub(super) fn find_global_accesses(
        &self,
        units: &Units<'_>,
        interface: &Interface,
    ) -> Vec<GlobalAccess> {
        let describe = |&ids: &Sides<Option<GlobalId>>| {
            let present = || Side::BOTH.into_iter().filter_map(|side| Some((side, ids[side]?)));
            let global = |(side, id): (Side, GlobalId)| &units[side].program.globals[id];
            let is_linked = match ids.both() {
                Some(_) => present().all(|entry| global(entry).is_exported),
                None => present().all(|entry| global(entry).initial.is_none()),
            };
            let is_reachable = is_linked
                || present().any(|(side, id)| {
                    units[side].library_globals.contains(&id)
                        || units[side].exposure.reachable.contains(&id)
                });
            let changes = !is_reachable && present().any(|entry| global(entry).written);
            GlobalAccess {
                ids,
                is_reachable,
                is_private_constant: !is_reachable && !changes,
                is_differing_constant: ids
                    .both()
                    .is_some_and(|ids| self.globals.differing.contains(&ids)),
                is_presumed_constant: ids
                    .old
                    .is_some_and(|id| self.globals.is_presumed_constant[id]),
                callbacks: present()
                    .filter(|_| changes)
                    .flat_map(|(side, id)| self.find_accessors(&units[side], side, id))
                    .collect(),
            }
        };
        interface.globals.iter().map(describe).collect()
    }

    /// The changed functions that other code may call through a pointer, and that are none of `entries`.
    /// If `scope` is given, only those whose address that entry or its globals mention.
    pub(super) fn find_changed_callbacks(
        &self,
        units: &Units<'_>,
        entries: &[Sides<FunctionId>],
        scope: Option<(Sides<FunctionId>, &Interface)>,
    ) -> Vec<String> {
        let mut names = BTreeSet::new();
        for side in Side::BOTH {
            let (unit, program) = (&units[side], &units[side].program);
            let mentioned =
                scope.filter(|_| !unit.escaping_functions.is_empty()).map(|(entry, interface)| {
                    let functions = self
                        .called(side, [entry[side]])
                        .into_iter()
                        .map(|id| &program.functions[id]);
                    // A dispatcher mentions every function that it can call.
                    let own = functions
                        .filter(|function| function.origin != lockstep_ir::Origin::Library);
                    let globals = interface
                        .globals
                        .iter()
                        .filter_map(|ids| program.globals[ids[side]?].initial.as_ref());
                    let expressions = own
                        .flat_map(|function| function.expressions())
                        .chain(globals.flatten().map(|cell| &cell.value));
                    BTreeSet::from_iter(expressions.flat_map(list_addresses))
                });
            for &id in &unit.escaping_functions {
                let (name, ids) =
                    (&program.functions[id].name, self.functions.with(side, id).both());
                let is_covered = ids.is_some_and(|ids| {
                    self.changes[ids.old] == Change::Unchanged || entries.contains(&ids)
                });
                let is_mentioned = unit.function_pointers.erased_names.contains(name)
                    || mentioned.as_ref().is_none_or(|addresses| {
                        program
                            .find_function_address(name)
                            .is_some_and(|address| addresses.contains(&address))
                    });
                names.extend((is_mentioned && !is_covered).then(|| name.clone()));
            }
        }
        names.into_iter().collect()
    }

    /// The names of the functions that other code can call, but for `main`, and that can access the global `id`.
    fn find_accessors(
        &self,
        unit: &crate::unit::Unit<'_>,
        side: Side,
        id: GlobalId,
    ) -> Vec<String> {
        let (program, uses) = (&unit.program, &self.uses[side]);
        let is_hidden =
            unit.obscured.contains(&program.globals[id].name) || program.globals[id].escapes;
        let direct =
            uses.ids().filter(|&function| is_hidden || uses[function].globals.contains(&id));
        let accessors = crate::reachability::with_callers(direct, uses).into_iter();
        let is_callable = |id: &FunctionId| {
            program.functions[*id].is_exported || unit.escaping_functions.contains(id)
        };
        let functions = accessors.filter(is_callable).map(|function| &program.functions[function]);
        functions
            .filter(|function| function.name != "main")
            .map(|function| function.name.clone())
            .collect()
    }
}

/// Marks the globals that the pair's external calls share and those that are dead, applies
/// `relaxations`, and lists the premises that are left. `narrowed_inputs` is [`Interface::narrowed_inputs`].
pub(super) fn model_environment(
    pair: &mut Pair,
    accesses: &[GlobalAccess],
    narrowed_inputs: &[usize],
    omits_errno: bool,
    relaxations: &[Relaxation],
) {
    let is_relaxed = |relaxation| relaxations.contains(&relaxation);
    let (mut externals, mut allocates, mut discards_output, mut flushes) =
        (Vec::<External>::new(), false, false, false);
    for (program, function) in pair.reached_functions() {
        for instruction in function.instructions() {
            allocates |= allocation::is_allocation(&instruction.op);
            match instruction.op {
                Op::Call { callee: Callee::External(id), .. } => {
                    let external = &program.externals[id];
                    if externals
                        .iter()
                        .all(|known| known.name != external.name || known.purity != external.purity)
                    {
                        externals.push(external.clone());
                    }
                }
                Op::Call { callee: Callee::Builtin(builtin), .. } => {
                    discards_output |= builtin == Builtin::DiscardOutput;
                    flushes |= builtin == Builtin::Flush;
                }
                _ => {}
            }
        }
    }
    if flushes && !discards_output {
        remove_flushes(pair);
    }
    share_globals(pair, accesses, &externals, is_relaxed(Relaxation::Callbacks));

    let mut premises = Vec::new();
    if allocates && is_relaxed(Relaxation::Allocation) {
        allocation::allow_failure(pair);
    } else if allocates {
        premises.push(Premise::Allocation);
    }
    // This follows `allow_failure`, so that only an allocation that succeeds is filled.
    if is_relaxed(Relaxation::Initialised) {
        uninitialised::fill_with_zeros(pair);
    } else {
        premises.extend(uninitialised::find_premise(pair));
    }
    let presumed = accesses
        .iter()
        .filter(|access| access.is_presumed_constant)
        .filter_map(|access| access.ids.old);
    let names: Vec<_> = presumed.map(|id| pair.programs.old.globals[id].name.clone()).collect();
    premises.extend((!names.is_empty()).then_some(Premise::Globals(names)));
    let arrays = find_arrays(pair);
    if is_relaxed(Relaxation::Arrays) {
        arrays.into_iter().for_each(|(index, _)| relax_array(pair, index));
    } else if !arrays.is_empty() {
        let names =
            arrays.into_iter().map(|(index, extent)| (pair.inputs[index].name.clone(), extent));
        premises.push(Premise::Arrays(names.collect()));
    }
    if !is_relaxed(Relaxation::Callbacks) {
        premises.extend(find_callbacks(pair, accesses, &externals));
    }
    if omits_errno && (!pair.is_main() || externals.iter().any(External::runs_other_code)) {
        premises.push(Premise::Errno);
    }
    let names: Vec<_> =
        narrowed_inputs.iter().map(|&index| pair.inputs[index].name.clone()).collect();
    premises.extend((!names.is_empty()).then_some(Premise::Types(names)));
    pair.premises = premises;
}

/// Text that is never discarded is observed as it is printed, so flushing it changes nothing.
fn remove_flushes(pair: &mut Pair) {
    for side in Side::BOTH {
        let functions = Rc::make_mut(&mut pair.programs[side]).functions.values_mut();
        let instructions = functions
            .flat_map(|function| function.blocks.values_mut())
            .flat_map(|block| &mut block.instructions);
        for instruction in instructions {
            if let Op::Call { callee: Callee::Builtin(Builtin::Flush), result, .. } = instruction.op
            {
                let zero = lockstep_ir::Expr::Int(0.into());
                instruction.op = result
                    .map_or(Op::Evaluate(zero.clone()), |variable| Op::Assign(variable, zero));
            }
        }
    }
}

fn share_globals(
    pair: &mut Pair,
    accesses: &[GlobalAccess],
    externals: &[External],
    has_callbacks: bool,
) {
    let runs_other_code = externals.iter().any(External::runs_other_code);
    let has_observed = externals.iter().any(|external| external.purity == Purity::Observed);
    let is_main = pair.is_main();
    for access in accesses {
        let is_linked = Side::BOTH.into_iter().all(|side| {
            access.ids[side].is_none_or(|id| pair.programs[side].globals[id].is_exported)
        });
        for side in Side::BOTH {
            let Some(id) = access.ids[side] else { continue };
            let global = &mut Rc::make_mut(&mut pair.programs[side]).globals[id];
            global.is_exported &= is_linked && access.is_reachable;
            global.is_shared = access.is_reachable || has_callbacks && !access.callbacks.is_empty();
            if is_main || access.is_private_constant {
                global.liveness = Liveness::Dead;
            }
            if global.is_shared && (runs_other_code || has_observed && global.is_errno()) {
                global.read_only &= !access.is_differing_constant;
                global.written |= !global.read_only;
                global.escapes |= runs_other_code;
            }
        }
    }
}

/// The inputs that are declared as arrays, but for `argv`.
fn find_arrays(pair: &Pair) -> Vec<(usize, Extent)> {
    let extents = pair.inputs.iter().enumerate().filter_map(|(index, input)| {
        match pair.shapes[input.shape] {
            Shape::Pointer(_, extent @ (Extent::Unbounded | Extent::Elements(_))) => {
                Some((index, extent))
            }
            _ => None,
        }
    });
    extents.filter(|_| !pair.is_main()).collect()
}

fn relax_array(pair: &mut Pair, index: usize) {
    let input = &pair.inputs[index];
    if let Shape::Pointer(_, extent) = &mut pair.shapes[input.shape] {
        *extent = Extent::Unknown;
    }
    for side in Side::BOTH {
        if let Some(Binding::Parameter(position)) = input.binding[side] {
            let entry = &mut Rc::make_mut(&mut pair.programs[side]).functions[pair.entry[side]];
            entry.parameters[position].extent = Extent::Unknown;
        }
    }
}

fn find_callbacks(
    pair: &Pair,
    accesses: &[GlobalAccess],
    externals: &[External],
) -> Option<Premise> {
    let callers = externals.iter().filter(|external| external.runs_other_code());
    let externals: Vec<_> = callers.map(|external| external.name.clone()).collect();
    let names: BTreeSet<_> = accesses.iter().flat_map(|access| &access.callbacks).collect();
    let mut callbacks: Vec<_> = names.into_iter().cloned().collect();
    // Re-entry is the least likely of them.
    callbacks.sort_by_key(|name| *name == pair.entry_function(Side::Old).name);
    (!externals.is_empty() && !callbacks.is_empty())
        .then_some(Premise::Callbacks { externals, callbacks })
}
