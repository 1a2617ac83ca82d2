//! What the user calls a procedure's inputs and outputs.

use lockstep_ir::flow::Loops;
use lockstep_ir::{Function, FunctionId, GlobalId, Program};

use crate::call::loop_exits;
use crate::memory::layout::PartKind;
use crate::procedure::{Signature, StateComponent, ValueSet};
use crate::state::{Owner, Slot, Target};
use crate::{Code, ProcedureId, Step, Symbolic};

/// What a procedure's input or output holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortRole {
    /// The value of a variable, of the result, or of cells in memory.
    Value,
    /// Which exit of the procedure is taken.
    ExitSelector,
    /// The trace, or the argument of `exit`.
    Effect,
    /// A pointer's offset in its object.
    PointerOffset,
    /// The object that a pointer points into.
    PointerTarget,
    /// The size of a variable-length array.
    ObjectSize,
    /// An object's identity, whether it is live, or whether its cells are initialised.
    ObjectState,
}

impl Symbolic<'_> {
    /// The names of a procedure's inputs, and those of its outputs. A whole array ends in `[]`.
    pub fn port_names(&self, id: ProcedureId) -> [Vec<String>; 2] {
        self.map_ports(id, |signature, component| self.format_component_name(signature, component))
    }

    /// The roles of a procedure's inputs, and those of its outputs.
    pub fn port_roles(&self, id: ProcedureId) -> [Vec<PortRole>; 2] {
        self.map_ports(id, classify_component)
    }

    fn map_ports<T>(
        &self,
        id: ProcedureId,
        convert: impl Fn(&Signature, StateComponent) -> T,
    ) -> [Vec<T>; 2] {
        let signature = &*self.procedures[id].signature;
        [&signature.interface.inputs, &signature.interface.outputs].map(|components| {
            let ports =
                components.iter().filter(|(_, value_set)| !matches!(value_set, ValueSet::Fixed(_)));
            ports.map(|&(component, _)| convert(signature, component)).collect()
        })
    }

    /// The outputs of a loop that are the offsets of pointers into a pool, each with its node size.
    pub fn list_cursor_outputs(&self, id: ProcedureId) -> Vec<(usize, u64)> {
        let interface = &self.procedures[id].signature.interface;
        let find_output = |&(slot, pool): &(Slot, usize)| {
            let mut components = interface.outputs.iter().map(|output| output.0);
            let port =
                components.position(|component| component == StateComponent::Number(slot))?;
            Some((port, interface.objects[pool].layout.stride))
        };
        interface.cursors.iter().filter_map(find_output).collect()
    }

    /// The line at which a run goes on after the loop `id`, if its exit selector is `selector`.
    pub fn find_exit_line(&self, id: ProcedureId, selector: usize) -> Option<u32> {
        let signature = &self.procedures[id].signature;
        let Code::Loop(function_id, loop_id) = signature.code else { return None };
        let function = &self.pair.programs[signature.side].functions[function_id];
        let loops = Loops::of(function);
        let block = &function.blocks[*loop_exits(function, &loops.loops[loop_id]).get(selector)?];
        let first = block.instructions.first();
        Some(first.map_or(block.exit_location, |instruction| instruction.location).line)
    }

    fn format_component_name(&self, signature: &Signature, component: StateComponent) -> String {
        let function = &self.pair.programs[signature.side].functions[signature.code.function()];
        let interface = &signature.interface;
        match component {
            StateComponent::Number(slot) if is_pointer(signature, slot) => {
                format!("offset({})", format_slot_name(function, slot))
            }
            StateComponent::Number(slot) => format_slot_name(function, slot),
            StateComponent::Object(slot) => format!("target({})", format_slot_name(function, slot)),
            StateComponent::Part(object, part) => {
                let name = self.object_name(signature, function, object);
                let layout = &interface.objects[object].layout;
                match layout.parts().nth(part) {
                    Some(PartKind::Value(leaf, element)) => {
                        let array_suffix = if element.is_none() { "[]" } else { "" };
                        format!(
                            "{name}{array_suffix}{}",
                            Step::format_path(&layout.path(element, leaf))
                        )
                    }
                    Some(PartKind::Size) => format!("size({name})"),
                    Some(PartKind::Identity) => format!("identity({name})"),
                    Some(PartKind::Live) => format!("live({name})"),
                    _ => format!("written({name})"),
                }
            }
        }
    }

    /// An object's own name, or that of a pointer to it.
    fn object_name(&self, signature: &Signature, function: &Function, object: usize) -> String {
        let target = Target::Frame(object);
        let pointer = signature.interface.inputs.iter().find_map(|(component, value_set)| {
            let StateComponent::Object(slot) = *component else { return None };
            let points_there = match value_set {
                ValueSet::Fixed(term) => {
                    self.theory.terms.as_int(*term) == Some(&target.number().into())
                }
                ValueSet::OneOf(targets) => targets.contains(&target),
                _ => true,
            };
            points_there.then(|| format_slot_name(function, slot))
        });
        let own = match signature.interface.objects[object].owner {
            Owner::Local(id) => function.locals[id].name.clone(),
            Owner::Global(key) if let Some(name) = &self.program_info.globals[key].name => {
                Some(name.clone())
            }
            Owner::Global(key) => self.program_info.globals[key].ids[signature.side].map(|id| {
                global_name(&self.pair.programs[signature.side], signature.code.function(), id)
            }),
            Owner::Caller => None,
        };
        own.or(pointer).unwrap_or_else(|| "memory".into())
    }
}

/// A global's name, qualified if a function has something of its own by that name.
fn global_name(program: &Program, within: FunctionId, id: GlobalId) -> String {
    let (function, name) = (&program.functions[within], &program.globals[id].name);
    let statics = program
        .globals
        .iter()
        .filter(|&(other, global)| other != id && global.owner == Some(within));
    let mut own = (function.variables.values().map(|variable| &variable.name))
        .chain(function.locals.values().filter_map(|local| local.name.as_ref()))
        .chain(statics.map(|(_, global)| &global.name));
    let is_hidden = program.globals[id].owner.is_none() && own.any(|own_name| own_name == name);
    if is_hidden { format!("global.{name}") } else { name.clone() }
}

fn format_slot_name(function: &Function, slot: Slot) -> String {
    match slot {
        Slot::Variable(id) => function.variables[id].name.clone(),
        Slot::Argument(position) => {
            function.parameters.get(position).map_or("result", |parameter| &parameter.name).into()
        }
        Slot::Result => "result".into(),
        Slot::ExitSelector => "(way out)".into(),
        Slot::ExitCode => "(exit code)".into(),
        Slot::Trace => "(output)".into(),
    }
}

fn classify_component(signature: &Signature, component: StateComponent) -> PortRole {
    match component {
        StateComponent::Number(slot) if is_pointer(signature, slot) => PortRole::PointerOffset,
        StateComponent::Number(Slot::Variable(_) | Slot::Argument(_) | Slot::Result) => {
            PortRole::Value
        }
        StateComponent::Number(Slot::ExitSelector) => PortRole::ExitSelector,
        StateComponent::Number(Slot::ExitCode | Slot::Trace) => PortRole::Effect,
        StateComponent::Object(_) => PortRole::PointerTarget,
        StateComponent::Part(object, part) => {
            match signature.interface.objects[object].layout.parts().nth(part) {
                Some(PartKind::Value(..)) => PortRole::Value,
                Some(PartKind::Size) => PortRole::ObjectSize,
                _ => PortRole::ObjectState,
            }
        }
    }
}

fn is_pointer(signature: &Signature, slot: Slot) -> bool {
    let mut components = signature.interface.inputs.iter().chain(&signature.interface.outputs);
    components.any(|(component, _)| *component == StateComponent::Object(slot))
}
