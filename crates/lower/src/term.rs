//! IR expressions under construction, folded as they are built.
//!
//! A term knows its depth and, for an integer, an interval that holds its value. That is what lets
//! a check that cannot fail be left out. Folding never removes a fault or an overflow: an operation
//! that would raise one stays as it is, even on constants.

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use lockstep_ir::{
    BitOp, Comparison, Expr, Fault, FloatOp, FloatType, IntOp, IntType, MathFunction, Object,
    OverflowBehavior, Scalar,
};

/// Unbounded constants can double in length at each step, so longer ones are left to the run.
const MAX_FOLDED_BITS: usize = 4096;

#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub(crate) expr: Expr,
    depth: u8,
    /// Whether the value is known to lie between the next two. They are narrow because every level
    /// of a nested expression has many terms on the stack, and wider bounds fit no type.
    is_bounded: bool,
    least: i64,
    greatest: u64,
}

/// The least and the greatest value.
pub(crate) type Bounds = (i128, i128);

impl Term {
    pub(crate) fn int(value: impl Into<IBig>) -> Self {
        Self::node(Expr::Int(value.into()), 0, None)
    }

    pub(crate) fn float(ty: FloatType, value: f64) -> Self {
        Self::node(Expr::Float(ty, ty.round(value).to_bits()), 0, None)
    }

    pub(crate) fn null() -> Self {
        Self::node(Expr::Null, 0, None)
    }

    pub(crate) fn zero(ty: Scalar) -> Self {
        match ty {
            Scalar::Int(_) => Self::int(0),
            Scalar::Float(ty) => Self::float(ty, 0.0),
            Scalar::Pointer => Self::null(),
        }
    }

    pub(crate) fn address(object: Object) -> Self {
        Self::node(Expr::Address(object), 0, None)
    }

    /// A read of a variable or of memory, whose value lies in the range of `within`.
    pub(crate) fn read(expr: Expr, operand_depth: usize, within: Option<IntType>) -> Self {
        Self::node(expr, operand_depth, within.map(range_of))
    }

    pub(crate) fn node(expr: Expr, operand_depth: usize, bounds: Option<Bounds>) -> Self {
        let narrow = bounds.and_then(|(min, max)| {
            i64::try_from(min.min(i64::MAX.into())).ok().zip(u64::try_from(max.max(0)).ok())
        });
        let (least, greatest) = narrow.unwrap_or_default();
        let depth = u8::try_from(operand_depth + 1).unwrap_or(u8::MAX);
        Self { expr, depth, is_bounded: narrow.is_some(), least, greatest }
    }

    pub(crate) fn bounds(&self) -> Option<Bounds> {
        match self.as_int() {
            Some(value) => i128::try_from(value).ok().map(|value| (value, value)),
            None => self.is_bounded.then_some((self.least.into(), self.greatest.into())),
        }
    }

    fn unary(self, bounds: Option<Bounds>, make: impl FnOnce(Box<Expr>) -> Expr) -> Self {
        Self::node(make(Box::new(self.expr)), self.depth.into(), bounds)
    }

    fn binary(
        self,
        other: Self,
        bounds: Option<Bounds>,
        make: impl FnOnce(Box<Expr>, Box<Expr>) -> Expr,
    ) -> Self {
        let depth = self.depth().max(other.depth());
        Self::node(make(Box::new(self.expr), Box::new(other.expr)), depth, bounds)
    }

    pub(crate) fn depth(&self) -> usize {
        self.depth.into()
    }

    pub(crate) fn as_int(&self) -> Option<&IBig> {
        match &self.expr {
            Expr::Int(value) => Some(value),
            _ => None,
        }
    }

    fn as_float(&self) -> Option<f64> {
        match self.expr {
            Expr::Float(_, bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Whether it is a number, null, or a constant offset in a named object.
    pub(crate) fn is_constant(&self) -> bool {
        matches!(self.expr, Expr::Int(_) | Expr::Float(..) | Expr::Null)
            || constant_location(&self.expr).is_some()
    }

    /// Whether it can be `value`.
    pub(crate) fn may_be(&self, value: i128) -> bool {
        self.bounds().is_none_or(|(min, max)| min <= value && value <= max)
    }

    fn lies_within(&self, (least, greatest): Bounds) -> bool {
        self.bounds().is_some_and(|(min, max)| least <= min && max <= greatest)
    }

    pub(crate) fn arithmetic(self, op: IntOp, other: Self) -> Self {
        if let Some(value) = self.as_int().zip(other.as_int()).and_then(|(a, b)| apply(op, a, b)) {
            return Self::int(value);
        }
        let bounds = self.bounds().zip(other.bounds()).and_then(|(a, b)| bounds_of(op, a, b));
        self.binary(other, bounds, |a, b| Expr::Arithmetic(op, a, b))
    }

    /// `self * factor`, where either may be 1.
    pub(crate) fn scaled(self, factor: Self) -> Self {
        match (self.as_int(), factor.as_int()) {
            (_, Some(one)) if one.is_one() => self,
            (Some(one), _) if one.is_one() => factor,
            _ => self.arithmetic(IntOp::Multiply, factor),
        }
    }

    pub(crate) fn negated(self) -> Self {
        Self::int(0).arithmetic(IntOp::Subtract, self)
    }

    pub(crate) fn bits(self, op: BitOp, ty: Option<IntType>, other: Self) -> Self {
        if let Some((a, b)) = self.as_int().zip(other.as_int()) {
            return Self::int(match op {
                BitOp::And => a & b,
                BitOp::Or => a | b,
                BitOp::Xor => a ^ b,
            });
        }
        let [a, b] = [&self, &other]
            .map(|term| term.bounds().filter(|bounds| bounds.0 >= 0).map(|bounds| bounds.1));
        let greatest = match op {
            BitOp::And => a.into_iter().chain(b).min(),
            BitOp::Or | BitOp::Xor => {
                a.zip(b).map(|(a, b)| i128::MAX >> ((a | b).leading_zeros() - 1))
            }
        };
        let bounds = greatest.map(|max| (0, max)).or(ty.map(range_of));
        self.binary(other, bounds, |a, b| Expr::Bits(op, ty, a, b))
    }

    pub(crate) fn convert_integer(self, ty: IntType, overflow_behavior: OverflowBehavior) -> Self {
        if self.lies_within(range_of(ty)) {
            return self;
        }
        if ty.is_wide() {
            return self.convert_to_wide(ty, overflow_behavior);
        }
        if let (Some(value), OverflowBehavior::Wrap) = (self.as_int(), overflow_behavior)
            && let Ok(low) = i128::try_from(value & IBig::from(u64::MAX))
        {
            return Self::int(ty.wrap(low));
        }
        self.unary(Some(range_of(ty)), |value| Expr::Fit(ty, overflow_behavior, value))
    }

    /// The IR has no `Fit` of 128 bits. The value is in range exactly if its high half is.
    fn convert_to_wide(self, ty: IntType, overflow_behavior: OverflowBehavior) -> Self {
        let high = self.clone().shift(IntOp::ShiftRight, Self::int(64));
        let low = self.convert_integer(IntType::SIZE, OverflowBehavior::Wrap);
        Self::join_halves(low, high.convert_integer(IntType { bits: 64, ..ty }, overflow_behavior))
    }

    /// A shift by a `count` from 0 to 127, which must be repeatable. No shift of the IR has a count above 63.
    pub(crate) fn shift(self, op: IntOp, count: Self) -> Self {
        if count.lies_within((0, 63)) {
            return self.arithmetic(op, count);
        }
        let half = count.clone().arithmetic(IntOp::Divide, Self::int(2));
        let rest = count.arithmetic(IntOp::Remainder, Self::int(2));
        let counts =
            [half.clone(), half, rest].into_iter().filter(|count| !count.lies_within((0, 0)));
        counts.fold(self, |value, count| value.arithmetic(op, count))
    }

    /// The `__int128` with these two words. Only `high` may be negative.
    pub(crate) fn join_halves(low: Self, high: Self) -> Self {
        high.scaled(Self::int(1_u128 << 64)).arithmetic(IntOp::Add, low)
    }

    /// The low and the high word of an `__int128`, which must be repeatable.
    pub(crate) fn split_halves(self) -> [Self; 2] {
        [self.clone(), self.shift(IntOp::ShiftRight, Self::int(64))]
            .map(|half| half.convert_integer(IntType::SIZE, OverflowBehavior::Wrap))
    }

    pub(crate) fn below(self, limit: Self, fault: Fault) -> Self {
        if limit.bounds().is_some_and(|(least, _)| self.lies_within((0, least.saturating_sub(1)))) {
            return self;
        }
        let bounds = limit.bounds().map(|(_, greatest)| (0, greatest.max(1) - 1));
        self.binary(limit, bounds, |value, limit| Expr::Below { value, limit, fault })
    }

    /// Compares two integers, or two floats if `ty` says so.
    pub(crate) fn compare(self, comparison: Comparison, ty: Scalar, other: Self) -> Self {
        if let Some((a, b)) = self.as_int().zip(other.as_int()) {
            return Self::int(comparison.holds(Some(a.cmp(b))));
        }
        if let Some((a, b)) = self.as_float().zip(other.as_float()) {
            return Self::int(comparison.holds(a.partial_cmp(&b)));
        }
        self.binary(other, Some((0, 1)), |a, b| match ty {
            Scalar::Float(_) => Expr::FloatCompare(comparison, a, b),
            _ => Expr::Compare(comparison, a, b),
        })
    }

    /// 1 unless this scalar is zero or null.
    pub(crate) fn into_condition(self, ty: Scalar) -> Self {
        match (ty, &self.expr) {
            (Scalar::Pointer, _) => self.same_pointer(Self::null()).not(),
            (_, Expr::Compare(..) | Expr::FloatCompare(..) | Expr::SamePointer(..)) => self,
            _ => self.compare(Comparison::NotEqual, ty, Self::zero(ty)),
        }
    }

    /// The opposite of a truth value.
    pub(crate) fn not(self) -> Self {
        let expr = match self.expr {
            Expr::Compare(comparison, a, b) => Expr::Compare(opposite(comparison), a, b),
            _ => return self.compare(Comparison::Equal, Scalar::Int(IntType::INT), Self::int(0)),
        };
        Self { expr, ..self }
    }

    pub(crate) fn float_arithmetic(self, op: FloatOp, ty: FloatType, other: Self) -> Self {
        match self.as_float().zip(other.as_float()) {
            Some((a, b)) => Self::float(ty, op.apply(ty, a, b)),
            None => self.binary(other, None, |a, b| Expr::FloatArithmetic(op, ty, a, b)),
        }
    }

    /// A function whose last bit depends on the library stays visible, so that a run can tell.
    pub(crate) fn math(function: MathFunction, ty: FloatType, operands: Vec<Self>) -> Self {
        let values = operands.iter().map(Self::as_float).collect::<Option<Vec<_>>>();
        if let Some(result) = values.and_then(|values| function.fold(ty, &values)) {
            return Self::float(ty, result);
        }
        let depth = operands.iter().map(Self::depth).max().unwrap_or(0);
        let operands = operands.into_iter().map(|operand| operand.expr).collect();
        Self::node(Expr::Math(function, ty, operands), depth, None)
    }

    pub(crate) fn int_to_float(self, ty: FloatType) -> Self {
        match self.as_int() {
            Some(value) => Self::float(ty, ty.nearest(value)),
            None => self.unary(None, |value| Expr::IntToFloat(ty, value)),
        }
    }

    pub(crate) fn float_to_float(self, ty: FloatType) -> Self {
        match self.as_float() {
            Some(value) => Self::float(ty, value),
            None if ty == FloatType::Single
                && let Some(expr) = in_single_precision(&self.expr) =>
            {
                Self { expr, ..self }
            }
            None => self.unary(None, |value| Expr::FloatToFloat(ty, value)),
        }
    }

    pub(crate) fn float_to_int(self, overflow_behavior: OverflowBehavior) -> Self {
        match self.as_float().and_then(FloatType::truncate) {
            Some(value) => Self::int(value),
            None => self.unary(None, |value| Expr::FloatToInt(overflow_behavior, value)),
        }
    }

    /// This pointer moved by a number of bytes. Constant moves in a row become one.
    pub(crate) fn offset(self, bytes: Self) -> Self {
        let Some(more) = bytes.as_int() else { return self.binary(bytes, None, Expr::Offset) };
        let (base, total) = match self.expr {
            Expr::Offset(base, earlier) => match *earlier {
                Expr::Int(earlier) => {
                    (Self::node(*base, usize::from(self.depth) - 2, None), earlier + more)
                }
                _ => (Self { expr: Expr::Offset(base, earlier), ..self }, more.clone()),
            },
            _ => (self, more.clone()),
        };
        if total.is_zero() { base } else { base.binary(Self::int(total), None, Expr::Offset) }
    }

    pub(crate) fn same_pointer(self, other: Self) -> Self {
        if self.is_constant()
            && other.is_constant()
            && [&self.expr, &other.expr].contains(&&Expr::Null)
        {
            return Self::int(self.expr == other.expr);
        }
        self.binary(other, Some((0, 1)), Expr::SamePointer)
    }

    /// Whether this pointer lies in the `size` bytes from `start`. The operands must be repeatable,
    /// since they are dropped if the result is known.
    pub(crate) fn test_in_range(self, start: Self, size: Self) -> Self {
        let objects = [&self, &start].map(|pointer| pointer.expr.base_object());
        // Only a literal overlaps a literal, and no range that is checked is written there.
        if matches!(objects, [Some(a), Some(b)] if a != b)
            || objects.iter().any(|object| matches!(object, Some(Object::Literal(_))))
        {
            return Self::int(0);
        }
        let depth = self.depth().max(start.depth()).max(size.depth());
        Self::node(Expr::InRange(Box::new([self.expr, start.expr, size.expr])), depth, Some((0, 1)))
    }

    pub(crate) fn distance(self, other: Self) -> Self {
        match constant_location(&self.expr).zip(constant_location(&other.expr)) {
            Some(((a, to), (b, from))) if a == b => Self::int(to - from),
            _ => self.binary(other, None, Expr::Distance),
        }
    }
}

/// The object and the offset that an address names, if both are constant.
pub(crate) fn constant_location(address: &Expr) -> Option<(Object, IBig)> {
    match address {
        Expr::Address(object) => Some((*object, IBig::ZERO)),
        Expr::Offset(base, bytes) => match (&**base, &**bytes) {
            (Expr::Address(object), Expr::Int(bytes)) => Some((*object, bytes.clone())),
            _ => None,
        },
        _ => None,
    }
}

pub(crate) fn range_of(ty: IntType) -> Bounds {
    (ty.min_value(), ty.max_value())
}

fn opposite(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Equal => Comparison::NotEqual,
        Comparison::NotEqual => Comparison::Equal,
        Comparison::Less => Comparison::GreaterOrEqual,
        Comparison::LessOrEqual => Comparison::Greater,
        Comparison::Greater => Comparison::LessOrEqual,
        Comparison::GreaterOrEqual => Comparison::Less,
    }
}

fn apply(op: IntOp, a: &IBig, b: &IBig) -> Option<IBig> {
    op.apply(a, b, u8::MAX.into()).filter(|value| value.bit_len() <= MAX_FOLDED_BITS)
}

/// An interval that holds every result that does not fault.
fn bounds_of(op: IntOp, a: Bounds, b: Bounds) -> Option<Bounds> {
    // Each of these operations is monotonic in one operand while the other is fixed.
    let corners = |b: Bounds, apply: fn(i128, i128) -> Option<i128>| {
        let values = [apply(a.0, b.0)?, apply(a.0, b.1)?, apply(a.1, b.0)?, apply(a.1, b.1)?];
        values.into_iter().min().zip(values.into_iter().max())
    };
    let magnitude = |(min, max): Bounds| Some(min.checked_abs()?.max(max.checked_abs()?));
    let is_count = 0 <= b.0 && b.1 < 64;
    match op {
        IntOp::Add => corners(b, i128::checked_add),
        IntOp::Subtract => corners(b, i128::checked_sub),
        IntOp::Multiply => corners(b, i128::checked_mul),
        IntOp::Divide if b.0 >= 0 => corners((b.0.max(1), b.1.max(1)), i128::checked_div),
        IntOp::Divide if b.1 < 0 => corners(b, i128::checked_div),
        IntOp::Divide => magnitude(a).map(|most| (-most, most)),
        IntOp::Remainder => {
            let most = magnitude(b)?.max(1) - 1;
            Some((a.0.clamp(-most, 0), a.1.clamp(0, most)))
        }
        IntOp::ShiftLeft if is_count => corners(b, |a, count| a.checked_mul(1 << count)),
        IntOp::ShiftRight if is_count => corners(b, |a, count| Some(a >> count)),
        IntOp::ShiftLeft | IntOp::ShiftRight => None,
    }
}

/// What rounding a `double` to a `float` gives, if it is at most one operation on `float`s. A `double`
/// has more than twice their precision, so rounding twice is rounding once.
fn in_single_precision(double: &Expr) -> Option<Expr> {
    const SINGLE: FloatType = FloatType::Single;
    let narrow = |operand: &Expr| match *operand {
        Expr::FloatToFloat(FloatType::Double, ref single) => Some((**single).clone()),
        Expr::Float(_, bits) => (SINGLE.round(f64::from_bits(bits)).to_bits() == bits)
            .then_some(Expr::Float(SINGLE, bits)),
        _ => None,
    };
    match double {
        Expr::FloatArithmetic(op, _, a, b) => {
            Some(Expr::FloatArithmetic(*op, SINGLE, narrow(a)?.into(), narrow(b)?.into()))
        }
        Expr::Math(
            function @ (MathFunction::Sqrt | MathFunction::Fabs | MathFunction::Negate),
            _,
            operands,
        ) => Some(Expr::Math(*function, SINGLE, vec![narrow(&operands[0])?])),
        _ => narrow(double),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn small_intervals() -> impl Iterator<Item = Bounds> {
        (-5..=5).flat_map(|min| (min..=5).map(move |max| (min, max)))
    }

    fn values((min, max): Bounds) -> impl Iterator<Item = Term> {
        (min..=max).map(Term::int)
    }

    #[test]
    fn bounds_hold_every_result() {
        use IntOp::{Add, Divide, Multiply, Remainder, ShiftLeft, ShiftRight, Subtract};
        let mut operations: Vec<Box<dyn Fn(Term, Term) -> Term>> = Vec::new();
        for op in [Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight] {
            operations.push(Box::new(move |a, b| a.arithmetic(op, b)));
        }
        for op in [BitOp::And, BitOp::Or, BitOp::Xor] {
            operations.push(Box::new(move |a, b| a.bits(op, None, b)));
        }
        operations.push(Box::new(|a, b| a.below(b, Fault::OutOfBounds)));
        let unknown = |bounds| Term::node(Expr::Null, 0, Some(bounds));
        for (a, b) in small_intervals().flat_map(|a| small_intervals().map(move |b| (a, b))) {
            for operation in &operations {
                let whole = operation(unknown(a), unknown(b));
                for result in
                    values(a).flat_map(|x| values(b).map(move |y| operation(x.clone(), y)))
                {
                    let value = result.as_int().map(|value| i128::try_from(value).unwrap());
                    assert!(value.is_none_or(|value| whole.may_be(value)), "{whole:?} {a:?} {b:?}");
                }
            }
        }
    }
}
