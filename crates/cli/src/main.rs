//! The `lockstep` command. It owns what the core may not touch: files, the clock, signals and the
//! terminal. `docs/cli.md` is its manual.

mod arguments;
mod check;
mod deadline;
mod diff;
mod doctest;
mod export;
mod files;
mod git;
mod grade;
mod headers;
mod link;
mod output;
mod proof;
mod queries;
mod supervise;
mod text;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use lockstep::{Diagnostic, Options, Report, SideQuestion, Source};

use crate::arguments::{Arguments, Command, Correlate, Pair};
use crate::deadline::Deadline;
use crate::files::Files;
use crate::headers::HeaderResolver;

/// The exit codes, which scripts rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    /// For a check, the versions are equivalent.
    Success = 0,
    /// For a test, a block is not as expected.
    Different = 1,
    Error = 2,
    Unknown = 3,
}

fn main() -> ExitCode {
    let exit = match Arguments::try_parse() {
        Ok(Arguments { command: Command::Check(arguments) }) => check::check(&arguments),
        Ok(Arguments { command: Command::Diff(arguments) }) => diff::check_revisions(&arguments),
        Ok(Arguments { command: Command::Correlate(arguments) }) => correlate(&arguments),
        Ok(Arguments { command: Command::Grade(arguments) }) => grade::grade(&arguments),
        Ok(Arguments { command: Command::GradeTask { pair, includes } }) => {
            grade::serve_task(&pair, &includes)
        }
        Ok(Arguments { command: Command::Test { paths } }) => doctest::test_documents(&paths),
        Ok(Arguments { command: Command::Link(arguments) }) => link::print_link(&arguments),
        Err(error) if error.use_stderr() && arguments::requests_json(std::env::args_os()) => {
            let diagnostic =
                create_unlocated_error(Source::Options, arguments::summarize_error(&error));
            print_json(&lockstep::refusal(vec![diagnostic])).map(|()| Exit::Error)
        }
        Err(error) => error.exit(),
    };
    let exit = exit.unwrap_or_else(|error| {
        // A failure of standard error cannot be reported.
        let _ = writeln!(io::stderr(), "error: cannot write the report: {error}");
        Exit::Error
    });
    ExitCode::from(exit as u8)
}

fn correlate(arguments: &Correlate) -> io::Result<Exit> {
    let Pair { old, new } = &arguments.pair;
    let mut options = arguments.to_options();
    let resolver = HeaderResolver::from_paths([old, new], &arguments.includes.directories);
    options.headers = match resolver {
        Ok(resolver) => resolver.to_headers(),
        Err(message) => return exit_with_error(message),
    };
    let (files, program) = match Files::read(old, new, Deadline::from_now(f64::INFINITY)) {
        Ok(files) => {
            let program = lockstep::correlating_program(&files.old.text, &files.new.text, &options);
            (Some(files), program)
        }
        Err(diagnostics) => (None, Err(diagnostics)),
    };
    match program {
        Ok(program) => print(io::stdout(), &program).map(|()| Exit::Success),
        Err(diagnostics) => {
            let diagnostics = text::format_diagnostics(&diagnostics, files.as_ref(), &options);
            print(anstream::stderr(), &diagnostics).map(|()| Exit::Error)
        }
    }
}

/// Ends a command with an error that has no source location.
fn exit_with_error(message: String) -> io::Result<Exit> {
    let error = create_unlocated_error(Source::Options, message);
    print(anstream::stderr(), &text::format_diagnostics(&[error], None, &Options::default()))?;
    Ok(Exit::Error)
}

/// The side questions that can qualify an `equivalent` verdict, by their names in JSON.
fn list_side_questions(report: &Report) -> [(&'static str, &SideQuestion); 5] {
    [
        ("termination", &report.termination),
        ("overflow", &report.overflow),
        ("aliasing", &report.aliasing),
        ("allocation", &report.allocation),
        ("state", &report.state),
    ]
}

/// An error that is about a whole file or the command line. Its empty range marks no text.
fn create_unlocated_error(file: Source, message: String) -> Diagnostic {
    let mut error = Diagnostic::default();
    (error.line, error.column, error.end_line, error.end_column) = (1, 1, 1, 1);
    error.file = file;
    error.message = message;
    error
}

fn print_json(report: &impl serde::Serialize) -> io::Result<()> {
    print(io::stdout(), &(serde_json::to_string_pretty(report)? + "\n"))
}

/// Ignores a broken pipe, so that `| head` does not change the exit code.
fn print(mut stream: impl Write, text: &str) -> io::Result<()> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
