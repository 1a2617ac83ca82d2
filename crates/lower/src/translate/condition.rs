//! Conditions as control flow: `&&`, `||`, `!` and `?:` (C11 6.5.13 to 6.5.15).
//!
//! A condition that folds to a constant builds no branch, which is what makes `1 && 2` a constant.

use lockstep_ir::{BlockId, Exit, IntType, Op, Scalar};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{Expr, ExprKind, LogicalOp, UnaryOp};

use super::conversion::{common_type, is_null_constant};
use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, error, unsupported_error};
use crate::term::Term;
use crate::types::{Kind, Type};

impl Lowerer<'_, '_> {
    /// Ends the current block with a jump to `yes` if the condition holds, and otherwise to `no`.
    pub(super) fn branch(
        &mut self,
        condition: &Expr,
        yes: BlockId,
        no: BlockId,
    ) -> LowerResult<()> {
        if let Some(holds) = self.decide(condition, yes, no)? {
            self.code.exit(Exit::Jump(if holds { yes } else { no }));
        }
        Ok(())
    }

    /// Like [`Self::branch`], but a constant is returned instead, and control stays where it is.
    fn decide(&mut self, condition: &Expr, yes: BlockId, no: BlockId) -> LowerResult<Option<bool>> {
        match &condition.kind {
            ExprKind::Unary { op: UnaryOp::Not, operand } => {
                Ok(self.decide(operand, no, yes)?.map(|holds| !holds))
            }
            ExprKind::Logical { op, operands } => self.decide_logical(*op, operands, yes, no),
            ExprKind::Conditional { condition, then: Some(then), otherwise } => {
                self.decide_conditional(condition, [then, otherwise], yes, no)
            }
            _ => {
                let test = self.translate_condition(condition)?;
                Ok(self.decide_on(test, condition.span, yes, no))
            }
        }
    }

    fn decide_on(&mut self, test: Term, span: Span, yes: BlockId, no: BlockId) -> Option<bool> {
        if let Some(constant) = test.as_int() {
            return Some(!constant.is_zero());
        }
        self.at(span, |this| this.code.branch(test, yes, no));
        None
    }

    fn decide_logical(
        &mut self,
        op: LogicalOp,
        operands: &[Expr],
        yes: BlockId,
        no: BlockId,
    ) -> LowerResult<Option<bool>> {
        // The truth value that ends the chain early.
        let decisive = op == LogicalOp::Or;
        let (mut outcome, mut has_branched) = (!decisive, false);
        for operand in operands {
            if outcome == decisive {
                self.unevaluated(|this| this.translate_condition(operand))?;
                continue;
            }
            let next = self.code.new_block();
            let (yes, no) = if decisive { (yes, next) } else { (next, no) };
            match self.decide(operand, yes, no)? {
                Some(holds) => outcome = holds,
                None => {
                    has_branched = true;
                    self.code.switch_to(next);
                }
            }
        }
        if has_branched {
            self.code.exit(Exit::Jump(if outcome { yes } else { no }));
        }
        Ok((!has_branched).then_some(outcome))
    }

    /// No conversion between the arms' types can make zero of something else, so each is tested as
    /// it is.
    fn decide_conditional(
        &mut self,
        condition: &Expr,
        arms: [&Expr; 2],
        yes: BlockId,
        no: BlockId,
    ) -> LowerResult<Option<bool>> {
        let starts = [self.code.new_block(), self.code.new_block()];
        if let Some(holds) = self.decide(condition, starts[0], starts[1])? {
            self.unevaluated(|this| this.translate_condition(arms[usize::from(holds)]))?;
            return self.decide(arms[usize::from(!holds)], yes, no);
        }
        for (start, arm) in starts.into_iter().zip(arms) {
            self.code.switch_to(start);
            self.branch(arm, yes, no)?;
        }
        Ok(None)
    }

    /// Whether a scalar is not zero, as 0 or 1.
    pub(super) fn translate_condition(&mut self, expr: &Expr) -> LowerResult<Term> {
        let value = self.evaluate_sign(expr)?;
        self.lower_condition(value, expr.span)
    }

    fn lower_condition(&mut self, value: Value, span: Span) -> LowerResult<Term> {
        match value.ty.scalar() {
            _ if value.ty.is_extended() => {
                Ok(self.convert_extended(value, &IntType::BOOL.into(), span)?.term)
            }
            Some(ty) => Ok(value.term.into_condition(ty)),
            None => Err(error(span, format!("{} cannot be a condition", self.quote(&value.ty)))),
        }
    }

    /// `&&` or `||` where its result is not branched on.
    pub(super) fn logical(&mut self, expr: &Expr, usage: Use) -> LowerResult<Value> {
        let (yes, no) = (self.code.new_block(), self.code.new_block());
        Ok(match self.decide(expr, yes, no)? {
            Some(holds) => Value::int(Term::int(holds)),
            None if usage == Use::Effect => {
                self.code.switch_to(yes);
                self.code.fall_into(no);
                Value::void()
            }
            None => {
                let arms = [(yes, Term::int(1)), (no, Term::int(0))];
                Value::int(self.code.join(arms, Scalar::Int(IntType::INT)))
            }
        })
    }

    pub(super) fn conditional(
        &mut self,
        condition: &Expr,
        then: Option<&Expr>,
        otherwise: &Expr,
        usage: Use,
    ) -> LowerResult<Value> {
        let (yes, no) = (self.code.new_block(), self.code.new_block());
        let (known, then) = match then {
            Some(then) => {
                let known = self.decide(condition, yes, no)?;
                (known, self.arm(yes, known, usage, |this| this.evaluate(then, usage))?)
            }
            None => self.reused_condition(condition, yes, no, usage)?,
        };
        let opposite = known.map(|holds| !holds);
        let other = self.arm(no, opposite, usage, |this| this.evaluate(otherwise, usage))?;
        self.join_arms([then, other], known, condition.span.to(otherwise.span))
    }

    /// The condition of GNU's `a ?: b`, and the first arm, which is the same value.
    fn reused_condition(
        &mut self,
        condition: &Expr,
        yes: BlockId,
        no: BlockId,
        usage: Use,
    ) -> LowerResult<(Option<bool>, (BlockId, Value))> {
        let Value { term, ty } = self.value(condition)?;
        let value = Value { term: self.code.repeatable(term, ty.carrier()), ty };
        let test = self.lower_condition(value.clone(), condition.span)?;
        let known = self.decide_on(test, condition.span, yes, no);
        Ok((known, self.arm(yes, known, usage, |_| Ok(value))?))
    }

    /// Builds one arm and leaves its last block open. If it is `taken` for certain it is built in
    /// line, and if certainly not, in dead code.
    fn arm(
        &mut self,
        start: BlockId,
        taken: Option<bool>,
        usage: Use,
        build: impl FnOnce(&mut Self) -> LowerResult<Value>,
    ) -> LowerResult<(BlockId, Value)> {
        let outer = (taken != Some(true)).then(|| self.code.switch_to(start));
        let mut value = build(self)?;
        if usage == Use::Effect {
            self.code.discard(std::mem::replace(&mut value, Value::void()).term);
        }
        Ok((outer.map_or(start, |outer| self.code.switch_to(outer)), value))
    }

    fn join_arms(
        &mut self,
        [(yes, then), (no, otherwise)]: [(BlockId, Value); 2],
        known: Option<bool>,
        span: Span,
    ) -> LowerResult<Value> {
        let ty = self.type_of_arms(&then, &otherwise, span)?;
        if then.ty.is_function_pointer() && otherwise.ty.is_function_pointer() {
            // gcc gives arms of two function types the type `void *`.
            self.guard_function_pointer_cast(otherwise.clone(), &then.ty);
            self.guard_function_pointer_cast(then.clone(), &otherwise.ty);
        }
        if let Some(holds) = known {
            return Ok(self.convert(if holds { then } else { otherwise }, &ty));
        }
        if ty.is_void() {
            let end = self.code.new_block();
            for (block, value) in [(yes, then), (no, otherwise)] {
                self.code.switch_to(block);
                self.code.discard(value.term);
                self.code.fall_into(end);
            }
            return Ok(Value::void());
        }
        let arms = [(yes, self.convert(then, &ty).term), (no, self.convert(otherwise, &ty).term)];
        Ok(Value::new(self.code.join(arms, ty.carrier()), ty))
    }

    fn type_of_arms(&self, a: &Value, b: &Value, span: Span) -> LowerResult<Type> {
        if let Some(ty) = common_type(&a.ty, &b.ty) {
            return Ok(ty);
        }
        let is_null =
            |value: &Value| is_null_constant(value) || value.term.expr == Term::null().expr;
        Ok(match (&a.ty.kind, &b.ty.kind) {
            (Kind::Void, _) | (_, Kind::Void) => Kind::Void.into(),
            (Kind::Pointer(_), _) if is_null(b) => a.ty.clone(),
            (_, Kind::Pointer(_)) if is_null(a) => b.ty.clone(),
            _ if a.ty.is_compatible(&b.ty) => a.ty.clone(),
            (Kind::Pointer(_), Kind::Pointer(_)) if a.ty.carrier() == b.ty.carrier() => {
                Type::from(Kind::Void).pointer_to()
            }
            _ => {
                if a.ty.is_extended() || b.ty.is_extended() {
                    return Err(unsupported_error(
                        span,
                        "`?:` between a `long double` and another type",
                    ));
                }
                let (a, b) = (self.quote(&a.ty), self.quote(&b.ty));
                return Err(error(span, format!("`?:` cannot choose between {a} and {b}")));
            }
        })
    }

    /// Drops the input unless the condition holds. Each part of an `&&` is its own assumption.
    pub(super) fn assume(&mut self, condition: &Expr) -> LowerResult<()> {
        if let ExprKind::Logical { op: LogicalOp::And, operands } = &condition.kind {
            return operands.iter().try_for_each(|operand| self.assume(operand));
        }
        let test = self.translate_condition(condition)?;
        if !test.as_int().is_some_and(|constant| constant.is_one()) {
            self.code.emit(Op::Assume(test.expr));
            self.has_assume = true;
        }
        Ok(())
    }
}
