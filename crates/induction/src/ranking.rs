//! Ranking functions: sums that decrease on every edge, alone or lexicographically.
//!
//! A linear program proposes coefficients that fit the transitions seen so far. It works in floating point,
//! so the exact solver then confirms the proposal, or finds one more transition.

use dashu_int::IBig;
use dashu_int::ops::Abs;
use good_lp::{Expression, ProblemVariables, Solution, SolverModel, constraint, microlp, variable};
use lockstep_certificate::{Failure, Frame, Polynomial, Solved};
use lockstep_ir::FloatType;
use lockstep_solver::Term;

use crate::candidates::State;
use crate::prover::Prover;
use crate::templates::{InvariantTemplates, Kind};

const MAX_PROPOSAL_COUNT: usize = 14;
const MAX_COMPONENT_COUNT: usize = 3;
/// The library cannot be stopped by a budget, so it only gets small problems.
const MAX_TRANSITION_COUNT: usize = 24;
const MAX_COLUMN_COUNT: usize = 16;
/// Every rank has 2 to this power added, which puts it above zero wherever its variables are bounded
/// by inputs. A counter with no bound but its type's has none in a proof of termination.
const HEADROOM_BITS: usize = 80;
/// Rows are scaled to entries no larger than this.
const MAX_ENTRY_MAGNITUDE: f64 = 1000.0;

/// A way from one frame to another.
pub(crate) struct Edge {
    /// What holds if it is taken.
    pub(crate) given: Vec<Term>,
    pub(crate) frames: [Frame; 2],
}

impl Prover<'_, '_> {
    /// A ranking that is confirmed to fall on all the edges, or else nothing.
    pub(crate) fn rank(
        &mut self,
        templates: &InvariantTemplates,
        edges: &[Edge],
        mut transitions: Vec<[State; 2]>,
    ) -> Result<Vec<Polynomial>, Failure> {
        transitions = transitions
            .iter()
            .step_by(1 + transitions.len() / MAX_TRANSITION_COUNT)
            .cloned()
            .collect();
        let numbers = (0..templates.columns.len())
            .filter(|&column| templates.columns[column].kind == Kind::Number);
        let all: Vec<_> = numbers.collect();
        let deciding: Vec<_> =
            all.iter().copied().filter(|column| templates.deciding.contains(column)).collect();
        // One variable at a time is tried first, or a large multiple of one would pass for a component.
        let mut choices: Vec<_> =
            deciding.iter().map(|&column| vec![column]).take(MAX_COLUMN_COUNT).collect();
        choices.extend(
            [deciding, all].into_iter().filter(|columns| columns.len() <= MAX_COLUMN_COUNT),
        );
        'proposal: for _ in 0..MAX_PROPOSAL_COUNT {
            self.budget.consume_steps(200 * (choices.len() + transitions.len()) as u64)?;
            let Some(ranking) = propose(templates, &choices, &transitions) else { break };
            for Edge { given, frames } in edges {
                let decreases =
                    self.derivation.decreases(frames.each_ref(), &ranking, self.budget)?;
                let model = match self.counterexample(given, decreases)? {
                    Solved::Never(_) => continue,
                    Solved::TooHard => break 'proposal,
                    Solved::Model(model) => model,
                };
                let before = self.state_in_model(templates, &frames[0], &model)?;
                transitions.push([before, self.state_in_model(templates, &frames[1], &model)?]);
                continue 'proposal;
            }
            return Ok(ranking);
        }
        Ok(Vec::new())
    }
}

/// A ranking that decreases on all the transitions. Each component rises on none that the earlier ones leave,
/// and is a sum over the first choice of columns that allows one.
fn propose(
    templates: &InvariantTemplates,
    choices: &[Vec<usize>],
    transitions: &[[State; 2]],
) -> Option<Vec<Polynomial>> {
    let (mut left, mut ranking): (Vec<_>, _) = (transitions.iter().collect(), Vec::new());
    while ranking.is_empty() || !left.is_empty() {
        let component = |columns: &Vec<usize>| {
            let headroom = Polynomial::constant(IBig::ONE << HEADROOM_BITS);
            let rank = columns.iter().zip(fit_coefficients(columns, &left)?).fold(
                headroom,
                |sum, (&column, factor)| {
                    sum.plus(vec![templates.columns[column].quantity.clone()], factor)
                },
            );
            let stays = |[before, after]: &&[State; 2]| {
                let high = templates.value(&rank, before);
                high <= templates.value(&rank, after) || high < Some(IBig::ZERO)
            };
            let rest: Vec<_> = left.iter().copied().filter(stays).collect();
            (rest.len() < left.len().max(1)).then_some((rank, rest))
        };
        let (rank, rest) =
            choices.iter().find_map(component).filter(|_| ranking.len() < MAX_COMPONENT_COUNT)?;
        ranking.push(rank);
        left = rest;
    }
    Some(ranking)
}

/// Small integer coefficients of a sum that rises on no transition, and decreases on as many as it can.
fn fit_coefficients(columns: &[usize], transitions: &[&[State; 2]]) -> Option<Vec<IBig>> {
    let mut variables = ProblemVariables::new();
    let mut add = |maximum| variables.add(variable().min(0).max(maximum));
    // Each coefficient is the difference of two parts, of which the optimum leaves one zero.
    let parts: Vec<_> = columns.iter().map(|_| [add(16), add(16)]).collect();
    let decreases: Vec<_> = transitions.iter().map(|_| add(1)).collect();
    let (size, decrease_count): (Expression, Expression) =
        (parts.iter().flatten().sum(), decreases.iter().sum());
    let mut problem = variables.minimise(size - 100 * decrease_count).using(microlp);
    let row = |entries: Vec<IBig>| -> Expression {
        let entries: Vec<_> = entries
            .iter()
            .map(|entry| FloatType::Double.nearest(entry).clamp(-1e300, 1e300))
            .collect();
        let scale = entries
            .iter()
            .fold(1.0, |maximum: f64, entry| maximum.max(entry.abs() / MAX_ENTRY_MAGNITUDE));
        parts
            .iter()
            .zip(entries)
            .map(|(&[above, below], entry)| (above - below) * (entry / scale))
            .sum()
    };
    for ([before, after], &decreases) in transitions.iter().zip(&decreases) {
        problem.add_constraint(constraint!(
            row(columns.iter().map(|&column| &before[column] - &after[column]).collect())
                >= decreases
        ));
        if columns.iter().any(|&column| (&before[column]).abs() > IBig::ONE << (HEADROOM_BITS - 8))
        {
            problem.add_constraint(constraint!(
                row(columns.iter().map(|&column| before[column].clone()).collect()) >= 0
            ));
        }
    }
    let solution = problem.solve().ok()?;
    let values: Vec<_> =
        parts.iter().map(|&[above, below]| solution.value(above) - solution.value(below)).collect();
    let minimum =
        values.iter().map(|value| value.abs()).filter(|&value| value > 1e-6).fold(1.0, f64::min);
    let is_integral = |scale: &f64| {
        values.iter().all(|value| (value * scale - (value * scale).round()).abs() < 0.01)
    };
    let scale = (1..=6)
        .map(|multiple| f64::from(multiple) / minimum)
        .find(is_integral)
        .unwrap_or(1.0 / minimum);
    values.iter().map(|value| FloatType::truncate((value * scale).round())).collect()
}
