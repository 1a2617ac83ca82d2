//! Sweeping, as in the equivalence checking of circuits (Kuehlmann and Krohm).
//!
//! Terms that agree on random inputs are probably equal. Proving that from the bottom up, and
//! merging them, turns one hard proof about two long computations into many small ones. A merge
//! needs a proof that holds for every input, so the goal keeps exactly the same models.

use std::collections::BTreeSet;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::integer::{bit_length, magnitude, mod_floor};
use crate::substitution::consume_rebuild_steps;
use crate::{
    ArrayValue, Interval, Linear, Model, Node, SolverResult, Sort, Term, Terms, Value, portfolio,
};

const MAX_SAMPLES: usize = 64;
const SAMPLING_STEPS_PER_TERM: u64 = 300;
/// How many terms beneath a pair are retained in each attempt at its proof. The rest become variables.
const WINDOWS: [usize; 3] = [12, 48, 400];
/// The most earlier terms that one term is compared with.
const MAX_COUNTERPART_COUNT: usize = 2;
/// A whole sweep may take this many times the steps of one proof.
const PROOFS_PER_RUN: u64 = 8;

#[derive(Default)]
pub(crate) struct Sweep {
    /// Pairs of terms that were found to differ.
    distinct: FxHashSet<(Term, Term)>,
    samples_drawn: u64,
}

pub(crate) enum Swept {
    /// A random input satisfied the goal.
    Model(Model),
    /// An equivalent goal.
    Goal(Vec<Term>),
}

impl Sweep {
    /// Merges the equal terms of `goal`, with about `steps` for each proof.
    pub(crate) fn run(
        &mut self,
        terms: &mut Terms,
        goal: &[Term],
        steps: u64,
        budget: &Budget,
    ) -> Result<Swept, Exhausted> {
        let subterms = terms.subterms(goal);
        let mut signatures = vec![Vec::new(); subterms.len()];
        let sampling =
            budget.slice(steps.saturating_add(SAMPLING_STEPS_PER_TERM * subterms.len() as u64));
        let mut samples = 0;
        while samples < MAX_SAMPLES {
            self.samples_drawn += 1;
            let Ok((model, values)) = sample(terms, &subterms, self.samples_drawn, &sampling)
            else {
                break;
            };
            let value = |term: &Term| &values[subterms.partition_point(|other| other < term)];
            if goal.iter().all(|formula| *value(formula) == Some(Value::Bool(true))) {
                return Ok(Swept::Model(model));
            }
            for (signature, value) in signatures.iter_mut().zip(values) {
                signature.extend(value);
            }
            samples += 1;
        }
        let allowance = budget.slice(steps.saturating_mul(PROOFS_PER_RUN));
        let mut classes = FxHashMap::default();
        classes.insert(vec![Value::Bool(false); samples], vec![Term::FALSE]);
        let mut images: FxHashMap<Term, Term> = FxHashMap::default();
        let mut choices = Choices::default();
        let asserted: FxHashSet<Term> = goal.iter().map(|goal| terms.polarity(*goal).0).collect();
        for (term, mut signature) in subterms.into_iter().zip(signatures) {
            consume_rebuild_steps(terms, term, budget)?;
            let rebuilt = terms.rebuild(term, |child| images[&child]);
            let mut image = choices.share(terms, rebuilt);
            // What the goal asserts outright is the query itself, and left to the engines.
            let is_asserted = asserted.contains(&term);
            if !signature.is_empty() && !is_asserted && !matches!(terms.node(term), Node::Not(_)) {
                // A formula and its negation belong to one class.
                let is_flipped = signature[0] == Value::Bool(true);
                if is_flipped {
                    signature.iter_mut().for_each(|v| *v = Value::Bool(*v == Value::Bool(false)));
                    image = terms.not(image);
                }
                image = self.merge(
                    terms,
                    image,
                    classes.entry(signature).or_default(),
                    steps,
                    &allowance,
                );
                if is_flipped {
                    image = terms.not(image);
                }
            }
            images.insert(term, image);
        }
        Ok(Swept::Goal(goal.iter().map(|formula| images[formula]).collect()))
    }

    /// A member of `class` that provably equals `term`, or else `term`, which joins the class.
    fn merge(
        &mut self,
        terms: &mut Terms,
        term: Term,
        class: &mut Vec<Term>,
        steps: u64,
        budget: &Budget,
    ) -> Term {
        if class.contains(&term) {
            return term;
        }
        let ends = [class.first(), class.last().filter(|_| class.len() >= MAX_COUNTERPART_COUNT)];
        for &counterpart in ends.into_iter().flatten() {
            if budget.check().is_err() || self.distinct.contains(&(counterpart, term)) {
                continue;
            }
            match are_equal(terms, [counterpart, term], &budget.slice(steps)) {
                Ok(true) => return counterpart,
                Ok(false) => drop(self.distinct.insert((counterpart, term))),
                Err(_) => {}
            }
        }
        class.push(term);
        term
    }
}

/// For a condition and a primitive sum `d`, a sum that equals `ite(condition, d, 0)`.
#[derive(Default)]
struct Choices(FxHashMap<(Term, Linear), Linear>);

impl Choices {
    /// Writes a choice in terms of an earlier one that differs from it by a sum, as
    /// `ite(a < b, b - a, 0)` does from `ite(a < b, b, a)`. No sample would pair the two.
    fn share(&mut self, terms: &mut Terms, term: Term) -> Term {
        let Node::Ite(condition, then, otherwise) = *terms.node(term) else { return term };
        if terms.sort(term) != Sort::Int {
            return term;
        }
        let (factor, difference) = terms.difference(then, otherwise).factored();
        let key = (condition, difference);
        if let Some(guarded) = self.0.get(&key) {
            return terms.sum(terms.linear(otherwise).plus(&factor, guarded));
        }
        if magnitude(&factor).is_one() {
            self.0.insert(key, terms.difference(term, otherwise).scaled(&factor));
        }
        term
    }
}

/// Whether two terms could be proved equal from the terms just beneath them.
fn are_equal(terms: &mut Terms, pair: [Term; 2], budget: &Budget) -> Result<bool, Exhausted> {
    for size in WINDOWS {
        let ([a, b], is_whole) = window(terms, pair, size, budget)?;
        let same = terms.eq(a, b);
        let differ = terms.not(same);
        if same == Term::TRUE
            || portfolio::race(terms, vec![differ], None, budget)? == SolverResult::Unsat
        {
            return Ok(true);
        }
        if is_whole {
            break;
        }
    }
    Ok(false)
}

/// The pair with all but its `size` newest subterms replaced by variables, and whether none was.
fn window(
    terms: &mut Terms,
    pair: [Term; 2],
    size: usize,
    budget: &Budget,
) -> Result<([Term; 2], bool), Exhausted> {
    let (mut frontier, mut retained) = (BTreeSet::from(pair), Vec::new());
    let (mut images, mut is_whole) = (FxHashMap::default(), true);
    while let Some(term) = frontier.pop_last() {
        consume_rebuild_steps(terms, term, budget)?;
        // Sums are merged into their parents, so a variable for one would lose that link.
        let is_free = matches!(terms.node(term), Node::Sum(_) | Node::Not(_));
        if retained.len() < size || is_free || terms.node(term).children().next().is_none() {
            frontier.extend(terms.node(term).children());
            retained.push(term);
        } else {
            images
                .insert(term, terms.variable("cut", terms.sort(term), terms.bounds(term).clone()));
            is_whole = false;
        }
    }
    for term in retained.into_iter().rev() {
        let image = terms.rebuild(term, |child| images[&child]);
        images.insert(term, image);
    }
    Ok((pair.map(|term| images[&term]), is_whole))
}

/// A random interpretation, and the value in it of each subterm that is not an array.
fn sample(
    terms: &Terms,
    subterms: &[Term],
    seed: u64,
    budget: &Budget,
) -> Result<(Model, Vec<Option<Value>>), Exhausted> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (empty, mut model) = (Model::default(), Model::default());
    let mut evaluator = empty.evaluator(terms);
    let mut results = FxHashMap::default();
    let mut values = Vec::new();
    for &term in subterms {
        budget.consume_steps(3)?;
        if let Some(symbol) = terms.symbol(term) {
            budget.consume_steps(16)?;
            let arguments =
                terms.node(term).children().map(|child| evaluator.try_value(child, budget));
            let point: Vec<Value> = arguments.collect::<Result<_, _>>()?;
            let value = results
                .entry((symbol, point.clone()))
                .or_insert_with(|| random_value(terms, term, seed, &mut random));
            evaluator.assume(term, value.clone());
            match terms.node(term) {
                Node::Variable(_) => model.set_value(term, value.clone()),
                _ => model.set_result(symbol, point, value.clone()),
            }
        }
        let is_array = terms.sort(term) == Sort::Array;
        values.push(if is_array { None } else { Some(evaluator.try_value(term, budget)?) });
    }
    Ok((model, values))
}

/// Successive seeds give tiny values, values of any magnitude, and values anywhere in the bounds.
fn random_value(terms: &Terms, term: Term, seed: u64, random: &mut fastrand::Rng) -> Value {
    let integer = |bounds: &Interval, random: &mut fastrand::Rng| {
        let full = bounds.magnitude().map_or(32, |most| bit_length(&most).min(126) as u32);
        let bits = [2, 5, random.u32(0..=full), full][(seed % 4) as usize];
        let value = IBig::from(random.i128(..) >> (127 - bits));
        match (&bounds.lo, &bounds.hi) {
            _ if bounds.contains(&value) => value,
            (Some(lo), Some(hi)) => lo + mod_floor(&value, &(hi - lo + 1)),
            (Some(end), None) | (None, Some(end)) => end + end - value,
            (None, None) => value,
        }
    };
    match terms.sort(term) {
        Sort::Bool => Value::Bool(random.bool()),
        Sort::Int => Value::Int(integer(terms.bounds(term), random)),
        Sort::Array => {
            let entries = (0..16).map(|index| (index.into(), integer(&Interval::ALL, random)));
            Value::Array(ArrayValue::new(IBig::ZERO, entries.collect()))
        }
    }
}
