//! The `correlate` and `speculate` engines: abstract interpretation of both versions together.
//!
//! They follow Partush and Yahav, "Abstract Semantic Differencing for Numerical Programs" (SAS 2013)
//! and "Abstract Semantic Differencing via Speculative Correlation" (OOPSLA 2014), and differ only in
//! who moves next. Each sub-state is always advanced by at least one version, so whatever the order,
//! no pair of executions is lost.
//!
//! `product` says what is analysed, `transfer` is the backend of `lockstep-semantics` on a sub-state, `analysis` finds
//! the fixpoint, and `results` reads claims and explanations off it.

mod analysis;
mod callees;
mod engine;
mod failure;
mod history;
mod layout;
mod product;
mod results;
#[cfg(test)]
mod tests;
mod transfer;

pub use engine::Correlation;
