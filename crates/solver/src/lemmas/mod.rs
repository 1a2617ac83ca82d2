//! Lemmas on demand: what a candidate model gets wrong about the terms that were left opaque.
//!
//! Every lemma is valid whatever the candidate is. The candidate only picks which ones are worth
//! adding, namely some that it violates.

mod arrays;
mod bitwise;
mod functions;
mod products;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::FxHashMap;

pub(crate) use functions::free_value;

use crate::{Evaluator, Model, Node, Sort, Term, Terms, Value};

/// The steps that building one term of a lemma costs.
const STEPS_PER_TERM: u64 = 30;

pub(crate) enum Verdict {
    /// The candidate gave this model, in which the goal was evaluated and holds.
    Model(Model),
    /// It did not, and violates these.
    Lemmas(Vec<Term>),
}

/// Whether `term` is an application, a read or an equality of arrays.
pub(crate) fn is_uninterpreted(terms: &Terms, term: Term) -> bool {
    match terms.node(term) {
        Node::Apply(..) | Node::Select(..) => true,
        Node::Equal(a, _) => terms.sort(*a) == Sort::Array,
        _ => false,
    }
}

/// Turns the values of the opaque terms into a model of `goal`, or into lemmas.
pub(crate) fn examine(
    terms: &mut Terms,
    goal: &[Term],
    candidate: &[(Term, Value)],
    uninterpreted: &[Term],
    budget: &Budget,
) -> Result<Verdict, Exhausted> {
    budget.consume_steps(12 * (candidate.len() + uninterpreted.len()) as u64)?;
    let mut model = Model::default();
    let (mut chosen, mut interpreted) = (FxHashMap::default(), Vec::new());
    for (term, value) in candidate {
        let value = match value {
            Value::Int(value) if !terms.bounds(*term).contains(value) => {
                Value::nearest_zero(terms, *term)
            }
            _ => value.clone(),
        };
        if let Node::Variable(_) = terms.node(*term) {
            model.set_value(*term, value);
        } else {
            chosen.insert(*term, value);
            interpreted.extend(Some(*term).filter(|term| !is_uninterpreted(terms, *term)));
        }
    }
    let mut evaluator = model.evaluator(terms);
    interpreted.iter().for_each(|term| evaluator.assume(*term, chosen[term].clone()));
    let mut congruent_pairs =
        functions::interpret(terms, &mut evaluator, &chosen, uninterpreted, budget)?;
    let opaque = [uninterpreted, &interpreted].concat();
    let mut view = View::new(terms, evaluator, &opaque, budget)?;

    let (size, mut lemmas) = (terms.len(), Vec::new());
    let violations = arrays::check(terms, &mut view, uninterpreted, budget)?;
    if violations.is_empty() {
        view.evaluate_arrays(terms, &mut model, uninterpreted, budget)?;
        congruent_pairs.extend(functions::tabulate(terms, &view, &opaque, &mut model));
        if model.evaluator(terms).try_all(goal, budget)? {
            return Ok(Verdict::Model(model));
        }
        products::refine(terms, &view, &interpreted, &mut lemmas, budget)?;
        bitwise::refine(terms, &view, &interpreted, &mut lemmas);
    }
    lemmas.extend(congruent_pairs.into_iter().map(|pair| functions::lemma(terms, &view, pair)));
    lemmas.extend(violations.into_iter().map(|violation| violation.lemma(terms)));
    budget.consume_steps(STEPS_PER_TERM * (terms.len() - size + lemmas.len()) as u64)?;
    Ok(Verdict::Lemmas(lemmas))
}

/// The values that a candidate gives to the opaque terms and to their operands.
struct View {
    values: FxHashMap<Term, Value>,
    /// The array terms beneath the uninterpreted ones, children first.
    arrays: Vec<Term>,
}

impl View {
    fn new(
        terms: &Terms,
        mut evaluator: Evaluator,
        opaque: &[Term],
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let with_operands = |&term: &Term| terms.node(term).children().chain([term]);
        let mut required: Vec<Term> = opaque.iter().flat_map(with_operands).collect();
        let arrays = terms.subterms_where(&required, |term| terms.sort(term) == Sort::Array);
        required.extend(arrays.iter().flat_map(with_operands));
        let mut values = FxHashMap::default();
        for term in required.into_iter().filter(|term| terms.sort(*term) != Sort::Array) {
            budget.consume_steps(2)?;
            values.insert(term, evaluator.try_value(term, budget)?);
        }
        Ok(Self { values, arrays })
    }

    /// Moves the values of array variables into `model`, and finds those of array arguments.
    fn evaluate_arrays(
        &mut self,
        terms: &Terms,
        model: &mut Model,
        uninterpreted: &[Term],
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let empty = Model::default();
        let mut evaluator = empty.evaluator(terms);
        for &array in &self.arrays {
            if let Node::Variable(_) = terms.node(array) {
                model.set_value(array, self.values[&array].clone());
            }
            for term in terms.node(array).children().chain([array]) {
                self.values.get(&term).inspect(|value| evaluator.assume(term, (*value).clone()));
            }
        }
        for term in uninterpreted.iter().filter(|term| terms.symbol(**term).is_some()) {
            for argument in terms.node(*term).children() {
                if terms.sort(argument) == Sort::Array {
                    budget.consume_steps(self.arrays.len() as u64)?;
                    self.values.insert(argument, evaluator.try_value(argument, budget)?);
                }
            }
        }
        Ok(())
    }

    fn int(&self, term: Term) -> &IBig {
        match &self.values[&term] {
            Value::Int(value) => value,
            _ => unreachable!("not an integer"),
        }
    }

    fn holds(&self, term: Term) -> bool {
        self.values[&term] == Value::Bool(true)
    }

    /// The operands of `term`, by value if their order does not matter.
    fn operands(&self, terms: &Terms, term: Term) -> Vec<Term> {
        let mut operands = terms.children(term);
        if let Node::Product(_) | Node::Bitwise(..) = terms.node(term) {
            operands.sort_by_key(|operand| self.int(*operand));
        }
        operands
    }
}
