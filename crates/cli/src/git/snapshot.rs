//! Reads the files of a revision or of the index, as if it were checked out.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, io};

use super::run_git;
use crate::files::check_size;
use crate::output::MAX_SYMLINK_COUNT;

const SYMLINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

pub(crate) struct Snapshot {
    /// `None` for the index.
    tree_name: Option<String>,
    /// By path from the root. Listed on first use, and each submodule when a path enters it.
    entries: Mutex<Option<Entries>>,
}

type Entries = BTreeMap<PathBuf, Entry>;

#[derive(Clone)]
struct Entry {
    mode: String,
    object_id: String,
    submodule_path: Option<PathBuf>,
}

/// What a path leads to. Each variant holds the canonical path.
pub(crate) enum SnapshotFile {
    Absent,
    Blob(PathBuf, Vec<u8>),
    /// A path outside the repository.
    External(PathBuf),
    /// A file on disk that git ignores, such as a generated header.
    Ignored(PathBuf),
}

impl Snapshot {
    pub(super) fn new(tree_name: Option<String>) -> Self {
        Self { tree_name, entries: Mutex::default() }
    }

    pub(crate) fn has_directory(&self, path: &Path) -> bool {
        let has_entry_below = |directory: &Path, entries: &Entries| {
            let mut later_paths = entries.range(directory.to_owned()..).map(|(path, _)| path);
            later_paths.next().is_some_and(|path| path != directory && path.starts_with(directory))
        };
        self.resolve(path, |resolved, entries| Ok(has_entry_below(resolved, entries)))
            .unwrap_or(false)
    }

    pub(crate) fn read_file(&self, path: &Path) -> io::Result<SnapshotFile> {
        self.resolve(path, |resolved, entries| {
            Ok(match entries.get(resolved) {
                Some(entry) => SnapshotFile::Blob(resolved.to_owned(), entry.read_blob()?),
                None if resolved.is_absolute() => SnapshotFile::External(resolved.to_owned()),
                None if resolved.is_file() && is_ignored(resolved) => {
                    SnapshotFile::Ignored(resolved.to_owned())
                }
                None => SnapshotFile::Absent,
            })
        })
    }

    /// Calls `inspect` with `path` free of symbolic links: relative to the root of the repository,
    /// or absolute if it is outside.
    fn resolve<T>(
        &self,
        path: &Path,
        inspect: impl FnOnce(&Path, &Entries) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut guard = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let entries = match &mut *guard {
            Some(entries) => entries,
            None => guard.insert(list_entries(None, self.tree_name.as_deref())?),
        };
        let root = env::current_dir()?;
        let mut remaining = root.join(path);
        'restart: for _ in 0..MAX_SYMLINK_COUNT {
            let mut resolved = PathBuf::new();
            let mut components = remaining.components();
            while let Some(component) = components.next() {
                if component == Component::ParentDir {
                    resolved.pop();
                    continue;
                }
                resolved.push(component);
                let relative = resolved.strip_prefix(&root).unwrap_or(&resolved);
                if let Some(target) = enter_path(relative, entries)? {
                    remaining = resolved.with_file_name(target).join(components.as_path());
                    continue 'restart;
                }
            }
            return inspect(resolved.strip_prefix(&root).unwrap_or(&resolved), entries);
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

/// Returns the target if `path` is a symbolic link. Adds its files to `entries` if it is a submodule.
fn enter_path(path: &Path, entries: &mut Entries) -> io::Result<Option<PathBuf>> {
    match entries.get(path).cloned() {
        Some(entry) if entry.mode == SYMLINK_MODE => {
            Ok(Some(String::from_utf8_lossy(&entry.read_blob()?).into_owned().into()))
        }
        Some(entry) if entry.mode == SUBMODULE_MODE => {
            entries.extend(list_entries(Some(path), Some(&entry.object_id))?);
            entries.remove(path);
            Ok(None)
        }
        Some(_) => Ok(None),
        None => Ok(fs::read_link(path).ok().filter(|_| path.is_absolute() || is_ignored(path))),
    }
}

/// The files of the tree `tree_name`, or else of the index.
fn list_entries(submodule_path: Option<&Path>, tree_name: Option<&str>) -> io::Result<Entries> {
    // The lines are `MODE TYPE ID\tPATH` and `MODE ID STAGE\tPATH`.
    let (output, id_index) = match tree_name {
        Some(name) => (run_git(submodule_path, &["ls-tree", "-rz", "--full-tree", name])?, 2),
        None => (run_git(submodule_path, &["ls-files", "--stage", "-z"])?, 1),
    };
    let parse_line = |line: &str| {
        let (fields, path) = line.split_once('\t')?;
        let fields: Vec<_> = fields.split(' ').collect();
        let entry = Entry {
            mode: (*fields.first()?).to_owned(),
            object_id: (*fields.get(id_index)?).to_owned(),
            submodule_path: submodule_path.map(Path::to_owned),
        };
        Some((submodule_path.unwrap_or(Path::new("")).join(path), entry))
    };
    Ok(String::from_utf8_lossy(&output).split('\0').filter_map(parse_line).collect())
}

fn is_ignored(path: &Path) -> bool {
    run_git(None, &["check-ignore", "--quiet", "--", &path.to_string_lossy()]).is_ok()
}

impl Entry {
    fn read_blob(&self) -> io::Result<Vec<u8>> {
        check_size(run_git(self.submodule_path.as_deref(), &["cat-file", "blob", &self.object_id])?)
    }
}
