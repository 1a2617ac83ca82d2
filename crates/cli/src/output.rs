//! Writes the files that flags ask for.
//!
//! Invariant: no file that the check reads is overwritten, by any path or link, and a failed write
//! leaves the earlier contents of its target intact.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::deadline::Deadline;
use crate::headers::HeaderResolver;

/// As in Linux's path resolution.
pub(crate) const MAX_SYMLINK_COUNT: usize = 40;

/// Writes output files, and knows which files it must not replace.
#[derive(Clone)]
pub(crate) struct OutputWriter {
    source_paths: Vec<PathBuf>,
    resolver: Arc<HeaderResolver>,
    timeout_seconds: f64,
}

impl OutputWriter {
    /// Protects `source_paths`, and each header that `resolver` finds.
    pub(crate) fn new(
        source_paths: Vec<PathBuf>,
        resolver: Arc<HeaderResolver>,
        timeout_seconds: f64,
    ) -> Self {
        Self { source_paths, resolver, timeout_seconds }
    }

    /// Fails if `path` names a source file, or a header that has been included so far.
    pub(crate) fn check_path(&self, path: &Path) -> Result<(), String> {
        let header_paths = self.resolver.get_included_paths();
        let sources = self.source_paths.iter().map(|source| ("input", source));
        let headers = header_paths.iter().map(|header| ("included header", header));
        match sources.chain(headers).find(|(_, input)| is_same_regular_file(path, input)) {
            Some((kind, input)) => {
                let reason = format!("that would overwrite the {kind} {}", input.display());
                Err(format_write_error(path, reason))
            }
            None => Ok(()),
        }
    }

    /// Replaces a regular file atomically. A pipe or a device is written in place.
    pub(crate) fn write(&self, path: &Path, contents: impl Into<Vec<u8>>) -> Result<(), String> {
        self.check_path(path)?;
        let contents = contents.into();
        let result = match fs::metadata(path) {
            // A rename would detach the redirected standard output from its path.
            Ok(metadata) if metadata.is_file() && is_standard_output(path) => {
                io::stdout().write_all(&contents)
            }
            Ok(metadata) if !metadata.is_file() => {
                let path = path.to_owned();
                Deadline::from_now(self.timeout_seconds).run_io(move || fs::write(path, contents))
            }
            _ => replace_file(path, &contents),
        };
        result.map_err(|error| format_write_error(path, error))
    }
}

pub(crate) fn format_write_error(path: &Path, reason: impl std::fmt::Display) -> String {
    format!("cannot write {}: {reason}", path.display())
}

/// Whether writing to both paths would leave one file, whether or not it exists yet.
pub(crate) fn is_same_target(first: &Path, second: &Path) -> bool {
    let [first, second] = [first, second].map(|path| resolve_target(path).ok());
    first == second && first.is_some_and(|path| path.is_file() || !path.exists())
}

/// Comparing files opens them, which would block on a FIFO.
fn is_same_regular_file(first: &Path, second: &Path) -> bool {
    first.is_file() && second.is_file() && same_file::is_same_file(first, second).unwrap_or(false)
}

fn is_standard_output(path: &Path) -> bool {
    let handles = same_file::Handle::from_path(path).ok().zip(same_file::Handle::stdout().ok());
    handles.is_some_and(|(file, stdout)| file == stdout)
}

fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let target = resolve_target(path)?;
    let permissions = fs::metadata(&target).map(|metadata| metadata.permissions()).ok();
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("the file is read-only"));
    }
    let mut temporary = create_temporary_file(target.parent().unwrap_or(&target))?;
    temporary.write_all(contents)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.persist(target).map(drop).map_err(|failure| failure.error)
}

/// A file with the default permissions, which is deleted when it is dropped.
pub(crate) fn create_temporary_file(directory: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().make_in(directory, |path| fs::File::create_new(path))
}

/// The canonical path of the file that a write to `path` reaches. The file need not exist.
fn resolve_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_SYMLINK_COUNT {
        let (Some(directory), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        match fs::read_link(&path) {
            Ok(target) => path = directory.join(target),
            Err(_) => return Ok(directory.canonicalize()?.join(name)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
