//! Cousot and Halbwachs's convex polyhedra, held as constraints only.
//!
//! Equalities are retained apart in solved form and cost no linear programming. Queries about the
//! inequalities go to [`simplex`], projection is Fourier–Motzkin elimination, and generators exist
//! only inside a join ([`hull`]).
//!
//! Invariant: the pivot of an equality occurs in no other constraint. Inequalities are sorted,
//! tightened to the integers and pairwise not parallel. Budget permitting, they have a rational
//! solution and imply no further equality.

mod cone;
mod hull;
mod simplex;

use std::cell::OnceCell;
use std::rc::Rc;

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_budget::Budget;
use lockstep_numeric::integer::div_floor;

use self::simplex::Tableau;
use crate::blocks::{Block, Blocks, connected};
use crate::constraint::{Constraint, Relation};
use crate::integer::sign;
use crate::intervals::Ranges;
use crate::linear::{Dim, LinearExpression, dims_of};

/// A system may have this many inequalities beyond three for each dimension.
const SPARE_INEQUALITIES: usize = 16;
/// A constraint with a longer coefficient is dropped.
const MAX_COEFFICIENT_BITS: usize = 256;
/// Eliminating a dimension combines at most this many of its lower and of its upper bounds.
const MAX_COMBINED: usize = 12;

/// Conjunctions of linear equalities and inequalities.
pub type Polyhedron = Blocks<System>;

/// Linear equalities in solved form, and inequalities over the remaining dimensions.
#[derive(Clone, Debug, Default)]
pub struct System {
    dims: Vec<Dim>,
    equalities: Vec<Equality>,
    /// Each is `≤ 0`.
    inequalities: Vec<LinearExpression>,
    /// A cache for the inequalities, to be cleared when they change.
    tableau: OnceCell<Rc<Tableau>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Equality {
    pivot: Dim,
    zero: LinearExpression,
}

/// Whether to look for redundant inequalities even though the system is small.
#[derive(Clone, Copy, PartialEq)]
enum Prune {
    WhenLarge,
    Always,
}

impl PartialEq for System {
    fn eq(&self, other: &Self) -> bool {
        self.equalities == other.equalities && self.inequalities == other.inequalities
    }
}

impl Block for System {
    fn dims(&self) -> &[Dim] {
        &self.dims
    }

    fn product(factors: &[&Self]) -> Self {
        let equalities = factors.iter().flat_map(|factor| &factor.equalities).cloned();
        let inequalities = factors.iter().flat_map(|factor| &factor.inequalities).cloned();
        Self::new(equalities.collect(), inequalities.collect())
    }

    fn split(self) -> Vec<Self> {
        let equalities =
            self.equalities.iter().map(|equality| (Some(equality.pivot), &equality.zero));
        let rows = equalities.chain(self.inequalities.iter().map(|side| (None, side)));
        let groups = connected(rows.collect(), |&(_, row)| row.variables());
        if groups.len() == 1 {
            return vec![self];
        }
        let system = |rows: Vec<(Option<Dim>, &LinearExpression)>| {
            let (mut equalities, mut inequalities) = (Vec::new(), Vec::new());
            for (pivot, row) in rows {
                match pivot {
                    Some(pivot) => equalities.push(Equality { pivot, zero: row.clone() }),
                    None => inequalities.push(row.clone()),
                }
            }
            Self::new(equalities, inequalities)
        };
        groups.into_iter().map(system).collect()
    }

    fn constrain(self, constraints: &[Constraint], budget: &Budget) -> Option<Self> {
        let prune = if constraints.len() > 2 { Prune::Always } else { Prune::WhenLarge };
        self.with(constraints, prune, budget)
    }

    fn forget(&self, dims: &[Dim], budget: &Budget) -> Option<Self> {
        let mut system = self.clone();
        // Substitution goes first: it is exact, and adds no inequality.
        for &dim in dims {
            system.substitute_away(dim, budget)?;
        }
        system = system.normalized(Prune::WhenLarge, budget)?;
        for &dim in dims {
            if system.dims.contains(&dim) {
                system.substitute_away(dim, budget)?;
                system.combine_away(dim, budget);
                system = system.normalized(Prune::Always, budget)?;
            }
        }
        Some(system)
    }

    fn renamed(&self, new_name: &dyn Fn(Dim) -> Dim) -> Self {
        let equalities = self.equalities.iter().map(|Equality { pivot, zero }| Equality {
            pivot: new_name(*pivot),
            zero: Constraint::equal(zero.renamed(new_name), 0).expression().clone(),
        });
        let inequalities = self.inequalities.iter().map(|side| side.renamed(new_name));
        Self::new(equalities.collect(), inequalities.collect())
    }

    fn join(&self, other: &Self, budget: &Budget) -> Option<Self> {
        for (inner, outer) in [(self, other), (other, self)] {
            if inner.is_included_in(outer, budget) {
                return Some(outer.clone());
            }
        }
        Self::default().with(&hull::common_constraints(self, other, budget), Prune::Always, budget)
    }

    fn maximum(&self, direction: &LinearExpression, budget: &Budget) -> Option<IBig> {
        budget.consume_steps(4 + self.equalities.len() as u64).ok()?;
        let (reduced, scale) = self.reduce(direction.clone());
        let content = reduced.content();
        let primitive = reduced.direction().divided(&content);
        let greatest = if content.is_zero() {
            IBig::ZERO
        } else if self.is_box() {
            self.ranges()?.greatest(&primitive)?
        } else {
            self.tableau(budget)?.maximum(&primitive, budget)?
        };
        Some(div_floor(&(greatest * content + &reduced.constant), &scale))
    }

    fn constraints(&self) -> Vec<Constraint> {
        let equalities =
            self.equalities.iter().map(|equality| Constraint::equal(&equality.zero, 0));
        equalities
            .chain(self.inequalities.iter().map(|side| Constraint::at_most(side, 0)))
            .collect()
    }

    fn minimal_constraints(&self, budget: &Budget) -> Vec<Constraint> {
        let mut minimal = self.clone();
        if let Ok(Some(mut tableau)) = Tableau::new(&self.inequalities, budget) {
            minimal.remove_redundant(&mut tableau, budget);
        }
        minimal.constraints()
    }
}

impl System {
    fn new(mut equalities: Vec<Equality>, mut inequalities: Vec<LinearExpression>) -> Self {
        equalities.sort_by_key(|equality| equality.pivot);
        inequalities.sort();
        let dims = dims_of(equalities.iter().map(|equality| &equality.zero).chain(&inequalities));
        Self { dims, equalities, inequalities, tableau: OnceCell::new() }
    }

    fn with(mut self, constraints: &[Constraint], prune: Prune, budget: &Budget) -> Option<Self> {
        let before = (self.inequalities.clone(), self.tableau.take());
        for constraint in constraints {
            if budget.consume_steps(4 + self.equalities.len() as u64).is_err() {
                break;
            }
            let expression = constraint.expression().clone();
            match constraint.relation() {
                Relation::Equal => self.add_equality(expression, budget)?,
                _ => self.inequalities.push(self.reduce(expression).0),
            }
        }
        if self.inequalities == before.0 {
            let tableau = before.1.map(OnceCell::from).unwrap_or_default();
            return Some(Self { tableau, ..Self::new(self.equalities, self.inequalities) });
        }
        self.normalized(prune, budget)
    }

    fn is_included_in(&self, other: &Self, budget: &Budget) -> bool {
        let holds = |side: &LinearExpression| {
            let maximum = self.maximum(&side.direction(), budget);
            maximum.is_some_and(|maximum| maximum <= -&side.constant)
        };
        other.equalities.iter().all(|equality| self.reduce(equality.zero.clone()).0 == 0.into())
            && other
                .inequalities
                .iter()
                .all(|inequality| self.inequalities.contains(inequality) || holds(inequality))
    }

    /// A positive multiple of `expression` without any pivot, and the factor.
    fn reduce(&self, mut expression: LinearExpression) -> (LinearExpression, IBig) {
        let mut scale = IBig::ONE;
        for Equality { pivot, zero } in &self.equalities {
            scale *= expression.eliminate(*pivot, zero);
        }
        (expression, scale)
    }

    /// Adds `zero = 0`. `None` if that has no integer solution.
    fn add_equality(&mut self, zero: LinearExpression, budget: &Budget) -> Option<()> {
        let equality = Constraint::equal(self.reduce(zero).0, 0);
        let zero = equality.expression();
        // A unit pivot keeps the other dimensions integral, so tightening sees the lattice, and a
        // pivot that is new to the system leaves the other constraints as they are.
        let cost = |term: &&(Dim, IBig)| ((&term.1).abs(), self.dims.contains(&term.0));
        let Some(&(pivot, _)) = zero.summands.iter().rev().min_by_key(cost) else {
            return equality.as_truth()?.then_some(());
        };
        if zero.coefficient_bits() <= MAX_COEFFICIENT_BITS {
            self.substitute(pivot, zero, budget)?;
            self.equalities.push(Equality { pivot, zero: zero.clone() });
        }
        Some(())
    }

    /// Rewrites every constraint without `dim` by `zero = 0`. `None` if no integer point is left.
    fn substitute(&mut self, dim: Dim, zero: &LinearExpression, budget: &Budget) -> Option<()> {
        let mut rewritten = 0;
        for Equality { zero: other, .. } in &mut self.equalities {
            if other.coefficient(dim).is_some() {
                other.eliminate(dim, zero);
                *other = Constraint::equal(&*other, 0).expression().clone();
                other.summands.first()?;
                rewritten += 1;
            }
        }
        for side in self.inequalities.iter_mut().filter(|side| side.coefficient(dim).is_some()) {
            side.eliminate(dim, zero);
            rewritten += 1;
        }
        let _ = budget.consume_steps(rewritten * (4 + zero.summands.len() as u64));
        Some(())
    }

    /// Projects `dim` out if an equality mentions it.
    fn substitute_away(&mut self, dim: Dim, budget: &Budget) -> Option<()> {
        let candidates = self.equalities.iter().enumerate().filter_map(|(index, equality)| {
            let pivot_size = equality.zero.coefficient(equality.pivot)?.abs();
            Some((equality.zero.coefficient(dim)?.abs(), pivot_size, index))
        });
        let Some((.., index)) = candidates.min() else { return Some(()) };
        let equality = self.equalities.remove(index);
        self.substitute(dim, &equality.zero, budget)
    }

    /// Projects out a dimension that only inequalities mention.
    fn combine_away(&mut self, dim: Dim, budget: &Budget) {
        let bounding = |target_sign| {
            let has_sign =
                |side: &&LinearExpression| side.coefficient(dim).map(sign) == Some(target_sign);
            let mut sides: Vec<_> = self.inequalities.iter().filter(has_sign).cloned().collect();
            sides.sort_by_key(complexity);
            sides
        };
        let [lower, upper] = [std::cmp::Ordering::Less, std::cmp::Ordering::Greater].map(bounding);
        if lower.len().max(upper.len()) > MAX_COMBINED {
            self.inequalities.extend(self.bounds(budget));
        }
        self.inequalities.retain(|side| side.coefficient(dim).is_none());
        for lower in lower.iter().take(MAX_COMBINED) {
            for mut combined in upper.iter().take(MAX_COMBINED).cloned() {
                if budget.consume_steps(4 + lower.summands.len() as u64).is_ok() {
                    combined.eliminate(dim, lower);
                    self.inequalities.push(combined);
                }
            }
        }
    }

    /// Restores the invariant after constraints have changed. `None` if no point is left.
    fn normalized(mut self, prune: Prune, budget: &Budget) -> Option<Self> {
        loop {
            self = self.simplified(budget)?;
            let mut tableau = None;
            let sides = &self.inequalities;
            let implied: Vec<_> = if self.is_box() {
                let is_pinned = |pair: &&[LinearExpression]| pair[0] == -pair[1].clone();
                sides.windows(2).filter(is_pinned).map(|pair| pair[0].clone()).collect()
            } else {
                let Ok(feasible) = Tableau::new(sides, budget) else { return Some(self) };
                let tableau = tableau.insert(feasible?);
                let tight = (0..sides.len()).filter(|&index| tableau.is_equality(index, budget));
                tight.map(|index| sides[index].clone()).collect()
            };
            let rank = self.equalities.len();
            for zero in implied {
                self.add_equality(zero, budget)?;
            }
            if self.equalities.len() > rank {
                continue;
            }
            if let Some(mut tableau) = tableau {
                if prune == Prune::Always || self.inequalities.len() > 2 * self.dims.len() + 4 {
                    self.remove_redundant(&mut tableau, budget);
                }
                self.tableau = Rc::new(tableau).into();
            }
            return Some(self.within_size_limit(budget));
        }
    }

    /// The part of normalising that needs no linear programming.
    fn simplified(mut self, budget: &Budget) -> Option<Self> {
        let _ =
            budget.consume_steps(4 * self.inequalities.len() as u64 + self.equalities.len() as u64);
        self.equalities.retain(|equality| equality.zero.coefficient_bits() <= MAX_COEFFICIENT_BITS);
        let mut sides: Vec<_> =
            self.inequalities.into_iter().map(LinearExpression::tightened).collect();
        if sides.iter().filter_map(LinearExpression::as_constant).any(|value| sign(value).is_gt()) {
            return None;
        }
        sides.retain(|side| (1..=MAX_COEFFICIENT_BITS).contains(&side.coefficient_bits()));
        // Of parallel inequalities, the strongest has the greatest constant.
        sides.sort_by(|left, right| right.cmp(left));
        sides.dedup_by(|weaker, stronger| weaker.summands == stronger.summands);
        self.inequalities = sides;
        let ranges = self.ranges()?;
        self.inequalities.retain(|side| {
            side.summands.len() == 1
                || ranges.greatest(side).is_none_or(|maximum| sign(&maximum).is_gt())
        });
        Some(Self::new(self.equalities, self.inequalities))
    }

    /// Removes implied inequalities, trying the most complex first. `tableau` is of this system.
    fn remove_redundant(&mut self, tableau: &mut Tableau, budget: &Budget) {
        let mut sides: Vec<_> = self.inequalities.drain(..).enumerate().collect();
        sides.sort_by_cached_key(|(_, side)| std::cmp::Reverse(complexity(side)));
        sides.retain(|(index, _)| !tableau.remove_if_redundant(*index, budget));
        self.inequalities = sides.into_iter().map(|(_, side)| side).collect();
        self.inequalities.sort();
    }

    /// Keeps the equalities, the bounds and the simplest other inequalities of an oversized system.
    fn within_size_limit(mut self, budget: &Budget) -> Self {
        if self.inequalities.len() <= 3 * self.dims.len() + SPARE_INEQUALITIES {
            return self;
        }
        let mut retained = self.bounds(budget);
        self.inequalities.retain(|side| side.summands.len() > 1);
        self.inequalities.sort_by_cached_key(complexity);
        retained.extend(self.inequalities.into_iter().take(self.dims.len() + SPARE_INEQUALITIES));
        retained.sort_by(|left, right| right.cmp(left));
        retained.dedup_by(|weaker, stronger| weaker.summands == stronger.summands);
        Self::new(self.equalities, retained)
    }

    /// The bounds of every dimension, as inequalities without pivots.
    fn bounds(&self, budget: &Budget) -> Vec<LinearExpression> {
        let sides = axes(&self.dims).filter_map(|axis| {
            let bound = self.maximum(&axis, budget)?;
            Some(self.reduce(axis - bound).0.tightened())
        });
        sides.filter(|side| side.as_constant().is_none()).collect()
    }

    fn is_box(&self) -> bool {
        self.inequalities.iter().all(|side| side.summands.len() == 1)
    }

    /// What the inequalities on single dimensions say. `None` if they contradict each other.
    fn ranges(&self) -> Option<Ranges> {
        let mut ranges = Ranges::default();
        let mut bounds = self.inequalities.iter().filter(|side| side.summands.len() == 1);
        bounds.try_for_each(|side| ranges.propagate(side))?;
        Some(ranges)
    }

    fn tableau(&self, budget: &Budget) -> Option<&Tableau> {
        if self.tableau.get().is_none() {
            let _ = self.tableau.set(Rc::new(Tableau::new(&self.inequalities, budget).ok()??));
        }
        self.tableau.get().map(Rc::as_ref)
    }
}

/// `x` and `-x` for each dimension.
fn axes(dims: &[Dim]) -> impl Iterator<Item = LinearExpression> + '_ {
    dims.iter().flat_map(|&dim| [1, -1].map(|factor| LinearExpression::term(factor, dim)))
}

/// Orders inequalities from the one most worth keeping.
fn complexity(side: &LinearExpression) -> (usize, usize) {
    (side.coefficient_bits(), side.summands.len())
}
