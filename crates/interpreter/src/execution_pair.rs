//! Both runs on one input, and what they show (the manual's "verdicts" and "side questions").

use lockstep_ir::{Inputs, Side, Sides};

use crate::{Agreement, Difference, ExitKind, Run};

/// Both versions, run on one input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExecutionPair {
    /// The runs. If the old one drops the input, the new one is not made and says the same.
    pub runs: Sides<Run>,
    /// How the outcomes compare, wrapped ones too.
    pub agreement: Agreement,
    /// The first few parts of the result and of memory that are different.
    pub differences: Vec<Difference>,
    /// The offset from the returned pointer of a byte before it that is among the `differences`.
    pub header_offset: Option<i64>,
    /// The position of the first events that are different in the two traces.
    pub trace_difference: Option<usize>,
    /// Whether a pointer input points into another's object, or into a global.
    pub overlaps: bool,
    /// Whether a pointer in the input's memory points into another of its objects, as a back pointer
    /// does. Such an input is not set aside, but the provers cover it only under `aliasing`.
    pub is_linked: bool,
    /// Whether both versions go on for ever with a growing trace, on an input that is not set aside.
    pub traces_for_ever: bool,
    /// What the input is a witness of.
    pub claim: Option<Claim>,
}

/// What an input says about the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputClassification {
    /// The outcomes are different.
    Different,
    /// The outcomes are the same.
    Same,
    /// A version overflows, or pointers overlap.
    SetAside,
    /// An assumption is false, or the input lies outside its shapes.
    Dropped,
    /// A run did not end, or the outcomes cannot be compared for certain.
    Inconclusive,
}

/// What a witness shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// Both versions finish, with different outcomes.
    Outcome,
    /// Exactly one version diverges.
    Termination,
    /// The traces part, and then both versions diverge or one is not followed to its end.
    Trace,
    /// Both versions are undefined, with the same trace, and not through a pointer that the caller gave.
    Undefined,
    /// Exactly one version overflows, or both do and the wrapped outcomes differ.
    Overflow,
    /// With overlapping pointers the outcomes differ.
    Aliasing,
    /// After earlier calls that are the same, one is different.
    State,
}

impl ExecutionPair {
    /// An execution pair of runs whose values and memory have not been compared yet.
    pub(crate) fn new(runs: Sides<Run>, overlaps: bool) -> Self {
        let agreement = Agreement::Uncertain;
        Self {
            runs,
            agreement,
            differences: Vec::new(),
            header_offset: None,
            trace_difference: None,
            overlaps,
            is_linked: false,
            traces_for_ever: false,
            claim: None,
        }
    }

    /// What the input says about the verdict.
    pub fn classification(&self) -> InputClassification {
        match self.agreement {
            _ if self.any(|run| run.exit_kind == ExitKind::Dropped) => InputClassification::Dropped,
            _ if self.overlaps || self.any(|run| run.overflow.is_some()) => {
                InputClassification::SetAside
            }
            Agreement::Same => InputClassification::Same,
            Agreement::Uncertain => InputClassification::Inconclusive,
            Agreement::Different => InputClassification::Different,
        }
    }

    /// Whether both versions return or exit, on an input that is not set aside.
    pub fn finishes(&self) -> bool {
        !self.overlaps && !self.any(|run| !run.exit_kind.is_normal() || run.overflow.is_some())
    }

    pub(crate) fn any(&self, holds: impl Fn(&Run) -> bool) -> bool {
        holds(&self.runs.old) || holds(&self.runs.new)
    }

    /// Sets the claim. `may_drop` says whether a version that was cut short might yet have
    /// dropped the input.
    pub(crate) fn derive_claims(&mut self, may_drop: impl Fn(Side) -> bool) {
        let is_different =
            self.agreement == Agreement::Different && !self.any(|run| !run.exit_kind.is_outcome());
        let overflows_alone = |side: Side| {
            let (run, other) = (&self.runs[side], &self.runs[side.other()]);
            run.overflow.is_some()
                && other.overflow.is_none()
                && other.exit_kind.is_outcome()
                && (run.exit_kind.is_outcome() || !may_drop(side))
        };
        let overflows = self.any(|run| run.overflow.is_some());
        self.claim = match self.classification() {
            InputClassification::Different => {
                Some(match (self.runs.old.exit_kind, self.runs.new.exit_kind) {
                    (old, new) if !old.is_outcome() || !new.is_outcome() => Claim::Trace,
                    (ExitKind::Diverges, ExitKind::Diverges) => Claim::Trace,
                    (ExitKind::Diverges, _) | (_, ExitKind::Diverges) => Claim::Termination,
                    _ => Claim::Outcome,
                })
            }
            _ if self.is_linked && !self.overlaps => None,
            InputClassification::Same => {
                let is_undefined = !self.any(|run| !run.exit_kind.is_undefined());
                (is_undefined && self.any(|run| !run.misuses_input)).then_some(Claim::Undefined)
            }
            InputClassification::SetAside if self.overlaps => {
                (is_different && !overflows).then_some(Claim::Aliasing)
            }
            InputClassification::SetAside => (is_different
                || Side::BOTH.into_iter().any(overflows_alone))
            .then_some(Claim::Overflow),
            _ => None,
        };
    }
}

/// An input with the runs that show a claim. Only a [`Runner`](crate::Runner) can make one.
#[derive(Clone, Debug)]
pub struct Witness {
    /// Never empty.
    calls: Vec<Inputs>,
    execution_pair: Box<ExecutionPair>,
    claim: Claim,
}

impl Witness {
    pub(crate) fn new(
        calls: &[Inputs],
        execution_pair: ExecutionPair,
    ) -> Result<Self, Box<ExecutionPair>> {
        let execution_pair = Box::new(execution_pair);
        match execution_pair.claim {
            Some(claim) if !calls.is_empty() => {
                Ok(Self { calls: calls.to_vec(), execution_pair, claim })
            }
            _ => Err(execution_pair),
        }
    }

    /// What it shows.
    pub fn claim(&self) -> Claim {
        self.claim
    }

    /// The input on which the versions part.
    pub fn inputs(&self) -> &Inputs {
        &self.calls[self.calls.len() - 1]
    }

    /// The inputs of all calls in order. Only [`Claim::State`] has more than one.
    pub fn calls(&self) -> &[Inputs] {
        &self.calls
    }

    /// Both runs on [`inputs`](Self::inputs).
    pub fn execution_pair(&self) -> &ExecutionPair {
        &self.execution_pair
    }

    /// The runs without the input.
    pub fn into_execution_pair(self) -> Box<ExecutionPair> {
        self.execution_pair
    }
}
