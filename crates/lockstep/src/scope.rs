//! What a verdict is about: the entries, their inputs, and how each version can keep an input out.

use std::rc::Rc;

use indexmap::IndexSet;
use lockstep_ir::{
    Binding, Extent, FloatType, Input, Origin, Pair, Shape, ShapeId, Side, Sides, Type, footprint,
};
use lockstep_report::{EntryScope, Exclusions, InputScope, Scope, Status};
use lockstep_results::Property;

use crate::entry::Entry;
use crate::report_builder;

/// The scope as far as the text shows it. Any arithmetic that can overflow is taken to do so alone.
pub(crate) fn describe_scope(pairs: &[Pair]) -> Scope {
    let mut scope = Scope::default();
    scope.entries = pairs.iter().map(entry).collect();
    [scope.old, scope.new] = Side::BOTH.map(|side| exclusions(pairs, side));
    scope
}

/// That scope, less the overflow that the engines have ruled out.
pub(crate) fn as_proved(scope: &Scope, entries: &[Entry<'_>]) -> Scope {
    let has_same_overflow =
        |entry| report_builder::status(entry, Property::Overflow) == Status::Same;
    let mut scope = scope.clone();
    if entries.iter().all(has_same_overflow) {
        (scope.old.overflows_alone, scope.new.overflows_alone) = (false, false);
    }
    scope
}

fn exclusions(pairs: &[Pair], side: Side) -> Exclusions {
    let mut exclusions = Exclusions::default();
    for sharing in pairs.chunk_by(|a, b| Rc::ptr_eq(&a.programs[side], &b.programs[side])) {
        let footprints = footprint::of_functions(&sharing[0].programs[side]);
        for pair in sharing {
            let reached = pair.functions.iter().filter_map(|matched| matched.ids[side]);
            let mut functions = reached.map(|id| &pair.programs[side].functions[id]);
            exclusions.assumes |=
                functions.any(|function| function.origin == Origin::Source && function.has_assume);
            exclusions.overflows_alone |= footprints[pair.entry[side]].overflows;
        }
    }
    exclusions
}

fn entry(pair: &Pair) -> EntryScope {
    let mut entry = EntryScope::default();
    entry.name.clone_from(&pair.entry_function(Side::Old).name);
    entry.reads_input = pair.programs.old.reads_input(pair.entry.old);
    entry.inputs = pair.inputs.iter().filter_map(|input| shared_input(pair, input)).collect();
    entry
}

fn shared_input(pair: &Pair, input: &Input) -> Option<InputScope> {
    let bindings = input.binding.both()?;
    if matches!(bindings.old, Binding::Global(id) if pair.programs.old.globals[id].owner.is_some())
    {
        return None;
    }
    let types = Sides::from_fn(|side| match bindings[side] {
        Binding::Parameter(position) => &pair.entry_function(side).parameters[position].ty,
        Binding::Global(id) => &pair.programs[side].globals[id].ty,
    });
    let mut scope = InputScope::default();
    scope.name.clone_from(&input.name);
    scope.values = values(pair, input.shape);
    // The one limit that is in the pair's assumption and not in the shape.
    if matches!(bindings.old, Binding::Global(_))
        && matches!(types.old, Type::Float(_)) != matches!(types.new, Type::Float(_))
    {
        scope.values += ", where a float holds it exactly";
    }
    Some(scope)
}

/// A shape in words. Structs may point at each other, so they are numbered and written explicitly
/// once.
fn values(pair: &Pair, shape: ShapeId) -> String {
    let mut structs = IndexSet::new();
    let mut text = outline(pair, shape, &mut structs);
    let mut formatted_count = 0;
    while let Some(Shape::Struct(fields)) =
        structs.get_index(formatted_count).map(|&id| &pair.shapes[id])
    {
        formatted_count += 1;
        let field = |(name, shape): &(String, _)| {
            format!("{name}: {}", outline(pair, *shape, &mut structs))
        };
        text += &format!(
            "; struct {formatted_count} is {{{}}}",
            fields.iter().map(field).collect::<Vec<_>>().join(", ")
        );
    }
    text
}

fn outline(pair: &Pair, shape: ShapeId, structs: &mut IndexSet<ShapeId>) -> String {
    let (container, element) = match pair.shapes[shape] {
        Shape::Opaque => return "opaque".into(),
        Shape::Int(range) => {
            return [range.lo, range.hi]
                .map(|bound| bound.map(|bound| bound.to_string()).unwrap_or_default())
                .join("..");
        }
        Shape::Float(FloatType::Single) => return "float".into(),
        Shape::Float(FloatType::Double) => return "double".into(),
        Shape::Struct(_) => return format!("struct {}", structs.insert_full(shape).0 + 1),
        Shape::Pointer(element, Extent::Unknown) => ("pointer to".into(), element),
        Shape::Pointer(element, Extent::Reference) => ("reference to".into(), element),
        Shape::Pointer(element, Extent::Unbounded) | Shape::Array(element, None) => {
            ("array of".into(), element)
        }
        Shape::Pointer(element, Extent::Elements(length)) | Shape::Array(element, Some(length)) => {
            (format!("array of {length} of"), element)
        }
    };
    format!("{container} {}", outline(pair, element, structs))
}
