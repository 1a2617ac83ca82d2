//! Why an `equivalent` verdict holds: in words, and as obligations for another solver.
//!
//! In text, a name with a prime (`x′`) is the new version's, and one with a zero (`x₀`) is a value
//! as the loop started. Code in a sentence is set between backticks.

use serde::{Deserialize, Serialize};

/// The proof of an `equivalent` verdict, for all its entries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Proof {
    /// The argument, in reading order.
    pub steps: Vec<ProofStep>,
    /// How many questions the solver answered with "never".
    pub obligations: u32,
    /// Those questions as an SMT-LIB 2 script, in which every `check-sat` must answer `unsat`.
    /// Only if [`Options::proof`](crate::Options::proof) asks for it, and nothing is `missing`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub smtlib: Option<String>,
    /// A sentence that says why there is no certificate, if there is none. The verdict stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<String>,
}

/// One part of the argument.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct ProofStep {
    /// The entry whose proof it belongs to.
    pub entry: String,
    /// How many steps it lies within, as an inner loop lies within an outer one.
    pub depth: u32,
    /// The lines of the old version's loops or functions that it is about.
    pub old_lines: Vec<u32>,
    /// Those of the new version's.
    pub new_lines: Vec<u32>,
    /// What it says. It ends with a colon if there are `facts`.
    pub sentence: String,
    /// What holds, each as a formula: `i′ = 2·i`.
    pub facts: Vec<String>,
}
