//! The whole page: a comparison, the gallery, and the user's drafts.
//!
//! Invariant: whatever the user has typed is in a draft, in one of its revisions or in the trash. An
//! example, a link and a draft that another tab holds are never changed: the first edit of one starts
//! a new draft, as does an import. So opening something destroys nothing.

mod editing;
mod lessons;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use lockstep_report::Options;
use lockstep_share::link::{self, Fragment, Link, Mode};

use super::comparison::BufferId;
use super::environment::SharedEnvironment;
use super::import::Import;
use super::lesson_library::{LessonEdit, LessonLibrary};
use super::open_lesson::OpenLesson;
use super::{
    CheckInput, Comparison, Document, Draft, DraftId, DraftLibrary, Example, comparison, settings,
};

const STARTER: &str = "int f(int x) {\n  return x;\n}\n";

/// The state of the page.
#[derive(Clone, Debug, PartialEq)]
pub struct Playground {
    /// The examples.
    pub gallery: Rc<[Example]>,
    /// The drafts.
    pub library: DraftLibrary,
    /// The lessons that the user has made.
    pub lessons: LessonLibrary,
    /// The lesson that the open document is a pair of.
    pub lesson: Option<OpenLesson>,
    /// What the comparison holds.
    pub open: Document,
    /// How that came to be open.
    pub arrival: Arrival,
    /// The editors and their result.
    pub comparison: Rc<Comparison>,
    /// Whether the open exercise came in a link, and so is not this user's to end.
    pub is_assigned: bool,
    /// Whether the page shows large type and little else.
    pub is_presented: bool,
    /// Whether each document opens as a quiz. Only the user turns this off.
    pub is_quiz_on: bool,
    /// The message above the comparison.
    pub notice: Option<Notice>,
    /// The open draft, if another tab opened it first and still has it open.
    locked_draft: Option<DraftId>,
    /// The editor buffers of each draft that this tab has had open, which hold its undo history.
    draft_buffers: Vec<(DraftId, [BufferId; 2])>,
}

/// One opening of a document, as the browser's history should record it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arrival {
    number: u32,
    /// Whether the address requested it, so that the history has an entry for it already.
    pub is_by_address: bool,
}

/// A message above the comparison, with code between backticks.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// An action failed.
    Error(String),
    /// An action succeeded, with this remark.
    Remark(String),
    /// This draft was moved to the trash. The notice stays while other documents are opened.
    Deleted(DraftId),
    /// The code was replaced, so inherited options were reset. These were the options before.
    OptionsReset(Box<Options>),
}

/// What can happen on the page.
#[derive(Debug)]
pub enum Action {
    /// Something happened to the comparison.
    Compare(comparison::Action),
    /// The browser came to an address with this fragment, where it last showed this document.
    Visit(String, Option<Document>),
    /// The user chose a document.
    Open(Document),
    /// The user imported these pairs. The first is opened.
    Import(Vec<Import>),
    /// The user changed their lessons.
    EditLesson(LessonEdit),
    /// The user began or ended a presentation.
    Present(bool),
    /// Sets or clears the notice.
    Notify(Option<Notice>),
    /// The user gave the open draft this title.
    Rename(String),
    /// The user moved the open draft to the trash.
    Delete,
    /// The user took this draft out of the trash.
    Restore(DraftId),
    /// The user deleted this draft from the trash permanently.
    Purge(DraftId),
    /// The user replaced the open draft's code and options with an earlier version.
    Revert(Rc<CheckInput>),
    /// The user asked to write the unsaved drafts again.
    RetryWrites,
    /// Another tab changed this draft in storage, or any draft may have changed.
    StorageChanged(Option<DraftId>),
    /// Whether another tab holds the lock of this draft.
    LockChanged(DraftId, bool),
}

impl Playground {
    /// A page that has yet to [visit](Action::Visit) its address.
    pub fn new(gallery: Rc<[Example]>, environment: SharedEnvironment) -> Self {
        Self {
            gallery,
            library: DraftLibrary::load(environment.clone()),
            lessons: LessonLibrary::load(environment),
            lesson: None,
            open: Document::Blank,
            arrival: Arrival::default(),
            comparison: Rc::default(),
            is_assigned: false,
            is_presented: false,
            is_quiz_on: false,
            notice: None,
            locked_draft: None,
            draft_buffers: Vec::new(),
        }
    }

    /// The reducer.
    pub fn apply(&mut self, action: Action) {
        match action {
            Action::Compare(comparison::Action::SetMode(mode)) => self.set_mode(mode),
            Action::Compare(action) => {
                self.compare(action);
                self.record_solved_state();
            }
            Action::EditLesson(edit) => self.lessons.apply(edit),
            Action::Visit(fragment, last) => self.visit(&fragment, last),
            Action::Open(document) => self.open(document),
            Action::Import(imports) => self.import(imports),
            Action::Present(is_presented) => self.is_presented = is_presented,
            Action::Notify(notice) => self.notice = notice,
            Action::Rename(title) if title.trim().is_empty() => {}
            Action::Rename(title) => {
                self.update_open_draft(|draft| draft.title = title.trim().into())
            }
            Action::Delete => {
                let Some(id) = self.get_open_id() else { return };
                self.library.update(id, |draft| draft.is_trashed = true);
                self.open(self.get_default_document());
                self.notice = Some(Notice::Deleted(id));
            }
            Action::Restore(id) => {
                self.library.update(id, |draft| draft.is_trashed = false);
                if self.get_open_id() != Some(id) {
                    self.open(Document::Draft(id));
                }
            }
            Action::Purge(id) => {
                if self.get_open_id() == Some(id) {
                    self.open(self.get_default_document());
                }
                self.library.purge(id);
                self.library.retry_writes();
            }
            Action::Revert(input) => self.revert(input),
            Action::RetryWrites => self.library.retry_writes(),
            Action::StorageChanged(id) => self.follow_storage(id),
            Action::LockChanged(id, is_locked) => self.locked_draft = is_locked.then_some(id),
        }
        if let Some(Notice::Deleted(id)) = self.notice
            && !self.library.get(id).is_some_and(|draft| draft.is_trashed)
        {
            self.notice = None;
        }
    }

    /// The open example, if one is.
    pub fn open_example(&self) -> Option<&Example> {
        let Document::Example(name) = &self.open else { return None };
        self.example(name)
    }

    /// The open draft, if one is.
    pub fn open_draft(&self) -> Option<&Draft> {
        self.library.get(self.get_open_id()?)
    }

    /// Whether an edit would start a copy, because another tab has the draft open. Tabs share the
    /// answer to an exercise, since its link leads to one draft.
    pub fn is_open_elsewhere(&self) -> bool {
        !self.is_assigned && self.locked_draft.is_some() && self.locked_draft == self.get_open_id()
    }

    /// The title of what is open, unless it could give away a quiz's hidden answer.
    pub fn get_visible_title(&self) -> Option<&str> {
        let draft_title = self.open_draft().map(|draft| &*draft.title);
        let item_title = self.lesson.as_ref().map(|lesson| &*lesson.get_item().title);
        let title =
            draft_title.or(item_title).or(self.open_example().map(|example| &*example.title))?;
        (!(self.comparison.is_hidden() && self.is_example_title(title))).then_some(title)
    }

    fn is_example_title(&self, title: &str) -> bool {
        self.gallery.iter().any(|example| title.starts_with(&example.title))
    }

    /// The example whose code is in the editors: the open one, or one with only its options changed.
    pub fn example_on_show(&self) -> Option<&Example> {
        let is_in_draft = |example: &&Example| {
            self.open_draft().is_some()
                && example.check_input.has_code_of(&self.comparison.check_input)
        };
        self.open_example().or_else(|| self.gallery.iter().find(is_in_draft))
    }

    /// The pair of the lesson, or else the example, at this offset from the one on show.
    pub fn neighbour(&self, offset: isize) -> Option<Document> {
        if let Some(lesson) = &self.lesson {
            return lesson.get_document(lesson.index.checked_add_signed(offset)?);
        }
        let open = self.example_on_show()?;
        let position = self.gallery.iter().position(|example| example.name == open.name)?;
        let example = self.gallery.get(position.checked_add_signed(offset)?)?;
        Some(Document::Example(example.name.clone()))
    }

    /// The shortest fragment that opens a link.
    ///
    /// # Errors
    ///
    /// If no fragment can hold it.
    pub fn fragment_for(&self, link: &Link) -> Result<String, link::Error> {
        match self.open_example().filter(|example| example.link() == *link) {
            Some(_) => Ok(self.open.fragment()),
            None => link.to_fragment(),
        }
    }

    /// Turns the quiz on for this tab, without storing that in the open draft.
    pub(super) fn resume_quiz(&mut self) {
        self.is_quiz_on = true;
        if !self.is_assigned {
            Rc::make_mut(&mut self.comparison).apply(comparison::Action::SetMode(Mode::Quiz));
        }
    }

    fn set_mode(&mut self, mode: Mode) {
        if !self.is_assigned {
            self.is_quiz_on = mode == Mode::Quiz;
            Rc::make_mut(&mut self.comparison).apply(comparison::Action::SetMode(mode));
            self.update_open_draft(|draft| draft.mode = mode);
        }
    }

    /// The fragment comes first, so that no draft overrides a link, except its own saved answer.
    fn visit(&mut self, fragment: &str, last: Option<Document>) {
        let (requested, notice) = match self.resolve_fragment(fragment, last.as_ref()) {
            Ok(answer @ Some(Document::Draft(_))) => {
                (answer, Some(Notice::Remark("This is your saved answer to this exercise.".into())))
            }
            Ok(document) => (document, None),
            Err(reason) => (
                None,
                Some(Notice::Error(format!("{reason} The pair below is not from the link."))),
            ),
        };
        let last = last.filter(|document| self.get_initial_state(document).is_some());
        self.open(requested.or(last).unwrap_or_else(|| self.get_default_document()));
        self.arrival.is_by_address = true;
        self.notice = notice.or(self.notice.take());
    }

    fn resolve_fragment(
        &mut self,
        fragment: &str,
        last: Option<&Document>,
    ) -> Result<Option<Document>, String> {
        if let Some(lesson) = OpenLesson::parse(fragment) {
            return lesson.map(|lesson| lesson.get_document(lesson.index));
        }
        Ok(match Fragment::parse(fragment).map_err(|error| error.to_string())? {
            Fragment::Empty => None,
            Fragment::Example(name) if self.example(&name).is_none() => {
                return Err(format!("There is no example named `{name}`."));
            }
            Fragment::Example(name) => Some(Document::Example(name)),
            Fragment::Link(link) => {
                self.is_presented = link.is_presented;
                let answer = self.find_answer(&link, last).map(Document::Draft);
                Some(answer.unwrap_or_else(|| Document::Shared(fragment.into())))
            }
        })
    }

    /// The draft that answers the exercise in `link`: `last` if that is one, or else the newest.
    fn find_answer(&self, link: &Link, last: Option<&Document>) -> Option<DraftId> {
        let answers = self.library.list_active().filter(|draft| {
            link.mode.is_exercise()
                && draft.is_assigned
                && draft.check_input.old == link.old
                && draft.starter.as_deref().is_none_or(|starter| starter == link.new)
                && settings::specify_same_query(&draft.check_input.options, &link.options)
        });
        answers.map(|draft| draft.id).max_by_key(|&id| last == Some(&Document::Draft(id)))
    }

    fn open(&mut self, document: Document) {
        if self.get_initial_state(&document).is_none() {
            return;
        }
        let document = self.enter_lesson(document);
        let Some(mut link) = self.get_initial_state(&document) else { return };
        // The teacher may have shared the same exercise again, and shown or hidden its solution.
        if let Some(lesson) = self.lesson.as_ref().filter(|_| link.mode.is_exercise()) {
            link.mode = Some(lesson.get_item().link.mode)
                .filter(|mode| mode.is_exercise())
                .unwrap_or(link.mode);
        }
        self.is_assigned = match &document {
            Document::Draft(id) => self.library.get(*id).is_some_and(|draft| draft.is_assigned),
            _ => link.mode.is_exercise(),
        };
        // Each pair of a lesson has a mode of its own.
        self.is_quiz_on |= link.mode == Mode::Quiz && self.lesson.is_none();
        if self.is_quiz_on && !self.is_assigned {
            link.mode = Mode::Quiz;
        }
        if let Some(id) = self.get_open_id() {
            self.draft_buffers.retain(|(other, _)| *other != id);
            self.draft_buffers.push((id, self.comparison.buffers));
        }
        let comparison = Rc::make_mut(&mut self.comparison);
        comparison.apply(comparison::Action::Open(Box::new(link)));
        let index = self.draft_buffers.iter().position(|&(id, _)| document == Document::Draft(id));
        if let Some(index) = index {
            comparison.buffers = self.draft_buffers.swap_remove(index).1;
        }
        self.arrive_at(document);
        self.notice.take_if(|notice| !matches!(notice, Notice::Deleted(_)));
    }

    fn arrive_at(&mut self, document: Document) {
        self.locked_draft.take_if(|_| self.open != document);
        self.open = document;
        self.arrival =
            Arrival { number: self.arrival.number.wrapping_add(1), is_by_address: false };
    }

    fn get_open_id(&self) -> Option<DraftId> {
        let Document::Draft(id) = self.open else { return None };
        Some(id)
    }

    fn update_open_draft(&mut self, change: impl FnOnce(&mut Draft)) {
        if let Some(id) = self.get_open_id() {
            self.library.update(id, change);
        }
    }

    fn get_default_document(&self) -> Document {
        self.gallery.first().map_or(Document::Blank, |first| Document::Example(first.name.clone()))
    }

    /// How a document opens, if it exists.
    fn get_initial_state(&self, document: &Document) -> Option<Link> {
        Some(match document {
            Document::Blank => Link { old: STARTER.into(), new: STARTER.into(), ..Link::default() },
            Document::Example(name) => self.example(name)?.link(),
            Document::Draft(id) => {
                let draft = self.library.get(*id)?;
                Link { mode: draft.mode, ..draft.check_input.link() }
            }
            Document::Shared(fragment) if let Some(lesson) = OpenLesson::parse(fragment) => {
                lesson.ok()?.get_item().link.clone()
            }
            Document::Shared(fragment) => match Fragment::parse(fragment).ok()? {
                Fragment::Link(link) => *link,
                _ => return None,
            },
        })
    }

    fn example(&self, name: &str) -> Option<&Example> {
        self.gallery.iter().find(|example| example.name == name)
    }
}
