//! One matched function as a separate pair, as if the user had named it as the entry.

use lockstep_ir::{
    Binding, Change, DroppedInputs, Extent, FunctionMatch, Input, Pair, Program, Shape, ShapeId,
    Side, Sides, Table, Type, footprint,
};
use lockstep_symbolic::Symbolic;

/// The pair whose entry is the match at `position`, if its versions take the same parameters.
/// Every global that can change is an input. If only one version has such a global, what it holds
/// at a call is not known, and there is no such pair.
pub(crate) fn focus(symbolic: &Symbolic<'_>, position: usize) -> Option<Pair> {
    let original = symbolic.pair;
    let entry = original.functions[position].ids.both()?;
    let functions = Sides::from_fn(|side| &original.programs[side].functions[entry[side]]);
    (functions.old.parameters.len() == functions.new.parameters.len()).then_some(())?;

    let mut declarations = Vec::new();
    for (position, parameter) in functions.old.parameters.iter().enumerate() {
        let types = functions.map(|function| {
            Some((&function.parameters[position].ty, function.parameters[position].extent))
        });
        declarations.push((
            parameter.name.clone(),
            types,
            Sides::from_fn(|_| Some(Binding::Parameter(position))),
        ));
    }
    let mut globals: Vec<_> =
        Side::BOTH.iter().flat_map(|&side| symbolic.variable_globals(side, entry[side])).collect();
    globals.sort();
    globals.dedup();
    for ids in globals {
        let globals = Sides::from_fn(|side| Some(&original.programs[side].globals[ids[side]?]));
        let global = globals.old.or(globals.new)?;
        if ids.both().is_some() || global.initial.is_none() {
            let types = globals.map(|global| Some((&global?.ty, Extent::Unknown)));
            declarations.push((global.name.clone(), types, ids.map(|id| id.map(Binding::Global))));
        } else if global.written {
            return None;
        }
    }

    let (mut inputs, mut shapes) = (Vec::<Input>::new(), Shapes::default());
    for (name, types, binding) in declarations {
        let ids = Sides::from_fn(|side| {
            types[side].map(|(ty, extent)| shapes.of(&original.programs[side], ty, Some(extent)))
        });
        let is_clear = ids.both().is_none_or(|ids| ids.old == ids.new)
            && inputs.iter().all(|input| input.name != name);
        let shape = ids.old.or(ids.new).filter(|_| is_clear)?;
        inputs.push(Input { name, type_name: String::new(), shape, binding });
    }
    // A global that this function leaves alone is no part of its behaviour, however it starts.
    let is_used = |side: Side, id| {
        inputs.iter().any(|input| input.binding[side] == Some(Binding::Global(id)))
    };
    let shared_globals =
        original.shared_globals.iter().copied().filter(|ids| is_used(Side::Old, ids.old)).collect();
    let (programs, functions) = (original.programs.clone(), original.functions.clone());
    Some(Pair {
        programs,
        entry,
        inputs,
        shapes: shapes.table,
        shared_globals,
        functions,
        assumption: Sides::default(),
        dropped: DroppedInputs::None,
        premises: Vec::new(),
        is_callee: true,
    })
}

/// The pair that has one version on both sides. Every function counts as modified, so that none is
/// left unexplored. Positions of functions are not those of `original`.
pub(crate) fn single_version_pair(original: &Pair, side: Side) -> Pair {
    fn twice<T: Clone>(value: &T) -> Sides<T> {
        Sides::from_fn(|_| value.clone())
    }
    let inputs = original.inputs.iter().filter(|input| input.binding[side].is_some());
    let functions = original.functions.iter().filter(|function| function.ids[side].is_some());
    let program = &original.programs[side];
    let globals = footprint::of_function(program, original.entry[side]).globals;
    Pair {
        programs: twice(program),
        entry: twice(&original.entry[side]),
        inputs: inputs
            .map(|input| Input { binding: twice(&input.binding[side]), ..input.clone() })
            .collect(),
        shapes: original.shapes.clone(),
        shared_globals: globals.iter().map(twice).collect(),
        functions: functions
            .map(|function| FunctionMatch {
                ids: twice(&function.ids[side]),
                change: Change::Modified,
            })
            .collect(),
        assumption: Sides::default(),
        dropped: DroppedInputs::None,
        premises: Vec::new(),
        is_callee: true,
    }
}

/// Shapes with each one stored once, so that equal shapes have equal ids.
#[derive(Default)]
struct Shapes {
    table: Table<ShapeId, Shape>,
    /// The shape of each struct, by the address of its definition in either version.
    structs: rustc_hash::FxHashMap<*const lockstep_ir::Struct, ShapeId>,
}

impl Shapes {
    /// Only a pointer with an `extent` is followed, as summaries follow none inside memory.
    fn of(&mut self, program: &Program, ty: &Type, extent: Option<Extent>) -> ShapeId {
        let definition = match ty {
            Type::Struct(id) => Some(std::ptr::from_ref(&program.structs[*id])),
            _ => None,
        };
        if let Some(&known) = definition.and_then(|definition| self.structs.get(&definition)) {
            return known;
        }
        let shape = match ty {
            Type::Opaque => Shape::Opaque,
            Type::Int(ty) => Shape::Int(program.range(*ty)),
            Type::Float(ty) => Shape::Float(*ty),
            Type::Pointer(target) => {
                let target = if extent.is_some() { target } else { &Type::Opaque };
                Shape::Pointer(self.of(program, target, None), extent.unwrap_or(Extent::Unknown))
            }
            Type::Array(element, length) => Shape::Array(self.of(program, element, None), *length),
            Type::Struct(id) => {
                let fields = program.structs[*id].fields.iter();
                Shape::Struct(
                    fields
                        .map(|field| (field.name.clone(), self.of(program, &field.ty, None)))
                        .collect(),
                )
            }
        };
        let known = self.table.iter().find_map(|(id, existing)| (*existing == shape).then_some(id));
        let id = known.unwrap_or_else(|| self.table.push(shape));
        self.structs.extend(definition.map(|definition| (definition, id)));
        id
    }
}
