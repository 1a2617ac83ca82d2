//! What narrows a claim.

use serde::{Deserialize, Serialize};

/// A condition under which the verdict holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Assumption {
    /// Its kind.
    pub id: AssumptionKind,
    /// The part of the headline that states it.
    pub text: String,
    /// Whether `text` gives an input on which it matters. Otherwise none may exist.
    #[serde(default)]
    pub has_example: bool,
}

impl Assumption {
    /// An assumption of kind `id` that the headline states as `text`.
    pub fn new(id: AssumptionKind, text: String) -> Self {
        Self { id, text, has_example: false }
    }
}

/// The kind of an [`Assumption`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AssumptionKind {
    /// The `state` question is not proved the same.
    State,
    /// The `termination` question is not proved the same.
    Termination,
    /// Both versions are undefined on some input.
    Undefined,
    /// The `overflow` question is not proved the same.
    Overflow,
    /// The `aliasing` question is not proved the same.
    Aliasing,
    /// The `allocation` question is not proved the same.
    Allocation,
    /// A proof keeps a global that other files could change at its initial value, or a witness
    /// moves one from it.
    Globals,
    /// A proof needs an array parameter to be non-null, or to have its declared bounds.
    Arrays,
    /// A proof needs external functions not to call back into the file.
    Callbacks,
    /// A proof needs other code not to read what the library leaves in `errno`.
    Errno,
    /// Memory or a global has another type in each version, and a proof covers only the values
    /// that both types hold.
    Types,
    /// The answer rests on an order of evaluation that C leaves unspecified.
    Order,
    /// The answer rests on a guess about a missing header.
    Headers,
    /// `assume` or an option narrows the claim.
    User,
}

impl AssumptionKind {
    /// Its name in JSON.
    pub fn get_id(self) -> &'static str {
        match self {
            Self::State => "state",
            Self::Termination => "termination",
            Self::Undefined => "undefined",
            Self::Overflow => "overflow",
            Self::Aliasing => "aliasing",
            Self::Allocation => "allocation",
            Self::Globals => "globals",
            Self::Arrays => "arrays",
            Self::Callbacks => "callbacks",
            Self::Errno => "errno",
            Self::Types => "types",
            Self::Order => "order",
            Self::Headers => "headers",
            Self::User => "user",
        }
    }
}
