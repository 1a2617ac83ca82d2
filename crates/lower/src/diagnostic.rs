//! Errors in the user's text.
//!
//! An error invalidates only the function or declaration that holds it. It is kept, shared by whatever
//! uses that item, and reported if an entry turns out to reach it.

use std::rc::Rc;

use lockstep_ir::{Location, Side};
use lockstep_report::{self as report, Source};
use lockstep_syntax::{Diagnostic, LineIndex, Severity, Span};

pub(crate) type SharedDiagnostic = Rc<Diagnostic>;
pub(crate) type LowerResult<T> = Result<T, SharedDiagnostic>;

/// Text that is not valid C.
pub(crate) fn error(span: Span, message: impl Into<String>) -> SharedDiagnostic {
    Rc::new(Diagnostic::error(span, message))
}

/// Valid C that Lockstep does not model. `construct` is a singular noun phrase.
pub(crate) fn unsupported_error(span: Span, construct: &str) -> SharedDiagnostic {
    let error = Diagnostic::error(span, format!("{construct} is not supported"));
    Rc::new(Diagnostic { is_unsupported: true, ..error })
}

/// `1 argument`, `2 arguments`.
pub(crate) fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn locate(lines: &LineIndex, span: Span) -> Location {
    let (start, end) = (lines.position(span.start), lines.position(span.end));
    Location { line: start.line, column: start.column, end_line: end.line, end_column: end.column }
}

/// A diagnostic about one version, as the report has it.
pub(crate) fn in_version(side: Side, lines: &LineIndex, found: &Diagnostic) -> report::Diagnostic {
    to_report_diagnostic(source_of(side), locate(lines, found.span), found)
}

pub(crate) fn source_of(side: Side) -> Source {
    match side {
        Side::Old => Source::Old,
        Side::New => Source::New,
    }
}

/// A diagnostic about the `--assume` expression at `index`, whose number stands for its line.
pub(crate) fn in_assumption(index: usize, text: &str, found: &Diagnostic) -> report::Diagnostic {
    let line = index as u32 + 1;
    let location = locate(&LineIndex::new(&text.replace(['\r', '\n'], " ")), found.span);
    to_report_diagnostic(Source::Options, Location { line, end_line: line, ..location }, found)
}

/// A diagnostic about the options as a whole.
pub(crate) fn in_options(found: &Diagnostic) -> report::Diagnostic {
    to_report_diagnostic(
        Source::Options,
        Location { line: 1, column: 1, end_line: 1, end_column: 1 },
        found,
    )
}

fn to_report_diagnostic(
    file: Source,
    location: Location,
    found: &Diagnostic,
) -> report::Diagnostic {
    let mut diagnostic = report::Diagnostic::default();
    diagnostic.severity = match found.severity {
        Severity::Error => report::Severity::Error,
        Severity::Warning => report::Severity::Warning,
    };
    diagnostic.file = file;
    (diagnostic.line, diagnostic.column) = (location.line, location.column);
    (diagnostic.end_line, diagnostic.end_column) = (location.end_line, location.end_column);
    diagnostic.message.clone_from(&found.message);
    diagnostic.help.clone_from(&found.help);
    diagnostic
}
