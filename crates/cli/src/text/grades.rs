//! The grades of a class as text: each group with its witness, then the other verdicts.

use anstyle::Style;
use lockstep::{AssumptionKind, Verdict};
use lockstep_grading::{Grades, Group, Row};

use super::layout::{Cell, DIFFERS, FAINT, Layout, SAME, UNKNOWN};
use super::witness::add_labelled_witness;

/// With `is_strict`, an `equivalent` under an assumption that is not the user's has its own section.
pub(crate) fn format_grades(grades: &Grades, is_strict: bool) -> String {
    let mut layout = Layout::default();
    for (index, group) in grades.groups.iter().enumerate() {
        add_group(&mut layout, index, group);
    }
    let select = |verdict| grades.submissions.iter().filter(move |row| row.verdict == verdict);
    let has_assumption = |row: &&Row| {
        let mut assumptions = row.report.assumptions.iter();
        is_strict && assumptions.any(|assumption| assumption.id != AssumptionKind::User)
    };
    let (qualified, proved) = select(Verdict::Equivalent).partition(has_assumption);
    let ungrouped = select(Verdict::Different).filter(|row| row.group.is_none());
    add_rows(&mut layout, "Different", DIFFERS, ungrouped.collect());
    add_rows(&mut layout, "Equivalent", SAME, proved);
    add_rows(&mut layout, "Equivalent under assumptions", UNKNOWN, qualified);
    add_rows(&mut layout, "Unknown", UNKNOWN, select(Verdict::Unknown).collect());
    add_rows(&mut layout, "Error", DIFFERS, select(Verdict::Error).collect());

    let [equivalent, different, unknown, errors] =
        [Verdict::Equivalent, Verdict::Different, Verdict::Unknown, Verdict::Error]
            .map(|verdict| select(verdict).count());
    let summary = format!(
        "{}: {equivalent} equivalent, {different} different in {}, {unknown} unknown, {}.",
        format_count(grades.submissions.len(), "submission"),
        format_count(grades.groups.len(), "group"),
        format_count(errors, "error"),
    );
    layout.line(&Cell::styled(Style::new().bold(), &summary));
    layout.into_text()
}

fn add_group(layout: &mut Layout, index: usize, group: &Group) {
    let count = format_count(group.paths.len(), "submission");
    let label = if group.whitespace_only { ", only white space differs" } else { "" };
    layout.line(&Cell::styled(DIFFERS.bold(), &format!("=== Group {index}: {count}{label} ===")));
    add_labelled_witness(layout, "", &group.witness, ["reference", "submission"]);
    let create_row = |(index, path): (usize, &String)| {
        let is_marked = index == 0 && group.paths.len() > 1;
        vec![
            Cell::plain(path),
            Cell::styled(FAINT, if is_marked { "(representative)" } else { "" }),
        ]
    };
    layout.section("Submissions", group.paths.iter().enumerate().map(create_row).collect());
}

/// The paths of `rows` under each distinct headline, so that a caveat is stated once.
fn add_rows(layout: &mut Layout, title: &str, style: Style, mut rows: Vec<&Row>) {
    if rows.is_empty() {
        return;
    }
    let count = format_count(rows.len(), "submission");
    layout.line(&Cell::styled(style.bold(), &format!("=== {title}: {count} ===")));
    rows.sort_by_key(|row| &row.report.headline);
    for rows in rows.chunk_by(|one, other| one.report.headline == other.report.headline) {
        let paths = rows.iter().map(|row| vec![Cell::plain(&row.path)]);
        layout.section(&rows[0].report.headline, paths.collect());
    }
}

fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
