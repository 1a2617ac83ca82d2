//! Tells the solver what a read of an array means.
//!
//! A read is an uninterpreted function that sees through the stores that it is built on. In a
//! derivation an unknown array may only be said to equal a store, so that is not enough.

use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Model, Node, Term, Terms};
use lockstep_symbolic::{Operator, Theory};

use crate::definitions::rewrite;
use crate::tables::has_bit_operation;

/// `formulas`, and that each read in them equals the solver's own.
pub(crate) fn define_reads(theory: &mut Theory, mut formulas: Vec<Term>) -> Vec<Term> {
    for read in list_reads(theory, &theory.terms.subterms(&formulas)) {
        formulas
            .extend(convert_to_select(theory, read).map(|element| theory.terms.eq(read, element)));
    }
    formulas
}

/// Formulas that are equisatisfiable with [`define_reads`], and the reads that they lack. The solver's own
/// reads replace them, so that one theory reasons about each, unless a bit operation needs their bounds
/// as widths.
pub(crate) fn replace_reads(
    theory: &mut Theory,
    formulas: Vec<Term>,
    budget: &Budget,
) -> Result<(Vec<Term>, Vec<Term>), Exhausted> {
    let subterms = theory.terms.subterms(&formulas);
    let reads = list_reads(theory, &subterms);
    // An array that is an application may itself hold a read, and would then change.
    let is_of_variable = |&read: &Term| {
        split_read(theory, read).is_some_and(|[array, _]| theory.application(array).is_none())
    };
    if reads.is_empty()
        || !reads.iter().all(is_of_variable)
        || has_bit_operation(&theory.terms, &subterms)
    {
        return Ok((define_reads(theory, formulas), Vec::new()));
    }
    let functions: Vec<_> = reads.iter().filter_map(|&read| theory.terms.symbol(read)).collect();
    let arrays: Vec<_> =
        reads.iter().filter_map(|&read| Some(split_read(theory, read)?[0])).collect();
    let replace = |terms: &mut Terms, term| match terms.node(term) {
        Node::Apply(function, operands)
            if functions.contains(function) && arrays.contains(&operands[0]) =>
        {
            let (array, index) = (operands[0], operands[1]);
            Some(terms.select(array, index))
        }
        _ => None,
    };
    let mut query = rewrite(&mut theory.terms, &[&formulas[..], &reads].concat(), replace, budget)?;
    for (&read, element) in reads.iter().zip(query.split_off(formulas.len())) {
        let bounds = theory.terms.bounds(read).clone();
        query.push(theory.terms.within(element, &bounds));
    }
    Ok((query, reads))
}

/// Extends `model` to the `reads` that [`replace_reads`] has removed, which come operands first.
pub(crate) fn restore_reads(terms: &mut Terms, reads: &[Term], mut model: Model) -> Model {
    for &read in reads {
        if let Node::Apply(function, ref operands) = *terms.node(read)
            && let [array, index] = operands[..]
        {
            let element = terms.select(array, index);
            let mut values = model.evaluator(terms);
            let (operands, value) =
                (vec![values.value(array), values.value(index)], values.value(element));
            model.set_result(function, operands, value);
        }
    }
    model
}

/// The solver's own read that equals `term`, if that reads an array that the solver can index.
pub(crate) fn convert_to_select(theory: &mut Theory, term: Term) -> Option<Term> {
    split_read(theory, term).map(|[array, index]| theory.terms.select(array, index))
}

/// The reads among `subterms` that need a definition: none, unless an array is built or indexed.
fn list_reads(theory: &Theory, subterms: &[Term]) -> Vec<Term> {
    let is_interpreted = |&term: &Term| {
        matches!(
            theory.terms.node(term),
            Node::Store(..) | Node::Select(..) | Node::ConstantArray(_)
        )
    };
    if !subterms.iter().any(is_interpreted) {
        return Vec::new();
    }
    subterms.iter().copied().filter(|&term| split_read(theory, term).is_some()).collect()
}

/// The array and the index of `term`, if it reads an array that the solver can index.
fn split_read(theory: &Theory, term: Term) -> Option<[Term; 2]> {
    let (Operator::Cell(_), &[array, index]) = theory.application(term)? else { return None };
    matches!(theory.application(array), None | Some((Operator::Open(..), _)))
        .then_some([array, index])
}
