//! Types, laid out as gcc does for x86-64 Linux.
//!
//! Expressions and memory accesses need only a [`Scalar`]. A full [`Type`] describes an object, so
//! that inputs and results can be written and shown by field and index.

use std::collections::BTreeSet;

use crate::{StructId, Table};

/// An integer type. `_Bool` is the unsigned type of one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IntType {
    /// 1, 8, 16, 32 or 64, or 57 for [`FUNCTION_ADDRESS`](Self::FUNCTION_ADDRESS). Only a variable, a
    /// parameter or a result may have 128: no load, store, `Fit` or `Bits` has that width.
    pub bits: u32,
    /// Whether it holds negative values.
    pub signed: bool,
}

impl IntType {
    /// `_Bool`.
    pub const BOOL: Self = Self { bits: 1, signed: false };
    /// `char`.
    pub const CHAR: Self = Self { bits: 8, signed: true };
    /// `int`.
    pub const INT: Self = Self { bits: 32, signed: true };
    /// `long`.
    pub const LONG: Self = Self { bits: 64, signed: true };
    /// `size_t`.
    pub const SIZE: Self = Self { bits: 64, signed: false };
    /// A pointer to a function, as the [number](crate::Program::get_addressed_function) of that
    /// function, or 0 for null. It takes 8 bytes, and no other integer type has its width.
    pub const FUNCTION_ADDRESS: Self = Self { bits: 57, signed: false };

    /// The least value.
    pub fn min_value(self) -> i128 {
        if self.signed { -1 << (self.bits - 1) } else { 0 }
    }

    /// The greatest value that an `i128` holds too.
    pub fn max_value(self) -> i128 {
        i128::MAX >> 127_u32.saturating_sub(self.bits - u32::from(self.signed))
    }

    /// The value of this type that is congruent to `value` modulo 2^bits.
    #[inline]
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits;
        if self.signed { value << unused >> unused } else { value & self.max_value() }
    }

    /// Whether it is `__int128` or its unsigned type.
    pub fn is_wide(self) -> bool {
        self.bits > 64
    }

    /// Every value. For a [wide](Self::is_wide) type the range has only the sign.
    pub fn range(self) -> IntRange {
        if self.is_wide() {
            return IntRange { lo: (!self.signed).then_some(0), hi: None };
        }
        IntRange { lo: Some(self.min_value()), hi: Some(self.max_value()) }
    }
}

/// The values of an integer type, or some of them.
pub type IntRange = lockstep_numeric::Interval<i128>;

/// An IEEE 754 format. Values of both are carried as `f64`, which holds every `float` exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatType {
    /// `float`.
    Single,
    /// `double`.
    Double,
}

/// The type of a variable, or of one access to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    /// An integer. See [`Program::range`](crate::Program::range) for the values that it holds.
    Int(IntType),
    /// A floating-point number.
    Float(FloatType),
    /// Null, or an object and a byte offset into it.
    Pointer,
}

impl Scalar {
    /// The size in bytes, which is also the alignment.
    pub fn size(self) -> u64 {
        match self {
            Self::Int(ty) => ty.bits.div_ceil(8).into(),
            Self::Float(FloatType::Single) => 4,
            Self::Float(FloatType::Double) | Self::Pointer => 8,
        }
    }
}

/// The type of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// No value, or one that is never read: `void`, an incomplete struct, or a rejected type that
    /// the entry only points at.
    Opaque,
    /// An integer or an enum.
    Int(IntType),
    /// A floating-point number.
    Float(FloatType),
    /// A pointer to the given type.
    Pointer(Box<Type>),
    /// An array. Its length is `None` if only a run knows it, or nothing does.
    Array(Box<Type>, Option<u64>),
    /// A struct.
    Struct(StructId),
}

impl Type {
    /// The type as a scalar, if it is one.
    pub fn scalar(&self) -> Option<Scalar> {
        match *self {
            Self::Int(ty) => Some(Scalar::Int(ty)),
            Self::Float(ty) => Some(Scalar::Float(ty)),
            Self::Pointer(_) => Some(Scalar::Pointer),
            Self::Opaque | Self::Array(..) | Self::Struct(_) => None,
        }
    }

    /// Whether it is a pointer, or has one among its parts.
    pub fn holds_pointer(&self, structs: &Table<StructId, Struct>) -> bool {
        let (mut pending, mut seen) = (vec![self], std::collections::BTreeSet::new());
        while let Some(ty) = pending.pop() {
            match ty {
                Self::Pointer(_) => return true,
                Self::Array(element, _) => pending.push(element),
                Self::Struct(id) if seen.insert(id) => {
                    pending.extend(structs[*id].fields.iter().map(|field| &field.ty));
                }
                _ => {}
            }
        }
        false
    }

    /// Whether the byte at an offset lies in a struct, but in none of its fields.
    pub fn is_padding(&self, mut offset: u64, structs: &Table<StructId, Struct>) -> bool {
        let mut ty = self;
        loop {
            match ty {
                Self::Array(element, _) => {
                    (ty, offset) = (element, offset % element.size(structs).unwrap_or(1).max(1));
                }
                Self::Struct(id) => {
                    let last = structs[*id].fields.iter().rfind(|field| field.offset <= offset);
                    let holds = |field: &&Field| {
                        field.ty.size(structs).is_none_or(|size| offset - field.offset < size)
                    };
                    let Some(field) = last.filter(holds) else { return true };
                    (ty, offset) = (&field.ty, offset - field.offset);
                }
                _ => return false,
            }
        }
    }

    /// This type, and those of its elements and fields at any depth. The fields of one struct are
    /// listed once, however often it is nested.
    pub fn list_nested_types<'a>(
        &'a self,
        structs: &'a Table<StructId, Struct>,
    ) -> impl Iterator<Item = &'a Self> {
        let (mut first, mut pending, mut seen) = (Some(self), Vec::new(), BTreeSet::new());
        std::iter::from_fn(move || {
            let ty = first.take().or_else(|| pending.pop())?;
            match ty {
                Self::Array(element, _) => pending.push(&**element),
                Self::Struct(id) if seen.insert(*id) => {
                    pending.extend(structs[*id].fields.iter().map(|field| &field.ty));
                }
                _ => {}
            }
            Some(ty)
        })
    }

    /// The size in bytes, if it is fixed.
    pub fn size(&self, structs: &Table<StructId, Struct>) -> Option<u64> {
        match self {
            Self::Array(element, length) => element.size(structs)?.checked_mul((*length)?),
            Self::Struct(id) => Some(structs[*id].size),
            _ => self.scalar().map(Scalar::size),
        }
    }
}

/// A struct definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    /// Its fields by rising offset. Those of an anonymous member are listed in its place. They
    /// never overlap: a union has one field that covers all its members, and bit-fields that share
    /// a byte are one integer field.
    pub fields: Vec<Field>,
    /// Each run of bytes outside its fields, as an array. An input may set these, and no outcome
    /// includes them.
    pub padding: Vec<Field>,
    /// Its size in bytes, padding included.
    pub size: u64,
}

impl Struct {
    /// The fields and the padding: all that an input may set.
    pub fn list_input_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().chain(&self.padding)
    }
}

/// A field of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its distance in bytes from the start of the struct.
    pub offset: u64,
    /// Its type.
    pub ty: Type,
    /// Whether it is declared `const`.
    pub is_const: bool,
}

/// What a declaration promises about the memory behind an input pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// `T *p`: null, or anywhere in an object with no known start or end.
    Unknown,
    /// `T a[]`: not null, starts at index 0, and has no known end.
    Unbounded,
    /// `T a[8]`: not null, with that many elements.
    Elements(u64),
    /// `T &x`: one cell, which the user sees as a plain variable.
    Reference,
}
