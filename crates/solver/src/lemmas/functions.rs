//! Congruence: equal operands give equal results (Ackermann's reduction, on demand).
//!
//! Two long computations that agree at the bottom would take one round of lemmas for each level.
//! So applications are first evaluated from the bottom up, as congruence closure would merge them,
//! and one clash brings the lemmas for all the levels beneath it.

use std::collections::hash_map::Entry;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::FxHashMap;

use super::View;
use crate::{Evaluator, Model, Node, Rounding, Sort, Symbol, Term, Terms, Value};

/// Two terms that apply one operator to operands of equal value, the older first.
pub(super) type CongruentPair = (Term, Term);

/// Arrays have no values yet when applications are first evaluated, so they go by their term.
#[derive(PartialEq, Eq, Hash)]
enum Argument {
    Scalar(Value),
    Array(Term),
}

/// Gives `evaluator` a value for each of the `uninterpreted` terms, which come children first.
/// A congruent pair shares the value of its older term. The result is the congruent pairs that the `chosen` values contradict,
/// and those beneath them.
pub(super) fn interpret(
    terms: &Terms,
    evaluator: &mut Evaluator,
    chosen: &FxHashMap<Term, Value>,
    uninterpreted: &[Term],
    budget: &Budget,
) -> Result<Vec<CongruentPair>, Exhausted> {
    let (mut table, mut older_congruent_term) = (FxHashMap::default(), FxHashMap::default());
    let mut contradicted = Vec::new();
    for &term in uninterpreted {
        let Node::Apply(function, arguments) = terms.node(term) else {
            let value = chosen.get(&term).cloned();
            evaluator.assume(term, value.unwrap_or_else(|| Value::nearest_zero(terms, term)));
            continue;
        };
        budget.consume_steps(8)?;
        let mut point = Vec::new();
        for argument in arguments {
            point.push(match terms.sort(*argument) {
                Sort::Array => {
                    Argument::Array(*older_congruent_term.get(argument).unwrap_or(argument))
                }
                _ => Argument::Scalar(evaluator.try_value(*argument, budget)?),
            });
        }

        let (first, value) = table.entry((*function, point)).or_insert_with(|| {
            (term, chosen.get(&term).cloned().unwrap_or_else(|| free_value(terms, term)))
        });
        if *first != term {
            older_congruent_term.insert(term, *first);
            if chosen.get(&term).is_some_and(|own| own != value) {
                contradicted.extend([*first, term]);
            }
        }
        evaluator.assume(term, value.clone());
    }
    let beneath = terms.subterms(&contradicted);
    budget.consume_steps(2 * beneath.len() as u64)?;
    Ok(beneath
        .into_iter()
        .filter_map(|term| Some((*older_congruent_term.get(&term)?, term)))
        .collect())
}

/// The value for an opaque term that nothing constrains. Distinct values make no congruent pairs by accident,
/// but an input, such as what is read from an array, is better left near zero.
pub(crate) fn free_value(terms: &Terms, term: Term) -> Value {
    let value = IBig::from(term.index());
    let is_scalar = |argument: &Term| terms.sort(*argument) != Sort::Array;
    let is_computed =
        matches!(terms.node(term), Node::Apply(_, point) if point.iter().all(is_scalar));
    if is_computed && terms.sort(term) == Sort::Int && terms.bounds(term).contains(&value) {
        Value::Int(value)
    } else {
        Value::nearest_zero(terms, term)
    }
}

/// What an opaque term applies to its operands. The only opaque bit operation is `and`.
#[derive(PartialEq, Eq, Hash)]
enum Operator {
    Function(Symbol),
    Product,
    And,
    Quotient(Rounding),
    Remainder(Rounding),
}

/// Tabulates the functions in `model`, and finds the congruent pairs that differ.
pub(super) fn tabulate(
    terms: &Terms,
    view: &View,
    applications: &[Term],
    model: &mut Model,
) -> Vec<CongruentPair> {
    let (mut table, mut clashes) = (FxHashMap::default(), Vec::new());
    for &term in applications {
        let operator = match *terms.node(term) {
            Node::Apply(function, _) => Operator::Function(function),
            Node::Product(_) => Operator::Product,
            Node::Bitwise(..) => Operator::And,
            Node::Quotient(rounding, ..) => Operator::Quotient(rounding),
            Node::Remainder(rounding, ..) => Operator::Remainder(rounding),
            _ => continue,
        };
        let operands = view.operands(terms, term);
        let point: Vec<Value> = operands.iter().map(|term| view.values[term].clone()).collect();
        match table.entry((operator, point)) {
            Entry::Vacant(entry) => {
                if let (Operator::Function(function), point) = entry.key() {
                    model.set_result(*function, point.clone(), view.values[&term].clone());
                }
                entry.insert(term);
            }
            Entry::Occupied(first) if view.values[first.get()] != view.values[&term] => {
                clashes.push((*first.get(), term));
            }
            Entry::Occupied(_) => {}
        }
    }
    clashes
}

pub(super) fn lemma(terms: &mut Terms, view: &View, (a, b): CongruentPair) -> Term {
    let pairs = view.operands(terms, a).into_iter().zip(view.operands(terms, b));
    let same: Vec<Term> = pairs.map(|(a, b)| terms.eq(a, b)).collect();
    let (premise, conclusion) = (terms.all(same), terms.eq(a, b));
    terms.implies(premise, conclusion)
}
