//! What the text of a pair says before any engine has run.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use lockstep_ir::footprint::{self};
use lockstep_ir::{Change, Expr, FunctionId, FunctionMatch, Pair, Shape, ShapeId, Side, Sides};
use lockstep_report::{FunctionReport, FunctionStatus, Verdict};

use crate::Property;

/// The side questions that need no proof of their own.
pub(crate) fn find_trivial_properties(pair: &Pair) -> impl Iterator<Item = Property> {
    let either = pair.get_footprint();
    // Such code cannot tell overlapping objects from equal ones, so the verdict covers them.
    let only_reads =
        !either.writes_indirectly && either.written_globals.is_empty() && !relates_pointers(pair);
    Property::ALL.into_iter().filter(move |property| match property {
        Property::Termination => !either.repeats,
        Property::Overflow => !either.overflows,
        Property::Aliasing => only_reads || !may_overlap(pair),
        Property::State => !pair.keeps_state(),
    })
}

/// Whether a pointer of the input has anything to overlap. Those of `main` are objects of their own.
pub(crate) fn may_overlap(pair: &Pair) -> bool {
    let counts = &mut BTreeMap::new();
    let declared: usize =
        pair.inputs.iter().map(|input| count_pointers(pair, (input.shape, false), counts)).sum();
    let is_behind_void = declared == 1 && pair.loads_input_pointer();
    let names_global = Side::BOTH.into_iter().any(|side| {
        let program = &pair.programs[side];
        let mut named = footprint::of_function(program, pair.entry[side]).globals.into_iter();
        named.any(|id| !program.globals[id].is_input_state())
    });
    match declared + usize::from(is_behind_void) {
        _ if pair.is_main() => false,
        0 => false,
        1 => names_global || compares_input_with_literal(pair),
        _ => true,
    }
}

/// Whether it can matter that a pointer of the input is into a literal, which no prover tries.
pub(crate) fn compares_input_with_literal(pair: &Pair) -> bool {
    pair.reached_functions().any(|(_, function)| function.compares_input_with_literal)
}

/// Whether the code compares or subtracts two pointers, neither of which is the null constant.
fn relates_pointers(pair: &Pair) -> bool {
    let mut relates = false;
    for expression in pair.reached_functions().flat_map(|(_, function)| function.expressions()) {
        expression.walk(&mut |node| {
            relates |= matches!(node, Expr::SamePointer(a, b) | Expr::Distance(a, b) if **a != Expr::Null && **b != Expr::Null);
        });
    }
    relates
}

/// How many pointers a value can hold or reach, where 2 stands for any more. `is_pointee` says
/// whether a pointer was followed to it, and `counts` caches the results.
fn count_pointers(
    pair: &Pair,
    (shape, is_pointee): (ShapeId, bool),
    counts: &mut BTreeMap<(ShapeId, bool), usize>,
) -> usize {
    if let Some(&count) = counts.get(&(shape, is_pointee)) {
        return count;
    }
    let mut count_in = |part, is_pointee| count_pointers(pair, (part, is_pointee), counts);
    let count = match &pair.shapes[shape] {
        Shape::Opaque | Shape::Int(_) | Shape::Float(_) => 0,
        Shape::Pointer(..) if is_pointee => 1,
        Shape::Pointer(element, _) => 1 + count_in(*element, true),
        Shape::Array(element, _) => 2 * count_in(*element, is_pointee),
        Shape::Struct(fields) => fields.iter().map(|field| count_in(field.1, is_pointee)).sum(),
    };
    *counts.entry((shape, is_pointee)).or_insert(count.min(2))
}

/// The name and the callees of each of the pair's functions, and its status if that is evident.
pub(crate) fn functions(pair: &Pair) -> Vec<FunctionReport> {
    let mut matches = pair.programs.as_ref().map(|program| program.functions.map(|_| None));
    for matched in &pair.functions {
        for (side, id) in versions(matched) {
            matches[side][id] = Some(matched);
        }
    }
    let name_of = |matched: &FunctionMatch| {
        let first = versions(matched).next();
        first.map_or("", |(side, id)| &pair.programs[side].functions[id].name)
    };
    let describe = |matched: &FunctionMatch| {
        let callees = versions(matched).flat_map(|(side, id)| {
            let matches = &matches[side];
            footprint::callees(&pair.programs[side].functions[id]).filter_map(|id| matches[id])
        });
        let mut report = FunctionReport::default();
        report.name = name_of(matched).to_owned();
        report.calls =
            callees.map(name_of).collect::<IndexSet<_>>().into_iter().map(Into::into).collect();
        let new_name = matched.ids.new.map(|id| &pair.programs.new.functions[id].name);
        report.new_name = new_name.filter(|&name| *name != report.name).cloned();
        (report.status, report.verdict) = match (matched.ids, matched.change) {
            (Sides { old: None, .. }, _) => (FunctionStatus::Added, Verdict::Unknown),
            (Sides { new: None, .. }, _) => (FunctionStatus::Removed, Verdict::Unknown),
            (_, Change::Unchanged) => (FunctionStatus::Unchanged, Verdict::Equivalent),
            _ => (FunctionStatus::Unknown, Verdict::Unknown),
        };
        report
    };
    pair.functions.iter().map(describe).collect()
}

fn versions(matched: &FunctionMatch) -> impl Iterator<Item = (Side, FunctionId)> + use<> {
    let ids = matched.ids;
    Side::BOTH.into_iter().filter_map(move |side| Some((side, ids[side]?)))
}
