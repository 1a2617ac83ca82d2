//! Linear constraints at paired loop heads, which `correlate` passes to `induction`.
//!
//! A hint is only a candidate invariant: no proof trusts it.

use std::fmt;

use dashu_int::IBig;
use lockstep_ir::{Side, Sides};

/// What holds when both versions are at the heads of two corresponding loops.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopHint {
    /// The line of each loop.
    pub lines: Sides<u32>,
    /// A disjunction of conjunctions, one for each sub-state.
    pub cases: Vec<Vec<LinearConstraint>>,
}

/// The sum of `terms` and `constant`, compared with zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinearConstraint {
    /// Each operand, with its coefficient.
    pub terms: Vec<(Operand, IBig)>,
    /// The constant summand.
    pub constant: IBig,
    /// The comparison with zero.
    pub relation: Relation,
}

/// How a sum compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// `sum == 0`
    Equal,
    /// `sum != 0`
    NotEqual,
    /// `sum <= 0`
    LessOrEqual,
}

/// An integer that a constraint names. It displays as in a report: `x`, `x′` or `x₀`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The current value of a variable in one version.
    Variable(Side, String),
    /// The initial value of an input.
    Input(String),
}

impl fmt::Display for Operand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(Side::Old, name) => write!(formatter, "{name}"),
            Self::Variable(Side::New, name) => write!(formatter, "{name}′"),
            Self::Input(name) => write!(formatter, "{name}₀"),
        }
    }
}
