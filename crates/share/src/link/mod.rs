//! Share links: a pair and the state of its page, in a URL fragment. `docs/links.md` has the format.
//!
//! A link means for ever what it meant when it was made, and is read whole or rejected. So whatever
//! it leaves out has a frozen value, and whatever this release does not know is an error.
//!
//! ```
//! use lockstep_share::link::{Fragment, Link, Mode};
//!
//! let link = Link { old: "int x;".into(), new: "long x;".into(), mode: Mode::Quiz, ..Link::default() };
//! let fragment = link.to_fragment()?;
//! assert!(fragment.starts_with("#v1."));
//! assert_eq!(Fragment::parse(&fragment)?, Fragment::Link(Box::new(link)));
//! # Ok::<(), lockstep_share::link::Error>(())
//! ```

mod envelope;
mod header;
pub mod lesson;

use std::fmt;

use lockstep_report::Options;
use serde::{Deserialize, Serialize};

/// The most bytes that a link holds of one version with its headers.
pub const MAX_SIDE_BYTES: usize = 2 << 20;

/// Two versions, how to compare them, and what the page shows of the answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    /// The old version.
    pub old: String,
    /// The new version.
    pub new: String,
    /// How to compare them.
    pub options: Options,
    /// The open view, or `None` to leave the choice to the page.
    pub view: Option<View>,
    /// How far the open view has been stepped.
    pub step: Option<u32>,
    /// The selected point.
    pub point: Option<LinePair>,
    /// The input that was typed for the Run view. Empty for the witness.
    pub input: String,
    /// What the page is being used for.
    pub mode: Mode,
    /// Whether the page shows large type and little else, in whichever mode.
    pub is_presented: bool,
}

/// One way to look at an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    /// The regions.
    Inputs,
    /// Both versions, stepped on one input.
    Run,
    /// What is known at one point.
    Point,
    /// How the versions were lined up.
    Alignment,
    /// The call graph.
    Calls,
    /// Why the versions are equivalent.
    Proof,
}

/// A point, by its lines: its position in a report may change with the engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinePair {
    /// The line in the old version.
    pub old_line: u32,
    /// The line in the new version.
    pub new_line: u32,
}

/// What the page is being used for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Ordinary work.
    #[default]
    None,
    /// The verdict is hidden until it has been guessed.
    Quiz,
    /// The old version is locked, and the new one is to be made equivalent.
    Exercise,
    /// An exercise whose old version is a solution, and so is hidden.
    Assignment,
}

impl Mode {
    /// Whether the new version is to be made equivalent to a locked old one.
    pub fn is_exercise(self) -> bool {
        matches!(self, Self::Exercise | Self::Assignment)
    }
}

impl Link {
    /// The fragment to put after the site's address, with its `#`.
    ///
    /// # Errors
    ///
    /// If the link could not be read back: it is too large, or its time-out is not a positive number.
    pub fn to_fragment(&self) -> Result<String, Error> {
        Ok(format!("#v{}.{}", header::VERSION, envelope::seal(&header::write(self)?)))
    }
}

/// What the fragment of a URL asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Fragment {
    /// Nothing.
    Empty,
    /// The gallery's example of this name, which may not exist.
    Example(String),
    /// A shared pair.
    Link(Box<Link>),
}

impl Fragment {
    /// Reads a fragment, with or without its `#`.
    ///
    /// # Errors
    ///
    /// If any part of it cannot be read.
    pub fn parse(fragment: &str) -> Result<Self, Error> {
        let fragment = fragment.strip_prefix('#').unwrap_or(fragment);
        if fragment.is_empty() {
            return Ok(Self::Empty);
        }
        if let Some(name) = fragment.strip_prefix("example=") {
            return match name {
                "" => Err(Error::CutOff),
                _ if is_example_name(name) => Ok(Self::Example(name.to_owned())),
                _ => Err(Error::Damaged),
            };
        }
        let (tag, sealed) = fragment.split_once('.').unwrap_or((fragment, ""));
        match tag.strip_prefix('v').and_then(|version| version.parse().ok()) {
            Some(header::VERSION) => {
                let bytes = envelope::open(sealed, header::MAX_BYTES)?;
                Ok(Self::Link(Box::new(header::read(&bytes)?)))
            }
            Some(version) if version > header::VERSION => {
                Err(Error::Newer(format!("format {version}")))
            }
            _ => Err(Error::Foreign),
        }
    }
}

/// The fragment that opens one of the gallery's examples, with its `#`.
pub fn example_fragment(name: &str) -> String {
    format!("#example={name}")
}

/// Whether an example may have this name: lower-case letters, digits and hyphens.
pub fn is_example_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Why a link cannot be read or made. It displays as sentences for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The fragment is not Lockstep's. It may be an ordinary anchor.
    Foreign,
    /// Its end is missing.
    CutOff,
    /// Its length, its checksum or its contents are wrong.
    Damaged,
    /// It uses this, which only a later release knows.
    Newer(String),
    /// It holds more than the limit.
    TooLarge,
    /// It is a lesson that holds more than the limit.
    LessonTooLarge,
    /// Its time-out is not a positive number.
    Timeout,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign => formatter
                .write_str("What follows the `#` in this address is not a Lockstep link."),
            Self::CutOff => formatter.write_str(
                "This link is cut off: its end is missing. Copy the whole of it, or ask for it again.",
            ),
            Self::Damaged => formatter.write_str(
                "This link is damaged: some of its characters have changed. Ask for it again.",
            ),
            Self::Newer(feature) => write!(
                formatter,
                "This link was made by a newer Lockstep: it uses {feature}. \
                 Reload the page to update it, or open the link on the site that made it."
            ),
            Self::TooLarge => write!(
                formatter,
                "This is more than a link may hold: {} MB for each version with its headers, and {} kB for the rest.",
                MAX_SIDE_BYTES >> 20,
                header::MAX_HEADER_BYTES >> 10
            ),
            Self::LessonTooLarge => write!(
                formatter,
                "This is more than a lesson may hold: {} pairs, and {} MB in all.",
                lesson::MAX_ITEM_COUNT,
                header::MAX_BYTES >> 20
            ),
            Self::Timeout => {
                formatter.write_str("The time-out in a link must be a positive number of seconds.")
            }
        }
    }
}

impl std::error::Error for Error {}
