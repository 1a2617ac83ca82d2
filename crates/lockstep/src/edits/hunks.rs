//! The line diff of the two versions, and the finer diff within one run of changed lines.

use std::collections::BTreeSet;

use lockstep_ir::Sides;
use lockstep_report::Hunk;
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// The most changed lines of one version that are diffed. The diff is quadratic in them, so beyond
/// this all that lies between the common prefix and suffix is one hunk.
const MAX_DIFFED_LINE_COUNT: usize = 5_000;
/// A hunk with more lines than this in either version is not split.
const MAX_SPLIT_LINE_COUNT: usize = 24;
/// The share of their tokens, in percent, that two lines must have in common to be counterparts.
const MIN_SIMILARITY_PERCENT: usize = 40;

/// The maximal runs of changed lines, in order.
pub(super) fn find_hunks(lines: Sides<&[&str]>) -> Vec<Hunk> {
    let Sides { old, new } = lines;
    let prefix = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let suffixes = old[prefix..].iter().rev().zip(new[prefix..].iter().rev());
    let suffix = suffixes.take_while(|(old, new)| old == new).count();
    let ends = lines.map(|lines| lines.len() - suffix);
    if ends.old.max(ends.new) - prefix > MAX_DIFFED_LINE_COUNT {
        return vec![Hunk::from_indices(prefix..ends.old, prefix..ends.new)];
    }
    let operations = capture_diff_slices(Algorithm::Myers, old, new);
    let common_runs = operations.into_iter().filter_map(|operation| match operation {
        DiffOp::Equal { old_index, new_index, len } => Some((old_index, new_index, len)),
        _ => None,
    });
    let (mut hunks, mut start) = (Vec::new(), (0, 0));
    for (old_index, new_index, length) in common_runs.chain([(old.len(), new.len(), 0)]) {
        if start != (old_index, new_index) {
            hunks.push(Hunk::from_indices(start.0..old_index, start.1..new_index));
        }
        start = (old_index + length, new_index + length);
    }
    hunks
}

/// Splits `hunk` into pairs of similar lines and the runs between them. A pair that differs only in
/// indentation is left out.
pub(super) fn split_hunk(hunk: Hunk, lines: Sides<&[&str]>) -> Vec<Hunk> {
    let [old_range, new_range] = hunk.to_indices();
    if old_range.len().max(new_range.len()) > MAX_SPLIT_LINE_COUNT {
        return vec![hunk];
    }
    let changed = Sides { old: &lines.old[old_range.clone()], new: &lines.new[new_range.clone()] };
    let (mut parts, mut start) = (Vec::new(), (old_range.start, new_range.start));
    let add_gap = |parts: &mut Vec<Hunk>, start: (usize, usize), end: (usize, usize)| {
        parts.extend((start != end).then(|| Hunk::from_indices(start.0..end.0, start.1..end.1)));
    };
    for (old_offset, new_offset) in match_similar_lines(changed) {
        let (old, new) = (old_range.start + old_offset, new_range.start + new_offset);
        add_gap(&mut parts, start, (old, new));
        if lines.old[old].trim() != lines.new[new].trim() {
            parts.push(Hunk::from_indices(old..old + 1, new..new + 1));
        }
        start = (old + 1, new + 1);
    }
    add_gap(&mut parts, start, (old_range.end, new_range.end));
    if parts.len() < 2 { vec![hunk] } else { parts }
}

/// The distinct tokens of some lines.
pub(super) fn collect_tokens(lines: &[&str]) -> BTreeSet<String> {
    lockstep_syntax::tokens(&lines.join("\n")).into_iter().map(|token| token.text).collect()
}

/// The indices of the non-crossing pairs of lines that have the greatest total similarity.
fn match_similar_lines(lines: Sides<&[&str]>) -> Vec<(usize, usize)> {
    let Sides { old, new } =
        lines.map(|lines| lines.iter().map(|line| collect_tokens(&[line])).collect::<Vec<_>>());
    let get_similarity = |row: usize, column: usize| {
        let common_count = old[row].intersection(&new[column]).count();
        let percent = 200 * common_count / (old[row].len() + new[column].len()).max(1);
        if percent < MIN_SIMILARITY_PERCENT { 0 } else { percent }
    };
    let mut scores = vec![vec![0; new.len() + 1]; old.len() + 1];
    for row in (0..old.len()).rev() {
        for column in (0..new.len()).rev() {
            let paired = scores[row + 1][column + 1] + get_similarity(row, column);
            scores[row][column] = paired.max(scores[row + 1][column]).max(scores[row][column + 1]);
        }
    }
    let (mut pairs, mut row, mut column) = (Vec::new(), 0, 0);
    while row < old.len() && column < new.len() {
        if scores[row][column] == scores[row + 1][column] {
            row += 1;
        } else if scores[row][column] == scores[row][column + 1] {
            column += 1;
        } else {
            pairs.push((row, column));
            (row, column) = (row + 1, column + 1);
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunk_splits_at_similar_lines_and_skips_reindented_ones() {
        let old = ["f();", "x = a + b;", "y = x * 2;", "g();"];
        let new = ["f();", "if (c) {", "  x = a + b;", "  y = x * 3;", "}", "g();"];
        let lines = Sides { old: &old[..], new: &new[..] };
        assert_eq!(find_hunks(lines), [Hunk::from_indices(1..3, 1..5)]);
        let expected = [(1..1, 1..2), (2..3, 3..4), (3..3, 4..5)];
        let expected = expected.map(|(old, new)| Hunk::from_indices(old, new));
        assert_eq!(split_hunk(find_hunks(lines)[0], lines), expected);
    }
}
