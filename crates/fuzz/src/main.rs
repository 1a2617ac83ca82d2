//! Looks for false claims: writes random pairs of programs, checks them with Lockstep, and tries
//! the claims of the report on runs of the interpreter (`claims`) or of gcc's executables (`gcc`).
//!
//! A seed fixes the pair and the options, so a failure can be had again by its seed alone.

mod campaign;
mod choices;
mod claims;
#[cfg(test)]
mod concrete;
mod gcc;
mod generate;
mod native;
mod shrink;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use lockstep::Engine;

use crate::campaign::Campaign;
use crate::generate::ENGINES;

/// Checks Lockstep's claims about random pairs, and prints each failure as a small test
#[derive(Parser)]
struct Arguments {
    /// What judges the claims. Each has pairs of its own
    #[arg(long, value_enum, default_value_t = Oracle::Interpreter)]
    oracle: Oracle,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many pairs to check
    #[arg(long, default_value_t = 100_000)]
    pairs: u64,
    /// Check this engine only
    #[arg(long, value_parser = |name: &str| serde_json::from_value::<Engine>(name.into()))]
    engine: Option<Engine>,
    /// Compare one program in this many with gcc, or run its C test under `--oracle gcc`. None for 0
    #[arg(long, default_value_t = 50)]
    gcc_every: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long)]
    jobs: Option<usize>,
    /// Stop after this many failures
    #[arg(long, default_value_t = 10)]
    failures: usize,
    /// Print failures as they were made
    #[arg(long)]
    no_shrink: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Oracle {
    /// Every claim of a report, on pairs of loops, recursion, arithmetic and memory
    Interpreter,
    /// Verdicts and witnesses, on pairs with external functions, libc and standard input
    Gcc,
    /// No claim: counts how often one injected bug is the only edit that is blamed
    Blame,
}

fn main() -> ExitCode {
    let Arguments { oracle, from, pairs, engine, gcc_every, jobs, failures, no_shrink } =
        Arguments::parse();
    let campaign = Campaign {
        seeds: from..from.saturating_add(pairs),
        engines: engine.map_or(ENGINES.to_vec(), |engine| vec![engine]),
        gcc_every,
        jobs: jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)),
        max_failure_count: failures,
        shrinks: !no_shrink,
    };
    let (summary, failure_count) = match oracle {
        Oracle::Interpreter => {
            let statistics = campaign.run();
            (statistics.to_string(), statistics.failures)
        }
        Oracle::Blame => (claims::measure_blame(from, pairs).to_string(), 0),
        Oracle::Gcc => {
            let statistics = gcc::run_campaign(&campaign);
            (statistics.to_string(), statistics.failure_count)
        }
    };
    println!("{summary}");
    if failure_count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::campaign::Statistics;

    fn run_campaign(engines: &[Engine], seeds: std::ops::Range<u64>, gcc_every: u64) -> Statistics {
        let engines = engines.to_vec();
        let statistics =
            Campaign { seeds, engines, gcc_every, jobs: 1, max_failure_count: 1, shrinks: true }
                .run();
        assert_eq!(statistics.failures, 0);
        statistics
    }

    #[test]
    fn all_engines_make_sound_claims() {
        let statistics = run_campaign(&ENGINES, 0..400, 0);
        assert!(statistics.proved >= 80 && statistics.different >= 40, "{statistics}");
    }

    #[test]
    fn summaries_regions_are_sound() {
        let statistics = run_campaign(&[Engine::Summaries], 400..900, 0);
        assert!(statistics.exact >= 10, "{statistics}");
    }

    #[test]
    #[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
    fn interpreter_matches_gcc() {
        if !native::is_gcc_installed() {
            return;
        }
        let statistics = run_campaign(&[Engine::Testing], 900..960, 1);
        assert!(statistics.compiled >= 20, "{statistics}");
    }
}
