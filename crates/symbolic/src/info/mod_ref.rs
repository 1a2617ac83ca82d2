//! The footprint of some code, in terms of the objects that both versions share.

use std::collections::BTreeMap;

use lockstep_ir::footprint::{self, Footprint};
use lockstep_ir::{Block, Callee, Function, FunctionId, Op, Pair, Side, Sides};

use super::{GlobalKind, ProgramInfo, Storage};
use crate::ids::GlobalKey;

/// The most that some code can do to an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    Read,
    Write,
    /// Begin or end its life.
    Renew,
}

/// What some code can touch, together with its callees.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct ModRefSummary {
    pub(crate) footprint: Footprint,
    /// The globals that it or its counterpart can use.
    pub(crate) globals: BTreeMap<GlobalKey, Use>,
    /// Whether it can do something that has no description in terms of what it is passed and what
    /// it names, so that even an uninterpreted function of those does not stand for it.
    pub(crate) accesses_unknown_memory: bool,
    /// Whether it or its counterpart can exchange a pointer with an external function.
    pub(crate) shares_memory: bool,
}

impl ModRefSummary {
    /// What it can do to an object that it reaches through a pointer.
    pub(crate) fn get_indirect_use(&self) -> Use {
        match self.footprint {
            Footprint { frees: true, .. } => Use::Renew,
            Footprint { writes_indirectly: true, .. } => Use::Write,
            _ => Use::Read,
        }
    }

    fn add_globals(&mut self, globals: impl IntoIterator<Item = (GlobalKey, Use)>) {
        for (key, usage) in globals {
            let known = self.globals.entry(key).or_insert(usage);
            *known = usage.max(*known);
        }
    }
}

impl ProgramInfo {
    /// What some blocks of `function` can touch.
    pub(crate) fn compute_mod_ref<'a>(
        &self,
        pair: &Pair,
        side: Side,
        function: &Function,
        blocks: impl Iterator<Item = &'a Block> + Clone,
    ) -> ModRefSummary {
        let footprint = Footprint::of_blocks(
            &pair.programs[side],
            &self.versions[side].footprints,
            function,
            blocks.clone(),
        );
        let callees =
            blocks.flat_map(|block| &block.instructions).filter_map(
                |instruction| match instruction.op {
                    Op::Call { callee: Callee::Defined(id), .. } => Some(id),
                    _ => None,
                },
            );
        self.convert_footprint(side, footprint, callees)
    }

    /// Callees come first, so one round resolves everything but recursion and counterparts' globals.
    pub(super) fn compute_mod_refs(&mut self, pair: &Pair) {
        let mut counterparts = Sides::<BTreeMap<_, _>>::default();
        for ids in pair.functions.iter().filter_map(|matched| matched.ids.both()) {
            counterparts.old.insert(ids.old, ids.new);
            counterparts.new.insert(ids.new, ids.old);
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for side in Side::BOTH {
                for id in self.versions[side].functions.clone() {
                    let (function, version) =
                        (&pair.programs[side].functions[id], &self.versions[side]);
                    let mut mod_ref = self.convert_footprint(
                        side,
                        version.footprints[id].clone(),
                        footprint::callees(function),
                    );
                    let stored_locals = function
                        .locals
                        .ids()
                        .filter_map(|local| version.stored_locals.get(&(id, local)));
                    mod_ref.add_globals(stored_locals.map(|&key| (key, Use::Renew)));
                    if let Some(&counterpart) = counterparts[side].get(&id) {
                        let theirs = &self.versions[side.other()].mod_refs[counterpart];
                        let globals = theirs.globals.iter().map(|(&key, &usage)| (key, usage));
                        mod_ref
                            .add_globals(globals.filter(|&(key, _)| self.globals[key].is_in(side)));
                        mod_ref.shares_memory |= theirs.shares_memory;
                    }
                    has_changed |= mod_ref != self.versions[side].mod_refs[id];
                    self.versions[side].mod_refs[id] = mod_ref;
                }
            }
        }
    }

    fn convert_footprint(
        &self,
        side: Side,
        footprint: Footprint,
        callees: impl Iterator<Item = FunctionId>,
    ) -> ModRefSummary {
        let version = &self.versions[side];
        let named =
            footprint.globals.iter().filter_map(|id| match version.storage_by_global.get(id)? {
                Storage::Variable(key) => Some((
                    *key,
                    if footprint.written_globals.contains(id) { Use::Write } else { Use::Read },
                )),
                Storage::Constant(_) => None,
            });
        let loads_pointers = footprint.loads_pointers || footprint.gets_pointers;
        let mut mod_ref = ModRefSummary {
            globals: named.collect(),
            // A stored pointer may have no code, and an allocation no slot.
            accesses_unknown_memory: footprint.stores_pointers
                || footprint.allocates
                || footprint.has_dynamic_format
                || footprint.reads_unnamed_memory && !self.memory_is_fixed
                || loads_pointers
                    && (self.encodings.is_empty()
                        || footprint.shares_pointers && !self.has_external_pointers),
            shares_memory: footprint.shares_pointers,
            footprint,
        };
        for callee in callees {
            mod_ref.add_globals(
                version.mod_refs[callee].globals.iter().map(|(&key, &usage)| (key, usage)),
            );
            mod_ref.shares_memory |= version.mod_refs[callee].shares_memory;
        }
        let (footprint, indirect_use) = (&mod_ref.footprint, mod_ref.get_indirect_use());
        let reaches_stored = loads_pointers
            || footprint.stores_pointers
            || footprint.runs_other_code
            || footprint.shares_pointers && self.has_external_pointers;
        let get_use = |key| match self.globals[key].kind {
            GlobalKind::Heap if footprint.allocates => Some(Use::Renew),
            _ if footprint.runs_other_code && self.globals[key].is_shared => Some(indirect_use),
            _ if !self.stored_objects.contains(&key) || !self.globals[key].is_in(side) => None,
            _ if !reaches_stored && !mod_ref.globals.contains_key(&key) => None,
            GlobalKind::Heap | GlobalKind::Parameter(_) => Some(indirect_use),
            _ => Some(indirect_use.min(Use::Write)),
        };
        let reached: Vec<_> =
            self.globals.ids().filter_map(|key| Some((key, get_use(key)?))).collect();
        mod_ref.add_globals(reached);
        mod_ref
    }
}
