//! The runs of changed lines, and what undoing each of them shows.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::AssumptionKind;

/// A run of changed lines, with the result of undoing it alone in the new version.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Edit {
    /// Its first line in the old version, or where it would stand.
    pub old_line: u32,
    /// Its first line in the new version, or where it would stand.
    pub new_line: u32,
    /// The number of old lines that it removes.
    pub old_line_count: u32,
    /// The number of new lines that it adds.
    pub new_line_count: u32,
    /// What undoing it shows.
    pub status: EditStatus,
    /// The other changes that must be undone with it for the code to compile.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undone_with: Vec<Hunk>,
    /// If the status is `unknown` although undoing it is proved to change nothing: the assumptions
    /// of that proof that the verdict does not have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<AssumptionKind>,
    /// For an edit of several lines that is not `harmless`: its lines, each undone alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Edit>,
}

/// What undoing an edit shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum EditStatus {
    /// On the witness, the version without it does not do what the new version does.
    Cause,
    /// The version without it is proved equivalent to the new one, with no assumption but
    /// `overflow` or those of the verdict.
    Harmless,
    /// Neither.
    #[default]
    Unknown,
}

/// Consecutive lines of the old version, and the lines that replace them in the new one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Hunk {
    /// The first old line, or where it would stand.
    pub old_line: u32,
    /// The first new line, or where it would stand.
    pub new_line: u32,
    /// The number of old lines.
    pub old_line_count: u32,
    /// The number of new lines.
    pub new_line_count: u32,
}

/// The proof that the new version is equivalent to the old one once just the causes are undone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Repair {
    /// The claim in plain words, with its assumptions.
    pub sentence: String,
    /// The kinds of those assumptions.
    pub assumptions: Vec<AssumptionKind>,
}

impl Edit {
    /// An edit of the lines of `hunk`, whose status is `unknown`.
    pub fn from_hunk(hunk: Hunk) -> Self {
        let Hunk { old_line, new_line, old_line_count, new_line_count } = hunk;
        Self { old_line, new_line, old_line_count, new_line_count, ..Self::default() }
    }

    /// Its own lines.
    pub fn get_hunk(&self) -> Hunk {
        let Self { old_line, new_line, old_line_count, new_line_count, .. } = *self;
        Hunk { old_line, new_line, old_line_count, new_line_count }
    }

    /// Its own lines, and those that are undone with it.
    pub fn list_undone_hunks(&self) -> Vec<Hunk> {
        self.undone_with.iter().copied().chain([self.get_hunk()]).collect()
    }

    /// Sentences on what it is undone with, and on what keeps it from being `harmless`.
    pub fn describe_conditions(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if let [first, others @ ..] = &self.undone_with[..] {
            let more = match others.len() {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            let line = first.new_line;
            sentences
                .push(format!("It is undone together with the edit at new line {line}{more}."));
        }
        let ids: Vec<_> = self.assumptions.iter().map(|kind| kind.get_id()).collect();
        if !ids.is_empty() {
            let (noun, ids) =
                (if ids.len() == 1 { "assumption" } else { "assumptions" }, ids.join("`, `"));
            sentences.push(format!(
                "Undoing it is proved to change nothing, but only under the {noun} `{ids}`."
            ));
        }
        sentences
    }

    /// Its parts if they locate its status more narrowly, and otherwise the edit itself.
    pub fn narrow_to_parts(&self) -> &[Self] {
        let has_status = |status| self.parts.iter().any(|part| part.status == status);
        let has_lone_cause = self
            .parts
            .iter()
            .any(|part| part.status == EditStatus::Cause && part.undone_with.is_empty());
        let is_narrower = has_lone_cause
            || has_status(EditStatus::Harmless)
                && (self.status != EditStatus::Cause || has_status(EditStatus::Cause));
        if is_narrower { &self.parts } else { std::slice::from_ref(self) }
    }
}

impl Hunk {
    /// The hunk that replaces the `old` lines with the `new` lines, both as indices from 0.
    pub fn from_indices(old: Range<usize>, new: Range<usize>) -> Self {
        Self {
            old_line: old.start as u32 + 1,
            new_line: new.start as u32 + 1,
            old_line_count: old.len() as u32,
            new_line_count: new.len() as u32,
        }
    }

    /// The indices of its old lines and of its new lines, from 0.
    pub fn to_indices(self) -> [Range<usize>; 2] {
        [(self.old_line, self.old_line_count), (self.new_line, self.new_line_count)].map(
            |(line, count)| {
                let start = line.saturating_sub(1) as usize;
                start..start + count as usize
            },
        )
    }

    /// The lines of `text` as hunks number them, without terminators or a byte order mark.
    pub fn split_lines(text: &str) -> Vec<&str> {
        let lines = text.strip_prefix('\u{feff}').unwrap_or(text).lines();
        lines.flat_map(|line| line.split('\r')).collect()
    }

    /// The text `new` with the old lines of each of `hunks` restored from `old`. Returns `None`
    /// if two hunks overlap or one lies outside the texts.
    pub fn undo_all(hunks: &[Self], old: &str, new: &str) -> Option<String> {
        let [old_lines, new_lines] = [old, new].map(Self::split_lines);
        let (mut lines, mut next_index) = (Vec::<&str>::new(), 0);
        for hunk in std::collections::BTreeSet::from_iter(hunks) {
            let [old_range, new_range] = hunk.to_indices();
            lines.extend(new_lines.get(next_index..new_range.start)?);
            lines.extend(old_lines.get(old_range)?);
            next_index = new_range.end;
        }
        lines.extend(new_lines.get(next_index..)?);
        lines.extend(new.ends_with('\n').then_some(""));
        Some(lines.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undo_restores_replaced_removed_and_added_lines() {
        let (old, new) = ("a\r\nb\r\nc\r\nd", "A\nc\nx\nd\n");
        let hunks = [Hunk::from_indices(3..3, 2..3), Hunk::from_indices(0..2, 0..1)];
        assert_eq!(Hunk::undo_all(&hunks, old, new).unwrap(), "a\nb\nc\nd\n");
        assert_eq!(Hunk::undo_all(&hunks[..1], old, new).unwrap(), "A\nc\nd\n");
        assert_eq!(Hunk::undo_all(&[Hunk::from_indices(0..1, 7..8)], old, new), None);
    }
}
