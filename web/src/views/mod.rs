//! The views under the editors: Inputs, Run, Point, Alignment, Calls and Proof.
//!
//! The modules here work out what to show, know no browser, and are tested natively. `draw` holds
//! the components. No view claims more than the report, or the worker's answer, that it is given.

pub mod axis;
pub mod blame;
pub mod call_graph;
#[cfg(target_arch = "wasm32")]
mod draw;
pub mod fixpoint_steps;
pub mod floats;
pub mod grid;
pub mod input_map;
pub mod memory_graph;
pub mod offer;
pub mod plot;
pub mod projection;
pub mod stdin;
pub mod stepping;
pub mod typed_input;

#[cfg(target_arch = "wasm32")]
pub(crate) use draw::Views;
use lockstep_share::link::{LinePair, View};

/// What the views show of an answer. Any part of it may be out of range: it can come from a link.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// The open view, or `None` for the one that says most.
    pub view: Option<View>,
    /// How far that view has been stepped.
    pub step: Option<u32>,
    /// The chosen point.
    pub point: Option<LinePair>,
    /// The input to run, as it was typed. Empty for the witness.
    pub input: String,
}

/// Part of a report, from its JSON.
#[cfg(test)]
pub(crate) fn sample<T: serde::de::DeserializeOwned>(json: serde_json::Value) -> T {
    serde_json::from_value(json).unwrap()
}
