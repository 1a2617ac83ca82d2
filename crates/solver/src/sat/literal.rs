//! Boolean variables and their negations.

use std::ops::Not;

/// A Boolean variable or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Literal(u32);

impl Literal {
    /// The first variable, which every solver fixes to true.
    pub(crate) const TRUE: Self = Self(0);
    pub(crate) const FALSE: Self = Self(1);

    pub(crate) fn positive(variable: usize) -> Self {
        Self(2 * variable as u32)
    }

    pub(crate) fn constant(value: bool) -> Self {
        Self::TRUE.with_sign(value)
    }

    pub(crate) fn variable(self) -> usize {
        self.index() / 2
    }

    /// A position that is the literal's own, next to that of its negation.
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    /// The literal itself if `keep`, else its negation.
    pub(crate) fn with_sign(self, keep: bool) -> Self {
        if keep { self } else { !self }
    }
}

impl Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}
