//! Measures blame: how often one injected bug, among harmless edits, is the only `cause`.
//!
//! The harmless edits are the generator's rewrites, in a pair that no sample tells apart. The bug
//! replaces one operator in a line that they leave alone, and some sample must notice it.

use std::fmt;

use lockstep::{Edit, EditStatus, Engine, Hunk, Report};
use lockstep_share::markdown;

use super::edits::check_equivalent;
use crate::choices::Choices;
use crate::generate::Case;

/// A pair needs this many changed lines beside the bug.
const MIN_HARMLESS_LINE_COUNT: usize = 3;
/// The lines of one pair in which a bug is tried.
const MAX_ATTEMPT_COUNT: usize = 4;
const STEPS: u64 = 2_000_000;
/// Each operator, and the mistake that replaces it.
const BUGS: [(&str, &str); 8] = [
    (" < ", " <= "),
    (" > ", " >= "),
    (" <= ", " < "),
    (" >= ", " > "),
    (" == ", " != "),
    (" + ", " - "),
    (" += ", " -= "),
    (" && ", " || "),
];

/// What came of a measurement.
#[derive(Default)]
pub(crate) struct BlameStatistics {
    pair_count: u64,
    /// The pairs in which the bug is a cause.
    found_count: u64,
    /// Those in which nothing else is, not even another line of its edit.
    exact_count: u64,
    other_edit_count: usize,
    harmless_count: usize,
}

/// Checks the first `pair_count` suitable pairs from `first_seed` on, and prints each in which the
/// bug's line is not the only cause.
pub(crate) fn measure_blame(first_seed: u64, pair_count: u64) -> BlameStatistics {
    let mut statistics = BlameStatistics::default();
    let cases = (first_seed..).filter_map(|seed| Some((seed, generate_buggy_case(seed)?)));
    for (seed, (case, line)) in cases.take(pair_count as usize) {
        let report = lockstep::check(&case.sources.old, &case.sources.new, &case.options);
        let has_bug = |edit: &&Edit| edit.get_hunk().to_indices()[1].contains(&line);
        let (bugs, others): (Vec<_>, Vec<_>) =
            report.edits.iter().flat_map(Edit::narrow_to_parts).partition(has_bug);
        let count_others = |status| others.iter().filter(|edit| edit.status == status).count();
        let bug = bugs.iter().find(|edit| edit.status == EditStatus::Cause);
        statistics.pair_count += 1;
        statistics.found_count += u64::from(bug.is_some());
        if bug.is_some_and(|edit| edit.new_line_count == 1) && count_others(EditStatus::Cause) == 0
        {
            statistics.exact_count += 1;
        } else {
            print_miss(seed, &case, line, &report);
        }
        statistics.other_edit_count += others.len();
        statistics.harmless_count += count_others(EditStatus::Harmless);
    }
    statistics
}

fn print_miss(seed: u64, case: &Case, bug_index: usize, report: &Report) {
    let edits = report.edits.iter().flat_map(Edit::narrow_to_parts);
    let causes = edits.filter(|edit| edit.status == EditStatus::Cause);
    let ranges: Vec<_> =
        causes.map(|edit| edit.new_line..edit.new_line + edit.new_line_count).collect();
    let block = markdown::block(&case.sources.old, &case.sources.new, &case.options);
    println!(
        "## Seed {seed}: the bug is on new line {}, and the causes are {ranges:?}\n\n{}\n\n{block}",
        bug_index + 1,
        report.headline
    );
}

/// The pair of `seed` with a bug in the new version, and the index of the bug's line.
fn generate_buggy_case(seed: u64) -> Option<(Case, usize)> {
    let mut case = Case::new(&mut Choices::from_seed(seed), &[Engine::Auto]);
    (case.options.points, case.options.steps) = (true, Some(STEPS));
    let (old, new) = (case.sources.old.clone(), case.sources.new.clone());
    let [old_lines, new_lines] = [&old, &new].map(|text| Hunk::split_lines(text));
    let (mut unchanged, changed): (Vec<_>, Vec<_>) =
        (0..new_lines.len()).partition(|&index| old_lines.contains(&new_lines[index]));
    if changed.len() < MIN_HARMLESS_LINE_COUNT
        || check_equivalent(&case, case.texts(), &[]).is_err()
    {
        return None;
    }
    fastrand::Rng::with_seed(seed).shuffle(&mut unchanged);
    let candidates = unchanged.into_iter().filter_map(|index| {
        let (operator, mistake) =
            BUGS.iter().find(|(operator, _)| new_lines[index].contains(operator))?;
        Some((index, new_lines[index].replacen(operator, mistake, 1)))
    });
    for (index, line) in candidates.take(MAX_ATTEMPT_COUNT) {
        case.sources.new =
            [&new_lines[..index], &[&line], &new_lines[index + 1..], &[""]].concat().join("\n");
        if check_equivalent(&case, case.texts(), &[])
            .is_err_and(|failure| failure.category == "Outcome")
        {
            return Some((case, index));
        }
    }
    None
}

impl fmt::Display for BlameStatistics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pair_count, found_count, exact_count, other_edit_count, harmless_count } = self;
        write!(
            formatter,
            "of {pair_count} pairs, the bug is a cause in {found_count}, and its line is the only cause \
             in {exact_count}; {harmless_count} of the {other_edit_count} other edits are proved harmless"
        )
    }
}
