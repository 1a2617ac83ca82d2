//! Formats the parts of an object as the user would write them: `a[3]`, `*p`, `p->next->value`.

use lockstep_ir::Extent;

/// How the elements of an array, or those behind a pointer, are formatted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessSyntax {
    /// `a[0]`.
    Indexed,
    /// `*p`.
    Starred,
    /// `x`, for a `T &x`.
    Plain,
}

impl AccessSyntax {
    /// The access syntax for a pointer of this extent, when these are the indices that matter.
    pub fn of(extent: Extent, mut indices: impl Iterator<Item = i64>) -> Self {
        match extent {
            Extent::Reference => Self::Plain,
            Extent::Unknown if indices.all(|index| index == 0) => Self::Starred,
            _ => Self::Indexed,
        }
    }

    /// An element of `base`.
    pub fn element(self, base: &str, index: i64) -> String {
        match self {
            Self::Plain if index == 0 => base.to_owned(),
            Self::Starred if index == 0 => format!("*{base}"),
            _ if base.starts_with('*') => format!("({base})[{index}]"),
            _ => format!("{base}[{index}]"),
        }
    }
}

/// A field of `base`.
pub fn field(base: &str, name: &str) -> String {
    match base.strip_prefix('*') {
        Some(pointer) if pointer.starts_with('*') => format!("({pointer})->{name}"),
        Some(pointer) => format!("{pointer}->{name}"),
        None => format!("{base}.{name}"),
    }
}
