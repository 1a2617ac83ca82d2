//! Which globals correspond, which are inputs, and which are the same in both versions.

use std::collections::BTreeMap;

use lockstep_ir::{
    Expr, FloatType, FunctionId, Global, GlobalId, InitialCell, Object, Program, Side, Sides,
    Table, Type,
};

use super::shapes::intersect;
use super::types::SameTypes;
use super::{Counterparts, Texts, Units, same_named_statics};
use crate::reachability::{closure, pointed_at};
use crate::term::constant_location;

pub(super) struct Globals {
    pub(super) counterparts: Counterparts<GlobalId>,
    pub(super) is_input: Sides<Table<GlobalId, bool>>,
    /// By old id: whether it starts from its initialiser, though another file could change it.
    pub(super) is_presumed_constant: Table<GlobalId, bool>,
    /// The counterparts that start from different initialisers.
    pub(super) differing: Vec<Sides<GlobalId>>,
    /// By old id: whether code cannot tell it from its counterpart, through its initialiser either.
    pub(super) is_same: Table<GlobalId, bool>,
}

impl Globals {
    pub(super) fn new(
        units: &Units<'_>,
        texts: Texts<'_>,
        functions: &Counterparts<FunctionId>,
        is_main: bool,
        is_relaxed: bool,
    ) -> Self {
        let programs = units.as_ref().map(|unit| &unit.program);
        let counterparts = counterparts(units, texts, functions);
        // One that has no counterpart starts from its initialiser, unless it is only declared.
        let mut is_input =
            programs.map(|program| program.globals.map(|global| global.initial.is_none()));
        let mut is_same = programs.old.globals.map(|_| false);
        let mut is_presumed_constant = is_same.clone();
        let mut differing = Vec::new();
        let mut same_types = SameTypes::new(programs);
        for ids in counterparts.pairs() {
            let both = Sides::from_fn(|side| &programs[side].globals[ids[side]]);
            let differs = !same_initial_value(programs, &counterparts, both);
            let is_explicit = |side: Side| units[side].globals[ids[side]].has_initializer;
            let is_defined = both.old.initial.is_some() && both.new.initial.is_some();
            let is_written = both.old.written || both.new.written;
            let is_writable_outside = !both.old.read_only
                && !both.new.read_only
                && (both.old.is_exported && both.new.is_exported
                    || Side::BOTH
                        .iter()
                        .any(|&side| units[side].exposure.reachable.contains(&ids[side])));
            let is_library = units.old.library_globals.contains(&ids.old);
            let is_presumed =
                is_writable_outside && !is_written && Side::BOTH.into_iter().any(is_explicit);
            let is_constant = is_presumed && !is_relaxed
                || both.old.is_input_state()
                || Side::BOTH
                    .iter()
                    .any(|&side| both[side].read_only && both[side].initial.is_some())
                || is_defined && !is_written && !is_writable_outside && !is_library;
            is_presumed_constant[ids.old] =
                is_presumed && is_defined && !(is_main || is_relaxed || differs);
            for side in Side::BOTH {
                is_input[side][ids[side]] |=
                    !(is_main || is_constant || differs || both.old.is_input_state());
            }
            if differs {
                differing.push(ids);
            }
            is_same[ids.old] = !differs
                && is_input.old[ids.old] == is_input.new[ids.new]
                && both.old.read_only == both.new.read_only
                && same_types.check(&both.old.ty, &both.new.ty);
        }
        spread_differences(programs.old, &mut is_same);
        Self { counterparts, is_input, is_presumed_constant, differing, is_same }
    }
}

/// Globals go by name, and static locals by function and name.
fn counterparts(
    units: &Units<'_>,
    texts: Texts<'_>,
    functions: &Counterparts<FunctionId>,
) -> Counterparts<GlobalId> {
    let mut groups = BTreeMap::<_, Sides<Vec<_>>>::new();
    for side in Side::BOTH {
        let globals = units[side].program.globals.iter();
        for (id, global) in globals.filter(|(id, _)| units[side].globals[*id].diagnostic.is_none())
        {
            let owners = global.owner.map(|owner| functions.with(side, owner));
            groups.entry((owners, &global.name)).or_default()[side].push(id);
        }
    }
    let mut counterparts =
        Counterparts::none(units.as_ref().map(|unit| unit.program.globals.len()));
    for group in groups.into_values() {
        same_named_statics::pairs(units, texts, group)
            .into_iter()
            .filter(|&ids| !are_unrelated_constants(units, ids))
            .for_each(|ids| counterparts.link(ids));
    }
    counterparts
}

/// Whether `ids` are constant statics whose types cannot be matched, such as an array and a pointer.
/// Each starts from its initialiser and keeps it, so they are treated as if one had been renamed.
fn are_unrelated_constants(units: &Units<'_>, ids: Sides<GlobalId>) -> bool {
    let get_global = |side: Side| &units[side].program.globals[ids[side]];
    let is_constant_static = |side: Side| {
        let global = get_global(side);
        let is_writable = global.written || units[side].exposure.reachable.contains(&ids[side]);
        !global.is_exported && global.initial.is_some() && (global.read_only || !is_writable)
    };
    let types = Side::BOTH.map(|side| (side, &units[side].globals[ids[side]].ty));
    get_global(Side::Old).ty != get_global(Side::New).ty
        && Side::BOTH.into_iter().all(is_constant_static)
        && intersect(units, &mut Table::default(), types, false).is_none()
}

/// A global that points at one that is not the same is not the same either.
fn spread_differences(program: &Program, is_same: &mut Table<GlobalId, bool>) {
    let mut pointers = program.globals.map(|_| Vec::new());
    for (id, global) in program.globals.iter() {
        pointed_at(global).for_each(|target| pointers[target].push(id));
    }
    let changed = is_same.ids().filter(|&id| !is_same[id]);
    for id in closure(changed, |id| pointers[id].iter().copied()) {
        is_same[id] = false;
    }
}

/// Compares by value, field by field and index by index, whatever the layouts. One that is only
/// declared has no initialiser to differ.
fn same_initial_value(
    programs: Sides<&Program>,
    counterparts: &Counterparts<GlobalId>,
    both: Sides<&Global>,
) -> bool {
    let Some(cells) = both.map(|global| global.initial.as_ref()).both() else { return true };
    let by_path = |side: Side| -> BTreeMap<_, _> {
        let path = |cell: &InitialCell| path_to(programs[side], &both[side].ty, cell.offset);
        cells[side].iter().map(|cell| (path(cell), &cell.value)).collect()
    };
    let same = |((old_path, old), (new_path, new))| {
        old_path == new_path && same_constant(programs, counterparts, old, new)
    };
    cells.old.len() == cells.new.len()
        && by_path(Side::Old).into_iter().zip(by_path(Side::New)).all(same)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Step<'p> {
    Index(u64),
    Field(&'p str),
}

fn path_to<'p>(program: &'p Program, mut ty: &'p Type, mut offset: u64) -> Vec<Step<'p>> {
    let mut path = Vec::new();
    loop {
        match ty {
            Type::Array(element, _) => {
                let size = element.size(&program.structs).unwrap_or(1).max(1);
                path.push(Step::Index(offset / size));
                (ty, offset) = (element, offset % size);
            }
            Type::Struct(id) => {
                let fields = &program.structs[*id].fields;
                let Some(field) =
                    fields[..fields.partition_point(|field| field.offset <= offset)].last()
                else {
                    return path;
                };
                path.push(Step::Field(&field.name));
                (ty, offset) = (&field.ty, offset - field.offset);
            }
            _ => return path,
        }
    }
}

fn same_constant(
    programs: Sides<&Program>,
    counterparts: &Counterparts<GlobalId>,
    old: &Expr,
    new: &Expr,
) -> bool {
    match (old, new) {
        (Expr::Float(_, a), Expr::Float(_, b)) => a == b,
        (Expr::Int(int), Expr::Float(_, bits)) | (Expr::Float(_, bits), Expr::Int(int)) => {
            let float = f64::from_bits(*bits);
            float == FloatType::Double.nearest(int)
                && FloatType::truncate(float).as_ref() == Some(int)
        }
        _ => match constant_location(old).zip(constant_location(new)) {
            Some(((_, a), (_, b))) if a != b => false,
            Some(((Object::Global(a), _), (Object::Global(b), _))) => {
                counterparts.of(Side::Old, a) == Some(b)
            }
            Some(((Object::Literal(a), _), (Object::Literal(b), _))) => {
                programs.old.literals[a] == programs.new.literals[b]
            }
            _ => old == new,
        },
    }
}
