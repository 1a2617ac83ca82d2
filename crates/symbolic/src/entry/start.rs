//! The state from which both versions of an entry start, over one set of input variables.
//!
//! Objects that both versions have come first in both frames, under the same numbers. Each pointer
//! input has an object of its own, since inputs that overlap are excluded.

use std::collections::BTreeMap;
use std::rc::Rc;

use lockstep_ir::{Binding, Liveness, Pair, Side, Sides};
use lockstep_solver::Term;

use super::agreement::Observations;
use super::cell::{Cell, Name};
use crate::Symbolic;
use crate::info::{GlobalKind, Storage, VariableGlobal};
use crate::memory::layout::{Layout, Leaf, Length, PartKind};
use crate::state::{FrameObject, Owner, State, Target, Value};

/// The inputs of an entry as variables, and each version's state over them.
#[derive(Clone)]
pub struct Start {
    /// What each input variable stands for.
    pub cells: BTreeMap<Term, Cell>,
    /// For each array of a pool: the name of the pool's type, and the leaf that the array holds.
    pub(crate) pooled: BTreeMap<Term, (Rc<str>, Leaf)>,
    /// The number of selectors in the codes of the pointers to each type.
    pub(crate) selector_counts: BTreeMap<Rc<str>, u64>,
    /// The frame indices of the heap slots.
    pub(crate) heap: Vec<usize>,
    pub(crate) pair: Rc<Pair>,
    /// Whether either version may add to the trace.
    pub(crate) has_trace: bool,
    /// Whether every fault is the misuse of a pointer of the input.
    pub(crate) faults_only_by_misuse: bool,
    pub(crate) frames: Sides<Vec<FrameObject>>,
    pub(crate) states: Sides<State>,
    pub(crate) arguments: Sides<Vec<Value>>,
    /// The objects whose final contents are compared, with their names.
    pub(crate) observed: Vec<(Sides<Target>, Name)>,
    /// The objects that receive a struct result.
    pub(crate) results: Sides<Option<usize>>,
    /// The globals that a call starts with and leaves to the next, though they are no inputs.
    pub(super) persistent_objects: Vec<Sides<Option<usize>>>,
}

impl Start {
    /// The start of a first call. `pair` may be any entry into the versions that `symbolic` holds.
    /// An error says why the inputs cannot be modelled.
    pub fn new(symbolic: &mut Symbolic<'_>, pair: Rc<Pair>) -> Result<Self, String> {
        if symbolic.program_info.padding_matters {
            return Err(
                "the code may set and then look at the padding of a struct, which is not modelled"
                    .into(),
            );
        }
        let mut start = Self {
            cells: BTreeMap::new(),
            pooled: BTreeMap::new(),
            selector_counts: symbolic
                .program_info
                .encodings
                .iter()
                .map(|(name, encoding)| (Rc::clone(name), encoding.count_selectors()))
                .collect(),
            heap: Vec::new(),
            frames: Sides::default(),
            states: Sides::from_fn(|_| State::new(Vec::new())),
            arguments: Sides::from_fn(|side| {
                vec![Value::ZERO; pair.entry_function(side).parameters.len()]
            }),
            observed: Vec::new(),
            results: Sides::default(),
            persistent_objects: Vec::new(),
            has_trace: Side::BOTH.into_iter().any(|side| {
                symbolic.program_info.versions[side].mod_refs[pair.entry[side]].footprint.traces
            }),
            faults_only_by_misuse: lockstep_semantics::faults_only_by_misuse(&pair),
            pair: Rc::clone(&pair),
        };
        // First what both versions have, so that it gets the same numbers.
        start.add_unnamed_globals(symbolic);
        for shared in [true, false] {
            for (index, input) in pair.inputs.iter().enumerate() {
                let positions = input.binding.map(|binding| match binding {
                    Some(Binding::Parameter(position)) => Some(position),
                    _ => None,
                });
                if shared && positions != Sides::default() {
                    start.add_parameter(symbolic, index, positions)?;
                }
            }
            for key in symbolic.program_info.globals.ids() {
                let ids = symbolic.program_info.globals[key].ids;
                if ids.both().is_some() == shared && ids != Sides::default() {
                    start.add_global(symbolic, key)?;
                }
            }
        }
        for ids in
            pair.shared_globals.iter().filter(|&&ids| pair.get_liveness(ids) != Liveness::Dead)
        {
            let storage_by_global = Sides::from_fn(|side| {
                symbolic.program_info.versions[side].storage_by_global[&ids[side]]
            });
            if let (Storage::Constant(old), Storage::Constant(new)) =
                (storage_by_global.old, storage_by_global.new)
            {
                let name =
                    Name { text: pair.programs.old.globals[ids.old].name.clone(), extent: None };
                start.observed.push((Sides { old, new }.map(Target::Constant), name));
            }
        }
        for side in Side::BOTH {
            let function = pair.entry_function(side);
            if let (Some(_), Some(ty)) = (function.result_pointer, &function.result) {
                let layout = Rc::new(Layout::of_variable(&pair.programs[side], ty, Length::NoEnd));
                let parts = symbolic.theory.blank(&layout, Term::FALSE);
                let index = start.add_object(side, Owner::Caller, layout, parts);
                start.arguments[side]
                    .push(Target::Frame(index).pointer(&mut symbolic.theory.terms));
                start.results[side] = Some(index);
            }
        }
        Ok(start)
    }

    /// The start of any later call, given that the globals that both versions have are equal.
    pub fn after_any_calls(mut self, symbolic: &mut Symbolic<'_>) -> Result<Self, String> {
        for objects in self.persistent_objects.clone() {
            let members = || Side::BOTH.into_iter().filter_map(|side| Some((side, objects[side]?)));
            let layouts =
                Sides::from_fn(|side| Some(Rc::clone(&self.frames[side][objects[side]?].layout)));
            let layout = common_layout(symbolic, layouts, "a global")?;
            let mut globals = symbolic.program_info.globals.values();
            if layout.holds_pointers()
                && globals.any(|global| {
                    global.kind.is_allocated() || matches!(global.kind, GlobalKind::Parameter(_))
                })
            {
                return Err("a global may point at an object of an earlier call".into());
            }
            let variable = |part| {
                let (sort, range) = layout.kind_of(part);
                symbolic.theory.terms.variable("earlier", sort, range.to_exact())
            };
            let mut parts: Vec<_> = layout.parts().map(variable).collect();
            let usual = symbolic.theory.blank(&layout, Term::TRUE);
            for (side, index) in members() {
                let Owner::Global(key) = self.frames[side][index].owner else { continue };
                let VariableGlobal { ids, may_be_unset, .. } = symbolic.program_info.globals[key];
                if ids[side].is_some_and(|id| !self.pair.programs[side].globals[id].written) {
                    continue;
                }
                for (part, kind) in layout.parts().enumerate() {
                    if !matches!(
                        (kind, may_be_unset),
                        (PartKind::Value(..), _) | (PartKind::Written, true)
                    ) {
                        parts[part] = usual[part];
                    }
                }
                self.states[side].memory[index] = Rc::new(parts.clone());
            }
        }
        Ok(self)
    }

    /// The start of the call that follows `earlier`, a run from a start of the same pair.
    pub fn after(mut self, earlier: &Observations) -> Self {
        for (objects, side) in self
            .persistent_objects
            .iter()
            .flat_map(|objects| Side::BOTH.map(|side| (objects, side)))
        {
            if let Some(index) = objects[side] {
                self.states[side].memory[index] = Rc::clone(&earlier.finals[side].memory[index]);
            }
        }
        self
    }
}

/// The layout of an input that both versions must divide alike. `what` names it for the error.
pub(super) fn common_layout(
    symbolic: &Symbolic<'_>,
    layouts: Sides<Option<Rc<Layout>>>,
    what: &str,
) -> Result<Rc<Layout>, String> {
    let same_target = |old: &Layout, new: &Layout| {
        symbolic.program_info.encodings.is_empty() || old.leaves == new.leaves
    };
    match (layouts.old, layouts.new) {
        (Some(old), Some(new)) if old.has_same_cells(&new) && same_target(&old, &new) => Ok(old),
        (Some(only), None) | (None, Some(only)) => Ok(only),
        _ => Err(format!("the two versions lay out {what} differently")),
    }
}
