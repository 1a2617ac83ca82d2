//! The difference summary of an entry: where it differs, and where it is the same (the paper's
//! sections 4 and 5.2), in a form that a person can read.
//!
//! A region is a union of cubes. Each cube starts as the path that one model takes and is widened
//! for as long as the solver proves the claim for all of it, whatever the uninterpreted calls mean.
//! So a cube stays true after any refinement, and regions only grow.

mod cube;
mod differences;
mod effect;
mod operators;
mod paths;
mod print;
mod readability;
mod widen;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::Side;
use lockstep_report::{PathDifference, Regions, Status, Verdict};
use lockstep_results::{AnalysisResults, InputClassification, Property};
use lockstep_solver::Term;
use lockstep_symbolic::Template;

use self::cube::{Cube, Region};
use self::print::Printer;
use self::widen::Claim;
use crate::analysis::{Analysis, Solved};
use crate::comparison::{Comparison, Runs};
use crate::exploration::Exploration;
use crate::search::Goal;

/// A region of more cubes than this is no longer worth reading.
const MAX_CUBE_COUNT: usize = 12;
/// What the test for a tautology may cost.
const TAUTOLOGY_STEPS: u64 = 100_000;

/// What is known so far about where two entries differ.
#[derive(Default)]
pub(crate) struct Summary {
    /// It starts afresh, since the first cubes are cheapest to find before much is unrolled.
    pub(crate) exploration: Exploration,
    /// Both finish, with different outcomes.
    outcome: Region,
    /// Exactly one diverges.
    termination: Region,
    same: Region,
    /// Whether they are the same on every other input.
    complete: bool,
    /// The path differences, each with its condition.
    differences: Vec<(PathDifference, Cube)>,
    /// Whether `differences` cover every input on which the versions differ.
    lists_all_differences: bool,
    /// The cubes of `outcome` that only say that the two results are unequal.
    restatements: Vec<Cube>,
    /// The `same` region that was last put into the results.
    published: String,
}

/// One of the three parts of a difference summary.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Outcome,
    Termination,
    Same,
}

impl Comparison {
    /// Grows the regions until they are complete or stuck, and puts them into the results.
    pub(crate) fn find_regions(
        &mut self,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let is_same = results.verdict() == Verdict::Equivalent
            && results.status(Property::Termination) == Status::Same;
        self.summary.complete |= is_same;
        let finished = if is_same { Ok(()) } else { self.grow_regions(analysis, results, budget) };
        let different = self.summary.outcome.union(&self.summary.termination);
        let is_everywhere =
            readability::is_tautology(analysis, &different, &budget.slice(TAUTOLOGY_STEPS));
        self.publish(analysis, results, is_everywhere == Ok(true));
        finished
    }

    fn grow_regions(
        &mut self,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        loop {
            let runs = Runs::of(analysis, &self.start, &self.summary.exploration, budget)?;
            let agreement = runs.observations.agreement;
            self.grow(Part::Outcome, analysis, &runs, results, budget)?;
            self.grow(Part::Termination, analysis, &runs, results, budget)?;

            let terms = analysis.terms();
            let known = [
                self.summary.outcome.term(terms),
                self.summary.termination.term(terms),
                agreement.same,
            ];
            let known = terms.any(known);
            let goal = Goal { condition: terms.not(known), ..analysis.outcome_goal(&agreement) };
            let rest = analysis.solve(&[goal.scope, goal.condition], budget)?;
            self.summary.complete = matches!(rest, Solved::Never);
            if !self.summary.complete {
                self.grow(Part::Same, analysis, &runs, results, budget)?;
            }
            self.find_differences(analysis, &runs.observations, budget)?;
            self.share_same_region(analysis, &runs, budget)?;

            let is_full =
                self.summary.outcome.len().max(self.summary.termination.len()) >= MAX_CUBE_COUNT;
            let limits = self.limits(analysis, results);
            match rest {
                Solved::Model(model)
                    if !is_full
                        && analysis
                            .refine(&mut self.summary.exploration, limits, &goal, &model, budget)?
                            .is_ok() => {}
                _ => return Ok(()),
            }
        }
    }

    /// Adds cubes to one region until the explored paths give no more.
    fn grow(
        &mut self,
        part: Part,
        analysis: &mut Analysis<'_>,
        runs: &Runs,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let agreement = &runs.observations.agreement;
        let (region, condition) = match part {
            Part::Outcome => (&mut self.summary.outcome, agreement.outcome_differs),
            Part::Termination => (&mut self.summary.termination, agreement.termination_differs),
            Part::Same => (&mut self.summary.same, agreement.same),
        };
        let goal = Goal { condition, ..analysis.outcome_goal(agreement) };
        let mut claim = Claim::new(analysis, &self.start, &goal);
        while region.len() < MAX_CUBE_COUNT {
            let inside = region.term(analysis.terms());
            let outside = analysis.terms().not(inside);
            let Solved::Model(model) =
                analysis.solve(&[goal.scope, goal.covered, condition, outside], budget)?
            else {
                break;
            };
            let Some(cube) = claim.cube_around(analysis, &model, budget)? else { break };
            // A cube that is wholly excluded would be true, and would mislead.
            if part != Part::Same
                && runs.replay_smallest(
                    analysis,
                    (&self.start, &self.pair),
                    &goal,
                    &model,
                    results,
                    budget,
                )? != InputClassification::Different
            {
                break;
            }
            if part == Part::Outcome
                && readability::restates_results(analysis, runs, &cube, &model, budget)?
            {
                self.summary.restatements.push(cube.clone());
            }
            claim.add(analysis, region, cube, budget)?;
        }
        Ok(())
    }

    /// Lets both versions of a recursive function share their unexplored calls on the `same` region.
    fn share_same_region(
        &mut self,
        analysis: &mut Analysis<'_>,
        runs: &Runs,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let ((old, arguments), (new, _)) =
            (&runs.observations.calls[Side::Old], &runs.observations.calls[Side::New]);
        let is_generic = arguments.iter().all(|argument| self.start.cells.contains_key(argument));
        if !(is_generic
            && analysis.index.repeats(&analysis.symbolic, *new)
            && analysis.index.counterparts.get(new) == Some(old))
        {
            return Ok(());
        }
        let same = self.summary.same_term(analysis.terms());
        let region = Template::new(&analysis.symbolic.theory, arguments, &[same]);
        analysis.share_on(*new, region, &self.summary.exploration, budget)
    }

    /// `is_everywhere` says that the cubes in which they differ hold every input between them.
    fn publish(
        &mut self,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        is_everywhere: bool,
    ) {
        let (summary, mut regions) = (&mut self.summary, Regions::default());
        let printer = Printer::new(&analysis.symbolic, &self.start);
        let mut different = summary.outcome.union(&summary.termination);
        if is_everywhere {
            different = Region(vec![Cube::default()]);
        }
        let is_restated = |restatement: &Cube| {
            different.0.iter().any(|cube| cube.0.keys().eq(restatement.0.keys()))
        };
        regions.restates_results = summary.restatements.iter().any(is_restated);
        regions.lists_all_differences = summary.lists_all_differences;
        regions.different = printer.region(&different);
        regions.termination = printer.region(&summary.termination);
        regions.same = if summary.complete {
            printer.complement(&different)
        } else {
            printer.region(&summary.same)
        };
        regions.complete = summary.complete;
        // Another engine may have found more of the `same` region, unless this one is complete.
        let current = &results.regions;
        if !regions.complete
            && current.same != summary.published
            && current.same != Regions::default().same
        {
            regions.same.clone_from(&current.same);
        } else {
            summary.published.clone_from(&regions.same);
        }
        if regions.complete || !current.complete {
            results.regions = regions;
        }
        results.differences =
            summary.differences.iter().map(|(difference, _)| difference.clone()).collect();
    }
}

impl Summary {
    fn same_term(&self, terms: &mut lockstep_solver::Terms) -> Term {
        if !self.complete {
            return self.same.term(terms);
        }
        let different = self.outcome.union(&self.termination).term(terms);
        terms.not(different)
    }
}
