//! The loop that runs bytecode, with a call stack of its own.
//!
//! Each instruction has a fast path for machine words, and leaves the rest to [`Integers`] and
//! [`Memory`]. Work is counted in instructions and paid for at checkpoints, which every loop and
//! every call passes.
//!
//! [`Integers`]: crate::integers::Integers
//! [`Memory`]: crate::memory::Memory

use std::cmp::Ordering;

use lockstep_budget::Budget;
use lockstep_ir::{Callee, Fault, FunctionId, IntOp, Location, Origin, Pair, Scalar};

use crate::code::{Arithmetic, Binary, Call, Code, Instruction, Register};
use crate::externals::ExternalEnvironment;
use crate::floats::Variation;
use crate::integers::Converted;
use crate::machine::{Machine, Version};
use crate::memory::{OUT_OF_MEMORY, Owner};
use crate::repetition::Position;
use crate::uninitialised::Filler;
use crate::value::{Handle, Value};
use crate::{ExitKind, ObservedEvents, Observer, Run, State};

/// So many simple instructions take about as long as one step of a budget.
pub(crate) const INSTRUCTIONS_PER_STEP: u64 = 8;
const MAX_PENDING_STEPS: u64 = 2048;
/// After an overflow the input is set aside, so the wrapped outcome is worth only this much more.
const STEPS_AFTER_OVERFLOW: u64 = 50_000;
const MAX_REGISTER_COUNT: usize = 1 << 21;

/// One call of the entry in progress.
pub(crate) struct Execution<'a, 'p, 'i> {
    pub(crate) version: &'a Version<'p>,
    pub(crate) machine: &'a mut Machine,
    pub(crate) environment: &'a mut ExternalEnvironment<'i>,
    pub(crate) observer: Option<&'a mut dyn Observer>,
    pub(crate) budget: Budget<'a>,
    pub(crate) variation: Variation,
    /// What an uninitialised scalar holds. With none, reading it faults.
    pub(crate) filler: Option<Filler>,
    pub(crate) run: Run,
    /// The bytes that the trace takes.
    pub(crate) trace_size: usize,
}

/// A call that is running, or waiting for the one above it.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub(crate) function: FunctionId,
    /// Where its registers start.
    base: usize,
    /// The instruction after the one that it is at.
    pub(crate) next: usize,
    /// The register that awaits the result of its callee.
    result: Option<Register>,
}

/// Why a frame stops running.
enum Transfer<'c> {
    Call(FunctionId, &'c Call),
    Return(Option<Value>),
}

/// The instructions that have not been paid for, and how many there may be.
struct StepCounter {
    pending_steps: u64,
    limit: u64,
}

impl<'a> Execution<'a, '_, '_> {
    /// Checks the assumption and runs the entry, to its return or to another end.
    pub(crate) fn enter(&mut self, pair: &Pair, arguments: &[Value]) -> Result<(), ExitKind> {
        let side = self.version.side;
        if let Some(assumption) = pair.assumption[side] {
            let result = self.call(assumption, arguments);
            match (result, self.run.overflow.take()) {
                (Ok(_), None) => {}
                (Err(exit_kind @ (ExitKind::OutOfSteps | ExitKind::Unsupported(_))), None) => {
                    return Err(exit_kind);
                }
                _ => return Err(ExitKind::Dropped),
            }
        }
        let value = self.call(pair.entry[side], arguments)?;
        if let Some(ty) = &pair.entry_function(side).result {
            let value = value.ok_or(ExitKind::Faults(Fault::MissingResult))?;
            let reader = self.machine.reader(self.version);
            self.run.value = Some(reader.scalar(value, ty));
            self.run.is_partly_seen = reader.is_partial();
            self.run.returned_pointer = (ty.scalar() == Some(Scalar::Pointer)).then_some(value);
        }
        Ok(())
    }

    /// Runs a function to its return, and sets the run's location to where it ended.
    fn call(&mut self, id: FunctionId, arguments: &[Value]) -> Result<Option<Value>, ExitKind> {
        let mut registers = std::mem::take(&mut self.machine.registers);
        registers.clear();
        self.machine.callers.clear();
        self.machine.repetition.restart();
        let mut frame = Frame { function: id, base: 0, next: 0, result: None };
        let mut step_counter = StepCounter { pending_steps: 0, limit: 0 };
        let result = self.run_calls(&mut frame, arguments, &mut registers, &mut step_counter);
        self.run.location = self.location(frame);
        if result.is_err() {
            self.notify_exit(frame, &registers);
        }
        self.machine.registers = registers;
        // An outcome that has been reached stands, whatever the budget says.
        let _ = self.flush_steps(&mut step_counter);
        result
    }

    fn run_calls(
        &mut self,
        frame: &mut Frame,
        arguments: &[Value],
        registers: &mut Vec<Value>,
        step_counter: &mut StepCounter,
    ) -> Result<Option<Value>, ExitKind> {
        let (version, observed_events) = (self.version, self.observed_events());
        let mut code = version.code(frame.function, observed_events);
        registers.extend_from_slice(&code.frame);
        for (&parameter, &argument) in code.parameters.iter().zip(arguments) {
            registers[parameter as usize] = argument;
        }
        loop {
            match self.run_frame(code, frame, &mut registers[frame.base..], step_counter)? {
                Transfer::Call(callee, call) => {
                    let base = registers.len();
                    if base + 2 * self.machine.callers.len() > MAX_REGISTER_COUNT {
                        return Err(OUT_OF_MEMORY);
                    }
                    code = version.code(callee, observed_events);
                    registers.extend_from_slice(&code.frame);
                    for (&to, &(from, _)) in code.parameters.iter().zip(&call.arguments) {
                        registers[base + to as usize] = registers[frame.base + from as usize];
                    }
                    step_counter.pending_steps += 4 + code.frame.len() as u64 / 8;
                    self.machine.callers.push(Frame { result: call.result, ..*frame });
                    *frame = Frame { function: callee, base, next: 0, result: None };
                }
                Transfer::Return(value) => {
                    if observed_events.is_some() && self.machine.callers.is_empty() {
                        self.notify_exit(*frame, registers);
                    }
                    for &local in &code.locals {
                        self.machine.memory.destroy(registers[frame.base + local as usize]);
                    }
                    self.machine.repetition.leave(self.machine.callers.len());
                    let Some(caller) = self.machine.callers.pop() else { return Ok(value) };
                    registers.truncate(frame.base);
                    *frame = caller;
                    code = version.code(frame.function, observed_events);
                    if let Some(result) = frame.result {
                        registers[frame.base + result as usize] =
                            value.ok_or(ExitKind::Faults(Fault::MissingResult))?;
                    }
                }
            }
        }
    }

    fn run_frame(
        &mut self,
        code: &'a Code,
        frame: &mut Frame,
        registers: &mut [Value],
        step_counter: &mut StepCounter,
    ) -> Result<Transfer<'a>, ExitKind> {
        macro_rules! at {
            ($register:expr) => {
                registers[$register as usize]
            };
        }
        macro_rules! arithmetic {
            ($op:expr, $operation:expr, $on_words:expr) => {{
                let Binary { to, a, b } = $operation.registers;
                let (a, b) = (at!(a), at!(b));
                at!(to) = match $on_words(a.word(), b.word()) {
                    Some(word) if a.is_word() && b.is_word() && $operation.admits(word) => {
                        Value::from_word(word)
                    }
                    _ => self.arithmetic($op, a, b, $operation, *frame)?,
                };
            }};
        }
        let instructions = &code.instructions[..];
        loop {
            let instruction = &instructions[frame.next];
            frame.next += 1;
            step_counter.pending_steps = step_counter.pending_steps.wrapping_add(1);
            match *instruction {
                Instruction::Move { to, from } => at!(to) = at!(from),
                Instruction::Add(ref operation) => {
                    arithmetic!(IntOp::Add, operation, i64::checked_add)
                }
                Instruction::Subtract(ref operation) => {
                    arithmetic!(IntOp::Subtract, operation, i64::checked_sub)
                }
                Instruction::Multiply(ref operation) => {
                    arithmetic!(IntOp::Multiply, operation, i64::checked_mul)
                }
                Instruction::Arithmetic(op, ref operation) => {
                    arithmetic!(op, operation, |a, b| divide_or_shift(op, a, b));
                }
                Instruction::Bits(op, Binary { to, a, b }) => {
                    at!(to) = self.machine.integers.bits(op, at!(a), at!(b))?;
                }
                Instruction::Compare(orders, Binary { to, a, b }) => {
                    at!(to) = bool_to_value(orders.contains(Some(self.order(at!(a), at!(b)))));
                }
                Instruction::Branch { orders, a, b, then, otherwise } => {
                    let holds = orders.contains(Some(self.order(at!(a), at!(b))));
                    frame.next = if holds { then } else { otherwise } as usize;
                }
                Instruction::Jump(next) => frame.next = next as usize,
                Instruction::RequireSet { flag, variable, ty } => {
                    if at!(flag).is_zero() {
                        at!(variable) = self.fill(ty, ExitKind::Faults(Fault::Uninitialised))?;
                    }
                }
                Instruction::RequireBelow { value, limit, fault } => {
                    let value = at!(value);
                    if self.order(value, Value::ZERO).is_lt()
                        || self.order(value, at!(limit)).is_ge()
                    {
                        return Err(ExitKind::Faults(fault));
                    }
                }
                Instruction::FloatArithmetic(op, ty, Binary { to, a, b }) => {
                    at!(to) = Value::from_float(op.apply(ty, at!(a).float(), at!(b).float()));
                }
                Instruction::FloatCompare(orders, Binary { to, a, b }) => {
                    at!(to) =
                        bool_to_value(orders.contains(at!(a).float().partial_cmp(&at!(b).float())));
                }
                Instruction::Math { to, function, ty, operands: [a, b, c] } => {
                    let operands = [at!(a).float(), at!(b).float(), at!(c).float()];
                    let (result, is_inexact) = self.variation.apply(function, ty, operands)?;
                    if is_inexact {
                        self.run
                            .note_inexact((function, [operands[0], operands[1]].map(f64::to_bits)));
                    }
                    step_counter.pending_steps += if is_inexact { 8 } else { 2 };
                    at!(to) = Value::from_float(result);
                }
                Instruction::IntToFloat { to, from, ty } => {
                    at!(to) = Value::from_float(self.machine.integers.nearest_float(ty, at!(from)));
                }
                Instruction::FloatToFloat { to, from, ty } => {
                    at!(to) = Value::from_float(ty.round(at!(from).float()));
                }
                Instruction::FloatToInt { to, from, overflow_behavior } => {
                    let converted =
                        self.machine.integers.truncate(at!(from).float(), overflow_behavior)?;
                    at!(to) = self.record_out_of_range(converted, *frame)?;
                }
                Instruction::Offset(Binary { to, a, b }) => {
                    let (pointer, bytes) = (at!(a), at!(b));
                    at!(to) = match pointer.word().checked_add(bytes.word()) {
                        Some(offset) if bytes.is_word() => {
                            Value::from_pointer(pointer.object(), offset)
                        }
                        _ => return Err(POINTER_OFFSET_TOO_LARGE),
                    };
                }
                Instruction::SamePointer(Binary { to, a, b }) => {
                    at!(to) = bool_to_value(self.same_pointer(at!(a), at!(b))?);
                }
                Instruction::Distance(Binary { to, a, b }) => at!(to) = distance(at!(a), at!(b))?,
                Instruction::Load { to, address, ty, size } => {
                    at!(to) = match self.machine.memory.load(at!(address), ty, size) {
                        Ok(value) => value,
                        Err(exit_kind) => {
                            let exit_kind = self.machine.memory.excuse_padding(
                                self.version.program,
                                at!(address),
                                size,
                                exit_kind,
                            );
                            self.fill(ty, exit_kind)?
                        }
                    };
                }
                Instruction::Store { address, value, ty, size } => {
                    self.machine.memory.store(at!(address), ty, size, at!(value))?;
                }
                Instruction::Checkpoint(ref checkpoint) => {
                    let machine = &mut *self.machine;
                    let position = Position {
                        function: frame.function,
                        instruction: frame.next - 1,
                        depth: machine.callers.len(),
                        used_result_indices: self.run.used_result_indices.len(),
                        trace_size: self.trace_size,
                    };
                    let memory = &mut machine.memory;
                    if let Some(at) =
                        machine.repetition.visit(position, checkpoint, registers, memory)
                    {
                        frame.next = at + 1;
                        self.run.is_silent = machine.repetition.is_silent(position);
                        self.run.is_recursing = checkpoint.loop_rank.is_none();
                        if self.run.is_recursing {
                            *frame = machine.callers.pop().unwrap_or(*frame);
                        }
                        return Err(ExitKind::Diverges);
                    }
                    if step_counter.pending_steps + machine.memory.work + machine.integers.work
                        >= step_counter.limit
                    {
                        self.flush_steps(step_counter)?;
                    }
                }
                Instruction::Call(ref call) => {
                    if let Callee::Defined(callee) = call.callee {
                        return Ok(Transfer::Call(callee, call));
                    }
                    self.call_outside(call, registers)?;
                    self.flush_steps(step_counter)?;
                }
                Instruction::Return(value) => {
                    return Ok(Transfer::Return(value.map(|register| at!(register))));
                }
                Instruction::ObserveComparison { site, comparison, kind, a, b } => {
                    let operands = self.machine.to_operands(kind, at!(a), at!(b));
                    step_counter.pending_steps += 2;
                    if let Some(observer) = &mut self.observer {
                        observer.comparison(site, comparison, operands);
                    }
                }
                Instruction::ObserveDecision { .. }
                | Instruction::ObserveLoad { .. }
                | Instruction::ObserveExternal(_) => {
                    self.observe_decision(instruction, *frame, registers)
                }
                _ => self.run_rare(instruction, code, *frame, registers)?,
            }
        }
    }

    /// The instructions that would only make the main loop larger.
    #[inline(never)]
    fn run_rare(
        &mut self,
        instruction: &Instruction,
        code: &Code,
        frame: Frame,
        registers: &mut [Value],
    ) -> Result<(), ExitKind> {
        let Machine { memory, integers, .. } = &mut *self.machine;
        let at = |register: Register| registers[register as usize];
        let size_in = |register| integers.saturated(at(register)).clamp(-1, i64::MAX.into()) as i64;
        match *instruction {
            Instruction::Large { to, ref integer } => {
                registers[to as usize] = integers.value(integer)?;
            }
            Instruction::InRange { to, operands: [pointer, start, size] } => {
                let distance = i128::from(at(pointer).word()) - i128::from(at(start).word());
                let is_in_range = at(pointer).object() == at(start).object()
                    && (0..integers.saturated(at(size))).contains(&distance);
                registers[to as usize] = bool_to_value(is_in_range);
            }
            Instruction::Copy { target, source, size } => {
                memory.copy(at(target), at(source), size_in(size))?;
            }
            Instruction::Fill { target, byte, size } => {
                memory.fill(at(target), at(byte).word() as u8, size_in(size))?;
            }
            Instruction::Create { to, local, size } => {
                let object =
                    memory.create(Owner::Local(frame.function, local), 0..size.unwrap_or(0))?;
                if size.is_none() {
                    memory.renew(object, None);
                }
                registers[to as usize] = object;
            }
            Instruction::Begin { local, size } => {
                memory.renew(at(local), Some(allocation(size_in(size).into())?));
            }
            Instruction::ExitKind { local } => memory.renew(at(local), None),
            Instruction::Assume(condition) if at(condition).is_zero() => {
                return Err(ExitKind::Dropped);
            }
            Instruction::Terminate(status) => {
                self.run.value = Some(crate::Observed::Int(integers.exact(at(status))));
                return Err(ExitKind::Exits);
            }
            Instruction::Fault(fault) => return Err(ExitKind::Faults(fault)),
            Instruction::ObserveStatement { block, index } => {
                let state = State {
                    side: self.version.side,
                    function: frame.function,
                    block,
                    index: index as usize,
                    location: code.locations[frame.next - 1],
                    depth: self.machine.callers.len(),
                    trace: &self.run.trace,
                    frame: registers,
                    reader: self.machine.reader(self.version),
                };
                if let Some(observer) = &mut self.observer {
                    observer.statement(&state);
                }
                if self.observed_events() != Some(ObservedEvents::Steps) {
                    self.machine.memory.work += 8 + state.reader.work();
                }
            }
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn notify_exit(&mut self, frame: Frame, registers: &[Value]) {
        if self.observed_events() != Some(ObservedEvents::Steps) {
            return;
        }
        let state = State {
            side: self.version.side,
            function: frame.function,
            block: self.version.program.functions[frame.function].entry(),
            index: 0,
            location: self.location(frame),
            depth: self.machine.callers.len(),
            trace: &self.run.trace,
            frame: &registers[frame.base..],
            reader: self.machine.reader(self.version),
        };
        if let Some(observer) = &mut self.observer {
            observer.end(&state);
        }
    }

    /// The value of a read that has ended in `exit_kind`, if that is for want of one and there is a filler.
    #[cold]
    fn fill(&self, ty: Scalar, exit_kind: ExitKind) -> Result<Value, ExitKind> {
        let filler = self.filler.filter(|_| exit_kind == ExitKind::Faults(Fault::Uninitialised));
        filler.map(|filler| filler.to_value(ty)).ok_or(exit_kind)
    }

    #[inline(never)]
    fn call_outside(&mut self, call: &Call, registers: &mut [Value]) -> Result<(), ExitKind> {
        let arguments: Vec<_> =
            call.arguments.iter().map(|&(from, kind)| (registers[from as usize], kind)).collect();
        self.machine.memory.work += 24;
        let value = match call.callee {
            Callee::External(id) => self.dispatch_external(id, &arguments)?,
            Callee::Builtin(builtin) => self.call_builtin(builtin, &arguments)?,
            Callee::Defined(_) => return Ok(()),
        };
        if let Some(result) = call.result {
            registers[result as usize] = value;
        }
        Ok(())
    }

    #[inline(never)]
    fn arithmetic(
        &mut self,
        op: IntOp,
        a: Value,
        b: Value,
        operation: &Arithmetic,
        frame: Frame,
    ) -> Result<Value, ExitKind> {
        let converted = self.machine.integers.arithmetic(op, a, b, operation.conversion)?;
        self.record_out_of_range(converted, frame)
    }

    fn record_out_of_range(
        &mut self,
        converted: Converted,
        frame: Frame,
    ) -> Result<Value, ExitKind> {
        if converted.overflow_behavior.overflows() && self.run.overflow.is_none() {
            self.run.overflow = Some(self.location(frame));
            self.budget = self.budget.slice(STEPS_AFTER_OVERFLOW);
        }
        if converted.overflow_behavior.faults() {
            Err(ExitKind::Faults(Fault::Unrepresentable))
        } else {
            Ok(converted.value)
        }
    }

    #[inline(always)]
    fn order(&self, a: Value, b: Value) -> Ordering {
        if a.is_word() && b.is_word() {
            a.word().cmp(&b.word())
        } else {
            self.machine.integers.order(a, b)
        }
    }

    fn same_pointer(&self, a: Value, b: Value) -> Result<bool, ExitKind> {
        let is_dead = |pointer| self.machine.memory.object(pointer).is_err();
        let are_two = a.object() != b.object() && ![a.object(), b.object()].contains(&Handle::NULL);
        if are_two && (is_dead(a) || is_dead(b)) {
            return Err(ExitKind::Unsupported("it compares a dangling pointer with another"));
        }
        Ok(a == b)
    }

    fn flush_steps(&mut self, step_counter: &mut StepCounter) -> Result<(), ExitKind> {
        let work = step_counter.pending_steps + self.machine.take_work();
        step_counter.pending_steps = work % INSTRUCTIONS_PER_STEP;
        self.budget
            .consume_steps(work / INSTRUCTIONS_PER_STEP)
            .map_err(|_| ExitKind::OutOfSteps)?;
        step_counter.limit =
            (self.budget.remaining().min(MAX_PENDING_STEPS) + 1) * INSTRUCTIONS_PER_STEP;
        Ok(())
    }

    /// Where a frame is, or else the nearest call below it that the user wrote.
    fn location(&self, top: Frame) -> Location {
        let functions = &self.version.program.functions;
        let mut frames = [&top].into_iter().chain(self.machine.callers.iter().rev());
        let frame = frames
            .find(|frame| functions[frame.function].origin != Origin::Library)
            .unwrap_or(&top);
        self.version.code(frame.function, self.observed_events()).locations
            [frame.next.saturating_sub(1)]
    }

    fn observed_events(&self) -> Option<ObservedEvents> {
        self.observer.as_ref().map(|observer| observer.watches())
    }
}

const POINTER_OFFSET_TOO_LARGE: ExitKind =
    ExitKind::Unsupported("it moves a pointer beyond the address space");

/// The bounds of a new object, unless it is so large that a real run might not get it.
pub(crate) fn allocation(size: i128) -> Result<std::ops::Range<i64>, ExitKind> {
    if (0..=1 << 30).contains(&size) { Ok(0..size as i64) } else { Err(OUT_OF_MEMORY) }
}

#[inline(always)]
fn bool_to_value(holds: bool) -> Value {
    Value::from_word(holds as i64)
}

#[inline(always)]
fn divide_or_shift(op: IntOp, a: i64, b: i64) -> Option<i64> {
    match op {
        IntOp::Divide => a.checked_div(b),
        IntOp::Remainder => a.checked_rem(b),
        IntOp::ShiftLeft if (b as u64) < 64 && a << b >> b == a => Some(a << b),
        IntOp::ShiftRight if (b as u64) < 64 => Some(a >> b),
        _ => None,
    }
}

fn distance(a: Value, b: Value) -> Result<Value, ExitKind> {
    if a.object() != b.object() {
        return Err(ExitKind::RELATES_TWO_OBJECTS);
    }
    a.word().checked_sub(b.word()).map(Value::from_word).ok_or(POINTER_OFFSET_TOO_LARGE)
}
