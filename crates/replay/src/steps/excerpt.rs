//! Chooses the aligned steps to keep, and turns them into the report's plain data, of a bounded
//! size.

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::IndexSet;
use lockstep_interpreter::{Event, Observed};
use lockstep_ir::{Side, Sides, Stream};
use lockstep_report::{self as report, Moment, Run, Step};
use lockstep_results::formatting;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::align::{AlignedStep, AlignmentState};
use super::record::{Mark, Snapshot, length_of};
use super::{Runs, first_difference, variable};

/// Of more aligned steps than three times this, so many are kept at the start, the first and the
/// decisive difference, and the end.
pub(super) const STRETCH: usize = 400;
/// The cells of one run's variables in all, and the least and the most for one of them.
const MAX_CELL_COUNT: usize = 20_000;
const CELLS_EACH: (usize, usize) = (8, 64);
/// About the most bytes of one run's output, and what each step may add however little is left.
const MAX_OUTPUT_BYTES: usize = 1 << 16;
const MIN_PIECE_BYTES: usize = 80;

/// The positions of the aligned steps to keep: the first, the last, and those around `anchors`.
pub(super) fn choose(count: usize, anchors: [Option<usize>; 2]) -> Vec<usize> {
    if count <= 3 * STRETCH {
        return (0..count).collect();
    }
    let [first, decisive] =
        anchors.map(|anchor| anchor.map_or(0, |at| at.saturating_sub(STRETCH / 2)));
    let stretches =
        [0, first, decisive, count - STRETCH].map(|start| start..count.min(start + STRETCH));
    stretches.into_iter().flatten().collect::<BTreeSet<_>>().into_iter().collect()
}

/// Each run's steps that the aligned steps are at, and the aligned steps as positions among those.
pub(super) fn excerpt(runs: &Runs<'_>, aligned_steps: &[AlignedStep]) -> (Sides<Run>, Vec<Moment>) {
    let mut retained = Sides::<Vec<&Snapshot>>::default();
    let mut moments = Vec::new();
    for aligned_step in aligned_steps {
        let here = runs.snapshots(aligned_step);
        let mut moment = Moment::default();
        for side in Side::BOTH {
            let previous = retained[side].last().map(|snapshot| snapshot.number);
            moment.follows_gap |= here[side].number > previous.map_or(0, |number| number + 1);
            if previous != Some(here[side].number) {
                retained[side].push(here[side]);
            }
        }
        (moment.old, moment.new) = (retained.old.len() as u32 - 1, retained.new.len() as u32 - 1);
        moment.is_matched = aligned_step.state == AlignmentState::Matched;
        if moment.is_matched {
            moment.differing = differing_names(runs, here);
        }
        moments.push(moment);
    }
    (Sides::from_fn(|side| run(runs, side, &retained[side])), moments)
}

fn differing_names(runs: &Runs<'_>, here: Sides<&Snapshot>) -> Vec<String> {
    let differing: Vec<_> = first_difference::differing(runs, here).collect();
    let mut all = IndexSet::<_, FxBuildHasher>::default();
    for side in Side::BOTH.into_iter().filter(|_| !differing.is_empty()) {
        let names = variable::names(&runs.recordings[side].slots, here[side]);
        for ((slot, _), name) in here[side].values.iter().zip(names) {
            all.extend(name.filter(|_| differing.iter().any(|slots| slots[side].0 == *slot)));
        }
    }
    all.into_iter().collect()
}

fn run(runs: &Runs<'_>, side: Side, snapshots: &[&Snapshot]) -> Run {
    let slots = &runs.recordings[side].slots;
    let values = snapshots.iter().flat_map(|snapshot| &snapshot.values).map(|(_, value)| value);
    let aggregates = values.filter(|value| {
        matches!(***value, Observed::Elements(_) | Observed::Fields(_) | Observed::PointerTo(_))
    });
    let aggregates = aggregates.map(Rc::as_ptr).collect::<FxHashSet<_>>().len();
    let max_cell_count = (MAX_CELL_COUNT / aggregates.max(1)).clamp(CELLS_EACH.0, CELLS_EACH.1);

    let mut run = Run::default();
    let mut variables = IndexSet::<_, FxBuildHasher>::default();
    let mut formatted = FxHashMap::default();
    let trace = &runs.execution_pair.runs[side].trace;
    let mut output = Output { trace, at: Mark::default(), remaining_bytes: MAX_OUTPUT_BYTES };
    for snapshot in snapshots {
        let mut step = Step::default();
        let location = snapshot.location;
        step.number = snapshot.number;
        (step.line, step.column) = (location.line, location.column);
        (step.end_line, step.end_column) = (location.end_line, location.end_column);
        step.function.clone_from(&runs.pair.programs[side].functions[snapshot.function].name);
        step.depth = snapshot.depth;
        for ((slot, value), name) in snapshot.values.iter().zip(variable::names(slots, snapshot)) {
            let Some(name) = name else { continue };
            let position =
                formatted.entry((Rc::as_ptr(value), name.clone())).or_insert_with(|| {
                    variables
                        .insert_full(variable::variable(name, &slots[*slot], value, max_cell_count))
                        .0
                });
            step.variables.push(*position as u32);
        }
        output.advance(snapshot.printed, &mut run.output);
        step.printed = run.output.len() as u32;
        run.steps.push(step);
    }
    run.variables = variables.into_iter().collect();
    run
}

/// A trace that is being cut into pieces.
struct Output<'a> {
    trace: &'a [Event],
    at: Mark,
    remaining_bytes: usize,
}

impl Output<'_> {
    /// Adds what lies before a mark. One step gets at most half of `remaining_bytes`.
    fn advance(&mut self, to: Mark, pieces: &mut Vec<report::Event>) {
        let allowed = (self.remaining_bytes / 2).max(MIN_PIECE_BYTES);
        let mut left = allowed;
        while self.at < to {
            let Some(event) = self.trace.get(self.at.event) else { break };
            let end = if self.at.event == to.event { to.length } else { length_of(event) };
            let mut next = if self.at.event == to.event {
                to
            } else {
                Mark { event: self.at.event + 1, length: 0 }
            };
            match event {
                _ if self.at.length == end => {}
                _ if left == 0 => {
                    pieces.push(report::Event::Stdout("…".to_owned()));
                    next = to;
                }
                Event::Call(name, arguments, _) => {
                    let call = formatting::call(name, arguments);
                    left = left.saturating_sub(call.len() + 16);
                    pieces.push(report::Event::Call(call));
                }
                Event::Text(stream, bytes) => {
                    let (start, end) = (boundary(bytes, self.at.length), boundary(bytes, end));
                    let cut = boundary(bytes, end.min(start + left)).max(start);
                    let more = if cut < end { "…" } else { "" };
                    let text = format!("{}{more}", String::from_utf8_lossy(&bytes[start..cut]));
                    left = left.saturating_sub(text.len() + 16);
                    pieces.push(match stream {
                        Stream::Output => report::Event::Stdout(text),
                        Stream::Error => report::Event::Stderr(text),
                    });
                }
            }
            self.at = next;
        }
        self.remaining_bytes = self.remaining_bytes.saturating_sub(allowed - left);
    }
}

/// The start of the UTF-8 character that an offset lies in, so that none is split between steps.
fn boundary(bytes: &[u8], offset: usize) -> usize {
    let is_inside = |at: &usize| bytes.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    (offset.saturating_sub(3)..=offset).rev().find(|at| !is_inside(at)).unwrap_or(offset)
}
