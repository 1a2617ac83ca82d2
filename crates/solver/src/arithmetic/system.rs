//! A conjunction of linear constraints, and the elimination of its equalities over the integers.
//!
//! The method is that of Griggio, "A Practical Approach to Satisfiability Modulo Linear Integer
//! Arithmetic": unimodular changes of variable until a coefficient is 1, then substitution.
//! Dividing each rewritten inequality by its gcd tightens it, and may make it a new equality.

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::{FxHashMap, FxHashSet};

use super::simplex::Side;
use super::{LinearExpression, Variable};
use crate::integer::{cost, div_ceil, div_floor, div_nearest, magnitude};
use crate::sat::Literal;

#[derive(Default)]
pub(super) struct System {
    constraints: Vec<Option<Constraint>>,
    /// By variable, at least the constraints in which it occurs.
    occurrences: FxHashMap<Variable, Vec<usize>>,
    by_sum: FxHashMap<Vec<(Variable, IBig)>, usize>,
    equalities: Vec<usize>,
    /// Each variable's old value in terms of the values after the step, oldest step first.
    substitutions: Vec<(Variable, LinearExpression)>,
    derivations: Vec<Derivation>,
    contradiction: Option<Proof>,
}

/// Bounds on a sum whose coefficients are coprime, the first positive.
pub(super) struct Constraint {
    pub(super) sum: Vec<(Variable, IBig)>,
    pub(super) bounds: Bounds,
}

/// The lower and the upper bound, each with what it follows from.
pub(super) type Bounds = [Option<(IBig, Proof)>; 2];

/// Stands for the set of literals that a fact follows from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Proof(u32);

enum Derivation {
    Given(Literal),
    Both(Proof, Proof),
}

impl System {
    pub(super) fn given(&mut self, literal: Literal) -> Proof {
        self.derive(Derivation::Given(literal))
    }

    /// The literals that the proofs rest on.
    pub(super) fn premises(&self, mut pending: Vec<Proof>) -> Vec<Literal> {
        let (mut seen, mut literals) = (FxHashSet::default(), Vec::new());
        while let Some(proof) = pending.pop() {
            if seen.insert(proof) {
                match self.derivations[proof.0 as usize] {
                    Derivation::Given(literal) => literals.push(literal),
                    Derivation::Both(a, b) => pending.extend([a, b]),
                }
            }
        }
        literals
    }

    pub(super) fn constraints(&self) -> impl Iterator<Item = &Constraint> {
        self.constraints.iter().flatten()
    }

    /// Requires `expression` to lie within `bounds`.
    pub(super) fn add(&mut self, expression: LinearExpression, bounds: Bounds) {
        let Some(Constraint { sum, mut bounds }) = self.normalise(expression, bounds) else {
            return;
        };
        if let Some(old) = self.by_sum.get(&sum).copied().and_then(|index| self.remove(index)) {
            for (side, old) in Side::BOTH.into_iter().zip(old.bounds) {
                let new = &mut bounds[side as usize];
                let is_weaker = |(old, _): &(IBig, Proof)| {
                    new.as_ref().is_some_and(|(new, _)| old.cmp(new) == side.outside())
                };
                if old.as_ref().is_some_and(|old| !is_weaker(old)) {
                    *new = old;
                }
            }
        }
        let index = self.constraints.len();
        if let [Some((lo, lo_proof)), Some((hi, hi_proof))] = &bounds {
            if lo > hi {
                self.contradiction = Some(self.derive(Derivation::Both(*lo_proof, *hi_proof)));
            } else if lo == hi {
                self.equalities.push(index);
            }
        }
        for (variable, _) in &sum {
            self.occurrences.entry(*variable).or_default().push(index);
        }
        self.by_sum.insert(sum.clone(), index);
        self.constraints.push(Some(Constraint { sum, bounds }));
    }

    /// Removes every equality. The result is the proof of a contradiction, if one turned up.
    pub(super) fn eliminate_equalities(
        &mut self,
        budget: &Budget,
    ) -> Result<Option<Proof>, Exhausted> {
        while self.contradiction.is_none() {
            self.equalities.retain(|index| self.constraints[*index].is_some());
            budget.consume_steps(self.equalities.len() as u64 / 2)?;
            let Some((index, variable)) = self.cheapest_pivot() else { break };
            let Some(Constraint { sum, bounds: [Some((value, lo)), Some((_, hi))] }) =
                &self.constraints[index]
            else {
                unreachable!("an equality has both bounds");
            };
            let (equation, both) =
                (LinearExpression::new(sum.clone(), -value), Derivation::Both(*lo, *hi));
            let pivot = equation.coefficient(variable).expect("the pivot is in its equation");
            let others = equation.summands.iter().filter(|(other, _)| *other != variable);
            let mut image = LinearExpression::new(
                others.map(|(other, k)| (*other, -div_nearest(k, pivot))),
                -div_nearest(&equation.constant, pivot),
            );
            if magnitude(pivot).is_one() {
                let proof = self.derive(both);
                self.substitute(variable, image, Some(proof), budget)?;
            } else {
                image = image.plus(&IBig::ONE, &LinearExpression::from_term(variable));
                self.substitute(variable, image, None, budget)?;
            }
        }
        Ok(self.contradiction)
    }

    /// Turns values of the remaining variables into values of the original ones. Absent is zero.
    pub(super) fn restore(&self, values: &mut FxHashMap<Variable, IBig>) {
        for (variable, image) in self.substitutions.iter().rev() {
            let value = image.evaluate(|other| values.get(&other).cloned().unwrap_or_default());
            values.insert(*variable, value);
        }
    }

    /// The equality and variable with the least coefficient, and then the least fill-in. The least
    /// coefficient falls with every change of variable, so elimination ends.
    fn cheapest_pivot(&self) -> Option<(usize, Variable)> {
        let sums = self.equalities.iter().filter_map(|&index| {
            self.constraints[index].as_ref().map(|constraint| (index, &constraint.sum))
        });
        let choices = sums.flat_map(|(index, sum)| {
            sum.iter().map(move |(variable, k)| (magnitude(k), sum.len(), index, *variable))
        });
        let latest_first = |(size, length, index, variable): &(IBig, usize, usize, Variable)| {
            (size.clone(), *length, *index, std::cmp::Reverse(*variable))
        };
        choices.min_by_key(latest_first).map(|(_, _, index, variable)| (index, variable))
    }

    fn substitute(
        &mut self,
        variable: Variable,
        image: LinearExpression,
        proof: Option<Proof>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let change = image.clone().minus(&LinearExpression::from_term(variable));
        let indices = self.occurrences.remove(&variable).unwrap_or_default();
        // All are taken out first, so that no constraint is merged with one in the old variable.
        let affected: Vec<Constraint> =
            indices.into_iter().filter_map(|i| self.remove(i)).collect();
        for Constraint { sum, mut bounds } in affected {
            let expression = LinearExpression { summands: sum, constant: IBig::ZERO };
            let factor = expression.coefficient(variable).cloned().unwrap_or_default();
            let expression = expression.plus(&factor, &change);
            budget.consume_steps(12 + 3 * expression.summands.len() as u64 * cost(&factor))?;
            if let Some(proof) = proof {
                for (_, own) in bounds.iter_mut().flatten() {
                    *own = self.derive(Derivation::Both(*own, proof));
                }
            }
            self.add(expression, bounds);
        }
        self.substitutions.push((variable, image));
        Ok(())
    }

    /// The constraint in normal form, or nothing if it has no variable.
    fn normalise(
        &mut self,
        expression: LinearExpression,
        mut bounds: Bounds,
    ) -> Option<Constraint> {
        if expression.is_constant() {
            for (side, bound) in Side::BOTH.into_iter().zip(bounds) {
                if let Some((value, proof)) = bound
                    && expression.constant.cmp(&value) == side.outside()
                {
                    self.contradiction = Some(proof);
                }
            }
            return None;
        }
        let mut divisor = expression.content();
        if expression.leads_negative() {
            divisor = -divisor;
            bounds.reverse();
        }
        for (bound, round) in bounds.iter_mut().zip([div_ceil, div_floor]) {
            if let Some((value, _)) = bound {
                *value = round(&(&*value - &expression.constant), &divisor);
            }
        }
        Some(Constraint { sum: expression.divided(&divisor).summands, bounds })
    }

    fn remove(&mut self, index: usize) -> Option<Constraint> {
        let constraint = self.constraints[index].take()?;
        self.by_sum.remove(&constraint.sum);
        Some(constraint)
    }

    fn derive(&mut self, derivation: Derivation) -> Proof {
        self.derivations.push(derivation);
        Proof(self.derivations.len() as u32 - 1)
    }
}
