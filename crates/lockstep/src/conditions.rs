//! A short sufficient condition for a pair with memory: that an integer input is distinct from
//! another one, or from one value.
//!
//! The regions of such a pair name cells, and hide that all that matters is whether two indices
//! meet. The witness proposes the two operands, and `correlate` proves each of their orders.

use lockstep_budget::Budget;
use lockstep_interpreter::InputClassification;
use lockstep_ir::{Datum, Pair, Relaxation, Shape, Sides};
use lockstep_report::{Engine, Options, Regions, Verdict};
use lockstep_results::Property;

use crate::entry::Entry;
use crate::uninitialised::{ZeroedPairs, needs_confirmation};
use crate::{prepare_within, schedule};

/// The integer inputs that are compared with each other.
const MAX_INPUT_COUNT: usize = 8;
/// What one run of a varied witness may cost.
const RUN_STEPS: u64 = 5_000;
/// What the whole search may cost.
const SEARCH_STEPS: u64 = 600_000;

/// Adds a proved condition `a != b` or `a != 3` to the regions of an `entry` that differs, if it finds one.
pub(crate) fn find_sufficient_condition(
    entry: &mut Entry<'_>,
    texts: Sides<&str>,
    options: &Options,
    budget: &Budget,
) {
    let (pair, budget) = (entry.pair, &budget.slice(SEARCH_STEPS));
    let has_memory = pair
        .inputs
        .iter()
        .any(|input| matches!(pair.shapes[input.shape], Shape::Pointer(..) | Shape::Array(..)));
    if !has_memory || entry.results.regions.complete || options.engine != Engine::Auto {
        return;
    }
    let is_proved = |names: &[String; 2]| {
        ["<", ">"].into_iter().all(|operator| {
            let mut options = options.clone();
            (options.engine, options.entry) = (Engine::Correlate, Some(entry.name().into()));
            options.assume.push(format!("{} {operator} {}", names[0], names[1]));
            prove_same(texts, &options, budget)
        })
    };
    let Some([first, second]) = list_candidates(entry, budget).into_iter().find(is_proved) else {
        return;
    };
    let (regions, condition) = (&mut entry.results.regions, format!("{first} != {second}"));
    regions.same = match regions.same == Regions::default().same {
        true => condition.clone(),
        false => format!("{condition} || {}", regions.same),
    };
    regions.sufficient = Some(condition);
}

/// Of the integer inputs that stop differing when they move: the pairs that the witness has equal,
/// and then each one with its value there.
fn list_candidates(entry: &Entry<'_>, budget: &Budget) -> Vec<[String; 2]> {
    let (pair, Some(witness)) = (entry.pair, entry.results.witness()) else { return Vec::new() };
    let integers = witness.inputs().values.iter().enumerate().filter_map(|(index, datum)| {
        match (datum, &pair.shapes[pair.inputs[index].shape]) {
            (Datum::Zero, Shape::Int(_)) => Some((index, 0.into())),
            (Datum::Int(value), _) => Some((index, value.clone())),
            _ => None,
        }
    });
    let mut integers: Vec<_> = integers.take(MAX_INPUT_COUNT).collect();
    integers.retain(|(index, value)| {
        [1, -1].into_iter().all(|offset: i8| {
            let mut inputs = witness.inputs().clone();
            inputs.values[*index] = Datum::Int(value + offset);
            let execution_pair = entry.results.runner().compare(&inputs, &budget.slice(RUN_STEPS));
            execution_pair.classification() != InputClassification::Different
        })
    });
    let mut candidates = Vec::new();
    let get_name = |index: usize| pair.inputs[index].name.clone();
    let get_shape = |index: usize| &pair.shapes[pair.inputs[index].shape];
    for (position, (first, value)) in integers.iter().enumerate() {
        // Between two types the assumption would compare converted values, and a region does not.
        let equal = integers[position + 1..]
            .iter()
            .filter(|(second, other)| other == value && get_shape(*second) == get_shape(*first));
        candidates.extend(equal.map(|(second, _)| [*first, *second].map(get_name)));
    }
    candidates.extend(integers.iter().map(|(index, value)| [get_name(*index), value.to_string()]));
    candidates
}

/// Whether the outcomes and termination are proved the same under `options`, on some input.
fn prove_same(texts: Sides<&str>, options: &Options, budget: &Budget) -> bool {
    let steps = crate::edits::estimate_lowering_steps(texts);
    let lower = |relaxations: &[Relaxation]| {
        (steps <= budget.remaining() && budget.consume_steps(steps).is_ok()).then(|| {
            Some(prepare_within(texts.old, texts.new, options, relaxations, budget).ok()?.pairs)
        })?
    };
    let prove = |pair: &Pair| {
        let mut variant = Entry::for_variant(pair, options, vec![Property::Termination]);
        schedule::decide(&mut variant, &budget.slice(budget.remaining() / 2));
        variant.results.verdict() == Verdict::Equivalent
            && variant.has_proved(&[Property::Termination])
    };
    lower(&[]).is_some_and(|pairs| {
        prove(&pairs[0])
            && (!needs_confirmation(&pairs[0])
                || ZeroedPairs::new(&lower).find_variant(&pairs[0]).is_some_and(prove))
    })
}
