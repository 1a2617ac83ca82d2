//! The answer to a check.

use serde::{Deserialize, Serialize};

use crate::{
    Alignment, Assumption, Edit, Engine, FunctionReport, Input, PathDifference, Point, Proof,
    Regions, Repair, Scope, Witness,
};

/// The version of the report's JSON form.
pub const SCHEMA: u32 = 1;

/// All that is known about two versions. Every claim in it is true, even while it is partial.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Report {
    /// [`SCHEMA`].
    pub schema: u32,
    /// The answer.
    pub verdict: Verdict,
    /// The answer in plain words, with the entry, the assumptions and every caveat.
    pub headline: String,
    /// The function that decided the verdict.
    pub entry: String,
    /// All that narrows the verdict. The text of each is part of the headline.
    pub assumptions: Vec<Assumption>,
    /// What that function takes: its parameters, then the globals that are inputs.
    pub inputs: Vec<Input>,
    /// Why the verdict is `unknown`.
    pub reason: Option<String>,
    /// The engine that decided the verdict.
    pub engine: Option<Engine>,
    /// An input on which the versions differ, if the verdict is `different`.
    pub witness: Option<Witness>,
    /// Is there an input on which exactly one version diverges?
    pub termination: SideQuestion,
    /// Is there one on which exactly one overflows, or both do and the wrapped outcomes differ?
    pub overflow: SideQuestion,
    /// Do the outcomes differ when pointer arguments overlap?
    pub aliasing: SideQuestion,
    /// Does a later call differ, because of a global that started from its initialiser?
    pub state: SideQuestion,
    /// Do the outcomes differ when an allocation fails?
    pub allocation: SideQuestion,
    /// Do they differ on an input on which the old version is free of undefined behaviour?
    pub refinement: SideQuestion,
    /// What is known short of a proof, if the verdict is `unknown`.
    pub bounded: Option<Bounded>,
    /// The inputs on which the versions are known to differ, and known to be the same.
    pub regions: Regions,
    /// How they differ, for each pair of paths that was found to.
    pub differences: Vec<PathDifference>,
    /// What is known at matched places in the code.
    pub points: Vec<Point>,
    /// The runs of changed lines, each with what undoing it shows, if the options ask for points.
    pub edits: Vec<Edit>,
    /// The proof that undoing just the causes restores equivalence, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
    /// The steps that `speculate` chose and rejected, if it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alignment: Option<Alignment>,
    /// Why an `equivalent` verdict holds, if `induction` found it or the options ask.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// What is known about each function that the entry reaches.
    pub functions: Vec<FunctionReport>,
    /// What was compared, unless the input was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// Things that the user should know, such as a parameter whose type changed.
    pub notes: Vec<String>,
    /// Errors if the verdict is `error`, and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// What the check cost, and why it ended.
    pub stats: Stats,
}

/// The answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Proved for every input, under the assumptions listed.
    Equivalent,
    /// There is a witness.
    Different,
    /// Neither was shown.
    #[default]
    Unknown,
    /// The input was refused.
    Error,
}

/// How far an `unknown` pair is known to agree. It is no proof of equivalence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Bounded {
    /// The versions are proved the same on every input on which neither runs more consecutive
    /// iterations of one loop than this, nor recurses deeper. Some such input exists.
    pub iterations: u32,
    /// The number of distinct inputs on which both versions were run.
    pub runs: u64,
}

impl Bounded {
    /// The bound with its unit, such as "8 iterations".
    pub fn describe_iterations(self) -> String {
        format!("{} iteration{}", self.iterations, if self.iterations == 1 { "" } else { "s" })
    }
}

/// The answer to one side question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SideQuestion {
    /// What is known.
    pub status: Status,
    /// The evidence for `differs`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// The function that the witness is an input of, if that is not the report's entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
}

/// Whether something is the same in both versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Proved the same.
    Same,
    /// Seen to differ.
    Differs,
    /// Neither.
    #[default]
    Unknown,
}

/// An error or a warning, at its place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the check.
    pub severity: Severity,
    /// The text that it is about.
    pub file: Source,
    /// The line where it starts, from 1.
    pub line: u32,
    /// The character where it starts, from 1.
    pub column: u32,
    /// The line where it ends.
    pub end_line: u32,
    /// The character after its last.
    pub end_column: u32,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// C declarations for the names that a missing header would declare. They go above both versions, for the user to correct.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declarations: Option<String>,
}

impl Diagnostic {
    /// Whether it points at some text. One about a whole file or an option is empty, at the start.
    pub fn has_place(&self) -> bool {
        (self.line, self.column).max((self.end_line, self.end_column)) > (1, 1)
    }
}

/// Whether a diagnostic stops the check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It does.
    #[default]
    Error,
    /// It does not.
    Warning,
}

/// A text that the user gave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The old version.
    #[default]
    Old,
    /// The new version.
    New,
    /// The options. For an assumption, the line is its number and the column is within it.
    Options,
}

/// What a check cost, and why it ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Stats {
    /// The time taken, filled in by whoever owns a clock.
    pub millis: f64,
    /// The steps counted, which are the same on every machine.
    pub steps: u64,
    /// Why the work ended. `None` in a partial report, while it goes on.
    pub stop: Option<Stop>,
}

/// Why a check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stop {
    /// Nothing was left to try.
    Finished,
    /// The step limit was reached.
    Steps,
    /// The time-out came.
    Timeout,
    /// The user stopped it.
    Cancelled,
    /// The memory limit was reached.
    Memory,
}
