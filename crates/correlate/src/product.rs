//! What one analysis is about: a function of each version, as a correlating program.

use std::collections::BTreeMap;

use lockstep_budget::Budget;
use lockstep_guarded::{Graph, Interleaving, NodeId, Root, TooLarge};
use lockstep_ir::{DroppedInputs, FunctionId, Pair, Side, Sides};

use crate::callees::{CalleeRelation, Callees, Inlining};
use crate::failure::Failure;

/// The most nodes that inlining may give one version before its callees are proved one by one.
const MAX_INLINED_SIZE: usize = 4_000;
/// The most nodes in any case.
const MAX_NODE_COUNT: usize = 200_000;

/// Two functions to compare.
pub(crate) struct ProductProgram<'a, 'p> {
    pub(crate) pair: &'p Pair,
    pub(crate) callees: &'a Callees<'p>,
    pub(crate) start: Start,
    pub(crate) sharing: Sharing,
    pub(crate) graphs: Sides<Graph<'p>>,
    pub(crate) interleaving: Interleaving,
    /// The functions whose calls are not inlined.
    pub(crate) non_inlined: Sides<BTreeMap<FunctionId, CalleeRelation>>,
    /// The inlining that was used, which is less than was requested if that is too large.
    pub(crate) inlining: Inlining,
}

/// Where both versions start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// At the entry, from the pair's inputs.
    Entry,
    /// At these functions, from any equal arguments that do not overlap, and any equal globals.
    Call(Sides<FunctionId>),
}

/// Which objects lie in the pool, where a pointer of unknown origin can reach them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// Only those that no name or argument reaches.
    Separate,
    /// Also the heap, the objects behind arguments, and the globals whose address is taken.
    Pooled,
    /// Also every other global, and arguments may point anywhere in the pool.
    Overlapping,
}

/// Where one version is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ProgramLocation {
    At(NodeId),
    Ended(ExitKind),
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ExitKind {
    Returns,
    Exits,
    /// It is undefined, perhaps also by using a null pointer.
    Faults,
    /// It is undefined, and is known to be so by an access through a null pointer.
    UsesNull,
    /// It is in an uninterpreted call that never comes back.
    Diverges,
}

impl ExitKind {
    /// Whether the run returns or exits, and so has a result.
    pub(crate) fn is_normal(self) -> bool {
        matches!(self, Self::Returns | Self::Exits)
    }
}

/// Where both versions are.
pub(crate) type Joint = Sides<ProgramLocation>;

impl ProgramLocation {
    pub(crate) fn node(self) -> Option<NodeId> {
        match self {
            Self::At(node) => Some(node),
            Self::Ended(_) => None,
        }
    }

    pub(crate) fn exit_kind(self) -> Option<ExitKind> {
        match self {
            Self::At(_) => None,
            Self::Ended(exit_kind) => Some(exit_kind),
        }
    }
}

impl<'a, 'p> ProductProgram<'a, 'p> {
    /// `assumes` says whether changed callees may be [assumed](CalleeRelation::Assumed) equivalent.
    pub(crate) fn new(
        pair: &'p Pair,
        callees: &'a Callees<'p>,
        (start, sharing): (Start, Sharing),
        inlining: Inlining,
        assumes: bool,
        budget: &Budget<'_>,
    ) -> Result<Self, Failure> {
        let size = |side: Side| {
            pair.programs[side]
                .functions
                .values()
                .map(|function| function.instructions().count())
                .sum::<usize>()
        };
        let limit = MAX_INLINED_SIZE.max(2 * size(Side::Old).max(size(Side::New)));
        for (inlining, limit) in [(inlining, limit), (Inlining::Needed, MAX_NODE_COUNT)] {
            budget.consume_steps(8 * pair.functions.len() as u64 + limit as u64 / 64)?;
            let non_inlined = callees.non_inlined(inlining, assumes);
            let graphs = Sides::try_from_fn(|side| {
                let (function, assumption) = match start {
                    Start::Entry => (pair.entry[side], pair.assumption[side]),
                    Start::Call(functions) => (functions[side], None),
                };
                let non_inlined = &non_inlined[side].keys().copied().collect();
                Graph::new(&pair.programs[side], Root { function, assumption, non_inlined, limit })
            });
            match graphs {
                Ok(graphs) => {
                    budget.consume_steps(
                        20 * (graphs.old.nodes.len() + graphs.new.nodes.len()) as u64,
                    )?;
                    let interleaving = Interleaving::new(graphs.as_ref(), budget)?;
                    return Ok(Self {
                        pair,
                        callees,
                        start,
                        sharing,
                        graphs,
                        interleaving,
                        non_inlined,
                        inlining,
                    });
                }
                Err(TooLarge) => budget.consume_steps(10 * limit as u64)?,
            }
        }
        Err(Failure::Unmodelled("the code is too large, or nests too deep, with its calls inlined"))
    }

    /// Whether a version is at the head of a loop.
    pub(crate) fn is_at_head(&self, side: Side, joint: Joint) -> bool {
        joint[side].node().is_some_and(|node| self.graphs[side].nodes[node].cycle.is_some())
    }

    /// Whether both versions are at the starts of statements that the diff has made counterparts.
    pub(crate) fn is_correlation_point(&self, joint: Joint) -> bool {
        joint.map(ProgramLocation::node).both().is_some_and(|nodes| {
            self.graphs.old.nodes[nodes.old].statement.is_some()
                && self.interleaving.counterpart(Side::Old, nodes.old) == Some(nodes.new)
        })
    }

    /// The line where each version is. One that has ended is at its closing brace.
    pub(crate) fn lines(&self, joint: Joint) -> [u32; 2] {
        Side::BOTH.map(|side| match joint[side] {
            ProgramLocation::At(node) => self.graphs[side].nodes[node].location.line,
            ProgramLocation::Ended(_) => self.graphs[side].root().function.location.end_line,
        })
    }
}

impl ProductProgram<'_, '_> {
    /// The inputs that the outcome of `side` drops. A callee's proof must cover them all.
    pub(crate) fn get_dropped(&self, side: Side) -> DroppedInputs {
        let applies = side == Side::Old && self.start == Start::Entry;
        if applies { self.pair.dropped } else { DroppedInputs::None }
    }

    /// Whether an input is dropped because `side` ends in this way.
    pub(crate) fn drops_exit(&self, side: Side, exit_kind: ExitKind) -> bool {
        matches!(
            (self.get_dropped(side), exit_kind),
            (
                DroppedInputs::Undefined | DroppedInputs::Invalid,
                ExitKind::Faults | ExitKind::UsesNull
            ) | (DroppedInputs::Invalid, ExitKind::Diverges)
        )
    }
}
