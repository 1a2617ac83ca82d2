//! Proposing a small input on the same path as a model, so that a witness reads `x = 0`.
//!
//! A linear program minimises the sum of the inputs' magnitudes over the path's linear conditions.
//! It works in floating point and ignores the rest, so it only proposes: its rounded answer is
//! checked against the exact goal, and then replayed like any other.

use std::collections::BTreeMap;

use dashu_int::IBig;
use good_lp::{
    Expression, ProblemVariables, Solution, SolverModel, Variable, constraint, microlp, variable,
};
use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::FloatType;
use lockstep_solver::{Model, Node, Sort, Term, Terms};
use lockstep_symbolic::{InputKind, Start};

use crate::analysis::{Analysis, Solved};
use crate::search::Goal;

/// The library cannot be stopped by a budget, so it only gets small problems.
const MAX_ROW_COUNT: usize = 200;
const MAX_INPUT_COUNT: usize = 64;
/// An input that is no larger than this is small enough.
const SMALL: u8 = 1;
/// The steps that the exact solver gets to find an input near the proposal.
const REPAIR_STEPS: u64 = 30_000;

/// A model of the goal with smaller integer inputs than `model`, if one is found.
pub(crate) fn smaller_model(
    analysis: &mut Analysis<'_>,
    start: &Start,
    goal: &Goal,
    model: &Model,
    budget: &Budget,
) -> Result<Option<Model>, Exhausted> {
    let terms = &analysis.symbolic.theory.terms;
    let integers = start
        .cells
        .iter()
        .filter(|&(&term, cell)| cell.kind == InputKind::Int && terms.sort(term) == Sort::Int);
    let inputs: BTreeMap<_, _> =
        integers.map(|(&term, _)| (term, model.int(terms, term))).collect();
    let is_small = inputs.values().all(|value| magnitude(value) <= IBig::from(SMALL));
    if is_small || inputs.len() > MAX_INPUT_COUNT {
        return Ok(None);
    }
    let roots = [goal.condition, goal.scope];
    let conditions =
        analysis.justify(model, &roots, budget)?.path(&mut analysis.symbolic.theory).conditions;
    budget.consume_steps(20 * (conditions.len().min(MAX_ROW_COUNT) * inputs.len()) as u64)?;
    let terms = analysis.terms();
    let Some(point) = minimise(terms, &inputs, &conditions, model).filter(|point| *point != inputs)
    else {
        return Ok(None);
    };

    let mut proposal = model.clone();
    point.iter().for_each(|(&term, value)| proposal.set(term, value.clone()));
    if roots.iter().all(|&root| proposal.holds(terms, root)) {
        return Ok(Some(proposal));
    }
    // Rounding, or a remainder, invalidated it. An exact solution is usually close by.
    let mut conditions = roots.to_vec();
    for (term, value) in point {
        let radius = (magnitude(&value) * 2u8 + 16u8).min(magnitude(&inputs[&term]));
        let (low, high) = (terms.int(-&radius), terms.int(radius));
        conditions.extend([terms.le(low, term), terms.le(term, high)]);
    }
    let repaired = analysis.solve(&conditions, &budget.slice(REPAIR_STEPS));
    budget.check()?;
    Ok(if let Ok(Solved::Model(model)) = repaired { Some(model) } else { None })
}

/// The rounded point of least total magnitude that meets the conditions that are linear in `inputs`.
fn minimise(
    terms: &Terms,
    inputs: &BTreeMap<Term, IBig>,
    conditions: &[Term],
    model: &Model,
) -> Option<BTreeMap<Term, IBig>> {
    let mut variables = ProblemVariables::new();
    // Each input is the difference of two non-negative parts, of which the optimum leaves one zero.
    let mut part = || variables.add(variable().min(0));
    let parts: BTreeMap<Term, [Variable; 2]> =
        inputs.keys().map(|&term| (term, [part(), part()])).collect();
    let total: Expression = parts.values().flatten().sum();
    let mut problem = variables.minimise(total).using(microlp);
    let rows = conditions.iter().filter_map(|&condition| {
        let (atom, holds) = if let Node::Not(atom) = *terms.node(condition) {
            (atom, false)
        } else {
            (condition, true)
        };
        let (Node::NonPositive(sum) | Node::IsZero(sum)) = *terms.node(atom) else { return None };
        let row = linear(terms, &parts, sum)?;
        Some(match (terms.node(atom), holds) {
            (Node::IsZero(_), true) => constraint!(row == 0),
            (Node::NonPositive(_), true) => constraint!(row <= 0),
            // A disequality stays on the side of zero where the model is.
            (Node::IsZero(_), false) if model.int(terms, sum) < IBig::ZERO => {
                constraint!(row <= -1)
            }
            _ => constraint!(row >= 1),
        })
    });
    for row in rows.take(MAX_ROW_COUNT) {
        problem.add_constraint(row);
    }
    let solution = problem.solve().ok()?;
    let value = |(&term, &[above, below]): (&Term, &[Variable; 2])| {
        let value = FloatType::truncate((solution.value(above) - solution.value(below)).round())?;
        terms.bounds(term).contains(&value).then_some((term, value))
    };
    parts.iter().map(value).collect()
}

fn linear(terms: &Terms, parts: &BTreeMap<Term, [Variable; 2]>, sum: Term) -> Option<Expression> {
    let input = |term: &Term| parts.get(term).map(|&[above, below]| above - below);
    let Node::Sum(sum) = terms.node(sum) else { return input(&sum) };
    let number =
        |value: &IBig| Some(FloatType::Double.nearest(value)).filter(|float| float.is_finite());
    sum.summands.iter().try_fold(Expression::from(number(&sum.constant)?), |row, (term, factor)| {
        Some(row + input(term)? * number(factor)?)
    })
}

fn magnitude(value: &IBig) -> IBig {
    dashu_int::ops::Abs::abs(value)
}
