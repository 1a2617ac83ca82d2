//! What all queries about one pair share: the summaries, and the facts proved about procedures.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::footprint::callees;
use lockstep_ir::{FunctionId, Pair, Side, Sides};
use lockstep_solver::{Model, SolverResult, Term, Terms};
use lockstep_symbolic::{AfterOverflow, Agreement, Code, ProcedureId, Shared, Symbolic};

use crate::exploration::Settings;
use crate::justification::Taint;
use crate::links::Linker;
use crate::proof::Refutations;
use crate::worklist::Worklist;

/// The summaries of a pair, and what is proved about them.
pub(crate) struct Analysis<'p> {
    pub(crate) symbolic: Symbolic<'p>,
    pub(crate) settings: Settings,
    pub(crate) index: Index,
    pub(crate) worklist: Worklist,
    pub(crate) linker: Linker,
    pub(crate) taint: Taint,
    pub(crate) refutations: Refutations,
    /// How often the search for a recurrent set has been tried on each procedure.
    pub(crate) recurrent_attempts: BTreeMap<ProcedureId, u32>,
    /// If set, the only matches whose functions refinement may explore.
    pub(crate) explorable: Option<BTreeSet<usize>>,
}

/// Look-ups into the call graph, and what is known of whole functions.
pub(crate) struct Index {
    /// The position of each function's match in the pair.
    pub(crate) matches: Sides<BTreeMap<FunctionId, usize>>,
    pub(crate) recursive: Sides<BTreeSet<FunctionId>>,
    /// What matched functions share wherever they are called, by the position of their match.
    pub(crate) facts: BTreeMap<usize, Shared>,
    /// The procedure that each is compared with.
    pub(crate) counterparts: BTreeMap<ProcedureId, ProcedureId>,
}

/// The solver's result when it is not out of steps.
pub(crate) enum Solved {
    Model(Model),
    Never,
    TooHard,
}

impl<'p> Analysis<'p> {
    pub(crate) fn new(pair: &'p Pair, after_overflow: AfterOverflow, settings: Settings) -> Self {
        let matches = Sides::from_fn(|side| {
            let positions = pair.functions.iter().enumerate();
            positions.filter_map(|(index, matched)| Some((matched.ids[side]?, index))).collect()
        });
        let cycles = Sides::from_fn(|side| pair.call_cycles(side));
        let recursive = Sides::from_fn(|side| {
            let calls_itself =
                |id| callees(&pair.programs[side].functions[id]).any(|callee| callee == id);
            let cycles =
                cycles[side].iter().filter(|cycle| cycle.len() > 1 || calls_itself(cycle[0]));
            cycles.flatten().copied().collect()
        });
        let mut index =
            Index { matches, recursive, facts: BTreeMap::new(), counterparts: BTreeMap::new() };
        Self {
            symbolic: Symbolic::new(pair, after_overflow),
            settings,
            worklist: Worklist::new(pair, &mut index, cycles.new),
            index,
            linker: Linker::default(),
            taint: Taint::default(),
            refutations: Refutations::default(),
            recurrent_attempts: BTreeMap::new(),
            explorable: None,
        }
    }

    pub(crate) fn terms(&mut self) -> &mut Terms {
        &mut self.symbolic.theory.terms
    }

    /// An input, and a meaning of the uninterpreted functions, that meets all the conditions.
    pub(crate) fn solve(
        &mut self,
        conditions: &[Term],
        budget: &Budget,
    ) -> Result<Solved, Exhausted> {
        let mut query = conditions.to_vec();
        let result = self.symbolic.theory.solve(&mut query, budget);
        self.refutations.facts = query.get(conditions.len()).copied();
        Solved::new(result, budget)
    }

    /// Whether the conditions are proved never to hold together.
    pub(crate) fn refutes(
        &mut self,
        conditions: &[Term],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let is_refuted = matches!(self.solve(conditions, budget)?, Solved::Never);
        if is_refuted {
            self.note_refuted(conditions);
        }
        Ok(is_refuted)
    }

    /// The inputs that this analysis makes claims about.
    pub(crate) fn scope(&mut self, agreement: &Agreement) -> Term {
        match self.symbolic.after_overflow {
            AfterOverflow::Unspecified => agreement.counts(self.terms()),
            AfterOverflow::Wrapped => agreement.neither(self.terms(), |events| events.drops),
        }
    }

    /// Keeps refinement to the functions that another analysis has read.
    pub(crate) fn confine_to(&mut self, other: &Self) {
        let read =
            other.symbolic.procedures.iter().filter(|(_, procedure)| procedure.summary.is_some());
        self.explorable =
            Some(read.filter_map(|(id, _)| other.index.match_of(&other.symbolic, id)).collect());
    }

    pub(crate) fn match_of_entry(&self) -> Option<usize> {
        self.index.matches[Side::Old].get(&self.symbolic.pair.entry.old).copied()
    }
}

impl Index {
    /// The match of a procedure's function. An assumption has none.
    pub(crate) fn match_of(&self, symbolic: &Symbolic<'_>, id: ProcedureId) -> Option<usize> {
        let procedure = &symbolic.procedures[id];
        self.matches[procedure.side()].get(&procedure.code().function()).copied()
    }

    /// Whether a procedure is a loop or can call itself.
    pub(crate) fn repeats(&self, symbolic: &Symbolic<'_>, id: ProcedureId) -> bool {
        match symbolic.procedures[id].code() {
            Code::Loop(..) => true,
            Code::Function(function) => {
                self.recursive[symbolic.procedures[id].side()].contains(&function)
            }
        }
    }

    /// What a procedure is known to share with its counterpart.
    pub(crate) fn shared(&self, symbolic: &Symbolic<'_>, id: ProcedureId) -> Shared {
        let is_function = matches!(symbolic.procedures[id].code(), Code::Function(_));
        let fact = self
            .match_of(symbolic, id)
            .filter(|_| is_function)
            .and_then(|position| self.facts.get(&position));
        let members = [Some(id), self.counterparts.get(&id).copied()];
        let link = members
            .into_iter()
            .flatten()
            .find_map(|member| symbolic.procedures[member].link.as_ref());
        fact.copied().or(link.map(|link| link.shared)).unwrap_or(Shared::NOTHING)
    }
}

impl Solved {
    pub(crate) fn new(result: SolverResult, budget: &Budget) -> Result<Self, Exhausted> {
        match result {
            SolverResult::Sat(model) => Ok(Self::Model(model)),
            SolverResult::Unsat => Ok(Self::Never),
            SolverResult::Unknown(_) => budget.check().map(|()| Self::TooHard),
        }
    }
}
