//! The error that stands in for a check while the code has a marker for lines that a diff omits.
//!
//! The page decides this itself, since a marker can lie in a comment or in a skipped conditional,
//! where the preprocessor would not report it.

use lockstep_patch::gaps::{find_gaps, has_partial_function};
use lockstep_report::{Diagnostic, Report, Source, Verdict};

use super::CheckInput;

/// An error report with a diagnostic at each marker, if `input` has any.
pub(super) fn report_omitted_lines(input: &CheckInput) -> Option<Report> {
    let mut report = Report::default();
    for (file, text) in [(Source::Old, &input.old), (Source::New, &input.new)] {
        for (line, gap) in find_gaps(text) {
            let mut diagnostic = Diagnostic::default();
            diagnostic.file = file;
            (diagnostic.line, diagnostic.column) = (line, 1);
            (diagnostic.end_line, diagnostic.end_column) = (line, u32::MAX);
            diagnostic.message = format!("the diff omits {gap}");
            report.diagnostics.push(diagnostic);
        }
    }
    report.diagnostics.first()?;
    report.verdict = Verdict::Error;
    report.headline = match shows_partial_function(input) {
        true => "This diff shows only part of a function, so there is no verdict: the lines that it omits could change the result.",
        false => "This diff omits lines of the file, so there is no verdict: they could define a macro, a variable or a function that changes the result.",
    }
    .into();
    Some(report)
}

/// Whether either version has a marker.
pub fn has_omitted_lines(input: &CheckInput) -> bool {
    [&input.old, &input.new].iter().any(|text| !find_gaps(text).is_empty())
}

/// Whether a hunk of either version starts or ends in the middle of a function.
pub fn shows_partial_function(input: &CheckInput) -> bool {
    has_partial_function(&input.old) || has_partial_function(&input.new)
}
