//! `_Generic` (C11 6.5.1.1).

use lockstep_syntax::ast::{BaseType, Expr, GenericAssociation};

use super::Lowerer;
use crate::diagnostic::{LowerResult, error, unsupported_error};
use crate::types::{Kind, Length, Type};

impl Lowerer<'_, '_> {
    /// The expression of the association that the type of `control` selects.
    #[inline(never)]
    pub(super) fn select_association<'t>(
        &mut self,
        control: &Expr,
        associations: &'t [GenericAssociation],
    ) -> LowerResult<&'t Expr> {
        let control_type = self.unevaluated(|this| this.value(control))?.ty;
        if control_type.is_extended() {
            return Err(unsupported_error(control.span, "`_Generic` on a `long double`"));
        }
        let mut default = None;
        for GenericAssociation { ty, value } in associations {
            let Some(name) = ty else {
                default = Some(value);
                continue;
            };
            let may_be_enum = matches!(
                name.specifiers.base,
                BaseType::Enum(_)
                    | BaseType::Typedef(_)
                    | BaseType::TypeOfExpr(_)
                    | BaseType::TypeOfType(_)
            );
            match test_same_type(&self.type_name(name)?, &control_type, may_be_enum) {
                Some(true) => return Ok(value),
                Some(false) => {}
                None => {
                    let construct = format!(
                        "`_Generic` on {}, which stands for several types here,",
                        self.quote(&control_type)
                    );
                    return Err(unsupported_error(control.span, &construct));
                }
            }
        }
        default.ok_or_else(|| {
            error(
                control.span,
                format!("`_Generic` has no association for {}", self.quote(&control_type)),
            )
        })
    }
}

/// Whether two types are compatible, if that is known. [`Type`] does not tell `long` from
/// `long long`, `char` from `signed char`, or one function type or enumeration from another.
/// `may_be_enum` says whether an integer in `a` may stand for an enumeration.
fn test_same_type(a: &Type, b: &Type, may_be_enum: bool) -> Option<bool> {
    match (&a.kind, &b.kind) {
        _ if !a.is_compatible(b) || (a.is_const, a.is_volatile) != (b.is_const, b.is_volatile) => {
            Some(false)
        }
        (Kind::Pointer(a), Kind::Pointer(b)) => test_same_type(a, b, may_be_enum),
        (Kind::Array(a, Length::Fixed(_)), Kind::Array(b, _)) => test_same_type(a, b, may_be_enum),
        (Kind::Int(ty), _) if may_be_enum || ty.bits == 64 || ty.bits == 8 && ty.signed => None,
        (Kind::Array(..) | Kind::Function(_) | Kind::Unsupported(_), _) => None,
        _ => Some(true),
    }
}
