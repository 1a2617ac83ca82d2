//! The report as a person reads it in a terminal.
//!
//! The text always carries colour codes, and the stream drops them where they are disabled.
//! Nothing is conveyed by colour alone.

mod diagnostics;
mod edits;
mod explanation;
mod grades;
mod invariants;
mod layout;
mod points;
mod stdin;
mod test_results;
mod trace;
mod witness;

use anstyle::Style;
use lockstep::{
    AssumptionKind, FunctionReport, FunctionStatus, Refinement, Regions, Report, Status, Stop,
    Verdict,
};

pub(crate) use self::diagnostics::format_diagnostics;
pub(crate) use self::explanation::format_explanation;
pub(crate) use self::grades::format_grades;
use self::layout::{Cell, DIFFERS, FAINT, Layout, SAME, UNKNOWN};
pub(crate) use self::test_results::{Outcome, TestCounts};
use crate::files::Files;
use crate::list_side_questions;

/// The rows of a list that are shown. The JSON report has them all.
const MAX_ROW_COUNT: usize = 20;

/// Everything in a report but its diagnostics.
/// The points are shown beside their source if that is given.
pub(crate) fn format_report(report: &Report, source: Option<&Files>) -> String {
    let mut layout = Layout::default();
    let style = match report.verdict {
        Verdict::Equivalent => SAME,
        Verdict::Different | Verdict::Error => DIFFERS,
        Verdict::Unknown => UNKNOWN,
    };
    layout.line(&Cell::styled(style.bold(), &report.headline));
    if let Some(files) = source {
        edits::add_edits(&mut layout, report, files);
    }
    if let Some(witness) = &report.witness {
        witness::add_witness(&mut layout, "", witness);
    }
    // Under another verdict, these would be further witnesses for the same conclusion.
    for (name, question) in list_side_questions(report) {
        if let (Verdict::Equivalent, Some(witness)) = (report.verdict, &question.witness) {
            witness::add_witness(&mut layout, &format!(" for {name}"), witness);
        }
    }
    let is_narrowed =
        report.assumptions.iter().any(|assumption| assumption.id == AssumptionKind::User);
    let title =
        if is_narrowed { "Inputs, among those that meet the assumptions" } else { "Inputs" };
    if !report.regions.restates_results {
        layout.section(title, region_rows(&report.regions));
        layout.section("Differences", difference_rows(report));
    }
    if let Some(files) = source {
        points::add_points(&mut layout, &report.points, files);
    }
    layout.section(
        "Proof",
        crate::proof::format_steps(report).iter().map(|row| vec![Cell::plain(row)]).collect(),
    );
    invariants::add_invariants(&mut layout, report);
    layout.section("Functions", function_rows(&report.functions));
    layout.section("Side questions", side_question_rows(report));
    layout.section("Notes", report.notes.iter().map(|note| vec![Cell::plain(note)]).collect());
    layout.line(&Cell::styled(FAINT, &format_footer(report)));
    layout.into_text()
}

/// The name of a file, printed above its report under `git difftool`.
pub(crate) fn format_heading(name: &str) -> String {
    let title = format!("=== {name} ===");
    format!("\n{}\n", Cell::styled(Style::new().bold(), &title).to_ansi())
}

/// A report that has nothing more to say.
pub(crate) fn format_headline(report: &Report) -> String {
    Cell::styled(FAINT, &report.headline).to_ansi() + "\n"
}

/// One row for each question that is not `same`, with its meaning, and one row for the others.
fn side_question_rows(report: &Report) -> Vec<Vec<Cell>> {
    let mut questions = list_side_questions(report).to_vec();
    // Most pairs allocate nothing.
    questions.retain(|(name, question)| *name != "allocation" || question.status != Status::Same);
    let filter_questions = |status| {
        let matching = questions.iter().filter(move |(_, question)| question.status == status);
        matching.copied()
    };
    let mut rows = Vec::new();
    for (status, style, label) in
        [(Status::Differs, DIFFERS, "differs"), (Status::Unknown, UNKNOWN, "unknown")]
    {
        rows.extend(filter_questions(status).map(|(name, question)| {
            let mut meaning = describe_side_question(name).to_owned();
            // Under `equivalent`, the witness has a section of its own.
            let witness =
                question.witness.as_ref().filter(|_| report.verdict != Verdict::Equivalent);
            if let Some(input @ [_, ..]) = witness.map(|witness| &witness.assignments[..]) {
                meaning += &format!(": with {}", input.join(", "));
            }
            vec![Cell::styled(style, label), Cell::plain(name), Cell::styled(FAINT, &meaning)]
        }));
    }
    let same_names =
        filter_questions(Status::Same).map(|(name, _)| name).collect::<Vec<_>>().join(", ");
    rows.extend(
        (!same_names.is_empty())
            .then(|| vec![Cell::styled(SAME, "same"), Cell::plain(&same_names)]),
    );
    // In every other case, refinement only repeats the verdict.
    if report.verdict == Verdict::Different && report.refinement.status == Status::Same {
        let meaning = Cell::styled(FAINT, "they differ only where the old version is undefined");
        rows.push(vec![Cell::styled(SAME, "same"), Cell::plain("refinement"), meaning]);
    }
    rows
}

fn describe_side_question(name: &str) -> &'static str {
    match name {
        "termination" => "in whether a run ends",
        "overflow" => "when a signed integer overflows",
        "aliasing" => "when pointer arguments overlap",
        "allocation" => "when an allocation fails",
        _ => "on a later call",
    }
}

/// Nothing, if the regions say no more than the verdict does.
fn region_rows(regions: &Regions) -> Vec<Vec<Cell>> {
    if regions.different == "0" && ["0", "1"].contains(&regions.same.as_str()) {
        return Vec::new();
    }
    let parts = [
        (DIFFERS, "different", &regions.different),
        (DIFFERS, "  of these, one version hangs", &regions.termination),
        (SAME, "same", &regions.same),
    ];
    let row = |(style, label, region): (Style, &str, &String)| {
        vec![Cell::styled(style, label), Cell::plain(format_region(region))]
    };
    let mut rows: Vec<_> = parts.into_iter().filter(|part| part.2 != "0").map(row).collect();
    if !regions.complete {
        rows.push(vec![Cell::styled(UNKNOWN, "unknown"), Cell::plain("all others")]);
    }
    rows
}

fn format_region(region: &str) -> &str {
    if region == "1" { "every input" } else { region }
}

fn difference_rows(report: &Report) -> Vec<Vec<Cell>> {
    if report.differences.is_empty() {
        return Vec::new();
    }
    let head = ["when", "old", "new"].map(|label| Cell::styled(FAINT, label));
    let rows = report.differences.iter().map(|difference| {
        [format_region(&difference.condition), &difference.old, &difference.new].map(Cell::plain)
    });
    let mut rows = layout::add_table_header(head, rows.collect());
    if !report.regions.lists_all_differences {
        rows.push(vec![Cell::styled(FAINT, "and perhaps more")]);
    }
    rows
}

/// The functions that the change touches. With only one, the headline has said it all.
fn function_rows(functions: &[FunctionReport]) -> Vec<Vec<Cell>> {
    if functions.len() < 2 {
        return Vec::new();
    }
    let (unchanged, mut touched): (Vec<_>, Vec<_>) =
        functions.iter().partition(|function| function.status == FunctionStatus::Unchanged);
    touched.sort_by_key(|function| match function.status {
        _ if function.is_cause => 0,
        FunctionStatus::Different => 1,
        FunctionStatus::Unaffected => 3,
        _ => 2,
    });
    let mut rows: Vec<_> =
        touched.iter().take(MAX_ROW_COUNT).map(|function| function_row(function)).collect();
    rows.extend(create_omitted_row(touched.len(), MAX_ROW_COUNT));
    let name = match unchanged[..] {
        [] => return rows,
        [only] => only.name.clone(),
        _ => format!("{} functions", unchanged.len()),
    };
    rows.push(vec![Cell::plain(&name), Cell::styled(FAINT, "unchanged")]);
    rows
}

fn function_row(function: &FunctionReport) -> Vec<Cell> {
    let name = match &function.new_name {
        Some(new_name) => format!("{} (now {new_name})", function.name),
        None => function.name.clone(),
    };
    let status = match function.status {
        _ if function.is_cause => Cell::styled(DIFFERS.bold(), "causes this difference"),
        FunctionStatus::Equivalent => Cell::styled(SAME, "equivalent"),
        FunctionStatus::Unaffected => Cell::styled(SAME, "unaffected"),
        FunctionStatus::Different => Cell::styled(DIFFERS, "different"),
        FunctionStatus::Added => Cell::plain("added"),
        FunctionStatus::Removed => Cell::plain("removed"),
        _ => Cell::styled(UNKNOWN, "unknown"),
    };
    let regions = function.regions.as_ref().filter(|regions| {
        !regions.restates_results && !["0", "1"].contains(&regions.different.as_str())
    });
    let condition = regions.map(|regions| format!("differs when {}", regions.different));
    vec![Cell::plain(&name), status, Cell::plain(&condition.unwrap_or_default())]
}

fn format_refinement(refinement: &Refinement) -> String {
    let Refinement { function, depth, .. } = refinement;
    match refinement.loop_line {
        Some(line) => format!("the loop in {function} (line {line}) to iteration {depth}"),
        None if *depth > 1 => format!("{function} to depth {depth}"),
        None => function.clone(),
    }
}

/// A row that counts what a list leaves out, if it leaves out anything.
fn create_omitted_row(total_count: usize, displayed_count: usize) -> Option<Vec<Cell>> {
    let count = total_count.checked_sub(displayed_count).filter(|&count| count > 0)?;
    Some(vec![Cell::styled(FAINT, &format!("and {count} more (see --format json)"))])
}

fn format_footer(report: &Report) -> String {
    let millis = report.stats.millis;
    let time = if millis < 1000.0 {
        format!("{millis:.1} ms")
    } else {
        format!("{:.1} s", millis / 1000.0)
    };
    match report.stats.stop {
        Some(Stop::Timeout) if report.verdict != Verdict::Unknown => {
            format!("The verdict is final. The search for more details timed out after {time}.")
        }
        Some(Stop::Timeout) => format!("Timed out after {time}; --timeout gives it longer."),
        Some(Stop::Steps) => format!("Out of steps after {time}; --steps gives it more."),
        Some(Stop::Cancelled) => format!("Stopped after {time}."),
        Some(Stop::Memory) => format!("Out of memory after {time}."),
        _ => format!("Checked in {time}."),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_full_report_is_laid_out_in_aligned_sections() {
        let full = json!({
            "verdict": "different",
            "headline": "`f` differs.",
            "witness": {
                "assignments": ["x = 4"],
                "stdin": "1 2\n",
                "old": { "summary": "returns 10", "value": "10", "line": 3, "trace": [{ "stdout": "\u{1b}[2Jé\n" }] },
                "new": { "summary": "returns 0", "line": 12, "trace": [{ "call": "g(1)" }] },
            },
            "termination": { "status": "differs", "witness": { "assignments": ["x = 2"] } },
            "allocation": { "status": "same" },
            "refinement": { "status": "same" },
            "aliasing": { "status": "same" },
            "state": { "status": "same" },
            "regions": { "different": "x == 2 || x == 4", "termination": "x == 2", "same": "x < 2" },
            "differences": [
                { "condition": "x == 4", "old": "returns 10", "new": "returns 0" },
                { "condition": "x == 2", "old": "never ends", "new": "returns 0" },
            ],
            "functions": [
                { "name": "g", "status": "unchanged" },
                { "name": "f", "status": "different",
                  "refinements": [{ "function": "g", "loop_line": 7, "depth": 5 }] },
            ],
            "notes": ["A note."],
            "stats": { "millis": 1500.0, "stop": "timeout" },
        });
        let text = format_report(&serde_json::from_value(full).unwrap(), None);
        let expected = r#"`f` differs.

Witness
  input  x = 4
  old    returns 10  line 3
  new    returns 0   line 12

Standard input
1 2
(or: printf '1 2\n' | ./program)

Output and calls
       old         new
  > 1  \u{1b}[2Jé  [call] g(1)
       ^                  ^

Inputs
  different                      x == 2 || x == 4
    of these, one version hangs  x == 2
  same                           x < 2
  unknown                        all others

Differences
  when    old         new
  x == 4  returns 10  returns 0
  x == 2  never ends  returns 0
  and perhaps more

Functions
  f  different
  g  unchanged

Side questions
  differs  termination  in whether a run ends: with x = 2
  unknown  overflow     when a signed integer overflows
  same     aliasing, state
  same     refinement   they differ only where the old version is undefined

Notes
  A note.

The verdict is final. The search for more details timed out after 1.5 s.
"#;
        assert_eq!(anstream::adapter::strip_str(&text).to_string(), expected);
    }
}
