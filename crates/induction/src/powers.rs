//! Candidates with a power, for code that multiplies: a number that grows geometrically, a product
//! `x·y^z` that every iteration preserves, and a result that is such a product of the arguments.
//!
//! Every choice of variables is tried on the states of the runs.

use std::collections::BTreeSet;

use dashu_int::IBig;
use dashu_int::ops::{Abs, RemEuclid};
use lockstep_certificate::{Fact, Operation, Polynomial, Quantity};

use crate::candidates::State;
use crate::templates::InvariantTemplates;

/// A state with a larger exponent is not evaluated.
const MAX_EXPONENT: usize = 300;
/// Templates with more numbers get no candidates.
const MAX_NUMBER_COUNT: usize = 10;
const MAX_CANDIDATE_COUNT: usize = 4;

/// `factor · base^exponent`.
#[derive(Clone)]
struct PowerProduct {
    factor: Polynomial,
    base: Polynomial,
    exponent: Polynomial,
}

impl PowerProduct {
    fn new([factor, base, exponent]: [&Polynomial; 3]) -> Self {
        Self { factor: factor.clone(), base: base.clone(), exponent: exponent.clone() }
    }

    fn from_factor(factor: &Polynomial) -> Self {
        Self::new([factor, &Polynomial::constant(1), &Polynomial::default()])
    }

    /// Its value in `state`, and whether its power is other than 0, 1 or its base.
    fn evaluate(&self, templates: &InvariantTemplates, state: &State) -> Option<(IBig, bool)> {
        let exponent = usize::try_from(templates.value(&self.exponent, state)?).ok()?;
        let (factor, base) =
            (templates.value(&self.factor, state)?, templates.value(&self.base, state)?);
        let is_informative = exponent > 1 && (&base).abs() > IBig::ONE && !factor.is_zero();
        (exponent <= MAX_EXPONENT).then(|| (factor * base.pow(exponent), is_informative))
    }

    fn to_polynomial(&self, modulus: u128) -> Polynomial {
        let apply = |operation, operands: [&Polynomial; 2]| {
            Quantity::Operation(Box::new(operation), operands.map(Polynomial::clone).into())
        };
        if self.exponent.0.is_empty() {
            return self.factor.clone();
        }
        let product =
            self.factor.times(&apply(Operation::Power(modulus), [&self.base, &self.exponent]));
        if modulus == 0 || self.factor == Polynomial::constant(1) {
            product
        } else {
            apply(Operation::FloorRemainder, [&product, &Polynomial::constant(modulus)]).into()
        }
    }
}

/// The candidate invariants of a loop that hold in `states`.
pub(crate) fn generate_power_invariants(
    templates: &InvariantTemplates,
    states: &BTreeSet<State>,
) -> Vec<Fact> {
    let get_start = |now: &Polynomial| {
        let step = templates.steps.iter().find(|step| step.0.contains(&now.0[0]));
        step.map_or(now.clone(), |step| now.clone().minus(step))
    };
    let numbers: Vec<_> = templates.numbers().map(|now| [get_start(&now), now]).collect();
    let mut equations = Vec::new();
    for [x, y, z] in list_triples(&numbers).filter(|[x, _, z]| x[0] != x[1] && z[0] != z[1]) {
        equations.push([1, 0].map(|time| PowerProduct::new([&x[time], &y[time], &z[time]])));
        let distance = z[1].clone().minus(&z[0]);
        equations
            .push([PowerProduct::from_factor(&x[1]), PowerProduct::new([&x[0], &y[0], &distance])]);
    }
    let mut facts: Vec<_> =
        select_equations(templates, states, &equations).map(|(fact, _)| fact).collect();
    if !facts.is_empty() {
        facts.extend(generate_counter_bounds(templates, states));
    }
    facts
}

/// The bounds that hold in `states` once a counter has moved, as `i ≤ n` does even if `n` may be
/// negative, each with the direction of that counter.
fn generate_counter_bounds(templates: &InvariantTemplates, states: &BTreeSet<State>) -> Vec<Fact> {
    let holds = |fact: &Fact| states.iter().all(|state| templates.holds(fact, state) == Some(true));
    let mut facts = Vec::new();
    for (step, sum) in
        templates.steps.iter().flat_map(|step| templates.bounds.iter().map(move |sum| (step, sum)))
    {
        let has_counter =
            step.quantities().any(|counter| sum.quantities().any(|other| other == counter));
        let is_rising = Fact::NonPositive(Polynomial::default().minus(step));
        let add_condition = |bound: &Fact| bound.clone().given(Fact::Zero(step.clone()).negated());
        let bounds =
            [0, 1].map(|slack| Fact::NonPositive(sum.clone().minus(&Polynomial::constant(slack))));
        if let Some(bound) = bounds.iter().find(|bound| holds(&add_condition(bound)))
            && has_counter
            && holds(&is_rising)
        {
            facts.extend([add_condition(bound), is_rising]);
        }
    }
    facts
}

/// The candidates about the outputs of a call that hold in `states`.
pub(crate) fn generate_power_outcomes(
    templates: &InvariantTemplates,
    states: &BTreeSet<State>,
) -> Vec<Fact> {
    let is_output = |number: &Polynomial| {
        number.quantities().any(|quantity| matches!(quantity, Quantity::Output(..)))
    };
    let (outputs, mut inputs): (Vec<_>, Vec<_>) = templates.numbers().partition(is_output);
    inputs.insert(0, Polynomial::constant(1));
    let equations = outputs.iter().flat_map(|output| {
        list_triples(&inputs)
            .map(|operands| [PowerProduct::from_factor(output), PowerProduct::new(operands)])
    });
    let equations: Vec<_> = equations.collect();
    let add_conditions = |(fact, [_, product]): (Fact, &[PowerProduct; 2])| {
        let is_natural = Fact::NonPositive(Polynomial::default().minus(&product.exponent));
        templates.premise.iter().cloned().fold(fact.given(is_natural), Fact::given)
    };
    select_equations(templates, states, &equations).map(add_conditions).collect()
}

/// Every ordered choice of three different `items`.
fn list_triples<T>(items: &[T]) -> impl Iterator<Item = [&T; 3]> {
    let count = if items.len() <= MAX_NUMBER_COUNT { items.len() } else { 0 };
    let indices = (0..count.pow(3))
        .map(move |code| [code / count / count, code / count % count, code % count]);
    indices
        .filter(|[x, y, z]| x != y && y != z && x != z)
        .map(|indices| indices.map(|index| &items[index]))
}

/// The first few of `equations` that hold in `states` for a modulus of the code, each with its fact.
fn select_equations<'a>(
    templates: &'a InvariantTemplates,
    states: &'a BTreeSet<State>,
    equations: &'a [[PowerProduct; 2]],
) -> impl Iterator<Item = (Fact, &'a [PowerProduct; 2])> {
    let holds = move |&(modulus, [left, right]): &(u128, &[PowerProduct; 2])| {
        let mut is_informative = false;
        for state in states {
            let sides = left.evaluate(templates, state).zip(right.evaluate(templates, state));
            let Some((left, right)) = sides else { continue };
            let difference = left.0 - right.0;
            if !difference.is_zero()
                && (modulus == 0 || !difference.rem_euclid(IBig::from(modulus)).is_zero())
            {
                return false;
            }
            is_informative |= left.1 || right.1;
        }
        is_informative
    };
    let moduli = templates.product_moduli.iter().copied();
    let choices =
        moduli.flat_map(|modulus| equations.iter().map(move |equation| (modulus, equation)));
    choices.filter(holds).take(MAX_CANDIDATE_COUNT).map(|(modulus, equation)| {
        let [left, right] = equation.each_ref().map(|side| side.to_polynomial(modulus));
        (Fact::Zero(left.minus(&right)), equation)
    })
}
