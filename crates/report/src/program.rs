//! The correlating program, line by line.

use serde::{Deserialize, Serialize};

/// One line of the correlating program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramLine {
    /// Its role in the program.
    pub kind: ProgramLineKind,
    /// Its text, with its indentation and without a line end.
    pub text: String,
}

/// The role of a [`ProgramLine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProgramLineKind {
    /// It precedes the interleaved commands.
    Declaration,
    /// A guarded command of the old version.
    Old,
    /// A guarded command of the new version.
    New,
    /// The comment that marks a correlation point.
    Point,
    /// The head or the end of a loop, or the end of the function.
    Control,
}

impl ProgramLine {
    /// The C text of `lines`.
    pub fn join(lines: &[Self]) -> String {
        lines.iter().flat_map(|line| [&line.text, "\n"]).collect()
    }
}
