//! `lockstep diff`: checks each C file that a change affects, with the headers of its own revision.

use std::io;
use std::path::{self, PathBuf};
use std::sync::atomic::Ordering;

use lockstep::{FunctionStatus, Report, Source, Verdict};
use serde_json::{Value, json};

use crate::arguments::{Diff, Format};
use crate::check::get_exit_code;
use crate::deadline::Deadline;
use crate::files::{File, Files};
use crate::git::{self, Changes, FilePair};
use crate::headers::HeaderResolver;
use crate::{Exit, create_unlocated_error, exit_with_error, print, print_json, supervise, text};

/// The outcome for one file.
struct FileResult {
    pair: FilePair,
    /// The texts, if both were read.
    files: Option<Files>,
    changed_functions: Vec<String>,
    report: Report,
}

pub(crate) fn check_revisions(arguments: &Diff) -> io::Result<Exit> {
    let directories =
        arguments.includes.directories.iter().map(path::absolute).collect::<io::Result<Vec<_>>>();
    let found = directories.and_then(|directories| {
        Ok((directories, Changes::find(&arguments.revisions, &arguments.pathspecs)?))
    });
    let (directories, mut changes) = match (found, arguments.reporting.format) {
        (Ok(found), _) => found,
        (Err(error), Format::Text) => return exit_with_error(error.to_string()),
        (Err(error), Format::Json) => {
            return print_json(&create_error_report(error.to_string())).map(|()| Exit::Error);
        }
    };
    let mut pairs = std::mem::take(&mut changes.changed_sources);
    pairs.extend(
        changes
            .unchanged_sources
            .iter()
            .map(|path| FilePair::Present([path.clone(), path.clone()])),
    );
    pairs.sort_by(|a, b| a.get_paths().last().cmp(&b.get_paths().last()));
    let (mut results, interrupt_flag) = (Vec::new(), supervise::register_interrupt_flag());
    for result in
        pairs.into_iter().filter_map(|pair| check_file(arguments, &changes, &directories, pair))
    {
        if let Format::Text = arguments.reporting.format {
            print_result(&result, arguments)?;
        }
        results.push(result);
        if interrupt_flag.load(Ordering::Relaxed) {
            break;
        }
    }
    // After Ctrl-C, some file may be unchecked.
    let best = if interrupt_flag.load(Ordering::Relaxed) {
        (Verdict::Unknown, Exit::Unknown)
    } else {
        (Verdict::Equivalent, Exit::Success)
    };
    let has_verdict =
        |&verdict: &Verdict| results.iter().any(|result| result.report.verdict == verdict);
    let verdict =
        [Verdict::Error, Verdict::Different, Verdict::Unknown].into_iter().find(has_verdict);
    match arguments.reporting.format {
        Format::Text if results.is_empty() => print(io::stdout(), "No C file is affected.\n")?,
        Format::Text => {}
        Format::Json => {
            let files: Vec<_> = results.iter().map(to_json).collect();
            let output = json!({ "schema": lockstep::SCHEMA, "verdict": verdict.unwrap_or(best.0), "files": files });
            print(io::stdout(), &format!("{output:#}\n"))?;
        }
    }
    let has_exit = |&exit: &Exit| {
        results
            .iter()
            .any(|result| get_exit_code(&result.report, arguments.reporting.strict) == exit)
    };
    Ok([Exit::Error, Exit::Different, Exit::Unknown].into_iter().find(has_exit).unwrap_or(best.1))
}

/// `None` for a file that is unchanged and includes no changed file.
fn check_file(
    arguments: &Diff,
    changes: &Changes,
    directories: &[PathBuf],
    pair: FilePair,
) -> Option<FileResult> {
    let report = match &pair {
        FilePair::Added(path) => git::create_skip_report(path, "is added"),
        FilePair::Deleted(path) => git::create_skip_report(path, "is deleted"),
        FilePair::Present(paths) => {
            match compare_versions(arguments, changes, directories, paths) {
                Ok(result) => return result,
                Err(message) => create_error_report(message),
            }
        }
    };
    Some(FileResult { pair, files: None, changed_functions: Vec::new(), report })
}

fn compare_versions(
    arguments: &Diff,
    changes: &Changes,
    directories: &[PathBuf],
    paths: &[PathBuf; 2],
) -> Result<Option<FileResult>, String> {
    let origins = changes.create_origins();
    let read = |side: usize| {
        origins[side].read_source(&paths[side]).map(|text| File { name: String::new(), text })
    };
    let mut files = Files { old: read(0)?, new: read(1)? };
    files.set_git_names(paths);
    let resolver = HeaderResolver::new(paths.clone(), origins, directories)?;
    let mut options = arguments.method.to_options();
    options.headers = resolver.to_headers();
    let (Files { old, new }, own_options) = (files.clone(), options.clone());
    // The check reports the same errors.
    let changed_functions = supervise::run_on_large_stack(move || {
        lockstep::list_changed_functions(&old.text, &new.text, &own_options).unwrap_or_default()
    })?;
    if !changes.changed_paths.contains(&paths[1])
        && !resolver.has_included_any(&changes.changed_paths)
    {
        return Ok(None);
    }
    let mut report = supervise::check(&files, &options, Deadline::from_now(options.timeout), None);
    report.notes.extend(resolver.format_unversioned_note());
    Ok(Some(FileResult {
        pair: FilePair::Present(paths.clone()),
        files: Some(files),
        changed_functions,
        report,
    }))
}

fn create_error_report(message: String) -> Report {
    lockstep::refusal(vec![create_unlocated_error(Source::Options, message)])
}

/// Each changed function with what is known of it by itself.
fn list_statuses(
    FileResult { changed_functions, report, .. }: &FileResult,
) -> impl Iterator<Item = (&String, &'static str)> {
    changed_functions.iter().map(|name| {
        let function = report.functions.iter().find(|function| function.name == *name);
        let status = match function.map(|function| function.status) {
            Some(FunctionStatus::Equivalent | FunctionStatus::Unaffected) => "equivalent",
            Some(FunctionStatus::Different) => "different",
            Some(FunctionStatus::Added) => "added",
            Some(FunctionStatus::Removed) => "removed",
            _ => "unknown",
        };
        (name, status)
    })
}

fn print_result(result: &FileResult, arguments: &Diff) -> io::Result<()> {
    let mut names: Vec<_> =
        result.pair.get_paths().iter().map(|path| path.display().to_string()).collect();
    names.dedup();
    let mut output = text::format_heading(&names.join(" -> "));
    output.extend(list_statuses(result).map(|(name, status)| format!("  {status:<10}  {name}\n")));
    output += &text::format_headline(&result.report);
    print(anstream::stdout(), &(output + "\n"))?;
    let diagnostics = text::format_diagnostics(
        &result.report.diagnostics,
        result.files.as_ref(),
        &arguments.method.to_options(),
    );
    print(anstream::stderr(), &diagnostics)
}

fn to_json(result: &FileResult) -> Value {
    let (old_path, new_path) = match &result.pair {
        FilePair::Added(path) => (None, Some(path)),
        FilePair::Deleted(path) => (Some(path), None),
        FilePair::Present([old, new]) => (Some(old), Some(new)),
    };
    let functions: Vec<_> = list_statuses(result)
        .map(|(name, status)| json!({ "name": name, "status": status }))
        .collect();
    json!({ "old_path": old_path, "new_path": new_path, "functions": functions, "report": result.report })
}
