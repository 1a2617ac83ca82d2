//! Accesses to `volatile` objects, each of which is also an event of the trace.

use lockstep_ir::{Callee, External, ExternalKind, IntType, Scalar, Unspecified};

use super::lvalue::{Lvalue, StorageLocation};
use super::{Lowerer, Value};
use crate::order::Access;
use crate::term::Term;
use crate::types::{Kind, Type};

impl Lowerer<'_, '_> {
    /// Reads the scalar of the type `ty` at `address`.
    pub(super) fn read_volatile(&mut self, address: Term, ty: &Type) -> Term {
        let address = self.code.repeatable(address, Scalar::Pointer);
        let stored = self.code.load(ty.carrier(), address.clone());
        let stored = self.code.spill(stored, ty.carrier());
        self.trace_access("read", address, Value::new(stored, ty.clone()))
    }

    /// Writes the scalar `value` at `address`, and gives it back.
    pub(super) fn write_volatile(&mut self, address: Term, value: Value) -> Term {
        let (address, ty) = (self.code.repeatable(address, Scalar::Pointer), value.ty.carrier());
        let term = self.code.repeatable(value.term, ty);
        self.write_memory(
            address.clone(),
            Value { term: term.clone(), ty: value.ty.clone() },
            ty.size(),
        );
        self.trace_access("write", address, Value { term: term.clone(), ..value });
        term
    }

    /// Evaluates the address of a `volatile` target once, for a read and then a write.
    pub(super) fn pin_volatile(&mut self, lvalue: Lvalue) -> Lvalue {
        match lvalue.storage {
            StorageLocation::Memory(address) if lvalue.ty.is_volatile => {
                Lvalue::at(self.code.spill(address, Scalar::Pointer), lvalue.ty)
            }
            _ => lvalue,
        }
    }

    /// Forbids claims after a copy of the type `ty`, if that is a struct with a `volatile` part.
    pub(super) fn guard_volatile_aggregate(&mut self, ty: &Type) {
        let is_plain = ty.scalar().is_some() || !self.unit.records.has_volatile(ty);
        self.require(Term::int(is_plain), Unspecified::VolatileAggregate);
    }

    /// Adds the access `verb` to the trace, and returns what a read gives. Its sign is not observed.
    fn trace_access(&mut self, verb: &str, address: Term, value: Value) -> Term {
        let (suffix, observed): (_, Type) = match value.ty.kind {
            Kind::Int(ty) if !ty.is_wide() => {
                let bits = 8 * value.ty.carrier().size() as u32;
                (format!("{bits}"), IntType { bits, signed: false }.into())
            }
            Kind::Float(ty) => {
                (format!("_float{}", 8 * value.ty.carrier().size()), Kind::Float(ty).into())
            }
            _ => {
                self.require(Term::int(0), Unspecified::VolatileAggregate);
                return value.term;
            }
        };
        let result = if verb == "read" { observed.clone() } else { Kind::Void.into() };
        let types = [observed.clone().into_const().pointer_to(), observed.clone()];
        let id = self.declare_special(
            &format!("{}{verb}{suffix}", External::VOLATILE_ACCESS),
            ExternalKind::VolatileAccess,
            &result,
            &types,
        );
        self.accesses.note(Access::Call(Callee::External(id), 0));
        let arguments = vec![address, self.convert(value.clone(), &observed).term];
        match self.code.call(Callee::External(id), arguments, result.scalar()) {
            Some(term) => self.convert(Value::new(term, observed), &value.ty).term,
            None => value.term,
        }
    }
}
