//! The bytes of one object, stored only where they have been written.
//!
//! A byte is uninitialised, *concrete* (a number from 0 to 255), or *symbolic*: part of a value
//! that has no bit pattern which every compiler would agree on. Those values are pointers, NaNs,
//! and integers beyond their type under `ideal`. They can be copied and read back whole, and no
//! more.

use std::collections::BTreeMap;
use std::ops::Range;

use lockstep_ir::{Fault, FloatType, IntType, Scalar};

use crate::ExitKind;
use crate::value::{Handle, Value};

/// Granules up to this far beyond the dense part extend it.
const MAX_DENSE_GAP: i64 = 32;

const BYTES_OBSERVED: ExitKind =
    ExitKind::Unsupported("it reads the bytes of a pointer, a NaN or an integer beyond its type");

/// The bytes of an object, at any offsets.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Contents {
    /// The granules from index 0 on.
    dense: Vec<Granule>,
    /// Granules before or after those.
    sparse: BTreeMap<i64, Granule>,
    /// Every other granule.
    blank: Granule,
    /// The intact symbolic values by offset, apart from pointers that fill a granule.
    symbols: BTreeMap<i64, (Scalar, Value)>,
}

/// Eight aligned bytes. A mask has one bit for each of them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Granule {
    bits: u64,
    /// Unless this is null, the granule is a pointer into that object, with `bits` as its offset.
    object: Handle,
    concrete: u8,
    symbolic: u8,
}

/// Bytes on their way from one location to another, with offsets from the first of them.
#[derive(Default)]
pub(crate) struct Transfer {
    /// Whole granules that are blank in the source, unless they are among `pieces`.
    blank_bytes: Range<i64>,
    pieces: Vec<(i64, u32, Granule)>,
    symbols: Vec<(i64, Scalar, Value)>,
}

impl Granule {
    const ZERO: Self = Self::of_bits(0);
    const SYMBOLIC: Self = Self { bits: 0, object: Handle::NULL, concrete: 0, symbolic: 0xff };

    const fn of_bits(bits: u64) -> Self {
        Self { bits, object: Handle::NULL, concrete: 0xff, symbolic: 0 }
    }

    fn skip(self, bytes: u32) -> Self {
        Self {
            bits: self.bits >> (8 * bytes),
            object: Handle::NULL,
            concrete: self.concrete >> bytes,
            symbolic: self.symbolic >> bytes,
        }
    }

    /// Replaces `size` bytes from `at` on by the first of `source`.
    #[inline(always)]
    fn splice(&mut self, at: u32, size: u32, source: Self) {
        let (bytes, bits) = (byte_mask(at, size) as u8, u64::MAX >> (64 - 8 * size) << (8 * at));
        self.bits = self.bits & !bits | source.bits << (8 * at) & bits;
        self.concrete = self.concrete & !bytes | source.concrete << at & bytes;
        self.symbolic = self.symbolic & !bytes | source.symbolic << at & bytes;
        self.object = Handle::NULL;
    }
}

impl Contents {
    /// Makes every byte uninitialised.
    pub(crate) fn forget(&mut self) {
        self.dense.clear();
        self.dense.shrink_to(64);
        if !self.sparse.is_empty() || !self.symbols.is_empty() {
            self.sparse.clear();
            self.symbols.clear();
        }
        self.blank = Granule::default();
    }

    /// Makes every byte zero.
    pub(crate) fn zero(&mut self) {
        self.fill_all(0);
    }

    /// Makes every byte `byte`.
    pub(crate) fn fill_all(&mut self, byte: u8) {
        self.forget();
        self.blank = Granule::of_bits(u64::from_le_bytes([byte; 8]));
    }

    /// Whether the bytes that are not stored are uninitialised.
    pub(crate) fn is_blank_uninitialised(&self) -> bool {
        self.blank == Granule::default()
    }

    /// Whether the bytes that are not stored are the same in `other`.
    pub(crate) fn has_same_blank(&self, other: &Self) -> bool {
        self.blank == other.blank
    }

    /// Becomes a copy of `source`, in the capacity that it already has.
    pub(crate) fn restore(&mut self, source: &Self) {
        self.forget();
        self.dense.extend_from_slice(&source.dense);
        self.sparse.extend(&source.sparse);
        self.symbols.extend(&source.symbols);
        self.blank = source.blank;
    }

    /// Its size, in granules.
    #[inline]
    pub(crate) fn weight(&self) -> usize {
        self.dense.len() + 3 * self.sparse.len() + 4 * self.symbols.len()
    }

    #[inline(always)]
    pub(crate) fn load(&self, offset: i64, ty: Scalar, size: u32) -> Result<Value, ExitKind> {
        let granule = self.granule(offset >> 3);
        let at = (offset & 7) as u32;
        let mask = byte_mask(at, size);
        if granule.concrete as u32 & mask == mask {
            decode(granule.bits >> (8 * at), ty)
        } else if granule.object != Handle::NULL && at == 0 && matches!(ty, Scalar::Pointer) {
            Ok(Value::from_pointer(granule.object, granule.bits as i64))
        } else {
            self.load_by_bytes(offset, ty, size)
        }
    }

    #[cold]
    fn load_by_bytes(&self, offset: i64, ty: Scalar, size: u32) -> Result<Value, ExitKind> {
        let mut gathered = Granule::default();
        for (from, length) in pieces(offset, size.into()) {
            gathered.splice((from - offset) as u32, length, self.granule_from(from));
        }
        let mask = byte_mask(0, size) as u8;
        if gathered.concrete == mask {
            return decode(gathered.bits, ty);
        } else if gathered.concrete | gathered.symbolic != mask {
            return Err(ExitKind::Faults(Fault::Uninitialised));
        }
        match (self.symbols.get(&offset), ty) {
            (Some(&(stored, value)), _) if stored == ty => Ok(value),
            (Some(&(Scalar::Int(stored), value)), Scalar::Int(ty)) if stored.bits == ty.bits => {
                Ok(value)
            }
            _ => Err(BYTES_OBSERVED),
        }
    }

    /// Stores a concrete value among concrete or uninitialised bytes that exist already, or says
    /// no.
    #[inline(always)]
    pub(crate) fn try_overwrite(
        &mut self,
        offset: i64,
        ty: Scalar,
        size: u32,
        value: Value,
    ) -> bool {
        let at = (offset & 7) as u32;
        let index = usize::try_from(offset >> 3).unwrap_or(usize::MAX);
        match (self.dense.get_mut(index), encode(value, ty)) {
            (Some(granule), Some(bits)) if granule.symbolic == 0 && at + size <= 8 => {
                granule.splice(at, size, Granule::of_bits(bits));
                true
            }
            _ => false,
        }
    }

    pub(crate) fn store(&mut self, offset: i64, ty: Scalar, value: Value) {
        let size = ty.size() as u32;
        if let Some(bits) = encode(value, ty) {
            return self.write(offset, size, Granule::of_bits(bits));
        }
        self.write(offset, size, Granule::SYMBOLIC);
        if ty == Scalar::Pointer && offset & 7 == 0 && value.object() != Handle::NULL {
            let granule = self.granule_mut(offset >> 3);
            (granule.bits, granule.object) = (value.word() as u64, value.object());
        } else {
            self.symbols.insert(offset, (ty, value));
        }
    }

    /// Whether one of `size` bytes at `offset` is initialised.
    pub(crate) fn has_initialised_byte(&self, offset: i64, size: i64) -> bool {
        pieces(offset, size).any(|(from, length)| {
            let granule = self.granule_from(from);
            u32::from(granule.concrete | granule.symbolic) & byte_mask(0, length) != 0
        })
    }

    /// Stores a value that no run can read.
    pub(crate) fn store_poison(&mut self, offset: i64, ty: Scalar) {
        self.write(offset, ty.size() as u32, Granule::SYMBOLIC);
    }

    pub(crate) fn fill(&mut self, offset: i64, size: i64, byte: u8) {
        let pattern = Granule::of_bits(u64::from_le_bytes([byte; 8]));
        let [head, mut body, tail] = split_at_granules(offset..offset + size);
        for (at, length) in pieces(head.start, head.end - head.start) {
            self.write(at, length, pattern);
        }
        self.break_symbols(body.clone());
        while !body.is_empty() {
            *self.granule_mut(body.start >> 3) = pattern;
            body.start += 8;
            // Once the dense part is reached, it takes the rest at once.
            if (1..=self.dense.len() as i64).contains(&(body.start >> 3)) {
                self.extend_dense(body.end >> 3);
                self.dense[(body.start >> 3) as usize..(body.end >> 3) as usize].fill(pattern);
                break;
            }
        }
        for (at, length) in pieces(tail.start, tail.end - tail.start) {
            self.write(at, length, pattern);
        }
    }

    /// With `skips_blank`, only the stored granules are listed. The target must then have the same
    /// blank, and be at the same offset within a granule.
    pub(crate) fn copy_out(
        &self,
        offset: i64,
        size: i64,
        skips_blank: bool,
        transfer: &mut Transfer,
    ) {
        transfer.pieces.clear();
        transfer.symbols.clear();
        let [head, body, tail] = match skips_blank {
            true => split_at_granules(offset..offset + size),
            false => [offset..offset + size, 0..0, 0..0],
        };
        transfer.blank_bytes = body.start - offset..body.end - offset;
        let stored = self.list_stored(body).filter(|&index| self.granule(index) != self.blank);
        let listed = pieces(head.start, head.end - head.start)
            .chain(stored.map(|index| (8 * index, 8)))
            .chain(pieces(tail.start, tail.end - tail.start));
        for (from, length) in listed {
            transfer.pieces.push((from - offset, length, self.granule_from(from)));
            let Granule { object, bits, .. } = self.granule(from >> 3);
            if length == 8 && object != Handle::NULL {
                let pointer = Value::from_pointer(object, bits as i64);
                transfer.symbols.push((from - offset, Scalar::Pointer, pointer));
            }
        }
        for (&from, &(ty, value)) in self.symbols.range(offset..offset + size) {
            if from + ty.size() as i64 <= offset + size {
                transfer.symbols.push((from - offset, ty, value));
            }
        }
    }

    pub(crate) fn copy_in(&mut self, offset: i64, transfer: &Transfer) {
        if !transfer.blank_bytes.is_empty() {
            let bytes = offset + transfer.blank_bytes.start..offset + transfer.blank_bytes.end;
            self.sparse.extract_if(bytes.start >> 3..bytes.end >> 3, |_, _| true).for_each(drop);
            let [first, end] = [bytes.start, bytes.end]
                .map(|offset| (offset >> 3).clamp(0, self.dense.len() as i64) as usize);
            self.dense[first..end].fill(self.blank);
            self.break_symbols(bytes);
        }
        for &(at, length, piece) in &transfer.pieces {
            self.write(offset + at, length, piece);
        }
        for &(at, ty, value) in &transfer.symbols {
            self.store(offset + at, ty, value);
        }
    }

    /// Rising ranges that cover every byte of `within` that is not zero. `None` if the bytes that
    /// were never written are not zero.
    pub(crate) fn non_zero(&self, within: Range<i64>) -> Option<impl Iterator<Item = Range<i64>>> {
        let ranges = self
            .list_stored(within.clone())
            .filter(|&index| self.granule(index) != Granule::ZERO)
            .map(move |index| (index * 8).max(within.start)..(index * 8 + 8).min(within.end));
        (self.blank == Granule::ZERO).then_some(ranges)
    }

    /// The index of a granule that is not the same in `other`.
    pub(crate) fn mismatch(&self, other: &Self) -> Option<i64> {
        self.list_mismatches(other).next()
    }

    /// The indices of the granules that either stores, and that are not the same in `other`.
    pub(crate) fn list_mismatches<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = i64> {
        let dense = 0..self.dense.len().max(other.dense.len()) as i64;
        let sparse = self.sparse.keys().chain(other.sparse.keys()).copied();
        dense.chain(sparse).filter(|&index| self.differs_at(other, index))
    }

    /// Whether some byte is part of a pointer, a NaN or an integer beyond its type.
    pub(crate) fn has_symbolic_byte(&self) -> bool {
        self.dense.iter().chain(self.sparse.values()).any(|granule| granule.symbolic != 0)
    }

    pub(crate) fn differs_at(&self, other: &Self, index: i64) -> bool {
        self.granule(index) != other.granule(index)
    }

    /// Whether all that [`mismatch`](Self::mismatch) does not look at is the same.
    pub(crate) fn has_same_rest(&self, other: &Self) -> bool {
        self.blank == other.blank && self.symbols == other.symbols
    }

    #[inline(always)]
    fn granule(&self, index: i64) -> Granule {
        if (index as u64) < self.dense.len() as u64 {
            self.dense[index as usize]
        } else if self.sparse.is_empty() {
            self.blank
        } else {
            self.sparse.get(&index).copied().unwrap_or(self.blank)
        }
    }

    /// The rest of the granule that holds this byte.
    fn granule_from(&self, offset: i64) -> Granule {
        self.granule(offset >> 3).skip((offset & 7) as u32)
    }

    fn granule_mut(&mut self, index: i64) -> &mut Granule {
        let length = self.dense.len() as i64;
        if index < 0 || index >= length + MAX_DENSE_GAP + 8 * self.sparse.len() as i64 {
            return self.sparse.entry(index).or_insert(self.blank);
        }
        self.extend_dense(index + 1);
        &mut self.dense[index as usize]
    }

    /// Makes the dense part at least `end` granules long.
    fn extend_dense(&mut self, end: i64) {
        let length = self.dense.len() as i64;
        if end > length {
            self.dense.resize(end as usize, self.blank);
            for (moved, granule) in self.sparse.extract_if(length..end, |_, _| true) {
                self.dense[moved as usize] = granule;
            }
        }
    }

    /// The rising indices of the stored granules that have a byte in `bytes`.
    fn list_stored(&self, bytes: Range<i64>) -> impl Iterator<Item = i64> {
        let (first, end) = (bytes.start >> 3, (bytes.end + 7) >> 3);
        let dense = first.max(0)..end.min(self.dense.len() as i64);
        let sparse =
            |from: i64, to: i64| self.sparse.range(from..to.max(from)).map(|(&index, _)| index);
        sparse(first, end.min(0)).chain(dense).chain(sparse(first.max(0), end))
    }

    /// Forgets the symbolic values that have a byte in `bytes`.
    fn break_symbols(&mut self, bytes: Range<i64>) {
        if !self.symbols.is_empty() && !bytes.is_empty() {
            let overlaps =
                |&at: &i64, (ty, _): &mut (Scalar, _)| at + ty.size() as i64 > bytes.start;
            self.symbols.extract_if(bytes.start - 7..bytes.end, overlaps).for_each(drop);
        }
    }

    /// Writes the first `size` bytes of `source`, and so breaks the symbolic values under them.
    fn write(&mut self, offset: i64, size: u32, source: Granule) {
        self.break_symbols(offset..offset + i64::from(size));
        for (to, length) in pieces(offset, size.into()) {
            let piece = source.skip((to - offset) as u32);
            self.granule_mut(to >> 3).splice((to & 7) as u32, length, piece);
        }
    }
}

#[inline(always)]
fn byte_mask(at: u32, size: u32) -> u32 {
    ((1 << size) - 1) << at
}

/// The bytes before the first whole granule of `bytes`, the whole granules, and the rest.
fn split_at_granules(bytes: Range<i64>) -> [Range<i64>; 3] {
    let start = ((bytes.start + 7) & !7).min(bytes.end);
    let end = (bytes.end & !7).max(start);
    [bytes.start..start, start..end, end..bytes.end]
}

/// Cuts a range of bytes at the ends of granules, into offsets and lengths.
fn pieces(mut offset: i64, size: i64) -> impl Iterator<Item = (i64, u32)> {
    let end = offset + size;
    std::iter::from_fn(move || {
        let (start, length) = (offset, (8 - (offset & 7)).min(end - offset));
        offset += length;
        (length > 0).then_some((start, length as u32))
    })
}

/// The value of a scalar whose bytes are the low ones of `bits`.
#[inline(always)]
fn decode(bits: u64, ty: Scalar) -> Result<Value, ExitKind> {
    match ty {
        Scalar::Int(IntType { bits: 1, .. }) if bits & 0xfe != 0 => {
            Err(ExitKind::Unsupported("it reads a `_Bool` that is neither 0 nor 1"))
        }
        Scalar::Int(IntType::FUNCTION_ADDRESS) if bits != 0 => {
            Err(ExitKind::Unsupported("it makes a function pointer out of a number"))
        }
        Scalar::Int(ty) => Ok(extend(bits, ty)),
        Scalar::Float(ty @ FloatType::Single) => {
            Ok(Value::from_float(ty.round(f32::from_bits(bits as u32).into())))
        }
        Scalar::Float(ty) => Ok(Value::from_float(ty.round(f64::from_bits(bits)))),
        Scalar::Pointer if bits == 0 => Ok(Value::ZERO),
        Scalar::Pointer => Err(ExitKind::Unsupported("it makes a pointer out of a number")),
    }
}

/// The bytes of a value, unless it is symbolic.
#[inline(always)]
fn encode(value: Value, ty: Scalar) -> Option<u64> {
    let bits = value.word() as u64;
    match ty {
        Scalar::Int(IntType::FUNCTION_ADDRESS) if bits != 0 => None,
        Scalar::Int(ty) if extend(bits, ty) == value => Some(bits),
        Scalar::Float(_) if value.float().is_nan() => None,
        Scalar::Float(FloatType::Single) => Some((value.float() as f32).to_bits().into()),
        Scalar::Float(FloatType::Double) => Some(bits),
        Scalar::Pointer if value.is_zero() => Some(0),
        Scalar::Int(_) | Scalar::Pointer => None,
    }
}

#[inline(always)]
fn extend(bits: u64, ty: IntType) -> Value {
    let unused = 64 - ty.bits;
    if ty.signed {
        Value::from_word((bits as i64) << unused >> unused)
    } else {
        Value::from_unsigned(bits << unused >> unused)
    }
}
