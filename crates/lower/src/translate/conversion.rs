//! Conversions (C11 6.3). With the operators, this is all that knows the integer model.

use lockstep_ir::{FloatType, Id, IntType, OverflowBehavior};
use lockstep_report::IntegerModel;
use lockstep_syntax::ast::{Expr, TypeName};
use lockstep_syntax::{Diagnostic, Span};

use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, error};
use crate::term::Term;
use crate::types::{Kind, Type};

impl Lowerer<'_, '_> {
    /// The value of an expression, converted as by assignment.
    pub(super) fn value_as(&mut self, expr: &Expr, ty: &Type) -> LowerResult<Value> {
        let position = self.accesses.position();
        let value = self.value(expr)?;
        self.end_conversion(expr.span, position, &value.ty, ty);
        self.coerce(value, ty, expr.span)
    }

    /// Converts as by assignment (C11 6.5.16.1).
    pub(super) fn coerce(&mut self, value: Value, ty: &Type, span: Span) -> LowerResult<Value> {
        let mismatch =
            || format!("expected {}, but this is {}", self.quote(ty), self.quote(&value.ty));
        match (&value.ty.kind, &ty.kind) {
            (_, Kind::Unsupported(diagnostic)) => return Err(diagnostic.clone()),
            (Kind::Extended, _) | (_, Kind::Extended) => {
                return self.convert_extended(value, ty, span);
            }
            (Kind::Pointer(from), Kind::Pointer(to)) if !are_pointers_compatible(from, to) => {
                self.warnings.push(Diagnostic::warning(span, mismatch()));
            }
            (Kind::Struct(from), Kind::Struct(to)) if from == to => {}
            _ if is_convertible(&value, ty) => {}
            _ => return Err(error(span, mismatch())),
        }
        self.record_pointer_cast(&value.ty, Some(ty));
        let value = self.guard_function_pointer_cast(value, ty);
        Ok(self.convert(value, ty))
    }

    /// Counts a pointer to padding that becomes one to another type, or to none that is declared.
    pub(super) fn record_pointer_cast(&mut self, from: &Type, to: Option<&Type>) {
        let Some(from) = from.target() else { return };
        if let (Kind::Struct(handle), Some(Type { kind: Kind::Struct(target), .. })) =
            (&from.kind, to.and_then(Type::target))
            && handle.max(target).index() < self.unit.file_record_count
            && !self.unit.records.is_defined(*handle)
            && self.unit.records.known(*target).is_some()
        {
            self.unit.handle_conversions.entry(*handle).or_default().insert(*target);
        }
        let is_recast = to.is_none_or(|to| to.target().is_some_and(|to| !to.is_compatible(from)));
        self.padding_casts += u32::from(is_recast && self.unit.records.has_padding(from));
    }

    pub(super) fn cast(
        &mut self,
        name: &TypeName,
        operand: &Expr,
        span: Span,
    ) -> LowerResult<Value> {
        let ty = self.type_name(name)?;
        let ty = self.find_extended_type(&name.specifiers, &name.declarator).unwrap_or(ty);
        if ty.is_void() {
            return self.effect(operand).map(|()| Value::void());
        }
        if let Some(pointer) = self.move_pointer_as_integer(operand, &ty)? {
            return Ok(pointer);
        }
        let position = self.accesses.position();
        let value = self.evaluate(operand, Use::Value)?;
        self.end_conversion(span, position, &value.ty, &ty);
        self.record_pointer_cast(&value.ty, Some(&ty));
        self.convert_explicitly(value, &ty, span)
    }

    fn convert_explicitly(&mut self, value: Value, ty: &Type, span: Span) -> LowerResult<Value> {
        match (&value.ty.kind, &ty.kind) {
            (Kind::Extended, _) | (_, Kind::Extended) => self.convert_extended(value, ty, span),
            _ if is_convertible(&value, ty) || value.ty.is_compatible(ty) => {
                let value = self.guard_function_pointer_cast(value, ty);
                Ok(self.convert(value, ty))
            }
            (_, Kind::Unsupported(diagnostic)) => Err(diagnostic.clone()),
            (Kind::Pointer(_), Kind::Int(_)) => {
                let address = self.convert_to_address(value);
                Ok(self.convert(address, ty))
            }
            (Kind::Int(_), Kind::Pointer(_)) => Ok(self.require_null(value, ty)),
            _ => {
                let (from, to) = (self.quote(&value.ty), self.quote(ty));
                Err(error(span, format!("{from} cannot be cast to {to}")))
            }
        }
    }

    /// A conversion that is known to be allowed. It builds no instruction.
    pub(super) fn convert(&self, Value { term, ty: from }: Value, to: &Type) -> Value {
        let term = match (&from.kind, &to.kind) {
            (Kind::Int(from), Kind::Int(to)) if from == to => term,
            (_, Kind::Int(IntType::BOOL)) => term.into_condition(from.carrier()),
            (Kind::Int(_), Kind::Int(to)) => {
                self.convert_integer(term, *to, OverflowBehavior::Wrap)
            }
            (Kind::Int(_), Kind::Float(to)) => term.int_to_float(*to),
            // Only null converts between an integer, an object pointer and a function pointer.
            (Kind::Int(_), Kind::Pointer(_)) => Term::zero(to.carrier()),
            (Kind::Pointer(_), Kind::Pointer(_)) if from.carrier() != to.carrier() => {
                Term::zero(to.carrier())
            }
            (Kind::Float(_), Kind::Int(to)) => {
                let overflow_behavior = self.on_unrepresentable();
                self.convert_integer(term.float_to_int(overflow_behavior), *to, overflow_behavior)
            }
            (Kind::Float(from), Kind::Float(to)) if from != to => term.float_to_float(*to),
            _ => term,
        };
        Value::new(term, to.clone())
    }

    /// The default argument promotions (C11 6.5.2.2p6).
    pub(super) fn promote_argument(&self, value: Value) -> Value {
        match value.ty.kind {
            Kind::Int(ty) if is_bit_field_type(ty) => {
                self.convert(value, &IntType { bits: 64, ..ty }.into())
            }
            Kind::Int(ty) => Value::new(value.term, promoted(ty)),
            Kind::Float(_) => self.convert(value, &Kind::Float(FloatType::Double).into()),
            _ => value,
        }
    }

    pub(super) fn convert_integer(
        &self,
        term: Term,
        ty: IntType,
        overflow_behavior: OverflowBehavior,
    ) -> Term {
        if self.unit.model == IntegerModel::Ideal {
            term
        } else {
            term.convert_integer(ty, overflow_behavior)
        }
    }

    /// Brings the exact result of `+`, `-` or `*` into its type.
    pub(super) fn convert_result(&self, term: Term, ty: IntType) -> Term {
        let overflows = ty.signed && self.unit.model == IntegerModel::C;
        self.convert_integer(
            term,
            ty,
            if overflows { OverflowBehavior::Overflow } else { OverflowBehavior::Wrap },
        )
    }

    /// What becomes of a quotient or a converted float that its type cannot hold.
    pub(super) fn on_unrepresentable(&self) -> OverflowBehavior {
        if self.unit.model == IntegerModel::C {
            OverflowBehavior::OverflowAndFault
        } else {
            OverflowBehavior::Fault
        }
    }
}

/// Whether `ty` is that of a value read from a bit-field of 33 to 63 bits. No object has such a type.
pub(super) fn is_bit_field_type(ty: IntType) -> bool {
    (33..64).contains(&ty.bits)
}

pub(super) fn promoted(ty: IntType) -> IntType {
    if ty.bits < IntType::INT.bits { IntType::INT } else { ty }
}

/// The usual arithmetic conversions (C11 6.3.1.8), if both types are arithmetic.
pub(super) fn common_type(a: &Type, b: &Type) -> Option<Type> {
    let kind = match (&a.kind, &b.kind) {
        (Kind::Float(a), Kind::Float(b)) => Kind::Float(*a.max(b)),
        (Kind::Float(ty), Kind::Int(_)) | (Kind::Int(_), Kind::Float(ty)) => Kind::Float(*ty),
        (Kind::Int(a), Kind::Int(b)) => {
            let rank = |ty: &IntType| (ty.bits, !ty.signed);
            Kind::Int(std::cmp::max_by_key(promoted(*a), promoted(*b), rank))
        }
        _ => return None,
    };
    Some(kind.into())
}

pub(super) fn is_null_constant(value: &Value) -> bool {
    matches!(value.ty.kind, Kind::Int(_))
        && value.term.as_int().is_some_and(|constant| constant.is_zero())
}

fn is_convertible(value: &Value, to: &Type) -> bool {
    match (&value.ty.kind, &to.kind) {
        (Kind::Pointer(_), Kind::Pointer(_) | Kind::Int(IntType::BOOL)) => true,
        (_, Kind::Pointer(_)) => is_null_constant(value),
        _ => value.ty.is_arithmetic() && to.is_arithmetic(),
    }
}

/// Whether gcc converts between pointers to these types without complaint.
fn are_pointers_compatible(a: &Type, b: &Type) -> bool {
    match (&a.kind, &b.kind) {
        (Kind::Void, _) | (_, Kind::Void) => true,
        (Kind::Int(a), Kind::Int(b)) => a.bits == b.bits,
        _ => a.is_compatible(b),
    }
}
