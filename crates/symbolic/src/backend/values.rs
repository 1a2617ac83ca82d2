//! Values and conditions as terms.

use dashu_int::IBig;
use lockstep_ir::format::{Conversion, Style};
use lockstep_ir::{IntOp, IntRange, IntType, Scalar, Stream};
use lockstep_semantics::{Operator as Primitive, Predicate, Values};
use lockstep_solver::{Sort, Term};

use crate::execute::{Executor, NoReturn};
use crate::state::{Target, Value};
use crate::theory::Operator;
use crate::theory::integer::{
    MAX_SHIFT, MAX_UNWRAPPED_BITS, arithmetic, equals, has_at_most_bits, outside,
};

impl Values for Executor<'_, '_> {
    type Value = Value;
    type Condition = Term;
    type Stop = NoReturn;

    fn make_integer(&mut self, value: impl Into<IBig>) -> Value {
        Value::of(self.terms().int(value))
    }

    fn make_float(&mut self, bits: u64) -> Value {
        self.make_integer(bits)
    }

    fn make_null(&mut self) -> Value {
        Value::ZERO
    }

    fn apply_operator(&mut self, primitive: Primitive, operands: &[Value]) -> Value {
        let numbers: Vec<_> = operands.iter().map(|operand| operand.number).collect();
        let (theory, a, b) = (&mut self.symbolic.theory, numbers[0], numbers[numbers.len() - 1]);
        Value::of(match primitive {
            Primitive::Arithmetic(op) => self.apply_arithmetic(op, a, b),
            Primitive::Bits(op, ty) => theory.bits(op, ty, a, b),
            Primitive::InType(_)
                if has_at_most_bits(&theory.terms, a, MAX_UNWRAPPED_BITS)
                    && theory.terms.as_int(a).is_none() =>
            {
                a
            }
            Primitive::Wrap(ty) | Primitive::InType(ty) => theory.terms.wrap(a, ty.bits, ty.signed),
            Primitive::FloatArithmetic(op, ty) => theory.number(Operator::Float(op, ty), &numbers),
            Primitive::Math(function, ty) => theory.number(Operator::Math(function, ty), &numbers),
            Primitive::IntToFloat(ty) => theory.number(Operator::IntToFloat(ty), &numbers),
            Primitive::Narrow => theory.number(Operator::Narrow, &numbers),
            Primitive::Truncate => theory.number(Operator::Truncate, &numbers),
            Primitive::Fraction(ty) => theory.number(Operator::Library("fraction", ty), &numbers),
            Primitive::Exponent(ty) => theory.apply(
                Operator::Library("exponent", ty),
                (Sort::Int, IntType::INT.range()),
                &numbers,
            ),
            Primitive::Scale(ty) => theory.number(Operator::Library("ldexp", ty), &numbers),
            Primitive::Offset => return Value { number: theory.terms.add(a, b), ..operands[0] },
            Primitive::Distance => {
                self.require_not_both_dangling(operands[0], operands[1]);
                self.terms().sub(a, b)
            }
            Primitive::Input(query) => {
                let range = match query.get_result_type() {
                    Scalar::Int(ty) => ty.range(),
                    Scalar::Float(_) | Scalar::Pointer => IntRange::ALL,
                };
                theory.apply(Operator::Input(query), (Sort::Int, range), &numbers)
            }
            Primitive::AppendByte(stream) => theory.number(Operator::Byte(stream), &numbers),
            Primitive::AppendNumber(stream, conversion) => {
                self.append_number(stream, conversion, numbers)
            }
            Primitive::Flush => theory.number(Operator::Flush, &numbers),
            Primitive::DiscardOutput => theory.number(Operator::DiscardOutput, &numbers),
            Primitive::TextLength => theory.length(a),
        })
    }

    fn test_predicate(
        &mut self,
        predicate: Predicate,
        operands: &[Value],
    ) -> Result<Term, NoReturn> {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let (theory, a, b) = (&mut self.symbolic.theory, first.number, last.number);
        Ok(match predicate {
            Predicate::IsZero => theory.terms.eq(a, Term::ZERO),
            Predicate::Equal => theory.terms.eq(a, b),
            Predicate::Less => theory.terms.lt(a, b),
            Predicate::AtMost => theory.terms.le(a, b),
            Predicate::Fits(ty) => {
                let is_outside = outside(&mut theory.terms, a, ty.range());
                theory.terms.not(is_outside)
            }
            Predicate::FloatEqual => theory.apply_predicate(Operator::FloatEqual, &[a, b]),
            Predicate::FloatLess => theory.apply_predicate(Operator::FloatLess, &[a, b]),
            Predicate::FloatAtMost => theory.apply_predicate(Operator::FloatLessOrEqual, &[a, b]),
            Predicate::IsFinite => theory.apply_predicate(Operator::IsFinite, &[a]),
            Predicate::SameObject => theory.terms.eq(first.object, last.object),
            Predicate::SamePointer => {
                let conditions =
                    [theory.terms.eq(first.object, last.object), theory.terms.eq(a, b)];
                self.require_not_both_dangling(first, last);
                self.require_tree(first.object, last.object);
                self.terms().all(conditions)
            }
        })
    }

    fn make_condition(&mut self, holds: bool) -> Term {
        self.terms().bool(holds)
    }

    fn get_truth_value(&self, condition: Term) -> Option<bool> {
        [Term::TRUE, Term::FALSE].contains(&condition).then_some(condition == Term::TRUE)
    }

    fn negate(&mut self, condition: Term) -> Term {
        self.terms().not(condition)
    }

    fn conjoin(&mut self, a: Term, b: Term) -> Term {
        self.terms().and(a, b)
    }

    fn convert_to_integer(&mut self, condition: Term) -> Value {
        Value::of(self.terms().ite(condition, Term::ONE, Term::ZERO))
    }
}

impl Executor<'_, '_> {
    fn apply_arithmetic(&mut self, op: IntOp, a: Term, b: Term) -> Term {
        match op {
            IntOp::ShiftLeft | IntOp::ShiftRight if self.program.unbounded => {
                let beyond =
                    outside(self.terms(), b, IntRange { lo: None, hi: Some(MAX_SHIFT as i128) });
                self.mark_unsupported(beyond, "shifts an unbounded integer by 64 bits or more");
            }
            IntOp::Multiply
                if self.symbolic.theory.is_huge(a) || self.symbolic.theory.is_huge(b) =>
            {
                self.mark_unsupported(Term::TRUE, "computes a huge number");
                return Term::ZERO;
            }
            _ => {}
        }
        arithmetic(self.terms(), op, a, b)
    }

    /// Reduces each operand to the type that `conversion` reads, so that `%d` and `%ld` can agree.
    fn append_number(
        &mut self,
        stream: Stream,
        mut conversion: Conversion,
        mut operands: Vec<Term>,
    ) -> Term {
        let (is_bounded, terms) = (!self.program.unbounded, &mut self.symbolic.theory.terms);
        if let [_, amounts @ .., value] = &mut operands[..] {
            amounts
                .iter_mut()
                .filter(|_| is_bounded)
                .for_each(|amount| *amount = terms.wrap(*amount, 32, true));
            match conversion.style {
                Style::Int(ty, _) if is_bounded => *value = terms.wrap(*value, ty.bits, ty.signed),
                Style::Character => *value = terms.wrap(*value, 8, false),
                _ => {}
            }
        }
        if is_bounded {
            conversion = conversion.canonical();
        }
        self.symbolic.theory.number(Operator::Conversion(stream, conversion), &operands)
    }

    fn require_not_both_dangling(&mut self, a: Value, b: Value) {
        let terms = self.terms();
        let dangling =
            [a, b].map(|pointer| equals(terms, pointer.object, Target::Dangling.number()));
        let both = terms.all(dangling);
        self.mark_unsupported(both, "compares pointers to locals of finished calls");
    }
}
