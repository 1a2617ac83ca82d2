//! Changed callees with loops, each compared as if it were the entry.
//!
//! `summaries` does that for itself. Here the other provers get the callees that it has left open.
//! What they prove goes in the report's functions, where `induction` takes it as given.

use std::collections::BTreeSet;

use lockstep_budget::Budget;
use lockstep_ir::{Origin, Pair, Side, footprint};
use lockstep_report::{Engine, FunctionStatus, Options, Verdict};
use lockstep_results::{AnalysisResults, Progress};

use crate::engines::start_engine;

/// With fewer steps than this, a callee is not worth starting on.
const MIN_CALLEE_STEPS: u64 = 100_000;
/// An engine may hold a proof back for a few time slices.
const TIME_SLICE_COUNT: u32 = 4;

/// The work on the callees of one entry.
#[derive(Default)]
pub(crate) struct Callees {
    /// The positions of those on which more steps would be wasted.
    exhausted_callees: BTreeSet<usize>,
}

impl Callees {
    /// Gives the open callees a time slice, and says whether one has been proved equivalent.
    pub(crate) fn advance(
        &mut self,
        results: &mut AnalysisResults<'_>,
        options: &Options,
        budget: &Budget,
    ) -> bool {
        let (pair, mut has_proved) = (results.runner().pair(), false);
        for position in 0..pair.functions.len() {
            let report = &mut results.functions[position];
            if budget.remaining() < MIN_CALLEE_STEPS
                || report.status != FunctionStatus::Unknown
                || self.exhausted_callees.contains(&position)
            {
                continue;
            }
            // Setting a comparison up looks at every function.
            let _ = budget.consume_steps(20 * pair.functions.len() as u64);
            let callee = is_callee_with_loop(pair, position)
                .then(|| lockstep_summaries::callee_pair(pair, position));
            match callee.flatten().map_or(Some(Verdict::Unknown), |callee_pair| {
                compare(&callee_pair, options, budget)
            }) {
                Some(Verdict::Equivalent) => {
                    (report.verdict, report.status) =
                        (Verdict::Equivalent, FunctionStatus::Equivalent);
                    has_proved = true;
                }
                Some(_) => self.exhausted_callees.extend([position]),
                None => {}
            }
        }
        has_proved
    }
}

fn is_callee_with_loop(pair: &Pair, position: usize) -> bool {
    pair.functions[position].ids.both().is_some_and(|ids| {
        ids.old != pair.entry.old
            && pair.programs.old.functions[ids.old].origin == Origin::Source
            && Side::BOTH
                .into_iter()
                .any(|side| footprint::of_function(&pair.programs[side], ids[side]).repeats)
    })
}

/// The verdict, unless more steps might change it.
fn compare(pair: &Pair, options: &Options, budget: &Budget) -> Option<Verdict> {
    let (mut results, mut is_over) = (AnalysisResults::new(pair), true);
    for (engine, share) in [(Engine::Correlate, 5), (Engine::Induction, 1)] {
        let (mut state, budget) =
            (start_engine(engine, pair, options)?, budget.slice(budget.remaining() / share));
        results.engine = engine;
        let mut is_done = || {
            state.advance(&mut results, &budget) == Progress::Done
                || results.verdict() != Verdict::Unknown
        };
        is_over &= (0..TIME_SLICE_COUNT).any(|_| is_done());
        if results.verdict() != Verdict::Unknown {
            break;
        }
    }
    Some(results.verdict()).filter(|&verdict| is_over || verdict != Verdict::Unknown)
}
