//! Integer solutions of a conjunction that basic branch and bound does not decide.
//!
//! Remainders make long thin polytopes that lie askew to the axes, and splitting on a variable
//! walks along them one step at a time. So, as in Lenstra's algorithm and the reformulation of
//! Aardal, Hurkens and Lenstra, the variables are changed to a reduced lattice basis, whose last
//! coordinates cross the polytope where it is thinnest.

use std::collections::BTreeSet;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::FxHashMap;

use super::branch::{Outcome, branch_and_bound};
use super::lattice::{self, to_float};
use super::simplex::{Bound, Infeasible, Reason, Side, Simplex};
use super::system::{Constraint, Proof, System};
use super::{LinearExpression, Variable};
use crate::integer::{magnitude, power_of_two};
use crate::sat::Literal;

/// Branches allowed on the variables that elimination leaves, and on each reduced basis.
const INITIAL_BRANCH_COUNT: u64 = 8;
const REDUCED_BRANCHES: u64 = 100;
/// The widths, as powers of two, at which the polytope is probed.
const PROBED_WIDTHS: [usize; 5] = [1, 4, 10, 20, 40];
/// How much wider than any bounded direction an unbounded one is taken to be.
const UNBOUNDED_RATIO: f64 = 1024.0;
/// The weight of the variables themselves. It only orders the directions that change no constraint.
const FREE_WEIGHT: f64 = 1e-70;

/// An integer solution, in which absent variables are zero, or the literals that rule one out.
pub(super) type Solution = Result<FxHashMap<Variable, IBig>, Vec<Literal>>;

pub(super) fn solve(mut system: System, budget: &Budget) -> Result<Solution, Exhausted> {
    if let Some(contradiction) = system.eliminate_equalities(budget)? {
        return Ok(Err(system.premises(vec![contradiction])));
    }
    let mut problem = Problem::new(system.constraints().collect(), budget)?;
    Ok(match problem.solve(budget)? {
        Ok(mut values) => {
            system.restore(&mut values);
            Ok(values)
        }
        Err(proofs) => Err(system.premises(proofs)),
    })
}

/// Inequalities over the coordinates of a lattice basis.
struct Problem<'a> {
    constraints: Vec<&'a Constraint>,
    variables: Vec<Variable>,
    /// By coordinate, its coefficient in each constraint and then in each variable.
    basis: Vec<Vec<IBig>>,
    simplex: Simplex<Proof>,
    coordinates: Vec<Variable>,
    /// By constraint, its variable in the simplex and the sum of its coefficients' magnitudes.
    rows: Vec<(Variable, IBig)>,
}

type Decision = Result<FxHashMap<Variable, IBig>, Vec<Proof>>;

impl<'a> Problem<'a> {
    fn new(constraints: Vec<&'a Constraint>, budget: &Budget) -> Result<Self, Exhausted> {
        let sums = constraints.iter().flat_map(|constraint| &constraint.sum);
        let variables: BTreeSet<Variable> = sums.map(|(variable, _)| *variable).collect();
        let variables: Vec<Variable> = variables.into_iter().collect();
        let height = constraints.len() + variables.len();
        budget.consume_steps(height as u64 * variables.len() as u64 / 4)?;
        let mut basis = vec![vec![IBig::ZERO; height]; variables.len()];
        for (row, constraint) in constraints.iter().enumerate() {
            for (variable, coefficient) in &constraint.sum {
                basis[variables.partition_point(|other| other < variable)][row] =
                    coefficient.clone();
            }
        }
        for (index, vector) in basis.iter_mut().enumerate() {
            vector[constraints.len() + index] = IBig::ONE;
        }
        let (coordinates, rows) = (Vec::new(), Vec::new());
        Ok(Self { constraints, variables, basis, simplex: Simplex::new(), coordinates, rows })
    }

    fn solve(&mut self, budget: &Budget) -> Result<Decision, Exhausted> {
        if let Some(decision) = self.search(INITIAL_BRANCH_COUNT, budget)? {
            return Ok(decision);
        }
        let mut widths: Vec<Option<f64>> =
            self.constraints.iter().map(|c| stated_width(c)).collect();
        self.reduce(&widths, budget)?;
        if let Some(decision) = self.search(REDUCED_BRANCHES, budget)? {
            return Ok(decision);
        }
        self.probe(&mut widths, budget)?;
        self.reduce(&widths, budget)?;
        if let Some(decision) = self.search(REDUCED_BRANCHES, budget)? {
            return Ok(decision);
        }
        self.search_growing_boxes(budget)
    }

    fn reduce(&mut self, widths: &[Option<f64>], budget: &Budget) -> Result<(), Exhausted> {
        let unbounded = UNBOUNDED_RATIO * widths.iter().flatten().fold(1.0, |a, b| b.max(a));
        let mut weights: Vec<f64> = widths.iter().map(|w| 1.0 / w.unwrap_or(unbounded)).collect();
        weights.extend(self.variables.iter().map(|_| FREE_WEIGHT / unbounded));
        lattice::reduce(&mut self.basis, &weights, budget)
    }

    /// Sets up the simplex for the current basis, and searches it.
    fn search(
        &mut self,
        max_branches: u64,
        budget: &Budget,
    ) -> Result<Option<Decision>, Exhausted> {
        if let Some(reasons) = self.load(budget)? {
            return Ok(self.decision(Outcome::Infeasible(reasons)));
        }
        let outcome = branch_and_bound(&mut self.simplex, &self.coordinates, max_branches, budget)?;
        match outcome {
            Outcome::Undecided if self.contains_cube(budget)? => Ok(Some(Ok(self.rounded()))),
            outcome => Ok(self.decision(outcome)),
        }
    }

    fn load(&mut self, budget: &Budget) -> Result<Infeasible<Proof>, Exhausted> {
        self.simplex = Simplex::new();
        self.coordinates = self.basis.iter().map(|_| self.simplex.add_variable()).collect();
        self.rows.clear();
        for (row, constraint) in self.constraints.iter().enumerate() {
            budget.consume_steps(4 + self.basis.len() as u64 / 8)?;
            let entries =
                self.coordinates.iter().zip(&self.basis).filter(|(_, v)| !v[row].is_zero());
            let sum: Vec<_> =
                entries.map(|(coordinate, v)| (*coordinate, v[row].clone())).collect();
            let variable = match &sum[..] {
                [(only, coefficient)] if coefficient.is_one() => *only,
                _ => self.simplex.add_sum(&sum),
            };
            self.rows.push((variable, sum.iter().map(|(_, k)| magnitude(k)).sum()));
            for (side, bound) in Side::BOTH.into_iter().zip(constraint.bounds.clone()) {
                let Some((value, proof)) = bound else { continue };
                let bound = Bound { value, reason: Reason::Given(proof) };
                if let Some(reasons) = self.simplex.tighten(variable, side, bound) {
                    return Ok(Some(reasons));
                }
            }
        }
        Ok(None)
    }

    /// The unit cube test of Bromberger and Weidenbach: a point that is far enough from every face
    /// can be rounded. If there is one, the simplex is left at it.
    fn contains_cube(&mut self, budget: &Budget) -> Result<bool, Exhausted> {
        self.simplex.push();
        let mut fits = true;
        for (constraint, (variable, norm)) in self.constraints.iter().zip(&self.rows) {
            for (side, bound) in Side::BOTH.into_iter().zip(&constraint.bounds) {
                let Some((value, _)) = bound else { continue };
                // Rounding moves the sum by at most half the norm, and leaves it an integer.
                let bound =
                    Bound { value: side.inward(value, &(norm >> 1)), reason: Reason::Trial(0) };
                fits = fits && self.simplex.tighten(*variable, side, bound).is_none();
            }
        }
        fits = fits && self.simplex.check(budget)?.is_none();
        self.simplex.backtrack(0);
        Ok(fits)
    }

    /// Finds the constraints that the others keep close to one of their bounds.
    fn probe(&mut self, widths: &mut [Option<f64>], budget: &Budget) -> Result<(), Exhausted> {
        for ((constraint, (variable, _)), width) in
            self.constraints.iter().zip(&self.rows).zip(widths)
        {
            for (side, bound) in Side::BOTH.into_iter().zip(&constraint.bounds) {
                let Some((value, _)) = bound else { continue };
                for distance in PROBED_WIDTHS.map(power_of_two) {
                    if width.is_some_and(|width| width <= to_float(&distance)) {
                        break;
                    }
                    let trial = (*variable, side, side.inward(value, &distance));
                    if self.simplex.try_bound(trial, budget)?.is_some() {
                        *width = Some(to_float(&distance));
                    }
                    self.simplex.backtrack(0);
                }
            }
        }
        Ok(())
    }

    /// Searches to the end within ever larger boxes, so that no dive goes on for ever.
    fn search_growing_boxes(&mut self, budget: &Budget) -> Result<Decision, Exhausted> {
        self.simplex.check(budget)?;
        let centre: Vec<IBig> = self.coordinates.iter().map(|c| self.simplex.rounded(*c)).collect();
        let mut radius = IBig::from(4);
        loop {
            self.simplex.push();
            for (coordinate, centre) in self.coordinates.iter().zip(&centre) {
                for side in Side::BOTH {
                    let value = side.opposite().inward(centre, &radius);
                    // The box holds a rational solution, so its sides contradict no bound.
                    self.simplex.tighten(
                        *coordinate,
                        side,
                        Bound { value, reason: Reason::Trial(0) },
                    );
                }
            }
            let outcome = branch_and_bound(&mut self.simplex, &self.coordinates, u64::MAX, budget)?;
            if let Some(decision) = self.decision(outcome) {
                return Ok(decision);
            }
            self.simplex.backtrack(0);
            radius <<= 3;
        }
    }

    /// What an outcome proves. A refutation that rests on a trial bound proves nothing.
    fn decision(&self, outcome: Outcome<Proof>) -> Option<Decision> {
        match outcome {
            Outcome::Integral => Some(Ok(self.rounded())),
            Outcome::Infeasible(reasons) => Reason::all_given(reasons).map(Err),
            Outcome::Undecided => None,
        }
    }

    /// The variables' values at the lattice point nearest to the simplex's solution.
    fn rounded(&self) -> FxHashMap<Variable, IBig> {
        let mut point = LinearExpression::default();
        for (coordinate, vector) in self.coordinates.iter().zip(&self.basis) {
            let times = self.simplex.rounded(*coordinate);
            let entries = self.variables.iter().zip(&vector[self.constraints.len()..]);
            let entries = entries.filter(|(_, k)| !k.is_zero());
            point.summands.extend(entries.map(|(variable, k)| (*variable, k * &times)));
        }
        LinearExpression::new(point.summands, IBig::ZERO).summands.into_iter().collect()
    }
}

fn stated_width(constraint: &Constraint) -> Option<f64> {
    let [Some((lo, _)), Some((hi, _))] = &constraint.bounds else { return None };
    Some(to_float(&(hi - lo)))
}
