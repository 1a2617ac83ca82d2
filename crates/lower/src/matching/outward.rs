//! Checks a large file from its change outward, as in ModDiff (Trostanetski, Grumberg and Kroening,
//! "Modular demand-driven analysis of semantic difference for program versions", 2017).

use std::collections::BTreeMap;

use lockstep_ir::{Callee, Change, ExternalKind, FunctionId, Op, Side};

use super::{Correspondence, EntrySpec, Units};

/// A file with at most this many entries has them all compared, so that the report names each.
const MAX_SMALL_ENTRY_COUNT: usize = 8;

impl Correspondence {
    /// Removes from `specs` the entries that no change can affect, and returns their names. At least
    /// one entry stays, for a run that shows the claim not to be empty.
    pub(super) fn remove_unaffected(
        &self,
        units: &Units<'_>,
        specs: &mut Vec<EntrySpec>,
    ) -> Vec<String> {
        let program = &units.old.program;
        let is_large = specs.len() > MAX_SMALL_ENTRY_COUNT;
        let list_reached = |spec: &EntrySpec| {
            self.called(Side::Old, [spec.entry.old]).into_iter().map(|id| &program.functions[id])
        };
        let reaches_opaque = |spec: &EntrySpec| {
            list_reached(spec).flat_map(|function| function.instructions()).any(|instruction| {
                matches!(instruction.op, Op::Call { callee: Callee::External(id), .. } if program.externals[id].kind == ExternalKind::Opaque)
            })
        };
        let is_unaffected = |spec: &mut EntrySpec| {
            self.changes[spec.entry.old] == Change::Unchanged && (is_large || reaches_opaque(spec))
        };
        let mut unaffected: Vec<_> = specs.extract_if(.., is_unaffected).collect();
        if specs.is_empty() {
            unaffected.sort_by_cached_key(|spec| {
                (
                    reaches_opaque(spec),
                    list_reached(spec).flat_map(|function| function.instructions()).count(),
                )
            });
            specs.push(unaffected.remove(0));
        } else if is_large {
            let distances = self.measure_distances();
            specs.sort_by_key(|spec| distances.get(&spec.entry.old).copied());
        }
        unaffected.iter().map(|spec| program.functions[spec.entry.old].name.clone()).collect()
    }

    /// For each old function that reaches a modified one, the least number of calls between them.
    fn measure_distances(&self) -> BTreeMap<FunctionId, usize> {
        let mut callers = self.uses.old.map(|_| Vec::new());
        for (id, uses) in self.uses.old.iter() {
            uses.callees.iter().for_each(|&callee| callers[callee].push(id));
        }
        let mut level: Vec<_> =
            self.changes.ids().filter(|&id| self.changes[id] == Change::Modified).collect();
        let (mut distances, mut distance) = (BTreeMap::new(), 0);
        while !level.is_empty() {
            level.retain(|&id| {
                !distances.contains_key(&id) && distances.insert(id, distance).is_none()
            });
            level = level.iter().flat_map(|&id| &callers[id]).copied().collect();
            distance += 1;
        }
        distances
    }
}
