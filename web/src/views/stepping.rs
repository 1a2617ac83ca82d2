//! What the Run view shows at one moment of a replay.

use std::ops::Range;

use lockstep_report::{Judgement, Moment, Replay, Run, Step, Storage, Variable};

use crate::model::messages::StatusStyle;
use crate::order;

/// How many of the innermost calls are named.
const MAX_CALL_COUNT: usize = 4;

/// A judgement's colour, and its name.
pub fn judgement(judgement: Judgement) -> (StatusStyle, &'static str) {
    match judgement {
        Judgement::Same => (StatusStyle::Same, "Same"),
        Judgement::Different => (StatusStyle::Differs, "Different"),
        Judgement::SetAside => (StatusStyle::Unknown, "Set aside"),
        Judgement::Dropped => (StatusStyle::Neutral, "Dropped"),
        Judgement::Inconclusive => (StatusStyle::Unknown, "Not known"),
        Judgement::Error => (StatusStyle::Error, "Cannot run"),
    }
}

/// The moment to offer first, and its button's label: the difference that decides the outcome, or
/// else the first.
pub fn get_first_jump(replay: &Replay) -> Option<(u32, &'static str)> {
    let first = replay.parting.as_ref()?.moment;
    Some(match replay.decisive.as_ref().filter(|decisive| decisive.moment != first) {
        Some(decisive) => (decisive.moment, "Jump to the deciding difference"),
        None => (first, "Jump to where they first part"),
    })
}

/// The first moment after `moment` at which a new difference appears. After the last comes the first.
pub fn find_next_difference(replay: &Replay, moment: usize) -> Option<u32> {
    let moments = || replay.differences.iter().map(|difference| difference.moment);
    let next = moments().find(|&later| later as usize > moment).or(moments().next());
    next.filter(|_| replay.differences.len() > 1)
}

/// What starts to differ at `moment`, if anything does.
pub fn describe_difference(replay: &Replay, moment: usize) -> Option<String> {
    let special = [
        ("They first part here. ", &replay.parting),
        ("This difference decides the outcome. ", &replay.decisive),
    ];
    let special = special.into_iter().filter_map(|(lead, parting)| Some((lead, parting.as_ref()?)));
    let mut all = special.chain(replay.differences.iter().map(|difference| ("", difference)));
    let (lead, difference) = all.find(|(_, difference)| difference.moment as usize == moment)?;
    Some(format!("{lead}{}", difference.sentence))
}

/// One version at one moment.
pub struct Position<'a> {
    /// Its run.
    pub run: &'a Run,
    /// The step that it is about to take.
    pub step: &'a Step,
    /// The step that it has just taken, if it moved at this moment and that step is kept.
    pub taken: Option<&'a Step>,
    /// Whether it has ended.
    pub is_at_end: bool,
    index: usize,
}

/// The old and the new version at a moment.
pub fn positions(replay: &Replay, moment: usize) -> [Position<'_>; 2] {
    let indices = |moment: &Moment| [moment.old, moment.new].map(|index| index as usize);
    let now = indices(&replay.alignment[moment]);
    let before = indices(&replay.alignment[moment.saturating_sub(1)]);
    [(&replay.old, 0), (&replay.new, 1)].map(|(run, side)| {
        let (index, step) = (now[side], &run.steps[now[side]]);
        let taken = Some(&run.steps[before[side]]).filter(|taken| taken.number + 1 == step.number);
        Position { run, step, taken, is_at_end: index + 1 == run.steps.len(), index }
    })
}

impl<'a> Position<'a> {
    /// The calls under way, outermost first. `…` stands for those that are left out.
    pub fn calls(&self) -> Vec<&'a str> {
        let (mut calls, mut inner, mut number) = (Vec::new(), u32::MAX, self.step.number);
        for step in self.run.steps[..=self.index].iter().rev() {
            if step.number + 1 < number || calls.len() == MAX_CALL_COUNT {
                break;
            }
            number = step.number;
            if step.depth < inner {
                inner = step.depth;
                calls.push(step.function.as_str());
            }
        }
        calls.extend((inner > 0).then_some("…"));
        calls.reverse();
        calls
    }

    fn held(&self, name: &str) -> Option<Held<'a>> {
        let find = |step| self.run.variables_at(step).find(|variable| variable.name == name);
        let now = find(self.step)?;
        let same_call = self.taken.filter(|taken| taken.depth == self.step.depth);
        let earlier = if now.storage == Storage::Local { same_call } else { self.taken };
        let before = earlier.and_then(find);
        Some(Held { now, before, is_changed: earlier.is_some() && before != Some(now) })
    }
}

/// One name in the table of variables.
pub struct Row<'a> {
    /// The name.
    pub name: &'a str,
    /// Where it lives.
    pub storage: Storage,
    /// What each version has by that name.
    pub held: [Option<Held<'a>>; 2],
    /// Whether the versions are at statements that correspond, and its values differ.
    pub differs: bool,
}

/// One version's variable.
pub struct Held<'a> {
    /// Its value now.
    pub now: &'a Variable,
    /// Its value a step ago, if it had one in this call.
    pub before: Option<&'a Variable>,
    /// Whether the last step set it.
    pub is_changed: bool,
}

/// Every variable of either version: locals, then memory, then globals.
pub fn rows<'a>(positions: &[Position<'a>; 2], moment: &Moment) -> Vec<Row<'a>> {
    let mut rows: Vec<Row<'a>> = Vec::new();
    for Variable { name, storage, .. } in
        positions.iter().flat_map(|position| position.run.variables_at(position.step))
    {
        if rows.iter().all(|row| row.name != name) {
            let held = positions.each_ref().map(|position| position.held(name));
            rows.push(Row {
                name,
                storage: *storage,
                held,
                differs: moment.differing.contains(name),
            });
        }
    }
    order::sort(&mut rows, |row| row.storage as i128);
    rows
}

/// The lines of a listing, from 1: at most `height` of `count`, with `line` among them.
///
/// They move only by half a listing at a time, so that the eye can follow the mark.
pub fn visible_lines(line: u32, count: u32, height: u32) -> Range<u32> {
    let page = (height / 2).max(1);
    let first = line.saturating_sub(1 + page.div_ceil(2)) / page * page;
    let first = first.min(count.saturating_sub(height));
    first + 1..count.min(first + height) + 1
}

/// A line as what comes before, within and after some columns, which count characters from 1.
pub fn split_line(line: &str, columns: Range<u32>) -> [&str; 3] {
    let offset = |column: u32| {
        line.char_indices()
            .nth(column.saturating_sub(1) as usize)
            .map_or(line.len(), |entry| entry.0)
    };
    let (start, end) = (offset(columns.start), offset(columns.end.max(columns.start)));
    [&line[..start], &line[start..end], &line[end..]]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    fn replay() -> Replay {
        let step = |number, function, depth, variables: &[u32]| json!({"number": number, "function": function, "depth": depth, "variables": variables});
        let variables = json!([
            {"name": "g", "storage": "global", "value": "0"},
            {"name": "n", "value": "1"},
            {"name": "n", "value": "2"},
        ]);
        let old = [step(0, "f", 0, &[0, 1]), step(1, "f", 0, &[0, 2]), step(2, "h", 1, &[0, 1])];
        let new = [step(0, "f", 0, &[0]), step(90, "k", 5, &[0])];
        sample(json!({
            "old": {"steps": old, "variables": variables},
            "new": {"steps": new, "variables": variables},
            "alignment": [{"old": 0, "new": 0}, {"old": 1, "new": 0}, {"old": 2, "new": 1}],
        }))
    }

    #[test]
    fn only_a_step_of_the_same_call_changes_a_local() {
        let replay = replay();
        let changed = |moment| -> Vec<_> {
            let rows = rows(&positions(&replay, moment), &replay.alignment[moment]);
            rows.iter().map(|row| (row.name, row.held[0].as_ref().unwrap().is_changed)).collect()
        };
        assert_eq!(changed(1), [("n", true), ("g", false)]);
        assert_eq!(changed(2), [("n", false), ("g", false)]);
    }

    #[test]
    fn callers_are_not_guessed_across_a_gap() {
        let replay = replay();
        assert_eq!(
            positions(&replay, 2).map(|position| position.calls()),
            [["f", "h"], ["…", "k"]]
        );
    }

    #[test]
    fn a_listing_always_holds_its_line() {
        for (count, line) in (1..40).flat_map(|count| (1..=count).map(move |line| (count, line))) {
            let lines = visible_lines(line, count, 12);
            assert!(lines.contains(&line) && lines.len() == count.min(12) as usize);
        }
    }

    #[test]
    fn columns_count_characters() {
        assert_eq!(split_line("/*é*/ x++;", 7..10), ["/*é*/ ", "x++", ";"]);
        assert_eq!(split_line("x", std::ops::Range { start: 5, end: 2 }), ["x", "", ""]);
    }
}
