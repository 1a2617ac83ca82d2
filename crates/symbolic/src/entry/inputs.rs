//! The objects and the variables that a [`Start`] has for each input.

use std::rc::Rc;

use lockstep_ir::{Binding, Extent, IntRange, IntType, Liveness, Scalar, Shape, Side, Sides, Type};
use lockstep_solver::{Interval, Sort, Term};

use super::cell::{Cell, InputKind, Name};
use super::start::{Start, common_layout};
use crate::Symbolic;
use crate::ids::GlobalKey;
use crate::info::GlobalKind;
use crate::memory::layout::{IDENTITY, Layout, PartKind};
use crate::state::{FrameObject, Owner, Target, Value};
use crate::theory::Operator;
use crate::theory::integer::non_zero;

impl Start {
    /// Adds the globals of neither version: pools hold inputs, and the others start unused.
    pub(super) fn add_unnamed_globals(&mut self, symbolic: &mut Symbolic<'_>) {
        let Symbolic { program_info, theory, .. } = symbolic;
        for (key, global) in program_info.globals.iter() {
            let Some(layout) = &global.layout else { continue };
            let is_compared = matches!(global.kind, GlobalKind::Pool | GlobalKind::FreedFlags);
            let mut parts = if is_compared {
                theory.blank(layout, Term::TRUE)
            } else {
                theory.make_unused(layout)
            };
            if let Some((name, _)) =
                program_info.encodings.iter().find(|(_, encoding)| encoding.pool == Some(key))
            {
                for (position, leaf) in layout.leaves.iter().enumerate() {
                    let array = theory.terms.variable("pool", Sort::Array, Interval::ALL);
                    parts[layout.part(0, position)] = array;
                    theory.input_pointers.extend(
                        self.count_selectors(leaf.pointee.as_ref()).map(|count| (array, count)),
                    );
                    self.pooled.insert(array, (Rc::clone(name), leaf.clone()));
                }
            }
            let indices = Sides::from_fn(|side| {
                let index =
                    self.add_object(side, Owner::Global(key), Rc::clone(layout), parts.clone());
                self.frames[side][index].is_shared = global.is_shared;
                index
            });
            let name = Name { text: "(pointed to)".into(), extent: None };
            self.observed.extend(is_compared.then(|| (indices.map(Target::Frame), name)));
            self.heap.extend((global.kind == GlobalKind::Heap).then_some(indices.old));
        }
    }

    fn count_selectors(&self, pointee: Option<&Rc<str>>) -> Option<u64> {
        self.selector_counts.get(pointee?).copied()
    }

    /// The frame index of the global that stands for the object of `input`, if its address may be stored.
    fn find_stored_parameter(
        &self,
        symbolic: &Symbolic<'_>,
        input: usize,
        layout: &Layout,
    ) -> Option<usize> {
        let is_own_entry = (self.pair.entry, self.pair.is_callee)
            == (symbolic.pair.entry, symbolic.pair.is_callee);
        self.frames.old.iter().position(|object| {
            is_own_entry
                && symbolic.program_info.get_kind(object.owner)
                    == Some(GlobalKind::Parameter(input))
                && *object.layout == *layout
        })
    }

    pub(super) fn add_parameter(
        &mut self,
        symbolic: &mut Symbolic<'_>,
        input: usize,
        positions: Sides<Option<usize>>,
    ) -> Result<(), String> {
        let pair = Rc::clone(&self.pair);
        let types =
            Sides::from_fn(|side| Some(&pair.entry_function(side).parameters[positions[side]?].ty));
        let text = pair.inputs[input].name.clone();
        let values = match pair.shapes[pair.inputs[input].shape] {
            Shape::Int(_) | Shape::Float(_) => {
                self.scalar_input(symbolic, input, types).map(Value::of)
            }
            _ if let Some(pointer) = self.add_linked_argument(symbolic, input) => {
                Sides { old: pointer, new: pointer }
            }
            ref shape => {
                let extent =
                    if let Shape::Pointer(_, extent) = *shape { Some(extent) } else { None };
                let layouts = Sides::from_fn(|side| {
                    Some(Rc::new(
                        Layout::of_argument(&pair.programs[side], types[side]?, extent)
                            .limit_scalar_cells(symbolic.program_info.max_scalar_cells),
                    ))
                });
                let (layout, name) = (
                    common_layout(symbolic, layouts, &format!("`{text}`"))?,
                    Name { text, extent },
                );
                let mut parts = self.input_parts(symbolic, input, &name, &layout);
                // A struct argument is copied before use, so no other code knows it.
                parts[IDENTITY] = symbolic.theory.terms.int(extent.map_or(0, |_| input + 1));
                let stored = self.find_stored_parameter(symbolic, input, &layout);
                let targets = Sides::from_fn(|side| {
                    let index = stored.unwrap_or_else(|| {
                        self.add_object(side, Owner::Caller, Rc::clone(&layout), Vec::new())
                    });
                    self.states[side].memory[index] = Rc::new(parts.clone());
                    self.frames[side][index].is_shared = extent.is_some();
                    Target::Frame(index)
                });
                let mut pointer = targets.old.pointer(&mut symbolic.theory.terms);
                if extent == Some(Extent::Unknown) {
                    let is_set = self.add_non_null_flag(symbolic, input);
                    pointer.object = symbolic.theory.terms.ite(is_set, pointer.object, Term::ZERO);
                }
                self.observed.extend(extent.map(|_| (targets, name)));
                Sides { old: pointer, new: pointer }
            }
        };
        for side in Side::BOTH {
            if let Some(position) = positions[side] {
                self.arguments[side][position] = values[side];
            }
        }
        Ok(())
    }

    /// A pointer for `input` that is null or leads into a pool, if it is the start of a list or a tree.
    fn add_linked_argument(&mut self, symbolic: &mut Symbolic<'_>, input: usize) -> Option<Value> {
        let info = &symbolic.program_info;
        let encoding = info.encodings.get(&info.find_linked_argument(&self.pair, input)?)?;
        let (owner, stride) = (Owner::Global(encoding.pool?), encoding.stride);
        let pool = Target::Frame(self.frames.old.iter().position(|object| object.owner == owner)?);
        let is_first =
            (0..input).all(|other| info.find_linked_argument(&self.pair, other).is_none());
        let is_set = self.add_non_null_flag(symbolic, input);
        let terms = &mut symbolic.theory.terms;
        // A pool has no origin, so one node may lie anywhere.
        let position = if is_first {
            Term::ZERO
        } else {
            terms.variable("position", Sort::Int, Interval::ALL)
        };
        let (position, object) =
            (terms.ite(is_set, position, Term::ZERO), pool.pointer(terms).object);
        Some(Value {
            number: terms.scale(position, &stride.into()),
            object: terms.ite(is_set, object, Term::ZERO),
        })
    }

    /// The condition that the pointer `input` is not null, over a new input variable.
    fn add_non_null_flag(&mut self, symbolic: &mut Symbolic<'_>, input: usize) -> Term {
        let text = self.pair.inputs[input].name.clone();
        let cell = Cell {
            input,
            name: Name { text, extent: Some(Extent::Unknown) },
            path: vec![],
            kind: InputKind::NonNull,
            pointee: None,
            inner_lengths: vec![],
        };
        let flag = self.variable(symbolic, cell, (Sort::Int, IntType::BOOL.range()));
        non_zero(&mut symbolic.theory.terms, flag)
    }

    pub(super) fn add_global(
        &mut self,
        symbolic: &mut Symbolic<'_>,
        key: GlobalKey,
    ) -> Result<(), String> {
        let (pair, ids) = (Rc::clone(&self.pair), symbolic.program_info.globals[key].ids);
        let globals = Sides::from_fn(|side| Some(&pair.programs[side].globals[ids[side]?]));
        let layouts = Sides::from_fn(|side| {
            Some(Rc::new(
                Layout::of_global(&pair.programs[side], ids[side]?)
                    .limit_scalar_cells(symbolic.program_info.max_scalar_cells),
            ))
        });
        let input = Side::BOTH
            .into_iter()
            .find_map(|side| pair.input_at(side, Binding::Global(ids[side]?)));
        let text = input
            .map(|id| &pair.inputs[id].name)
            .or(globals.old.or(globals.new).map(|global| &global.name));
        let name = Name { text: text.cloned().unwrap_or_default(), extent: None };
        let (mut scalars, mut aggregate) = (None, None);
        match input.map(|input| (input, &pair.shapes[pair.inputs[input].shape])) {
            Some((input, Shape::Int(_) | Shape::Float(_))) => {
                scalars = Some(self.scalar_input(
                    symbolic,
                    input,
                    globals.map(|global| Some(&global?.ty)),
                ));
            }
            Some((input, _)) => {
                let layout = common_layout(symbolic, layouts.clone(), &format!("`{}`", name.text))?;
                aggregate = Some(self.input_parts(symbolic, input, &name, &layout));
            }
            None => {}
        }
        let objects = Sides::from_fn(|side| {
            let (layout, global) = (layouts[side].clone()?, globals[side]?);
            let initial = global.initial.as_deref().unwrap_or_default();
            let is_input = pair.input_at(side, Binding::Global(ids[side]?)).is_some();
            let given = aggregate.clone().filter(|_| is_input);
            let mut parts = given.unwrap_or_else(|| {
                symbolic.program_info.make_initial_parts(
                    &mut symbolic.theory,
                    side,
                    &layout,
                    initial.iter(),
                )
            });
            if let (Some(scalars), true) = (scalars, is_input) {
                parts[layout.part(0, 0)] = scalars[side];
            }
            let index = self.add_object(side, Owner::Global(key), layout, parts);
            self.frames[side][index].is_shared = global.is_shared;
            Some(index)
        });
        let is_compared = ids.both().is_some_and(|ids| {
            pair.shared_globals.contains(&ids) && pair.get_liveness(ids) != Liveness::Dead
        });
        self.observed.extend(
            objects
                .both()
                .filter(|_| is_compared)
                .map(|objects| (objects.map(Target::Frame), name)),
        );
        self.persistent_objects.extend(input.is_none().then_some(objects));
        Ok(())
    }

    /// A number as each version receives it.
    fn scalar_input(
        &mut self,
        symbolic: &mut Symbolic<'_>,
        input: usize,
        types: Sides<Option<&Type>>,
    ) -> Sides<Term> {
        let (kind, range) = match self.pair.shapes[self.pair.inputs[input].shape] {
            Shape::Float(ty) => (InputKind::Float(ty), IntRange::ALL),
            Shape::Int(range) => (InputKind::Int, range),
            _ => (InputKind::Opaque, IntRange::ALL),
        };
        let name = Name { text: self.pair.inputs[input].name.clone(), extent: None };
        let variable = self.variable(
            symbolic,
            Cell { input, name, path: vec![], kind, pointee: None, inner_lengths: vec![] },
            (Sort::Int, range),
        );
        types.map(|ty| match (ty, kind) {
            (Some(&Type::Float(ty)), InputKind::Int) => {
                symbolic.theory.number(Operator::IntToFloat(ty), &[variable])
            }
            _ => variable,
        })
    }

    /// The parts of an object whose every cell is an input.
    fn input_parts(
        &mut self,
        symbolic: &mut Symbolic<'_>,
        input: usize,
        name: &Name,
        layout: &Layout,
    ) -> Vec<Term> {
        let mut parts = symbolic.theory.blank(layout, Term::TRUE);
        for (part, what) in layout.parts().enumerate() {
            if let PartKind::Value(leaf, element) = what {
                let kind = match leaf.ty {
                    Scalar::Int(_) => InputKind::Int,
                    Scalar::Float(ty) => InputKind::Float(ty),
                    Scalar::Pointer => InputKind::Opaque,
                };
                let pointee = leaf
                    .pointee
                    .clone()
                    .filter(|pointee| self.selector_counts.contains_key(pointee));
                let cell = Cell {
                    input,
                    name: name.clone(),
                    path: layout.path(element, leaf),
                    kind,
                    pointee,
                    inner_lengths: layout.inner_lengths.clone(),
                };
                parts[part] = self.variable(symbolic, cell, layout.kind_of(what));
            }
        }
        parts
    }

    fn variable(
        &mut self,
        symbolic: &mut Symbolic<'_>,
        cell: Cell,
        (sort, range): (Sort, IntRange),
    ) -> Term {
        let variable = symbolic.theory.terms.variable(
            &cell.name.with(None, &cell.path),
            sort,
            range.to_exact(),
        );
        symbolic
            .theory
            .input_pointers
            .extend(self.count_selectors(cell.pointee.as_ref()).map(|count| (variable, count)));
        self.cells.insert(variable, cell);
        variable
    }

    pub(super) fn add_object(
        &mut self,
        side: Side,
        owner: Owner,
        layout: Rc<Layout>,
        parts: Vec<Term>,
    ) -> usize {
        self.frames[side].push(FrameObject { owner, layout, is_shared: false });
        self.states[side].memory.push(Rc::new(parts));
        self.frames[side].len() - 1
    }
}
