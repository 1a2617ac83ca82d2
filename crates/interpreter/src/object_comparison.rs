//! Compares the contents of one object in both versions.
//!
//! A small object is read whole, by its type. A large one is first compared by its bytes, and if it
//! exceeds the reader's limit, only the scalars in the granules that differ are read.

use lockstep_ir::{GlobalId, Side, Sides, Type, have_same_layout};

use crate::agreement::{MAX_DIFFERENCE_COUNT, compare};
use crate::memory::{Object, global_address};
use crate::reader::Reader;
use crate::value::Value;
use crate::{Agreement, Difference, Observed, Part};

/// An object is large if its type or its stored bytes exceed this.
const MAX_SMALL_OBJECT_BYTES: u64 = 1 << 17;
/// The most differing granules that are read. Padding and pointers may differ with no effect.
const MAX_MISMATCH_COUNT: usize = 256;

/// One object of each version.
pub(crate) struct ObjectPair<'r, 'a> {
    pub(crate) readers: &'r Sides<Reader<'a>>,
    pub(crate) name: &'r str,
    /// The pointers to offset 0.
    pub(crate) pointers: Sides<Value>,
    /// The type of a global, or that of the elements behind a pointer.
    pub(crate) types: Sides<&'a Type>,
}

/// Compares the global `name`, which has `ids`, and adds to `differences`.
pub(crate) fn compare_global(
    readers: &Sides<Reader<'_>>,
    name: &str,
    ids: Sides<GlobalId>,
    differences: &mut Vec<Difference>,
) -> Agreement {
    let pointers = ids.map(global_address);
    let types = Sides::from_fn(|side| &readers[side].program.globals[ids[side]].ty);
    let read = |side| readers[side].read(pointers[side], types[side]);
    ObjectPair { readers, name, pointers, types }.compare(read, differences)
}

impl ObjectPair<'_, '_> {
    /// Compares the objects, of which `read` gives the whole value, and adds to `differences`.
    pub(crate) fn compare(
        &self,
        read: impl Fn(Side) -> Observed,
        differences: &mut Vec<Difference>,
    ) -> Agreement {
        let objects = Sides::from_fn(|side| self.readers[side].get_object(self.pointers[side]));
        let large_objects = objects.both().filter(|&objects| self.is_large(objects));
        if large_objects.is_some_and(|objects| self.have_same_bytes(objects)) {
            return Agreement::Same;
        }
        let agreement =
            compare(Part::Memory, self.name, Sides::from_fn(read).as_ref(), differences);
        match large_objects {
            Some(objects) if agreement == Agreement::Uncertain => {
                self.compare_mismatches(objects, differences)
            }
            _ => agreement,
        }
    }

    fn is_large(&self, objects: Sides<&Object>) -> bool {
        Side::BOTH.into_iter().any(|side| {
            let size = self.types[side].size(&self.readers[side].program.structs).unwrap_or(0);
            size.max(8 * objects[side].contents.weight() as u64) > MAX_SMALL_OBJECT_BYTES
        })
    }

    /// Whether the objects have one layout and the same bytes, of which none is symbolic.
    fn have_same_bytes(&self, Sides { old, new }: Sides<&Object>) -> bool {
        self.readers.old.add_work(old.contents.weight().max(new.contents.weight()) as u64 / 2);
        old.bounds == new.bounds
            && old.contents.has_same_blank(&new.contents)
            && old.contents.mismatch(&new.contents).is_none()
            && !old.contents.has_symbolic_byte()
            && have_same_layout(self.readers.as_ref().map(|reader| reader.program), self.types)
    }

    /// `Different` if a scalar in a differing granule is, and otherwise `Uncertain`.
    fn compare_mismatches(
        &self,
        Sides { old, new }: Sides<&Object>,
        differences: &mut Vec<Difference>,
    ) -> Agreement {
        let mismatches = old.contents.list_mismatches(&new.contents).take(MAX_MISMATCH_COUNT);
        let mut granules: Vec<_> = mismatches.collect();
        granules.extend((!old.contents.has_same_blank(&new.contents)).then_some(0));
        granules.sort_unstable();
        granules.dedup();
        let mut agreement = Agreement::Uncertain;
        for offset in granules.into_iter().flat_map(|index| 8 * index..8 * index + 8) {
            let read =
                |side| self.readers[side].read_named_scalar(self.pointers[side].moved(offset));
            if let Some(Sides { old, new }) = Sides::from_fn(read).both()
                && old.0 == new.0
            {
                let values = Sides { old: &old.1, new: &new.1 };
                agreement = agreement.max(compare(Part::Memory, &old.0, values, differences));
            }
            if agreement.is_different() && differences.len() >= MAX_DIFFERENCE_COUNT {
                break;
            }
        }
        agreement
    }
}
