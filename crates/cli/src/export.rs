//! `--emit-test`: a report's witness as a C test.

use std::path::Path;

use lockstep::{Options, Report, Severity, Source, Verdict};

use crate::files::Files;
use crate::output::{OutputWriter, format_write_error};
use crate::{create_unlocated_error, list_side_questions};

/// Writes the test of the verdict's witness, or else of a side question's. With neither, it adds a
/// warning to `report`.
pub(crate) fn emit_test(
    path: &Path,
    files: &Files,
    options: &Options,
    report: &mut Report,
    writer: &OutputWriter,
) -> Result<(), String> {
    let side_witnesses = list_side_questions(report)
        .into_iter()
        .filter(|&(name, _)| name != "allocation")
        .filter_map(|(_, question)| Some((question.witness.as_ref()?, question.entry.as_ref())));
    let first = report.witness.iter().map(|witness| (witness, None)).chain(side_witnesses).next();
    let Some((witness, entry)) = first else {
        if report.verdict != Verdict::Error {
            let name = path.display();
            let reason = match report.allocation.witness {
                Some(_) => "a C test cannot make an allocation fail",
                None => "no input is known on which the versions differ",
            };
            let message = format!("`{name}` was not written: {reason}");
            let mut warning = create_unlocated_error(Source::Options, message);
            warning.severity = Severity::Warning;
            report.diagnostics.push(warning);
        }
        return Ok(());
    };
    let mut options = options.clone();
    if report.scope.as_ref().is_some_and(|scope| scope.entries.len() > 1) {
        options.entry = Some(entry.unwrap_or(&report.entry).clone());
    }
    let input = witness.assignments.join(", ");
    let test =
        lockstep::c_test(&files.old.text, &files.new.text, &options, &input).map_err(|errors| {
            format_write_error(path, errors.into_iter().next().unwrap_or_default().message)
        })?;
    writer.write(path, test)
}
