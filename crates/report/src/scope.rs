//! What a verdict is about: the entries, their inputs, and how an input can be kept out.

use serde::{Deserialize, Serialize};

/// What was compared. An `equivalent` verdict says nothing beyond it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Scope {
    /// Every entry, in the order of the old version.
    pub entries: Vec<EntryScope>,
    /// How the old version may keep an input out.
    pub old: Exclusions,
    /// How the new version may.
    pub new: Exclusions,
}

/// One entry that was compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct EntryScope {
    /// Its name in the old version.
    pub name: String,
    /// The parameters and file-scope variables that both versions receive as inputs.
    pub inputs: Vec<InputScope>,
    /// Whether its old version uses a parameter, standard input, or the result of an external call.
    pub reads_input: bool,
}

/// One input of an entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct InputScope {
    /// Its name in witnesses and regions.
    pub name: String,
    /// What it ranges over, such as `0..255`. Two inputs with the same text have the same values.
    pub values: String,
}

/// How one version's code may keep an input out of the verdict. `false` is proved, `true` is not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Exclusions {
    /// It may drop one by an assumption, however that is spelt.
    pub assumes: bool,
    /// It may overflow on one on which the other version does not.
    pub overflows_alone: bool,
}
