//! What the user has written.

use lockstep_report::{HeaderFiles, Options, Source};
use lockstep_share::link::Link;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

/// Two versions, and the options exactly as they were typed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CheckInput {
    /// The old version.
    pub old: String,
    /// The new version.
    pub new: String,
    /// How to compare them.
    #[serde(default, deserialize_with = "or_default")]
    pub options: Options,
}

/// One of the two versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// Before the change.
    Old,
    /// After it.
    New,
}

/// Which versions cannot be edited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReadOnly {
    /// The old one.
    pub old: bool,
    /// The new one.
    pub new: bool,
}

impl CheckInput {
    /// A link to it that selects nothing.
    pub fn link(&self) -> Link {
        let Self { old, new, options } = self.clone();
        Link { old, new, options, ..Link::default() }
    }

    pub(super) fn text_mut(&mut self, side: Side) -> &mut String {
        match side {
            Side::Old => &mut self.old,
            Side::New => &mut self.new,
        }
    }

    /// Exchanges the versions, their headers, and the names that the options pair up.
    pub(super) fn swap(&mut self) {
        std::mem::swap(&mut self.old, &mut self.new);
        let HeaderFiles { old, new } = self.options.headers.get_files().clone();
        self.options.headers = HeaderFiles { old: new, new: old }.into();
        for names in &mut self.options.matches {
            if let Some((old, new)) = names.split_once('=') {
                *names = format!("{new}={old}");
            }
        }
    }

    /// The text of one version.
    pub fn text(&self, side: Side) -> &str {
        match side {
            Side::Old => &self.old,
            Side::New => &self.new,
        }
    }

    /// A copy with [normalized options](Self::normalize_options).
    pub fn normalize(&self) -> Self {
        Self { options: self.normalize_options(), ..self.clone() }
    }

    /// The options without the blanks that typing leaves behind.
    pub fn normalize_options(&self) -> Options {
        let mut options = self.options.clone();
        options.entry = options.entry.map(|name| name.trim().into());
        options.entry.take_if(|name| name.is_empty());
        for list in
            [&mut options.assume, &mut options.pure, &mut options.matches, &mut options.define]
        {
            list.retain(|item| !item.trim().is_empty());
        }
        for name in options.pure.iter_mut().chain(&mut options.matches) {
            name.retain(|character| !character.is_whitespace());
        }
        options
    }

    /// Whether the two hold the same versions, whatever their options.
    pub(super) fn has_code_of(&self, other: &Self) -> bool {
        self.old == other.old && self.new == other.new
    }
}

impl Side {
    /// The version that a diagnostic is about, if it is about one.
    pub fn from_source(source: Source) -> Option<Self> {
        match source {
            Source::Old => Some(Self::Old),
            Source::New => Some(Self::New),
            Source::Options => None,
        }
    }

    /// The version that this one is compared with.
    pub fn other(self) -> Self {
        match self {
            Self::Old => Self::New,
            Self::New => Self::Old,
        }
    }
}

/// An option or a mode that this release does not know must not cost the user their code.
pub(super) fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    let stored = serde_json::Value::deserialize(deserializer)?;
    Ok(serde_json::from_value(stored).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blank_fields_are_no_options() {
        let mut check_input = CheckInput::default();
        check_input.options.entry = Some("  ".into());
        check_input.options.assume = vec![String::new(), "n > 0".into(), " ".into()];
        let options = check_input.normalize_options();
        assert_eq!((options.entry, options.assume), (None, vec!["n > 0".to_owned()]));
    }
}
