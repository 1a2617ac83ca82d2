//! Heap objects.
//!
//! While pointers to the heap stay in variables, a few heap objects are followed like locals, and only
//! one that is returned is compared. In the pool an object is named by the sizes allocated up to it,
//! so versions that allocate identically make the same terms, in loops too.

use lockstep_substate::{Kind, Operator, Term};

use super::pointers::{StorageLocation, Target};
use super::{Step, Stop};
use crate::layout::{Bounds, Numbered};
use crate::product::Sharing;

impl Step<'_, '_, '_, '_> {
    /// A pointer to a new object.
    pub(super) fn allocate(&mut self, size: Term, contents: Term) -> Result<Term, Stop> {
        if self.product.sharing != Sharing::Separate {
            let pool = self.layout.pool(self.side);
            let base = self.apply(Operator::Allocation, &[self.state[pool.newest], size]);
            self.state[pool.newest] = base;
            self.set_life(base, Term::ZEROED);
            self.set_contents(StorageLocation::Pool(base), contents);
            return Ok(base);
        }
        for number in self.layout.allocations.clone() {
            let base = self.layout.local_address(self.terms, self.side, number);
            let slot = self.layout.local(self.side, number);
            // A dangling pointer must not come to point at the new object.
            let mut values = self.layout.variables(self.side).map(|slot| self.state[slot]);
            if self.state[slot] == Term::NOTHING
                && values.all(|value| self.terms.base_and_offset(value).0 != base)
            {
                self.state[slot] = contents;
                self.state[self.layout.local_size(self.side, number)] = size;
                return Ok(base);
            }
        }
        Err(Stop::NeedsPool("it allocates many objects"))
    }

    /// Whether a pointer to the live `target` is one that `malloc` has returned.
    pub(super) fn is_block_start(&mut self, target: Target) -> Result<bool, Stop> {
        let is_own = self.layout.allocation_at(self.terms, target.base).is_some()
            || matches!(self.terms.application(target.base), Some((Operator::Allocation, _)));
        let is_foreign = match self.layout.object_at(self.terms, target.base) {
            Some(Numbered::Outer(index)) => self.layout.objects[index].global[self.side].is_none(),
            Some(_) => false,
            None => true,
        };
        Ok(match is_own {
            true => !self.is_true(target.offset)?,
            false if is_foreign && self.product.sharing == Sharing::Separate => {
                return Err(Stop::NeedsPool("it frees memory that it was given"));
            }
            false if is_foreign => {
                let pointer = self.apply(Operator::Offset, &[target.base, target.offset]);
                self.decide_predicate("is allocated", &[pointer])?
            }
            false => false,
        })
    }

    /// The contents of `old` as the start of an object of `size` bytes.
    pub(super) fn resize_contents(&mut self, old: Target, size: Term) -> Result<Term, Stop> {
        let (Bounds::Size(old_size), Term::ZERO, false) = (
            old.bounds,
            old.offset,
            matches!(self.layout.object_at(self.terms, old.base), Some(Numbered::Outer(_))),
        ) else {
            let kind = Kind::Memory { initialised: false };
            return Ok(self.apply_uninterpreted(
                "resized",
                kind,
                &[old.base, old.offset, old.contents, size],
            ));
        };
        let copied_size = if self.is_at_most(old_size, size)? { old_size } else { size };
        if !self.is_true(copied_size)? {
            return Ok(Term::UNINITIALISED);
        }
        let operands = [Term::UNINITIALISED, Term::ZERO, copied_size, old.contents, Term::ZERO];
        Ok(self.apply(Operator::Copy, &operands))
    }

    pub(super) fn release(&mut self, target: Target) {
        match target.storage {
            Some(storage @ StorageLocation::Pool(base)) => {
                self.set_contents(storage, Term::UNINITIALISED);
                self.set_life(base, Term::UNINITIALISED);
            }
            Some(storage) => self.set_contents(storage, Term::NOTHING),
            None => {}
        }
    }

    fn set_life(&mut self, base: Term, life: Term) {
        let slot = self.layout.pool(self.side).lives;
        self.state[slot] = self.apply(Operator::Put, &[self.state[slot], base, life]);
    }
}
