//! The operators that evaluate all their operands and change nothing (C11 6.5.3.3 to 6.5.12).

use lockstep_ir::{
    BitOp, Comparison, Fault, FloatOp, IntOp, IntType, MathFunction, OverflowBehavior, Scalar,
};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};

use super::conversion::{common_type, is_null_constant, promoted};
use super::sequencing::Domain;
use super::{Lowerer, Value};
use crate::diagnostic::{LowerResult, error};
use crate::graph::Mark;
use crate::term::Term;
use crate::types::{Kind, Type};

/// What a binary operator does, apart from its types.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Arithmetic(IntOp),
    Bits(BitOp),
    Compare(Comparison),
}

impl Lowerer<'_, '_> {
    pub(super) fn chain(&mut self, first: &Expr, rest: &[(BinaryOp, Expr)]) -> LowerResult<Value> {
        let mut starts = vec![self.accesses.position()];
        let is_zero =
            |expr: &Expr| matches!(&expr.kind, ExprKind::Integer(literal) if literal.value == 0);
        let is_sign_test = matches!(rest, [(op, second)]
            if matches!(describe(*op).0, Action::Compare(_)) && (is_zero(first) || is_zero(second)));
        let evaluate = if is_sign_test { Self::evaluate_sign } else { Self::value };
        let mut left = evaluate(self, first)?;
        let (mut span, mut domain) = (first.span, Domain::Integer);
        for (index, (op, operand)) in rest.iter().enumerate() {
            let mark = self.code.mark();
            starts.push(self.accesses.position());
            let right = evaluate(self, operand)?;
            span = span.to(operand.span);
            domain = domain.extend(index, &left.ty, &right.ty);
            let is_read_last = index == 0 && self.reads_variable_last((first, &left), *op, &right);
            left = self.extend_chain(left, (!is_read_last).then_some(mark), *op, right, span)?;
        }
        self.end_chain((first, rest), &starts, domain, span);
        Ok(left)
    }

    /// `mark` is where `left` is evaluated, unless that is after `right`.
    fn extend_chain(
        &mut self,
        mut left: Value,
        mark: Option<Mark>,
        op: BinaryOp,
        right: Value,
        span: Span,
    ) -> LowerResult<Value> {
        if let Some(mark) = mark {
            left = self.stabilize(mark, left);
        }
        let result = self.binary(op, left, right, span)?;
        Ok(self.shallow(result))
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        a: Value,
        b: Value,
        span: Span,
    ) -> LowerResult<Value> {
        let (action, spelling) = describe(op);
        let types = [a.ty.clone(), b.ty.clone()];
        let result = match common_type(&a.ty, &b.ty) {
            _ if a.ty.is_extended() || b.ty.is_extended() => {
                self.operate_on_extended(action, [a, b], span)?
            }
            Some(ty) => self.arithmetic_operation(action, ty, a, b),
            None => self.pointer_operation(action, a, b, span)?,
        };
        result.ok_or_else(|| {
            let [a, b] = types.map(|ty| self.quote(&ty));
            error(span, format!("`{spelling}` cannot be applied to {a} and {b}"))
        })
    }

    /// `ty` is the operands' common type. `None` if the operator does not take it.
    fn arithmetic_operation(
        &mut self,
        action: Action,
        ty: Type,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        if let (
            Action::Arithmetic(op @ (IntOp::ShiftLeft | IntOp::ShiftRight)),
            Kind::Int(_),
            Kind::Int(left),
        ) = (action, &ty.kind, &a.ty.kind)
        {
            return Some(self.shift(op, promoted(*left), a.term, b.term));
        }
        let (a, b) = (self.convert(a, &ty).term, self.convert(b, &ty).term);
        let term = match (action, ty.carrier()) {
            (Action::Compare(comparison), ty) => {
                return Some(Value::int(a.compare(comparison, ty, b)));
            }
            (Action::Arithmetic(op), Scalar::Int(ty)) => self.integer_arithmetic(op, ty, a, b),
            (Action::Arithmetic(op), Scalar::Float(ty)) => a.float_arithmetic(float_op(op)?, ty, b),
            (Action::Bits(op), scalar @ Scalar::Int(ty))
                if ty.is_wide() && !self.unit.program.unbounded =>
            {
                let [[a_low, a_high], [b_low, b_high]] =
                    [a, b].map(|term| self.code.repeatable(term, scalar).split_halves());
                let high = a_high
                    .bits(op, Some(IntType::SIZE), b_high)
                    .convert_integer(IntType { bits: 64, ..ty }, OverflowBehavior::Wrap);
                Term::join_halves(a_low.bits(op, Some(IntType::SIZE), b_low), high)
            }
            (Action::Bits(op), Scalar::Int(ty)) => {
                a.bits(op, (!self.unit.program.unbounded).then_some(ty), b)
            }
            _ => return None,
        };
        Some(Value::new(term, ty))
    }

    fn integer_arithmetic(&mut self, op: IntOp, ty: IntType, mut a: Term, mut b: Term) -> Term {
        if !matches!(op, IntOp::Divide | IntOp::Remainder) {
            return self.convert_result(a.arithmetic(op, b), ty);
        }
        let overflow_behavior = self.on_unrepresentable();
        if self.unit.program.unbounded || !(ty.signed && a.may_be(ty.min_value()) && b.may_be(-1)) {
            return a.arithmetic(op, b);
        }
        if op == IntOp::Divide {
            return a.arithmetic(op, b).convert_integer(ty, overflow_behavior);
        }
        // `INT_MIN % -1` is as wrong as the quotient, though its own value would fit.
        a = self.code.repeatable(a, Scalar::Int(ty));
        b = self.code.repeatable(b, Scalar::Int(ty));
        self.code.discard(
            a.clone().arithmetic(IntOp::Divide, b.clone()).convert_integer(ty, overflow_behavior),
        );
        a.arithmetic(op, b)
    }

    fn shift(&mut self, op: IntOp, ty: IntType, value: Term, count: Term) -> Value {
        let width =
            if self.unit.program.unbounded { ty.bits.max(IntType::LONG.bits) } else { ty.bits };
        let mut count = count.below(Term::int(width), Fault::ShiftCount);
        if ty.is_wide() {
            count = self.code.repeatable(count, Scalar::Int(IntType::INT));
        }
        Value::new(self.convert_integer(value.shift(op, count), ty, OverflowBehavior::Wrap), ty)
    }

    fn pointer_operation(
        &mut self,
        action: Action,
        a: Value,
        b: Value,
        span: Span,
    ) -> LowerResult<Option<Value>> {
        let is_pointer = |value: &Value| value.ty.target().is_some() || is_null_constant(value);
        let result = match (action, &a.ty.kind, &b.ty.kind) {
            (Action::Arithmetic(IntOp::Add), Kind::Int(_), Kind::Pointer(_)) => {
                self.advance(b, a.term, span)
            }
            (Action::Arithmetic(IntOp::Add), Kind::Pointer(_), Kind::Int(_)) => {
                self.advance(a, b.term, span)
            }
            (Action::Arithmetic(IntOp::Subtract), Kind::Pointer(_), Kind::Int(_)) => {
                self.advance(a, b.term.negated(), span)
            }
            (Action::Arithmetic(IntOp::Subtract), Kind::Pointer(x), Kind::Pointer(y))
                if x.is_compatible(y) =>
            {
                let stride = self.stride(x, span)?;
                let mut count = a.term.distance(b.term);
                if !stride.as_int().is_some_and(|bytes| bytes.is_one()) {
                    count = count.arithmetic(IntOp::Divide, stride);
                }
                Ok(Value::new(
                    self.convert_integer(count, IntType::LONG, OverflowBehavior::Wrap),
                    IntType::LONG,
                ))
            }
            (Action::Compare(comparison), ..)
                if a.ty.is_function_pointer() || b.ty.is_function_pointer() =>
            {
                return Ok(self.compare_function_pointers(comparison, a, b));
            }
            (Action::Compare(comparison), ..) if is_pointer(&a) && is_pointer(&b) => {
                let pointer = Type::from(Kind::Void).pointer_to();
                let (a, b) = (self.convert(a, &pointer).term, self.convert(b, &pointer).term);
                Ok(Value::int(match comparison {
                    Comparison::Equal => a.same_pointer(b),
                    Comparison::NotEqual => a.same_pointer(b).not(),
                    _ => {
                        a.distance(b).compare(comparison, Scalar::Int(IntType::LONG), Term::int(0))
                    }
                }))
            }
            _ => return Ok(None),
        };
        result.map(Some)
    }

    /// A pointer moved by a number of elements.
    pub(super) fn advance(&self, pointer: Value, count: Term, span: Span) -> LowerResult<Value> {
        let stride = self.stride(pointer.ty.target().unwrap_or(&pointer.ty), span)?;
        Ok(Value { term: pointer.term.offset(count.scaled(stride)), ..pointer })
    }

    /// Like gcc, this moves a `void *` by bytes.
    fn stride(&self, element: &Type, span: Span) -> LowerResult<Term> {
        if element.is_void() { Ok(Term::int(1)) } else { self.size_of(element, span) }
    }

    /// `+`, `-` or `~`.
    pub(super) fn sign(&mut self, op: UnaryOp, operand: &Expr, span: Span) -> LowerResult<Value> {
        let position = self.accesses.position();
        let Value { term, ty } = self.value(operand)?;
        self.end_folded_operator(span, position);
        Ok(match (op, &ty.kind) {
            (UnaryOp::Plus, Kind::Float(_) | Kind::Extended) => Value::new(term, ty),
            (UnaryOp::Negate, Kind::Extended) => Value::new(
                self.call_extended("negate", vec![Value::new(term, ty.clone())], span)?,
                ty,
            ),
            (UnaryOp::Negate, &Kind::Float(float)) => {
                Value::new(Term::math(MathFunction::Negate, float, vec![term]), ty)
            }
            (_, &Kind::Int(ty)) => {
                let ty = promoted(ty);
                let is_modular = !ty.signed && !self.unit.program.unbounded;
                let all_ones = if is_modular {
                    Term::int(u128::MAX >> (128 - ty.bits))
                } else {
                    Term::int(-1)
                };
                let term = match op {
                    UnaryOp::Negate => self.convert_result(term.negated(), ty),
                    UnaryOp::BitNot => all_ones.arithmetic(IntOp::Subtract, term),
                    _ => term,
                };
                Value::new(term, ty)
            }
            _ => {
                let found = self.quote(&ty);
                return Err(error(span, format!("this operator cannot be applied to {found}")));
            }
        })
    }
}

fn describe(op: BinaryOp) -> (Action, &'static str) {
    match op {
        BinaryOp::Multiply => (Action::Arithmetic(IntOp::Multiply), "*"),
        BinaryOp::Divide => (Action::Arithmetic(IntOp::Divide), "/"),
        BinaryOp::Remainder => (Action::Arithmetic(IntOp::Remainder), "%"),
        BinaryOp::Add => (Action::Arithmetic(IntOp::Add), "+"),
        BinaryOp::Subtract => (Action::Arithmetic(IntOp::Subtract), "-"),
        BinaryOp::ShiftLeft => (Action::Arithmetic(IntOp::ShiftLeft), "<<"),
        BinaryOp::ShiftRight => (Action::Arithmetic(IntOp::ShiftRight), ">>"),
        BinaryOp::Less => (Action::Compare(Comparison::Less), "<"),
        BinaryOp::Greater => (Action::Compare(Comparison::Greater), ">"),
        BinaryOp::LessEqual => (Action::Compare(Comparison::LessOrEqual), "<="),
        BinaryOp::GreaterEqual => (Action::Compare(Comparison::GreaterOrEqual), ">="),
        BinaryOp::Equal => (Action::Compare(Comparison::Equal), "=="),
        BinaryOp::NotEqual => (Action::Compare(Comparison::NotEqual), "!="),
        BinaryOp::BitAnd => (Action::Bits(BitOp::And), "&"),
        BinaryOp::BitXor => (Action::Bits(BitOp::Xor), "^"),
        BinaryOp::BitOr => (Action::Bits(BitOp::Or), "|"),
    }
}

fn float_op(op: IntOp) -> Option<FloatOp> {
    match op {
        IntOp::Add => Some(FloatOp::Add),
        IntOp::Subtract => Some(FloatOp::Subtract),
        IntOp::Multiply => Some(FloatOp::Multiply),
        IntOp::Divide => Some(FloatOp::Divide),
        IntOp::Remainder | IntOp::ShiftLeft | IntOp::ShiftRight => None,
    }
}
