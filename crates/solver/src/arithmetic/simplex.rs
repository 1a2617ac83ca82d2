//! The incremental simplex of Dutertre and de Moura, "A Fast Linear-Arithmetic Solver for DPLL(T)".
//!
//! Non-basic variables are always within their bounds, and every basic variable that is not is
//! among the suspects. All bounds are integers, so none is strict.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};

use super::tableau::{Tableau, Variable};
use crate::integer::{div_floor, div_nearest, divides, is_negative};

/// Pivots in one check after which Bland's rule takes over. It is slow but cannot cycle.
const PIVOTS_BEFORE_BLAND: usize = 200;

/// A linear problem whose bounds each carry a reason of type `R`.
pub(super) struct Simplex<R> {
    tableau: Tableau,
    bounds: Vec<[Option<Bound<R>>; 2]>,
    possibly_violated: BTreeSet<Variable>,
    replaced: Vec<(Variable, Side, Option<Bound<R>>)>,
    level_starts: Vec<usize>,
    pending_steps: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Lower,
    Upper,
}

#[derive(Clone)]
pub(super) struct Bound<R> {
    pub(super) value: IBig,
    pub(super) reason: Reason<R>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason<R> {
    /// The bound is part of the problem.
    Given(R),
    /// A search is trying the bound, at this level.
    Trial(usize),
}

/// The reasons of bounds that contradict each other, if there are any.
pub(super) type Infeasible<R> = Option<Vec<Reason<R>>>;

impl<R> Reason<R> {
    /// The given reasons, unless a trial is among them.
    pub(super) fn all_given(reasons: Vec<Self>) -> Option<Vec<R>> {
        let given = |reason| if let Self::Given(given) = reason { Some(given) } else { None };
        reasons.into_iter().map(given).collect()
    }
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Lower, Self::Upper];

    pub(super) fn opposite(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }

    /// How a value that violates a bound on this side compares with it.
    pub(super) fn outside(self) -> Ordering {
        if self == Self::Lower { Ordering::Less } else { Ordering::Greater }
    }

    /// `value` moved by `distance` in the direction that tightens a bound on this side.
    pub(super) fn inward(self, value: &IBig, distance: &IBig) -> IBig {
        if self == Self::Lower { value + distance } else { value - distance }
    }
}

impl<R: Copy> Simplex<R> {
    pub(super) fn new() -> Self {
        Self {
            tableau: Tableau::default(),
            bounds: Vec::new(),
            possibly_violated: BTreeSet::new(),
            replaced: Vec::new(),
            level_starts: Vec::new(),
            pending_steps: 0,
        }
    }

    pub(super) fn add_variable(&mut self) -> Variable {
        self.bounds.push([None, None]);
        self.tableau.add_variable()
    }

    /// A variable that equals the sum.
    pub(super) fn add_sum(&mut self, summands: &[(Variable, IBig)]) -> Variable {
        self.bounds.push([None, None]);
        let (variable, steps) = self.tableau.add_row(summands);
        self.pending_steps += steps;
        variable
    }

    pub(super) fn bound(&self, variable: Variable, side: Side) -> Option<&Bound<R>> {
        self.bounds[variable.index()][side as usize].as_ref()
    }

    /// Whether the bound on `side` is at least as tight as `value`.
    pub(super) fn entails(&self, variable: Variable, side: Side, value: &IBig) -> bool {
        self.bound(variable, side).is_some_and(|bound| bound.value.cmp(value) != side.outside())
    }

    /// Adds a bound until the current level is left.
    pub(super) fn tighten(
        &mut self,
        variable: Variable,
        side: Side,
        bound: Bound<R>,
    ) -> Infeasible<R> {
        self.pending_steps += 2;
        if self.entails(variable, side, &bound.value) {
            return None;
        }
        if let Some(other) = self.bound(variable, side.opposite())
            && other.value.cmp(&bound.value) == side.outside()
        {
            return Some(vec![bound.reason, other.reason]);
        }
        if self.compare(variable, &bound.value) == side.outside() {
            self.possibly_violated.insert(variable);
            self.move_to(variable, &bound.value);
        }
        let old = self.bounds[variable.index()][side as usize].replace(bound);
        self.replaced.push((variable, side, old));
        None
    }

    /// Starts a level with one trial bound, and checks the result.
    pub(super) fn try_bound(
        &mut self,
        (variable, side, value): (Variable, Side, IBig),
        budget: &Budget,
    ) -> Result<Infeasible<R>, Exhausted> {
        let reason = Reason::Trial(self.level());
        self.push();
        match self.tighten(variable, side, Bound { value, reason }) {
            None => self.check(budget),
            infeasible => Ok(infeasible),
        }
    }

    pub(super) fn level(&self) -> usize {
        self.level_starts.len()
    }

    pub(super) fn push(&mut self) {
        self.level_starts.push(self.replaced.len());
    }

    /// Removes the bounds of the levels above `level`. The current solution stays.
    pub(super) fn backtrack(&mut self, level: usize) {
        let Some(&start) = self.level_starts.get(level) else { return };
        for (variable, side, old) in self.replaced.drain(start..).rev() {
            self.bounds[variable.index()][side as usize] = old;
        }
        self.level_starts.truncate(level);
    }

    /// Looks for a rational solution within all the bounds.
    pub(super) fn check(&mut self, budget: &Budget) -> Result<Infeasible<R>, Exhausted> {
        let mut pivots = 0;
        loop {
            self.flush_steps(budget)?;
            let Some((leaving, side, target)) = self.first_violation() else { return Ok(None) };
            let row = self.tableau.row(leaving).expect("only basic variables are out of bounds");
            let blocking = |(variable, coefficient): &(Variable, IBig)| {
                let side = if is_negative(coefficient) { side } else { side.opposite() };
                let bound = self.bound(*variable, side)?;
                self.compare(*variable, &bound.value).is_eq().then_some(bound.reason)
            };
            let movable = row.iter().filter(|entry| blocking(entry).is_none());
            let entering = movable.map(|(variable, _)| *variable).min_by_key(|variable| {
                let is_bland = pivots > PIVOTS_BEFORE_BLAND + self.bounds.len();
                if is_bland { 0 } else { self.tableau.column(*variable).len() }
            });
            let Some(entering) = entering else {
                return Ok(Some(row.iter().filter_map(blocking).chain([target.reason]).collect()));
            };
            self.possibly_violated.extend(self.tableau.dependents(entering).chain([entering]));
            self.pending_steps += 8 + self.tableau.pivot(leaving, entering, target.value);
            pivots += 1;
        }
    }

    pub(super) fn flush_steps(&mut self, budget: &Budget) -> Result<(), Exhausted> {
        budget.consume_steps(std::mem::take(&mut self.pending_steps))
    }

    /// Moves a non-basic variable to a value within its bounds. A basic one is left alone.
    pub(super) fn move_to(&mut self, variable: Variable, value: &IBig) {
        self.pending_steps += 2 * self.tableau.column(variable).len() as u64;
        self.possibly_violated.extend(self.tableau.dependents(variable));
        self.tableau.update(variable, value);
    }

    pub(super) fn compare(&self, variable: Variable, value: &IBig) -> Ordering {
        self.tableau.compare(variable, value)
    }

    pub(super) fn is_integral(&self, variable: Variable) -> bool {
        let (numerator, denominator) = self.tableau.value(variable);
        denominator.is_one() || divides(denominator, numerator)
    }

    pub(super) fn floor(&self, variable: Variable) -> IBig {
        let (numerator, denominator) = self.tableau.value(variable);
        div_floor(numerator, denominator)
    }

    pub(super) fn rounded(&self, variable: Variable) -> IBig {
        let (numerator, denominator) = self.tableau.value(variable);
        if denominator.is_one() { numerator.clone() } else { div_nearest(numerator, denominator) }
    }

    fn first_violation(&mut self) -> Option<(Variable, Side, Bound<R>)> {
        while let Some(&variable) = self.possibly_violated.first() {
            self.pending_steps += 1;
            for side in Side::BOTH {
                if let Some(bound) = self.bound(variable, side)
                    && self.compare(variable, &bound.value) == side.outside()
                {
                    return Some((variable, side, bound.clone()));
                }
            }
            self.possibly_violated.pop_first();
        }
        None
    }
}
