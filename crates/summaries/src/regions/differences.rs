//! Path differences: a condition, and what each version does under it (the paper's Definition 11).
//!
//! Pairs of paths are found by solving for a differing input that no listed pair holds yet, so the
//! many pairs that agree are never looked at.

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::Sides;
use lockstep_report::{PathDifference, WitnessKind};
use lockstep_solver::{Model, Terms};
use lockstep_symbolic::{Observable, Observations};

use super::cube::{Cube, Region};
use super::effect::{Case, ExitKind, mentions};
use super::print::Printer;
use crate::analysis::{Analysis, Solved};
use crate::comparison::Comparison;
use crate::search::Goal;

/// One description names at most this many locations in memory.
const MAX_LOCATION_COUNT: usize = 3;

impl Comparison {
    /// Lists more ways in which the versions differ, inside the region where they are known to.
    pub(super) fn find_differences(
        &mut self,
        analysis: &mut Analysis<'_>,
        observations: &Observations,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let agreement = &observations.agreement;
        let goal = analysis.outcome_goal(agreement);
        let known = self.summary.outcome.union(&self.summary.termination).term(analysis.terms());
        let differs = analysis.terms().or(agreement.outcome_differs, agreement.termination_differs);
        while self.summary.differences.len() < PathDifference::MAX_LISTED_COUNT {
            let terms = analysis.terms();
            let listed =
                Region(self.summary.differences.iter().map(|(_, cube)| cube.clone()).collect())
                    .term(terms);
            let conditions = [goal.scope, goal.covered, known, differs, terms.not(listed)];
            let Solved::Model(model) = analysis.solve(&conditions, budget)? else { break };
            let Some(found) = self.difference_at(
                analysis,
                observations,
                &model,
                Goal { condition: differs, ..goal },
                budget,
            )?
            else {
                break;
            };
            self.summary.differences.push(found);
            self.summary.differences.sort_by(|a, b| a.1.cmp(&b.1));
        }
        if self.summary.complete {
            let (cubes, terms) =
                (self.summary.differences.iter().map(|(_, cube)| cube.clone()), analysis.terms());
            let listed = Region(cubes.collect()).term(terms);
            let unlisted = [goal.scope, known, terms.not(listed)];
            self.summary.lists_all_differences =
                matches!(analysis.solve(&unlisted, budget)?, Solved::Never);
        }
        Ok(())
    }

    fn difference_at(
        &self,
        analysis: &mut Analysis<'_>,
        observations: &Observations,
        model: &Model,
        goal: Goal,
        budget: &Budget,
    ) -> Result<Option<(PathDifference, Cube)>, Exhausted> {
        let mut case = Case::new(analysis.terms(), observations, model, goal);
        case.is_difference = true;
        let ends = case.ends;
        let selected = select_observables(analysis.terms(), observations, model, ends);
        let mut mentions = mentions(analysis, selected, model, budget)?;
        let Some(cube) = case.widen(analysis, &self.start, &mut mentions, model, budget)? else {
            return Ok(None);
        };

        let printer = Printer::new(&analysis.symbolic, &self.start);
        let mut difference = PathDifference::default();
        difference.condition = printer.region(&Region(vec![cube.clone()]));
        difference.kind = match [ends.old, ends.new] {
            ends if ends.contains(&ExitKind::Diverges) => WitnessKind::Termination,
            ends if ends.contains(&ExitKind::Faults) => WitnessKind::Fault,
            _ => WitnessKind::Output,
        };
        Sides { old: difference.old, new: difference.new } =
            Sides::from_fn(|side| case.describe(&printer, side, &mentions));
        difference.has_unknown_value = case.has_unknown_value(&printer, &mentions);
        Ok(Some((difference, cube)))
    }
}

/// The results, and the first few locations in memory that differ in the model.
fn select_observables<'a>(
    terms: &Terms,
    observations: &'a Observations,
    model: &Model,
    ends: Sides<ExitKind>,
) -> Vec<&'a Observable> {
    let mut values = model.evaluator(terms);
    let both_finish =
        [ends.old, ends.new].iter().all(|end| matches!(end, ExitKind::Exits | ExitKind::Returns));
    let (results, parts): (Vec<_>, Vec<_>) = observations
        .observables
        .iter()
        .partition(|observable| observable.location.is_complete_result());
    let parts = parts.into_iter().filter(|observable| {
        both_finish && values.int(observable.values.old) != values.int(observable.values.new)
    });
    results.into_iter().chain(parts.take(MAX_LOCATION_COUNT)).collect()
}
