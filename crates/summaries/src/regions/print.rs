//! Terms and regions as C, by the names in the source, to be read over unbounded integers.

use std::cell::OnceCell;

use dashu_int::IBig;
use dashu_int::ops::{Abs, BitTest, PowerOfTwo, UnsignedAbs};
use lockstep_ir::{FloatOp, MathFunction, Pair};
use lockstep_solver::{BitOp, Node, Rounding, Term};
use lockstep_symbolic::{InputKind, Operator, Start, Symbolic, Theory};

use super::cube::{Cube, Literal, Region, Relation, Values, divisors};
use super::operators::SourceOperators;

/// A term that is deeper or longer than this is of no use to a reader.
const MAX_TERM_DEPTH: u32 = 12;
const MAX_CHARACTER_COUNT: usize = 160;

/// Writes terms over the inputs of one start.
pub(super) struct Printer<'a> {
    theory: &'a Theory,
    pair: &'a Pair,
    start: &'a Start,
    /// How the code divides by constants, which few terms need to know.
    operators: OnceCell<SourceOperators>,
}

/// C text, and how tightly its outermost operator binds.
struct Text(String, Binding);

/// Shifts and bit operations get parentheses wherever they are an operand.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Loose,
    Sum,
    Product,
    Atom,
}

impl Text {
    fn within(self, binding: Binding) -> String {
        if self.1 < binding { format!("({})", self.0) } else { self.0 }
    }

    fn binary(self, operator: &str, other: Self, binding: Binding) -> Self {
        let (left, right) = match binding {
            Binding::Sum => (Binding::Sum, Binding::Product),
            Binding::Product => (Binding::Product, Binding::Atom),
            Binding::Loose | Binding::Atom => (Binding::Atom, Binding::Atom),
        };
        Self(format!("{} {operator} {}", self.within(left), other.within(right)), binding)
    }

    fn number(value: &IBig) -> Self {
        Self(value.to_string(), Binding::Atom)
    }
}

impl<'a> Printer<'a> {
    pub(super) fn new(symbolic: &'a Symbolic<'_>, start: &'a Start) -> Self {
        Self { theory: &symbolic.theory, pair: symbolic.pair, start, operators: OnceCell::new() }
    }

    /// An integer term, if it speaks only of inputs that have a name.
    pub(super) fn integer(&self, term: Term) -> Option<String> {
        Some(self.text(term, MAX_TERM_DEPTH)?.0)
    }

    /// A float term, likewise.
    pub(super) fn float(&self, term: Term) -> Option<String> {
        Some(self.float_text(term, MAX_TERM_DEPTH)?.0)
    }

    /// How hard a literal is to read, if it can be written at all.
    pub(super) fn size_of(&self, literal: &Literal) -> Option<(usize, bool, usize)> {
        let length = if self.is_pointer(literal.expression) {
            0
        } else {
            self.integer(literal.expression)?.len()
        };
        let is_input = self.start.cells.contains_key(&literal.expression);
        Some((
            if is_input { 0 } else { length },
            literal.relation != Relation::Not,
            (&literal.bound).unsigned_abs().bit_len(),
        ))
    }

    pub(super) fn region(&self, region: &Region) -> String {
        self.join(region, false)
    }

    /// The inputs that are not in a region.
    pub(super) fn complement(&self, region: &Region) -> String {
        self.join(region, true)
    }

    fn join(&self, region: &Region, negated: bool) -> String {
        let ((outer, none), (inner, all)) =
            if negated { ((" && ", "1"), (" || ", "0")) } else { ((" || ", "0"), (" && ", "1")) };
        let cubes: Vec<_> = region.0.iter().map(|cube| self.conditions(cube, negated)).collect();
        let text = |conditions: &Vec<String>| match conditions.len() {
            0 => all.into(),
            2.. if cubes.len() > 1 => format!("({})", conditions.join(inner)),
            _ => conditions.join(inner),
        };
        if cubes.is_empty() {
            none.into()
        } else {
            cubes.iter().map(text).collect::<Vec<_>>().join(outer)
        }
    }

    /// The conditions of a cube, or their negations. Tests for null come before any use of a pointer,
    /// and tests of a divisor before the division.
    fn conditions(&self, cube: &Cube, negated: bool) -> Vec<String> {
        let mut expressions: Vec<_> = cube.0.iter().collect();
        expressions.sort_by_key(|&(&expression, _)| {
            (!self.is_pointer(expression), divisors(&self.theory.terms, expression).count())
        });
        expressions
            .into_iter()
            .flat_map(|(&expression, values)| self.bounds(expression, values, negated))
            .collect()
    }

    fn bounds(&self, expression: Term, values: &Values, negated: bool) -> Vec<String> {
        let (is, is_not) = if negated { ("!=", "==") } else { ("==", "!=") };
        let intrinsic = self.theory.terms.bounds(expression);
        let (low, high) = (
            values.low.as_ref().or(intrinsic.lo.as_ref()),
            values.high.as_ref().or(intrinsic.hi.as_ref()),
        );
        if self.is_pointer(expression) {
            let is_null = high == Some(&IBig::ZERO) || values.excluded_values.contains(&IBig::ONE);
            return vec![format!(
                "{} {} 0",
                self.start.cells[&expression].name.with(None, &[]),
                if is_null { is } else { is_not }
            )];
        }
        if let Some(only) = low.filter(|_| low == high) {
            return vec![self.comparison(expression, is, only)];
        }
        let mut conditions = Vec::new();
        if let Some(low) = &values.low {
            conditions.push(match (negated, &values.high, self.integer(expression)) {
                (false, Some(_), Some(text)) if self.start.cells.contains_key(&expression) => {
                    format!("{low} <= {text}")
                }
                _ => self.order(expression, !negated, low),
            });
        }
        conditions.extend(values.high.iter().map(|high| match negated {
            false if values.low.is_some() => self.comparison(expression, "<=", high),
            _ => self.order(expression, negated, &(high + IBig::ONE)),
        }));
        conditions.extend(
            values
                .excluded_values
                .iter()
                .map(|excluded_value| self.comparison(expression, is_not, excluded_value)),
        );
        conditions
    }

    /// `expression >= edge` or `expression < edge`, formatted with whichever of the two constants is rounder.
    fn order(&self, expression: Term, above: bool, edge: &IBig) -> String {
        let before = edge - IBig::ONE;
        let roundness = |value: &IBig| (value.is_zero(), (value % IBig::from(10)).is_zero());
        match (above, roundness(&before) > roundness(edge)) {
            (true, true) => self.comparison(expression, ">", &before),
            (true, false) => self.comparison(expression, ">=", edge),
            (false, true) => self.comparison(expression, "<=", &before),
            (false, false) => self.comparison(expression, "<", edge),
        }
    }

    /// A comparison with a constant, with the expression's negative part moved to the right.
    fn comparison(&self, expression: Term, operator: &str, bound: &IBig) -> String {
        let terms = &self.theory.terms;
        let summands = if let Node::Sum(sum) = terms.node(expression) {
            sum.summands.clone()
        } else {
            vec![(expression, IBig::ONE)]
        };
        let (left, right): (Vec<_>, Vec<_>) =
            summands.into_iter().partition(|(_, factor)| *factor > IBig::ZERO);
        let right: Vec<_> = right.into_iter().map(|(term, factor)| (term, -factor)).collect();
        let left = match (terms.node(expression), operator) {
            // Whether a division is exact does not depend on how it rounds.
            (&Node::Remainder(_, a, b), "==" | "!=") if bound.is_zero() => {
                self.division("%", a, b, MAX_TERM_DEPTH)
            }
            _ => self.sum(&left, &IBig::ZERO, MAX_TERM_DEPTH),
        };
        let sides = [left, self.sum(&right, bound, MAX_TERM_DEPTH)];
        let [left, right] = sides.map(|side| {
            side.expect("a cube holds only forms that can be written").within(Binding::Sum)
        });
        format!("{left} {operator} {right}")
    }

    fn is_pointer(&self, term: Term) -> bool {
        self.start.cells.get(&term).is_some_and(|cell| cell.kind == InputKind::NonNull)
    }

    fn text(&self, term: Term, depth: u32) -> Option<Text> {
        let (terms, depth) = (&self.theory.terms, depth.checked_sub(1)?);
        let text = match *terms.node(term) {
            Node::Int(ref value) => Text::number(value),
            Node::Variable(_) | Node::Apply(..) => {
                self.input(term, |kind| kind == InputKind::Int, depth)?
            }
            Node::Sum(ref sum) => self.sum(&sum.summands, &sum.constant, depth + 1)?,
            Node::Product(ref factors) => {
                let factors = factors
                    .iter()
                    .map(|&factor| self.text(factor, depth))
                    .collect::<Option<Vec<_>>>()?;
                factors.into_iter().reduce(|a, b| a.binary("*", b, Binding::Product))?
            }
            Node::Quotient(rounding, a, b) | Node::Remainder(rounding, a, b) => {
                let is_quotient = matches!(terms.node(term), Node::Quotient(..));
                self.rounded(is_quotient, rounding, (a, b), depth)?
            }
            Node::Bitwise(op, _, a, b) => {
                let operator = match op {
                    BitOp::And => "&",
                    BitOp::Or => "|",
                    BitOp::Xor => "^",
                };
                self.text(a, depth)?.binary(operator, self.text(b, depth)?, Binding::Loose)
            }
            _ => return None,
        };
        (text.0.len() <= MAX_CHARACTER_COUNT).then_some(text)
    }

    fn input(&self, term: Term, is_expected: fn(InputKind) -> bool, depth: u32) -> Option<Text> {
        let (variable, index) = match self.theory.application(term) {
            Some((Operator::Cell(_), &[array, index])) => (array, Some(self.text(index, depth)?.0)),
            _ => (term, None),
        };
        let cell = self.start.cells.get(&variable).filter(|cell| is_expected(cell.kind))?;
        Some(Text(cell.name.with(index.as_deref(), &cell.path), Binding::Atom))
    }

    fn sum(&self, summands: &[(Term, IBig)], constant: &IBig, depth: u32) -> Option<Text> {
        let mut parts = Vec::new();
        for (term, factor) in summands {
            let text = self.text(*term, depth)?;
            let size = factor.abs();
            parts.push((
                *factor < IBig::ZERO,
                if size.is_one() {
                    text
                } else {
                    Text::number(&size).binary("*", text, Binding::Product)
                },
            ));
        }
        if parts.is_empty() {
            return Some(Text::number(constant));
        }
        parts.extend(
            (!constant.is_zero()).then(|| (*constant < IBig::ZERO, Text::number(&constant.abs()))),
        );
        // Start with something that is added, if there is any.
        let (is_negative, first) =
            parts.remove(parts.iter().position(|(is_negative, _)| !is_negative).unwrap_or(0));
        let first = if is_negative {
            Text(format!("-{}", first.within(Binding::Atom)), Binding::Product)
        } else {
            first
        };
        Some(parts.into_iter().fold(first, |sum, (is_negative, part)| {
            sum.binary(if is_negative { "-" } else { "+" }, part, Binding::Sum)
        }))
    }

    /// C's `/` and `%` truncate. Rounding down is a shift or a mask, or else expanded.
    fn rounded(
        &self,
        is_quotient: bool,
        rounding: Rounding,
        (a, b): (Term, Term),
        depth: u32,
    ) -> Option<Text> {
        let terms = &self.theory.terms;
        let is_natural =
            |term| terms.bounds(term).lo.as_ref().is_some_and(|low| *low >= IBig::ZERO);
        // Where both forms mean the same, the one that the code has is used.
        let prefers_bits = || {
            let operators = self.operators.get_or_init(|| SourceOperators::from_pair(self.pair));
            terms.as_int(b).is_some_and(|divisor| operators.prefers_bits(is_quotient, divisor))
        };
        let is_division = if is_natural(a) && is_natural(b) {
            !prefers_bits()
        } else {
            rounding == Rounding::Trunc
        };
        if is_division {
            return self.division(if is_quotient { "/" } else { "%" }, a, b, depth);
        }
        let divisor = terms.as_int(b)?;
        let (value, number) = (|| self.text(a, depth), || Text::number(divisor));
        if divisor.unsigned_abs().is_power_of_two() {
            let (operator, operand) = if is_quotient {
                (">>", (divisor.bit_len() - 1).into())
            } else {
                ("&", divisor - IBig::ONE)
            };
            return Some(value()?.binary(operator, Text::number(&operand), Binding::Loose));
        }
        let rest = self.division("%", a, b, depth)?.binary("+", number(), Binding::Sum).binary(
            "%",
            number(),
            Binding::Product,
        );
        Some(if is_quotient {
            value()?.binary("-", rest, Binding::Sum).binary("/", number(), Binding::Product)
        } else {
            rest
        })
    }

    fn division(&self, operator: &str, a: Term, b: Term, depth: u32) -> Option<Text> {
        Some(self.text(a, depth)?.binary(operator, self.text(b, depth)?, Binding::Product))
    }

    fn float_text(&self, term: Term, depth: u32) -> Option<Text> {
        let depth = depth.checked_sub(1)?;
        if let Some(value) = self.theory.as_float(term) {
            return Some(Text(format!("{value:?}"), Binding::Atom));
        }
        let operand = |term| self.float_text(term, depth);
        let text = match self.theory.application(term) {
            Some((Operator::Float(FloatOp::Add, _), &[a, b]))
                if let Some((Operator::Math(MathFunction::Negate, _), &[b])) =
                    self.theory.application(b) =>
            {
                operand(a)?.binary("-", operand(b)?, Binding::Sum)
            }
            Some((Operator::Float(op, _), &[a, b])) => {
                let (operator, binding) = match op {
                    FloatOp::Add => ("+", Binding::Sum),
                    FloatOp::Subtract => ("-", Binding::Sum),
                    FloatOp::Multiply => ("*", Binding::Product),
                    FloatOp::Divide => ("/", Binding::Product),
                };
                operand(a)?.binary(operator, operand(b)?, binding)
            }
            Some((Operator::Math(MathFunction::Negate, _), &[a])) => {
                Text(format!("-{}", operand(a)?.within(Binding::Atom)), Binding::Product)
            }
            _ => self.input(term, |kind| matches!(kind, InputKind::Float(_)), depth)?,
        };
        (text.0.len() <= MAX_CHARACTER_COUNT).then_some(text)
    }
}
