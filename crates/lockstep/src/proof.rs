//! The proof of an `equivalent` verdict, and the invariants that it puts at points.
//!
//! The abstract states of `correlate` and `speculate` are not a certificate, so those engines' verdicts
//! are proved again from them. `summaries` and `bounded` write their own proofs down, but state no
//! invariant, so for a pair with a loop a certificate is preferred to those.

use lockstep_budget::Budget;
use lockstep_ir::{Change, Side};
use lockstep_report::{
    Engine, Options, Point, PointKind, Proof, ProofStep, Status, VariableKind, Verdict,
};
use lockstep_results::script::Script;
use lockstep_results::{AnalysisResults, Engine as _};
use lockstep_summaries::Summaries;

use crate::entry::Entry;

/// What a point calls the value returned, and the trace.
const OUTCOME: [&str; 2] = ["return", "(output)"];

/// What each way of proving a verdict again may cost.
const STEPS: u64 = 20_000_000;
/// What it may cost to replace a proof by unrolling or by linking with one that has invariants.
const INVARIANT_STEPS: u64 = 3_000_000;

/// Gives every entry a proof with its script, or the reason why there is none.
pub(crate) fn complete(entries: &mut [Entry<'_>], options: &Options, budget: &Budget) {
    if !entries.iter().all(|entry| entry.results.verdict() == Verdict::Equivalent) {
        return;
    }
    for results in entries.iter_mut().map(|entry| &mut entry.results) {
        if results.proof.is_some() {
            let has_no_invariant =
                matches!(results.decided_by(), Some(Engine::Summaries | Engine::Bounded));
            if has_no_invariant
                && options.engine == Engine::Auto
                && results.runner().pair().get_footprint().repeats
            {
                // Without a certificate the engine's own proof stays.
                let _ = lockstep_induction::certify(
                    results,
                    &budget.slice(INVARIANT_STEPS.min(budget.remaining() / 2)),
                );
            }
        } else if results.decided_by() == Some(Engine::Auto) {
            results.proof =
                Some(prove_unchanged(results, &budget.slice(STEPS.min(budget.remaining() / 2))));
        } else if let Err(reason) =
            lockstep_induction::certify(results, &budget.slice(STEPS.min(budget.remaining() / 2)))
        {
            let pair = results.runner().pair();
            let mut again = AnalysisResults::new(pair);
            Summaries::new(pair, options).advance(&mut again, &budget.slice(STEPS));
            results.proof =
                Some(again.proof.unwrap_or_else(|| uncertified(results, &reason, budget)));
        }
    }
}

/// The proof of a pair whose versions have the same IR. Their text may differ, so it is proved as
/// any other pair if it can be, which gives a solver something to check.
fn prove_unchanged(results: &AnalysisResults<'_>, budget: &Budget) -> Proof {
    let mut pair = results.runner().pair().clone();
    for matched in
        pair.functions.iter_mut().filter(|matched| matched.ids.old == Some(pair.entry.old))
    {
        matched.change = Change::Modified;
    }
    let mut again = AnalysisResults::new(&pair);
    let certified = lockstep_induction::certify(&mut again, budget).ok().and(again.proof);
    certified.unwrap_or_else(|| {
        let mut proof = single_step(
            results,
            "Apart from names and notation, both versions are the same operations in the same order. They start in the same state, so they make the same run.",
        );
        proof.smtlib = Some(Script::new(&proof).finish());
        proof
    })
}

/// The proofs of some entries as one, if each has its own.
pub(crate) fn combined(entries: &[&Entry<'_>]) -> Option<Proof> {
    let mut proofs = entries.iter().map(|entry| entry.results.proof.clone());
    let first = proofs.next()??;
    proofs.try_fold(first, |mut combined, next| {
        let next = next?;
        combined.steps.extend(next.steps);
        combined.obligations += next.obligations;
        combined.smtlib =
            combined.smtlib.zip(next.smtlib).map(|(first, second)| first + "\n" + &second);
        combined.missing = combined.missing.or(next.missing);
        Some(combined)
    })
}

/// An entry's points, with the invariants of `induction` at them, and its proof at its exit.
pub(crate) fn points(results: &AnalysisResults<'_>) -> Vec<Point> {
    let mut points = results.points.clone();
    let point_key =
        |point: &Point| (point.function.clone(), point.kind, point.old_line, point.new_line);
    for found in &results.invariants {
        // Two nodes at one location are two cases, and neither's invariant holds of both.
        if results.invariants.iter().filter(|point| point_key(point) == point_key(found)).count()
            == 1
        {
            match points.iter_mut().find(|point| point_key(point) == point_key(found)) {
                Some(point) => point.invariant.clone_from(&found.invariant),
                None => points.push(found.clone()),
            }
        }
    }
    // The analysis that gave the points may be in doubt about what another engine has proved.
    if results.is_proved() {
        let entry = &results.runner().pair().entry_function(Side::Old).name;
        let exits = points
            .iter_mut()
            .filter(|point| point.kind == PointKind::Exit && point.function == *entry);
        // What the arguments point at is compared only after a return, and never for `main`.
        let compares_memory = entry != "main" && !results.runner().pair().get_footprint().exits;
        for variable in exits.flat_map(|point| &mut point.variables) {
            let is_compared = OUTCOME.contains(&&*variable.name)
                || compares_memory && variable.kind == VariableKind::Memory;
            if variable.status == Status::Unknown && is_compared {
                variable.status = Status::Same;
            }
        }
    }
    points
}

fn uncertified(results: &AnalysisResults<'_>, reason: &str, budget: &Budget) -> Proof {
    let sentence = match results.decided_by() {
        Some(Engine::Induction) => {
            "The outcomes are the same by induction, given callees that were proved equivalent on their own."
        }
        Some(Engine::Testing) => {
            "Both versions were run on every input, and their outcomes were the same."
        }
        _ => {
            "Abstract interpretation of both versions together shows that their outcomes are the same."
        }
    };
    let mut proof = single_step(results, sentence);
    let reason = if budget.check().is_ok() { reason } else { "the work was stopped first" };
    let name = &proof.steps[0].entry;
    proof.missing =
        Some(format!("The proof about `{name}` could not be turned into a certificate: {reason}."));
    proof
}

fn single_step(results: &AnalysisResults<'_>, sentence: &str) -> Proof {
    let (mut proof, mut step) = (Proof::default(), ProofStep::default());
    step.entry.clone_from(&results.runner().pair().entry_function(Side::Old).name);
    step.sentence = sentence.into();
    proof.steps.push(step);
    proof
}
