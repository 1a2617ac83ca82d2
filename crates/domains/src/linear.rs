//! Dimensions, and linear expressions over them.

/// An integer-valued variable. Ids may be sparse: a dimension never mentioned is unconstrained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dim(pub u32);

/// `a₁·x₁ + … + aₙ·xₙ + c`. Build one with `+`, `-` and `*` from dimensions and integers.
pub type LinearExpression = lockstep_numeric::LinearExpression<Dim>;

impl From<Dim> for LinearExpression {
    fn from(dim: Dim) -> Self {
        Self::from_term(dim)
    }
}

/// Whether the summands of `expression` are `±x` or `±x ± y`.
pub(crate) fn is_octagonal(expression: &LinearExpression) -> bool {
    expression.summands.len() <= 2 && expression.coefficient_bits() == 1
}

/// The dimensions that occur in any of the expressions, in increasing order.
pub(crate) fn dims_of<'a>(expressions: impl IntoIterator<Item = &'a LinearExpression>) -> Vec<Dim> {
    sorted_dims(expressions.into_iter().flat_map(LinearExpression::variables))
}

/// The dimensions in increasing order, each once.
pub(crate) fn sorted_dims(dims: impl IntoIterator<Item = Dim>) -> Vec<Dim> {
    let mut dims: Vec<_> = dims.into_iter().collect();
    dims.sort();
    dims.dedup();
    dims
}
