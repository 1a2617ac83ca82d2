//! The work on one entry: its engines, and what they have found.

mod open_questions;

use std::panic::{AssertUnwindSafe, catch_unwind};

use lockstep_budget::Budget;
use lockstep_ir::{DroppedInputs, Pair, Side, footprint};
use lockstep_report::{Engine, Options, SideQuestion, Status, Verdict, Witness};
use lockstep_results::{self as results, AnalysisResults, Progress, Property};

use crate::callees::Callees;
use crate::engines::{repeats, select_engines, start_engine};
use crate::{unchanged, uninitialised};

/// One pair of entry functions under comparison.
pub(crate) struct Entry<'p> {
    pub(crate) pair: &'p Pair,
    pub(crate) results: AnalysisResults<'p>,
    /// The engines that have panicked.
    pub(crate) panicked_engines: Vec<Engine>,
    /// An input on which the versions differ when an allocation fails.
    pub(crate) allocation_witness: Option<Witness>,
    /// The answer to `refinement`, if the old version is undefined on the verdict's witness.
    pub(crate) refinement: Option<SideQuestion>,
    /// Whether both versions make the very same run on every input.
    pub(crate) is_identical: bool,
    /// Whether its claims beside the verdict are still to be confirmed with zeroed storage.
    pub(crate) awaits_confirmation: bool,
    /// For a variant of the user's pair: the only side questions that matter. It needs no points.
    required: Option<Vec<Property>>,
    /// Whether an input on which both versions are undefined may exist, and is still to be looked for.
    seeks_undefined_input: bool,
    options: &'p Options,
    /// The engines that may still find something.
    workers: Vec<Worker<'p>>,
    callees: Callees,
}

struct Worker<'p> {
    engine: Engine,
    /// Empty until its first time slice, which an easy pair never gives it.
    state: Option<Box<dyn results::Engine + 'p>>,
}

impl<'p> Entry<'p> {
    pub(crate) fn new(pair: &'p Pair, options: &'p Options) -> Self {
        let mut results = AnalysisResults::new(pair);
        let is_identical = options.engine == Engine::Auto && unchanged::runs_identically(pair);
        if is_identical {
            results.engine = Engine::Auto;
            results.prove_identical();
        }
        let may_fault =
            |side: Side| footprint::of_function(&pair.programs[side], pair.entry[side]).faults;
        Self {
            pair,
            results,
            panicked_engines: Vec::new(),
            allocation_witness: None,
            refinement: None,
            is_identical,
            awaits_confirmation: !is_identical && uninitialised::needs_confirmation(pair),
            required: None,
            seeks_undefined_input: !is_identical
                && pair.dropped == DroppedInputs::None
                && Side::BOTH.into_iter().all(may_fault),
            callees: Callees::default(),
            options,
            workers: select_engines(pair, options)
                .map(|engine| Worker { engine, state: None })
                .collect(),
        }
    }

    /// An entry of which only the verdict and the `required` side questions are needed.
    pub(crate) fn for_variant(
        pair: &'p Pair,
        options: &'p Options,
        required: Vec<Property>,
    ) -> Self {
        Self { required: Some(required), seeks_undefined_input: false, ..Self::new(pair, options) }
    }

    /// Whether no run has cast doubt on the proofs. If one has, only what runs have shown is reported.
    pub(crate) fn is_sound(&self) -> bool {
        self.results.conflict().is_none() && self.results.get_false_fault().is_none()
    }

    /// Whether its regions, points and callee verdicts may be reported.
    pub(crate) fn has_sound_details(&self) -> bool {
        self.is_sound() && !self.awaits_confirmation
    }

    /// Whether each of `properties` is proved the same.
    pub(crate) fn has_proved(&self, properties: &[Property]) -> bool {
        self.is_sound()
            && properties.iter().all(|&property| self.results.status(property) == Status::Same)
    }

    /// The old version's name for the entry function.
    pub(crate) fn name(&self) -> &'p str {
        &self.pair.entry_function(Side::Old).name
    }

    /// The engines that may still find something.
    pub(crate) fn engines(&self) -> impl Iterator<Item = Engine> {
        self.workers.iter().map(|worker| worker.engine)
    }

    /// Whether every prover was tried and has nothing left to do.
    pub(crate) fn have_provers_retired(&self) -> bool {
        self.options.engine == Engine::Auto
            && self.engines().all(|engine| engine == Engine::Testing)
    }

    /// Gives one engine a time slice.
    pub(crate) fn advance(&mut self, engine: Engine, budget: &Budget) {
        let Some(index) = self.engines().position(|active| active == engine) else { return };
        let was_decided = self.is_decided();
        self.results.engine = engine;
        // On wasm32 a panic ends the worker instead, and the page says so.
        let time_slice = catch_unwind(AssertUnwindSafe(|| {
            let state = &mut self.workers[index].state;
            let has_callees = engine == Engine::Induction && self.options.engine == Engine::Auto;
            let share = budget.slice(budget.remaining() / 2);
            // What has failed without a callee's proof may succeed with it.
            if has_callees
                && !was_decided
                && self.callees.advance(&mut self.results, self.options, &share)
            {
                *state = None;
            }
            if state.is_none() {
                *state = start_engine(engine, self.pair, self.options);
            }
            let progress = state.as_mut().map(|state| state.advance(&mut self.results, budget));
            if has_callees && was_decided {
                self.callees.advance(&mut self.results, self.options, budget);
            }
            progress
        }));
        if time_slice.is_err() {
            self.results.discard_engine_results();
            self.results.give_up("an engine met an internal error".into());
            self.panicked_engines.push(engine);
        }
        if !matches!(time_slice, Ok(Some(Progress::More))) {
            self.workers.remove(index);
        }
        // Where induction has given up on the verdict, it may still answer the side questions.
        let has_retired = |engine| {
            !self.engines().any(|active| active == engine)
                && !self.panicked_engines.contains(&engine)
        };
        if !was_decided
            && self.is_decided()
            && self.options.engine == Engine::Auto
            && has_retired(Engine::Induction)
            && repeats(self.pair)
        {
            self.workers.push(Worker { engine: Engine::Induction, state: None });
        }
    }

    pub(crate) fn is_decided(&self) -> bool {
        self.results.verdict() != Verdict::Unknown
    }

    /// Whether its witness rests on a floating-point edge case, or on a global that has moved.
    pub(crate) fn depends_on_edge_case(&self) -> bool {
        self.results.float_edge_case().is_some() || !self.results.moved_globals().is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct PanickingEngine;

    impl results::Engine for PanickingEngine {
        fn advance(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget<'_>) -> Progress {
            results.try_input(&Default::default(), budget);
            results.prove_equivalent();
            panic!("a broken invariant")
        }
    }

    #[test]
    fn an_engine_that_panics_is_named_and_its_proof_is_dropped() {
        let options = Options::default();
        let [old, new] = ["int f(int n) { return n; }", "int f(int n) { return -n; }"];
        let prepared = crate::prepare(old, new, &options).unwrap();
        let mut entry = Entry::new(&prepared.pairs[0], &options);
        entry.workers =
            vec![Worker { engine: Engine::Correlate, state: Some(Box::new(PanickingEngine)) }];
        entry.advance(Engine::Correlate, &Budget::new(1_000));
        let report = crate::report_builder::report(&[entry], &prepared, &options, None);
        assert_eq!(report.verdict, Verdict::Unknown);
        assert!(report.notes[0].starts_with("Internal error in `f`: the engine `correlate`"));
    }
}
