//! Runs a check under the clock, the memory limit and Ctrl-C.
//!
//! The core runs on a thread of its own. This one keeps its latest partial report and draws the
//! progress line, so there is an answer even if the core panics or fails to stop.

use std::any::Any;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use lockstep::{MEMORY_LIMIT, Monitor, Options, QueryLog, Report, Source, Stop, Verdict};
use signal_hook::consts::SIGINT;

use crate::create_unlocated_error;
use crate::deadline::Deadline;
use crate::files::Files;
use crate::queries::QueryDirectory;

/// Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;
/// How often the memory is measured and the progress line drawn.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A check that is quicker than this shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
/// The processor time that the core may take to stop before its last partial report is used instead.
/// On a busy machine, elapsed time would discard the reports of checks that stop promptly.
const STOP_PROCESSOR_TIME: Duration = Duration::from_millis(60);
/// The same in elapsed time, for a core that is blocked.
const STOP_GRACE_PERIOD: Duration = Duration::from_secs(1);

/// Checks two files until there is an answer, the timeout comes or the user presses Ctrl-C.
pub(crate) fn check(
    files: &Files,
    options: &Options,
    deadline: Deadline,
    queries: Option<QueryDirectory>,
) -> Report {
    let (Files { old, new }, options) = (files.clone(), options.clone());
    run_with_limits(deadline, queries, move |monitor| {
        lockstep::check_with(&old.text, &new.text, &options, monitor)
    })
}

/// Runs `work` with a monitor that interrupts it at `deadline`, at the memory limit or on Ctrl-C.
pub(crate) fn run_with_limits(
    deadline: Deadline,
    queries: Option<QueryDirectory>,
    work: impl FnOnce(&dyn Monitor) -> Report + Send + 'static,
) -> Report {
    supervise(
        &Limits { cancelled: register_interrupt_flag(), ..Limits::new(deadline) },
        queries,
        work,
    )
}

/// A flag that Ctrl-C sets.
pub(crate) fn register_interrupt_flag() -> Arc<AtomicBool> {
    let flag = Arc::default();
    // Without the handler Ctrl-C still ends the process, only with no report.
    let _ = signal_hook::flag::register(SIGINT, Arc::clone(&flag));
    flag
}

/// Runs work that ends by itself on a stack as large as a check's, and converts a panic to a message.
pub(crate) fn run_on_large_stack<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, String> {
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    let worker = worker.map_err(|error| format!("cannot start a thread: {error}"))?;
    worker.join().map_err(|panic| format!("internal error: {}", get_panic_message(&*panic)))
}

fn supervise(
    limits: &Limits,
    queries: Option<QueryDirectory>,
    work: impl FnOnce(&dyn Monitor) -> Report + Send + 'static,
) -> Report {
    let (reports, received) = mpsc::channel();
    let monitor = ChannelMonitor { limits: limits.clone(), reports, queries };
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || work(&monitor));
    let worker = match worker {
        Ok(worker) => worker,
        Err(error) => return internal_error(&format!("cannot start a thread: {error}")),
    };
    let mut progress = ProgressLine::default();
    let mut latest = None;
    let mut stop_requested_at = None;
    let mut report = loop {
        match received.recv_timeout(POLL_INTERVAL) {
            Ok(report) if report.stats.stop.is_some() => break report,
            Ok(partial) => latest = Some(partial),
            Err(RecvTimeoutError::Timeout) => limits.measure_memory(),
            Err(RecvTimeoutError::Disconnected) => {
                break worker
                    .join()
                    .unwrap_or_else(|panic| internal_error(get_panic_message(&*panic)));
            }
        }
        progress.draw(limits, latest.as_ref());
        if let Some(stop) = limits.get_stop_reason() {
            let (instant, processor_time) =
                stop_requested_at.get_or_insert_with(|| (Instant::now(), ProcessTime::now()));
            if instant.elapsed() > STOP_GRACE_PERIOD
                || processor_time.elapsed() > STOP_PROCESSOR_TIME
            {
                break create_abandoned_report(latest, stop);
            }
        }
    };
    report.stats.millis = limits.deadline.start.elapsed().as_micros() as f64 / 1000.0;
    report
}

/// What ends a check from outside.
#[derive(Clone)]
struct Limits {
    deadline: Deadline,
    cancelled: Arc<AtomicBool>,
    out_of_memory: Arc<AtomicBool>,
}

impl Limits {
    fn new(deadline: Deadline) -> Self {
        Self { deadline, cancelled: Arc::default(), out_of_memory: Arc::default() }
    }

    fn measure_memory(&self) {
        let is_over =
            memory_stats::memory_stats().is_some_and(|usage| usage.physical_mem > MEMORY_LIMIT);
        self.out_of_memory.fetch_or(is_over, Ordering::Relaxed);
    }

    fn get_stop_reason(&self) -> Option<Stop> {
        if self.cancelled.load(Ordering::Relaxed) {
            Some(Stop::Cancelled)
        } else if self.out_of_memory.load(Ordering::Relaxed) {
            Some(Stop::Memory)
        } else {
            self.deadline.has_expired().then_some(Stop::Timeout)
        }
    }
}

/// The core's end of the channel. Dropping it tells the supervisor that the work is over.
struct ChannelMonitor {
    limits: Limits,
    reports: Sender<Report>,
    queries: Option<QueryDirectory>,
}

impl Monitor for ChannelMonitor {
    fn interrupt(&self) -> Option<Stop> {
        self.limits.get_stop_reason()
    }

    fn progress(&self, partial: &Report) {
        // The supervisor stops listening only when the process is about to end.
        let _ = self.reports.send(partial.clone());
    }

    fn query_log(&self) -> Option<&dyn QueryLog> {
        Some(self.queries.as_ref()?)
    }
}

/// One line of a terminal's standard error, redrawn in place and wiped when dropped.
#[derive(Default)]
pub(crate) struct ProgressLine {
    width: usize,
}

impl ProgressLine {
    fn draw(&mut self, limits: &Limits, latest: Option<&Report>) {
        let elapsed = limits.deadline.start.elapsed();
        if elapsed < PROGRESS_DELAY {
            return;
        }
        let state = match latest.map(|report| report.verdict) {
            None => "Reading the code",
            Some(Verdict::Unknown) => "No answer yet",
            Some(_) => "Finishing",
        };
        let (seconds, timeout) = (elapsed.as_secs_f64(), limits.deadline.timeout_seconds);
        let line = format!("{state}: {seconds:.1} s of {timeout} s. Ctrl-C shows what is known.");
        self.show_text(&line);
    }

    /// Replaces the line by `line`, which is ASCII, if standard error is a terminal.
    pub(crate) fn show_text(&mut self, line: &str) {
        if !io::stderr().is_terminal() {
            return;
        }
        self.width = self.width.max(line.len());
        let _ = write!(io::stderr(), "\r{line:0$}", self.width);
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.width > 0 {
            // The terminal has echoed any Ctrl-C as two more characters.
            let _ = write!(io::stderr(), "\r{:1$}\r", "", self.width + 2);
        }
    }
}

/// The report of a check that did not stop in time.
fn create_abandoned_report(latest: Option<Report>, stop: Stop) -> Report {
    let mut report = latest.unwrap_or_default();
    report.schema = lockstep::SCHEMA;
    report.stats.stop = Some(stop);
    if report.verdict == Verdict::Unknown {
        let reason = "the check was stopped in the middle of a long step";
        report.headline = format!("No answer: {reason}.");
        report.reason = Some(reason.into());
    }
    report
}

fn internal_error(what: &str) -> Report {
    let mut error = create_unlocated_error(Source::Options, format!("internal error: {what}"));
    error.help = Some("this is a bug in Lockstep, and says nothing about your code".into());
    lockstep::refusal(vec![error])
}

fn get_panic_message(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panic_overrides_partial_report() {
        let report = supervise(&Limits::new(Deadline::from_now(f64::INFINITY)), None, |monitor| {
            let mut partial = Report::default();
            partial.verdict = Verdict::Equivalent;
            monitor.progress(&partial);
            panic!("a broken invariant")
        });
        assert_eq!(report.verdict, Verdict::Error);
        assert_eq!(report.diagnostics[0].message, "internal error: a broken invariant");
    }

    #[test]
    fn unresponsive_worker_is_abandoned_at_timeout() {
        let (_release, held) = mpsc::channel::<()>();
        let report = supervise(&Limits::new(Deadline::from_now(0.0)), None, move |_| {
            let _ = held.recv();
            Report::default()
        });
        assert_eq!((report.verdict, report.stats.stop), (Verdict::Unknown, Some(Stop::Timeout)));
        assert!(report.reason.is_some());
    }
}
