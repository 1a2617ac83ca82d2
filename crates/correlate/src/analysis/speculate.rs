//! Speculative correlation (OOPSLA 2014, section 4): the interleaving is chosen during the analysis.
//!
//! A window of K steps is shared out between the versions in each of the K + 1 ways, and the way
//! that leaves them closest is taken. A version waits at a loop head until the other is at one too,
//! or has ended, since that is where equalities have to hold. There the choice is whether both take a
//! iteration or only one, and it is evaluated at the next loop heads. Every candidate starts from the same
//! sub-states and is followed down all its branches, so dropping the others loses no execution.

use std::collections::BTreeSet;

use lockstep_ir::{Side, Sides};
use lockstep_report::{Advance, Choice};
use lockstep_substate::{Slot, SubState};

use super::{Analysis, Flow, Frontier, Schedule};
use crate::failure::Failure;
use crate::product::{Joint, ProgramLocation};

/// How many choices are recorded for the report.
const MAX_CHOICES: usize = 200;
/// Values that are a constant apart are nearer than any others that are not equal.
const CONSTANT_DISTANCE: u32 = 1;
const UNRELATED_DISTANCE: u32 = 2;

/// One way to go on.
struct Candidate {
    steps: Sides<u32>,
    flows: Vec<(Joint, Flow)>,
    difference: u32,
    /// The choices that were made on the way.
    choices: Vec<Choice>,
}

impl Analysis<'_, '_, '_> {
    /// Takes flows from the start, or from loop heads, to the next loop heads.
    pub(super) fn speculate(
        &mut self,
        joint: Joint,
        flows: Vec<Flow>,
    ) -> Result<Vec<(Joint, Flow)>, Failure> {
        let both = Sides::from_fn(|side| u32::from(joint[side].node().is_some()));
        let mut ways = vec![both];
        if Side::BOTH.into_iter().all(|side| self.product.is_at_head(side, joint)) {
            ways.extend([Sides { old: 1, new: 0 }, Sides { old: 0, new: 1 }]);
        }
        let mut landed = Vec::new();
        for mut flow in flows {
            let from = (joint, std::mem::take(&mut flow.has_iterated));
            let best = self.choose(joint, &ways, true, |this, steps| {
                this.run_iteration(joint, flow.clone(), steps)
            })?;
            if let Some(side) = Side::BOTH.into_iter().find(|side| best.steps[side.other()] == 0) {
                self.stutter_steps.add(
                    side,
                    from,
                    best.flows.iter().map(|entry| (entry.0, entry.1.has_iterated)),
                );
            }
            self.is_in_step &= best.steps == both;
            for choice in best.choices {
                if self.choices.len() < MAX_CHOICES && !self.choices.contains(&choice) {
                    self.choices.push(choice);
                }
            }
            landed.extend(best.flows);
        }
        Ok(landed)
    }

    /// The first of the best ways. None is tried after one that leaves no difference.
    fn choose(
        &mut self,
        from: Joint,
        ways: &[Sides<u32>],
        between_loops: bool,
        mut follow: impl FnMut(&mut Self, Sides<u32>) -> Result<Candidate, Failure>,
    ) -> Result<Candidate, Failure> {
        let mut best = follow(self, ways[0])?;
        let mut rejected = Vec::new();
        for &steps in &ways[1..] {
            if best.difference == 0 {
                break;
            }
            let mut other = follow(self, steps)?;
            if other.difference < best.difference {
                std::mem::swap(&mut best, &mut other);
            }
            rejected.push(self.advance(&other));
        }
        if ways.len() > 1 {
            let mut choice = Choice::default();
            (choice.from, choice.between_loops) = (self.product.lines(from), between_loops);
            (choice.chosen, choice.rejected) = (self.advance(&best), rejected);
            best.choices.insert(0, choice);
        }
        Ok(best)
    }

    /// Moves the versions that have a step from where they wait to where they next wait.
    fn run_iteration(
        &mut self,
        from: Joint,
        flow: Flow,
        steps: Sides<u32>,
    ) -> Result<Candidate, Failure> {
        let Schedule::Speculative { window, partition_every } = self.settings.schedule else {
            return Err(Failure::Unmodelled("there is nothing to speculate on"));
        };
        let mut moved = vec![(from, flow)];
        for side in Side::BOTH.into_iter().filter(|&side| steps[side] > 0) {
            moved = self.step(side, moved, |_| true)?;
        }
        let (mut frontier, mut landed, mut choices) = (Frontier::default(), Vec::new(), Vec::new());
        for windows in 1u32.. {
            moved.drain(..).for_each(|(joint, flow)| self.add(&mut frontier, joint, flow));
            let Some(((_, joint), flows)) = frontier.0.pop_first() else { break };
            let is_free = Sides::from_fn(|side| !self.waits(side, joint));
            if !is_free.old && !is_free.new {
                landed.extend(flows.into_iter().map(|flow| (joint, flow)));
                continue;
            }
            let flows = self.thin(joint, flows, windows % partition_every.max(1) == 0);
            let mut ways: Vec<_> =
                (0..=window).map(|old| Sides { old, new: window - old }).collect();
            ways.retain(|steps| {
                Side::BOTH.into_iter().all(|side| is_free[side] || steps[side] == 0)
            });
            ways.sort_by_key(|steps| steps.old.abs_diff(steps.new));
            let is_choice = ways.len() > 1;
            let best = self.choose(joint, &ways, false, |this, steps| {
                this.window(joint, flows.clone(), steps, is_choice)
            })?;
            choices
                .extend(best.choices.into_iter().take(MAX_CHOICES.saturating_sub(choices.len())));
            moved = best.flows;
        }
        Ok(Candidate { steps, difference: self.worst_difference(&landed), flows: landed, choices })
    }

    /// Takes some steps of the old version, then some of the new one.
    fn window(
        &mut self,
        from: Joint,
        flows: Vec<Flow>,
        steps: Sides<u32>,
        is_scored: bool,
    ) -> Result<Candidate, Failure> {
        let product = self.product;
        let mut flows: Vec<_> = flows.into_iter().map(|flow| (from, flow)).collect();
        for side in Side::BOTH {
            for _ in 0..steps[side] {
                self.machine.terms.budget.consume_steps(flows.len() as u64)?;
                flows = self.step(side, flows, |joint| !product.is_at_head(side, joint))?;
            }
        }
        let difference = if is_scored { self.worst_difference(&flows) } else { 0 };
        Ok(Candidate { steps, flows, difference, choices: Vec::new() })
    }

    fn waits(&self, side: Side, joint: Joint) -> bool {
        joint[side].node().is_none() || self.product.is_at_head(side, joint)
    }

    fn worst_difference(&mut self, flows: &[(Joint, Flow)]) -> u32 {
        let running =
            flows.iter().filter(|entry| entry.0.map(ProgramLocation::node).both().is_some());
        running.map(|(joint, flow)| self.difference(*joint, &flow.state)).max().unwrap_or(0)
    }

    /// How far each value that is still to be read lies from its counterpart, or else from the nearest
    /// value of the other version.
    fn difference(&mut self, joint: Joint, state: &SubState) -> u32 {
        let scope = self.scope(joint);
        let terms = &mut self.machine.terms;
        terms
            .budget
            .consume_steps(
                (scope.compared.len() + scope.others.old.len() * scope.others.new.len()) as u64,
            )
            .ok();
        let mut distance = |a: Slot, b: Slot| match (state[a], state[b]) {
            (a, b) if a == b => 0,
            (a, b) if terms.variable_part(a) == terms.variable_part(b) => CONSTANT_DISTANCE,
            _ => UNRELATED_DISTANCE,
        };
        let mut total: u32 =
            scope.compared.iter().map(|slots| 2 * distance(slots.old, slots.new)).sum();
        for side in Side::BOTH {
            for &slot in &scope.others[side] {
                let distances =
                    scope.others[side.other()].iter().map(|&other| distance(slot, other));
                total += distances.min().unwrap_or(0);
            }
        }
        total
    }

    fn advance(&self, candidate: &Candidate) -> Advance {
        let lines: BTreeSet<_> =
            candidate.flows.iter().map(|entry| self.product.lines(entry.0)).collect();
        let mut advance = Advance::default();
        advance.steps = [candidate.steps.old, candidate.steps.new];
        (advance.to, advance.difference) = (lines.into_iter().collect(), candidate.difference);
        advance
    }
}
