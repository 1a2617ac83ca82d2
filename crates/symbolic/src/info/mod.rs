//! What is known about both versions before any execution.
//!
//! Its point is that counterparts agree: they see the same globals in the same order, and equal
//! constants under one number, so that one uninterpreted function can stand for both.
//!
//! An object that a pointer in memory may lead to needs one name in every procedure. So heap
//! objects, pools, and the locals and arguments whose address is stored are globals here too.

pub(crate) mod encoding;
pub(crate) mod heap_types;
mod linked;
pub(crate) mod mod_ref;
mod storage;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_ir::flow::{Loops, live_variables};
use lockstep_ir::footprint::{self, Footprint};
use lockstep_ir::{
    BlockId, FunctionId, GlobalId, InitialCell, IntType, LiteralId, LocalId, Object, Pair, Scalar,
    Side, Sides, Table, VariableId,
};

use self::encoding::Encoding;
use self::mod_ref::ModRefSummary;
use crate::MemoryShape;
use crate::ids::{ConstantId, GlobalKey};
use crate::memory::layout::{FEW_CELLS, Layout};
use crate::state::Owner;

/// The most cells that an object holds as separate terms under [`MemoryShape::Uniform`].
const MAX_UNIFORM_SCALAR_CELLS: u64 = 4;
/// The type of a cell of [`GlobalKind::FreedFlags`].
pub(crate) const FREED_FLAG: Scalar = Scalar::Int(IntType::BOOL);

/// Static facts about a pair.
#[derive(Default)]
pub(crate) struct ProgramInfo {
    /// The objects that outlive calls and can change, with counterparts as one.
    pub(crate) globals: Table<GlobalKey, VariableGlobal>,
    /// The objects that never change, with equal ones as one.
    pub(crate) constants: Table<ConstantId, Constant>,
    /// How pointers are stored, by the name of the type that they point at. Empty if none is
    /// loaded or stored, or if they may lead to too many objects.
    pub(crate) encodings: BTreeMap<Rc<str>, Rc<Encoding>>,
    /// The globals that an access through a loaded pointer may use.
    pub(crate) stored_objects: BTreeSet<GlobalKey>,
    /// Whether a pointer may come from other code, so that each encoding covers all shared objects.
    pub(crate) has_external_pointers: bool,
    /// For each type of heap object, its slots in the order of their use.
    pub(crate) heap_slots: Vec<Vec<GlobalKey>>,
    pub(crate) freed_flags: Option<GlobalKey>,
    pub(crate) versions: Sides<Version>,
    /// All that either version may do.
    pub(crate) footprint: Footprint,
    /// Whether no run writes memory that a `pure` external function could read.
    pub(crate) memory_is_fixed: bool,
    /// [`Pair::padding_matters`]. Layouts have no cells for padding, so nothing can then be said.
    pub(crate) padding_matters: bool,
    pub(crate) memory_shape: MemoryShape,
    /// See [`Layout::max_scalar_cells`].
    pub(crate) max_scalar_cells: u64,
}

pub(crate) struct VariableGlobal {
    pub(crate) kind: GlobalKind,
    /// The global of each version that it is.
    pub(crate) ids: Sides<Option<GlobalId>>,
    /// Its layout, if it is no global of either version.
    pub(crate) layout: Option<Rc<Layout>>,
    /// The name of the local or the parameter that it stands for.
    pub(crate) name: Option<String>,
    /// Whether other code may come to hold its address, if it is no global of either version.
    pub(crate) is_shared: bool,
    /// Whether some of it can be uninitialised.
    pub(crate) may_be_unset: bool,
}

/// What a [`VariableGlobal`] stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GlobalKind {
    /// A global that can change, or is an input.
    Variable,
    /// A global that keeps its initialiser, which has the address of a global.
    AddressTable,
    /// All objects of one type that only pointers in the input's memory, or from other code, lead
    /// to. They lie far apart in one unbounded row. The solver may let two be near, which only
    /// adds inputs that do not exist.
    Pool,
    /// For each object in a pool, whether it has been freed.
    FreedFlags,
    /// A slot for one heap object.
    Heap,
    /// A local whose address may be stored.
    Local,
    /// The object behind the entry's input at this index, whose address may be stored.
    Parameter(usize),
}

pub(crate) struct Constant {
    pub(crate) layout: Rc<Layout>,
    pub(crate) cells: Vec<InitialCell>,
    /// The version whose literals `cells` name.
    pub(crate) side: Side,
    /// A literal's bytes, which stand for its `cells`.
    pub(crate) text: Option<Vec<u8>>,
}

/// Where the contents of an object that outlives calls are found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Storage {
    Variable(GlobalKey),
    Constant(ConstantId),
}

#[derive(Default)]
pub(crate) struct Version {
    /// The functions that the pair reaches, callees first.
    functions: Vec<FunctionId>,
    /// Only globals that an entry reaches, or that are compared, have storage.
    pub(crate) storage_by_global: BTreeMap<GlobalId, Storage>,
    literals: BTreeMap<LiteralId, ConstantId>,
    stored_locals: BTreeMap<(FunctionId, LocalId), GlobalKey>,
    /// For each variable that receives a new heap object, the index of its slots.
    pub(crate) heap_types: BTreeMap<(FunctionId, VariableId), usize>,
    pub(crate) mod_refs: Table<FunctionId, ModRefSummary>,
    footprints: Table<FunctionId, Footprint>,
    flows: BTreeMap<FunctionId, Rc<Flow>>,
}

/// The loops and the live variables of a function.
pub(crate) struct Flow {
    pub(crate) loops: Loops,
    pub(crate) live: Table<BlockId, BTreeSet<VariableId>>,
}

impl GlobalKind {
    /// Whether a run creates the object, which no other code knows until its address escapes.
    pub(crate) fn is_allocated(self) -> bool {
        matches!(self, Self::Heap | Self::Local)
    }
}

impl VariableGlobal {
    /// An object that is no global of either version, and that both have.
    fn from_layout(kind: GlobalKind, layout: Rc<Layout>) -> Self {
        let may_be_unset = kind.is_allocated();
        Self {
            kind,
            ids: Sides::default(),
            layout: Some(layout),
            name: None,
            is_shared: true,
            may_be_unset,
        }
    }

    /// Whether a version has it.
    fn is_in(&self, side: Side) -> bool {
        self.ids[side].is_some() || self.layout.is_some()
    }
}

impl ProgramInfo {
    pub(crate) fn new(pair: &Pair, memory_shape: MemoryShape) -> Self {
        let versions = Sides::from_fn(|side| {
            let (program, cycles) = (&pair.programs[side], pair.call_cycles(side));
            Version {
                footprints: footprint::of_cycles(program, &cycles),
                functions: cycles.concat(),
                mod_refs: program.functions.map(|_| ModRefSummary::default()),
                ..Version::default()
            }
        });
        let mut info = Self {
            versions,
            memory_shape,
            max_scalar_cells: match memory_shape {
                MemoryShape::Explicit => FEW_CELLS,
                MemoryShape::Uniform => MAX_UNIFORM_SCALAR_CELLS,
            },
            padding_matters: pair.padding_matters(),
            ..Self::default()
        };
        for side in Side::BOTH {
            for root in pair.assumption[side].into_iter().chain([pair.entry[side]]) {
                info.footprint.absorb(&info.versions[side].footprints[root]);
            }
        }
        info.memory_is_fixed =
            info.footprint.written_globals.is_empty() && !info.footprint.writes_indirectly;
        info.assign_global_storage(pair);
        info.assign_literal_storage(pair);
        let heap_types = info.assign_heap_slots(pair);
        info.assign_encodings(pair, heap_types);
        info.compute_mod_refs(pair);
        info
    }

    /// The loops and the live variables of a function, found on first use.
    pub(crate) fn flow(&mut self, pair: &Pair, side: Side, id: FunctionId) -> Rc<Flow> {
        let function = &pair.programs[side].functions[id];
        let find = || Rc::new(Flow { loops: Loops::of(function), live: live_variables(function) });
        Rc::clone(self.versions[side].flows.entry(id).or_insert_with(find))
    }

    /// The storage of a global or a literal of the version `side`.
    pub(crate) fn get_storage(&self, side: Side, object: Object) -> Option<Storage> {
        let version = &self.versions[side];
        match object {
            Object::Global(id) => version.storage_by_global.get(&id).copied(),
            Object::Literal(id) => version.literals.get(&id).copied().map(Storage::Constant),
            Object::Local(_) => None,
        }
    }

    /// How a frame names the local `id` of `function`.
    pub(crate) fn get_owner(&self, side: Side, function: FunctionId, id: LocalId) -> Owner {
        self.versions[side]
            .stored_locals
            .get(&(function, id))
            .map_or(Owner::Local(id), |&key| Owner::Global(key))
    }

    pub(crate) fn get_kind(&self, owner: Owner) -> Option<GlobalKind> {
        if let Owner::Global(key) = owner { Some(self.globals[key].kind) } else { None }
    }
}
