//! What the input variables stand for, in the user's names.

use std::rc::Rc;

use lockstep_ir::{Extent, FloatType};

use crate::memory::layout::Step;

/// The part of an input that a variable stands for.
#[derive(Clone, Debug)]
pub struct Cell {
    /// The position of the input in the pair.
    pub input: usize,
    /// The name of the input.
    pub name: Name,
    /// The way to the part. For an array variable, that comes after the index of an element.
    pub path: Vec<Step>,
    /// What it holds.
    pub kind: InputKind,
    /// For a pointer in memory that can be followed, the name of its pool's type.
    pub(crate) pointee: Option<Rc<str>>,
    /// The lengths of the inner dimensions that are flattened into the index of an array.
    pub(crate) inner_lengths: Vec<u64>,
}

/// What an input variable, or each element of an array variable, holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// An integer.
    Int,
    /// The bits of a float.
    Float(FloatType),
    /// 1 if a pointer points at something, and 0 if it is null.
    NonNull,
    /// A pointer inside memory.
    Opaque,
}

/// How the user names an object.
#[derive(Clone, Debug)]
pub struct Name {
    pub(super) text: String,
    /// What the declaration promises, if the name is that of a pointer to the object.
    pub extent: Option<Extent>,
}

impl Name {
    /// A part of the object in C: `s.x`, `*p`, `p->x` or `a[i + 1]`.
    pub fn with(&self, index: Option<&str>, path: &[Step]) -> String {
        let (name, path) = (&self.text, Step::format_path(path));
        match (index, self.extent) {
            (Some("0"), Some(Extent::Unknown)) if path.is_empty() => format!("*{name}"),
            (Some("0"), Some(Extent::Unknown)) if let Some(rest) = path.strip_prefix('.') => {
                format!("{name}->{rest}")
            }
            (Some(index), _) => format!("{name}[{index}]{path}"),
            (None, _) => format!("{name}{path}"),
        }
    }
}
