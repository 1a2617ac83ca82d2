//! The lesson and the presentation that a tab is in, which an address need not say. A reload would
//! otherwise end a quiz by showing its answer.

use lockstep_share::link::Mode;
use serde::{Deserialize, Serialize};

use super::playground::Action;
use super::{Playground, comparison};

/// What a tab keeps for its next load. It lasts no longer than the tab.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Classroom {
    /// The key or the fragment of the document that it is about.
    document: String,
    mode: Mode,
    is_presented: bool,
    /// Whether the quiz is only that of one pair of a lesson, and so ends with that pair.
    #[serde(default)]
    is_item_quiz: bool,
}

impl Classroom {
    /// That of a page, unless it is in ordinary use.
    pub fn from_playground(page: &Playground) -> Option<Self> {
        let (mode, is_presented) = (page.comparison.lesson.mode(), page.is_presented);
        (mode != Mode::None || is_presented).then(|| Self {
            document: name(page),
            mode,
            is_presented,
            is_item_quiz: mode == Mode::Quiz && !page.is_quiz_on,
        })
    }

    /// Returns `page` to it, if that has the same document open. A draft stores its own exercise.
    pub fn restore(&self, page: &mut Playground) {
        if self.document != name(page) {
            return;
        }
        page.apply(Action::Present(self.is_presented));
        if self.mode == Mode::Quiz && !self.is_item_quiz {
            page.resume_quiz();
        } else if self.mode.is_exercise() && page.open_draft().is_none() {
            page.apply(Action::Compare(comparison::Action::SetMode(self.mode)));
        }
    }
}

fn name(page: &Playground) -> String {
    page.open.key().unwrap_or_else(|| page.open.fragment())
}
