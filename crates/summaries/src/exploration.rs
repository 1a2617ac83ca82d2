//! How far each procedure is explored for one query, and how refinement takes that further.
//!
//! What is known to be the same in both versions starts uninterpreted. Everything else starts
//! explored: a function once, and a loop or a recursion `--unwind` times.

use std::collections::BTreeMap;

use lockstep_ir::Side;
use lockstep_report::{Options, Refine, Refinement};
use lockstep_symbolic::{Code, Depths, ProcedureId, Symbolic};

use crate::analysis::{Analysis, Index};

/// With refinement on, a loop that constants decide runs this many times its depth.
const CONCRETE_FACTOR: u32 = 256;

/// The user's choices.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) refines: bool,
    pub(crate) writes_proof: bool,
    unwind: u32,
}

impl Settings {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            refines: options.refine == Refine::Eager,
            writes_proof: options.proof,
            unwind: options.unwind,
        }
    }
}

/// The depths that one query has requested.
#[derive(Clone, Default)]
pub(crate) struct Exploration {
    refined: BTreeMap<ProcedureId, u32>,
    /// Depths that refinement leaves alone.
    pinned: BTreeMap<ProcedureId, u32>,
}

/// An exploration together with the defaults for everything that it does not mention.
pub(crate) struct Plan<'a> {
    pub(crate) exploration: &'a Exploration,
    pub(crate) index: &'a Index,
    pub(crate) settings: Settings,
}

impl Depths for Plan<'_> {
    fn depth(&self, symbolic: &Symbolic<'_>, id: ProcedureId) -> u32 {
        match self.exploration.pinned.get(&id).or(self.exploration.refined.get(&id)) {
            Some(&depth) => depth,
            None if self.index.shared(symbolic, id).outcome => 0,
            None => self.first_depth(symbolic, id),
        }
    }

    fn concrete_factor(&self) -> u32 {
        if self.settings.refines { CONCRETE_FACTOR } else { 1 }
    }
}

impl Plan<'_> {
    fn first_depth(&self, symbolic: &Symbolic<'_>, id: ProcedureId) -> u32 {
        match symbolic.procedures[id].code() {
            Code::Loop(..) => self.settings.unwind,
            Code::Function(_) if self.index.repeats(symbolic, id) => self.settings.unwind.max(1),
            Code::Function(_) => 1,
        }
    }

    fn next_depth(&self, symbolic: &Symbolic<'_>, id: ProcedureId) -> Option<u32> {
        match (self.depth(symbolic, id), symbolic.procedures[id].code()) {
            (0, _) => Some(self.first_depth(symbolic, id).max(1)),
            (depth, Code::Loop(..)) => depth.checked_mul(2),
            // A recursion can branch, so it goes deeper more slowly.
            (depth, _) if self.index.repeats(symbolic, id) => depth.checked_add(depth.div_ceil(2)),
            _ => None,
        }
    }
}

impl Exploration {
    pub(crate) fn pinning(depths: impl IntoIterator<Item = (ProcedureId, u32)>) -> Self {
        Self { refined: BTreeMap::new(), pinned: depths.into_iter().collect() }
    }

    /// Explores some procedures further, but no deeper than `limit`, and says whether it did.
    /// Counterparts go together, so that what stays uninterpreted is still shared.
    pub(crate) fn refine(
        &mut self,
        analysis: &Analysis<'_>,
        procedures: &[ProcedureId],
        limit: u32,
    ) -> bool {
        let (symbolic, index) = (&analysis.symbolic, &analysis.index);
        let plan = Plan { exploration: self, index, settings: analysis.settings };
        let is_explorable = |id: &ProcedureId| {
            let allowed = analysis.explorable.as_ref().zip(index.match_of(symbolic, *id));
            !self.pinned.contains_key(id)
                && allowed.is_none_or(|(allowed, function)| allowed.contains(&function))
        };
        let members =
            procedures.iter().flat_map(|id| [Some(*id), index.counterparts.get(id).copied()]);
        let deeper = members.flatten().filter(is_explorable).filter_map(|id| {
            plan.next_depth(symbolic, id).filter(|&depth| depth <= limit).map(|depth| (id, depth))
        });
        let deeper: Vec<_> = deeper.filter(|_| analysis.settings.refines).collect();
        self.refined.extend(deeper.iter().copied());
        !deeper.is_empty()
    }

    /// Adds what refinement has explored to a list, with counterparts as one entry.
    pub(crate) fn list_refinements(&self, analysis: &mut Analysis<'_>, list: &mut Vec<Refinement>) {
        for (&id, &depth) in &self.refined {
            let symbolic = &mut analysis.symbolic;
            let counterpart = analysis.index.counterparts.get(&id).copied();
            let id =
                counterpart.filter(|_| symbolic.procedures[id].side() == Side::New).unwrap_or(id);
            let (side, code) = (symbolic.procedures[id].side(), symbolic.procedures[id].code());
            let mut refinement = Refinement::default();
            refinement.function =
                symbolic.pair.programs[side].functions[code.function()].name.clone();
            // The library has no lines that the user can see.
            let line = matches!(code, Code::Loop(..)).then(|| symbolic.location(id).line);
            refinement.loop_line = line.filter(|&line| line > 0);
            refinement.depth = depth;
            let is_same = |existing: &&mut Refinement| {
                (&existing.function, existing.loop_line)
                    == (&refinement.function, refinement.loop_line)
            };
            match list.iter_mut().find(is_same) {
                Some(known) => known.depth = depth.max(known.depth),
                None => list.push(refinement),
            }
        }
    }
}
