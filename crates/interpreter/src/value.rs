//! What a register holds: an integer, a float or a pointer, in two machine words.
//!
//! A value carries no tag, since the IR is typed. Equal values have equal words, which is what
//! lets a repeated state be found by comparing registers.

/// An integer, a float or a pointer. All zeros is 0, 0.0 and null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Value {
    low: i64,
    high: i64,
}

/// The high word of an integer that lives in the table of large ones.
const LARGE: i64 = i64::MIN;

impl Value {
    pub(crate) const ZERO: Self = Self { low: 0, high: 0 };

    #[inline(always)]
    pub(crate) fn from_word(word: i64) -> Self {
        Self { low: word, high: word >> 63 }
    }

    #[inline(always)]
    pub(crate) fn from_unsigned(word: u64) -> Self {
        Self { low: word as i64, high: 0 }
    }

    /// The integer, unless it is too large to be held inline.
    #[inline]
    pub(crate) fn from_inline(integer: i128) -> Option<Self> {
        let high = (integer >> 64) as i64;
        (high != LARGE).then_some(Self { low: integer as i64, high })
    }

    pub(crate) fn from_large(index: usize) -> Self {
        Self { low: index as i64, high: LARGE }
    }

    #[inline(always)]
    pub(crate) fn from_float(float: f64) -> Self {
        Self::from_unsigned(float.to_bits())
    }

    #[inline(always)]
    pub(crate) fn from_pointer(object: Handle, offset: i64) -> Self {
        Self { low: offset, high: object.0 as i64 }
    }

    /// Whether this integer fits [`word`](Self::word).
    #[inline(always)]
    pub(crate) fn is_word(self) -> bool {
        self.high == self.low >> 63
    }

    /// An integer's low 64 bits, a float's bits, or a pointer's offset.
    #[inline(always)]
    pub(crate) fn word(self) -> i64 {
        self.low
    }

    /// The integer, unless it lives in the table of large ones at [`word`](Self::word).
    #[inline(always)]
    pub(crate) fn inline(self) -> Option<i128> {
        if self.high == LARGE {
            None
        } else {
            Some((self.high as i128) << 64 | self.low as u64 as i128)
        }
    }

    #[inline(always)]
    pub(crate) fn is_zero(self) -> bool {
        self.low | self.high == 0
    }

    #[inline(always)]
    pub(crate) fn float(self) -> f64 {
        f64::from_bits(self.low as u64)
    }

    #[inline(always)]
    pub(crate) fn object(self) -> Handle {
        Handle(self.high as u32)
    }

    /// This pointer moved by a distance that is known to be moderate.
    #[inline]
    pub(crate) fn moved(self, bytes: i64) -> Self {
        Self { low: self.low.saturating_add(bytes), high: self.high }
    }
}

/// Names an object: a slot, and how often that slot had been used before. No two objects of a run
/// have the same handle, so a dangling pointer never reaches a new object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Handle(u32);

impl Handle {
    pub(crate) const NULL: Self = Self(0);
    pub(crate) const SLOTS: usize = 1 << 18;

    /// The first object in a slot.
    pub(crate) fn first(slot: usize) -> Self {
        Self(slot as u32)
    }

    #[inline(always)]
    pub(crate) fn slot(self) -> usize {
        self.0 as usize % Self::SLOTS
    }

    /// The next object in this slot, unless the slot is worn out.
    pub(crate) fn successor(self) -> Option<Self> {
        self.0.checked_add(Self::SLOTS as u32).map(Self)
    }
}
