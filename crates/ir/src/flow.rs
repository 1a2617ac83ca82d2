//! The structure of a control-flow graph: its loops, and the variables that are live.
//!
//! Loops are Bourdoncle's hierarchy of strongly connected components ("Efficient chaotic iteration
//! strategies with widenings", 1993), so `goto` needs no special case. Nothing here recurses.

use std::collections::{BTreeMap, BTreeSet};

use crate::{BlockId, Function, Id, Table, VariableId};

crate::ids! {
    /// A loop of a function.
    pub LoopId;
}

/// The blocks of a function, ordered and nested into loops.
#[derive(Clone, Debug)]
pub struct Loops {
    /// The whole function. Every edge between two of these parts goes forward.
    pub top: Vec<Part>,
    /// Every loop, outer ones before those inside them.
    pub loops: Table<LoopId, Loop>,
}

/// A block that is in no deeper loop, or a whole loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A block.
    Block(BlockId),
    /// A loop.
    Loop(LoopId),
}

/// Blocks that can all reach each other. A `goto` may enter it elsewhere than at its head.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The block where each iteration starts.
    pub head: BlockId,
    /// One iteration, from the head on. Every edge between two parts goes forward, or to the head.
    pub body: Vec<Part>,
    /// All its blocks, those of inner loops included.
    pub blocks: BTreeSet<BlockId>,
}

impl Loops {
    /// Finds the loops of a readable function.
    pub fn of(function: &Function) -> Self {
        let mut loops = Table::default();
        let all: Vec<_> = function.blocks.ids().collect();
        let top = split(function, &all, &mut loops);
        let mut next = 0;
        while next < loops.len() {
            let id = LoopId::new(next);
            let head = loops[id].head;
            let rest = loops[id].blocks.iter().copied().filter(|&block| block != head);
            let blocks: Vec<_> = [head].into_iter().chain(rest).collect();
            loops[id].body = split(function, &blocks, &mut loops);
            next += 1;
        }
        Self { top, loops }
    }
}

/// Orders `blocks` as if no edge entered the first, and adds the loops among them to `loops`.
fn split(function: &Function, blocks: &[BlockId], loops: &mut Table<LoopId, Loop>) -> Vec<Part> {
    let successors = |block: BlockId| -> Vec<_> {
        // Reversed, so that the `then` side of a branch comes first in the final order.
        function.blocks[block].exit.successors().rev().filter(|&next| next != blocks[0]).collect()
    };
    let components = strong_components(blocks, successors);
    let parts = components.into_iter().rev().map(|component| match component[..] {
        [block] if !successors(block).contains(&block) => Part::Block(block),
        _ => {
            let head = component[0];
            Part::Loop(loops.push(Loop {
                head,
                body: vec![],
                blocks: component.into_iter().collect(),
            }))
        }
    });
    parts.collect()
}

/// Whether control can come back to a block.
pub fn has_cycle(function: &Function) -> bool {
    let all: Vec<_> = function.blocks.ids().collect();
    let mut loops = Table::default();
    split(function, &all, &mut loops);
    !loops.is_empty()
}

/// The variables that are live at the start of each block: read later, before any write.
pub fn live_variables(function: &Function) -> Table<BlockId, BTreeSet<VariableId>> {
    let mut live = function.blocks.map(|_| BTreeSet::new());
    let mut predecessors = function.blocks.map(|_| Vec::new());
    for (id, block) in function.blocks.iter() {
        block.exit.successors().for_each(|next| predecessors[next].push(id));
    }
    let mut pending: BTreeSet<_> = function.blocks.ids().collect();
    while let Some(id) = pending.pop_last() {
        let block = &function.blocks[id];
        let mut now: BTreeSet<VariableId> =
            block.exit.successors().flat_map(|next| &live[next]).copied().collect();
        if let Some(operand) = block.exit.operand() {
            operand.for_each_variable(&mut |variable| now.extend([variable]));
        }
        for instruction in block.instructions.iter().rev() {
            if let Some(variable) = instruction.op.assigned() {
                now.remove(&variable);
            }
            for operand in instruction.op.operands() {
                operand.for_each_variable(&mut |variable| now.extend([variable]));
            }
        }
        if now != live[id] {
            live[id] = now;
            pending.extend(&predecessors[id]);
        }
    }
    live
}

/// Tarjan's strongly connected components of the graph on `nodes`; edges that leave it are
/// ignored. Each component comes after those that it reaches, and starts with the node that a
/// search from the first of `nodes` met first.
pub fn strong_components<N: Copy + Ord>(
    nodes: &[N],
    successors: impl Fn(N) -> Vec<N>,
) -> Vec<Vec<N>> {
    #[derive(Clone, Copy)]
    enum Mark {
        New,
        /// On the stack, at this height.
        Open(usize),
        Done,
    }
    let mut marks: BTreeMap<N, Mark> = nodes.iter().map(|&node| (node, Mark::New)).collect();
    let (mut components, mut stack) = (Vec::new(), Vec::new());
    // Each frame holds a node's height, the lowest height that it reaches, and its other edges.
    let mut frames: Vec<(usize, usize, std::vec::IntoIter<N>)> = Vec::new();
    let mut roots = nodes.iter().copied();
    loop {
        let next = match frames.last_mut() {
            Some((.., edges)) => edges.next(),
            None => roots.next(),
        };
        let reached = if let Some(node) = next {
            match marks.get(&node) {
                Some(Mark::New) => {
                    marks.insert(node, Mark::Open(stack.len()));
                    frames.push((stack.len(), stack.len(), successors(node).into_iter()));
                    stack.push(node);
                    continue;
                }
                Some(&Mark::Open(height)) => height,
                Some(Mark::Done) | None => continue,
            }
        } else if let Some((height, lowest, _)) = frames.pop() {
            if lowest == height {
                let component = stack.split_off(height);
                marks.extend(component.iter().map(|&node| (node, Mark::Done)));
                components.push(component);
            }
            lowest
        } else {
            return components;
        };
        if let Some((_, lowest, _)) = frames.last_mut() {
            *lowest = reached.min(*lowest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::strong_components;

    #[test]
    fn components_come_after_those_that_they_reach() {
        let edges = [(0, 1), (1, 2), (2, 1), (2, 3), (3, 4), (4, 3), (4, 9), (5, 0)];
        let successors =
            |from| edges.iter().filter(|edge| edge.0 == from).map(|edge| edge.1).collect();
        let components = strong_components(&[0, 1, 2, 3, 4, 5], successors);
        assert_eq!(components, [vec![3, 4], vec![1, 2], vec![0], vec![5]]);
    }

    #[test]
    fn a_long_cycle_needs_no_stack() {
        let nodes: Vec<u32> = (0..100_000).collect();
        assert_eq!(strong_components(&nodes, |node| vec![(node + 1) % 100_000]), [nodes]);
    }
}
