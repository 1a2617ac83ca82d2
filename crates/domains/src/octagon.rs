//! Miné's octagon domain over the integers, as difference-bound matrices.
//!
//! Dimension number `k` has two nodes: `2k` for `+x` and `2k + 1` for `-x`. The entry at `(i, j)`
//! bounds node `i` minus node `j`. Invariant: the matrix is tightly closed (Bagnara, Hill and
//! Zaffanella), so every entry is reached by an integer point. New constraints restore that
//! incrementally, in quadratic time.

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_budget::Budget;
use lockstep_numeric::integer::div_floor;

use crate::blocks::{Block, Blocks, connected};
use crate::constraint::Constraint;
use crate::integer::sign;
use crate::linear::{Dim, LinearExpression, dims_of, is_octagonal, sorted_dims};

/// Conjunctions of constraints `±x ± y ≤ c`.
pub type Octagon = Blocks<Matrix>;

/// A tightly closed difference-bound matrix. A missing entry is infinite.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    dims: Vec<Dim>,
    entries: Vec<Option<IBig>>,
}

/// `node from - node to ≤ weight`
struct Edge {
    from: usize,
    to: usize,
    weight: IBig,
}

impl Block for Matrix {
    fn dims(&self) -> &[Dim] {
        &self.dims
    }

    fn product(factors: &[&Self]) -> Self {
        let dims = sorted_dims(factors.iter().flat_map(|factor| &factor.dims).copied());
        let mut product = Self::unconstrained(dims);
        factors.iter().for_each(|factor| product.copy_from(factor, &|dim| dim));
        product.strengthen();
        product
    }

    fn split(self) -> Vec<Self> {
        let mut links = Vec::new();
        for (first, &dim) in self.dims.iter().enumerate() {
            for (second, &other) in self.dims.iter().enumerate().skip(first) {
                let corners = [(0, 1), (1, 0), (0, 0), (1, 1)];
                if corners.iter().any(|(i, j)| self.is_informative(2 * first + i, 2 * second + j)) {
                    links.push([dim, other]);
                }
            }
        }
        let groups = connected(links, |link| (*link).into_iter());
        let groups: Vec<_> = groups.into_iter().map(|links| sorted_dims(links.concat())).collect();
        if matches!(&groups[..], [only] if *only == self.dims) {
            return vec![self];
        }
        groups.into_iter().map(|dims| self.over(dims)).collect()
    }

    fn constrain(mut self, constraints: &[Constraint], budget: &Budget) -> Option<Self> {
        let sides: Vec<_> = constraints.iter().flat_map(Constraint::half_spaces).collect();
        let dims = sorted_dims(dims_of(&sides).into_iter().chain(self.dims.iter().copied()));
        if dims != self.dims {
            self = self.over(dims);
        }
        let (exact, general): (Vec<_>, Vec<_>) = sides.iter().partition(|side| is_octagonal(side));
        let edges = exact.iter().map(|side| self.edge(&side.summands, -&side.constant)).collect();
        self.add_edges(edges, budget)?;
        for side in general {
            self.add_edges(self.consequences(side, budget), budget)?;
        }
        Some(self)
    }

    fn forget(&self, dims: &[Dim], budget: &Budget) -> Option<Self> {
        let _ = budget.consume_steps(self.pass_cost());
        Some(self.over(self.dims.iter().filter(|dim| !dims.contains(dim)).copied().collect()))
    }

    fn renamed(&self, new_name: &dyn Fn(Dim) -> Dim) -> Self {
        let mut renamed = Self::unconstrained(sorted_dims(self.dims.iter().copied().map(new_name)));
        renamed.copy_from(self, new_name);
        renamed
    }

    fn join(&self, other: &Self, budget: &Budget) -> Option<Self> {
        let _ = budget.consume_steps(4 * self.pass_cost());
        let mut joined = other.over(self.dims.clone());
        for (entry, own) in joined.entries.iter_mut().zip(&self.entries) {
            *entry = entry.take().zip(own.clone()).map(|(theirs, own)| theirs.max(own));
        }
        Some(joined)
    }

    /// Exact for octagonal directions. Otherwise related terms are paired off greedily.
    fn maximum(&self, direction: &LinearExpression, _: &Budget) -> Option<IBig> {
        let weighted = |term: &(Dim, IBig)| (self.node(term), (&term.1).abs());
        let mut terms: Vec<_> = direction.summands.iter().map(weighted).collect();
        let mut sum = IBig::ZERO;
        while let Some((node, mut weight)) = terms.pop() {
            for (counterpart, counterpart_weight) in &mut terms {
                if self.is_informative(node, *counterpart ^ 1) {
                    let shared = weight.clone().min(counterpart_weight.clone());
                    sum += self.at(node, *counterpart ^ 1)? * &shared;
                    *counterpart_weight -= &shared;
                    weight -= shared;
                }
            }
            if !weight.is_zero() {
                sum += (self.at(node, node ^ 1)? >> 1) * weight;
            }
        }
        Some(sum)
    }

    fn constraints(&self) -> Vec<Constraint> {
        self.describe(|_, _, _| true)
    }

    fn minimal_constraints(&self, budget: &Budget) -> Vec<Constraint> {
        self.describe(|from, to, leaders| {
            let mut between = leaders.iter().filter(|&&node| node != from && node != to);
            budget.consume_steps(leaders.len() as u64).is_err()
                || !between.any(|&node| self.via(from, node, to).as_ref() == self.at(from, to))
        })
    }
}

impl Matrix {
    fn unconstrained(dims: Vec<Dim>) -> Self {
        let size = 2 * dims.len();
        let mut entries = vec![None; size * size];
        entries.iter_mut().step_by(size + 1).for_each(|diagonal| *diagonal = Some(IBig::ZERO));
        Self { dims, entries }
    }

    /// The matrix over other dimensions: those left out are projected, and new ones are free.
    fn over(&self, dims: Vec<Dim>) -> Self {
        let mut matrix = Self::unconstrained(dims);
        matrix.copy_from(self, &|dim| dim);
        matrix
    }

    fn copy_from(&mut self, source: &Self, new_name: &dyn Fn(Dim) -> Dim) {
        let map_node = |node: usize| {
            let index = self.dims.binary_search(&new_name(source.dims[node / 2])).ok()?;
            Some((node, 2 * index + node % 2))
        };
        let mapped_nodes: Vec<_> = (0..source.size()).filter_map(map_node).collect();
        let size = self.size();
        for &(source_row, row) in &mapped_nodes {
            for &(source_column, column) in &mapped_nodes {
                self.entries[row * size + column] = source.at(source_row, source_column).cloned();
            }
        }
    }

    fn size(&self) -> usize {
        2 * self.dims.len()
    }

    /// The steps that one pass over the entries takes.
    fn pass_cost(&self) -> u64 {
        self.entries.len() as u64 / 2
    }

    fn at(&self, from: usize, to: usize) -> Option<&IBig> {
        self.entries[from * self.size() + to].as_ref()
    }

    fn via(&self, from: usize, between: usize, to: usize) -> Option<IBig> {
        Some(self.at(from, between)? + self.at(between, to)?)
    }

    fn lower(&mut self, from: usize, to: usize, weight: IBig) {
        if self.at(from, to).is_none_or(|present| weight < *present) {
            let index = from * self.size() + to;
            self.entries[index] = Some(weight);
        }
    }

    /// The node for a term's dimension and sign.
    fn node(&self, (dim, factor): &(Dim, IBig)) -> usize {
        2 * self.dims.partition_point(|other| other < dim) + usize::from(sign(factor).is_lt())
    }

    fn value_of(&self, node: usize) -> LinearExpression {
        LinearExpression::term(if node.is_multiple_of(2) { 1 } else { -1 }, self.dims[node / 2])
    }

    /// The bound on a difference that the bounds of its two nodes give.
    fn implied_by_bounds(&self, from: usize, to: usize) -> Option<IBig> {
        Some((self.at(from, from ^ 1)? + self.at(to ^ 1, to)?) >> 1)
    }

    /// Whether an entry is a bound of one dimension, or says more than the bounds do.
    fn is_informative(&self, from: usize, to: usize) -> bool {
        let Some(weight) = self.at(from, to).filter(|_| from != to) else { return false };
        from == to ^ 1 || self.implied_by_bounds(from, to).is_none_or(|implied| *weight < implied)
    }

    /// The edge for "one or two terms, taken by their signs alone, sum to at most `bound`".
    fn edge(&self, terms: &[(Dim, IBig)], bound: IBig) -> Edge {
        let from = self.node(&terms[0]);
        match terms.get(1) {
            Some(second) => Edge { from, to: self.node(second) ^ 1, weight: bound },
            None => Edge { from, to: from ^ 1, weight: bound << 1 },
        }
    }

    /// What `side ≤ 0` implies for each term and pair of terms, given the bounds of the rest.
    fn consequences(&self, side: &LinearExpression, budget: &Budget) -> Vec<Edge> {
        let terms = &side.summands;
        let mut edges = Vec::new();
        for (index, first) in terms.iter().enumerate() {
            if budget.consume_steps((terms.len() as u64).pow(2) * 2).is_err() {
                break;
            }
            let pairs = terms[..index].iter().map(|second| vec![first.clone(), second.clone()]);
            for chosen in pairs.chain([vec![first.clone()]]) {
                let scale = chosen.iter().map(|term| (&term.1).abs()).min().unwrap_or(IBig::ONE);
                let scaled = chosen.iter().map(|(dim, factor)| (*dim, factor.signum() * &scale));
                let rest = LinearExpression::new(scaled, IBig::ZERO) - side.direction();
                if let Some(slack) = self.maximum(&rest, budget) {
                    edges.push(self.edge(&chosen, div_floor(&(slack - &side.constant), &scale)));
                }
            }
        }
        edges
    }

    /// Adds edges and restores tight closure. `None` if no integer point is left.
    fn add_edges(&mut self, mut edges: Vec<Edge>, budget: &Budget) -> Option<()> {
        edges.retain(|edge| self.at(edge.from, edge.to).is_none_or(|known| edge.weight < *known));
        let passes = (2 * edges.len()).min(self.size()) as u64;
        if edges.is_empty() || budget.consume_steps((passes + 2) * self.pass_cost()).is_err() {
            return Some(());
        }
        if 2 * edges.len() <= self.size() {
            for Edge { from, to, weight } in edges {
                self.close_through(from, to, &weight)?;
                self.close_through(to ^ 1, from ^ 1, &weight)?;
            }
        } else {
            for Edge { from, to, weight } in edges {
                self.lower(from, to, weight.clone());
                self.lower(to ^ 1, from ^ 1, weight);
            }
            (0..self.size()).try_for_each(|node| self.close_through(node, node, &IBig::ZERO))?;
        }
        self.tighten()?;
        self.strengthen();
        Some(())
    }

    /// Shortens every path that can go through one edge. `None` on a negative cycle.
    fn close_through(&mut self, from: usize, to: usize, weight: &IBig) -> Option<()> {
        let onward = |end| Some((end, self.at(to, end)? + weight));
        let tails: Vec<_> = (0..self.size()).filter_map(onward).collect();
        for start in 0..self.size() {
            let Some(head) = self.at(start, from).cloned() else { continue };
            tails.iter().for_each(|(end, tail)| self.lower(start, *end, &head + tail));
            if self.at(start, start).is_some_and(|cycle| sign(cycle).is_lt()) {
                return None;
            }
        }
        Some(())
    }

    /// Rounds each bound on `2x` down to an even number. `None` if a range gets empty.
    fn tighten(&mut self) -> Option<()> {
        for node in 0..self.size() {
            if let Some(doubled) = self.at(node, node ^ 1) {
                self.lower(node, node ^ 1, (doubled >> 1) << 1);
            }
            if self.via(node, node ^ 1, node).is_some_and(|width| sign(&width).is_lt()) {
                return None;
            }
        }
        Some(())
    }

    fn strengthen(&mut self) {
        for from in 0..self.size() {
            for to in 0..self.size() {
                if let Some(implied) = self.implied_by_bounds(from, to) {
                    self.lower(from, to, implied);
                }
            }
        }
    }

    /// An equality for each dimension that is constant or at a fixed distance from an earlier one,
    /// and the required informative entries among the nodes of the others, the leaders.
    fn describe(&self, is_required: impl Fn(usize, usize, &[usize]) -> bool) -> Vec<Constraint> {
        let bound_expression =
            |from, to| Some(self.value_of(from) - self.value_of(to) - self.at(from, to)?.clone());
        let mut constraints = Vec::new();
        let mut leaders = Vec::new();
        for node in (0..self.size()).step_by(2) {
            let mut anchors = [node ^ 1].into_iter().chain(leaders.iter().copied());
            match anchors.find(|&anchor| self.via(node, anchor, node) == Some(IBig::ZERO)) {
                Some(anchor) => constraints
                    .extend(bound_expression(node, anchor).map(|e| Constraint::equal(e, 0))),
                None => leaders.extend([node, node ^ 1]),
            }
        }
        for &from in &leaders {
            for &to in leaders.iter().filter(|&&to| from / 2 <= to / 2) {
                if self.is_informative(from, to) && is_required(from, to, &leaders) {
                    constraints.extend(
                        bound_expression(from, to).map(|side| Constraint::at_most(side, 0)),
                    );
                }
            }
        }
        constraints
    }
}
