//! A report's points, as one mark for each line of each version and links between counterparts.
//!
//! Invariant: a mark says "same" only if that is proved of every point on its line.

use lockstep_report::{
    Alone, Point, PointKind, PointVariable, Report, Status, VariableKind, Verdict,
};
use lockstep_share::link::LinePair;

use super::Side;
use super::messages::StatusStyle;
use crate::order;

/// What is known just before one line runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark<'a> {
    /// The version that has the line.
    pub side: Side,
    /// The point on that line that has most to say.
    pub point: &'a Point,
}

/// How a point stands, least remarkable first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PointStatus {
    /// Both versions come here together, with equal variables.
    Same,
    /// That is not proved, and no run has shown otherwise.
    MayDiffer,
    /// One version comes here without the other.
    OneSided,
    /// A variable was seen to differ.
    Differs,
    /// The difference that decides the witness's outcome starts in this statement.
    Starts,
}

/// The lines of one version that are on screen or near it. Only their marks are drawn, since a long
/// file has thousands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    /// The stretch of [`Window::STRIDE`] lines in which the screen starts.
    stretch: u32,
}

/// Why some variables are not marked the same though the verdict is a proof, if that is so.
pub fn remark(report: &Report) -> Option<&'static str> {
    let is_remarkable =
        |point: &Point| point.variables.iter().any(|variable| variable.status != Status::Same);
    (report.verdict == Verdict::Equivalent && report.points.iter().any(is_remarkable)).then_some(
        "The marks compare the values on the way, step for step. Those may differ, and the \
             outcomes are still proved the same.",
    )
}

/// The marks of one version, from the top.
pub fn marks(points: &[Point], side: Side) -> Vec<Mark<'_>> {
    let marks = points.iter().map(|point| Mark { side, point });
    let mut marks: Vec<_> = marks.filter(|mark| line_in(mark.point, side).is_some()).collect();
    // A `for` has several statements on its line, and the point at its head says most.
    order::sort(&mut marks, |mark| (mark.point.kind != PointKind::Loop).into());
    order::sort(&mut marks, |mark| -(mark.status() as i128));
    order::distinct(marks, |mark| mark.line().into())
}

/// Each pair of lines that a point joins, with how its most remarkable point stands.
pub fn links(points: &[Point]) -> Vec<([u32; 2], PointStatus)> {
    let link = |point| match lines(point) {
        [Some(old), Some(new)] => Some(([old, new], PointStatus::from_point(point))),
        _ => None,
    };
    let mut links: Vec<_> = points.iter().filter_map(link).collect();
    order::sort(&mut links, |&(_, status)| -(status as i128));
    order::distinct(links, |&([old, new], _)| i128::from(old) << u32::BITS | i128::from(new))
}

/// A point's old and new line. A statement with no counterpart has only its own.
pub fn lines(point: &Point) -> [Option<u32>; 2] {
    [Side::Old, Side::New].map(|side| line_in(point, side))
}

fn line_in(point: &Point, side: Side) -> Option<u32> {
    let (line, absent) = match side {
        Side::Old => (point.old_line, PointKind::Added),
        Side::New => (point.new_line, PointKind::Removed),
    };
    (point.kind != absent && line > 0).then_some(line)
}

impl Mark<'_> {
    /// The line that it stands beside.
    pub fn line(&self) -> u32 {
        line_in(self.point, self.side).unwrap_or_default()
    }

    /// How its point stands.
    pub fn status(&self) -> PointStatus {
        PointStatus::from_point(self.point)
    }

    /// Its point, as a link or a view names it.
    pub fn line_pair(&self) -> LinePair {
        LinePair { old_line: self.point.old_line, new_line: self.point.new_line }
    }
}

impl Window {
    /// More lines than any screen shows.
    const STRIDE: u32 = 100;

    /// The window of code that is scrolled by this many lines.
    pub fn after(lines: u32) -> Self {
        Self { stretch: lines / Self::STRIDE }
    }

    /// Whether it holds any line from one of these to the other.
    pub fn meets(self, [one, other]: [u32; 2]) -> bool {
        let stretches = [one.min(other), one.max(other)].map(|line| line / Self::STRIDE);
        stretches[0] <= self.stretch + 2 && stretches[1] + 1 >= self.stretch
    }
}

impl PointStatus {
    /// Every standing, in the legend's order.
    pub const ALL: [Self; 5] =
        [Self::Starts, Self::Differs, Self::Same, Self::MayDiffer, Self::OneSided];

    fn from_point(point: &Point) -> Self {
        let has = |status| point.variables.iter().any(|variable| variable.status == status);
        let one_sided = || point.old_alone.iter().chain(&point.new_alone);
        if point.starts_difference {
            Self::Starts
        } else if has(Status::Differs) {
            Self::Differs
        } else if lines(point).contains(&None)
            || one_sided().any(|one_sided| one_sided.is_confirmed)
        {
            Self::OneSided
        } else if has(Status::Unknown) || one_sided().next().is_some() {
            Self::MayDiffer
        } else {
            Self::Same
        }
    }

    /// Its colour and sign, and its name.
    pub fn get_style_and_label(self) -> (StatusStyle, &'static str) {
        match self {
            Self::Same => (StatusStyle::Same, "same"),
            Self::MayDiffer => (StatusStyle::Unknown, "may differ"),
            Self::OneSided => (StatusStyle::OneSided, "one version only"),
            Self::Differs => (StatusStyle::Differs, "differs"),
            Self::Starts => (StatusStyle::Differs, "starts to differ"),
        }
    }
}

/// Where a point is, in words.
pub fn title(point: &Point) -> String {
    match (point.kind, lines(point)) {
        (PointKind::Exit, _) => format!("When `{}` has finished", point.function),
        (PointKind::Loop, _) => "At the start of each iteration".into(),
        (_, [Some(old), Some(new)]) => format!("Before old line {old} and new line {new}"),
        (_, [Some(old), None]) => format!("Old line {old} has no partner"),
        _ => format!("New line {} has no partner", point.new_line),
    }
}

/// What is known at a point, as sentences: the differences first.
pub fn facts(point: &Point) -> Vec<(StatusStyle, String)> {
    let with = |status| point.variables.iter().filter(move |variable| variable.status == status);
    let start = "on the witness, the difference that decides the outcome starts in this statement.";
    let mut facts =
        Vec::from_iter(point.starts_difference.then(|| (StatusStyle::Differs, start.to_owned())));
    facts.extend(with(Status::Differs).map(difference));
    facts.extend(point.old_alone.iter().map(|reach| one_sided("old", reach)));
    facts.extend(point.new_alone.iter().map(|reach| one_sided("new", reach)));
    facts.extend(with(Status::Unknown).map(difference));
    let same: Vec<_> = with(Status::Same).map(name).collect();
    if !same.is_empty() {
        let verb = if same.len() == 1 { "is" } else { "are" };
        facts.push((StatusStyle::Same, format!("{} {verb} the same.", same.join(", "))));
    }
    for (_, fact) in &mut facts {
        fact[..1].make_ascii_uppercase();
    }
    facts
}

fn difference(variable: &PointVariable) -> (StatusStyle, String) {
    let (style, verb) = match variable.status {
        Status::Differs => (StatusStyle::Differs, "differs"),
        _ => (StatusStyle::Unknown, "may differ"),
    };
    let mut sentence = format!("{} {verb}", name(variable));
    if let Some([old, new]) = &variable.seen {
        sentence += &format!(": in one run, old has {old} and new has {new}");
    }
    if let Some(relation) = &variable.relation {
        sentence += &format!(". Always `{relation}`");
    }
    (style, sentence + ".")
}

fn name(variable: &PointVariable) -> String {
    let name = &variable.name;
    match (variable.kind, &variable.new_name) {
        (VariableKind::Result, _) => "the result".into(),
        (VariableKind::Output, _) => "the output".into(),
        (_, Some(new_name)) => format!("`{name}` (now `{new_name}`)"),
        (_, None) => format!("`{name}`"),
    }
}

fn one_sided(version: &str, one_sided: &Alone) -> (StatusStyle, String) {
    let (style, verb) = if one_sided.is_confirmed {
        (StatusStyle::OneSided, "can")
    } else {
        (StatusStyle::Unknown, "may")
    };
    let when = match one_sided.condition.as_str() {
        "1" => String::new(),
        condition => format!(", but only if `{condition}`"),
    };
    (style, format!("the {version} version {verb} get here alone{when}."))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn points() -> Vec<Point> {
        let i = |status| json!([{ "name": "i", "status": status }]);
        serde_json::from_value(json!([
            { "old_line": 2, "new_line": 2, "variables": i("same") },
            { "old_line": 2, "new_line": 2, "kind": "loop", "variables": i("unknown") },
            { "old_line": 3, "new_line": 3, "kind": "added" },
            { "old_line": 3, "new_line": 4, "variables": i("same") },
            { "old_line": 4, "new_line": 5, "old_alone": { "condition": "n > 0" } },
        ]))
        .unwrap()
    }

    #[test]
    fn a_line_is_marked_by_its_worst_point() {
        use PointStatus::{MayDiffer, OneSided, Same};
        let points = points();
        let on = |side| -> Vec<_> {
            marks(&points, side).iter().map(|mark| (mark.line(), mark.status())).collect()
        };
        assert_eq!(on(Side::Old), [(2, MayDiffer), (3, Same), (4, MayDiffer)]);
        assert_eq!(on(Side::New), [(2, MayDiffer), (3, OneSided), (4, Same), (5, MayDiffer)]);
    }

    #[test]
    fn a_window_holds_the_screen_and_every_link_across_it() {
        for top in [0, 99, 100, 1234] {
            let window = Window::after(top);
            assert!((top.saturating_sub(50)..top + 150).all(|line| window.meets([line; 2])));
            assert!(window.meets([5000, 1]) && !window.meets([top + 300; 2]));
        }
        assert!(!Window::after(1234).meets([1, 1000]));
    }

    #[test]
    fn a_statement_with_no_partner_has_no_link() {
        let (same, may_differ) = (PointStatus::Same, PointStatus::MayDiffer);
        assert_eq!(links(&points()), [([2, 2], may_differ), ([3, 4], same), ([4, 5], may_differ)]);
    }

    #[test]
    fn doubt_on_the_way_is_explained_only_under_a_proof() {
        let mut report = Report::default();
        report.points = points();
        assert_eq!(remark(&report), None);
        report.verdict = Verdict::Equivalent;
        assert!(remark(&report).is_some());
        report.points.truncate(1);
        assert_eq!(remark(&report), None);
    }

    #[test]
    fn what_no_run_has_shown_is_not_stated_as_fact() {
        let sentence = "The old version may get here alone, but only if `n > 0`.";
        assert_eq!(facts(&points()[4]), [(StatusStyle::Unknown, sentence.into())]);
    }
}
