//! The projection of a sub-state on the plane of two of its integers.
//!
//! The other integers are eliminated by the method of Fourier and Motzkin. A constraint that is
//! too large, or one too many, is dropped, and so is each `≠`: a projection is never too small.

use lockstep_report::{Constraint, SubState};

/// Elimination can square the number of constraints, and this bounds it.
const MAX_ROW_COUNT: usize = 64;

/// The points with `x * self.x + y * self.y + constant ≤ 0`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HalfPlane {
    /// The coefficient of the horizontal axis.
    pub x: f64,
    /// That of the vertical axis.
    pub y: f64,
    /// The constant.
    pub constant: f64,
}

/// A sum that is at most zero: a coefficient for each name, of which the first few are kept.
type Row = Vec<i128>;

/// The columns of the horizontal axis, the vertical axis and the constant.
const RETAINED_COLUMN_COUNT: usize = 3;

/// The name of a variable in the new version.
pub fn primed(name: &str) -> String {
    format!("{name}′")
}

/// The half-planes whose common part is the projection on two axes.
///
/// `variables` are the old and new names of those that both versions have. One that the sub-state
/// does not list as differing is equal in both, though no constraint says so.
pub fn project_sub_state(
    state: &SubState,
    variables: &[[String; 2]],
    axes: &[String; 2],
) -> Vec<HalfPlane> {
    let [x, y] = axes.each_ref().map(|axis| {
        let same = variables.iter().filter(|[old, _]| !state.differing.contains(old));
        same.into_iter().find(|[_, new]| primed(new) == *axis).map_or(axis, |[old, _]| old).as_str()
    });
    let mut names = vec![x, y, ""];
    for [name, _] in state.constraints.iter().flat_map(|constraint| &constraint.terms) {
        if !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    let mut rows: Vec<_> = state
        .constraints
        .iter()
        .filter_map(|constraint| rows(constraint, &names))
        .flatten()
        .collect();
    while let Some(column) = cheapest(&rows, names.len()) {
        rows = eliminate(rows, column);
    }
    let half_plane =
        |row: &Row| HalfPlane { x: row[0] as f64, y: row[1] as f64, constant: row[2] as f64 };
    let diagonal = [1.0, -1.0].map(|sign| HalfPlane { x: sign, y: -sign, constant: 0.0 });
    rows.iter().map(half_plane).chain(diagonal.into_iter().filter(|_| x == y)).collect()
}

/// The constant goes by the empty name. If both axes have one name, the first column takes it.
fn rows(constraint: &Constraint, names: &[&str]) -> Option<Vec<Row>> {
    let mut row = vec![0; names.len()];
    let terms = constraint.terms.iter().map(|[name, factor]| (name.as_str(), factor));
    for (name, factor) in terms.chain([("", &constraint.constant)]) {
        row[names.iter().position(|column| *column == name)?] = factor.parse().ok()?;
    }
    match &*constraint.relation {
        "<=" => Some(vec![row]),
        "==" => Some(vec![combine((-1, &row), (0, &row))?, row]),
        _ => None,
    }
}

/// The column whose elimination makes the fewest rows.
fn cheapest(rows: &[Row], width: usize) -> Option<usize> {
    let count =
        |column: usize, sign| rows.iter().filter(|row| row[column].signum() == sign).count();
    let used = (RETAINED_COLUMN_COUNT..width).filter(|&column| count(column, 0) < rows.len());
    used.min_by_key(|&column| count(column, 1) * count(column, -1))
}

fn eliminate(rows: Vec<Row>, column: usize) -> Vec<Row> {
    let (bounds, mut rest): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row[column] != 0);
    for upper in bounds.iter().filter(|row| row[column] > 0) {
        for lower in bounds.iter().filter(|row| row[column] < 0) {
            let scale = lower[column].checked_neg();
            let sum = scale.and_then(|scale| combine((scale, upper), (upper[column], lower)));
            if let Some(sum) = sum.filter(|sum| rest.len() < MAX_ROW_COUNT && !rest.contains(sum)) {
                rest.push(sum);
            }
        }
    }
    rest
}

/// A sum of multiples of two rows, unless it overflows.
fn combine((a, one): (i128, &Row), (b, other): (i128, &Row)) -> Option<Row> {
    one.iter().zip(other).map(|(x, y)| x.checked_mul(a)?.checked_add(y.checked_mul(b)?)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    /// `0 ≤ i ≤ n ≤ 2`, `i′ = i + 1` and `i ≠ 1`, with `n` the same in both, where it is `m`.
    fn points(axes: [&str; 2]) -> Vec<(i32, i32)> {
        let state = sample(json!({"differing": ["i"], "constraints": [
            {"terms": [["i", "-1"]], "constant": "0", "relation": "<="},
            {"terms": [["i", "1"], ["n", "-1"]], "constant": "0", "relation": "<="},
            {"terms": [["n", "1"]], "constant": "-2", "relation": "<="},
            {"terms": [["i", "-1"], ["i′", "1"]], "constant": "-1", "relation": "=="},
            {"terms": [["i", "1"]], "constant": "-1", "relation": "!="},
            {"terms": [["i", "1"]], "constant": "9".repeat(50), "relation": "<="},
        ]}));
        let variables = [["i", "i"], ["n", "m"]].map(|names| names.map(String::from));
        let projection = project_sub_state(&state, &variables, &axes.map(String::from));
        let holds = |&(x, y): &(i32, i32)| {
            projection.iter().all(|plane| {
                plane.x * f64::from(x) + plane.y * f64::from(y) + plane.constant <= 0.0
            })
        };
        (-5..5).flat_map(|x| (-5..5).map(move |y| (x, y))).filter(holds).collect()
    }

    #[test]
    fn bounds_come_through_the_integers_that_are_not_shown() {
        assert_eq!(points(["i", "i′"]), [(0, 1), (1, 2), (2, 3)]);
    }

    #[test]
    fn a_variable_that_is_the_same_lies_on_the_diagonal() {
        assert_eq!(points(["n", "m′"]), [(0, 0), (1, 1), (2, 2)]);
        assert_eq!(points(["i′", "m′"]), [(1, 0), (1, 1), (1, 2), (2, 1), (2, 2), (3, 2)]);
    }
}
