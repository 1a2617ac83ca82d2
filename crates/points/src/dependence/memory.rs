//! Which objects correspond, and the classes into which the analysis divides memory.
//!
//! An object whose address is used only on the spot is a class of its own. All that a pointer or an
//! external function can reach is one class.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{
    Binding, Callee, Expr, Function, FunctionId, GlobalId, LocalId, Object, Op, Pair, Side, Sides,
    Type, have_same_layout,
};

/// A part of memory that is either equal in both versions or not known to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    /// Input objects, the heap, and each object whose address escapes.
    Shared,
    /// A global, by its old id.
    Global(GlobalId),
    /// A local of the running function, by its old id.
    Local(LocalId),
    /// An object that has no counterpart and that no pointer reaches. It is never equal.
    Unmatched,
    /// A string literal. It is always equal.
    Literal,
}

/// The objects of both versions.
pub(crate) struct Memory<'p> {
    pair: &'p Pair,
    /// The globals of the same layout in both versions, by each one's id.
    globals: Sides<BTreeMap<GlobalId, Sides<GlobalId>>>,
    /// The same for the locals of each function.
    locals: Sides<BTreeMap<(FunctionId, LocalId), Sides<LocalId>>>,
    exposed_globals: Sides<BTreeSet<GlobalId>>,
    exposed_locals: Sides<BTreeSet<(FunctionId, LocalId)>>,
}

impl<'p> Memory<'p> {
    /// `get_key` gives the name that a local shares with its counterpart.
    pub(crate) fn new(pair: &'p Pair, get_key: impl Fn(Side, FunctionId, &str) -> String) -> Self {
        let (globals, locals, exposed_globals, exposed_locals) = Default::default();
        let mut memory = Self { pair, globals, locals, exposed_globals, exposed_locals };
        for &ids in &pair.shared_globals {
            let types = Sides::from_fn(|side| &pair.programs[side].globals[ids[side]].ty);
            if memory.have_same_layout(types) {
                Side::BOTH
                    .into_iter()
                    .for_each(|side| memory.globals[side].extend([(ids[side], ids)]));
            }
        }
        for matched in &pair.functions {
            for side in Side::BOTH {
                matched.ids[side].into_iter().for_each(|id| memory.find_escapes(side, id));
            }
            matched.ids.both().into_iter().for_each(|ids| memory.match_locals(ids, &get_key));
        }
        let mut instructions =
            pair.reached_functions().flat_map(|(_, function)| function.instructions());
        let has_external_call = instructions.any(|instruction| {
            matches!(instruction.op, Op::Call { callee: Callee::External(_), .. })
        });
        for side in Side::BOTH {
            for (id, global) in pair.programs[side].globals.iter() {
                let targets = global.initial.iter().flatten().map(|cell| cell.value.base_object());
                memory.exposed_globals[side].extend(targets.filter_map(|target| match target {
                    Some(Object::Global(target)) => Some(target),
                    _ => None,
                }));
                memory.exposed_globals[side]
                    .extend((has_external_call && global.is_shared).then_some(id));
            }
        }
        memory
    }

    pub(crate) fn have_same_layout(&self, types: Sides<&Type>) -> bool {
        have_same_layout(self.pair.programs.as_ref().map(|program| &**program), types)
    }

    /// The class of `object` in `function`. `None` stands for the target of a computed pointer.
    pub(crate) fn get_class(
        &self,
        side: Side,
        function: FunctionId,
        object: Option<Object>,
    ) -> Class {
        match object {
            Some(Object::Literal(_)) => Class::Literal,
            Some(Object::Global(id)) => match self.globals[side].get(&id) {
                Some(&ids) if self.is_read_only(ids) || !self.is_exposed(ids) => {
                    Class::Global(ids.old)
                }
                None if !self.exposed_globals[side].contains(&id) => Class::Unmatched,
                _ => Class::Shared,
            },
            Some(Object::Local(id)) if !self.exposed_locals[side].contains(&(function, id)) => {
                let ids = self.locals[side].get(&(function, id));
                ids.map_or(Class::Unmatched, |ids| Class::Local(ids.old))
            }
            _ => Class::Shared,
        }
    }

    /// Whether two objects, which `functions` name, are counterparts.
    pub(crate) fn are_counterparts(
        &self,
        functions: Sides<FunctionId>,
        objects: Sides<Object>,
    ) -> bool {
        match (objects.old, objects.new) {
            (Object::Global(old), Object::Global(new)) => {
                self.globals.old.get(&old) == Some(&Sides { old, new })
            }
            (Object::Local(old), Object::Local(new)) => {
                self.locals.old.get(&(functions.old, old)) == Some(&Sides { old, new })
            }
            (Object::Literal(old), Object::Literal(new)) => {
                self.pair.programs.old.literals[old] == self.pair.programs.new.literals[new]
            }
            _ => false,
        }
    }

    /// The classes of the globals and inputs that are equal when the entry starts.
    pub(super) fn list_initially_equal(&self) -> Vec<Class> {
        let pair = self.pair;
        let equal: BTreeSet<_> =
            self.globals.old.values().copied().filter(|&ids| self.starts_equal(ids)).collect();
        // A pointer reaches only the globals that the code names, and an external function the shared ones.
        let are_globals_equal = Side::BOTH.into_iter().all(|side| {
            let program = &pair.programs[side];
            let named = lockstep_ir::footprint::of_function(program, pair.entry[side]).globals;
            program.globals.iter().all(|(id, global)| match self.globals[side].get(&id) {
                Some(ids) => !self.is_exposed(*ids) || equal.contains(ids),
                None => {
                    !(global.is_shared
                        || named.contains(&id) && self.exposed_globals[side].contains(&id))
                }
            })
        });
        let are_arguments_equal = pair.inputs.iter().all(|input| match input.binding.both() {
            Some(Sides { old: Binding::Parameter(old), new: Binding::Parameter(new) }) => {
                let indices = Sides { old, new };
                let types =
                    Sides::from_fn(|side| &pair.entry_function(side).parameters[indices[side]].ty);
                let is_number = |ty: &Type| matches!(ty, Type::Int(_) | Type::Float(_));
                is_number(types.old) && is_number(types.new) || self.have_same_layout(types)
            }
            _ => true,
        });
        let own = equal.iter().map(|ids| Class::Global(ids.old));
        own.chain((are_globals_equal && are_arguments_equal).then_some(Class::Shared)).collect()
    }

    fn starts_equal(&self, ids: Sides<GlobalId>) -> bool {
        let pair = self.pair;
        let inputs = Sides::from_fn(|side| pair.input_at(side, Binding::Global(ids[side])));
        if inputs != Sides::default() {
            return inputs.old == inputs.new;
        }
        let cells = Sides::from_fn(|side| pair.programs[side].globals[ids[side]].initial.as_ref());
        cells.both().is_some_and(|Sides { old, new }| {
            old.len() == new.len()
                && old.iter().zip(new).all(|(old, new)| {
                    (old.offset, old.ty) == (new.offset, new.ty)
                        && self.are_equal_constants(&old.value, &new.value)
                })
        })
    }

    fn are_equal_constants(&self, old: &Expr, new: &Expr) -> bool {
        match (old, new) {
            (Expr::Address(old), Expr::Address(new)) => {
                self.are_counterparts(self.pair.entry, Sides { old: *old, new: *new })
            }
            (Expr::Offset(old, old_offset), Expr::Offset(new, new_offset)) => {
                old_offset == new_offset && self.are_equal_constants(old, new)
            }
            _ => old == new,
        }
    }

    fn is_exposed(&self, ids: Sides<GlobalId>) -> bool {
        Side::BOTH.into_iter().any(|side| self.exposed_globals[side].contains(&ids[side]))
    }

    fn is_read_only(&self, ids: Sides<GlobalId>) -> bool {
        Side::BOTH.into_iter().all(|side| self.pair.programs[side].globals[ids[side]].read_only)
    }

    /// Pairs locals of one key and one layout in order. If either of a pair escapes, both count as exposed.
    fn match_locals(
        &mut self,
        functions: Sides<FunctionId>,
        get_key: &impl Fn(Side, FunctionId, &str) -> String,
    ) {
        let pair = self.pair;
        let locals = Sides::from_fn(|side| &pair.programs[side].functions[functions[side]].locals);
        let compute_key = |side: Side, id: LocalId| {
            locals[side][id].name.as_ref().map(|name| get_key(side, functions[side], name))
        };
        let mut candidates = BTreeMap::<_, Vec<_>>::new();
        for id in locals.new.ids() {
            candidates.entry(compute_key(Side::New, id)).or_default().push(id);
        }
        for (old, local) in locals.old.iter() {
            let Some(candidates) = candidates.get_mut(&compute_key(Side::Old, old)) else {
                continue;
            };
            let has_layout = |&new: &LocalId| {
                self.have_same_layout(Sides { old: &local.ty, new: &locals.new[new].ty })
            };
            let Some(index) = candidates.iter().position(has_layout) else { continue };
            let ids = Sides { old, new: candidates.remove(index) };
            let keys = Sides::from_fn(|side| (functions[side], ids[side]));
            let is_exposed =
                Side::BOTH.into_iter().any(|side| self.exposed_locals[side].contains(&keys[side]));
            for side in Side::BOTH {
                self.locals[side].insert(keys[side], ids);
                self.exposed_locals[side].extend(is_exposed.then_some(keys[side]));
            }
        }
    }

    fn find_escapes(&mut self, side: Side, function: FunctionId) {
        for object in list_escaping_objects(&self.pair.programs[side].functions[function]) {
            match object {
                Object::Global(id) => self.exposed_globals[side].extend([id]),
                Object::Local(id) => self.exposed_locals[side].extend([(function, id)]),
                _ => {}
            }
        }
    }
}

/// The objects whose address `function` uses as anything but the base of an access.
fn list_escaping_objects(function: &Function) -> Vec<Object> {
    fn visit(expression: &Expr, is_accessed: bool, objects: &mut Vec<Object>) {
        match expression {
            Expr::Address(object) => objects.extend((!is_accessed).then_some(*object)),
            Expr::Load(_, address) => visit(address, true, objects),
            Expr::Offset(pointer, offset) => {
                visit(pointer, is_accessed, objects);
                visit(offset, false, objects);
            }
            _ => expression.operands().for_each(|operand| visit(operand, false, objects)),
        }
    }
    let mut objects = Vec::new();
    for block in function.blocks.values() {
        for op in block.instructions.iter().map(|instruction| &instruction.op) {
            let address_count = match op {
                Op::Store { .. } | Op::Fill { .. } => 1,
                Op::Copy { .. } => 2,
                _ => 0,
            };
            for (index, operand) in op.operands().enumerate() {
                visit(operand, index < address_count, &mut objects);
            }
        }
        block.exit.operand().into_iter().for_each(|operand| visit(operand, false, &mut objects));
    }
    objects
}
