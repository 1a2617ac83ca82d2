//! The two versions, and anything that exists once for each.

use std::ops::{Index, IndexMut};

/// One of the two versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// The version before the change.
    Old,
    /// The version after it.
    New,
}

impl Side {
    /// Old, then new.
    pub const BOTH: [Self; 2] = [Self::Old, Self::New];

    /// The other version.
    pub fn other(self) -> Self {
        match self {
            Self::Old => Self::New,
            Self::New => Self::Old,
        }
    }

    /// `old` or `new`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Old => "old",
            Self::New => "new",
        }
    }
}

/// One value for each version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sides<T> {
    /// The old version's.
    pub old: T,
    /// The new version's.
    pub new: T,
}

impl<T> Sides<T> {
    /// Computes the old value, then the new one.
    pub fn from_fn(mut value: impl FnMut(Side) -> T) -> Self {
        Self { old: value(Side::Old), new: value(Side::New) }
    }

    /// Like [`from_fn`](Self::from_fn), and stops at the first error.
    pub fn try_from_fn<E>(mut value: impl FnMut(Side) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self { old: value(Side::Old)?, new: value(Side::New)? })
    }

    /// Converts both values.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Sides<U> {
        Sides { old: convert(self.old), new: convert(self.new) }
    }

    /// Borrows both values.
    pub fn as_ref(&self) -> Sides<&T> {
        Sides { old: &self.old, new: &self.new }
    }
}

impl<T> Sides<Option<T>> {
    /// Both values, if both exist.
    pub fn both(self) -> Option<Sides<T>> {
        Some(Sides { old: self.old?, new: self.new? })
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Old => &self.old,
            Side::New => &self.new,
        }
    }
}

impl<T> IndexMut<Side> for Sides<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Old => &mut self.old,
            Side::New => &mut self.new,
        }
    }
}
