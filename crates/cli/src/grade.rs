//! `lockstep grade`: reads the submissions, runs the scheduler's tasks, and prints the grades.

mod process;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fs, io, thread};

use lockstep::{Diagnostic, Options, Source};
use lockstep_grading::{Grades, Scheduler, format_csv};
use walkdir::WalkDir;

pub(crate) use self::process::serve_task;
use self::process::{TaskProcess, TaskRequest};
use crate::arguments::{Grade, GradeFormat};
use crate::deadline::Deadline;
use crate::files::{File, Files, read_text};
use crate::headers::HeaderResolver;
use crate::output::{OutputWriter, format_write_error};
use crate::supervise::{ProgressLine, register_interrupt_flag};
use crate::{Exit, create_unlocated_error, exit_with_error, export, print, print_json, text};

/// How often the progress line is drawn and Ctrl-C is looked for.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

struct Submission {
    path: PathBuf,
    /// Its text, or why it cannot be read.
    text: Result<String, String>,
}

pub(crate) fn grade(arguments: &Grade) -> io::Result<Exit> {
    let (path, options) = (&arguments.reference_path, arguments.method.to_options());
    let reference = match read_text(path, Deadline::from_now(options.timeout)) {
        Ok(text) => File { name: path.display().to_string(), text },
        Err(message) => {
            let diagnostics = vec![create_unlocated_error(Source::Old, message)];
            return reject_reference(diagnostics, None, arguments);
        }
    };
    let submissions = read_submissions(&arguments.submission_paths, options.timeout);
    let mut scheduler = Scheduler::new(submissions.keys().cloned().collect(), options);
    let submissions: Vec<_> = submissions.into_values().collect();
    for (index, submission) in submissions.iter().enumerate() {
        if let Err(message) = &submission.text {
            scheduler.reject_submission(index, message.clone());
        }
    }
    run_tasks(&mut scheduler, &reference, &submissions, arguments);
    if let Some(report) = scheduler.get_reference_error() {
        let files = Files { old: reference.clone(), new: reference };
        return reject_reference(report.diagnostics.clone(), Some(&files), arguments);
    }
    let grades = scheduler.collect_grades();
    match arguments.format {
        GradeFormat::Text => {
            print(anstream::stdout(), &text::format_grades(&grades, arguments.strict))?
        }
        GradeFormat::Csv => print(io::stdout(), &format_csv(&grades))?,
        GradeFormat::Json => print_json(&grades)?,
    }
    if !scheduler.is_finished() {
        return Ok(Exit::Unknown);
    }
    match write_outputs(&scheduler, &grades, reference, &submissions, arguments) {
        Ok(()) => Ok(Exit::Success),
        Err(message) => exit_with_error(message),
    }
}

fn reject_reference(
    mut diagnostics: Vec<Diagnostic>,
    files: Option<&Files>,
    arguments: &Grade,
) -> io::Result<Exit> {
    // The reference was checked against itself, so both versions have each error.
    if diagnostics.iter().any(|diagnostic| diagnostic.file == Source::Old) {
        diagnostics.retain(|diagnostic| diagnostic.file != Source::New);
    }
    if arguments.format == GradeFormat::Json {
        print_json(&lockstep::refusal(diagnostics))?;
    } else {
        let options = arguments.method.to_options();
        print(anstream::stderr(), &text::format_diagnostics(&diagnostics, files, &options))?;
    }
    Ok(Exit::Error)
}

/// Each file among `roots`, and each `*.c` below a directory among them, by its displayed path.
fn read_submissions(roots: &[PathBuf], timeout_seconds: f64) -> BTreeMap<String, Submission> {
    let mut submissions = BTreeMap::new();
    let mut add = |path: &Path, error: Option<String>| {
        // A lossy conversion could give two paths one name.
        let name = path.to_str().map_or_else(|| format!("{path:?}"), String::from);
        submissions.entry(name).or_insert_with(|| {
            let text = match error {
                Some(reason) => Err(format!("cannot read {}: {reason}", path.display())),
                None => read_text(path, Deadline::from_now(timeout_seconds)),
            };
            Submission { path: path.into(), text }
        });
    };
    for root in roots {
        if !root.is_dir() {
            add(root, None);
            continue;
        }
        for entry in WalkDir::new(root) {
            match entry {
                Ok(entry) if is_c_file(entry.path()) => {
                    let is_special = entry.path().exists() && !entry.path().is_file();
                    add(entry.path(), is_special.then(|| "it is not a regular file".into()));
                }
                Ok(_) => {}
                Err(error) => {
                    let reason = error.io_error().map_or(error.to_string(), io::Error::to_string);
                    add(error.path().unwrap_or(root), Some(reason));
                }
            }
        }
    }
    submissions
}

fn is_c_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "c") && !path.is_dir()
}

/// Runs tasks until the scheduler is finished or the user presses Ctrl-C.
fn run_tasks(
    scheduler: &mut Scheduler,
    reference: &File,
    submissions: &[Submission],
    arguments: &Grade,
) {
    let job_count = arguments.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let is_interrupted = register_interrupt_flag();
    let (sender, receiver) = mpsc::channel();
    let (mut progress, mut running_count) = (ProgressLine::default(), 0);
    while !scheduler.is_finished() {
        while running_count < job_count
            && let Some(task) = scheduler.take_task()
        {
            let submission = task.submission.map(|index| &submissions[index]);
            let new_path =
                submission.map_or(&arguments.reference_path, |submission| &submission.path);
            let process =
                TaskProcess::new([&arguments.reference_path, new_path], &arguments.includes);
            let new = submission.and_then(|submission| submission.text.clone().ok());
            process.start(TaskRequest { task, old: reference.text.clone(), new }, sender.clone());
            running_count += 1;
        }
        let message = receiver.recv_timeout(POLL_INTERVAL);
        if is_interrupted.load(Ordering::Relaxed) {
            return;
        }
        if let Ok((id, result)) = message {
            scheduler.record_result(id, result);
            running_count -= 1;
        }
        let (graded_count, total_count) = (scheduler.count_graded(), submissions.len());
        progress.show_text(&format!(
            "Graded {graded_count} of {total_count}. Ctrl-C shows what is known."
        ));
    }
}

/// Writes the files of `--export-tests` and `--emit-test`.
fn write_outputs(
    scheduler: &Scheduler,
    grades: &Grades,
    reference: File,
    submissions: &[Submission],
    arguments: &Grade,
) -> Result<(), String> {
    let largest = grades.submissions.iter().zip(submissions).find(|(row, _)| row.group == Some(0));
    let old_path = &arguments.reference_path;
    let new_path = largest.map_or(old_path, |(_, submission)| &submission.path);
    let resolver =
        HeaderResolver::from_paths([old_path, new_path], &arguments.includes.directories)?;
    let mut options: Options = arguments.method.to_options();
    (options.reference, options.headers) = (true, resolver.to_headers());
    let source_paths = submissions.iter().map(|submission| &submission.path).chain([old_path]);
    let writer =
        OutputWriter::new(source_paths.cloned().collect(), Arc::clone(&resolver), options.timeout);
    if let Some(directory) = &arguments.export_tests {
        fs::create_dir_all(directory).map_err(|error| format_write_error(directory, error))?;
        for file in scheduler.export_tests() {
            writer.write(&directory.join(file.name), file.contents)?;
        }
    }
    if let (Some(path), Some((row, submission))) = (&arguments.emit_test, largest) {
        let new = File { name: row.path.clone(), text: submission.text.clone()? };
        let files = Files { old: reference, new };
        export::emit_test(path, &files, &options, &mut row.report.clone(), &writer)?;
    }
    Ok(())
}
