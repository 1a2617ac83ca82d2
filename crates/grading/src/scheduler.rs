//! Decides which task runs next.
//!
//! The result is defined by a sequential algorithm, which takes the submissions in the order of their
//! paths once for each [`Stage`]. A submission is searched only if it passes every witness found so
//! far, and the witness of a search joins that list.
//!
//! Invariant: the witness list changes only at `cursor`, the position of that algorithm. Tasks past
//! the cursor are speculative: their results are stored, and used only if the cursor needs them. So
//! neither the number of tasks in flight nor the order of their results changes the grades.

use lockstep_report::{
    Diagnostic, Engine, Options, Report, SCHEMA, Source, Stop, Verdict, Witness,
};

use crate::export::{self, TestFile};
use crate::grades::{self, Grades, Row};
use crate::task::{Failure, ReplayResult, Task, TaskKind, TaskResult, TestInput};

/// The steps of a screening. More would find rarer mistakes early, and delay every correct submission.
const SCREENING_STEPS: u64 = 40_000;
/// Errors in the reference are known before any engine starts.
const VALIDATION_STEPS: u64 = 1;

/// The state of grading one class.
pub struct Scheduler {
    options: Options,
    submissions: Vec<Submission>,
    /// The distinct witnesses, in the order in which the cursor reached them.
    inputs: Vec<TestInput>,
    /// Each of `inputs`, as the search that found it reported it.
    witnesses: Vec<Witness>,
    /// An index into [`STAGES`] times the submission count, plus an index into `submissions`.
    cursor: usize,
    /// The report on the reference against itself.
    validation: Option<Report>,
    /// The reference's output on each of `inputs`.
    outputs: Option<Vec<Option<String>>>,
    /// The tasks in flight, by id.
    running: Vec<(usize, Step)>,
    task_count: usize,
}

/// One pass over the submissions.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Searches those that a short burst of testing shows to differ, so that the witnesses of common
    /// mistakes are known before any long search.
    Screening,
    /// Searches the rest.
    Search,
    /// Runs the witnesses that were found after a submission's own turn.
    Replay,
}

const STAGES: [Stage; 3] = [Stage::Screening, Stage::Search, Stage::Replay];

/// The purpose of a task. A number is an index into `submissions`.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Validate,
    Screen(usize),
    Search(usize),
    Replay(usize),
    RecordOutputs,
}

#[derive(Default)]
struct Submission {
    path: String,
    /// One entry for each of the first `inputs`.
    failures: Vec<Option<Failure>>,
    /// The index of the failing input of least rank, and its report.
    simplest: Option<(usize, Report)>,
    screening: Option<Report>,
    search: Option<Report>,
    /// The number of `inputs` when its latest replay began.
    replay_end: usize,
}

impl Scheduler {
    /// `paths` are distinct, and in any order. A [`Task::submission`] is an index into them **after
    /// sorting**, which [`list_paths`](Self::list_paths) gives.
    pub fn new(mut paths: Vec<String>, mut options: Options) -> Self {
        paths.sort();
        options.reference = true;
        // JSON has no infinity.
        options.timeout = options.timeout.min(f64::from(u32::MAX));
        let create = |path| Submission { path, ..Submission::default() };
        Self {
            options,
            submissions: paths.into_iter().map(create).collect(),
            inputs: Vec::new(),
            witnesses: Vec::new(),
            cursor: 0,
            validation: None,
            outputs: None,
            running: Vec::new(),
            task_count: 0,
        }
    }

    /// The paths of the submissions, by index.
    pub fn list_paths(&self) -> impl Iterator<Item = &str> {
        self.submissions.iter().map(|submission| &*submission.path)
    }

    /// Gives an `error` row to a submission that cannot be read. Call it before the first task.
    pub fn reject_submission(&mut self, index: usize, message: String) {
        self.submissions[index].screening = Some(create_error_report(Source::New, message));
    }

    /// The most urgent task that is not in flight. With none, wait for a result or stop.
    pub fn take_task(&mut self) -> Option<Task> {
        let is_idle = |step: &Step| self.running.iter().all(|(_, running)| running != step);
        let step = if self.validation.is_none() {
            Some(Step::Validate).filter(is_idle)
        } else if self.is_finished() {
            None
        } else if self.cursor == self.count_positions() {
            Some(Step::RecordOutputs).filter(is_idle)
        } else {
            let positions = self.cursor..self.count_positions();
            positions.filter_map(|position| self.get_pending_step(position)).find(is_idle)
        }?;
        self.task_count += 1;
        self.running.push((self.task_count, step));
        Some(self.create_task(step))
    }

    /// Stores the result of the task `id`. Returns the index of the submission that it is about.
    pub fn record_result(&mut self, id: usize, result: TaskResult) -> Option<usize> {
        let position = self.running.iter().position(|(running, _)| *running == id)?;
        let step = self.running.swap_remove(position).1;
        match step {
            Step::Validate => self.validation = Some(into_report(result)),
            Step::Screen(index) => self.submissions[index].screening = Some(into_report(result)),
            Step::Search(index) => self.submissions[index].search = Some(into_report(result)),
            Step::Replay(index) => self.record_replay(index, into_replay(result)),
            Step::RecordOutputs => self.outputs = Some(into_replay(result).outputs),
        }
        while self.cursor < self.count_positions() && self.get_pending_step(self.cursor).is_none() {
            self.commit_witness();
            self.cursor += 1;
        }
        step.get_submission()
    }

    /// Whether the grades are final, or the reference is in error. Tasks still in flight are moot.
    pub fn is_finished(&self) -> bool {
        self.get_reference_error().is_some() || self.outputs.is_some()
    }

    /// The report that rejects the reference or the options, if they are rejected.
    pub fn get_reference_error(&self) -> Option<&Report> {
        self.validation.as_ref().filter(|report| report.verdict == Verdict::Error)
    }

    /// The number of submissions that have a report.
    pub fn count_graded(&self) -> usize {
        self.submissions.iter().filter_map(Submission::get_report).count()
    }

    /// What is known of one submission, with no group. A later witness may still replace its report.
    pub fn get_row(&self, index: usize) -> Option<Row> {
        let submission = self.submissions.get(index)?;
        Some(Row::new(&submission.path, submission.get_report()?.clone()))
    }

    /// The rows and their groups. Before the end, a submission with no report is `unknown`.
    pub fn collect_grades(&self) -> Grades {
        let rows = self.submissions.iter().map(|submission| {
            let report = submission.get_report().cloned().unwrap_or_else(create_cancelled_report);
            (Row::new(&submission.path, report), &submission.failures[..])
        });
        grades::group_rows(rows)
    }

    /// An input file and an expected-output file for each distinct witness.
    pub fn export_tests(&self) -> Vec<TestFile> {
        let tests = self.inputs.iter().zip(&self.witnesses).zip(self.outputs.iter().flatten());
        export::create_test_files(
            tests.map(|((input, witness), stdout)| (input, witness, stdout.as_deref())),
        )
    }

    fn count_positions(&self) -> usize {
        STAGES.len() * self.submissions.len()
    }

    fn split_position(&self, position: usize) -> (Stage, usize) {
        (STAGES[position / self.submissions.len()], position % self.submissions.len())
    }

    /// What has to run before the cursor can pass `position`, given the current witnesses.
    fn get_pending_step(&self, position: usize) -> Option<Step> {
        let (stage, index) = self.split_position(position);
        let submission = &self.submissions[index];
        let screening = submission.screening.as_ref().map(|report| report.verdict);
        if screening == Some(Verdict::Error)
            || stage != Stage::Replay && submission.simplest.is_some()
        {
            return None;
        }
        if submission.failures.len() < self.inputs.len() {
            return Some(Step::Replay(index));
        }
        // A named prover runs alone, so testing does not screen for it.
        let is_screened = matches!(self.options.engine, Engine::Auto | Engine::Testing);
        match (stage, screening) {
            (Stage::Replay, _) => None,
            (_, None) if is_screened => Some(Step::Screen(index)),
            (Stage::Screening, Some(Verdict::Different)) | (Stage::Search, _) => {
                submission.search.is_none().then_some(Step::Search(index))
            }
            (Stage::Screening, _) => None,
        }
    }

    fn create_task(&mut self, step: Step) -> Task {
        let (mut options, mut kind, mut inputs) = (self.options.clone(), TaskKind::Check, &[][..]);
        match step {
            Step::Validate => {
                options.steps = Some(VALIDATION_STEPS);
                // These name variables of a submission.
                options.matches.clear();
            }
            Step::Screen(_) => {
                options.engine = Engine::Testing;
                options.steps = Some(options.steps.unwrap_or(u64::MAX).min(SCREENING_STEPS));
            }
            Step::Search(_) => {}
            Step::Replay(index) => {
                let submission = &mut self.submissions[index];
                submission.replay_end = self.inputs.len();
                (kind, inputs) = (TaskKind::Replay, &self.inputs[submission.failures.len()..]);
            }
            Step::RecordOutputs => {
                options.matches.clear();
                (kind, inputs) = (TaskKind::Replay, &self.inputs);
            }
        }
        let submission = step.get_submission();
        Task { id: self.task_count, submission, kind, options, inputs: inputs.to_vec() }
    }

    fn record_replay(&mut self, index: usize, result: ReplayResult) {
        let submission = &mut self.submissions[index];
        let start = submission.failures.len();
        submission.failures.extend(result.failures);
        submission.failures.resize(submission.replay_end, None);
        if let Some((offset, report)) = result.simplest {
            submission.record_if_simpler(start + offset, *report, &self.inputs);
        }
    }

    /// Adds the witness of the search at the cursor, unless an earlier witness made that search moot.
    fn commit_witness(&mut self) {
        let (stage, index) = self.split_position(self.cursor);
        let submission = &mut self.submissions[index];
        let is_screened_out = stage == Stage::Screening
            && submission.screening.as_ref().is_none_or(|report| report.witness.is_none());
        if is_screened_out || submission.simplest.is_some() {
            return;
        }
        let Some(report) = submission.get_search_report().cloned() else { return };
        let Some(witness) = &report.witness else { return };
        let input =
            TestInput { entry: report.entry.clone(), assignments: witness.assignments.join(", ") };
        // An input may recur: a replay does not show the divergence that a prover found.
        let input_index = self.inputs.iter().position(|known| *known == input);
        let input_index = input_index.unwrap_or_else(|| {
            self.inputs.push(input);
            self.witnesses.push(witness.clone());
            self.inputs.len() - 1
        });
        submission.failures.resize(self.inputs.len(), None);
        submission.failures[input_index] = Some(Failure::from_witness(witness));
        submission.simplest = Some((input_index, report));
    }
}

impl Step {
    fn get_submission(self) -> Option<usize> {
        match self {
            Self::Screen(index) | Self::Search(index) | Self::Replay(index) => Some(index),
            Self::Validate | Self::RecordOutputs => None,
        }
    }
}

impl Submission {
    fn get_report(&self) -> Option<&Report> {
        self.simplest.as_ref().map(|(_, report)| report).or(self.get_search_report())
    }

    /// The search's report, unless only the screening found a witness or an error.
    fn get_search_report(&self) -> Option<&Report> {
        let screening = self
            .screening
            .as_ref()
            .filter(|report| matches!(report.verdict, Verdict::Different | Verdict::Error));
        let search = self.search.as_ref();
        search.filter(|report| report.witness.is_some()).or(screening).or(search)
    }

    fn record_if_simpler(&mut self, input_index: usize, report: Report, inputs: &[TestInput]) {
        let rank = |index: usize, report: &Report| {
            (report.witness.as_ref().map(|witness| inputs[index].rank_witness(witness)), index)
        };
        let is_simpler =
            |(index, earlier): &(usize, Report)| rank(input_index, &report) < rank(*index, earlier);
        if self.simplest.as_ref().is_none_or(is_simpler) {
            self.simplest = Some((input_index, report));
        }
    }
}

fn into_report(result: TaskResult) -> Report {
    match result {
        TaskResult::Report(report) => *report,
        TaskResult::Crash(message) => create_error_report(Source::Options, message),
        TaskResult::Replay(_) => {
            create_error_report(Source::Options, "internal error: a check gave no report".into())
        }
    }
}

/// A replay that crashed shows nothing. The submission's own check decides its row.
fn into_replay(result: TaskResult) -> ReplayResult {
    match result {
        TaskResult::Replay(replay) => replay,
        TaskResult::Report(_) | TaskResult::Crash(_) => ReplayResult::default(),
    }
}

fn create_error_report(file: Source, message: String) -> Report {
    let mut report = create_report(Verdict::Error, Stop::Finished);
    report.headline = format!("Nothing was compared: {message}.");
    let mut error = Diagnostic::default();
    (error.line, error.column, error.end_line, error.end_column) = (1, 1, 1, 1);
    (error.file, error.message) = (file, message);
    report.diagnostics.push(error);
    report
}

fn create_cancelled_report() -> Report {
    let reason = "grading was stopped before this submission was checked";
    let mut report = create_report(Verdict::Unknown, Stop::Cancelled);
    (report.headline, report.reason) = (format!("No answer: {reason}."), Some(reason.into()));
    report
}

fn create_report(verdict: Verdict, stop: Stop) -> Report {
    let mut report = Report::default();
    (report.schema, report.verdict, report.stats.stop) = (SCHEMA, verdict, Some(stop));
    report
}
