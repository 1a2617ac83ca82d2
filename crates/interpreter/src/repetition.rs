//! Proves that a run never ends, by finding a state that it comes back to.
//!
//! The search is Brent's ("An improved Monte Carlo factorization algorithm", 1980): keep one state,
//! compare every later one with it, and move it forward at doubling intervals. If a call gets from
//! a state to the same state without returning, it does so for ever. The trace is no part of a
//! state, nor is a variable that cannot affect the way round. Objects made since the kept state are
//! not either: nothing that is as it was then can point at them.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::flow::{self, Loop, Loops};
use lockstep_ir::{
    BlockId, Expr, Function, FunctionId, IntOp, Location, Op, OverflowBehavior, VariableId,
};

use crate::code::Checkpoint;
use crate::memory::Memory;
use crate::value::Value;

/// Most runs are over before this many checkpoints, and never record a state.
const FIRST_INTERVAL: u64 = 8;
/// How often in one interval the kept state is replaced because its call has returned.
const REPLACEMENTS: u32 = 32;

/// The search for a repeated state in one call of the entry.
#[derive(Default)]
pub(crate) struct Repetition {
    visits: u64,
    recorded: Option<Position>,
    /// Whether the call that the kept state belongs to has returned.
    returned: bool,
    replacements: u32,
    registers: Vec<Value>,
    /// The outermost loop that the kept call has been round since, as its rank and instruction.
    outermost: (Option<u32>, usize),
}

/// The part of a state that is neither registers nor memory.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(crate) function: FunctionId,
    pub(crate) instruction: usize,
    pub(crate) depth: usize,
    /// How many of the input's external results have been used up.
    pub(crate) used_result_indices: usize,
    /// The size of the trace, which is no part of the state.
    pub(crate) trace_size: usize,
}

impl Repetition {
    pub(crate) fn restart(&mut self) {
        (self.visits, self.recorded) = (0, None);
    }

    /// If this state was seen before, gives the checkpoint of the loop or function that repeats.
    #[inline]
    pub(crate) fn visit(
        &mut self,
        now: Position,
        checkpoint: &Checkpoint,
        frame: &[Value],
        memory: &mut Memory,
    ) -> Option<usize> {
        self.visits += 1;
        let deciding = || checkpoint.deciding.iter().map(|&register| frame[register as usize]);
        let mut should_record =
            self.visits >= FIRST_INTERVAL && self.visits & (self.visits - 1) == 0;
        if should_record {
            self.replacements = REPLACEMENTS;
        }
        match self.recorded {
            Some(recorded) if !self.returned => {
                let in_recorded_call = now.depth == recorded.depth;
                if in_recorded_call {
                    self.outermost = self.outermost.min((checkpoint.loop_rank, now.instruction));
                }
                // A loop's deciding registers are only enough within one call.
                if (now.instruction, now.function) == (recorded.instruction, recorded.function)
                    && (in_recorded_call || checkpoint.loop_rank.is_none())
                    && now.used_result_indices == recorded.used_result_indices
                    && deciding().zip(&self.registers).all(|(now, then)| now == *then)
                    && memory.is_as_marked()
                {
                    return Some(self.outermost.1);
                }
            }
            Some(recorded) if now.depth <= recorded.depth && self.replacements > 0 => {
                self.replacements -= 1;
                should_record = true;
            }
            _ => {}
        }
        if should_record {
            (self.recorded, self.returned) = (Some(now), false);
            self.outermost = (checkpoint.loop_rank, now.instruction);
            self.registers.clear();
            self.registers.extend(deciding());
            memory.mark();
        }
        None
    }

    /// Whether the trace has not grown between the recorded state and `now`.
    pub(crate) fn is_silent(&self, now: Position) -> bool {
        self.recorded.is_some_and(|recorded| recorded.trace_size == now.trace_size)
    }

    /// Notes that the call at this depth returns.
    #[inline]
    pub(crate) fn leave(&mut self, depth: usize) {
        self.returned |= matches!(self.recorded, Some(recorded) if recorded.depth == depth);
    }
}

/// A block that every way round some loop passes through.
pub(crate) struct LoopHead {
    /// Less for a loop than for those inside it.
    pub(crate) rank: u32,
    pub(crate) location: Location,
    pub(crate) deciding: Vec<VariableId>,
}

pub(crate) fn loop_heads(function: &Function) -> BTreeMap<BlockId, LoopHead> {
    let mut heads = BTreeMap::new();
    if function.blocks.iter().all(|(id, block)| block.exit.successors().all(|next| next > id)) {
        return heads;
    }
    let (loops, live) = (Loops::of(function), flow::live_variables(function));
    let mut nests: Vec<(&Loop, BTreeSet<VariableId>)> = Vec::new();
    for (rank, inner) in (0..).zip(loops.loops.values()) {
        // Between two visits of a head, control stays within the outermost loop around it.
        let nest = nests.iter().position(|(outer, _)| outer.blocks.contains(&inner.head));
        let nest = nest.unwrap_or_else(|| {
            nests.push((inner, deciding_variables(function, inner)));
            nests.len() - 1
        });
        let deciding = live[inner.head].intersection(&nests[nest].1).copied().collect();
        let block = &function.blocks[inner.head];
        let location = block
            .instructions
            .first()
            .map_or(block.exit_location, |instruction| instruction.location);
        heads.insert(inner.head, LoopHead { rank, location, deciding });
    }
    heads
}

/// The variables that can affect a branch, memory, a call, a fault or an overflow in a loop.
fn deciding_variables(function: &Function, within: &Loop) -> BTreeSet<VariableId> {
    let mut pending = Vec::new();
    let mut sources: BTreeMap<VariableId, Vec<VariableId>> = BTreeMap::new();
    for block in within.blocks.iter().map(|&id| &function.blocks[id]) {
        for instruction in &block.instructions {
            let reads = match &instruction.op {
                Op::Assign(target, value) if is_total(value) => sources.entry(*target).or_default(),
                _ => &mut pending,
            };
            for operand in instruction.op.operands() {
                operand.for_each_variable(&mut |variable| reads.push(variable));
            }
        }
        if let Some(condition) = block.exit.operand() {
            condition.for_each_variable(&mut |variable| pending.push(variable));
        }
    }
    let mut deciding = BTreeSet::new();
    while let Some(variable) = pending.pop() {
        deciding.insert(variable);
        pending.extend(sources.remove(&variable).into_iter().flatten());
    }
    deciding
}

/// Whether an expression can neither fault nor overflow.
fn is_total(expression: &Expr) -> bool {
    let harmless = match expression {
        Expr::IfSet { .. } | Expr::Load(..) | Expr::Below { .. } | Expr::Distance(..) => false,
        Expr::Arithmetic(IntOp::Divide | IntOp::Remainder, _, divisor) => {
            matches!(&**divisor, Expr::Int(divisor) if !divisor.is_zero())
        }
        Expr::Fit(_, overflow_behavior, _) | Expr::FloatToInt(overflow_behavior, _) => {
            *overflow_behavior == OverflowBehavior::Wrap
        }
        _ => true,
    };
    harmless && expression.operands().all(is_total)
}
