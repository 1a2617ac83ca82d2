//! What `lockstep test` prints: a line for each block as it is checked, then the counts.

use super::layout::{Cell, DIFFERS, SAME, UNKNOWN, escape};

/// The result of one block, with its message.
pub(crate) enum Outcome {
    Passed(String),
    /// Its code is accepted, and it has no `expect` line.
    Unchecked(String),
    Failed(String),
}

#[derive(Default)]
pub(crate) struct TestCounts {
    passed: usize,
    unchecked: usize,
    failed: usize,
}

impl TestCounts {
    /// Counts a block, and returns its output line.
    pub(crate) fn record(&mut self, location: &str, outcome: Outcome) -> String {
        let (count, style, label, detail) = match outcome {
            Outcome::Passed(expected) => (&mut self.passed, SAME, "ok  ", expected),
            Outcome::Unchecked(headline) => {
                (&mut self.unchecked, UNKNOWN, "ran ", format!("no `expect` line; {headline}"))
            }
            Outcome::Failed(reason) => (&mut self.failed, DIFFERS.bold(), "FAIL", reason),
        };
        *count += 1;
        let label = Cell::styled(style, label).to_ansi();
        format!("{label} {}: {}\n", escape(location), escape(&detail))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.passed + self.unchecked + self.failed == 0
    }

    pub(crate) fn has_failures(&self) -> bool {
        self.failed > 0
    }

    pub(crate) fn format_summary(&self) -> String {
        let mut counts = format!("{} passed, {} failed", self.passed, self.failed);
        if self.unchecked > 0 {
            counts += &format!(", {} with no `expect` line", self.unchecked);
        }
        let style = if self.has_failures() { DIFFERS } else { SAME };
        format!("\n{}\n", Cell::styled(style.bold(), &counts).to_ansi())
    }
}
