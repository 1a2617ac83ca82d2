//! The correlating program: both versions as guarded commands, interleaved along their diff.
//!
//! This is section 6 of Partush and Yahav, "Abstract Semantic Differencing for Numerical Programs"
//! (SAS 2013). A [`Graph`] is one version with its calls inlined, and an [`Interleaving`] orders the
//! commands of two. Neither version reads the other's variables, so every interleaving computes
//! both results: a poor diff costs precision, never soundness.

mod graph;
mod inline;
mod interleaving;
mod shape;
#[cfg(test)]
mod tests;

pub use graph::{Cycle, Frame, FrameId, Graph, Next, Node, NodeId, Statement};
pub use inline::{Root, TooLarge};
pub use interleaving::Interleaving;
