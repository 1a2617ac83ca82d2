//! Tells a bug from edits that are right only together, such as the halves of a moved statement.
//!
//! Undoing one half alone changes the run on the witness, just as undoing the bug does. But only
//! undoing the bug gives the old behaviour back. The others then lose the status `cause`, which
//! withdraws a claim and adds none.

use std::collections::BTreeSet;

use lockstep_budget::Budget;
use lockstep_interpreter::{InputClassification, Witness};
use lockstep_ir::{Pair, Side};
use lockstep_lower::Prepared;
use lockstep_report::{Edit, EditStatus, Hunk, Verdict};
use lockstep_results::{AnalysisResults, Engine as _};
use lockstep_testing::Testing;

use super::REPLAY_STEPS;
use super::cause::translate_inputs;

/// What the search for a remaining difference may cost. More tells apart two causes of which each
/// mends the witness, and one only by chance.
const TESTING_STEPS: u64 = 20_000;

/// If there are several causes and undoing one alone `is_repair`, only the smallest of those remain.
pub(super) fn isolate_causes(edits: &mut [Edit], is_repair: impl Fn(&[Hunk]) -> bool) {
    let is_cause = |edit: &&Edit| edit.status == EditStatus::Cause;
    let causes = || edits.iter().filter(is_cause);
    if causes().map(|edit| edit.parts.iter().filter(is_cause).count().max(1)).sum::<usize>() < 2 {
        return;
    }
    let candidates = causes().flat_map(|edit| edit.parts.iter().filter(is_cause).chain([edit]));
    let by_size: BTreeSet<_> = candidates
        .map(|edit| {
            let mut hunks = edit.list_undone_hunks();
            hunks.sort();
            (hunks.iter().map(count_lines).sum::<u32>(), hunks)
        })
        .collect();
    let (mut repairing_hunks, mut min_size) = (Vec::new(), u32::MAX);
    for (size, hunks) in by_size {
        if size <= min_size && is_repair(&hunks) {
            min_size = size;
            repairing_hunks.extend(hunks);
        }
    }
    if repairing_hunks.is_empty() {
        return;
    }
    let is_repairing = |edit: &Edit| repairing_hunks.contains(&edit.get_hunk());
    let withdraw = |edit: &mut Edit| edit.status = EditStatus::Unknown;
    for edit in edits.iter_mut().filter(|edit| !is_repairing(edit)) {
        edit.parts.iter_mut().filter(|part| !is_repairing(part)).for_each(withdraw);
        if !edit.parts.iter().any(is_repairing) {
            withdraw(edit);
        }
    }
}

/// Whether the versions of `prepared` agree on `witness`, which is an input of `original`, and in a
/// burst of testing.
pub(super) fn passes_tests(
    prepared: &Prepared,
    (original, witness): (&Pair, &Witness),
    budget: &Budget,
) -> bool {
    let entry = &original.entry_function(Side::Old).name;
    let is_entry = |pair: &&Pair| pair.entry_function(Side::Old).name == *entry;
    let Some(pair) = prepared.pairs.iter().find(is_entry) else { return false };
    let mut results = AnalysisResults::new(pair);
    let inputs = translate_inputs(results.runner(), original, witness.inputs());
    let runs = results.runner().compare(&inputs, &budget.slice(REPLAY_STEPS));
    if runs.classification() != InputClassification::Same {
        return false;
    }
    Testing::new(pair).advance(&mut results, &budget.slice(TESTING_STEPS));
    results.verdict() != Verdict::Different
}

fn count_lines(hunk: &Hunk) -> u32 {
    hunk.old_line_count.max(hunk.new_line_count)
}
