//! What a pointer points into, and whether two pointers are the same.
//!
//! A base is null, a numbered object, an allocation, or *unknown*: loaded from memory that the state
//! knows nothing of. An unknown pointer is taken to point into the pool. That is right as long as no
//! other object's address is in memory, which [`Exposure`] sees to.

use lockstep_ir::{IntType, Object, Scalar, Side};
use lockstep_substate::{Condition, Kind, Operator, Slot, SubState, Term, Terms};

use super::{Machine, Step, Stop};
use crate::layout::{Bounds, Layout, Numbered};
use crate::product::{ProductProgram, Sharing};

/// What a pointer points into.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) base: Term,
    pub(super) offset: Term,
    /// Nothing if there is no live object.
    pub(super) contents: Term,
    /// Where the contents are stored, if they may be written.
    pub(super) storage: Option<StorageLocation>,
    pub(super) bounds: Bounds,
    /// 1 if the pointer is null, or moved away from null.
    pub(super) is_null: Term,
    /// 0 if the object has been freed.
    pub(super) is_live: Term,
}

/// Where an object's contents are stored.
#[derive(Clone, Copy)]
pub(super) enum StorageLocation {
    Slot(Slot),
    /// In the pool, at this base.
    Pool(Term),
}

/// Two things that an analysis may do, on any of its paths, but not both.
#[derive(Clone, Copy, Default)]
pub(super) struct Exposure {
    /// It has let go of the address of an object outside the pool.
    has_leaked: bool,
    /// It has followed an unknown pointer, or let other code do so.
    has_followed: bool,
}

impl Exposure {
    /// An initialiser may hold an address from the start.
    pub(super) fn at_start(product: &ProductProgram<'_, '_>, layout: &Layout<'_>) -> Self {
        let has_leaked = Side::BOTH.into_iter().any(|side| {
            let (pair, footprints) = (product.pair, &product.callees.footprints[side]);
            let roots = [Some(pair.entry[side]), pair.assumption[side]].into_iter().flatten();
            let globals = roots.flat_map(|root| &footprints[root].globals);
            let mut cells =
                globals.flat_map(|&id| pair.programs[side].globals[id].initial.iter().flatten());
            cells.any(|cell| match cell.value.base_object() {
                Some(Object::Global(id)) => {
                    let object = &layout.objects[layout.globals[side][id]];
                    !object.is_pooled && !object.is_immutable
                }
                _ => false,
            })
        });
        Self { has_leaked, has_followed: false }
    }

    fn check(self) -> Result<(), Stop> {
        if self.has_leaked && self.has_followed {
            Err(Stop::NeedsPool("a pointer that it loads from memory may be to a local variable"))
        } else {
            Ok(())
        }
    }
}

impl Step<'_, '_, '_, '_> {
    /// Notes that a value is now where an unknown pointer may come from.
    pub(super) fn leak(&mut self, value: Term) -> Result<(), Stop> {
        let base = self.terms.base_and_offset(value).0;
        if self.layout.allocation_at(self.terms, base).is_some() {
            return Err(Stop::NeedsPool("it stores a pointer to the heap"));
        }
        self.exposure.has_leaked |= !self.layout.may_escape(self.terms, base);
        self.exposure.check()
    }

    /// Notes that an unknown pointer may be followed.
    pub(super) fn follow(&mut self) -> Result<(), Stop> {
        self.exposure.has_followed = true;
        self.exposure.check()
    }

    pub(super) fn contents(&mut self, storage: StorageLocation) -> Term {
        match storage {
            StorageLocation::Slot(slot) => self.state[slot],
            StorageLocation::Pool(base) => {
                self.apply(Operator::Get, &[self.state[self.layout.pool(self.side).contents], base])
            }
        }
    }

    pub(super) fn set_contents(&mut self, storage: StorageLocation, contents: Term) {
        match storage {
            StorageLocation::Slot(slot) => self.state[slot] = contents,
            StorageLocation::Pool(base) => {
                let slot = self.layout.pool(self.side).contents;
                self.state[slot] = self.apply(Operator::Put, &[self.state[slot], base, contents]);
            }
        }
    }

    pub(super) fn outer_storage(&mut self, index: usize) -> StorageLocation {
        match &self.layout.objects[index] {
            object if object.is_pooled => {
                StorageLocation::Pool(self.layout.outer_address(self.terms, index))
            }
            object => StorageLocation::Slot(object.contents[self.side]),
        }
    }

    /// Where a pointer points, with no check that it may be used.
    pub(super) fn find_target(&mut self, pointer: Term) -> Result<Target, Stop> {
        let (base, offset) = self.terms.base_and_offset(pointer);
        let mut target = Target {
            base,
            offset,
            contents: Term::NOTHING,
            storage: None,
            bounds: Bounds::Any,
            is_null: is_null(self.layout, self.terms, self.state, base),
            is_live: Term::ONE,
        };
        match self.layout.object_at(self.terms, base) {
            Some(Numbered::Outer(index)) => {
                let (storage, object) = (self.outer_storage(index), &self.layout.objects[index]);
                (target.contents, target.bounds) = (self.contents(storage), object.bounds);
                target.storage = (!object.read_only[self.side]).then_some(storage);
                if object.is_pooled && object.global[self.side].is_none() {
                    target.is_live = self.get_life(base);
                }
            }
            Some(Numbered::Local(number)) => {
                let slot = self.layout.local(self.side, number);
                target.bounds = Bounds::Size(self.state[self.layout.local_size(self.side, number)]);
                target.contents = self.state[slot];
                target.storage =
                    (target.contents != Term::NOTHING).then_some(StorageLocation::Slot(slot));
            }
            Some(Numbered::Literal(text)) => {
                let cell = |(at, &byte): (u64, &u8)| {
                    (at, Scalar::Int(IntType::CHAR), self.terms.int(byte as i8))
                };
                let cells = (0..).zip(text).map(cell).collect();
                target.bounds = Bounds::Size(self.terms.int(text.len()));
                target.contents = self.terms.table(cells);
            }
            None if base == Term::NULL => {}
            None => {
                target.bounds = self.bounds_in_pool(base)?;
                target.contents = self.contents(StorageLocation::Pool(base));
                (target.storage, target.is_live) =
                    (Some(StorageLocation::Pool(base)), self.get_life(base));
            }
        }
        Ok(target)
    }

    pub(super) fn have_same_object(&mut self, a: Term, b: Term) -> Result<bool, Stop> {
        let [base, other] = [a, b].map(|pointer| self.terms.base_and_offset(pointer).0);
        Ok(base == other
            || ![base, other].contains(&Term::NULL)
                && !self.terms.are_apart(base, other)
                && self.decide_predicate("same object", &[base.min(other), base.max(other)])?)
    }

    /// The offset of `a` minus that of `b`, which has the same object.
    pub(super) fn compute_distance(&mut self, a: Term, b: Term) -> Term {
        let [(base, offset), (other, other_offset)] =
            [a, b].map(|pointer| self.terms.base_and_offset(pointer));
        let distance = self.terms.subtract(offset, other_offset);
        if base == other {
            return distance;
        }
        let between_bases = self.apply_uninterpreted("distance", Kind::Int(None), &[base, other]);
        self.terms.add(distance, between_bases)
    }

    pub(super) fn are_same_pointer(&mut self, a: Term, b: Term) -> Result<bool, Stop> {
        let [(base, offset), (other, other_offset)] =
            [a, b].map(|pointer| self.terms.base_and_offset(pointer));
        if base == other {
            return self.are_equal(offset, other_offset);
        }
        let objects = [base, other].map(|base| self.layout.object_at(self.terms, base));
        // An argument of a function that is proved on its own could be any object but another argument's.
        let is_argument = |object| {
            matches!(object, Some(Numbered::Outer(index))
            if matches!(self.layout.objects[index].bounds, Bounds::Unknown(_)))
        };
        if [0, 1].into_iter().any(|index| {
            is_argument(objects[index]) && matches!(objects[1 - index], Some(Numbered::Literal(_)))
        }) {
            return Err(Stop::from_reason(
                "a recursive function compares an argument with a string literal",
            ));
        }
        // An unknown base may itself have been moved, so offsets from it say little.
        let is_decided = match (base == Term::NULL || other == Term::NULL, objects) {
            (true, [None, None]) => [offset, other_offset] == [Term::ZERO; 2],
            (true, _) => true,
            (false, _) => self.terms.are_apart(base, other),
        };
        if !is_decided {
            return self.decide_predicate("same pointer", &[a.min(b), a.max(b)]);
        }
        let [first, second] =
            [base, other].map(|base| is_null(self.layout, self.terms, self.state, base));
        Ok(self.is_true(first)? && self.is_true(second)? && self.are_equal(offset, other_offset)?)
    }

    /// All that code which is given a pointer can find out through it, but for the object's identity.
    pub(super) fn describe(&mut self, target: Target) -> Term {
        let bounds = match target.bounds {
            Bounds::Any => Term::NOTHING,
            Bounds::FromZero => Term::NULL,
            Bounds::Size(term) | Bounds::Unknown(term) => term,
        };
        let Target { contents, offset, is_null, is_live, .. } = target;
        let is_writable = Term::from_bool(target.storage.is_some());
        let parts = [contents, offset, bounds, is_null, is_live, is_writable];
        self.apply_uninterpreted("object", Kind::Other, &parts)
    }

    fn bounds_in_pool(&mut self, base: Term) -> Result<Bounds, Stop> {
        if let Some((Operator::Allocation, &[_, size])) = self.terms.application(base) {
            return Ok(Bounds::Size(size));
        }
        self.follow()?;
        let is_input =
            self.product.callees.loads_only_inputs && self.product.sharing == Sharing::Separate;
        Ok(if is_input { Bounds::Any } else { Bounds::Unknown(base) })
    }

    fn get_life(&mut self, base: Term) -> Term {
        let life =
            self.apply(Operator::Get, &[self.state[self.layout.pool(self.side).lives], base]);
        self.apply(Operator::Initialised(Scalar::Int(IntType::CHAR)), &[life, Term::ZERO])
    }
}

impl Machine<'_, '_, '_> {
    /// Whether both versions end with the same value: also two nulls, or two equal new objects.
    pub(crate) fn returns_the_same(&mut self, state: &SubState) -> bool {
        let Self { layout, terms, .. } = self;
        let [old, new] = Side::BOTH.map(|side| state[layout.result(side)]);
        let [(base, offset), (other, other_offset)] =
            [old, new].map(|pointer| terms.base_and_offset(pointer));
        if state.are_equal(terms, old, new) {
            return true;
        } else if terms.is_int(old) || !state.are_equal(terms, offset, other_offset) {
            return false;
        }
        if let [Some(old), Some(new)] = [base, other].map(|base| layout.allocation_at(terms, base))
        {
            let objects = [(Side::Old, old), (Side::New, new)];
            let [old, new] = objects.map(|(side, number)| state[layout.local_size(side, number)]);
            let contents = objects
                .map(|(side, number)| terms.with_run_merged(state[layout.local(side, number)]));
            return contents[0] != Term::NOTHING
                && contents[0] == contents[1]
                && state.are_equal(terms, old, new);
        }
        [base, other].into_iter().all(|base| {
            let is_null = is_null(layout, terms, state, base);
            state.decide(terms, Condition::Zero(is_null)) == Some(false)
        })
    }
}

/// 1 if a base is null, and 0 if it is not.
fn is_null(layout: &Layout<'_>, terms: &mut Terms<'_>, state: &SubState, base: Term) -> Term {
    match (layout.object_at(terms, base), terms.application(base)) {
        (Some(Numbered::Outer(index)), _) => {
            layout.objects[index].null.map_or(Term::ZERO, |slot| state[slot])
        }
        (Some(_), _) | (_, Some((Operator::Allocation, _))) => Term::ZERO,
        _ if base == Term::NULL => Term::ONE,
        _ => {
            let operator = terms.uninterpreted("is null", Kind::BOOLEAN);
            state.apply(terms, operator, &[base])
        }
    }
}
