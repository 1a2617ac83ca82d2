//! Procedures: a function or a loop, together with the shape of the state that it is called in.
//!
//! The same function is another procedure when its pointers overlap, or point at objects with other
//! bounds. So what is proved of a procedure holds at every call of it.

use std::rc::Rc;

use lockstep_ir::flow::LoopId;
use lockstep_ir::{FunctionId, Id, IntRange, Location, Side};
use lockstep_solver::{Sort, Term};

use crate::ids::ProcedureId;
use crate::info::mod_ref::ModRefSummary;
use crate::memory::layout::PartKind;
use crate::state::{FrameObject, Owner, Slot, Target};
use crate::{Events, Operator, Outcome, Symbolic, Template};

/// A function or a loop, as a map from input terms to an [`Outcome`].
pub struct Procedure {
    /// Its inputs.
    pub inputs: Vec<Port>,
    /// Its outputs.
    pub outputs: Vec<Port>,
    /// The variables that stand for its inputs in its summary.
    pub formals: Vec<Term>,
    /// Its summary, once its body has been executed.
    pub summary: Option<Rc<Summary>>,
    /// For a procedure of the new version: what it is known to have in common with an old one.
    pub link: Option<Link>,
    /// A set of inputs on which it is proved to diverge, with no overflow and no false assumption.
    pub recurrent: Option<Rc<Template>>,
    /// The events that its text allows, each as true or false.
    pub possible: Events,
    pub(crate) signature: Rc<Signature>,
}

impl Procedure {
    /// The version that it belongs to.
    pub fn side(&self) -> Side {
        self.signature.side
    }

    /// The code that it runs.
    pub fn code(&self) -> Code {
        self.signature.code
    }
}

/// A piece of code that is called as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// A function.
    Function(FunctionId),
    /// A loop of a function, from its head to any of its exits.
    Loop(FunctionId, LoopId),
}

impl Code {
    /// The function, or the one that holds the loop.
    pub fn function(self) -> FunctionId {
        let (Self::Function(id) | Self::Loop(id, _)) = self;
        id
    }
}

/// An input or an output of a procedure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// A hint for matching it with a port of the other version, and nothing more.
    pub label: String,
    /// Its sort, and the range of an integer.
    pub kind: (Sort, IntRange),
}

/// What a procedure's body does, with the calls and the inner loops in it left open.
pub struct Summary {
    /// The outcome. For a loop it is that of one iteration, and is followed, if the loop can go round,
    /// by the condition that it does and by the inputs of the next iteration.
    pub(crate) template: Template,
    /// The number of paths through the body.
    pub paths: u32,
    /// The procedures that the body calls.
    pub callees: Vec<ProcedureId>,
    /// The template's terms, over the formals.
    pub(crate) roots: Vec<Term>,
    /// Each call, with what has happened before it.
    pub(crate) sites: Vec<(Term, Events)>,
}

/// What a new procedure has in common with an old one, on equal inputs.
#[derive(Clone)]
pub struct Link {
    /// The old procedure.
    pub old: ProcedureId,
    /// For each of its inputs, the position of the new procedure's.
    pub inputs: Vec<usize>,
    /// For each of the new procedure's outputs, the position of the old one's if it has it.
    pub outputs: Vec<Option<usize>>,
    /// What is the same on every input.
    pub shared: Shared,
    /// Inputs, in the old order, on which the outcomes are the same or both diverge.
    pub same_on: Option<Rc<Template>>,
}

/// What two procedures are proved to have in common, on inputs that are not excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shared {
    /// When both finish, their faults and their outputs.
    pub outcome: bool,
    /// Whether they diverge.
    pub termination: bool,
    /// Whether they overflow.
    pub overflow: bool,
    /// Whether they meet a false assumption.
    pub assumptions: bool,
}

impl Shared {
    /// Nothing.
    pub const NOTHING: Self = Self::uniformly(false);
    /// Everything, as for the same code.
    pub const EVERYTHING: Self = Self::uniformly(true);

    const fn uniformly(shared: bool) -> Self {
        Self { outcome: shared, termination: shared, overflow: shared, assumptions: shared }
    }

    /// What both have.
    pub fn and(self, other: Self) -> Self {
        Self {
            outcome: self.outcome && other.outcome,
            termination: self.termination && other.termination,
            overflow: self.overflow && other.overflow,
            assumptions: self.assumptions && other.assumptions,
        }
    }
}

/// What distinguishes one procedure from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub(crate) side: Side,
    pub(crate) code: Code,
    pub(crate) interface: Interface,
}

/// The state that a procedure sees, and the part of it that it can change.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Interface {
    pub(crate) objects: Vec<FrameObject>,
    pub(crate) inputs: Vec<(StateComponent, ValueSet)>,
    pub(crate) outputs: Vec<(StateComponent, ValueSet)>,
    /// The type of the heap objects that it returns, if only its caller declares that.
    pub(crate) heap_type: Option<usize>,
    /// The pointers that a loop moves from node to node, each with the index of its pool in `objects`.
    pub(crate) cursors: Vec<(Slot, usize)>,
}

/// One term of a state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum StateComponent {
    Number(Slot),
    /// The target of a pointer.
    Object(Slot),
    /// A part of one of the interface's objects.
    Part(usize, usize),
}

/// The values that a state component can have. Each but the first needs one port.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum ValueSet {
    Fixed(Term),
    Any(Sort, IntRange),
    /// An offset `phase + stride * port`.
    Strided {
        phase: u64,
        stride: u64,
    },
    OneOf(Vec<Target>),
}

impl Symbolic<'_> {
    /// The procedure with this signature, made on first use.
    pub(crate) fn procedure(
        &mut self,
        signature: Signature,
        mod_ref: &ModRefSummary,
    ) -> ProcedureId {
        if let Some(&id) = self.by_signature.get(&signature) {
            return id;
        }
        let inputs = self.ports(&signature, &signature.interface.inputs);
        let outputs = self.ports(&signature, &signature.interface.outputs);
        let terms = &mut self.theory.terms;
        let formal = |port: &Port| terms.variable(&port.label, port.kind.0, port.kind.1.to_exact());
        let formals = inputs.iter().map(formal).collect();
        let footprint = &mod_ref.footprint;
        let repeats = footprint.repeats || matches!(signature.code, Code::Loop(..));
        let info = &self.program_info;
        let has_unmodelled_object =
            signature.interface.objects.iter().any(|FrameObject { layout, .. }| {
                let mut pointees = layout.leaves.iter().filter_map(|leaf| leaf.pointee.as_ref());
                // A copy can move a code to a cell of another type.
                let loses_pointers = footprint.copies && info.encodings.len() > 1
                    || mod_ref.shares_memory && !info.has_external_pointers;
                layout.leaves.is_empty()
                    || loses_pointers && layout.holds_pointers()
                    || !info.encodings.is_empty()
                        && pointees.any(|name| !info.encodings.contains_key(name))
            });
        let possible = Events {
            faults: terms.bool(footprint.faults),
            diverges: terms.bool(repeats),
            unsupported: terms.bool(mod_ref.accesses_unknown_memory || has_unmodelled_object),
            overflows: terms.bool(footprint.overflows),
            drops: terms.bool(footprint.assumes),
            uncovered: terms.bool(repeats),
            marked_fault: terms.bool(footprint.traces && footprint.faults),
            marked_divergence: terms.bool(footprint.traces && repeats),
        };
        let id = self.procedures.push(Procedure {
            inputs,
            outputs,
            formals,
            summary: None,
            link: None,
            recurrent: None,
            possible,
            signature: Rc::new(signature.clone()),
        });
        self.by_signature.insert(signature, id);
        id
    }

    /// The procedure that runs a function of the other version in exactly the same kind of state.
    pub fn counterpart(&mut self, id: ProcedureId, function: FunctionId) -> Option<ProcedureId> {
        let Signature { side, interface, .. } = &*self.procedures[id].signature;
        let (side, code) = (side.other(), Code::Function(function));
        self.by_signature.get(&Signature { side, code, interface: interface.clone() }).copied()
    }

    /// Whether a function is this one procedure wherever it is called, as it is given no pointer.
    pub fn is_context_free(&self, id: ProcedureId) -> bool {
        let mut inputs = self.procedures[id].signature.interface.inputs.iter();
        !inputs.any(|(component, _)| matches!(component, StateComponent::Object(_)))
    }

    /// Whether every call of a function starts as a check of it alone does: it is given no pointer,
    /// and all that it reads is live and initialised.
    pub fn starts_as_entry(&self, id: ProcedureId) -> bool {
        let Interface { objects, inputs, .. } = &self.procedures[id].signature.interface;
        inputs.iter().all(|&(component, _)| match component {
            StateComponent::Number(_) => true,
            StateComponent::Object(_) => false,
            StateComponent::Part(object, part) => {
                let kind = objects[object].layout.parts().nth(part);
                matches!(kind, Some(PartKind::Value(..) | PartKind::Identity))
            }
        })
    }

    /// The position of the trace among a procedure's inputs, if it may add to the trace.
    pub fn get_trace_port(&self, id: ProcedureId) -> Option<usize> {
        let inputs = self.procedures[id].signature.interface.inputs.iter();
        let mut ports = inputs.filter(|(_, values)| !matches!(values, ValueSet::Fixed(_)));
        ports.position(|(component, _)| *component == StateComponent::Number(Slot::Trace))
    }

    /// Where a procedure's code starts.
    pub fn location(&mut self, id: ProcedureId) -> Location {
        let (side, code) = (self.procedures[id].side(), self.procedures[id].code());
        let function = &self.pair.programs[side].functions[code.function()];
        let Code::Loop(owner, iteration) = code else { return function.location };
        let head = &function.blocks
            [self.program_info.flow(self.pair, side, owner).loops.loops[iteration].head];
        head.instructions.first().map_or(head.exit_location, |first| first.location)
    }

    /// The outcome whose every term is an uninterpreted function of `call`.
    pub(crate) fn outputs_of(&mut self, id: ProcedureId, call: Term) -> Outcome {
        let procedure = &self.procedures[id];
        // A summary can find an unsupported operation where an uninterpreted call needs none.
        let is_site = matches!(self.theory.application(call), Some((Operator::Site(_), _)));
        let unsupported = if is_site { Term::TRUE } else { procedure.possible.unsupported };
        let events = Events { unsupported, ..procedure.possible }.to_array();
        let events =
            events.map(|possible| (possible == Term::TRUE).then_some((Sort::Bool, IntRange::ALL)));
        let kinds = events.into_iter().chain(procedure.outputs.iter().map(|port| Some(port.kind)));
        let output = |(position, kind): (usize, Option<_>)| {
            kind.map_or(Term::FALSE, |kind| {
                self.theory.apply(Operator::Output(id, position), kind, &[call])
            })
        };
        Outcome::from_flat(&kinds.enumerate().map(output).collect::<Vec<_>>())
    }

    /// Output values for a call that does not come back.
    pub fn no_values(&mut self, id: ProcedureId) -> Vec<Term> {
        let value = |port: &Port| match port.kind.0 {
            Sort::Bool => Term::FALSE,
            Sort::Int => Term::ZERO,
            Sort::Array => self.theory.terms.constant_array(Term::ZERO),
        };
        self.procedures[id].outputs.iter().map(value).collect()
    }

    fn ports(&self, signature: &Signature, components: &[(StateComponent, ValueSet)]) -> Vec<Port> {
        let port = |(component, value_set): &(StateComponent, ValueSet)| {
            let kind = match value_set {
                ValueSet::Fixed(_) => return None,
                ValueSet::Any(sort, range) => (*sort, *range),
                ValueSet::Strided { .. } => (Sort::Int, IntRange::ALL),
                ValueSet::OneOf(targets) => {
                    let numbers = || targets.iter().map(|target| i128::from(target.number()));
                    (Sort::Int, IntRange { lo: numbers().min(), hi: numbers().max() })
                }
            };
            Some(Port { label: self.label(signature, *component), kind })
        };
        components.iter().filter_map(port).collect()
    }

    /// A port's label, which also names its variable in SMT-LIB scripts.
    fn label(&self, signature: &Signature, component: StateComponent) -> String {
        let function = &self.pair.programs[signature.side].functions[signature.code.function()];
        let slot = |slot| match slot {
            Slot::Variable(id) => function.variables[id].name.clone(),
            Slot::ExitSelector => "Route".into(),
            Slot::Argument(position) => format!("Argument({position})"),
            Slot::Result => "Result".into(),
            Slot::ExitCode => "ExitCode".into(),
            Slot::Trace => "Trace".into(),
        };
        match component {
            StateComponent::Number(id) => slot(id),
            StateComponent::Object(id) => format!("&{}", slot(id)),
            StateComponent::Part(object, part) => match signature.interface.objects[object].owner {
                Owner::Global(key) => format!("GlobalKey({}).{part}", key.index()),
                Owner::Local(id) => match &function.locals[id].name {
                    Some(name) => format!("Some({name}).{part}"),
                    None => format!("None.{part}"),
                },
                Owner::Caller => format!("{object}.{part}"),
            },
        }
    }
}
