//! A lesson, which is an ordered list of pairs, in one URL fragment. `docs/links.md` has the format.

use serde::{Deserialize, Serialize};

use super::{Error, Link, envelope, header};

/// Any change but a new key of a pair's header needs a new version, and a reader for this one.
const VERSION: u32 = 1;
const PREFIX: &str = "#lesson";
/// The most pairs in one lesson.
pub const MAX_ITEM_COUNT: usize = 200;

/// Pairs to go through in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LessonPlan {
    /// What it is listed as.
    pub title: String,
    /// The pairs.
    pub items: Vec<LessonItem>,
}

/// One pair of a lesson.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LessonItem {
    /// What it is listed as.
    pub title: String,
    /// What to notice, with code between backticks.
    pub notes: String,
    /// The value of its block's `expect` line.
    pub expect: Option<String>,
    /// The pair, its options and its mode.
    pub link: Link,
}

/// Where a lesson's fragment gets its pairs.
#[derive(Clone, Debug, PartialEq)]
pub enum LessonSource {
    /// The gallery's lesson of this name, which may not exist.
    Gallery(String),
    /// The fragment holds them.
    Inline(LessonPlan),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPlan {
    title: String,
    /// The title, the notes, the expectation, and the pair as a share link holds it.
    items: Vec<(String, String, Option<String>, String)>,
}

impl LessonPlan {
    /// The fragment that opens its first pair, with its `#`.
    ///
    /// # Errors
    ///
    /// If the fragment could not be read back.
    pub fn to_fragment(&self) -> Result<String, Error> {
        let store_item = |item: &LessonItem| {
            let pair = String::from_utf8(header::write(&item.link)?).map_err(|_| Error::Damaged)?;
            Ok((item.title.clone(), item.notes.clone(), item.expect.clone(), pair))
        };
        let items = self.items.iter().map(store_item).collect::<Result<_, _>>()?;
        let json = serde_json::to_vec(&StoredPlan { title: self.title.clone(), items });
        let json = json.map_err(|_| Error::Damaged)?;
        if json.len() > header::MAX_BYTES || self.items.len() > MAX_ITEM_COUNT {
            return Err(Error::LessonTooLarge);
        }
        Ok(format!("{PREFIX}{VERSION}.{}", envelope::seal(&json)))
    }

    fn from_sealed(sealed: &str) -> Result<Self, Error> {
        let json = envelope::open(sealed, header::MAX_BYTES).map_err(|error| {
            if error == Error::TooLarge { Error::LessonTooLarge } else { error }
        })?;
        let StoredPlan { title, items } =
            serde_json::from_slice(&json).map_err(|_| Error::Damaged)?;
        if items.len() > MAX_ITEM_COUNT {
            return Err(Error::LessonTooLarge);
        }
        let read_item = |(title, notes, expect, pair): (_, _, _, String)| {
            Ok(LessonItem { title, notes, expect, link: header::read(pair.as_bytes())? })
        };
        Ok(Self { title, items: items.into_iter().map(read_item).collect::<Result<_, _>>()? })
    }
}

impl LessonSource {
    /// Reads a fragment with its `#` and with no item number. `None` if it is not a lesson's.
    pub fn parse(fragment: &str) -> Option<Result<Self, Error>> {
        let rest = fragment.strip_prefix(PREFIX)?;
        if let Some(name) = rest.strip_prefix('=') {
            let source = super::is_example_name(name).then(|| Self::Gallery(name.into()));
            return Some(source.ok_or(Error::Damaged));
        }
        let (version, sealed) = rest.split_once('.').unwrap_or((rest, ""));
        Some(match version.parse().ok()? {
            VERSION => LessonPlan::from_sealed(sealed).map(Self::Inline),
            version => Err(Error::Newer(format!("lesson format {version}"))),
        })
    }
}

/// The fragment that opens one of the gallery's lessons, with its `#`.
pub fn format_gallery_fragment(name: &str) -> String {
    format!("{PREFIX}={name}")
}

/// The fragment of the item at `index` in the lesson of `fragment`.
pub fn append_item_index(fragment: &str, index: usize) -> String {
    if index == 0 { fragment.into() } else { format!("{fragment}/{}", index + 1) }
}

/// The inverse of [`append_item_index`].
pub fn split_item_index(fragment: &str) -> (&str, usize) {
    let parts = fragment.rsplit_once('/');
    let parts = parts
        .and_then(|(lesson, number)| Some((lesson, number.parse::<usize>().ok()?.checked_sub(1)?)));
    parts.unwrap_or((fragment, 0))
}
