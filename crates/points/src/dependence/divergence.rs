//! Where the versions stop running the same code, where they meet again, and what happens between.
//!
//! Each version runs alone until it first arrives at its half of a pair of corresponding statements.
//! Any such pair is sound. The nearest that post-dominates both loses the least.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{Location, Origin, Side, Sides};

use super::effects::{EffectAnalysis, Effects};
use super::graph::{Graph, Node};
use super::transfer::Functions;
use super::{Analysis, Facts};

/// What follows a pair of nodes from which the versions run separately.
pub(super) struct Divergence {
    /// Where they meet again, unless that is only at the function's exit.
    pub(super) rejoin: Option<Sides<Node>>,
    /// What each does before it gets there.
    pub(super) effects: Sides<Effects>,
    /// What each does up to the function's exit, if that is needed.
    pub(super) remaining_effects: Sides<Effects>,
    /// The old locations of the corresponding statements on the way, each with whether a version
    /// may also get there after `rejoin`, in the same call.
    pub(super) statements: BTreeMap<Location, bool>,
}

/// `facts` without those that either version's `effects` may falsify.
pub(super) fn apply_effects(facts: &Facts, effects: &Sides<Effects>) -> Facts {
    let mut facts = facts.clone();
    Side::BOTH.into_iter().for_each(|side| effects[side].invalidate(side, &mut facts));
    facts
}

impl Analysis<'_> {
    pub(super) fn compute_divergence(
        &self,
        functions: Functions,
        graphs: &Sides<Graph<'_>>,
        start: Sides<Node>,
    ) -> Divergence {
        let rejoin = self.find_rejoin(graphs, start);
        let regions = Sides::from_fn(|side| {
            graphs[side].collect_region(start[side], rejoin.map(|nodes| nodes[side]))
        });
        let collect_effects = |side: Side, region: &BTreeSet<Node>| {
            let mut effects = Effects::default();
            for &node in region {
                if let Some(instruction) = graphs[side].get_instruction(node) {
                    self.effects[side].add_op(&mut effects, functions[side], &instruction.op);
                } else if let Some(exit) = graphs[side].get_exit(node) {
                    EffectAnalysis::add_exit(&mut effects, exit);
                }
            }
            effects.may_stop |= graphs[side].has_cycle(region);
            let _ =
                self.budget.consume_steps(4 * region.len() as u64 + effects.callees.len() as u64);
            effects
        };
        let effects = Sides::from_fn(|side| collect_effects(side, &regions[side]));

        let visited = Sides::from_fn(|side| {
            let to_entry = |&node: &Node| {
                let locations = self.find_statements(side, &graphs[side], node)?;
                Some((locations.old, graphs[side].is_early_exit(node)))
            };
            regions[side].iter().filter_map(to_entry).collect::<BTreeMap<_, _>>()
        });
        let mut statements = BTreeMap::new();
        for location in visited.old.keys().chain(visited.new.keys()) {
            let is_confined =
                Side::BOTH.into_iter().all(|side| visited[side].get(location) == Some(&false));
            statements.insert(*location, !is_confined);
        }
        let needs_remainder = effects.old.returns
            || effects.new.returns
            || statements.values().any(|&is_open| is_open);
        let remaining_effects = Sides::from_fn(|side| match rejoin {
            Some(_) if needs_remainder => {
                collect_effects(side, &graphs[side].collect_region(start[side], None))
            }
            _ => effects[side].clone(),
        });
        Divergence { rejoin, effects, remaining_effects, statements }
    }

    /// The statement of the user's that starts at `node`, and its counterpart.
    fn find_statements(
        &self,
        side: Side,
        graph: &Graph<'_>,
        node: Node,
    ) -> Option<Sides<Location>> {
        let location =
            graph.get_statement(node).filter(|_| graph.function.origin == Origin::Source)?;
        self.correspondence.find_counterparts(side, location)
    }

    /// Climbs both chains of post-dominators until they have a pair of corresponding statements.
    fn find_rejoin(&self, graphs: &Sides<Graph<'_>>, start: Sides<Node>) -> Option<Sides<Node>> {
        let mut cursors = start.map(Some);
        let mut statements = Sides::<BTreeMap<Location, Node>>::default();
        let mut visited = Sides::<BTreeSet<Node>>::default();
        while cursors != Sides::default() && self.budget.consume_steps(4).is_ok() {
            for side in Side::BOTH {
                let node = cursors[side].take().filter(|&node| visited[side].insert(node));
                let Some(node) = node else { continue };
                cursors[side] = graphs[side].get_post_dominator(node);
                let Some(locations) = self.find_statements(side, &graphs[side], node) else {
                    continue;
                };
                statements[side].entry(locations.old).or_insert(node);
                let nodes =
                    statements.as_ref().map(|nodes| nodes.get(&locations.old).copied()).both();
                if nodes.is_some() {
                    return nodes;
                }
            }
        }
        None
    }
}
