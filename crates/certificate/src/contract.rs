//! The rule for recursion: a contract that some calls meet together, as in Godlin and Strichman's
//! regression verification, but for any relation and any number of unfoldings.
//!
//! It is proved of calls with unknown arguments, which stand for any that the runs really make.
//! Without a ranking, one of them is taken to finish and the induction is on the length of its run:
//! so the hypothesis is only for calls that are each made within their member. With a ranking, the
//! induction is on that.

use lockstep_budget::Budget;
use lockstep_solver::Term;

use crate::{CallId, Contract, Derivation, Failure, Frame, Mark, View, require};

/// A contract's calls, and their like with unknown arguments.
#[derive(Clone)]
pub struct OpenContract {
    /// That the run makes all the calls, and that no earlier step has explained one of them.
    pub guard: Term,
    /// The calls with unknown arguments.
    pub generic: Vec<CallId>,
    members: Vec<CallId>,
    mark: Mark,
}

impl Derivation<'_> {
    /// Starts the proof of a contract. All that is learned from here on is forgotten at its end.
    pub fn open_contract(
        &mut self,
        members: &[CallId],
        budget: &Budget,
    ) -> Result<OpenContract, Failure> {
        let (guard, mark) = (self.guard(members.iter().copied())?, self.mark());
        self.open_contract_count += 1;
        self.learn(Term::TRUE, guard);
        let generic = members.iter().map(|&id| {
            let procedure = self.calls[id].procedure;
            let ports = self.symbolic.procedures[procedure].inputs.clone();
            let arguments = ports.iter().map(|port| self.variable(port)).collect();
            self.open(procedure, arguments, Term::TRUE, None, budget)
        });
        Ok(OpenContract {
            guard,
            generic: generic.collect::<Result<_, _>>()?,
            members: members.to_vec(),
            mark,
        })
    }

    /// The frame in which some calls take the place of a contract's members.
    pub fn frame_of(&self, open: &OpenContract, calls: &[CallId]) -> Frame {
        let view = |(&member, &call): (&CallId, &CallId)| {
            let (start, call) = (self.calls[member].arguments.clone(), self.calls[call].clone());
            let overflows = call.outcome.events.overflows;
            View {
                procedure: call.procedure,
                start,
                now: call.arguments,
                overflows,
                outcome: Some(call.outcome),
                iterations: None,
                histories: Vec::new(),
                earlier_node_count: 0,
            }
        };
        open.members.iter().zip(calls).map(view).collect()
    }

    /// Takes the unknown arguments to be as the contract requires.
    pub fn assume_requirement(
        &mut self,
        open: &OpenContract,
        contract: &Contract,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let required =
            self.facts(&self.frame_of(open, &open.generic), &contract.requires, budget)?;
        let vacuous = self.is_vacuous(contract, &open.generic);
        let is_bound = self.terms().not(vacuous);
        self.learn(Term::TRUE, required);
        self.learn(Term::TRUE, is_bound);
        Ok(())
    }

    /// Whether each of some calls is made within the contract's member at its position, and is of
    /// the same procedure.
    pub fn is_within(&self, open: &OpenContract, calls: &[CallId]) -> bool {
        let is_within = |(&call, &member): (&CallId, &CallId)| {
            self.call(call).is_ok_and(|inner| inner.procedure == self.calls[member].procedure)
                && std::iter::successors(self.calls[call].parent, |&ancestor| {
                    self.calls[ancestor].parent
                })
                .any(|ancestor| ancestor == member)
        };
        calls.len() == open.generic.len() && calls.iter().zip(&open.generic).all(is_within)
    }

    /// Learns the induction hypothesis for some calls.
    pub fn recall(
        &mut self,
        open: &OpenContract,
        contract: &Contract,
        calls: &[CallId],
        budget: &Budget,
    ) -> Result<(), Failure> {
        require(self.is_within(open, calls), "a hypothesis is used for a call that is no smaller")?;
        let mut conditions: Vec<_> = calls.iter().map(|&id| self.calls[id].reached).collect();
        if !contract.ranking.is_empty() {
            let frames = [self.frame_of(open, &open.generic), self.frame_of(open, calls)];
            conditions.push(self.decreases(frames.each_ref(), &contract.ranking, budget)?);
        }
        let guard = self.terms().all(conditions);
        self.apply_contract(open, contract, calls, guard, budget)
    }

    /// That some calls all finish, and that their outcomes are as the contract ensures.
    pub fn is_fulfilled(
        &mut self,
        open: &OpenContract,
        contract: &Contract,
        calls: &[CallId],
        budget: &Budget,
    ) -> Result<Term, Failure> {
        let ensured = self.facts(&self.frame_of(open, calls), &contract.ensures, budget)?;
        let events = calls.iter().map(|&id| self.calls[id].outcome.events);
        let terms = &mut self.symbolic.theory.terms;
        let unfinished = terms.any(events.flat_map(|event| [event.diverges, event.unsupported]));
        let finished = terms.not(unfinished);
        Ok(terms.and(finished, ensured))
    }

    /// Learns that the members meet the contract, which must have been proved.
    pub fn close_contract(
        &mut self,
        open: &OpenContract,
        contract: &Contract,
        budget: &Budget,
    ) -> Result<(), Failure> {
        self.roll_back(open.mark);
        self.apply_contract(open, contract, &open.members, open.guard, budget)
    }

    /// Learns the contract of some calls where `guard` holds.
    fn apply_contract(
        &mut self,
        open: &OpenContract,
        contract: &Contract,
        calls: &[CallId],
        guard: Term,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let required = self.facts(&self.frame_of(open, calls), &contract.requires, budget)?;
        let ways =
            [self.is_vacuous(contract, calls), self.is_fulfilled(open, contract, calls, budget)?];
        let (applies, holds) = (self.terms().and(guard, required), self.terms().any(ways));
        self.learn(applies, holds);
        self.splits.extend((applies != Term::TRUE).then_some(applies));
        self.explained.extend(calls.iter().map(|&id| (id, applies)));
        Ok(())
    }

    /// That the contract says nothing of some calls, as it has no ranking and they all diverge.
    fn is_vacuous(&mut self, contract: &Contract, calls: &[CallId]) -> Term {
        let diverge = calls.iter().map(|&id| self.calls[id].outcome.events.diverges);
        let diverge = self.symbolic.theory.terms.all(diverge);
        if contract.ranking.is_empty() { diverge } else { Term::FALSE }
    }
}
