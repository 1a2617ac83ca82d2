//! The pointers that the stubs of one version retain, and the statements that use them.
//!
//! The interpreter says by which route outside code got each pointer, and the stubs follow the same
//! route in real memory. They retain only the pointers that the input or the difference needs.

use std::cell::Ref;
use std::collections::BTreeSet;

use lockstep_interpreter::names::AccessSyntax;
use lockstep_interpreter::{
    CallId, Difference, Event, ExposedObject, Exposure, Observed, PointerSource, Snapshot,
};
use lockstep_ir::{Datum, ExternalResult, Global, Side, Sides, Type};

use super::TestSpec;
use super::cell::{Cell, find_different_cell, get_target};
use super::lvalue::{InputWriter, Lvalue};

/// What outside code can reach in one version.
pub(super) struct Outside<'a> {
    spec: &'a TestSpec<'a>,
    side: Side,
    pub(super) exposure: Ref<'a, Exposure>,
    /// The indices of the objects whose pointers are retained.
    retained: BTreeSet<usize>,
}

impl<'a> Outside<'a> {
    /// Follows the last run of `spec.runner`, which must be that of `spec.execution_pair`.
    pub(super) fn new(spec: &'a TestSpec<'a>, side: Side) -> Self {
        let exposure = spec.runner.get_exposure(side);
        let mut names: BTreeSet<&str> = BTreeSet::new();
        let mut pending = Vec::new();
        for ExternalResult { value, writes, stores, .. } in &spec.calls[0].externals {
            names.extend(stores.keys().map(String::as_str));
            pending.extend([value].into_iter().chain(writes.values()).chain(stores.values()));
        }
        while let Some(datum) = pending.pop() {
            match datum {
                Datum::Alias { target, .. } => names.extend([&**target]),
                Datum::Elements(cells) => pending.extend(cells.values()),
                Datum::Fields(fields) => pending.extend(fields.values()),
                Datum::Zero | Datum::Int(_) | Datum::Float(_) => {}
            }
        }
        let pure_dependencies = list_pure_dependencies(spec);
        names.extend(pure_dependencies.iter().map(String::as_str));
        let states = get_parting_calls(spec)
            .and_then(|calls| Snapshot::find_different_object(calls.map(|call| call.1)));
        names.extend(states.map(|states| &*states.old.name));
        let mut retained = BTreeSet::new();
        for (index, object) in exposure.get_objects().iter().enumerate().rev() {
            if names.contains(&*object.name)
                || is_left_different(spec, object)
                || retained.contains(&index)
            {
                retained.insert(index);
                if let PointerSource::Load(_, parent, _) = object.source {
                    retained.insert(parent);
                }
            }
        }
        Self { spec, side, exposure, retained }
    }

    /// The definitions of the variables that hold the retained pointers.
    pub(super) fn define_pointers(&self) -> String {
        let define = |(index, object): (usize, &ExposedObject)| match object.source {
            PointerSource::Global(_) => String::new(),
            _ => format!("static char *{}; // {}\n", self.format_variable(index), object.name),
        };
        self.list_retained().map(define).collect()
    }

    /// The object of this name, with the C expression for the pointer to it.
    pub(super) fn find_object(&self, name: &str) -> Option<(&ExposedObject, String)> {
        let (index, object) = self.list_retained().find(|(_, object)| object.name == name)?;
        Some((object, self.format_pointer(index)?))
    }

    /// The calls that retain a pointer.
    pub(super) fn list_retaining_calls(&self) -> impl Iterator<Item = CallId> {
        self.list_retained().filter_map(|(_, object)| get_retaining_call(object))
    }

    /// Writes the statements with which `call` retains pointers. `format_argument` gives the C
    /// expression for an argument.
    pub(super) fn retain_pointers(
        &self,
        call: CallId,
        format_argument: &dyn Fn(usize) -> String,
        writer: &mut InputWriter<'_, '_>,
    ) -> Option<()> {
        let own =
            self.list_retained().filter(|(_, object)| get_retaining_call(object) == Some(call));
        for (index, object) in own {
            let variable = self.format_variable(index);
            writer.line(&match object.source {
                PointerSource::Argument(_, position) => {
                    format!("{variable} = {};", format_argument(position))
                }
                PointerSource::Load(_, parent, offset) => {
                    format!("{variable} = AT(char *, {}, {offset});", self.format_pointer(parent)?)
                }
                PointerSource::Global(_) | PointerSource::Allocation(_) => continue,
            });
            if is_left_different(self.spec, object) {
                let (ty, count) =
                    (writer.types.number(self.side, &object.element), object.indices.end);
                let (name, size) =
                    (&object.name, count.saturating_mul(writer.size(&object.element)));
                writer.line(&format!(
                    "register_object(\"{name}\", {variable}, {ty}, {count}, {size}, 1);"
                ));
            }
        }
        Some(())
    }

    /// Writes the statements that retain the objects which `writer` has allocated.
    pub(super) fn retain_allocations(&self, writer: &mut InputWriter<'_, '_>) {
        for (name, variable) in writer.objects.clone() {
            let source = PointerSource::Allocation(name);
            for (index, _) in self.list_retained().filter(|(_, object)| object.source == source) {
                writer.line(&format!("{} = {variable};", self.format_variable(index)));
            }
        }
    }

    /// The statement that prints the first cell in which the calls where the traces part see a
    /// difference, unless that is in the value of an argument.
    pub(super) fn format_difference(
        &self,
        format_argument: &dyn Fn(usize) -> String,
        is_printed_as_text: &dyn Fn(usize) -> bool,
        writer: &mut InputWriter<'_, '_>,
    ) -> Option<String> {
        let (pair, calls) = (self.spec.pair, get_parting_calls(self.spec)?);
        let find_cell = |values, base, name, access_syntax| {
            let start = (Lvalue { base, offset: 0, name }, &Type::Opaque);
            find_different_cell(pair, self.side, values, start, access_syntax)
        };
        let mut arguments = calls.old.0.iter().zip(calls.new.0).enumerate();
        let behind_argument = arguments.find_map(|(position, (old, new))| {
            let targets = Sides { old, new }.map(get_target).both()?;
            if matches!(targets.old, Observed::Text(_)) && is_printed_as_text(position) {
                return None;
            }
            let name = ExternalResult::format_argument_name(position);
            find_cell(targets, format_argument(position), name, AccessSyntax::Indexed)
        });
        let Cell { lvalue: Lvalue { base, offset, name }, ty } = match behind_argument {
            Some(cell) => cell,
            None => {
                let states = Snapshot::find_different_object(calls.map(|call| call.1))?;
                if states.old.name == Global::STANDARD_INPUT {
                    return Some("append(\" while stdin = \"); append_unread_input();".into());
                }
                let (object, base) = self.find_object(&states.old.name)?;
                let values = states.map(|state| &state.value);
                find_cell(values, base, object.name.clone(), get_access_syntax(object))?
            }
        };
        let address = format!("(char *){base} + {offset}");
        let value = match ty {
            Some(ty) => {
                format!("append_value({address}, {}, 0)", writer.types.number(self.side, &ty))
            }
            None => format!("append_string({address})"),
        };
        Some(format!("append(\" while {name} = \"); {value};"))
    }

    fn list_retained(&self) -> impl Iterator<Item = (usize, &ExposedObject)> {
        self.retained.iter().map(|&index| (index, &self.exposure.get_objects()[index]))
    }

    fn format_pointer(&self, index: usize) -> Option<String> {
        match self.exposure.get_objects()[index].source {
            PointerSource::Global(id) => {
                Some(format!("&{}", self.spec.versions[self.side].symbol(id)?))
            }
            _ => Some(self.format_variable(index)),
        }
    }

    fn format_variable(&self, index: usize) -> String {
        format!("{}_pointer_{index}", self.side.name())
    }
}

pub(super) fn get_access_syntax(object: &ExposedObject) -> AccessSyntax {
    if object.is_variable { AccessSyntax::Plain } else { AccessSyntax::Indexed }
}

/// The arguments and the memory of the events where the traces part, if both call one function.
fn get_parting_calls<'a>(spec: &TestSpec<'a>) -> Option<Sides<(&'a [Observed], &'a Snapshot)>> {
    let (position, runs) = (spec.execution_pair.trace_difference?, &spec.execution_pair.runs);
    match (runs.old.trace.get(position)?, runs.new.trace.get(position)?) {
        (Event::Call(name, old, old_memory), Event::Call(other, new, new_memory))
            if name == other =>
        {
            Some(Sides { old: (old, old_memory), new: (new, new_memory) })
        }
        _ => None,
    }
}

fn get_retaining_call(object: &ExposedObject) -> Option<CallId> {
    match object.source {
        PointerSource::Argument(call, _) | PointerSource::Load(call, ..) => Some(call),
        PointerSource::Global(_) | PointerSource::Allocation(_) => None,
    }
}

/// Whether the versions return with different values in an object that a call has retained.
fn is_left_different(spec: &TestSpec<'_>, object: &ExposedObject) -> bool {
    let is_part = |difference: &Difference| {
        let path = difference.name.trim_start_matches('*').strip_prefix(&object.name);
        path.is_some_and(|path| path.is_empty() || path.starts_with(['[', '.', '-']))
    };
    get_retaining_call(object).is_some() && spec.execution_pair.differences.iter().any(is_part)
}

/// The names of the objects whose values tell two calls of a `pure` function apart.
pub(super) fn list_pure_dependencies(spec: &TestSpec<'_>) -> BTreeSet<String> {
    let list = |side| spec.runner.get_exposure(side).pure_dependencies.clone();
    Side::BOTH.into_iter().flat_map(list).collect()
}
