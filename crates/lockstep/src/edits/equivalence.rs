//! Proves a variant equivalent to one of the versions, and finds what that proof assumes.

use lockstep_budget::Budget;
use lockstep_ir::{Relaxation, Sides};
use lockstep_lower::Prepared;
use lockstep_report::{Assumption, AssumptionKind, Options, Verdict};
use lockstep_results::Property;

use crate::entry::Entry;
use crate::{prepare_within, relaxations, report_builder, schedule};

/// The assumptions under which `texts` are equivalent, if that is proved within `budget`.
/// `prepared` is their lowering, and `required` lists the side questions to work on.
pub(super) fn prove_equivalence(
    texts: Sides<&str>,
    prepared: &Prepared,
    options: &Options,
    required: &[Property],
    budget: &Budget,
) -> Option<Vec<Assumption>> {
    let mut entries = Vec::new();
    for pair in &prepared.pairs {
        let entry = entries.push_mut(Entry::for_variant(pair, options, required.to_vec()));
        schedule::decide(entry, budget);
        if entry.results.verdict() != Verdict::Equivalent || !entry.is_sound() {
            return None;
        }
    }
    let lower = |relaxations: &[Relaxation]| {
        Some(prepare_within(texts.old, texts.new, options, relaxations, budget).ok()?.pairs)
    };
    relaxations::discharge_premises(&mut entries, &lower, options, budget);
    Some(report_builder::report(&entries, prepared, options, None).assumptions)
}

/// The kinds of `assumptions` other than `overflow` and those that the verdict has `listed`.
pub(super) fn list_extra_assumptions(
    assumptions: &[Assumption],
    listed: &[Assumption],
) -> Vec<AssumptionKind> {
    use AssumptionKind::*;
    let is_allowed = |assumption: &Assumption| match assumption.id {
        Overflow | User => true,
        // The text of these names an example input or a line, which does not change their meaning.
        State | Termination | Aliasing | Allocation | Undefined | Order => {
            listed.iter().any(|other| other.id == assumption.id)
        }
        _ => listed.contains(assumption),
    };
    assumptions.iter().filter(|assumption| !is_allowed(assumption)).map(|extra| extra.id).collect()
}
