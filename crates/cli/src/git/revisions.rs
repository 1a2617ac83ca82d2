//! Finds the two revisions that `git difftool` compares.
//!
//! Invariant: a revision is returned only if it holds exactly the blob that git passed for it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::run_git;

/// Git's helper is the parent process, unless the user's command has wrapper scripts.
const MAX_ANCESTOR_COUNT: usize = 8;
const HELPER_NAME: &str = "git-difftool--helper";

#[derive(Debug, PartialEq)]
pub(super) enum Revision {
    WorkingTree,
    Index,
    /// A commit or a tree, by any name that git resolves.
    Tree(String),
}

/// The arguments of `git diff`, and those that it gave its helper for the current file.
pub(super) struct DiffProcess {
    pub(super) paths: [PathBuf; 2],
    /// The old and the new blob. All zeros for a file that is read from disk.
    object_ids: [String; 2],
    /// What follows `git diff`.
    arguments: Vec<String>,
}

impl DiffProcess {
    pub(super) fn find() -> Option<Self> {
        let mut ancestors = list_ancestor_command_lines().skip_while(|line| !is_helper(line));
        let helper_line = ancestors.next()?;
        let diff_line = ancestors.find(|line| !is_helper(line))?;
        let helper_index = helper_line.iter().position(is_helper_name)?;
        // Git documents these under `GIT_EXTERNAL_DIFF`. A rename or a copy adds the new path.
        let [old_path, _, old_id, _, _, new_id, _, rest @ ..] = &helper_line[helper_index + 1..]
        else {
            return None;
        };
        let mut arguments =
            diff_line.iter().map(|argument| argument.to_string_lossy().into_owned());
        arguments.nth(1).filter(|subcommand| subcommand == "diff")?;
        let mut arguments: Vec<_> = arguments.take_while(|argument| argument != "--").collect();
        // Git overwrites the caret of `COMMIT^!` with a NUL, which splits that argument in two.
        arguments
            .dedup_by(|next, previous| (next == "!").then(|| previous.push_str("^!")).is_some());
        Some(Self {
            paths: [old_path, rest.first().unwrap_or(old_path)].map(PathBuf::from),
            object_ids: [old_id, new_id].map(|id| id.to_string_lossy().into_owned()),
            arguments,
        })
    }

    /// The old and the new revision, by the forms in `git help diff`.
    pub(super) fn find_revisions(&self) -> Option<[Revision; 2]> {
        if self.object_ids.iter().all(|id| is_null_id(id)) {
            return Some([Revision::WorkingTree, Revision::WorkingTree]);
        }
        let has_flag = |flag: &str| self.arguments.iter().any(|argument| argument == flag);
        let is_staged = has_flag("--cached") || has_flag("--staged");
        let operands = self.arguments.iter().filter(|argument| !argument.starts_with('-'));
        // An operand that is no revision is a path, or the value of an option.
        let mut names =
            operands.filter_map(|operand| resolve_operand(operand)).flatten().collect::<Vec<_>>();
        if has_flag("--merge-base") {
            let other = names.get(1).map_or("HEAD", String::as_str);
            names[0] = read_git_line(&["merge-base", names.first()?, other])?;
        }
        let mut revisions = match (&names[..], is_staged) {
            ([], false) => [Revision::Index, Revision::WorkingTree],
            ([], true) => [Revision::Tree("HEAD".into()), Revision::Index],
            ([old], false) => [Revision::Tree(old.clone()), Revision::WorkingTree],
            ([old], true) => [Revision::Tree(old.clone()), Revision::Index],
            ([old, new], false) => [old, new].map(|name| Revision::Tree(name.clone())),
            _ => return None,
        };
        if has_flag("-R") {
            revisions.reverse();
        }
        (0..2).all(|side| self.is_blob_in(&revisions[side], side)).then_some(revisions)
    }

    fn is_blob_in(&self, revision: &Revision, side: usize) -> bool {
        let (path, expected_id) = (self.paths[side].to_string_lossy(), &self.object_ids[side]);
        let actual_id = match revision {
            Revision::WorkingTree if is_null_id(expected_id) => return true,
            Revision::WorkingTree => read_git_line(&["hash-object", "--", &path]),
            Revision::Index => read_git_line(&["rev-parse", &format!(":0:{path}")]),
            Revision::Tree(name) => read_git_line(&["rev-parse", &format!("{name}:{path}")]),
        };
        actual_id.as_ref() == Some(expected_id)
    }
}

/// The objects that `operand` names: one, or the old and the new end of a range.
pub(super) fn resolve_operand(operand: &str) -> Option<Vec<String>> {
    let output = read_git_line(&["rev-parse", "--revs-only", operand, "--"])?;
    // `A..B` and `B^!` give `B ^A`. `A...B` gives `B A ^BASE`.
    let mut ids = output.lines();
    let new_id = ids.next()?;
    let old_id = ids.find_map(|id| id.strip_prefix('^'));
    Some(old_id.into_iter().chain([new_id]).map(String::from).collect())
}

fn read_git_line(arguments: &[&str]) -> Option<String> {
    Some(String::from_utf8_lossy(&run_git(None, arguments).ok()?).trim().to_owned())
}

fn is_null_id(id: &str) -> bool {
    id.trim_matches(['0', '.']).is_empty()
}

fn is_helper(command_line: &[OsString]) -> bool {
    command_line.iter().any(is_helper_name)
}

fn is_helper_name(argument: &OsString) -> bool {
    Path::new(argument).ends_with(HELPER_NAME)
}

/// The command line of this process, then that of its parent, and so on.
fn list_ancestor_command_lines() -> impl Iterator<Item = Vec<OsString>> {
    let mut system = System::new();
    let mut next_id = sysinfo::get_current_pid().ok();
    let fields = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    let command_lines = std::iter::from_fn(move || {
        let id = next_id?;
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, fields);
        let process = system.process(id)?;
        next_id = process.parent();
        Some(process.cmd().to_vec())
    });
    command_lines.take(MAX_ANCESTOR_COUNT)
}
