//! `lockstep test`: checks every `lockstep` block of some documents against its `expect` line.
//!
//! There is no clock here, so a block passes or fails identically on every machine.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use lockstep::examples::{self, Error, Example};
use walkdir::WalkDir;

use crate::text::{Outcome, TestCounts};
use crate::{Exit, print, supervise};

const MARKDOWN: [&str; 6] = ["md", "markdown", "mdown", "mkd", "mkdn", "mdx"];
const RST: [&str; 1] = ["rst"];
/// Directories of dependencies.
const EXCLUDED_DIRECTORIES: [&str; 2] = ["node_modules", "site-packages"];

pub(crate) fn test_documents(paths: &[PathBuf]) -> io::Result<Exit> {
    let (mut visited_paths, mut documents) = (BTreeSet::new(), Vec::new());
    if let Err(error) = paths
        .iter()
        .try_for_each(|path| collect_documents(path, &mut visited_paths, &mut documents))
    {
        return crate::exit_with_error(error);
    }
    let mut counts = TestCounts::default();
    for (path, text) in documents {
        let read =
            if has_extension(&path, &RST) { examples::blocks_in_rst } else { examples::blocks };
        for block in read(&text) {
            let (line, outcome) = test_block(block);
            print(
                anstream::stdout(),
                &counts.record(&format!("{}:{line}", path.display()), outcome),
            )?;
        }
    }
    if counts.is_empty() {
        // A mistyped directory or fence must not pass for documentation that is up to date.
        return crate::exit_with_error("these documents hold no `lockstep` block".into());
    }
    print(anstream::stdout(), &counts.format_summary())?;
    Ok(if counts.has_failures() { Exit::Different } else { Exit::Success })
}

fn test_block(block: Result<Example, Error>) -> (u32, Outcome) {
    let example = match block {
        Ok(example) => example,
        Err(Error { line, message }) => return (line, Outcome::Failed(message)),
    };
    let (line, expect) = (example.line, example.expect.clone());
    let verified = supervise::run_on_large_stack(move || lockstep::verify(&example)).flatten();
    let outcome = match (verified, expect) {
        (Err(reason), _) => Outcome::Failed(reason),
        (Ok(_), Some(expect)) => Outcome::Passed(expect.to_string()),
        (Ok(report), None) => Outcome::Unchecked(report.headline),
    };
    (line, outcome)
}

/// Reads a file, or the documents below a directory in the order of their names.
fn collect_documents(
    root: &Path,
    visited_paths: &mut BTreeSet<PathBuf>,
    documents: &mut Vec<(PathBuf, String)>,
) -> Result<(), String> {
    let describe =
        |path: &Path, error: io::Error| format!("cannot read {}: {error}", path.display());
    let mut entries = WalkDir::new(root).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(root).to_owned();
            describe(&path, error.into_io_error().unwrap_or(io::ErrorKind::Other.into()))
        })?;
        let (path, is_root) = (entry.path(), entry.depth() == 0);
        let is_link = entry.path_is_symlink() && !is_root;
        let is_selected = is_root || is_included(path);
        if !path.is_dir() && is_selected {
            let bytes = fs::read(path).map_err(|error| describe(path, error))?;
            documents.push((path.to_owned(), lockstep::decode(&bytes)));
        } else if is_link && is_selected {
            // Documentation tools follow symbolic links, also to a directory above `root`.
            collect_documents(path, visited_paths, documents)?;
        } else if path.is_dir() && !is_link {
            let canonical_path = path.canonicalize().map_err(|error| describe(path, error))?;
            if !(is_selected && visited_paths.insert(canonical_path)) {
                entries.skip_current_dir();
            }
        }
    }
    Ok(())
}

/// Whether `path` is a document, or a directory that may hold the user's documents.
fn is_included(path: &Path) -> bool {
    if !path.is_dir() {
        return path.is_file() && (has_extension(path, &MARKDOWN) || has_extension(path, &RST));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // Cargo and other tools tag the directories of their build outputs.
    let is_cache = path.join("CACHEDIR.TAG").exists();
    !name.starts_with('.') && !EXCLUDED_DIRECTORIES.contains(&&*name) && !is_cache
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|actual| {
        extensions.iter().any(|extension| actual.eq_ignore_ascii_case(extension))
    })
}
