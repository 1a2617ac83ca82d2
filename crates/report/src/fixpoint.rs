//! One analysis in the correlating domain, with the steps by which it settled.
//!
//! The sub-states of a step are what the analysis held at that time. Only those of the points, which
//! come from its end, hold every state.

use serde::{Deserialize, Serialize};

use crate::{Domain, Point, SubState};

/// What one numeric domain finds, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Fixpoint {
    /// The numeric domain.
    pub domain: Domain,
    /// Why the analysis has no result, as a clause.
    pub failure: Option<String>,
    /// Whether this analysis alone shows that the outcomes are the same whenever both finish.
    pub proves_same: bool,
    /// What it knows at matched places. Nothing is run, so no variable is seen to differ.
    pub points: Vec<Point>,
    /// Its first steps, in order.
    pub steps: Vec<FixpointStep>,
    /// Whether it took more steps than those.
    pub has_more: bool,
}

/// What became of some sub-states at a pair of places.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FixpointStep {
    /// The old and the new line.
    pub lines: [u32; 2],
    /// What was done with them.
    pub operation: FixpointOperation,
    /// The invariant that they belong to, if they have come round a loop. Numbered from 0.
    pub invariant: Option<u32>,
    /// The variables, other than memory and the output, that both versions have there: the old name, and the new.
    pub variables: Vec<[String; 2]>,
    /// The sub-states that arrived.
    pub arriving: Vec<SubState>,
    /// What stands for them afterwards.
    pub result: Vec<SubState>,
}

/// What the analysis does with sub-states that arrive at a place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FixpointOperation {
    /// They enter a loop, and are followed through its first turn as they are.
    #[default]
    Enter,
    /// Those in which the same variables are equal are joined.
    Partition,
    /// They have come round a loop, and are the first form of an invariant.
    Start,
    /// They are joined into an invariant.
    Join,
    /// They are joined into an invariant, and its bounds that moved are given up.
    Widen,
    /// An invariant already holds them.
    Cover,
}
