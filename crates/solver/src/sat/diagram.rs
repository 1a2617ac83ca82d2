//! Reduced ordered binary decision diagrams with complemented edges (Brace, Rudell and Bryant, 1990).
//!
//! Equal functions are one edge. That decides at once what clause learning finds hardest in bit
//! tricks: two circuits that count or shift the same bits and share no intermediate value.

use lockstep_budget::{Budget, Exhausted};
use rustc_hash::FxHashMap;

use super::Literal;

const STEPS_PER_CHOICE: u64 = 2;
/// Past this many results, which take some 30 MB, the diagrams are given up.
const MAX_RESULT_COUNT: usize = 900_000;

/// A function: a node's number as the variable of a literal, which may be negated.
pub(super) type Edge = Literal;

/// An input's index in the order: the weight of its bit, and then the input itself.
pub(super) type Level = (u32, Literal);

/// Why there is no diagram for now.
pub(super) enum Stop {
    Exhausted,
    TooLarge,
}

impl From<Exhausted> for Stop {
    fn from(_: Exhausted) -> Self {
        Self::Exhausted
    }
}

/// A choice by one input. Its `then` edge is never negated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    level: Level,
    then: Edge,
    otherwise: Edge,
}

/// All diagrams over one order. What a spent budget interrupts is resumed from the results so far.
pub(super) struct Diagrams {
    /// The first is the constant, below every level.
    nodes: Vec<Node>,
    edges: FxHashMap<Node, Edge>,
    results: FxHashMap<[Edge; 3], Edge>,
}

impl Diagrams {
    pub(super) fn new() -> Self {
        let constant =
            Node { level: (u32::MAX, Edge::TRUE), then: Edge::TRUE, otherwise: Edge::TRUE };
        Self { nodes: vec![constant], edges: FxHashMap::default(), results: FxHashMap::default() }
    }

    pub(super) fn input(&mut self, level: Level) -> Edge {
        self.node(level, Edge::TRUE, Edge::FALSE)
    }

    /// `condition ? then : otherwise`. It recurses once for each input, and the caller keeps those few.
    pub(super) fn ite(
        &mut self,
        condition: Edge,
        then: Edge,
        otherwise: Edge,
        budget: &Budget,
    ) -> Result<Edge, Stop> {
        let given = |edge: Edge, holds| match edge.variable() == condition.variable() {
            true => Edge::constant((edge == condition) == holds),
            false => edge,
        };
        let (then, otherwise) = match condition {
            Edge::TRUE => return Ok(then),
            Edge::FALSE => return Ok(otherwise),
            _ => (given(then, true), given(otherwise, false)),
        };
        let operands = [condition, then, otherwise];
        if then == otherwise {
            return Ok(then);
        } else if !condition.is_positive() {
            return self.ite(!condition, otherwise, then, budget);
        } else if !then.is_positive() {
            return self.ite(condition, !then, !otherwise, budget).map(|edge| !edge);
        } else if (then, otherwise) == (Edge::TRUE, Edge::FALSE) {
            return Ok(condition);
        } else if let Some(&known) = self.results.get(&operands) {
            return Ok(known);
        } else if self.results.len() >= MAX_RESULT_COUNT {
            return Err(Stop::TooLarge);
        }
        budget.consume_steps(STEPS_PER_CHOICE)?;
        let [a, b, c] = operands.map(|edge| self.nodes[edge.variable()].level);
        let (level, mut branches) = (a.min(b).min(c), [Edge::TRUE; 2]);
        for (branch, holds) in branches.iter_mut().zip([true, false]) {
            let [condition, then, otherwise] = operands.map(|edge| self.given(edge, level, holds));
            *branch = self.ite(condition, then, otherwise, budget)?;
        }
        let result = self.node(level, branches[0], branches[1]);
        self.results.insert(operands, result);
        Ok(result)
    }

    /// Values of some inputs that make a function true, unless it is false. Clear bits come first.
    pub(super) fn solution(&self, mut edge: Edge) -> Option<Vec<Literal>> {
        let mut inputs = Vec::new();
        while edge.variable() != 0 {
            let level = self.nodes[edge.variable()].level;
            let holds = self.given(edge, level, false) == Edge::FALSE;
            inputs.push(level.1.with_sign(holds));
            edge = self.given(edge, level, holds);
        }
        (edge == Edge::TRUE).then_some(inputs)
    }

    /// A function once the input at its top level, or above it, has a value.
    fn given(&self, edge: Edge, level: Level, holds: bool) -> Edge {
        match self.nodes[edge.variable()] {
            node if node.level != level => edge,
            node => if holds { node.then } else { node.otherwise }.with_sign(edge.is_positive()),
        }
    }

    fn node(&mut self, level: Level, then: Edge, otherwise: Edge) -> Edge {
        if then == otherwise {
            return then;
        }
        let keep = then.is_positive();
        let node = Node { level, then: then.with_sign(keep), otherwise: otherwise.with_sign(keep) };
        let edge = self.edges.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Edge::positive(self.nodes.len() - 1)
        });
        edge.with_sign(keep)
    }
}
