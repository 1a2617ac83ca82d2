//! The settings that say how an embed shows a pair. They cannot change its answer.

use lockstep_share::link::{LinePair, Mode, View};
use serde::de::DeserializeOwned;

use crate::settings::format_expected;

pub(crate) const KEYS: [&str; 6] = ["input", "mode", "point", "readonly", "step", "view"];

/// How an embed shows a pair at first.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Display {
    /// The open view.
    pub view: Option<View>,
    /// How far it has been stepped.
    pub step: Option<u32>,
    /// The selected point.
    pub point: Option<LinePair>,
    /// The input of the Run view. Empty for the witness.
    pub input: String,
    /// Whether it is a quiz or an exercise.
    pub mode: Mode,
    /// Whether the old version cannot be edited.
    pub locks_old: bool,
    /// Whether the new version cannot be edited.
    pub locks_new: bool,
}

impl Display {
    /// Sets one of [`KEYS`], or says what was expected.
    pub(crate) fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "view" => self.view = Some(parse_enum(value)?),
            "mode" => self.mode = parse_enum(value)?,
            "input" => value.clone_into(&mut self.input),
            "step" => self.step = Some(value.parse().map_err(|_| "expected a whole number")?),
            "point" => {
                let line_pair =
                    parse_line_pair(value).ok_or("expected an old and a new line, as in `6:8`")?;
                self.point = Some(line_pair);
                self.view.get_or_insert(View::Point);
            }
            _ => {
                (self.locks_old, self.locks_new) = match value {
                    "none" => (false, false),
                    "old" => (true, false),
                    "new" => (false, true),
                    "both" => (true, true),
                    _ => return Err("expected one of `old`, `new`, `both`, `none`".into()),
                }
            }
        }
        Ok(())
    }
}

fn parse_enum<T: DeserializeOwned>(name: &str) -> Result<T, String> {
    serde_json::from_value(name.into()).map_err(|error| format_expected(&error))
}

fn parse_line_pair(text: &str) -> Option<LinePair> {
    let (old, new) = text.split_once(':')?;
    Some(LinePair { old_line: old.trim().parse().ok()?, new_line: new.trim().parse().ok()? })
}
