//! Values as a user would see them: by field name and index, apart from either version's layout.

use std::collections::BTreeMap;

use dashu_int::IBig;
use lockstep_ir::{Datum, FloatType, Type};

use crate::names::AccessSyntax;

/// A value that a run computes, or leaves in memory.
#[derive(Clone, Debug)]
pub enum Observed {
    /// An integer.
    Int(IBig),
    /// An integer argument that no prototype declares. A `long` is given as unsigned.
    Undeclared(IBig),
    /// A float.
    Float(FloatType, f64),
    /// The null pointer.
    Null,
    /// A pointer to a function.
    Function(Box<FunctionPointer>),
    /// A pointer into an object that both versions know by one name.
    Address(Box<Address>),
    /// A pointer to any other object, which is known only by what it holds.
    PointerTo(Box<Observed>),
    /// A string, without its final zero.
    Text(Vec<u8>),
    /// An array, or the elements behind a pointer.
    Elements(Elements),
    /// A struct, with its fields in order.
    Fields(Vec<(String, Observed)>),
    /// A value that may not matter, such as what a buffer held before a call fills it.
    Doubtful(Box<Observed>),
    /// A scalar that was never written.
    Uninitialised,
    /// A value that cannot be compared, such as a dangling pointer.
    Unknown,
}

/// A pointer to a function that is not null.
#[derive(Clone, Debug)]
pub struct FunctionPointer {
    /// Its value, which means the same in both versions.
    pub address: u64,
    /// How a report shows it.
    pub name: String,
    /// Whether the file takes the function's address. Two such functions may behave the same.
    pub(crate) is_addressed: bool,
}

/// An lvalue in an input object or in a global.
#[derive(Clone, Debug)]
pub struct Address {
    /// The access path as the user would write it: `a[2]`, `s.count`.
    pub access_path: String,
    /// What is there, if the pointer was passed to an external function.
    pub contents: Option<Observed>,
    /// The object, and whether it is a global rather than what a pointer of that name points at.
    pub object: (String, bool),
    /// The distance in bytes from the start of the object.
    pub offset: i64,
    /// Whether the lvalue has the type that the pointer points at, so that no other formats it.
    pub(crate) is_exact: bool,
}

/// Elements by index.
#[derive(Clone, Debug)]
pub struct Elements {
    /// Every element that is not zero.
    pub cells: BTreeMap<i64, Observed>,
    /// Every other element.
    pub zero: Box<Observed>,
    /// Their number, if it is known.
    pub length: Option<u64>,
    /// Whether they are `char`s.
    pub are_characters: bool,
    /// Their type.
    pub element: Type,
    pub(crate) access_syntax: AccessSyntax,
}

impl Elements {
    /// The characters as a string, if they are one with only zeros after it.
    pub fn text(&self) -> Option<Vec<u8>> {
        let byte = |(position, (index, cell)): (i64, (&i64, &Observed))| match cell {
            Observed::Int(code) if position == *index => {
                i8::try_from(code).ok().map(|byte| byte as u8)
            }
            _ => None,
        };
        let is_terminated = self.length.is_none_or(|length| length > self.cells.len() as u64);
        if !self.are_characters || !is_terminated {
            return None;
        }
        (0..).zip(&self.cells).map(byte).collect()
    }
}

impl Observed {
    /// Whether this is the zero of its type. `-0.0` is not.
    pub(crate) fn is_zero(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Int(integer) => integer.is_zero(),
            Self::Float(_, float) => float.to_bits() == 0,
            Self::Elements(elements) => elements.cells.is_empty(),
            Self::Fields(fields) => fields.iter().all(|(_, value)| value.is_zero()),
            _ => false,
        }
    }

    /// The same value as an input with no zeros written explicitly, unless it holds a pointer.
    pub(crate) fn to_datum(&self) -> Option<Datum> {
        Some(match self {
            _ if self.is_zero() => Datum::Zero,
            Self::Int(integer) => Datum::Int(integer.clone()),
            Self::Function(pointer) => Datum::Int(pointer.address.into()),
            Self::Float(_, float) => Datum::Float(*float),
            Self::Elements(Elements { cells, .. }) => {
                let cells = cells.iter().map(|(&index, cell)| Some((index, cell.to_datum()?)));
                Datum::Elements(cells.collect::<Option<_>>()?)
            }
            Self::Fields(fields) => {
                let fields = fields.iter().filter(|(_, value)| !value.is_zero());
                let fields = fields.map(|(name, value)| Some((name.clone(), value.to_datum()?)));
                Datum::Fields(fields.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }
}
