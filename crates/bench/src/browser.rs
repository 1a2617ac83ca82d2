//! The engine in Chromium against the command on the same pairs, and the size of its download.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lockstep_report::{Stats, Stop};
use serde::Deserialize;
use serde_json::json;

use crate::pairs::Pair;
use crate::process::Lockstep;
use crate::row;
use crate::statistics::quantile;

/// Runs the built site's engine on a file of requests, and prints [`Timings`].
const SCRIPT: &str = "web/tests/time-engine.ts";

#[derive(Deserialize)]
struct Timings {
    kilobytes: f64,
    /// Those of each request's quickest run.
    stats: Vec<Stats>,
}

pub(crate) fn measure(lockstep: &Lockstep, pairs: &[Pair], output_directory: &Path) -> Result<()> {
    let (mut requests, mut natives) = (Vec::new(), Vec::new());
    // The browser knows no flags, and a time-out takes equally long everywhere.
    for pair in pairs.iter().filter(|pair| pair.flags.is_empty()) {
        let (_, report) = lockstep.check(pair)?;
        if report.stats.stop != Some(Stop::Timeout) {
            let text =
                |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            let mut options = pair.options.clone();
            options.timeout = 100.0 * lockstep.timeout;
            requests.push(
                json!({ "old": text(&pair.old)?, "new": text(&pair.new)?, "options": options }),
            );
            natives.push((pair, report.stats));
        }
    }
    let file = output_directory.join("requests.json");
    fs::write(&file, serde_json::to_string(&requests)?)?;
    let mut node = Command::new("node");
    node.args(["--import", "tsx", SCRIPT]).arg(file).stderr(Stdio::inherit());
    let output = node.output().context("cannot run node")?;
    let Timings { kilobytes, stats } =
        serde_json::from_slice(&output.stdout).context("the browser gave no timings")?;

    let mut ratios = Vec::new();
    for ((pair, native), browser) in natives.into_iter().zip(stats) {
        ensure!(native.steps == browser.steps, "{}: the browser counts other steps", pair.id);
        ratios.push(browser.millis / native.millis);
    }
    let figure = format!("{:.2}, over {} pairs", quantile(ratios.clone(), 0.5), ratios.len());
    row("Chromium against the command, median ratio", &figure, "2.0");
    row("The engine's WebAssembly, brotli", &format!("{kilobytes:.0} kB"), "600 kB");
    Ok(())
}
