//! The memory that other code can read and write without being given its address.
//!
//! That is the shared globals, the objects behind the entry's pointers, the pool, and the locals
//! whose address may reach an external function. A shared local is known by its position among
//! those of the call stack, which does not change while it lives.

use lockstep_substate::{Kind, Term};

use super::calls::CallFootprint;
use super::pointers::StorageLocation;
use super::{Step, Stop};
use crate::layout::Numbered;

impl Step<'_, '_, '_, '_> {
    /// The stack numbers of the shared locals, outermost first.
    pub(super) fn get_shared_locals(&self) -> Vec<usize> {
        let graph = &self.product.graphs[self.side];
        let frames = std::iter::successors(Some(self.frame), |frame| {
            Some(graph.frame_of(frame.resumes_at?))
        });
        let mut numbers: Vec<_> = frames
            .flat_map(|frame| {
                let shared = frame.function.locals.iter().filter(|(_, local)| local.is_shared);
                shared.map(|(id, _)| frame.local(id))
            })
            .collect();
        numbers.sort_unstable();
        numbers
    }

    /// Lets a call read and write all shared memory, and retain the pointers that it is given.
    /// [`overwrite_pool`](Self::overwrite_pool) must follow the call.
    pub(super) fn add_shared_memory(&mut self, accessed: &mut CallFootprint) -> Result<(), Stop> {
        let (callees, locals) = (self.product.callees, self.get_shared_locals());
        let may_hold_struct = |&base: &Term| {
            base != Term::NULL
                && !matches!(self.layout.object_at(self.terms, base), Some(Numbered::Literal(_)))
        };
        if callees.has_changed_struct
            && (callees.overall.loads_pointers
                || !locals.is_empty()
                || accessed.targets.iter().any(may_hold_struct))
        {
            return Err(Stop::from_reason(
                "an external function shares memory, and a struct has changed",
            ));
        }
        for base in accessed.targets.clone() {
            self.leak(base)?;
            if let Some(Numbered::Local(number)) = self.layout.object_at(self.terms, base) {
                let position = locals.iter().position(|&shared| shared == number);
                accessed.operands.push(self.terms.int(position.map_or(0, |index| index + 1)));
            }
        }
        for (position, number) in locals.into_iter().enumerate() {
            let slot = self.layout.local(self.side, number);
            if self.state[slot] != Term::NOTHING {
                let size = self.state[self.layout.local_size(self.side, number)];
                accessed.operands.extend([self.terms.int(position), self.state[slot], size]);
                accessed.written.push(Some(StorageLocation::Slot(slot)));
                let address = self.layout.local_address(self.terms, self.side, number);
                self.leak(address)?;
            }
        }
        for index in 0..self.layout.objects.len() {
            let object = &self.layout.objects[index];
            if object.is_shared[self.side] && !object.is_pooled && !object.read_only[self.side] {
                let (slot, address) =
                    (object.contents[self.side], self.layout.outer_address(self.terms, index));
                accessed.operands.extend([address, self.state[slot]]);
                accessed.written.push(Some(StorageLocation::Slot(slot)));
                self.leak(address)?;
            }
        }
        let pool = self.layout.pool(self.side);
        accessed.operands.extend([self.state[pool.contents], self.state[pool.lives]]);
        Ok(())
    }

    /// Lets `call` write anything in the pool. No cell becomes uninitialised.
    pub(super) fn overwrite_pool(&mut self, call: Term) {
        let slot = self.layout.pool(self.side).contents;
        let initialised = self.terms.kind(self.state[slot]) == Kind::Memory { initialised: true };
        self.state[slot] =
            self.apply_uninterpreted("shared pool", Kind::Memory { initialised }, &[call]);
    }
}
