//! A point's constraints as typed data, for other engines.

use lockstep_domains::{Constraint, Relation};
use lockstep_results::hints::{self, LinearConstraint, Operand};

/// Converts a constraint in which `Dim(n)` is `operands[n]`.
pub(super) fn to_hint(constraint: &Constraint, operands: &[Operand]) -> LinearConstraint {
    let terms = constraint.expression().summands.iter();
    LinearConstraint {
        terms: terms
            .map(|(dim, factor)| (operands[dim.0 as usize].clone(), factor.clone()))
            .collect(),
        constant: constraint.expression().constant.clone(),
        relation: match constraint.relation() {
            Relation::Equal => hints::Relation::Equal,
            Relation::NotEqual => hints::Relation::NotEqual,
            Relation::LessOrEqual => hints::Relation::LessOrEqual,
        },
    }
}
