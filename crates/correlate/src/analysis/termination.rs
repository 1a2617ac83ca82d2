//! Whether one version can loop for ever while the other stands still or has ended.
//!
//! If not, every divergent joint run moves both versions for ever, so both diverge. The argument uses
//! only which steps were taken and which loops are counted, never the limits of a type.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::flow::strong_components;
use lockstep_ir::{Side, Sides};

use crate::product::{Joint, ProductProgram};

/// A pair of locations, and whether it was reached round a loop, where that is distinguished.
type Stage = (Joint, bool);

/// For each version, the steps that it took while the other stuttered.
#[derive(Default)]
pub(super) struct StutterSteps(Sides<BTreeMap<Stage, BTreeSet<Stage>>>);

impl StutterSteps {
    pub(super) fn add(&mut self, side: Side, from: Stage, to: impl Iterator<Item = Stage>) {
        self.0[side].entry(from).or_default().extend(to);
    }

    /// A divergent run passes the head of some loop that is not counted again and again.
    pub(super) fn are_finite(&self, product: &ProductProgram<'_, '_>) -> bool {
        Side::BOTH.into_iter().all(|side| {
            let steps = &self.0[side];
            let may_diverge = |(joint, _): &Stage| {
                let cycle =
                    joint[side].node().and_then(|node| product.graphs[side].nodes[node].cycle);
                cycle.is_some_and(|cycle| !cycle.is_counted)
            };
            let stages: Vec<_> = steps.keys().copied().collect();
            let components =
                strong_components(&stages, |stage| steps[&stage].iter().copied().collect());
            !components.iter().any(|component| {
                let is_cycle = component.len() > 1 || steps[&component[0]].contains(&component[0]);
                is_cycle && component.iter().any(may_diverge)
            })
        })
    }
}
