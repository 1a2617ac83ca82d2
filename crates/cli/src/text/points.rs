//! The source of both versions side by side, with what is known at each point.

use lockstep::{Alone, Hunk, Point, PointKind, PointVariable, Status};

use super::layout::{Cell, DIFFERS, FAINT, Layout, SAME, UNKNOWN};
use crate::files::Files;

/// A longer line of source is cut short.
const MAX_SOURCE_COLUMNS: usize = 40;

/// Adds a table for each function. A point describes the moment before its statements run.
pub(super) fn add_points(layout: &mut Layout, points: &[Point], files: &Files) {
    if points.is_empty() {
        let reason = "No points: the check was stopped before they were computed.";
        layout.line(&Cell::styled(FAINT, reason));
    }
    let [old, new] = [&files.old, &files.new].map(|file| Hunk::split_lines(&file.text));
    for points in points.chunk_by(|a, b| a.function == b.function) {
        let mut rows = Vec::new();
        for (index, point) in points.iter().enumerate() {
            // A `for` has several statements on its line, and the point at its head says most.
            let is_loop_here = |other: &Point| {
                other.kind == PointKind::Loop
                    && (other.old_line, other.new_line) == (point.old_line, point.new_line)
            };
            let is_repeat = point.kind != PointKind::Loop && points.iter().any(is_loop_here)
                || index > 0 && is_same_row(&points[index - 1], point);
            if is_repeat && !point.starts_difference {
                continue;
            }
            let old = (point.kind != PointKind::Added).then_some((point.old_line, &old));
            let new = (point.kind != PointKind::Removed).then_some((point.new_line, &new));
            let mut locations = [old, new].map(|location| {
                location.map_or(String::new(), |(line, text)| {
                    format_source_line(line, text, MAX_SOURCE_COLUMNS)
                })
            });
            for annotation in get_annotations(point) {
                rows.push(
                    std::mem::take(&mut locations)
                        .iter()
                        .map(|excerpt| Cell::plain(excerpt))
                        .chain([annotation])
                        .collect(),
                );
            }
        }
        layout.section(&format!("Points in {}, before each line runs", points[0].function), rows);
    }
}

/// Whether two points, which may be at different statements of one line, would be printed alike.
fn is_same_row(first: &Point, second: &Point) -> bool {
    (first.old_line, first.new_line, first.kind) == (second.old_line, second.new_line, second.kind)
        && (&first.variables, &first.old_alone, &first.new_alone)
            == (&second.variables, &second.old_alone, &second.new_alone)
}

/// The number of `line` and its text, cut short at `max_columns`.
pub(super) fn format_source_line(line: u32, lines: &[&str], max_columns: usize) -> String {
    let text = lines.get((line as usize).wrapping_sub(1)).map_or("", |text| text.trim());
    let mut display_text: String = text.replace('\t', " ").chars().take(max_columns).collect();
    if text.chars().count() > max_columns {
        display_text.pop();
        display_text.push('…');
    }
    format!("{line:>3} {display_text}")
}

/// At least one annotation on a point.
fn get_annotations(point: &Point) -> Vec<Cell> {
    let (same, others): (Vec<_>, Vec<_>) =
        point.variables.iter().partition(|variable| variable.status == Status::Same);
    let start = Cell::styled(DIFFERS.bold(), "THE DIFFERENCE STARTS IN THIS LINE");
    let mut annotations = Vec::from_iter(point.starts_difference.then_some(start));
    annotations.extend(others.into_iter().map(format_difference));
    if !same.is_empty() {
        let names: Vec<_> = same.iter().map(|variable| format_name(variable)).collect();
        let names =
            if names.len() > 8 { format!("{} variables", names.len()) } else { names.join(", ") };
        annotations.push(Cell::styled(SAME, &format!("same: {names}")));
    }
    annotations.extend(point.old_alone.iter().map(|step| format_unmatched("old", step)));
    annotations.extend(point.new_alone.iter().map(|step| format_unmatched("new", step)));
    if annotations.is_empty() {
        annotations.push(Cell::plain(""));
    }
    annotations
}

fn format_difference(variable: &PointVariable) -> Cell {
    let (style, verb) = match variable.status {
        Status::Differs => (DIFFERS, "differs"),
        _ => (UNKNOWN, "may differ"),
    };
    let seen = variable.seen.iter().map(|[old, new]| format!("seen as {old} and {new}"));
    let details: Vec<_> = variable.relation.iter().cloned().chain(seen).collect();
    let details =
        if details.is_empty() { String::new() } else { format!(" ({})", details.join("; ")) };
    Cell::styled(style, &format!("{verb}: {}{details}", format_name(variable)))
}

fn format_name(variable: &PointVariable) -> String {
    match &variable.new_name {
        Some(new_name) => format!("{} (now {new_name})", variable.name),
        None => variable.name.clone(),
    }
}

fn format_unmatched(version: &str, step: &Alone) -> Cell {
    let verb = if step.is_confirmed { "gets" } else { "may get" };
    let when =
        if step.condition == "1" { String::new() } else { format!(", only if {}", step.condition) };
    Cell::styled(UNKNOWN, &format!("{version} {verb} here alone{when}"))
}
