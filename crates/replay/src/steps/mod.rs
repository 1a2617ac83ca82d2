//! Runs both versions with an observer, lines the runs up and finds where they part.
//!
//! The first tens of thousands of steps are recorded and compared. Of a longer run only the last
//! steps are added, by running it again. The report then keeps an excerpt.

mod align;
mod correspondence;
mod differences;
mod excerpt;
mod first_difference;
mod flags;
mod observe;
mod record;
mod renames;
mod variable;
mod verdict;

use lockstep_budget::Budget;
use lockstep_interpreter::{ExecutionPair, ExitKind, Runner};
use lockstep_ir::{Inputs, Pair, Side, Sides};
use lockstep_report::{Parting, Replay};

use self::align::{AlignedStep, Key, align};
pub use self::correspondence::Correspondence;
use self::correspondence::Link;
use self::differences::Differences;
use self::first_difference::Found;
pub use self::observe::{Comparer, Observations, SeenDifferences, is_global_visible};
use self::record::{Mark, Recorder, Recording, RecordingLimits, Snapshot};
use crate::source::Source;

/// The work for both runs: about half a second's.
pub(crate) const STEPS: u64 = 12_000_000;

/// How much of a run is recorded for stepping through it.
const LIMITS: RecordingLimits = RecordingLimits { max_name_count: 48, max_read_count: 3_000_000 };
/// The most differences that a replay lists.
const MAX_DIFFERENCE_COUNT: usize = 200;

/// Both runs, as they were recorded.
struct Runs<'p> {
    pair: &'p Pair,
    sources: Sides<&'p Source>,
    execution_pair: ExecutionPair,
    summaries: Sides<String>,
    recordings: Sides<Recording<'p>>,
    correspondence: &'p Correspondence,
}

pub(crate) fn replay(pair: &Pair, sources: Sides<&Source>, calls: &[Inputs]) -> Replay {
    let flagged = flags::with_flags(pair);
    let runner = Runner::new(&flagged);
    let correspondence = &Correspondence::new(pair, sources, &[]);
    let (execution_pair, recordings) = record(&runner, correspondence, calls);
    let witness = lockstep_results::describe(&runner, calls, &execution_pair);
    let outcomes = Sides { old: witness.old, new: witness.new };
    let summaries = Sides::from_fn(|side| verdict::summary(&execution_pair, side, &outcomes[side]));
    let runs =
        Runs { pair: &flagged, sources, execution_pair, summaries, recordings, correspondence };

    let mut replay = Replay::default();
    let first_steps = runs.first_steps();
    let differences = Differences::new(&runs, &first_steps);
    let decisive = differences.find_decisive().map(|(found, _)| found);
    let mut aligned_steps = first_steps.clone();
    let mut found = first_difference::first(&runs, &aligned_steps);
    let last = runs.last_steps(&aligned_steps);
    let is_complete = last.is_empty();
    aligned_steps.extend(last);
    if found.is_none() && !is_complete {
        let sentence = |clause| {
            format!("By the end, {clause}. The runs are too long to say where that starts.")
        };
        found = first_difference::at_end(&runs)
            .map(|(kind, clause)| (aligned_steps.len() - 1, kind, sentence(clause)));
    }
    let found = found.filter(|_| runs.execution_pair.runs.old.exit_kind != ExitKind::Dropped);
    let anchors = [&found, &decisive].map(|found| found.as_ref().map(|found| found.0));
    let chosen = excerpt::choose(aligned_steps.len(), anchors);
    let to_parting = |(position, kind, sentence): Found| {
        let mut parting = Parting::default();
        parting.moment = chosen.partition_point(|&retained| retained < position) as u32;
        (parting.kind, parting.sentence) = (kind, sentence);
        parting
    };
    if found.is_some() {
        let is_retained = |position| chosen.binary_search(&position).is_ok();
        let listed = differences.list_differences(is_retained, MAX_DIFFERENCE_COUNT);
        replay.differences = listed.into_iter().map(to_parting).collect();
    }
    (replay.parting, replay.decisive) = (found.map(to_parting), decisive.map(to_parting));
    let retained: Vec<_> = chosen.into_iter().map(|position| aligned_steps[position]).collect();
    let (mut excerpts, alignment) = excerpt::excerpt(&runs, &retained);
    for side in Side::BOTH {
        excerpts[side].summary.clone_from(&runs.summaries[side]);
        excerpts[side].outcome =
            runs.execution_pair.runs[side].exit_kind.is_outcome().then(|| outcomes[side].clone());
    }
    replay.entry.clone_from(&pair.entry_function(Side::Old).name);
    replay.assignments = witness.assignments;
    (replay.old, replay.new, replay.alignment) = (excerpts.old, excerpts.new, alignment);
    verdict::conclude(&mut replay, &runs.execution_pair, calls.len());
    replay
}

fn record<'p>(
    runner: &Runner<'p>,
    correspondence: &'p Correspondence,
    calls: &[Inputs],
) -> (ExecutionPair, Sides<Recording<'p>>) {
    let mut recorder =
        Recorder(Sides::from_fn(|side| Recording::new(runner, side, correspondence, LIMITS)));
    let execution_pair = runner.compare_calls(calls, Some(&mut recorder), &Budget::new(STEPS));
    for side in Side::BOTH {
        let is_skipped =
            side == Side::New && execution_pair.runs.old.exit_kind == ExitKind::Dropped;
        if is_skipped || recorder.0[side].snapshots.is_empty() {
            recorder.0[side].never_started();
        }
    }
    // The steps before the location where the budget happened to end are not worth a second run.
    let tails = Sides::from_fn(|side| {
        let snapshots = &recorder.0[side].snapshots;
        let (head, total) = (snapshots.len() as u32 - 1, snapshots.last()?.number);
        let length = (head / 4).min(excerpt::STRETCH as u32);
        (head < total && execution_pair.runs[side].exit_kind != ExitKind::OutOfSteps)
            .then(|| head.max(total - length))
    });
    if tails != Sides::default() {
        let heads =
            Sides::from_fn(|side| recorder.0[side].restart(tails[side].unwrap_or(u32::MAX)));
        runner.compare_calls(calls, Some(&mut recorder), &Budget::new(STEPS));
        for (side, mut head) in Side::BOTH.into_iter().zip([heads.old, heads.new]) {
            if tails[side].is_some() {
                head.pop();
                head.append(&mut recorder.0[side].snapshots);
            }
            recorder.0[side].snapshots = head;
        }
    }
    (execution_pair, recorder.0)
}

impl Runs<'_> {
    fn snapshots(&self, aligned_step: &AlignedStep) -> Sides<&Snapshot> {
        Sides::from_fn(|side| &self.recordings[side].snapshots[aligned_step.at[side]])
    }

    fn link(&self, side: Side, snapshot: &Snapshot) -> Option<Link> {
        if snapshot.is_end {
            Some(Link::END)
        } else {
            self.correspondence.links[side].get(&snapshot.location).copied()
        }
    }

    /// Where the two traces stop being the same, or a mark beyond both.
    fn find_trace_agreement(&self) -> Mark {
        first_difference::agreed_until(self.execution_pair.runs.as_ref().map(|run| &run.trace[..]))
    }

    /// The alignment from the start, for as long as both runs are recorded with no gap.
    fn first_steps(&self) -> Vec<AlignedStep> {
        self.align(Sides::from_fn(|side| {
            let snapshots = self.recordings[side].snapshots.iter().zip(0..);
            0..snapshots.take_while(|(snapshot, number)| snapshot.number == *number).count()
        }))
    }

    /// The alignment of the last steps, unless the first aligned steps reach the end.
    fn last_steps(&self, first: &[AlignedStep]) -> Vec<AlignedStep> {
        let counts = self.recordings.as_ref().map(|recording| recording.snapshots.len());
        let reached = first.last().map(|aligned_step| aligned_step.at).unwrap_or_default();
        if !first.is_empty() && reached == counts.map(|count| count - 1) {
            return Vec::new();
        }
        self.align(Sides::from_fn(|side| {
            let start = counts[side].saturating_sub(excerpt::STRETCH).max(reached[side] + 1);
            let snapshots = &self.recordings[side].snapshots;
            let follows_gap = |&at: &usize| snapshots[at].number > snapshots[at - 1].number + 1;
            let start = (start..counts[side]).rfind(follows_gap).unwrap_or(start);
            start.min(counts[side] - 1)..counts[side]
        }))
    }

    fn align(&self, ranges: Sides<std::ops::Range<usize>>) -> Vec<AlignedStep> {
        let keys = Sides::from_fn(|side| {
            let key = |snapshot: &Snapshot| {
                Some((self.link(side, snapshot)?, if snapshot.is_end { 0 } else { snapshot.depth }))
            };
            self.recordings[side].snapshots[ranges[side].clone()]
                .iter()
                .map(key)
                .collect::<Vec<Key>>()
        });
        let mut aligned_steps = align(keys.as_ref().map(|keys| &keys[..]));
        for aligned_step in &mut aligned_steps {
            aligned_step.at = Sides::from_fn(|side| aligned_step.at[side] + ranges[side].start);
        }
        aligned_steps
    }
}
