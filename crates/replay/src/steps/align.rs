//! Lines up two runs, so that they are at corresponding statements at once whenever they can be.
//!
//! A statement with no counterpart is run while the other version waits. Where the runs go
//! different ways, both move on to the nearest location where they meet again. The time taken is
//! linear.

use std::collections::hash_map::Entry;

use lockstep_ir::{Side, Sides};
use rustc_hash::FxHashMap;

use super::correspondence::Link;

/// What a step must share with one of the other run to match it: a link and a call depth.
pub(super) type Key = Option<(Link, u32)>;

/// One position in each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct AlignedStep {
    pub(super) at: Sides<usize>,
    pub(super) state: AlignmentState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AlignmentState {
    /// The steps correspond.
    Matched,
    /// Each has a counterpart, but not the other: control has gone different ways.
    Split,
    /// One has no counterpart, or the runs are on their way to meet.
    Apart,
}

/// Aligns two stretches of steps from their starts, until both end or one is used up.
pub(super) fn align(keys: Sides<&[Key]>) -> Vec<AlignedStep> {
    let mut aligned_steps = Vec::new();
    let mut at = Sides::<usize>::default();
    let is_end = |side: Side, at: usize| matches!(keys[side].get(at), Some(Some((Link::END, _))));
    while let Some(here) = Sides::from_fn(|side| keys[side].get(at[side])).both() {
        let (mut state, next) = match (here.old, here.new) {
            (Some(old), Some(new)) if old == new => (AlignmentState::Matched, at.map(|at| at + 1)),
            (Some(_), Some(_)) => {
                let rest = Sides::from_fn(|side| &keys[side][at[side]..]);
                let ahead = find_nearest_match(rest);
                let goal = |side: Side| match ahead {
                    Some(ahead) => at[side] + ahead[side],
                    None => keys[side].len() - usize::from(is_end(side, keys[side].len() - 1)),
                };
                (AlignmentState::Split, Sides::from_fn(goal))
            }
            _ => (
                AlignmentState::Apart,
                Sides::from_fn(|side| at[side] + usize::from(here[side].is_none())),
            ),
        };
        while at != next && Side::BOTH.into_iter().all(|side| at[side] < keys[side].len()) {
            aligned_steps.push(AlignedStep {
                at,
                state: std::mem::replace(&mut state, AlignmentState::Apart),
            });
            at = Sides::from_fn(|side| next[side].min(at[side] + 1));
        }
    }
    aligned_steps
}

/// The steps that each must make to reach a match, with the greater of the two the least.
fn find_nearest_match(keys: Sides<&[Key]>) -> Option<Sides<usize>> {
    let mut seen = Sides::<FxHashMap<_, usize>>::default();
    for distance in 0..keys.old.len().max(keys.new.len()) {
        let mut nearest = None;
        for side in Side::BOTH {
            let Some(&Some(key)) = keys[side].get(distance) else { continue };
            if let Entry::Vacant(entry) = seen[side].entry(key) {
                entry.insert(distance);
            }
            let both = seen.as_ref().map(|seen| seen.get(&key).copied()).both();
            nearest = nearest
                .into_iter()
                .chain(both)
                .min_by_key(|indices: &Sides<usize>| indices.old + indices.new);
        }
        if nearest.is_some() {
            return nearest;
        }
    }
    None
}
