//! What the engines learn beyond the verdict: regions and functions.

use serde::{Deserialize, Serialize};

use crate::{Verdict, WitnessKind};

/// Sets of inputs, as C expressions read over unbounded integers. `0` is empty and `1` is full.
/// They say nothing about an input that is set aside or dropped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Regions {
    /// Inputs on which the outcomes differ.
    pub different: String,
    /// The part of `different` on which exactly one version diverges.
    pub termination: String,
    /// Inputs on which the outcomes are the same, or both versions diverge.
    pub same: String,
    /// Whether `different` and `same` cover every input.
    pub complete: bool,
    /// A short condition under which the outcomes are proved the same, if one was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sufficient: Option<String>,
    /// Whether `different` merely says that the two results are unequal. It is true, and can be
    /// evaluated, but it tells a reader nothing, so neither it nor `same` is displayed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub restates_results: bool,
    /// Whether the path differences beside these regions cover every input on which the versions differ.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lists_all_differences: bool,
}

impl Default for Regions {
    fn default() -> Self {
        Self {
            different: "0".into(),
            termination: "0".into(),
            same: "0".into(),
            complete: false,
            sufficient: None,
            restates_results: false,
            lists_all_differences: false,
        }
    }
}

/// Inputs on which the versions differ in one way, with what each does there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct PathDifference {
    /// The inputs, as a region.
    pub condition: String,
    /// How the outcomes differ.
    pub kind: WitnessKind,
    /// What the old version does, in terms of the inputs: `returns x + 1`.
    pub old: String,
    /// What the new version does.
    pub new: String,
    /// Whether `old` or `new` has a placeholder for a value that no C expression was found for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_unknown_value: bool,
}

impl PathDifference {
    /// How many of them a report lists at most. This is no part of the promised interface.
    #[doc(hidden)]
    pub const MAX_LISTED_COUNT: usize = 6;
}

/// What is known about one function and its partner.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct FunctionReport {
    /// Its name: the old version's, if it has one.
    pub name: String,
    /// Its name in the new version, if it was renamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_name: Option<String>,
    /// The verdict on this function alone, for any arguments.
    pub verdict: Verdict,
    /// How that verdict came about.
    pub status: FunctionStatus,
    /// Whether it holds an edit that is a cause of the witness's difference. One that is only
    /// `different` may have no part in that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cause: bool,
    /// Whether an engine had to look at its code.
    pub analysed: bool,
    /// The functions that it calls in either version.
    pub calls: Vec<String>,
    /// Its difference summary, over its own parameters and the globals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regions: Option<Regions>,
    /// Its path differences.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<PathDifference>,
    /// The paths that the old version's summary covers, up to 2^32 - 1. A call or a loop is one step.
    pub old_paths: u32,
    /// The paths that the new version's summary covers.
    pub new_paths: u32,
    /// What was explored on demand while this pair was compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refinements: Vec<Refinement>,
}

/// How a function compares with its partner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FunctionStatus {
    /// Neither it nor anything that it uses has changed.
    Unchanged,
    /// Its code is unchanged, and every change below it is proved harmless.
    Unaffected,
    /// It is proved equivalent.
    Equivalent,
    /// It differs on some arguments, which its callers may never pass.
    Different,
    /// Neither was shown.
    #[default]
    Unknown,
    /// Only the new version has it.
    Added,
    /// Only the old version has it.
    Removed,
}

/// Code that was explored because an answer depended on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Refinement {
    /// The function that was explored, or that holds the loop.
    pub function: String,
    /// The line of the loop, if it was one: the old version's, unless only the new one was explored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loop_line: Option<u32>,
    /// The turns of the loop, or the nested calls, that were explored.
    pub depth: u32,
}
