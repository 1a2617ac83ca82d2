//! What the page says about the edits of a report, and about the functions that hold them.

use lockstep_report::{Edit, EditStatus, FunctionReport, FunctionStatus, Hunk, Report, Verdict};

use crate::model::messages::{StatusStyle, count, function_status};
use crate::model::{CheckInput, Side};

/// The edits to draw: each whole, or its parts where those say more. None unless the versions may differ.
pub fn list_edits(report: &Report) -> impl Iterator<Item = &Edit> {
    let edits = report.edits.iter().filter(|_| report.verdict != Verdict::Equivalent);
    edits.flat_map(Edit::narrow_to_parts)
}

/// The first line of `edit` in the version `side`, and the number of its lines there.
pub fn get_lines(edit: &Edit, side: Side) -> (u32, u32) {
    match side {
        Side::Old => (edit.old_line, edit.old_line_count),
        Side::New => (edit.new_line, edit.new_line_count),
    }
}

/// Where `edit` is, in words.
pub fn describe_lines(edit: &Edit) -> String {
    let (version, (line, line_count)) = match edit.new_line_count {
        0 => ("Removed old", get_lines(edit, Side::Old)),
        _ => ("New", get_lines(edit, Side::New)),
    };
    match line_count {
        0 | 1 => format!("{version} line {line}"),
        _ => format!("{version} lines {line} to {}", line + line_count - 1),
    }
}

/// A sentence on the edits that are not causes, if there are any.
pub fn summarize_other_edits(report: &Report) -> Option<String> {
    let count_edits =
        |status| list_edits(report).filter(|edit| edit.status == status).count() as u32;
    let noun = if count_edits(EditStatus::Cause) > 0 { "other edit" } else { "edit" };
    let get_verb = |edit_count| if edit_count == 1 { "is" } else { "are" };
    Some(match (count_edits(EditStatus::Harmless), count_edits(EditStatus::Unknown)) {
        (0, 0) => return None,
        (harmless, 0) => {
            format!("{} {} proved harmless.", count(harmless, noun), get_verb(harmless))
        }
        (0, unknown) => format!("{} {} not decided.", count(unknown, noun), get_verb(unknown)),
        (harmless, unknown) => format!(
            "{} {} proved harmless, and {unknown} {} not decided.",
            count(harmless, noun),
            get_verb(harmless),
            get_verb(unknown)
        ),
    })
}

/// `input` with `edit` undone in its new version, together with what must be undone with it.
pub fn undo_edit(input: &CheckInput, edit: &Edit) -> Option<CheckInput> {
    let new = Hunk::undo_all(&edit.list_undone_hunks(), &input.old, &input.new)?;
    Some(CheckInput { new, ..input.clone() })
}

/// A function's style, label and meaning. Only a cause and the entry are drawn as a difference.
pub fn describe_function(
    function: &FunctionReport,
    report: &Report,
) -> (StatusStyle, &'static str, &'static str) {
    match function.status {
        _ if function.is_cause && function.name != report.entry => {
            (StatusStyle::Differs, "Cause", "An edit in it causes the difference on the witness.")
        }
        FunctionStatus::Different if function.name != report.entry => (
            StatusStyle::Unknown,
            "Can differ",
            "It differs on some arguments, which its callers may never pass.",
        ),
        status => function_status(status),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    #[test]
    fn narrow_cause_is_located_summarized_and_undone() {
        let create_edit = |line, status| json!({"old_line": line, "new_line": line, "old_line_count": 1, "new_line_count": 1, "status": status});
        let parts = [create_edit(1, "harmless"), create_edit(2, "cause")];
        let report: Report =
            sample(json!({"verdict": "different", "edits": [{"status": "cause", "parts": parts}]}));
        let cause = list_edits(&report).last().unwrap();
        assert_eq!(describe_lines(cause), "New line 2");
        assert_eq!(summarize_other_edits(&report).unwrap(), "1 other edit is proved harmless.");
        let input =
            CheckInput { old: "a\nb\n".into(), new: "A\nB\n".into(), ..CheckInput::default() };
        assert_eq!(undo_edit(&input, cause).unwrap().new, "A\nb\n");
    }
}
