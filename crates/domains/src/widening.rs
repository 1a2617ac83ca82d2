//! Widening and narrowing for every domain.
//!
//! The operator is Halbwachs's standard widening with thresholds. Closing, tightening or regrouping
//! a widened element can bring a dropped constraint back for ever, so the next step starts not from
//! the element but from its [`Basis`], the list that it was built from. A basis is renewed only when
//! the number of equalities falls. In between it only loses constraints, or moves a bound out to a
//! further threshold, so every chain is finite.

use std::collections::BTreeSet;

use dashu_int::IBig;
use lockstep_budget::Budget;

use crate::blocks::{Block, Blocks};
use crate::constraint::{Constraint, Relation};
use crate::domain::Domain;
use crate::integer::sign;
use crate::linear::{LinearExpression, is_octagonal};

/// The places where widening stops before it gives a bound up.
#[derive(Clone, Debug, Default)]
pub struct Thresholds {
    /// A growing bound of a dimension moves out to the nearest of these values.
    pub constants: BTreeSet<IBig>,
    /// Each of these is retained as long as it holds of both arguments.
    pub constraints: Vec<Constraint>,
}

impl Thresholds {
    /// The least threshold bound of `direction` that is at least `bound`, if it is `x` or `-x`.
    fn round_up(&self, direction: &LinearExpression, bound: &IBig) -> Option<IBig> {
        match &direction.summands[..] {
            [(_, factor)] if factor.is_one() => self.constants.range(bound..).next().cloned(),
            [_] => self.constants.range(..=-bound).next_back().map(|constant| -constant),
            _ => None,
        }
    }
}

/// The constraints that a widened element was built from.
#[derive(Debug)]
pub(crate) struct Basis {
    constraints: Vec<Constraint>,
    /// The number of equalities when the basis was last renewed.
    equalities: usize,
}

impl Basis {
    /// The basis of `current ∇ next`, where `previous` is that of `current`. Neither is bottom.
    pub(crate) fn after<B: Block>(
        current: &Blocks<B>,
        previous: Option<&Self>,
        next: &Blocks<B>,
        thresholds: &Thresholds,
        budget: &Budget,
    ) -> Self {
        let joined = current.join(next, budget).stored_constraints();
        let equalities = count_equalities(&joined);
        let relax = |side| relaxed(side, next, thresholds, budget);
        if let Some(previous) = previous.filter(|previous| previous.equalities <= equalities) {
            let mut constraints = Vec::new();
            for constraint in &previous.constraints {
                if constraint.relation() == Relation::Equal && next.entails(constraint, budget) {
                    constraints.push(constraint.clone());
                } else {
                    constraints.extend(constraint.half_spaces().filter_map(relax));
                }
            }
            return Self { constraints, equalities: previous.equalities };
        }

        // With equalities, one inequality has many representations, and the stable one may be only in the
        // join. Keeping those that touch `current` covers Halbwachs's mutually redundant ones.
        let lost_equality = equalities < count_equalities(&current.stored_constraints());
        let mut constraints = joined;
        constraints.retain(|constraint| {
            let side = constraint.expression();
            constraint.relation() == Relation::Equal
                || (lost_equality || is_octagonal(side))
                    && current.upper_bound(side, budget) == Some(IBig::ZERO)
        });
        constraints.extend(current.half_spaces(budget).into_iter().filter_map(relax));
        let sides = thresholds.constraints.iter().flat_map(Constraint::half_spaces);
        constraints.extend(sides.map(|side| Constraint::at_most(side, 0)).filter(|threshold| {
            current.entails(threshold, budget) && next.entails(threshold, budget)
        }));
        constraints.sort();
        constraints.dedup();
        Self { constraints, equalities }
    }

    pub(crate) fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }
}

fn count_equalities(constraints: &[Constraint]) -> usize {
    constraints.iter().filter(|constraint| constraint.relation() == Relation::Equal).count()
}

/// `side ≤ 0` if that holds of `next`, and otherwise the nearest threshold that does.
fn relaxed(
    side: LinearExpression,
    next: &impl Domain,
    thresholds: &Thresholds,
    budget: &Budget,
) -> Option<Constraint> {
    let violation = next.upper_bound(&side, budget)?;
    if sign(&violation).is_le() {
        return Some(Constraint::at_most(side, 0));
    }
    let direction = side.direction();
    let threshold = thresholds.round_up(&direction, &(violation - &side.constant))?;
    Some(Constraint::at_most(direction, threshold))
}

/// The constraints of `next` that narrowing adds to `current`.
pub(crate) fn refinements<B: Block>(
    current: &Blocks<B>,
    next: &Blocks<B>,
    thresholds: &Thresholds,
    budget: &Budget,
) -> Vec<Constraint> {
    let was_given_up = |side: &LinearExpression| {
        let direction = side.direction();
        current.upper_bound(&direction, budget).is_none_or(|bound| {
            thresholds.round_up(&direction, &bound).is_some_and(|threshold| threshold == bound)
        })
    };
    let sides = next.half_spaces(budget).into_iter().filter(is_octagonal);
    sides.filter(was_given_up).map(|side| Constraint::at_most(side, 0)).collect()
}
