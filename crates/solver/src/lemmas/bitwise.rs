//! Linear lemmas about `a & b`, from which the other bit operations are defined.
//!
//! They decide masks and sign tricks. Work that is mostly on bits is left to bit-blasting.

use dashu_int::IBig;

use super::View;
use crate::integer::power_of_two;
use crate::{BitOp, Node, Term, Terms};

pub(super) fn refine(terms: &mut Terms, view: &View, opaque: &[Term], lemmas: &mut Vec<Term>) {
    for &term in opaque {
        let Node::Bitwise(BitOp::And, bits, a, b) = *terms.node(term) else { continue };
        let (a_value, b_value, value) = (view.int(a), view.int(b), view.int(term));
        let Some(wrong_bit) = ((a_value & b_value) ^ value).trailing_zeros() else { continue };
        let ones = power_of_two(bits as usize) - IBig::ONE;
        let lemma = if value > a_value.min(b_value) || a_value + b_value - value > ones {
            let (sum, ones) = (terms.add(a, b), terms.int(ones));
            let either = terms.sub(sum, term);
            let facts = [terms.le(term, a), terms.le(term, b), terms.le(either, ones)];
            terms.all(facts)
        } else if a_value == b_value {
            let (same, is_idempotent) = (terms.eq(a, b), terms.eq(term, a));
            terms.implies(same, is_idempotent)
        } else if a_value + b_value == ones {
            let (sum, ones) = (terms.add(a, b), terms.int(ones));
            let (opposite, cleared) = (terms.eq(sum, ones), terms.eq(term, Term::ZERO));
            terms.implies(opposite, cleared)
        } else {
            let [a, b, result] = [a, b, term].map(|operand| is_set(terms, operand, wrong_bit));
            let both = terms.and(a, b);
            terms.eq(result, both)
        };
        lemmas.push(lemma);
    }
}

fn is_set(terms: &mut Terms, operand: Term, bit: usize) -> Term {
    let (low_bits, weight) = (terms.modulo(operand, &power_of_two(bit + 1)), power_of_two(bit));
    let weight = terms.int(weight);
    terms.le(weight, low_bits)
}
