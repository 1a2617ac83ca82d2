//! Calling a procedure: choosing what it sees of the caller's state, and moving terms in and out.
//!
//! A callee numbers its objects from 1 in its own order, so pointers are renumbered both ways.

use std::collections::BTreeSet;
use std::rc::Rc;

use lockstep_ir::flow::{Loop, LoopId};
use lockstep_ir::{BlockId, Exit, Function, FunctionId, Role};
use lockstep_solver::Term;

use crate::ids::ConstantId;
use crate::info::heap_types::returns_untyped_pointer;
use crate::interface::{Builder, Call, CallSite, LoopUse};
use crate::procedure::{StateComponent, ValueSet};
use crate::state::{FrameObject, NO_RESULT, Slot, State, Target, Value};
use crate::theory::integer::equals;
use crate::{Code, ProcedureId, Symbolic};

impl Symbolic<'_> {
    pub(crate) fn call_function(
        &mut self,
        site: CallSite<'_>,
        id: FunctionId,
        arguments: &[Value],
    ) -> Call {
        let side = site.side;
        let function = &self.pair.programs[side].functions[id];
        let mod_ref = self.program_info.versions[side].mod_refs[id].clone();
        let heap_type = site.heap_type.filter(|_| returns_untyped_pointer(function));
        let mut state = site.state.clone();
        state
            .scalars
            .extend(arguments.iter().enumerate().map(|(at, &value)| (Slot::Argument(at), value)));
        let mut builder = Builder::new(
            self,
            Code::Function(id),
            CallSite { state: &state, heap_type, ..site },
            &mod_ref,
        );
        for (position, variable) in function.argument_variables().enumerate() {
            builder.steady_input(Slot::Argument(position), function.variables[variable].ty);
        }
        let may_omit = function.blocks.values().any(|block| block.exit == Exit::Return(None));
        let last_exit_selector = if may_omit && function.result.is_some() { NO_RESULT } else { 0 };
        let result = function.result.as_ref().and_then(|ty| ty.scalar());
        builder.finish(last_exit_selector, result.map(|ty| (Slot::Result, ty)))
    }

    pub(crate) fn call_loop(&mut self, site: CallSite<'_>, owner: FunctionId, id: LoopId) -> Call {
        let side = site.side;
        let function = &self.pair.programs[side].functions[owner];
        let flow = self.program_info.flow(self.pair, side, owner);
        let iteration = &flow.loops.loops[id];
        let blocks = iteration.blocks.iter().map(|&block| &function.blocks[block]);
        let mod_ref = self.program_info.compute_mod_ref(self.pair, side, function, blocks.clone());
        let uses = LoopUse::of(blocks);
        let mut builder = Builder::new(self, Code::Loop(owner, id), site, &mod_ref);
        builder.add_locals(&uses);
        for &variable in uses.variables.iter().filter(|id| flow.live[iteration.head].contains(id)) {
            let (slot, ty) = (Slot::Variable(variable), function.variables[variable].ty);
            match &function.variables[variable].role {
                _ if !uses.assigned.contains(&variable) => builder.steady_input(slot, ty),
                Role::Named { ty, .. } if builder.add_cursor(slot, ty) => {}
                _ => builder.carried_input(slot, ty),
            }
        }
        let exits = loop_exits(function, iteration);
        let is_needed = |variable| exits.iter().any(|&exit| flow.live[exit].contains(variable));
        let outputs =
            uses.variables.iter().filter(|id| uses.assigned.contains(id) && is_needed(id));
        let outputs = outputs.map(|&id| (Slot::Variable(id), function.variables[id].ty));
        builder.finish(exits.len().saturating_sub(1) as i64, outputs)
    }

    /// The state in which a procedure's body starts, over its formals.
    pub(crate) fn formal_state(&mut self, id: ProcedureId) -> State {
        let signature = Rc::clone(&self.procedures[id].signature);
        let objects = &signature.interface.objects;
        let blank = |object: &FrameObject| Rc::new(self.theory.blank(&object.layout, Term::TRUE));
        let mut state = State::new(objects.iter().map(blank).collect());
        let (formals, objects) =
            (self.procedures[id].formals.clone(), Vec::from_iter(0..objects.len()));
        self.scatter(&signature.interface.inputs, &formals, &mut state, &objects);
        state
    }

    /// Puts a call's outputs into the caller's state.
    pub(crate) fn receive(&mut self, call: &Call, values: &[Term], state: &mut State) {
        let signature = Rc::clone(&self.procedures[call.procedure].signature);
        self.scatter(&signature.interface.outputs, values, state, &call.objects);
    }

    /// The terms for some ports, from a state whose frame holds the callee's objects at `objects`.
    pub(crate) fn gather(
        &mut self,
        components: &[(StateComponent, ValueSet)],
        state: &State,
        objects: &[usize],
    ) -> Vec<Term> {
        let mut ports = Vec::new();
        for (component, value_set) in
            components.iter().filter(|(_, value_set)| !matches!(value_set, ValueSet::Fixed(_)))
        {
            ports.push(match (*component, value_set) {
                (StateComponent::Part(object, part), _) => state.memory[objects[object]][part],
                (StateComponent::Number(slot), &ValueSet::Strided { stride, .. }) => {
                    let stride = self.theory.terms.int(stride);
                    self.theory.terms.div_floor(state.get(slot).number, stride)
                }
                (StateComponent::Number(slot), _) => state.get(slot).number,
                (StateComponent::Object(slot), _) => {
                    let targets = self.targets(state.memory.len(), state.get(slot).object);
                    self.renumber(&targets, |index| {
                        objects.iter().position(|&object| object == index)
                    })
                }
            });
        }
        ports
    }

    /// The inverse of [`gather`](Self::gather).
    fn scatter(
        &mut self,
        components: &[(StateComponent, ValueSet)],
        ports: &[Term],
        state: &mut State,
        objects: &[usize],
    ) {
        let mut ports = ports.iter().copied();
        for (component, value_set) in components {
            let mut term = match value_set {
                ValueSet::Fixed(term) => *term,
                _ => ports.next().expect("every carrier that is not fixed has a port"),
            };
            if let ValueSet::Strided { phase, stride } = *value_set {
                let terms = &mut self.theory.terms;
                let (phase, stride) = (terms.int(phase), terms.int(stride));
                let distance = terms.mul(stride, term);
                term = terms.add(phase, distance);
            }
            match *component {
                StateComponent::Part(object, part) => {
                    Rc::make_mut(&mut state.memory[objects[object]])[part] = term
                }
                StateComponent::Number(slot) => {
                    state.set(slot, Value { number: term, ..state.get(slot) })
                }
                StateComponent::Object(slot) => {
                    let mut targets = self.targets(objects.len(), term);
                    if let ValueSet::OneOf(allowed) = value_set {
                        targets.retain(|(target, _)| allowed.contains(target));
                    }
                    let object = self.renumber(&targets, |index| Some(objects[index]));
                    state.set(slot, Value { object, ..state.get(slot) });
                }
            }
        }
    }

    /// Everything that a pointer can point into, each with the condition that it does.
    pub(crate) fn targets(&mut self, frame_size: usize, object: Term) -> Vec<(Target, Term)> {
        let (bounds, all) = (self.theory.terms.bounds(object), self.target_numbers(frame_size));
        let clamp = |bound: &Option<_>| bound.as_ref().and_then(|value| i64::try_from(value).ok());
        let lowest = clamp(&bounds.lo).map_or(*all.start(), |bound| bound.max(*all.start()));
        let highest = clamp(&bounds.hi).map_or(*all.end(), |bound| bound.min(*all.end()));
        let target =
            |number| (Target::from_number(number), equals(&mut self.theory.terms, object, number));
        (lowest..=highest).map(target).filter(|&(_, chosen)| chosen != Term::FALSE).collect()
    }

    /// That `pointer` is null, or points at an element of the object at index `pool` of `frame`.
    pub(crate) fn test_node(&mut self, frame: &[FrameObject], pool: usize, pointer: Value) -> Term {
        let mut targets = self.targets(frame.len(), pointer.object);
        targets.retain(|&(target, _)| target != Target::Null && target != Target::Frame(pool));
        let terms = &mut self.theory.terms;
        let (is_elsewhere, stride) = (
            terms.any(targets.iter().map(|target| target.1)),
            terms.int(frame[pool].layout.stride),
        );
        let phase = terms.mod_floor(pointer.number, stride);
        let conditions = [terms.not(is_elsewhere), equals(terms, phase, 0)];
        terms.all(conditions)
    }

    /// The numbers of all the targets that a frame of this size can point into.
    pub(crate) fn target_numbers(&self, frame_size: usize) -> std::ops::RangeInclusive<i64> {
        -1 - self.program_info.constants.len() as i64..=frame_size as i64
    }

    /// A pointer's target in another frame. An object that is not there has died.
    fn renumber(
        &mut self,
        targets: &[(Target, Term)],
        index_there: impl Fn(usize) -> Option<usize>,
    ) -> Term {
        let terms = &mut self.theory.terms;
        let cases = targets.iter().fold(None, |other, &(target, chosen)| {
            let there = match target {
                Target::Frame(index) => index_there(index).map_or(Target::Dangling, Target::Frame),
                _ => target,
            };
            let number = terms.int(there.number());
            Some(other.map_or(number, |other| terms.ite(chosen, number, other)))
        });
        cases.unwrap_or(Term::ZERO)
    }

    /// The contents of a constant object, made on first use.
    pub(crate) fn constant_parts(&mut self, id: ConstantId) -> Rc<Vec<Term>> {
        let make = || Rc::new(self.program_info.make_constant_parts(&mut self.theory, id));
        Rc::clone(self.constant_parts.entry(id).or_insert_with(make))
    }
}

/// The blocks outside a loop that it can leave for. An exit selector is a position in this list.
pub(crate) fn loop_exits(function: &Function, iteration: &Loop) -> Vec<BlockId> {
    let successors =
        iteration.blocks.iter().flat_map(|&block| function.blocks[block].exit.successors());
    let exits: BTreeSet<_> = successors.filter(|block| !iteration.blocks.contains(block)).collect();
    exits.into_iter().collect()
}
