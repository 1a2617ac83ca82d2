//! Assignment, `++` and `--` (C11 6.5.16, 6.5.2.4, 6.5.3.1).
//!
//! The order is gcc's: the right side, then the target's address, and only then does a compound
//! assignment read the target. If the right side is a call whose result is stored unconverted, the
//! address comes between its arguments and the call itself.

use lockstep_ir::{Expr as IrExpr, IntType, Object, Op, Scalar};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};

use super::lvalue::{Lvalue, Operand, StorageLocation};
use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, error};
use crate::graph::Mark;
use crate::order::{Access, Order};
use crate::term::Term;
use crate::types::{Kind, Type};

/// When gcc evaluates the right side of an assignment.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    BeforeTarget,
    /// Before the target of a compound assignment, since it has an effect.
    BeforeUpdate,
    /// After the target of a compound assignment, since it has no effect.
    AfterTarget,
    /// Before the target, but a value that is stored unconverted is loaded after it.
    Load,
    /// Before the target, unless it is folded to a call or a load, and stored unconverted.
    Call,
    /// After the target, but the lowering has evaluated part of it already.
    Uncertain,
}

impl Lowerer<'_, '_> {
    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: &Expr,
        source: &Expr,
        usage: Use,
    ) -> LowerResult<Value> {
        let span = target.span.to(source.span);
        let (start, first) = (self.code.mark(), self.accesses.position());
        let (lvalue, value) = match &source.kind {
            ExprKind::Call { callee, arguments }
                if op.is_none() && !matches!(target.kind, ExprKind::Identifier(_)) =>
            {
                self.evaluate_call_and_target(target, callee, arguments, source.span)?
            }
            _ => {
                let value = self.value(source)?;
                let timing = match op {
                    None if is_lvalue(source) => Timing::Load,
                    None if may_fold_to_operand(source) => Timing::Call,
                    None => Timing::BeforeTarget,
                    Some(_) if self.accesses.has_effects_since(first) => Timing::BeforeUpdate,
                    Some(_) if self.code.is_at(start) => Timing::AfterTarget,
                    Some(_) => Timing::Uncertain,
                };
                self.evaluate_target(target, value, (first, span), timing)?
            }
        };
        self.end_conversion(span, first, &value.ty, &lvalue.ty);
        // Any other right side ends in a sequence point, which orders its writes before this one.
        if (op.is_some() || matches!(source.kind, ExprKind::Unary { .. } | ExprKind::Binary { .. }))
            && let Some(cell) = lvalue.cell()
            && self.accesses.writes_since(first, Some(cell))
        {
            self.accesses.add_double_write(span, cell);
            self.emit_order_guard(span);
        }
        let lvalue = if op.is_some() { self.pin_volatile(lvalue) } else { lvalue };
        let value =
            self.combine(op, &lvalue, value, if op.is_some() { span } else { source.span })?;
        self.write(lvalue, value, usage, span)
    }

    /// Evaluates `target` after `value`, which starts at position `first` of the log.
    #[inline(never)]
    fn evaluate_target(
        &mut self,
        target: &Expr,
        value: Value,
        (first, span): (usize, Span),
        timing: Timing,
    ) -> LowerResult<(Lvalue, Value)> {
        let (mark, second) = (self.code.mark(), self.accesses.position());
        let lvalue = self.assignable(target)?;
        let is_uncertain = match timing {
            Timing::BeforeTarget | Timing::BeforeUpdate | Timing::AfterTarget | Timing::Load => {
                false
            }
            Timing::Call => is_stored_unconverted(&value.ty, &lvalue.ty),
            Timing::Uncertain => true,
        };
        let value = match (timing, &value.term.expr) {
            (Timing::AfterTarget, _) => value,
            (Timing::Load, IrExpr::Load(ty, address))
                if !self.code.is_at(mark) && is_stored_unconverted(&value.ty, &lvalue.ty) =>
            {
                let address = Term::read(IrExpr::clone(address), value.term.depth() - 1, None);
                let address = self.code.stabilize(mark, address, Scalar::Pointer);
                Value { term: self.code.load(*ty, address), ..value }
            }
            _ => self.stabilize(mark, value),
        };
        if matches!(timing, Timing::BeforeUpdate | Timing::AfterTarget | Timing::Uncertain) {
            self.end_updated_target(target.span, second);
        }
        let order = if is_uncertain { Order::Uncertain } else { Order::Certain };
        self.end_operands(span, &[first, second], order);
        Ok((lvalue, value))
    }

    #[inline(never)]
    fn evaluate_call_and_target(
        &mut self,
        target: &Expr,
        callee: &Expr,
        arguments: &[Expr],
        call_span: Span,
    ) -> LowerResult<(Lvalue, Value)> {
        let (span, first) = (target.span.to(call_span), self.accesses.position());
        let call = self.resolve_call(callee, arguments, call_span, Use::Value)?;
        let is_target_first = match call.get_plain_result() {
            // Probing the targets inside a target again would take exponential time.
            Some(result) if !self.accesses.is_probing_type => {
                self.accesses.is_probing_type = true;
                let ty = self.type_of(target);
                self.accesses.is_probing_type = false;
                is_stored_unconverted(result, &ty?)
            }
            _ => false,
        };
        if !is_target_first {
            let value = self.perform_call(&call)?;
            let value = self.require_value(value, call_span)?;
            return self.evaluate_target(target, value, (first, span), Timing::Call);
        }
        let values = self.evaluate_arguments(&call)?;
        let (arguments_mark, second) = (self.code.mark(), self.accesses.position());
        let lvalue = self.assignable(target)?;
        let values = self.stabilize_all(arguments_mark, values);
        self.end_operands(span, &[first, second], Order::Certain);
        let (target_mark, third) = (self.code.mark(), self.accesses.position());
        let value = self.apply_call(&call, values)?;
        self.end_operands(span, &[second, third], Order::Certain);
        Ok((self.stabilize_lvalue(target_mark, lvalue), value))
    }

    fn stabilize_all(&mut self, mark: Mark, values: Vec<Value>) -> Vec<Value> {
        values.into_iter().map(|value| self.stabilize(mark, value)).collect()
    }

    /// `++` or `--`, before or after.
    pub(super) fn step(&mut self, op: UnaryOp, target: &Expr, usage: Use) -> LowerResult<Value> {
        let (span, position) = (target.span, self.accesses.position());
        let lvalue = self.assignable(target)?;
        self.end_updated_target(span, position);
        let lvalue = self.pin_volatile(lvalue);
        let is_increment = matches!(op, UnaryOp::PreIncrement | UnaryOp::PostIncrement);
        let change = if is_increment { BinaryOp::Add } else { BinaryOp::Subtract };
        let one = Value::int(Term::int(1));
        if usage == Use::Effect || matches!(op, UnaryOp::PreIncrement | UnaryOp::PreDecrement) {
            let value = self.combine(Some(change), &lvalue, one, span)?;
            return self.write(lvalue, value, usage, span);
        }
        let old = self.read(Operand::Lvalue(lvalue.clone()), span)?;
        let old = Value { term: self.code.spill(old.term, old.ty.carrier()), ..old };
        let new = self.binary(change, old.clone(), one, span)?;
        let new = self.convert(new, &lvalue.ty);
        self.write(lvalue, new, Use::Effect, span).map(|_| old)
    }

    pub(super) fn assignable(&mut self, target: &Expr) -> LowerResult<Lvalue> {
        let reason = match self.operand(target, Use::Value)? {
            Operand::Value(_) => "it is not a variable or a place in memory",
            Operand::Lvalue(lvalue) if matches!(lvalue.ty.kind, Kind::Array(..)) => {
                "it is an array"
            }
            Operand::Lvalue(lvalue) if matches!(lvalue.ty.kind, Kind::Function(_)) => {
                "it is a function"
            }
            Operand::Lvalue(lvalue) if lvalue.ty.is_const => "it is `const`",
            Operand::Lvalue(lvalue) => return Ok(lvalue),
        };
        let subject = match &target.kind {
            ExprKind::Identifier(name) => format!("`{name}`"),
            _ => "this".to_owned(),
        };
        Err(error(target.span, format!("{subject} cannot be changed: {reason}")))
    }

    fn stabilize_lvalue(&mut self, mark: Mark, lvalue: Lvalue) -> Lvalue {
        match lvalue.storage {
            StorageLocation::Memory(address) => {
                Lvalue::at(self.code.stabilize(mark, address, Scalar::Pointer), lvalue.ty)
            }
            StorageLocation::BitField(address, bit_field) => Lvalue::at_member(
                self.code.stabilize(mark, address, Scalar::Pointer),
                lvalue.ty,
                Some(bit_field),
            ),
            StorageLocation::Variable(_) => lvalue,
        }
    }

    /// The value that `lvalue op= value` stores.
    fn combine(
        &mut self,
        op: Option<BinaryOp>,
        lvalue: &Lvalue,
        mut value: Value,
        span: Span,
    ) -> LowerResult<Value> {
        if let Some(op) = op {
            let mark = self.code.mark();
            let old = self.read(Operand::Lvalue(lvalue.clone()), span)?;
            value = self.stabilize(mark, value);
            value = self.binary(op, old, value, span)?;
        }
        self.coerce(value, &lvalue.ty, span)
    }

    /// Stores a value of the lvalue's type, and gives it back if it is used.
    pub(super) fn write(
        &mut self,
        lvalue: Lvalue,
        value: Value,
        usage: Use,
        span: Span,
    ) -> LowerResult<Value> {
        lvalue.cell().into_iter().for_each(|cell| self.accesses.note(Access::Write(cell)));
        let size = self.unit.records.size(&lvalue.ty, span)?;
        self.guard_volatile_aggregate(&lvalue.ty);
        let stored = match (lvalue.storage, value.ty.scalar()) {
            (StorageLocation::BitField(address, bit_field), _) => {
                let stored =
                    self.write_bit_field(address, &bit_field, (value.term, &lvalue.ty), span)?;
                return Ok(if usage == Use::Effect { Value::void() } else { stored });
            }
            (StorageLocation::Memory(address), Some(_)) if lvalue.ty.is_volatile => {
                self.write_volatile(address, value)
            }
            (StorageLocation::Variable(variable), _) => {
                self.code.assign(variable, value.term);
                self.code.read(variable)
            }
            (StorageLocation::Memory(address), _) if usage == Use::Effect => {
                self.write_memory(address, value, size);
                return Ok(Value::void());
            }
            (StorageLocation::Memory(address), Some(ty)) => {
                let term = self.code.repeatable(value.term, ty);
                self.write_memory(address, Value { term: term.clone(), ..value }, size);
                term
            }
            (StorageLocation::Memory(address), None) => {
                let address = self.code.repeatable(address, Scalar::Pointer);
                self.write_memory(address.clone(), value, size);
                address
            }
        };
        Ok(if usage == Use::Effect { Value::void() } else { Value::new(stored, lvalue.ty) })
    }

    /// Stores a scalar, or copies a struct of `size` bytes.
    pub(super) fn write_memory(&mut self, address: Term, value: Value, size: u64) {
        if matches!(value.ty.kind, Kind::Int(ty) if ty.is_wide()) {
            let address = self.code.repeatable(address, Scalar::Pointer);
            let halves = self.code.repeatable(value.term, value.ty.carrier()).split_halves();
            for (offset, half) in [0, 8].into_iter().zip(halves) {
                self.write_memory(
                    address.clone().offset(Term::int(offset)),
                    Value::new(half, IntType::SIZE),
                    8,
                );
            }
            return;
        }
        self.code.emit(match value.ty.scalar() {
            Some(ty) => Op::Store { ty, address: address.expr, value: value.term.expr },
            None => {
                Op::Copy { to: address.expr, from: value.term.expr, size: Term::int(size).expr }
            }
        });
    }

    /// Puts a value in an object of its own, and gives that object's address.
    pub(super) fn materialize(&mut self, value: Value, span: Span) -> LowerResult<Term> {
        let size = self.unit.records.size(&value.ty, span)?;
        let address = Term::address(Object::Local(self.new_local(None, &value.ty, span)));
        self.write_memory(address.clone(), value, size);
        Ok(address)
    }

    /// A copy of a value that outlives the objects that it was read from.
    pub(super) fn snapshot(&mut self, value: Value, span: Span) -> LowerResult<Value> {
        let ty = value.ty.clone();
        let term = match ty.kind {
            Kind::Struct(_) => self.materialize(value, span)?,
            _ => self.code.spill(value.term, ty.carrier()),
        };
        Ok(Value { term, ty })
    }
}

fn is_lvalue(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::Identifier(_)
            | ExprKind::Index { .. }
            | ExprKind::Member { .. }
            | ExprKind::Arrow { .. }
            | ExprKind::Unary { op: UnaryOp::Dereference, .. }
    )
}

/// Whether gcc may fold `source` to a call or to a load.
fn may_fold_to_operand(source: &Expr) -> bool {
    let is_literal = |expr: &Expr, value| matches!(&expr.kind, ExprKind::Integer(literal) if literal.value == value);
    match &source.kind {
        ExprKind::Call { .. } => true,
        ExprKind::Cast { operand, .. } | ExprKind::Unary { op: UnaryOp::Plus, operand } => {
            may_fold_to_operand(operand)
        }
        ExprKind::Unary { op: UnaryOp::Negate | UnaryOp::BitNot, operand } => {
            matches!(operand.kind, ExprKind::Unary { .. })
        }
        ExprKind::Comma(operands) => operands.last().is_some_and(may_fold_to_operand),
        ExprKind::Conditional { condition, .. } => matches!(condition.kind, ExprKind::Integer(_)),
        ExprKind::Binary { first, rest } => rest.iter().any(|(op, operand)| {
            let identity = matches!(op, BinaryOp::Multiply | BinaryOp::Divide).into();
            is_literal(first, identity) || is_literal(operand, identity)
        }),
        _ => is_lvalue(source),
    }
}

/// Whether gcc stores a value of type `source` in a `target` with no conversion.
fn is_stored_unconverted(source: &Type, target: &Type) -> bool {
    !source.is_void() && source.scalar() == target.scalar()
}
