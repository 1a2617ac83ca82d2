//! Which functions are compared, and which are counterparts by name.

use std::collections::BTreeSet;

use lockstep_ir::flow::strong_components;
use lockstep_ir::{FunctionId, Origin, Side, Sides};
use lockstep_report::Diagnostic;
use lockstep_syntax::Span;
use rustc_hash::FxHashMap;

use super::{Counterparts, Units};
use crate::diagnostic::{in_options, in_version};
use crate::reachability::closure;
use crate::unit::Unit;

type Entry = Sides<FunctionId>;

/// How many candidates an error lists.
const MAX_LISTED_CANDIDATES: usize = 12;

/// At least one entry, in the order of the old version.
pub(super) fn choose(
    units: &Units<'_>,
    requested: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<Vec<Entry>, Diagnostic> {
    let named = |name: &str| units.as_ref().map(|unit| unit.defined.get(name).copied());
    let name = |side: Side, id: FunctionId| units[side].program.functions[id].name.as_str();
    let only = units.as_ref().map(only_function).both();
    let only = only.filter(|ids| {
        requested
            .is_none_or(|expected| Side::BOTH.iter().any(|&side| name(side, ids[side]) == expected))
    });
    if let Some(entry) = named(requested.unwrap_or("main")).both().or(only) {
        let (old, new) = (name(Side::Old, entry.old), name(Side::New, entry.new));
        if old != new {
            notes.push(format!(
                "`{old}` is compared with `{new}`, as each file has only one function."
            ));
        }
        return Ok(vec![entry]);
    }
    // A function that has moved into a header, or out of one, is still the file's concern.
    let own = units.as_ref().map(|unit| own_functions(unit).collect::<BTreeSet<_>>());
    let common: Vec<_> = (units.old.source_functions())
        .filter_map(|(_, function)| named(&function.name).both())
        .filter(|entry| Side::BOTH.iter().any(|&side| own[side].contains(&entry[side])))
        .collect();
    if requested.is_some() || common.is_empty() {
        return Err(no_entry(units, requested, &common));
    }
    let roots = units.as_ref().map(roots);
    for side in Side::BOTH {
        let private_roots =
            roots[side].iter().filter(|&&id| !units[side].program.functions[id].is_exported);
        for &id in private_roots.filter(|&&id| named(name(side, id)).both().is_none()) {
            let (function, version) = (name(side, id), side.name());
            notes.push(format!(
                "`{function}` is in the {version} version only, and is not compared."
            ));
        }
    }
    Ok(cover(units, &common, &roots))
}

/// The names of the exported functions that only one version defines.
pub(super) fn find_unmatched_exports(units: &Units<'_>, entries: &[Entry]) -> Sides<Vec<String>> {
    Sides::from_fn(|side| {
        let unmatched =
            own_functions(&units[side]).filter(|&id| entries.iter().all(|entry| entry[side] != id));
        let functions = unmatched.map(|id| &units[side].program.functions[id]);
        functions
            .filter(|function| {
                function.is_exported && !units[side.other()].defined.contains_key(&function.name)
            })
            .map(|function| function.name.clone())
            .collect()
    })
}

fn only_function(unit: &Unit<'_>) -> Option<FunctionId> {
    let mut own = own_functions(unit);
    own.next().filter(|_| own.next().is_none())
}

/// The functions of the file itself. One from a header is an entry only if it is asked for.
fn own_functions(unit: &Unit<'_>) -> impl Iterator<Item = FunctionId> {
    let is_own = |&id: &FunctionId| !unit.tree.includes.contains(&unit.functions[id].span);
    unit.source_functions().map(|(id, _)| id).filter(is_own)
}

/// The groups of mutually recursive functions, callers first.
fn cycles(unit: &Unit<'_>) -> impl Iterator<Item = Vec<FunctionId>> {
    let functions: Vec<_> = own_functions(unit).collect();
    strong_components(&functions, |id| unit.functions[id].calls.clone()).into_iter().rev()
}

/// The functions that nothing outside their own cycle calls.
fn roots(unit: &Unit<'_>) -> BTreeSet<FunctionId> {
    let (mut roots, mut called) = (BTreeSet::new(), BTreeSet::<FunctionId>::new());
    for cycle in cycles(unit) {
        if !cycle.iter().any(|id| called.contains(id)) {
            roots.extend(&cycle);
        }
        called.extend(cycle.iter().flat_map(|&id| &unit.functions[id].calls));
    }
    roots
}

/// The exported functions and the roots of both versions. A common function that only a root of one version calls would go
/// unchecked, so the outermost of those are entries too.
fn cover(units: &Units<'_>, common: &[Entry], roots: &Sides<BTreeSet<FunctionId>>) -> Vec<Entry> {
    let is_root =
        |entry: &&Entry| Side::BOTH.iter().all(|&side| roots[side].contains(&entry[side]));
    let is_exported = |entry: &&Entry| {
        Side::BOTH.iter().all(|&side| units[side].program.functions[entry[side]].is_exported)
    };
    let mut entries: Vec<_> =
        common.iter().filter(|entry| is_root(entry) || is_exported(entry)).copied().collect();
    let called = |side: Side, starts: &[Entry]| {
        let calls = |id: FunctionId| units[side].functions[id].calls.iter().copied();
        closure(starts.iter().map(|entry| entry[side]), calls)
    };
    let mut covered = Sides::from_fn(|side| called(side, &entries));
    for old in cycles(&units.old).flatten().chain(common.iter().map(|entry| entry.old)) {
        if let Ok(position) = common.binary_search_by_key(&old, |entry| entry.old)
            && let entry = common[position]
            && !Side::BOTH.iter().any(|&side| covered[side].contains(&entry[side]))
        {
            entries.push(entry);
            Side::BOTH.into_iter().for_each(|side| covered[side].extend(called(side, &[entry])));
        }
    }
    entries.sort();
    entries
}

fn no_entry(units: &Units<'_>, requested: Option<&str>, common: &[Entry]) -> Diagnostic {
    let error = |message: String| lockstep_syntax::Diagnostic::error(Span::default(), message);
    for side in Side::BOTH {
        let unit = &units[side];
        // A function that seems to be missing may lie in text that could not be read.
        let hidden = unit.tree.items.iter().find_map(|item| match item {
            lockstep_syntax::ast::Item::Invalid(invalid) => Some(&invalid.text),
            _ => None,
        });
        let is_missing = requested.is_none_or(|name| !unit.defined.contains_key(name));
        if let Some(text) = hidden.filter(|_| is_missing) {
            return in_version(side, unit.lines, &text.diagnostic);
        }
        if unit.defined.is_empty() {
            let message = format!("the {} version defines no function", side.name());
            return in_version(side, unit.lines, &error(message));
        }
    }
    let list = |side: Side, ids: Vec<FunctionId>| {
        let name = |&id: &FunctionId| format!("`{}`", units[side].program.functions[id].name);
        let names: Vec<_> = ids.iter().take(MAX_LISTED_CANDIDATES).map(name).collect();
        format!(
            "{}{}",
            names.join(", "),
            if ids.len() > MAX_LISTED_CANDIDATES { " and more" } else { "" }
        )
    };
    let help = if common.is_empty() {
        let all = Sides::from_fn(|side| {
            list(side, units[side].source_functions().map(|function| function.0).collect())
        });
        format!("the old version defines {}, and the new one {}", all.old, all.new)
    } else {
        format!(
            "both versions define {}",
            list(Side::Old, common.iter().map(|ids| ids.old).collect())
        )
    };
    let message = match requested {
        None => "the two versions have no function in common".to_owned(),
        Some(name) => match Side::BOTH.iter().find(|&&side| units[side].defined.contains_key(name))
        {
            Some(side) => format!("only the {} version defines the entry `{name}`", side.name()),
            None => format!("neither version defines the entry `{name}`"),
        },
    };
    in_options(&error(message).with_help(help))
}

/// The functions of one name, and the two of `entry` whatever their names.
pub(super) fn match_by_name(units: &Units<'_>, entry: Entry) -> Counterparts<FunctionId> {
    let mut counterparts =
        Counterparts::none(units.as_ref().map(|unit| unit.program.functions.len()));
    let others = |side: Side| {
        let functions = units[side].program.functions.iter();
        functions.filter(move |(id, function)| {
            *id != entry[side] && function.origin != Origin::Assumption
        })
    };
    let by_name: FxHashMap<_, _> =
        others(Side::New).map(|(id, function)| (&function.name, id)).collect();
    for (old, function) in others(Side::Old) {
        if let Some(&new) = by_name.get(&function.name) {
            counterparts.link(Sides { old, new });
        }
    }
    counterparts.link(entry);
    counterparts
}
