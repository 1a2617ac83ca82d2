//! Runs a program, and says what it cost.

use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use lockstep_report::Report;
use lockstep_share::link::Link;
use lockstep_share::markdown;
use wait4::Wait4;

use crate::pairs::Pair;

/// The least of several runs is the one that the rest of the machine disturbed least.
const RUNS: usize = 3;
/// A run of more milliseconds than this is not repeated.
const LONG: f64 = 500.0;

/// The command under measurement.
pub(crate) struct Lockstep {
    pub(crate) program: PathBuf,
    pub(crate) timeout: f64,
}

/// One run of a whole process.
pub(crate) struct Run {
    pub(crate) millis: f64,
    pub(crate) megabytes: f64,
    pub(crate) succeeded: bool,
    pub(crate) output: Vec<u8>,
}

impl Lockstep {
    pub(crate) fn command(&self, pair: &Pair) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("check").args([&pair.old, &pair.new]).arg("--format=json");
        let mut options = pair.options.clone();
        options.timeout = self.timeout;
        // A block's settings have the names of the flags.
        let settings = markdown::settings(&Link { options, ..Link::default() });
        command
            .args(settings.iter().map(|(key, value)| format!("--{key}={value}")))
            .args(&pair.flags);
        command
    }

    pub(crate) fn check(&self, pair: &Pair) -> Result<(Run, Report)> {
        let run = fastest(&mut self.command(pair))?;
        let report = serde_json::from_slice(&run.output);
        Ok((run, report.with_context(|| format!("no report on {}", pair.id))?))
    }
}

pub(crate) fn fastest(command: &mut Command) -> Result<Run> {
    let mut best = once(command)?;
    for _ in (1..RUNS).take(if best.millis < LONG { RUNS } else { 0 }) {
        best = std::cmp::min_by(best, once(command)?, |a, b| a.millis.total_cmp(&b.millis));
    }
    Ok(best)
}

pub(crate) fn once(command: &mut Command) -> Result<Run> {
    let start = Instant::now();
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = child.with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let mut output = Vec::new();
    child.stdout.take().context("no output")?.read_to_end(&mut output)?;
    let ended = child.wait4()?;
    Ok(Run {
        millis: start.elapsed().as_secs_f64() * 1e3,
        megabytes: ended.rusage.maxrss as f64 / 1e6,
        succeeded: ended.status.success(),
        output,
    })
}
