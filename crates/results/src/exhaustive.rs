//! When running every input of a set is a proof about that set.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_interpreter::{ExecutionPair, ExitKind, InputClassification};
use lockstep_ir::{Pair, Side, Sides, Type};

/// Whether both runs of `execution_pair` are all that its input can lead to, and have been compared.
pub fn is_conclusive(execution_pair: &ExecutionPair) -> bool {
    let runs = Side::BOTH.map(|side| &execution_pair.runs[side]);
    runs.iter().all(|run| run.open_calls.is_empty() && !run.is_inexact && !run.is_partly_seen)
        && execution_pair.classification() != InputClassification::Inconclusive
}

/// Whether the result and the shared globals have the same fields in both versions. Runs are
/// compared only on those that both have.
pub fn have_same_fields(pair: &Pair) -> bool {
    let Sides { old, new } = &pair.programs;
    let globals = pair.shared_globals.iter();
    let mut pending: Vec<_> =
        globals.map(|ids| (&old.globals[ids.old].ty, &new.globals[ids.new].ty)).collect();
    let [old_result, new_result] = Side::BOTH.map(|side| pair.entry_function(side).result.as_ref());
    pending.extend(old_result.zip(new_result));
    let mut seen = BTreeSet::new();
    while let Some(types) = pending.pop() {
        match types {
            (Type::Array(a, _), Type::Array(b, _)) => pending.push((a, b)),
            (&Type::Struct(a), &Type::Struct(b)) if seen.insert((a, b)) => {
                let [a, b] = [&old.structs[a], &new.structs[b]].map(|definition| {
                    BTreeMap::from_iter(
                        definition.fields.iter().map(|field| (&field.name, &field.ty)),
                    )
                });
                if !a.keys().eq(b.keys()) {
                    return false;
                }
                pending.extend(a.into_values().zip(b.into_values()));
            }
            _ => {}
        }
    }
    true
}

/// Whether more steps could tell more: a run that has not overflowed is out of them.
pub fn is_cut_short(execution_pair: &ExecutionPair) -> bool {
    execution_pair.classification() != InputClassification::Dropped
        && Side::BOTH.into_iter().any(|side| {
            execution_pair.runs[side].exit_kind == ExitKind::OutOfSteps
                && execution_pair.runs[side].overflow.is_none()
        })
}
