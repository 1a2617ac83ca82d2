//! The grid of `speculate`: old lines down, new lines across, and an arrow for each way to go on.

use lockstep_report::{Advance, Alignment, Choice};

use crate::model::messages::count;
use crate::order;

/// The distance between two lines of the grid.
pub const PITCH: f64 = 44.0;
/// The room for the labels, at the top and on the left.
const MARGIN: f64 = 66.0;
/// How far an arrow stays from the positions that it joins.
const CLEARANCE: f64 = 8.0;

/// The lines at which some choice starts or ends.
#[derive(Debug, PartialEq)]
pub struct Grid {
    /// The old ones, and the new ones, in rising order.
    pub lines: [Vec<u32>; 2],
    /// Every move that was chosen, once.
    pub chosen: Vec<[[u32; 2]; 2]>,
}

impl Grid {
    /// The grid that holds every choice.
    pub fn from_alignment(alignment: &Alignment) -> Self {
        let (mut line_pairs, mut chosen) = (Vec::new(), Vec::new());
        for choice in &alignment.choices {
            line_pairs.push(choice.from);
            line_pairs.extend(ways(choice).flat_map(|way| &way.to));
            for &to in &choice.chosen.to {
                let step = [choice.from, to];
                chosen.extend((!chosen.contains(&step)).then_some(step));
            }
        }
        let lines = [0, 1].map(|side| line_pairs.iter().map(|lines| lines[side]).collect());
        Self { lines: lines.map(|lines| order::distinct(lines, |&line: &u32| line.into())), chosen }
    }

    /// Its width and height.
    pub fn size(&self) -> [f64; 2] {
        [1, 0].map(|side| MARGIN + PITCH * (self.lines[side].len() as f64 - 0.4))
    }

    /// Where a pair of lines is drawn.
    pub fn locate(&self, lines: [u32; 2]) -> [f64; 2] {
        [1, 0].map(|side| {
            MARGIN + PITCH * self.lines[side].partition_point(|&line| line < lines[side]) as f64
        })
    }

    /// The SVG paths of a move: its shaft and its head. A long one bends, to pass the positions between.
    pub fn arrow(&self, from: [u32; 2], to: [u32; 2]) -> [String; 2] {
        let (start, end) = (self.locate(from), self.locate(to));
        if from == to {
            let [x, y] = start;
            let shaft = format!("M{} {}c26 -8 -2 -38 -7 -5", x + 8.0, y - 3.0);
            return [shaft, head([x + 5.0, y - 24.0], [x + 1.0, y - 7.0])];
        }
        let (across, down) = (end[0] - start[0], end[1] - start[1]);
        let is_short = across.hypot(down) < 1.5 * PITCH && across >= 0.0 && down >= 0.0;
        let bend = if is_short { 0.0 } else { 0.6 * PITCH / across.hypot(down) };
        let control =
            [start[0] + across / 2.0 + down * bend, start[1] + down / 2.0 - across * bend];
        let ([x0, y0], [x1, y1]) = (towards(start, control, CLEARANCE), control);
        let [x2, y2] = towards(end, control, CLEARANCE);
        [format!("M{x0:.1} {y0:.1}Q{x1:.1} {y1:.1} {x2:.1} {y2:.1}"), head(control, [x2, y2])]
    }
}

/// The ways of a choice, the chosen one first.
pub fn ways(choice: &Choice) -> impl Iterator<Item = &Advance> {
    [&choice.chosen].into_iter().chain(&choice.rejected)
}

/// Who moves how far.
pub fn describe(choice: &Choice, way: &Advance) -> String {
    let noun = if choice.between_loops { "iteration" } else { "step" };
    match way.steps {
        [old, 0] => format!("{} of the old alone", count(old, noun)),
        [0, new] => format!("{} of the new alone", count(new, noun)),
        [old, new] if old == new => format!("{} of each", count(old, noun)),
        [old, new] => format!("{} of the old, {new} of the new", count(old, noun)),
    }
}

/// The SVG path of an arrow's head, which comes from one point and has its tip at another.
pub fn head(from: [f64; 2], tip: [f64; 2]) -> String {
    let ([x, y], [base_x, base_y]) = (tip, towards(tip, from, 8.0));
    let (side_x, side_y) = ((y - base_y) * 0.45, (base_x - x) * 0.45);
    let [[x1, y1], [x2, y2]] =
        [1.0, -1.0].map(|sign| [base_x + sign * side_x, base_y + sign * side_y]);
    format!("M{x:.1} {y:.1}L{x1:.1} {y1:.1}L{x2:.1} {y2:.1}Z")
}

fn towards(from: [f64; 2], to: [f64; 2], distance: f64) -> [f64; 2] {
    let length = (to[0] - from[0]).hypot(to[1] - from[1]).max(f64::EPSILON);
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * distance / length)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    #[test]
    fn the_grid_has_only_the_lines_that_a_way_touches() {
        let alignment: Alignment = sample(json!({"choices": [{
            "from": [3, 4],
            "chosen": {"steps": [1, 1], "to": [[3, 4], [90, 7]]},
            "rejected": [{"steps": [0, 2], "to": [[3, 5]]}],
        }]}));
        let (grid, choice) = (Grid::from_alignment(&alignment), &alignment.choices[0]);
        assert_eq!(grid.lines, [vec![3, 90], vec![4, 5, 7]]);
        assert_eq!(grid.locate([90, 7]), [MARGIN + 2.0 * PITCH, MARGIN + PITCH]);
        assert_eq!(grid.arrow([3, 4], [3, 5])[0], "M74.0 66.0Q88.0 66.0 102.0 66.0");
        let descriptions: Vec<_> = ways(choice).map(|way| describe(choice, way)).collect();
        assert_eq!(descriptions, ["1 step of each", "2 steps of the new alone"]);
    }
}
