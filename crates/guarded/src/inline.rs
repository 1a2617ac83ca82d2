//! Builds a [`Graph`]: orders a function's blocks by its loops, cuts them at statements, and inlines
//! its calls.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use lockstep_ir::flow::{self, LoopId, Loops, Part};
use lockstep_ir::{
    BlockId, Callee, Exit, Expr, Function, FunctionId, Id, Instruction, Location, Op, Origin,
    Program, Table, VariableId,
};

use crate::graph::{Cycle, Frame, FrameId, Graph, Next, Node, NodeId, Statement};
use lockstep_ir::is_counted;

/// How deep loops and inlined calls may nest, which bounds the recursion here and in the diff.
const MAX_NESTING: usize = 128;

/// What a [`Graph`] is made from.
#[derive(Clone, Copy)]
pub struct Root<'a> {
    /// The function.
    pub function: FunctionId,
    /// A function with the same parameters that runs first, and drops inputs.
    pub assumption: Option<FunctionId>,
    /// The functions whose calls stay calls. Every recursive one must be among them.
    pub non_inlined: &'a BTreeSet<FunctionId>,
    /// The most nodes that the graph may have.
    pub limit: usize,
}

/// Inlining gives too many nodes, or nests too deep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl<'p> Graph<'p> {
    /// Converts a function into guarded commands.
    pub fn new(program: &'p Program, root: Root<'_>) -> Result<Self, TooLarge> {
        let graph = Self {
            program,
            frames: Table::default(),
            nodes: Table::default(),
            body: NodeId::new(0),
        };
        let location = program.functions[root.function].location;
        let mut builder = Builder { graph, root, outlines: BTreeMap::new(), nesting: 0, location };
        let frame = builder.push_frame(root.function, None, false);
        if let Some(assumption) = root.assumption {
            let arguments: BTreeSet<_> = program.functions[root.function].variables.ids().collect();
            let node = builder.push_node(frame, &[], arguments.into_iter().collect())?;
            builder.graph.nodes[node].next = Next::Assume(builder.next_id());
            let inner = builder.push_frame(assumption, Some(frame), true);
            builder.add_function(inner, None)?;
            builder.graph.frames[inner].resumes_at = Some(builder.next_id());
        }
        builder.graph.body = builder.next_id();
        builder.add_function(frame, None)?;
        Ok(builder.graph)
    }
}

struct Builder<'p, 'a> {
    graph: Graph<'p>,
    root: Root<'a>,
    outlines: BTreeMap<FunctionId, Rc<Outline>>,
    nesting: usize,
    /// The user's statement that was seen last.
    location: Location,
}

/// What all inlined copies of a function share.
struct Outline {
    loops: Loops,
    counted: Table<LoopId, bool>,
    pieces: Table<BlockId, Vec<Piece>>,
}

/// The instructions of a block that become one node.
struct Piece {
    range: Range<usize>,
    live: Rc<[VariableId]>,
}

/// The nodes of one frame, while its edges are not yet known.
#[derive(Default)]
struct Placement {
    /// The first and the last node of each block.
    blocks: BTreeMap<BlockId, (NodeId, NodeId)>,
    /// The loop and the latch of each head.
    latches: BTreeMap<BlockId, (LoopId, NodeId)>,
}

impl<'p> Builder<'p, '_> {
    fn add_function(&mut self, frame: FrameId, result: Option<VariableId>) -> Result<(), TooLarge> {
        let Frame { id, function, .. } = self.graph.frames[frame];
        let (program, non_inlined) = (self.graph.program, self.root.non_inlined);
        let outline = self.outlines.entry(id);
        let outline =
            outline.or_insert_with(|| Outline::new(program, function, non_inlined).into()).clone();
        let mut placement = Placement::default();
        self.add_parts(frame, &outline, &outline.loops.top, &mut placement)?;
        for (&block, &(_, last)) in &placement.blocks {
            let target = |to: BlockId| match placement.latches.get(&to) {
                Some(&(id, latch)) if outline.loops.loops[id].blocks.contains(&block) => latch,
                _ => placement.blocks[&to].0,
            };
            self.graph.nodes[last].next = match &function.blocks[block].exit {
                Exit::Jump(to) => Next::Jump(target(*to)),
                Exit::Branch(test, yes, no) => Next::Branch(test, target(*yes), target(*no)),
                Exit::Return(value) => Next::Return(value.as_ref(), result),
                Exit::Terminate(status) => Next::Terminate(status),
                Exit::Fault(fault) => Next::Fault(*fault),
            };
        }
        Ok(())
    }

    fn add_parts(
        &mut self,
        frame: FrameId,
        outline: &Outline,
        parts: &[Part],
        placement: &mut Placement,
    ) -> Result<(), TooLarge> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(TooLarge);
        }
        for &part in parts {
            let first = self.next_id();
            match part {
                Part::Block(block) => {
                    let last = self.add_block(frame, block, &outline.pieces[block])?;
                    placement.blocks.insert(block, (first, last));
                }
                Part::Loop(id) => {
                    let cycle = &outline.loops.loops[id];
                    self.add_parts(frame, outline, &cycle.body, placement)?;
                    let latch = self.push_node(frame, &[], self.graph.nodes[first].live.clone())?;
                    let nodes = &mut self.graph.nodes;
                    nodes[latch].next = Next::Repeat(first);
                    nodes[first].cycle = Some(Cycle { latch, is_counted: outline.counted[id] });
                    placement.latches.insert(cycle.head, (id, latch));
                }
            }
        }
        self.nesting -= 1;
        Ok(())
    }

    /// Adds a block's nodes and the calls between them, and returns the last node.
    fn add_block(
        &mut self,
        frame: FrameId,
        block: BlockId,
        pieces: &[Piece],
    ) -> Result<NodeId, TooLarge> {
        let function = self.graph.frames[frame].function;
        let mut last = self.next_id();
        for piece in pieces {
            let all = &function.blocks[block].instructions[piece.range.clone()];
            let statement =
                all.first().filter(|instruction| instruction.op == Op::Statement).map(|marker| {
                    Statement { block, index: piece.range.start, location: marker.location }
                });
            if let Some(statement) = statement.filter(|_| function.origin == Origin::Source) {
                self.location = statement.location;
            }
            let call =
                all.last().and_then(|instruction| inlined_call(instruction, self.root.non_inlined));
            let own =
                &all[usize::from(statement.is_some())..all.len() - usize::from(call.is_some())];
            last = self.push_node(frame, own, piece.live.clone())?;
            self.graph.nodes[last].statement = statement;
            if let Some((callee, arguments, result)) = call {
                self.graph.nodes[last].next = Next::Enter(self.next_id(), arguments);
                let inner = self.push_frame(callee, Some(frame), false);
                let location = self.location;
                self.add_function(inner, result)?;
                self.location = location;
                self.graph.frames[inner].resumes_at = Some(self.next_id());
            }
        }
        Ok(last)
    }

    fn push_frame(&mut self, id: FunctionId, caller: Option<FrameId>, is_assumed: bool) -> FrameId {
        let caller = caller.map(|caller| &self.graph.frames[caller]);
        let frame = Frame {
            id,
            function: &self.graph.program.functions[id],
            resumes_at: None,
            depth: caller.map_or(0, |frame| frame.depth + 1),
            is_assumed: is_assumed || caller.is_some_and(|frame| frame.is_assumed),
            first_variable: caller
                .map_or(0, |frame| frame.first_variable + frame.function.variables.len()),
            first_local: caller.map_or(0, |frame| frame.first_local + frame.function.locals.len()),
        };
        self.graph.frames.push(frame)
    }

    /// Adds a node that decreases through to the one after it.
    fn push_node(
        &mut self,
        frame: FrameId,
        instructions: &'p [Instruction],
        live: Rc<[VariableId]>,
    ) -> Result<NodeId, TooLarge> {
        if self.graph.nodes.len() >= self.root.limit {
            return Err(TooLarge);
        }
        let next = Next::Jump(NodeId::new(self.graph.nodes.len() + 1));
        let location = self.location;
        let node = Node { frame, instructions, next, statement: None, location, live, cycle: None };
        Ok(self.graph.nodes.push(node))
    }

    fn next_id(&self) -> NodeId {
        NodeId::new(self.graph.nodes.len())
    }
}

impl Outline {
    fn new(program: &Program, function: &Function, non_inlined: &BTreeSet<FunctionId>) -> Self {
        let loops = Loops::of(function);
        let counted = loops.loops.map(|cycle| is_counted(program, function, cycle));
        let live_at_start = flow::live_variables(function);
        let pieces = function.blocks.map(|block| {
            let mut live: BTreeSet<VariableId> =
                block.exit.successors().flat_map(|next| &live_at_start[next]).copied().collect();
            if let Some(operand) = block.exit.operand() {
                operand.for_each_variable(&mut |variable| live.extend([variable]));
            }
            let instructions = &block.instructions;
            let (mut pieces, mut end) = (Vec::new(), instructions.len());
            for start in (0..=instructions.len()).rev() {
                let op = instructions.get(start).map(|instruction| &instruction.op);
                if let Some(variable) = op.and_then(Op::assigned) {
                    live.remove(&variable);
                }
                for operand in op.into_iter().flat_map(Op::operands) {
                    operand.for_each_variable(&mut |variable| live.extend([variable]));
                }
                if start == 0
                    || op == Some(&Op::Statement)
                    || inlined_call(&instructions[start - 1], non_inlined).is_some()
                {
                    pieces.push(Piece { range: start..end, live: live.iter().copied().collect() });
                    end = start;
                }
            }
            pieces.reverse();
            pieces
        });
        Self { loops, counted, pieces }
    }
}

/// The callee, the arguments and the receiver of a call that is to be inlined.
fn inlined_call<'p>(
    instruction: &'p Instruction,
    non_inlined: &BTreeSet<FunctionId>,
) -> Option<(FunctionId, &'p [Expr], Option<VariableId>)> {
    match &instruction.op {
        Op::Call { callee: Callee::Defined(id), arguments, result }
            if !non_inlined.contains(id) =>
        {
            Some((*id, arguments, *result))
        }
        _ => None,
    }
}
