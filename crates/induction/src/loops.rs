//! Finding a node of the product graph: the largest set of candidates that its edge preserves.
//!
//! This is Flanagan and Leino's Houdini, except that a counterexample weakens a candidate where it can.

use std::collections::BTreeSet;

use lockstep_certificate::{
    CallId, Claim, Fact, Failure, Frame, Node, ObligationKind, OpenNode, Quantity, Step,
    Substitution,
};
use lockstep_solver::Term;

use crate::candidates::{Candidates, State};
use crate::closed_forms::MemberLoop;
use crate::powers::generate_power_invariants;
use crate::prover::Prover;
use crate::ranking::Edge;
use crate::simulation::Valuation;
use crate::templates::{InvariantTemplates, Kind};

const MAX_WITNESS_QUERY_COUNT: usize = 6;

/// What the runs show at a node.
#[derive(Default)]
pub(crate) struct Visits {
    /// Each valuation at each of its visits.
    pub(crate) valuations: Vec<Valuation>,
    /// The states before and after the edge.
    pub(crate) transitions: Vec<[State; 2]>,
    states: BTreeSet<State>,
}

impl Prover<'_, '_> {
    /// Explains some loops by a node, and puts what is left of them among the pending calls.
    pub(crate) fn align_loops(
        &mut self,
        group: &[CallId],
        pending: &mut Vec<CallId>,
        valuations: &mut Vec<Valuation>,
        steps: &mut Vec<Step>,
    ) -> Result<(), Failure> {
        let (alignment, mut members) = (self.choose_alignment(group, valuations)?, Vec::new());
        for (position, &id) in group.iter().enumerate() {
            let (at, mut id) = (pending.iter().position(|&other| other == id), id);
            for _ in 0..alignment.peels[position.min(1)] {
                let mark = self.derivation.mark();
                steps.push(Step::Unfold(id));
                let Some(rest) = self.derivation.unfold(id, self.budget)? else { return Ok(()) };
                let within =
                    self.derivation.calls_since(mark).into_iter().filter(|&call| call != rest);
                steps.extend(self.explain(within.collect(), valuations)?);
                id = rest;
            }
            at.into_iter().for_each(|at| pending[at] = id);
            members.push((id, alignment.strides[position.min(1)] as u32));
        }
        self.leftover = self.leftover.max(alignment.strides[0]).max(alignment.strides[1]);
        let (node, rests) = self.node(members, valuations)?;
        for rest in rests {
            let at =
                pending.iter().position(|&call| Some(call) == self.derivation.calls[rest].parent);
            pending.insert(at.map_or(0, |at| at + 1), rest);
        }
        steps.push(Step::Node(node));
        Ok(())
    }

    fn node(
        &mut self,
        members: Vec<(CallId, u32)>,
        valuations: &mut Vec<Valuation>,
    ) -> Result<(Node, Vec<CallId>), Failure> {
        self.choices.has_invariant = true;
        let calls: Vec<_> = members.iter().map(|member| member.0).collect();
        self.can_happen(&calls, valuations)?;
        let mut runs = Vec::new();
        for valuation in valuations.iter_mut() {
            let each = calls.iter().map(|&id| self.trace_loop(valuation, id));
            runs.push(each.collect::<Result<Option<Vec<_>>, _>>()?);
        }
        let before = self.derivation.mark();
        let open = self.derivation.open_node(&members, self.budget)?;
        let within = self.derivation.calls_since(before);
        let mut member_loops = self.build_member_loops(&members, &open.now)?;
        let mut templates = self.build_node_templates(&calls, &open.now, &member_loops)?;
        for member in (0..calls.len()).filter(|&member| open.now[member].overflows != Term::FALSE) {
            templates.add_flag(Quantity::Overflows(member));
        }

        let (columns, mut visits) = (self.columns(&templates, &open.now)?, Visits::default());
        for (valuation, runs) in
            valuations.iter_mut().zip(runs).filter_map(|(valuation, runs)| Some((valuation, runs?)))
        {
            let strides = std::iter::zip(&runs, &members)
                .map(|(run, member)| (run.states.len() - 1) / member.1 as usize);
            if self.strategy.uses_histories {
                self.record_histories(&open.now[0], &runs[0], valuation);
            }
            let (outer, mut earlier) = (valuation.clone(), None);
            for stride in 0..=strides.min().unwrap_or(0) {
                *valuation = outer.clone();
                for ((view, run), member) in open.now.iter().zip(&runs).zip(&members) {
                    valuation.set(&view.now, &run.states[stride * member.1 as usize]);
                    valuation.set(&[view.overflows], &[Term::FALSE]);
                    valuation
                        .set(view.iterations.as_slice(), &[self.derivation.terms().int(stride)]);
                }
                let Some(state) = self.state_in_valuation(&columns, valuation)? else { continue };
                visits
                    .transitions
                    .extend(earlier.replace(state.clone()).map(|earlier| [earlier, state.clone()]));
                visits.states.insert(state);
                visits.valuations.push(valuation.clone());
            }
        }
        let mut seed_facts = Vec::new();
        if templates.columns.is_empty() {
            // Without any state the candidate invariant would be false.
            visits.states.insert(State::new());
        }
        if !self.strategy.infers_only_equalities {
            split_at_first_iteration(&mut templates, &visits.transitions);
            seed_facts = self.hinted_facts(&calls, &open.now);
        }
        for member in
            member_loops.iter_mut().filter(|_| self.strategy.uses_closed_forms).collect::<Vec<_>>()
        {
            if self.strategy.uses_histories {
                seed_facts.extend(self.generate_history_relations(
                    member,
                    &open.now,
                    &visits.valuations,
                )?);
            }
            seed_facts.extend(self.generate_closed_forms(member)?);
        }
        seed_facts.extend(self.generate_ghost_call_facts(
            &calls,
            &open.now,
            &templates,
            &mut visits,
        )?);
        if self.strategy.uses_powers {
            seed_facts = generate_power_invariants(&templates, &visits.states);
            if seed_facts.is_empty() && !templates.product_moduli.is_empty() {
                return Err(Failure::Unproved(ObligationKind::Initiation));
            }
            // A congruence of a product is hard to refute, and the power says more.
            templates.steps.clear();
        }
        let mut candidates = Candidates::new(templates, visits.states, seed_facts, self.budget)?;
        let skip = visits.valuations.len() / self.strategy.valuation_count().max(1) as usize;
        let inner_valuations: Vec<_> = visits.valuations.into_iter().step_by(1 + skip).collect();

        self.establish(&mut candidates, &open.start, &[open.guard])?;
        let mark = self.derivation.mark();
        let (invariant, inner, given) = loop {
            let invariant = candidates.facts(self.budget)?;
            let holds = self.derivation.assume_invariant(&open, &invariant, self.budget)?;
            let inner = self.explain(within.clone(), &mut inner_valuations.clone())?;
            let given = [open.guard, holds, open.continues];
            if self.confirm(&mut candidates, &invariant, &open.next, &given)? {
                break (invariant, inner, given);
            }
            self.add_violation_queries(&open, &invariant, &candidates, &given)?;
            self.derivation.roll_back(mark);
        };
        let mut ranking = Vec::new();
        if self.derivation.claim != Claim::Outcome && calls.len() == 1 {
            let edge =
                Edge { given: given.to_vec(), frames: [open.now.clone(), open.next.clone()] };
            ranking = self.rank(&candidates.templates, &[edge], visits.transitions)?;
            if ranking.is_empty() && self.derivation.claim == Claim::Termination {
                self.witness_queries.push(self.derivation.build_query(&given));
                if self.strategy.is_one_sided {
                    return Err(Failure::Unproved(ObligationKind::Ranking));
                }
            }
        }
        let rests = self.derivation.close_node(&open, !ranking.is_empty(), self.budget)?;
        Ok((Node { members, invariant, ranking, inner }, rests))
    }

    /// The members as terms, if the strategy derives candidates from those.
    fn build_member_loops(
        &mut self,
        members: &[(CallId, u32)],
        frame: &Frame,
    ) -> Result<Vec<MemberLoop>, Failure> {
        if !self.strategy.uses_closed_forms && !self.strategy.uses_predicates {
            return Ok(Vec::new());
        }
        (0..members.len())
            .map(|member| self.build_member_loop(member, &frame[member], members[member].1))
            .collect()
    }

    fn build_node_templates(
        &mut self,
        calls: &[CallId],
        frame: &Frame,
        member_loops: &[MemberLoop],
    ) -> Result<InvariantTemplates, Failure> {
        if self.strategy.uses_closed_forms && calls.len() == 1 {
            return Ok(InvariantTemplates::default());
        }
        let mut templates = self.build_templates(calls, frame)?;
        self.choices.has_array |= templates.columns.iter().any(|column| column.kind == Kind::Array);
        if self.strategy.uses_predicates {
            member_loops
                .iter()
                .try_for_each(|member| self.add_predicates(&mut templates, member))?;
        }
        Ok(templates)
    }

    /// If an equality between the members has just been refuted, remembers how to ask for inputs that
    /// break it. The invariant so far ties each counter to the input, so such an input leads straight
    /// to that iteration, however late it comes.
    fn add_violation_queries(
        &mut self,
        open: &OpenNode,
        facts: &[Fact],
        candidates: &Candidates,
        given: &[Term],
    ) -> Result<(), Failure> {
        let is_broken = |fact: &&Fact| {
            let is_relation = match fact {
                Fact::Zero(sum) => {
                    sum.quantities().any(|quantity| matches!(quantity, Quantity::Now(..)))
                }
                _ => matches!(fact, Fact::SameArray(..)),
            };
            is_relation && candidates.dropped.contains(fact)
        };
        let broken: Vec<_> = facts.iter().filter(is_broken).cloned().collect();
        if broken.is_empty() || self.witness_queries.len() >= MAX_WITNESS_QUERY_COUNT {
            return Ok(());
        }
        let preserved = self.derivation.facts(&open.next, &broken, self.budget)?;
        let mut later = Substitution::default();
        open.now.iter().zip(&open.next).for_each(|(now, next)| later.extend(&now.now, &next.now));
        let repeats = later.apply(
            &mut self.derivation.symbolic.theory,
            &[open.continues],
            &|_, term| term,
            self.budget,
        )?[0];
        let [breaks, stops] = [preserved, repeats].map(|term| self.derivation.terms().not(term));
        // A later iteration may mend the difference, so best of all is one in the last.
        for more in [&[breaks, stops][..], &[breaks]] {
            self.witness_queries.push(self.derivation.build_query(&[given, more].concat()));
        }
        Ok(())
    }
}

/// Sets the first visit apart, if some number tells it by never coming back to its start. Many facts
/// hold only once an iteration has been made, such as `i ≤ n`.
fn split_at_first_iteration(templates: &mut InvariantTemplates, transitions: &[[State; 2]]) {
    let never_returns = |step: &&_| {
        transitions
            .iter()
            .all(|[_, after]| templates.value(step, after).is_some_and(|value| !value.is_zero()))
    };
    let decides = |step: &&lockstep_certificate::Polynomial| {
        step.quantities().any(|quantity| {
            matches!(quantity, Quantity::Now(..))
                && templates
                    .column(quantity)
                    .is_some_and(|column| templates.deciding.contains(&column))
        })
    };
    let mut counters = templates.steps.iter().filter(never_returns);
    if let Some(step) = counters.clone().find(decides).or(counters.next()).cloned() {
        let rest = std::mem::take(&mut templates.conditions);
        templates.add_case_split(Fact::Zero(step));
        templates.conditions.extend(rest);
    }
}
