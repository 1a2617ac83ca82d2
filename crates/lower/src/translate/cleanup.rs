//! gcc's attribute `cleanup`: a call with a variable's address wherever control leaves its scope.

use lockstep_syntax::ast::{Attribute, Expr, ExprKind, Initializer, Name, UnaryOp};

use super::{Lowerer, Use};
use crate::diagnostic::{LowerResult, error, unsupported_error};
use crate::types::Type;

impl Lowerer<'_, '_> {
    /// Declares an automatic variable that has the attribute `cleanup`.
    #[inline(never)]
    pub(super) fn declare_with_cleanup(
        &mut self,
        name: &Name,
        ty: Type,
        initializer: Option<&Initializer>,
        cleanup: &Attribute,
    ) -> LowerResult<()> {
        let ([function], span) = (&cleanup.arguments[..], cleanup.span) else {
            return Err(error(cleanup.span, "`cleanup` takes the name of one function"));
        };
        self.prepass.require_memory(&name.text);
        self.declare_local(name, ty, initializer)?;

        let create_identifier =
            |text: &str| Expr { kind: ExprKind::Identifier(text.to_owned()), span };
        let kind = ExprKind::Unary {
            op: UnaryOp::AddressOf,
            operand: create_identifier(&name.text).into(),
        };
        let block = self.code.suspend();
        let start = self.code.mark();
        self.call(&create_identifier(function), &[Expr { kind, span }], span, Use::Effect)?;
        let ops = self.code.list_ops_since(start);
        self.code.switch_to(block);
        let ops = ops.ok_or_else(|| {
            unsupported_error(span, &format!("`{function}` as a `cleanup` function"))
        })?;
        self.code.open_cleanup_region(ops);
        Ok(())
    }
}
