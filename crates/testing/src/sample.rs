//! Varied inputs for a caller that wants runs to look at, and no verdict.

use lockstep_budget::Budget;
use lockstep_interpreter::{InputClassification, Runner};
use lockstep_ir::Inputs;

use crate::generate::{Generator, SEED_INPUTS};
use crate::random::Random;
use crate::scalars::ValueConstraints;
use crate::space::Space;
use crate::stdin::StdinModel;

/// What both runs on one input may cost. Longer runs are too costly to record step by step.
const RUN_STEPS: u64 = 1_500;
/// The inputs that are generated for each that is requested, at most.
const ATTEMPTS_PER_INPUT: usize = 4;
const CONSTRAINTS: ValueConstraints =
    ValueConstraints { avoids_large_integers: true, has_special_floats: false };

/// Up to `count` distinct inputs on which both runs are short and that are not set aside.
pub fn sample_inputs(runner: &Runner<'_>, count: usize, budget: &Budget<'_>) -> Vec<Inputs> {
    let (mut space, mut random) = (Space::new(runner.pair()), Random::new());
    space.learn_initial_values(runner);
    let mut stdin_model = StdinModel::new(runner.pair());
    let mut samples = Vec::new();
    for attempt in 0..ATTEMPTS_PER_INPUT * count {
        if samples.len() == count
            || budget.consume_steps(50 + 3 * space.take_values_handled()).is_err()
        {
            break;
        }
        let mut generator = Generator::new(&space, &mut random, CONSTRAINTS);
        if let Some(&progression) = SEED_INPUTS.get(attempt) {
            generator = generator.with_progression(progression);
        }
        let mut inputs = generator.inputs();
        if stdin_model.is_read() {
            inputs.stdin = generator.generate_stdin(&stdin_model);
        }
        let execution_pair = runner.compare(&inputs, &budget.slice(RUN_STEPS));
        space.learn_externals(&inputs, &execution_pair);
        stdin_model.learn_scripts(&execution_pair);
        let classification = execution_pair.classification();
        if matches!(classification, InputClassification::Same | InputClassification::Different)
            && !samples.contains(&inputs)
        {
            samples.push(inputs);
        }
    }
    samples
}

/// Up to `count` distinct inputs near `witness` on which the versions differ too. Each is a mutation
/// of an earlier one, so they reach code that runs only after the versions have parted.
pub fn sample_near_witness(
    runner: &Runner<'_>,
    witness: &Inputs,
    count: usize,
    budget: &Budget<'_>,
) -> Vec<Inputs> {
    let (mut space, mut random) = (Space::new(runner.pair()), Random::new());
    space.learn_initial_values(runner);
    let mut samples = vec![witness.clone()];
    for _ in 0..4 * ATTEMPTS_PER_INPUT * count {
        if samples.len() > count
            || budget.consume_steps(50 + 3 * space.take_values_handled()).is_err()
        {
            break;
        }
        let mut inputs = samples[random.below(2 * samples.len()).min(samples.len() - 1)].clone();
        let mut generator = Generator::new(&space, &mut random, CONSTRAINTS);
        let donor = generator.inputs();
        (0..3).for_each(|_| generator.mutate(&mut inputs, &[], &donor));
        let runs = runner.compare(&inputs, &budget.slice(RUN_STEPS));
        if runs.classification() == InputClassification::Different && !samples.contains(&inputs) {
            samples.push(inputs);
        }
    }
    samples.split_off(1)
}
