//! One pair, and the check of it that is under way or done.
//!
//! Invariant: a report that is not about the present text and options is marked stale, and is
//! only kept while a check that will replace it is running. During an exercise, nothing changes
//! the old version or the question.

#[cfg(test)]
mod tests;

use std::rc::Rc;

use lockstep_report::{EntryScope, Options, Report, Verdict};
use lockstep_share::link::{LinePair, Link, Mode, View};

use super::exercise::{Evaluation, redact_old_version};
use super::lesson::{Lesson, Move};
use super::omitted_lines::report_omitted_lines;
use super::revisions::is_replacement;
use super::{CheckInput, Side, settings};
use crate::views::Selection;
use crate::views::typed_input::TypedInput;

/// The state behind two editors and their result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// What is in the editors and the options.
    pub check_input: Rc<CheckInput>,
    /// Changes when the text is replaced other than by typing, so that the editors load it.
    pub edition: u32,
    /// The buffers of the old and the new editor.
    pub buffers: [BufferId; 2],
    /// The check that answers `check_input`.
    pub run: Run,
    /// How far that check has come.
    pub phase: Phase,
    /// The latest report, which a quiz may be hiding.
    report: Option<Rc<Report>>,
    /// What `report` is about, with its options tidied.
    pub checked: Rc<CheckInput>,
    /// Whether `report` is from an earlier run.
    pub stale: bool,
    /// The report that the marks and the views are drawn from.
    details: Option<Details>,
    /// Which part of the report is being looked at.
    pub selection: Selection,
    /// The quiz or the exercise, if there is one.
    pub lesson: Lesson,
    /// A partial report with no verdict. Showing it at once would make every quick check flicker.
    undecided: Option<Rc<Report>>,
    /// The inputs that `selection.input` refers to: those of the latest report with no error.
    declared_inputs: Vec<lockstep_report::Input>,
}

/// Names one text with its undo history, which the editors retain while another is loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BufferId(pub u32);

/// A report that is worth drawing in full. A quick check's first verdict is not: it goes in the
/// headline at once, and the rest would be drawn again a moment later, often in another view.
#[derive(Clone, Debug, PartialEq)]
pub struct Details {
    /// The report.
    pub report: Rc<Report>,
    /// What it is about, with its options tidied.
    pub check_input: Rc<CheckInput>,
    /// Whether it is from an earlier run.
    pub is_stale: bool,
}

/// Tells one check from the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Run {
    number: u32,
    /// Whether an edit asked for it, so that another is likely to follow at once.
    pub after_edit: bool,
}

/// How far a check has come.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// It has only just begun.
    #[default]
    Starting,
    /// It has run long enough to show its progress.
    Slow,
    /// It gave its last report.
    Finished,
    /// The user stopped it.
    Stopped,
    /// The worker did not load, or died, for this reason.
    Failed(String),
}

/// What can happen to a comparison.
#[derive(Debug)]
pub enum Action {
    /// Another pair takes its place.
    Open(Box<Link>),
    /// The code and the options are replaced, as an edit that can be undone.
    Replace(Rc<CheckInput>),
    /// The user changed one version.
    Type(Side, String),
    /// The user changed the options.
    SetOptions(Options),
    /// The user exchanged the versions.
    Swap,
    /// The user chose what to look at.
    Select(Selection),
    /// The user stepped this far through the open view, or wants to begin stepping.
    Step(i32),
    /// The user began or left a quiz or an exercise.
    SetMode(Mode),
    /// The class made a move in the quiz.
    Quiz(Move),
    /// An event of the exercise's check of this input, which may no longer be pending.
    ReceiveForExercise(Rc<CheckInput>, CheckEvent),
    /// The user wants the same check again.
    Retry,
    /// The user wants the check to end.
    Stop,
    /// Something became of a check, which may have been replaced since.
    Receive(Run, CheckEvent),
}

/// What becomes of a check.
#[derive(Debug)]
pub enum CheckEvent {
    /// It is taking a while.
    Slow,
    /// It knows this much so far.
    Progress(Rc<Report>),
    /// It ended with this report.
    Finished(Rc<Report>),
    /// It ended with no report, for this reason.
    Failed(String),
}

impl Comparison {
    /// The pair of a link, about to be checked.
    pub fn from_link(link: Link) -> Self {
        let mut comparison = Self::default();
        comparison.open(link);
        comparison
    }

    /// A link to the pair as it stands.
    pub fn link(&self) -> Link {
        let Selection { view, step, point, input } = self.selection.clone();
        let (options, mode) = (self.check_input.normalize_options(), self.lesson.mode());
        Link { options, view, step, point, input, mode, ..self.check_input.link() }
    }

    /// The reducer.
    pub fn apply(&mut self, mut action: Action) {
        let is_exercise = self.is_exercise();
        if let Action::Receive(_, event) | Action::ReceiveForExercise(_, event) = &mut action
            && let CheckEvent::Progress(report) | CheckEvent::Finished(report) = event
            && self.hides_old_version()
        {
            redact_old_version(Rc::make_mut(report));
        }
        match action {
            Action::Open(link) => self.open(*link),
            Action::Type(Side::Old, _) | Action::Swap if is_exercise => {}
            Action::Type(side, text) => {
                let is_replacement = is_replacement(self.check_input.text(side), &text);
                self.edit(is_replacement, |input| *input.text_mut(side) = text);
            }
            Action::Replace(input) if is_exercise && input.old != self.check_input.old => {}
            Action::Replace(input) if !self.allows(&input.options) => {}
            Action::Replace(input) => self.replace(input),
            Action::SetOptions(options) if !self.allows(&options) => {}
            Action::SetOptions(options) => self.edit(false, |input| input.options = options),
            Action::Swap => self.swap(),
            Action::Select(selection) => self.selection = selection,
            Action::Step(by) => self.step(by),
            Action::SetMode(mode) => self.set_mode(mode),
            Action::Quiz(step) => {
                if let Lesson::Quiz(quiz) = &mut self.lesson {
                    quiz.apply(step);
                }
            }
            Action::ReceiveForExercise(input, event) => self.handle_exercise_event(&input, event),
            Action::Retry => self.restart(false),
            Action::Stop if self.is_running() => self.stop(),
            Action::Receive(run, event) if run == self.run && self.is_running() => {
                self.handle_check_event(event)
            }
            Action::Stop | Action::Receive(..) => {}
        }
    }

    /// Whether `run` should be under way.
    pub fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Starting | Phase::Slow)
    }

    /// Whether any check is under way, including those that decide an exercise.
    pub fn is_busy(&self) -> bool {
        self.is_running() || self.get_pending_exercise_check().is_some()
    }

    /// The check that the exercise needs next, if any.
    pub fn get_pending_exercise_check(&self) -> Option<CheckInput> {
        let Lesson::Exercise(progress) = &self.lesson else { return None };
        match (&self.phase, &self.report) {
            (Phase::Failed(_), _) => None,
            (Phase::Finished | Phase::Stopped, Some(report)) => {
                progress.get_pending_check(&self.checked, Some(report))
            }
            _ => progress.get_pending_check(&self.check_input.normalize(), None),
        }
    }

    /// Whether the exercise is passed. `None` if there is no exercise, or its checks have not ended.
    pub fn is_solved(&self) -> Option<bool> {
        let Lesson::Exercise(progress) = &self.lesson else { return None };
        let report = self.report.as_ref().filter(|_| !matches!(self.phase, Phase::Failed(_)));
        let evaluation = report.map(|report| progress.evaluate(&self.checked, report));
        (!self.is_busy()).then_some(evaluation == Some(Evaluation::Solved))
    }

    /// Whether the old version and the question are locked.
    pub fn is_exercise(&self) -> bool {
        self.lesson.mode().is_exercise()
    }

    /// Whether the old version is an exercise's solution, which its student is not shown.
    pub fn hides_old_version(&self) -> bool {
        self.lesson.mode() == Mode::Assignment
    }

    /// Whether a quiz is keeping the answer back.
    pub fn is_hidden(&self) -> bool {
        matches!(&self.lesson, Lesson::Quiz(quiz) if !quiz.is_revealed)
    }

    /// The report to draw, which may be stale. A quiz hides any but an error.
    pub fn get_displayed_report(&self) -> Option<&Rc<Report>> {
        self.report.as_ref().filter(|report| self.may_show(report))
    }

    /// The details to draw, which may be stale, and which a quiz hides likewise.
    pub fn get_displayed_details(&self) -> Option<&Details> {
        self.details.as_ref().filter(|details| self.may_show(&details.report))
    }

    /// The report on show, if it is about the present text.
    pub fn visible_report(&self) -> Option<&Rc<Report>> {
        self.get_displayed_report().filter(|_| !self.stale)
    }

    /// Every entry, in the order of the old version, which says nothing of the verdict.
    pub fn list_entries(&self) -> &[EntryScope] {
        let report = self.undecided.as_ref().or(self.report.as_ref());
        report.and_then(|report| report.scope.as_ref()).map_or(&[], |scope| &scope.entries)
    }

    /// How to type an input for each entry. It does not depend on which of them differs.
    pub fn format_sample_input(&self) -> String {
        let mut samples = Vec::new();
        for entry in self.list_entries().iter().filter(|entry| !entry.inputs.is_empty()) {
            let assignments = entry.inputs.iter().map(|input| format!("{} = …", input.name));
            let sample = assignments.collect::<Vec<_>>().join(", ");
            samples.extend((!samples.contains(&sample)).then_some(sample));
        }
        samples.join("  or  ")
    }

    /// Loads `input` into the current buffers, and restarts the lesson.
    pub(super) fn replace(&mut self, input: Rc<CheckInput>) {
        self.check_input = input;
        self.edition = self.edition.wrapping_add(1);
        self.lesson = Lesson::from_mode(self.lesson.mode());
        self.restart(true);
    }

    /// Whether the options may be changed to these.
    pub(super) fn allows(&self, options: &Options) -> bool {
        !self.is_exercise() || settings::specify_same_query(&self.check_input.options, options)
    }

    fn may_show(&self, report: &Report) -> bool {
        !self.is_hidden() || report.verdict == Verdict::Error
    }

    fn open(&mut self, link: Link) {
        let Link { old, new, options, view, step, point, input, mode, .. } = link;
        self.check_input = Rc::new(CheckInput { old, new, options });
        self.selection = Selection { view, step, point, input };
        self.lesson = Lesson::from_mode(mode);
        self.edition = self.edition.wrapping_add(1);
        self.buffers = [0, 1].map(|side| BufferId(self.edition.wrapping_mul(2) | side));
        self.declared_inputs.clear();
        (self.report, self.details) = (None, None);
        self.restart(false);
    }

    fn set_mode(&mut self, mode: Mode) {
        let was_hidden = self.hides_old_version();
        self.lesson = Lesson::from_mode(mode);
        // A report is redacted as it arrives.
        if self.hides_old_version() != was_hidden {
            (self.report, self.details) = (None, None);
            self.restart(false);
        }
    }

    fn edit(&mut self, is_replacement: bool, change: impl FnOnce(&mut CheckInput)) {
        change(Rc::make_mut(&mut self.check_input));
        self.lesson.note_edit(is_replacement);
        self.restart(true);
    }

    fn step(&mut self, by: i32) {
        let Selection { view, step, .. } = &mut self.selection;
        if matches!(view, Some(View::Run | View::Point)) {
            *step = Some(step.unwrap_or(0).saturating_add_signed(by));
        } else if by > 0 {
            (*view, *step) = (Some(View::Run), Some(0));
        }
    }

    fn swap(&mut self) {
        self.edit(false, CheckInput::swap);
        self.buffers.reverse();
        self.edition = self.edition.wrapping_add(1);
        let mirror =
            |lines: LinePair| LinePair { old_line: lines.new_line, new_line: lines.old_line };
        self.selection.point = self.selection.point.map(mirror);
    }

    fn restart(&mut self, after_edit: bool) {
        self.run = Run { number: self.run.number.wrapping_add(1), after_edit };
        self.phase = Phase::Starting;
        self.stale = true;
        self.details.iter_mut().for_each(|details| details.is_stale = true);
        self.undecided = None;
        if let Some(report) = report_omitted_lines(&self.check_input) {
            self.handle_check_event(CheckEvent::Finished(Rc::new(report)));
        }
    }

    fn handle_exercise_event(&mut self, input: &CheckInput, event: CheckEvent) {
        if self.get_pending_exercise_check().as_ref() != Some(input) {
            return;
        }
        match (event, &mut self.lesson) {
            (CheckEvent::Finished(report), Lesson::Exercise(progress)) => {
                progress.record_report(input, report);
            }
            (failure @ CheckEvent::Failed(_), _) => self.handle_check_event(failure),
            _ => {}
        }
    }

    fn handle_check_event(&mut self, event: CheckEvent) {
        match event {
            CheckEvent::Slow => self.enter(Phase::Slow),
            CheckEvent::Progress(report)
                if report.verdict == Verdict::Unknown && self.phase == Phase::Starting =>
            {
                self.undecided = Some(report);
            }
            CheckEvent::Progress(report) => self.show(report),
            CheckEvent::Finished(report) => {
                self.show(report);
                self.enter(Phase::Finished);
            }
            CheckEvent::Failed(reason) => self.enter(Phase::Failed(reason)),
        }
        self.update_details();
    }

    fn stop(&mut self) {
        self.enter(Phase::Stopped);
        self.update_details();
    }

    /// Brings the details up to date, unless the check may be about to end.
    fn update_details(&mut self) {
        if !self.stale && self.phase != Phase::Starting {
            let check_input = Rc::clone(&self.checked);
            self.details =
                self.report.clone().map(|report| Details { report, check_input, is_stale: false });
            self.migrate_selected_input();
        }
    }

    /// Follows a change to the entry's inputs, so that the selected input can still be run.
    fn migrate_selected_input(&mut self) {
        let Some(report) = self.report.as_ref().filter(|report| report.verdict != Verdict::Error)
        else {
            return;
        };
        let previous = std::mem::replace(&mut self.declared_inputs, report.inputs.clone());
        if !previous.is_empty()
            && previous != report.inputs
            && let Some(input) = TypedInput::read(&self.selection.input)
        {
            self.selection.input = input.migrate(&previous, &report.inputs).text();
        }
    }

    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        if let Some(report) = self.undecided.take() {
            self.show(report);
        }
        if self.stale && !self.is_running() {
            self.report = None;
            self.stale = false;
        }
    }

    fn show(&mut self, report: Rc<Report>) {
        if self.stale {
            self.checked = Rc::new(self.check_input.normalize());
        }
        self.report = Some(report);
        self.stale = false;
        self.undecided = None;
    }
}
