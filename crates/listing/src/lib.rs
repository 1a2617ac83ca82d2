//! The correlating program as C that gcc compiles.
//!
//! Each version has a guard, the number of the block that it is in, and each command runs only under
//! its block's guard. The program computes what both versions do on an input on which neither
//! overflows nor makes a bad access: those checks are left out, as they are in any C.

mod expression;
mod storage;

use std::collections::{BTreeMap, BTreeSet};

use lockstep_budget::Budget;
use lockstep_guarded::{FrameId, Graph, Interleaving, Next, NodeId, Root, TooLarge};
use lockstep_ir::{
    Binding, Builtin, Callee, Expr, ExternalId, FunctionId, Id, Op, Pair, Scalar, Side, Sides,
    Stream, Table, Type, footprint,
};
use lockstep_report::{ProgramLine, ProgramLineKind};

use self::expression::Scope;
pub use self::expression::c_type;
use self::storage::{Names, Storage};

const MAX_NODES: usize = 200_000;

/// The correlating program of a pair whose integers are bounded, as the function `correlated`.
pub fn to_c(pair: &Pair) -> Result<String, TooLarge> {
    to_lines(pair).map(|lines| ProgramLine::join(&lines))
}

/// The lines of [`to_c`], each with its role.
pub fn to_lines(pair: &Pair) -> Result<Vec<ProgramLine>, TooLarge> {
    let recursive = Sides::from_fn(|side| recursive_functions(pair, side));
    let graph = |side: Side, function| {
        let root =
            Root { function, assumption: None, non_inlined: &recursive[side], limit: MAX_NODES };
        Graph::new(&pair.programs[side], root)
    };
    let mut names = Names::default();
    let storage = Sides::from_fn(|side| Storage::new(pair, side, &recursive[side], &mut names));
    let mut externals = BTreeMap::new();
    let (mut prototypes, mut definitions) = (String::new(), String::new());
    for side in Side::BOTH {
        for &id in &recursive[side] {
            let graph = graph(side, id)?;
            let version = Version::new(&graph, &storage[side], Role::Callee, &mut names.clone());
            let header = version.header();
            let order: Vec<_> = graph.nodes.ids().map(|node| vec![(&version, node)]).collect();
            prototypes += &format!("{header};\n");
            definitions += &format!(
                "\n{header}\n{{\n{}{}}}\n",
                version.declarations(),
                ProgramLine::join(&body(&order))
            );
            version.note_externals(&mut externals);
        }
    }

    let graphs = Sides::try_from_fn(|side| graph(side, pair.entry[side]))?;
    let interleaving =
        Interleaving::new(graphs.as_ref(), &Budget::new(u64::MAX)).or(Err(TooLarge))?;
    let versions =
        Sides::from_fn(|side| Version::new(&graphs[side], &storage[side], Role::Entry, &mut names));
    let order = interleaving.order().iter().map(|nodes| {
        Side::BOTH.into_iter().filter_map(|side| Some((&versions[side], nodes[side]?))).collect()
    });
    let (parameters, bindings) = parameters(pair, &versions);
    let mut text = PREAMBLE.to_owned();
    for side in Side::BOTH {
        let result = pair.entry_function(side).result.as_ref().and_then(Type::scalar);
        let result = result.map_or(String::new(), |ty| format!(" {};", declare(ty, "result")));
        text +=
            &format!("struct {{ enum end end; int status;{result} }} {}_outcome;\n", side.name());
        versions[side].note_externals(&mut externals);
    }
    text.extend(externals.into_values());
    text.extend(Side::BOTH.map(|side| storage[side].definitions()));
    text += &format!("{prototypes}{definitions}\nvoid correlated({parameters})\n{{\n");
    text.extend(Side::BOTH.map(|side| versions[side].declarations()));
    text += &bindings;
    let declarations = text
        .lines()
        .map(|text| ProgramLine { kind: ProgramLineKind::Declaration, text: text.into() });
    let end = ProgramLine { kind: ProgramLineKind::Control, text: "}".into() };
    Ok(declarations.chain(body(&order.collect::<Vec<_>>())).chain([end]).collect())
}

const PREAMBLE: &str = "\
/* Both versions, interleaved. `correlated` takes each number once, and each pointer twice, as each
   version needs its own copy of the memory. It leaves how they end in old_outcome and new_outcome. */
#pragma GCC optimize(\"no-strict-aliasing\")

/* The files that stand for each version's standard output and standard error. */
int old_files[2] = { 1, 2 }, new_files[2] = { 1, 2 };
int dprintf(int, const char *, ...);

enum end { RETURNS, EXITS, FAULTS, DROPPED };
";

/// The parameter list, and the statements that hand the inputs to each version.
fn parameters(pair: &Pair, versions: &Sides<Version<'_, '_>>) -> (String, String) {
    let (mut parameters, mut bindings) = (Vec::new(), String::new());
    let inputs = pair.inputs.iter().map(|input| {
        let variables = Sides::from_fn(|side| match input.binding[side]? {
            Binding::Parameter(position) => {
                Some(pair.entry_function(side).parameters[position].variable)
            }
            Binding::Global(_) => None,
        });
        (&*input.name, variables)
    });
    let results = Sides::from_fn(|side| pair.entry_function(side).result_pointer);
    for (name, variables) in inputs.chain([("return", results)]) {
        let mut shared = None;
        for side in Side::BOTH {
            let Some(variable) = variables[side] else { continue };
            let ty = pair.entry_function(side).variables[variable].ty;
            let parameter = match ty {
                Scalar::Pointer => format!("{name}_{}_in", side.name()),
                _ => format!("{name}_in"),
            };
            if ty == Scalar::Pointer {
                parameters.push(format!("void *{parameter}"));
            } else if shared.replace(ty).is_none() {
                parameters.push(declare(ty, &parameter));
            }
            let root = &versions[side].scopes[FrameId::new(0)];
            bindings += &format!("    {} = {parameter};\n", root.variables[variable]);
        }
    }
    (if parameters.is_empty() { "void".into() } else { parameters.join(", ") }, bindings)
}

/// The commands of nodes that run together, in order, with the loops around them.
fn body(order: &[Vec<(&Version<'_, '_>, NodeId)>]) -> Vec<ProgramLine> {
    let (mut program, mut depth) = (Vec::new(), 1);
    let mut line = |kind, depth: usize, code: &str| {
        program.push(ProgramLine { kind, text: "    ".repeat(depth) + code })
    };
    for nodes in order {
        if nodes.iter().any(|(version, node)| version.graph.nodes[*node].cycle.is_some()) {
            line(ProgramLineKind::Control, depth, "do {");
            depth += 1;
        }
        let lines = nodes.iter().filter_map(|(version, node)| {
            Some(version.graph.source_statement(*node)?.location.line)
        });
        if let [old, new] = lines.collect::<Vec<_>>()[..] {
            line(
                ProgramLineKind::Point,
                depth,
                &format!("/* correlation point: lines {old} and {new} */"),
            );
        }
        let mut repeats = Vec::new();
        for &(version, node) in nodes {
            let guard = format!("if ({} == {})", version.guard(), version.blocks[node]);
            let kind = match version.storage.side {
                Side::Old => ProgramLineKind::Old,
                Side::New => ProgramLineKind::New,
            };
            match &version.commands(node)[..] {
                [] => {}
                [only] => line(kind, depth, &format!("{guard} {only}")),
                several => line(kind, depth, &format!("{guard} {{ {} }}", several.join(" "))),
            }
            if let Next::Repeat(head) = version.graph.nodes[node].next {
                repeats.push(format!("{} == {}", version.guard(), version.blocks[head]));
            }
        }
        if !repeats.is_empty() {
            depth -= 1;
            line(ProgramLineKind::Control, depth, &format!("}} while ({});", repeats.join(" || ")));
        }
    }
    program
}

/// Whether a function is the entry, or a recursive one that is printed on its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Entry,
    Callee,
}

/// One version's graph, with the names that it has in C.
struct Version<'a, 'p> {
    graph: &'a Graph<'p>,
    storage: &'a Storage<'p>,
    role: Role,
    scopes: Table<FrameId, Scope<'a, 'p>>,
    /// The value of the guard at each node.
    blocks: Table<NodeId, usize>,
}

impl<'a, 'p> Version<'a, 'p> {
    fn new(graph: &'a Graph<'p>, storage: &'a Storage<'p>, role: Role, names: &mut Names) -> Self {
        let mut starts_block = graph.nodes.map(|node| node.cycle.is_some());
        for (id, node) in graph.nodes.iter() {
            let following = NodeId::new(id.index() + 1);
            let falls_through =
                !matches!(node.next, Next::Branch(..)) && graph.successors(id).eq([following]);
            if !falls_through {
                let following = (following.index() < graph.nodes.len()).then_some(following);
                graph.successors(id).chain(following).for_each(|next| starts_block[next] = true);
            }
        }
        let mut block = 0;
        let blocks = starts_block.map(|&starts| {
            block += usize::from(starts);
            block
        });
        let scopes = graph.frames.map(|frame| Scope::new(storage, frame.function, names));
        Self { graph, storage, role, scopes, blocks }
    }

    fn guard(&self) -> String {
        format!("{}_at", self.storage.side.name())
    }

    fn header(&self) -> String {
        let (frame, scope) = (self.graph.root(), &self.scopes[FrameId::new(0)]);
        let function = frame.function;
        let parameters = function
            .argument_variables()
            .map(|id| declare(function.variables[id].ty, &scope.variables[id]));
        let name = format!(
            "{}({})",
            self.storage.functions[&frame.id],
            parameters.collect::<Vec<_>>().join(", ")
        );
        declare_result(function.result.as_ref(), &name)
    }

    fn declarations(&self) -> String {
        let mut text = format!("    int {} = 0;\n", self.guard());
        for (id, scope) in self.scopes.iter() {
            let function = scope.function;
            let is_declared = self.role == Role::Callee && id.index() == 0;
            for (variable, name) in scope.variables.iter() {
                if !(is_declared
                    && function.argument_variables().any(|argument| argument == variable))
                {
                    text +=
                        &format!("    {} = 0;\n", declare(function.variables[variable].ty, name));
                }
            }
            for (local, name) in scope.locals.iter() {
                text += &format!(
                    "    {};\n",
                    self.storage.declare_object(&function.locals[local].ty, name)
                );
            }
        }
        text
    }

    fn commands(&self, id: NodeId) -> Vec<String> {
        let node = &self.graph.nodes[id];
        let scope = &self.scopes[node.frame];
        let mut commands: Vec<_> = node
            .instructions
            .iter()
            .filter_map(|instruction| self.command(scope, &instruction.op))
            .collect();
        let go = |next: NodeId| {
            (self.blocks[next] != self.blocks[id])
                .then(|| format!("{} = {};", self.guard(), self.blocks[next]))
        };
        match node.next {
            Next::Jump(next) | Next::Assume(next) => commands.extend(go(next)),
            Next::Repeat(head) => commands.extend(go(head)),
            Next::Branch(test, then, otherwise) => {
                let (guard, test) = (self.guard(), scope.text(test));
                commands.push(format!(
                    "{guard} = {test} ? {} : {};",
                    self.blocks[then], self.blocks[otherwise]
                ));
            }
            Next::Enter(start, arguments) => {
                let callee = &self.scopes[self.graph.nodes[start].frame];
                for (variable, argument) in callee.function.argument_variables().zip(arguments) {
                    commands.push(format!(
                        "{} = {};",
                        callee.variables[variable],
                        scope.text(argument)
                    ));
                }
                commands.extend(go(start));
            }
            Next::Return(value, receiver) => match (self.graph.frame_of(id).resumes_at, value) {
                (Some(next), _) => {
                    let caller = &self.scopes[self.graph.nodes[next].frame];
                    let assign =
                        |(to, value)| format!("{} = {};", caller.variables[to], scope.text(value));
                    commands.extend(receiver.zip(value).map(assign).into_iter().chain(go(next)));
                }
                (None, value) => commands.push(self.finish(scope, value)),
            },
            Next::Terminate(status) => {
                commands.push(self.end("EXITS", Some(("status", scope.text(status)))))
            }
            Next::Fault(_) => commands.push(self.end("FAULTS", None)),
        }
        commands
    }

    fn finish(&self, scope: &Scope<'_, '_>, value: Option<&Expr>) -> String {
        let function = scope.function;
        match (self.role, value) {
            (Role::Callee, Some(value)) => format!("return {};", scope.text(value)),
            (Role::Callee, None) => {
                format!("return{};", if function.result.is_some() { " 0" } else { "" })
            }
            (Role::Entry, None) if function.result.is_some() => self.end("FAULTS", None),
            (Role::Entry, _) => {
                let value = value.filter(|_| function.result_pointer.is_none());
                self.end("RETURNS", value.map(|value| ("result", scope.text(value))))
            }
        }
    }

    /// Ends one version. Inside a recursive call that ends the whole program.
    fn end(&self, end: &str, field: Option<(&str, String)>) -> String {
        let outcome = format!("{}_outcome", self.storage.side.name());
        match (self.role, field) {
            (Role::Callee, Some((_, status))) => format!("__builtin_exit({status});"),
            (Role::Callee, None) => "__builtin_abort();".into(),
            (Role::Entry, field) => {
                let field = field
                    .map_or(String::new(), |(name, value)| format!("{outcome}.{name} = {value}; "));
                format!("{{ {field}{outcome}.end = {end}; {} = -1; }}", self.guard())
            }
        }
    }

    fn command(&self, scope: &Scope<'_, '_>, op: &Op) -> Option<String> {
        let operands =
            || op.operands().map(|operand| scope.text(operand)).collect::<Vec<_>>().join(", ");
        Some(match op {
            Op::Assign(variable, _) => format!("{} = {};", scope.variables[*variable], operands()),
            Op::Store { ty, address, value } => {
                format!("{} = {};", scope.cell(*ty, address), scope.text(value))
            }
            Op::Copy { .. } => format!("__builtin_memmove({});", operands()),
            Op::Fill { .. } => format!("__builtin_memset({});", operands()),
            Op::Begin(local, Some(_)) => {
                format!("{} = __builtin_alloca({});", scope.locals[*local], operands())
            }
            Op::Assume(_) if self.role == Role::Entry => {
                format!(
                    "if (!({})) {{ old_outcome.end = new_outcome.end = DROPPED; return; }}",
                    operands()
                )
            }
            Op::Call { callee, result, .. } => {
                let receiver = result
                    .map_or(String::new(), |variable| format!("{} = ", scope.variables[variable]));
                format!("{receiver}{}{});", self.opening(*callee), operands())
            }
            Op::Statement | Op::Evaluate(_) | Op::Assume(_) | Op::Begin(..) | Op::End(_) => {
                return None;
            }
        })
    }

    /// A call up to its first argument.
    fn opening(&self, callee: Callee) -> String {
        let builtin = match callee {
            Callee::Defined(id) => return format!("{}(", self.storage.functions[&id]),
            Callee::External(id) => return format!("{}(", self.graph.program.externals[id].name),
            Callee::Builtin(Builtin::Print(stream)) => {
                return format!(
                    "dprintf({}_files[{}], ",
                    self.storage.side.name(),
                    u8::from(stream == Stream::Error)
                );
            }
            Callee::Builtin(Builtin::Input(query)) => {
                return format!("input_{}(", query.get_name());
            }
            Callee::Builtin(Builtin::Require(_)) => return "(void)(".into(),
            Callee::Builtin(Builtin::Flush) => return "flush_output(".into(),
            Callee::Builtin(Builtin::DiscardOutput) => return "discard_output(".into(),
            Callee::Builtin(Builtin::Format) => "snprintf".into(),
            Callee::Builtin(Builtin::Allocate) => "malloc".into(),
            Callee::Builtin(Builtin::Reallocate) => "realloc".into(),
            Callee::Builtin(Builtin::Free) => "free".into(),
            Callee::Builtin(Builtin::Frexp(ty)) => expression::math_name("frexp", ty),
            Callee::Builtin(Builtin::Ldexp(ty)) => expression::math_name("ldexp", ty),
        };
        format!("__builtin_{builtin}(")
    }

    /// Adds a prototype for each external function that is called.
    fn note_externals(&self, prototypes: &mut BTreeMap<&'p str, String>) {
        for instruction in self.graph.nodes.values().flat_map(|node| node.instructions) {
            if let Op::Call { callee: Callee::External(id), .. } = instruction.op {
                let external = &self.graph.program.externals[id];
                prototypes.entry(&external.name).or_insert_with(|| self.prototype(id));
            }
        }
    }

    fn prototype(&self, id: ExternalId) -> String {
        let program = self.graph.program;
        let external = &program.externals[id];
        let mut types: Vec<_> = external
            .parameters
            .iter()
            .map(|parameter| c_type(parameter.0.scalar().unwrap_or(Scalar::Pointer)))
            .collect();
        let mut instructions =
            program.functions.values().flat_map(|function| function.instructions());
        let is_variadic = instructions.any(|instruction| {
            matches!(&instruction.op, Op::Call { callee, arguments, .. }
                if *callee == Callee::External(id) && arguments.len() > types.len())
        });
        types.extend((is_variadic && !types.is_empty()).then_some("..."));
        format!(
            "{};\n",
            declare_result(
                external.result.as_ref(),
                &format!("{}({})", external.name, types.join(", "))
            )
        )
    }
}

/// The functions that an entry reaches and that can call themselves.
fn recursive_functions(pair: &Pair, side: Side) -> BTreeSet<FunctionId> {
    let program = &pair.programs[side];
    let is_cycle = |ids: &Vec<_>| {
        footprint::callees(&program.functions[ids[0]]).any(|callee| ids.contains(&callee))
    };
    let members = footprint::call_cycles(program).into_iter().filter(is_cycle).flatten();
    members.filter(|&id| pair.match_of(side, id).is_some()).collect()
}

fn declare(ty: Scalar, name: &str) -> String {
    format!("{}{}{name}", c_type(ty), if ty == Scalar::Pointer { "" } else { " " })
}

fn declare_result(result: Option<&Type>, declarator: &str) -> String {
    result.map_or_else(
        || format!("void {declarator}"),
        |ty| declare(ty.scalar().unwrap_or(Scalar::Pointer), declarator),
    )
}
