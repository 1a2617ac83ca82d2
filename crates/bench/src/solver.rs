//! The built-in solver against z3, on the queries that the engines make.
//!
//! One z3 process serves all queries. Its time is that of `check-sat` alone, less a round trip,
//! so start-up and parsing are left out.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::pairs::Pair;
use crate::process::{Lockstep, once};
use crate::row;
use crate::statistics::geometric_mean;

/// How many of each pair's queries are put to z3, evenly spaced.
const QUERIES_PER_PAIR: usize = 12;
/// A query that z3 gives up on counts as this long.
const Z3_MILLIS: u32 = 500;
/// z3 can overrun its own limit for hours. After this long it is replaced.
const Z3_TIMEOUT: Duration = Duration::from_secs(3);
/// Shorter times than this are noise.
const MIN_MICROS: f64 = 5.0;

pub(crate) fn measure(lockstep: &Lockstep, pairs: &[Pair], output_directory: &Path) -> Result<()> {
    let (mut z3, queries) = (Z3::start()?, output_directory.join("queries"));
    let (mut ratios, mut undecided) = (Vec::new(), 0);
    for pair in pairs {
        fs::remove_dir_all(&queries).ok();
        once(lockstep.command(pair).arg("--dump-queries").arg(&queries))?;
        let count = fs::read_dir(&queries)?.count();
        for number in (1..=count).step_by(count.div_ceil(QUERIES_PER_PAIR).max(1)) {
            let file = queries.join(format!("{number:06}.smt2"));
            let script = fs::read_to_string(&file)?;
            let mut header = script.split_whitespace().skip(1);
            let (ours, micros) =
                header.next().zip(header.next()).context("a query has no header")?;
            // The engine's time slice ended first, which says nothing of the solver's time.
            if ours == "unknown" {
                undecided += 1;
                continue;
            }
            let (theirs, z3_micros) = z3.solve(&script)?;
            ensure!(
                theirs == ours || theirs == "unknown",
                "{}: the solver says {ours} of {}, and z3 says {theirs}",
                pair.id,
                file.display()
            );
            ratios.push(micros.parse::<f64>()?.max(MIN_MICROS) / z3_micros.max(MIN_MICROS));
        }
    }
    let figure = format!(
        "{:.2}, over {} questions with no disagreement; {undecided} more ran out of their turn",
        geometric_mean(&ratios),
        ratios.len()
    );
    row("The built-in solver against z3, geometric mean of the ratios", &figure, "1.0");
    Ok(())
}

struct Z3 {
    process: Child,
    input: ChildStdin,
    lines: Receiver<String>,
}

impl Z3 {
    fn start() -> Result<Self> {
        let mut command = Command::new("z3");
        command
            .args(["-in", &format!("-t:{Z3_MILLIS}")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command.spawn().context("cannot run z3")?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Ok(Self { process, input, lines })
    }

    /// Its answer, and the microseconds that it took.
    fn solve(&mut self, script: &str) -> Result<(String, f64)> {
        match self.solve_in_time(script) {
            Err(error) if error.downcast_ref() == Some(&RecvTimeoutError::Timeout) => {
                *self = Self::start()?;
                Ok(("unknown".into(), f64::from(Z3_MILLIS) * 1e3))
            }
            result => result,
        }
    }

    fn solve_in_time(&mut self, script: &str) -> Result<(String, f64)> {
        let assertions = script.trim_end().strip_suffix("(check-sat)").context("no check-sat")?;
        let (echo, _) = self.run_commands(&format!("(push)\n{assertions}(echo \"read\")"))?;
        ensure!(echo == "read", "z3 refuses a query: {echo}");
        let (result, micros) = self.run_commands("(check-sat)")?;
        self.run_commands("(pop)(echo \"done\")")?;
        let (_, round_trip) = self.run_commands("(echo \"idle\")")?;
        Ok((result, micros - round_trip))
    }

    fn run_commands(&mut self, commands: &str) -> Result<(String, f64)> {
        let start = Instant::now();
        self.input.write_all(format!("{commands}\n").as_bytes())?;
        let line = self.lines.recv_timeout(Z3_TIMEOUT)?;
        Ok((line.trim().to_owned(), start.elapsed().as_secs_f64() * 1e6))
    }
}

impl Drop for Z3 {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
