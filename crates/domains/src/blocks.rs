//! A domain as a product of independent blocks, so that an operation pays only for the dimensions
//! that are related to its operands.
//!
//! Invariant: blocks have disjoint, non-empty sets of dimensions and are sorted by their first.
//! The idea is Halbwachs, Merchat and Gonnord's Cartesian factoring. A join merges the blocks that
//! differ between its sides, since new relations can arise among any of them, and no others.

use std::fmt::Debug;
use std::rc::Rc;

use dashu_int::IBig;
use lockstep_budget::Budget;

use crate::constraint::{Constraint, Relation};
use crate::domain::{Domain, fresh_dim};
use crate::linear::{Dim, LinearExpression, dims_of, sorted_dims};
use crate::widening::{self, Basis, Thresholds};

/// A relation that would tie more dimensions together is reduced to the bounds that it implies.
const MAX_BLOCK_DIMS: usize = 96;

/// A conjunction of constraints, in the form that one domain keeps them. Every operation
/// over-approximates, and one that returns `None` has found the conjunction unsatisfiable.
pub trait Block: Clone + Debug + PartialEq {
    /// The dimensions, in increasing order.
    fn dims(&self) -> &[Dim];
    /// The conjunction of blocks over disjoint dimensions.
    fn product(factors: &[&Self]) -> Self;
    /// Independent blocks with this product, without the unconstrained dimensions.
    fn split(self) -> Vec<Self>;
    /// Adds equalities and inequalities, which may bring new dimensions.
    fn constrain(self, constraints: &[Constraint], budget: &Budget) -> Option<Self>;
    /// Projects the dimensions out.
    fn forget(&self, dims: &[Dim], budget: &Budget) -> Option<Self>;
    /// Applies a one-to-one renaming.
    fn renamed(&self, new_name: &dyn Fn(Dim) -> Dim) -> Self;
    /// The points of either block.
    fn join(&self, other: &Self, budget: &Budget) -> Option<Self>;
    /// An upper bound of a sum of terms over the block's dimensions.
    fn maximum(&self, direction: &LinearExpression, budget: &Budget) -> Option<IBig>;
    /// Constraints that describe the block: independent equalities, and inequalities.
    fn constraints(&self) -> Vec<Constraint>;
    /// The same without the redundant ones.
    fn minimal_constraints(&self, budget: &Budget) -> Vec<Constraint>;
}

/// The [`Domain`] whose elements are products of blocks of type `B`.
#[derive(Clone, Debug)]
pub struct Blocks<B> {
    blocks: Vec<Rc<B>>,
    is_bottom: bool,
    /// What widening built this element from. Any change drops it.
    basis: Option<Rc<Basis>>,
}

impl<B: Block> Domain for Blocks<B> {
    fn top() -> Self {
        Self { blocks: Vec::new(), is_bottom: false, basis: None }
    }

    fn bottom() -> Self {
        Self { is_bottom: true, ..Self::top() }
    }

    fn is_bottom(&self) -> bool {
        self.is_bottom
    }

    fn dims(&self) -> Vec<Dim> {
        sorted_dims(self.blocks.iter().flat_map(|block| block.dims()).copied())
    }

    fn guard_all(&mut self, constraints: &[Constraint], budget: &Budget) {
        if constraints.iter().any(|constraint| constraint.as_truth() == Some(false)) {
            *self = Self::bottom();
        }
        let (disequalities, convex): (Vec<_>, Vec<_>) = constraints
            .iter()
            .filter(|constraint| constraint.as_truth().is_none())
            .partition(|constraint| constraint.relation() == Relation::NotEqual);
        for group in connected(convex, |constraint| constraint.expression().variables()) {
            self.constrain(&group.into_iter().cloned().collect::<Vec<_>>(), budget);
        }
        for disequality in disequalities {
            for side in disequality.negated().half_spaces() {
                if self.upper_bound(&side, budget) == Some(IBig::ZERO) {
                    self.constrain(&[Constraint::less(side, 0)], budget);
                }
            }
        }
    }

    fn assign(&mut self, target: Dim, expression: &LinearExpression, budget: &Budget) {
        if expression.coefficient(target).is_none() {
            self.forget(&[target], budget);
            self.guard(&Constraint::equal(target, expression), budget);
        } else if *expression != target.into() {
            let result = fresh_dim(self, expression.variables());
            self.guard(&Constraint::equal(result, expression), budget);
            self.rename(&[(result, target)], budget);
        }
    }

    fn forget(&mut self, dims: &[Dim], budget: &Budget) {
        for block in self.take_blocks(dims) {
            let survives = block.dims().iter().any(|dim| !dims.contains(dim));
            if survives && budget.consume_steps(1).is_ok() {
                self.insert(block.forget(dims, budget));
            }
        }
    }

    fn rename(&mut self, pairs: &[(Dim, Dim)], budget: &Budget) {
        let renamings = pairs.iter().filter(|(source, target)| source != target);
        let (sources, mut overwritten): (Vec<_>, Vec<_>) = renamings.copied().unzip();
        overwritten.retain(|target| !sources.contains(target));
        self.forget(&overwritten, budget);
        let new_name = |dim| pairs.iter().find(|pair| pair.0 == dim).map_or(dim, |pair| pair.1);
        for block in self.take_blocks(&sources) {
            if budget.consume_steps(4 * block.dims().len() as u64).is_ok() {
                self.blocks.push(Rc::new(block.renamed(&new_name)));
            }
        }
        self.blocks.sort_by_key(|block| block.dims()[0]);
    }

    fn join(&self, other: &Self, budget: &Budget) -> Self {
        if self.is_bottom || other.is_bottom {
            return if self.is_bottom { other.clone() } else { self.clone() };
        }
        // What one side leaves unconstrained is so in the join, and blocks may agree without it.
        let (mut left, mut right) = (self.clone(), other.clone());
        left.keep_only(&other.dims(), budget);
        right.keep_only(&left.dims(), budget);
        if left.is_bottom || right.is_bottom {
            return if left.is_bottom { right } else { left };
        }
        let shared = left.blocks.extract_if(.., |block| right.has_block(block)).collect();
        let mut joined = Self { blocks: shared, ..Self::top() };
        right.blocks.retain(|block| !joined.has_block(block));
        if left.blocks.is_empty() || right.blocks.is_empty() || budget.consume_steps(1).is_err() {
            return joined;
        }
        if left.dims().len() > MAX_BLOCK_DIMS {
            joined.guard_all(&left.weak_join(&right, budget), budget);
        } else {
            joined.insert(product(&left.blocks).join(&product(&right.blocks), budget));
        }
        joined
    }

    fn meet(&self, other: &Self, budget: &Budget) -> Self {
        if other.is_bottom {
            return Self::bottom();
        }
        let mut met = self.clone();
        met.guard_all(&other.constraints_beyond(self).collect::<Vec<_>>(), budget);
        met
    }

    fn widen(&self, next: &Self, thresholds: &Thresholds, budget: &Budget) -> Self {
        if self.is_bottom {
            return Self { basis: None, ..next.clone() };
        }
        if next.is_included_in(self, budget) {
            return self.clone();
        }
        let basis = Basis::after(self, self.basis.as_deref(), next, thresholds, budget);
        let mut widened = Self::top();
        widened.guard_all(basis.constraints(), budget);
        Self { basis: Some(Rc::new(basis)), ..widened }
    }

    fn narrow(&self, next: &Self, thresholds: &Thresholds, budget: &Budget) -> Self {
        if self.is_bottom || next.is_bottom {
            return Self::bottom();
        }
        let mut narrowed = self.clone();
        narrowed.guard_all(&widening::refinements(self, next, thresholds, budget), budget);
        narrowed
    }

    fn is_included_in(&self, other: &Self, budget: &Budget) -> bool {
        if self.is_bottom || other.is_bottom {
            return self.is_bottom;
        }
        // Rounding can make the blocks harder to prove than the basis that they came from, and
        // termination needs a basis that widening would keep whole to count as stable.
        let entails = |constraint: &Constraint| self.entails(constraint, budget);
        other.constraints_beyond(self).all(|constraint| entails(&constraint))
            || other.basis.as_ref().is_some_and(|basis| basis.constraints().iter().all(entails))
    }

    fn upper_bound(&self, expression: &LinearExpression, budget: &Budget) -> Option<IBig> {
        let mut bound = expression.constant.clone();
        let mut rest = expression.direction();
        while let Some(&(dim, _)) = rest.summands.first() {
            budget.consume_steps(12).ok()?;
            let block = self.blocks.iter().find(|block| mentions(&***block, dim))?;
            bound += block.maximum(&rest.part(|dim| mentions(&**block, dim)), budget)?;
            rest = rest.part(|dim| !mentions(&**block, dim));
        }
        Some(bound)
    }

    fn constraints(&self, budget: &Budget) -> Vec<Constraint> {
        if self.is_bottom {
            return vec![Constraint::at_most(1, 0)];
        }
        let mut constraints: Vec<_> =
            self.blocks.iter().flat_map(|block| block.minimal_constraints(budget)).collect();
        constraints.sort();
        constraints
    }
}

impl<B: Block> Blocks<B> {
    /// The constraints as the blocks hold them, redundant ones included.
    pub(crate) fn stored_constraints(&self) -> Vec<Constraint> {
        self.blocks.iter().flat_map(|block| block.constraints()).collect()
    }

    /// The stored constraints, and the bounds of each dimension, as expressions that are `≤ 0`.
    pub(crate) fn half_spaces(&self, budget: &Budget) -> Vec<LinearExpression> {
        let mut constraints = self.stored_constraints();
        for dim in self.dims() {
            constraints.extend(Constraint::within(dim, &self.bounds(&dim.into(), budget)));
        }
        let mut sides: Vec<_> = constraints.iter().flat_map(Constraint::half_spaces).collect();
        sides.sort();
        sides.dedup();
        sides
    }

    /// The constraints of the blocks that `other` does not share.
    fn constraints_beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Constraint> + 'a {
        let own = self.blocks.iter().filter(|block| !other.has_block(block));
        own.flat_map(|block| block.constraints())
    }

    /// The constraints of this element, each relaxed until it holds of `other` too.
    fn weak_join(&self, other: &Self, budget: &Budget) -> Vec<Constraint> {
        let relaxed = self.half_spaces(budget).into_iter().filter_map(|side| {
            let violation = other.upper_bound(&side, budget)?;
            Some(Constraint::at_most(side, violation.max(IBig::ZERO)))
        });
        relaxed.collect()
    }

    /// Adds convex constraints to the product of the blocks that they mention.
    fn constrain(&mut self, constraints: &[Constraint], budget: &Budget) {
        if self.is_bottom || budget.consume_steps(8 * constraints.len() as u64).is_err() {
            return;
        }
        let dims = dims_of(constraints.iter().map(Constraint::expression));
        let touched = self.blocks.iter().filter(|block| mentions_any(&***block, &dims));
        let merged = sorted_dims(touched.flat_map(|block| block.dims()).chain(&dims).copied());
        if merged.len() <= MAX_BLOCK_DIMS {
            let factors = self.take_blocks(&dims);
            self.insert(product(&factors).constrain(constraints, budget));
        } else if let [constraint] = constraints {
            self.constrain_bounds(constraint, budget);
        } else {
            constraints.chunks(1).for_each(|single| self.constrain(single, budget));
        }
    }

    /// Adds only the bound that the constraint gives each of its dimensions.
    fn constrain_bounds(&mut self, constraint: &Constraint, budget: &Budget) {
        for side in constraint.half_spaces() {
            for dim in side.variables() {
                let term = side.part(|other| other == dim);
                if let Some(bound) = self.upper_bound(&(term.clone() - &side), budget) {
                    self.constrain(&[Constraint::at_most(term, bound)], budget);
                }
            }
        }
    }

    fn has_block(&self, block: &Rc<B>) -> bool {
        let found = self.blocks.binary_search_by_key(&block.dims()[0], |own| own.dims()[0]);
        found.is_ok_and(|at| Rc::ptr_eq(&self.blocks[at], block) || self.blocks[at] == *block)
    }

    /// Removes and returns the blocks that mention any of `dims`.
    fn take_blocks(&mut self, dims: &[Dim]) -> Vec<Rc<B>> {
        if !dims.is_empty() {
            self.basis = None;
        }
        self.blocks.extract_if(.., |block| mentions_any(&**block, dims)).collect()
    }

    /// Adds the result of a block operation, over dimensions that no present block has.
    fn insert(&mut self, result: Option<B>) {
        match result {
            Some(block) if !self.is_bottom => {
                self.blocks.extend(block.split().into_iter().map(Rc::new));
                self.blocks.sort_by_key(|block| block.dims()[0]);
            }
            _ => *self = Self::bottom(),
        }
    }
}

fn mentions(block: &impl Block, dim: Dim) -> bool {
    block.dims().binary_search(&dim).is_ok()
}

fn mentions_any(block: &impl Block, dims: &[Dim]) -> bool {
    dims.iter().any(|dim| mentions(block, *dim))
}

fn product<B: Block>(factors: &[Rc<B>]) -> B {
    match factors {
        [only] => B::clone(only),
        _ => B::product(&factors.iter().map(Rc::as_ref).collect::<Vec<_>>()),
    }
}

/// Groups the items that are linked, directly or not, by a common dimension. Each group keeps the
/// order of its items, and items with no dimension are dropped.
pub(crate) fn connected<T, I: Iterator<Item = Dim>>(
    items: Vec<T>,
    dims_of: impl Fn(&T) -> I,
) -> Vec<Vec<T>> {
    let dims = sorted_dims(items.iter().flat_map(&dims_of));
    let mut parent: Vec<_> = (0..dims.len()).collect();
    let root = |parent: &mut [usize], dim: Dim| {
        let mut node = dims.partition_point(|other| *other < dim);
        while parent[node] != node {
            parent[node] = parent[parent[node]];
            node = parent[node];
        }
        node
    };
    for item in &items {
        let mut first = None;
        for dim in dims_of(item) {
            let node = root(&mut parent, dim);
            parent[node] = *first.get_or_insert(node);
        }
    }
    let mut groups: Vec<Vec<T>> = dims.iter().map(|_| Vec::new()).collect();
    for item in items {
        let first = dims_of(&item).next();
        if let Some(dim) = first {
            groups[root(&mut parent, dim)].push(item);
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
}
