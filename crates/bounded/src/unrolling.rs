//! The formulas of both versions, unrolled to one bound.

use std::collections::BTreeSet;
use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{Change, Origin, Sides};
use lockstep_results::AnalysisResults;
use lockstep_solver::{Model, Term};
use lockstep_symbolic::{
    Depths, Observations, Operator, ProcedureId, Start, Symbolic, Theory, Unfolder, inputs_of,
};

use crate::iteration_count::IterationCounter;

/// A loop that constants decide is unrolled up to this many times the depth.
const CONCRETE_FACTOR: u32 = 64;
/// The limit on a replay, since a spurious input may run for ever.
const REPLAY_STEPS: u64 = 200_000;

/// Both runs within a bound. Each query is a conjunction.
pub(crate) struct Unrolling {
    pub(crate) start: Rc<Start>,
    observations: Observations,
    cut_procedures: BTreeSet<ProcedureId>,
    /// The inputs within the bound on which the outcomes are not known to be the same.
    pub(crate) difference: [Term; 3],
    /// The inputs within the bound on which both versions finish.
    pub(crate) finishing: [Term; 3],
    /// The inputs that pass the bound: the negation of the unwinding assertion.
    pub(crate) beyond_bound: [Term; 2],
    /// The inputs on which a version may not end, even if signed integers were unbounded.
    pub(crate) nontermination: [Term; 2],
}

struct UniformDepth(u32);

impl Depths for UniformDepth {
    fn depth(&self, _: &Symbolic<'_>, _: ProcedureId) -> u32 {
        self.0
    }

    fn concrete_factor(&self) -> u32 {
        CONCRETE_FACTOR
    }

    fn is_exact(&self) -> bool {
        true
    }
}

impl Unrolling {
    /// Covers every run with at most `bound` iterations of each loop and levels of each recursion.
    pub(crate) fn new(
        symbolic: &mut Symbolic<'_>,
        start: Rc<Start>,
        bound: u32,
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        // A loop tests its condition once more after its last iteration.
        let depths = UniformDepth(bound + 1);
        let mut unfolder = Unfolder::new(symbolic, &depths, budget);
        let observations = start.run(&mut unfolder)?;
        let cut_procedures = unfolder.cut_procedures;
        let (agreement, terms) = (observations.agreement, &mut symbolic.theory.terms);
        let counts = agreement.counts(terms);
        let is_covered = agreement.neither(terms, |events| events.uncovered);
        let running = agreement.events.map(|events| events.running(terms));
        let is_regular = terms.and(running.old, running.new);
        let may_not_end =
            agreement.events.map(|events| terms.or(events.diverges, events.unsupported));
        let is_valid = agreement.neither(terms, |events| events.drops);
        Ok(Self {
            start,
            observations,
            cut_procedures,
            difference: [counts, is_covered, terms.not(agreement.same)],
            finishing: [counts, is_covered, is_regular],
            beyond_bound: [counts, terms.not(is_covered)],
            nontermination: [is_valid, terms.or(may_not_end.old, may_not_end.new)],
        })
    }

    /// Runs both versions on the input of `model`. If both finish, returns a bound that they are within.
    pub(crate) fn replay(
        &self,
        theory: &Theory,
        model: &Model,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<Option<u32>, Exhausted> {
        let pair = results.runner().pair();
        let inputs = inputs_of(theory, &self.start, pair, Some((model, &self.observations)));
        let mut counter = IterationCounter::new(pair);
        let runs = results.try_observed(&inputs, &mut counter, &budget.slice(REPLAY_STEPS));
        budget.check().map(|()| runs.finishes().then(|| counter.get_bound()))
    }

    /// The line of the first loop or recursion of each version that goes on past the bound. One in
    /// a modified function is preferred.
    pub(crate) fn find_cut_lines(&self, symbolic: &mut Symbolic<'_>) -> Sides<Option<u32>> {
        let pair = symbolic.pair;
        Sides::from_fn(|side| {
            let rank_procedure = |&id: &ProcedureId| {
                let procedure = &symbolic.procedures[id];
                let function = (procedure.side() == side).then(|| procedure.code().function())?;
                let is_unmodified = pair.functions.iter().any(|matched| {
                    matched.ids[side] == Some(function) && matched.change == Change::Unchanged
                });
                let is_source = pair.programs[side].functions[function].origin == Origin::Source;
                is_source.then(|| (is_unmodified, symbolic.location(id).line))
            };
            self.cut_procedures.iter().filter_map(rank_procedure).min().map(|(_, line)| line)
        })
    }

    /// What a run on the input of `model` does that is not modelled, as the end of "the code ...".
    pub(crate) fn find_unsupported(&self, theory: &Theory, model: &Model) -> Option<&'static str> {
        let Sides { old, new } = self.observations.agreement.events;
        let mut values = model.evaluator(&theory.terms);
        let roots: Vec<_> = [old.unsupported, new.unsupported]
            .into_iter()
            .filter(|&root| values.holds(root))
            .collect();
        theory.terms.subterms(&roots).into_iter().find_map(|term| {
            match theory.application(term)? {
                (&Operator::Unsupported(construct), _) if values.holds(term) => Some(construct),
                _ => None,
            }
        })
    }
}
