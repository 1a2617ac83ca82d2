//! Whether a variant behaves otherwise than the new version on the verdict's witness.

use lockstep_budget::Budget;
use lockstep_interpreter::{Agreement, ExitKind, InputClassification, Run, Runner, Witness};
use lockstep_ir::{Binding, Inputs, Pair, Side};

use super::variants::{Variant, Variants};

/// Whether `variant` and the new version differ on `witness`, which is an input of `original`.
pub(super) fn differs_on_witness(
    variants: &Variants<'_>,
    variant: &Variant,
    (original, witness): (&Pair, &Witness),
    budget: &Budget,
) -> bool {
    let entry = &original.entry_function(Side::New).name;
    let is_entry = |pair: &&Pair| pair.entry_function(Side::New).name == *entry;
    if let Some(pair) = variant.prepared.pairs.iter().find(is_entry) {
        return replay_witness(pair, original, witness, budget);
    }
    let mut options = variants.options.clone();
    options.entry = Some(entry.clone());
    variants.consume_lowering_steps(budget)
        && crate::prepare_within(&variant.text, variants.texts.new, &options, &[], budget)
            .is_ok_and(|prepared| replay_witness(&prepared.pairs[0], original, witness, budget))
}

fn replay_witness(pair: &Pair, original: &Pair, witness: &Witness, budget: &Budget) -> bool {
    let runner = Runner::new(pair);
    let inputs = translate_inputs(&runner, original, witness.inputs());
    let expected = &witness.execution_pair().runs.new;
    let replay = match expected.exit_kind {
        ExitKind::Diverges => {
            runner.replay_divergence(&inputs, Side::New, expected.location, budget)
        }
        _ => runner.replay(std::slice::from_ref(&inputs), budget),
    };
    // The inputs of `pair` may not be able to state the witness, as when a global is no longer one.
    replay.is_ok_and(|replay| {
        replay.execution_pair().classification() == InputClassification::Different
            && is_same_run(&replay.execution_pair().runs.new, expected)
    })
}

/// Converts `inputs` of `original` to those of the runner's pair, which has the same new parameters.
pub(super) fn translate_inputs(runner: &Runner<'_>, original: &Pair, inputs: &Inputs) -> Inputs {
    let pair = runner.pair();
    let translate = |(index, input): (usize, &lockstep_ir::Input)| {
        let original_index = match input.binding.new {
            Some(parameter @ Binding::Parameter(_)) => original.input_at(Side::New, parameter),
            _ => original.inputs.iter().position(|other| other.name == input.name),
        };
        match original_index {
            Some(original_index) => inputs.values.get(original_index).cloned(),
            None => runner.initial_value(index),
        }
        .unwrap_or_default()
    };
    Inputs { values: pair.inputs.iter().enumerate().map(translate).collect(), ..inputs.clone() }
}

/// Whether two runs of the new version end in the same way. An unfinished trace has no fixed length.
fn is_same_run(actual: &Run, expected: &Run) -> bool {
    let values = actual.value.as_ref().zip(expected.value.as_ref());
    let is_finished = !matches!(expected.exit_kind, ExitKind::Diverges | ExitKind::OutOfSteps);
    actual.exit_kind == expected.exit_kind
        && values.is_none_or(|(actual, expected)| !Agreement::of(actual, expected).is_different())
        && !(is_finished && Agreement::of_traces(&actual.trace, &expected.trace).0.is_different())
}
