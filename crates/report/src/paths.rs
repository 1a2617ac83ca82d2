//! What each version of one function does, path by path.

use serde::{Deserialize, Serialize};

/// The summaries of a function and of its partner.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PathSummaries {
    /// The old version's, unless the function was added.
    pub old: Option<PathSummary>,
    /// The new version's, unless it was removed.
    pub new: Option<PathSummary>,
}

/// What one function does, for any arguments and globals. Like a region, it says nothing about an
/// input that overflows, breaks an assumption in the code, or has pointers that overlap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PathSummary {
    /// Its paths, without those whose condition C cannot express.
    pub paths: Vec<Path>,
    /// Whether they cover every input.
    pub complete: bool,
}

/// Some inputs, and what a function does on them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Path {
    /// The inputs, as a region.
    pub condition: String,
    /// What it does, in terms of the inputs: `returns x + 1`.
    pub effect: String,
}
