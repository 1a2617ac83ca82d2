//! Describes an entry's inputs, for a view that offers boxes and axes for them.

use lockstep_ir::{Binding, Extent, Pair, Shape, Side};
use lockstep_report::{Input, InputKind};

pub(crate) fn describe(pair: &Pair) -> Vec<Input> {
    pair.inputs.iter().map(|input| describe_one(pair, input)).collect()
}

fn describe_one(pair: &Pair, input: &lockstep_ir::Input) -> Input {
    let shape = match pair.shapes[input.shape] {
        Shape::Pointer(target, Extent::Reference) => &pair.shapes[target],
        ref shape => shape,
    };
    let mut described = Input::default();
    described.name.clone_from(&input.name);
    described.type_name.clone_from(&input.type_name);
    described.kind = match shape {
        Shape::Opaque => InputKind::Opaque,
        Shape::Int(_) => InputKind::Integer,
        Shape::Float(_) => InputKind::Float,
        Shape::Pointer(_, Extent::Unknown) => InputKind::Pointer,
        Shape::Pointer(..) | Shape::Array(..) => InputKind::Array,
        Shape::Struct(_) => InputKind::Struct,
    };
    let scalar = match *shape {
        Shape::Pointer(element, _) | Shape::Array(element, _) => &pair.shapes[element],
        _ => shape,
    };
    if let Shape::Int(range) = scalar {
        [described.min, described.max] = [range.lo, range.hi].map(|bound| Some(bound?.to_string()));
    }
    let is_global = |side| matches!(input.binding[side], Some(Binding::Global(_)));
    described.is_global = Side::BOTH.into_iter().any(is_global);
    described
}
