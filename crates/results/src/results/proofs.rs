//! Recording proofs with their premises, and withdrawing those that cannot be trusted.

use lockstep_interpreter::Claim;
use lockstep_ir::{Extent, Input, Premise, Relaxation, Shape};
use lockstep_report::{self as report, Verdict};

use super::{AnalysisResults, ProofRecord, to_claim};
use crate::{Property, syntactic_checks};

impl AnalysisResults<'_> {
    /// Records a proof that, on every input that is not set aside, the outcomes are the same
    /// whenever both versions finish.
    pub fn prove_equivalent(&mut self) {
        self.prove(Claim::Outcome);
    }

    /// Records a proof that the versions are the same on every input within `bound`, as
    /// [`report::Bounded`] defines it, and that some input is.
    pub fn prove_bounded(&mut self, bound: u32) {
        self.bound = self.bound.max(Some(bound));
    }

    /// What is known short of a proof, if there is no verdict.
    pub fn get_bounded(&self) -> Option<report::Bounded> {
        let mut bounded = report::Bounded::default();
        (bounded.iterations, bounded.runs) = (self.bound?, self.run_count);
        (self.verdict() == Verdict::Unknown && self.false_fault.is_none()).then_some(bounded)
    }

    /// Records that both versions make the very same run on every input, in any program.
    pub fn prove_identical(&mut self) {
        for claim in Property::ALL.map(to_claim).into_iter().chain([Claim::Outcome]) {
            // The address of a changed function is the same number in both versions.
            let mut premises = self.runner.pair().premises.clone();
            premises.retain(|premise| matches!(premise, Premise::EscapingFunctions(_)));
            self.proofs.insert(claim, ProofRecord { engine: self.engine, premises });
        }
    }

    /// Records that every proof also holds of the pair with `relaxations`.
    pub fn discharge_premises(&mut self, relaxations: &[Relaxation]) {
        let is_needed = |premise: &Premise| {
            premise.get_relaxation().is_none_or(|relaxation| !relaxations.contains(&relaxation))
        };
        self.proofs.values_mut().for_each(|proof| proof.premises.retain(is_needed));
    }

    /// Records a proof that the versions never both fault, on the inputs that have no null argument.
    pub fn rule_out_undefined_inputs(&mut self) {
        let proof = ProofRecord { engine: self.engine, premises: Vec::new() };
        self.proofs.insert(Claim::Undefined, proof);
    }

    /// The premises that some proof depends on.
    pub fn get_premises(&self) -> impl Iterator<Item = &Premise> {
        let is_used = |premise: &&Premise| {
            self.get_bounded().is_some()
                || self.proofs.values().any(|proof| proof.premises.contains(premise))
        };
        let is_moot = |premise: &Premise| {
            matches!(premise, Premise::Initialised { .. }) && self.never_both_fault()
        };
        self.runner.pair().premises.iter().filter(is_used).filter(move |premise| !is_moot(premise))
    }

    /// Whether it is proved that on no input, null arguments included, both versions fault.
    pub fn never_both_fault(&self) -> bool {
        let pair = self.runner.pair();
        let is_nullable =
            |input: &Input| matches!(pair.shapes[input.shape], Shape::Pointer(_, Extent::Unknown));
        self.proofs.contains_key(&Claim::Undefined) && !pair.inputs.iter().any(is_nullable)
    }

    /// Records a proof that a side question has no witness.
    pub fn prove_same(&mut self, property: Property) {
        let pair = self.runner.pair();
        if property != Property::Aliasing || !syntactic_checks::compares_input_with_literal(pair) {
            self.prove(to_claim(property));
        }
    }

    /// Forgets what the running engine proved, because it has broken down, and all that it may have
    /// had a hand in. Witnesses were replayed, and stand.
    pub fn discard_engine_results(&mut self) {
        let (pair, engine) = (self.runner.pair(), self.engine);
        self.proofs.retain(|_, proof| proof.engine != engine);
        self.bound.take_if(|_| engine == report::Engine::Bounded);
        (self.regions, self.differences, self.points, self.alignment) = Default::default();
        (self.loop_hints, self.invariants, self.proof) = Default::default();
        self.functions = syntactic_checks::functions(pair);
    }

    /// A lower-case clause, if a run contradicts a proof. That is a bug in the prover.
    pub fn conflict(&self) -> Option<String> {
        // The provers end such a run early, which is a known limit and already voids their proofs.
        if self.false_fault.is_some() {
            return None;
        }
        // The proof that no input is undefined leaves out null arguments, and its witness may have one.
        let mut proofs = self.proofs.iter().filter(|(claim, _)| **claim != Claim::Undefined);
        let Some((claim, proof)) = proofs.find(|proof| self.witnesses.contains_key(proof.0)) else {
            let is_refuted = self.regions.same == "1"
                && [Claim::Outcome, Claim::Termination]
                    .iter()
                    .any(|claim| self.witnesses.contains_key(claim));
            return is_refuted
                .then(|| "a run contradicts the region where they are the same".into());
        };
        let subject = match claim {
            Claim::Outcome | Claim::Trace | Claim::Undefined => "outcomes",
            Claim::Termination => "termination",
            Claim::Overflow => "overflow",
            Claim::Aliasing => "aliasing",
            Claim::State => "later calls",
        };
        let engine = crate::engine_name(proof.engine);
        Some(format!("a run contradicts what `{engine}` proved about {subject}"))
    }

    fn prove(&mut self, claim: Claim) {
        let (engine, premises) = (self.engine, &self.runner.pair().premises);
        self.proofs
            .entry(claim)
            .or_insert_with(|| ProofRecord { engine, premises: premises.clone() });
    }
}
