//! One attempt at a certificate: choosing which open call to explain next, and with which others.
//!
//! The prover takes its steps in a derivation of its own, and goes back when one does not serve.

use std::collections::BTreeSet;

use lockstep_budget::{Budget, Exhausted};
use lockstep_certificate::{
    CallId, Claim, Derivation, Failure, ObligationKind, Runs, Solved, Step,
};
use lockstep_ir::Side;
use lockstep_results::hints::LoopHint;
use lockstep_solver::Term;
use lockstep_symbolic::Code;

use crate::contracts::Hypothesis;
use crate::session::QueryCache;
use crate::simulation::{Simulator, Valuation};
use crate::strategy::{Choices, Strategy};
use crate::transition::MAX_UNFOLDED_ITERATIONS;

/// The least that one query to the solver may cost. Beyond that it gets a part of the attempt.
const MIN_QUERY_STEPS: u64 = 100_000;
/// A loop that is never seen to reach its head more often than this may be unrolled.
const MAX_SHORT_LOOP_ITERATIONS: usize = 9;
/// Nodes and contracts lie no deeper within each other than this.
const MAX_NESTING_DEPTH: usize = 6;

/// The state of an attempt.
pub(crate) struct Prover<'a, 'p> {
    pub(crate) derivation: &'a mut Derivation<'p>,
    pub(crate) strategy: Strategy,
    /// What the correlating domain has found.
    pub(crate) hints: &'a [LoopHint],
    pub(crate) budget: &'a Budget<'a>,
    pub(crate) simulator: &'a mut Simulator,
    queries: &'a mut QueryCache,
    /// The contracts that are being proved, outermost first.
    pub(crate) hypotheses: Vec<Hypothesis>,
    /// Queries whose models may be inputs on which the versions differ.
    pub(crate) witness_queries: Vec<Vec<Term>>,
    /// The choices that have come up, which another strategy might make otherwise.
    pub(crate) choices: Choices,
    /// Whether a query was given up for lack of steps.
    pub(crate) query_timed_out: bool,
    /// The most iterations that a node's stride may leave over.
    pub(crate) leftover: usize,
    nesting: usize,
    query_steps: u64,
}

impl<'a, 'p> Prover<'a, 'p> {
    pub(crate) fn new(
        derivation: &'a mut Derivation<'p>,
        simulator: &'a mut Simulator,
        queries: &'a mut QueryCache,
        strategy: Strategy,
        hints: &'a [LoopHint],
        budget: &'a Budget<'a>,
    ) -> Self {
        Self {
            derivation,
            strategy,
            hints,
            budget,
            simulator,
            queries,
            hypotheses: Vec::new(),
            witness_queries: Vec::new(),
            choices: Choices::default(),
            query_timed_out: false,
            leftover: 1,
            nesting: 0,
            query_steps: MIN_QUERY_STEPS.max(budget.remaining() / 2),
        }
    }

    /// Steps from which the derivation's claim follows.
    pub(crate) fn prove(&mut self, runs: &Runs) -> Result<Vec<Step>, Failure> {
        let calls: Vec<_> = self.derivation.calls.ids().collect();
        let loop_counts = Side::BOTH.map(|side| {
            calls.iter().filter(|&&id| self.is_loop(id) && self.side(id) == side).count()
        });
        self.choices.has_loop |= loop_counts != [0, 0];
        self.choices.has_spare_loop |= loop_counts[0] != loop_counts[1];
        let steps =
            self.explain(calls, &mut Valuation::several(self.strategy.valuation_count()))?;
        match self.queries.solve(self.derivation, &[runs.violation], self.budget)? {
            Solved::Never(_) => Ok(steps),
            Solved::TooHard | Solved::Model(_) => {
                self.witness_queries.push(self.derivation.build_query(&[runs.violation]));
                if self.derivation.claim == Claim::Overflow {
                    self.add_overflow_query(runs);
                }
                Err(Failure::Unproved(ObligationKind::Conclusion))
            }
        }
    }

    /// Remembers to ask for inputs on which one version overflows outside all loops and recursions,
    /// as a formula may where the loop that it replaces does not.
    fn add_overflow_query(&mut self, runs: &Runs) {
        let within: Vec<_> =
            self.derivation.calls.values().map(|call| call.outcome.events.overflows).collect();
        let (terms, events) = (self.derivation.terms(), runs.observations.agreement.events);
        let ruled_out = [terms.any(within), terms.eq(events.old.overflows, events.new.overflows)];
        let conditions = ruled_out.map(|term| terms.not(term));
        self.witness_queries.push(self.derivation.build_query(&conditions));
    }

    /// Queries the solver, which gets only part of the steps.
    pub(crate) fn solve(&mut self, conditions: &[Term]) -> Result<Solved, Exhausted> {
        let budget = self.budget.slice(self.query_steps);
        self.queries.solve(self.derivation, conditions, &budget).or_else(|_| {
            self.query_timed_out = true;
            self.budget.check().map(|()| Solved::TooHard)
        })
    }

    /// Steps that explain some calls, and whatever those steps leave open.
    pub(crate) fn explain(
        &mut self,
        calls: Vec<CallId>,
        valuations: &mut Vec<Valuation>,
    ) -> Result<Vec<Step>, Failure> {
        if self.nesting >= MAX_NESTING_DEPTH {
            return Ok(Vec::new());
        }
        self.nesting += 1;
        let steps = self.explain_in_order(calls, valuations);
        self.nesting -= 1;
        steps
    }

    fn explain_in_order(
        &mut self,
        mut pending: Vec<CallId>,
        valuations: &mut Vec<Valuation>,
    ) -> Result<Vec<Step>, Failure> {
        let (mut steps, mut promoted) = (Vec::new(), BTreeSet::new());
        for _ in 0..32 + 12 * pending.len() {
            pending.retain(|&id| !self.is_shared(id));
            let Some(&lead) = pending.first() else { break };
            if !self.can_happen(&[lead], valuations)? {
                pending.remove(0);
            } else if let Some(within) = self.unroll(lead, valuations, &mut steps)? {
                pending.splice(..1, within);
            } else if self.is_under_induction(lead) {
                steps.extend(self.recall_among(lead, &mut pending)?);
            } else {
                let group = self.group(lead, &pending, valuations)?;
                // What a member starts from may be known only once an earlier call is explained.
                let earlier = (0..pending.len()).find(|&at| {
                    let is_later = |id: &CallId| {
                        group.contains(id) && self.side(*id) == self.side(pending[at])
                    };
                    !group.contains(&pending[at])
                        && pending[at..].iter().any(is_later)
                        && promoted.insert(pending[at])
                });
                match earlier {
                    Some(at) => pending[..=at].rotate_right(1),
                    None if group.iter().all(|&id| self.is_loop(id)) => {
                        self.align_loops(&group, &mut pending, valuations, &mut steps)?;
                    }
                    None if self.strategy.uses_closed_forms || self.strategy.uses_predicates => {
                        return Err(Failure::Unproved(ObligationKind::Contract));
                    }
                    None if let Some(caller) = self.find_indirect_recursion(&group)? => {
                        let mark = self.derivation.mark();
                        self.derivation.unfold(caller, self.budget)?;
                        steps.push(Step::Unfold(caller));
                        let at = pending.iter().take_while(|&&id| id != caller).count();
                        pending.splice(at..=at, self.derivation.calls_since(mark));
                    }
                    None => steps.push(self.relate(&group, valuations)?),
                }
            }
        }
        Ok(steps)
    }

    /// The one of two recursions that calls itself only within a loop, if the other does so outside
    /// any. It is that loop which then takes the other's steps.
    fn find_indirect_recursion(&mut self, group: &[CallId]) -> Result<Option<CallId>, Exhausted> {
        let mut indirect = Vec::new();
        for &id in group {
            let procedure = self.derivation.calls[id].procedure;
            let body = self.derivation.body(procedure, self.budget)?;
            let get_code = |id| self.derivation.symbolic.procedures[id].code();
            let own_code = get_code(procedure);
            let mut callees = body.sites.iter().map(|site| get_code(site.procedure));
            let has_own_loop = callees.clone().any(|code| code.function() == own_code.function());
            indirect.extend((has_own_loop && callees.all(|code| code != own_code)).then_some(id));
        }
        let is_pair = group.len() == 2 && !group.iter().any(|&id| self.is_loop(id));
        Ok(indirect.first().copied().filter(|_| is_pair && indirect.len() == 1))
    }

    /// Whether `inner` is a loop of the function that `call` calls.
    pub(crate) fn is_loop_of(&self, inner: CallId, call: CallId) -> bool {
        let Derivation { calls, symbolic, .. } = &self.derivation;
        let [inner_code, code] =
            [inner, call].map(|id| symbolic.procedures[calls[id].procedure].code());
        self.is_loop(inner)
            && self.side(inner) == self.side(call)
            && code == Code::Function(inner_code.function())
    }

    /// Whether some calls can all be made and be unexplained. If no valuation shows it, one is added.
    /// A strategy that uses no runs takes them to be, unless that is false by simplification.
    pub(crate) fn can_happen(
        &mut self,
        calls: &[CallId],
        valuations: &mut Vec<Valuation>,
    ) -> Result<bool, Exhausted> {
        let mut roots: Vec<_> = calls.iter().map(|&id| self.derivation.unexplained(id)).collect();
        let together = self.derivation.terms().all(roots.clone());
        if together == Term::FALSE || !self.strategy.uses_runs() {
            return Ok(together != Term::FALSE);
        }
        for valuation in valuations.iter_mut() {
            if self.values(valuation, &[together])? == Some(vec![Term::TRUE]) {
                return Ok(true);
            }
        }
        let model = match self.solve(&[together])? {
            Solved::Never(_) => return Ok(false),
            Solved::TooHard => return Ok(true),
            Solved::Model(model) => model,
        };
        roots.extend(calls.iter().flat_map(|&id| &self.derivation.calls[id].arguments));
        valuations.push(Valuation::from_model(self.derivation, &model, &roots));
        Ok(true)
    }

    /// Unfolds a call until nothing is left of it, if a few times do that. Gives the other calls
    /// that this meets.
    fn unroll(
        &mut self,
        id: CallId,
        valuations: &mut [Valuation],
        steps: &mut Vec<Step>,
    ) -> Result<Option<Vec<CallId>>, Failure> {
        let procedure = self.derivation.calls[id].procedure;
        let is_ghost = self.strategy.uses_ghost_calls && !self.is_loop(id);
        let Some(depth) = self.depth_to_try(id, valuations)? else { return Ok(None) };
        let (mark, mut valuations) = (self.derivation.mark(), valuations.to_vec());
        let (mut frontier, mut unfolded, mut within) = (vec![id], Vec::new(), Vec::new());
        for _ in 0..depth {
            for call in std::mem::take(&mut frontier) {
                let before = self.derivation.mark();
                self.derivation.unfold(call, self.budget)?;
                unfolded.push(Step::Unfold(call));
                for met in self.derivation.calls_since(before) {
                    if self.derivation.calls[met].procedure != procedure {
                        within.push(met);
                    } else if !is_ghost
                        && (self.derivation.calls[met].reached
                            == self.derivation.calls[call].reached
                            || self.can_happen(&[met], &mut valuations)?)
                    {
                        frontier.push(met);
                    }
                }
            }
            if frontier.is_empty() {
                steps.extend(unfolded);
                return Ok(Some(within));
            }
        }
        self.derivation.roll_back(mark);
        Ok(None)
    }

    /// How often a call is worth unfolding, unless a run shows it to go on for long.
    fn depth_to_try(
        &mut self,
        id: CallId,
        valuations: &mut [Valuation],
    ) -> Result<Option<usize>, Exhausted> {
        if !self.is_loop(id) {
            return Ok(Some(2));
        }
        self.choices.has_loop = true;
        if self.strategy.uses_closed_forms {
            // An outermost loop may have a counterpart, and is cheaper to pair than to unroll.
            let is_short = (self.strategy.is_one_sided || self.nesting > 1)
                && self.unfold_short_loop(&self.derivation.calls[id].clone()).is_some();
            return Ok(is_short.then_some(MAX_UNFOLDED_ITERATIONS as usize + 1));
        }
        let mut lengths = Vec::new();
        for valuation in valuations {
            lengths.extend(
                self.trace_loop(valuation, id)?.map(|run| run.ends.then_some(run.states.len())),
            );
        }
        // A loop over digits or bits is short on small inputs, and one with a fixed count is the same on all.
        let is_short = lengths
            .iter()
            .all(|length| length.is_some_and(|count| count <= MAX_SHORT_LOOP_ITERATIONS));
        let is_fixed = lengths.iter().all(|length| *length == lengths[0]);
        self.choices.has_short_loop |= is_short || is_fixed;
        Ok(match self.strategy.unroll_bound {
            0 if is_short => {
                Some(lengths.into_iter().flatten().fold(self.leftover, usize::max) + 1)
            }
            bound @ 1.. if is_short || is_fixed => Some(bound),
            _ => None,
        })
    }

    /// Whether a call is left as it is, because the other version calls its equivalent function.
    fn is_shared(&mut self, id: CallId) -> bool {
        let derivation = &self.derivation;
        let Some(equivalent) = derivation.get_equivalent_function(derivation.calls[id].procedure)
        else {
            return false;
        };
        let is_called = derivation.calls.values().any(|call| {
            let procedure = &derivation.symbolic.procedures[call.procedure];
            procedure.side() != self.side(id) && procedure.code() == Code::Function(equivalent)
        });
        self.choices.has_equivalent_functions |= is_called;
        is_called && !self.strategy.inlines_equivalent_functions
    }

    pub(crate) fn is_loop(&self, id: CallId) -> bool {
        let procedure = self.derivation.calls[id].procedure;
        matches!(self.derivation.symbolic.procedures[procedure].code(), Code::Loop(..))
    }

    pub(crate) fn side(&self, id: CallId) -> Side {
        self.derivation.symbolic.procedures[self.derivation.calls[id].procedure].side()
    }
}
