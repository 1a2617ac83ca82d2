//! The user's own work, and the form in which a browser keeps it.
//!
//! Each draft has a storage key of its own, so two tabs never overwrite each other's list, and an
//! entry that this release cannot read is left as it is.

use std::rc::Rc;

use lockstep_share::link::Mode;
use serde::{Deserialize, Serialize};

use super::CheckInput;
use super::check_input::or_default;
use super::inherited::InheritedOptions;
use super::revisions::Revisions;

const KEY_PREFIX: &str = "lockstep.draft.";
const REVISIONS_KEY_PREFIX: &str = "lockstep.revisions.";
/// Fields may be added under one version. Any other change needs a new one, and a reader for this.
const FORMAT_VERSION: u32 = 1;

/// A pair that the user has edited.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    /// What it is stored under.
    #[serde(skip)]
    pub id: DraftId,
    /// What it is listed as.
    pub title: String,
    /// The pair.
    #[serde(rename = "work")]
    pub check_input: Rc<CheckInput>,
    /// What it is being used for, so that a reload does not unlock an exercise.
    #[serde(default, deserialize_with = "or_default")]
    pub mode: Mode,
    /// Whether it answers an exercise that came in a link.
    #[serde(default, rename = "assigned")]
    pub is_assigned: bool,
    /// The new version in that link, which distinguishes exercises with one old version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starter: Option<Rc<str>>,
    /// The fragment of the pair of a lesson from which it was started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lesson: Option<Rc<str>>,
    /// Whether its current text has passed that lesson's exercise.
    #[serde(default, rename = "solved", skip_serializing_if = "std::ops::Not::not")]
    pub is_solved: bool,
    /// The options that came with an example or a link.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Option::is_none")]
    pub(super) inherited: Option<Rc<InheritedOptions>>,
    /// Whether it is in the trash.
    #[serde(default, rename = "trashed")]
    pub is_trashed: bool,
    /// Its earlier versions. They have an entry of their own, which most edits do not rewrite.
    #[serde(skip)]
    pub revisions: Revisions,
}

/// Identifies a draft, and orders drafts by age.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DraftId(pub u64);

#[derive(Deserialize)]
struct Header {
    version: u32,
}

impl Draft {
    /// The draft in the storage entry of `id`, without its revisions, if the entry holds one.
    pub(super) fn decode(id: DraftId, value: &str) -> Option<Self> {
        let Header { version } = serde_json::from_str(value).ok()?;
        (version == FORMAT_VERSION).then_some(Self { id, ..serde_json::from_str(value).ok()? })
    }

    /// The value to store under the draft's key.
    pub(super) fn encode(&self) -> String {
        let mut fields = serde_json::json!(self);
        fields["version"] = FORMAT_VERSION.into();
        fields.to_string()
    }
}

impl DraftId {
    pub(super) fn revisions_key(self) -> String {
        format!("{REVISIONS_KEY_PREFIX}{}", self.0)
    }

    /// The storage key.
    pub fn key(self) -> String {
        format!("{KEY_PREFIX}{}", self.0)
    }

    /// The draft that a storage key is for, if it is for one.
    pub fn from_key(key: &str) -> Option<Self> {
        key.strip_prefix(KEY_PREFIX)?.parse().ok().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use lockstep_report::{Engine, IntegerModel, Options};

    use super::*;

    /// What users' browsers hold. Never edit it: add a sample for each new version.
    const VERSION_1: &str = r#"{"version":1,"title":"Halving (edited)","work":{"old":"int a;\n","new":"int é;\n","options":{"entry":"half","engine":"summaries","ints":"wrap","timeout":60.0,"steps":null,"assume":["n > 0"],"pure":[],"refine":"eager","unwind":5}}}"#;
    const VERSION_1_WITH_OPTIONAL_FIELDS: &str = r#"{"version":1,"title":"My answer","work":{"old":"int a;","new":"int b;","options":{"ints":"wrap"}},"mode":"exercise","assigned":true,"starter":"int c;","inherited":{"old":"int a;","new":"int c;","options":{"ints":"wrap"}},"trashed":true}"#;
    const VERSION_1_OF_A_LESSON: &str = r##"{"version":1,"title":"A whole program","work":{"old":"int a;","new":"int b;"},"mode":"exercise","assigned":true,"lesson":"#lesson=methods/7","solved":true}"##;
    const VERSION_1_WITH_HEADERS: &str = r#"{"version":1,"title":"My answer","work":{"old":"int a;","new":"int b;","options":{"headers":{"old":[],"new":[{"path":"a.h","text":"int c;"}]}}},"mode":"assignment"}"#;
    const ID: DraftId = DraftId(1_798_000_000_000);

    #[test]
    fn a_draft_of_the_first_version_is_read() {
        let mut options = Options::default();
        options.entry = Some("half".into());
        options.engine = Engine::Summaries;
        options.ints = IntegerModel::Wrap;
        options.timeout = 60.0;
        options.assume = vec!["n > 0".into()];
        let draft = Draft {
            id: DraftId(1_798_000_000_000),
            title: "Halving (edited)".into(),
            check_input: Rc::new(CheckInput {
                old: "int a;\n".into(),
                new: "int é;\n".into(),
                options,
            }),
            ..Draft::default()
        };
        assert_eq!(Draft::decode(ID, VERSION_1).as_ref(), Some(&draft));
        assert_eq!(Draft::decode(ID, &draft.encode()), Some(draft));
    }

    #[test]
    fn optional_fields_of_the_first_version_are_read() {
        let draft = Draft::decode(ID, VERSION_1_WITH_OPTIONAL_FIELDS).unwrap();
        assert!(draft.is_trashed && draft.is_assigned && draft.mode == Mode::Exercise);
        assert_eq!(draft.starter.as_deref(), Some("int c;"));
        let replaced =
            CheckInput { old: String::new(), new: String::new(), ..(*draft.check_input).clone() };
        assert_eq!(draft.inherited.as_ref().unwrap().resolve(&replaced), Options::default());
        assert_eq!(Draft::decode(ID, &draft.encode()), Some(draft));
    }

    #[test]
    fn lesson_fields_of_the_first_version_are_read() {
        let draft = Draft::decode(ID, VERSION_1_OF_A_LESSON).unwrap();
        assert_eq!((draft.lesson.as_deref(), draft.is_solved), (Some("#lesson=methods/7"), true));
    }

    #[test]
    fn headers_of_the_first_version_are_read() {
        let draft = Draft::decode(ID, VERSION_1_WITH_HEADERS).unwrap();
        let header = &draft.check_input.options.headers.get_files().new[0];
        assert_eq!((&*header.path, &*header.text, draft.mode), ("a.h", "int c;", Mode::Assignment));
        assert_eq!(Draft::decode(ID, &draft.encode()), Some(draft));
    }

    #[test]
    fn the_code_outlives_an_unknown_option() {
        let draft = Draft::decode(ID, &VERSION_1.replace("summaries", "oracle")).unwrap();
        assert_eq!(
            (&*draft.check_input.old, &draft.check_input.options),
            ("int a;\n", &Options::default())
        );
    }

    #[test]
    fn other_entries_are_not_drafts() {
        assert_eq!(DraftId::from_key("lockstep.theme"), None);
        assert_eq!(DraftId::from_key("lockstep.draft.1798000000000"), Some(ID));
        assert_eq!(Draft::decode(ID, &VERSION_1[..40]), None);
        assert_eq!(Draft::decode(ID, &VERSION_1.replace(":1,", ":2,")), None);
    }
}
