//! One version's own summary: a condition and an effect for each path (the paper's section 3).
//!
//! The engine keeps a function's paths merged in one term. They are taken apart here for a reader,
//! from a pair that has the same version on both sides. No verdict depends on it.

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::Side;
use lockstep_report::{Path, PathSummary};
use lockstep_solver::{Model, Term};
use lockstep_symbolic::{Effects, Observations, ObservedLocation};

use super::cube::{Cube, Region};
use super::effect::{Case, ExitKind, Mention, mentions};
use super::print::Printer;
use crate::analysis::{Analysis, Solved};
use crate::comparison::Comparison;
use crate::search::{Goal, Limits};

/// The paths that are looked at, whether or not they can be written in C.
const MAX_PATH_COUNT: usize = 12;
/// A path's effect names at most this many locations in memory.
const MAX_LOCATION_COUNT: usize = 6;
/// No loop goes past `--unwind`, but one that never ends can be proved so.
const LIMITS: Limits = Limits { depth: 0, learns: true };

/// The paths that are known so far, each with its condition.
#[derive(Default)]
struct Listing {
    paths: Vec<(Cube, Path)>,
    /// The conditions of those that C cannot express.
    skipped: Vec<Term>,
    /// How many have been looked at. A later one may have taken an earlier one's place.
    count: usize,
    is_complete: bool,
}

impl Comparison {
    /// The entry's paths, as far as the steps go.
    pub(crate) fn list_paths(
        &mut self,
        analysis: &mut Analysis<'_>,
        budget: &Budget,
    ) -> PathSummary {
        let (mut listing, mut summary) = (Listing::default(), PathSummary::default());
        let _ = self.grow_listing(analysis, &mut listing, budget);
        listing.paths.sort_by(|a, b| a.0.cmp(&b.0));
        summary.paths = listing.paths.into_iter().map(|(_, path)| path).collect();
        summary.complete = listing.is_complete;
        summary
    }

    fn grow_listing(
        &mut self,
        analysis: &mut Analysis<'_>,
        listing: &mut Listing,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let (mut runs, mut effects) = self.unfold_effects(analysis, budget)?;
        loop {
            let mut goal = analysis.outcome_goal(&runs.agreement);
            let terms = analysis.terms();
            let listed =
                Region(listing.paths.iter().map(|path| path.0.clone()).collect()).term(terms);
            let seen = terms.any(listing.skipped.iter().copied().chain([listed]));
            let (unseen, supported) =
                (terms.not(seen), runs.agreement.neither(terms, |events| events.unsupported));
            let rest = analysis.solve(&[goal.scope, unseen], budget)?;
            if !matches!(rest, Solved::Model(_)) || listing.count == MAX_PATH_COUNT {
                listing.is_complete = matches!(rest, Solved::Never) && listing.skipped.is_empty();
                return Ok(());
            }
            goal.condition = analysis.terms().and(supported, goal.covered);
            if let Solved::Model(model) =
                analysis.solve(&[goal.scope, goal.condition, unseen], budget)?
            {
                listing.count += 1;
                self.add_path(analysis, (&runs, &effects), &model, goal, listing, budget)?;
                continue;
            }
            let events = runs.agreement.events;
            goal.condition = analysis.terms().and(events.old.diverges, events.new.diverges);
            let Solved::Model(divergent) =
                analysis.solve(&[goal.scope, goal.condition, unseen], budget)?
            else {
                return Ok(());
            };
            if analysis.refine(&mut self.exploration, LIMITS, &goal, &divergent, budget)?.is_err() {
                return Ok(());
            }
            (runs, effects) = self.unfold_effects(analysis, budget)?;
        }
    }

    fn unfold_effects(
        &self,
        analysis: &mut Analysis<'_>,
        budget: &Budget,
    ) -> Result<(Observations, Effects), Exhausted> {
        let runs =
            analysis.unfold(&self.exploration, budget, |unfolder| self.start.run(unfolder))?;
        let effects = self.start.effects(&mut analysis.symbolic, &runs, Side::New);
        Ok((runs, effects))
    }

    fn add_path(
        &self,
        analysis: &mut Analysis<'_>,
        (runs, effects): (&Observations, &Effects),
        model: &Model,
        goal: Goal,
        listing: &mut Listing,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let mut case = Case::new(analysis.terms(), runs, model, goal);
        let is_finished = matches!(case.ends.new, ExitKind::Returns | ExitKind::Exits);
        let numbers = effects.numbers.iter().filter(|_| is_finished).collect();
        // What is left out as untouched is claimed to be, or a wider cube could hide a write.
        let (mut reported, mut location_count) = (Vec::new(), 0);
        for mention in mentions(analysis, numbers, model, budget)? {
            let Mention { observable, values, .. } = &mention;
            let is_memory = matches!(observable.location, ObservedLocation::Memory(..));
            if is_memory && values.old == values.new {
                case.claim(analysis.terms().eq(observable.values.old, observable.values.new));
                continue;
            }
            location_count += usize::from(is_memory);
            reported
                .extend((!is_memory || location_count <= MAX_LOCATION_COUNT).then_some(mention));
        }
        // Otherwise the cube would spread over other paths wherever their results happen to meet.
        let trace = runs.traces.new;
        let roots = reported.iter().map(|mention| mention.observable.values.new).chain([trace]);
        let path = case.path(analysis, roots, model, budget)?;
        let condition = analysis.terms().all(path.conditions.iter().copied());
        case.claim(condition);

        let Some(cube) = case.widen(analysis, &self.start, &mut reported, model, budget)? else {
            listing.skipped.push(condition);
            return Ok(());
        };
        let printer = Printer::new(&analysis.symbolic, &self.start);
        let mut found = Path::default();
        found.condition = printer.region(&Region(vec![cube.clone()]));
        found.effect = case.describe(&printer, Side::New, &reported);
        if location_count > MAX_LOCATION_COUNT {
            found.effect += ", …";
        }
        if is_finished && path.value(trace) != effects.first_trace {
            found.effect += ", and may print or call an external function";
        }
        listing
            .paths
            .retain(|(other, path)| path.effect != found.effect || cube.hull(other) != cube);
        listing.paths.push((cube, found));
        Ok(())
    }
}
