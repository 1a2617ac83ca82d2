//! The walk up the call graph, from the modified functions to the entry (the paper's Algorithm 1).
//!
//! A function whose code is unchanged, and whose callees are all proved the same, is *unaffected*:
//! it is the same too, and is never executed. So the work stops where a change is masked.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::footprint::callees;
use lockstep_ir::{Change, FunctionId, Origin, Pair, Side};
use lockstep_report::{FunctionReport, FunctionStatus, Verdict};
use lockstep_symbolic::{Code, Shared, Start};

use crate::analysis::{Analysis, Index};
use crate::comparison::Comparison;
use crate::focus::focus;

/// The matched functions that may be affected.
pub(crate) struct Worklist {
    /// The new version's, by recursive cycle, callees first.
    cycles: VecDeque<Vec<FunctionId>>,
    /// All their matches, in the same order.
    matches: Vec<usize>,
    unaffected: BTreeSet<usize>,
}

impl Worklist {
    pub(crate) fn new(pair: &Pair, index: &mut Index, mut cycles: Vec<Vec<FunctionId>>) -> Self {
        let unchanged = pair
            .functions
            .iter()
            .enumerate()
            .filter(|(_, function)| function.change == Change::Unchanged);
        index.facts.extend(unchanged.map(|(position, _)| (position, Shared::EVERYTHING)));
        cycles.retain(|cycle| {
            index
                .matches
                .new
                .get(&cycle[0])
                .is_some_and(|position| !index.facts.contains_key(position))
        });
        let matches = cycles.iter().flatten().map(|id| index.matches.new[id]).collect();
        Self { cycles: cycles.into(), matches, unaffected: BTreeSet::new() }
    }
}

impl Analysis<'_> {
    /// Finds out, callees first, which of the functions that may be affected are the same.
    pub(crate) fn link_functions(&mut self, budget: &Budget) -> Result<(), Exhausted> {
        while let Some(cycle) = self.worklist.cycles.front().cloned() {
            let matches: Vec<_> = cycle.iter().map(|id| self.index.matches.new[id]).collect();
            if let Some(shared) = self.inherited(&cycle) {
                self.index.facts.extend(matches.iter().map(|&position| (position, shared)));
                self.worklist.unaffected.extend(matches.into_iter().filter(|_| shared.termination));
            } else {
                for (position, id) in matches.into_iter().zip(cycle) {
                    // Nothing calls the entry unless it is recursive, and it is compared anyway.
                    if id != self.symbolic.pair.entry.new || self.index.recursive.new.contains(&id)
                    {
                        self.link_function(position, budget)?;
                    }
                }
            }
            self.worklist.cycles.pop_front();
        }
        Ok(())
    }

    /// What a cycle of functions shares because its code is unchanged and its callees share it.
    fn inherited(&self, cycle: &[FunctionId]) -> Option<Shared> {
        let (pair, matches) = (self.symbolic.pair, &self.index.matches.new);
        let mut shared = Shared::EVERYTHING;
        for &id in cycle {
            (pair.functions[matches[&id]].change != Change::Modified).then_some(())?;
            for callee in
                callees(&pair.programs.new.functions[id]).filter(|callee| !cycle.contains(callee))
            {
                shared = shared.and(*self.index.facts.get(&matches[&callee])?);
            }
        }
        // If one callee diverges alone, what the other version goes on to do is not mirrored.
        shared.overflow &= shared.termination;
        shared.assumptions &= shared.overflow;
        Some(shared)
    }

    fn link_function(&mut self, position: usize, budget: &Budget) -> Result<(), Exhausted> {
        let start = focus(&self.symbolic, position)
            .and_then(|focused| Start::new(&mut self.symbolic, Rc::new(focused)).ok());
        let Some(start) = start else { return Ok(()) };
        let procedures = start.procedures(&mut self.symbolic);
        self.link_procedures(budget)?;
        let shared = self.index.shared(&self.symbolic, procedures.new);
        if shared.outcome && self.symbolic.is_context_free(procedures.new) {
            self.index.facts.insert(position, shared);
        }
        Ok(())
    }

    /// The matches of the user's functions below the entry that may be affected, callees first.
    pub(crate) fn changed_callees(&self) -> impl Iterator<Item = usize> {
        self.worklist.matches.iter().copied().filter(|&position| {
            let ids = self.symbolic.pair.functions[position].ids.both();
            let is_users = ids.is_some_and(|ids| {
                self.symbolic.pair.programs.new.functions[ids.new].origin == Origin::Source
            });
            is_users && Some(position) != self.match_of_entry()
        })
    }

    /// A comparison of a matched function on its own, unless that needs no analysis or is not possible.
    pub(crate) fn compare_function(&mut self, position: usize) -> Option<Comparison> {
        if self.worklist.unaffected.contains(&position) {
            return None;
        }
        let pair = focus(&self.symbolic, position)?;
        Comparison::new(self, Rc::new(pair)).ok()
    }

    /// Marks the functions that are unaffected, and those that have been executed.
    pub(crate) fn report_functions(&self, reports: &mut [FunctionReport]) {
        for &position in &self.worklist.unaffected {
            reports[position].status = FunctionStatus::Unaffected;
            if Some(position) != self.match_of_entry() {
                reports[position].verdict = Verdict::Equivalent;
            }
        }
        self.report_summaries(reports);
    }

    pub(crate) fn report_summaries(&self, reports: &mut [FunctionReport]) {
        for (id, procedure) in self.symbolic.procedures.iter() {
            if let (Some(summary), Code::Function(_)) = (&procedure.summary, procedure.code())
                && let Some(position) = self.index.match_of(&self.symbolic, id)
            {
                let report = &mut reports[position];
                report.analysed = true;
                let paths = match procedure.side() {
                    Side::Old => &mut report.old_paths,
                    Side::New => &mut report.new_paths,
                };
                *paths = summary.paths.max(*paths);
            }
        }
    }
}
