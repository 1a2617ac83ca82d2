//! The time to grade a generated class, with the command and on the grading page in Chromium.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lockstep_report::Verdict;
use serde::Deserialize;

use crate::process::{Lockstep, once};
use crate::row;

/// Grades a directory on the built site's page, and prints [`Timing`].
const SCRIPT: &str = "web/tests/time-grading.ts";
const SUBMISSION_COUNT: usize = 200;
const JOB_COUNT: &str = "2";

/// The exercise: read a count and that many marks, then print how many pass, and the best.
const TEMPLATE: &str = r#"#include <stdio.h>

int main(void) {
  int $n, $i, $mark, $passed = 0, $best = 0;
  if (scanf("%d", &$n) != 1) return 1;
  LOOP {
    if (scanf("%d", &$mark) != 1) return 1;
    COUNT
    MAXIMUM
  }
  PRINT
  return 0;
}
"#;

/// The correct forms of each part of [`TEMPLATE`]. The reference has the first of each.
const STYLES: [(&str, &[&str]); 4] = [
    (
        "LOOP",
        &[
            "for ($i = 0; $i < $n; $i++)",
            "for ($i = $n; $i > 0; $i--)",
            "$i = 0;\n  while ($n > $i++)",
            "for (; $n > 0; $n--)",
        ],
    ),
    (
        "COUNT",
        &[
            "if ($mark >= 50) $passed++;",
            "$passed += $mark > 49;",
            "if (!($mark < 50)) $passed = $passed + 1;",
        ],
    ),
    (
        "MAXIMUM",
        &[
            "if ($mark > $best) $best = $mark;",
            "$best = $best < $mark ? $mark : $best;",
            "if ($best <= $mark) $best = $mark;",
        ],
    ),
    (
        "PRINT",
        &[
            r#"printf("%d %d\n", $passed, $best);"#,
            r#"printf("%d ", $passed); printf("%d\n", $best);"#,
            r#"printf("%d %d", $passed, $best); putchar('\n');"#,
        ],
    ),
];

/// Wrong forms of those parts, from those that any input shows to those that few do.
const MISTAKES: [(&str, &str); 10] = [
    ("PRINT", r#"printf("%d %d", $passed, $best);"#),
    ("PRINT", r#"printf("%d %d\n", $best, $passed);"#),
    ("LOOP", "for ($i = 1; $i < $n; $i++)"),
    ("LOOP", "for ($i = 0; $i < $n && $i < 10; $i++)"),
    ("COUNT", "if ($mark > 50) $passed++;"),
    ("COUNT", "if ($mark >= 50) $passed = 1;"),
    ("COUNT", "if ($mark >= 50 && $mark < 100) $passed++;"),
    ("MAXIMUM", "$best = $mark;"),
    ("MAXIMUM", "if ($mark >= 50 && $mark > $best) $best = $mark;"),
    ("MAXIMUM", "while ($mark > $best) {}"),
];

const VARIABLES: [&str; 5] = ["$n", "$i", "$mark", "$passed", "$best"];
const NAMES: [[&str; 5]; 3] = [
    ["n", "i", "mark", "passed", "best"],
    ["count", "k", "x", "total", "max"],
    ["size", "j", "grade", "ok", "top"],
];

#[derive(Deserialize)]
struct Grades {
    submissions: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    verdict: Verdict,
}

#[derive(Deserialize)]
struct Timing {
    millis: f64,
    /// In the order of the paths.
    verdicts: Vec<Verdict>,
}

/// A submission that stays `unknown` costs the whole timeout, so each row states both.
pub(crate) fn measure(lockstep: &Lockstep, output_directory: &Path) -> Result<()> {
    let (reference, class) = (output_directory.join("reference.c"), output_directory.join("class"));
    fs::create_dir_all(&class)?;
    fs::write(&reference, generate_program(0, None))?;
    for index in 0..SUBMISSION_COUNT {
        let mistake = is_wrong(index).then(|| MISTAKES[index / 2 % MISTAKES.len()]);
        fs::write(class.join(format!("{index:03}.c")), generate_program(index / 2 + 1, mistake))?;
    }
    let timeout = lockstep.timeout.to_string();
    let mut command = Command::new(&lockstep.program);
    let run = once(command.arg("grade").args([&reference, &class]).args([
        "--jobs",
        JOB_COUNT,
        "--timeout",
        &timeout,
        "--format=json",
    ]))?;
    let grades: Grades =
        serde_json::from_slice(&run.output).context("the command gave no grades")?;
    let verdicts = grades.submissions.iter().map(|row| row.verdict).collect();
    report_timing("the command", &timeout, &Timing { millis: run.millis, verdicts })?;

    let mut node = Command::new("node");
    node.args(["--import", "tsx", SCRIPT]).args([&reference, &class]).args([JOB_COUNT, &timeout]);
    let output = node.stderr(Stdio::inherit()).output().context("cannot run node")?;
    report_timing(
        "Chromium",
        &timeout,
        &serde_json::from_slice(&output.stdout).context("the browser gave no grades")?,
    )
}

fn is_wrong(index: usize) -> bool {
    index % 2 == 1
}

/// The digits of `variant`, in mixed radix, choose a style for each part.
fn generate_program(variant: usize, mistake: Option<(&str, &str)>) -> String {
    let mut text = TEMPLATE.to_owned();
    if let Some((part, code)) = mistake {
        text = text.replace(part, code);
    }
    let mut digits = variant;
    for (part, styles) in STYLES {
        text = text.replace(part, styles[digits % styles.len()]);
        digits /= styles.len();
    }
    let names = VARIABLES.iter().zip(NAMES[variant % NAMES.len()]);
    names.fold(text, |text, (variable, name)| text.replace(variable, name))
}

fn report_timing(host: &str, timeout: &str, Timing { millis, verdicts }: &Timing) -> Result<()> {
    ensure!(verdicts.len() == SUBMISSION_COUNT, "{host} gave {} rows", verdicts.len());
    for (index, &verdict) in verdicts.iter().enumerate() {
        let expected = if is_wrong(index) { Verdict::Different } else { Verdict::Equivalent };
        ensure!(
            [expected, Verdict::Unknown].contains(&verdict),
            "{host}: {index:03}.c is {verdict:?}"
        );
    }
    let unknown_count = verdicts.iter().filter(|&&verdict| verdict == Verdict::Unknown).count();
    let measure = format!(
        "Grading {SUBMISSION_COUNT} submissions with {JOB_COUNT} jobs and a timeout of {timeout} s, {host}"
    );
    row(&measure, &format!("{:.1} s, {unknown_count} unknown", millis / 1e3), "60 s");
    Ok(())
}
