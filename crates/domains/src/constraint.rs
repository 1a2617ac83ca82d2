//! Linear constraints over the integers.
//!
//! Invariant: coefficients are coprime, an inequality's constant is rounded to the integer points,
//! and an equality or disequality has a positive last coefficient.

use dashu_int::IBig;

use crate::Interval;
use crate::integer::sign;
use crate::linear::{Dim, LinearExpression};

/// A linear expression compared with zero.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constraint {
    relation: Relation,
    expression: LinearExpression,
}

/// How a constraint's expression compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    /// `= 0`
    Equal,
    /// `≤ 0`
    LessOrEqual,
    /// `≠ 0`
    NotEqual,
}

impl Constraint {
    /// The constraints which say that `expression` lies in `interval`.
    pub fn within(expression: impl Into<LinearExpression>, interval: &Interval) -> Vec<Self> {
        let expression = expression.into();
        if let Some(value) = interval.as_point() {
            return vec![Self::equal(expression, value.clone())];
        }
        let lower = interval.lo.clone().map(|lower| Self::at_most(lower, &expression));
        let upper = interval.hi.clone().map(|upper| Self::at_most(&expression, upper));
        lower.into_iter().chain(upper).collect()
    }

    /// `expression relation 0`, in normal form.
    pub fn new(expression: LinearExpression, relation: Relation) -> Self {
        let content = expression.content();
        let expression = match (relation, expression.summands.last()) {
            (_, None) => expression,
            (Relation::LessOrEqual, _) => expression.divided(&content),
            _ if !(&expression.constant % &content).is_zero() => 1.into(),
            (_, Some((_, last))) if sign(last).is_lt() => -expression.divided(&content),
            _ => expression.divided(&content),
        };
        Self { relation, expression }
    }

    /// `left = right`
    pub fn equal(left: impl Into<LinearExpression>, right: impl Into<LinearExpression>) -> Self {
        Self::new(left.into() - right, Relation::Equal)
    }

    /// `left ≠ right`
    pub fn unequal(left: impl Into<LinearExpression>, right: impl Into<LinearExpression>) -> Self {
        Self::new(left.into() - right, Relation::NotEqual)
    }

    /// `left ≤ right`
    pub fn at_most(left: impl Into<LinearExpression>, right: impl Into<LinearExpression>) -> Self {
        Self::new(left.into() - right, Relation::LessOrEqual)
    }

    /// `left < right`
    pub fn less(left: impl Into<LinearExpression>, right: impl Into<LinearExpression>) -> Self {
        Self::at_most(left.into() + 1, right)
    }

    /// The expression that is compared with zero.
    pub fn expression(&self) -> &LinearExpression {
        &self.expression
    }

    /// The comparison.
    pub fn relation(&self) -> Relation {
        self.relation
    }

    /// The constraint that holds at exactly the other integer points.
    pub fn negated(&self) -> Self {
        match self.relation {
            Relation::Equal => Self::unequal(&self.expression, 0),
            Relation::NotEqual => Self::equal(&self.expression, 0),
            Relation::LessOrEqual => Self::less(0, &self.expression),
        }
    }

    /// Whether the constraint holds at a point.
    pub fn holds(&self, value_of: impl Fn(Dim) -> IBig) -> bool {
        let sign = sign(&self.expression.evaluate(value_of));
        match self.relation {
            Relation::Equal => sign.is_eq(),
            Relation::LessOrEqual => sign.is_le(),
            Relation::NotEqual => sign.is_ne(),
        }
    }

    /// The truth value, if no dimension occurs.
    pub(crate) fn as_truth(&self) -> Option<bool> {
        self.expression.as_constant().map(|_| self.holds(|_| IBig::ZERO))
    }

    /// Expressions that are `≤ 0` wherever the constraint holds. A disequality has none.
    pub(crate) fn half_spaces(&self) -> impl Iterator<Item = LinearExpression> + use<> {
        let below = (self.relation != Relation::NotEqual).then(|| self.expression.clone());
        let above = (self.relation == Relation::Equal).then(|| -self.expression.clone());
        below.into_iter().chain(above)
    }
}
