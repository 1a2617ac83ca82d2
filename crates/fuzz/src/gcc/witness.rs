//! Turns a witness's JSON into a scenario, and checks what it says of each version against a run.

use std::collections::BTreeMap;

use lockstep::{FaultCause, OutcomeKind, Value, Witness};
use lockstep_ir::Sides;
use serde_json::Value as Json;

use super::compiler::{Ending, Run};
use super::scenario::{CALLER, Cell, EXTERNALS, NULL, Scenario};

/// The regions of `runtime.c` that a witness can name, with their lengths.
const REGIONS: [(&str, usize); 8] = [
    ("counter", 1),
    ("table", 3),
    ("limit", 1),
    ("mode", 1),
    ("hidden", 1),
    ("errno", 1),
    ("p", 8),
    ("q", 8),
];
const POOL_LENGTH: usize = 8;
const MAX_TEXT_LENGTH: usize = 63;

/// A function, and the number of its earlier calls.
type Call = (&'static str, i32);

/// The scenario that is `witness`, unless it needs what only its C test has: earlier calls, a static
/// local, a store to a local by name, a pure function's results, or a cell outside `REGIONS`.
pub(super) fn to_scenario(witness: &Witness) -> Option<Scenario> {
    let stdin = witness.stdin.iter().flat_map(|text| text.chars()).map(|byte| byte as u8).collect();
    let mut scenario = Scenario { call_count: 1, stdin, ..Scenario::default() };
    let json = serde_json::to_value(witness).ok().filter(|_| witness.before.is_empty())?;
    for (name, value) in json["inputs"].as_object()? {
        let is_pointer = value.is_null() || value.get("alias").is_some();
        match name.as_str() {
            "p" if is_pointer => scenario.push((CALLER, 0), "set_p", find_target(value)?, 0),
            "q" if is_pointer => scenario.push((CALLER, 0), "set_q", find_target(value)?, 0),
            // 1 is the address of the first function outside the file.
            "hook" if value == "1" => scenario.push((CALLER, 0), "set_hook", NULL, 0),
            "hook" if value == "0" => {}
            "x" => scenario.push((CALLER, 0), "write", ("arguments", 0), parse_int(value)?),
            "y" => scenario.push((CALLER, 0), "write", ("arguments", 1), parse_int(value)?),
            _ if is_static(name) && value == "0" => {}
            _ => push_writes(&mut scenario, (CALLER, 0), name, value)?,
        }
    }
    let (mut call_counts, mut pool_indices) = (BTreeMap::new(), 0..POOL_LENGTH);
    for result in json["externals"].as_array().into_iter().flatten() {
        let function = EXTERNALS.into_iter().find(|&name| result["name"] == name)?;
        let call_count = call_counts.entry(function).or_insert(0);
        let call = (function, std::mem::replace(call_count, *call_count + 1));
        for value in list_members(&result["writes"]).map(|(_, value)| value) {
            scenario.push(call, "write", ("argument", 0), parse_single_cell(value)?);
        }
        for (name, value) in list_members(&result["stores"]) {
            push_writes(&mut scenario, call, name, value)?;
        }
        match &result["value"] {
            value @ Json::String(_) => scenario.push(call, "return", NULL, parse_int(value)?),
            value if value.is_null() || value.get("alias").is_some() => {
                scenario.push(call, "return", find_target(value)?, 0);
            }
            value => {
                let cell = ("pool", pool_indices.next()?);
                scenario.push(call, "write", cell, value.get("0").map_or(Some(0), parse_int)?);
                scenario.push(call, "return", cell, 0);
            }
        }
    }
    Some(scenario)
}

/// Why `runs` are not the runs that `witness` describes, if they are not.
pub(super) fn find_mismatch(
    witness: &Witness,
    runs: &Sides<Run>,
    is_program: bool,
) -> Option<String> {
    let stdout = witness.compare_stdout();
    let sides = [(&witness.old, &stdout.old, &runs.old), (&witness.new, &stdout.new, &runs.new)];
    sides.into_iter().find_map(|(outcome, stdout, run)| {
        let value = match &outcome.value {
            Some(Value::Text(number)) => number.parse::<i32>().ok(),
            _ => None,
        };
        let expected = match (outcome.outcome, outcome.cause) {
            (OutcomeKind::Returns, _) if !is_program => value.map(Ending::Returns),
            (OutcomeKind::Returns | OutcomeKind::Exits, _) => {
                value.map(|status| Ending::Exits(status & 255))
            }
            (OutcomeKind::Faults, Some(FaultCause::Abort)) => Some(Ending::ABORTS),
            // The run was cut short, so the witness has only a prefix of its output.
            (OutcomeKind::Continues, _) => return None,
            _ => None,
        };
        let is_as_described = expected.is_none_or(|expected| expected == run.ending)
            && *stdout == String::from_utf8_lossy(&run.stdout);
        (!is_as_described)
            .then(|| format!("the witness says that a version {}: {stdout:?}", outcome.summary))
    })
}

/// Whether `name` is one of the statics of `environment_rules.txt`, which all start at zero.
pub(super) fn is_static(name: &str) -> bool {
    ["hidden", "port", "total"].contains(&name) || name.ends_with("_depth")
}

/// Adds the writes that give the object `name` the elements or the number `value`.
fn push_writes(scenario: &mut Scenario, call: Call, name: &str, value: &Json) -> Option<()> {
    if value.is_string() {
        scenario.push(call, "write", find_cell(name, 0)?, parse_int(value)?);
    }
    for (index, element) in list_members(value) {
        let (index, element) = (index.parse().ok()?, parse_int(element)?);
        match name {
            "text" if index < MAX_TEXT_LENGTH => {
                scenario.push(call, "write_text", (NULL.0, index), element);
            }
            _ => scenario.push(call, "write", find_cell(name, index)?, element),
        }
    }
    Some(())
}

/// The cell that a null pointer or an alias points to.
fn find_target(pointer: &Json) -> Option<Cell> {
    if pointer.is_null() {
        return Some(NULL);
    }
    find_cell(pointer["alias"].as_str()?, parse_int(&pointer["offset"])?.try_into().ok()?)
}

fn find_cell(name: &str, index: usize) -> Option<Cell> {
    let (region, _) = REGIONS.iter().find(|&&(region, length)| region == name && index < length)?;
    Some((region, index))
}

/// Element 0 of `elements`, if it is the only one.
fn parse_single_cell(elements: &Json) -> Option<i32> {
    parse_int(elements.get("0")?).filter(|_| list_members(elements).count() == 1)
}

fn parse_int(value: &Json) -> Option<i32> {
    value.as_str()?.parse().ok()
}

fn list_members(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}
