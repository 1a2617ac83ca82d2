//! Finds the first cell in memory that two external calls see different values in, for the stubs to
//! print. They cannot print all that they can reach, since some of it may be uninitialised.

use std::collections::BTreeSet;

use lockstep_interpreter::names::{self, AccessSyntax};
use lockstep_interpreter::{Agreement, Observed};
use lockstep_ir::{Pair, Side, Sides, Type};

use super::lvalue::Lvalue;

/// A scalar or a string in one version's memory.
pub(super) struct Cell {
    pub(super) lvalue: Lvalue,
    /// The type of a scalar, or `None` for a string.
    pub(super) ty: Option<Type>,
}

/// The first cell of `side` that is different in `values`, which lie at `lvalue` and have type `ty`.
pub(super) fn find_different_cell(
    pair: &Pair,
    side: Side,
    values: Sides<&Observed>,
    (lvalue, ty): (Lvalue, &Type),
    access_syntax: AccessSyntax,
) -> Option<Cell> {
    if !Agreement::of(values.old, values.new).is_different() {
        return None;
    }
    let structs = &pair.programs[side].structs;
    let descend =
        |values, part| find_different_cell(pair, side, values, part, AccessSyntax::Indexed);
    match (values.old, values.new, ty) {
        (Observed::Text(_), ..) => Some(Cell { lvalue, ty: None }),
        (Observed::Elements(old), Observed::Elements(new), _) => {
            let (sides, element) = (Sides { old, new }, &Sides { old, new }[side].element);
            let size = element.size(structs)? as i64;
            let indices: BTreeSet<_> = old.cells.keys().chain(new.cells.keys()).collect();
            indices.into_iter().find_map(|index| {
                let cells =
                    sides.map(|elements| elements.cells.get(index).unwrap_or(&elements.zero));
                let name = access_syntax.element(&lvalue.name, *index);
                descend(cells, (lvalue.moved(index.saturating_mul(size), name), element))
            })
        }
        (Observed::Fields(old), Observed::Fields(new), Type::Struct(id)) => {
            old.iter().find_map(|(name, old)| {
                let (_, new) = new.iter().find(|field| field.0 == *name)?;
                let field = structs[*id].fields.iter().find(|field| field.name == *name)?;
                let lvalue = lvalue.moved(field.offset as i64, names::field(&lvalue.name, name));
                descend(Sides { old, new }, (lvalue, &field.ty))
            })
        }
        _ => {
            let base = format!("AT(char *, {}, {})", lvalue.base, lvalue.offset);
            let target = Lvalue { base, offset: 0, name: lvalue.name.clone() };
            let targets = values.map(get_target).both();
            targets
                .and_then(|targets| descend(targets, (target, &Type::Opaque)))
                .or_else(|| Some(Cell { lvalue, ty: Some(ty.clone()) }))
        }
    }
}

/// What a pointer points at, if that has been read.
pub(super) fn get_target(pointer: &Observed) -> Option<&Observed> {
    match pointer {
        Observed::PointerTo(contents) => Some(contents),
        Observed::Address(address) => address.contents.as_ref(),
        _ => None,
    }
}
