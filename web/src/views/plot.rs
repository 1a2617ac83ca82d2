//! Where projections lie in a square picture: the choice of axes, the window, and each outline.

use lockstep_report::{Point, SubState, VariableKind};

use super::projection::{HalfPlane, primed, project_sub_state};
use crate::order;

/// Values from here on mostly come from the limits of a type, and would hide what happens near zero.
const MAX_PLOTTED_MAGNITUDE: f64 = 10_000_000.0;
/// The limits of the 16-bit types, which lie below that.
const SHORT_LIMITS: [f64; 2] = [32_768.0, 65_536.0];
/// The names among which axes are searched for. The search is quadratic in them.
const MAX_SEARCHED_NAME_COUNT: usize = 12;
const MIN_SPAN: f64 = 6.0;
const TOLERANCE: f64 = 1e-9;

/// The old and the new name of each variable at a point that can be a number.
pub fn variables(point: &Point) -> Vec<[String; 2]> {
    let names = point
        .variables
        .iter()
        .filter(|variable| ![VariableKind::Output, VariableKind::Memory].contains(&variable.kind))
        .map(|variable| [&variable.name, variable.new_name.as_ref().unwrap_or(&variable.name)]);
    names.map(|names| names.map(String::clone)).collect()
}

/// Every name that can be an axis: each number in both versions, then the rest that is constrained.
pub fn names(variables: &[[String; 2]], states: &[&SubState]) -> Vec<String> {
    let mut names: Vec<_> =
        variables.iter().flat_map(|[old, new]| [old.clone(), primed(new)]).collect();
    for [name, _] in
        states.iter().flat_map(|state| &state.constraints).flat_map(|constraint| &constraint.terms)
    {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    names
}

/// The axes that show most: a variable that may differ, or else the one of which most is known.
pub fn best_axes(variables: &[[String; 2]], states: &[&SubState]) -> Option<[String; 2]> {
    let interest = |[old, new]: &&[String; 2]| {
        let terms = states
            .iter()
            .flat_map(|state| &state.constraints)
            .flat_map(|constraint| &constraint.terms);
        let mentions = terms.filter(|[name, _]| name == old || *name == primed(new)).count();
        (mentions > 0, states.iter().any(|state| state.differing.contains(old)), mentions)
    };
    let by_name = variables.iter().max_by_key(interest);
    by_name.map(|[old, new]| [old.clone(), primed(new)]).or_else(|| {
        let names = names(variables, states);
        let (new, old): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| name.ends_with('′'));
        let mut names = old.first().into_iter().chain(&new).chain(old.iter().skip(1)).cloned();
        Some([names.next()?, names.next()?])
    })
}

/// Axes on which as many of `groups` as possible look different, and whether any two do. They are
/// the [best](best_axes) for all `states` unless others tell more groups apart.
pub fn choose_axes(
    variables: &[[String; 2]],
    states: &[&SubState],
    groups: &[Vec<&SubState>],
) -> Option<([String; 2], bool)> {
    let best = best_axes(variables, states)?;
    let count_pictures = |axes: &[String; 2]| {
        let project = |state: &&SubState| project_sub_state(state, variables, axes);
        let projections: Vec<_> = states.iter().map(project).collect();
        let windows = Window::around(&projections, are_counterparts(variables, axes));
        let draw = |group: &Vec<&SubState>| {
            let corners = group.iter().flat_map(|state| outline(&project(state), windows));
            let pixels =
                corners.map(|[x, y]| (x * 50.0).round() as i128 * 100 + (y * 50.0).round() as i128);
            order::distinct(pixels.collect(), |&pixel| pixel)
        };
        let pictures: Vec<_> = groups.iter().map(draw).collect();
        (0..pictures.len()).filter(|&index| !pictures[..index].contains(&pictures[index])).count()
    };
    let mut names = names(variables, states);
    // A name that no constraint mentions may be a pointer, and would make a poor axis anyway.
    let terms = || {
        states.iter().flat_map(|state| &state.constraints).flat_map(|constraint| &constraint.terms)
    };
    names.retain(|name| terms().any(|[other, _]| other == name));
    names.truncate(MAX_SEARCHED_NAME_COUNT);
    let counterparts =
        variables.iter().map(|[old, new]| [old.clone(), primed(new)]).take(MAX_SEARCHED_NAME_COUNT);
    let others = names
        .iter()
        .enumerate()
        .flat_map(|(index, x)| names[index + 1..].iter().map(move |y| [x.clone(), y.clone()]));
    let mut chosen = (count_pictures(&best), best);
    for axes in counterparts.chain(others) {
        if chosen.0 >= groups.len() {
            break;
        }
        let count = count_pictures(&axes);
        if count > chosen.0 {
            chosen = (count, axes);
        }
    }
    Some((chosen.1, chosen.0 > 1))
}

/// Whether the plot would be one shape that fills its frame. The variable in doubt may then not even
/// be a number.
pub fn is_featureless(states: &[SubState]) -> bool {
    states.iter().all(|state| state.constraints.is_empty())
        && states.iter().any(|state| !state.differing.is_empty())
}

/// Whether two axes are the old and the new value of one variable.
pub fn are_counterparts(variables: &[[String; 2]], [x, y]: &[String; 2]) -> bool {
    variables
        .iter()
        .any(|[old, new]| (old, &primed(new)) == (x, y) || (old, &primed(new)) == (y, x))
}

/// The stretch of one axis that is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    low: f64,
    span: f64,
}

impl Window {
    /// Windows that show every corner of some projections. If `is_same_scale`, the two are the same.
    pub fn around(projections: &[Vec<HalfPlane>], is_same_scale: bool) -> [Self; 2] {
        let is_ordinary = |corner: &[f64; 2]| {
            corner.map(f64::abs).into_iter().all(|size| {
                size < MAX_PLOTTED_MAGNITUDE
                    && SHORT_LIMITS.iter().all(|limit| (size - limit).abs() > 2.0)
            })
        };
        let mut corners: Vec<_> =
            projections.iter().flat_map(|projection| corners(projection)).collect();
        if corners.iter().any(is_ordinary) {
            corners.retain(is_ordinary);
        }
        let mut windows = [0, 1].map(|axis| {
            let displayed = if is_same_scale { 0..2 } else { axis..axis + 1 };
            let values = || corners.iter().flat_map(|corner| &corner[displayed.clone()]).copied();
            let [low, high] =
                [f64::min, f64::max].map(|extreme| values().reduce(extreme).unwrap_or(0.0));
            let margin = ((high - low) / 5.0).max((MIN_SPAN - high + low) / 2.0).max(1.0).ceil();
            Self { low: low.floor() - margin, span: high.ceil() - low.floor() + 2.0 * margin }
        });
        // A shape that goes on upward needs room to show its direction.
        let mut outlines = projections.iter().flat_map(|projection| outline(projection, windows));
        if outlines.any(|[x, y]| x.max(y) > 0.999) {
            windows.iter_mut().for_each(|window| window.span = (1.5 * window.span).ceil());
        }
        windows
    }

    /// Where a value lies, from 0 to 1.
    pub fn fraction(self, value: f64) -> f64 {
        (value - self.low) / self.span
    }

    /// Round values to label, as many as their length leaves room for.
    pub fn ticks(self) -> Vec<f64> {
        let digits = self.low.abs().max((self.low + self.span).abs()).to_string().len() as f64;
        let min_step = (self.span / (30.0 / (digits + 1.0)).min(10.0)).max(1.0);
        let mut unit = 1.0;
        while 10.0 * unit < min_step {
            unit *= 10.0;
        }
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * unit);
        let step = steps.find(|&step| step >= min_step).unwrap_or(10.0 * unit);
        let first = (self.low / step).ceil();
        let ticks = (0..=10).map(|count| (first + f64::from(count)) * step);
        ticks.filter(|&tick| tick <= self.low + self.span).collect()
    }
}

/// The corners of a projection, or if it has none, the point of each edge that is nearest zero.
fn corners(projection: &[HalfPlane]) -> Vec<[f64; 2]> {
    let is_inside = |&[x, y]: &[f64; 2]| {
        projection.iter().all(|plane| {
            let size = (plane.x * x).abs() + (plane.y * y).abs() + 1.0;
            x.is_finite()
                && y.is_finite()
                && plane.x * x + plane.y * y + plane.constant <= size * 1e-12
        })
    };
    let crossing = |a: &HalfPlane, b: &HalfPlane| {
        [a.y * b.constant - b.y * a.constant, b.x * a.constant - a.x * b.constant]
            .map(|numerator| numerator / (a.x * b.y - b.x * a.y))
    };
    let crossings = projection.iter().flat_map(|a| projection.iter().map(move |b| crossing(a, b)));
    let corners: Vec<_> = crossings.filter(is_inside).collect();
    if !corners.is_empty() {
        return corners;
    }
    let nearest =
        |plane: &HalfPlane| crossing(plane, &HalfPlane { x: plane.y, y: -plane.x, constant: 0.0 });
    projection.iter().map(nearest).filter(is_inside).collect()
}

/// The part of a projection that the windows show, as corners from 0 to 1: one for a point, two for a
/// line, and none if it lies outside.
pub fn outline(projection: &[HalfPlane], [across, up]: [Window; 2]) -> Vec<[f64; 2]> {
    let mut outline = vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    for plane in projection {
        let (a, b) = (plane.x * across.span, plane.y * up.span);
        let constant = plane.x * across.low + plane.y * up.low + plane.constant;
        let violation = |[x, y]: [f64; 2]| (a * x + b * y + constant) / a.hypot(b).max(1.0);
        let mut clipped = Vec::new();
        for (index, &from) in outline.iter().enumerate() {
            let to = outline[(index + 1) % outline.len()];
            let (here, there) = (violation(from), violation(to));
            clipped.extend((here <= TOLERANCE).then_some(from));
            if here.min(there) < -TOLERANCE && here.max(there) > TOLERANCE {
                let part = here / (here - there);
                clipped.push([0, 1].map(|axis| from[axis] + part * (to[axis] - from[axis])));
            }
        }
        outline.clear();
        for [x, y] in clipped {
            if outline.iter().all(|other| (other[0] - x).hypot(other[1] - y) > 1e-6) {
                outline.push([x, y]);
            }
        }
    }
    outline
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    fn planes(rows: &[[f64; 3]]) -> Vec<HalfPlane> {
        rows.iter().map(|&[x, y, constant]| HalfPlane { x, y, constant }).collect()
    }

    /// The outline in the projection's own numbers.
    fn drawn(rows: &[[f64; 3]]) -> Vec<[i64; 2]> {
        let windows = Window::around(&[planes(rows)], true);
        let value = |axis: usize, fraction: f64| {
            (windows[axis].low + fraction * windows[axis].span).round()
        };
        let corners = outline(&planes(rows), windows).into_iter();
        let mut corners: Vec<_> =
            corners.map(|[x, y]| [value(0, x) as i64, value(1, y) as i64]).collect();
        corners.sort_unstable();
        corners
    }

    #[test]
    fn points_and_lines_survive_clipping() {
        let one_apart = [[1.0, -1.0, 1.0], [-1.0, 1.0, -1.0]];
        let from = |low: f64| [&one_apart[..], &[[-1.0, 0.0, low]]].concat();
        assert_eq!(drawn(&from(0.0)), [[0, 1], [7, 8]]);
        let far = 4_294_967_295.0;
        let point = [&from(far)[..], &[[1.0, 0.0, -far]]].concat();
        assert_eq!(drawn(&point), [[4_294_967_295, 4_294_967_296]]);
    }

    #[test]
    fn the_limit_of_a_type_does_not_hide_a_small_corner() {
        let square = [[-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [1.0, 0.0, -2e9], [0.0, 1.0, -2e9]];
        assert_eq!(drawn(&square), [[0, 0], [0, 6], [6, 0], [6, 6]]);
        assert_eq!(drawn(&[]).len(), 4);
        assert_eq!(drawn(&[[0.0, 0.0, 1.0]]).len(), 0);
    }

    #[test]
    fn large_values_that_are_no_limit_of_a_type_are_shown() {
        let square = [[-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [1.0, 0.0, -5e5], [0.0, 1.0, -5e5]];
        assert!(drawn(&square).contains(&[500_000, 500_000]));
    }

    #[test]
    fn axes_are_those_on_which_the_groups_differ() {
        let create_state = |bound: &str| -> SubState {
            sample(json!({"differing": ["i"], "constraints": [
                {"terms": [["i", "1"], ["i′", "-1"]], "constant": "0", "relation": "<="},
                {"terms": [["s", "1"]], "constant": bound, "relation": "<="},
            ]}))
        };
        let variables = [["i", "i"], ["s", "s"]].map(|names| names.map(String::from));
        let [narrow, wide] = ["-1", "-9"].map(create_state);
        let choose = |other| {
            choose_axes(&variables, &[&narrow, other], &[vec![&narrow], vec![other]]).unwrap()
        };
        assert_eq!(choose(&wide), (["s".into(), "s′".into()], true));
        assert_eq!(choose(&narrow), (["i".into(), "i′".into()], false));
    }

    #[test]
    fn ticks_are_round_integers() {
        assert_eq!(Window { low: -1.0, span: 4.0 }.ticks(), [-1.0, 0.0, 1.0, 2.0, 3.0]);
        assert_eq!(Window { low: -20.0, span: 140.0 }.ticks().len(), 8);
    }

    #[test]
    fn a_variable_that_may_differ_is_plotted_first() {
        let variables = [["j", "k"], ["n", "n"]];
        let variables = variables.map(|names| names.map(String::from));
        let terms = json!([["n", "1"], ["n", "1"], ["k′", "1"], ["m₀", "1"]]);
        let state =
            sample(json!({"differing": ["j", "(output)"], "constraints": [{"terms": terms}]}));
        assert_eq!(best_axes(&variables, &[&state]).unwrap(), ["j", "k′"]);
        assert_eq!(names(&variables, &[&state]), ["j", "k′", "n", "n′", "m₀"]);
    }
}
