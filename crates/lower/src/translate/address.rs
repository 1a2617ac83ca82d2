//! Casts between pointers and integers (C11 6.3.2.3).
//!
//! An address is an unknown function of its pointer. Only zero converts back, but for the idiom
//! `(T *)((uintptr_t)p - n)`, which moves the pointer.

use lockstep_ir::{Callee, Expr as IrExpr, ExternalKind, IntType, Scalar, Unspecified};
use lockstep_syntax::ast::{BaseType, BinaryOp, Expr, ExprKind};

use super::{Lowerer, Value};
use crate::diagnostic::{LowerResult, error};
use crate::order::Order;
use crate::term::Term;
use crate::types::{Kind, Type};

impl Lowerer<'_, '_> {
    /// The numeric value of `pointer`, as a `size_t`.
    pub(super) fn convert_to_address(&mut self, pointer: Value) -> Value {
        let size_type = Type::from(IntType::SIZE);
        let address = match &pointer.term.expr {
            _ if pointer.ty.is_function_pointer() => return self.require_null(pointer, &size_type),
            IrExpr::Null => Term::int(0),
            // This is `offsetof`, spelled as the address of a member of a null pointer.
            IrExpr::Offset(base, offset)
                if let (IrExpr::Null, IrExpr::Int(offset)) = (&**base, &**offset) =>
            {
                return self
                    .convert(Value::new(Term::int(offset.clone()), IntType::LONG), &size_type);
            }
            _ => {
                let parameter = Type::from(Kind::Void).into_const().pointer_to();
                let id = self.declare_special(
                    "__address",
                    ExternalKind::Address,
                    &size_type,
                    &[parameter],
                );
                let address =
                    self.code.call(Callee::External(id), vec![pointer.term], size_type.scalar());
                address.expect("the call has a result")
            }
        };
        Value::new(address, size_type)
    }

    /// The null or zero of the type `ty`. Nothing is claimed of a run in which `value` is not zero.
    pub(super) fn require_null(&mut self, value: Value, ty: &Type) -> Value {
        self.require(value.term.into_condition(value.ty.carrier()).not(), Unspecified::Address);
        Value::new(Term::zero(ty.carrier()), ty.clone())
    }

    /// The value of the cast of `operand` to `ty`, if that is `(T *)((uintptr_t)pointer + a - b)`.
    #[inline(never)]
    pub(super) fn move_pointer_as_integer(
        &mut self,
        operand: &Expr,
        ty: &Type,
    ) -> LowerResult<Option<Value>> {
        let (first, rest) = match &operand.kind {
            ExprKind::Binary { first, rest }
                if matches!(rest[0].0, BinaryOp::Add | BinaryOp::Subtract) =>
            {
                (&**first, &rest[..])
            }
            _ => (operand, &[][..]),
        };
        let ExprKind::Cast { ty: name, operand: pointer } = &first.kind else { return Ok(None) };
        // A type name that defines a tag must be read only once, and probing nested casts again would take exponential time.
        let is_plain = name.declarator.derived.is_empty()
            && matches!(name.specifiers.base, BaseType::Integer(_) | BaseType::Typedef(_));
        if ty.scalar() != Some(Scalar::Pointer)
            || !is_plain
            || self.accesses.is_probing_type
            || !matches!(self.type_name(name)?.kind, Kind::Int(IntType { bits: 64, .. }))
        {
            return Ok(None);
        }
        self.accesses.is_probing_type = true;
        let pointer_type = self.unevaluated(|this| this.value(pointer));
        self.accesses.is_probing_type = false;
        if pointer_type?.ty.scalar() != Some(Scalar::Pointer) {
            return Ok(None);
        }
        let mut starts = vec![self.accesses.position()];
        let start = self.value(pointer)?;
        self.record_pointer_cast(&start.ty, Some(ty));
        let mut moved = start.term;
        for (op, distance) in rest {
            let mark = self.code.mark();
            starts.push(self.accesses.position());
            let bytes = self.value(distance)?;
            if !matches!(bytes.ty.kind, Kind::Int(_)) {
                return Err(error(
                    distance.span,
                    format!("expected an integer, but this is {}", self.quote(&bytes.ty)),
                ));
            }
            let bytes = self.convert(bytes, &IntType::LONG.into()).term;
            moved = self.code.stabilize(mark, moved, Scalar::Pointer);
            moved = moved.offset(if *op == BinaryOp::Add { bytes } else { bytes.negated() });
            moved = self.code.shallow(moved, Scalar::Pointer);
        }
        self.end_operands(operand.span, &starts, Order::Uncertain);
        Ok(Some(Value::new(moved, ty.clone())))
    }
}
