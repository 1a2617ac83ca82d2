//! Executing one procedure's body, once, into its summary.
//!
//! Blocks run in an order in which every edge goes forward, so each runs once, on the merge of all
//! the states that reach it. A loop inside the body is a call, and a loop's own body is one iteration.

use std::collections::BTreeMap;
use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::flow::{LoopId, Part};
use lockstep_ir::{Block, BlockId, Exit, Function, FunctionId, Program, Side, VariableId};
use lockstep_semantics::{
    compute_exit_status, evaluate, evaluate_condition, execute, make_abort_status,
};
use lockstep_solver::{Term, Terms};

use crate::call::loop_exits;
use crate::ids::GlobalKey;
use crate::info::Flow;
use crate::interface::{Call, CallSite};
use crate::memory::layout::{Layout, Length};
use crate::state::{EXITS, FrameObject, NO_RESULT, Owner, Slot, State, Value};
use crate::theory::integer::equals;
use crate::{Code, Events, Operator, Outcome, ProcedureId, Summary, Symbolic, Template};

/// The steps that building one term is worth.
pub(crate) const STEPS_PER_TERM: u64 = 6;

/// No run goes on after an instruction.
pub(crate) struct NoReturn;

/// A buffer that holds all of a text, as a string.
pub(crate) struct Formatted {
    pub(crate) parts: Rc<Vec<Term>>,
    pub(crate) offset: Term,
    pub(crate) text: Term,
}

/// The execution of one body.
pub(crate) struct Executor<'a, 'p> {
    pub(crate) symbolic: &'a mut Symbolic<'p>,
    pub(crate) side: Side,
    pub(crate) program: &'p Program,
    pub(crate) function: &'p Function,
    pub(crate) frame: Vec<FrameObject>,
    /// The state at the running instruction.
    pub(crate) state: State,
    /// The objects of the interface, as the procedure was given them.
    pub(crate) initial_memory: Vec<Rc<Vec<Term>>>,
    /// The type of the heap objects that it returns, if only its caller declares that.
    pub(crate) heap_type: Option<usize>,
    /// The stored locals that end when it returns.
    stored_locals: Vec<GlobalKey>,
    /// The buffers that text has been formatted into.
    pub(crate) formatted: Vec<Formatted>,
    pub(crate) id: FunctionId,
    flow: Rc<Flow>,
    events: Events,
    /// Whether the procedure may add to the trace. If not, its caller marks its events.
    has_trace: bool,
    /// The states that have reached each block and not yet run it.
    waiting: BTreeMap<BlockId, Vec<State>>,
    /// The states that have left the procedure.
    finished: Vec<State>,
    callees: Vec<ProcedureId>,
    sites: Vec<(Term, Events)>,
}

impl Symbolic<'_> {
    /// A procedure's summary. Its body is executed on first use.
    pub fn summary(&mut self, id: ProcedureId, budget: &Budget) -> Result<Rc<Summary>, Exhausted> {
        if let Some(summary) = &self.procedures[id].summary {
            return Ok(Rc::clone(summary));
        }
        let signature = Rc::clone(&self.procedures[id].signature);
        let (side, function) = (signature.side, signature.code.function());
        let (start, program) = (self.formal_state(id), &*self.pair.programs[side]);
        let executor = Executor {
            side,
            program,
            function: &program.functions[function],
            frame: signature.interface.objects.clone(),
            initial_memory: start.memory.clone(),
            state: start,
            heap_type: signature.interface.heap_type,
            stored_locals: Vec::new(),
            formatted: Vec::new(),
            id: function,
            flow: self.program_info.flow(self.pair, side, function),
            events: Events::NONE,
            has_trace: self.get_trace_port(id).is_some(),
            waiting: BTreeMap::new(),
            finished: Vec::new(),
            callees: Vec::new(),
            sites: Vec::new(),
            symbolic: self,
        };
        let summary = Rc::new(executor.summarise(id, budget)?);
        self.procedures[id].summary = Some(Rc::clone(&summary));
        Ok(summary)
    }
}

impl Executor<'_, '_> {
    fn summarise(mut self, id: ProcedureId, budget: &Budget) -> Result<Summary, Exhausted> {
        let signature = Rc::clone(&self.symbolic.procedures[id].signature);
        let again = match signature.code {
            Code::Function(_) => self.run_function(budget).map(|()| None)?,
            Code::Loop(_, iteration) => {
                self.run_iteration(iteration, &signature.interface.cursors, budget)?
            }
        };
        let objects: Vec<_> = (0..signature.interface.objects.len()).collect();
        let end = State::merge(&mut self.symbolic.theory.terms, std::mem::take(&mut self.finished));
        let values = match &end {
            Some(end) => self.symbolic.gather(&signature.interface.outputs, end, &objects),
            None => self.symbolic.no_values(id),
        };
        let mut roots = Outcome { events: self.events, values }.flatten();
        if let Some(again) = &again {
            roots.push(again.condition(self.terms()));
            roots.extend(self.symbolic.gather(&signature.interface.inputs, again, &objects));
        }
        let paths =
            end.iter().chain(&again).fold(0, |sum: u32, state| sum.saturating_add(state.paths));
        let formals = self.symbolic.procedures[id].formals.clone();
        let template = Template::new(&self.symbolic.theory, &formals, &roots);
        Ok(Summary { template, paths, callees: self.callees, roots, sites: self.sites })
    }

    fn run_function(&mut self, budget: &Budget) -> Result<(), Exhausted> {
        for (position, variable) in self.function.argument_variables().enumerate() {
            let argument = self.state.take(Slot::Argument(position));
            self.state.set(Slot::Variable(variable), argument);
        }
        let pair = self.symbolic.pair;
        let ends_program = pair.is_main() && self.id == pair.entry[self.side];
        for (id, local) in self.function.locals.iter() {
            if let Owner::Global(key) = self.symbolic.program_info.get_owner(self.side, self.id, id)
            {
                self.begin_stored_local(id, key);
                self.stored_locals.extend((!ends_program).then_some(key));
                continue;
            }
            let layout = Rc::new(
                Layout::of_variable(self.program, &local.ty, Length::Variable)
                    .limit_scalar_cells(self.symbolic.program_info.max_scalar_cells),
            );
            self.state.memory.push(Rc::new(self.symbolic.theory.blank(&layout, Term::FALSE)));
            self.frame.push(FrameObject {
                owner: Owner::Local(id),
                layout,
                is_shared: local.is_shared,
            });
        }
        self.go_to(self.function.entry());
        self.run(&Rc::clone(&self.flow).loops.top, budget)
    }

    /// Runs one iteration of a loop, and gives the state that starts the next.
    fn run_iteration(
        &mut self,
        id: LoopId,
        cursors: &[(Slot, usize)],
        budget: &Budget,
    ) -> Result<Option<State>, Exhausted> {
        let flow = Rc::clone(&self.flow);
        let iteration = &flow.loops.loops[id];
        self.go_to(iteration.head);
        self.run(&iteration.body, budget)?;
        for (exit_selector, exit) in loop_exits(self.function, iteration).into_iter().enumerate() {
            if self.resume_at(exit) {
                self.finish(exit_selector as i64);
            }
        }
        if !self.resume_at(iteration.head) {
            return Ok(None);
        }
        for &(slot, pool) in cursors {
            let is_node = self.symbolic.test_node(&self.frame, pool, self.state.get(slot));
            let is_elsewhere = self.terms().not(is_node);
            self.mark_unsupported(is_elsewhere, "moves a pointer from a list to another object");
        }
        Ok(Some(self.take_state()))
    }

    fn run(&mut self, parts: &[Part], budget: &Budget) -> Result<(), Exhausted> {
        for &part in parts {
            let size = self.symbolic.theory.size();
            match part {
                Part::Block(id) => self.run_block(id, budget)?,
                Part::Loop(id) => _ = self.run_loop(id),
            }
            budget.consume_steps(STEPS_PER_TERM * (1 + self.symbolic.theory.size() - size))?;
        }
        Ok(())
    }

    fn run_block(&mut self, id: BlockId, budget: &Budget) -> Result<(), Exhausted> {
        if !self.resume_at(id) {
            return Ok(());
        }
        let block = &self.function.blocks[id];
        for instruction in &block.instructions {
            budget.consume_steps(STEPS_PER_TERM + self.state.path.len() as u64 / 64)?;
            if execute(self, &instruction.op).is_err() {
                return Ok(());
            }
        }
        _ = self.leave_block(block);
        Ok(())
    }

    fn leave_block(&mut self, block: &Block) -> Result<(), NoReturn> {
        match &block.exit {
            Exit::Jump(next) => self.go_to(*next),
            Exit::Branch(condition, then, otherwise) => {
                let is_taken = evaluate_condition(self, condition)?;
                self.divert(is_taken, |this| this.go_to(*then))?;
                self.go_to(*otherwise);
            }
            Exit::Return(Some(value)) => {
                let value = evaluate(self, value)?;
                self.finish_with(Slot::Result, value, 0);
            }
            Exit::Return(None) if self.function.result.is_some() => self.finish(NO_RESULT),
            Exit::Return(None) => self.finish(0),
            Exit::Terminate(code) => {
                let code = evaluate(self, code)?;
                let status = compute_exit_status(self, code);
                self.finish_with(Slot::ExitCode, status, EXITS);
            }
            Exit::Fault(fault) if fault.is_abort() => {
                let status = make_abort_status(self);
                self.finish_with(Slot::ExitCode, status, EXITS);
            }
            Exit::Fault(_) => self.fault(Term::TRUE),
        }
        Ok(())
    }

    /// Calls the function `id`, and returns its result.
    pub(crate) fn run_call(
        &mut self,
        id: FunctionId,
        arguments: &[Value],
        result: Option<VariableId>,
    ) -> Result<Value, NoReturn> {
        let heap_type = self.find_heap_type(result);
        let site = CallSite { side: self.side, frame: &self.frame, state: &self.state, heap_type };
        let call = self.symbolic.call_function(site, id, arguments);
        self.invoke(&call)?;
        let exit_selector = self.state.take(Slot::ExitSelector);
        if result.is_some() {
            let is_missing = equals(self.terms(), exit_selector.number, NO_RESULT);
            self.fault(is_missing);
        }
        Ok(self.state.take(Slot::Result))
    }

    fn run_loop(&mut self, id: LoopId) -> Result<(), NoReturn> {
        let flow = Rc::clone(&self.flow);
        let iteration = &flow.loops.loops[id];
        for &block in iteration.blocks.iter().filter(|&&block| block != iteration.head) {
            if self.resume_at(block) {
                self.mark_unsupported(Term::TRUE, "jumps into the middle of a loop");
            }
        }
        self.resume_at(iteration.head).then_some(()).ok_or(NoReturn)?;
        let site = CallSite {
            side: self.side,
            frame: &self.frame,
            state: &self.state,
            heap_type: self.heap_type,
        };
        let call = self.symbolic.call_loop(site, self.id, id);
        self.invoke(&call)?;
        let exit_selector = self.state.take(Slot::ExitSelector).number;
        let exits = loop_exits(self.function, iteration);
        for (index, &exit) in exits.iter().enumerate() {
            let is_last = index + 1 == exits.len();
            let is_taken =
                if is_last { Term::TRUE } else { equals(self.terms(), exit_selector, index) };
            self.divert(is_taken, |this| this.go_to(exit))?;
        }
        Ok(())
    }

    /// Leaves a site for `call`, and goes on with the runs that come back from it.
    fn invoke(&mut self, call: &Call) -> Result<(), NoReturn> {
        if !self.callees.contains(&call.procedure) {
            self.callees.push(call.procedure);
        }
        let operands =
            [&[self.state.condition(&mut self.symbolic.theory.terms)], &call.arguments[..]]
                .concat();
        let site = self.symbolic.theory.number(Operator::Site(call.procedure), &operands);
        let outcome = self.symbolic.outputs_of(call.procedure, site);
        self.sites.push((site, self.events));
        let is_marked = self.symbolic.get_trace_port(call.procedure).is_some();
        let events = if is_marked { outcome.events } else { self.mark(outcome.events) };
        self.record(events);
        self.symbolic.receive(call, &outcome.values, &mut self.state);
        let exit_selector = self.state.get(Slot::ExitSelector).number;
        let exits = equals(self.terms(), exit_selector, EXITS);
        self.divert(exits, |this| this.finish(EXITS))?;
        self.state.take(Slot::ExitCode);
        Ok(())
    }

    /// Gives the runs on which `condition` holds to `consume`, and goes on with the others.
    fn divert(&mut self, condition: Term, consume: impl FnOnce(&mut Self)) -> Result<(), NoReturn> {
        let before = self.take_state();
        if let Some(state) = before.clone().given(self.terms(), condition) {
            self.state = state;
            consume(self);
        }
        let opposite = self.terms().not(condition);
        self.state = before.given(self.terms(), opposite).ok_or(NoReturn)?;
        Ok(())
    }

    pub(crate) fn take_state(&mut self) -> State {
        std::mem::replace(&mut self.state, State::new(Vec::new()))
    }

    fn go_to(&mut self, block: BlockId) {
        let (mut state, live) = (self.take_state(), &self.flow.live[block]);
        state.scalars.retain(|slot, _| !matches!(slot, Slot::Variable(id) if !live.contains(id)));
        self.waiting.entry(block).or_default().push(state);
    }

    /// Goes on with the merge of the states that have reached `block`. Returns whether any has.
    fn resume_at(&mut self, block: BlockId) -> bool {
        let states = self.waiting.remove(&block).unwrap_or_default();
        State::merge(self.terms(), states).map(|state| self.state = state).is_some()
    }

    fn finish_with(&mut self, slot: Slot, value: Value, exit_selector: i64) {
        self.state.scalars.retain(|slot, _| *slot == Slot::Trace);
        self.state.set(slot, value);
        self.finish(exit_selector);
    }

    fn finish(&mut self, exit_selector: i64) {
        if exit_selector == EXITS {
            self.state.scalars.retain(|slot, _| matches!(slot, Slot::Trace | Slot::ExitCode));
        } else {
            self.end_stored_locals(&self.stored_locals.clone(), self.initial_memory.len());
        }
        let mut state = self.take_state();
        state.set(Slot::ExitSelector, Value::of(self.terms().int(exit_selector)));
        self.finished.push(state);
    }

    pub(crate) fn terms(&mut self) -> &mut Terms {
        &mut self.symbolic.theory.terms
    }

    /// Notes what happens next on the current paths.
    pub(crate) fn record(&mut self, events: Events) {
        if events != Events::NONE {
            let terms = &mut self.symbolic.theory.terms;
            let condition = self.state.condition(terms);
            self.events = self.events.then(terms, condition, events);
        }
    }

    pub(crate) fn fault(&mut self, condition: Term) {
        let events = self.mark(Events { faults: condition, ..Events::NONE });
        self.record(events);
    }

    /// Marks `events`, which happen without a further change to the trace.
    fn mark(&mut self, events: Events) -> Events {
        let trace = self.state.get(Slot::Trace).number;
        if self.has_trace { events.mark_at(&mut self.symbolic.theory, trace) } else { events }
    }

    /// Forbids claims about the paths where `condition` holds. `construct` completes "the code ...".
    pub(crate) fn mark_unsupported(&mut self, condition: Term, construct: &'static str) {
        if condition != Term::FALSE {
            let name = self.symbolic.theory.apply_predicate(Operator::Unsupported(construct), &[]);
            let unsupported = self.terms().and(condition, name);
            self.record(Events { unsupported, ..Events::NONE });
        }
    }
}
