//! What a node of one version does to a sub-state: the backend of `lockstep-semantics` that splits.
//!
//! An instruction that meets a condition which the state does not decide, a possible fault included,
//! stops with [`Stop::Fork`]. The state is split, and the instruction starts again in each part. So an
//! instruction must change nothing until its last predicate has been decided.

mod calls;
mod control;
mod environment;
mod externals;
mod heap;
mod memory;
mod pointers;
mod shared;
mod values;

use std::collections::BTreeSet;

use lockstep_guarded::{Frame, Next, Node, NodeId};
use lockstep_ir::{DroppedInputs, Expr, FunctionId, Side, Sides, VariableId};
use lockstep_semantics::{
    Control, compute_exit_status, evaluate, evaluate_all, evaluate_condition, execute,
    make_abort_status,
};
use lockstep_substate::{Condition, NumericDomain, SubState, Term, Terms};

use self::pointers::Exposure;
use crate::failure::Failure;
use crate::layout::{Layout, Numbered};
use crate::product::{ExitKind, ProductProgram, ProgramLocation, Sharing, Start};

/// One node may split a state into this many parts.
const MAX_FORKS: usize = 4096;
/// An analysis stops at this many terms, which take some 200 MB.
const MAX_TERMS: usize = 1 << 20;

/// What becomes of a run that overflows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overflow {
    /// It is left out, as its input is excluded.
    SetAside,
    /// It is marked, and goes on with the wrapped value.
    Followed,
}

/// The abstract machine of one analysis.
pub(crate) struct Machine<'a, 'b, 'p> {
    pub(crate) product: &'a ProductProgram<'a, 'p>,
    pub(crate) layout: Layout<'p>,
    pub(crate) terms: Terms<'b>,
    pub(crate) overflow: Overflow,
    /// The changed functions that were called as if they were equivalent.
    pub(crate) assumed: BTreeSet<Sides<FunctionId>>,
    exposure: Exposure,
}

/// Why an instruction does not complete.
enum Stop {
    Fork(Condition),
    End(ExitKind),
    /// The input is dropped or excluded.
    Discard,
    Fail(Failure),
    /// It needs some object to be in the pool. The reason is for when that cannot be.
    NeedsPool(&'static str),
}

impl Stop {
    fn from_reason(reason: &'static str) -> Self {
        Self::Fail(Failure::Unmodelled(reason))
    }
}

/// One version at work in one sub-state.
struct Step<'m, 'a, 'b, 'p> {
    product: &'a ProductProgram<'a, 'p>,
    layout: &'m Layout<'p>,
    terms: &'m mut Terms<'b>,
    overflow: Overflow,
    assumed: &'m mut BTreeSet<Sides<FunctionId>>,
    exposure: &'m mut Exposure,
    side: Side,
    frame: &'a Frame<'p>,
    state: &'m mut SubState,
}

impl<'a, 'b, 'p> Machine<'a, 'b, 'p> {
    /// A machine, and the state in which both versions start.
    pub(crate) fn new(
        product: &'a ProductProgram<'a, 'p>,
        mut terms: Terms<'b>,
        domain: NumericDomain,
        overflow: Overflow,
    ) -> Result<(Self, SubState), Failure> {
        let (layout, mut state) = Layout::new(product, &mut terms, domain)?;
        terms.finds_runs = product.callees.overall.copies || product.callees.overall.fills;
        let (assumed, exposure) = (BTreeSet::new(), Exposure::at_start(product, &layout));
        let mut machine = Self { product, layout, terms, overflow, assumed, exposure };
        for side in Side::BOTH {
            let graph = &product.graphs[side];
            machine.step(side, graph.root(), &mut state).start_frame(graph.body);
        }
        Ok((machine, state))
    }

    /// Runs one node, and gives every location and state that can follow.
    pub(crate) fn run(
        &mut self,
        side: Side,
        id: NodeId,
        state: SubState,
    ) -> Result<Vec<(ProgramLocation, SubState)>, Failure> {
        let graph = &self.product.graphs[side];
        let (node, frame) = (&graph.nodes[id], graph.frame_of(id));
        let (mut results, mut pending) = (Vec::new(), vec![(0, state)]);
        let mut forks = 0;
        while let Some((index, mut state)) = pending.pop() {
            self.terms.budget.consume_steps(4)?;
            let mut step = self.step(side, frame, &mut state);
            let outcome = match node.instructions.get(index) {
                Some(instruction) => execute(&mut step, &instruction.op).map(|()| None),
                None => step.leave(node).map(Some),
            };
            match outcome {
                Ok(None) => pending.push((index + 1, state)),
                Ok(Some(next)) => results.push((ProgramLocation::At(next), state)),
                Err(Stop::End(exit_kind))
                    if !frame.is_assumed && !self.product.drops_exit(side, exit_kind) =>
                {
                    results.push((ProgramLocation::Ended(exit_kind), state))
                }
                Err(Stop::End(_) | Stop::Discard) => {}
                Err(Stop::NeedsPool(_)) if self.product.sharing == Sharing::Separate => {
                    return Err(Failure::NeedsPool);
                }
                Err(Stop::Fail(failure)) => return Err(failure),
                Err(Stop::NeedsPool(reason)) => {
                    return Err(Failure::Unmodelled(reason));
                }
                Err(Stop::Fork(condition)) => {
                    forks += 1;
                    self.terms.budget.consume_steps(10 + self.layout.slot_count as u64 / 16)?;
                    let parts = [(state.clone(), true), (state, false)].into_iter();
                    let parts = parts.filter_map(|(state, truth_value)| {
                        state.assuming(&mut self.terms, condition, truth_value)
                    });
                    pending.extend(parts.map(|part| (index, part)));
                }
            }
            if forks > MAX_FORKS || self.terms.count() > MAX_TERMS {
                return Err(Failure::Unmodelled("the analysis needs too many cases"));
            }
        }
        Ok(results)
    }

    fn step<'m>(
        &'m mut self,
        side: Side,
        frame: &'a Frame<'p>,
        state: &'m mut SubState,
    ) -> Step<'m, 'a, 'b, 'p> {
        let Self { product, layout, terms, overflow, assumed, exposure } = self;
        Step { product, layout, terms, overflow: *overflow, assumed, exposure, side, frame, state }
    }
}

impl<'p> Step<'_, '_, '_, 'p> {
    fn leave(&mut self, node: &Node<'p>) -> Result<NodeId, Stop> {
        match node.next {
            Next::Jump(next) | Next::Repeat(next) => Ok(next),
            Next::Branch(test, then, otherwise) => {
                Ok(if evaluate_condition(self, test)? { then } else { otherwise })
            }
            Next::Enter(start, arguments) => {
                let arguments = evaluate_all(self, arguments)?;
                Ok(self.enter(start, arguments))
            }
            Next::Assume(start) => {
                let own = self.frame.function.argument_variables();
                Ok(self.enter(start, own.map(|variable| self.get_variable(variable)).collect()))
            }
            Next::Return(value, receiver) => self.end_frame(value, receiver),
            Next::Terminate(code) => {
                let code = evaluate(self, code)?;
                let status = compute_exit_status(self, code);
                self.exit_with(status)
            }
            Next::Fault(fault) if fault.is_abort() => {
                let status = make_abort_status(self);
                self.exit_with(status)
            }
            Next::Fault(_) => Err(Stop::End(ExitKind::Faults)),
        }
    }

    fn exit_with(&mut self, status: Term) -> Result<NodeId, Stop> {
        self.drop_failure(status)?;
        self.state[self.layout.result(self.side)] = status;
        Err(Stop::End(ExitKind::Exits))
    }

    /// Under `--reference`, drops the input if the old version aborts, or its `main` fails.
    fn drop_failure(&mut self, status: Term) -> Result<(), Stop> {
        let pair = self.product.pair;
        if self.product.get_dropped(self.side) != DroppedInputs::Invalid {
            return Ok(());
        }
        let abort = make_abort_status(self);
        let fails = status == abort || pair.is_main() && self.is_true(status)?;
        if fails { Err(Stop::Discard) } else { Ok(()) }
    }

    fn enter(&mut self, start: NodeId, arguments: Vec<Term>) -> NodeId {
        self.frame = self.product.graphs[self.side].frame_of(start);
        for variable in self.frame.function.variables.ids() {
            self.set_variable(variable, Term::NOTHING);
        }
        for (variable, value) in self.frame.function.argument_variables().zip(arguments) {
            self.set_variable(variable, value);
        }
        self.start_frame(start);
        start
    }

    /// Gives the frame's locals, and the variables that are read before they are set, their start.
    fn start_frame(&mut self, start: NodeId) {
        let (graph, function) = (&self.product.graphs[self.side], self.frame.function);
        for &variable in graph.nodes[start].live.iter() {
            if self.get_variable(variable) == Term::NOTHING {
                let zero = self.terms.zero(function.variables[variable].ty);
                self.set_variable(variable, zero);
            }
        }
        for (id, local) in function.locals.iter() {
            let (number, size) = (self.frame.local(id), local.ty.size(&graph.program.structs));
            self.state[self.layout.local(self.side, number)] =
                size.map_or(Term::NOTHING, |_| Term::UNINITIALISED);
            self.state[self.layout.local_size(self.side, number)] =
                self.terms.int(size.unwrap_or(0));
        }
    }

    fn end_frame(
        &mut self,
        value: Option<&Expr>,
        receiver: Option<VariableId>,
    ) -> Result<NodeId, Stop> {
        let value = value.map(|value| evaluate(self, value)).transpose()?;
        let is_entry = self.frame.resumes_at.is_none() && self.product.start == Start::Entry;
        if value.is_none()
            && (receiver.is_some() || is_entry && self.frame.function.result.is_some())
        {
            return Err(Stop::End(ExitKind::Faults));
        }
        // A join would take the missing result for one that is forgotten.
        if value.is_none()
            && self.frame.resumes_at.is_none()
            && self.frame.function.result.is_some()
        {
            return Err(Stop::from_reason("a recursive function may return no value"));
        }
        if let Some(code) =
            value.filter(|&code| is_entry && self.product.pair.is_main() && self.terms.is_int(code))
        {
            let status = compute_exit_status(self, code);
            self.drop_failure(status)?;
        }
        let own: Vec<_> = self.frame.function.locals.ids().map(|id| self.frame.local(id)).collect();
        let value = value.unwrap_or(Term::NOTHING);
        if let Some(Numbered::Local(number)) =
            self.layout.object_at(self.terms, self.terms.base_and_offset(value).0)
            && own.contains(&number)
        {
            return Err(Stop::from_reason("a function returns the address of its own local"));
        }
        for number in own {
            self.state[self.layout.local(self.side, number)] = Term::NOTHING;
        }
        let Some(next) = self.frame.resumes_at else {
            self.state[self.layout.result(self.side)] = value;
            return Err(Stop::End(ExitKind::Returns));
        };
        self.frame = self.product.graphs[self.side].frame_of(next);
        receiver.into_iter().for_each(|variable| self.set_variable(variable, value));
        Ok(next)
    }
}
