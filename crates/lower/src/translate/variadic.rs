//! Variadic definitions and `<stdarg.h>` (C11 7.16).
//!
//! The caller stores the unnamed arguments in an object of its own, one in each slot, and passes its
//! address as one more argument. A `va_list` points at the next slot, and is null when it has no value.

use std::rc::Rc;

use lockstep_ir::{self as ir, Extent, Object, Scalar, Unspecified};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{Expr, TypeName};

use super::call::Site;
use super::lvalue::{Lvalue, Operand};
use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, error, unsupported_error};
use crate::layout::{Cell, Layout};
use crate::term::Term;
use crate::types::{Arity, Kind, Parameter, Signature, Type};

/// A float is in the second half of its slot. Like a real call, this passes it apart from the integers.
const SLOT_BYTES: u64 = 16;

impl Lowerer<'_, '_> {
    /// The type `va_list`.
    pub(super) fn get_argument_list_type(&mut self) -> Type {
        let records = &mut self.unit.records;
        let tag = self
            .unit
            .argument_list_tag
            .get_or_insert_with(|| records.declare("struct __va_list_tag".into()));
        Type::from(Kind::Struct(*tag)).pointer_to()
    }

    pub(super) fn is_argument_list(&self, ty: &Type) -> bool {
        matches!(ty.target(), Some(Type { kind: Kind::Struct(id), .. }) if Some(*id) == self.unit.argument_list_tag)
    }

    /// The signature of a definition as the IR has it: with the pointer to the unnamed arguments.
    pub(super) fn add_unnamed_arguments(&mut self, signature: &Rc<Signature>) -> Rc<Signature> {
        let mut signature = signature.clone();
        if signature.arity == Arity::Variadic {
            let parameter = Parameter::from(self.get_argument_list_type());
            let name = Some(ir::Parameter::UNNAMED_ARGUMENTS.into());
            Rc::make_mut(&mut signature).parameters.push(Parameter { name, ..parameter });
        }
        signature
    }

    pub(super) fn receive_unnamed_arguments(&mut self) -> ir::Parameter {
        ir::Parameter {
            name: ir::Parameter::UNNAMED_ARGUMENTS.into(),
            ty: ir::Type::Pointer(Box::new(ir::Type::Opaque)),
            extent: Extent::Unknown,
            is_restrict: false,
            variable: *self.unnamed_arguments.insert(self.code.new_temporary(Scalar::Pointer)),
        }
    }

    /// Stores the promoted `values` in a new object, and returns a `va_list` for them.
    pub(super) fn store_unnamed_arguments(
        &mut self,
        values: Vec<Value>,
        span: Span,
    ) -> LowerResult<Value> {
        let create_cell = |(index, Value { ty, .. }): (u64, &Value)| {
            let offset = index * SLOT_BYTES + get_slot_offset(ty, span)?;
            Ok(Cell {
                name: format!("argument{}", index + 1),
                offset,
                ty: ty.clone(),
                overlay: None,
            })
        };
        let cells: Vec<_> = (0..).zip(&values).map(create_cell).collect::<LowerResult<_>>()?;
        let id = self.unit.records.declare("struct __va_arguments".into());
        self.unit
            .records
            .define(id, Ok(Layout::from_cells(cells.clone(), SLOT_BYTES * cells.len() as u64)));
        let start =
            Term::address(Object::Local(self.new_local(None, &Kind::Struct(id).into(), span)));
        for (cell, value) in cells.iter().zip(values) {
            self.record_reinterpretation(&value.ty);
            self.write_memory(start.clone().offset(Term::int(cell.offset)), value, 0);
        }
        Ok(Value::new(start, self.get_argument_list_type()))
    }

    /// `va_start`, `va_copy` or `va_end`.
    #[inline(never)]
    pub(super) fn set_argument_list(&mut self, site: Site<'_>) -> LowerResult<Value> {
        let ty = self.get_argument_list_type();
        let term = match (site.name, self.unnamed_arguments) {
            ("va_start", Some(variable)) => self.code.read(variable),
            ("va_start", None) => {
                return Err(error(
                    site.span,
                    "`va_start` is used in a function that is not variadic",
                ));
            }
            ("va_copy", _) => {
                let source = self.value_as(&site.arguments[1], &ty)?;
                self.code.spill(source.term, Scalar::Pointer)
            }
            _ => Term::null(),
        };
        let list = self.resolve_argument_list(&site.arguments[0])?;
        self.write(list, Value::new(term, ty), Use::Effect, site.span)
    }

    /// `va_arg`.
    #[inline(never)]
    pub(super) fn read_next_argument(
        &mut self,
        list: &Expr,
        name: &TypeName,
    ) -> LowerResult<Value> {
        let ty = self.type_name(name)?;
        let offset = get_slot_offset(&ty, name.span)?;
        self.record_reinterpretation(&ty);
        if self.promote_argument(Value::new(Term::zero(ty.carrier()), ty.clone())).ty.scalar()
            != ty.scalar()
        {
            return Err(error(
                name.span,
                format!(
                    "{} is promoted when it is passed, so `va_arg` cannot read it",
                    self.quote(&ty)
                ),
            ));
        }
        let slot = self.advance_argument_list(list, |slot| slot.offset(Term::int(SLOT_BYTES)))?;
        self.require(slot.clone().into_condition(Scalar::Pointer), Unspecified::ArgumentList);
        let value = self.code.load(ty.carrier(), slot.offset(Term::int(offset)));
        Ok(Value::new(self.code.spill(value, ty.carrier()), ty))
    }

    /// The value of `list` as an argument. The callee may consume the list, which then has no value.
    #[inline(never)]
    pub(super) fn pass_argument_list(&mut self, list: &Expr, ty: &Type) -> LowerResult<Value> {
        Ok(Value::new(self.advance_argument_list(list, |_| Term::null())?, ty.clone()))
    }

    /// Replaces the value of `list` by what `get_next` gives for it, and returns the earlier value.
    fn advance_argument_list(
        &mut self,
        list: &Expr,
        get_next: impl FnOnce(Term) -> Term,
    ) -> LowerResult<Term> {
        let lvalue = self.resolve_argument_list(list)?;
        let Value { term, ty } = self.read(Operand::Lvalue(lvalue.clone()), list.span)?;
        let slot = self.code.spill(term, Scalar::Pointer);
        self.write(lvalue, Value::new(get_next(slot.clone()), ty), Use::Effect, list.span)?;
        Ok(slot)
    }

    fn resolve_argument_list(&mut self, list: &Expr) -> LowerResult<Lvalue> {
        let lvalue = self.assignable(list)?;
        if !self.is_argument_list(&lvalue.ty) {
            return Err(error(
                list.span,
                format!("expected a `va_list`, but this is {}", self.quote(&lvalue.ty)),
            ));
        }
        Ok(lvalue)
    }
}

fn get_slot_offset(ty: &Type, span: Span) -> LowerResult<u64> {
    match (ty.scalar(), &ty.kind) {
        (Some(Scalar::Float(_)), _) => Ok(SLOT_BYTES / 2),
        (Some(_), _) => Ok(0),
        (_, Kind::Unsupported(diagnostic)) => Err(diagnostic.clone()),
        _ => Err(unsupported_error(span, "an unnamed argument that is not a scalar")),
    }
}
