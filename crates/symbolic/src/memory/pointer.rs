//! Pointers in memory, each as the one integer that its type's [`Encoding`] gives it.

use std::rc::Rc;

use lockstep_ir::Scalar;
use lockstep_solver::Term;

use super::cells::Content;
use super::layout::{IDENTITY, Leaf};
use crate::execute::Executor;
use crate::info::encoding::{Encoding, POOL_SELECTOR};
use crate::info::{GlobalKind, Storage};
use crate::state::{Address, Owner, Target, Value};
use crate::theory::integer::equals;

const LOAD: &str = "follows a pointer in memory that may lead to too many objects";
const STORE: &str = "stores a pointer in a cell of an unrelated type";
const COMPARE: &str = "compares a pointer in memory with one to a variable or an argument";

impl Executor<'_, '_> {
    /// For each cell that `address` may be: the condition, its pointer, and whether it is initialised.
    pub(crate) fn read_pointer(&mut self, address: Address) -> Vec<(Term, Value, Term)> {
        let Some((layout, parts)) = self.get_object(address.target) else { return Vec::new() };
        let mut cases = Vec::new();
        for cell in self.find_cells(&layout, Scalar::Pointer, address).unwrap_or_default() {
            let is_read = self.terms().and(address.chosen, cell.hit);
            let Some(encoding) = self.find_encoding(&layout.leaves[cell.leaf]) else {
                self.mark_unsupported(is_read, LOAD);
                continue;
            };
            let content = self.symbolic.theory.read_cell(&layout, &parts, cell.leaf, cell.element);
            cases.push((is_read, self.decode_pointer(&encoding, content.value), content.written));
        }
        cases
    }

    pub(crate) fn write_pointer(&mut self, address: Address, pointer: Value) {
        let Some((index, layout)) = self.get_written_object(address) else { return };
        for cell in self.find_cells(&layout, Scalar::Pointer, address).unwrap_or_default() {
            let is_written = self.terms().and(address.chosen, cell.hit);
            let encoding = self.find_encoding(&layout.leaves[cell.leaf]);
            let (code, has_code) = encoding.map_or((Term::ZERO, Term::FALSE), |encoding| {
                self.encode_pointer(&encoding, pointer)
            });
            let has_none = self.terms().not(has_code);
            let is_lost = self.terms().and(is_written, has_none);
            self.mark_unsupported(is_lost, STORE);
            self.write_cell(index, address.chosen, cell, Content::from_value(code));
        }
    }

    /// The pointer that `code` stands for.
    pub(crate) fn decode_pointer(&mut self, encoding: &Encoding, code: Term) -> Value {
        let count = self.terms().int(encoding.count_selectors());
        let (position, selector) =
            (self.terms().div_floor(code, count), self.terms().mod_floor(code, count));
        let pool =
            encoding.pool.map_or(Target::Dangling, |key| self.find_storage(Storage::Variable(key)));
        let others: Vec<_> = encoding
            .list_others()
            .map(|(number, storage)| (number, self.find_storage(storage)))
            .collect();
        let terms = self.terms();
        let (is_null, pool) = (equals(terms, selector, 0), terms.int(pool.number()));
        let mut object = terms.ite(is_null, Term::ZERO, pool);
        for (number, target) in others {
            let (is_selected, target) =
                (equals(terms, selector, number), terms.int(target.number()));
            object = terms.ite(is_selected, target, object);
        }
        let last_in_elements = terms.int(POOL_SELECTOR);
        let is_in_elements = terms.le(selector, last_in_elements);
        let [in_pool, elsewhere] =
            [encoding.stride, encoding.alignment].map(|unit| terms.scale(position, &unit.into()));
        Value { number: terms.ite(is_in_elements, in_pool, elsewhere), object }
    }

    /// The code of `pointer`, and the condition that it has one.
    fn encode_pointer(&mut self, encoding: &Encoding, pointer: Value) -> (Term, Term) {
        let (mut code, mut has_code) = (None, Term::FALSE);
        for (target, chosen) in self.list_targets(pointer.object) {
            let selector = match target {
                Target::Null => Some(0),
                _ => self.get_storage(target).and_then(|storage| encoding.find_selector(storage)),
            };
            let Some(selector) = selector else { continue };
            let terms = self.terms();
            let (unit, number) = (terms.int(encoding.get_unit(selector)), terms.int(selector));
            let (position, rest) =
                (terms.div_floor(pointer.number, unit), terms.mod_floor(pointer.number, unit));
            let scaled = terms.scale(position, &encoding.count_selectors().into());
            let (own, is_aligned) = (terms.add(scaled, number), equals(terms, rest, 0));
            let is_encoded = terms.and(chosen, is_aligned);
            code = Some(code.map_or(own, |other| terms.ite(chosen, own, other)));
            has_code = terms.or(has_code, is_encoded);
        }
        (code.unwrap_or(Term::ZERO), has_code)
    }

    /// Notes that the address of `target` is known outside the variables, where `chosen` holds.
    pub(crate) fn mark_escaped(&mut self, target: Target, chosen: Term) {
        if let Target::Frame(index) = target
            && self.get_kind(index).is_some_and(GlobalKind::is_allocated)
        {
            let identity = self.symbolic.theory.terms.ite(
                chosen,
                Term::ONE,
                self.state.memory[index][IDENTITY],
            );
            Rc::make_mut(&mut self.state.memory[index])[IDENTITY] = identity;
        }
    }

    /// Code that compares a pointer of the input's memory with an argument, as a doubly linked list
    /// does, expects that they may meet. In this model they never do, so it cannot speak for such a path.
    pub(crate) fn require_tree(&mut self, a: Term, b: Term) {
        let [a, b] = [a, b].map(|object| self.list_targets(object));
        for (&(first, is_first), &(second, is_second)) in
            a.iter().flat_map(|a| b.iter().map(move |b| (a, b)))
        {
            let may_meet = |pooled, other| {
                self.is_pool(pooled) && other != Target::Null && !self.is_created(other)
            };
            if first != second && (may_meet(first, second) || may_meet(second, first)) {
                let condition = self.terms().and(is_first, is_second);
                self.mark_unsupported(condition, COMPARE);
            }
        }
    }

    pub(crate) fn is_pool(&self, target: Target) -> bool {
        matches!(target, Target::Frame(index) if self.get_kind(index) == Some(GlobalKind::Pool))
    }

    /// Whether `target` is known to be a local or a heap object that the run has created.
    pub(crate) fn is_created(&self, target: Target) -> bool {
        matches!(target, Target::Frame(index) if matches!(self.frame[index].owner, Owner::Local(_))
            || self.get_kind(index).is_some_and(GlobalKind::is_allocated))
    }

    pub(crate) fn find_encoding(&self, leaf: &Leaf) -> Option<Rc<Encoding>> {
        self.symbolic.program_info.encodings.get(leaf.pointee.as_ref()?).cloned()
    }
}
