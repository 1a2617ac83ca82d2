//! What is true of some uninterpreted functions, and is asserted only when a solver model violates it.
//!
//! A float is the integer of its bits, so its order and its sign are linear. A printed number is its
//! digits. A fact holds of all integers: one that is the bits of no number counts as a NaN.

use dashu_int::IBig;
use lockstep_ir::format::{Amount, Case, Conversion, Flags, Radix, Style};
use lockstep_ir::{FloatType, MathFunction, Stream};
use lockstep_solver::{Interval, Sort, Term};

use crate::theory::integer::equals;
use crate::{Operator, Theory};

const SIGN: u64 = 1 << 63;
const INFINITY: u64 = f64::INFINITY.to_bits();
/// How many digits of a printed number are expanded, and how wide a field may be.
const DIGITS: u32 = 3;
const MAX_FIELD_WIDTH: u32 = 10;
/// How many values an integer may have for its conversion to be expanded.
const MAX_CASE_COUNT: u32 = 8;

/// A float, taken apart.
#[derive(Clone, Copy)]
struct Parts {
    is_number: Term,
    is_negative: Term,
    /// The bits without the sign.
    magnitude: Term,
    /// An integer that is ordered as the number is. Both zeros have the same.
    rank: Term,
}

impl Theory {
    /// Conditions that always hold, about the floats, printed numbers and input pointers in `roots`.
    pub fn facts(&mut self, roots: &[Term]) -> Vec<Term> {
        let mut facts = Vec::new();
        for term in self.terms.subterms(roots) {
            let slot = match self.application(term) {
                Some((Operator::Cell(_), &[array, _])) => Some(array),
                _ => (self.terms.sort(term) == Sort::Int).then_some(term),
            };
            if let Some(&selector_count) = slot.and_then(|slot| self.input_pointers.get(&slot)) {
                facts.push(self.is_input_pointer(term, selector_count));
            }
            let Some((operator, operands)) = self.application(term) else { continue };
            match (operator.clone(), &operands.to_vec()[..]) {
                (Operator::Conversion(stream, conversion), &[trace, value]) => {
                    self.add_padding(stream, conversion, (trace, value), &mut facts);
                }
                (operator, operands) => facts.extend(self.float_fact(term, &operator, operands)),
            }
        }
        facts
    }

    /// That the stored pointer `code` is null, and not moved from there, or points into its pool.
    fn is_input_pointer(&mut self, code: Term, selector_count: u64) -> Term {
        let terms = &mut self.terms;
        let modulus = terms.int(selector_count);
        let selector = terms.mod_floor(code, modulus);
        let cases = [equals(terms, code, 0), equals(terms, selector, 1)];
        terms.any(cases)
    }

    fn float_fact(&mut self, term: Term, operator: &Operator, operands: &[Term]) -> Option<Term> {
        let (premise, value) = match (operator, operands) {
            (Operator::FloatLess | Operator::FloatLessOrEqual | Operator::FloatEqual, &[a, b]) => {
                let (a, b) = (self.parts(a), self.parts(b));
                let order = match operator {
                    Operator::FloatLess => self.terms.lt(a.rank, b.rank),
                    Operator::FloatLessOrEqual => self.terms.le(a.rank, b.rank),
                    _ => self.terms.eq(a.rank, b.rank),
                };
                (Term::TRUE, self.terms.all([a.is_number, b.is_number, order]))
            }
            (&Operator::IntToFloat(ty), &[integer]) => (Term::TRUE, self.by_cases(ty, integer)?),
            (Operator::IsFinite, &[a]) => {
                let (a, infinity) = (self.parts(a), self.terms.int(INFINITY));
                let is_small = self.terms.lt(a.magnitude, infinity);
                (Term::TRUE, self.terms.and(a.is_number, is_small))
            }
            (Operator::Math(function @ (MathFunction::Negate | MathFunction::Fabs), _), &[a]) => {
                let parts = self.parts(a);
                let is_negative = match function {
                    MathFunction::Negate => self.terms.not(parts.is_negative),
                    _ => Term::FALSE,
                };
                (Term::TRUE, self.with_sign(a, is_negative))
            }
            (Operator::Math(MathFunction::Copysign, _), &[a, b]) => {
                let sign = self.parts(b);
                (sign.is_number, self.with_sign(a, sign.is_negative))
            }
            (Operator::Math(function @ (MathFunction::Fmin | MathFunction::Fmax), _), &[a, b]) => {
                self.extremum(*function == MathFunction::Fmax, a, b)
            }
            _ => return None,
        };
        let holds = self.terms.eq(term, value);
        Some(self.terms.implies(premise, holds))
    }

    /// An integer with few values, such as a Boolean, as a choice of floats.
    fn by_cases(&mut self, ty: FloatType, integer: Term) -> Option<Term> {
        let bounds = self.terms.bounds(integer);
        let [lower, upper] = [&bounds.lo, &bounds.hi].map(|end| i32::try_from(end.as_ref()?).ok());
        let values = Some(lower?..=upper?)
            .filter(|range| range.end().abs_diff(*range.start()) < MAX_CASE_COUNT)?;
        values.fold(None, |other, value| {
            let (float, is_it) =
                (self.float(ty.round(value.into())), equals(&mut self.terms, integer, value));
            Some(other.map_or(float, |other| self.terms.ite(is_it, float, other)))
        })
    }

    /// When `fmax` or `fmin` is fixed, which between the two zeros it is not, and what it gives.
    fn extremum(&mut self, is_maximum: bool, a: Term, b: Term) -> (Term, Term) {
        let (first, second, terms) = (self.parts(a), self.parts(b), &mut self.terms);
        let (low, high) = if is_maximum { (second, first) } else { (first, second) };
        let (is_beyond, is_second_nan) =
            (terms.lt(low.rank, high.rank), terms.not(second.is_number));
        let wins = terms.or(is_beyond, is_second_nan);
        let wins = terms.and(first.is_number, wins);
        let is_tie = terms.eq(first.rank, second.rank);
        let is_tie = terms.all([first.is_number, second.is_number, is_tie]);
        let is_same = terms.eq(a, b);
        (terms.implies(is_tie, is_same), terms.ite(wins, a, b))
    }

    fn with_sign(&mut self, float: Term, is_negative: Term) -> Term {
        let (parts, sign) = (self.parts(float), self.terms.int(SIGN));
        let sign = self.terms.ite(is_negative, sign, Term::ZERO);
        let signed = self.terms.add(parts.magnitude, sign);
        self.terms.ite(parts.is_number, signed, float)
    }

    fn parts(&mut self, float: Term) -> Parts {
        let terms = &mut self.terms;
        let sign = terms.int(SIGN);
        let (is_negative, unsigned) = (terms.le(sign, float), terms.sub(float, sign));
        let (magnitude, opposite) = (terms.ite(is_negative, unsigned, float), terms.neg(unsigned));
        let numbers = Interval { lo: Some(IBig::ZERO), hi: Some(INFINITY.into()) };
        let (is_number, rank) =
            (terms.within(magnitude, &numbers), terms.ite(is_negative, opposite, float));
        Parts { is_number, is_negative, magnitude, rank }
    }

    /// A natural number in a field is its digits and the padding that they require.
    fn add_padding(
        &mut self,
        stream: Stream,
        conversion: Conversion,
        (trace, value): (Term, Term),
        facts: &mut Vec<Term>,
    ) {
        let Conversion { flags, width, precision: None, style: Style::Int(_, radix) } = conversion
        else {
            return;
        };
        let unpadded = Conversion { flags: Flags::default(), width: None, ..conversion };
        let width = match width {
            _ if flags.plus || flags.space || flags.alternate => return,
            None => return self.add_digits(stream, unpadded, (trace, value), DIGITS, facts),
            Some(Amount::Fixed(width)) if width <= MAX_FIELD_WIDTH => width,
            Some(_) => return,
        };
        let printed = self.number(Operator::Conversion(stream, conversion), &[trace, value]);
        let power = |digits: u32| IBig::from(radix.base()).pow(digits as usize);
        for digits in 1..=width {
            let filler = if flags.zero && !flags.left { b'0' } else { b' ' };
            let padding = vec![filler; (width - digits) as usize];
            let (before, after) =
                if flags.left { (&[][..], &padding[..]) } else { (&padding[..], &[][..]) };
            let start = self.print_text(stream, trace, before);
            let number = self.number(Operator::Conversion(stream, unpadded), &[start, value]);
            let padded = self.print_text(stream, number, after);
            let lo = Some(if digits == 1 { IBig::ZERO } else { power(digits - 1) });
            let values = Interval { lo, hi: (digits < width).then(|| power(digits) - 1) };
            facts.push(self.equal_within(value, &values, printed, padded));
            self.add_digits(stream, unpadded, (start, value), digits.min(DIGITS), facts);
        }
    }

    /// A number is its sign, its other digits, and its last one.
    fn add_digits(
        &mut self,
        stream: Stream,
        unpadded: Conversion,
        (trace, mut value): (Term, Term),
        count: u32,
        facts: &mut Vec<Term>,
    ) {
        let Style::Int(ty, radix) = unpadded.style else { return };
        let print = |theory: &mut Self, trace, value| {
            theory.number(Operator::Conversion(stream, unpadded), &[trace, value])
        };
        if ty.signed {
            let (minus, magnitude) = (self.print_text(stream, trace, b"-"), self.terms.neg(value));
            let (printed, signed) = (print(self, trace, value), print(self, minus, magnitude));
            let negative = Interval { lo: None, hi: Some(IBig::NEG_ONE) };
            facts.push(self.equal_within(value, &negative, printed, signed));
        }
        for _ in 0..count {
            let terms = &mut self.terms;
            let (base, ten, zero) = (terms.int(radix.base()), terms.int(10), terms.int(b'0'));
            let letter =
                terms.int(if radix == Radix::Hexadecimal(Case::Upper) { b'A' } else { b'a' } - 10);
            let (rest, digit) = (terms.div_floor(value, base), terms.mod_floor(value, base));
            let (is_decimal, is_only) = (terms.lt(digit, ten), terms.lt(value, base));
            let first = terms.ite(is_decimal, zero, letter);
            let character = terms.add(first, digit);
            let (printed, others) = (print(self, trace, value), print(self, trace, rest));
            let before = self.terms.ite(is_only, trace, others);
            let expanded = self.number(Operator::Byte(stream), &[before, character]);
            let natural = Interval { lo: Some(IBig::ZERO), hi: None };
            facts.push(self.equal_within(value, &natural, printed, expanded));
            value = rest;
        }
    }

    fn equal_within(&mut self, value: Term, values: &Interval, a: Term, b: Term) -> Term {
        let (applies, equal) = (self.terms.within(value, values), self.terms.eq(a, b));
        self.terms.implies(applies, equal)
    }
}
