//! The objects that code outside the file can reach in one run, and how it got each pointer.
//!
//! A witness's outside code is one script for both versions: it retains every pointer that it is
//! passed or can load, and names each by that *route*. So an effect on a named object is the same
//! real behaviour in both versions, whichever object each of them has behind the pointer.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use lockstep_ir::{Extent, ExternalId, ExternalResult, Global, GlobalId, Program, Type};

use crate::access::{Access, PathStep, find_path};
use crate::contents::Contents;
use crate::inputs::index_range;
use crate::machine::{Machine, Version};
use crate::memory::{Memory, Owner, UNBOUNDED_EXTENT, global_address};
use crate::reader::{StoredPointer, element_type};
use crate::snapshot::{ObjectState, Snapshot};
use crate::value::Value;

/// Outside code retains no more pointers than this at a time, and in a whole run.
const MAX_LIVE_OBJECT_COUNT: usize = 256;
const MAX_OBJECT_COUNT: usize = 1024;
/// The calls after this many do not guide the search.
const MAX_LISTED_CALL_COUNT: usize = 16;
/// The instructions that one run may spend on snapshots. Later calls compare as uncertain.
const MAX_SNAPSHOT_WORK: u64 = 400_000;

/// All that one version has exposed in its last call of the entry.
#[derive(Default)]
pub struct Exposure {
    objects: Vec<ExposedObject>,
    /// The indices of the `objects` whose lifetime had not ended at the last call.
    live_indices: Vec<usize>,
    /// The indices of the machine's roots that are exposed at the next call.
    pub(crate) pending_roots: Range<usize>,
    /// How many of the first `objects` are globals that outside code can name, once they are listed.
    global_count: Option<usize>,
    calls: Vec<ListedCall>,
    snapshot: Snapshot,
    snapshot_work: u64,
    /// The element type of each argument that a call has written through, by the index of the call's
    /// result in the input and the argument's position.
    pub written_arguments: BTreeMap<(usize, usize), Type>,
    /// The objects that calls have written, by the index of the call's result and the object's name.
    pub written_objects: BTreeSet<(usize, String)>,
    /// The names of the objects whose values have told two calls of a `pure` function apart.
    pub pure_dependencies: BTreeSet<String>,
}

/// Elements that outside code has a pointer to.
pub struct ExposedObject {
    /// Its name in a witness, which the other version uses for the object with the same route: a
    /// variable such as `count`, a result such as `find()#2`, or an expression in parentheses.
    pub name: String,
    /// Whether `name` stands for the one element, rather than for a pointer to the elements.
    pub is_variable: bool,
    /// The type of an element.
    pub element: Type,
    /// The indices of the elements.
    pub indices: Range<i64>,
    /// Whether outside code may write them.
    pub is_writable: bool,
    /// How outside code got the pointer.
    pub source: PointerSource,
    pub(crate) pointer: Value,
    /// The bytes of the whole object when it was last read, and the value that they gave.
    cache: Option<(Contents, Rc<ObjectState>)>,
}

/// How outside code gets a pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PointerSource {
    /// It names a global.
    Global(GlobalId),
    /// It has allocated the object, for the input or the result of this name.
    Allocation(String),
    /// A call gets it as the argument at this position.
    Argument(CallId, usize),
    /// A call loads it from the exposed object with this index, at this byte offset.
    Load(CallId, usize, i64),
}

/// One call of an external function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallId {
    /// The function.
    pub external: ExternalId,
    /// The number of its earlier calls. For a `const` or `pure` function, only unlike calls count.
    pub index: usize,
}

/// A call, with what it can reach.
#[derive(Clone, Copy, Debug)]
pub struct ListedCall {
    /// The call.
    pub id: CallId,
    /// How many objects had been exposed by then.
    pub object_count: usize,
}

/// The names that both versions use for retained pointers.
#[derive(Default)]
pub(crate) struct Routes {
    /// The name of each, and whether it is that of a variable.
    names: BTreeMap<Route, (String, bool)>,
    /// How often each stem has been used for a name.
    stem_counts: BTreeMap<String, usize>,
}

/// A [`PointerSource`] in terms that depend on neither version.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Route {
    Argument { function: String, call: usize, position: usize },
    Load { function: String, call: usize, object: String, path: Vec<PathStep> },
}

impl Exposure {
    /// The objects in the order of their exposure, those that are no longer live too.
    pub fn get_objects(&self) -> &[ExposedObject] {
        &self.objects
    }

    /// The first few calls that could write an object, or return a pointer into one.
    pub fn get_calls(&self) -> &[ListedCall] {
        &self.calls
    }

    /// The objects that were live at the last call.
    pub(crate) fn list_live_objects(&self) -> impl Iterator<Item = &ExposedObject> {
        self.live_indices.iter().map(|&index| &self.objects[index])
    }

    /// Forgets every pointer.
    pub(crate) fn clear(&mut self, memory: &mut Memory) {
        for index in self.live_indices.drain(..) {
            memory.set_exposed(self.objects[index].pointer, false);
        }
        memory.access_log.clear();
        self.objects.truncate(self.global_count.unwrap_or(0));
        self.calls.clear();
        self.pure_dependencies.clear();
        (self.pending_roots, self.snapshot_work) = (0..0, 0);
    }

    /// Lists a call and gives its index, unless too many are listed.
    pub(crate) fn list_call(&mut self, id: CallId) -> Option<usize> {
        let index = Some(self.calls.len()).filter(|&index| index < MAX_LISTED_CALL_COUNT)?;
        self.calls.push(ListedCall { id, object_count: self.objects.len() });
        Some(index)
    }

    fn add_object(&mut self, object: ExposedObject, memory: &mut Memory) {
        if !self.is_full() {
            memory.set_exposed(object.pointer, true);
            memory.work += 32;
            self.live_indices.push(self.objects.len());
            self.objects.push(object);
        }
    }

    fn is_full(&self) -> bool {
        self.live_indices.len() >= MAX_LIVE_OBJECT_COUNT || self.objects.len() >= MAX_OBJECT_COUNT
    }
}

impl ExposedObject {
    /// Whether one of the elements contains the byte at `address`.
    pub(crate) fn contains(&self, address: Value, program: &Program) -> bool {
        address.object() == self.pointer.object()
            && self.get_byte_range(program).contains(&address.word())
    }

    pub(crate) fn get_byte_range(&self, program: &Program) -> Range<i64> {
        let size = self.element.size(&program.structs).unwrap_or(0) as i64;
        let offset = |index: i64| self.pointer.moved(index.saturating_mul(size)).word();
        offset(self.indices.start)..offset(self.indices.end)
    }

    /// The offset, in units of `target`, of the first part that has that type.
    pub fn find_part(&self, target: &Type, program: &Program) -> Option<i64> {
        let size = target.size(&program.structs).filter(|&size| size > 0)?;
        let (mut pending, mut seen) = (vec![(&self.element, 0)], std::collections::BTreeSet::new());
        while let Some((ty, offset)) = pending.pop() {
            match ty {
                _ if ty == target && offset % size == 0 => return Some((offset / size) as i64),
                Type::Array(element, _) => pending.push((element, offset)),
                Type::Struct(id)
                    if pending.len() < MAX_LIVE_OBJECT_COUNT
                        && seen.insert((*id, offset % size)) =>
                {
                    let fields = program.structs[*id].fields.iter().rev();
                    pending.extend(fields.map(|field| (&field.ty, offset + field.offset)));
                }
                _ => {}
            }
        }
        None
    }
}

impl Machine {
    /// Forgets the objects whose lifetime has ended, and adds those that outside code has anyway:
    /// the globals that it can name, and the objects of the input.
    pub(crate) fn update_exposure(&mut self, version: &Version<'_>) {
        let Self { exposure, memory, .. } = self;
        if exposure.live_indices.is_empty() {
            self.expose_globals(version);
        } else {
            let objects = &exposure.objects;
            exposure.live_indices.retain(|&index| memory.is_exposed(objects[index].pointer));
        }
        for index in std::mem::take(&mut self.exposure.pending_roots) {
            // An object behind a stored pointer has a name such as `argv[1]` or `*list`.
            let mut words = self.roots[index].name.split(['*', '(', ')', '[', '-']);
            let input = words.find(|word| !word.is_empty());
            if !input.is_some_and(|input| version.private_inputs.contains(input)) {
                self.expose_roots(index..index + 1);
            }
        }
    }

    /// Adds the objects that outside code has allocated, by their indices among the roots.
    pub(crate) fn expose_roots(&mut self, indices: Range<usize>) {
        for root in self.roots[indices].iter().filter(|root| root.freed_offset.is_none()) {
            let is_plain = names_one_object(&root.name)
                && !self.exposure.list_live_objects().any(|object| object.name == root.name);
            let object = ExposedObject {
                name: if is_plain { root.name.clone() } else { format!("({})", root.name) },
                is_variable: root.extent == Extent::Reference,
                element: root.element.clone(),
                indices: index_range(root.extent),
                is_writable: true,
                source: PointerSource::Allocation(root.name.clone()),
                pointer: root.pointer,
                cache: None,
            };
            self.exposure.add_object(object, &mut self.memory);
        }
    }

    fn expose_globals(&mut self, version: &Version<'_>) {
        let Self { exposure, memory, .. } = self;
        if let Some(global_count) = exposure.global_count {
            for (index, object) in exposure.objects[..global_count].iter_mut().enumerate() {
                // A pointer or an unbounded integer can mean another value in another run.
                let is_stale = version.program.unbounded
                    || object.element.holds_pointer(&version.program.structs);
                object.cache.take_if(|_| is_stale);
                memory.set_exposed(object.pointer, true);
                exposure.live_indices.push(index);
            }
            return;
        }
        for &id in &version.linked_globals {
            let global = &version.program.globals[id];
            let (element, length) = match &global.ty {
                Type::Array(element, length) => (&**element, *length),
                ty => (ty, Some(1)),
            };
            let name = global.name.clone();
            let object = ExposedObject {
                name: if names_one_object(&name) { name } else { format!("({name})") },
                is_variable: !matches!(global.ty, Type::Array(..)),
                element: element.clone(),
                indices: 0..length.map_or(UNBOUNDED_EXTENT.end, |length| length as i64),
                is_writable: true,
                source: PointerSource::Global(id),
                pointer: global_address(id),
                cache: None,
            };
            exposure.add_object(object, memory);
        }
        exposure.global_count = Some(exposure.objects.len());
    }

    /// Retains a pointer to `target`, unless outside code can reach what it points at already.
    pub(crate) fn retain_pointer(
        &mut self,
        version: &Version<'_>,
        routes: &mut Routes,
        (pointer, target): (Value, &Type),
        source: PointerSource,
    ) -> Option<()> {
        let program = version.program;
        let object = self.memory.object(pointer).ok()?;
        let is_reachable = |known: &ExposedObject| known.contains(pointer, program);
        if object.owner == Owner::Literal
            || self.exposure.is_full()
            || object.is_exposed && self.exposure.list_live_objects().any(is_reachable)
        {
            return None;
        }
        let reader = self.reader(version);
        let (element, capacity) = reader.row(pointer, target).filter(|row| row.1 > 0)?;
        // The layout of untyped bytes is the version's own affair.
        if std::ptr::eq(element, element_type(&Type::Opaque)) {
            return None;
        }
        let function = |call: &CallId| program.externals[call.external].name.clone();
        let route = match &source {
            PointerSource::Argument(call, position) => {
                Route::Argument { function: function(call), call: call.index, position: *position }
            }
            PointerSource::Load(call, index, offset) => {
                let parent = &self.exposure.objects[*index];
                let (path, _) = find_path(program, &parent.element, *offset, |_| false)?;
                let object = parent.name.clone();
                Route::Load { function: function(call), call: call.index, object, path }
            }
            PointerSource::Global(_) | PointerSource::Allocation(_) => return None,
        };
        let (name, is_variable) = routes.get_name(route, version, || {
            let (stem, is_variable) = reader.describe_target(pointer, element, capacity);
            (if names_one_object(&stem) { stem } else { format!("({stem})") }, is_variable)
        });
        let object = ExposedObject {
            name,
            is_variable,
            element: element.clone(),
            indices: 0..capacity.min(UNBOUNDED_EXTENT.end as u64) as i64,
            is_writable: reader.is_modifiable(pointer, target),
            source,
            pointer,
            cache: None,
        };
        self.exposure.add_object(object, &mut self.memory);
        Some(())
    }

    /// Reads the exposed objects that have changed. If `call` is given, it retains the pointers in
    /// them, and their targets are read too.
    pub(crate) fn take_snapshot(
        &mut self,
        version: &Version<'_>,
        routes: &mut Routes,
        call: Option<CallId>,
    ) -> Snapshot {
        if self.exposure.snapshot_work > MAX_SNAPSHOT_WORK {
            return Snapshot { objects: Rc::default(), is_truncated: true };
        }
        let (mut states, mut work) = (Vec::with_capacity(self.exposure.live_indices.len()), 0);
        while let Some(&index) = self.exposure.live_indices.get(states.len()) {
            let object = &self.exposure.objects[index];
            let Ok(stored) = self.memory.object(object.pointer) else { break };
            work += 1 + stored.contents.weight() as u64 / 8;
            if let Some((contents, state)) = &object.cache
                && *contents == stored.contents
            {
                states.push(Rc::clone(state));
                continue;
            }
            let reader = self.reader(version);
            let (value, pointers) = reader.read_shallowly(object);
            work += 16 + reader.work();
            let state = Rc::new(ObjectState { name: object.name.clone(), value });
            states.push(Rc::clone(&state));
            let is_complete = call.is_some() || pointers.is_empty();
            let cache = is_complete.then(|| (stored.contents.clone(), state));
            let start = object.pointer.word();
            self.exposure.objects[index].cache = cache;
            for StoredPointer { address, pointer, target } in pointers {
                let Some(call) = call else { break };
                let source = PointerSource::Load(call, index, address.word() - start);
                self.retain_pointer(version, routes, (pointer, &target), source);
            }
        }
        if let Some(id) = version.input_offset {
            let value =
                self.reader(version).read(global_address(id), &version.program.globals[id].ty);
            work += 16;
            states.push(Rc::new(ObjectState { name: Global::STANDARD_INPUT.into(), value }));
        }
        self.memory.work += work;
        let Exposure { snapshot, snapshot_work, .. } = &mut self.exposure;
        let is_unchanged = snapshot.objects.len() == states.len()
            && snapshot.objects.iter().zip(&states).all(|(a, b)| Rc::ptr_eq(a, b));
        if !is_unchanged {
            *snapshot_work += work;
            snapshot.objects = states.into();
        }
        snapshot.clone()
    }

    /// The exposed objects that are still live, other than globals and the input's.
    pub(crate) fn list_retained_objects(&self) -> impl Iterator<Item = &ExposedObject> {
        self.exposure.list_live_objects().filter(|object| {
            self.memory.object(object.pointer).is_ok_and(|stored| match stored.owner {
                Owner::Heap => stored.is_exposed,
                Owner::Outside(root) => root >= self.input_roots.end,
                _ => false,
            })
        })
    }

    /// The accesses to writable exposed objects that follow the listed calls.
    pub(crate) fn list_accesses(&self, program: &Program) -> Vec<Access> {
        let resolve = |(call, address, size): (usize, Value, i64)| {
            let objects = &self.exposure.objects[..self.exposure.calls.get(call)?.object_count];
            let index = objects.iter().rposition(|object| object.contains(address, program))?;
            let object = Some(&objects[index]).filter(|object| object.is_writable)?;
            let fits = |ty: &Type| ty.size(&program.structs).is_some_and(|own| own <= size as u64);
            let offset = address.word() - object.pointer.word();
            let (path, _) = find_path(program, &object.element, offset, fits)?;
            Some(Access { call, object: index, path })
        };
        self.memory.access_log.list_entries().into_iter().filter_map(resolve).collect()
    }
}

impl Routes {
    /// The name of `route`. The first version to take it chooses that, from what `describe` gives.
    fn get_name(
        &mut self,
        route: Route,
        version: &Version<'_>,
        describe: impl FnOnce() -> (String, bool),
    ) -> (String, bool) {
        let Self { names, stem_counts } = self;
        let choose_name = || {
            let (stem, is_variable) = describe();
            let is_reserved = version.reserved_names.contains(&stem);
            let count = stem_counts.entry(stem.clone()).or_insert(is_reserved.into());
            *count += 1;
            (if *count == 1 { stem } else { format!("{stem}#{count}") }, is_variable)
        };
        names.entry(route).or_insert_with(choose_name).clone()
    }
}

/// Whether `name` can be followed by an access path without parentheses around it.
fn names_one_object(name: &str) -> bool {
    let stem = name.split_once("()").map_or(name, |(function, _)| function);
    !name.contains(['.', '[', '-', '*', '&', ':'])
        && !stem.contains('#')
        && ExternalResult::parse_argument_name(name).is_none()
}
