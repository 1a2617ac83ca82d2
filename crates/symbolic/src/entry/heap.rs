//! Comparing the heap objects that later code can reach. The others are scratch memory or leaks.

use std::rc::Rc;

use lockstep_ir::Sides;
use lockstep_solver::{Term, Terms};

use super::contents::AgreementBuilder;
use super::start::Start;
use crate::memory::layout::IDENTITY;
use crate::state::{Slot, State, Target};
use crate::theory::integer::{equals, non_zero};

impl Start {
    /// A stored pointer names a slot, so each object whose address has escaped must be the same in
    /// both versions where `condition` holds.
    pub(super) fn compare_escaped_heap(
        &self,
        builder: &mut AgreementBuilder<'_>,
        finals: &Sides<State>,
        condition: Term,
    ) {
        for &index in self.heap.iter().filter(|_| condition != Term::FALSE) {
            let has_escaped = test_escaped(&mut builder.theory.terms, finals, index);
            if has_escaped != Term::FALSE {
                let is_same = self.compare_slots(builder, finals, Sides { old: index, new: index });
                let is_reachable = builder.theory.terms.and(condition, has_escaped);
                builder.same.push(builder.theory.terms.implies(is_reachable, is_same));
            }
        }
    }

    /// That both versions return the same offset in equal heap objects.
    pub(super) fn compare_returned_heap(
        &self,
        builder: &mut AgreementBuilder<'_>,
        finals: &Sides<State>,
    ) -> Term {
        let (results, mut cases) =
            (finals.as_ref().map(|state| state.get(Slot::Result)), Vec::new());
        for indices in
            self.heap.iter().flat_map(|&old| self.heap.iter().map(move |&new| Sides { old, new }))
        {
            let terms = &mut builder.theory.terms;
            let is_returned = Sides::from_fn(|side| {
                equals(terms, results[side].object, Target::Frame(indices[side]).number())
            });
            let mut conditions = vec![
                is_returned.old,
                is_returned.new,
                terms.eq(results.old.number, results.new.number),
            ];
            if conditions.contains(&Term::FALSE) {
                continue;
            }
            // Other slots are the same object only if nothing else points at either.
            for index in
                [indices.old, indices.new].into_iter().filter(|_| indices.old != indices.new)
            {
                let has_escaped = test_escaped(terms, finals, index);
                conditions.push(terms.not(has_escaped));
            }
            conditions.push(self.compare_slots(builder, finals, indices));
            cases.push(builder.theory.terms.all(conditions));
        }
        builder.theory.terms.any(cases)
    }

    fn compare_slots(
        &self,
        builder: &mut AgreementBuilder<'_>,
        finals: &Sides<State>,
        indices: Sides<usize>,
    ) -> Term {
        builder.test_same(Sides::from_fn(|side| {
            (
                Rc::clone(&self.frames[side][indices[side]].layout),
                Rc::clone(&finals[side].memory[indices[side]]),
            )
        }))
    }
}

/// Whether either version has stored or passed on the address of the slot at `index`.
fn test_escaped(terms: &mut Terms, finals: &Sides<State>, index: usize) -> Term {
    let flags =
        [&finals.old, &finals.new].map(|state| non_zero(terms, state.memory[index][IDENTITY]));
    terms.any(flags)
}
