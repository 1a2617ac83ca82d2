//! Exact integers, intervals and linear expressions, for the solver and the abstract domains.

pub mod integer;
mod interval;
mod linear;

pub use interval::Interval;
pub use linear::LinearExpression;
