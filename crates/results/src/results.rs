//! The record of one pair. Every witness in it has been replayed, and is the simplest seen so far.

mod intersection;
mod proofs;
mod replays;

use std::collections::BTreeMap;

use lockstep_interpreter::{Claim, ExitKind, Runner, Witness};
use lockstep_ir::{Pair, Premise, Sides};
use lockstep_report::{
    self as report, Alignment, FunctionReport, PathDifference, Point, Proof, Regions, SideQuestion,
    Status, Verdict,
};

use crate::hints::LoopHint;
use crate::simplicity::{Complexity, Scale};
use crate::{FloatEdgeCase, Property, syntactic_checks, witness};

/// All that is known about a pair.
pub struct AnalysisResults<'p> {
    /// The engine that is running, to which claims and reasons are put down.
    pub engine: report::Engine,
    /// The inputs on which the versions are known to differ, and known to be the same.
    pub regions: Regions,
    /// How they differ.
    pub differences: Vec<PathDifference>,
    /// What is known at matched locations in the code.
    pub points: Vec<Point>,
    /// The constraints of those `points` that are at loop heads.
    pub loop_hints: Vec<LoopHint>,
    /// The invariants of the loops that `induction` has lined up.
    pub invariants: Vec<Point>,
    /// Why the outcomes are the same, if an engine has said.
    pub proof: Option<Proof>,
    /// The steps that `speculate` chose and rejected.
    pub alignment: Option<Alignment>,
    /// What is known about each of the pair's [functions](Pair::functions), in the same order.
    pub functions: Vec<FunctionReport>,
    /// The line in each version of a loop or recursion that no bound so far has covered.
    pub unrolled_lines: Sides<Option<u32>>,
    /// Whether `bounded` is running the last few inputs that it has not proved, which ends in a verdict.
    pub is_enumerating: bool,
    /// The number of distinct inputs that testing has run.
    pub run_count: u64,
    /// The largest bound within which the versions are proved the same.
    bound: Option<u32>,
    /// The first construct that an engine could not follow, as a clause.
    obstacle: Option<String>,
    runner: Runner<'p>,
    scale: Scale<'p>,
    witnesses: BTreeMap<Claim, Evidence>,
    /// The claims that are proved to have no witness.
    proofs: BTreeMap<Claim, ProofRecord>,
    has_finishing_input: bool,
    false_fault: Option<FalseFault>,
    reasons: Vec<(report::Engine, String)>,
}

/// Who has proved a claim to have no witness, and what that proof takes for granted.
struct ProofRecord {
    engine: report::Engine,
    premises: Vec<Premise>,
}

/// Something harmless that the provers take as a fault, so that what they say of a pair whose runs
/// do it must not be reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FalseFault {
    /// A read of the padding of a struct.
    PaddingRead,
    /// A copy of an uninitialised value.
    UninitialisedCopy,
    /// A difference on an input whose memory is not a tree, which the provers leave out.
    LinkedInput,
}

struct Evidence {
    witness: Witness,
    complexity: Complexity,
    /// The engine that found the first witness of this claim.
    engine: report::Engine,
    /// What its replay cost.
    steps: u64,
}

impl<'p> AnalysisResults<'p> {
    /// Starts with what the text alone says: the side questions that cannot arise are decided.
    pub fn new(pair: &'p Pair) -> Self {
        let (runner, engine) = (Runner::new(pair), report::Engine::default());
        Self {
            engine,
            regions: Regions::default(),
            differences: Vec::new(),
            points: Vec::new(),
            loop_hints: Vec::new(),
            invariants: Vec::new(),
            proof: None,
            alignment: None,
            functions: syntactic_checks::functions(pair),
            unrolled_lines: Sides::default(),
            is_enumerating: false,
            run_count: 0,
            bound: None,
            obstacle: None,
            scale: Scale::new(&runner),
            runner,
            witnesses: BTreeMap::new(),
            proofs: syntactic_checks::find_trivial_properties(pair)
                .map(|property| (to_claim(property), ProofRecord { engine, premises: Vec::new() }))
                .collect(),
            has_finishing_input: false,
            false_fault: None,
            reasons: Vec::new(),
        }
    }

    /// The interpreter for this pair, for runs that need not be recorded.
    pub fn runner(&self) -> &Runner<'p> {
        &self.runner
    }

    /// Records why the running engine cannot decide, as a lower-case clause for the user, in place
    /// of its earlier reason.
    pub fn give_up(&mut self, reason: String) {
        match self.reasons.iter_mut().find(|(engine, _)| *engine == self.engine) {
            Some((_, earlier)) => *earlier = reason,
            None => self.reasons.push((self.engine, reason)),
        }
    }

    /// Like [`give_up`](Self::give_up), for a construct that the engine cannot follow at any cost.
    pub fn report_obstacle(&mut self, reason: String) {
        self.obstacle.get_or_insert_with(|| reason.clone());
        self.give_up(reason);
    }

    /// The first reason that [`report_obstacle`](Self::report_obstacle) was given.
    pub fn get_obstacle(&self) -> Option<&str> {
        self.obstacle.as_deref()
    }

    /// The answer so far.
    pub fn verdict(&self) -> Verdict {
        if self.witness().is_some() {
            Verdict::Different
        } else if self.is_proved() && self.has_finishing_input {
            Verdict::Equivalent
        } else {
            Verdict::Unknown
        }
    }

    /// The engine that found the verdict's witness, or else proved the pair equivalent.
    pub fn decided_by(&self) -> Option<report::Engine> {
        let prover = self.proofs.get(&Claim::Outcome).filter(|_| self.has_finishing_input);
        self.evidence().map(|evidence| evidence.engine).or(prover.map(|proof| proof.engine))
    }

    /// The witness of a `different` verdict: one on which both versions finish, if there is one.
    pub fn witness(&self) -> Option<&Witness> {
        self.evidence().map(|evidence| &evidence.witness)
    }

    /// The edge case that the verdict's witness rests on, if no simpler witness is known.
    pub fn float_edge_case(&self) -> Option<FloatEdgeCase> {
        self.evidence()?.complexity.float_edge_case
    }

    /// The globals that the verdict's witness sets to something other than their initial value.
    /// After [`simplify`](Self::simplify), it needs each of them.
    pub fn moved_globals(&self) -> Vec<&'p str> {
        let moved = self
            .witness()
            .into_iter()
            .flat_map(|witness| self.scale.moved_globals(witness.inputs()));
        moved.map(|input| &*self.runner.pair().inputs[input].name).collect()
    }

    /// Whether the outcomes are proved the same whenever both versions finish, and no run has
    /// shown otherwise.
    pub fn is_proved(&self) -> bool {
        self.get_claim_status(Claim::Outcome) == Status::Same
            && self.false_fault.is_none()
            && !self.witnesses.contains_key(&Claim::Trace)
    }

    /// What some run has done that the provers wrongly take as a fault.
    pub fn get_false_fault(&self) -> Option<FalseFault> {
        self.false_fault
    }

    /// Whether both versions are known to return, exit or go on with a growing trace, on some input that is
    /// not set aside.
    pub fn has_finishing_input(&self) -> bool {
        self.has_finishing_input
    }

    /// An input on which both versions are undefined, other than through a pointer that the caller
    /// gave, with the name of the old version's fault.
    pub fn get_undefined_input(&self) -> Option<(&Witness, &'static str)> {
        let witness = &self.witnesses.get(&Claim::Undefined)?.witness;
        let ExitKind::Faults(fault) = witness.execution_pair().runs.old.exit_kind else {
            return None;
        };
        Some((witness, crate::summary::fault_name(fault)))
    }

    /// What is known about a side question.
    pub fn status(&self, property: Property) -> Status {
        self.get_claim_status(to_claim(property))
    }

    /// Why each engine that gave up did so.
    pub fn reasons(&self) -> impl Iterator<Item = (report::Engine, &str)> {
        self.reasons.iter().map(|(engine, reason)| (*engine, reason.as_str()))
    }

    /// A witness of this pair, for the report.
    pub fn report_witness(&self, witness: &Witness) -> report::Witness {
        witness::describe(&self.runner, witness.calls(), witness.execution_pair())
    }

    /// A side question's status, as far as it holds under the present verdict.
    pub fn get_reported_status(&self, property: Property) -> Status {
        match self.status(property) {
            // Its proofs show only that overlap adds no difference to an equivalent pair.
            Status::Same
                if property == Property::Aliasing
                    && self.verdict() != Verdict::Equivalent
                    && syntactic_checks::may_overlap(self.runner.pair()) =>
            {
                Status::Unknown
            }
            // The external calls of a later call get other results than those of a first call, so
            // in a pair that differs anyway, the state need not be the cause.
            Status::Differs
                if property == Property::State
                    && self.verdict() == Verdict::Different
                    && self.witnesses[&Claim::State]
                        .witness
                        .calls()
                        .iter()
                        .any(|call| !call.externals.is_empty()) =>
            {
                Status::Unknown
            }
            status => status,
        }
    }

    /// A side question's status and witness, for the report.
    pub fn side_question(&self, property: Property) -> SideQuestion {
        let evidence = self.witnesses.get(&to_claim(property));
        let mut side_question = SideQuestion::default();
        side_question.status = self.get_reported_status(property);
        let evidence = evidence.filter(|_| side_question.status == Status::Differs);
        side_question.witness = evidence.map(|evidence| self.report_witness(&evidence.witness));
        side_question
    }

    fn evidence(&self) -> Option<&Evidence> {
        [Claim::Outcome, Claim::Termination, Claim::Trace]
            .iter()
            .find_map(|claim| self.witnesses.get(claim))
    }

    fn get_claim_status(&self, claim: Claim) -> Status {
        if self.witnesses.contains_key(&claim) {
            Status::Differs
        } else if self.proofs.contains_key(&claim) {
            Status::Same
        } else {
            Status::Unknown
        }
    }
}

fn to_claim(property: Property) -> Claim {
    match property {
        Property::Termination => Claim::Termination,
        Property::Overflow => Claim::Overflow,
        Property::Aliasing => Claim::Aliasing,
        Property::State => Claim::State,
    }
}
