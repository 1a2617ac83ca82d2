//! Every place where two aligned runs start to differ, and the one that decides the outcome.
//!
//! The decisive one is found by a backward slice over names: from where the outcome shows the
//! difference to where a variable that this statement reads began to differ, and so on. It guides
//! the eye, and no claim rests on it.

use std::collections::BTreeSet;

use lockstep_interpreter::{Agreement, Observed};
use lockstep_ir::{Side, Sides};
use lockstep_report::Storage;

use super::Runs;
use super::align::{AlignedStep, AlignmentState};
use super::correspondence::Link;
use super::first_difference::{self, Found, differing};
use super::record::SlotId;

/// The most aligned steps that are searched.
const MAX_STEP_COUNT: usize = 10_000;

/// An aligned step at which a value differs that was equal, or did not exist, before.
struct Start {
    position: usize,
    /// The old version's slot, and the call depth if it is a local.
    variable: (SlotId, u32),
}

/// The differences of two runs.
pub(super) struct Differences<'a> {
    runs: &'a Runs<'a>,
    aligned_steps: &'a [AlignedStep],
    /// In the order of their positions.
    starts: Vec<Start>,
    /// The first matched step at which the output differs.
    output: Option<usize>,
}

impl<'a> Differences<'a> {
    /// `aligned_steps` run without a gap from the start.
    pub(super) fn new(runs: &'a Runs<'a>, aligned_steps: &'a [AlignedStep]) -> Self {
        let aligned_steps = &aligned_steps[..aligned_steps.len().min(MAX_STEP_COUNT)];
        let mut this = Self { runs, aligned_steps, starts: Vec::new(), output: None };
        let (mut current, agreed) = (BTreeSet::new(), runs.find_trace_agreement());
        for position in (0..aligned_steps.len())
            .filter(|&position| aligned_steps[position].state == AlignmentState::Matched)
        {
            let here = runs.snapshots(&aligned_steps[position]);
            let now: BTreeSet<_> = differing(runs, here)
                .map(|slots| this.identify_variable(slots.old.0, position))
                .collect();
            this.starts
                .extend(now.difference(&current).map(|&variable| Start { position, variable }));
            for (slot, _) in &here.old.values {
                current.remove(&this.identify_variable(*slot, position));
            }
            current.retain(|&(_, depth)| depth <= here.old.depth);
            current.extend(now);
            if here.old.printed > agreed || here.new.printed > agreed {
                this.output.get_or_insert(position);
            }
        }
        this
    }

    /// Up to `max_count` differences of control, values and output, in order.
    pub(super) fn list_differences(
        &self,
        is_retained: impl Fn(usize) -> bool,
        max_count: usize,
    ) -> Vec<Found> {
        let positions = (0..self.aligned_steps.len()).filter(|&position| is_retained(position));
        let describe = |position: usize| {
            let index = self.starts.partition_point(|start| start.position < position);
            let start = self.starts.get(index).filter(|start| start.position == position);
            self.describe(position, start.map(|start| start.variable.0))
        };
        positions.filter_map(describe).take(max_count).collect()
    }

    /// The difference that decides the outcome, and the position of the matched step whose
    /// statement, or what one version runs right after it, starts it.
    pub(super) fn find_decisive(&self) -> Option<(Found, usize)> {
        let runs = self.runs;
        let end = self.aligned_steps.len().checked_sub(1)?;
        let is_complete =
            runs.snapshots(&self.aligned_steps[end]).old.is_end && self.is_matched(end);
        if runs.execution_pair.agreement != Agreement::Different
            || self.output.is_none() && !is_complete
        {
            return None;
        }
        let results =
            runs.execution_pair.runs.as_ref().map(|run| (run.exit_kind, run.value.as_ref()));
        let is_result_different = results.old.0 != results.new.0
            || results
                .old
                .1
                .zip(results.new.1)
                .is_some_and(|(old, new)| Agreement::of(old, new).is_different());
        let (mut position, mut slot) = (self.output.unwrap_or(end), None);
        let mut start = None;
        if self.output.is_none() && !is_result_different {
            start = self.find_start(end, |slot, _| {
                runs.recordings.old.slots[slot].storage != Storage::Local
            });
        }
        loop {
            if let Some(Start { position: earlier, variable }) = start {
                (position, slot) = (*earlier, Some(variable.0));
            }
            let statement = self.find_source_statement(position)?;
            start = self.find_read_variable(statement);
            if start.is_none() {
                let is_edited_condition = self
                    .get_link(statement)
                    .is_some_and(|link| link.is_condition && !link.is_exact);
                let next = statement + 1;
                let is_split = self.aligned_steps[next].state == AlignmentState::Split
                    || is_edited_condition && !self.is_matched(next);
                let split = is_split
                    .then(|| first_difference::describe_split(runs, self.aligned_steps, next))
                    .flatten();
                let found = split.map(|split| {
                    first_difference::locate_difference(runs, self.aligned_steps, next, split)
                });
                return Some((found.or_else(|| self.describe(position, slot))?, statement));
            }
        }
    }

    /// The matched step before `position` that brings about what differs there. Of the calls that
    /// have just returned, it skips the statements that are the same text and read nothing that differs.
    fn find_source_statement(&self, position: usize) -> Option<usize> {
        let get_depth =
            |position: usize| self.runs.snapshots(&self.aligned_steps[position]).old.depth;
        let mut earlier =
            (0..position).rev().filter(|&earlier| self.is_matched(earlier)).peekable();
        let nearest = *earlier.peek()?;
        for candidate in earlier {
            // A return is followed by whatever its caller does, and a condition after which both
            // go on together has decided nothing.
            let stays_in_call = get_depth(candidate + 1) >= get_depth(candidate);
            let is_source =
                match (stays_in_call, self.is_matched(candidate + 1), self.get_link(candidate)) {
                    (true, false, _) => true,
                    (true, true, Some(link))
                        if link.is_condition
                            && get_depth(candidate + 1) == get_depth(candidate) =>
                    {
                        false
                    }
                    (.., link) => {
                        link.is_some_and(|link| !link.is_exact)
                            || self.find_read_variable(candidate).is_some()
                    }
                };
            if is_source {
                return Some(candidate);
            } else if get_depth(candidate) <= get_depth(position) {
                break;
            }
        }
        Some(nearest)
    }

    /// The start of a differing variable that both statements at `position` name. A pointer does
    /// not count, since one version often walks it where the other uses an index.
    fn find_read_variable(&self, position: usize) -> Option<&Start> {
        let (runs, here) = (self.runs, self.runs.snapshots(&self.aligned_steps[position]));
        let is_named = |side: Side, key: &str| {
            let (source, function) = (runs.sources[side], here[side].function);
            let mut tokens = source.tokens[source.within(here[side].location)].iter();
            tokens.any(|token| runs.correspondence.get_key(side, function, &token.text) == key)
        };
        self.find_start(position, |slot, value| {
            !matches!(value, Observed::Address(_) | Observed::PointerTo(_) | Observed::Null)
                && Side::BOTH
                    .into_iter()
                    .all(|side| is_named(side, &runs.recordings.old.slots[slot].key))
        })
    }

    /// The earliest start among the variables that differ at `position` and satisfy `is_relevant`.
    fn find_start(
        &self,
        position: usize,
        is_relevant: impl Fn(SlotId, &Observed) -> bool,
    ) -> Option<&Start> {
        let earlier =
            &self.starts[..self.starts.partition_point(|start| start.position <= position)];
        let slots = differing(self.runs, self.runs.snapshots(&self.aligned_steps[position]));
        let starts =
            slots.filter(|slots| is_relevant(slots.old.0, slots.old.1)).filter_map(|slots| {
                let variable = self.identify_variable(slots.old.0, position);
                earlier.iter().rfind(|start| start.variable == variable)
            });
        starts.min_by_key(|start| start.position)
    }

    /// What newly differs at `position`: the value in `slot`, or else control, output or the outcome.
    fn describe(&self, position: usize, slot: Option<SlotId>) -> Option<Found> {
        let (runs, aligned_step) = (self.runs, &self.aligned_steps[position]);
        let here: Sides<_> = runs.snapshots(aligned_step);
        let difference = match aligned_step.state {
            AlignmentState::Apart => None,
            AlignmentState::Split => {
                first_difference::describe_split(runs, self.aligned_steps, position)
            }
            AlignmentState::Matched if slot.is_some() => {
                let slots = differing(runs, here).find(|slots| Some(slots.old.0) == slot);
                first_difference::describe_value(runs, slots?)
            }
            AlignmentState::Matched if here.old.is_end => first_difference::at_end(runs),
            AlignmentState::Matched if self.output == Some(position) => {
                first_difference::describe_output(runs, runs.find_trace_agreement(), here)
            }
            AlignmentState::Matched => None,
        };
        Some(first_difference::locate_difference(runs, self.aligned_steps, position, difference?))
    }

    fn get_link(&self, position: usize) -> Option<Link> {
        self.runs.link(Side::Old, self.runs.snapshots(&self.aligned_steps[position]).old)
    }

    fn is_matched(&self, position: usize) -> bool {
        self.aligned_steps[position].state == AlignmentState::Matched
    }

    fn identify_variable(&self, slot: SlotId, position: usize) -> (SlotId, u32) {
        let is_local = self.runs.recordings.old.slots[slot].storage == Storage::Local;
        (
            slot,
            if is_local { self.runs.snapshots(&self.aligned_steps[position]).old.depth } else { 0 },
        )
    }
}
