//! Running the inputs that engines propose, and keeping the simplest witness of each claim.

use lockstep_budget::Budget;
use lockstep_interpreter::{
    Claim, ExecutionPair, ExitKind, InputClassification, Observer, Witness,
};
use lockstep_ir::{Inputs, Location, Side};

use super::{AnalysisResults, Evidence, FalseFault, to_claim};
use crate::{Property, shrink};

impl AnalysisResults<'_> {
    /// Runs both versions and records all that the runs show. An input outside its shapes is
    /// [`InputClassification::Dropped`].
    pub fn try_input(&mut self, inputs: &Inputs, budget: &Budget<'_>) -> InputClassification {
        self.try_runs(inputs, budget).classification()
    }

    /// Like [`try_input`](Self::try_input), and returns the runs.
    pub fn try_runs(&mut self, inputs: &Inputs, budget: &Budget<'_>) -> Box<ExecutionPair> {
        let start = budget.spent();
        let replay = self.runner.replay(std::slice::from_ref(inputs), budget);
        self.record(replay, budget.spent() - start)
    }

    /// Like [`try_input`](Self::try_input), for an engine that observes the runs and learns from
    /// them.
    pub fn try_observed(
        &mut self,
        inputs: &Inputs,
        observer: &mut dyn Observer,
        budget: &Budget<'_>,
    ) -> Box<ExecutionPair> {
        let start = budget.spent();
        let replay = self.runner.replay_observed(inputs, observer, budget);
        self.record(replay, budget.spent() - start)
    }

    /// Like [`try_input`](Self::try_input), when the engine has **proved** that `side` never ends
    /// and never overflows on this input. A short run that shows otherwise overrules it.
    pub fn try_divergence(
        &mut self,
        inputs: &Inputs,
        side: Side,
        loop_location: Location,
        budget: &Budget<'_>,
    ) -> InputClassification {
        let start = budget.spent();
        let replay = self.runner.replay_divergence(inputs, side, loop_location, budget);
        self.record(replay, budget.spent() - start).classification()
    }

    /// Like [`try_divergence`](Self::try_divergence), when the engine has **proved** that `side`
    /// overflows on this input and has no other end. The `locations` are its loop and its counter's
    /// step.
    /// Says whether that is now a witness of the `overflow` property.
    pub fn try_hang(
        &mut self,
        inputs: &Inputs,
        side: Side,
        locations: [Location; 2],
        budget: &Budget<'_>,
    ) -> bool {
        let start = budget.spent();
        let replay = self.runner.replay_hang(inputs, side, locations, budget);
        self.record(replay, budget.spent() - start).claim == Some(Claim::Overflow)
    }

    /// Runs consecutive calls, over which the globals that start from their initialiser carry over.
    /// If only the last is different, that answers the `state` property, unless it is different by
    /// itself too.
    pub fn try_calls(&mut self, calls: &[Inputs], budget: &Budget<'_>) -> InputClassification {
        let start = budget.spent();
        let replay = self.runner.replay(calls, budget);
        let steps = budget.spent() - start;
        match (replay, calls) {
            (replay, [_]) => self.record(replay, steps).classification(),
            (Err(execution_pair), _) => execution_pair.classification(),
            (Ok(witness), _) => match self.try_input(witness.inputs(), budget) {
                InputClassification::Different => InputClassification::Different,
                _ if budget.check().is_err() => InputClassification::Inconclusive,
                _ => self.record(Ok(witness), steps).classification(),
            },
        }
    }

    /// Makes the witnesses simpler, for as long as replays confirm them and the budget lasts.
    pub fn simplify(&mut self, budget: &Budget<'_>) {
        // The verdict's witness comes last, since shrinking the others may turn one up.
        for claim in [Claim::Trace, Claim::Undefined].into_iter().chain(Property::ALL.map(to_claim))
        {
            self.shrink(
                claim,
                &budget.slice(budget.remaining() / if claim == Claim::Trace { 2 } else { 6 }),
            );
        }
        self.shrink(Claim::Outcome, budget);
    }

    fn record(
        &mut self,
        replay: Result<Witness, Box<ExecutionPair>>,
        steps: u64,
    ) -> Box<ExecutionPair> {
        let execution_pair = replay.map(|witness| self.record_if_simpler(witness, steps));
        let execution_pair = execution_pair.unwrap_or_else(|execution_pair| execution_pair);
        self.has_finishing_input |= (execution_pair.finishes() || execution_pair.traces_for_ever)
            && execution_pair.claim != Some(Claim::State)
            && !execution_pair.is_linked;
        if execution_pair.is_linked && !execution_pair.overlaps && execution_pair.claim.is_some() {
            self.false_fault = Some(FalseFault::LinkedInput);
        }
        for side in Side::BOTH {
            let run = &execution_pair.runs[side];
            if run.exit_kind == ExitKind::READS_PADDING {
                self.false_fault = Some(FalseFault::PaddingRead);
            } else if run.copies_uninitialised {
                self.false_fault = Some(FalseFault::UninitialisedCopy);
            }
        }
        execution_pair
    }

    fn record_if_simpler(&mut self, witness: Witness, steps: u64) -> Box<ExecutionPair> {
        let complexity = self.scale.weigh(&witness);
        let earlier = self.witnesses.get(&witness.claim());
        if earlier.is_none_or(|earlier| {
            (overflows_end(&witness), complexity)
                < (overflows_end(&earlier.witness), earlier.complexity)
        }) {
            let engine = earlier.map_or(self.engine, |earlier| earlier.engine);
            let evidence = Evidence { witness: witness.clone(), complexity, engine, steps };
            self.witnesses.insert(witness.claim(), evidence);
        }
        witness.into_execution_pair()
    }

    fn shrink(&mut self, claim: Claim, budget: &Budget<'_>) {
        let Some(Evidence { witness, steps, .. }) = self.witnesses.get(&claim) else { return };
        let (calls, steps_each) = (witness.calls().to_vec(), 4 * steps + 1000);
        let initial = self.scale.initial.clone();
        shrink::shrink(self.runner.pair(), &initial, calls, budget, &mut |candidate| {
            let before = self.witnesses[&claim].complexity;
            if self.scale.may_be_simpler(candidate, before) {
                self.try_calls(candidate, &budget.slice(steps_each));
            }
            self.witnesses[&claim].complexity < before
        });
    }
}

/// Whether every run that overflows ends. One that hangs is worse news, however simple the other.
fn overflows_end(witness: &Witness) -> bool {
    let runs = &witness.execution_pair().runs;
    !Side::BOTH
        .into_iter()
        .any(|side| runs[side].overflow.is_some() && runs[side].exit_kind == ExitKind::Diverges)
}
