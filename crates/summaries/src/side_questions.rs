//! The `overflow`, `aliasing` and `state` side questions, for the code that the summaries cover.

use std::cell::RefCell;
use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_report::{Status, Verdict};
use lockstep_results::{AnalysisResults, Property};
use lockstep_solver::Term;
use lockstep_symbolic::{Observations, Start, inputs_of};

use crate::analysis::Analysis;
use crate::comparison::{Comparison, Runs, SHALLOW, replay_share};
use crate::search::{Goal, Limits, SearchResult};

/// The longest sequence of calls in which a difference is looked for.
const MAX_CALL_COUNT: usize = 4;
/// The most ways for arguments to overlap that are gone through one by one.
const MAX_OVERLAP_COUNT: usize = 24;
/// Overlap rarely bounds a loop, so unrolling one is of little use.
const OVERLAPPING: Limits = Limits { depth: 10, learns: false };

impl Comparison {
    /// Whether what is explored already shows that neither version can overflow.
    pub(crate) fn never_overflows(
        &self,
        analysis: &mut Analysis<'_>,
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let agreement =
            Runs::of(analysis, &self.start, &self.exploration, budget)?.observations.agreement;
        let terms = analysis.terms();
        let calm = [
            agreement.neither(terms, |events| events.overflows),
            agreement.neither(terms, |events| events.unsupported),
        ];
        let calm = terms.all(calm);
        let may_overflow = terms.not(calm);
        analysis.refutes(&[may_overflow], budget)
    }

    /// `analysis` must be one in which overflow wraps.
    pub(crate) fn decide_overflow(
        &mut self,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        self.decide_property(
            Property::Overflow,
            SHALLOW,
            |analysis, agreement| analysis.overflow_goal(agreement),
            analysis,
            results,
            budget,
        )
    }

    /// Tries to prove that versions which agree on separate objects agree however they overlap.
    pub(crate) fn decide_aliasing(
        &mut self,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let is_same = results.verdict() == Verdict::Equivalent
            && results.status(Property::Termination) == Status::Same;
        let starts =
            is_same.then(|| self.start.overlapping(&mut analysis.symbolic, MAX_OVERLAP_COUNT));
        let Some(starts) = starts.flatten() else { return Ok(()) };
        for start in starts {
            let search_result = analysis.search(
                &mut self.exploration.clone(),
                OVERLAPPING,
                budget,
                &mut |analysis, exploration| {
                    let runs = Runs::of(analysis, &start, exploration, budget)?;
                    let agreement = runs.observations.agreement;
                    let condition = analysis.terms().not(agreement.same);
                    Ok(Goal { condition, ..analysis.outcome_goal(&agreement) })
                },
                &mut |_, _, _| Ok(false),
            )?;
            if !matches!(search_result, SearchResult::Never) {
                return Ok(());
            }
        }
        results.prove_same(Property::Aliasing);
        Ok(())
    }

    /// Checks whether a later call can differ, when the first is proved not to.
    pub(crate) fn decide_state(
        &mut self,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        if results.verdict() != Verdict::Equivalent {
            return Ok(());
        }
        // Equal outcomes leave the shared globals equal. So if a call from any such state has equal
        // outcomes, every later call does.
        if let Ok(later) = self.start.clone().after_any_calls(&mut analysis.symbolic)
            && let SearchResult::Never = self.search_calls(analysis, &[later], None, budget)?
        {
            results.prove_same(Property::State);
            return Ok(());
        }
        let mut starts = vec![self.start.clone()];
        while starts.len() < MAX_CALL_COUNT && results.status(Property::State) == Status::Unknown {
            let Ok(next) = Start::new(&mut analysis.symbolic, Rc::clone(&self.pair)) else { break };
            starts.push(next);
            self.search_calls(analysis, &starts, Some(results), budget)?;
        }
        Ok(())
    }

    /// Looks for consecutive calls of which only the last differs, and replays them if it can.
    fn search_calls(
        &mut self,
        analysis: &mut Analysis<'_>,
        starts: &[Start],
        mut results: Option<&mut AnalysisResults<'_>>,
        budget: &Budget,
    ) -> Result<SearchResult, Exhausted> {
        let latest = RefCell::new(Vec::new());
        let pair = Rc::clone(&self.pair);
        analysis.search(
            &mut self.exploration,
            SHALLOW,
            budget,
            &mut |analysis, exploration| {
                let calls = analysis.unfold_linked(exploration, budget, |unfolder| {
                    let mut calls: Vec<Observations> = Vec::new();
                    for start in starts {
                        let start = calls
                            .last()
                            .map_or_else(|| start.clone(), |earlier| start.clone().after(earlier));
                        calls.push(start.run(unfolder)?);
                    }
                    Ok(calls)
                })?;
                let goal = last_call_differs(analysis, &calls);
                latest.replace(calls);
                Ok(goal)
            },
            &mut |analysis, _, model| {
                let Some(results) = &mut results else { return Ok(false) };
                let (theory, calls) = (&analysis.symbolic.theory, latest.borrow());
                let inputs = starts
                    .iter()
                    .zip(calls.iter())
                    .map(|(start, call)| inputs_of(theory, start, &pair, Some((model, call))));
                results.try_calls(&inputs.collect::<Vec<_>>(), &replay_share(budget));
                Ok(results.status(Property::State) == Status::Differs)
            },
        )
    }
}

fn last_call_differs(analysis: &mut Analysis<'_>, calls: &[Observations]) -> Goal {
    let mut goal = Goal { condition: Term::TRUE, scope: Term::TRUE, covered: Term::TRUE };
    for (position, call) in calls.iter().enumerate() {
        let (agreement, this) = (&call.agreement, analysis.outcome_goal(&call.agreement));
        let terms = analysis.terms();
        let condition = if position + 1 == calls.len() {
            terms.not(agreement.same)
        } else {
            let events = agreement.events.old;
            let ends = terms.any([events.faults, events.diverges, call.exits.old]);
            let returns = terms.not(ends);
            terms.and(agreement.same, returns)
        };
        goal = Goal {
            condition: terms.and(goal.condition, condition),
            scope: terms.and(goal.scope, this.scope),
            covered: terms.and(goal.covered, this.covered),
        };
    }
    goal
}
