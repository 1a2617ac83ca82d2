//! The choice of numeric domain, made at run time so that the analysis is compiled once.

use lockstep_budget::Budget;
use lockstep_domains::{
    Constraint, Dim, Domain, Interval, Intervals, LinearExpression, Octagon, Polyhedron, Thresholds,
};

/// Which relations between integers a sub-state can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumericDomain {
    /// Bounds on single values.
    Interval,
    /// Bounds on sums and differences of two values.
    Octagon,
    /// Any linear inequalities.
    Polyhedra,
}

/// An element of one of the domains. The methods are those of [`Domain`].
#[derive(Clone, Debug)]
pub(crate) enum Numeric {
    Interval(Intervals),
    Octagon(Octagon),
    Polyhedra(Polyhedron),
}

macro_rules! each {
    ($this:expr, $element:ident => $body:expr) => {
        match $this {
            Numeric::Interval($element) => $body,
            Numeric::Octagon($element) => $body,
            Numeric::Polyhedra($element) => $body,
        }
    };
}

impl Numeric {
    pub(crate) fn top(domain: NumericDomain) -> Self {
        match domain {
            NumericDomain::Interval => Self::Interval(Domain::top()),
            NumericDomain::Octagon => Self::Octagon(Domain::top()),
            NumericDomain::Polyhedra => Self::Polyhedra(Domain::top()),
        }
    }

    pub(crate) fn clear(&mut self) {
        each!(self, domain => *domain = Domain::top());
    }

    pub(crate) fn is_bottom(&self) -> bool {
        each!(self, domain => domain.is_bottom())
    }

    pub(crate) fn dims(&self) -> Vec<Dim> {
        each!(self, domain => domain.dims())
    }

    pub(crate) fn guard_all(&mut self, constraints: &[Constraint], budget: &Budget<'_>) {
        each!(self, domain => domain.guard_all(constraints, budget));
    }

    pub(crate) fn assign(&mut self, target: Dim, value: &LinearExpression, budget: &Budget<'_>) {
        each!(self, domain => domain.assign(target, value, budget));
    }

    pub(crate) fn forget(&mut self, dims: &[Dim], budget: &Budget<'_>) {
        each!(self, domain => domain.forget(dims, budget));
    }

    pub(crate) fn retain(&mut self, is_retained: impl Fn(Dim) -> bool, budget: &Budget<'_>) {
        let mut others = self.dims();
        others.retain(|&dim| !is_retained(dim));
        self.forget(&others, budget);
    }

    pub(crate) fn bounds(&self, expression: &LinearExpression, budget: &Budget<'_>) -> Interval {
        each!(self, domain => domain.bounds(expression, budget))
    }

    pub(crate) fn constraints(&self, budget: &Budget<'_>) -> Vec<Constraint> {
        each!(self, domain => domain.constraints(budget))
    }

    /// The join, or the widening if there are thresholds.
    pub(crate) fn join(
        &self,
        next: &Self,
        widen: Option<&Thresholds>,
        budget: &Budget<'_>,
    ) -> Self {
        fn join<D: Domain>(a: &D, b: &D, widen: Option<&Thresholds>, budget: &Budget<'_>) -> D {
            widen.map_or_else(|| a.join(b, budget), |thresholds| a.widen(b, thresholds, budget))
        }
        match (self, next) {
            (Self::Interval(a), Self::Interval(b)) => Self::Interval(join(a, b, widen, budget)),
            (Self::Octagon(a), Self::Octagon(b)) => Self::Octagon(join(a, b, widen, budget)),
            (Self::Polyhedra(a), Self::Polyhedra(b)) => Self::Polyhedra(join(a, b, widen, budget)),
            _ => Self::top(NumericDomain::Interval),
        }
    }
}
