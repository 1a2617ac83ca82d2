//! Confirms the claims about code that may copy an uninitialised value.
//!
//! The provers end such a run with a fault. A real run either uses the value, and so does fault, or
//! does the same as if the value were zero. So a claim is true if it holds both of the pair and of its
//! variant with zeroed storage. The verdict has a premise for that, and the other claims are
//! confirmed here.

use std::cell::OnceCell;

use lockstep_budget::Budget;
use lockstep_ir::{Pair, Premise, Relaxation, Side};
use lockstep_lower::{calls_realloc, may_copy_uninitialised};
use lockstep_report::{FunctionStatus, Options, Regions, Verdict};
use lockstep_results::AnalysisResults;

use crate::entry::Entry;
use crate::schedule;

/// What all variants may cost. More confirms the claims about harder pairs, and delays their reports.
const CONFIRMATION_STEPS: u64 = 2_500_000;

/// Whether the claims about `pair` need its variant with zeroed storage.
pub(crate) fn needs_confirmation(pair: &Pair) -> bool {
    Side::BOTH.into_iter().any(|side| may_copy_uninitialised(pair, side))
}

/// The pairs of all entries with zeroed storage, lowered when one is first needed.
pub(crate) struct ZeroedPairs<'a> {
    lower: &'a dyn Fn(&[Relaxation]) -> Option<Vec<Pair>>,
    pairs: OnceCell<Vec<Pair>>,
}

impl<'a> ZeroedPairs<'a> {
    /// `lower` gives the pairs of all entries under some relaxations.
    pub(crate) fn new(lower: &'a dyn Fn(&[Relaxation]) -> Option<Vec<Pair>>) -> Self {
        Self { lower, pairs: OnceCell::new() }
    }

    /// The variant of `pair`, unless it calls `realloc`, whose new bytes cannot be zeroed.
    pub(crate) fn find_variant(&self, pair: &Pair) -> Option<&Pair> {
        if calls_realloc(pair) {
            return None;
        }
        let pairs =
            self.pairs.get_or_init(|| (self.lower)(&[Relaxation::Initialised]).unwrap_or_default());
        let name = &pair.entry_function(Side::Old).name;
        pairs.iter().find(|variant| variant.entry_function(Side::Old).name == *name)
    }
}

/// Withdraws the claims of `entries` that are not proved with zeroed storage too. That has a step
/// budget of its own, so that a pair which has used up `steps` keeps its claims.
pub(crate) fn confirm_claims(
    entries: &mut [Entry<'_>],
    zeroed_pairs: &ZeroedPairs<'_>,
    options: &Options,
    interrupt: &dyn Fn() -> bool,
) {
    let steps = CONFIRMATION_STEPS.min(options.steps.unwrap_or(u64::MAX));
    let budget = &Budget::interruptible(steps, interrupt);
    for entry in entries.iter_mut().filter(|entry| entry.awaits_confirmation) {
        entry.awaits_confirmation = false;
        if !has_claim_at_risk(entry) {
            continue;
        }
        let variant =
            budget.check().ok().and_then(|()| zeroed_pairs.find_variant(entry.pair)).map(|pair| {
                let mut variants = [Entry::new(pair, options)];
                schedule::run(&mut variants, budget, &|_| {});
                let [variant] = variants;
                variant
            });
        let no_claims = AnalysisResults::new(entry.pair);
        let sound = variant.as_ref().filter(|variant| variant.is_sound());
        entry.results.intersect_claims(sound.map_or(&no_claims, |variant| &variant.results));
    }
}

/// Whether `entry` claims anything that a copy could make false, and that no assumption narrows.
fn has_claim_at_risk(entry: &Entry<'_>) -> bool {
    let results = &entry.results;
    let is_callee_proved = results.functions.iter().any(|function| {
        function.name != entry.name()
            && (function.status == FunctionStatus::Equivalent || function.regions.is_some())
    });
    if results.verdict() == Verdict::Equivalent {
        let lists_premise =
            results.get_premises().any(|premise| matches!(premise, Premise::Initialised { .. }));
        let has_points_at_risk = !results.points.is_empty() && !results.never_both_fault();
        return !lists_premise && (is_callee_proved || has_points_at_risk);
    }
    is_callee_proved
        || results.regions != Regions::default()
        || !results.points.is_empty()
        || !results.list_proved_properties().is_empty()
}
