//! What exists at a pair of locations: the slots that matter there, and which of them correspond.

use std::collections::BTreeMap;

use lockstep_guarded::{Frame, NodeId};
use lockstep_ir::{
    GlobalId, IntType, LocalId, Location, Role, Scalar, Side, Sides, Type, VariableId,
};
use lockstep_report::PointVariable;
use lockstep_substate::{JoinPrecision, Kind, Slot};

use crate::layout::Bounds;
use crate::product::{ExitKind, Joint, ProgramLocation};
use crate::transfer::Machine;

const MEMORY: JoinPrecision = JoinPrecision::Relations(Kind::Memory { initialised: false });

/// The slots at a pair of locations.
#[derive(Default)]
pub(crate) struct Scope {
    /// What a join keeps of each slot.
    pub(crate) precisions: Vec<JoinPrecision>,
    /// What the user can name in the running functions, and in both versions.
    pub(crate) matched: Vec<Matched>,
    /// What has no counterpart by name.
    pub(crate) unmatched: Sides<Vec<NamedVariable>>,
    /// The matched slots that may still be read, callers' too.
    pub(super) compared: Vec<Sides<Slot>>,
    /// The other variables that may still be read.
    pub(super) others: Sides<Vec<Slot>>,
    pub(super) pointers: Vec<Slot>,
    /// The integer variables that are never computed, only set or copied.
    pub(super) flags: Vec<Slot>,
}

pub(crate) type Matched = Sides<NamedVariable>;

/// Something with a name.
#[derive(Clone)]
pub(crate) struct NamedVariable {
    pub(crate) name: String,
    pub(crate) slot: Slot,
    /// Its type, if the slot holds an object that is one scalar.
    pub(crate) cell: Option<Scalar>,
    /// Its type, if it is a local array or struct.
    pub(crate) aggregate: Option<Type>,
    /// The slot that is 1 while it has a value, if it may be read without one.
    pub(crate) flag: Option<Slot>,
    pub(crate) view: View,
}

/// Where a run shows a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum View {
    Variable(VariableId),
    Local(LocalId),
    Global(GlobalId),
    Result,
    Trace,
    /// Memory behind a parameter, which a run shows only at its end.
    Argument,
}

impl Scope {
    pub(super) fn at(
        machine: &Machine<'_, '_, '_>,
        joint: Joint,
        renames: &[(String, String)],
    ) -> Self {
        let (layout, product) = (&machine.layout, machine.product);
        machine.terms.budget.consume_steps(20 + 6 * layout.slot_count as u64).ok();
        let mut scope =
            Self { precisions: vec![JoinPrecision::Nothing; layout.slot_count], ..Self::default() };
        for &(slot, kind) in &layout.constants {
            scope.precisions[slot.0] = if kind == Kind::BOOLEAN {
                JoinPrecision::Equalities(kind)
            } else {
                JoinPrecision::Relations(kind)
            };
        }
        let frames = Sides::from_fn(|side| {
            scope.precisions[layout.overflowed(side).0] = JoinPrecision::Equalities(Kind::BOOLEAN);
            let stack =
                joint[side].node().into_iter().flat_map(|node| product.graphs[side].stack(node));
            let mut frames: Vec<_> =
                stack.map(|node| scope.add_frame(machine, side, node)).collect();
            frames.reverse();
            frames
        });
        scope.match_frames(frames, renames);
        scope.add_outcome(machine, joint);
        scope
    }

    /// Keeps a frame's slots, and gives what the user can name in it. Inner names come last.
    fn add_frame(
        &mut self,
        machine: &Machine<'_, '_, '_>,
        side: Side,
        id: NodeId,
    ) -> Vec<NamedVariable> {
        let graph = &machine.product.graphs[side];
        let (node, frame, layout) = (&graph.nodes[id], graph.frame_of(id), &machine.layout);
        let Frame { function, .. } = frame;
        let computed = &machine.product.callees.computed[side][frame.id];
        let (mut named_variable, mut flags) = (Vec::new(), BTreeMap::new());
        for (id, variable) in function.variables.iter() {
            if let Role::SetFlag(of) = variable.role {
                flags.insert(of, layout.variable(side, frame.variable(id)));
            }
        }
        for (id, variable) in function.variables.iter() {
            let slot = layout.variable(side, frame.variable(id));
            let (kind, is_live) =
                (machine.terms.kind_of(variable.ty), node.live.binary_search(&id).is_ok());
            if is_live {
                self.precisions[slot.0] = JoinPrecision::Relations(kind);
                self.others[side].push(slot);
                match variable.ty {
                    Scalar::Pointer => self.pointers.push(slot),
                    Scalar::Int(_) if !computed[id] => self.flags.push(slot),
                    _ => {}
                }
            }
            if let Role::Named { ty, scope } = &variable.role
                && ty.scalar().is_some()
                && encloses(*scope, node.location)
            {
                if !is_live {
                    self.precisions[slot.0] = JoinPrecision::Equalities(kind);
                }
                named_variable.push((
                    *scope,
                    NamedVariable {
                        name: variable.name.clone(),
                        slot,
                        cell: None,
                        aggregate: None,
                        flag: flags.get(&id).copied(),
                        view: View::Variable(id),
                    },
                ));
            }
        }
        for (id, local) in function.locals.iter() {
            let slot = layout.local(side, frame.local(id));
            self.precisions[slot.0] = MEMORY;
            self.precisions[layout.local_size(side, frame.local(id)).0] =
                JoinPrecision::Relations(Kind::Int(None));
            if let Some(name) = local.name.clone().filter(|_| encloses(local.scope, node.location))
            {
                let (cell, flag) = (local.ty.scalar(), None);
                let aggregate = cell.is_none().then(|| local.ty.clone());
                named_variable.push((
                    local.scope,
                    NamedVariable { name, slot, cell, aggregate, flag, view: View::Local(id) },
                ));
            }
        }
        named_variable.sort_by_key(|entry| entry.0);
        named_variable.into_iter().map(|entry| entry.1).collect()
    }

    /// Matches names between the frames at each depth.
    fn match_frames(
        &mut self,
        frames: Sides<Vec<Vec<NamedVariable>>>,
        renames: &[(String, String)],
    ) {
        let innermost = frames.as_ref().map(|frames| frames.len().checked_sub(1));
        self.unmatched = frames.as_ref().map(|frames| frames.last().cloned().unwrap_or_default());
        for (depth, (old, new)) in frames.old.into_iter().zip(frames.new).enumerate() {
            let mut counterparts: BTreeMap<_, _> =
                new.into_iter().map(|variable| (variable.name.clone(), variable)).collect();
            let mut matched = Vec::new();
            // Names that the user has matched take their counterparts first.
            for is_renamed in [true, false] {
                for old in old.iter().rev() {
                    let renamed =
                        renames.iter().find(|rename| rename.0 == old.name).map(|rename| &rename.1);
                    let name = if is_renamed { renamed } else { Some(&old.name) };
                    let is_free = !matched.iter().any(|pair: &Matched| pair.old.name == old.name);
                    if let Some(new) =
                        name.filter(|_| is_free).and_then(|name| counterparts.remove(name))
                    {
                        matched.push(Sides { old: old.clone(), new });
                    }
                }
            }
            matched.sort_by_key(|pair| pair.old.slot);
            let is_read =
                |slot: Slot| matches!(self.precisions[slot.0], JoinPrecision::Relations(_));
            let slots =
                matched.iter().map(|pair| pair.as_ref().map(|named_variable| named_variable.slot));
            self.compared.extend(slots.filter(|slots| is_read(slots.old) && is_read(slots.new)));
            if innermost == Sides::from_fn(|_| Some(depth)) {
                self.matched = matched;
            }
        }
        for side in Side::BOTH {
            self.others[side]
                .retain(|&slot| !self.compared.iter().any(|slots| slots[side] == slot));
            self.unmatched[side].retain(|named_variable| {
                !self.matched.iter().any(|pair| pair[side].name == named_variable.name)
            });
        }
    }

    /// Adds the results, the outer objects and the trace. A fault makes all of them irrelevant.
    fn add_outcome(&mut self, machine: &Machine<'_, '_, '_>, joint: Joint) {
        let (layout, product) = (&machine.layout, machine.product);
        let matters = joint.map(|location| location.exit_kind().is_none_or(ExitKind::is_normal));
        for side in Side::BOTH.into_iter().filter(|&side| matters[side]) {
            self.precisions[layout.trace(side).0] = JoinPrecision::Relations(Kind::Other);
            layout
                .objects
                .iter()
                .for_each(|object| self.precisions[object.contents[side].0] = MEMORY);
            let pool = layout.pool(side);
            (self.precisions[pool.contents.0], self.precisions[pool.lives.0]) = (MEMORY, MEMORY);
            self.precisions[pool.newest.0] = JoinPrecision::Relations(Kind::Other);
            for number in layout.allocations.clone() {
                self.precisions[layout.local(side, number).0] = MEMORY;
                self.precisions[layout.local_size(side, number).0] =
                    JoinPrecision::Relations(Kind::Int(None));
            }
            let result = match joint[side] {
                ProgramLocation::Ended(ExitKind::Exits) => Some(Scalar::Int(IntType::INT)),
                ProgramLocation::Ended(_) => product.graphs[side]
                    .root()
                    .function
                    .result
                    .as_ref()
                    .map(|ty| ty.scalar().unwrap_or(Scalar::Pointer)),
                ProgramLocation::At(_) => None,
            };
            if let Some(ty) = result {
                self.precisions[layout.result(side).0] =
                    JoinPrecision::Relations(machine.terms.kind_of(ty));
                self.pointers.extend((ty == Scalar::Pointer).then_some(layout.result(side)));
            }
        }
        if !(matters.old && matters.new) {
            return;
        }
        let footprints = Sides::from_fn(|side| {
            &product.callees.footprints[side][product.graphs[side].root().id]
        });
        let mut add =
            |name: &str, slots: Sides<Slot>, cell, views: Sides<View>, is_displayed: bool| {
                self.compared.push(slots);
                let matched = self.matched.iter().flat_map(|pair| [&pair.old, &pair.new]);
                let is_hidden = matched
                    .chain(&self.unmatched.old)
                    .chain(&self.unmatched.new)
                    .any(|variable| variable.name == name);
                if is_displayed && !is_hidden {
                    self.matched.push(Sides::from_fn(|side| NamedVariable {
                        name: name.into(),
                        slot: slots[side],
                        cell,
                        aggregate: None,
                        flag: None,
                        view: views[side],
                    }));
                }
            };
        let results = Sides::from_fn(|side| layout.result(side));
        if let Some(exit_kinds) = joint.map(ProgramLocation::exit_kind).both() {
            let is_scalar = product.graphs.old.root().function.result_pointer.is_none();
            let same_exit_kind = exit_kinds.old == exit_kinds.new || product.pair.is_main();
            add(
                PointVariable::RESULT_NAME,
                results,
                None,
                Sides::from_fn(|_| View::Result),
                is_scalar && same_exit_kind,
            );
        }
        for object in layout.objects.iter().filter(|object| object.is_compared) {
            let is_used = Side::BOTH.into_iter().any(|side| match object.global[side] {
                Some(id) if product.pair.programs[side].globals[id].is_input_state() => false,
                Some(id) => footprints[side].globals.contains(&id) && !object.read_only[side],
                None => footprints[side].writes_indirectly,
            });
            let is_one = |ty: &Scalar| matches!(object.bounds, Bounds::Size(size) if machine.terms.constant(size) == Some(&ty.size().into()));
            let views = object.global.map(|id| id.map_or(View::Argument, View::Global));
            let cell = object.ty.scalar().filter(|ty| is_one(ty) && !object.is_pooled);
            // A static local hides a global of its name.
            let is_hidden = |side: Side| {
                let running = joint[side].node().map(|node| product.graphs[side].frame_of(node).id);
                product.pair.programs[side].globals.iter().any(|(id, global)| {
                    running.is_some()
                        && global.owner == running
                        && global.name == object.name
                        && object.global[side] != Some(id)
                })
            };
            let is_displayed = is_used && !Side::BOTH.into_iter().any(is_hidden);
            add(&object.name, object.contents, cell, views, is_displayed);
        }
        let traces = Sides::from_fn(|side| layout.trace(side));
        add(
            PointVariable::OUTPUT_NAME,
            traces,
            None,
            Sides::from_fn(|_| View::Trace),
            footprints.old.traces || footprints.new.traces,
        );
        self.compared.push(Sides::from_fn(|side| layout.pool(side).contents));
    }
}

fn encloses(scope: Location, location: Location) -> bool {
    ((scope.line, scope.column)..(scope.end_line, scope.end_column))
        .contains(&(location.line, location.column))
}
