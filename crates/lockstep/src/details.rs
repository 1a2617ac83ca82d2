//! The edits and the points that follow the verdict.
//!
//! Causes and points have step budgets of their own, so that a pair which has used up `steps` is
//! marked too. The timeout ends them like any other work, so a long search collects the evidence
//! for its points in advance.

use std::cell::{Cell, RefCell};

use lockstep_budget::Budget;
use lockstep_ir::Sides;
use lockstep_points::Evidence;
use lockstep_report::{Edit, EditStatus, Options, Report};
use lockstep_testing::{sample_inputs, sample_near_witness};

use crate::edits::{Blame, has_changed_helper};
use crate::entry::Entry;
use crate::report_builder;

/// What finding the causes may cost: about a tenth of a second.
const CAUSE_STEPS: u64 = 2_000_000;
/// What the points of all entries may cost.
const POINT_STEPS: u64 = 2_000_000;
/// The inputs that are run for the points of one entry, and again near its witness. More of them turn more `unknown` into `differs`.
const SAMPLE_COUNT: usize = 48;
/// Evidence in advance may cost the search's steps so far, divided by this. It delays the verdict by that much.
const ADVANCE_DIVISOR: u64 = 8;
/// With fewer steps than this, evidence in advance would say too little.
const MIN_ADVANCE_STEPS: u64 = 40_000;

/// Works out the edits and the points of one check.
pub(crate) struct Details<'a> {
    texts: Sides<&'a str>,
    options: &'a Options,
    interrupt: &'a dyn Fn() -> bool,
    /// The evidence that was collected during the search, by the name of its entry.
    advance_evidence: RefCell<Vec<(String, Evidence)>>,
    /// Whether more steps would add little to it.
    is_advance_complete: Cell<bool>,
}

impl<'a> Details<'a> {
    pub(crate) fn new(
        texts: Sides<&'a str>,
        options: &'a Options,
        interrupt: &'a dyn Fn() -> bool,
    ) -> Self {
        let is_advance_complete = Cell::new(!options.points);
        Self {
            texts,
            options,
            interrupt,
            advance_evidence: RefCell::default(),
            is_advance_complete,
        }
    }

    /// Collects evidence for the points, in case the timeout ends a search that has `spent_steps`.
    pub(crate) fn collect_in_advance(&self, entries: &[Entry<'_>], spent_steps: u64) {
        let steps = POINT_STEPS.min(spent_steps / ADVANCE_DIVISOR);
        if steps < MIN_ADVANCE_STEPS || self.is_advance_complete.get() {
            return;
        }
        let budget = Budget::interruptible(steps, self.interrupt);
        if let Some(evidence) = self.collect_evidence(entries, &budget) {
            self.advance_evidence.replace(evidence);
            self.is_advance_complete.set(steps == POINT_STEPS || budget.spent() < steps / 4);
        }
    }

    /// The edits with their causes, if the options ask for them. Also marks the functions that hold a
    /// cause, which the headline of a pair with changed helpers needs in any case.
    pub(crate) fn find_causes(&self, entry: &mut Entry<'_>) -> Option<Blame<'a>> {
        let is_required = self.options.points
            || entry.results.witness().is_some() && has_changed_helper(entry.pair);
        let mut blame = is_required.then(|| Blame::new(self.texts, self.options, entry.pair))?;
        blame.find_causes(entry, &Budget::interruptible(CAUSE_STEPS, self.interrupt));
        self.options.points.then_some(blame)
    }

    /// Completes the points of `entries` by a dependence analysis and by runs.
    pub(crate) fn complete_points(&self, entries: &mut [Entry<'_>]) {
        let budget = Budget::interruptible(POINT_STEPS, self.interrupt);
        let mut evidence =
            self.collect_evidence(entries, &budget).unwrap_or_else(|| self.advance_evidence.take());
        for entry in entries {
            if !entry.is_sound() {
                entry.results.points.clear();
            }
            if let Some(index) = evidence.iter().position(|(name, _)| name == entry.name()) {
                let has_custom_alignment = entry.results.alignment.is_some();
                let (_, evidence) = evidence.swap_remove(index);
                evidence.complete_points(&mut entry.results.points, has_custom_alignment);
            }
        }
    }

    /// The evidence for as many of `entries` as `budget` allows, or `None` if it is interrupted.
    fn collect_evidence(
        &self,
        entries: &[Entry<'_>],
        budget: &Budget,
    ) -> Option<Vec<(String, Evidence)>> {
        // Next to an entry that has changed, one that has not needs no marks.
        let has_change = entries.iter().any(|entry| !entry.is_identical);
        let marked: Vec<_> =
            entries.iter().filter(|entry| !(has_change && entry.is_identical)).collect();
        // Each entry tokenises the texts again.
        let tokenising_steps = 4 * (self.texts.old.len() + self.texts.new.len()) as u64;
        let mut evidence = Vec::new();
        for (index, entry) in marked.iter().enumerate() {
            if (self.interrupt)() || index > 0 && budget.consume_steps(tokenising_steps).is_err() {
                break;
            }
            let share = budget.slice(budget.remaining() / (marked.len() - index).min(2) as u64);
            let (results, sampling) = (&entry.results, share.slice(share.remaining() / 8));
            let witness = results.witness().filter(|_| index == 0).map(|witness| witness.inputs());
            let mut samples = sample_inputs(results.runner(), SAMPLE_COUNT, &sampling);
            if let Some(witness) = witness {
                let sampling = share.slice(share.remaining() / 8);
                samples.extend(sample_near_witness(
                    results.runner(),
                    witness,
                    SAMPLE_COUNT,
                    &sampling,
                ));
            }
            let (pair, texts, matches) = (entry.pair, self.texts, &self.options.matches);
            let request =
                lockstep_points::Request { pair, texts, matches, witness, samples: &samples };
            evidence.push((entry.name().into(), Evidence::collect(&request, &share)));
        }
        (!(self.interrupt)()).then_some(evidence)
    }
}

/// Adds to `report` the completed points of the entries whose proofs it leaves out.
pub(crate) fn add_unproved_points(report: &mut Report, entries: &[Entry<'_>]) {
    let unsound = entries.iter().filter(|entry| !entry.is_sound());
    report.points.extend(unsound.flat_map(|entry| entry.results.points.iter().cloned()));
    report_builder::reconcile(&mut report.points);
}

/// The start of a difference is a guess, which a proof that its line is harmless overrules.
pub(crate) fn clear_harmless_starts(report: &mut Report) {
    let edits = report.edits.iter().flat_map(Edit::narrow_to_parts);
    for edit in edits.filter(|edit| edit.status == EditStatus::Harmless) {
        let [_, new_lines] = edit.get_hunk().to_indices();
        for point in &mut report.points {
            point.starts_difference &=
                !new_lines.contains(&(point.new_line as usize).wrapping_sub(1));
        }
    }
}
