//! The lessons that the user has made, and their copies in storage.
//!
//! Each has a key of its own, whose value is the lesson's fragment and so carries that format's
//! version. An entry that this release cannot read is left as it is.

use std::rc::Rc;

use lockstep_share::link::Link;
use lockstep_share::link::lesson::{LessonItem, LessonPlan};

use super::environment::SharedEnvironment;
use super::open_lesson::read_plan;
use crate::order;

const KEY_PREFIX: &str = "lockstep.lesson.";

/// The user's lessons, oldest first.
#[derive(Clone, Debug, PartialEq)]
pub struct LessonLibrary {
    environment: SharedEnvironment,
    /// Sorted by id.
    pub lessons: Vec<OwnLesson>,
    selected_id: Option<u64>,
}

/// A lesson that the user can change.
#[derive(Clone, Debug, PartialEq)]
pub struct OwnLesson {
    /// What it is stored under.
    pub id: u64,
    /// Its pairs.
    pub plan: Rc<LessonPlan>,
    /// The fragment that opens it, or why there is none.
    pub fragment: Result<Rc<str>, String>,
    /// Whether storage holds it as it is.
    pub is_saved: bool,
}

/// A change to the library. All but the first two are to the selected lesson.
#[derive(Debug)]
pub enum LessonEdit {
    /// Adds a lesson, and selects it.
    Add(LessonPlan),
    /// Selects the lesson with this id.
    Select(u64),
    /// Deletes it permanently.
    Delete,
    /// Sets its title.
    Rename(String),
    /// Adds a pair at its end.
    AppendItem(Box<LessonItem>),
    /// Replaces the pair at this index.
    ReplaceItem(usize, Box<LessonItem>),
    /// Exchanges the pairs at these indices.
    SwapItems(usize, usize),
    /// Removes the pair at this index.
    RemoveItem(usize),
    /// Gives this `expect` line to each pair that has this link and no such line.
    RecordExpectation(Box<Link>, &'static str),
}

impl LessonLibrary {
    pub(super) fn load(environment: SharedEnvironment) -> Self {
        let mut library = Self { environment, lessons: Vec::new(), selected_id: None };
        library.reload();
        library
    }

    /// The lesson being edited: the one chosen last, or else the newest.
    pub fn get_selected(&self) -> Option<&OwnLesson> {
        let chosen = self.lessons.iter().find(|lesson| Some(lesson.id) == self.selected_id);
        chosen.or(self.lessons.last())
    }

    /// Whether closing the page would lose a change.
    pub fn has_unsaved(&self) -> bool {
        self.lessons.iter().any(|lesson| !lesson.is_saved)
    }

    /// Reads storage again, which another tab may have changed. Unsaved lessons are retained.
    pub(super) fn reload(&mut self) {
        let keys = self.environment.list_keys();
        let stored_ids = keys.iter().filter_map(|key| key.strip_prefix(KEY_PREFIX)?.parse().ok());
        let ids = stored_ids.chain(self.lessons.iter().map(|lesson| lesson.id));
        let ids = order::distinct(ids.collect::<Vec<u64>>(), |id| (*id).into());
        self.lessons = ids.into_iter().filter_map(|id| self.read_lesson(id)).collect();
    }

    pub(super) fn apply(&mut self, edit: LessonEdit) {
        // The edit applies to what another tab may have stored since.
        let selected = self.get_selected().map(|lesson| lesson.id);
        self.reload();
        let selected = self.lessons.iter().find(|lesson| Some(lesson.id) == selected).cloned();
        match (edit, selected) {
            (LessonEdit::Add(plan), _) => {
                let next_id = self.lessons.last().map_or(0, |lesson| lesson.id.saturating_add(1));
                self.save(next_id.max(self.environment.get_time_ms()), plan);
            }
            (LessonEdit::Select(id), _) => self.selected_id = Some(id),
            (LessonEdit::Delete, Some(OwnLesson { id, .. })) => {
                self.environment.remove_item(&format_key(id));
                self.lessons.retain(|lesson| lesson.id != id);
            }
            (edit, Some(OwnLesson { id, plan, .. })) => {
                self.save(id, edit_plan((*plan).clone(), edit))
            }
            (_, None) => {}
        }
    }

    fn read_lesson(&self, id: u64) -> Option<OwnLesson> {
        let stored = self.environment.get_item(&format_key(id));
        let is_current = |lesson: &&OwnLesson| {
            lesson.id == id
                && (!lesson.is_saved || lesson.fragment.as_deref().ok() == stored.as_deref())
        };
        self.lessons.iter().find(is_current).cloned().or_else(|| {
            let fragment = stored.as_deref()?;
            let plan = Rc::new(read_plan(fragment)?.ok()?);
            Some(OwnLesson { id, plan, fragment: Ok(fragment.into()), is_saved: true })
        })
    }

    fn save(&mut self, id: u64, plan: LessonPlan) {
        let fragment = plan.to_fragment().map(Rc::<str>::from).map_err(|error| error.to_string());
        let is_saved = fragment
            .as_ref()
            .is_ok_and(|fragment| self.environment.set_item(&format_key(id), fragment));
        let lesson = OwnLesson { id, plan: Rc::new(plan), fragment, is_saved };
        match self.lessons.iter_mut().find(|known| known.id == id) {
            Some(known) => *known = lesson,
            None => self.lessons.push(lesson),
        }
        self.selected_id = Some(id);
    }
}

fn edit_plan(mut plan: LessonPlan, edit: LessonEdit) -> LessonPlan {
    let items = &mut plan.items;
    match edit {
        LessonEdit::Rename(title) => plan.title = title,
        LessonEdit::AppendItem(item) => items.push(*item),
        LessonEdit::ReplaceItem(index, item) if index < items.len() => items[index] = *item,
        LessonEdit::SwapItems(one, other) if one.max(other) < items.len() => items.swap(one, other),
        LessonEdit::RemoveItem(index) if index < items.len() => drop(items.remove(index)),
        LessonEdit::RecordExpectation(link, verdict) => {
            for item in items.iter_mut().filter(|item| item.link == *link) {
                item.expect.get_or_insert_with(|| verdict.into());
            }
        }
        _ => {}
    }
    plan
}

fn format_key(id: u64) -> String {
    format!("{KEY_PREFIX}{id}")
}
