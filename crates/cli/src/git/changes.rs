//! The files that differ between two revisions, for `lockstep diff`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, io};

use super::revisions::{Revision, resolve_operand};
use super::{Origin, SnapshotFile, run_git};
use crate::deadline::Deadline;
use crate::files::read_text;

/// The extensions of the files whose change makes it worth looking for their includers.
const HEADER_EXTENSIONS: [&str; 5] = ["h", "inc", "inl", "def", "tbl"];

/// Two revisions, and what differs between them. Paths are from the root of the working tree.
pub(crate) struct Changes {
    revisions: [Revision; 2],
    /// The changed C files that the pathspecs select.
    pub(crate) changed_sources: Vec<FilePair>,
    /// The other C files that they select, if a header has changed.
    pub(crate) unchanged_sources: Vec<PathBuf>,
    /// Every changed file, whatever the pathspecs say.
    pub(crate) changed_paths: BTreeSet<PathBuf>,
}

/// One file in the two revisions.
pub(crate) enum FilePair {
    Added(PathBuf),
    Deleted(PathBuf),
    /// Its old and its new path.
    Present([PathBuf; 2]),
}

impl Changes {
    /// Compares what `operands` name, as `git diff` does, and then makes the root of the working
    /// tree the current directory.
    pub(crate) fn find(operands: &[String], pathspecs: &[String]) -> io::Result<Self> {
        let root = read_git_text(&["rev-parse", "--show-toplevel"])?;
        let mut names = Vec::new();
        for operand in operands {
            let ids = resolve_operand(operand).filter(|_| !operand.starts_with('-'));
            names.extend(ids.ok_or_else(|| {
                io::Error::other(format!("`{operand}` is not a revision; paths go after `--`"))
            })?);
        }
        let revisions = match &names[..] {
            [] => [Revision::Index, Revision::WorkingTree],
            [old] => [Revision::Tree(old.clone()), Revision::WorkingTree],
            [old, new] => [old, new].map(|name| Revision::Tree(name.clone())),
            _ => return Err(io::Error::other("expected at most two revisions, or one range")),
        };
        let all_changes = list_changes(&names, &[])?;
        let changed_paths: BTreeSet<_> =
            all_changes.iter().flat_map(FilePair::get_paths).cloned().collect();
        let mut changed_sources = list_changes(&names, pathspecs)?;
        changed_sources
            .retain(|pair| pair.get_paths().iter().any(|path| has_extension(path, &["c"])));
        let mut unchanged_sources = Vec::new();
        if changed_paths.iter().any(|path| has_extension(path, &HEADER_EXTENSIONS)) {
            // Every file is added to the empty tree.
            let empty_tree = read_git_text(&["hash-object", "-t", "tree", "--stdin"])?;
            let names: Vec<_> = [empty_tree].into_iter().chain(names.get(1).cloned()).collect();
            unchanged_sources.extend(
                list_changes(&names, pathspecs)?.iter().flat_map(FilePair::get_paths).cloned(),
            );
            unchanged_sources
                .retain(|path| has_extension(path, &["c"]) && !changed_paths.contains(path));
        }
        env::set_current_dir(root)?;
        Ok(Self { revisions, changed_sources, unchanged_sources, changed_paths })
    }

    /// Where the files of the old and of the new revision are read from.
    pub(crate) fn create_origins(&self) -> [Origin; 2] {
        self.revisions.each_ref().map(Origin::from_revision)
    }
}

impl FilePair {
    /// Its paths, the newest last.
    pub(crate) fn get_paths(&self) -> &[PathBuf] {
        match self {
            Self::Added(path) | Self::Deleted(path) => std::slice::from_ref(path),
            Self::Present(paths) => paths,
        }
    }
}

impl Origin {
    /// The text of the source file at `path`, or a message that names it.
    pub(crate) fn read_source(&self, path: &Path) -> Result<String, String> {
        let Self::Snapshot(snapshot) = self else {
            return read_text(path, Deadline::from_now(f64::INFINITY));
        };
        match snapshot.read_file(path) {
            Ok(SnapshotFile::Blob(_, bytes)) => Ok(lockstep::decode(&bytes)),
            Ok(_) => Err(format!("{} is not a file of the revision", path.display())),
            Err(error) => Err(format!("cannot read {} from git: {error}", path.display())),
        }
    }
}

fn list_changes(revision_names: &[String], pathspecs: &[String]) -> io::Result<Vec<FilePair>> {
    let flags = ["diff", "--name-status", "-z", "--find-renames", "--no-relative"];
    let names = revision_names.iter().map(String::as_str);
    let arguments: Vec<_> = flags
        .into_iter()
        .chain(names)
        .chain(["--"])
        .chain(pathspecs.iter().map(String::as_str))
        .collect();
    let output = read_git_text(&arguments)?;
    let (mut fields, mut changes) = (output.split('\0'), Vec::new());
    while let (Some(status), Some(path)) = (fields.next(), fields.next().map(PathBuf::from)) {
        changes.push(match status.as_bytes() {
            b"A" => FilePair::Added(path),
            b"D" => FilePair::Deleted(path),
            [b'R' | b'C', ..] => {
                FilePair::Present([path, fields.next().unwrap_or_default().into()])
            }
            _ => FilePair::Present([path.clone(), path]),
        });
    }
    Ok(changes)
}

fn read_git_text(arguments: &[&str]) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&run_git(None, arguments)?).trim_end_matches('\n').to_owned())
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    extensions.iter().any(|&extension| path.extension() == Some(extension.as_ref()))
}
