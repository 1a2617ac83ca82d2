//! The whole `lockstep check` process against compiling the two files, and the time to a report.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use lockstep_report::{Stats, Status, Verdict};
use serde::Serialize;

use crate::pairs::Pair;
use crate::process::{Lockstep, fastest};
use crate::row;
use crate::statistics::quantile;

/// One pair's figures, which are also written out: to find the slow ones.
#[derive(Serialize)]
struct Figures<'a> {
    #[serde(flatten)]
    pair: &'a Pair,
    verdict: Verdict,
    termination: Status,
    stats: Stats,
    process_millis: f64,
    /// None if gcc rejects a file, as it does `T &x`.
    gcc_millis: Option<f64>,
}

pub(crate) fn measure(lockstep: &Lockstep, pairs: &[Pair], output_directory: &Path) -> Result<()> {
    let mut all = Vec::new();
    for pair in pairs {
        let (run, report) = lockstep.check(pair)?;
        all.push(Figures {
            pair,
            verdict: report.verdict,
            termination: report.termination.status,
            stats: report.stats,
            process_millis: run.millis,
            gcc_millis: compile(pair, output_directory)?,
        });
    }
    fs::write(output_directory.join("speed.json"), serde_json::to_string_pretty(&all)?)?;

    let with = |verdict| all.iter().filter(move |timing| timing.verdict == verdict);
    let solved = || with(Verdict::Equivalent).chain(with(Verdict::Different));
    row("Pairs decided", &format!("{} of {}", solved().count(), all.len()), "");
    let same_termination =
        with(Verdict::Equivalent).filter(|timing| timing.termination == Status::Same).count();
    let figure = format!("{same_termination} of {}", with(Verdict::Equivalent).count());
    row("Equivalent pairs that are proved to finish alike", &figure, "");

    let ratios: Vec<_> =
        all.iter().filter_map(|timing| Some(timing.process_millis / timing.gcc_millis?)).collect();
    let figure = format!("{:.2}, over {} pairs", quantile(ratios.clone(), 0.5), ratios.len());
    row("The whole process against `gcc -O0 -c` of both files, median ratio", &figure, "0.5");
    let [median, p95] =
        [0.5, 0.95].map(|share| quantile(solved().map(|timing| timing.stats.millis), share));
    let figure = format!("{median:.1} ms and {p95:.0} ms");
    row("Time to the full report of a decided pair, median and p95", &figure, "p95 of 250 ms");
    Ok(())
}

fn compile(pair: &Pair, output_directory: &Path) -> Result<Option<f64>> {
    let mut millis = 0.0;
    for file in [&pair.old, &pair.new] {
        let mut gcc = Command::new("gcc");
        let run = fastest(
            gcc.args(["-O0", "-c"]).arg(file).arg("-o").arg(output_directory.join("unit.o")),
        )?;
        if !run.succeeded {
            return Ok(None);
        }
        millis += run.millis;
    }
    Ok(Some(millis))
}
