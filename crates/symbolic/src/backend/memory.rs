//! The operations on memory, for each object that a pointer may point into.

use lockstep_ir::{Access, LocalId, Object, Scalar, VariableId};
use lockstep_semantics::{Bounds, Memory, ResolvedPointer, Values};
use lockstep_solver::Term;

use crate::execute::{Executor, NoReturn};
use crate::memory::cells::Content;
use crate::memory::layout::{Length, SIZE};
use crate::state::{Address, Target, Value};

impl Memory for Executor<'_, '_> {
    type Object = Target;

    fn get_address(&mut self, object: Object) -> Value {
        self.find_object(object).pointer(self.terms())
    }

    fn resolve_pointer(&mut self, pointer: Value) -> Result<ResolvedPointer<Self>, NoReturn> {
        Ok(ResolvedPointer {
            pointer,
            offset: Value::of(pointer.number),
            targets: self.list_targets(pointer.object),
        })
    }

    fn is_live(&mut self, target: Target, offset: Value) -> Result<Term, NoReturn> {
        Ok(self.test_live(target, offset.number))
    }

    fn get_bounds(&mut self, target: Target) -> Bounds<Value> {
        let Some((layout, parts)) = self.get_object(target) else { return Bounds::Any };
        match layout.length {
            Length::Fixed(count) => {
                Bounds::Size(self.make_integer(u128::from(count) * u128::from(layout.stride)))
            }
            Length::Variable => Bounds::Size(Value::of(parts[SIZE])),
            Length::NoEnd => Bounds::FromZero,
            Length::NoBounds => Bounds::Any,
        }
    }

    fn allows_access(
        &mut self,
        target: Target,
        access: Access,
        _: Value,
    ) -> Result<Term, NoReturn> {
        Ok(self.make_condition(self.is_accessible(target, access)))
    }

    fn load_value(
        &mut self,
        ty: Scalar,
        pointer: &ResolvedPointer<Self>,
    ) -> Result<(Value, Term), NoReturn> {
        let mut cases = Vec::new();
        for address in self.list_addresses(pointer, Access::Read) {
            if ty == Scalar::Pointer {
                cases.extend(self.read_pointer(address));
            } else {
                let content = self.read(ty, address);
                cases.push((address.chosen, Value::of(content.value), content.written));
            }
        }
        let (mut cases, terms) = (cases.into_iter(), self.terms());
        let first =
            cases.next().map_or((Value::ZERO, Term::TRUE), |(_, value, written)| (value, written));
        Ok(cases.fold(first, |(other, other_written), (condition, value, written)| {
            let number = terms.ite(condition, value.number, other.number);
            let object = terms.ite(condition, value.object, other.object);
            (Value { number, object }, terms.ite(condition, written, other_written))
        }))
    }

    fn store_value(
        &mut self,
        ty: Scalar,
        pointer: &ResolvedPointer<Self>,
        value: Value,
    ) -> Result<(), NoReturn> {
        for address in self.list_addresses(pointer, Access::Write) {
            match ty {
                Scalar::Pointer => self.write_pointer(address, value),
                _ => self.write(ty, address, Content::from_value(value.number)),
            }
        }
        for (target, chosen) in self.list_targets(value.object) {
            self.mark_escaped(target, chosen);
        }
        Ok(())
    }

    fn copy_bytes(
        &mut self,
        to: &ResolvedPointer<Self>,
        from: &ResolvedPointer<Self>,
        size: Value,
    ) {
        for to in self.list_addresses(to, Access::Write) {
            for from in self.list_addresses(from, Access::Read) {
                self.copy(to, from, size.number);
            }
        }
    }

    fn fill_bytes(&mut self, to: &ResolvedPointer<Self>, byte: Value, size: Value) {
        for to in self.list_addresses(to, Access::Write) {
            self.fill(to, byte.number, size.number);
        }
    }

    fn begin_local(&mut self, id: LocalId, size: Option<Value>) {
        self.renew_local(id, true, size.map_or(Term::ZERO, |size| size.number));
    }

    fn end_local(&mut self, id: LocalId) {
        self.renew_local(id, false, Term::ZERO);
    }

    fn allocate_object(
        &mut self,
        size: Value,
        source: Option<&ResolvedPointer<Self>>,
        result: Option<VariableId>,
    ) -> Result<Value, NoReturn> {
        let pointer = self.allocate(self.find_heap_type(result), size.number);
        let Some(source) = source else { return Ok(pointer) };
        let block = self.resolve_pointer(pointer)?;
        for from in self.list_addresses(source, Access::Write) {
            let old_size = self.get_block_size(from);
            let grows = self.terms().le(old_size, size.number);
            let copied_size = self.terms().ite(grows, old_size, size.number);
            for to in self.list_addresses(&block, Access::Write) {
                self.copy(to, from, copied_size);
            }
        }
        Ok(pointer)
    }

    fn is_allocation(&mut self, target: Target, offset: Value) -> Result<Term, NoReturn> {
        Ok(self.is_block_start(target, offset.number))
    }

    fn release_object(&mut self, pointer: &ResolvedPointer<Self>) {
        for address in self.list_addresses(pointer, Access::Write) {
            self.release(address);
        }
    }
}

impl Executor<'_, '_> {
    /// The addresses that `pointer` may have after `access` has been checked. A run on which it has
    /// none of them has faulted, so a single one needs no condition.
    pub(crate) fn list_addresses(
        &self,
        pointer: &ResolvedPointer<Self>,
        access: Access,
    ) -> Vec<Address> {
        let targets =
            pointer.targets.iter().filter(|(target, _)| self.is_accessible(*target, access));
        let offset = pointer.offset.number;
        let mut addresses: Vec<_> =
            targets.map(|&(target, chosen)| Address { target, offset, chosen }).collect();
        if let [only] = &mut addresses[..] {
            only.chosen = Term::TRUE;
        }
        addresses
    }

    fn is_accessible(&self, target: Target, access: Access) -> bool {
        self.get_layout(target).is_some_and(|layout| access != Access::Write || !layout.read_only)
    }
}
