//! The creation and the end of objects: on the heap, of the input, and locals whose address is stored.
//!
//! A heap object takes the first unused slot for its type. No slot is used twice, so a dangling
//! pointer stays dangling, and a run that needs more slots than there are is unsupported.

use std::rc::Rc;

use lockstep_ir::{Id, IntRange, LocalId, Object};
use lockstep_solver::{Sort, Term};

use super::cells::{Content, UNUSED_SIZE};
use super::layout::{IDENTITY, LIVE, SIZE};
use crate::execute::Executor;
use crate::ids::GlobalKey;
use crate::info::{FREED_FLAG, GlobalKind, Storage};
use crate::state::{Address, Owner, Slot, Target, Value};
use crate::theory::Operator;
use crate::theory::integer::{equals, non_zero};

/// The identities of locals that other code holds. Those of inputs are positive and smaller.
pub(crate) const FIRST_LOCAL_IDENTITY: i128 = 1 << 32;

impl Executor<'_, '_> {
    /// Makes the local `id` uninitialised, with `size` bytes if its type has no size, or ends it.
    pub(crate) fn renew_local(&mut self, id: LocalId, is_live: bool, size: Term) {
        let Target::Frame(index) = self.find_object(Object::Local(id)) else { return };
        let mut parts = self.symbolic.theory.blank(&self.frame[index].layout, Term::FALSE);
        (parts[LIVE], parts[SIZE]) = (self.terms().bool(is_live), size);
        if self.get_kind(index).is_some() {
            // A pointer in memory leads to it again in the next iteration of its loop.
            parts[IDENTITY] = self.state.memory[index][IDENTITY];
        }
        self.state.memory[index] = Rc::new(parts);
    }

    /// Starts the local `id`, which has the one slot `key` for all calls of its function.
    pub(crate) fn begin_stored_local(&mut self, id: LocalId, key: GlobalKey) {
        let Target::Frame(index) = self.find_storage(Storage::Variable(key)) else { return };
        let is_unused = self.is_unused(index);
        let is_in_use = self.terms().not(is_unused);
        self.mark_unsupported(is_in_use, "stores the address of a local of a recursive function");
        self.renew_local(id, true, Term::ZERO);
    }

    /// Frees the slots of the function's stored locals. The next call reuses them, so it is
    /// unsupported if a pointer to one remains in the result or in the first `object_count` objects.
    pub(crate) fn end_stored_locals(&mut self, keys: &[GlobalKey], object_count: usize) {
        let mut dangles = Vec::new();
        for &key in keys {
            let target @ Target::Frame(index) = self.find_storage(Storage::Variable(key)) else {
                continue;
            };
            let result = self.state.get(Slot::Result).object;
            dangles.push(equals(self.terms(), result, target.number()));
            self.state.memory[index] =
                Rc::new(self.symbolic.theory.make_unused(&self.frame[index].layout));
        }
        for (&key, index) in
            keys.iter().flat_map(|key| (0..object_count).map(move |index| (key, index)))
        {
            dangles.push(self.holds_pointer_to(index, key));
        }
        let dangles = self.terms().any(dangles);
        self.mark_unsupported(dangles, "keeps the address of a local after its function returns");
    }

    /// A pointer to a new object of `size` bytes, whose slots are those of `heap_type`.
    pub(crate) fn allocate(&mut self, heap_type: Option<usize>, size: Term) -> Value {
        let slots = heap_type.map(|index| self.symbolic.program_info.heap_slots[index].clone());
        let (mut cases, mut all_used) = (Vec::new(), Term::TRUE);
        for key in slots.unwrap_or_default() {
            let Target::Frame(index) = self.find_storage(Storage::Variable(key)) else { continue };
            let is_unused = self.is_unused(index);
            let terms = &mut self.symbolic.theory.terms;
            let (chosen, is_used) = (terms.and(all_used, is_unused), terms.not(is_unused));
            all_used = terms.and(all_used, is_used);
            if chosen != Term::FALSE {
                let mut parts = self.symbolic.theory.blank(&self.frame[index].layout, Term::FALSE);
                parts[SIZE] = size;
                self.replace_parts(index, chosen, &parts);
                cases.push((
                    chosen,
                    Content::from_value(Target::Frame(index).pointer(self.terms()).object),
                ));
            }
        }
        self.mark_unsupported(all_used, "allocates many objects");
        Value { number: Term::ZERO, object: self.symbolic.theory.choose_among(cases).value }
    }

    /// Whether `offset` in the live `target` is the start of a heap block. Only the caller knows
    /// that of an input.
    pub(crate) fn is_block_start(&mut self, target: Target, offset: Term) -> Term {
        let Target::Frame(index) = target else { return Term::FALSE };
        if self.get_kind(index) == Some(GlobalKind::Heap) {
            return equals(self.terms(), offset, 0);
        }
        let (is_input, identity) = self.identify_input(index);
        if is_input == Term::FALSE {
            return is_input;
        }
        let is_start =
            self.symbolic.theory.apply_predicate(Operator::IsAllocation, &[identity, offset]);
        self.terms().and(is_input, is_start)
    }

    /// The size in bytes of the heap block that starts at `address`.
    pub(crate) fn get_block_size(&mut self, address: Address) -> Term {
        let Target::Frame(index) = address.target else { return Term::ZERO };
        if self.get_kind(index) == Some(GlobalKind::Heap) {
            return self.state.memory[index][SIZE];
        }
        let (identity, stride) = (self.identify_input(index).1, self.frame[index].layout.stride);
        let counts = (Sort::Int, IntRange { lo: Some(0), hi: None });
        let count = self.symbolic.theory.apply(
            Operator::AllocationSize,
            counts,
            &[identity, address.offset],
        );
        self.terms().scale(count, &stride.into())
    }

    /// Ends the lifetime of the heap block at `address`.
    pub(crate) fn release(&mut self, address: Address) {
        let Target::Frame(index) = address.target else { return };
        if let Some(flag) = self.find_freed_flag(address.target, address.offset) {
            return self.write(
                FREED_FLAG,
                Address { chosen: address.chosen, ..flag },
                Content::from_value(Term::ONE),
            );
        }
        let mut parts = self.state.memory[index].to_vec();
        (parts[LIVE], parts[SIZE]) = (Term::FALSE, Term::ZERO);
        self.replace_parts(index, address.chosen, &parts);
    }

    /// Whether the object at `offset` in `target` is live.
    pub(crate) fn test_live(&mut self, target: Target, offset: Term) -> Term {
        match self.find_freed_flag(target, offset) {
            Some(flag) => {
                let is_freed = self.read(FREED_FLAG, flag).value;
                equals(self.terms(), is_freed, 0)
            }
            None => self.get_object(target).map_or(Term::FALSE, |(_, parts)| parts[LIVE]),
        }
    }

    /// Where it is recorded that the object at `offset` in the pool `target` has been freed.
    fn find_freed_flag(&mut self, target: Target, offset: Term) -> Option<Address> {
        let key = self.symbolic.program_info.freed_flags.filter(|_| self.is_pool(target))?;
        let Target::Frame(index) = target else { return None };
        let (pool, stride) = (self.identify_input(index).1, self.frame[index].layout.stride);
        let stride = self.terms().int(stride);
        let element = self.terms().div_floor(offset, stride);
        let offset = self.symbolic.theory.number(Operator::PooledObject, &[pool, element]);
        Some(Address {
            target: self.find_storage(Storage::Variable(key)),
            offset,
            chosen: Term::TRUE,
        })
    }

    /// Whether the object at `index` of the frame is memory of the input, and its identity if so.
    fn identify_input(&mut self, index: usize) -> (Term, Term) {
        let identity = self.state.memory[index][IDENTITY];
        match (self.frame[index].owner, self.get_kind(index)) {
            (Owner::Global(key), Some(GlobalKind::Pool | GlobalKind::Parameter(_))) => {
                (Term::TRUE, self.terms().int(-1 - key.index() as i64))
            }
            (Owner::Caller, _) => {
                let terms = self.terms();
                let limit = terms.int(FIRST_LOCAL_IDENTITY);
                let conditions = [non_zero(terms, identity), terms.lt(identity, limit)];
                (terms.all(conditions), identity)
            }
            _ => (Term::FALSE, identity),
        }
    }

    fn is_unused(&mut self, index: usize) -> Term {
        let (parts, terms) = (&self.state.memory[index], &mut self.symbolic.theory.terms);
        let conditions = [terms.not(parts[LIVE]), equals(terms, parts[SIZE], UNUSED_SIZE)];
        terms.all(conditions)
    }

    fn replace_parts(&mut self, index: usize, chosen: Term, replacements: &[Term]) {
        for (part, &replacement) in
            Rc::make_mut(&mut self.state.memory[index]).iter_mut().zip(replacements)
        {
            *part = self.symbolic.theory.terms.ite(chosen, replacement, *part);
        }
    }

    /// Whether the object at `index` of the frame is live, and has a cell that points into `key`.
    fn holds_pointer_to(&mut self, index: usize, key: GlobalKey) -> Term {
        let (layout, parts) =
            (Rc::clone(&self.frame[index].layout), Rc::clone(&self.state.memory[index]));
        let mut cases = Vec::new();
        for (leaf, description) in layout.leaves.iter().enumerate() {
            let Some(encoding) = self.find_encoding(description) else { continue };
            let Some(selector) = encoding.find_selector(Storage::Variable(key)) else { continue };
            for element in 0..layout.few().unwrap_or(1) {
                let part = layout.part(element, leaf);
                if parts[part] == self.initial_memory[index][part] {
                    continue;
                }
                let theory = &mut self.symbolic.theory;
                let count = theory.terms.int(encoding.count_selectors());
                let element = match layout.few() {
                    Some(_) => theory.terms.int(element),
                    None => theory.number(
                        Operator::IndexOfSelector(selector),
                        &[parts[part], parts[part + 1], count],
                    ),
                };
                let cell = theory.read_cell(&layout, &parts, leaf, element);
                let own = theory.terms.mod_floor(cell.value, count);
                let conditions =
                    [parts[LIVE], cell.written, equals(&mut theory.terms, own, selector)];
                cases.push(theory.terms.all(conditions));
            }
        }
        self.terms().any(cases)
    }
}
