//! Questions about variants of a pair: whether a proof holds without its premises, and whether the
//! versions differ where the old one is defined.
//!
//! A premise that the proof can do without cannot matter, and so is not listed as an assumption.

use std::collections::BTreeMap;

use lockstep_budget::Budget;
use lockstep_ir::{DroppedInputs, Pair, Premise, Relaxation, Side};
use lockstep_lower::may_copy_uninitialised;
use lockstep_report::{Options, SideQuestion, Status, Verdict};
use lockstep_results::Property;

use crate::entry::Entry;
use crate::schedule;
use crate::uninitialised::ZeroedPairs;

/// What one variant may cost, beyond twice what the check has cost so far.
const VARIANT_STEPS: u64 = 300_000;
/// What shrinking a variant's witness may cost.
const SHRINKING_STEPS: u64 = 50_000;

/// The pairs of all entries under each set of relaxations that has been asked for.
struct RelaxedPairs<'a> {
    lower: &'a dyn Fn(&[Relaxation]) -> Option<Vec<Pair>>,
    lowered: BTreeMap<Vec<Relaxation>, Option<Vec<Pair>>>,
}

/// Proves each of `entries`, which are all equivalent, without as many premises as it can.
/// `lower` gives their pairs again, in the same order, under some relaxations.
pub(crate) fn discharge_premises(
    entries: &mut [Entry<'_>],
    lower: &dyn Fn(&[Relaxation]) -> Option<Vec<Pair>>,
    options: &Options,
    budget: &Budget,
) {
    let mut pairs = RelaxedPairs { lower, lowered: BTreeMap::new() };
    let steps = VARIANT_STEPS + 2 * budget.spent() / entries.len() as u64;
    for (index, entry) in entries.iter_mut().enumerate() {
        let candidates: Vec<_> =
            entry.results.get_premises().filter_map(Premise::get_relaxation).collect();
        let mut is_proved = |entry: &mut Entry<'_>, relaxations: &[Relaxation]| {
            budget.check().is_ok()
                && pairs.get(index, relaxations).is_some_and(|pair| {
                    pair.entry_function(Side::Old).name == entry.name()
                        && prove_relaxed(entry, pair, relaxations, options, &budget.slice(steps))
                })
        };
        // Two premises that each proof can do without need not both be dispensable at once.
        let mut discharged = Vec::new();
        if candidates.len() > 1 && is_proved(entry, &candidates) {
            discharged = candidates;
        } else {
            for relaxation in candidates {
                discharged.push(relaxation);
                if !is_proved(entry, &discharged) {
                    discharged.pop();
                }
            }
        }
        entry.results.discharge_premises(&discharged);
    }
}

impl RelaxedPairs<'_> {
    fn get(&mut self, index: usize, relaxations: &[Relaxation]) -> Option<&Pair> {
        let pairs =
            self.lowered.entry(relaxations.to_vec()).or_insert_with(|| (self.lower)(relaxations));
        pairs.as_ref()?.get(index)
    }
}

/// Whether all that is proved of `entry` holds of its relaxed `pair` too. A difference that takes
/// only a failed allocation is recorded as the witness of that side question.
fn prove_relaxed(
    entry: &mut Entry<'_>,
    pair: &Pair,
    relaxations: &[Relaxation],
    options: &Options,
    budget: &Budget,
) -> bool {
    let required: Vec<_> = Property::ALL
        .into_iter()
        .filter(|&property| entry.results.status(property) == Status::Same)
        .collect();
    let mut variant = Entry::for_variant(pair, options, required.clone());
    schedule::decide(&mut variant, budget);
    if relaxations == [Relaxation::Allocation] {
        entry.allocation_witness = take_witness(&mut variant, budget);
    }
    variant.results.verdict() == Verdict::Equivalent && variant.has_proved(&required)
}

/// Answers the `refinement` question of an `entry` that differs.
pub(crate) fn decide_refinement(
    entry: &mut Entry<'_>,
    zeroed_pairs: &ZeroedPairs<'_>,
    options: &Options,
    budget: &Budget,
) {
    let is_undefined = |witness: &lockstep_results::Witness| {
        witness.execution_pair().runs.old.exit_kind.is_undefined()
    };
    if !entry.results.witness().is_some_and(is_undefined) || budget.check().is_err() {
        return;
    }
    let mut refinement = compare_where_defined(entry.pair, options, budget);
    // The proof also drops the inputs on which the old version only copies an uninitialised value.
    if refinement.status == Status::Same && may_copy_uninitialised(entry.pair, Side::Old) {
        let is_confirmed = zeroed_pairs.find_variant(entry.pair).is_some_and(|pair| {
            compare_where_defined(pair, options, budget).status == Status::Same
        });
        if !is_confirmed {
            refinement.status = Status::Unknown;
        }
    }
    entry.refinement = Some(refinement);
}

/// Compares the versions of `pair` on the inputs on which the old one is defined.
fn compare_where_defined(pair: &Pair, options: &Options, budget: &Budget) -> SideQuestion {
    let pair = Pair { dropped: DroppedInputs::Undefined, ..pair.clone() };
    let mut variant = Entry::for_variant(&pair, options, vec![Property::Termination]);
    schedule::decide(&mut variant, &budget.slice(VARIANT_STEPS));
    let mut refinement = SideQuestion::default();
    refinement.witness = take_witness(&mut variant, budget);
    if refinement.witness.is_some() {
        refinement.status = Status::Differs;
    } else if variant.results.is_proved() && variant.has_proved(&[Property::Termination]) {
        refinement.status = Status::Same;
    }
    refinement
}

fn take_witness(variant: &mut Entry<'_>, budget: &Budget) -> Option<lockstep_report::Witness> {
    variant.results.witness()?;
    variant.results.simplify(&budget.slice(SHRINKING_STEPS));
    Some(variant.results.report_witness(variant.results.witness()?))
}
