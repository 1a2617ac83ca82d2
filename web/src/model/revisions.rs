//! The earlier versions of a draft: when one is recorded, how many are retained, and their format.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::headers::join_header_texts;
use super::messages::count;
use super::{CheckInput, Side};

const FORMAT_VERSION: u32 = 1;
const MINUTE_MS: u64 = 60_000;
/// Typing that removes nothing records a revision at its start, and then at this interval.
const CHECKPOINT_INTERVAL_MS: u64 = 10 * MINUTE_MS;
/// An edit that removes this much, or more than half of a version, always records a revision.
const MAJOR_REMOVAL_BYTES: usize = 80;
const MAX_REVISION_COUNT: usize = 30;
/// A lower limit for minor revisions, so that a long session does not evict the major ones.
const MAX_MINOR_REVISION_COUNT: usize = 10;
/// About a tenth of a browser's quota. The latest revision is retained whatever its size.
const MAX_TOTAL_BYTES: usize = 512 << 10;

/// A draft's code and options before some edit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    /// When the edit was made, in milliseconds since the Unix epoch.
    #[serde(rename = "time")]
    pub time_ms: u64,
    /// The code and the options.
    #[serde(rename = "work")]
    pub check_input: Rc<CheckInput>,
    /// Whether the edit removed much of the text.
    #[serde(rename = "major")]
    is_major: bool,
}

/// The revisions of one draft, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Revisions(Rc<Vec<Revision>>);

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    revisions: Rc<Vec<Revision>>,
}

impl Revisions {
    /// The revisions, oldest first.
    pub fn as_slice(&self) -> &[Revision] {
        &self.0
    }

    pub(super) fn decode(value: &str) -> Option<Self> {
        let Stored { version, revisions } = serde_json::from_str(value).ok()?;
        (version == FORMAT_VERSION).then_some(Self(revisions))
    }

    pub(super) fn encode(&self) -> String {
        let stored = Stored { version: FORMAT_VERSION, revisions: Rc::clone(&self.0) };
        serde_json::to_string(&stored).expect("revisions are plain data")
    }

    /// Records `before` if the edit to `after` removes text, or no recent revision exists.
    pub(super) fn record_edit(&mut self, before: &Rc<CheckInput>, after: &CheckInput, now_ms: u64) {
        let latest = self.0.last();
        let age_ms = latest.map(|revision| now_ms.saturating_sub(revision.time_ms));
        let is_recent = age_ms.is_some_and(|age| age < MINUTE_MS);
        let is_swap = (&before.old, &before.new) == (&after.new, &after.old);
        let (mut is_major, mut is_removal) = (false, false);
        for side in [Side::Old, Side::New] {
            let [text, edited] = [&**before, after].map(|input| join_header_texts(input, side));
            is_major |= count_removed_bytes(&text, &edited) >= MAJOR_REMOVAL_BYTES
                || is_replacement(&text, &edited);
        }
        for side in [Side::Old, Side::New].into_iter().filter(|_| !is_swap) {
            let (text, edited) = (before.text(side), after.text(side));
            let removed_bytes = count_removed_bytes(text, edited);
            is_removal |= removed_bytes > 1;
            is_major |= removed_bytes >= MAJOR_REMOVAL_BYTES || is_replacement(text, edited);
        }
        let is_due = age_ms.is_some_and(|age| age >= CHECKPOINT_INTERVAL_MS) || latest.is_none();
        if is_major || is_removal && !is_recent || is_due {
            self.push(before, now_ms, is_major);
        }
    }

    /// Records `check_input`, unless the latest revision holds it.
    pub(super) fn push(&mut self, check_input: &Rc<CheckInput>, time_ms: u64, is_major: bool) {
        let revisions = Rc::make_mut(&mut self.0);
        let duplicate = revisions.pop_if(|latest| latest.check_input == *check_input);
        let is_major = is_major || duplicate.is_some_and(|revision| revision.is_major);
        revisions.push(Revision { time_ms, check_input: Rc::clone(check_input), is_major });

        let (mut count, mut minor_count, mut total_bytes) = (0, 0, 0);
        revisions.reverse();
        revisions.retain(|Revision { check_input, is_major, .. }| {
            minor_count += usize::from(!is_major);
            if !is_major && minor_count > MAX_MINOR_REVISION_COUNT {
                return false;
            }
            count += 1;
            for side in [Side::Old, Side::New] {
                total_bytes +=
                    check_input.text(side).len() + join_header_texts(check_input, side).len();
            }
            count == 1 || count <= MAX_REVISION_COUNT && total_bytes <= MAX_TOTAL_BYTES
        });
        revisions.reverse();
    }
}

impl Revision {
    /// How long before `now_ms` it was replaced: `5 minutes ago`.
    pub fn describe_age(&self, now_ms: u64) -> String {
        let minutes = (now_ms.saturating_sub(self.time_ms) / MINUTE_MS) as u32;
        match minutes {
            0 => "less than a minute ago".into(),
            1..60 => count(minutes, "minute") + " ago",
            60..1440 => count(minutes / 60, "hour") + " ago",
            _ => count(minutes / 1440, "day") + " ago",
        }
    }
}

/// Whether one edit from `before` to `after` removed more than half of the text.
pub(super) fn is_replacement(before: &str, after: &str) -> bool {
    let removed_bytes = count_removed_bytes(before, after);
    removed_bytes > 1 && 2 * removed_bytes > before.len()
}

/// The length of `before` outside its common prefix and suffix with `after`.
fn count_removed_bytes(before: &str, after: &str) -> usize {
    let is_equal = |(one, other): &(u8, u8)| one == other;
    let prefix = before.bytes().zip(after.bytes()).take_while(is_equal).count();
    let suffix = before.bytes().rev().zip(after.bytes().rev()).take_while(is_equal).count();
    before.len() - (prefix + suffix).min(before.len()).min(after.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What users' browsers hold. Never edit it: add a sample for each new version.
    const VERSION_1: &str = r#"{"version":1,"revisions":[{"time":1798000000000,"work":{"old":"int a;\n","new":"int é;\n","options":{"ints":"wrap"}},"major":true}]}"#;

    fn create_input(old: &str, new: &str) -> Rc<CheckInput> {
        Rc::new(CheckInput { old: old.into(), new: new.into(), ..CheckInput::default() })
    }

    /// The new version of each revision, after edits that are `interval_ms` apart.
    fn record_edits(texts: &[String], interval_ms: u64) -> Vec<String> {
        let mut revisions = Revisions::default();
        for (index, edit) in (0..).zip(texts.windows(2)) {
            let (before, after) = (create_input("", &edit[0]), create_input("", &edit[1]));
            revisions.record_edit(&before, &after, index * interval_ms);
        }
        revisions.as_slice().iter().map(|revision| revision.check_input.new.clone()).collect()
    }

    #[test]
    fn revisions_of_version_1_are_read() {
        let revisions = Revisions::decode(VERSION_1).unwrap();
        let [revision] = revisions.as_slice() else { panic!("expected one revision") };
        assert_eq!(revision.check_input.new, "int é;\n");
        assert_eq!(revision.check_input.options.ints, lockstep_report::IntegerModel::Wrap);
        assert_eq!(revision.describe_age(1_798_000_000_000 + 150 * MINUTE_MS), "2 hours ago");
        assert_eq!(Revisions::decode(&revisions.encode()), Some(revisions));
        assert_eq!(Revisions::decode(&VERSION_1.replace(":1,", ":2,")), None);
    }

    #[test]
    fn keystrokes_are_coalesced_and_a_replacement_is_recorded() {
        let texts = ["int", "int ", "int x", "int x;", "long y,", "char z"].map(String::from);
        assert_eq!(record_edits(&texts, 100), ["int", "int x;", "long y,"]);
    }

    #[test]
    fn each_replacement_records_a_revision_and_a_swap_does_not() {
        let mut revisions = Revisions::default();
        let inputs = [("aaa", "bbb"), ("ccc", "bbb"), ("ccc", "ddd"), ("ddd", "ccc")];
        let inputs = inputs.map(|(old, new)| create_input(old, new));
        inputs.windows(2).for_each(|edit| revisions.record_edit(&edit[0], &edit[1], 0));
        assert!(revisions.as_slice().iter().map(|revision| &revision.check_input).eq(&inputs[..2]));
    }

    #[test]
    fn minor_revisions_do_not_evict_a_major_one() {
        let mut texts = vec!["replaced".to_owned()];
        texts.extend((1..100).map(|length| "x".repeat(length)));
        let recorded = record_edits(&texts, CHECKPOINT_INTERVAL_MS);
        assert_eq!((&*recorded[0], recorded.len()), ("replaced", MAX_MINOR_REVISION_COUNT + 1));
    }

    #[test]
    fn size_limit_retains_the_latest_revision() {
        let texts = ["a", "b", "c"].map(|letter| letter.repeat(MAX_TOTAL_BYTES + 1));
        assert!(record_edits(&texts, 0) == texts[1..2]);
    }
}
