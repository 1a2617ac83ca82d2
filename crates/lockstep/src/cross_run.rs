//! Runs the witnesses of other pairs on this one, for grading.

use lockstep_budget::Budget;
use lockstep_grading::{Failure, ReplayResult, TestInput};
use lockstep_interpreter::{Event, InputClassification, Runner};
use lockstep_ir::{Inputs, Pair, Side, Stream};
use lockstep_lower::Prepared;
use lockstep_report::{Engine, Options, Report, Stop};
use lockstep_results::stdin::decode_latin1;

use crate::entry::Entry;
use crate::{Monitor, create_report, prepare, scope};

/// The steps for one input. A submission that never ends costs this much for every witness.
const INPUT_STEPS: u64 = 400_000;

/// Runs `inputs` on both versions. An input that the pair does not take shows nothing, nor does any
/// if the code is rejected. If `new` is `None`, `old` is run alone and its output is recorded.
pub fn replay_inputs(
    old: &str,
    new: Option<&str>,
    options: &Options,
    inputs: &[TestInput],
    monitor: &dyn Monitor,
) -> ReplayResult {
    let mut result = ReplayResult::default();
    let Ok(prepared) = prepare(old, new.unwrap_or(old), options) else { return result };
    let interrupt = || monitor.interrupt().is_some();
    let budget = Budget::interruptible(u64::MAX, &interrupt);
    let runners: Vec<_> = prepared.pairs.iter().map(Runner::new).collect();
    let mut simplest: Option<(_, usize, &Pair, Inputs)> = None;
    for (index, input) in inputs.iter().enumerate() {
        let (call, budget) = (parse_call(&runners, input), budget.slice(INPUT_STEPS));
        if new.is_none() {
            let output = call.and_then(|(runner, call)| record_stdout(runner, &call, &budget));
            result.outputs.push(output);
            continue;
        }
        let failure = call.and_then(|(runner, call)| {
            let witness = runner.replay(std::slice::from_ref(&call), &budget).ok()?;
            let runs = witness.execution_pair();
            (runs.classification() == InputClassification::Different).then_some(())?;
            let witness = lockstep_results::describe(runner, witness.calls(), runs);
            let rank = input.rank_witness(&witness);
            if simplest.as_ref().is_none_or(|(least, ..)| rank < *least) {
                simplest = Some((rank, index, runner.pair(), call));
            }
            Some(Failure::from_witness(&witness))
        });
        result.failures.push(failure);
    }
    result.simplest = simplest.map(|(_, index, pair, call)| {
        (index, Box::new(report_witness(&prepared, pair, &call, options)))
    });
    result
}

fn parse_call<'r, 'p>(
    runners: &'r [Runner<'p>],
    input: &TestInput,
) -> Option<(&'r Runner<'p>, Inputs)> {
    let is_entry =
        |runner: &&Runner<'_>| runner.pair().entry_function(Side::Old).name == input.entry;
    let runner = runners.iter().find(is_entry)?;
    Some((runner, lockstep_replay::parse_input(runner, &input.assignments).ok()?.pop()?))
}

fn record_stdout(runner: &Runner<'_>, call: &Inputs, budget: &Budget<'_>) -> Option<String> {
    let run = runner.run(Side::Old, call, budget);
    let texts = run.trace.iter().filter_map(|event| match event {
        Event::Text(Stream::Output, bytes) => Some(decode_latin1(bytes)),
        _ => None,
    });
    run.exit_kind.is_normal().then(|| texts.collect())
}

/// The witness is not shrunk, so that every submission of a group shows the same input.
fn report_witness(prepared: &Prepared, pair: &Pair, call: &Inputs, options: &Options) -> Report {
    let mut entry = Entry::new(pair, options);
    let budget = Budget::new(INPUT_STEPS);
    entry.results.engine = Engine::Testing;
    entry.results.try_input(call, &budget);
    let scope = scope::describe_scope(&prepared.pairs);
    create_report(&[entry], prepared, &scope, options, &budget, Some(Stop::Finished))
}
