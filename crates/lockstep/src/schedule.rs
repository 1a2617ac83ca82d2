//! Shares the steps among entries and engines.
//!
//! Cheap things come first, and then every engine gets time slices of growing length, so that none
//! starves another. No decision here depends on a clock.

use lockstep_budget::{Budget, Exhausted};
use lockstep_report::{Engine, Verdict};

use crate::entry::Entry;

/// The time slices that testing gets before any other engine. Most differences show within them.
const BURSTS: [u64; 2] = [1_000, 8_000];
/// An engine's first full time slice. Each later one is twice as long.
const INITIAL_SLICE_STEPS: u64 = 62_500;
/// The bound from which `bounded` gets shorter time slices.
const USEFUL_BOUND: u32 = 8;
/// How much longer testing's time slices are in large code, where a difference takes many runs to
/// reach and a proof is rare.
const LARGE_PAIR_TESTING_FACTOR: u64 = 8;
/// How much longer the time slices of `bounded` are while it runs the last inputs one by one.
const ENUMERATION_FACTOR: u64 = 16;
/// The length of the time slices from which `testing`, `induction` and `bounded` get longer ones.
const LATE_SLICE_STEPS: u64 = 250_000;
/// The length of the time slices past which testing stops, once every prover has given up.
const MAX_UNAIDED_SLICE_STEPS: u64 = 8_000_000;
/// More rounds than any machine could finish.
const ROUNDS: u32 = 40;
/// What all engines get, once the verdict is known, for side questions, regions and points.
const FOLLOW_UP: u64 = 1_000_000;
/// Testing's part of that. It rarely ends by itself, and would make every easy answer slow.
const TESTING_FOLLOW_UP: u64 = 16_000;
/// Its part when a simpler witness is worth looking for.
const SIMPLER_WITNESS_STEPS: u64 = 48_000;
/// What shrinking the witnesses may cost.
const SHRINKING: u64 = 400_000;

/// Works until the verdict is known and followed up, or nothing is left to try. The first entry
/// that is found to differ is moved to the front.
pub(crate) fn run<'p>(entries: &mut [Entry<'p>], budget: &Budget, publish: &dyn Fn(&[Entry<'p>])) {
    if search(entries, budget, publish).is_err() {
        return;
    }
    if differs(&entries[0]) {
        publish(entries);
        let (first, others) = entries.split_at_mut(1);
        follow_up(first.iter_mut(), budget);
        follow_up(others.iter_mut().filter(|entry| !entry.is_decided()), budget);
    } else if entries.iter().all(Entry::is_decided) {
        publish(entries);
        follow_up(entries.iter_mut(), budget);
    }
    // The report shows the witnesses of the first entry that differs, or else anyone's caveats.
    let first = entries.iter().position(differs).unwrap_or(0);
    let shrinking = budget.slice(SHRINKING);
    entries[first..].iter_mut().for_each(|entry| entry.results.simplify(&shrinking));
}

/// Works on the verdict of one `entry`, and then on its side questions if it is equivalent.
pub(crate) fn decide(entry: &mut Entry<'_>, budget: &Budget) {
    let entries = std::slice::from_mut(entry);
    if search(entries, budget, &|_| {}).is_ok()
        && entries[0].results.verdict() == Verdict::Equivalent
    {
        follow_up(entries.iter_mut(), budget);
    }
}

/// Gives time slices to the undecided entries until one differs or none is left.
fn search<'p>(
    entries: &mut [Entry<'p>],
    budget: &Budget,
    publish: &dyn Fn(&[Entry<'p>]),
) -> Result<(), Exhausted> {
    for length in BURSTS {
        let time_slices =
            pending_slices(entries).filter(|&(_, engine)| engine == Engine::Testing).collect();
        // Under a small step limit, most of it is still left for the other engines.
        round(entries, time_slices, length, &budget.slice(budget.remaining() / 4));
    }
    for length in (0..ROUNDS).map(|round| INITIAL_SLICE_STEPS << round) {
        let can_progress = |&(index, _): &(usize, Engine)| !is_stalled(&entries[index], length);
        let time_slices: Vec<_> = pending_slices(entries).filter(can_progress).collect();
        if time_slices.is_empty() {
            break;
        }
        budget.consume_steps(1)?;
        if length > INITIAL_SLICE_STEPS {
            publish(entries);
        }
        round(entries, time_slices, length, budget);
    }
    Ok(())
}

/// Who is to work next, cheapest engine first within each entry. Nobody is, once an entry differs.
fn pending_slices(entries: &[Entry<'_>]) -> impl Iterator<Item = (usize, Engine)> {
    let open = entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| !entry.is_decided() && !differs(&entries[0]));
    open.flat_map(|(index, entry)| entry.engines().map(move |engine| (index, engine)))
}

/// Each time slice gets `length` steps, or an equal share of what is left if that is less.
fn round(
    entries: &mut [Entry<'_>],
    time_slices: Vec<(usize, Engine)>,
    length: u64,
    budget: &Budget,
) {
    let waiting = (1..=time_slices.len() as u64).rev();
    for ((index, engine), waiting) in time_slices.into_iter().zip(waiting) {
        let entry = &mut entries[index];
        if !entry.is_decided() && budget.check().is_ok() {
            let length = scale_slice(entry, engine, length);
            entry.advance(engine, &budget.slice(length.min(budget.remaining() / waiting)));
        }
        if differs(entry) {
            return entries[..=index].rotate_right(1);
        }
    }
}

/// The time slice of `engine` in a round whose slices have `length` steps.
fn scale_slice(entry: &Entry<'_>, engine: Engine, length: u64) -> u64 {
    let bound = entry.results.get_bounded().map_or(0, |bounded| bounded.iterations);
    match engine {
        Engine::Testing if entry.pair.is_large() => {
            length.saturating_mul(LARGE_PAIR_TESTING_FACTOR)
        }
        Engine::Bounded if entry.results.is_enumerating => {
            length.saturating_mul(ENUMERATION_FACTOR)
        }
        // A bound that is already useful grows slowly, so its steps are better spent on a proof.
        Engine::Bounded if bound >= USEFUL_BOUND => length / 4,
        // Testing gets longer slices only against a reference, where a rare difference is likely.
        Engine::Testing if entry.pair.dropped != lockstep_ir::DroppedInputs::Invalid => length,
        // These still make progress, where the others have mostly ended or diverged by now.
        Engine::Testing | Engine::Induction | Engine::Bounded
            if length >= LATE_SLICE_STEPS && !entry.pair.is_large() =>
        {
            length.saturating_mul(2)
        }
        _ => length,
    }
}

/// Whether only testing is left, and its time slices have grown to `length` without a difference.
fn is_stalled(entry: &Entry<'_>, length: u64) -> bool {
    length > MAX_UNAIDED_SLICE_STEPS && entry.have_provers_retired() && !entry.pair.is_large()
}

/// Shares one follow-up budget among those of the entries that have a use for it.
fn follow_up<'a, 'p: 'a>(entries: impl Iterator<Item = &'a mut Entry<'p>>, budget: &Budget) {
    let needs_testing =
        |entry: &Entry<'_>| entry.has_more_to_learn() || entry.depends_on_edge_case();
    let entries: Vec<_> = entries
        .filter(|entry| needs_testing(entry) || entry.useful_provers().next().is_some())
        .collect();
    let budget = budget.slice(FOLLOW_UP);
    for (waiting, entry) in (1..=entries.len() as u64).rev().zip(entries) {
        let share = budget.slice(budget.remaining() / waiting);
        // What the provers decide, testing need not look for.
        let provers: Vec<_> = entry.useful_provers().collect();
        let reserve =
            if entry.depends_on_edge_case() { SIMPLER_WITNESS_STEPS } else { TESTING_FOLLOW_UP };
        let reserve = reserve.min(share.remaining() / 4);
        for (waiting, engine) in (1..=provers.len() as u64).rev().zip(provers) {
            if entry.useful_provers().any(|prover| prover == engine) && share.check().is_ok() {
                let steps = share.remaining().saturating_sub(reserve) / waiting;
                entry.advance(engine, &share.slice(steps));
            }
        }
        if needs_testing(entry) && budget.check().is_ok() {
            entry.advance(Engine::Testing, &budget.slice(reserve));
        }
    }
}

fn differs(entry: &Entry<'_>) -> bool {
    entry.results.verdict() == Verdict::Different
}
