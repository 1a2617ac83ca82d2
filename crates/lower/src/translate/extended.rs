//! `long double` in expressions and automatic variables, computed by `library/long_double.c`.
//!
//! No such value is ever in memory or in an input, so its encoding is free.

use lockstep_ir::{Comparison, FloatType, IntOp, IntType, Scalar};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{self, BaseType, Declarator, Specifiers};

use super::call::{Meaning, ResolvedCall, Site};
use super::operator::Action;
use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, unsupported_error};
use crate::term::Term;
use crate::types::{Kind, Type, UNSIGNED_INT128};

const DOUBLE: Scalar = Scalar::Float(FloatType::Double);

impl Type {
    pub(super) fn is_extended(&self) -> bool {
        matches!(self.kind, Kind::Extended)
    }
}

impl Lowerer<'_, '_> {
    /// Whether `long double` values can be computed here.
    pub(super) fn supports_extended(&self) -> bool {
        self.function.is_some() && !self.unit.program.unbounded
    }

    /// The type of a cast or an automatic variable, if it is a plain `long double`.
    pub(super) fn find_extended_type(
        &self,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Option<Type> {
        let qualifiers = specifiers.qualifiers;
        let is_extended = specifiers.base == BaseType::Float(ast::FloatType::LongDouble)
            && declarator.derived.is_empty()
            && !(qualifiers.is_volatile || qualifiers.is_atomic);
        (is_extended && self.supports_extended())
            .then(|| Type { is_const: qualifiers.is_const, ..Kind::Extended.into() })
    }

    /// Converts `value` to `ty`, where either is a `long double`.
    #[inline(never)]
    pub(super) fn convert_extended(
        &mut self,
        value: Value,
        ty: &Type,
        span: Span,
    ) -> LowerResult<Value> {
        let int = |number: i32| Value::int(Term::int(number));
        self.narrowing_count += u32::from(!ty.is_extended());
        let term = match (&value.ty.kind, &ty.kind) {
            (Kind::Extended, Kind::Extended) => value.term,
            (&Kind::Int(own), _) => {
                let integer = self.code.repeatable(value.term, Scalar::Int(own));
                let sign = Value::int(integer.clone().compare(
                    Comparison::Less,
                    Scalar::Int(own),
                    Term::int(0),
                ));
                let factor = Term::int(1)
                    .arithmetic(IntOp::Subtract, sign.term.clone().scaled(Term::int(2)));
                let magnitude = Value::new(integer.scaled(factor), UNSIGNED_INT128);
                self.call_extended("from_integer", vec![sign, magnitude], span)?
            }
            (Kind::Float(_), _) => {
                let double = self.convert(value, &Kind::Float(FloatType::Double).into());
                self.call_extended("from_double", vec![double], span)?
            }
            (_, Kind::Float(FloatType::Double)) => {
                self.call_extended("to_double", vec![value, int(53), int(-1074)], span)?
            }
            (_, &Kind::Float(single)) => {
                self.call_extended("to_float", vec![value], span)?.float_to_float(single)
            }
            (_, Kind::Int(IntType::BOOL)) => {
                self.call_extended("get_class", vec![value], span)?.into_condition(DOUBLE)
            }
            (_, &Kind::Int(integer)) if !integer.is_wide() => self
                .call_extended("to_integer", vec![value], span)?
                .convert_integer(integer, self.on_unrepresentable()),
            _ => {
                let construct =
                    format!("converting {} to {}", self.quote(&value.ty), self.quote(ty));
                return Err(unsupported_error(span, &construct));
            }
        };
        Ok(Value::new(term, ty.clone()))
    }

    /// A binary operator of which either operand is a `long double`. `None` if it takes none.
    #[inline(never)]
    pub(super) fn operate_on_extended(
        &mut self,
        action: Action,
        [a, b]: [Value; 2],
        span: Span,
    ) -> LowerResult<Option<Value>> {
        let name = match action {
            Action::Arithmetic(IntOp::Add) => "add",
            Action::Arithmetic(IntOp::Subtract) => "subtract",
            Action::Arithmetic(IntOp::Multiply) => "multiply",
            Action::Arithmetic(IntOp::Divide) => "divide",
            Action::Compare(_) => "compare",
            _ => return Ok(None),
        };
        let ty = Type::from(Kind::Extended);
        let a = self.convert_extended(a, &ty, span)?;
        let a = Value::new(self.code.repeatable(a.term, ty.carrier()), ty.clone());
        let b = self.convert_extended(b, &ty, span)?;
        let result = self.call_extended(name, vec![a, b], span)?;
        Ok(Some(match action {
            Action::Compare(comparison) => {
                Value::int(result.compare(comparison, DOUBLE, Term::zero(DOUBLE)))
            }
            _ => Value::new(result, ty),
        }))
    }

    /// Fails if `call` is of a type-generic macro such as `isinf`, whose model takes a `double`, and a
    /// `long double` has been converted since `narrowing_count` was `earlier_count`.
    pub(super) fn check_no_narrowing(
        &self,
        call: &ResolvedCall<'_>,
        earlier_count: u32,
    ) -> LowerResult<()> {
        let name = call.site.name.trim_start_matches("__builtin_");
        let is_generic = matches!(call.meaning, Meaning::Intrinsic | Meaning::Library(_))
            && (name.starts_with("is") || name == "signbit");
        if is_generic && self.narrowing_count != earlier_count {
            return Err(unsupported_error(call.site.span, &format!("`{name}` of a `long double`")));
        }
        Ok(())
    }

    /// Calls the helper `__extended_NAME`.
    pub(super) fn call_extended(
        &mut self,
        name: &str,
        values: Vec<Value>,
        span: Span,
    ) -> LowerResult<Term> {
        let name = &format!("__extended_{name}");
        Ok(self
            .call_library(name, values, Site { name, arguments: &[], span, usage: Use::Value })?
            .term)
    }
}
