//! Definitions of the external functions, which log each call and do what the input says.
//!
//! A stub takes its function's place by its symbol, so it need not repeat the user's prototype.

use std::collections::BTreeSet;

use lockstep_interpreter::names::AccessSyntax;
use lockstep_interpreter::{CallId, Event, Observed};
use lockstep_ir::{
    Datum, Extent, External, ExternalId, ExternalKind, ExternalResult, FloatType, IntType, Purity,
    Side, Type,
};

use super::cell::get_target;
use super::lvalue::{Alias, InputWriter, Lvalue};
use super::outside::{Outside, get_access_syntax, list_pure_dependencies};
use super::types::{Types, format_type};
use super::version::format_symbol;
use super::{TestSpec, by_value};

/// The most elements of one object that the stub of a `pure` function reads.
const MAX_PURE_ELEMENT_COUNT: i64 = 4096;

/// Prototypes for the external functions that a version calls without declaring them.
pub(super) fn declare(spec: &TestSpec<'_>, side: Side) -> String {
    let externals = spec.pair.programs[side].externals.values();
    let prototype = |external: &External| {
        let result = match &external.result {
            Some(Type::Pointer(target)) if **target == Type::Opaque => "void *",
            result => result.as_ref().map_or("void", format_type),
        };
        let parameter = |(ty, _): &(Type, bool)| match ty {
            Type::Pointer(_) => "const void *",
            _ => format_type(ty),
        };
        let mut parameters: Vec<_> = external.parameters.iter().map(parameter).collect();
        parameters.extend((!parameters.is_empty()).then_some("..."));
        format!("{result} {}({});\n", format_symbol(side, &external.name), parameters.join(", "))
    };
    externals
        .filter(|external| {
            external.kind == ExternalKind::Named && !spec.versions[side].declares(&external.name)
        })
        .map(prototype)
        .collect()
}

/// A stub for each external function of a version.
pub(super) fn define<'p>(
    spec: &TestSpec<'p>,
    side: Side,
    outside: &Outside<'_>,
    types: &mut Types<'p>,
) -> Result<String, String> {
    let define = |(id, external): (ExternalId, &External)| {
        let stub = Stub::new(spec, side, outside, id).define(types);
        stub.ok_or_else(|| {
            format!("the test cannot follow what `{}` reads and writes", external.name)
        })
    };
    let has_stub = |(_, external): &(_, &External)| {
        matches!(
            external.kind,
            ExternalKind::Named | ExternalKind::Indirect | ExternalKind::ByValue { .. }
        )
    };
    spec.pair.programs[side].externals.iter().filter(has_stub).map(define).collect()
}

/// One external function of one version.
struct Stub<'a, 'p> {
    spec: &'a TestSpec<'p>,
    side: Side,
    outside: &'a Outside<'a>,
    id: ExternalId,
    external: &'p External,
    /// The arguments of each of its calls in the trace.
    calls: Vec<&'p [Observed]>,
    /// The types of the named parameters.
    parameters: Vec<Type>,
    /// The input's results for it, each with its index among all of them.
    results: Vec<(usize, &'p ExternalResult)>,
}

impl<'a, 'p> Stub<'a, 'p> {
    fn new(spec: &'a TestSpec<'p>, side: Side, outside: &'a Outside<'a>, id: ExternalId) -> Self {
        let external = &spec.pair.programs[side].externals[id];
        let calls = list_calls(&spec.execution_pair.runs[side].trace, &external.name);
        // C needs one named parameter before `...`, which `int f()` does not declare.
        let mut parameters: Vec<_> = external.parameters.iter().map(|(ty, _)| ty.clone()).collect();
        let first = calls.first().and_then(|arguments| arguments.first());
        parameters.extend(first.filter(|_| parameters.is_empty()).map(promoted));
        let results = spec.calls[0].externals.iter().enumerate();
        let results = results.filter(|(_, result)| result.name == external.name).collect();
        Self { spec, side, outside, id, external, calls, parameters, results }
    }

    fn define(&self, types: &mut Types<'p>) -> Option<String> {
        let (name, program) = (&self.external.name, &*self.spec.pair.programs[self.side]);
        let heads = self.parameters.iter().enumerate();
        let heads = heads.map(|(position, ty)| format!("{} argument_{position}", format_type(ty)));
        let mut heads: Vec<_> = heads.map(|head| head.replace("* ", "*")).collect();
        let formats =
            (0..self.parameters.len()).map(|position| self.format_parameter(position, types));
        let formats = formats.collect::<Vec<_>>().join(" append(\", \"); ");
        let mut body = format!("    append(\"{name}(\"); {formats}\n");
        if let Some(statements) = self.read_unnamed_arguments() {
            heads.push("...".into());
            body += &statements;
        }
        body += "    append(\")\");\n";
        body = match self.external.purity {
            Purity::Observed => {
                format!(
                    "    static int count;\n    int call = count++;\n{body}{}",
                    self.record_call(types)?
                )
            }
            Purity::Const | Purity::Pure => body + &self.identify_pure_call(types),
        };
        for (index, &(result_index, result)) in self.results.iter().enumerate() {
            let mut writer = InputWriter::new(program, self.side, types);
            self.write_result(index, result_index, result, &mut writer)?;
            body += &format_branch(index, &writer.text);
        }
        if self.spec.versions[self.side].never_return.contains(name) {
            body += "    lockstep_exit(1);\n";
        } else if self.external.result.is_some() {
            body += "    return 0;\n";
        }
        let result = self.external.result.as_ref().map_or("void", format_type);
        let stub = format!("{}_stub_{name}", self.side.name());
        let head = format!("{result} {stub}({})", heads.join(", "));
        let symbol = format_symbol(self.side, name);
        if let Some(adapter) = by_value::define_adapter(program, self.external, &stub, &symbol) {
            return Some(format!("\n{head} {{\n{body}}}\n{adapter}"));
        }
        Some(format!("\n{head} LOCKSTEP_SYMBOL(\"{symbol}\");\n{head} {{\n{body}}}\n"))
    }

    /// The statement that formats a named parameter.
    fn format_parameter(&self, position: usize, types: &mut Types<'p>) -> String {
        match &self.parameters[position] {
            _ if position == 0 && self.external.kind == ExternalKind::Indirect => {
                "append(\"function#%lu\", argument_0);".into()
            }
            Type::Pointer(target) if self.external.purity == Purity::Pure => {
                format!(
                    "append_target(argument_{position}, {}, 0);",
                    types.number(self.side, target)
                )
            }
            Type::Pointer(_) if self.is_printed_as_text(position) => {
                format!("append_string(argument_{position});")
            }
            Type::Pointer(_) => format!("append_address(argument_{position});"),
            ty => {
                format!("append_value(&argument_{position}, {}, 0);", types.number(self.side, ty))
            }
        }
    }

    /// Whether an argument is a whole string or null in every call, or else is formatted call by call.
    fn is_printed_as_text(&self, position: usize) -> bool {
        let runs = Side::BOTH.map(|side| &self.spec.execution_pair.runs[side]);
        let calls = runs.into_iter().flat_map(|run| list_calls(&run.trace, &self.external.name));
        let arguments = calls.filter_map(|arguments| arguments.get(position));
        let kinds: BTreeSet<_> =
            arguments.filter(|argument| !matches!(argument, Observed::Null)).map(kind).collect();
        position >= self.parameters.len() || kinds == ['s'].into()
    }

    /// The statements that format the arguments after the named ones and keep their pointers, if there are any.
    fn read_unnamed_arguments(&self) -> Option<String> {
        let named_count = self.parameters.len();
        let kinds =
            |arguments: &&[Observed]| arguments.iter().skip(named_count).map(kind).collect();
        let mut kinds: Vec<String> = self.calls.iter().map(kinds).collect();
        // A call that is not in the trace reads only the pointers that it writes through.
        for (_, result) in self.results.iter().filter(|_| self.calls.is_empty()) {
            let count = result.writes.keys().next_back().map_or(0, |last| last + 1);
            kinds.push("p".repeat(count.saturating_sub(named_count)));
        }
        while matches!(&kinds[..], [.., earlier, last] if earlier == last) {
            kinds.pop();
        }
        let unnamed_count = kinds.iter().map(String::len).max().filter(|&count| count > 0)?;
        let (last_named, last) = (named_count.checked_sub(1)?, kinds.len() - 1);
        (self.external.purity == Purity::Observed).then(|| format!(
            "    static const char *kinds[] = {{ \"{}\" }};\n    char *others[{}] = {{ 0 }};\n    \
             va_list list;\n    va_start(list, argument_{last_named});\n    \
             append_arguments(list, kinds[call < {last} ? call : {last}], others + {named_count});\n    va_end(list);\n",
            kinds.join("\", \""),
            named_count + unnamed_count,
        ))
    }

    /// The statements that retain pointers, format the memory that tells the traces apart, and add
    /// the call to the trace.
    fn record_call(&self, types: &mut Types<'p>) -> Option<String> {
        let (name, execution_pair) = (&self.external.name, self.spec.execution_pair);
        let is_traced = |side: Side| !list_calls(&execution_pair.runs[side].trace, name).is_empty();
        if self.external.is_library && !Side::BOTH.into_iter().any(is_traced) {
            return Some("    formatted_length = 0;\n".into());
        }
        let trace = &execution_pair.runs[self.side].trace;
        let parting_index = execution_pair
            .trace_difference
            .filter(|&position| matches!(trace.get(position), Some(Event::Call(called, ..)) if called == name))
            .filter(|_| self.spec.calls.len() == 1)
            .map(|position| list_calls(&trace[..position], name).len());
        let retaining = self.outside.list_retaining_calls().filter(|call| call.external == self.id);
        let indices: BTreeSet<_> = retaining.map(|call| call.index).chain(parting_index).collect();
        let (mut text, format_argument) =
            (String::new(), &|position| self.format_argument(position));
        for index in indices {
            let mut writer =
                InputWriter::new(&self.spec.pair.programs[self.side], self.side, types);
            self.outside.retain_pointers(
                CallId { external: self.id, index },
                format_argument,
                &mut writer,
            )?;
            let is_text = &|position| self.is_printed_as_text(position);
            if Some(index) == parting_index
                && let Some(statement) =
                    self.outside.format_difference(format_argument, is_text, &mut writer)
            {
                writer.line(&statement);
            }
            text += &format_branch(index, &writer.text);
        }
        text += if self.external.runs_other_code() { "    other_code_count++;\n" } else { "" };
        Some(text + "    record_call();\n")
    }

    /// The statements that set `call` from all that the function's result may depend on.
    fn identify_pure_call(&self, types: &mut Types<'p>) -> String {
        let mut text = String::new();
        if self.external.purity == Purity::Pure && !self.external.is_library {
            text += "    append(\" %ld\", other_code_count);\n";
            for name in list_pure_dependencies(self.spec) {
                let Some((object, pointer)) = self.outside.find_object(&name) else { continue };
                let (ty, end) = (
                    types.number(self.side, &object.element),
                    object.indices.end.min(MAX_PURE_ELEMENT_COUNT),
                );
                text += &format!(
                    "    if (is_readable({pointer})) append_elements((char *){pointer}, {ty}, 0, {end}, MAX_DEPTH + 1);\n"
                );
            }
        }
        let function =
            self.results.first().map_or(self.spec.calls[0].externals.len(), |result| result.0);
        text + &format!("    int call = identify_pure_call({function});\n")
    }

    /// Writes the statements for the call with this `index`, which takes `result`.
    fn write_result(
        &self,
        index: usize,
        result_index: usize,
        result: &ExternalResult,
        writer: &mut InputWriter<'_, '_>,
    ) -> Option<()> {
        let (exposure, call) =
            (&self.outside.exposure, ExternalResult::format_call_name(&result.name, index));
        writer.is_overwriting = true;
        for (&position, datum) in &result.writes {
            let element = exposure.written_arguments.get(&(result_index, position));
            let (Datum::Elements(cells), Some(element)) = (datum, element) else { continue };
            let name = format!("{call}:{}", ExternalResult::format_argument_name(position));
            let lvalue = Lvalue { base: self.format_argument(position), offset: 0, name };
            writer.write_cells(&lvalue, cells, element, AccessSyntax::Indexed);
        }
        for (name, datum) in &result.stores {
            if !exposure.written_objects.contains(&(result_index, name.clone())) {
                continue;
            }
            let (object, base) = self.outside.find_object(name)?;
            let lvalue = Lvalue { base, offset: 0, name: format!("{call}:{name}") };
            match datum {
                _ if object.is_variable => writer.write(&lvalue, datum, &object.element),
                Datum::Elements(cells) => {
                    writer.write_cells(&lvalue, cells, &object.element, get_access_syntax(object))
                }
                _ => {}
            }
        }
        writer.is_overwriting = false;
        if let Some(ty) = &self.external.result {
            let value = writer.scalar("result", &call, &result.value, ty, Extent::Unknown);
            writer.line(&format!("{} result = {value};", format_type(ty)).replace("* ", "*"));
        }
        for Alias { pointer, target, bytes } in std::mem::take(&mut writer.aliases) {
            let start = match ExternalResult::parse_argument_name(&target) {
                Some(position) => Some(self.format_argument(position)),
                None => self.outside.find_object(&target).map(|(_, pointer)| pointer),
            };
            // A version that has no such object does not make this call either.
            let Some(start) = start else { continue };
            writer.line(&format!("{pointer} = (char *){start} + {bytes}; // {target}"));
        }
        self.outside.retain_allocations(writer);
        if self.external.result.is_some() {
            writer.line("return result;");
        }
        Some(())
    }

    /// The C expression for a pointer argument.
    fn format_argument(&self, position: usize) -> String {
        if position < self.parameters.len() {
            format!("argument_{position}")
        } else {
            format!("others[{position}]")
        }
    }
}

fn format_branch(call: usize, statements: &str) -> String {
    if statements.is_empty() {
        String::new()
    } else {
        format!("    if (call == {call}) {{\n{statements}    }}\n")
    }
}

/// The arguments of each call of `name`.
fn list_calls<'t>(trace: &'t [Event], name: &str) -> Vec<&'t [Observed]> {
    let calls = trace.iter().filter_map(|event| match event {
        Event::Call(called, arguments, _) if called == name => Some(&arguments[..]),
        _ => None,
    });
    calls.collect()
}

/// How the runtime reads an argument that no prototype declares.
fn kind(argument: &Observed) -> char {
    match argument {
        Observed::Int(integer) | Observed::Undeclared(integer) => match integer {
            _ if i32::try_from(integer).is_ok() => 'i',
            _ if u32::try_from(integer).is_ok() => 'u',
            _ => 'l',
        },
        Observed::Float(..) => 'd',
        _ if matches!(get_target(argument), Some(Observed::Text(_))) => 's',
        _ => 'p',
    }
}

fn promoted(argument: &Observed) -> Type {
    match kind(argument) {
        'i' => Type::Int(IntType::INT),
        'u' => Type::Int(IntType { signed: false, ..IntType::INT }),
        'l' => Type::Int(IntType::LONG),
        'd' => Type::Float(FloatType::Double),
        _ => Type::Pointer(Box::new(Type::Opaque)),
    }
}
