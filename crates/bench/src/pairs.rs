//! The pairs to measure, as files: the gallery's, or those that a suite lists.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lockstep_report::{IntegerModel, Options};
use serde::{Deserialize, Serialize};

const GALLERY: &str = "static/examples";

/// Two files, and what to check them with.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Pair {
    pub(crate) id: String,
    pub(crate) old: PathBuf,
    pub(crate) new: PathBuf,
    pub(crate) options: Options,
    /// More of the command line.
    pub(crate) flags: Vec<String>,
}

impl Pair {
    pub(crate) fn write(
        output_directory: &Path,
        id: String,
        [old, new]: [&str; 2],
    ) -> Result<Self> {
        let stem: String = id.chars().filter(char::is_ascii_alphanumeric).collect();
        let path = |side| output_directory.join(format!("{stem}-{side}.c"));
        let pair = Self { id, old: path("old"), new: path("new"), ..Self::default() };
        fs::write(&pair.old, old)?;
        fs::write(&pair.new, new)?;
        Ok(pair)
    }
}

pub(crate) fn load_gallery(output_directory: &Path) -> Result<Vec<Pair>> {
    let files = fs::read_dir(GALLERY).context("run this from the project's root")?;
    let mut files = files.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    let mut pairs = Vec::new();
    for file in files {
        for example in lockstep_examples::read(&fs::read_to_string(file)?)? {
            let pair =
                Pair::write(output_directory, example.heading, [&example.old, &example.new])?;
            pairs.push(Pair { options: example.options, ..pair });
        }
    }
    Ok(pairs)
}

/// A suite is `{ "cases": [{ "id", "old", "new", "entry", "ints", "flags" }] }`, with paths from
/// its own directory.
pub(crate) fn load_suites(suites: &[PathBuf]) -> Result<Vec<Pair>> {
    #[derive(Deserialize)]
    struct Suite {
        cases: Vec<Case>,
    }
    #[derive(Deserialize)]
    struct Case {
        #[serde(flatten)]
        pair: Pair,
        entry: Option<String>,
        ints: Option<IntegerModel>,
    }

    let mut pairs = Vec::new();
    for path in suites {
        let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        let suite: Suite =
            serde_json::from_str(&text).with_context(|| path.display().to_string())?;
        for Case { mut pair, entry, ints } in suite.cases {
            (pair.old, pair.new) = (path.with_file_name(pair.old), path.with_file_name(pair.new));
            (pair.options.entry, pair.options.ints) = (entry, ints.unwrap_or_default());
            pairs.push(pair);
        }
    }
    Ok(pairs)
}
