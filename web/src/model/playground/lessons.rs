//! The page while a pair of a lesson is open.
//!
//! The lesson follows from the open document alone: its address names one, or it is a draft that
//! records the address at which it was started. So Back, a reload and the list of drafts all keep it.

use lockstep_share::link::Mode;
use lockstep_share::link::lesson::LessonItem;

use super::Playground;
use crate::model::open_lesson::{OpenLesson, format_file_name};
use crate::model::{Document, Draft};

impl Playground {
    /// The student's answer to `item`, if it is an exercise and they have begun it.
    pub fn find_item_answer(&self, item: &LessonItem) -> Option<&Draft> {
        self.library.get(self.find_answer(&item.link, Some(&self.open))?)
    }

    /// The file name and the text of each answer to the open lesson.
    pub fn list_answer_files(&self) -> Vec<(String, String)> {
        let items = self.lesson.iter().flat_map(|lesson| lesson.plan.items.iter().enumerate());
        let to_file = |(index, item)| {
            Some((
                format_file_name(index, item),
                self.find_item_answer(item)?.check_input.new.clone(),
            ))
        };
        items.filter_map(to_file).collect()
    }

    /// The title of `item`, unless it is a quiz with the title of an example, which has its answer.
    pub fn get_item_title<'a>(&self, item: &'a LessonItem) -> Option<&'a str> {
        let is_quiz = self.is_quiz_on || item.link.mode == Mode::Quiz;
        (!(is_quiz && self.is_example_title(&item.title))).then_some(&item.title)
    }

    /// The open pair, for a lesson of the user's.
    pub fn create_lesson_item(&self) -> LessonItem {
        let item = self.lesson.as_ref().map(OpenLesson::get_item);
        let example = self.open_example();
        let title = self.open_draft().map(|draft| &draft.title);
        let title =
            title.or(example.map(|example| &example.title)).or(item.map(|item| &item.title));
        let notes = item.map(|item| &item.notes).or(example.map(|example| &example.prose));
        LessonItem {
            title: title.map_or("A pair".into(), String::clone),
            notes: notes.cloned().unwrap_or_default(),
            expect: None,
            link: self.comparison.link(),
        }
    }

    /// Sets [`lesson`](Self::lesson) for `document`. Returns the answer to open in its place, if it is
    /// an exercise that has one, and otherwise `document`.
    pub(super) fn enter_lesson(&mut self, document: Document) -> Document {
        let fragment = match &document {
            Document::Shared(fragment) => Some(fragment),
            Document::Draft(id) => self.library.get(*id).and_then(|draft| draft.lesson.as_ref()),
            Document::Blank | Document::Example(_) => None,
        };
        self.lesson = fragment.and_then(|fragment| OpenLesson::parse(fragment)?.ok());
        let (Document::Shared(fragment), Some(lesson)) = (&document, &self.lesson) else {
            return document;
        };
        let Some(answer) = self.find_item_answer(lesson.get_item()) else { return document };
        let id = answer.id;
        // The teacher may have shared a revised lesson with the same exercise.
        if answer.lesson.as_ref() != Some(fragment) {
            self.library.update(id, |draft| draft.lesson = Some(fragment.clone()));
        }
        Document::Draft(id)
    }

    /// Stores whether the open answer passes, once its checks have ended.
    pub(super) fn record_solved_state(&mut self) {
        let stored = self.open_draft().filter(|draft| draft.is_assigned && draft.lesson.is_some());
        if let Some(stored) = stored.map(|draft| draft.is_solved)
            && self.comparison.is_solved() == Some(!stored)
        {
            self.update_open_draft(|draft| draft.is_solved = !stored);
        }
    }
}
