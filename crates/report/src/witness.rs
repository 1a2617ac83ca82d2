//! An input, and what each version does on it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// One input with both outcomes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Witness {
    /// How the outcomes differ.
    pub kind: WitnessKind,
    /// Parameters and input globals, by the old version's names.
    pub inputs: IndexMap<String, Value>,
    /// The same input for reading, one assignment an entry: `n = 3`, `a[0] = 7`, `p = NULL`.
    /// It starts with any earlier calls, each followed by [`NEXT_CALL`](Self::NEXT_CALL), and ends
    /// with external results: `read_port() = 7`. Joined by commas, it can be run again.
    pub assignments: Vec<String>,
    /// The whole standard input, one character for each byte (U+0000 to U+00FF), if a run reads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
    /// The arguments of `main` in the same encoding, if a run reads them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argv: Option<Vec<String>>,
    /// The results of external calls, in call order. One left out is zero.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub externals: Vec<ExternalResult>,
    /// For the `state` question: the inputs of the earlier calls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<IndexMap<String, Value>>,
    /// What the old version does.
    pub old: Outcome,
    /// What the new version does.
    pub new: Outcome,
}

impl Witness {
    /// The entry of [`assignments`](Self::assignments) that stands between two calls.
    pub const NEXT_CALL: &str = "then";

    /// The assignments of [`inputs`](Self::inputs), without earlier calls and external results.
    pub fn input_assignments(&self) -> &[String] {
        let last =
            self.assignments.rsplit(|entry| entry == Self::NEXT_CALL).next().unwrap_or_default();
        let is_external =
            |entry: &String| entry.split('=').next().is_some_and(|target| target.contains("()"));
        &last[..last.iter().position(is_external).unwrap_or(last.len())]
    }

    /// What each version prints to standard output, and where the two texts first differ.
    pub fn compare_stdout(&self) -> OutputComparison {
        let [old, new] = [&self.old, &self.new].map(|outcome| {
            let texts = outcome.trace.iter().filter_map(|event| match event {
                Event::Stdout(text) => Some(text.as_str()),
                Event::Stderr(_) | Event::Call(_) => None,
            });
            texts.collect::<String>()
        });
        let common = old.chars().zip(new.chars()).take_while(|(old, new)| old == new);
        let first_difference = (old != new).then(|| common.map(|pair| pair.0.len_utf8()).sum());
        OutputComparison { old, new, first_difference }
    }
}

/// The standard output of both versions on one witness.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputComparison {
    /// What the old version prints.
    pub old: String,
    /// What the new version prints.
    pub new: String,
    /// The byte length of their common prefix, unless they are equal. It is a character boundary
    /// in both, and is the end of one if that is a prefix of the other.
    pub first_difference: Option<usize>,
}

/// How two outcomes differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum WitnessKind {
    /// In a value, in memory or in the trace.
    #[default]
    Output,
    /// One version faults.
    Fault,
    /// One version diverges.
    Termination,
}

/// An input or a result. Numbers are strings, so that 64-bit values survive JavaScript.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Value {
    /// The null pointer.
    #[default]
    Null,
    /// A number, or in a result a pointer such as `&a[2]`.
    Text(String),
    /// A struct by field name, memory by index, or a pointer given by `alias` and `offset`.
    Parts(IndexMap<String, Value>),
}

/// What one external call gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct ExternalResult {
    /// The function.
    pub name: String,
    /// Its result.
    pub value: Value,
    /// What it writes through each pointer argument, by the argument's position from 0.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub writes: IndexMap<String, Value>,
    /// What it writes to other objects that it can reach, by name: a global, a variable whose address
    /// an earlier call got, or the elements behind a pointer. A part that is left out is unchanged.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub stores: IndexMap<String, Value>,
    /// All of that in words that can follow the function's name: `sets count = 1 and returns 7`.
    /// Empty if a `void` function writes nothing.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
}

/// What one version does on one input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Outcome {
    /// How the run ends.
    pub outcome: OutcomeKind,
    /// Why it faults, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<FaultCause>,
    /// The value returned, or given to `exit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// The outcome in words, with what sets it apart: `returns 1 and leaves a[0] = 7`.
    pub summary: String,
    /// The line where the run returns, exits or faults, or of the loop that it never leaves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The line of its first signed overflow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overflow_line: Option<u32>,
    /// The globals and cells whose final value differs from the other version's, such as `a[0]`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub memory: IndexMap<String, Value>,
    /// What it prints and calls, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<Event>,
}

/// How a run ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum OutcomeKind {
    /// The entry returns.
    #[default]
    Returns,
    /// It calls `exit`.
    Exits,
    /// It faults.
    Faults,
    /// It is proved never to end.
    Diverges,
    /// It overflows and was not followed to its end. Only the `overflow` question has this.
    Overflows,
    /// It was not followed to its end, because the traces had already parted.
    Continues,
}

/// Why a run faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FaultCause {
    /// A failed `assert`, `abort()` or a trap.
    Abort,
    /// Undefined behaviour.
    Undefined,
}

/// A stretch of text on one stream, or one external call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Event {
    /// Text on standard output.
    Stdout(String),
    /// Text on standard error.
    Stderr(String),
    /// A call with its arguments, such as `unlock(3)`.
    Call(String),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_difference_is_a_byte_offset_into_stdout() {
        let find_difference = |old: &str, new: &str| {
            let mut witness = Witness::default();
            witness.old.trace = vec![Event::Stderr("log".into()), Event::Stdout(old.into())];
            witness.new.trace = new.chars().map(|text| Event::Stdout(text.into())).collect();
            witness.compare_stdout().first_difference
        };
        assert_eq!(find_difference("é=é", "é=è"), Some(3));
        assert_eq!(find_difference("7\n", "7"), Some(1));
        assert_eq!(find_difference("same", "same"), None);
    }
}
