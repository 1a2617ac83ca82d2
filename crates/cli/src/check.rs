//! `lockstep check`: reads the files, runs the check, writes the outputs and prints the report.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use lockstep::{AssumptionKind, Diagnostic, Options, Report, Source, Status, Verdict};

use crate::arguments::{Check, Format, Pair};
use crate::deadline::Deadline;
use crate::files::Files;
use crate::git::{self, Difftool};
use crate::headers::HeaderResolver;
use crate::output::{OutputWriter, is_same_target};
use crate::queries::QueryDirectory;
use crate::{
    Exit, create_unlocated_error, export, list_side_questions, print, print_json, proof, supervise,
    text,
};

pub(crate) fn check(arguments: &Check) -> io::Result<Exit> {
    let Pair { old, new } = &arguments.pair;
    let difftool = Difftool::detect();
    if let (Some(difftool), Format::Text) = (&difftool, arguments.reporting.format) {
        print(anstream::stdout(), &text::format_heading(&difftool.format_title()))?;
    }
    if let Some(report) = git::get_skip_report(old, new, difftool.as_ref()) {
        match arguments.reporting.format {
            Format::Json => print_json(&report)?,
            Format::Text => print(anstream::stdout(), &text::format_headline(&report))?,
        }
        return Ok(Exit::Unknown);
    }
    let mut options = arguments.method.to_options();
    let (files, report, has_output_error) = match run_check(arguments, difftool, &mut options) {
        Ok((files, mut report, errors)) => {
            let has_output_error = !errors.is_empty();
            report.diagnostics.extend(errors.into_iter().flat_map(to_diagnostics));
            (Some(files), report, has_output_error)
        }
        Err(diagnostics) => (None, lockstep::refusal(diagnostics), false),
    };
    match arguments.reporting.format {
        Format::Json => print_json(&report)?,
        Format::Text => {
            if report.verdict != Verdict::Error {
                let source = files.as_ref().filter(|_| arguments.points);
                print(anstream::stdout(), &text::format_report(&report, source))?;
            }
            if let Some(files) =
                files.clone().filter(|_| arguments.explain && report.verdict != Verdict::Error)
            {
                let (report, options) = (report.clone(), options.clone());
                let explain = move || text::format_explanation(&report, &files, &options);
                let explanation =
                    supervise::run_on_large_stack(explain).unwrap_or_else(|message| message + "\n");
                print(anstream::stdout(), &format!("\n{explanation}"))?;
            }
            let diagnostics =
                text::format_diagnostics(&report.diagnostics, files.as_ref(), &options);
            print(anstream::stderr(), &diagnostics)?;
        }
    }
    Ok(if has_output_error {
        Exit::Error
    } else {
        get_exit_code(&report, arguments.reporting.strict)
    })
}

/// Returns the files, their report, and an error for each output that could not be written.
fn run_check(
    arguments: &Check,
    difftool: Option<Difftool>,
    options: &mut Options,
) -> Result<(Files, Report, Vec<String>), Vec<Diagnostic>> {
    let Pair { old, new } = &arguments.pair;
    let deadline = Deadline::from_now(options.timeout);
    let mut files = Files::read(old, new, deadline)?;
    let mut source_paths = vec![old.clone(), new.clone()];
    let directories = &arguments.includes.directories;
    let resolver = match difftool {
        Some(difftool) => {
            files.set_git_names(&difftool.paths);
            source_paths.extend_from_slice(&difftool.paths);
            HeaderResolver::from_difftool(difftool, directories)
        }
        None => HeaderResolver::from_paths([old, new], directories),
    };
    let resolver = resolver.map_err(to_diagnostics)?;
    options.headers = resolver.to_headers();
    options.points = arguments.points;
    options.proof = arguments.emit_proof.is_some();

    let writer = OutputWriter::new(source_paths, Arc::clone(&resolver), options.timeout);
    check_output_paths(arguments, &writer).map_err(to_diagnostics)?;
    let query_error = Arc::new(OnceLock::new());
    let create_directory =
        |path: &PathBuf| QueryDirectory::create(path, writer.clone(), Arc::clone(&query_error));
    let queries = arguments.dump_queries.as_ref().map(create_directory).transpose();
    let mut report = supervise::check(&files, options, deadline, queries.map_err(to_diagnostics)?);
    report.notes.extend(resolver.format_unversioned_note());

    let mut errors = Vec::from_iter(query_error.get().cloned());
    // The included headers are known only now.
    if let Err(error) = check_output_paths(arguments, &writer) {
        report.proof.iter_mut().for_each(|proof| proof.smtlib = None);
        errors.push(error);
        return Ok((files, report, errors));
    }
    if let Some(path) = &arguments.emit_proof {
        errors.extend(proof::emit_proof(path, &mut report, &writer).err());
    }
    if let Some(path) = &arguments.emit_test {
        errors.extend(export::emit_test(path, &files, options, &mut report, &writer).err());
    }
    Ok((files, report, errors))
}

/// Rejects an output path that would destroy data, whether or not the verdict leads to a write.
fn check_output_paths(arguments: &Check, writer: &OutputWriter) -> Result<(), String> {
    if let (Some(proof_path), Some(test_path)) = (&arguments.emit_proof, &arguments.emit_test)
        && is_same_target(proof_path, test_path)
    {
        return Err(format!("--emit-proof and --emit-test both name {}", test_path.display()));
    }
    let mut paths = arguments.emit_proof.iter().chain(&arguments.emit_test);
    paths.try_for_each(|path| writer.check_path(path))
}

fn to_diagnostics(message: String) -> Vec<Diagnostic> {
    vec![create_unlocated_error(Source::Options, message)]
}

pub(crate) fn get_exit_code(report: &Report, strict: bool) -> Exit {
    let questions = list_side_questions(report);
    let has_difference = questions.iter().any(|(_, question)| question.status == Status::Differs);
    let mut assumptions = report.assumptions.iter();
    let has_assumption = assumptions.any(|assumption| assumption.id != AssumptionKind::User);
    match report.verdict {
        Verdict::Equivalent if strict && has_difference => Exit::Different,
        Verdict::Equivalent if strict && has_assumption => Exit::Unknown,
        Verdict::Equivalent => Exit::Success,
        Verdict::Different => Exit::Different,
        Verdict::Unknown => Exit::Unknown,
        Verdict::Error => Exit::Error,
    }
}

#[cfg(test)]
mod tests {
    use lockstep::Assumption;

    use super::*;

    #[test]
    fn strict_exit_code_follows_assumptions() {
        let mut report = Report::default();
        report.verdict = Verdict::Equivalent;
        report.refinement.status = Status::Differs;
        report.assumptions.push(Assumption::new(AssumptionKind::User, String::new()));
        assert_eq!(get_exit_code(&report, true), Exit::Success);
        report.assumptions.push(Assumption::new(AssumptionKind::Callbacks, String::new()));
        assert_eq!(get_exit_code(&report, false), Exit::Success);
        assert_eq!(get_exit_code(&report, true), Exit::Unknown);
        report.allocation.status = Status::Differs;
        assert_eq!(get_exit_code(&report, true), Exit::Different);
        report.verdict = Verdict::Unknown;
        assert_eq!(get_exit_code(&report, true), Exit::Unknown);
    }
}
