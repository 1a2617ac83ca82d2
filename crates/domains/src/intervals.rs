//! The interval domain of Cousot and Cousot: one range for each dimension, and no relations.
//!
//! Invariant: no range is empty. Between operations each block has a single dimension.

use dashu_int::IBig;
use lockstep_budget::Budget;
use lockstep_numeric::integer::{div_ceil, div_floor};

use crate::Interval;
use crate::blocks::{Block, Blocks};
use crate::constraint::Constraint;
use crate::integer::sign;
use crate::linear::{Dim, LinearExpression};

/// Conjunctions of constraints `±x ≤ c`.
pub type Intervals = Blocks<Ranges>;

/// A range for each of some dimensions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ranges {
    dims: Vec<Dim>,
    ranges: Vec<Interval>,
}

impl Ranges {
    /// Narrows each dimension of `side ≤ 0` by the ranges of the others. `None` if one gets empty.
    pub(crate) fn propagate(&mut self, side: &LinearExpression) -> Option<()> {
        for (dim, factor) in &side.summands {
            let others = -side.part(|other| other != *dim);
            let Some(slack) = self.greatest(&others) else { continue };
            let slack = slack - &side.constant;
            let range = self.range_mut(*dim);
            if sign(factor).is_gt() {
                range.hi = range.hi.take().into_iter().chain([div_floor(&slack, factor)]).min();
            } else {
                range.lo = range.lo.take().max(Some(div_ceil(&-slack, &-factor)));
            }
            if range.is_empty() {
                return None;
            }
        }
        Some(())
    }

    /// The greatest value of the expression within the ranges.
    pub(crate) fn greatest(&self, expression: &LinearExpression) -> Option<IBig> {
        expression.summands.iter().try_fold(expression.constant.clone(), |sum, (dim, factor)| {
            Some(sum + self.range(*dim)?.scale(factor).hi?)
        })
    }

    fn range(&self, dim: Dim) -> Option<&Interval> {
        Some(&self.ranges[self.dims.binary_search(&dim).ok()?])
    }

    fn range_mut(&mut self, dim: Dim) -> &mut Interval {
        let index = self.dims.binary_search(&dim).unwrap_or_else(|index| {
            self.dims.insert(index, dim);
            self.ranges.insert(index, Interval::default());
            index
        });
        &mut self.ranges[index]
    }

    fn entries(&self) -> impl Iterator<Item = (Dim, Interval)> + '_ {
        self.dims.iter().copied().zip(self.ranges.iter().cloned())
    }

    fn from_entries(entries: impl IntoIterator<Item = (Dim, Interval)>) -> Self {
        let mut ranges = Self::default();
        entries.into_iter().for_each(|(dim, range)| *ranges.range_mut(dim) = range);
        ranges
    }
}

impl Block for Ranges {
    fn dims(&self) -> &[Dim] {
        &self.dims
    }

    fn product(factors: &[&Self]) -> Self {
        Self::from_entries(factors.iter().flat_map(|factor| factor.entries()))
    }

    fn split(self) -> Vec<Self> {
        let bounded = self.entries().filter(|(_, range)| *range != Interval::default());
        bounded.map(|entry| Self::from_entries([entry])).collect()
    }

    fn constrain(mut self, constraints: &[Constraint], budget: &Budget) -> Option<Self> {
        let mut sides: Vec<_> = constraints.iter().flat_map(Constraint::half_spaces).collect();
        sides.sort_by_key(|side| side.summands.len());
        for side in sides {
            if budget.consume_steps((side.summands.len() as u64).pow(2)).is_ok() {
                self.propagate(&side)?;
            }
        }
        Some(self)
    }

    fn forget(&self, dims: &[Dim], _: &Budget) -> Option<Self> {
        Some(Self::from_entries(self.entries().filter(|(dim, _)| !dims.contains(dim))))
    }

    fn renamed(&self, new_name: &dyn Fn(Dim) -> Dim) -> Self {
        Self::from_entries(self.entries().map(|(dim, range)| (new_name(dim), range)))
    }

    fn join(&self, other: &Self, _: &Budget) -> Option<Self> {
        let hull = |(dim, range): (Dim, Interval)| Some((dim, range.hull(other.range(dim)?)));
        Some(Self::from_entries(self.entries().filter_map(hull)))
    }

    fn maximum(&self, direction: &LinearExpression, _: &Budget) -> Option<IBig> {
        self.greatest(direction)
    }

    fn constraints(&self) -> Vec<Constraint> {
        self.entries().flat_map(|(dim, range)| Constraint::within(dim, &range)).collect()
    }

    fn minimal_constraints(&self, _: &Budget) -> Vec<Constraint> {
        self.constraints()
    }
}
