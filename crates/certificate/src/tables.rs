//! Lookup tables in queries about bits.
//!
//! A read of a constant table is a chain of choices on its index, and each link costs the bit-level
//! solver an adder. A decision diagram over the index's bits, for each bit of the result, is the
//! same function in a few gates.

use std::collections::{BTreeMap, BTreeSet};

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Node, Sort, Term, Terms};
use rustc_hash::FxHashMap;

use crate::definitions::rewrite;

/// An index that is compared with fewer constants is left to the solver.
const MIN_TABLE_LENGTH: usize = 12;
const MAX_INDEX_BITS: usize = 10;

/// Returns `query` with each table lookup replaced by an equal term over the bits of its index.
pub(crate) fn encode_tables(
    terms: &mut Terms,
    query: Vec<Term>,
    budget: &Budget,
) -> Result<Vec<Term>, Exhausted> {
    let subterms = terms.subterms(&query);
    if !has_bit_operation(terms, &subterms) {
        return Ok(query);
    }
    let mut images = BTreeMap::new();
    for (index, tests) in group_tests(terms, &subterms) {
        let bounds = terms.bounds(index);
        let width = bounds.hi.as_ref().map_or(usize::MAX, BitTest::bit_len);
        let is_natural = bounds.lo.as_ref().is_some_and(|lo| *lo >= IBig::ZERO);
        if tests.len() < MIN_TABLE_LENGTH || width > MAX_INDEX_BITS || !is_natural {
            continue;
        }
        for lookup in find_lookups(terms, &subterms, &tests) {
            let nodes = terms.subterms_where(&[lookup], |term| !tests.contains_key(&term));
            budget.consume_steps((nodes.len() << width) as u64 / 8)?;
            let entries = (0..1 << width).map(|value| evaluate(terms, &nodes, &tests, value));
            let entries: Vec<_> = entries.collect();
            images.insert(lookup, build_lookup(terms, index, &entries));
        }
    }
    if images.is_empty() {
        Ok(query)
    } else {
        rewrite(terms, &query, |_, term| images.get(&term).copied(), budget)
    }
}

pub(crate) fn has_bit_operation(terms: &Terms, subterms: &[Term]) -> bool {
    subterms.iter().any(|&term| matches!(terms.node(term), Node::Bitwise(..)))
}

/// For each integer term, the tests that it equals a constant, with their constants.
fn group_tests(terms: &Terms, subterms: &[Term]) -> BTreeMap<Term, FxHashMap<Term, IBig>> {
    let mut groups = BTreeMap::<_, FxHashMap<_, _>>::new();
    for &test in subterms {
        if let Node::IsZero(sum) = *terms.node(test)
            && let sum = terms.linear(sum)
            && let [(index, factor)] = &sum.summands[..]
            && factor.is_one()
        {
            groups.entry(*index).or_default().insert(test, -&sum.constant);
        }
    }
    groups
}

/// The outermost integer terms that choose among constants by `tests` alone.
fn find_lookups(terms: &Terms, subterms: &[Term], tests: &FxHashMap<Term, IBig>) -> BTreeSet<Term> {
    let (mut choices, mut lookups) = (BTreeSet::new(), BTreeSet::new());
    for &term in subterms {
        let is_value = |term: Term| choices.contains(&term) || terms.as_int(term).is_some();
        let is_choice = match terms.node(term) {
            &Node::Ite(test, then, otherwise) => {
                tests.contains_key(&test) && is_value(then) && is_value(otherwise)
            }
            node @ Node::Sum(_) => node.children().all(is_value),
            _ => false,
        };
        if is_choice && terms.sort(term) == Sort::Int {
            choices.insert(term);
        } else {
            lookups.extend(terms.node(term).children().filter(|child| choices.contains(child)));
        }
    }
    lookups
}

/// The value of the last of `nodes`, which come operands first, where the index of `tests` is `index`.
fn evaluate(terms: &Terms, nodes: &[Term], tests: &FxHashMap<Term, IBig>, index: u32) -> IBig {
    let mut values: Vec<IBig> = Vec::with_capacity(nodes.len());
    for &term in nodes {
        let get_value = |term: Term| &values[nodes.partition_point(|&node| node < term)];
        values.push(match terms.node(term) {
            Node::Ite(test, then, otherwise) => {
                get_value(if tests[test] == index.into() { *then } else { *otherwise }).clone()
            }
            Node::Sum(sum) => {
                let summands = sum.summands.iter().map(|(term, factor)| get_value(*term) * factor);
                summands.sum::<IBig>() + &sum.constant
            }
            _ => terms.linear(term).constant,
        });
    }
    values.pop().unwrap_or_default()
}

/// `entries[index]`. The number of `entries` is a power of two that exceeds every value of `index`.
fn build_lookup(terms: &mut Terms, index: Term, entries: &[IBig]) -> Term {
    let minimum = entries.iter().min().map_or(IBig::ZERO, |least| least.min(&IBig::ZERO).clone());
    let entries: Vec<_> = entries.iter().map(|entry| entry - &minimum).collect();
    let two = terms.int(2);
    let mut summands = Vec::new();
    for bit in 0..entries.iter().map(BitTest::bit_len).max().unwrap_or(0) {
        let mut level: Vec<_> = entries.iter().map(|entry| terms.bool(entry.bit(bit))).collect();
        let mut shifted = index;
        while level.len() > 1 {
            let lowest_bit = terms.mod_floor(shifted, two);
            let is_even = terms.eq(lowest_bit, Term::ZERO);
            level = level.chunks(2).map(|pair| terms.ite(is_even, pair[0], pair[1])).collect();
            shifted = terms.div_floor(shifted, two);
        }
        summands.push((terms.ite(level[0], Term::ONE, Term::ZERO), IBig::ONE << bit));
    }
    terms.weighted_sum(summands, minimum)
}

#[cfg(test)]
mod tests {
    use lockstep_solver::{BitOp, Interval, Model};

    use super::*;

    #[test]
    fn an_encoded_lookup_has_the_same_value_at_every_index() {
        let terms = &mut Terms::default();
        let [index, mask] =
            [20, 255].map(|max| terms.variable("x", Sort::Int, Interval::new(0, max)));
        let get_entry = |position: i32| (position * position * 37) % 251 - 90;
        let lookup = (0..=20).fold(Term::ZERO, |otherwise, position| {
            let [entry, position] = [get_entry(position), position].map(|value| terms.int(value));
            let is_hit = terms.eq(index, position);
            terms.ite(is_hit, entry, otherwise)
        });
        let masked = terms.bitwise(BitOp::Xor, 8, index, mask);
        let sum = terms.add(lookup, masked);
        let encoded = encode_tables(terms, vec![sum], &Budget::new(100_000)).unwrap()[0];
        assert_ne!(encoded, sum);
        for position in 0..=20 {
            let mut model = Model::default();
            model.set(index, position.into());
            model.set(mask, 32.into());
            assert_eq!(model.int(terms, encoded), (get_entry(position) + position + 32).into());
        }
    }
}
