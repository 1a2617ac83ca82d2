//! The set of values that two types both hold, apart from either layout.

use std::collections::BTreeMap;

use lockstep_ir::{
    Extent, Field, FloatType, IntRange, IntType, Shape, ShapeId, Side, Sides, StructId, Table,
};

use super::Units;
use crate::types::{Kind, Length, Type, UNSIGNED_CHAR};

/// A type and the version that it belongs to.
pub(super) type Typed<'u> = (Side, &'u Type);

/// What two types have in common.
pub(super) struct Common {
    pub(super) shape: ShapeId,
    /// Whether the types differ in any way that shows in the values.
    pub(super) differs: bool,
    /// Whether the first type holds a value that the shape leaves out.
    pub(super) narrows: bool,
    /// An integer meets this float type, which cannot hold all of the shape's values.
    pub(super) rounded_by: Option<FloatType>,
}

/// `None` if one type's values cannot be read as the other's. What only one version has is given
/// twice. `is_in_memory` is false for a parameter and a result.
pub(super) fn intersect<'u>(
    units: &'u Units<'_>,
    table: &mut Table<ShapeId, Shape>,
    types: [Typed<'u>; 2],
    is_in_memory: bool,
) -> Option<Common> {
    let mut walk = Walk {
        units,
        table,
        structs: BTreeMap::new(),
        pending: vec![],
        // A struct that is passed by value may lose its padding in registers.
        includes_padding: (is_in_memory || !matches!(types[0].1.kind, Kind::Struct(_)))
            && [&units.old, &units.new]
                .iter()
                .flat_map(|unit| unit.program.functions.values())
                .any(|function| function.bares_padding),
        differs: false,
        narrows: false,
        rounded_by: None,
    };
    let shape = match types.map(|(_, ty)| &ty.kind) {
        [&Kind::Int(a), &Kind::Int(b)] if !is_in_memory => {
            let shape = walk.intersect_integers(a, b);
            walk.table.push(shape)
        }
        _ => walk.shape(types)?,
    };
    while let Some((id, structs)) = walk.pending.pop() {
        walk.table[id] = Shape::Struct(walk.fields(structs)?);
    }
    Some(Common {
        shape,
        differs: walk.differs,
        narrows: walk.narrows || walk.rounded_by.is_some(),
        rounded_by: walk.rounded_by,
    })
}

/// An argument that meets both declarations: not null if either says so, and long enough for both.
pub(super) fn common_extent(Sides { old, new }: Sides<Extent>) -> Extent {
    let strength = |extent: &Extent| match *extent {
        Extent::Unknown => (0, 0),
        Extent::Unbounded => (1, 0),
        Extent::Reference => (2, 1),
        Extent::Elements(count) => (3, count),
    };
    std::cmp::max_by_key(old, new, strength)
}

type Structs = [(Side, StructId); 2];

struct Walk<'u, 'a, 't> {
    units: &'u Units<'a>,
    table: &'t mut Table<ShapeId, Shape>,
    structs: BTreeMap<Structs, ShapeId>,
    /// Structs get their fields later, since they may point at each other without end.
    pending: Vec<(ShapeId, Structs)>,
    /// Whether the padding of a struct is part of its shape, since the code may read it.
    includes_padding: bool,
    differs: bool,
    narrows: bool,
    rounded_by: Option<FloatType>,
}

impl<'u> Walk<'u, '_, '_> {
    fn shape(&mut self, [(left, a), (right, b)]: [Typed<'u>; 2]) -> Option<ShapeId> {
        let shape = match (&a.kind, &b.kind) {
            _ if self.is_opaque((left, a)) && self.is_opaque((right, b)) => Shape::Opaque,
            _ if self.is_opaque((left, a)) || self.is_opaque((right, b)) => return None,
            _ if a.is_function_pointer() && b.is_function_pointer() => {
                Shape::Int(IntType::FUNCTION_ADDRESS.range())
            }
            (Kind::Void, Kind::Void) => Shape::Int(UNSIGNED_CHAR.range()),
            (Kind::Void, Kind::Int(ty)) | (Kind::Int(ty), Kind::Void) if ty.bits == 8 => {
                self.narrows |= ty.signed;
                Shape::Int(UNSIGNED_CHAR.range().intersect(&ty.range()))
            }
            (Kind::Int(a), Kind::Int(b)) if a == b && a.is_wide() => {
                Shape::Array(self.table.push(Shape::Int(IntType::SIZE.range())), Some(2))
            }
            (Kind::Int(ty), _) | (_, Kind::Int(ty)) if ty.is_wide() => return None,
            (&Kind::Int(a), &Kind::Int(b)) => self.intersect_integers(a, b),
            (Kind::Float(a), Kind::Float(b)) => {
                self.differs |= a != b;
                self.narrows |= a > b;
                Shape::Float(*a.min(b))
            }
            (Kind::Int(int), Kind::Float(float)) | (Kind::Float(float), Kind::Int(int)) => {
                if self.range(*int).hi.is_none_or(|max| max >> float.precision() != 0) {
                    self.rounded_by = Some(*float);
                }
                self.differs = true;
                self.narrows |= matches!(a.kind, Kind::Float(_));
                Shape::Int(self.range(*int))
            }
            _ if a.is_function_pointer() || b.is_function_pointer() => return None,
            (Kind::Pointer(a), Kind::Pointer(b)) => {
                let row = |target: &'u Type| target.fixed_element().unwrap_or(target);
                Shape::Pointer(self.shape([(left, row(a)), (right, row(b))])?, Extent::Unknown)
            }
            (Kind::Array(a, n), Kind::Array(b, m)) => {
                self.differs |= n != m;
                let length = match (n, m) {
                    (Length::Fixed(n), Length::Fixed(m)) => Some(*n.max(m)),
                    _ => None,
                };
                Shape::Array(self.shape([(left, a), (right, b)])?, length)
            }
            (Kind::Struct(a), Kind::Struct(b)) => {
                return Some(
                    self.defer(
                        [(left, *a), (right, *b)]
                            .map(|(side, id)| (side, self.units[side].records.get_completion(id))),
                    ),
                );
            }
            _ => return None,
        };
        Some(self.table.push(shape))
    }

    fn intersect_integers(&mut self, a: IntType, b: IntType) -> Shape {
        self.differs |= self.range(a) != self.range(b);
        let common = self.range(a).intersect(&self.range(b));
        self.narrows |= common != self.range(a);
        Shape::Int(common)
    }

    fn is_opaque(&self, (side, ty): Typed<'_>) -> bool {
        match ty.kind {
            Kind::Struct(id) => {
                let records = &self.units[side].records;
                records.known(records.get_completion(id)).is_none()
            }
            _ => matches!(ty.kind, Kind::Function(_) | Kind::Unsupported(_)),
        }
    }

    /// Unbounded inputs keep only their sign.
    fn range(&self, ty: IntType) -> IntRange {
        let range = self.units.old.program.range(ty);
        if ty.signed { range } else { IntRange { lo: Some(0), ..range } }
    }

    fn defer(&mut self, structs: Structs) -> ShapeId {
        *self.structs.entry(structs).or_insert_with(|| {
            let id = self.table.push(Shape::Opaque);
            self.pending.push((id, structs));
            id
        })
    }

    fn fields(&mut self, structs: Structs) -> Option<Vec<(String, ShapeId)>> {
        let units = self.units;
        let cells = structs.map(|(side, id)| {
            (side, units[side].records.known(id).map_or(&[][..], |layout| &layout.cells))
        });
        // The members of a union, and bit-fields, are matched only through the cells that hold them.
        let [first_overlays, second_overlays] = cells.map(|(_, cells)| {
            BTreeMap::from_iter(
                cells.iter().filter_map(|cell| Some((&cell.name, cell.overlay.as_ref()?))),
            )
        });
        if first_overlays != second_overlays {
            return None;
        }
        let [first, second] = cells.map(|(side, cells)| {
            Vec::from_iter(cells.iter().map(|cell| (&*cell.name, (side, &cell.ty))))
        });
        let mut unmatched: BTreeMap<_, _> = second.iter().copied().collect();
        let mut shapes = Vec::new();
        for (name, own) in first {
            let other = unmatched.remove(name);
            self.differs |= other.is_none();
            shapes.push((name.to_owned(), self.shape([own, other.unwrap_or(own)])?));
        }
        for (name, own) in second.into_iter().filter(|(name, _)| unmatched.contains_key(name)) {
            self.differs = true;
            shapes.push((name.to_owned(), self.shape([own, own])?));
        }
        if self.includes_padding {
            shapes.extend(self.list_common_padding(structs));
        }
        Some(shapes)
    }

    /// The runs of padding that both structs have, as arrays of bytes.
    fn list_common_padding(&mut self, structs: Structs) -> Vec<(String, ShapeId)> {
        let [first, second] = structs.map(|(side, id)| {
            let records = &self.units[side].records;
            records.known(id).map(|layout| records.list_padding(layout)).unwrap_or_default()
        });
        let common = first.into_iter().filter(|field| second.contains(field));
        let make_shape = |field: Field| {
            let byte = self.table.push(Shape::Int(UNSIGNED_CHAR.range()));
            (field.name, self.table.push(Shape::Array(byte, field.ty.size(&Table::default()))))
        };
        common.map(make_shape).collect()
    }
}
