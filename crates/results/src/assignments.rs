//! Formats an input as assignments: `n = 3`, `a[0] = 7`, `read_port() = 1`.
//!
//! Nothing is lost: `lockstep-replay` reads them back as the same input.

use std::collections::BTreeMap;

use lockstep_interpreter::Runner;
use lockstep_interpreter::names::{self, AccessSyntax};
use lockstep_ir::{
    Datum, Extent, ExternalResult, FloatType, Global, Inputs, Pair, Relaxation, Shape, Side, Type,
};
use lockstep_report::Witness;

use crate::data::{self, ValueShape};
use crate::witness::{ALLOCATOR_NAME, is_failure};
use crate::{calls, formatting};

/// Each call's parameters and the globals that it moves, and then the external results.
pub(crate) fn format_assignments(
    runner: &Runner<'_>,
    calls: &[Inputs],
    externals: &[&ExternalResult],
) -> Vec<String> {
    let pair = runner.pair();
    let mut all = Vec::new();
    for (position, call) in calls.iter().enumerate() {
        if position > 0 {
            all.push(Witness::NEXT_CALL.to_owned());
        }
        for (index, value) in data::normalised(pair, call).values.iter().enumerate() {
            let (name, initial, first) =
                (&pair.inputs[index].name, runner.initial_value(index), all.len());
            if initial.as_ref() == Some(value) {
                continue;
            }
            assign(pair, name, value, ValueShape::from_input(pair, index), &mut all);
            // A reader would take the parts that are not named to keep their initial values.
            let has_parts = match initial {
                Some(Datum::Elements(cells)) => !cells.is_empty(),
                Some(Datum::Fields(fields)) => !fields.is_empty(),
                _ => false,
            };
            if has_parts
                && all
                    .get(first)
                    .is_some_and(|assignment| !assignment.starts_with(&format!("{name} =")))
            {
                all.insert(first, format!("{name} = {{0}}"));
            }
        }
        if position == 0 && pair.reads_stdin() {
            all.push(format!("stdin = {}", formatting::format_untruncated_string(&call.stdin)));
        }
    }
    let mut call_counts = BTreeMap::<&str, usize>::new();
    for result in externals {
        let count = call_counts.entry(&result.name).or_default();
        let call = ExternalResult::format_call_name(&result.name, *count);
        *count += 1;
        if result.name == Relaxation::ALLOCATION_ORACLE {
            let call = ExternalResult::format_call_name(ALLOCATOR_NAME, *count - 1);
            all.extend(is_failure(result).then(|| format!("{call} = NULL")));
            continue;
        }
        let writes = format_writes(pair, &format!("{call}:"), result);
        if result.value != Datum::Zero || writes.is_empty() && calls::has_result(pair, &result.name)
        {
            all.extend(format_result(pair, &call, result));
        }
        all.extend(writes);
    }
    all
}

/// The assignments that give `name` the value that an external call returns.
pub(crate) fn format_result(pair: &Pair, name: &str, result: &ExternalResult) -> Vec<String> {
    let mut all = Vec::new();
    match (&result.value, calls::find_result_type(pair, &result.name)) {
        (Datum::Zero, Some(Type::Pointer(_))) => all.push(format!("{name} = NULL")),
        (value, _) => assign(pair, name, value, ValueShape::unknown(pair), &mut all),
    }
    all
}

/// The assignments that an external call makes, each after `prefix`.
pub(crate) fn format_writes(pair: &Pair, prefix: &str, result: &ExternalResult) -> Vec<String> {
    let writes = result.writes.iter();
    let arguments =
        writes.map(|(&position, cells)| (ExternalResult::format_argument_name(position), cells));
    let objects = result.stores.iter().map(|(name, value)| (name.clone(), value));
    let mut all = Vec::new();
    for (name, value) in arguments.chain(objects) {
        assign(pair, &format!("{prefix}{name}"), value, ValueShape::unknown(pair), &mut all);
    }
    all
}

pub(crate) fn number(datum: &Datum, value_shape: ValueShape<'_>) -> String {
    match (datum, value_shape.shape()) {
        (Datum::Int(integer), _) => integer.to_string(),
        (Datum::Float(float), Shape::Float(ty)) => formatting::float(*ty, *float),
        (Datum::Float(float), _) => formatting::float(FloatType::Double, *float),
        (_, Shape::Float(_)) => "0.0".to_owned(),
        _ => "0".to_owned(),
    }
}

/// Adds the assignments that give `name` a normalised value. Zeros inside it go without saying.
fn assign(
    pair: &Pair,
    name: &str,
    datum: &Datum,
    value_shape: ValueShape<'_>,
    all: &mut Vec<String>,
) {
    let text = match (datum, value_shape.shape()) {
        (Datum::Zero, Shape::Pointer(_, Extent::Unknown)) => "NULL".to_owned(),
        (Datum::Zero, shape) if shape.is_function_address() => "NULL".to_owned(),
        (Datum::Int(address), shape) if shape.is_function_address() => {
            pair.programs.old.format_function_address(address.try_into().unwrap_or_default())
        }
        (Datum::Zero, Shape::Pointer(..) | Shape::Array(..)) => {
            return assign_cells(pair, name, &BTreeMap::new(), value_shape, all);
        }
        (Datum::Elements(cells), _) => return assign_cells(pair, name, cells, value_shape, all),
        (Datum::Zero, Shape::Struct(_)) => "{0}".to_owned(),
        (Datum::Fields(given), _) if given.is_empty() => "{}".to_owned(),
        (Datum::Zero | Datum::Int(_) | Datum::Float(_), _) => number(datum, value_shape),
        (Datum::Fields(given), shape) => {
            let fields: Vec<_> = match shape {
                Shape::Struct(all) => {
                    all.iter().filter_map(|field| given.get_key_value(&field.0)).collect()
                }
                _ => given.iter().collect(),
            };
            for (field, value) in fields {
                assign(pair, &names::field(name, field), value, value_shape.field(field), all);
            }
            return;
        }
        (Datum::Alias { target, offset }, shape) => {
            let ampersand =
                if matches!(shape, Shape::Pointer(_, Extent::Reference)) { "&" } else { "" };
            return all.push(format!("{ampersand}{name} = {}", alias(pair, target, *offset)));
        }
    };
    all.push(format!("{name} = {text}"));
}

fn assign_cells(
    pair: &Pair,
    name: &str,
    cells: &BTreeMap<i64, Datum>,
    value_shape: ValueShape<'_>,
    all: &mut Vec<String>,
) {
    let (extent, length) = match *value_shape.shape() {
        Shape::Pointer(_, extent @ Extent::Elements(length)) => (extent, Some(length)),
        Shape::Pointer(_, extent) => (extent, None),
        Shape::Array(_, length) => (Extent::Unbounded, length),
        // With no shape, one struct is most likely behind a pointer.
        _ if matches!(cells.get(&0), Some(Datum::Fields(_))) => (Extent::Unknown, None),
        _ => (Extent::Unbounded, None),
    };
    let byte = |cell: &Datum| match cell {
        Datum::Int(code) if value_shape.is_text() => i8::try_from(code).ok().map(|code| code as u8),
        _ => None,
    };
    let is_string = value_shape.is_text()
        && cells.keys().copied().eq(0..cells.len() as i64)
        && length.is_none_or(|length| length > cells.len() as u64);
    let access_syntax = AccessSyntax::of(extent, cells.keys().copied());
    if is_string {
        let text: Vec<_> = cells.values().filter_map(byte).collect();
        all.push(format!("{name} = {}", formatting::format_untruncated_string(&text)));
    } else if cells.is_empty() && access_syntax == AccessSyntax::Indexed {
        all.push(format!("{name} = {{0}}"));
    } else if cells.is_empty() {
        assign(pair, &access_syntax.element(name, 0), &Datum::Zero, value_shape.element(), all);
    } else {
        for (&index, cell) in cells {
            let name = access_syntax.element(name, index);
            match byte(cell) {
                Some(byte) => all.push(format!("{name} = {}", formatting::character(byte))),
                None => assign(pair, &name, cell, value_shape.element(), all),
            }
        }
    }
}

/// A pointer into an input or a global, as a C expression.
fn alias(pair: &Pair, target: &str, offset: i64) -> String {
    let input = pair.inputs.iter().find(|input| input.name == target);
    let is_pointer = match input.map(|input| &pair.shapes[input.shape]) {
        Some(Shape::Pointer(_, Extent::Reference)) => false,
        Some(shape) => matches!(shape, Shape::Pointer(..) | Shape::Array(..)),
        None if target == Global::STANDARD_INPUT => true,
        None => {
            let variable = target.split('#').next().unwrap_or_default();
            find_variable_type(pair, variable).is_none_or(|ty| matches!(ty, Type::Array(..)))
        }
    };
    let start = format!("{}{target}", if is_pointer { "" } else { "&" });
    match offset {
        0 => start,
        1.. => format!("{start} + {offset}"),
        _ => format!("{start} - {}", offset.unsigned_abs()),
    }
}

/// The type of a global of this name, or else of a local in memory.
fn find_variable_type<'p>(pair: &'p Pair, name: &str) -> Option<&'p Type> {
    Side::BOTH.into_iter().find_map(|side| {
        let program = &pair.programs[side];
        let mut locals = program.functions.values().flat_map(|function| function.locals.values());
        let global = program.globals.values().find(|global| global.name == name);
        let local =
            || locals.find(|local| local.name.as_deref() == Some(name)).map(|local| &local.ty);
        global.map(|global| &global.ty).or_else(local)
    })
}
