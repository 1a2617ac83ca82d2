//! A search for inputs that reach the change, in code whose input is a large linked structure.
//!
//! It starts from zeros and sets only the parts that a run reads, as in lazy initialisation (Khurshid,
//! Păsăreanu and Visser, "Generalized symbolic execution for model checking and testing", 2003).
//! Each step takes a comparison that has gone only one way, preferably near the change, and edits
//! what was read just before it.

mod distance;
mod edit;
mod trace;

use std::collections::BTreeMap;

use lockstep_budget::Budget;
use lockstep_interpreter::{ExitKind, InputClassification};
use lockstep_ir::{Datum, Fault, Inputs, Pair, Shape, Side};
use lockstep_results::AnalysisResults;

use self::edit::Editor;
use self::trace::{Trace, Tracer};
use crate::corpus::run_within;
use crate::random::Random;
use crate::space::Space;

/// The steps that the other search gets first, in small code and in large code.
const INITIAL_DELAY_STEPS: [i64; 2] = [10_000, 500];
/// The steps that this search gets for each two of the other's, in small code and in large code.
const STEP_SHARES: [i64; 2] = [1, 12];
/// The steps of a run, beyond a multiple of those of its parent.
const BASE_RUN_STEPS: u64 = 2_000;
const MAX_RUN_STEPS: u64 = 200_000;
const MAX_ENTRY_COUNT: usize = 2_000;
/// A run that uses a null pointer is repaired at most this many times in a row.
const MAX_REPAIR_COUNT: u32 = 10;

/// The state of the search for one pair.
pub(crate) struct DirectedSearch {
    /// `None` until the first run.
    tracer: Option<Tracer>,
    entries: Vec<Entry>,
    /// The input to run next, with the number of repairs that led to it.
    repaired: Option<(Candidate, u32)>,
    /// The steps that it may still take, which are negative if it is ahead of its share.
    remaining_steps: i64,
    step_share: i64,
}

/// An input that has reached new coverage.
struct Entry {
    inputs: Inputs,
    trace: Trace,
    distance: u32,
    step_count: u64,
    mutation_count: u64,
}

struct Candidate {
    inputs: Inputs,
    step_limit: u64,
}

impl DirectedSearch {
    /// `None` if the input has neither pointers nor external results, or is mostly standard input.
    pub(crate) fn from_pair(pair: &Pair) -> Option<Self> {
        let has_pointer = pair
            .shapes
            .values()
            .any(|shape| matches!(shape, Shape::Pointer(..)) || shape.is_function_address());
        let size_class = usize::from(pair.is_large());
        ((has_pointer || pair.is_large()) && !(pair.is_main() && pair.reads_stdin())).then(|| {
            Self {
                tracer: None,
                entries: Vec::new(),
                repaired: None,
                remaining_steps: -INITIAL_DELAY_STEPS[size_class] * STEP_SHARES[size_class] / 2,
                step_share: STEP_SHARES[size_class],
            }
        })
    }

    /// Grants its share for the `step_count` steps that the other search has taken.
    pub(crate) fn grant_steps(&mut self, step_count: u64) {
        self.remaining_steps += step_count as i64 * self.step_share / 2;
    }

    pub(crate) fn has_steps(&self) -> bool {
        self.remaining_steps > 0
    }

    /// Runs one input.
    pub(crate) fn advance(
        &mut self,
        space: &Space<'_>,
        random: &mut Random,
        results: &mut AnalysisResults<'_>,
        budget: &Budget<'_>,
    ) {
        let start = budget.spent();
        let mut tracer = self.tracer.take().unwrap_or_else(|| Tracer::new(space.pair));
        let next = self
            .repaired
            .take()
            .or_else(|| Some((self.create_candidate(&mut tracer, space, random)?, 0)));
        // The next iteration of the caller's loop checks the budget.
        let _ = budget.consume_steps(24);
        if let Some((Candidate { inputs, step_limit }, repair_count)) = next {
            tracer.reset();
            let execution_pair = run_within(step_limit, &inputs, &mut tracer, results, budget);
            let step_count = budget.spent() - start;
            let is_set_aside = matches!(
                execution_pair.classification(),
                InputClassification::SetAside | InputClassification::Dropped
            );
            let ends_with = |exit_kind| {
                Side::BOTH.into_iter().any(|side| execution_pair.runs[side].exit_kind == exit_kind)
            };
            let is_new = !is_set_aside
                && !ends_with(ExitKind::OutOfSteps)
                && tracer.commit(execution_pair.finishes());
            let needs_repair = ends_with(ExitKind::Faults(Fault::NullPointer))
                && repair_count < MAX_REPAIR_COUNT
                && (is_new || repair_count > 0 || random.one_in(4));
            if is_new || needs_repair {
                let trace = tracer.create_trace(results.runner(), &inputs);
                let _ =
                    budget.consume_steps(4 * trace.reads.len() as u64 + trace.tests.len() as u64);
                let mut editor = Editor::new(&inputs, &trace, space, random);
                if needs_repair && editor.repair_null_pointer().is_some() {
                    self.repaired =
                        Some((Candidate { inputs: editor.inputs, step_limit }, repair_count + 1));
                }
                if is_new && self.entries.len() < MAX_ENTRY_COUNT {
                    let entry = Entry {
                        inputs,
                        trace,
                        distance: tracer.min_distance,
                        step_count,
                        mutation_count: 0,
                    };
                    self.add_entry(entry, &mut tracer, random);
                }
            }
        }
        self.tracer = Some(tracer);
        self.remaining_steps -= (budget.spent() - start).max(1) as i64;
    }

    fn add_entry(&mut self, entry: Entry, tracer: &mut Tracer, random: &mut Random) {
        const MAX_ENTRIES_PER_BRANCH: usize = 6;
        for test in &entry.trace.tests {
            let indices = &mut tracer.branches[test.branch_index].entry_indices;
            if indices.last() != Some(&self.entries.len()) {
                if indices.len() == MAX_ENTRIES_PER_BRANCH {
                    // The first entry is the simplest, and stays.
                    indices.remove(1 + random.below(MAX_ENTRIES_PER_BRANCH - 1));
                }
                indices.push(self.entries.len());
            }
        }
        self.entries.push(entry);
    }

    fn create_candidate(
        &mut self,
        tracer: &mut Tracer,
        space: &Space<'_>,
        random: &mut Random,
    ) -> Option<Candidate> {
        if self.entries.is_empty() {
            return Some(Candidate {
                inputs: create_seed(space, random),
                step_limit: MAX_RUN_STEPS,
            });
        }
        let branch_index = if random.one_in(2) { pick_branch(tracer, random) } else { None };
        let entry_index = match branch_index {
            Some(index) => *random.pick(&tracer.branches[index].entry_indices)?,
            None => self.pick_entry(random)?,
        };
        let Entry { inputs, trace, step_count, .. } = &self.entries[entry_index];
        let tests = trace
            .tests
            .iter()
            .filter(|test| branch_index.is_none_or(|index| test.branch_index == index));
        let test =
            random.take(tests.collect()).filter(|_| branch_index.is_some() || random.one_in(2));
        let mutation_count = random.among(if test.is_some() { [0, 0, 0, 1] } else { [1, 1, 2, 3] });
        let mut editor = Editor::new(inputs, trace, space, random);
        let edit_count = test.and_then(|test| editor.invert(test)).iter().count()
            + (0..mutation_count).filter_map(|_| editor.mutate()).count();
        let step_limit = BASE_RUN_STEPS + 4 * step_count + 300 * editor.inserted_count as u64;
        (edit_count > 0 && editor.inputs != *inputs)
            .then(|| Candidate { inputs: editor.inputs, step_limit: step_limit.min(MAX_RUN_STEPS) })
    }

    /// The index of an entry that is near the change, fast, and little used.
    fn pick_entry(&mut self, random: &mut Random) -> Option<usize> {
        const SAMPLE_COUNT: usize = 8;
        let samples = (0..SAMPLE_COUNT).map(|_| random.below(self.entries.len()));
        let index = samples.min_by_key(|&index| {
            let Entry { distance, step_count, mutation_count, .. } = self.entries[index];
            (u64::from(distance) + 1) * (step_count + 200) * (mutation_count + 8)
        })?;
        self.entries[index].mutation_count += 1;
        Some(index)
    }
}

/// The index of a branch that has gone only one way, is near the change, and has had few attempts.
fn pick_branch(tracer: &mut Tracer, random: &mut Random) -> Option<usize> {
    const SAMPLE_COUNT: usize = 32;
    let branches = &mut tracer.branches;
    let samples = (0..SAMPLE_COUNT.min(4 * branches.len())).map(|_| random.below(branches.len()));
    let index = samples
        .filter(|&index| {
            branches[index].outcomes != [true; 2] && !branches[index].entry_indices.is_empty()
        })
        .min_by_key(|&index| {
            (branches[index].attempt_count + 1) * (u64::from(branches[index].distance) + 2)
        })?;
    branches[index].attempt_count += 1;
    Some(index)
}

/// An input whose globals have their initial values, whose pointer parameters are not null, and
/// whose numbers are small.
fn create_seed(space: &Space<'_>, random: &mut Random) -> Inputs {
    let create_value = |(index, input): (usize, &lockstep_ir::Input)| {
        let shape = &space.shapes[input.shape];
        space.initial[index].clone().unwrap_or_else(|| match shape {
            Shape::Pointer(..) => Datum::Elements(BTreeMap::new()),
            _ if shape.is_function_address() => Datum::Int((index + 1).into()),
            _ => crate::scalars::Number::Int(random.below(3) as i128).into_shape(shape),
        })
    };
    Inputs {
        values: space.pair.inputs.iter().enumerate().map(create_value).collect(),
        ..Inputs::default()
    }
}
