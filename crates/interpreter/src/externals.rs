//! Calls of functions that the file does not define, whose results are part of the input.

use std::collections::BTreeMap;

use lockstep_ir::{External, ExternalId, ExternalResult, Purity, Sides, Type};

use crate::code::Kind;
use crate::effects::{Call, Resolution};
use crate::execution::Execution;
use crate::exposure::{CallId, PointerSource, Routes};
use crate::reader::Reader;
use crate::value::Value;
use crate::{Agreement, Event, ExitKind, Observed, OpenCall, Snapshot, Target, standard_input};

const MAX_OPEN_CALL_COUNT: usize = 16;
const IMPOSSIBLE_INPUT: ExitKind =
    ExitKind::Unsupported("a function that reads input would not do this");
const UNCERTAIN_PURE_CALL: ExitKind =
    ExitKind::Unsupported("two calls of a pure function may be alike");

/// What lies outside both versions: the input's external results, and who has used which.
pub(crate) struct ExternalEnvironment<'i> {
    results: Vec<&'i ExternalResult>,
    /// How often each version has called each observed function.
    call_counts: Sides<BTreeMap<ExternalId, usize>>,
    /// How often each version has run other code, which may change what a `pure` function reads.
    other_code_counts: Sides<usize>,
    /// The results of `const` and `pure` functions that are taken, with the call that each is for.
    pure_calls: BTreeMap<usize, PureCall>,
    /// Those of them that each version has used, with what each was laid out as.
    pure_values: Sides<BTreeMap<usize, Value>>,
    routes: Routes,
    /// For each function pointer that has been called, the external function of the pointer's type.
    pub(crate) indirect_callees: BTreeMap<u64, String>,
    pub(crate) library: crate::library::Library,
    /// By the index of a result and the name of an operand of its effects.
    pub(crate) resolutions: BTreeMap<(usize, String), Resolution>,
}

/// All that the result of a `const` or `pure` function may depend on.
struct PureCall {
    arguments: Vec<Observed>,
    other_code_count: usize,
    memory: Snapshot,
}

impl<'i> ExternalEnvironment<'i> {
    pub(crate) fn new(results: impl Iterator<Item = &'i ExternalResult>) -> Self {
        Self {
            results: results.collect(),
            call_counts: Sides::default(),
            other_code_counts: Sides::default(),
            pure_calls: BTreeMap::new(),
            pure_values: Sides::default(),
            routes: Routes::default(),
            indirect_callees: BTreeMap::new(),
            library: Default::default(),
            resolutions: BTreeMap::new(),
        }
    }

    fn list_result_indices(&self, name: &str) -> impl Iterator<Item = usize> {
        (0..self.results.len()).filter(move |&index| self.results[index].name == name)
    }
}

impl Execution<'_, '_, '_> {
    pub(crate) fn call_external(
        &mut self,
        id: ExternalId,
        arguments: &[(Value, Kind)],
    ) -> Result<Value, ExitKind> {
        let external = &self.version.program.externals[id];
        self.machine.memory.work += self.environment.results.len() as u64;
        let returns_pointer = matches!(external.result, Some(Type::Pointer(_)));
        let is_listed = external.runs_other_code() || returns_pointer && !external.is_library;
        if is_listed || external.purity == Purity::Pure && !external.is_library {
            self.machine.update_exposure(self.version);
        }
        let index = match external.purity {
            Purity::Observed => self.trace_call(id, arguments)?,
            Purity::Const | Purity::Pure => self.identify_pure_call(external, arguments)?,
        };
        let listed_index =
            is_listed.then(|| self.machine.exposure.list_call(CallId { external: id, index }));
        let root_count = self.machine.roots.len();
        let value = self.apply_result(CallId { external: id, index }, arguments)?;
        if is_listed {
            self.machine.expose_roots(root_count..self.machine.roots.len());
        }
        if let (Some(Some(call)), true) = (listed_index, external.runs_other_code()) {
            self.machine.memory.access_log.start_recording(call);
        }
        Ok(value)
    }

    /// Adds a call to the trace, and gives the number of earlier calls of its function.
    fn trace_call(
        &mut self,
        id: ExternalId,
        arguments: &[(Value, Kind)],
    ) -> Result<usize, ExitKind> {
        let (version, side) = (self.version, self.version.side);
        let external = &version.program.externals[id];
        let count = self.environment.call_counts[side].entry(id).or_default();
        let call = CallId { external: id, index: std::mem::replace(count, *count + 1) };
        let earlier_work = self.machine.memory.work;
        let mut memory = Snapshot::default();
        if external.runs_other_code() {
            self.machine.memory.access_log.stop_recording();
            self.environment.other_code_counts[side] += 1;
            let routes = &mut self.environment.routes;
            for (position, &(pointer, kind)) in arguments.iter().enumerate() {
                if let (Some((target, _)), Kind::Pointer) =
                    (pointer_parameter(external, position), kind)
                {
                    let source = PointerSource::Argument(call, position);
                    self.machine.retain_pointer(version, routes, (pointer, target), source);
                }
            }
            memory = self.machine.take_snapshot(version, routes, Some(call));
        }
        let seen = self.observe_arguments(external, arguments);
        let work = self.machine.memory.work - earlier_work;
        self.grow_trace(128 + 64 * seen.len() + 8 * work as usize)?;
        self.run.trace.push(Event::Call(external.name.clone(), seen, memory));
        Ok(call.index)
    }

    /// The number of unlike calls of a `const` or `pure` function, in either version, before the
    /// first that is like this one. Calls beyond the input's results are not told apart.
    fn identify_pure_call(
        &mut self,
        external: &External,
        arguments: &[(Value, Kind)],
    ) -> Result<usize, ExitKind> {
        let indices: Vec<_> = self.environment.list_result_indices(&external.name).collect();
        if indices.is_empty() {
            return Ok(0);
        }
        let arguments = self.observe_arguments(external, arguments);
        let mut call = PureCall { arguments, other_code_count: 0, memory: Snapshot::default() };
        if external.purity == Purity::Pure && !external.is_library {
            call.other_code_count = self.environment.other_code_counts[self.version.side];
            call.memory =
                self.machine.take_snapshot(self.version, &mut self.environment.routes, None);
        }
        for (count, index) in indices.iter().enumerate() {
            let Some(earlier) = self.environment.pure_calls.get(index) else {
                self.environment.pure_calls.insert(*index, call);
                return Ok(count);
            };
            let agreement = Agreement::of_lists(&earlier.arguments, &call.arguments);
            if agreement.is_different() || earlier.other_code_count != call.other_code_count {
                continue;
            }
            let snapshots = Sides { old: &earlier.memory, new: &call.memory };
            if let Some(states) = Snapshot::find_different_object(snapshots) {
                self.machine.exposure.pure_dependencies.insert(states.old.name.clone());
            } else if agreement == Agreement::Uncertain
                || earlier.memory.is_truncated
                || call.memory.is_truncated
            {
                return Err(UNCERTAIN_PURE_CALL);
            } else {
                return Ok(count);
            }
        }
        Ok(indices.len())
    }

    /// Does what the input says of a call, or else returns zero and writes nothing.
    fn apply_result(&mut self, id: CallId, arguments: &[(Value, Kind)]) -> Result<Value, ExitKind> {
        let (external, side) = (&self.version.program.externals[id.external], self.version.side);
        let result_index = self.environment.list_result_indices(&external.name).nth(id.index);
        let Some(result_index) = result_index else {
            if self.run.open_calls.len() < MAX_OPEN_CALL_COUNT {
                let targets = self.list_targets(external, arguments);
                self.run.open_calls.push(OpenCall { external: id.external, targets });
            }
            return Ok(Value::ZERO);
        };
        let result = self.environment.results[result_index];
        let name = &|| ExternalResult::format_call_name(&external.name, id.index);
        let call = Call { external, arguments, result, result_index, name };
        if let Some(&value) = self.environment.pure_values[side].get(&result_index) {
            return if result.value.is_alias() { self.create_result(call) } else { Ok(value) };
        }
        self.run.used_result_indices.push(result_index);
        let fills = standard_input::only_fills(&external.name);
        if fills || !result.writes.is_empty() {
            let targets = self.list_targets(external, arguments);
            if fills && !self.is_possible_input(result, arguments, &targets) {
                return Err(IMPOSSIBLE_INPUT);
            }
            self.write_arguments(call, &targets)?;
        }
        self.write_objects(call)?;
        let value = self.create_result(call)?;
        if external.purity != Purity::Observed {
            self.environment.pure_values[side].insert(result_index, value);
        }
        Ok(value)
    }

    fn observe_arguments(
        &mut self,
        external: &External,
        arguments: &[(Value, Kind)],
    ) -> Vec<Observed> {
        let reader = self.machine.reader(self.version);
        let observe = |(position, &argument)| observe(&reader, external, position, argument);
        let seen = arguments.iter().enumerate().map(observe).collect();
        self.machine.memory.work += reader.work();
        seen
    }

    /// The arguments whose declared types let the call write through them.
    fn list_targets(&self, external: &External, arguments: &[(Value, Kind)]) -> Vec<Target> {
        let reader = self.machine.reader(self.version);
        let target = |(argument, &(pointer, kind)): (usize, &(Value, Kind))| {
            let (target, may_write) = pointer_parameter(external, argument)?;
            let is_writable =
                kind == Kind::Pointer && may_write && reader.is_modifiable(pointer, target);
            let (element, capacity) = is_writable.then(|| reader.row(pointer, target))??;
            (capacity > 0).then(|| Target { argument, element: element.clone(), capacity })
        };
        arguments.iter().enumerate().filter_map(target).collect()
    }
}

/// What a pointer at this position points at, and whether the function may write through it.
pub(crate) fn pointer_parameter(external: &External, position: usize) -> Option<(&Type, bool)> {
    let writes = external.purity == Purity::Observed;
    match external.parameters.get(position) {
        Some((Type::Pointer(target), may_write)) => Some((target, writes && *may_write)),
        Some(_) => None,
        None => Some((const { &Type::Opaque }, writes)),
    }
}

fn observe<'a>(
    reader: &Reader<'a>,
    external: &'a External,
    position: usize,
    (value, kind): (Value, Kind),
) -> Observed {
    match (pointer_parameter(external, position), external.parameters.get(position)) {
        // A `const` function cannot tell what is behind a pointer, only where it points.
        (Some(_), _) if kind == Kind::Pointer && external.purity == Purity::Const => {
            match reader.untyped(value, kind) {
                pointer @ Observed::PointerTo(_) => Observed::Doubtful(Box::new(pointer)),
                pointer => pointer,
            }
        }
        (Some((target, may_write)), _) if kind == Kind::Pointer => {
            match reader.argument(value, target, may_write && external.is_library) {
                Observed::PointerTo(text)
                    if may_write
                        && standard_input::only_fills(&external.name)
                        && matches!(*text, Observed::Text(_)) =>
                {
                    Observed::PointerTo(Box::new(Observed::Doubtful(text)))
                }
                seen => seen,
            }
        }
        (None, Some((ty, _))) if ty.scalar().map_or(Kind::Pointer, Kind::from) == kind => {
            reader.scalar(value, ty)
        }
        (_, declared) => match reader.untyped(value, kind) {
            Observed::Int(integer) if declared.is_none() && !reader.program.unbounded => {
                Observed::Undeclared(integer)
            }
            seen => seen,
        },
    }
}
