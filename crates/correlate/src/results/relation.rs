//! The relation between the old and the new value of one variable, as text.

use lockstep_domains::{Constraint, Dim, Domain, LinearExpression, Polyhedron, Relation};
use lockstep_ir::{IntType, Sides};
use lockstep_substate::{Kind, Operator, SubState, Term, Terms};

use super::regions::polyhedron;
use super::text::{Notation, format_constraint};
use crate::analysis::Matched;

/// What holds between the two values of an integer in every case.
pub(super) fn describe_relation(
    terms: &mut Terms<'_>,
    names: &Matched,
    cases: &[(&SubState, Sides<Term>)],
) -> Option<String> {
    let mut hull = Polyhedron::bottom();
    for (state, values) in cases {
        if !terms.is_int(values.old) || !terms.is_int(values.new) {
            return None;
        }
        let constraints = state.describe(terms, &[values.old, values.new]);
        hull = hull.join(&polyhedron(&constraints, &terms.budget), &terms.budget);
    }
    let constraints = hull.constraints(&terms.budget);
    let is_equality = |constraint: &&Constraint| constraint.relation() == Relation::Equal;
    let relates = |constraint: &&Constraint| constraint.expression().summands.len() == 2;
    let mut chosen: Vec<_> = constraints.iter().filter(is_equality).collect();
    if !chosen.iter().any(relates) && chosen.len() < 2 {
        let is_simple = |constraint: &&Constraint| {
            constraint.expression().evaluate(|_| 1.into()) == constraint.expression().constant
        };
        chosen.extend(constraints.iter().filter(relates).filter(is_simple));
    }
    let names = [names.old.name.clone(), format!("{}′", names.new.name)];
    if chosen.is_empty() {
        return describe_congruence(terms, &names, cases);
    }
    let texts: Vec<_> = chosen
        .into_iter()
        .map(|constraint| format_constraint(constraint, &names, Notation::Mathematics))
        .collect();
    Some(texts.join(", "))
}

/// The constant difference of two values that may wrap around, such as `i = i′ + 1 (mod 2^32)`.
fn describe_congruence(
    terms: &mut Terms<'_>,
    names: &[String],
    cases: &[(&SubState, Sides<Term>)],
) -> Option<String> {
    let mut values = cases.iter().flat_map(|(_, values)| [values.old, values.new]);
    let bits = values.find_map(|value| match terms.kind(value) {
        Kind::Int(Some(ty)) if !ty.signed && ty != IntType::BOOL => Some(ty.bits),
        _ => None,
    })?;
    let mut differences = cases.iter().map(|(state, values)| {
        let difference = terms.subtract(values.old, values.new);
        let wrapped =
            state.apply(terms, Operator::Wrap(IntType { bits, signed: true }), &[difference]);
        state.bounds(terms, wrapped).as_point().cloned()
    });
    let first = differences.next()??;
    differences.all(|other| other.as_ref() == Some(&first)).then(|| {
        let equality = Constraint::equal(Dim(0), LinearExpression::from(Dim(1)) + first);
        format!("{} (mod 2^{bits})", format_constraint(&equality, names, Notation::Mathematics))
    })
}
