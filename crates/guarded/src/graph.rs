//! One version as a list of guarded commands, with its calls inlined.
//!
//! A command's guard is "this version is here". Invariant: every edge goes forward in the list, but
//! for the one from a loop's last node, its latch, to its first, its head.

use std::rc::Rc;

use lockstep_ir::{
    BlockId, Expr, Fault, Function, FunctionId, Id, Instruction, LocalId, Location, Origin,
    Program, Table, VariableId,
};

lockstep_ir::ids! {
    /// A node of a [`Graph`].
    pub NodeId;
    /// One inlined call, or the function that a [`Graph`] starts from.
    pub FrameId;
}

/// A function and all that is inlined into it.
pub struct Graph<'p> {
    /// The version that it comes from.
    pub program: &'p Program,
    /// The function itself, then the inlined calls.
    pub frames: Table<FrameId, Frame<'p>>,
    /// The commands, in order. A run starts at the first.
    pub nodes: Table<NodeId, Node<'p>>,
    /// Where the function itself starts, after its assumption.
    pub body: NodeId,
}

impl<'p> Graph<'p> {
    /// The frame of the function itself.
    pub fn root(&self) -> &Frame<'p> {
        &self.frames[FrameId::new(0)]
    }

    /// The frame in which a node runs.
    pub fn frame_of(&self, node: NodeId) -> &Frame<'p> {
        &self.frames[self.nodes[node].frame]
    }

    /// A node, then the nodes where each of its callers will go on.
    pub fn stack(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self.frame_of(node).resumes_at)
    }

    /// The nodes that can follow one.
    pub fn successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        match self.nodes[node].next {
            Next::Jump(to) | Next::Repeat(to) | Next::Enter(to, _) | Next::Assume(to) => {
                [Some(to), None]
            }
            Next::Branch(_, then, otherwise) => [Some(then), Some(otherwise)],
            Next::Return(..) => [self.frame_of(node).resumes_at, None],
            Next::Terminate(_) | Next::Fault(_) => [None, None],
        }
        .into_iter()
        .flatten()
    }

    /// The most variables that exist at once.
    pub fn variable_count(&self) -> usize {
        let ends =
            self.frames.values().map(|frame| frame.first_variable + frame.function.variables.len());
        ends.max().unwrap_or(0)
    }

    /// The most locals in memory that exist at once.
    pub fn local_count(&self) -> usize {
        let ends =
            self.frames.values().map(|frame| frame.first_local + frame.function.locals.len());
        ends.max().unwrap_or(0)
    }

    /// The statement that starts at a node, if the user wrote it.
    pub fn source_statement(&self, node: NodeId) -> Option<Statement> {
        self.nodes[node].statement.filter(|_| self.frame_of(node).function.origin == Origin::Source)
    }
}

/// One activation. Variables and locals are numbered as on a stack, so siblings share numbers.
pub struct Frame<'p> {
    /// The function that runs.
    pub id: FunctionId,
    /// Its definition.
    pub function: &'p Function,
    /// The caller's node that follows the call.
    pub resumes_at: Option<NodeId>,
    /// The number of calls below it.
    pub depth: usize,
    /// Whether it runs on behalf of the user's assumptions, so that it drops the input where other
    /// code would fault or overflow.
    pub is_assumed: bool,
    pub(crate) first_variable: usize,
    pub(crate) first_local: usize,
}

impl Frame<'_> {
    /// A variable's number on the stack.
    pub fn variable(&self, id: VariableId) -> usize {
        self.first_variable + id.index()
    }

    /// A local's number on the stack.
    pub fn local(&self, id: LocalId) -> usize {
        self.first_local + id.index()
    }
}

/// Instructions of one statement that run in order, and where to go after them.
pub struct Node<'p> {
    /// The activation in which they run.
    pub frame: FrameId,
    /// The instructions. A call among them is not inlined.
    pub instructions: &'p [Instruction],
    /// What follows them.
    pub next: Next<'p>,
    /// The statement that starts here, if one does.
    pub statement: Option<Statement>,
    /// The frame's statement that it belongs to, or in library code the statement that calls.
    pub location: Location,
    /// The frame's variables that are read from here on before they are written, in order.
    pub live: Rc<[VariableId]>,
    /// The loop that has its head here, if one does.
    pub cycle: Option<Cycle>,
}

/// An [`Op::Statement`](lockstep_ir::Op::Statement).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statement {
    /// Its block.
    pub block: BlockId,
    /// Its position among the block's instructions.
    pub index: usize,
    /// Its source.
    pub location: Location,
}

/// A loop: the nodes from its head to its latch.
#[derive(Clone, Copy, Debug)]
pub struct Cycle {
    /// The node that every iteration ends with.
    pub latch: NodeId,
    /// Whether a counter that cannot overflow bounds the number of its iterations.
    pub is_counted: bool,
}

/// How a node ends.
#[derive(Clone, Copy, Debug)]
pub enum Next<'p> {
    /// Goes forward.
    Jump(NodeId),
    /// Goes to the first node if the integer is non-zero, and otherwise to the second.
    Branch(&'p Expr, NodeId, NodeId),
    /// Goes back to the head of a loop.
    Repeat(NodeId),
    /// Starts an inlined call at this node, with these arguments.
    Enter(NodeId, &'p [Expr]),
    /// Starts the assumption at this node, with the function's own arguments.
    Assume(NodeId),
    /// Ends the frame with a value, which the caller receives in the variable, if any.
    Return(Option<&'p Expr>, Option<VariableId>),
    /// Ends the program, as `exit` does.
    Terminate(&'p Expr),
    /// Faults.
    Fault(Fault),
}
