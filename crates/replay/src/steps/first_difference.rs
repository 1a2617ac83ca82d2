//! Finds the first aligned step at which two aligned runs are seen to differ, and says how.

use lockstep_interpreter::{Agreement, Difference, Event, Observed};
use lockstep_ir::{Side, Sides};
use lockstep_report::{PartingKind, Storage};
use lockstep_results::{describe_visible_difference, formatting};

use super::Runs;
use super::align::{AlignedStep, AlignmentState};
use super::record::{Mark, SlotId, Snapshot, length_of};

/// Of text that both versions print before they part, this much is quoted.
const CONTEXT: usize = 20;

/// An aligned step's position, what differs there, and the sentence.
pub(super) type Found = (usize, PartingKind, String);

/// The first parting among aligned steps that run without a gap from the start.
pub(super) fn first(runs: &Runs<'_>, aligned_steps: &[AlignedStep]) -> Option<Found> {
    let agreed = runs.find_trace_agreement();
    aligned_steps.iter().enumerate().find_map(|(position, aligned_step)| {
        let here = runs.snapshots(aligned_step);
        let difference = match aligned_step.state {
            AlignmentState::Apart => None,
            AlignmentState::Split => describe_split(runs, aligned_steps, position),
            AlignmentState::Matched if here.old.is_end => at_end(runs),
            AlignmentState::Matched => describe_output(runs, agreed, here).or_else(|| {
                // A local that points at memory which has changed is not the news.
                let is_local = |slot| runs.recordings.old.slots[slot].storage == Storage::Local;
                describe_value(
                    runs,
                    differing(runs, here).min_by_key(|slots| is_local(slots.old.0))?,
                )
            }),
        };
        Some(locate_difference(runs, aligned_steps, position, difference?))
    })
}

/// Turns the clause about a difference at `position` into a sentence that says where it is.
pub(super) fn locate_difference(
    runs: &Runs<'_>,
    aligned_steps: &[AlignedStep],
    position: usize,
    (kind, clause): (PartingKind, String),
) -> Found {
    let prefix = match kind {
        PartingKind::Outcome => "In the end".to_owned(),
        _ => after(runs, &aligned_steps[position]),
    };
    (position, kind, format!("{prefix}, {clause}."))
}

/// How control differs at `position`, where the runs split. That only one version runs an edited
/// statement may just be how it was rewritten, and is no difference.
pub(super) fn describe_split(
    runs: &Runs<'_>,
    aligned_steps: &[AlignedStep],
    position: usize,
) -> Option<(PartingKind, String)> {
    let here = runs.snapshots(&aligned_steps[position]);
    let follows_condition = aligned_steps[..position].last().is_some_and(|previous| {
        previous.state == AlignmentState::Matched
            && runs
                .link(Side::Old, runs.snapshots(previous).old)
                .is_some_and(|link| link.is_condition)
    });
    let is_exact = |side: Side| runs.link(side, here[side]).is_some_and(|link| link.is_exact);
    (follows_condition || Side::BOTH.into_iter().all(is_exact))
        .then(|| (PartingKind::Control, control(runs, here)))
}

/// How the outcomes differ, if they do.
pub(super) fn at_end(runs: &Runs<'_>) -> Option<(PartingKind, String)> {
    let Sides { old, new } = &runs.summaries;
    let clause = || (PartingKind::Outcome, format!("the old version {old}, but the new one {new}"));
    (runs.execution_pair.agreement == Agreement::Different).then(clause)
}

/// The slots that both versions have at a matched aligned step, and whose values differ.
pub(super) fn differing<'a>(
    runs: &'a Runs<'_>,
    here: Sides<&'a Snapshot>,
) -> impl Iterator<Item = Sides<(SlotId, &'a Observed)>> {
    let slots = runs.recordings.as_ref().map(|recording| &recording.slots);
    let are_counterparts = runs
        .pair
        .match_of(Side::Old, here.old.function)
        .is_some_and(|matched| matched.ids.new == Some(here.new.function));
    here.old.values.iter().filter_map(move |(old, old_value)| {
        let slot = &slots.old[*old];
        let (new, new_value) = here.new.values.iter().find(|(new, _)| {
            slots.new[*new].storage == slot.storage && slots.new[*new].key == slot.key
        })?;
        let is_comparable = are_counterparts || slot.storage != Storage::Local;
        (is_comparable && Agreement::of(old_value, new_value) == Agreement::Different)
            .then_some(Sides { old: (*old, &**old_value), new: (*new, &**new_value) })
    })
}

/// "After line 3", for the steps that led to an aligned step.
fn after(runs: &Runs<'_>, aligned_step: &AlignedStep) -> String {
    let line = |side: Side| {
        let before = aligned_step.at[side].checked_sub(1)?;
        Some(runs.recordings[side].snapshots[before].location.line)
    };
    match (line(Side::Old), line(Side::New)) {
        (None, None) => "At the start".to_owned(),
        (Some(old), Some(new)) if old == new => format!("After line {old}"),
        (Some(old), Some(new)) => format!("After old line {old} and new line {new}"),
        (Some(old), None) => format!("After old line {old}"),
        (None, Some(new)) => format!("After new line {new}"),
    }
}

fn control(runs: &Runs<'_>, here: Sides<&Snapshot>) -> String {
    let lines = here.map(|snapshot| snapshot.location.line);
    let way = |side: Side| match here[side].location.column {
        _ if here[side].is_end => runs.summaries[side].clone(),
        column if lines.old == lines.new => {
            format!("goes to line {}, column {column}", lines[side])
        }
        _ => format!("goes to line {}", lines[side]),
    };
    format!("the old version {}, but the new one {}", way(Side::Old), way(Side::New))
}

/// How the values of two corresponding slots differ.
pub(super) fn describe_value(
    runs: &Runs<'_>,
    found: Sides<(SlotId, &Observed)>,
) -> Option<(PartingKind, String)> {
    let slot = &runs.recordings.old.slots[found.old.0];
    let Difference { name, values, .. } =
        Difference::first(&slot.name, found.map(|slot_value| slot_value.1))?;
    let Sides { old, new } = values.as_ref().map(super::variable::one_line);
    let kind =
        if slot.storage == Storage::Local { PartingKind::Variable } else { PartingKind::Memory };
    Some((kind, format!("`{name}` is {old} in the old version, but {new} in the new")))
}

/// Output parts once a version has gone beyond what both traces start with. That one prints the
/// same text a little earlier is no difference.
pub(super) fn describe_output(
    runs: &Runs<'_>,
    agreed: Mark,
    here: Sides<&Snapshot>,
) -> Option<(PartingKind, String)> {
    let traces = runs.execution_pair.runs.as_ref().map(|run| &run.trace[..]);
    let is_beyond = here.map(|snapshot| snapshot.printed > agreed);
    let what = |side: Side| match traces[side].get(agreed.event) {
        Some(Event::Text(_, text)) if here[side].printed > (Mark { length: 0, ..agreed }) => {
            let mark = here[side].printed;
            let end = if mark.event == agreed.event { mark.length } else { text.len() };
            let start = agreed.length.min(end).saturating_sub(CONTEXT);
            let quoted = formatting::string(&text[start..end]);
            let quoted = if start > 0 { quoted.replacen('"', "\"…", 1) } else { quoted };
            let next = traces[side]
                .get(agreed.event + 1)
                .filter(|_| mark.event > agreed.event && end == agreed.length);
            format!(
                "has printed {quoted}{}",
                if next.is_some() { " and gone on to other output" } else { "" }
            )
        }
        Some(event @ Event::Call(name, arguments, _)) if is_beyond[side] => {
            let memory = describe_visible_difference(event, traces[side.other()].get(agreed.event));
            format!("has called {}{memory}", formatting::call(name, arguments))
        }
        _ => "has not".to_owned(),
    };
    let lead = Side::BOTH.into_iter().find(|&side| is_beyond[side])?;
    let (first, second) = (lead.name(), lead.other().name());
    let clause =
        format!("the {first} version {}, but the {second} one {}", what(lead), what(lead.other()));
    Some((PartingKind::Output, clause))
}

/// Where two traces stop being the same, or a mark beyond both.
pub(super) fn agreed_until(traces: Sides<&[Event]>) -> Mark {
    for (event, events) in traces.old.iter().zip(traces.new).enumerate() {
        let length = match events {
            (Event::Text(to, old), Event::Text(other, new)) if to == other => {
                old.iter().zip(new).take_while(|(old, new)| old == new).count()
            }
            (old @ Event::Call(..), new) => {
                let events = [old, new].map(std::slice::from_ref);
                usize::from(!Agreement::of_traces(events[0], events[1]).0.is_different())
            }
            _ => 0,
        };
        if length < length_of(events.0).max(length_of(events.1)) {
            return Mark { event, length };
        }
    }
    Mark { event: traces.old.len().min(traces.new.len()), length: 0 }
}
