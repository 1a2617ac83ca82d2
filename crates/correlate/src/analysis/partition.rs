//! Partitioning: sub-states are joined only with those in which the same variables are equal.

use std::collections::BTreeMap;

use lockstep_guarded::NodeId;
use lockstep_ir::Side;
use lockstep_report::{FixpointOperation, Widening};
use lockstep_substate::{Extrapolation, Term};

use super::{Analysis, Flow, Scope};
use crate::product::Joint;

/// Past this many classes at one location, sub-states are distinguished only where they must be.
const MAX_CLASSES: usize = 24;

/// The class of a sub-state.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    /// What a join must not blur: where pointers point, which locals are live, and who overflowed.
    shape: Vec<Term>,
    /// Which matched values are equal.
    equal: Vec<bool>,
    /// The values of flags, which are guards that the user wrote.
    flags: Vec<Option<i8>>,
    guards: Vec<(Side, NodeId)>,
}

impl Analysis<'_, '_, '_> {
    /// One flow for each class.
    pub(super) fn partition(&mut self, joint: Joint, flows: Vec<Flow>) -> Vec<Flow> {
        let scope = self.scope(joint);
        self.history.arrive(&flows);
        let mut groups = BTreeMap::new();
        for mut flow in flows {
            flow.state.forget(&scope.precisions);
            let key = self.key_among(&scope, &flow, |key| groups.contains_key(key), groups.len());
            groups.entry(key).or_insert_with(Vec::new).push(flow);
        }
        let joined: Vec<_> =
            groups.into_values().filter_map(|group| self.join_all(&scope, group)).collect();
        let states = joined.iter().map(|flow| &flow.state);
        self.history.record_step(joint, FixpointOperation::Partition, None, states);
        joined
    }

    /// A flow's class, at a location that already has `count` classes, of which `exists` holds.
    pub(super) fn key_among(
        &self,
        scope: &Scope,
        flow: &Flow,
        exists: impl Fn(&Key) -> bool,
        count: usize,
    ) -> Key {
        let (state, terms, layout) = (&flow.state, &self.machine.terms, &self.machine.layout);
        terms.budget.consume_steps(4 + scope.precisions.len() as u64 / 4).ok();
        let bases = scope.pointers.iter().map(|&slot| {
            let base = terms.base_and_offset(state[slot]).0;
            if base == Term::NULL || layout.object_at(terms, base).is_some() {
                base
            } else {
                Term::NOTHING
            }
        });
        let mut key = Key { shape: bases.collect(), ..Key::default() };
        for side in Side::BOTH {
            let locals = layout.local_numbers().map(|number| state[layout.local(side, number)]);
            key.shape.extend(locals.map(|contents| Term::from_bool(contents == Term::NOTHING)));
            key.shape.push(state[layout.overflowed(side)]);
        }
        let mut fine = key.clone();
        let flag = |&slot| terms.constant(state[slot]).and_then(|value| i8::try_from(value).ok());
        fine.flags = scope
            .flags
            .iter()
            .map(|slot| flag(slot).filter(|value| value.unsigned_abs() <= 1))
            .collect();
        if self.settings.widening == Widening::Guards {
            fine.guards.clone_from(&flow.guards);
        } else {
            fine.equal =
                scope.compared.iter().map(|slots| state[slots.old] == state[slots.new]).collect();
        }
        if count < MAX_CLASSES || exists(&fine) { fine } else { key }
    }

    pub(super) fn join_all(&mut self, scope: &Scope, flows: Vec<Flow>) -> Option<Flow> {
        flows.into_iter().reduce(|mut joined, flow| {
            let terms = &mut self.machine.terms;
            joined.state =
                joined.state.join(&flow.state, terms, &scope.precisions, Extrapolation::None);
            joined.origin = joined.origin.filter(|_| joined.origin == flow.origin);
            joined.has_iterated |= flow.has_iterated;
            joined.guards.retain(|guard| flow.guards.contains(guard));
            joined
        })
    }
}
