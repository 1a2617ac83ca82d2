//! One pair of a lesson, as an address names it, and the lessons of static/lessons.

use std::rc::Rc;

use lockstep_share::link::lesson::{
    LessonItem, LessonPlan, LessonSource, append_item_index, split_item_index,
};

use super::Document;

/// A lesson that comes with the page.
pub struct GalleryLesson {
    /// What its address calls it.
    pub name: &'static str,
    /// What it is listed as.
    pub title: &'static str,
    /// The number of its pairs.
    pub item_count: u32,
    /// The fragment that holds the whole of it.
    fragment: &'static str,
}

/// Every lesson of the gallery, as the build script has read them.
pub const GALLERY_LESSONS: &[GalleryLesson] = include!(concat!(env!("OUT_DIR"), "/lessons.rs"));

/// A lesson, and a position in it.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenLesson {
    /// The fragment of its first pair.
    pub fragment: Rc<str>,
    /// Its pairs.
    pub plan: Rc<LessonPlan>,
    /// An index into them.
    pub index: usize,
}

impl OpenLesson {
    /// What `fragment` names, or why it names nothing. `None` if it is not a lesson's.
    pub fn parse(fragment: &str) -> Option<Result<Self, String>> {
        let (fragment, index) = split_item_index(fragment);
        Some(read_plan(fragment)?.and_then(|plan| {
            if index < plan.items.len() {
                Ok(Self { fragment: fragment.into(), plan: Rc::new(plan), index })
            } else {
                Err(format!("This lesson has no pair {}.", index + 1))
            }
        }))
    }

    /// The pair at its position.
    pub fn get_item(&self) -> &LessonItem {
        &self.plan.items[self.index]
    }

    /// The fragment of the pair at `index`.
    pub fn format_fragment(&self, index: usize) -> Rc<str> {
        append_item_index(&self.fragment, index).into()
    }

    /// The pair at `index`, if there is one.
    pub fn get_document(&self, index: usize) -> Option<Document> {
        (index < self.plan.items.len()).then(|| Document::Shared(self.format_fragment(index)))
    }
}

/// The lesson of `fragment`, which has no item number. `None` if it is not a lesson's.
pub fn read_plan(fragment: &str) -> Option<Result<LessonPlan, String>> {
    match LessonSource::parse(fragment)? {
        Ok(LessonSource::Inline(plan)) => Some(Ok(plan)),
        Ok(LessonSource::Gallery(name)) => {
            match GALLERY_LESSONS.iter().find(|lesson| lesson.name == name) {
                Some(lesson) => read_plan(lesson.fragment),
                None => Some(Err(format!("There is no lesson named `{name}`."))),
            }
        }
        Err(error) => Some(Err(error.to_string())),
    }
}

/// The name of the C file for the pair at `index`, such as `02-sum-of-digits.c`.
pub fn format_file_name(index: usize, item: &LessonItem) -> String {
    const MAX_WORD_COUNT: usize = 6;
    let title = item.title.to_ascii_lowercase();
    let words = title.split(|character: char| !character.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).take(MAX_WORD_COUNT);
    format!("{:02}{}.c", index + 1, words.flat_map(|word| ["-", word]).collect::<String>())
}
