//! Integers as vectors of literals, and adders over them.
//!
//! Every sum and product is first a weighted sum of single bits, in which equal bits merge and
//! cancel. So shifts, masks and disjoint fields cost no gates, however they were written.

use std::collections::VecDeque;

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use lockstep_budget::{Budget, Exhausted};

use crate::integer::{bit_length, is_negative, power_of_two};
use crate::sat::{Circuit, Literal};
use crate::{Interval, Linear};

/// The bits of an integer in two's complement, lowest first.
#[derive(Clone)]
pub(super) struct BitVector {
    /// Never empty.
    pub(super) bits: Vec<Literal>,
    /// Whether all higher bits equal the last one. If not, nothing is known about them.
    pub(super) is_complete: bool,
}

/// A weighted sum of positive literals.
pub(super) type BitSum = Linear<Literal>;

impl BitVector {
    pub(super) fn constant(value: &IBig) -> Self {
        let width = signed_width(value);
        let residue = value & (power_of_two(width) - IBig::ONE);
        let bits = (0..width).map(|index| Literal::constant(residue.bit(index))).collect();
        Self { bits, is_complete: true }
    }

    /// A bit, taking the last one to repeat.
    pub(super) fn bit(&self, index: usize) -> Literal {
        self.bits[index.min(self.bits.len() - 1)]
    }

    /// How many low bits are known.
    pub(super) fn known(&self) -> usize {
        if self.is_complete { usize::MAX } else { self.bits.len() }
    }

    /// Each bit with its weight, the last negative.
    pub(super) fn weighted_bits(&self) -> impl Iterator<Item = (Literal, IBig)> {
        let weight = |index: usize| {
            if index + 1 == self.bits.len() { -power_of_two(index) } else { power_of_two(index) }
        };
        let indexed = self.bits.iter().enumerate().filter(|(_, bit)| **bit != Literal::FALSE);
        indexed.map(move |(index, bit)| (*bit, weight(index)))
    }
}

/// The bits that every member of `interval` fits in, with a sign.
pub(super) fn width_of(interval: &Interval) -> Option<usize> {
    interval.ends().map(|(lo, hi)| signed_width(lo).max(signed_width(hi)))
}

fn signed_width(value: &IBig) -> usize {
    1 + if is_negative(value) { bit_length(&!value) } else { bit_length(value) }
}

/// `constant + Σ weight * bit`, for any literals.
pub(super) fn bit_sum(
    bits: impl IntoIterator<Item = (Literal, IBig)>,
    mut constant: IBig,
) -> BitSum {
    let mut summands = Vec::new();
    for (bit, weight) in bits {
        match bit {
            Literal::FALSE => {}
            Literal::TRUE => constant += weight,
            _ if bit.is_positive() => summands.push((bit, weight)),
            _ => {
                constant += &weight;
                summands.push((!bit, -weight));
            }
        }
    }
    BitSum::new(summands, constant)
}

/// The low `width` bits of a sum, by columns of full adders.
pub(super) fn add_up(
    circuit: &mut Circuit,
    sum: &BitSum,
    width: usize,
    budget: &Budget,
) -> Result<Vec<Literal>, Exhausted> {
    let mut columns = vec![VecDeque::new(); width + 1];
    let mut constant = sum.constant.clone();
    for (bit, weight) in &sum.summands {
        for (column, is_positive) in signed_digits(weight, width) {
            budget.consume_steps(2)?;
            columns[column].push_back(bit.with_sign(is_positive));
            if !is_positive {
                constant -= power_of_two(column);
            }
        }
    }
    let constant = BitVector::constant(&constant);
    let mut bits = Vec::new();
    for index in 0..width {
        let mut column = std::mem::take(&mut columns[index]);
        if constant.bit(index) == Literal::TRUE {
            column.push_front(Literal::TRUE);
        }
        while column.len() > 1 {
            let [a, b, c] = [(); 3].map(|()| column.pop_front().unwrap_or(Literal::FALSE));
            let partial = circuit.xor(a, b);
            column.push_back(circuit.xor(partial, c));
            let carry = circuit.majority([a, b, c]);
            columns[index + 1].extend(Some(carry).filter(|carry| *carry != Literal::FALSE));
        }
        bits.push(column.pop_front().unwrap_or(Literal::FALSE));
        circuit.flush_steps(budget)?;
    }
    Ok(bits)
}

/// The non-adjacent form of `value` below `width`: the fewest signed powers of two that sum to it.
fn signed_digits(value: &IBig, width: usize) -> impl Iterator<Item = (usize, bool)> {
    let mut rest = value.clone();
    std::iter::from_fn(move || {
        let position = rest.trailing_zeros().filter(|position| *position < width)?;
        let is_positive = (&rest >> position) & IBig::from(3) == IBig::ONE;
        rest -= IBig::from(if is_positive { 1 } else { -1 }) << position;
        Some((position, is_positive))
    })
}
