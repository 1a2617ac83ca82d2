//! A function's control-flow graph under construction. Nothing here knows C.
//!
//! There is always a current block. After an exit it is a fresh one that nothing enters, so dead
//! code is built like any other and dropped at the end.
//!
//! Operands are evaluated from left to right, but a [`Term`] is only evaluated by the instruction
//! that finally holds it. So whoever has a term in hand while more code is built takes a [`Mark`]
//! first, and afterwards calls [`Builder::keep`], which goes back and spills the term if it must.

mod lifetime;
mod rewrite;
mod simplify;
mod unset;

use lockstep_ir::{
    Block, BlockId, Callee, Comparison, Exit, Expr, Function, Instruction, IntType, Local, LocalId,
    Location, Op, Role, Scalar, Table, Variable, VariableId,
};

use self::lifetime::Lifetimes;
pub(crate) use self::lifetime::{JumpId, RegionId};
pub(crate) use self::rewrite::{operand_mut, operands_mut, walk_mut};
pub(crate) use self::simplify::{drop_unused_temporaries, renumber};
use crate::term::Term;

/// Leaves room for all the nodes that one C operator, its conversions and a store can add.
const SPILL_DEPTH: usize = Expr::MAX_DEPTH - 12;

pub(crate) struct Builder {
    /// Where the code that is being built comes from.
    pub(crate) location: Location,
    pub(crate) locals: Table<LocalId, Local>,
    variables: Table<VariableId, Variable>,
    histories: Table<VariableId, History>,
    blocks: Table<BlockId, Draft>,
    current: BlockId,
    lifetimes: Lifetimes,
    /// Counts assignments to variables.
    clock: u32,
    unbounded: bool,
}

struct Draft {
    steps: Vec<Step>,
    exit: Exit,
    exit_location: Location,
}

enum Step {
    Do(Instruction),
    /// The variable loses its value.
    Unset(VariableId, Location),
}

#[derive(Default)]
struct History {
    /// The clock at its latest assignment.
    assigned_at: u32,
    /// For a temporary that is read once: the position directly after all its assignments.
    ready_at: Option<Position>,
    /// The variable that those assignments set instead.
    replaced_by: Option<VariableId>,
}

type Position = (BlockId, usize);

/// A moment in the building. Marks are used up in the reverse of the order in which they were made.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    position: Position,
    clock: u32,
}

impl Builder {
    pub(crate) fn new(unbounded: bool) -> Self {
        let mut blocks = Table::default();
        Self {
            location: Location::default(),
            locals: Table::default(),
            variables: Table::default(),
            histories: Table::default(),
            current: blocks.push(Draft::empty()),
            blocks,
            lifetimes: Lifetimes::new(),
            clock: 0,
            unbounded,
        }
    }

    /// Gives `function` its variables, locals and blocks.
    pub(crate) fn finish(mut self, function: &mut Function) {
        self.rename_replaced();
        let blocks = unset::add_flags(self.blocks, &mut self.variables);
        function.blocks = simplify::simplify(blocks);
        function.variables = self.variables;
        function.locals = self.locals;
        simplify::drop_unused_temporaries(function);
    }

    fn rename_replaced(&mut self) {
        for step in self.blocks.values_mut().flat_map(|block| &mut block.steps) {
            if let Step::Do(instruction) = step
                && let Some(variable) = rewrite::assigned_mut(&mut instruction.op)
            {
                while let Some(replacement) = self.histories[*variable].replaced_by {
                    *variable = replacement;
                }
            }
        }
    }

    pub(crate) fn new_variable(&mut self, name: &str, ty: Scalar, role: Role) -> VariableId {
        self.histories.push(History::default());
        self.variables.push(Variable { name: name.to_owned(), ty, role })
    }

    pub(crate) fn new_temporary(&mut self, ty: Scalar) -> VariableId {
        self.new_variable("", ty, Role::Temporary)
    }

    pub(crate) fn variable_name(&self, variable: VariableId) -> &str {
        &self.variables[variable].name
    }

    pub(crate) fn read(&self, variable: VariableId) -> Term {
        Term::read(Expr::Variable(variable), 0, self.range(self.variables[variable].ty))
    }

    pub(crate) fn load(&self, ty: Scalar, address: Term) -> Term {
        if let Scalar::Int(ty) = ty
            && ty.is_wide()
        {
            let high = self.load(
                Scalar::Int(IntType { bits: 64, ..ty }),
                address.clone().offset(Term::int(8)),
            );
            return Term::join_halves(self.load(Scalar::Int(IntType::SIZE), address), high);
        }
        let depth = address.depth();
        Term::read(Expr::Load(ty, Box::new(address.expr)), depth, self.range(ty))
    }

    fn range(&self, ty: Scalar) -> Option<IntType> {
        match ty {
            Scalar::Int(ty) if !self.unbounded || ty == IntType::BOOL => Some(ty),
            _ => None,
        }
    }

    pub(crate) fn emit(&mut self, op: Op) {
        self.emit_at(self.mark(), op);
    }

    pub(crate) fn emit_at(&mut self, mark: Mark, op: Op) {
        let (block, index) = mark.position;
        let instruction = Instruction { op, location: self.location };
        self.blocks[block].steps.insert(index, Step::Do(instruction));
    }

    pub(crate) fn assign(&mut self, variable: VariableId, value: Term) {
        self.clock += 1;
        self.histories[variable].assigned_at = self.clock;
        match value.expr {
            Expr::Variable(result)
                if self.histories[result].ready_at == Some(self.position())
                    && self.variables[result].ty == self.variables[variable].ty =>
            {
                self.histories[result].replaced_by = Some(variable);
            }
            value => self.emit(Op::Assign(variable, value)),
        }
    }

    /// The value of a temporary that every path to here has just assigned, and that nothing else
    /// reads. If it is at once assigned to a variable, those paths assign that variable instead.
    pub(crate) fn result(&mut self, temporary: VariableId) -> Term {
        self.histories[temporary].ready_at = Some(self.position());
        self.read(temporary)
    }

    /// Calls a function, for a result of the type if one is given.
    pub(crate) fn call(
        &mut self,
        callee: Callee,
        arguments: Vec<Term>,
        result: Option<Scalar>,
    ) -> Option<Term> {
        let result = result.map(|ty| self.new_temporary(ty));
        let arguments = arguments.into_iter().map(|argument| argument.expr).collect();
        self.emit(Op::Call { callee, arguments, result });
        result.map(|temporary| self.result(temporary))
    }

    pub(crate) fn unset(&mut self, variable: VariableId) {
        self.blocks[self.current].steps.push(Step::Unset(variable, self.location));
    }

    /// Evaluates a term for its faults and overflows alone.
    pub(crate) fn discard(&mut self, term: Term) {
        if !term.is_constant() {
            self.emit(Op::Evaluate(term.expr));
        }
    }

    /// Evaluates a term now, into a new temporary.
    pub(crate) fn spill(&mut self, term: Term, ty: Scalar) -> Term {
        if term.is_constant() {
            return term;
        }
        let temporary = self.new_temporary(ty);
        self.assign(temporary, term);
        self.read(temporary)
    }

    /// A term that is cheap to repeat while no variable changes.
    pub(crate) fn repeatable(&mut self, term: Term, ty: Scalar) -> Term {
        match term.expr {
            Expr::Variable(variable) => {
                self.histories[variable].ready_at = None;
                term
            }
            _ => self.spill(term, ty),
        }
    }

    /// A term that is shallow enough to be an operand.
    pub(crate) fn shallow(&mut self, term: Term, ty: Scalar) -> Term {
        if term.depth() > SPILL_DEPTH { self.spill(term, ty) } else { term }
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark { position: self.position(), clock: self.clock }
    }

    fn position(&self) -> Position {
        (self.current, self.blocks[self.current].steps.len())
    }

    /// Whether no code has been built since the mark.
    pub(crate) fn is_at(&self, mark: Mark) -> bool {
        self.position() == mark.position
    }

    /// The operations that have been built since `mark`, unless control has left its block.
    pub(crate) fn list_ops_since(&self, mark: Mark) -> Option<Vec<Op>> {
        let (block, index) = Some(mark.position).filter(|position| position.0 == self.current)?;
        let get_op = |step: &Step| {
            if let Step::Do(instruction) = step { Some(instruction.op.clone()) } else { None }
        };
        self.blocks[block].steps[index..].iter().map(get_op).collect()
    }

    /// A term for the value that `term` had at the mark.
    pub(crate) fn stabilize(&mut self, mark: Mark, term: Term, ty: Scalar) -> Term {
        if self.is_at(mark) || self.is_stable(&term.expr, mark) {
            return term;
        }
        let temporary = self.new_temporary(ty);
        self.emit_at(mark, Op::Assign(temporary, term.expr));
        self.read(temporary)
    }

    fn is_stable(&self, expr: &Expr, since: Mark) -> bool {
        match expr {
            Expr::Int(_) | Expr::Float(..) | Expr::Null | Expr::Address(_) => true,
            Expr::Variable(variable) => self.histories[*variable].assigned_at <= since.clock,
            Expr::Offset(a, b) => self.is_stable(a, since) && self.is_stable(b, since),
            _ => false,
        }
    }

    pub(crate) fn new_block(&mut self) -> BlockId {
        self.blocks.push(Draft::empty())
    }

    /// Makes `block` the current one, and returns the one that was.
    pub(crate) fn switch_to(&mut self, block: BlockId) -> BlockId {
        std::mem::replace(&mut self.current, block)
    }

    /// Leaves the current block open, to be taken up again, and goes on in dead code.
    pub(crate) fn suspend(&mut self) -> BlockId {
        let dead = self.new_block();
        self.switch_to(dead)
    }

    /// Ends the current block, and goes on in `next`.
    pub(crate) fn exit_then(&mut self, exit: Exit, next: BlockId) {
        let block = &mut self.blocks[self.current];
        (block.exit, block.exit_location) = (exit, self.location);
        self.current = next;
    }

    /// Ends the current block, and goes on in dead code.
    pub(crate) fn exit(&mut self, exit: Exit) {
        let dead = self.new_block();
        self.exit_then(exit, dead);
    }

    pub(crate) fn fall_into(&mut self, next: BlockId) {
        self.exit_then(Exit::Jump(next), next);
    }

    /// Branches on a truth value, and goes on in dead code.
    pub(crate) fn branch(&mut self, condition: Term, yes: BlockId, no: BlockId) {
        self.exit(match condition.expr {
            Expr::Int(value) => Exit::Jump(if value.is_zero() { no } else { yes }),
            Expr::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual), same, zero)
                if matches!(*same, Expr::SamePointer(..)) && *zero == Term::int(0).expr =>
            {
                let (yes, no) = if comparison == Comparison::Equal { (no, yes) } else { (yes, no) };
                Exit::Branch(*same, yes, no)
            }
            condition => Exit::Branch(condition, yes, no),
        });
    }

    /// Ends each of the open blocks by assigning its term to one temporary, and joins them.
    pub(crate) fn join(&mut self, arms: [(BlockId, Term); 2], ty: Scalar) -> Term {
        let (temporary, next) = (self.new_temporary(ty), self.new_block());
        for (block, value) in arms {
            self.switch_to(block);
            self.assign(temporary, value);
            self.fall_into(next);
        }
        self.result(temporary)
    }
}

impl Draft {
    fn empty() -> Self {
        Self { steps: Vec::new(), exit: Exit::Return(None), exit_location: Location::default() }
    }

    fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        self.exit.successors()
    }

    fn with(self, instructions: Vec<Instruction>) -> Block {
        Block { instructions, exit: self.exit, exit_location: self.exit_location }
    }
}
