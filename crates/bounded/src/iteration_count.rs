//! Measures a bound that a real run is within. It may be higher than needed, and is never lower.

use std::collections::BTreeMap;

use lockstep_interpreter::{ObservedEvents, Observer, State};
use lockstep_ir::flow::{LoopId, Loops};
use lockstep_ir::{FunctionId, Op, Pair, Side, Sides};

/// An observer of both runs on one input.
pub struct IterationCounter<'p> {
    pair: &'p Pair,
    loops: Sides<BTreeMap<FunctionId, Loops>>,
    stacks: Sides<Vec<Frame>>,
    bound: u32,
}

struct Frame {
    function: FunctionId,
    /// The iterations so far of each loop that the frame is in.
    iteration_counts: BTreeMap<LoopId, u32>,
}

impl<'p> IterationCounter<'p> {
    /// Prepares to observe the runs of `pair`.
    pub fn new(pair: &'p Pair) -> Self {
        Self { pair, loops: Sides::default(), stacks: Sides::default(), bound: 0 }
    }

    /// No loop has run more consecutive iterations than this, and no recursion has gone deeper.
    pub fn get_bound(&self) -> u32 {
        self.bound
    }

    /// Makes `function` the top of the stack of `side`, with `depth` frames below it.
    fn update_stack(&mut self, side: Side, function: FunctionId, depth: usize) {
        let stack = &mut self.stacks[side];
        stack.truncate(depth + 1);
        if stack.get(depth).is_some_and(|frame| frame.function == function) {
            return;
        }
        stack.truncate(depth);
        stack.resize_with(depth + 1, || Frame { function, iteration_counts: BTreeMap::new() });
        // A recursion is as deep as the frames from the first call of its function.
        let first_index =
            stack.iter().position(|frame| frame.function == function).unwrap_or(depth);
        self.bound = self.bound.max((depth + 1 - first_index) as u32);
    }
}

impl Observer for IterationCounter<'_> {
    fn watches(&self) -> ObservedEvents {
        ObservedEvents::Statements
    }

    fn statement(&mut self, state: &State<'_>) {
        let (side, function) =
            (state.side, &self.pair.programs[state.side].functions[state.function]);
        self.update_stack(side, state.function, state.depth);
        let loops = self.loops[side].entry(state.function).or_insert_with(|| Loops::of(function));
        let counts = &mut self.stacks[side][state.depth].iteration_counts;
        for (id, cycle) in loops.loops.iter() {
            if !cycle.blocks.contains(&state.block) {
                counts.remove(&id);
                continue;
            }
            // Without a statement at its head, every statement of a loop counts as an iteration.
            let head = &function.blocks[cycle.head].instructions;
            let first_index = head.iter().position(|instruction| instruction.op == Op::Statement);
            if first_index.is_none_or(|index| (cycle.head, index) == (state.block, state.index)) {
                let count = counts.entry(id).or_default();
                *count += 1;
                self.bound = self.bound.max(*count);
            }
        }
    }
}
