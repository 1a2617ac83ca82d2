//! Finds the headers that the two versions include, where gcc would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lockstep::{Header, Headers, Include, Source};

use crate::deadline::Deadline;
use crate::files::read_text;
use crate::git::{Difftool, Origin, Snapshot, SnapshotFile};

/// The include path of each version, and the headers that were found on it.
pub(crate) struct HeaderResolver {
    /// The paths of the old and of the new version.
    source_paths: [PathBuf; 2],
    origins: [Origin; 2],
    /// Those of `-I`.
    include_directories: Vec<PathBuf>,
    included: Mutex<IncludedHeaders>,
}

#[derive(Default)]
struct IncludedHeaders {
    /// The path by which each header was first reached, by canonical path.
    paths: BTreeMap<PathBuf, String>,
    /// The headers in a repository that a revision lacks because git ignores them.
    unversioned_paths: BTreeSet<String>,
}

impl HeaderResolver {
    /// For an old and a new version on disk. Fails if an include directory does not exist.
    pub(crate) fn from_paths(
        source_paths: [&PathBuf; 2],
        include_directories: &[PathBuf],
    ) -> Result<Arc<Self>, String> {
        let origins = [Origin::Disk, Origin::Disk];
        Self::new(source_paths.map(PathBuf::clone), origins, include_directories)
    }

    /// For two revisions. Fails if an include directory is in neither of them, nor on disk.
    pub(crate) fn from_difftool(
        difftool: Difftool,
        include_directories: &[PathBuf],
    ) -> Result<Arc<Self>, String> {
        let origins = difftool.find_origins();
        Self::new(difftool.paths, origins, include_directories)
    }

    /// For two versions that `origins` hold. Fails if an include directory is in neither, nor on disk.
    pub(crate) fn new(
        source_paths: [PathBuf; 2],
        origins: [Origin; 2],
        include_directories: &[PathBuf],
    ) -> Result<Arc<Self>, String> {
        for directory in include_directories {
            let is_in_snapshot = |origin: &Origin| matches!(origin, Origin::Snapshot(snapshot) if snapshot.has_directory(directory));
            if !directory.is_dir() && !origins.iter().any(is_in_snapshot) {
                let reason =
                    if directory.exists() { "is not a directory" } else { "does not exist" };
                return Err(format!("the include directory (-I) {} {reason}", directory.display()));
            }
        }
        let include_directories = include_directories.to_vec();
        Ok(Arc::new(Self {
            source_paths,
            origins,
            include_directories,
            included: Mutex::default(),
        }))
    }

    pub(crate) fn to_headers(self: &Arc<Self>) -> Headers {
        let resolver = Arc::clone(self);
        Headers::new(move |include| resolver.find_header(include))
    }

    /// The paths of the headers that either version has included so far.
    pub(crate) fn get_included_paths(&self) -> Vec<PathBuf> {
        self.lock_included().paths.values().map(PathBuf::from).collect()
    }

    /// Whether either version has included one of `paths`, which are from the current directory.
    pub(crate) fn has_included_any(&self, paths: &BTreeSet<PathBuf>) -> bool {
        let root = Path::new(".").canonicalize().unwrap_or_default();
        self.lock_included()
            .paths
            .keys()
            .any(|path| paths.contains(path.strip_prefix(&root).unwrap_or(path)))
    }

    pub(crate) fn format_unversioned_note(&self) -> Option<String> {
        let included = self.lock_included();
        let names: Vec<_> =
            included.unversioned_paths.iter().map(|path| format!("`{path}`")).collect();
        let names = names.join(", ");
        (!names.is_empty())
            .then(|| format!("Git ignores {names}, so both versions use the working tree's."))
    }

    fn find_header(&self, include: &Include<'_>) -> Result<Option<Header>, String> {
        let side = usize::from(include.version == Source::New);
        let includer = include.within.map_or(&*self.source_paths[side], Path::new);
        let current_directory = includer.parent().filter(|_| include.is_quoted);
        let directories = self.include_directories.iter().map(PathBuf::as_path);
        for directory in current_directory.into_iter().chain(directories) {
            let path = directory.join(include.name);
            let file = match &self.origins[side] {
                Origin::Disk => read_from_disk(&path)?,
                Origin::Snapshot(snapshot) => self.read_from_snapshot(snapshot, &path)?,
                Origin::UnknownRevision if path.is_relative() && path.is_file() => {
                    return Err(format!(
                        "cannot tell from which revision git took this file, and so which `{}` it \
                         includes: run `git difftool` with two revisions, or check one out with \
                         `git worktree add` and name the two files",
                        path.display()
                    ));
                }
                Origin::UnknownRevision => read_from_disk(&path)?,
            };
            if let Some((canonical_path, text)) = file {
                let mut included = self.lock_included();
                let entry = included.paths.entry(canonical_path);
                let path = entry.or_insert_with(|| path.display().to_string()).clone();
                return Ok(Some(Header { path, text }));
            }
        }
        Ok(None)
    }

    fn read_from_snapshot(
        &self,
        snapshot: &Snapshot,
        path: &Path,
    ) -> Result<Option<(PathBuf, String)>, String> {
        let file = snapshot.read_file(path);
        match file.map_err(|error| format!("cannot read {} from git: {error}", path.display()))? {
            SnapshotFile::Absent => Ok(None),
            SnapshotFile::Blob(canonical_path, bytes) => {
                Ok(Some((canonical_path, lockstep::decode(&bytes))))
            }
            SnapshotFile::External(canonical_path) => read_from_disk(&canonical_path),
            SnapshotFile::Ignored(canonical_path) => {
                self.lock_included().unversioned_paths.insert(path.display().to_string());
                read_from_disk(&canonical_path)
            }
        }
    }

    fn lock_included(&self) -> MutexGuard<'_, IncludedHeaders> {
        self.included.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The canonical path and the text of `path`, if it is a regular file.
fn read_from_disk(path: &Path) -> Result<Option<(PathBuf, String)>, String> {
    let canonical_path = path.canonicalize().ok().filter(|path| path.is_file());
    canonical_path
        .map(|canonical_path| {
            Ok((canonical_path, read_text(path, Deadline::from_now(f64::INFINITY))?))
        })
        .transpose()
}
