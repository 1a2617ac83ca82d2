//! The tables that tell the test's runtime how the types of both versions are laid out.

use std::collections::BTreeSet;

use lockstep_ir::{IntType, Pair, Scalar, Side, Type};

/// Types by number. Number 0 is `int`, which the runtime relies on.
pub(super) struct Types<'p> {
    pair: &'p Pair,
    known: Vec<(Side, Type)>,
    /// The function pointers that the input holds.
    pub(super) function_addresses: BTreeSet<(Side, u64)>,
}

impl<'p> Types<'p> {
    pub(super) fn new(pair: &'p Pair) -> Self {
        Self {
            pair,
            known: vec![(Side::Old, Type::Int(IntType::INT))],
            function_addresses: BTreeSet::new(),
        }
    }

    pub(super) fn number(&mut self, side: Side, ty: &Type) -> usize {
        let is_shared = matches!(ty, Type::Int(_) | Type::Float(_) | Type::Opaque);
        let found =
            self.known.iter().position(|known| (is_shared || known.0 == side) && known.1 == *ty);
        found.unwrap_or_else(|| {
            self.known.push((side, ty.clone()));
            self.known.len() - 1
        })
    }

    /// The definitions of `types` and `fields`.
    pub(super) fn tables(mut self) -> String {
        let (mut types, mut fields) = (Vec::new(), vec!["{ 0, 0, 0 }".to_owned()]);
        while let Some((side, ty)) = self.known.get(types.len()).cloned() {
            let programs = &self.pair.programs;
            let (kind, part) = match &ty {
                Type::Opaque => ("OPAQUE", 0),
                Type::Int(IntType::FUNCTION_ADDRESS) => ("FUNCTION", 0),
                Type::Int(ty) => (if ty.signed { "SIGNED" } else { "UNSIGNED" }, 0),
                Type::Float(_) => ("FLOATING", 0),
                Type::Pointer(target) => ("POINTER", self.number(side, target)),
                Type::Array(element, _) => ("ARRAY", self.number(side, element)),
                Type::Struct(id) => {
                    // Fields are compared by name, and only those that the other version knows.
                    let others = || {
                        programs[side.other()]
                            .structs
                            .values()
                            .flat_map(|definition| &definition.fields)
                    };
                    let mut own: Vec<_> = programs[side].structs[*id].fields.iter().collect();
                    own.retain(|field| others().any(|other| other.name == field.name));
                    own.sort_by_key(|field| &field.name);
                    let first = fields.len();
                    for field in own {
                        let ty = self.number(side, &field.ty);
                        fields.push(format!("{{ \"{}\", {}, {ty} }}", field.name, field.offset));
                    }
                    fields.push(fields[0].clone());
                    ("STRUCT", first)
                }
            };
            let size = ty.size(&programs[side].structs).unwrap_or(0);
            types.push(format!("{{ {kind}, {size}, {part} }}"));
        }
        let [types, fields] = [types, fields].map(|rows| rows.join(",\n    "));
        format!(
            "const struct type types[] = {{\n    {types}\n}};\n\
             const struct field fields[] = {{\n    {fields}\n}};\n"
        )
    }
}

/// How the test formats a scalar. Every pointer is a `char *` to it.
pub(super) fn format_type(ty: &Type) -> &'static str {
    lockstep_listing::c_type(ty.scalar().unwrap_or(Scalar::Pointer))
}
