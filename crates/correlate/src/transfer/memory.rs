//! Objects as chains of writes.
//!
//! Objects outside the pool never overlap, because inputs that do are excluded. A sub-state knows
//! the one object of each pointer, since it is split wherever that could differ.

use lockstep_ir::{Access, LocalId, Object, Scalar, VariableId};
use lockstep_semantics::{self as semantics, Memory, ResolvedPointer};
use lockstep_substate::{Operator, Term};

use super::pointers::Target;
use super::{Step, Stop};
use crate::layout::{Bounds, Numbered};
use crate::product::ExitKind;

impl Memory for Step<'_, '_, '_, '_> {
    type Object = Target;

    fn get_address(&mut self, object: Object) -> Term {
        self.layout.address(self.terms, self.side, object, |id| self.frame.local(id))
    }

    fn resolve_pointer(&mut self, pointer: Term) -> Result<ResolvedPointer<Self>, Stop> {
        let target = self.find_target(pointer)?;
        Ok(ResolvedPointer { pointer, offset: target.offset, targets: vec![(target, true)] })
    }

    fn is_live(&mut self, target: Target, _: Term) -> Result<bool, Stop> {
        // Only an access or a `free` asks, and either faults if the object is not live.
        if self.is_true(target.is_null)? {
            return Err(Stop::End(ExitKind::UsesNull));
        }
        Ok(target.contents != Term::NOTHING && self.is_true(target.is_live)?)
    }

    fn get_bounds(&mut self, target: Target) -> semantics::Bounds<Term> {
        match target.bounds {
            Bounds::Any | Bounds::Unknown(_) => semantics::Bounds::Any,
            Bounds::FromZero => semantics::Bounds::FromZero,
            Bounds::Size(size) => semantics::Bounds::Size(size),
        }
    }

    fn allows_access(&mut self, target: Target, access: Access, size: Term) -> Result<bool, Stop> {
        let is_write = access == Access::Write;
        if let Bounds::Unknown(bounds) = target.bounds
            && (!self.decide_predicate("is in bounds", &[bounds, target.offset, size])?
                || is_write && !self.decide_predicate("is writable", &[bounds])?)
        {
            return Ok(false);
        }
        if !matches!(target.bounds, Bounds::Size(_)) {
            self.state.note_access(self.terms, target.offset);
        }
        Ok(!is_write || target.storage.is_some())
    }

    fn load_value(
        &mut self,
        ty: Scalar,
        address: &ResolvedPointer<Self>,
    ) -> Result<(Term, bool), Stop> {
        let Target { contents, offset, .. } = get_target(address);
        let is_initialised = self.test(Operator::Initialised(ty), &[contents, offset])?;
        Ok((self.apply(Operator::Load(ty), &[contents, offset]), is_initialised))
    }

    fn store_value(
        &mut self,
        ty: Scalar,
        address: &ResolvedPointer<Self>,
        value: Term,
    ) -> Result<(), Stop> {
        self.leak(value)?;
        // The next call reuses the numbers of an inlined call's locals, so none may outlive it.
        if let Some(Numbered::Local(number)) =
            self.layout.object_at(self.terms, self.terms.base_and_offset(value).0)
            && number >= self.product.graphs[self.side].root().function.locals.len()
        {
            return Err(Stop::from_reason("it stores the address of a callee's local in memory"));
        }
        self.write(get_target(address), Operator::Store(ty), &[value]);
        Ok(())
    }

    fn copy_bytes(&mut self, to: &ResolvedPointer<Self>, from: &ResolvedPointer<Self>, size: Term) {
        self.write(get_target(to), Operator::Copy, &[size, get_target(from).contents, from.offset]);
    }

    fn fill_bytes(&mut self, to: &ResolvedPointer<Self>, byte: Term, size: Term) {
        self.write(get_target(to), Operator::Fill, &[size, byte]);
    }

    fn begin_local(&mut self, id: LocalId, size: Option<Term>) {
        let number = self.frame.local(id);
        self.state[self.layout.local(self.side, number)] = Term::UNINITIALISED;
        if let Some(size) = size {
            self.state[self.layout.local_size(self.side, number)] = size;
        }
    }

    fn end_local(&mut self, id: LocalId) {
        self.state[self.layout.local(self.side, self.frame.local(id))] = Term::NOTHING;
    }

    fn allocate_object(
        &mut self,
        size: Term,
        source: Option<&ResolvedPointer<Self>>,
        _: Option<VariableId>,
    ) -> Result<Term, Stop> {
        let contents =
            source.map(|source| self.resize_contents(get_target(source), size)).transpose()?;
        self.allocate(size, contents.unwrap_or(Term::UNINITIALISED))
    }

    fn is_allocation(&mut self, target: Target, _: Term) -> Result<bool, Stop> {
        self.is_block_start(target)
    }

    fn release_object(&mut self, address: &ResolvedPointer<Self>) {
        self.release(get_target(address));
    }
}

impl Step<'_, '_, '_, '_> {
    /// Replaces the contents of `target` by `operator(contents, offset, rest..)`.
    fn write(&mut self, target: Target, operator: Operator, rest: &[Term]) {
        let contents = self.apply(operator, &[&[target.contents, target.offset], rest].concat());
        target.storage.into_iter().for_each(|storage| self.set_contents(storage, contents));
    }
}

fn get_target(address: &ResolvedPointer<Step<'_, '_, '_, '_>>) -> Target {
    address.targets[0].0
}
