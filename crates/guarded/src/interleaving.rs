//! The diff of two graphs, as one order on the nodes of both.
//!
//! The correlating program sweeps through that order, and runs each node whose version is there.
//! Counterparts share a position and run together; a pair of counterpart statements is a correlation point.
//! Invariants: positions rise along each graph, and loops are counterparts as wholes, head with head and
//! latch with latch, so two loops that iterate equally often stay in step.

use std::ops::Range;

use lockstep_alignment::align;
use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{Id, Side, Sides, Table};

use crate::graph::{Graph, NodeId};
use crate::shape::Shape;

/// Pairing two loops is worth more than pairing any run of statements around them.
const LOOP_WEIGHT: u32 = 1 << 16;
/// The correlating program of two graphs.
pub struct Interleaving {
    positions: Sides<Table<NodeId, u32>>,
    order: Vec<Sides<Option<NodeId>>>,
}

impl Interleaving {
    /// Diffs two graphs.
    pub fn new(graphs: Sides<&Graph<'_>>, budget: &Budget<'_>) -> Result<Self, Exhausted> {
        let shapes =
            graphs.map(|graph| graph.nodes.ids().map(|id| Shape::from_node(graph, id)).collect());
        budget.consume_steps(10 * (graphs.old.nodes.len() + graphs.new.nodes.len()) as u64)?;
        let mut diff = Diff { graphs, shapes, budget, counterparts: Vec::new() };
        diff.pair_ranges(graphs.map(|graph| 0..graph.nodes.len()))?;
        diff.counterparts.sort();

        let mut this = Self { positions: Sides::default(), order: Vec::new() };
        for counterparts in diff.counterparts {
            this.add_unpaired(counterparts);
            this.add(counterparts.map(|index| Some(NodeId::new(index))));
        }
        this.add_unpaired(graphs.map(|graph| graph.nodes.len()));
        Ok(this)
    }

    /// The nodes in the order of the sweep, each with its counterpart if it has one.
    pub fn order(&self) -> &[Sides<Option<NodeId>>] {
        &self.order
    }

    /// Where a node stands in the [`order`](Self::order).
    pub fn position(&self, side: Side, node: NodeId) -> u32 {
        self.positions[side][node]
    }

    /// The other version's node that runs together with this one.
    pub fn counterpart(&self, side: Side, node: NodeId) -> Option<NodeId> {
        self.order[self.position(side, node) as usize][side.other()]
    }

    /// Which versions run next from these nodes. A version that has ended has none.
    pub fn movers(&self, at: Sides<Option<NodeId>>) -> Sides<bool> {
        let position = |side| at[side].map_or(u32::MAX, |node| self.position(side, node));
        Sides::from_fn(|side| at[side].is_some() && position(side) <= position(side.other()))
    }

    fn add_unpaired(&mut self, until: Sides<usize>) {
        for side in Side::BOTH {
            for index in self.positions[side].len()..until[side] {
                self.add(Sides::from_fn(|other| (other == side).then(|| NodeId::new(index))));
            }
        }
    }

    fn add(&mut self, nodes: Sides<Option<NodeId>>) {
        for side in Side::BOTH.into_iter().filter(|&side| nodes[side].is_some()) {
            self.positions[side].push(self.order.len() as u32);
        }
        self.order.push(nodes);
    }
}

struct Diff<'a, 'p> {
    graphs: Sides<&'a Graph<'p>>,
    shapes: Sides<Vec<Shape>>,
    budget: &'a Budget<'a>,
    counterparts: Vec<Sides<usize>>,
}

/// A node, or a whole loop, with the shapes of its nodes sorted.
struct Item {
    nodes: Range<usize>,
    shapes: Vec<Shape>,
}

impl Item {
    fn is_loop(&self) -> bool {
        self.nodes.len() > 1
    }
}

impl lockstep_alignment::Item for Item {
    fn is_identical(&self, other: &Self) -> bool {
        self.shapes == other.shapes
    }

    fn get_size(&self) -> usize {
        self.shapes.len()
    }

    fn score_similarity(&self, other: &Self) -> u64 {
        u64::from(match (self.is_loop(), other.is_loop()) {
            (false, false) => self.shapes[0].similarity_score(other.shapes[0]),
            (true, true) => {
                let common =
                    self.shapes.iter().filter(|shape| other.shapes.binary_search(shape).is_ok());
                LOOP_WEIGHT + Shape::IDENTICAL * common.count() as u32
            }
            _ => 0,
        })
    }
}

impl Diff<'_, '_> {
    fn pair_ranges(&mut self, ranges: Sides<Range<usize>>) -> Result<(), Exhausted> {
        let items = Sides::from_fn(|side| self.items(side, ranges[side].clone()));
        for (old, new) in align(&items.old, &items.new, self.budget)? {
            self.pair(&items.old[old], &items.new[new])?;
        }
        Ok(())
    }

    fn items(&self, side: Side, Range { mut start, end }: Range<usize>) -> Vec<Item> {
        let mut items = Vec::new();
        while start < end {
            let cycle = self.graphs[side].nodes[NodeId::new(start)].cycle;
            let nodes = start..cycle.map_or(start, |cycle| cycle.latch.index()) + 1;
            let mut shapes = self.shapes[side][nodes.clone()].to_vec();
            shapes.sort();
            start = nodes.end;
            items.push(Item { nodes, shapes });
        }
        items
    }

    fn pair(&mut self, old: &Item, new: &Item) -> Result<(), Exhausted> {
        let items = Sides { old, new };
        self.counterparts.push(items.map(|item| item.nodes.start));
        if old.is_loop() {
            self.counterparts.push(items.map(|item| item.nodes.end - 1));
            self.pair_ranges(items.map(|item| item.nodes.start + 1..item.nodes.end - 1))?;
        }
        Ok(())
    }
}
