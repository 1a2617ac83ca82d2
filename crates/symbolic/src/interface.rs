//! Working out what a callee sees of the caller's state, and what it can change.
//!
//! The less it sees, the more often two calls have equal arguments and need not be explored. A term
//! is fixed in the interface only where that cannot give a procedure unboundedly many signatures that matter.

use std::collections::BTreeSet;

use lockstep_ir::{
    Block, Expr, IntRange, IntType, LocalId, Object, Op, Scalar, Side, Type, VariableId,
};
use lockstep_solver::{Sort, Term};

use crate::info::GlobalKind;
use crate::info::mod_ref::{ModRefSummary, Use};
use crate::memory::layout::{IDENTITY, LIVE, Length, PartKind, range_of};
use crate::procedure::{Interface, Signature, StateComponent, ValueSet};
use crate::state::{EXITS, FrameObject, Owner, Slot, State, Target};
use crate::{Code, ProcedureId, Symbolic};

/// A procedure and the terms that one call gives it.
pub(crate) struct Call {
    pub(crate) procedure: ProcedureId,
    pub(crate) arguments: Vec<Term>,
    /// For each of the callee's objects, its index in the caller's frame.
    pub(crate) objects: Vec<usize>,
}

/// What a call starts from.
#[derive(Clone, Copy)]
pub(crate) struct CallSite<'a> {
    pub(crate) side: Side,
    pub(crate) frame: &'a [FrameObject],
    pub(crate) state: &'a State,
    /// The type that the caller gives to the heap objects that the call returns.
    pub(crate) heap_type: Option<usize>,
}

/// An interface under construction, for one call.
pub(crate) struct Builder<'a, 'p> {
    symbolic: &'a mut Symbolic<'p>,
    side: Side,
    code: Code,
    frame: &'a [FrameObject],
    state: &'a State,
    mod_ref: &'a ModRefSummary,
    interface: Interface,
    /// For each object of the interface: its index in the caller's frame, and how it is used.
    objects: Vec<(usize, Use)>,
    /// Pointers that a loop moves, which can come to point at any of its objects.
    carried_pointers: Vec<Slot>,
}

impl<'a, 'p> Builder<'a, 'p> {
    pub(crate) fn new(
        symbolic: &'a mut Symbolic<'p>,
        code: Code,
        CallSite { side, frame, state, heap_type }: CallSite<'a>,
        mod_ref: &'a ModRefSummary,
    ) -> Self {
        let heap_type = heap_type.filter(|_| mod_ref.footprint.allocates);
        let interface = Interface { heap_type, ..Interface::default() };
        let (objects, carried_pointers) = Default::default();
        let mut builder = Self {
            symbolic,
            side,
            code,
            frame,
            state,
            mod_ref,
            interface,
            objects,
            carried_pointers,
        };
        for (&key, &usage) in &mod_ref.globals {
            builder.add_named(Owner::Global(key), usage);
        }
        builder
    }

    pub(crate) fn add_locals(&mut self, uses: &LoopUse) {
        for &local in &uses.locals {
            let usage = match local {
                _ if uses.renewed.contains(&local) => Use::Renew,
                _ if uses.stored.contains(&local) => Use::Write,
                _ => self.mod_ref.get_indirect_use(),
            };
            self.add_named(
                self.symbolic.program_info.get_owner(self.side, self.code.function(), local),
                usage,
            );
        }
    }

    /// Adds a function's argument, or a variable that a loop only reads.
    pub(crate) fn steady_input(&mut self, slot: Slot, ty: Scalar) {
        let value = self.state.get(slot);
        let is_constant = self.symbolic.theory.terms.as_int(value.number).is_some();
        if ty != Scalar::Pointer {
            let is_fixed = is_constant && matches!(self.code, Code::Loop(..));
            let value_set = if is_fixed { ValueSet::Fixed(value.number) } else { self.any(ty) };
            return self.interface.inputs.push((StateComponent::Number(slot), value_set));
        }
        let targets = self.add_targets(slot);
        let layout = targets.iter().find_map(|target| match *target {
            Target::Frame(index) => Some(&self.interface.objects[index].layout),
            Target::Constant(id) => Some(&self.symbolic.program_info.constants[id].layout),
            Target::Null | Target::Dangling => None,
        });
        let terms = &mut self.symbolic.theory.terms;
        let stride = layout.map_or(1, |layout| layout.stride);
        let offset = if is_constant && layout.is_none_or(|layout| layout.length == Length::Fixed(1))
        {
            ValueSet::Fixed(value.number)
        } else {
            let modulus = terms.int(stride);
            let phase = terms.mod_floor(value.number, modulus);
            let phase = terms.as_int(phase).and_then(|phase| u64::try_from(phase).ok());
            phase.map_or(ValueSet::Any(Sort::Int, IntRange::ALL), |phase| ValueSet::Strided {
                phase,
                stride,
            })
        };
        let object = match targets[..] {
            [only] => ValueSet::Fixed(terms.int(only.number())),
            _ => ValueSet::OneOf(targets),
        };
        self.interface.inputs.extend([
            (StateComponent::Number(slot), offset),
            (StateComponent::Object(slot), object),
        ]);
    }

    /// Adds a variable that a loop changes from iteration to iteration.
    pub(crate) fn carried_input(&mut self, slot: Slot, ty: Scalar) {
        self.interface.inputs.push((StateComponent::Number(slot), self.any(ty)));
        if ty == Scalar::Pointer {
            self.add_targets(slot);
            self.carried_pointers.push(slot);
        }
    }

    /// Adds a variable of type `ty` that a loop changes, if it is null or a node of a pool. Returns
    /// whether it is. An iteration that leaves any other value in it is unsupported.
    pub(crate) fn add_cursor(&mut self, slot: Slot, ty: &Type) -> bool {
        let program = &self.symbolic.pair.programs[self.side];
        let owner = self.symbolic.program_info.find_only_pool(program, ty).map(Owner::Global);
        let Some(index) = self.frame.iter().position(|object| Some(object.owner) == owner) else {
            return false;
        };
        let is_node =
            self.symbolic.test_node(self.frame, index, self.state.get(slot)) == Term::TRUE;
        if is_node {
            let (pool, stride) = (
                self.add_object(index, self.mod_ref.get_indirect_use()),
                self.frame[index].layout.stride,
            );
            self.interface.cursors.push((slot, pool));
            self.interface.inputs.extend([
                (StateComponent::Number(slot), ValueSet::Strided { phase: 0, stride }),
                (
                    StateComponent::Object(slot),
                    ValueSet::OneOf(vec![Target::Null, Target::Frame(pool)]),
                ),
            ]);
        }
        is_node
    }

    /// Adds the exit selectors up to `last_exit_selector`, the scalar `outputs`, memory and the trace.
    pub(crate) fn finish(
        mut self,
        last_exit_selector: i64,
        outputs: impl IntoIterator<Item = (Slot, Scalar)>,
    ) -> Call {
        let range = |min: i64, max: i64| {
            ValueSet::Any(Sort::Int, IntRange { lo: Some(min.into()), hi: Some(max.into()) })
        };
        if self.mod_ref.footprint.runs_other_code {
            // The shared globals are named already. Other code may hold any of these as well.
            for (index, object) in self.frame.iter().enumerate() {
                if object.is_shared && !matches!(object.owner, Owner::Global(_)) {
                    self.add_object(index, Use::Write);
                }
            }
        }
        let info = &self.symbolic.program_info;
        let has_pool = self
            .interface
            .objects
            .iter()
            .any(|object| info.get_kind(object.owner) == Some(GlobalKind::Pool));
        if let Some(key) = info.freed_flags.filter(|_| has_pool) {
            self.add_named(
                Owner::Global(key),
                if self.mod_ref.footprint.frees { Use::Write } else { Use::Read },
            );
        }
        let numbers = self.symbolic.target_numbers(self.objects.len());
        let anywhere = range(*numbers.start(), *numbers.end());
        let carried = self
            .carried_pointers
            .iter()
            .map(|&slot| (StateComponent::Object(slot), anywhere.clone()));
        self.interface.inputs.extend(carried);

        let footprint = &self.mod_ref.footprint;
        let first_exit_selector = if footprint.exits { EXITS } else { 0 };
        if first_exit_selector < last_exit_selector {
            self.interface.outputs.push((
                StateComponent::Number(Slot::ExitSelector),
                range(first_exit_selector, last_exit_selector),
            ));
        }
        let exit_code = footprint.exits.then_some((Slot::ExitCode, Scalar::Int(IntType::INT)));
        for (slot, ty) in exit_code.into_iter().chain(outputs) {
            self.interface.outputs.push((StateComponent::Number(slot), self.any(ty)));
            if ty == Scalar::Pointer {
                self.interface.outputs.push((StateComponent::Object(slot), anywhere.clone()));
            }
        }
        (0..self.objects.len()).for_each(|object| self.add_parts(object));
        if footprint.traces {
            let trace =
                (StateComponent::Number(Slot::Trace), ValueSet::Any(Sort::Int, IntRange::ALL));
            self.interface.inputs.push(trace.clone());
            self.interface.outputs.push(trace);
        }

        let objects: Vec<_> = self.objects.iter().map(|&(index, _)| index).collect();
        let arguments = self.symbolic.gather(&self.interface.inputs, self.state, &objects);
        let signature = Signature { side: self.side, code: self.code, interface: self.interface };
        Call { procedure: self.symbolic.procedure(signature, self.mod_ref), arguments, objects }
    }

    fn add_parts(&mut self, object: usize) {
        let (index, usage) = self.objects[object];
        let FrameObject { owner, layout, is_shared } = &self.frame[index];
        let is_allocated =
            self.symbolic.program_info.get_kind(*owner).is_some_and(GlobalKind::is_allocated);
        // An unused slot is no input, so that the objects of the first allocations are constants.
        let is_fixed = is_allocated
            && (usage < Use::Renew || matches!(self.code, Code::Function(_)))
            && self.state.memory[index][LIVE] == Term::FALSE
            && *self.state.memory[index] == self.symbolic.theory.make_unused(layout);
        let footprint = &self.mod_ref.footprint;
        let is_exposed = *is_shared
            && self.mod_ref.footprint.runs_other_code
            && !matches!(owner, Owner::Global(_));
        let identity = self.state.memory[index][IDENTITY];
        let is_input_object =
            identity != Term::ZERO && self.symbolic.theory.terms.as_int(identity).is_some();
        let may_be_unset = match *owner {
            Owner::Global(key) => self.symbolic.program_info.globals[key].may_be_unset,
            _ => usage == Use::Renew || (usage == Use::Write && self.mod_ref.footprint.copies),
        };
        let usual = self.symbolic.theory.blank(layout, Term::TRUE);
        for (part, kind) in layout.parts().enumerate() {
            let is_usual = self.state.memory[index][part] == usual[part];
            let (is_input, is_output) = match kind {
                PartKind::Value(..) => (true, usage >= Use::Write),
                PartKind::Written if is_usual && !may_be_unset => (false, false),
                PartKind::Written => (true, usage >= Use::Write),
                PartKind::Identity if is_allocated => (
                    true,
                    usage == Use::Renew || footprint.stores_pointers || footprint.shares_pointers,
                ),
                PartKind::Identity if is_exposed => (true, !is_input_object),
                PartKind::Identity => {
                    (!is_usual && (self.mod_ref.shares_memory || footprint.frees), false)
                }
                PartKind::Live | PartKind::Size => {
                    (!is_usual || usage == Use::Renew, usage == Use::Renew)
                }
            };
            let (sort, range) = layout.kind_of(kind);
            let port = (StateComponent::Part(object, part), ValueSet::Any(sort, range));
            let is_output = is_output && (!is_fixed || usage == Use::Renew);
            self.interface.outputs.extend(is_output.then(|| port.clone()));
            let fixed = is_fixed.then(|| (port.0, ValueSet::Fixed(self.state.memory[index][part])));
            self.interface.inputs.extend(fixed.or(is_input.then_some(port)));
        }
    }

    /// Adds all that a pointer can point into, and gives that in the callee's numbering.
    fn add_targets(&mut self, slot: Slot) -> Vec<Target> {
        let targets = self.symbolic.targets(self.frame.len(), self.state.get(slot).object);
        let there = |(target, _)| match target {
            Target::Frame(index) => {
                Target::Frame(self.add_object(index, self.mod_ref.get_indirect_use()))
            }
            _ => target,
        };
        let targets: Vec<_> = targets.into_iter().map(there).collect();
        if targets.is_empty() { vec![Target::Null] } else { targets }
    }

    fn add_named(&mut self, owner: Owner, usage: Use) {
        let index = self.frame.iter().position(|object| object.owner == owner);
        self.add_object(index.expect("a caller's frame holds all that its callees name"), usage);
    }

    fn add_object(&mut self, index: usize, usage: Use) -> usize {
        if let Some(known) = self.objects.iter().position(|&(object, _)| object == index) {
            self.objects[known].1 = usage.max(self.objects[known].1);
            return known;
        }
        let mut object = self.frame[index].clone();
        if let (Code::Function(_), Owner::Local(_)) = (self.code, object.owner) {
            object.owner = Owner::Caller;
        }
        self.interface.objects.push(object);
        self.objects.push((index, usage));
        self.objects.len() - 1
    }

    fn any(&self, ty: Scalar) -> ValueSet {
        ValueSet::Any(Sort::Int, range_of(&self.symbolic.pair.programs[self.side], ty))
    }
}

/// The variables and locals that a loop's own text uses.
#[derive(Default)]
pub(crate) struct LoopUse {
    /// In the order of their first use, which renaming does not change.
    pub(crate) variables: Vec<VariableId>,
    pub(crate) assigned: BTreeSet<VariableId>,
    locals: Vec<LocalId>,
    stored: BTreeSet<LocalId>,
    renewed: BTreeSet<LocalId>,
}

impl LoopUse {
    pub(crate) fn of<'a>(blocks: impl Iterator<Item = &'a Block>) -> Self {
        let mut uses = Self::default();
        for block in blocks {
            for expression in block.expressions() {
                expression.for_each_variable(&mut |variable| uses.variables.push(variable));
                expression.walk(&mut |node| {
                    if let Expr::Address(Object::Local(local)) = node {
                        uses.locals.push(*local);
                    }
                });
            }
            for op in block.instructions.iter().map(|instruction| &instruction.op) {
                uses.variables.extend(op.assigned());
                uses.assigned.extend(op.assigned());
                match op {
                    Op::Begin(local, _) | Op::End(local) => {
                        uses.locals.push(*local);
                        uses.renewed.insert(*local);
                    }
                    Op::Store { address: to, .. } | Op::Copy { to, .. } | Op::Fill { to, .. } => {
                        if let Some(Object::Local(local)) = to.base_object() {
                            uses.stored.insert(local);
                        }
                    }
                    _ => {}
                }
            }
        }
        let mut seen = BTreeSet::new();
        uses.variables.retain(|&variable| seen.insert(variable));
        uses
    }
}
