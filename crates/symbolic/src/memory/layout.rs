//! How an object's bytes are divided into typed cells, and how the cells are held as terms.
//!
//! An object is a row of like elements, each a list of scalar *leaves*. Its contents are a flat list
//! of terms called *parts*: whether it is live, its size, its identity, then a value and a "has been
//! written" flag for each cell. In a large or unbounded object those two are arrays by element.

use std::rc::Rc;

use lockstep_ir::{Extent, FloatType, GlobalId, IntRange, IntType, Program, Scalar, Type};
use lockstep_solver::Sort;

/// By default, an object with at most this many cells has terms of its own for each.
pub(crate) const FEW_CELLS: u64 = 128;
/// An element with more leaves than this is not modelled.
const MAX_LEAVES: usize = 1024;

/// The part that says whether an object is live.
pub(crate) const LIVE: usize = 0;
/// The part that holds the size in bytes of a variable-length array or a heap object.
pub(crate) const SIZE: usize = 1;
/// The part by which external code tells objects apart. It is zero for a global, and for a local
/// or a heap object whose address has been neither stored nor given to an external call.
pub(crate) const IDENTITY: usize = 2;
const FIRST_CELL: usize = 3;

/// What a `void *` points at.
const BYTE: Type = Type::Int(IntType { bits: 8, signed: false });

/// The division of an object into cells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// The scalars of one element, by rising offset. None if the element is not modelled.
    pub(crate) leaves: Vec<Leaf>,
    /// The size of one element.
    pub(crate) stride: u64,
    pub(crate) length: Length,
    pub(crate) read_only: bool,
    /// Whether the user names elements by an index.
    pub(crate) indexed: bool,
    /// With more cells than this, each leaf is one array term.
    pub(crate) max_scalar_cells: u64,
    /// The lengths of the inner dimensions that are flattened into its index, outermost first.
    pub(crate) inner_lengths: Vec<u64>,
}

/// One scalar of an element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Leaf {
    pub(crate) offset: u64,
    pub(crate) ty: Scalar,
    /// The values that it can hold.
    pub(crate) range: IntRange,
    /// The way from the element to it.
    pub(crate) path: Vec<Step>,
    /// For a pointer, the name of the type that it points at.
    pub(crate) pointee: Option<Rc<str>>,
}

/// One step into an array or a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// An element.
    Index(i64),
    /// A field.
    Field(String),
}

impl Step {
    /// Some steps in C, such as `.row[2]`.
    pub fn format_path(path: &[Self]) -> String {
        let text = |step: &Self| match step {
            Self::Index(index) => format!("[{index}]"),
            Self::Field(field) => format!(".{field}"),
        };
        path.iter().map(text).collect()
    }
}

/// How many elements an object has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Length {
    Fixed(u64),
    /// As many as fit its [`SIZE`] part.
    Variable,
    /// It starts at index 0 and has no known end.
    NoEnd,
    /// It has no known start or end.
    NoBounds,
}

/// What a part of an object's contents holds.
#[derive(Clone, Copy)]
pub(crate) enum PartKind<'a> {
    Live,
    Size,
    Identity,
    /// The value of a leaf, in one element or in all.
    Value(&'a Leaf, Option<u64>),
    Written,
}

impl Layout {
    /// The layout of a variable of a type. `unsized_length` is for an array of no fixed length.
    pub(crate) fn of_variable(program: &Program, ty: &Type, unsized_length: Length) -> Self {
        match ty {
            Type::Array(element, length) => {
                Self::row(program, element, length.map_or(unsized_length, Length::Fixed))
            }
            _ => Self { indexed: false, ..Self::row(program, ty, Length::Fixed(1)) },
        }
    }

    /// The layout of the object behind a pointer to `element`.
    pub(crate) fn behind_pointer(program: &Program, element: &Type, extent: Extent) -> Self {
        let element = if *element == Type::Opaque { &BYTE } else { element };
        match extent {
            Extent::Unknown => Self::row(program, element, Length::NoBounds),
            Extent::Unbounded => Self::row(program, element, Length::NoEnd),
            Extent::Elements(count) => Self::row(program, element, Length::Fixed(count)),
            Extent::Reference => Self::of_variable(program, element, Length::NoEnd),
        }
    }

    /// The layout of a heap object that is used as an array of `element`.
    pub(crate) fn on_heap(program: &Program, element: &Type) -> Self {
        Self { length: Length::Variable, ..Self::behind_pointer(program, element, Extent::Unknown) }
    }

    /// The layout of a global.
    pub(crate) fn of_global(program: &Program, id: GlobalId) -> Self {
        let global = &program.globals[id];
        Self {
            read_only: global.read_only,
            ..Self::of_variable(program, &global.ty, Length::NoEnd)
        }
    }

    /// The layout of the object that an argument of type `ty` points at. With no `extent`, that is a struct.
    pub(crate) fn of_argument(program: &Program, ty: &Type, extent: Option<Extent>) -> Self {
        match (ty, extent) {
            (Type::Pointer(target), Some(extent)) => Self::behind_pointer(program, target, extent),
            _ => Self::of_variable(program, ty, Length::NoEnd),
        }
    }

    fn row(program: &Program, element: &Type, length: Length) -> Self {
        let mut leaves = Vec::new();
        if collect_leaves(program, element, 0, &mut Vec::new(), &mut leaves).is_none() {
            leaves.clear();
        }
        let stride = element.size(&program.structs).unwrap_or(1).max(1);
        Self {
            leaves,
            stride,
            length,
            read_only: false,
            indexed: true,
            max_scalar_cells: FEW_CELLS,
            inner_lengths: Vec::new(),
        }
    }

    /// The same layout, in which more than `max_scalar_cells` cells are held as arrays. Below
    /// the default limit, a multidimensional array is also flattened, so that it has one index.
    pub(crate) fn limit_scalar_cells(self, max_scalar_cells: u64) -> Self {
        let mut layout = Self { max_scalar_cells, ..self };
        while max_scalar_cells < FEW_CELLS
            && layout.few().is_none()
            && let Some(&Step::Index(last)) =
                layout.leaves.last().and_then(|leaf| leaf.path.first())
        {
            let count = last as u64 + 1;
            layout.leaves.retain_mut(|leaf| leaf.path.remove(0) == Step::Index(0));
            layout.stride /= count;
            layout.inner_lengths.push(count);
            if let Length::Fixed(length) = &mut layout.length {
                *length *= count;
            }
        }
        layout
    }

    /// Whether the parts of two objects correspond one to one.
    pub(crate) fn has_same_cells(&self, other: &Self) -> bool {
        let cells = |layout: &Self| {
            let leaves = layout.leaves.iter().map(|leaf| Leaf { pointee: None, ..leaf.clone() });
            (Vec::from_iter(leaves), layout.stride, layout.length)
        };
        cells(self) == cells(other)
    }

    /// The type of every cell, if they are integers with no padding between them.
    pub(crate) fn uniform_integer(&self) -> Option<IntType> {
        let first @ Scalar::Int(ty) = self.leaves.first()?.ty else { return None };
        let is_dense = self.stride == first.size() * self.leaves.len() as u64;
        (is_dense && self.leaves.iter().all(|leaf| leaf.ty == first)).then_some(ty)
    }

    /// Whether some cell holds a pointer.
    pub(crate) fn holds_pointers(&self) -> bool {
        self.leaves.iter().any(|leaf| leaf.ty == Scalar::Pointer)
    }

    /// The leaf that starts `offset` bytes into the object.
    pub(crate) fn find_leaf(&self, offset: u64) -> Option<&Leaf> {
        Some(&self.leaves[self.find_leaf_index(offset)?])
    }

    /// The index of that leaf.
    pub(crate) fn find_leaf_index(&self, offset: u64) -> Option<usize> {
        self.leaves.binary_search_by_key(&(offset % self.stride), |leaf| leaf.offset).ok()
    }

    /// The size of the largest cell, of which every address of an element is a multiple.
    pub(crate) fn get_alignment(&self) -> Option<u64> {
        self.leaves.iter().map(|leaf| leaf.ty.size()).max()
    }

    /// Whether each element is one character.
    pub(crate) fn is_text(&self) -> bool {
        self.stride == 1 && self.uniform_integer().is_some_and(|ty| ty.bits == 8)
    }

    /// The number of elements, if each cell has terms of its own.
    pub(crate) fn few(&self) -> Option<u64> {
        match self.length {
            Length::Fixed(count)
                if count.checked_mul(self.leaves.len() as u64)? <= self.max_scalar_cells =>
            {
                Some(if self.leaves.is_empty() { 0 } else { count })
            }
            Length::Fixed(1) => Some(1),
            _ => None,
        }
    }

    /// The part that holds a leaf's value; its flag is the next. `element` is 0 for an array part.
    pub(crate) fn part(&self, element: u64, leaf: usize) -> usize {
        FIRST_CELL + 2 * (element as usize * self.leaves.len() + leaf)
    }

    /// What each part holds, in order.
    pub(crate) fn parts(&self) -> impl Iterator<Item = PartKind<'_>> {
        let few = self.few();
        let cells = (0..few.unwrap_or(1)).flat_map(move |element| {
            let value = move |leaf| PartKind::Value(leaf, few.and(Some(element)));
            self.leaves.iter().flat_map(move |leaf| [value(leaf), PartKind::Written])
        });
        [PartKind::Live, PartKind::Size, PartKind::Identity].into_iter().chain(cells)
    }

    /// The sort and the range of a part.
    pub(crate) fn kind_of(&self, part: PartKind<'_>) -> (Sort, IntRange) {
        match (part, self.few()) {
            (PartKind::Size | PartKind::Identity, _) => (Sort::Int, IntRange::ALL),
            (PartKind::Live, _) | (PartKind::Written, Some(_)) => (Sort::Bool, IntRange::ALL),
            (PartKind::Value(leaf, _), Some(_)) => (Sort::Int, leaf.range),
            (_, None) => (Sort::Array, IntRange::ALL),
        }
    }

    /// The way from the object's name to a leaf of an element.
    pub(crate) fn path(&self, element: Option<u64>, leaf: &Leaf) -> Vec<Step> {
        let index = element.filter(|_| self.indexed).map(|index| Step::Index(index as i64));
        index.into_iter().chain(leaf.path.iter().cloned()).collect()
    }
}

/// The values that a scalar can hold. A float or a stored pointer is any integer.
pub(crate) fn range_of(program: &Program, ty: Scalar) -> IntRange {
    match ty {
        Scalar::Int(ty) => program.range(ty),
        Scalar::Float(_) | Scalar::Pointer => IntRange::ALL,
    }
}

fn collect_leaves(
    program: &Program,
    ty: &Type,
    offset: u64,
    path: &mut Vec<Step>,
    leaves: &mut Vec<Leaf>,
) -> Option<()> {
    let mut visit = |step, ty, distance| {
        path.push(step);
        let complete = collect_leaves(program, ty, offset + distance, path, leaves);
        path.pop();
        complete
    };
    match ty {
        Type::Array(element, length) => {
            let size = element.size(&program.structs).filter(|&size| size > 0)?;
            (0..(*length)?)
                .try_for_each(|index| visit(Step::Index(index as i64), element, index * size))
        }
        Type::Struct(id) => {
            let mut fields = program.structs[*id].fields.iter();
            fields.try_for_each(|field| {
                visit(Step::Field(field.name.clone()), &field.ty, field.offset)
            })
        }
        _ => {
            let pointee =
                if let Type::Pointer(to) = ty { Some(type_name(program, to)) } else { None };
            let ty = ty.scalar()?;
            leaves.push(Leaf {
                offset,
                ty,
                range: range_of(program, ty),
                path: path.clone(),
                pointee,
            });
            (leaves.len() <= MAX_LEAVES).then_some(())
        }
    }
}

/// A name that is the same in both versions. It says nothing of what a struct's fields hold.
pub(crate) fn type_name(program: &Program, ty: &Type) -> Rc<str> {
    match ty {
        Type::Pointer(target) => format!("{}*", type_name(program, target)),
        Type::Array(element, Some(length)) => format!("{}[{length}]", type_name(program, element)),
        Type::Array(element, None) => format!("{}[*]", type_name(program, element)),
        Type::Struct(id) => {
            let fields = program.structs[*id].fields.iter();
            fields.map(|field| format!("{}@{} ", field.name, field.offset)).collect()
        }
        Type::Opaque => "Opaque".into(),
        Type::Int(IntType { bits, signed }) => format!("Int({bits}, {signed})"),
        Type::Float(FloatType::Single) => "Float(Single)".into(),
        Type::Float(FloatType::Double) => "Float(Double)".into(),
    }
    .into()
}
