//! Trying the strategies for one claim in turn, and again with more steps if they ran out.

use lockstep_budget::{Budget, Exhausted};
use lockstep_certificate::{Certificate, Checked, Claim, Failure, check};
use lockstep_ir::{Change, Exit, Pair, Side};
use lockstep_report::Verdict;
use lockstep_results::AnalysisResults;

use crate::explanation::ProofExplanation;
use crate::inputs::{LongRun, solve_witness_queries};
use crate::prover::Prover;
use crate::script;
use crate::session::Session;
use crate::strategy::{Choices, Strategy};

/// The search for a certificate of one claim.
pub(crate) struct Search<'p> {
    pair: &'p Pair,
    claim: Claim,
    /// The strategies that have not failed for good, each with how often it has timed out.
    strategies: Vec<(Strategy, u32)>,
    choices: Choices,
    /// One for each set of borrowed callees that an attempt has used.
    sessions: Vec<Session<'p>>,
    /// Whether it may rest on what other engines have proved of callees.
    borrows: bool,
    /// Why the checker cannot take this pair, if it cannot.
    rejection: Option<String>,
    /// Inputs that failed attempts have pointed at, on which one version was not seen to end.
    pub(crate) long_runs: Vec<LongRun>,
}

/// A certificate that the checker has accepted.
pub(crate) struct Proved {
    pub(crate) certificate: Certificate,
    pub(crate) checked: Checked,
    pub(crate) explanation: ProofExplanation,
    /// What checking it cost.
    pub(crate) steps: u64,
}

impl Proved {
    pub(crate) fn check(
        pair: &Pair,
        certificate: Certificate,
        budget: &Budget,
    ) -> Result<Self, Failure> {
        let (mut explanation, start) = (ProofExplanation::default(), budget.spent());
        let checked = check(
            pair,
            &certificate,
            &mut |derivation, step, depth| explanation.describe_step(derivation, step, depth),
            budget,
        )?;
        Ok(Self { certificate, checked, explanation, steps: budget.spent() - start })
    }

    /// Records it as the proof of equal outcomes.
    pub(crate) fn present(&self, writes_script: bool, results: &mut AnalysisResults<'_>) {
        let mut proof = self.explanation.proof(results.runner().pair(), &self.certificate);
        proof.obligations = self.checked.obligations.len() as u32;
        proof.smtlib = writes_script.then(|| script::write(&proof, self));
        // A script that leans on another engine is no proof on its own, so `certify` must try again.
        results.proof = (!writes_script || self.certificate.borrowed.is_empty()).then_some(proof);
        results.invariants.clone_from(&self.explanation.points);
    }
}

impl<'p> Search<'p> {
    pub(crate) fn new(pair: &'p Pair, claim: Claim) -> Self {
        let strategies =
            Strategy::all_for(&claim).into_iter().map(|strategy| (strategy, 0)).collect();
        let borrows = claim == Claim::Outcome;
        Self {
            pair,
            claim,
            strategies,
            choices: Choices::default(),
            sessions: Vec::new(),
            borrows,
            rejection: None,
            long_runs: Vec::new(),
        }
    }

    /// The search for a proof of equal outcomes that rests on no other engine.
    pub(crate) fn self_contained(pair: &'p Pair) -> Self {
        Self { borrows: false, ..Self::new(pair, Claim::Outcome) }
    }

    /// Makes attempts until one succeeds or `budget` is spent. A strategy's steps double each time that
    /// it times out, and the one that has done so least often is next, so none starves another.
    pub(crate) fn advance(
        &mut self,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Option<Proved> {
        while results.witness().is_none() {
            budget.check().ok()?;
            let applicable = self
                .strategies
                .iter()
                .enumerate()
                .filter(|(_, (strategy, _))| strategy.is_applicable(self.choices));
            let (position, &(strategy, timeout_count)) =
                applicable.min_by_key(|(_, (strategy, timeout_count))| {
                    let delay = u32::from(strategy.is_unlikely(self.choices));
                    (timeout_count + delay, strategy.get_rank(self.choices))
                })?;
            let steps =
                strategy.get_initial_steps().saturating_mul(2u64.saturating_pow(timeout_count));
            let available_steps = budget.remaining();
            match self.attempt(strategy, results, steps, budget) {
                Ok(proved) => return Some(proved),
                // The budget has cut it short. One that stops earlier has met a query that is known to time out.
                Err(Failure::Exhausted(_))
                    if available_steps < steps && budget.remaining() < available_steps / 2 =>
                {
                    return None;
                }
                Err(Failure::Exhausted(_)) => {
                    self.strategies[position].1 += 1;
                    continue;
                }
                Err(Failure::Rejected(reason)) => self.rejection = Some(reason),
                Err(Failure::Unproved(_)) => {}
            }
            self.strategies.remove(position);
        }
        None
    }

    /// Whether more steps would not help.
    pub(crate) fn is_over(&self) -> bool {
        !self.strategies.iter().any(|(strategy, _)| strategy.is_applicable(self.choices))
    }

    /// Why there is no certificate, as a clause.
    pub(crate) fn reason(&self) -> String {
        self.rejection.clone().unwrap_or_else(|| {
            let what = if self.choices.has_invariant {
                "no invariant was found that shows"
            } else {
                "induction does not show"
            };
            format!("{what} that the outcomes are the same")
        })
    }

    /// Searches for a certificate within `max_steps`. Checking it may take the rest of `budget`.
    fn attempt(
        &mut self,
        strategy: Strategy,
        results: &mut AnalysisResults<'_>,
        max_steps: u64,
        budget: &Budget,
    ) -> Result<Proved, Failure> {
        let (pair, hints) = (self.pair, results.loop_hints.clone());
        // A callee that is looked into tells more than that it is the same, so later strategies look.
        let borrowed = if self.borrows && strategy.is_default() {
            proved_callees(results)
        } else {
            Vec::new()
        };
        let index = self.sessions.iter().take_while(|session| session.borrowed != borrowed).count();
        if index == self.sessions.len() {
            self.sessions.push(Session::new(pair, self.claim.clone(), borrowed.clone(), budget)?);
        }
        let Session { derivation, runs, simulator, queries, witness_queries, start, .. } =
            &mut self.sessions[index];
        derivation.restart(*start);
        let proving = budget.slice(max_steps.min(budget.remaining() - budget.remaining() / 6));
        let mut prover = Prover::new(derivation, simulator, queries, strategy, &hints, &proving);
        let steps = prover.prove(runs);
        self.choices.absorb(prover.choices);
        self.choices.has_equivalent_functions |= !borrowed.is_empty();
        match steps {
            Ok(steps) => Proved::check(
                pair,
                Certificate { claim: self.claim.clone(), borrowed, steps },
                budget,
            ),
            Err(failure) => {
                let needs_witness = match self.claim {
                    Claim::Outcome => !results.is_proved(),
                    Claim::Termination | Claim::Overflow => true,
                    Claim::Run(..) => false,
                };
                // A query without its quantified facts has models that no run matches.
                if needs_witness && !strategy.uses_closed_forms {
                    prover.witness_queries.retain(|query| !witness_queries.contains(query));
                    solve_witness_queries(&mut prover, runs, results, &mut self.long_runs, budget)?;
                    witness_queries.append(&mut prover.witness_queries);
                }
                Err(if prover.query_timed_out { Exhausted::Steps.into() } else { failure })
            }
        }
    }
}

/// The changed callees that some engine has proved equivalent on their own. An entry that returns no
/// result faults, and `main` may exit for it, so a verdict on those says less of a call.
fn proved_callees(results: &AnalysisResults<'_>) -> Vec<usize> {
    let pair = results.runner().pair();
    let is_proved = |&position: &usize| {
        let matched = &pair.functions[position];
        let is_ordinary_callee = |side: Side| {
            matched.ids[side].filter(|&id| id != pair.entry[side]).is_some_and(|id| {
                let function = &pair.programs[side].functions[id];
                let omits_result =
                    function.blocks.values().any(|block| block.exit == Exit::Return(None));
                function.name != "main" && !(omits_result && function.result.is_some())
            })
        };
        results.functions[position].verdict == Verdict::Equivalent
            && matched.change != Change::Unchanged
            && Side::BOTH.into_iter().all(is_ordinary_callee)
    };
    (0..pair.functions.len()).filter(is_proved).collect()
}
