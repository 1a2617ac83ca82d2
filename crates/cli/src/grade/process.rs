//! Runs each task of `lockstep grade` in a process of its own, so that the memory limit applies to one
//! submission, and a crash or a check that does not stop costs only that submission's row.
//!
//! The parent writes one line of JSON and holds the pipe open. The child writes one JSON value, and
//! exits early if the pipe closes, so none outlives its parent.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;

use lockstep::{Report, Source};
use lockstep_grading::{Task, TaskKind, TaskResult};
use serde::{Deserialize, Serialize};

use crate::arguments::{Includes, Pair};
use crate::deadline::Deadline;
use crate::headers::HeaderResolver;
use crate::{Exit, create_unlocated_error, print, supervise};

/// A task with its texts, since a pipe cannot be read twice.
#[derive(Serialize, Deserialize)]
pub(super) struct TaskRequest {
    pub(super) task: Task,
    pub(super) old: String,
    /// `None` if the task is about the reference alone.
    pub(super) new: Option<String>,
}

/// The command that runs one task, or why there is none.
pub(super) struct TaskProcess(io::Result<Command>);

impl TaskProcess {
    /// The child looks for headers beside `source_paths` and in `includes`.
    pub(super) fn new(source_paths: [&PathBuf; 2], includes: &Includes) -> Self {
        Self(std::env::current_exe().map(|program| {
            let mut command = Command::new(program);
            command.arg("grade-task");
            for directory in &includes.directories {
                let mut flag = std::ffi::OsString::from("--include=");
                flag.push(directory);
                command.arg(flag);
            }
            command.arg("--").args(source_paths);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
            command
        }))
    }

    /// Sends the task's id and its result to `sender`, exactly once.
    pub(super) fn start(self, request: TaskRequest, sender: Sender<(usize, TaskResult)>) {
        let id = request.task.id;
        let send = move |result: io::Result<TaskResult>| {
            let to_crash = |error| TaskResult::Crash(format!("the check failed: {error}"));
            // The receiver is gone only when the result is moot.
            let _ = sender.send((id, result.unwrap_or_else(to_crash)));
        };
        let send_from_thread = send.clone();
        if let Err(error) =
            thread::Builder::new().spawn(move || send_from_thread(self.run(&request)))
        {
            send(Err(error));
        }
    }

    fn run(self, request: &TaskRequest) -> io::Result<TaskResult> {
        let line = serde_json::to_string(request)? + "\n";
        let mut child = self.0?.spawn()?;
        let mut stdin = child.stdin.take().expect("standard input is piped");
        // If the child has died, its exit status says more than this write's error.
        let _ = stdin.write_all(line.as_bytes());
        let output = child.wait_with_output()?;
        if !output.status.success() {
            return Err(io::Error::other(format!("its process ended with {}", output.status)));
        }
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

/// `lockstep grade-task`: the child's end.
pub(crate) fn serve_task(pair: &Pair, includes: &Includes) -> io::Result<Exit> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let mut request: TaskRequest = serde_json::from_str(&line)?;
    thread::Builder::new().spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(Exit::Error as i32)
    })?;
    let result = match HeaderResolver::from_paths([&pair.old, &pair.new], &includes.directories) {
        Ok(resolver) => {
            request.task.options.headers = resolver.to_headers();
            run_task(request)
        }
        Err(message) => {
            let diagnostics = vec![create_unlocated_error(Source::Options, message)];
            TaskResult::Report(Box::new(lockstep::refusal(diagnostics)))
        }
    };
    print(io::stdout(), &serde_json::to_string(&result)?).map(|()| Exit::Success)
}

fn run_task(TaskRequest { task, old, new }: TaskRequest) -> TaskResult {
    let deadline = Deadline::from_now(task.options.timeout);
    let (sender, receiver) = mpsc::channel();
    let report = supervise::run_with_limits(deadline, None, move |monitor| {
        let (new, Task { options, inputs, .. }) = (new.as_deref(), &task);
        if task.kind == TaskKind::Check {
            return lockstep::check_with(&old, new.unwrap_or(&old), options, monitor);
        }
        let _ = sender.send(lockstep::replay_inputs(&old, new, options, inputs, monitor));
        Report::default()
    });
    receiver.try_recv().map_or_else(|_| TaskResult::Report(Box::new(report)), TaskResult::Replay)
}
