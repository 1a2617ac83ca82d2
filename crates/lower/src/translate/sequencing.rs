//! The order in which gcc evaluates the operands of operators.
//!
//! It goes from left to right, but only after its constant folder has rewritten the expression:
//! `-a + b` becomes `b - a`, and a plain variable moves to the right of a commutative operator.
//! The second rewrite is modelled. The shapes that no rewrite reorders are listed here, and every
//! other one is [`Order::Uncertain`].

use lockstep_ir::Unspecified;
use lockstep_syntax::Span;
use lockstep_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};

use super::conversion::common_type;
use super::scope::Symbol;
use super::{Lowerer, Value};
use crate::order::Order;
use crate::term::Term;
use crate::types::{Kind, Type};

/// The types that a chain of operators works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Domain {
    Integer,
    /// gcc never reassociates these.
    Float,
    /// gcc evaluates the pointer first.
    IntegerPlusPointer,
}

impl Domain {
    /// The domain of a chain once its operator at `index` is applied to `left` and `right`.
    pub(super) fn extend(self, index: usize, left: &Type, right: &Type) -> Self {
        let is_float = |ty: &Type| matches!(ty.kind, Kind::Float(_));
        if left.is_arithmetic() && right.target().is_some() {
            Self::IntegerPlusPointer
        } else if index == 0 && (is_float(left) || is_float(right)) {
            Self::Float
        } else {
            self
        }
    }
}

/// What a tree of arithmetic operators holds.
#[derive(Default)]
struct TreeShape {
    operator_count: usize,
    constant_count: usize,
    /// Whether an operator is `-`, a division or a comparison.
    has_inverse: bool,
    has_subtraction: bool,
    /// Whether a leaf is a variable in memory, other than one that is multiplied by a constant.
    has_variable: bool,
    has_scaled_variable: bool,
    has_cast: bool,
    has_subtree: bool,
    /// Whether a leaf has an operator that the folder distributes or hoists.
    has_foldable_leaf: bool,
}

impl Lowerer<'_, '_> {
    /// Ends operands that C lets run in any order, and that start at these positions of the log.
    pub(super) fn end_operands(&mut self, span: Span, starts: &[usize], order: Order) {
        if self.accesses.add_group(span, starts, order) {
            self.emit_order_guard(span);
        }
    }

    /// Ends an operator that gcc may fold into its operands, which start at `position` of the log.
    pub(super) fn end_folded_operator(&mut self, span: Span, position: usize) {
        if self.accesses.guard_groups(span, position, |order| {
            matches!(order, Order::Foldable | Order::TypeDependent)
        }) {
            self.emit_order_guard(span);
        }
    }

    /// Ends a conversion of an operand that starts at `position` of the log. gcc distributes one that
    /// narrows over the operand's operators.
    #[inline(never)]
    pub(super) fn end_conversion(&mut self, span: Span, position: usize, from: &Type, to: &Type) {
        let narrows = matches!((&from.kind, &to.kind), (Kind::Int(from), Kind::Int(to)) if to.bits < from.bits);
        if narrows
            && self.accesses.guard_groups(span, position, |order| order == Order::TypeDependent)
        {
            self.emit_order_guard(span);
        }
    }

    /// Ends the target of `op=` or `++`, which starts at `position` of the log. gcc may read the
    /// variables in its address twice, before and after the calls in it.
    pub(super) fn end_updated_target(&mut self, span: Span, position: usize) {
        if self.accesses.guard_groups(span, position, |_| true) {
            self.emit_order_guard(span);
        }
    }

    pub(super) fn emit_order_guard(&mut self, span: Span) {
        self.at(span, |this| this.require(Term::int(0), Unspecified::EvaluationOrder));
    }

    /// Ends a chain of binary operators. `starts` has the position in the log of each operand.
    #[inline(never)]
    pub(super) fn end_chain(
        &mut self,
        (first, rest): (&Expr, &[(BinaryOp, Expr)]),
        starts: &[usize],
        domain: Domain,
        span: Span,
    ) {
        if !self.accesses.has_effects_since(starts[0]) {
            return;
        }
        // Constants at the end are applied to the result of the operators before them.
        let count = rest.iter().rposition(|(_, operand)| !self.is_constant_leaf(operand));
        let (inner, outer) = rest.split_at(count.map_or(0, |index| index + 1));
        let order = self.get_order(first, inner, domain);
        self.end_operands(span, starts, order);
        let may_negate = domain != Domain::Float && outer.iter().any(|&(op, _)| !is_monotonic(op));
        if order == Order::Uncertain || may_negate {
            self.end_folded_operator(span, starts[0]);
        }
    }

    fn get_order(&self, first: &Expr, rest: &[(BinaryOp, Expr)], domain: Domain) -> Order {
        let mut shape = TreeShape::default();
        self.add_chain(&mut shape, first, rest);
        let TreeShape { operator_count, constant_count, has_inverse, has_variable, .. } = shape;
        // As a condition, `g - f()` becomes `g != f()`, whose operands are then swapped.
        let subtracts_variable = has_variable && shape.has_subtraction && domain == Domain::Integer;
        // gcc swaps a variable with any operand but another variable.
        let misses_swap = self.is_eagerly_read_variable(first)
            && rest.first().is_some_and(|(_, second)| !self.is_memory_variable(second));
        let may_be_rewritten = subtracts_variable
            || misses_swap
            || domain == Domain::IntegerPlusPointer
            || shape.has_foldable_leaf
            || has_variable && shape.has_cast;
        let is_certain = !may_be_rewritten
            && match (constant_count, has_inverse) {
                _ if operator_count <= 1 && constant_count == 0 => true,
                _ if domain == Domain::Float => !has_variable || constant_count == 0,
                (0, false) => !(has_variable && shape.has_subtree),
                (0, true) => !shape.has_subtree,
                (_, false) => !has_variable && (constant_count == 1 || !shape.has_scaled_variable),
                (_, true) => false,
            };
        match (is_certain, has_inverse || constant_count > 0) {
            (false, _) => Order::Uncertain,
            _ if has_variable && domain == Domain::Integer => Order::TypeDependent,
            (true, true) => Order::Foldable,
            (true, false) => Order::Certain,
        }
    }

    fn add_chain(&self, shape: &mut TreeShape, first: &Expr, rest: &[(BinaryOp, Expr)]) {
        shape.operator_count += rest.len();
        shape.has_subtraction |= rest.iter().any(|&(op, _)| op == BinaryOp::Subtract);
        shape.has_inverse |= rest.iter().any(|&(op, _)| !is_monotonic(op));
        match rest {
            [(BinaryOp::Multiply | BinaryOp::ShiftLeft, factor)]
                if self.is_memory_variable(first)
                    && matches!(&factor.kind, ExprKind::Integer(literal) if literal.value > 1) =>
            {
                shape.has_scaled_variable = true;
            }
            _ => self.add_operand(shape, first),
        }
        rest.iter().for_each(|(_, operand)| self.add_operand(shape, operand));
    }

    fn add_operand(&self, shape: &mut TreeShape, operand: &Expr) {
        match &operand.kind {
            ExprKind::Binary { first, rest } => {
                shape.has_subtree = true;
                self.add_chain(shape, first, rest);
            }
            ExprKind::Cast { operand, .. } | ExprKind::Unary { op: UnaryOp::Plus, operand } => {
                shape.has_cast = true;
                self.add_operand(shape, operand);
            }
            ExprKind::Unary { op: UnaryOp::Negate | UnaryOp::BitNot | UnaryOp::Not, .. }
            | ExprKind::Comma(_)
            | ExprKind::Conditional { .. }
            | ExprKind::Logical { .. } => shape.has_foldable_leaf = true,
            _ if self.is_constant_leaf(operand) => shape.constant_count += 1,
            _ => shape.has_variable |= self.is_memory_variable(operand),
        }
    }

    /// Whether gcc swaps the operands, and so reads the variable on the left last.
    pub(super) fn reads_variable_last(
        &self,
        (left, left_value): (&Expr, &Value),
        op: BinaryOp,
        right_value: &Value,
    ) -> bool {
        use BinaryOp::{Divide, Remainder, ShiftLeft, ShiftRight, Subtract};
        let get_size =
            |ty: &Type| ty.scalar().map(|scalar| (std::mem::discriminant(&scalar), scalar.size()));
        let is_unconverted = match common_type(&left_value.ty, &right_value.ty) {
            Some(ty) => get_size(&ty) == get_size(&left_value.ty),
            None => left_value.ty.target().and(right_value.ty.target()).is_some(),
        };
        !matches!(op, Subtract | Divide | Remainder | ShiftLeft | ShiftRight)
            && is_unconverted
            && self.is_memory_variable(left)
    }

    /// Whether `expr` names a scalar that a call may write.
    fn is_memory_variable(&self, expr: &Expr) -> bool {
        self.find_memory_type(expr).is_some_and(|ty| ty.scalar().is_some())
    }

    /// Whether `expr` names a scalar whose read is an instruction, which a swap cannot defer.
    fn is_eagerly_read_variable(&self, expr: &Expr) -> bool {
        self.find_memory_type(expr)
            .is_some_and(|ty| ty.is_volatile || matches!(ty.kind, Kind::Int(int) if int.is_wide()))
    }

    /// The type of `expr`, if it names an object in memory.
    fn find_memory_type(&self, expr: &Expr) -> Option<&Type> {
        let ExprKind::Identifier(name) = &expr.kind else { return None };
        match self.lookup(name)? {
            Symbol::Local(_, ty) => Some(ty),
            &Symbol::Global(id) => Some(&self.unit.globals[id].ty),
            _ => None,
        }
    }

    fn is_constant_leaf(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Integer(_)
            | ExprKind::Character(_)
            | ExprKind::Float(_)
            | ExprKind::SizeOfExpr(_)
            | ExprKind::SizeOfType(_)
            | ExprKind::AlignOf(_)
            | ExprKind::OffsetOf { .. } => true,
            ExprKind::Identifier(name) => match self.lookup(name) {
                Some(&Symbol::Global(id)) => self.unit.globals[id].constant.is_some(),
                symbol => matches!(symbol, Some(Symbol::Enumerator(..))),
            },
            _ => false,
        }
    }
}

/// Whether folding `op` never introduces a negation.
fn is_monotonic(op: BinaryOp) -> bool {
    use BinaryOp::{Add, BitAnd, BitOr, BitXor, Multiply, ShiftLeft, ShiftRight};
    matches!(op, Add | Multiply | ShiftLeft | ShiftRight | BitAnd | BitOr | BitXor)
}
