//! What a host is asked to run, and what it answers.

use std::hash::{DefaultHasher, Hash, Hasher};

use lockstep_report::{Event, Options, Outcome, OutcomeKind, Report, Witness, WitnessKind};
use serde::{Deserialize, Serialize};

/// One request to an engine. The old version is always the reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// Identifies the task to [`Scheduler::record_result`](crate::Scheduler::record_result).
    pub id: usize,
    /// The index of the new version among the submissions. `None` if it is the reference too.
    pub submission: Option<usize>,
    /// What to run.
    pub kind: TaskKind,
    /// The options to run it under. The host enforces their timeout.
    pub options: Options,
    /// The inputs to run. Empty for a check.
    pub inputs: Vec<TestInput>,
}

/// What a [`Task`] runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    /// An ordinary check, which gives [`TaskResult::Report`].
    Check,
    /// Both versions on each input, which gives [`TaskResult::Replay`].
    Replay,
}

/// How a [`Task`] ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskResult {
    /// The report of a check.
    Report(Box<Report>),
    /// The result of a replay.
    Replay(ReplayResult),
    /// The engine crashed or did not stop. The message is a lower-case clause.
    Crash(String),
}

/// A witness of one submission, in a form that can be run on another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestInput {
    /// The function that takes it.
    pub entry: String,
    /// The witness's assignments, joined by commas.
    pub assignments: String,
}

impl TestInput {
    /// Orders the witnesses of one submission, with the one to report first: both versions finish
    /// normally, then standard input is printable, then the input is short.
    pub fn rank_witness(&self, witness: &Witness) -> (bool, bool, usize) {
        let is_unprintable = |byte: char| !matches!(byte, ' '..='~' | '\n');
        let has_unprintable =
            witness.stdin.as_ref().is_some_and(|stdin| stdin.contains(is_unprintable));
        (witness.kind != WitnessKind::Output, has_unprintable, self.assignments.len())
    }
}

/// What the inputs of a [`Task`] showed. Each list is in their order, and may end early.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReplayResult {
    /// How the submission fails on each input, if it does.
    pub failures: Vec<Option<Failure>>,
    /// The index of the first failing input of least [rank](TestInput::rank_witness), and a report
    /// with that witness.
    pub simplest: Option<(usize, Box<Report>)>,
    /// If the reference was run against itself: its whole standard output on each input on which it
    /// finishes, one character for each byte.
    pub outputs: Vec<Option<String>>,
}

/// What a submission does on an input that it fails, as far as grouping needs it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Failure {
    /// A hash of the outcome without its line numbers. It is text so that it survives JavaScript.
    fingerprint: String,
    /// Whether the outcomes differ only in the white space of standard output.
    pub(crate) is_whitespace_only: bool,
}

impl Failure {
    /// The failure of the new version of `witness`.
    pub fn from_witness(witness: &Witness) -> Self {
        let Outcome { outcome, cause, value, memory, trace, .. } = &witness.new;
        let mut hasher = DefaultHasher::new();
        serde_json::to_string(&(outcome, cause, value, memory, trace)).ok().hash(&mut hasher);
        let stdout = witness.compare_stdout();
        let [old, new] = [&stdout.old, &stdout.new]
            .map(|text| text.bytes().filter(|byte| !byte.is_ascii_whitespace()));
        let is_whitespace_only = differs_only_in_stdout(witness) && old.eq(new);
        Self { fingerprint: hasher.finish().to_string(), is_whitespace_only }
    }
}

/// Whether both versions finish normally, and standard output is all that sets them apart.
pub(crate) fn differs_only_in_stdout(witness: &Witness) -> bool {
    let Witness { old, new, .. } = witness;
    let is_normal = |outcome: &Outcome| {
        matches!(outcome.outcome, OutcomeKind::Returns | OutcomeKind::Exits)
            && outcome.memory.is_empty()
    };
    let [old_events, new_events] = [old, new]
        .map(|outcome| outcome.trace.iter().filter(|event| !matches!(event, Event::Stdout(_))));
    is_normal(old)
        && is_normal(new)
        && old.value == new.value
        && old_events.eq(new_events)
        && witness.compare_stdout().first_difference.is_some()
}
