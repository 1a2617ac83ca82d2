//! A function's control flow at the level of single instructions, with its post-dominators.

use std::collections::BTreeSet;

use lockstep_ir::{BlockId, Exit, Function, Instruction, Location, Op, Table};

/// An instruction of a block, or its exit if `index` is the number of its instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node {
    pub(super) block: BlockId,
    pub(super) index: usize,
}

/// The control flow of one function.
pub(super) struct Graph<'p> {
    pub(super) function: &'p Function,
    /// The immediate post-dominator of each block on the paths to the last `return`, which is its
    /// own. `None` for a block that has no such path, as in an early return.
    post_dominators: Table<BlockId, Option<BlockId>>,
}

impl Node {
    pub(super) fn from_block(block: BlockId) -> Self {
        Self { block, index: 0 }
    }

    pub(super) fn get_next(self) -> Self {
        Self { index: self.index + 1, ..self }
    }
}

impl<'p> Graph<'p> {
    pub(super) fn new(function: &'p Function) -> Self {
        Self { function, post_dominators: compute_post_dominators(function) }
    }

    pub(super) fn get_instruction(&self, node: Node) -> Option<&'p Instruction> {
        self.function.blocks[node.block].instructions.get(node.index)
    }

    /// The exit of its block, if `node` is that.
    pub(super) fn get_exit(&self, node: Node) -> Option<&'p Exit> {
        self.get_instruction(node).is_none().then(|| &self.function.blocks[node.block].exit)
    }

    /// The location of the statement that starts at `node`, if one does.
    pub(super) fn get_statement(&self, node: Node) -> Option<Location> {
        let instruction = self.get_instruction(node)?;
        (instruction.op == Op::Statement).then_some(instruction.location)
    }

    /// Whether every path from `node` leaves the function early.
    pub(super) fn is_early_exit(&self, node: Node) -> bool {
        self.post_dominators[node.block].is_none()
    }

    /// The nearest node that every path from `node` passes, early exits aside.
    pub(super) fn get_post_dominator(&self, node: Node) -> Option<Node> {
        match self.get_exit(node) {
            None => Some(node.get_next()),
            Some(Exit::Jump(next)) => Some(Node::from_block(*next)),
            Some(Exit::Branch(..)) => self.post_dominators[node.block].map(Node::from_block),
            Some(Exit::Return(_) | Exit::Terminate(_) | Exit::Fault(_)) => None,
        }
    }

    /// The nodes that can run from `start` on, before control first arrives at `stop`.
    pub(super) fn collect_region(&self, start: Node, stop: Option<Node>) -> BTreeSet<Node> {
        let (mut region, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(node) = pending.pop() {
            if Some(node) != stop && region.insert(node) {
                match self.get_exit(node) {
                    None => pending.push(node.get_next()),
                    Some(exit) => pending.extend(exit.successors().map(Node::from_block)),
                }
            }
        }
        region
    }

    /// Whether control can cycle within `region`.
    pub(super) fn has_cycle(&self, region: &BTreeSet<Node>) -> bool {
        let is_inside = |node: &Node| node.index == 0 && region.contains(node);
        let blocks: Vec<_> = region.iter().copied().filter(is_inside).collect();
        let list_successors = |node: Node| -> Vec<_> {
            let block = &self.function.blocks[node.block];
            let has_exit = region.contains(&Node { index: block.instructions.len(), ..node });
            block.exit.successors().map(Node::from_block).filter(|_| has_exit).collect()
        };
        let components = lockstep_ir::flow::strong_components(&blocks, list_successors);
        components
            .iter()
            .any(|nodes| nodes.len() > 1 || list_successors(nodes[0]).contains(&nodes[0]))
    }
}

/// The algorithm of Cooper, Harvey and Kennedy ("A Simple, Fast Dominance Algorithm"), on the
/// reversed graph.
fn compute_post_dominators(function: &Function) -> Table<BlockId, Option<BlockId>> {
    let blocks = &function.blocks;
    let mut dominators = blocks.map(|_| None);
    let returns = blocks.ids().filter(|&id| matches!(blocks[id].exit, Exit::Return(_)));
    let Some(root) = returns.max_by_key(|&id| blocks[id].exit_location) else { return dominators };
    let mut predecessors = blocks.map(|_| Vec::new());
    for (id, block) in blocks.iter() {
        block.exit.successors().for_each(|successor| predecessors[successor].push(id));
    }
    let (mut postorder, mut numbers) = (Vec::new(), blocks.map(|_| 0));
    let (mut stack, mut visited) = (vec![root], BTreeSet::from([root]));
    while let Some(&id) = stack.last() {
        match predecessors[id].pop() {
            Some(predecessor) => stack.extend(visited.insert(predecessor).then_some(predecessor)),
            None => {
                numbers[id] = postorder.len();
                postorder.extend(stack.pop());
            }
        }
    }
    dominators[root] = Some(root);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &id in postorder.iter().rev().skip(1) {
            let successors = blocks[id].exit.successors();
            let known = successors.filter(|&successor| dominators[successor].is_some());
            let common = known.reduce(|mut first, mut second| {
                while first != second {
                    let lower =
                        if numbers[first] < numbers[second] { &mut first } else { &mut second };
                    *lower = dominators[*lower].unwrap_or(root);
                }
                first
            });
            has_changed |= std::mem::replace(&mut dominators[id], common) != common;
        }
    }
    dominators
}
