//! Certificates for proofs about loops and recursion, and their checker. It knows no engine.
//!
//! The checker executes both entries symbolically and leaves every loop and recursion *open*: its
//! outcome is unknown. Each [`Step`] of a [`Certificate`] then adds knowledge about some open calls,
//! once the solver has confirmed its obligations. At the end the claim must follow.
//!
//! A certificate holds no code and no transition. The checker derives those itself, and a call that
//! no step explains may do anything. So a certificate cannot leave out an execution: it can only
//! fail to prove something of it.

mod abstraction;
mod calls;
mod check;
mod contract;
mod definitions;
mod derivation;
mod divisors;
mod fact;
mod frame;
mod frame_rule;
mod goal;
mod node;
mod operations;
mod powers;
mod quantifiers;
mod queries;
mod reads;
mod substitution;
mod tables;

use dashu_int::IBig;
use lockstep_budget::Exhausted;
use lockstep_ir::Side;

pub use calls::{Call, CallId, IterationPreview};
pub use check::{Checked, Obligation, ObligationKind, check};
pub use contract::OpenContract;
pub use derivation::{Derivation, Mark};
pub use fact::{Fact, GhostCall, Polynomial, Quantity};
pub use frame::{Frame, History, View};
pub use goal::Runs;
pub use node::{ClosedNode, OpenNode};
pub use operations::{Function, Operation};
pub use queries::Solved;
pub use substitution::Substitution;

/// A claim about a pair, and the steps that prove it.
#[derive(Clone, Debug)]
pub struct Certificate {
    /// What is proved.
    pub claim: Claim,
    /// The positions among the pair's functions of callees that are taken, unchecked, to have equal
    /// outcomes whenever both versions finish. Only [`Claim::Outcome`] uses them.
    pub borrowed: Vec<usize>,
    /// The proof.
    pub steps: Vec<Step>,
}

/// What a certificate proves. None is about a dropped input, or one whose pointers overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// If neither version overflows and both finish, their outcomes are the same.
    Outcome,
    /// If neither overflows, both diverge or neither does. The proof may not use that they do not
    /// overflow, nor that a signed variable is bounded.
    Termination,
    /// Both overflow or neither does, and if both do their wrapped outcomes are the same.
    Overflow,
    /// On some inputs, one version has this outcome. Each entry fixes the integer input variable at a
    /// position among the start's cells.
    Run(Side, ClaimedOutcome, Vec<(usize, IBig)>),
}

/// What becomes of a run that is too long to replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimedOutcome {
    /// It never ends, and never overflows.
    Diverges,
    /// It overflows.
    Overflows,
    /// It has no end but an overflow.
    Hangs,
}

/// One rule of proof. Calls are numbered in the order in which the checker meets them.
#[derive(Clone, Debug)]
pub enum Step {
    /// A call does what its body does: one iteration of a loop, which leaves the rest of it open.
    Unfold(CallId),
    /// Some loops iterate together under an invariant.
    Node(Node),
    /// Some recursive calls meet a contract.
    Contract(Contract),
    /// The hypothesis of an enclosing contract, for calls that its members make.
    Recall(Vec<CallId>),
}

/// A node of the product graph: loops that are all at their heads.
///
/// Its edge to itself is taken while every loop can make its iterations. When one cannot, what is left
/// of each is an open call again, for later steps.
#[derive(Clone, Debug)]
pub struct Node {
    /// The loops, each with the iterations that it makes on the edge.
    pub members: Vec<(CallId, u32)>,
    /// What holds whenever they are at the node.
    pub invariant: Vec<Fact>,
    /// If not empty, quantities that decrease lexicographically on the edge, so that it is not taken
    /// for ever. The one that decreases is not negative.
    pub ranking: Vec<Polynomial>,
    /// The steps that explain the calls and the inner loops on the edge.
    pub inner: Vec<Step>,
}

/// A relation between the arguments and the outcomes of some calls, proved for any arguments.
#[derive(Clone, Debug)]
pub struct Contract {
    /// The calls. A loop counts as a function that ends by calling itself.
    pub members: Vec<CallId>,
    /// What is asked of the arguments.
    pub requires: Vec<Fact>,
    /// What then holds of the outcomes, unless all the calls diverge.
    pub ensures: Vec<Fact>,
    /// If not empty, quantities that decrease lexicographically at each recall, so that none diverges.
    pub ranking: Vec<Polynomial>,
    /// The steps that prove it of calls with unknown arguments, which are numbered next.
    pub inner: Vec<Step>,
}

/// Why a claim is not proved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The budget is spent.
    Exhausted(Exhausted),
    /// The solver found a way for an obligation to fail, or could not rule one out.
    Unproved(ObligationKind),
    /// The certificate or the code is not of a kind that the checker takes. A lower-case clause.
    Rejected(String),
}

impl From<Exhausted> for Failure {
    fn from(exhausted: Exhausted) -> Self {
        Self::Exhausted(exhausted)
    }
}

/// Rejects a certificate unless a condition holds.
fn require(condition: bool, otherwise: &str) -> Result<(), Failure> {
    if condition { Ok(()) } else { Err(Failure::Rejected(otherwise.into())) }
}
