//! Which globals a version can write, and which objects other code can get the address of.
//!
//! A write through a pointer counts for the globals that the pointer may point at, by Andersen's
//! inclusion-based analysis ("Program analysis and specialization for the C programming language",
//! 1994) with one node for all of memory. So a table that is only lent to a function that reads it
//! keeps its initial value, even if it is not `const`. The answer over-approximates.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{
    Access, AddressSource, Callee, Exit, Expr, FunctionId, GlobalId, LiteralId, LocalId, Object,
    Op, Origin, Program, Scalar, Type, VariableId,
};

use crate::reachability::{closure, pointed_at};

/// Where the addresses of one version's globals go.
#[derive(Default)]
pub(crate) struct Exposure {
    /// The globals whose address an external function is passed, or an entry returns.
    pub(crate) published: BTreeSet<GlobalId>,
    /// Those, and the globals whose address is in memory that other code may reach.
    pub(crate) reachable: BTreeSet<GlobalId>,
    /// The globals without linkage that each set of pointers may point into.
    targets: BTreeMap<Node, Vec<GlobalId>>,
}

impl Exposure {
    /// The globals without linkage that `pointer`, an expression of `function`, may point into.
    pub(crate) fn get_targets(
        &self,
        program: &Program,
        function: FunctionId,
        pointer: &Expr,
    ) -> &[GlobalId] {
        let targets = node_of(program, function, pointer).and_then(|node| self.targets.get(&node));
        targets.map_or(&[], Vec::as_slice)
    }
}

/// Sets `stored_addresses`, `escapes` and `written` of each global, `is_shared` of each local, and
/// `compares_input_with_literal` of each function. Text that is not
/// understood may do anything with a global that it names, which is then in `obscured`, and an
/// unreadable function may write any that escapes. Other code calls the exported functions and `entries`.
pub(crate) fn analyse(
    program: &mut Program,
    obscured: &[String],
    entries: &[FunctionId],
) -> Exposure {
    let mut flows =
        Flows { program, edges: BTreeMap::new(), escaping: BTreeSet::new(), exposes_memory: false };
    for global in program.globals.values() {
        flows.exposes_memory |= global.is_exported && global.ty.holds_pointer(&program.structs);
        for cell in global.initial.iter().flatten() {
            if let Some(Object::Literal(id)) = cell.value.base_object() {
                flows.include(Node::Literal(id), Node::Memory);
            }
        }
        for target in pointed_at(global) {
            flows.include(Node::Address(target), Node::Memory);
            flows.escaping.insert(target);
        }
    }
    for (id, function) in program.functions.iter() {
        function.instructions().for_each(|instruction| flows.note_op(id, &instruction.op));
        for block in function.blocks.values() {
            block.exit.operand().into_iter().for_each(|operand| flows.note_escapes(operand));
            if let Exit::Return(Some(value)) = &block.exit {
                flows.flow(id, value, Node::Result(id));
            }
        }
        if function.is_exported || entries.contains(&id) {
            flows.include(Node::Result(id), Node::Outside);
            for parameter in function.argument_variables() {
                flows.include(Node::Input, Node::Variable(id, parameter));
            }
            let mut types =
                function.parameters.iter().map(|parameter| &parameter.ty).chain(&function.result);
            flows.exposes_memory |= types.any(|ty| leads_to_pointers(program, ty));
        }
    }
    let published = flows.sources_of(Node::Outside, false);
    let mut reachable = flows.sources_of(Node::Outside, true);
    if flows.exposes_memory {
        reachable.extend(flows.sources_of(Node::Memory, true));
    }
    let (written, targets) = (flows.sources_of(Node::Written, true), flows.find_private_targets());
    let literal_comparers = flows.find_literal_comparers();
    let stored_addresses = flows.find_stored_addresses();
    let escaping = flows.escaping;
    program.stored_addresses = stored_addresses;
    for id in literal_comparers {
        program.functions[id].compares_input_with_literal = true;
    }

    let obscured: BTreeSet<_> = obscured.iter().collect();
    let has_unreadable =
        program.functions.values().any(|function| function.origin == Origin::Unreadable);
    for (id, global) in program.globals.ids().zip(program.globals.values_mut()) {
        let is_obscured = obscured.contains(&global.name);
        global.escapes = escaping.contains(&id) || is_obscured;
        global.written = !global.read_only
            && (written.contains(&Node::Address(id))
                || is_obscured
                || (has_unreadable && global.escapes));
    }
    for node in &reachable {
        if let Node::Local(function, local) = *node {
            program.functions[function].locals[local].is_shared = true;
        }
    }
    let globals = |nodes: BTreeSet<Node>| {
        nodes
            .into_iter()
            .filter_map(|node| if let Node::Address(id) = node { Some(id) } else { None })
            .collect()
    };
    Exposure { published: globals(published), reachable: globals(reachable), targets }
}

/// Whether code that is given a value of type `ty` can find a pointer in memory through it.
fn leads_to_pointers(program: &Program, ty: &Type) -> bool {
    match ty {
        Type::Pointer(target) => **target == Type::Opaque || target.holds_pointer(&program.structs),
        _ => ty.holds_pointer(&program.structs),
    }
}

/// The set that includes `value`, if that is a pointer.
fn node_of(program: &Program, function: FunctionId, value: &Expr) -> Option<Node> {
    match *value {
        Expr::Address(Object::Global(id)) => Some(Node::Address(id)),
        Expr::Address(Object::Local(id)) => Some(Node::Local(function, id)),
        Expr::Address(Object::Literal(id)) => Some(Node::Literal(id)),
        Expr::Offset(ref pointer, _) => node_of(program, function, pointer),
        Expr::Load(Scalar::Pointer, _) => Some(Node::Memory),
        Expr::Variable(variable) | Expr::IfSet { variable, .. }
            if program.functions[function].variables[variable].ty == Scalar::Pointer =>
        {
            Some(Node::Variable(function, variable))
        }
        _ => None,
    }
}

/// A set of pointers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    Address(GlobalId),
    Local(FunctionId, LocalId),
    Variable(FunctionId, VariableId),
    Result(FunctionId),
    Literal(LiteralId),
    /// Those that other code passes as arguments.
    Input,
    /// Those that are stored anywhere, or that an external function has seen.
    Memory,
    /// Those that other code is given.
    Outside,
    /// Those that are written through.
    Written,
}

struct Flows<'p> {
    program: &'p Program,
    /// For each node, the nodes that it includes.
    edges: BTreeMap<Node, Vec<Node>>,
    escaping: BTreeSet<GlobalId>,
    /// Whether other code can reach memory that holds pointers.
    exposes_memory: bool,
}

impl Flows<'_> {
    fn note_op(&mut self, function: FunctionId, op: &Op) {
        match op {
            Op::Store { address, value, .. } => {
                self.flow(function, address, Node::Written);
                self.flow(function, value, Node::Memory);
                self.note_access(address);
                self.note_escapes(value);
                return;
            }
            Op::Copy { to, from: source, size } | Op::Fill { to, byte: source, size } => {
                self.flow(function, to, Node::Written);
                // A scalar that never escapes is taken to have a value, which a copy may take away.
                if let (Op::Copy { .. }, Some(Object::Global(id))) = (op, to.base_object()) {
                    self.escaping.extend(self.program.globals[id].ty.scalar().map(|_| id));
                }
                [to, source, size].into_iter().for_each(|operand| self.note_access(operand));
                return;
            }
            Op::Assign(variable, value) => {
                self.flow(function, value, Node::Variable(function, *variable));
            }
            Op::Call { callee, arguments, result } => {
                let returned = self.note_call(function, *callee, arguments);
                if let Some(variable) = *result {
                    self.include(returned, Node::Variable(function, variable));
                }
            }
            Op::Statement | Op::Evaluate(_) | Op::Begin(..) | Op::End(_) | Op::Assume(_) => {}
        }
        op.operands().for_each(|operand| self.note_escapes(operand));
    }

    /// Returns the node that holds the call's result.
    fn note_call(&mut self, caller: FunctionId, callee: Callee, arguments: &[Expr]) -> Node {
        match callee {
            Callee::Defined(id) => {
                let parameters = self.program.functions[id].argument_variables();
                for (argument, parameter) in arguments.iter().zip(parameters) {
                    self.flow(caller, argument, Node::Variable(id, parameter));
                }
                return Node::Result(id);
            }
            Callee::External(id) => {
                let external = &self.program.externals[id];
                self.exposes_memory |=
                    external.result.as_ref().is_some_and(|ty| leads_to_pointers(self.program, ty));
                for (position, argument) in arguments.iter().enumerate() {
                    if matches!(argument.base_object(), Some(Object::Literal(_))) {
                        continue;
                    }
                    self.flow(caller, argument, Node::Memory);
                    if external.runs_other_code()
                        && self.program.functions[caller].may_point_at_data(argument)
                    {
                        self.flow(caller, argument, Node::Outside);
                        self.exposes_memory |= self.may_lead_to_pointers(caller, argument);
                    }
                    if external.get_access(position) == Access::Write {
                        self.flow(caller, argument, Node::Written);
                    }
                }
            }
            // No global is freed, since that faults.
            Callee::Builtin(builtin) => {
                if let Some(index) = builtin.get_written_argument().filter(|_| !builtin.frees()) {
                    self.flow(caller, &arguments[index], Node::Written);
                }
            }
        }
        Node::Memory
    }

    /// Makes `to` include `value`, if that is a pointer.
    fn flow(&mut self, function: FunctionId, value: &Expr, to: Node) {
        if let Some(node) = node_of(self.program, function, value) {
            self.include(node, to);
        }
    }

    /// Whether the object that `pointer` points into may hold pointers. A cast can hide its type.
    fn may_lead_to_pointers(&self, function: FunctionId, pointer: &Expr) -> bool {
        let ty = match pointer.base_object() {
            Some(Object::Global(id)) => &self.program.globals[id].ty,
            Some(Object::Local(id)) => &self.program.functions[function].locals[id].ty,
            Some(Object::Literal(_)) | None => return true,
        };
        ty.holds_pointer(&self.program.structs)
    }

    fn include(&mut self, from: Node, to: Node) {
        self.edges.entry(to).or_default().push(from);
    }

    /// The sets that `sink` includes. Those that it includes only by way of memory are left out,
    /// unless `follows_memory` is set.
    fn sources_of(&self, sink: Node, follows_memory: bool) -> BTreeSet<Node> {
        closure([sink], |node| {
            let sources = self.edges.get(&node).filter(|_| follows_memory || node != Node::Memory);
            sources.into_iter().flatten().copied()
        })
    }

    /// The functions of the source that may compare a pointer of the input with one into a literal.
    fn find_literal_comparers(&self) -> Vec<FunctionId> {
        let mut sources = BTreeMap::new();
        let mut may_hold = |id, pointer: &Expr, is_origin: fn(&Node) -> bool| {
            node_of(self.program, id, pointer).is_some_and(|node| {
                let sources = sources.entry(node).or_insert_with(|| self.sources_of(node, true));
                sources.iter().any(is_origin)
            })
        };
        let mut comparers = Vec::new();
        for (id, function) in self.program.functions.iter() {
            for expression in function.expressions().filter(|_| function.origin == Origin::Source) {
                expression.walk(&mut |node| {
                    if let Expr::SamePointer(a, b) = node
                        && **a != Expr::Null
                        && **b != Expr::Null
                        && [(a, b), (b, a)].into_iter().any(|(literal, input)| {
                            may_hold(id, literal, |node| matches!(node, Node::Literal(_)))
                                && may_hold(id, input, |node| {
                                    matches!(node, Node::Input | Node::Memory)
                                })
                        })
                    {
                        comparers.push(id);
                    }
                });
            }
        }
        comparers
    }

    fn find_stored_addresses(&self) -> BTreeSet<AddressSource> {
        let get_source = |node| match node {
            Node::Address(id) => Some(AddressSource::Global(id)),
            Node::Local(function, id) => Some(AddressSource::Local(function, id)),
            Node::Literal(id) => Some(AddressSource::Literal(id)),
            Node::Variable(function, id) => {
                let mut parameters = self.program.functions[function].argument_variables();
                Some(AddressSource::Parameter(
                    function,
                    parameters.position(|parameter| parameter == id)?,
                ))
            }
            _ => None,
        };
        self.sources_of(Node::Memory, true).into_iter().filter_map(get_source).collect()
    }

    fn find_private_targets(&self) -> BTreeMap<Node, Vec<GlobalId>> {
        let mut successors = BTreeMap::<_, Vec<_>>::new();
        for (&to, sources) in &self.edges {
            sources.iter().for_each(|&from| successors.entry(from).or_default().push(to));
        }
        let mut targets = BTreeMap::<_, Vec<_>>::new();
        for (id, _) in self
            .program
            .globals
            .iter()
            .filter(|(_, global)| !global.is_exported && !global.read_only)
        {
            for node in closure([Node::Address(id)], |node| {
                successors.get(&node).into_iter().flatten().copied()
            }) {
                targets.entry(node).or_default().push(id);
            }
        }
        targets
    }

    fn note_escapes(&mut self, expr: &Expr) {
        match expr {
            Expr::Address(Object::Global(id)) => self.escaping.extend([*id]),
            Expr::Load(_, address) => self.note_access(address),
            Expr::InRange(operands) => {
                operands.iter().for_each(|operand| self.note_access(operand))
            }
            _ => expr.operands().for_each(|operand| self.note_escapes(operand)),
        }
    }

    /// An address that is used on the spot does not make its own object escape.
    fn note_access(&mut self, address: &Expr) {
        match address {
            Expr::Address(_) => {}
            Expr::Offset(base, bytes) => {
                self.note_access(base);
                self.note_escapes(bytes);
            }
            _ => self.note_escapes(address),
        }
    }
}
