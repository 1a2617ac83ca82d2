//! Compiles a function to bytecode, in one pass over its blocks.
//!
//! An expression writes no variable, so its operands are used in the registers where they live,
//! and only its last instruction writes the target.

use std::cell::Cell;
use std::collections::BTreeMap;

use lockstep_ir::{
    Block, BlockId, Callee, Comparison, Exit, Expr, Function, Id, IntOp, IntType, LocalId,
    Location, Object, Op, OverflowBehavior, Program, VariableId,
};

use crate::code::{
    Arithmetic, Binary, Call, Checkpoint, Code, Instruction, Kind, Label, Orders, Register,
};
use crate::memory::{UNBOUNDED_EXTENT, constant};
use crate::value::Value;
use crate::{ObservedEvents, Site, repetition};

/// Compiles a readable function. `sites` counts the comparisons that have been given a [`Site`].
pub(crate) fn compile(
    program: &Program,
    function: &Function,
    observed_events: Option<ObservedEvents>,
    sites: &Cell<usize>,
) -> Code {
    let mut compiler = Compiler {
        program,
        function,
        observed_events,
        sites,
        code: Code::default(),
        location: function.location,
        block: function.entry(),
        constants: BTreeMap::new(),
        scratch: Vec::new(),
        scratch_in_use: 0,
    };
    compiler.prologue();
    let mut heads = repetition::loop_heads(function);
    let mut starts = Vec::new();
    for (id, block) in function.blocks.iter() {
        starts.push(compiler.code.instructions.len() as Label);
        if let Some(head) = heads.remove(&id) {
            compiler.location = head.location;
            let deciding = head.deciding.into_iter().map(variable).collect();
            let checkpoint = Checkpoint { loop_rank: Some(head.rank), deciding };
            compiler.emit(Instruction::Checkpoint(Box::new(checkpoint)));
        }
        compiler.block(id, block);
    }
    // Until here a label was the index of a block.
    for instruction in &mut compiler.code.instructions {
        match instruction {
            Instruction::Jump(next) => *next = starts[*next as usize],
            Instruction::Branch { then, otherwise, .. } => {
                (*then, *otherwise) = (starts[*then as usize], starts[*otherwise as usize]);
            }
            _ => {}
        }
    }
    compiler.code
}

struct Compiler<'a> {
    program: &'a Program,
    function: &'a Function,
    observed_events: Option<ObservedEvents>,
    sites: &'a Cell<usize>,
    code: Code,
    location: Location,
    block: BlockId,
    constants: BTreeMap<Value, Register>,
    /// The registers for intermediate results, which every IR instruction uses afresh.
    scratch: Vec<Register>,
    scratch_in_use: usize,
}

impl Compiler<'_> {
    fn prologue(&mut self) {
        let function = self.function;
        self.code.frame = vec![Value::ZERO; function.variables.len() + function.locals.len()];
        self.code.parameters = function.argument_variables().map(variable).collect();
        let checkpoint = Checkpoint { loop_rank: None, deciding: self.code.parameters.clone() };
        self.emit(Instruction::Checkpoint(Box::new(checkpoint)));
        for local in function.locals.ids() {
            let to = self.local(local);
            self.code.locals.push(to);
            self.emit(Instruction::Create { to, local, size: self.size_of(local) });
        }
    }

    fn block(&mut self, id: BlockId, block: &Block) {
        self.block = id;
        for (index, instruction) in (0..).zip(&block.instructions) {
            (self.location, self.scratch_in_use) = (instruction.location, 0);
            if instruction.op == Op::Statement
                && matches!(
                    self.observed_events,
                    Some(ObservedEvents::Statements | ObservedEvents::Steps)
                )
            {
                self.emit(Instruction::ObserveStatement { block: id, index });
            }
            if let Op::Call { callee: Callee::External(id), .. } = instruction.op
                && self.observes_decisions()
            {
                self.emit(Instruction::ObserveExternal(id));
            }
            self.op(&instruction.op);
        }
        (self.location, self.scratch_in_use) = (block.exit_location, 0);
        let label = |block: &BlockId| block.index() as Label;
        let exit = match &block.exit {
            Exit::Jump(next) if next.index() == id.index() + 1 => return,
            Exit::Jump(next) => Instruction::Jump(label(next)),
            Exit::Branch(condition, then, otherwise) => {
                let (comparison, a, b) = self.condition(condition);
                let (then, otherwise) = (label(then), label(otherwise));
                Instruction::Branch {
                    orders: Orders::from_comparison(comparison),
                    a,
                    b,
                    then,
                    otherwise,
                }
            }
            Exit::Return(value) => {
                Instruction::Return(value.as_ref().map(|result| self.operand(result)))
            }
            Exit::Terminate(status) => Instruction::Terminate(self.operand(status)),
            Exit::Fault(fault) => Instruction::Fault(*fault),
        };
        self.emit(exit);
    }

    fn op(&mut self, op: &Op) {
        let instruction = match op {
            Op::Statement => return,
            Op::Assign(target, value) => return self.assign(variable(*target), value),
            Op::Evaluate(value) => {
                self.operand(value);
                return;
            }
            Op::Store { ty, address, value } => Instruction::Store {
                address: self.operand(address),
                value: self.operand(value),
                ty: *ty,
                size: ty.size() as u32,
            },
            Op::Copy { to, from, size } => Instruction::Copy {
                target: self.operand(to),
                source: self.operand(from),
                size: self.operand(size),
            },
            Op::Fill { to, byte, size } => Instruction::Fill {
                target: self.operand(to),
                byte: self.operand(byte),
                size: self.operand(size),
            },
            Op::Begin(local, size) => {
                let size = match size {
                    Some(size) => self.operand(size),
                    None => self.constant(Value::from_word(self.size_of(*local).unwrap_or(0))),
                };
                Instruction::Begin { local: self.local(*local), size }
            }
            Op::End(local) => Instruction::ExitKind { local: self.local(*local) },
            Op::Assume(condition) => Instruction::Assume(self.operand(condition)),
            Op::Call { callee, arguments, result } => Instruction::Call(Box::new(Call {
                callee: *callee,
                arguments: arguments
                    .iter()
                    .map(|argument| (self.operand(argument), self.kind(argument)))
                    .collect(),
                result: result.map(variable),
            })),
        };
        self.emit(instruction);
    }

    /// A truth value as a comparison of two integers.
    fn condition(&mut self, condition: &Expr) -> (Comparison, Register, Register) {
        let (comparison, a, b) = match condition {
            Expr::Compare(comparison, a, b) => (*comparison, self.operand(a), self.operand(b)),
            _ => (Comparison::NotEqual, self.operand(condition), self.constant(Value::ZERO)),
        };
        let is_pointer_test = |expression: &Expr| matches!(expression, Expr::SamePointer(..));
        let is_observed_already = matches!(condition, Expr::FloatCompare(..))
            || self.observes_decisions()
                && (is_pointer_test(condition) || condition.operands().any(is_pointer_test));
        if !is_observed_already {
            self.observe_comparison(comparison, Kind::Int, a, b);
        }
        (comparison, a, b)
    }

    /// The register that holds an expression's value, once the instructions emitted here have run.
    fn operand(&mut self, expression: &Expr) -> Register {
        if let Some(register) = self.in_place(expression) {
            return register;
        }
        if self.scratch_in_use == self.scratch.len() {
            self.scratch.push(self.code.frame.len() as Register);
            self.code.frame.push(Value::ZERO);
        }
        let to = self.scratch[self.scratch_in_use];
        self.scratch_in_use += 1;
        let in_use = self.scratch_in_use;
        self.assign(to, expression);
        self.scratch_in_use = in_use;
        to
    }

    /// Like [`operand`](Self::operand), for the expressions that compute nothing new.
    fn in_place(&mut self, expression: &Expr) -> Option<Register> {
        Some(match expression {
            Expr::Variable(id) => variable(*id),
            Expr::Address(Object::Local(id)) => self.local(*id),
            Expr::IfSet { variable: id, flag } => {
                self.emit(Instruction::RequireSet {
                    flag: variable(*flag),
                    variable: variable(*id),
                    ty: self.function.variables[*id].ty,
                });
                variable(*id)
            }
            Expr::Below { value, limit, fault } => {
                let (value, limit) = (self.operand(value), self.operand(limit));
                self.observe_comparison(Comparison::Less, Kind::Int, value, limit);
                self.emit(Instruction::RequireBelow { value, limit, fault: *fault });
                value
            }
            _ => self.constant(constant(self.program, expression)?),
        })
    }

    fn assign(&mut self, to: Register, expression: &Expr) {
        let instruction = match expression {
            Expr::Int(integer) if constant(self.program, expression).is_none() => {
                Instruction::Large { to, integer: Box::new(integer.clone()) }
            }
            Expr::Int(_)
            | Expr::Float(..)
            | Expr::Null
            | Expr::Address(_)
            | Expr::Variable(_)
            | Expr::IfSet { .. }
            | Expr::Below { .. } => Instruction::Move { to, from: self.operand(expression) },
            Expr::Load(ty, address) => {
                let address = self.operand(address);
                if self.observes_decisions() {
                    self.emit(Instruction::ObserveLoad { address, size: ty.size() as u32 });
                }
                Instruction::Load { to, address, ty: *ty, size: ty.size() as u32 }
            }
            Expr::Arithmetic(..) => self.arithmetic(to, expression, None),
            Expr::Fit(ty, overflow_behavior, value) => {
                self.arithmetic(to, value, Some((*ty, *overflow_behavior)))
            }
            Expr::Bits(op, _, a, b) => Instruction::Bits(*op, self.binary(to, a, b)),
            Expr::Compare(..) => {
                let (comparison, a, b) = self.condition(expression);
                Instruction::Compare(Orders::from_comparison(comparison), Binary { to, a, b })
            }
            Expr::FloatArithmetic(op, ty, a, b) => {
                Instruction::FloatArithmetic(*op, *ty, self.binary(to, a, b))
            }
            Expr::FloatCompare(comparison, a, b) => {
                let registers = self.binary(to, a, b);
                self.observe_comparison(*comparison, Kind::Float, registers.a, registers.b);
                Instruction::FloatCompare(Orders::from_comparison(*comparison), registers)
            }
            Expr::Math(function, ty, given) => {
                let mut operands = [self.constant(Value::ZERO); 3];
                for (register, operand) in operands.iter_mut().zip(given) {
                    *register = self.operand(operand);
                }
                Instruction::Math { to, function: *function, ty: *ty, operands }
            }
            Expr::IntToFloat(ty, a) => {
                Instruction::IntToFloat { to, from: self.operand(a), ty: *ty }
            }
            Expr::FloatToFloat(ty, a) => {
                Instruction::FloatToFloat { to, from: self.operand(a), ty: *ty }
            }
            Expr::FloatToInt(overflow_behavior, a) => Instruction::FloatToInt {
                to,
                from: self.operand(a),
                overflow_behavior: *overflow_behavior,
            },
            Expr::Offset(a, b) => Instruction::Offset(self.binary(to, a, b)),
            Expr::SamePointer(a, b) => Instruction::SamePointer(self.relate_pointers(to, a, b)),
            Expr::InRange(operands) => {
                let operands = operands.each_ref().map(|operand| self.operand(operand));
                Instruction::InRange { to, operands }
            }
            Expr::Distance(a, b) => Instruction::Distance(self.relate_pointers(to, a, b)),
        };
        self.emit(instruction);
    }

    fn arithmetic(
        &mut self,
        to: Register,
        value: &Expr,
        conversion: Option<(IntType, OverflowBehavior)>,
    ) -> Instruction {
        let zero = self.constant(Value::ZERO);
        let Expr::Arithmetic(op, a, b) = value else {
            let registers = Binary { to, a: self.operand(value), b: zero };
            return Instruction::Add(Arithmetic::new(registers, conversion));
        };
        let registers = self.binary(to, a, b);
        if matches!(op, IntOp::Divide | IntOp::Remainder) && !matches!(**b, Expr::Int(_)) {
            self.observe_comparison(Comparison::Equal, Kind::Int, registers.b, zero);
        }
        let arithmetic = Arithmetic::new(registers, conversion);
        match op {
            IntOp::Add => Instruction::Add(arithmetic),
            IntOp::Subtract => Instruction::Subtract(arithmetic),
            IntOp::Multiply => Instruction::Multiply(arithmetic),
            _ => Instruction::Arithmetic(*op, arithmetic),
        }
    }

    fn binary(&mut self, to: Register, a: &Expr, b: &Expr) -> Binary {
        Binary { to, a: self.operand(a), b: self.operand(b) }
    }

    fn observe_comparison(&mut self, comparison: Comparison, kind: Kind, a: Register, b: Register) {
        let create_site = || Site::new(self.sites.replace(self.sites.get() + 1));
        let instruction = match self.observed_events {
            Some(ObservedEvents::Comparisons) if kind != Kind::Pointer => {
                Instruction::ObserveComparison { site: create_site(), comparison, kind, a, b }
            }
            Some(ObservedEvents::Decisions) => Instruction::ObserveDecision {
                site: create_site(),
                block: self.block,
                comparison,
                kind,
                a,
                b,
            },
            _ => return,
        };
        self.emit(instruction);
    }

    fn relate_pointers(&mut self, to: Register, a: &Expr, b: &Expr) -> Binary {
        let registers = self.binary(to, a, b);
        self.observe_comparison(Comparison::Equal, Kind::Pointer, registers.a, registers.b);
        registers
    }

    fn observes_decisions(&self) -> bool {
        self.observed_events == Some(ObservedEvents::Decisions)
    }

    fn kind(&self, expression: &Expr) -> Kind {
        self.function.type_of(expression).into()
    }

    fn constant(&mut self, value: Value) -> Register {
        *self.constants.entry(value).or_insert_with(|| {
            self.code.frame.push(value);
            self.code.frame.len() as Register - 1
        })
    }

    fn local(&self, id: LocalId) -> Register {
        (self.function.variables.len() + id.index()) as Register
    }

    fn size_of(&self, id: LocalId) -> Option<i64> {
        let size = self.function.locals[id].ty.size(&self.program.structs)?;
        Some(size.min(UNBOUNDED_EXTENT.end as u64) as i64)
    }

    fn emit(&mut self, instruction: Instruction) {
        self.code.instructions.push(instruction);
        self.code.locations.push(self.location);
    }
}

fn variable(id: VariableId) -> Register {
    id.index() as Register
}
