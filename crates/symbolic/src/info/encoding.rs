//! Which objects the pointers in memory may lead to, and their codes.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_ir::{
    AddressSource, Binding, Callee, Expr, Extent, GlobalId, InitialCell, IntType, Op, Pair,
    Program, Scalar, Shape, Side, Sides, Type,
};

use super::{GlobalKind, ProgramInfo, Storage, VariableGlobal};
use crate::ids::GlobalKey;
use crate::memory::layout::{Layout, Length, type_name};

/// The selector of a pointer into the pool of its own type. That of null is 0.
pub(crate) const POOL_SELECTOR: u64 = 1;

/// The most objects other than its pool that one type of pointer may lead to.
const MAX_TARGET_COUNT: usize = 48;

/// How many leaves of a type must match for an object to count as containing it.
const MAX_MATCHED_LEAVES: usize = 4;

/// How a pointer to one type is stored: as `selector + count_selectors() * position`. The selector
/// names the object, and the position is the offset in that selector's [unit](Self::get_unit).
pub(crate) struct Encoding {
    pub(crate) pool: Option<GlobalKey>,
    others: Vec<Storage>,
    /// The size of the type.
    pub(crate) stride: u64,
    pub(crate) alignment: u64,
}

impl Encoding {
    pub(crate) fn count_selectors(&self) -> u64 {
        POOL_SELECTOR + 1 + self.others.len() as u64
    }

    /// The objects other than the pool, with their selectors.
    pub(crate) fn list_others(&self) -> impl Iterator<Item = (u64, Storage)> {
        (POOL_SELECTOR + 1..).zip(self.others.iter().copied())
    }

    pub(crate) fn find_selector(&self, storage: Storage) -> Option<u64> {
        let pool = self.pool.map(|key| (POOL_SELECTOR, Storage::Variable(key)));
        pool.into_iter()
            .chain(self.list_others())
            .find(|entry| entry.1 == storage)
            .map(|entry| entry.0)
    }

    /// The bytes that one step of the position stands for.
    pub(crate) fn get_unit(&self, selector: u64) -> u64 {
        if selector <= POOL_SELECTOR { self.stride } else { self.alignment }
    }
}

/// The layouts of the rows that pointers may point at, by the names of their types.
type Pointees = BTreeMap<Rc<str>, Rc<Layout>>;

impl ProgramInfo {
    /// Creates the pools and the encodings, or none if some pointer that may be loaded would have no code.
    pub(super) fn assign_encodings(&mut self, pair: &Pair, heap_types: Sides<Vec<&Type>>) {
        let footprint = &self.footprint;
        let uses_stored_pointers = footprint.loads_pointers || footprint.stores_pointers;
        let has_external_pointers =
            footprint.gets_pointers || footprint.runs_other_code && uses_stored_pointers;
        if !(has_external_pointers || uses_stored_pointers) {
            return;
        }
        let (mut pooled, mut pointees) = (Pointees::new(), Pointees::new());
        for side in Side::BOTH {
            let (program, mut types) = (&*pair.programs[side], self.list_input_types(pair, side));
            let locals = self.versions[side]
                .functions
                .iter()
                .flat_map(|&id| program.functions[id].locals.values());
            let created = locals
                .map(|local| &local.ty)
                .chain(heap_types[side].iter().copied())
                .chain(&pair.entry_function(side).result);
            // Other code may write a pointer to its own memory into any object that it is given.
            let own_types: Vec<_> = if has_external_pointers {
                types.extend(created);
                Vec::new()
            } else {
                created.collect()
            };
            if !add_pointees(program, types, &mut pooled) {
                return;
            }
            add_pointees(program, own_types, &mut pointees);
        }
        pointees.extend(pooled.clone());

        let first_key = self.globals.len();
        let may_be_unset = self.footprint.copies;
        let add_pool = |(name, layout)| {
            (
                name,
                self.globals.push(VariableGlobal {
                    may_be_unset,
                    ..VariableGlobal::from_layout(GlobalKind::Pool, layout)
                }),
            )
        };
        let pools: BTreeMap<_, _> = pooled.into_iter().map(add_pool).collect();
        let targets = self.list_stored_objects(pair, has_external_pointers);
        let initial_targets = self.list_initial_targets(pair);
        let mut is_complete = true;
        for (name, layout) in pointees {
            let pool = pools.get(&name).copied();
            let is_required = |storage| {
                has_external_pointers || initial_targets.contains(&(Rc::clone(&name), storage))
            };
            let is_likely = |host: &Layout| {
                self.footprint.stores_pointers && (&*name == "Opaque" || may_contain(host, &layout))
            };
            let others = targets.iter().filter(|(storage, host)| {
                Some(**storage) != pool.map(Storage::Variable)
                    && (is_required(**storage) || is_likely(host))
            });
            let mut others: Vec<_> = others.map(|(&storage, _)| storage).collect();
            is_complete &=
                others.iter().skip(MAX_TARGET_COUNT).all(|&storage| !is_required(storage));
            others.truncate(MAX_TARGET_COUNT);
            let encoding = Encoding {
                pool,
                others,
                stride: layout.stride,
                alignment: layout.get_alignment().unwrap_or(1),
            };
            self.encodings.insert(name, Rc::new(encoding));
        }
        if !is_complete
            || self
                .list_addresses(pair)
                .any(|(side, layout, cell)| self.encode_address(side, &layout, cell).is_none())
        {
            self.encodings.clear();
            self.versions.old.stored_locals.clear();
            self.versions.new.stored_locals.clear();
            self.globals =
                std::mem::take(&mut self.globals).into_values().take(first_key).collect();
            return;
        }
        let others = self.encodings.values().flat_map(|encoding| &encoding.others);
        let keys =
            others.filter_map(
                |storage| if let Storage::Variable(key) = *storage { Some(key) } else { None },
            );
        self.stored_objects = keys.chain(pools.values().copied()).collect();
        self.has_external_pointers = has_external_pointers;
        if self.footprint.frees && !pools.is_empty() {
            let layout = Layout::behind_pointer(
                &pair.programs.old,
                &Type::Int(IntType::BOOL),
                Extent::Unknown,
            );
            let key = self.globals.push(VariableGlobal {
                is_shared: false,
                ..VariableGlobal::from_layout(GlobalKind::FreedFlags, Rc::new(layout))
            });
            self.stored_objects.insert(*self.freed_flags.insert(key));
        }
    }

    /// The types of the memory that the version `side` is given, or gets from external functions.
    fn list_input_types<'p>(&self, pair: &'p Pair, side: Side) -> Vec<&'p Type> {
        let (program, version) = (&*pair.programs[side], &self.versions[side]);
        let parameters =
            pair.entry_function(side).parameters.iter().map(|parameter| match &parameter.ty {
                Type::Pointer(pointee) => pointee,
                other => other,
            });
        let instructions =
            version.functions.iter().flat_map(|&id| program.functions[id].instructions());
        let results = instructions.filter_map(|instruction| match instruction.op {
            Op::Call { callee: Callee::External(id), result: Some(_), .. } => {
                program.externals[id].result.as_ref()
            }
            _ => None,
        });
        parameters
            .chain(self.list_reached_globals(side).map(|id| &program.globals[id].ty))
            .chain(results)
            .collect()
    }

    fn list_reached_globals(&self, side: Side) -> impl Iterator<Item = GlobalId> + use<> {
        let footprints = self.versions[side].footprints.values();
        footprints
            .flat_map(|footprint| footprint.globals.iter().copied())
            .collect::<BTreeSet<_>>()
            .into_iter()
    }

    /// The objects whose address may be in memory, with their layouts. Gives a key to each local
    /// and argument among them.
    fn list_stored_objects(
        &mut self,
        pair: &Pair,
        includes_shared: bool,
    ) -> BTreeMap<Storage, Rc<Layout>> {
        let mut objects = BTreeMap::new();
        if includes_shared || self.footprint.stores_pointers {
            self.add_stored_parameters(pair, includes_shared);
            self.add_stored_locals(pair);
        }
        for side in Side::BOTH {
            let program = &pair.programs[side];
            for (&id, &storage) in &self.versions[side].storage_by_global {
                let global = &program.globals[id];
                let is_shared = includes_shared
                    && global.is_shared
                    && !global.is_input_state()
                    && matches!(storage, Storage::Variable(_));
                if is_shared || program.stored_addresses.contains(&AddressSource::Global(id)) {
                    objects.insert(
                        storage,
                        Rc::new(
                            Layout::of_global(program, id)
                                .limit_scalar_cells(self.max_scalar_cells),
                        ),
                    );
                }
            }
            let literals = self.versions[side]
                .literals
                .iter()
                .filter(|(id, _)| program.stored_addresses.contains(&AddressSource::Literal(**id)));
            objects
                .extend(literals.map(|(_, &id)| {
                    (Storage::Constant(id), Rc::clone(&self.constants[id].layout))
                }));
        }
        objects.extend(
            self.globals
                .iter()
                .filter_map(|(key, global)| Some((Storage::Variable(key), global.layout.clone()?))),
        );
        objects
    }

    fn add_stored_parameters(&mut self, pair: &Pair, includes_all: bool) {
        for (index, input) in pair.inputs.iter().enumerate() {
            let Shape::Pointer(_, extent) = pair.shapes[input.shape] else { continue };
            if self.find_linked_argument(pair, index).is_some() {
                continue;
            }
            let stored = Side::BOTH.into_iter().find_map(|side| {
                let Binding::Parameter(position) = input.binding[side]? else { return None };
                let (program, source) =
                    (&pair.programs[side], AddressSource::Parameter(pair.entry[side], position));
                let ty = &pair.entry_function(side).parameters[position].ty;
                (includes_all || program.stored_addresses.contains(&source)).then(|| {
                    Layout::of_argument(program, ty, Some(extent))
                        .limit_scalar_cells(self.max_scalar_cells)
                })
            });
            if let Some(layout) = stored {
                let global =
                    VariableGlobal::from_layout(GlobalKind::Parameter(index), Rc::new(layout));
                self.globals.push(VariableGlobal {
                    name: Some(input.name.clone()),
                    may_be_unset: self.footprint.copies,
                    ..global
                });
            }
        }
    }

    /// Locals are counterparts if they have the same function, layout and rank among the stored ones.
    fn add_stored_locals(&mut self, pair: &Pair) {
        let mut counterparts = BTreeMap::new();
        for side in Side::BOTH {
            let (program, version) = (&pair.programs[side], &mut self.versions[side]);
            for &id in &version.functions {
                let function = &program.functions[id];
                let locals = function.locals.iter().filter(|&(local, _)| {
                    program.stored_addresses.contains(&AddressSource::Local(id, local))
                });
                for (rank, (local_id, local)) in locals.enumerate() {
                    let layout = Rc::new(
                        Layout::of_variable(program, &local.ty, Length::Variable)
                            .limit_scalar_cells(self.max_scalar_cells),
                    );
                    let counterpart = counterparts.remove(&(side.other(), &function.name, rank));
                    let key = counterpart
                        .filter(|&key| self.globals[key].layout.as_ref() == Some(&layout))
                        .unwrap_or_else(|| {
                            let global = VariableGlobal::from_layout(GlobalKind::Local, layout);
                            self.globals.push(VariableGlobal {
                                name: local.name.clone(),
                                is_shared: false,
                                ..global
                            })
                        });
                    self.globals[key].is_shared |= local.is_shared;
                    counterparts.insert((side, &function.name, rank), key);
                    version.stored_locals.insert((id, local_id), key);
                }
            }
        }
    }

    /// The cells of the reached initialisers that hold an address, with their globals' layouts.
    fn list_addresses<'p>(
        &self,
        pair: &'p Pair,
    ) -> impl Iterator<Item = (Side, Rc<Layout>, &'p InitialCell)> {
        let globals = Side::BOTH
            .into_iter()
            .flat_map(|side| self.list_reached_globals(side).map(move |id| (side, id)));
        globals.flat_map(|(side, id)| {
            let (program, layout) = (
                &*pair.programs[side],
                Rc::new(
                    Layout::of_global(&pair.programs[side], id)
                        .limit_scalar_cells(self.max_scalar_cells),
                ),
            );
            let cells = program.globals[id]
                .initial
                .iter()
                .flatten()
                .filter(|cell| cell.ty == Scalar::Pointer && cell.value != Expr::Null);
            cells.map(move |cell| (side, Rc::clone(&layout), cell))
        })
    }

    /// The objects whose address is in an initialiser, each with the name of its cell's pointee.
    fn list_initial_targets(&self, pair: &Pair) -> BTreeSet<(Rc<str>, Storage)> {
        let get_target = |(side, layout, cell): (Side, Rc<Layout>, &InitialCell)| {
            let object = cell.value.base_object()?;
            Some((layout.find_leaf(cell.offset)?.pointee.clone()?, self.get_storage(side, object)?))
        };
        self.list_addresses(pair).filter_map(get_target).collect()
    }
}

/// Adds every pointee that values of the `pending` types can lead to. Returns false if two have one name.
fn add_pointees<'p>(
    program: &'p Program,
    mut pending: Vec<&'p Type>,
    pointees: &mut Pointees,
) -> bool {
    let (mut seen, mut is_consistent) = (BTreeSet::new(), true);
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Array(element, _) => pending.push(element),
            Type::Struct(id) if seen.insert(*id) => {
                pending.extend(program.structs[*id].fields.iter().map(|field| &field.ty))
            }
            Type::Pointer(pointee) => {
                let layout = Rc::new(Layout::behind_pointer(program, pointee, Extent::Unknown));
                is_consistent &=
                    *pointees.entry(type_name(program, pointee)).or_insert(Rc::clone(&layout))
                        == layout;
                pending.push(pointee);
            }
            _ => {}
        }
    }
    is_consistent
}

/// Whether some part of an element of `host` starts as an element of `part` does.
fn may_contain(host: &Layout, part: &Layout) -> bool {
    host.leaves.iter().any(|start| {
        part.leaves.iter().take(MAX_MATCHED_LEAVES).all(|leaf| {
            host.find_leaf(start.offset + leaf.offset)
                .is_some_and(|own| own.ty.size() == leaf.ty.size() && own.pointee == leaf.pointee)
        })
    })
}
