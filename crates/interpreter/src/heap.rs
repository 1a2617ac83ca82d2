//! `malloc`, `realloc` and `free`, and what later code can see of them.
//!
//! An input does not say which of its objects are heap blocks. An object that a run frees is one,
//! and starts at the freed pointer. Two runs are comparable only if that is consistent with both.

use lockstep_ir::{Fault, IntType, Scalar, Side, Sides};

use crate::execution::{Execution, allocation};
use crate::machine::{Machine, Root, RootSource};
use crate::memory::Owner;
use crate::value::Value;
use crate::{Difference, ExitKind, Observed, Part};

/// The most bytes before a returned pointer that are compared.
const MAX_HEADER_BYTES: i64 = 64;

pub(crate) const NOT_A_HEAP_BLOCK: ExitKind = ExitKind::Unsupported(
    "it frees a pointer of the input that cannot be the start of a heap block",
);

impl Execution<'_, '_, '_> {
    pub(crate) fn allocate(&mut self, size: Value) -> Result<Value, ExitKind> {
        let bounds = allocation(self.machine.integers.saturated(size))?;
        self.machine.memory.create(Owner::Heap, bounds)
    }

    pub(crate) fn reallocate(&mut self, old: Value, size: Value) -> Result<Value, ExitKind> {
        if old.is_zero() {
            return self.allocate(size);
        }
        let old_size = self.get_block_size(old)?;
        if size.is_zero() {
            return Err(ExitKind::Unsupported("it asks `realloc` for no bytes"));
        }
        let new = self.allocate(size)?;
        self.machine.memory.copy(new, old, old_size.min(size.word()))?;
        self.free(old).map(|()| new)
    }

    pub(crate) fn free(&mut self, pointer: Value) -> Result<(), ExitKind> {
        if pointer.is_zero() {
            return Ok(());
        }
        self.get_block_size(pointer)?;
        let Machine { memory, roots, .. } = &mut *self.machine;
        if let Owner::Outside(index) = memory.object(pointer)?.owner {
            // Its slot is not reused, since the comparison of the runs looks at it.
            roots[index].freed_offset = Some(pointer.word());
            memory.renew(pointer, None);
        } else {
            memory.destroy(pointer);
        }
        Ok(())
    }

    /// The size of the heap block that starts at `pointer`.
    fn get_block_size(&self, pointer: Value) -> Result<i64, ExitKind> {
        let (object, offset) = (self.machine.memory.object(pointer)?, pointer.word());
        match object.owner {
            Owner::Heap if offset == 0 => Ok(object.bounds.end),
            Owner::Outside(index) => {
                let Root { source, element, .. } = &self.machine.roots[index];
                let is_from_libc = matches!(source, RootSource::Result { is_library: true, .. })
                    || self.version.is_main && self.machine.input_roots.contains(&index);
                let element_size = element.size(&self.version.program.structs).unwrap_or(1);
                let is_aligned = offset % (1 << element_size.trailing_zeros().min(3)) == 0;
                let is_start = (object.bounds.start..=0).contains(&offset) && is_aligned;
                if is_from_libc || !is_start {
                    return Err(NOT_A_HEAP_BLOCK);
                }
                Ok(object.bounds.end - offset)
            }
            _ => Err(ExitKind::Faults(Fault::InvalidFree)),
        }
    }
}

/// Whether each object from outside that a run has freed can be one heap block in both runs: neither
/// frees it at another offset, or accesses it before that offset.
pub(crate) fn have_consistent_blocks(machines: &Sides<Machine>) -> bool {
    let starts_at = |name: &str, offset: i64| {
        Side::BOTH.into_iter().all(|side| {
            let Machine { memory, roots, .. } = &machines[side];
            roots.iter().filter(|root| root.name == name).all(|root| {
                root.freed_offset.is_none_or(|own| own == offset)
                    && memory.get_min_offset(root.pointer) >= offset
            })
        })
    };
    let mut roots = machines.old.roots.iter().chain(&machines.new.roots);
    roots.all(|root| root.freed_offset.is_none_or(|offset| starts_at(&root.name, offset)))
}

/// Whether exactly one run has freed an object that an external call gave. No witness rests on that,
/// since the function may promise a heap block, and no run shows the versions to be the same.
pub(crate) fn frees_result_once(machines: &Sides<Machine>) -> bool {
    let names = machines.as_ref().map(|machine| {
        let results = &machine.roots[machine.input_roots.end..];
        Vec::from_iter(
            results.iter().filter(|root| root.freed_offset.is_some()).map(|root| &root.name),
        )
    });
    names.old != names.new
}

/// The nearest byte before the returned `pointers` that differs, with its offset. Code may keep a
/// header there, if both are into heap blocks.
pub(crate) fn find_header_difference(
    machines: &Sides<Machine>,
    pointers: Sides<Value>,
) -> Option<(i64, Difference)> {
    let read_byte = |side: Side, offset: i64| {
        let (machine, pointer) = (&machines[side], pointers[side]);
        machine.memory.object(pointer).ok().filter(|object| object.owner == Owner::Heap)?;
        let ty = Scalar::Int(IntType { bits: 8, signed: false });
        Some(machine.memory.inspect(pointer.moved(offset), ty).ok()?.word())
    };
    let max_distance = pointers.old.word().min(pointers.new.word()).min(MAX_HEADER_BYTES);
    (1..=max_distance).map(|distance| -distance).find_map(|offset| {
        let bytes = Sides::from_fn(|side| read_byte(side, offset))
            .both()
            .filter(|bytes| bytes.old != bytes.new)?;
        let values = bytes.map(|byte| Observed::Int(byte.into()));
        let name = format!("((unsigned char *)result)[{offset}]");
        Some((offset, Difference { part: Part::Memory, name, values }))
    })
}
