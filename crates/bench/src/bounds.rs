//! How the cost grows with the code, and how soon and how small an undecided check ends.

use std::path::Path;

use anyhow::Result;
use lockstep_report::Stop;

use crate::pairs::Pair;
use crate::process::Lockstep;
use crate::row;

/// Writes one version of a pair of some size, in one of two representations.
type Family = fn(usize, bool) -> String;

/// Each is measured at this size, and at ten times it.
const FAMILIES: [(&str, usize, Family); 5] = [
    ("functions in a chain of calls", 100, chain),
    ("functions that nothing calls", 100, entries),
    ("branches in a row", 100, branches),
    ("branches of one `else if`", 100, alternatives),
    ("loops in a row", 20, loops),
];
const ENGINES: [&str; 7] =
    ["auto", "summaries", "correlate", "speculate", "induction", "bounded", "testing"];

pub(crate) fn measure(lockstep: &Lockstep, output_directory: &Path) -> Result<()> {
    let pair = |name: &str, size, family: Family| {
        Pair::write(
            output_directory,
            format!("{size} {name}"),
            [&family(size, false), &family(size, true)],
        )
    };
    let patient = Lockstep { program: lockstep.program.clone(), timeout: 60.0 };
    for (name, size, family) in FAMILIES {
        let (small, _) = patient.check(&pair(name, size, family)?)?;
        let (large, report) = patient.check(&pair(name, 10 * size, family)?)?;
        let figure = format!(
            "{:.1} times the time and {:.1} times the memory: {:?} in {:.0} ms",
            large.millis / small.millis,
            large.megabytes / small.megabytes,
            report.verdict,
            large.millis,
        );
        row(&format!("From {size} to {} {name}", 10 * size), &figure.to_lowercase(), "15 times");
    }

    let (mut latest, mut largest, mut stopped) = (0f64, 0f64, 0);
    for (size, family) in [(1, products as Family), (1, recursion), (5_000, alternatives)] {
        for engine in ENGINES {
            let flags = vec![format!("--engine={engine}")];
            let (run, report) = lockstep.check(&Pair { flags, ..pair("hard", size, family)? })?;
            if report.stats.stop == Some(Stop::Timeout) {
                (latest, stopped) = (latest.max(run.millis - 1e3 * lockstep.timeout), stopped + 1);
            }
            largest = largest.max(run.megabytes);
        }
    }
    row(
        "Latest end of the process after its time-out",
        &format!("{latest:.0} ms, of {stopped} runs"),
        "100 ms",
    );
    row("Most memory in those runs", &format!("{largest:.0} MB"), "512 MB");
    Ok(())
}

fn each(size: usize, line: impl Fn(usize) -> String) -> String {
    (1..=size).map(|number| line(number) + "\n").collect()
}

fn doubling(is_new: bool) -> &'static str {
    if is_new { "x + x" } else { "2 * x" }
}

fn chain(size: usize, is_new: bool) -> String {
    format!("unsigned f0(unsigned x) {{ return {}; }}\n", doubling(is_new))
        + &each(size, |n| format!("unsigned f{n}(unsigned x) {{ return f{}(x) + {n}; }}", n - 1))
}

fn entries(size: usize, is_new: bool) -> String {
    each(size, |n| format!("unsigned f{n}(unsigned x) {{ return {} + {n}; }}", doubling(is_new)))
}

fn function(body: String) -> String {
    format!("unsigned f(int x) {{\nunsigned r = 0;\n{body}return r;\n}}\n")
}

fn branches(size: usize, is_new: bool) -> String {
    let test = |n| if is_new { format!("x > {n}") } else { format!("x >= {}", n + 1) };
    function(each(size, |n| format!("if ({}) r += {n};", test(n))))
}

fn alternatives(size: usize, is_new: bool) -> String {
    let test = |n| if is_new { format!("x == {n}") } else { format!("{n} == x") };
    function(each(size, |n| format!("if ({}) r = {}; else", test(n), n * 7 % 13)) + "r = 99;\n")
}

fn loops(size: usize, is_new: bool) -> String {
    let (test, update) = if is_new { ("x > i", "r = r +") } else { ("i < x", "r +=") };
    function(each(size, |n| format!("for (int i = 0; {test}; i++) {update} {n};")))
}

/// Multiplication by shifts, which no engine can relate to a product.
fn products(_: usize, is_new: bool) -> String {
    let body = if is_new { "for (; y; y >>= 1, x <<= 1) if (y & 1) r += x;" } else { "r = x * y;" };
    format!(
        "unsigned long f(unsigned long x, unsigned long y) {{ unsigned long r = 0; {body} return r * r % 1000003; }}"
    )
}

/// A difference behind more calls than could ever be made.
fn recursion(_: usize, is_new: bool) -> String {
    let extra = if is_new { "if (n == 77777) return 1;" } else { "" };
    format!(
        "unsigned f(unsigned n, unsigned k) {{ {extra} return n < 3 ? k * k : f(n - 1, k) + f(n - 2, k + 1) * f(n - 3, k); }}"
    )
}
