//! What an entry takes.

use serde::{Deserialize, Serialize};

/// A parameter of the entry, or a global that is an input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Input {
    /// Its name in witnesses, in regions and in a typed input.
    pub name: String,
    /// What sort of value it is. A `T &x` is what `T` is.
    pub kind: InputKind,
    /// Its type as C spells it: `unsigned char`, `int *`, `int [8]`.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The least value of an integer, or of the integer cells of a pointer or an array, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<String>,
    /// The greatest value of the same, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<String>,
    /// Whether it is a global or a static local, rather than a parameter.
    pub is_global: bool,
}

/// What sort of value an input is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    /// An integer, a character, a `bool` or an enum.
    #[default]
    Integer,
    /// A `float` or a `double`.
    Float,
    /// A pointer, which may be null.
    Pointer,
    /// An array, or a parameter that is declared as one.
    Array,
    /// A struct.
    Struct,
    /// Something that neither version reads.
    Opaque,
}
