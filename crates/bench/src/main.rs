//! Measures the `lockstep` command, each figure beside what it is compared with in the same run.
//!
//! It links no engine: `cargo xtask bench` builds the command and the site first.

mod bounds;
mod browser;
mod grading;
mod pairs;
mod process;
mod solver;
mod speed;
mod statistics;

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::process::Lockstep;

/// Measures speed and memory, and prints Markdown tables
#[derive(Parser)]
struct Arguments {
    /// Suites of pairs, as JSON [default: the gallery]
    #[arg(value_name = "SUITE.json")]
    suites: Vec<PathBuf>,
    /// Measure only this (may repeat)
    #[arg(long, value_enum)]
    only: Vec<Part>,
    /// The seconds that each pair may take
    #[arg(long, default_value_t = 2.0)]
    timeout: f64,
    /// The command to measure
    #[arg(long, default_value = "target/release/lockstep")]
    lockstep: PathBuf,
    /// Where to write the pairs, the queries and each pair's figures
    #[arg(long, value_name = "DIR", default_value = "target/bench")]
    output_directory: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// The whole process against gcc, and the time to the full report
    Speed,
    /// The built-in solver against z3
    Solver,
    /// The engine in Chromium against the command, and its size
    Browser,
    /// Growth with the size of the code, and stopping on time
    Bounds,
    /// A generated class of 200, with the command and in Chromium
    Grading,
}

fn main() -> Result<()> {
    let Arguments { suites, only, timeout, lockstep, output_directory } = Arguments::parse();
    fs::create_dir_all(&output_directory)?;
    let lockstep = Lockstep { program: lockstep, timeout };
    let pairs = match &suites[..] {
        [] => pairs::load_gallery(&output_directory)?,
        _ => pairs::load_suites(&suites)?,
    };
    let is_selected = |part| only.is_empty() || only.contains(&part);
    println!("| Measure | Figure | Target |\n| --- | --- | --- |");
    if is_selected(Part::Speed) {
        speed::measure(&lockstep, &pairs, &output_directory)?;
    }
    if is_selected(Part::Solver) {
        solver::measure(&lockstep, &pairs, &output_directory)?;
    }
    if is_selected(Part::Browser) {
        browser::measure(&lockstep, &pairs, &output_directory)?;
    }
    if is_selected(Part::Bounds) {
        bounds::measure(&lockstep, &output_directory)?;
    }
    if is_selected(Part::Grading) {
        grading::measure(&lockstep, &output_directory)?;
    }
    Ok(())
}

fn row(measure: &str, figure: &str, target: &str) {
    println!("| {measure} | {figure} | {target} |");
}
