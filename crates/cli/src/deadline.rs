//! The time at which `--timeout` expires.

use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, thread};

#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    pub(crate) start: Instant,
    pub(crate) timeout_seconds: f64,
}

impl Deadline {
    pub(crate) fn from_now(timeout_seconds: f64) -> Self {
        Self { start: Instant::now(), timeout_seconds }
    }

    pub(crate) fn has_expired(self) -> bool {
        self.start.elapsed().as_secs_f64() >= self.timeout_seconds
    }

    /// Runs an operation on a pipe or a device, which may block for ever, until the deadline.
    ///
    /// A blocked `open` cannot be cancelled, so its thread stays until the process exits.
    pub(crate) fn run_io<T: Send + 'static>(
        self,
        operation: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(operation()).is_ok())?;
        let timeout = Duration::try_from_secs_f64(self.timeout_seconds).unwrap_or(Duration::MAX);
        receiver.recv_timeout(timeout.saturating_sub(self.start.elapsed())).unwrap_or_else(|_| {
            let seconds = self.timeout_seconds;
            let message = format!("the pipe or device still blocks after --timeout {seconds}");
            Err(io::Error::new(io::ErrorKind::TimedOut, message))
        })
    }
}
