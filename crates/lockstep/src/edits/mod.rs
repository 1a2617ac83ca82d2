//! Which changed lines are to blame: each is undone alone, and that variant is compared with the
//! new version.
//!
//! A cause needs only a run on the witness, so causes come first. Proofs that the other edits are
//! harmless follow, as far as the budget goes.

mod cause;
mod equivalence;
mod hunks;
mod isolation;
mod variants;

use std::collections::BTreeMap;

use lockstep_budget::Budget;
use lockstep_ir::{Origin, Pair, Side, Sides};
use lockstep_lower::Prepared;
use lockstep_report::{
    Assumption, AssumptionKind, Edit, EditStatus, FunctionReport, FunctionStatus, Hunk, Options,
    Repair, Report, Verdict,
};
use lockstep_results::{AnalysisResults, Engine as _, Property};
use lockstep_testing::Testing;

use self::equivalence::{list_extra_assumptions, prove_equivalence};
use self::variants::Variants;
pub(crate) use self::variants::estimate_lowering_steps;
use crate::entry::Entry;
use crate::phrases::enumerate;

/// What one run of a variant on the witness may cost.
const REPLAY_STEPS: u64 = 400_000;
/// What the search for arguments on which one helper differs may cost.
const HELPER_TESTING_STEPS: u64 = 60_000;
/// The most callers of a cause that get that search too.
const MAX_TESTED_CALLER_COUNT: usize = 4;
/// What one proof may cost. More decides harder edits, and prolongs each that stays `unknown`.
const PROOF_STEPS: u64 = 1_500_000;
/// What all proofs may cost: about half a second's work.
const TOTAL_PROOF_STEPS: u64 = 12_000_000;
/// The side questions that a harmless edit must leave the same.
const REQUIRED_PROPERTIES: [Property; 3] =
    [Property::Termination, Property::Aliasing, Property::State];

/// The edits of a pair, with what is known about them so far.
pub(crate) struct Blame<'a> {
    pub(crate) edits: Vec<Edit>,
    variants: Variants<'a>,
    /// The user's options, under which the old version is compared with a variant.
    options: Options,
    /// The hunk of each edit.
    hunks: Vec<Hunk>,
    /// The hunks of every edit's parts, with an edit that has none as its own part.
    part_hunks: Vec<Hunk>,
    /// The assumptions of the proof for each group of undone hunks, or `None` if it has failed.
    proofs: BTreeMap<Vec<Hunk>, Option<Vec<Assumption>>>,
}

impl<'a> Blame<'a> {
    /// Diffs `texts`, of which `pair` is one entry. Every status starts as `unknown`.
    pub(crate) fn new(texts: Sides<&'a str>, options: &Options, pair: &Pair) -> Self {
        let variants = Variants::new(texts, options, pair);
        let lines = variants.lines.as_ref().map(Vec::as_slice);
        let hunks = hunks::find_hunks(lines);
        let (mut edits, mut part_hunks) = (Vec::new(), Vec::new());
        for &hunk in &hunks {
            let (edit, parts) =
                (edits.push_mut(Edit::from_hunk(hunk)), hunks::split_hunk(hunk, lines));
            edit.parts
                .extend(parts.iter().filter(|&&part| part != hunk).copied().map(Edit::from_hunk));
            part_hunks.extend(parts);
        }
        let mut options = options.clone();
        options.matches.clear();
        Self { edits, variants, options, hunks, part_hunks, proofs: BTreeMap::new() }
    }

    /// Finds the causes of the difference that `entry` has a witness of, and marks their functions.
    pub(crate) fn find_causes(&mut self, entry: &mut Entry<'_>, budget: &Budget) {
        let Some(witness) = entry.results.witness() else { return };
        let Self { edits, variants, hunks, part_hunks, .. } = self;
        let mut classify = |edit: &mut Edit, all: &[Hunk]| {
            let Some(group) = find_undone_hunks(edit, all, variants, budget) else { return };
            let budget = budget.slice(REPLAY_STEPS);
            // Undoing everything gives the old version, which is what the witness is about.
            let is_cause = group == *hunks
                || variants.get_variant(&group, &budget).is_some_and(|variant| {
                    cause::differs_on_witness(variants, &variant, (entry.pair, witness), &budget)
                });
            if is_cause {
                edit.status = EditStatus::Cause;
            }
        };
        edits.iter_mut().for_each(|edit| classify(edit, hunks));
        for edit in edits.iter_mut().filter(|edit| edit.status == EditStatus::Cause) {
            edit.parts.iter_mut().for_each(|part| classify(part, part_hunks));
        }
        let mut edits = std::mem::take(edits);
        isolation::isolate_causes(&mut edits, |hunks| {
            let repaired = self.lower_repaired(hunks, budget);
            repaired.is_some_and(|(_, prepared)| {
                isolation::passes_tests(&prepared, (entry.pair, witness), budget)
            })
        });
        self.edits = edits;
        self.mark_functions(entry, budget);
    }

    /// Proves the remaining edits harmless and the causes sufficient, and writes both to `report`.
    pub(crate) fn prove_remaining(mut self, report: &mut Report, budget: &Budget) {
        let budget = &budget.slice(TOTAL_PROOF_STEPS);
        let mut edits = std::mem::take(&mut self.edits);
        let (hunks, part_hunks) = (self.hunks.clone(), self.part_hunks.clone());
        edits.iter_mut().for_each(|edit| self.prove_harmless(edit, &hunks, report, budget));
        for edit in &mut edits {
            match edit.status {
                EditStatus::Harmless => edit.parts.clear(),
                _ => edit.parts.iter_mut().for_each(|part| {
                    self.prove_harmless(part, &part_hunks, report, budget);
                }),
            }
        }
        report.repair = self.prove_repair(&edits, budget);
        report.edits = edits;
    }

    fn prove_harmless(&mut self, edit: &mut Edit, all: &[Hunk], report: &Report, budget: &Budget) {
        if edit.status == EditStatus::Cause {
            return;
        }
        let Some(group) = find_undone_hunks(edit, all, &mut self.variants, budget) else { return };
        let (variants, is_old_version) = (&mut self.variants, group == self.hunks);
        let assumptions = self.proofs.entry(group).or_insert_with_key(|group| {
            if is_old_version {
                return (report.verdict == Verdict::Equivalent).then(Vec::new);
            }
            let variant = variants.get_variant(group, budget)?;
            let texts = Sides { old: &*variant.text, new: variants.texts.new };
            let (options, budget) = (&variants.options, budget.slice(PROOF_STEPS));
            prove_equivalence(texts, &variant.prepared, options, &REQUIRED_PROPERTIES, &budget)
        });
        if let Some(assumptions) = assumptions {
            edit.assumptions = list_extra_assumptions(assumptions, &report.assumptions);
            if edit.assumptions.is_empty() {
                edit.status = EditStatus::Harmless;
            }
        }
    }

    /// The claim must hold of the causes both as whole edits and as the parts that views show.
    fn prove_repair(&self, edits: &[Edit], budget: &Budget) -> Option<Repair> {
        let causes = list_causes(edits.iter());
        let narrow_causes = list_causes(edits.iter().flat_map(Edit::narrow_to_parts));
        let mut groups = Vec::from([&causes, &narrow_causes].map(|causes| {
            let hunks = causes.iter().flat_map(|cause| cause.list_undone_hunks());
            hunks.collect::<std::collections::BTreeSet<_>>()
        }));
        groups.dedup();
        let (old, mut kinds) = (self.variants.texts.old, Vec::new());
        for group in groups {
            let (repaired, prepared) = self.lower_repaired(&Vec::from_iter(group), budget)?;
            let (texts, budget) = (Sides { old, new: &*repaired }, budget.slice(PROOF_STEPS));
            let assumptions =
                prove_equivalence(texts, &prepared, &self.options, &Property::ALL, &budget)?;
            kinds.extend(assumptions.iter().map(|assumption| assumption.id));
        }
        kinds.sort();
        kinds.dedup();
        let mut repair = Repair::default();
        repair.sentence = describe_repair(narrow_causes.len(), &kinds);
        repair.assumptions = kinds;
        Some(repair)
    }

    /// The new version with the sorted `hunks` undone, and its lowering against the old version.
    fn lower_repaired(&self, hunks: &[Hunk], budget: &Budget) -> Option<(String, Prepared)> {
        if hunks.is_empty() || !self.variants.consume_lowering_steps(budget) {
            return None;
        }
        let Sides { old, new } = self.variants.texts;
        let repaired = Hunk::undo_all(hunks, old, new)?;
        let prepared = crate::prepare_within(old, &repaired, &self.options, &[], budget).ok()?;
        Some((repaired, prepared))
    }

    /// Marks each function that holds a cause, and looks for arguments on which it or a caller differs.
    fn mark_functions(&self, entry: &mut Entry<'_>, budget: &Budget) {
        let causes = list_causes(self.edits.iter().flat_map(Edit::narrow_to_parts));
        let pair = entry.pair;
        for (index, function) in entry.results.functions.iter_mut().enumerate() {
            // The status of a cause that spans several functions says nothing about any one of them.
            function.is_cause = causes.iter().any(|cause| {
                cause
                    .list_undone_hunks()
                    .into_iter()
                    .all(|hunk| lies_in_function(hunk, pair, index))
            });
        }
        let functions = &mut entry.results.functions;
        for index in list_affected_functions(functions) {
            let function = &mut functions[index];
            if pair.functions[index].ids.old != Some(pair.entry.old)
                && function.status == FunctionStatus::Unknown
                && let Some(helper) = lockstep_summaries::callee_pair(pair, index)
            {
                let mut results = AnalysisResults::new(&helper);
                Testing::new(&helper).advance(&mut results, &budget.slice(HELPER_TESTING_STEPS));
                if results.verdict() == Verdict::Different {
                    (function.verdict, function.status) =
                        (Verdict::Different, FunctionStatus::Different);
                }
            }
        }
    }
}

/// The indices of the `functions` that hold a cause, and then those of their nearest callers.
fn list_affected_functions(functions: &[FunctionReport]) -> Vec<usize> {
    let mut indices: Vec<_> =
        (0..functions.len()).filter(|&index| functions[index].is_cause).collect();
    let (max_count, mut position) = (indices.len() + MAX_TESTED_CALLER_COUNT, 0);
    while let Some(&callee) = indices.get(position) {
        for (index, caller) in functions.iter().enumerate() {
            if indices.len() < max_count
                && !indices.contains(&index)
                && caller.calls.contains(&functions[callee].name)
            {
                indices.push(index);
            }
        }
        position += 1;
    }
    indices
}

/// Whether a function other than the entry has changed, so that a headline should say which is the cause.
pub(crate) fn has_changed_helper(pair: &Pair) -> bool {
    pair.functions.iter().any(|matched| {
        matched.change == lockstep_ir::Change::Modified
            && matched.ids.both().is_some_and(|ids| {
                ids != pair.entry && pair.programs.old.functions[ids.old].origin == Origin::Source
            })
    })
}

/// The sorted hunks of `all` that are undone for `edit`, which it records.
fn find_undone_hunks(
    edit: &mut Edit,
    all: &[Hunk],
    variants: &mut Variants<'_>,
    budget: &Budget,
) -> Option<Vec<Hunk>> {
    let hunk = edit.get_hunk();
    let group = if all == [hunk] { vec![hunk] } else { variants.find_group(hunk, all, budget)? };
    edit.undone_with = group.iter().copied().filter(|&other| other != hunk).collect();
    Some(group)
}

fn list_causes<'e>(edits: impl Iterator<Item = &'e Edit>) -> Vec<&'e Edit> {
    edits.filter(|edit| edit.status == EditStatus::Cause).collect()
}

/// Whether all lines of `hunk` lie in the function at `index` of the pair's functions.
fn lies_in_function(hunk: Hunk, pair: &Pair, index: usize) -> bool {
    Side::BOTH.into_iter().zip(hunk.to_indices()).all(|(side, range)| {
        range.is_empty()
            || pair.functions[index].ids[side].is_some_and(|id| {
                let function = &pair.programs[side].functions[id];
                function.origin == Origin::Source
                    && function.location.line as usize <= range.start + 1
                    && range.end <= function.location.end_line as usize
            })
    })
}

fn describe_repair(cause_count: usize, kinds: &[AssumptionKind]) -> String {
    let causes = if cause_count == 1 { "this cause" } else { "these causes" };
    let topics: Vec<_> = kinds.iter().map(|&kind| get_topic(kind).to_owned()).collect();
    let caveat = match kinds {
        [] => String::new(),
        [AssumptionKind::Overflow] => " (overflow aside)".into(),
        [_] => format!(", under an assumption about {}", topics[0]),
        _ => format!(", under assumptions about {}", enumerate(&topics)),
    };
    format!("Undoing just {causes} is proved to make the versions equivalent{caveat}.")
}

/// What an assumption is about, as a noun phrase.
fn get_topic(kind: AssumptionKind) -> &'static str {
    match kind {
        AssumptionKind::State => "later calls",
        AssumptionKind::Undefined => "undefined behaviour",
        AssumptionKind::Aliasing => "overlapping pointers",
        AssumptionKind::Allocation => "failed allocations",
        AssumptionKind::Globals => "the initial values of globals",
        AssumptionKind::Arrays => "the bounds of array parameters",
        AssumptionKind::Errno => "`errno`",
        AssumptionKind::Types => "changed types",
        AssumptionKind::Order => "the order of evaluation",
        AssumptionKind::Headers => "missing headers",
        AssumptionKind::User => "the inputs",
        _ => kind.get_id(),
    }
}
