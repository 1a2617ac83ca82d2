//! The way in for the user's own headers. The core reads no file, so its caller does.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Source;

/// Finds the headers that the two versions include. By default only the built-in ones exist.
///
/// Its JSON form is that of its [`HeaderFiles`]. One that is made from a function has none.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "HeaderFiles", into = "HeaderFiles")]
pub struct Headers {
    find: Option<Arc<Find>>,
    files: Arc<HeaderFiles>,
}

type Find = dyn Fn(&Include<'_>) -> Result<Option<Header>, String> + Send + Sync;

impl Headers {
    /// `find` gives the header that a directive names, nothing if there is none, or why it cannot
    /// be read. It is not asked for a built-in header between angle brackets.
    pub fn new(
        find: impl Fn(&Include<'_>) -> Result<Option<Header>, String> + Send + Sync + 'static,
    ) -> Self {
        Self { find: Some(Arc::new(find)), files: Arc::default() }
    }

    /// The function that finds them, unless this is the default.
    pub fn finder(&self) -> Option<&Find> {
        self.find.as_deref()
    }

    /// The files that this was made from, if any.
    pub fn get_files(&self) -> &HeaderFiles {
        &self.files
    }

    /// Whether it was made from no file.
    pub fn has_no_files(&self) -> bool {
        self.files.old.is_empty() && self.files.new.is_empty()
    }
}

/// The user's own headers, as a directory beside each version that is also on its include path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct HeaderFiles {
    /// Those of the old version.
    pub old: Vec<Header>,
    /// Those of the new version.
    pub new: Vec<Header>,
}

impl HeaderFiles {
    /// Looks beside the including header if the name is quoted, and then beside the version.
    fn find_header(&self, include: &Include<'_>) -> Option<Header> {
        let files = if include.version == Source::New { &self.new } else { &self.old };
        let sibling = include
            .within
            .filter(|_| include.is_quoted)
            .map(|path| format!("{path}/../{}", include.name));
        sibling.as_deref().into_iter().chain([include.name]).find_map(|path| {
            files.iter().find(|file| split_path(&file.path) == split_path(path)).cloned()
        })
    }
}

/// The components of `path`, with `.` and `..` resolved.
fn split_path(path: &str) -> Vec<&str> {
    let mut components = Vec::new();
    for component in path.split('/') {
        match (component, components.last()) {
            ("..", Some(&last)) if last != ".." => _ = components.pop(),
            ("." | "", _) => {}
            _ => components.push(component),
        }
    }
    components
}

impl From<HeaderFiles> for Headers {
    fn from(files: HeaderFiles) -> Self {
        if files == HeaderFiles::default() {
            return Self::default();
        }
        let files = Arc::new(files);
        Self {
            files: Arc::clone(&files),
            ..Self::new(move |include| Ok(files.find_header(include)))
        }
    }
}

impl From<Headers> for HeaderFiles {
    fn from(headers: Headers) -> Self {
        headers.get_files().clone()
    }
}

/// One `#include` directive.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Include<'a> {
    /// The version that is being read.
    pub version: Source,
    /// What stands between the quotes or angle brackets.
    pub name: &'a str,
    /// Whether they are quotes.
    pub is_quoted: bool,
    /// The [path](Header::path) of the header that holds the directive, unless the version does.
    pub within: Option<&'a str>,
}

/// One header.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Header {
    /// Its path, such as `util/bits.h`. For `#pragma once` to work, one file must always have one path.
    pub path: String,
    /// Its contents.
    pub text: String,
}

impl PartialEq for Headers {
    fn eq(&self, other: &Self) -> bool {
        match (&self.find, &other.find) {
            (Some(one), Some(another)) => {
                Arc::ptr_eq(one, another) || !self.has_no_files() && self.files == other.files
            }
            (one, another) => one.is_none() && another.is_none(),
        }
    }
}

impl fmt::Debug for Headers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.find {
            None => formatter.write_str("Headers(built-in)"),
            Some(_) if self.has_no_files() => formatter.write_str("Headers(..)"),
            Some(_) => self.files.fmt(formatter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_include_prefers_the_sibling_and_each_version_has_its_own_files() {
        let old = ["a.h", "lib/a.h", "./lib/b.h"]
            .map(|path| Header { path: path.into(), text: String::new() });
        let files = HeaderFiles { old: old.into(), new: Vec::new() };
        for (version, name, is_quoted, within, expected) in [
            (Source::Old, "a.h", true, None, Some("a.h")),
            (Source::Old, "a.h", true, Some("./lib/b.h"), Some("lib/a.h")),
            (Source::Old, "a.h", false, Some("./lib/b.h"), Some("a.h")),
            (Source::Old, "../a.h", true, Some("lib/a.h"), Some("a.h")),
            (Source::Old, "lib/b.h", false, None, Some("./lib/b.h")),
            (Source::Old, "../a.h", true, None, None),
            (Source::Old, "b.h", true, None, None),
            (Source::New, "a.h", true, None, None),
        ] {
            let found = files.find_header(&Include { version, name, is_quoted, within });
            assert_eq!(
                found.map(|header| header.path).as_deref(),
                expected,
                "{name} in {within:?}"
            );
        }
    }
}
