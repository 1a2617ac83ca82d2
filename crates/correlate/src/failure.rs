//! Why an analysis has no result.

use lockstep_budget::Exhausted;

/// Why an analysis has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// Its budget is exhausted.
    Exhausted,
    /// No budget would help. The reason is a lower-case clause for the user.
    Unmodelled(&'static str),
    /// No budget would help, since the code does this. It completes the sentence "the code ...".
    Unsupported(&'static str),
    /// Objects cannot be followed one by one, but they can in a pool.
    NeedsPool,
}

impl From<Exhausted> for Failure {
    fn from(_: Exhausted) -> Self {
        Self::Exhausted
    }
}

impl Failure {
    /// A lower-case clause for the user.
    pub(crate) fn describe(self) -> String {
        match self {
            Self::Exhausted | Self::NeedsPool => "the analysis takes too long".into(),
            Self::Unmodelled(reason) => reason.into(),
            Self::Unsupported(construct) => {
                format!("the code {construct}, which the provers do not model")
            }
        }
    }
}
