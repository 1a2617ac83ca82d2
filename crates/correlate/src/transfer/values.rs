//! Values as the terms of a sub-state. A condition is always decided, by splitting if need be.

use dashu_int::IBig;
use lockstep_ir::format::{Conversion, Style};
use lockstep_ir::{IntOp, IntType, Stream};
use lockstep_semantics::{Operator as Primitive, Predicate, Values};
use lockstep_substate::{Condition, FunctionKey, Kind, Operator, Term};

use super::{Step, Stop};

impl Values for Step<'_, '_, '_, '_> {
    type Value = Term;
    type Condition = bool;
    type Stop = Stop;

    fn make_integer(&mut self, value: impl Into<IBig>) -> Term {
        self.terms.int(value)
    }

    fn make_float(&mut self, bits: u64) -> Term {
        self.terms.float(f64::from_bits(bits))
    }

    fn make_null(&mut self) -> Term {
        Term::NULL
    }

    fn apply_operator(&mut self, primitive: Primitive, operands: &[Term]) -> Term {
        match primitive {
            Primitive::Arithmetic(IntOp::Add) => self.terms.add(operands[0], operands[1]),
            Primitive::Arithmetic(IntOp::Subtract) => self.terms.subtract(operands[0], operands[1]),
            Primitive::Arithmetic(IntOp::Multiply) => self.apply(Operator::Product, operands),
            Primitive::Arithmetic(IntOp::Divide) => self.apply(Operator::Quotient, operands),
            Primitive::Arithmetic(IntOp::Remainder) => {
                self.apply_bounded(Operator::Remainder, operands)
            }
            Primitive::Arithmetic(IntOp::ShiftLeft) => self.apply(Operator::ShiftLeft, operands),
            Primitive::Arithmetic(IntOp::ShiftRight) => self.apply(Operator::ShiftRight, operands),
            Primitive::Bits(op, _) => self.apply_bounded(Operator::Bits(op), operands),
            Primitive::Wrap(ty) => self.apply(Operator::Wrap(ty), operands),
            Primitive::InType(_) => operands[0],
            Primitive::FloatArithmetic(op, ty) => {
                self.apply(Operator::FloatArithmetic(op, ty), operands)
            }
            Primitive::Math(function, ty) => self.apply(Operator::Math(function, ty), operands),
            Primitive::IntToFloat(ty) => self.apply(Operator::IntToFloat(ty), operands),
            Primitive::Narrow => self.apply(Operator::Narrow, operands),
            Primitive::Truncate => self.apply(Operator::Truncate, operands),
            Primitive::Fraction(ty) => {
                self.apply_uninterpreted(FunctionKey::Frexp(ty), Kind::Other, operands)
            }
            Primitive::Exponent(ty) => {
                self.apply_uninterpreted(FunctionKey::Frexp(ty), INT, operands)
            }
            Primitive::Scale(ty) => {
                self.apply_uninterpreted(FunctionKey::Ldexp(ty), Kind::Other, operands)
            }
            Primitive::Offset => self.apply(Operator::Offset, operands),
            Primitive::Distance => self.compute_distance(operands[0], operands[1]),
            Primitive::Input(query) => {
                let kind = self.terms.kind_of(query.get_result_type());
                self.apply_uninterpreted(FunctionKey::Input(query), kind, operands)
            }
            Primitive::AppendByte(stream) => self.append_part(stream, operands[0], operands[1]),
            Primitive::AppendNumber(stream, conversion) => {
                self.append_number(stream, conversion, operands)
            }
            Primitive::Flush => self.apply_uninterpreted("flush", Kind::Other, operands),
            Primitive::DiscardOutput => {
                self.apply_uninterpreted("discard output", Kind::Other, operands)
            }
            Primitive::TextLength => self.apply_uninterpreted("length", INT, operands),
        }
    }

    fn test_predicate(&mut self, predicate: Predicate, operands: &[Term]) -> Result<bool, Stop> {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match predicate {
            Predicate::IsZero => self.decide(Condition::Zero(a)),
            Predicate::Equal => self.are_equal(a, b),
            Predicate::Less => Ok(!self.is_at_most(b, a)?),
            Predicate::AtMost => self.is_at_most(a, b),
            Predicate::Fits(ty) => self.test(Operator::Fits(ty), operands),
            Predicate::FloatEqual => {
                self.compare_floats(Operator::FloatEqual, Predicate::Equal, [a, b])
            }
            Predicate::FloatLess => {
                self.compare_floats(Operator::FloatLess, Predicate::Less, [a, b])
            }
            Predicate::FloatAtMost => {
                self.compare_floats(Operator::FloatAtMost, Predicate::AtMost, [a, b])
            }
            Predicate::IsFinite => self.test(Operator::Finite, operands),
            Predicate::SameObject => self.have_same_object(a, b),
            Predicate::SamePointer => self.are_same_pointer(a, b),
        }
    }

    fn make_condition(&mut self, holds: bool) -> bool {
        holds
    }

    fn get_truth_value(&self, condition: bool) -> Option<bool> {
        Some(condition)
    }

    fn negate(&mut self, condition: bool) -> bool {
        !condition
    }

    fn conjoin(&mut self, a: bool, b: bool) -> bool {
        a && b
    }

    fn convert_to_integer(&mut self, condition: bool) -> Term {
        Term::from_bool(condition)
    }
}

const INT: Kind = Kind::Int(Some(IntType::INT));

impl Step<'_, '_, '_, '_> {
    pub(super) fn apply(&mut self, operator: Operator, operands: &[Term]) -> Term {
        self.state.apply(self.terms, operator, operands)
    }

    /// The function that `key` identifies, of which nothing is known, applied to `operands`.
    pub(super) fn apply_uninterpreted(
        &mut self,
        key: impl Into<FunctionKey>,
        kind: Kind,
        operands: &[Term],
    ) -> Term {
        let operator = self.terms.uninterpreted(key, kind);
        self.apply(operator, operands)
    }

    /// Whether `operator` applied to `operands` is non-zero.
    pub(super) fn test(&mut self, operator: Operator, operands: &[Term]) -> Result<bool, Stop> {
        let value = self.apply(operator, operands);
        self.is_true(value)
    }

    /// Decides the uninterpreted predicate `name` applied to `operands`.
    pub(super) fn decide_predicate(
        &mut self,
        name: &'static str,
        operands: &[Term],
    ) -> Result<bool, Stop> {
        let truth_value = self.apply_uninterpreted(name, Kind::BOOLEAN, operands);
        self.is_true(truth_value)
    }

    pub(super) fn is_true(&self, value: Term) -> Result<bool, Stop> {
        Ok(!self.decide(Condition::Zero(value))?)
    }

    pub(super) fn is_at_most(&mut self, a: Term, b: Term) -> Result<bool, Stop> {
        let difference = self.terms.subtract(a, b);
        self.decide(Condition::AtMostZero(difference))
    }

    pub(super) fn are_equal(&mut self, a: Term, b: Term) -> Result<bool, Stop> {
        let difference = self.terms.subtract(a, b);
        self.decide(Condition::Zero(difference))
    }

    /// `trace` after `part`, which is the code of a character or a term that fixes some text.
    pub(super) fn append_part(&mut self, stream: Stream, trace: Term, part: Term) -> Term {
        let stream = Term::from_bool(stream == Stream::Error);
        self.apply_uninterpreted("print", Kind::Other, &[trace, stream, part])
    }

    fn decide(&self, condition: Condition) -> Result<bool, Stop> {
        self.state.decide(self.terms, condition).ok_or(Stop::Fork(condition))
    }

    /// Applies an `operator` whose result may be a remainder, and records its bounds.
    fn apply_bounded(&mut self, operator: Operator, operands: &[Term]) -> Term {
        let value = self.apply(operator, operands);
        self.state.bound_remainder(self.terms, value);
        value
    }

    /// Compares two floats by `operator`, or by `on_integers` if both are exact integers.
    fn compare_floats(
        &mut self,
        operator: Operator,
        on_integers: Predicate,
        floats: [Term; 2],
    ) -> Result<bool, Stop> {
        match floats.map(|float| self.terms.exact_integer(float)) {
            [Some(a), Some(b)] => self.test_predicate(on_integers, &[a, b]),
            _ => self.test(operator, &floats),
        }
    }

    /// A conversion of a constant is its bytes. Any other is uninterpreted.
    fn append_number(
        &mut self,
        stream: Stream,
        mut conversion: Conversion,
        operands: &[Term],
    ) -> Term {
        let (trace, value) = (operands[0], operands[operands.len() - 1]);
        let text = match conversion.style {
            Style::Character if conversion.is_simple() => {
                return self.append_part(stream, trace, value);
            }
            Style::Character | Style::String => None,
            Style::Int(ty, _) => {
                let integer =
                    self.terms.constant(value).filter(|constant| ty.range().contains(constant));
                integer.and_then(|integer| conversion.of_integer(integer))
            }
            Style::Float(..) => {
                conversion = conversion.canonical();
                self.terms.float_constant(value).and_then(|float| conversion.of_float(float))
            }
        };
        let parts = match text {
            Some(text) => text.into_iter().map(|byte| self.terms.int(byte)).collect(),
            None => vec![self.apply_uninterpreted(
                FunctionKey::Conversion(conversion),
                Kind::Other,
                &operands[1..],
            )],
        };
        parts.into_iter().fold(trace, |trace, part| self.append_part(stream, trace, part))
    }
}
