//! What the page can have open, and the names by which it is found again.

use std::rc::Rc;

use lockstep_share::link::example_fragment;

use super::DraftId;

const EXAMPLE_PREFIX: &str = "lockstep.example.";
const BLANK_KEY: &str = "lockstep.blank";

/// Something that can be opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Document {
    /// The smallest pair, to paste over.
    Blank,
    /// The example of this name.
    Example(String),
    /// A draft.
    Draft(DraftId),
    /// The pair in this fragment of a link.
    Shared(Rc<str>),
}

impl Document {
    /// Its name in storage and in the browser's history. A shared pair has only its address.
    pub fn key(&self) -> Option<String> {
        match self {
            Self::Blank => Some(BLANK_KEY.into()),
            Self::Example(name) => Some(format!("{EXAMPLE_PREFIX}{name}")),
            Self::Draft(id) => Some(id.key()),
            Self::Shared(_) => None,
        }
    }

    /// The document that a key names.
    pub fn from_key(key: &str) -> Option<Self> {
        match key.strip_prefix(EXAMPLE_PREFIX) {
            Some(name) => Some(Self::Example(name.into())),
            None if key == BLANK_KEY => Some(Self::Blank),
            None => DraftId::from_key(key).map(Self::Draft),
        }
    }

    /// What the address bar ends in while it is open. A draft has no address that others could use.
    pub fn fragment(&self) -> String {
        match self {
            Self::Blank | Self::Draft(_) => String::new(),
            Self::Example(name) => example_fragment(name),
            Self::Shared(fragment) => fragment.to_string(),
        }
    }
}
