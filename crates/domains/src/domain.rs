//! The interface of every numeric domain, and its laws.

use std::fmt::Debug;

use dashu_int::IBig;
use lockstep_budget::Budget;

use crate::Interval;
use crate::constraint::{Constraint, Relation};
use crate::integer::sign;
use crate::linear::{Dim, LinearExpression};
use crate::widening::Thresholds;

/// An abstract element `a` stands for a set `γ(a)` of points, each giving every [`Dim`] an integer.
///
/// # Laws
///
/// - **Transformers over-approximate.** Each result holds at least the points that its method names.
/// - **Queries under-approximate.** `true` is a proof; `false` only means that none was found.
/// - **No operation fails.** Each consumes steps of its budget. Once that is spent they return at once with
///   a coarser result, for which the first two laws still hold.
/// - **Widening terminates**, as stated at [`widen`](Self::widen).
///
/// Clones share their contents and are cheap.
pub trait Domain: Clone + Debug {
    /// Every point.
    fn top() -> Self;

    /// No point.
    fn bottom() -> Self;

    /// Whether the element is known to hold no point.
    fn is_bottom(&self) -> bool;

    /// The constrained dimensions, in increasing order.
    fn dims(&self) -> Vec<Dim>;

    /// Keeps the points that satisfy all the constraints. A disequality can only trim an end.
    fn guard_all(&mut self, constraints: &[Constraint], budget: &Budget);

    /// Keeps the points that satisfy the constraint.
    fn guard(&mut self, constraint: &Constraint, budget: &Budget) {
        self.guard_all(std::slice::from_ref(constraint), budget);
    }

    /// Sets `target` to the value of `expression`, in which `target` may occur.
    fn assign(&mut self, target: Dim, expression: &LinearExpression, budget: &Budget);

    /// Lets `dims` take any value, and keeps what they implied about the others.
    fn forget(&mut self, dims: &[Dim], budget: &Budget);

    /// Forgets every dimension but `retained`.
    fn keep_only(&mut self, retained: &[Dim], budget: &Budget) {
        let mut others = self.dims();
        others.retain(|dim| !retained.contains(dim));
        self.forget(&others, budget);
    }

    /// Moves the value of each `(source, target)` pair, all at once. Sources are distinct, and so
    /// are targets. A target's former value is forgotten, and a source that is no target is left
    /// unconstrained.
    fn rename(&mut self, pairs: &[(Dim, Dim)], budget: &Budget);

    /// The points of either element.
    #[must_use]
    fn join(&self, other: &Self, budget: &Budget) -> Self;

    /// The points of both elements.
    #[must_use]
    fn meet(&self, other: &Self, budget: &Budget) -> Self;

    /// The points of either element, extrapolated. `next` need not include `self`.
    ///
    /// For any `yₙ` and fixed thresholds, the chain `xₙ₊₁ = xₙ.widen(yₙ)` has finitely many `n` at
    /// which `yₙ.is_included_in(xₙ)` is false. That needs `xₙ` as `widen` returned it: a caller
    /// that changes its iterates between steps must bound their number itself.
    /// Equalities that the join finds are retained.
    #[must_use]
    fn widen(&self, next: &Self, thresholds: &Thresholds, budget: &Budget) -> Self;

    /// The points of both elements, refining only what widening may have given up: bounds on `±x`
    /// and `±x ± y` that are infinite or at a threshold. Repeated narrowing becomes stationary.
    #[must_use]
    fn narrow(&self, next: &Self, thresholds: &Thresholds, budget: &Budget) -> Self;

    /// Whether every point of this element is in `other`.
    fn is_included_in(&self, other: &Self, budget: &Budget) -> bool;

    /// A value that `expression` exceeds at no point, if one is known.
    fn upper_bound(&self, expression: &LinearExpression, budget: &Budget) -> Option<IBig>;

    /// A range that holds the value of `expression` at every point. It is empty for bottom.
    fn bounds(&self, expression: &LinearExpression, budget: &Budget) -> Interval {
        if self.is_bottom() {
            return Interval::new(1, 0);
        }
        let lower = self.upper_bound(&-expression.clone(), budget).map(|bound| -bound);
        Interval { lo: lower, hi: self.upper_bound(expression, budget) }
    }

    /// Whether the constraint holds at every point.
    fn entails(&self, constraint: &Constraint, budget: &Budget) -> bool {
        if self.is_bottom() {
            return true;
        }
        if constraint.relation() == Relation::NotEqual {
            let mut counterexamples = self.clone();
            counterexamples.guard(&constraint.negated(), budget);
            return counterexamples.is_bottom();
        }
        let mut bounds = constraint.half_spaces().map(|side| self.upper_bound(&side, budget));
        bounds.all(|bound| bound.is_some_and(|bound| sign(&bound).is_le()))
    }

    /// Equalities, then inequalities, whose solutions are exactly the element's points, in a fixed
    /// order. None is implied by the others, unless the budget ran out. Bottom gives `1 ≤ 0`.
    fn constraints(&self, budget: &Budget) -> Vec<Constraint>;
}

/// A dimension that neither the element nor `others` mentions.
pub(crate) fn fresh_dim(element: &impl Domain, others: impl IntoIterator<Item = Dim>) -> Dim {
    let mut used = element.dims();
    used.extend(others);
    let mut fresh = Dim(u32::MAX);
    while used.contains(&fresh) {
        fresh.0 -= 1;
    }
    fresh
}
