//! From specifiers and declarators to types (C11 6.7.2, 6.7.6).

use std::rc::Rc;

use lockstep_ir::{Extent, Fault, FloatType, IntOp, IntType, Origin};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{
    self, BaseType, Derived, Expr, IntegerType, Parameters, Qualifiers, Specifiers, TypeName,
};

use super::attribute::{self, AttributeTarget};
use super::conversion::is_bit_field_type;
use super::function::is_restrict;
use super::scope::Symbol;
use super::{Lowerer, Use};
use crate::diagnostic::{LowerResult, error, unsupported_error};
use crate::term::Term;
use crate::types::{Arity, Kind, Length, Parameter, Signature, Type};

impl Lowerer<'_, '_> {
    pub(super) fn type_name(&mut self, name: &TypeName) -> LowerResult<Type> {
        attribute::check(
            attribute::of(&name.specifiers, &name.declarator),
            AttributeTarget::Layout,
        )?;
        let base = self.base_type(&name.specifiers)?;
        self.derive(base, &name.declarator.derived, name.span)
    }

    pub(super) fn base_type(&mut self, specifiers: &Specifiers) -> LowerResult<Type> {
        let span = specifiers.span;
        let ty = match &specifiers.base {
            BaseType::Void => Kind::Void.into(),
            BaseType::Bool => IntType::BOOL.into(),
            BaseType::Integer(ty) => integer_type(*ty),
            BaseType::Float(ty) => float_type(*ty, span),
            BaseType::Complex(_) => unsupported(span, "`_Complex`"),
            BaseType::VaList => self.get_argument_list_type(),
            BaseType::Record(record) => self.record_type(record)?,
            BaseType::Enum(enumeration) => self.enum_type(enumeration)?,
            BaseType::TypeOfExpr(expr) => self.evaluate_typeof(expr)?,
            BaseType::TypeOfType(name) => self.type_name(name)?,
            BaseType::Typedef(name) => match self.lookup(&name.text) {
                Some(Symbol::Typedef(ty)) => ty.clone(),
                Some(Symbol::Unsupported(diagnostic)) => {
                    Kind::Unsupported(diagnostic.clone()).into()
                }
                _ => return Err(error(name.span, format!("`{}` is not a type", name.text))),
            },
        };
        Ok(qualify(ty, specifiers.qualifiers, span))
    }

    /// `typeof` evaluates its operand only if that has a variably modified type.
    fn evaluate_typeof(&mut self, expr: &Expr) -> LowerResult<Type> {
        let ty = self.type_of(expr)?;
        if matches!(ty.kind, Kind::Int(ty) if is_bit_field_type(ty)) {
            return Err(unsupported_error(expr.span, "the type of a bit-field of 33 to 63 bits"));
        }
        if ty.is_extended() {
            return Ok(float_type(ast::FloatType::LongDouble, expr.span));
        }
        if !ty.is_variably_modified() || self.in_prototype {
            return Ok(ty);
        }
        Ok(self.operand(expr, Use::Value)?.ty().clone())
    }

    /// Applies the steps of a declarator at `span`, and evaluates the lengths of its arrays.
    pub(super) fn derive(
        &mut self,
        mut ty: Type,
        steps: &[Derived],
        span: Span,
    ) -> LowerResult<Type> {
        for step in steps {
            ty = match step {
                Derived::Pointer(qualifiers) => qualify(ty.pointer_to(), *qualifiers, span),
                Derived::Reference => unsupported(span, "a reference that is not a parameter"),
                Derived::Array { length, .. } => {
                    let length = self.length(length.as_deref())?;
                    ty.array_of(length)
                }
                Derived::Function(parameters) => self.function_type(ty, parameters, span)?,
            };
            self.unit.records.checked_depth(&ty, span)?;
        }
        Ok(ty)
    }

    fn length(&mut self, length: Option<&Expr>) -> LowerResult<Length> {
        let Some(expr) = length else { return Ok(Length::Unknown) };
        if self.in_prototype {
            return self.promised_length(expr);
        }
        let value = self.folded(expr)?;
        let Kind::Int(ty) = value.ty.kind else {
            return Err(error(expr.span, "the length of an array must be an integer"));
        };
        if let Some(constant) = value.term.as_int() {
            return fixed_length(constant, expr.span);
        }
        if self.function.is_none() {
            return Err(error(expr.span, "the length of this array must be a constant"));
        }
        let variable = self.code.new_temporary(lockstep_ir::Scalar::Int(ty));
        self.code.assign(variable, value.term);
        let last = self.code.read(variable).arithmetic(IntOp::Subtract, Term::int(1));
        self.code.discard(last.below(Term::int(i64::MAX), Fault::ArrayLength));
        Ok(Length::Variable(variable))
    }

    /// A length in a parameter's type, which bounds the array only if it is constant. Its side
    /// effects happen on entry to the function (C17 6.9.1p10).
    fn promised_length(&mut self, expr: &Expr) -> LowerResult<Length> {
        let result = self.unevaluated(|this| {
            let start = this.code.mark();
            Ok((this.folded(expr)?, !this.code.is_at(start)))
        });
        let (value, has_side_effects) =
            if self.in_prototype { result.ok() } else { Some(result?) }.unzip();
        if has_side_effects == Some(true) && !self.in_prototype && self.origin == Origin::Source {
            return self.effect(expr).map(|()| Length::Unknown);
        }
        match value.as_ref().and_then(|value| value.term.as_int()) {
            Some(constant) => fixed_length(constant, expr.span),
            None => Ok(Length::Unknown),
        }
    }

    fn function_type(&mut self, result: Type, list: &Parameters, span: Span) -> LowerResult<Type> {
        if matches!(result.kind, Kind::Array(..) | Kind::Function(_)) {
            return Err(error(span, format!("a function cannot return {}", self.quote(&result))));
        }
        let outer = std::mem::replace(&mut self.in_prototype, true);
        let parameters = self.scoped(span, |this| {
            let declared = list.list.iter().map(|parameter| {
                let resolved = this.parameter(parameter)?;
                // The name hides any constant of the file from the lengths that follow.
                if let Some(name) = &parameter.declarator.name {
                    let hidden = error(name.span, format!("`{}` is already declared", name.text));
                    this.declare(name, Symbol::Unsupported(hidden))?;
                }
                Ok(resolved)
            });
            declared.collect::<LowerResult<_>>()
        });
        self.in_prototype = outer;
        let arity = match (list.is_variadic, list.is_unspecified) {
            (true, _) => Arity::Variadic,
            (_, true) => Arity::Unspecified,
            _ => Arity::Exact,
        };
        Ok(Kind::Function(Rc::new(Signature { result, parameters: parameters?, arity })).into())
    }

    /// A parameter with its type adjusted (C11 6.7.6.3p7).
    pub(super) fn parameter(&mut self, parameter: &ast::Parameter) -> LowerResult<Parameter> {
        let ast::Parameter { specifiers, declarator, span } = parameter;
        attribute::check(attribute::of(specifiers, declarator), AttributeTarget::Object)?;
        let base = self.base_type(specifiers)?;
        let (declared, is_reference) = match declarator.derived.split_last() {
            Some((Derived::Reference, inner)) => (self.derive(base, inner, *span)?, true),
            Some((Derived::Array { length: Some(length), is_static, .. }, inner)) => {
                let (element, length) =
                    (self.derive(base, inner, *span)?, self.promised_length(length)?);
                // `[static 1]` promises at least so many, and sets no end.
                (element.array_of(if *is_static { Length::Unknown } else { length }), false)
            }
            _ => (self.derive(base, &declarator.derived, *span)?, false),
        };
        let (ty, extent) = match &declared.kind {
            _ if is_reference => (declared.pointer_to(), Extent::Reference),
            Kind::Array(element, length) => {
                let extent = match (declared.fixed_element(), *length) {
                    (None, Length::Fixed(count)) if count > 0 => Extent::Elements(count),
                    _ => Extent::Unbounded,
                };
                (Kind::Pointer(element.clone()).into(), extent)
            }
            Kind::Function(_) => (declared.pointer_to(), Extent::Unknown),
            Kind::Void => return Err(error(*span, "a parameter cannot have the type `void`")),
            _ => (
                Type { is_restrict: declared.is_restrict && !is_restrict(parameter), ..declared },
                Extent::Unknown,
            ),
        };
        let name = declarator.name.as_ref().map(|name| name.text.clone());
        Ok(Parameter { name, ty, extent, span: *span })
    }
}

fn fixed_length(constant: &dashu_int::IBig, span: Span) -> LowerResult<Length> {
    let length = u64::try_from(constant).map(Length::Fixed);
    length.map_err(|_| error(span, format!("an array cannot have {constant} elements")))
}

fn qualify(mut ty: Type, qualifiers: Qualifiers, span: Span) -> Type {
    ty.is_restrict |= qualifiers.is_restrict;
    match qualifiers {
        Qualifiers { is_volatile: true, .. } => {
            qualify(ty.into_volatile(), Qualifiers { is_volatile: false, ..qualifiers }, span)
        }
        Qualifiers { is_atomic: true, .. } => unsupported(span, "`_Atomic`"),
        Qualifiers { is_const: true, .. } => ty.into_const(),
        _ => ty,
    }
}

fn unsupported(span: Span, construct: &str) -> Type {
    Kind::Unsupported(unsupported_error(span, construct)).into()
}

pub(super) fn float_type(ty: ast::FloatType, span: Span) -> Type {
    match ty {
        ast::FloatType::Float => Kind::Float(FloatType::Single).into(),
        ast::FloatType::Double => Kind::Float(FloatType::Double).into(),
        ast::FloatType::LongDouble => unsupported(span, "`long double`"),
    }
}

pub(super) fn integer_type(ty: IntegerType) -> Type {
    let (bits, signed) = match ty {
        IntegerType::Char | IntegerType::SignedChar => (8, true),
        IntegerType::UnsignedChar => (8, false),
        IntegerType::Short => (16, true),
        IntegerType::UnsignedShort => (16, false),
        IntegerType::Int => (32, true),
        IntegerType::UnsignedInt => (32, false),
        IntegerType::Long | IntegerType::LongLong => (64, true),
        IntegerType::UnsignedLong | IntegerType::UnsignedLongLong => (64, false),
        IntegerType::Int128 => (128, true),
        IntegerType::UnsignedInt128 => (128, false),
    };
    IntType { bits, signed }.into()
}
