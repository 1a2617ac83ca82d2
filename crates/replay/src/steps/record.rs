//! Observes both runs, and keeps the state at each statement for as long as that stays cheap.
//!
//! A value that has not changed since it was last read is shared, so a long run of a small
//! program takes little memory. The end of a run is always kept.

use std::collections::BTreeMap;
use std::rc::Rc;

use lockstep_interpreter::{Agreement, Event, Observed, ObservedEvents, Observer, Runner, State};
use lockstep_ir::{
    Extent, FunctionId, GlobalId, LocalId, Location, Origin, Pair, Role, Side, Sides, Table,
    VariableId, footprint,
};
use lockstep_report::Storage;

use super::correspondence::Correspondence;
use crate::source::{is_in_scope, start_of};

/// The most steps of one run that are kept, and the most scalars that are kept for them.
const MAX_STEP_COUNT: usize = 50_000;
const MAX_RETAINED_SCALARS: usize = 300_000;

/// How much of a run is recorded.
#[derive(Clone, Copy)]
pub(super) struct RecordingLimits {
    /// The most locals, objects and globals that a step holds, of each.
    pub(super) max_name_count: usize,
    /// The most scalars that are read.
    pub(super) max_read_count: usize,
}

lockstep_ir::ids! {
    /// Something with a name, in one version.
    pub(super) SlotId;
}

pub(super) struct Slot {
    pub(super) name: String,
    /// The name of its counterpart's slot too.
    pub(super) key: String,
    pub(super) storage: Storage,
    /// For an input object, what its pointer's declaration promises.
    pub(super) extent: Option<Extent>,
    pub(super) global: Option<GlobalId>,
    latest: Option<Rc<Observed>>,
}

/// The state before one statement, or at the end.
pub(super) struct Snapshot {
    pub(super) number: u32,
    pub(super) function: FunctionId,
    pub(super) location: Location,
    pub(super) depth: u32,
    pub(super) values: Vec<(SlotId, Rc<Observed>)>,
    pub(super) printed: Mark,
    pub(super) is_end: bool,
}

/// A location in a trace: the events before the last, and how much of that one. A call counts as 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mark {
    pub(super) event: usize,
    pub(super) length: usize,
}

/// The last call of one version's entry.
pub(super) struct Recording<'p> {
    pair: &'p Pair,
    side: Side,
    correspondence: &'p Correspondence,
    limits: RecordingLimits,
    pub(super) slots: Table<SlotId, Slot>,
    pub(super) snapshots: Vec<Snapshot>,
    /// The number of the first step to keep.
    first: u32,
    count: u32,
    pub(super) read_count: usize,
    retained: usize,
    /// The user's function that ran last, and its depth.
    caller: (FunctionId, u32),
    locals: BTreeMap<FunctionId, Rc<[Local]>>,
    objects: BTreeMap<String, SlotId>,
    globals: Rc<[(SlotId, GlobalId)]>,
}

struct Local {
    slot: SlotId,
    storage_location: StorageLocation,
    scope: Location,
}

#[derive(Clone, Copy)]
enum StorageLocation {
    Variable(VariableId),
    /// A `T &x`, which the user sees as what it points at.
    Reference(VariableId),
    Memory(LocalId),
}

pub(super) struct Recorder<'p>(pub(super) Sides<Recording<'p>>);

impl Observer for Recorder<'_> {
    fn watches(&self) -> ObservedEvents {
        ObservedEvents::Steps
    }

    fn statement(&mut self, state: &State<'_>) {
        self.0[state.side].see(state, false);
    }

    fn end(&mut self, state: &State<'_>) {
        self.0[state.side].see(state, true);
    }
}

impl<'p> Recording<'p> {
    pub(super) fn new(
        runner: &Runner<'p>,
        side: Side,
        correspondence: &'p Correspondence,
        limits: RecordingLimits,
    ) -> Self {
        let pair = runner.pair();
        let program = &pair.programs[side];
        let mut slots = Table::default();
        let reached = &footprint::of_functions(program)[pair.entry[side]];
        let mut ids: Vec<_> = reached.globals.iter().copied().collect();
        ids.extend(
            pair.shared_globals
                .iter()
                .map(|ids| ids[side])
                .filter(|id| !reached.globals.contains(id)),
        );
        ids.retain(|&id| !program.globals[id].read_only || program.globals[id].initial.is_none());
        ids.retain(|&id| !program.globals[id].is_input_state());
        ids.sort_by_key(|id| !reached.written_globals.contains(id));
        let globals = ids.into_iter().take(limits.max_name_count).map(|id| {
            let name = runner.global_name(side, id).unwrap_or(&program.globals[id].name);
            (slots.push(Slot { global: Some(id), ..Slot::new(name, name, Storage::Global) }), id)
        });
        Self {
            pair,
            side,
            correspondence,
            limits,
            globals: globals.collect(),
            slots,
            snapshots: Vec::new(),
            first: 0,
            count: 0,
            read_count: 0,
            retained: 0,
            caller: (pair.entry[side], 0),
            locals: BTreeMap::new(),
            objects: BTreeMap::new(),
        }
    }

    /// Hands over the snapshots, and prepares for a run of which those from `first` on are kept.
    pub(super) fn restart(&mut self, first: u32) -> Vec<Snapshot> {
        (self.first, self.count, self.read_count, self.retained) = (first, 0, 0, 0);
        std::mem::take(&mut self.snapshots)
    }

    /// Gives a run that never reached the entry its one step, at the entry's first line.
    pub(super) fn never_started(&mut self) {
        let entry_location = self.pair.entry_function(self.side).location;
        self.snapshots = vec![Snapshot {
            number: 0,
            function: self.pair.entry[self.side],
            location: Location {
                end_line: entry_location.line,
                end_column: entry_location.column,
                ..entry_location
            },
            depth: 0,
            values: Vec::new(),
            printed: Mark::default(),
            is_end: true,
        }];
    }

    fn see(&mut self, state: &State<'_>, is_end: bool) {
        let origin = self.pair.programs[self.side].functions[state.function].origin;
        let has_ended = self.snapshots.last().is_some_and(|last| last.is_end);
        if origin == Origin::Source {
            if has_ended {
                self.restart(self.first);
            }
            self.caller = (state.function, state.depth as u32);
        } else if origin == Origin::Assumption || !is_end || has_ended || self.count == 0 {
            return;
        }
        let has_capacity = self.snapshots.len() < MAX_STEP_COUNT
            && self.read_count < self.limits.max_read_count
            && self.retained < MAX_RETAINED_SCALARS;
        if is_end || has_capacity && self.count >= self.first {
            let snapshot = Snapshot {
                number: self.count,
                function: self.caller.0,
                location: state.location,
                depth: self.caller.1,
                values: self.values(state, origin == Origin::Source),
                printed: Mark::end_of(state.trace),
                is_end,
            };
            self.snapshots.push(snapshot);
        }
        self.count += 1;
    }

    fn values(&mut self, state: &State<'_>, has_locals: bool) -> Vec<(SlotId, Rc<Observed>)> {
        let (mut values, max_name_count) = (Vec::<(SlotId, _)>::new(), self.limits.max_name_count);
        let locals = if has_locals { self.locals_of(state.function) } else { Rc::default() };
        let variables = self.pair.programs[self.side].functions[state.function].variables.len();
        for local in locals
            .iter()
            .filter(|local| is_in_scope(local.scope, state.location))
            .take(max_name_count)
        {
            let value = match local.storage_location {
                StorageLocation::Variable(id) => state.variable(id),
                StorageLocation::Reference(id) => state.referent(id),
                StorageLocation::Memory(id) => state.local(id),
            };
            // An inner declaration hides an outer one.
            values.retain(|(outer, _)| self.slots[*outer].name != self.slots[local.slot].name);
            values.push(self.record_value(local.slot, value));
            self.read_count += variables / 32;
        }
        for (name, extent, value) in state.input_objects().take(max_name_count) {
            let slot = *self.objects.entry(name.to_owned()).or_insert_with(|| {
                self.slots
                    .push(Slot { extent: Some(extent), ..Slot::new(name, name, Storage::Memory) })
            });
            values.push(self.record_value(slot, value));
        }
        for &(slot, id) in Rc::clone(&self.globals).iter() {
            values.push(self.record_value(slot, state.global(id)));
        }
        self.read_count += 4 + (locals.len() + values.len() * values.len()) / 32;
        values
    }

    fn record_value(&mut self, slot: SlotId, value: Observed) -> (SlotId, Rc<Observed>) {
        let (size, latest) = (size_of(&value), &mut self.slots[slot].latest);
        self.read_count += size;
        match latest {
            Some(latest) if Agreement::of(latest, &value) == Agreement::Same => {
                (slot, Rc::clone(latest))
            }
            _ => {
                self.retained += size;
                (slot, Rc::clone(latest.insert(Rc::new(value))))
            }
        }
    }

    /// A function's named locals, in the order of their declarations.
    fn locals_of(&mut self, id: FunctionId) -> Rc<[Local]> {
        let (pair, side) = (self.pair, self.side);
        let function = &pair.programs[side].functions[id];
        let make = || {
            let variables = function.variables.iter().filter_map(|(id, variable)| {
                let Role::Named { scope, .. } = variable.role else { return None };
                let mut parameters = function.parameters.iter();
                let is_reference = parameters.any(|parameter| {
                    parameter.variable == id && parameter.extent == Extent::Reference
                });
                let storage_location = if is_reference {
                    StorageLocation::Reference(id)
                } else {
                    StorageLocation::Variable(id)
                };
                Some((&variable.name, storage_location, scope))
            });
            let objects = function.locals.iter();
            let objects = objects.filter_map(|(id, local)| {
                Some((local.name.as_ref()?, StorageLocation::Memory(id), local.scope))
            });
            let mut named: Vec<_> = variables.chain(objects).collect();
            named.sort_by_key(|&(_, _, scope)| start_of(scope));
            let local = |(name, storage_location, scope): (&String, _, _)| {
                let key = self.correspondence.get_key(side, id, name);
                Local {
                    slot: self.slots.push(Slot::new(name, key, Storage::Local)),
                    storage_location,
                    scope,
                }
            };
            named.into_iter().map(local).collect()
        };
        Rc::clone(self.locals.entry(id).or_insert_with(make))
    }
}

impl Slot {
    fn new(name: &str, key: &str, storage: Storage) -> Self {
        Self {
            name: name.to_owned(),
            key: key.to_owned(),
            storage,
            extent: None,
            global: None,
            latest: None,
        }
    }
}

impl Mark {
    pub(super) fn end_of(trace: &[Event]) -> Self {
        let mark = |last| Self { event: trace.len() - 1, length: length_of(last) };
        trace.last().map_or_else(Self::default, mark)
    }
}

pub(super) fn length_of(event: &Event) -> usize {
    match event {
        Event::Text(_, text) => text.len(),
        Event::Call(..) => 1,
    }
}

/// Roughly the scalars in a value.
fn size_of(value: &Observed) -> usize {
    1 + match value {
        Observed::PointerTo(inner) | Observed::Doubtful(inner) => size_of(inner),
        Observed::Text(text) => text.len() / 4,
        Observed::Elements(elements) => elements.cells.values().map(size_of).sum(),
        Observed::Fields(fields) => fields.iter().map(|(_, field)| size_of(field)).sum(),
        _ => 0,
    }
}
