//! What `lockstep diff` and `git difftool -x 'lockstep check'` need from git.
//!
//! Git runs the command once for each file of a change, C or not. It passes temporary copies, or
//! the null device for a version that does not exist. It passes neither the revisions nor a moved
//! file's new path, so those are read from the command lines of the two git processes above this one.

mod changes;
mod revisions;
mod snapshot;

use std::env;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use lockstep::{Report, Stop};

pub(crate) use self::changes::{Changes, FilePair};
use self::revisions::{DiffProcess, Revision};
pub(crate) use self::snapshot::{Snapshot, SnapshotFile};

/// The file that `git difftool` is comparing.
pub(crate) struct Difftool {
    /// Its old and its new path, from the root of the working tree, where git runs the command.
    pub(crate) paths: [PathBuf; 2],
    process: Option<DiffProcess>,
}

/// Where a version's headers are read from.
pub(crate) enum Origin {
    Disk,
    Snapshot(Snapshot),
    /// A revision that could not be identified. The working tree's headers may not be its own.
    UnknownRevision,
}

impl Origin {
    fn from_revision(revision: &Revision) -> Self {
        match revision {
            Revision::WorkingTree => Self::Disk,
            Revision::Index => Self::Snapshot(Snapshot::new(None)),
            Revision::Tree(name) => Self::Snapshot(Snapshot::new(Some(name.clone()))),
        }
    }
}

impl Difftool {
    /// `None` unless git started this process.
    pub(crate) fn detect() -> Option<Self> {
        env::var_os("GIT_DIFF_PATH_COUNTER")?;
        let process = DiffProcess::find();
        let paths = match &process {
            Some(process) => process.paths.clone(),
            None => [env::var_os("BASE")?, env::var_os("BASE")?].map(PathBuf::from),
        };
        Some(Self { paths, process })
    }

    pub(crate) fn format_title(&self) -> String {
        match &self.paths {
            [old, new] if old == new => old.display().to_string(),
            [old, new] => format!("{} -> {}", old.display(), new.display()),
        }
    }

    pub(crate) fn find_origins(&self) -> [Origin; 2] {
        match self.process.as_ref().and_then(DiffProcess::find_revisions) {
            Some(revisions) => revisions.each_ref().map(Origin::from_revision),
            None => [Origin::UnknownRevision, Origin::UnknownRevision],
        }
    }
}

/// The report for a file that has no two versions of C to compare.
///
/// Its verdict is `unknown`: the input is valid, and nothing has been proved about it.
pub(crate) fn get_skip_report(
    old: &Path,
    new: &Path,
    difftool: Option<&Difftool>,
) -> Option<Report> {
    let is_absent = |file: &Path| ["/dev/null", "nul"].iter().any(|null| file == Path::new(null));
    let is_c = |file: &Path| matches!(file.extension().and_then(OsStr::to_str), Some("c" | "h"));
    let [old_name, new_name] =
        difftool.map_or([old, new], |difftool| difftool.paths.each_ref().map(PathBuf::as_path));
    let (file, reason) = match (is_absent(old), is_absent(new)) {
        _ if difftool.is_some() && !is_c(old_name) && !is_c(new_name) => {
            (new_name, "is not a C file")
        }
        (true, false) => (new_name, "is added"),
        (false, true) => (old_name, "is deleted"),
        _ => return None,
    };
    // A mistyped name is an error, which reading it will report.
    (difftool.is_some() || file.exists()).then(|| create_skip_report(file, reason))
}

pub(crate) fn create_skip_report(file: &Path, reason: &str) -> Report {
    let reason = format!("`{}` {reason}", file.display());
    let mut report = Report::default();
    report.schema = lockstep::SCHEMA;
    report.headline = format!("Nothing to compare: {reason}.");
    report.reason = Some(reason);
    report.stats.stop = Some(Stop::Finished);
    report
}

/// The standard output of git, in this repository or in the submodule at `submodule_path`.
fn run_git(submodule_path: Option<&Path>, arguments: &[&str]) -> io::Result<Vec<u8>> {
    let mut git = Command::new("git");
    if let Some(path) = submodule_path {
        git.env("GIT_DIR", path.join(".git")).env_remove("GIT_INDEX_FILE");
    }
    let output = git.args(arguments).stdin(Stdio::null()).output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
    }
    Ok(output.stdout)
}
