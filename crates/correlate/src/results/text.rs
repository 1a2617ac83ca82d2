//! Linear constraints as text: C for regions, and mathematics for points.

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_domains::{Constraint, Relation};
use lockstep_report as report;

/// How to write a constraint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notation {
    /// `2 * i <= n`
    C,
    /// `2·i ≤ n`
    Mathematics,
}

/// A constraint in which `Dim(n)` has the name at position `n`. The last name stands on the left.
pub(super) fn format_constraint(
    constraint: &Constraint,
    names: &[String],
    notation: Notation,
) -> String {
    let expression = constraint.expression();
    let is_flipped = expression.summands.last().is_some_and(|last| last.1 < IBig::ZERO);
    let expression = if is_flipped { -expression.clone() } else { expression.clone() };
    let (mut left, mut right) = (Vec::new(), Vec::new());
    let solved =
        (constraint.relation() == Relation::Equal).then(|| expression.variables().last()).flatten();
    for (dim, factor) in &expression.summands {
        let name = &*names[dim.0 as usize];
        if solved.map_or(*factor > IBig::ZERO, |solved| solved == *dim) {
            left.push((factor.clone(), name));
        } else {
            right.push((-factor, name));
        }
    }
    let mut constant = -&expression.constant;
    let inward = if is_flipped { IBig::ONE } else { IBig::NEG_ONE };
    let is_strict = constraint.relation() == Relation::LessOrEqual && constant == inward;
    if is_strict {
        constant = IBig::ZERO;
    }
    let signs = match constraint.relation() {
        Relation::Equal => ["==", "="],
        Relation::NotEqual => ["!=", "≠"],
        Relation::LessOrEqual => match (is_flipped, is_strict) {
            (false, false) => ["<=", "≤"],
            (false, true) => ["<", "<"],
            (true, false) => [">=", "≥"],
            (true, true) => [">", ">"],
        },
    };
    let sign = signs[usize::from(notation == Notation::Mathematics)];
    format!("{} {sign} {}", sum(left, IBig::ZERO, notation), sum(right, constant, notation))
}

/// Constraints that all hold, as a C expression.
pub(super) fn conjunction(constraints: &[Constraint], names: &[String]) -> String {
    let parts: Vec<_> = constraints
        .iter()
        .map(|constraint| format_constraint(constraint, names, Notation::C))
        .collect();
    if parts.is_empty() { "1".into() } else { parts.join(" && ") }
}

/// Conjunctions of which one holds, as a C expression.
pub(super) fn disjunction(cases: &[Vec<Constraint>], names: &[String]) -> String {
    let case = |case: &Vec<Constraint>| match conjunction(case, names) {
        text if case.len() > 1 && cases.len() > 1 => format!("({text})"),
        text => text,
    };
    if cases.is_empty() {
        "0".into()
    } else {
        cases.iter().map(case).collect::<Vec<_>>().join(" || ")
    }
}

pub(super) fn to_report(constraint: &Constraint, names: &[String]) -> report::Constraint {
    let mut reported = report::Constraint::default();
    let terms = constraint.expression().summands.iter();
    reported.text = format_constraint(constraint, names, Notation::Mathematics);
    reported.terms =
        terms.map(|(dim, factor)| [names[dim.0 as usize].clone(), factor.to_string()]).collect();
    reported.constant = constraint.expression().constant.to_string();
    reported.relation = match constraint.relation() {
        Relation::Equal => "==",
        Relation::LessOrEqual => "<=",
        Relation::NotEqual => "!=",
    }
    .into();
    reported
}

fn sum(mut terms: Vec<(IBig, &str)>, constant: IBig, notation: Notation) -> String {
    if terms.is_empty() || !constant.is_zero() {
        terms.push((constant, ""));
    }
    terms.sort_by_key(|term| term.0 < IBig::ZERO);
    let mut text = String::new();
    for (factor, name) in terms {
        text += match (text.is_empty(), factor < IBig::ZERO) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        let (size, times) = (factor.abs(), if notation == Notation::C { " * " } else { "·" });
        text += &match name {
            "" => size.to_string(),
            _ if size.is_one() => name.to_owned(),
            _ => format!("{size}{times}{name}"),
        };
    }
    text
}

/// The constraints, without their disequalities if those are too many to read. That only widens them.
pub(super) fn readable(mut constraints: Vec<Constraint>) -> Vec<Constraint> {
    const MAX_DISEQUALITY_COUNT: usize = 8;
    let is_disequality = |constraint: &Constraint| constraint.relation() == Relation::NotEqual;
    if constraints.iter().filter(|constraint| is_disequality(constraint)).count()
        > MAX_DISEQUALITY_COUNT
    {
        constraints.retain(|constraint| !is_disequality(constraint));
    }
    constraints
}
