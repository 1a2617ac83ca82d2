//! The changed lines, each with what undoing it shows.

use lockstep::{Edit, EditStatus, Hunk, Report};

use super::layout::{Cell, DIFFERS, FAINT, Layout, SAME, UNKNOWN};
use super::{MAX_ROW_COUNT, create_omitted_row};
use crate::files::Files;

/// The lines of one version that are quoted for a cause, and for any other edit.
const MAX_CAUSE_LINE_COUNT: usize = 8;
const MAX_OTHER_LINE_COUNT: usize = 2;
/// A longer line of source is cut short.
const MAX_SOURCE_COLUMNS: usize = 100;

/// Adds the edits as a diff, with the causes first.
pub(super) fn add_edits(layout: &mut Layout, report: &Report, files: &Files) {
    let lines = [&files.old, &files.new].map(|file| Hunk::split_lines(&file.text));
    let mut edits: Vec<_> = report.edits.iter().flat_map(Edit::narrow_to_parts).collect();
    edits.sort_by_key(|edit| edit.status != EditStatus::Cause);
    let mut rows = Vec::new();
    for (index, edit) in edits.iter().enumerate().take(MAX_ROW_COUNT) {
        rows.extend(format_edit(edit, &lines));
        let is_last_cause = edit.status == EditStatus::Cause
            && edits.get(index + 1).is_none_or(|next| next.status != EditStatus::Cause);
        if let Some(repair) = report.repair.as_ref().filter(|_| is_last_cause) {
            rows.push(vec![Cell::plain(""), Cell::styled(SAME.bold(), &repair.sentence)]);
        }
    }
    rows.extend(create_omitted_row(edits.len(), MAX_ROW_COUNT));
    layout.section("Edits, each undone alone in the new version", rows);
}

fn format_edit(edit: &Edit, lines: &[Vec<&str>; 2]) -> Vec<Vec<Cell>> {
    let (label, style, max_line_count) = match edit.status {
        EditStatus::Cause => (Cell::styled(DIFFERS.bold(), "CAUSE"), DIFFERS, MAX_CAUSE_LINE_COUNT),
        EditStatus::Harmless => (Cell::styled(SAME, "harmless"), FAINT, MAX_OTHER_LINE_COUNT),
        EditStatus::Unknown => (Cell::styled(UNKNOWN, "unknown"), FAINT, MAX_OTHER_LINE_COUNT),
    };
    let mut texts = Vec::new();
    for ((sign, range), lines) in
        ['-', '+'].into_iter().zip(edit.get_hunk().to_indices()).zip(lines)
    {
        for index in range.clone().take(max_line_count) {
            let source =
                super::points::format_source_line(index as u32 + 1, lines, MAX_SOURCE_COLUMNS);
            texts.push(format!("{sign}{source}"));
        }
        if range.len() > max_line_count {
            texts.push(format!("{sign}    … to line {}", range.end));
        }
    }
    texts.extend(edit.describe_conditions());
    let mut label = Some(label);
    let to_row = |text: &String| {
        vec![label.take().unwrap_or_else(|| Cell::plain("")), Cell::styled(style, text)]
    };
    texts.iter().map(to_row).collect()
}
