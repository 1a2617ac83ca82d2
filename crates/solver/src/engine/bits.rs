//! Integer terms as circuits: bit-blasting.
//!
//! A term's bounds give its width. Of an unbounded term only the low bits are retained, which are
//! still exact under sums and products. A comparison of such a term may go either way, unless the
//! search assumes that every value is small, as it does first in order to find a model.

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::FxHashMap;

use super::bit_vector::{BitSum, BitVector, add_up, bit_sum, width_of};
use super::{Context, Encoding, Plan};
use crate::integer::{exact_log2, is_negative};
use crate::sat::{Circuit, Literal, Theory};
use crate::{BitOp, Interval, Linear, Node, Term, Terms};

/// A term that needs more bits than this is treated as unbounded.
const MAX_WIDTH: usize = 200;
/// The low bits that are retained of an unbounded term.
const UNBOUNDED_WIDTH: usize = 72;

#[derive(Default)]
pub(crate) struct BitEncoding {
    vectors: FxHashMap<Term, BitVector>,
    /// The assumption that every incomplete bit vector is in fact complete.
    all_small: Option<Literal>,
    /// A product has no small decision diagram.
    has_product: bool,
}

impl Theory for BitEncoding {}

impl Encoding for BitEncoding {
    fn plan(terms: &mut Terms, term: Term) -> Plan {
        match *terms.node(term) {
            Node::Quotient(_, _, b) | Node::Remainder(_, _, b) if shift(terms, b).is_none() => {
                Plan::Opaque
            }
            _ => Plan::From(terms.children(term)),
        }
    }

    fn encode(&mut self, context: &mut Context, term: Term, plan: &Plan) -> Result<(), Exhausted> {
        let (terms, bounds) = (context.terms, context.terms.bounds(term));
        let shift = |divisor: &Term| shift(terms, *divisor).expect("the plan checked the divisor");
        let vector = match (plan, terms.node(term)) {
            (Plan::Opaque, _) => unknown(context, bounds)?,
            (Plan::Same(other), _) => self.vectors[other].clone(),
            (_, Node::Int(value)) => BitVector::constant(value),
            (_, Node::Sum(sum)) => {
                let (bits, known) = (self.bits_of(sum), self.known(terms, term));
                sum_vector(context, &bits, bounds, known)?
            }
            (_, Node::Product(factors)) => {
                self.has_product = true;
                self.product(context, factors, bounds)?
            }
            (_, Node::Quotient(_, a, b)) => match &self.vectors[a] {
                vector if vector.known() <= shift(b) => unknown(context, bounds)?,
                vector => {
                    let known = vector.known() - shift(b);
                    build(bounds, known, |index| vector.bit(index + shift(b)))
                }
            },
            (_, Node::Remainder(_, a, _)) => {
                let vector = &self.vectors[a];
                build(bounds, vector.known(), |index| vector.bit(index))
            }
            (_, Node::Bitwise(op, _, a, b)) => {
                let gate = match op {
                    BitOp::And => Circuit::and,
                    BitOp::Or => Circuit::or,
                    BitOp::Xor => Circuit::xor,
                };
                let (a, b, known) = (&self.vectors[a], &self.vectors[b], self.known(terms, term));
                build(bounds, known, |index| gate(context.circuit, a.bit(index), b.bit(index)))
            }
            (_, Node::Ite(condition, a, b)) => {
                let (condition, known) = (context.literals[condition], self.known(terms, term));
                let (a, b) = (&self.vectors[a], &self.vectors[b]);
                build(bounds, known, |i| context.circuit.ite(condition, a.bit(i), b.bit(i)))
            }
            (_, node) => unreachable!("{node:?} has no circuit"),
        };
        self.vectors.insert(term, vector);
        Ok(())
    }

    fn non_positive(&mut self, context: &mut Context, term: Term) -> Result<Literal, Exhausted> {
        let less_one = self.bits_of(&sum_of(context.terms, term)).shifted(&IBig::NEG_ONE);
        let is_negative = sign(context, &less_one)?;
        let is_exact = self.known_in_sum(context.terms, term) == usize::MAX;
        Ok(if is_exact { is_negative } else { self.if_small(context.circuit, is_negative) })
    }

    /// The two sides are added up apart and compared bit by bit, which propagates far better than
    /// a subtraction.
    fn is_zero(&mut self, context: &mut Context, term: Term) -> Result<Literal, Exhausted> {
        let Linear { summands, constant } = sum_of(context.terms, term);
        let (right, left) = summands.into_iter().partition(|(_, factor)| is_negative(factor));
        let left = self.bits_of(&Linear { summands: left, constant: IBig::ZERO });
        let right = self.bits_of(&Linear { summands: right, constant }.scaled(&IBig::NEG_ONE));
        let known = self.known_in_sum(context.terms, term);
        let width = exact_width(&left.clone().minus(&right)).min(known);
        let left = add_up(context.circuit, &left, width, context.budget)?;
        let right = add_up(context.circuit, &right, width, context.budget)?;
        let same = left.iter().zip(right).map(|(a, b)| !context.circuit.xor(*a, b)).collect();
        let all_same = context.circuit.all(same);
        if known == usize::MAX {
            return Ok(all_same);
        }
        let high_bits_same = self.if_small(context.circuit, Literal::TRUE);
        Ok(context.circuit.and(all_same, high_bits_same))
    }

    fn solve(
        &mut self,
        circuit: &mut Circuit,
        assumptions: &[Literal],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        if let Some(all_small) = self.all_small
            && circuit.solve(self, &[assumptions, &[all_small]].concat(), budget)?
        {
            return Ok(true);
        }
        if self.has_product {
            circuit.solve(self, assumptions, budget)
        } else {
            circuit.solve_or_collapse(self, assumptions, budget)
        }
    }

    fn value(&self, circuit: &Circuit, term: Term) -> IBig {
        let set = self.vectors[&term].weighted_bits().filter(|(bit, _)| circuit.value(*bit));
        set.map(|(_, weight)| weight).sum()
    }
}

impl BitEncoding {
    fn bits_of(&self, sum: &Linear) -> BitSum {
        let bits = sum.summands.iter().flat_map(|(term, factor)| {
            self.vectors[term].weighted_bits().map(move |(bit, weight)| (bit, weight * factor))
        });
        bit_sum(bits, sum.constant.clone())
    }

    /// How many low bits are known of all the integer operands of `term`.
    fn known(&self, terms: &Terms, term: Term) -> usize {
        let operands = terms.node(term).children().filter_map(|child| self.vectors.get(&child));
        operands.map(BitVector::known).min().unwrap_or(usize::MAX)
    }

    fn known_in_sum(&self, terms: &Terms, term: Term) -> usize {
        match terms.node(term) {
            Node::Sum(_) => self.known(terms, term),
            _ => self.vectors[&term].known(),
        }
    }

    fn product(
        &self,
        context: &mut Context,
        factors: &[Term],
        bounds: &Interval,
    ) -> Result<BitVector, Exhausted> {
        let mut product = self.vectors[&factors[0]].clone();
        let mut range = context.terms.bounds(factors[0]).clone();
        for (index, factor) in factors.iter().enumerate().skip(1) {
            let is_last = index + 1 == factors.len();
            range = if is_last { bounds.clone() } else { range.mul(context.terms.bounds(*factor)) };
            let factor = &self.vectors[factor];
            let known = product.known().min(factor.known());
            let (width, _) = layout(&range, known);
            let mut partials = Vec::new();
            for (a, a_weight) in product.weighted_bits() {
                for (b, b_weight) in factor.weighted_bits() {
                    let weight = &a_weight * b_weight;
                    if weight.trailing_zeros() < Some(width) {
                        partials.push((context.circuit.and(a, b), weight));
                    }
                }
                context.circuit.flush_steps(context.budget)?;
            }
            product = sum_vector(context, &bit_sum(partials, IBig::ZERO), &range, known)?;
        }
        Ok(product)
    }

    /// A literal that equals `literal` when all values are small, and is free otherwise.
    fn if_small(&mut self, circuit: &mut Circuit, literal: Literal) -> Literal {
        let all_small = *self.all_small.get_or_insert_with(|| circuit.input());
        let free = circuit.input();
        circuit.ite(all_small, literal, free)
    }
}

fn shift(terms: &Terms, divisor: Term) -> Option<usize> {
    exact_log2(terms.as_int(divisor)?)
}

fn sum_of(terms: &Terms, term: Term) -> Linear {
    match terms.node(term) {
        Node::Sum(sum) => sum.clone(),
        _ => Linear::from_term(term),
    }
}

/// How many bits of a value within `bounds` are to be computed from `known` low bits of its
/// operands, and whether that is all of them. A sign that is always clear is not computed.
fn layout(bounds: &Interval, known: usize) -> (usize, bool) {
    let needed = width_of(bounds).filter(|width| *width <= MAX_WIDTH);
    match needed.map(|width| width - usize::from(bounds.is_non_negative())) {
        Some(width) if width <= known => (width, true),
        _ => (known.min(UNBOUNDED_WIDTH), false),
    }
}

fn build(bounds: &Interval, known: usize, bit: impl FnMut(usize) -> Literal) -> BitVector {
    let (width, is_complete) = layout(bounds, known);
    let clear_sign = (is_complete && bounds.is_non_negative()).then_some(Literal::FALSE);
    BitVector { bits: (0..width).map(bit).chain(clear_sign).collect(), is_complete }
}

fn sum_vector(
    context: &mut Context,
    sum: &BitSum,
    bounds: &Interval,
    known: usize,
) -> Result<BitVector, Exhausted> {
    let bits = add_up(context.circuit, sum, layout(bounds, known).0, context.budget)?;
    Ok(build(bounds, known, |index| bits[index]))
}

/// Fresh bits for any value within `bounds`.
fn unknown(context: &mut Context, bounds: &Interval) -> Result<BitVector, Exhausted> {
    let vector = build(bounds, usize::MAX, |position| context.circuit.bit(position));
    if let Some((lo, hi)) = bounds.ends().filter(|_| vector.is_complete) {
        let below = sign(context, &bit_sum(vector.weighted_bits(), -lo))?;
        let within = sign(context, &bit_sum(vector.weighted_bits(), -hi - 1))?;
        context.circuit.require(&[!below]);
        context.circuit.require(&[within]);
    }
    Ok(vector)
}

/// The literal for `sum < 0`.
fn sign(context: &mut Context, sum: &BitSum) -> Result<Literal, Exhausted> {
    let width = exact_width(sum);
    Ok(add_up(context.circuit, sum, width, context.budget)?[width - 1])
}

/// The bits that hold `sum` whatever its literals are.
fn exact_width(sum: &BitSum) -> usize {
    let weights = || sum.summands.iter().map(|(_, weight)| weight);
    let lo = weights().filter(|weight| is_negative(weight)).sum::<IBig>() + &sum.constant;
    let hi = weights().filter(|weight| !is_negative(weight)).sum::<IBig>() + &sum.constant;
    width_of(&Interval::new(lo, hi)).expect("both ends are given")
}
