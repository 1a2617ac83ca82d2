//! Decides what to try next, by which properties are still open.

use std::rc::Rc;

use lockstep_budget::Budget;
use lockstep_interpreter::{ExecutionPair, ExitKind};
use lockstep_ir::{Inputs, Pair, Side};
use lockstep_report::{Status, Verdict};
use lockstep_results::exhaustive::is_cut_short;
use lockstep_results::stdin::Irregularity;
use lockstep_results::{AnalysisResults, Engine, Progress, Property, count_effects};

use crate::corpus::{Candidate, Corpus, CorpusEntry};
use crate::descent::Descent;
use crate::directed::DirectedSearch;
use crate::exhaustive_search::ExhaustiveSearch;
use crate::generate::{Generator, SEED_INPUTS};
use crate::links::Links;
use crate::overlap::Overlap;
use crate::random::Random;
use crate::scalars::{Distribution, ValueConstraints};
use crate::space::Space;
use crate::stdin::StdinModel;

/// Ordinary floats get this many inputs to themselves, so that they give the witness if they can.
const ORDINARY_INPUTS: u64 = 400;
/// The steps spent on finding a simpler witness than one that rests on an edge case, a global or
/// an effect of an external call.
const SIMPLER_WITNESS_STEPS: u64 = 30_000;
/// The effects of external calls are learnt from each of this many inputs, and then from every eighth.
const EFFECT_LEARNING_INPUTS: u64 = 48;
/// A list of all inputs that is no longer than this is simply gone through.
const SHORT_LIST: u64 = 512;
/// This many inputs are trees, so that one of them gives the witness if it can.
const UNLINKED_INPUTS: u64 = 24;
/// After this many inputs, strings also get long runs and the source's own literals inside them.
const SHORT_TEXT_INPUTS: u64 = 200;
/// An input is repaired at most this many times in a row.
const MAX_REPAIR_COUNT: u32 = 12;

/// The testing engine for one pair.
pub struct Testing<'p> {
    space: Space<'p>,
    random: Random,
    corpus: Corpus,
    seed_inputs: std::array::IntoIter<(i128, i128), { SEED_INPUTS.len() }>,
    exhaustive_search: Option<ExhaustiveSearch>,
    descent: Option<Descent>,
    overlaps: Vec<Overlap>,
    directed_search: Option<DirectedSearch>,
    links: Links,
    stdin_model: StdinModel,
    /// The last input with its standard input repaired, which runs next.
    repaired_inputs: Option<Inputs>,
    /// The number of repairs since an input last needed none.
    repair_count: u32,
    /// The steps that are left for finding a simpler witness.
    remaining_steps: u64,
}

/// What a candidate is chosen for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    /// A witness of the verdict or of termination, or an input on which both versions finish.
    Difference,
    Overflow,
    Aliasing,
    State,
}

impl Engine for Testing<'_> {
    /// Returns as soon as the verdict is decided, so that the caller can pass it on.
    fn advance(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget<'_>) -> Progress {
        if self.corpus.count == 0 {
            self.space.learn_initial_values(results.runner());
        }
        let was_open = results.verdict() == Verdict::Unknown;
        let progress = loop {
            let is_open = self.is_verdict_open(results);
            let goals = self.goals(is_open, results);
            let Some(&goal) = self.random.pick(&goals) else { break Progress::Done };
            if was_open && !is_open || budget.remaining() == 0 || budget.check().is_err() {
                break Progress::More;
            }
            let start = budget.spent();
            if self.advance_directed_search(results, budget) {
                continue;
            }
            let goal = if is_open && !self.random.one_in(4) { goals[0] } else { goal };
            if !self.pursue(goal, results, budget)
                && goals.iter().all(|&other_goal| other_goal != Goal::State)
            {
                break Progress::More;
            }
            // Choosing an input takes about this long. The next loop iteration checks the budget.
            let sites = self.corpus.coverage.sites_reached() as u64;
            let _ = budget.consume_steps(16 + sites / 4 + 3 * self.space.take_values_handled());
            if let Some(search) = &mut self.directed_search {
                search.grant_steps(budget.spent() - start);
            }
            if results.witness().is_some() {
                self.remaining_steps = self.remaining_steps.saturating_sub(budget.spent() - start);
            }
        };
        if results.verdict() == Verdict::Unknown {
            results.run_count = self.corpus.count;
            results.give_up(self.reason());
        }
        progress
    }
}

impl<'p> Testing<'p> {
    /// An engine that has tried nothing yet.
    pub fn new(pair: &'p Pair) -> Self {
        Self {
            space: Space::new(pair),
            random: Random::new(),
            corpus: Corpus::default(),
            seed_inputs: SEED_INPUTS.into_iter(),
            exhaustive_search: ExhaustiveSearch::from_pair(pair),
            descent: None,
            overlaps: Overlap::all(pair),
            links: Links::from_pair(pair),
            directed_search: DirectedSearch::from_pair(pair),
            stdin_model: StdinModel::new(pair),
            repaired_inputs: None,
            repair_count: 0,
            remaining_steps: SIMPLER_WITNESS_STEPS,
        }
    }

    /// Makes one run of the directed search, if there is no verdict and that search has steps left.
    fn advance_directed_search(
        &mut self,
        results: &mut AnalysisResults<'_>,
        budget: &Budget<'_>,
    ) -> bool {
        let Some(search) = &mut self.directed_search else { return false };
        let is_due = search.has_steps() && results.verdict() == Verdict::Unknown;
        if is_due {
            search.advance(&self.space, &mut self.random, results, budget);
        }
        is_due
    }

    fn is_verdict_open(&mut self, results: &AnalysisResults<'_>) -> bool {
        let Some(witness) = results.witness() else {
            return results.verdict() == Verdict::Unknown;
        };
        if self.remaining_steps > 0
            && Irregularity::from_runs(&witness.inputs().stdin, witness.execution_pair())
                == Irregularity::default()
            && results.float_edge_case().is_none()
            && results.moved_globals().is_empty()
            && count_effects(witness.calls(), Some(witness.execution_pair())) == 0
        {
            self.remaining_steps = 0;
        }
        self.remaining_steps > 0
    }

    /// The goals that are open and that some untried input could reach, the most important first.
    fn goals(&self, is_verdict_open: bool, results: &AnalysisResults<'_>) -> Vec<Goal> {
        let is_open = |property| results.status(property) == Status::Unknown;
        let has_inputs = !self.listing().is_some_and(ExhaustiveSearch::is_complete);
        let goals = [
            (Goal::Difference, has_inputs && (is_verdict_open || is_open(Property::Termination))),
            (Goal::Overflow, has_inputs && is_open(Property::Overflow)),
            (Goal::Aliasing, !self.overlaps.is_empty() && is_open(Property::Aliasing)),
            (Goal::State, is_open(Property::State)),
        ];
        goals.into_iter().filter_map(|(goal, is_open)| is_open.then_some(goal)).collect()
    }

    /// The list of all inputs, unless it has turned out that external results are inputs too.
    fn listing(&self) -> Option<&ExhaustiveSearch> {
        self.exhaustive_search.as_ref().filter(|_| self.space.externals.is_empty())
    }

    /// Makes one attempt at a goal, or says that none fits in the budget.
    fn pursue(
        &mut self,
        goal: Goal,
        results: &mut AnalysisResults<'_>,
        budget: &Budget<'_>,
    ) -> bool {
        let constraints = ValueConstraints {
            avoids_large_integers: self.corpus.is_wasteful(),
            has_special_floats: self.corpus.count > ORDINARY_INPUTS && results.witness().is_none(),
        };
        let listed = self.listing().map(|list| list.total);
        let candidate = match goal {
            Goal::State => {
                let calls = self.calls(constraints);
                let limit = self.corpus.limit() * calls.len().min(8) as u64;
                results.try_calls(&calls, &budget.slice(limit + 50 * calls.len() as u64));
                return true;
            }
            Goal::Aliasing => Some(Candidate::new(self.overlapping(constraints))),
            _ if listed.is_some_and(|total| total <= SHORT_LIST || self.random.one_in(2)) => {
                let next = self.exhaustive_search.as_mut().and_then(ExhaustiveSearch::next);
                next.map(Candidate::listed).or_else(|| self.corpus.rerun(true, budget))
            }
            _ if let Some(inputs) = self.repaired_inputs.take() => Some(Candidate::new(inputs)),
            _ if let Some(candidate) = self.corpus.rerun(false, budget) => Some(candidate),
            Goal::Overflow => Some(Candidate::new(self.extreme(constraints))),
            Goal::Difference => {
                self.explore(constraints, results, budget);
                return true;
            }
        };
        candidate.map(|candidate| self.run(&candidate, results, budget)).is_some()
    }

    /// Runs the next seed input, the next step of a descent, a mutant or a new input.
    fn explore(
        &mut self,
        constraints: ValueConstraints,
        results: &mut AnalysisResults<'_>,
        budget: &Budget<'_>,
    ) {
        if self.descent.is_none() && self.seed_inputs.len() == 0 && self.random.one_in(10) {
            self.descent = self.start_descent();
        }
        if let Some(mut descent) = self.descent.take() {
            let candidate = Candidate::new(descent.candidate(&self.space));
            self.run(&candidate, results, budget);
            let probe = self.corpus.coverage.probe(descent.probe.site);
            self.descent = descent.advance(probe.map(|probe| probe.gap()));
            return;
        }
        let (mut inputs, parent) = match self.seed_inputs.next() {
            Some(progression) => (
                self.generate_inputs(constraints, |generator| {
                    generator.with_progression(progression)
                }),
                None,
            ),
            None => self.offspring(constraints),
        };
        if parent.is_none()
            && self.links != Links::default()
            && results.verdict() == Verdict::Unknown
            && self.corpus.count > UNLINKED_INPUTS
            && self.random.one_in(2)
        {
            self.links.apply(&self.space, &mut inputs, &mut self.random);
        }
        let candidate = Candidate::new(inputs);
        self.run(&candidate, results, budget);
        if let Some(parent) = parent.filter(|_| self.random.one_in(12)) {
            self.descent = self.start_repair(&parent, &candidate.inputs);
        }
    }

    fn run(
        &mut self,
        candidate: &Candidate,
        results: &mut AnalysisResults<'_>,
        budget: &Budget<'_>,
    ) {
        let execution_pair = self.corpus.run(candidate, results, &mut self.random, budget);
        self.space.learn_externals(&candidate.inputs, &execution_pair);
        self.links.has_ranges |= Side::BOTH
            .into_iter()
            .any(|side| execution_pair.runs[side].exit_kind == ExitKind::RELATES_TWO_OBJECTS);
        if self.corpus.count < EFFECT_LEARNING_INPUTS || self.corpus.count.is_multiple_of(8) {
            self.space.learn_effects(results.runner());
        }
        self.repair_stdin(&candidate.inputs, &execution_pair);
        if let Some(exhaustive_search) = &mut self.exhaustive_search
            && candidate.is_listed
            && !is_cut_short(&execution_pair)
        {
            exhaustive_search.record_result(&execution_pair);
            if exhaustive_search.is_complete() {
                exhaustive_search.conclude(results);
            }
        }
    }

    /// Learns what `execution_pair` has read, and queues a repair of `inputs` if a read has failed.
    fn repair_stdin(&mut self, inputs: &Inputs, execution_pair: &ExecutionPair) {
        self.stdin_model.learn_scripts(execution_pair);
        if !self.stdin_model.is_read() || self.descent.is_some() {
            return;
        }
        let constraints =
            ValueConstraints { avoids_large_integers: true, has_special_floats: false };
        let stdin = Generator::new(&self.space, &mut self.random, constraints)
            .with_distribution(Distribution::Counting)
            .repair_stdin(&inputs.stdin, execution_pair, &self.stdin_model)
            .filter(|_| self.repair_count < MAX_REPAIR_COUNT);
        self.repair_count = if stdin.is_some() { self.repair_count + 1 } else { 0 };
        self.repaired_inputs = stdin.map(|stdin| Inputs { stdin, ..inputs.clone() });
    }

    /// Aims at the most promising of a few comparisons that kept inputs reach.
    fn start_descent(&mut self) -> Option<Descent> {
        let choices = (0..6).filter_map(|_| {
            let corpus_entry = self.corpus.corpus_entry(&mut self.random)?;
            Some((*self.random.pick(&corpus_entry.probes)?, corpus_entry))
        });
        let (probe, corpus_entry) = choices
            .min_by_key(|(comparison, _)| self.corpus.coverage.staleness(comparison.site))?;
        self.corpus.coverage.note_attempt(probe.site);
        Descent::new(
            &self.space,
            &corpus_entry.inputs,
            &corpus_entry.reads,
            probe,
            &mut self.random,
        )
    }

    /// Aims at an equality that held for `parent`, and that the last run, on `mutant`, has lost.
    /// That is how two numbers move together.
    fn start_repair(&mut self, parent: &CorpusEntry, mutant: &Inputs) -> Option<Descent> {
        let equalities = parent.probes.iter().filter(|probe| probe.gap() == 0.0);
        let mut now = equalities.filter_map(|probe| self.corpus.coverage.probe(probe.site));
        Descent::new(
            &self.space,
            mutant,
            &parent.reads,
            now.find(|probe| probe.gap() != 0.0)?,
            &mut self.random,
        )
    }

    /// A mutant of a kept input with that input, or else a new one.
    fn offspring(&mut self, constraints: ValueConstraints) -> (Inputs, Option<Rc<CorpusEntry>>) {
        let [parent, donor] = [(); 2].map(|()| self.corpus.corpus_entry(&mut self.random));
        let is_new = self.random.one_in(if self.corpus.count < 64 { 2 } else { 3 });
        let (Some(parent), Some(donor), false) = (parent, donor, is_new) else {
            return (self.generate_inputs(constraints, |generator| generator), None);
        };
        let mut inputs = parent.inputs.clone();
        let mut generator = Generator::new(&self.space, &mut self.random, constraints);
        let has_other_inputs = !(inputs.values.is_empty() && self.space.externals.is_empty());
        if self.stdin_model.is_read() && !(has_other_inputs && generator.random.one_in(2)) {
            inputs.stdin = generator.mutate_stdin(&parent, &self.stdin_model);
        } else if self.corpus.count <= SHORT_TEXT_INPUTS
            || generator.extend_text(&mut inputs, &parent.probes).is_none()
        {
            generator.mutate(&mut inputs, &parent.probes, &donor.inputs);
        }
        (inputs, Some(parent))
    }

    fn variant(&mut self, constraints: ValueConstraints) -> Inputs {
        self.offspring(constraints).0
    }

    /// An input with numbers at the ends of their types.
    fn extreme(&mut self, constraints: ValueConstraints) -> Inputs {
        if self.random.one_in(2) {
            return self.generate_inputs(constraints, |generator| {
                generator.with_distribution(Distribution::Boundary)
            });
        }
        let mut inputs = self.variant(constraints);
        self.generator(constraints).replace_number(&mut inputs, Distribution::Boundary);
        inputs
    }

    fn overlapping(&mut self, constraints: ValueConstraints) -> Inputs {
        let mut inputs = self.variant(constraints);
        for _ in 0..self.random.among([1, 1, 1, 2]) {
            if let Some(overlap) = self.random.pick(&self.overlaps) {
                overlap.apply(&mut inputs, &mut self.random);
            }
        }
        inputs
    }

    /// A few calls, or now and then one call many times over, which fills buffers and counters.
    fn calls(&mut self, constraints: ValueConstraints) -> Vec<Inputs> {
        if self.random.one_in(4) {
            let count = self.random.among([2, 2, 3, 4, 6, 12, 20, 300]);
            return vec![self.variant(constraints); count];
        }
        (0..self.random.among([2, 2, 3, 5, 10])).map(|_| self.variant(constraints)).collect()
    }

    /// A new input with its standard input, from a generator that `configure` has adjusted.
    fn generate_inputs(
        &mut self,
        constraints: ValueConstraints,
        configure: impl FnOnce(Generator<'_>) -> Generator<'_>,
    ) -> Inputs {
        let mut generator = configure(Generator::new(&self.space, &mut self.random, constraints));
        let mut inputs = generator.inputs();
        if self.stdin_model.is_read() {
            inputs.stdin = generator.generate_stdin(&self.stdin_model);
        }
        inputs
    }

    fn generator(&mut self, constraints: ValueConstraints) -> Generator<'_> {
        Generator::new(&self.space, &mut self.random, constraints)
    }

    fn reason(&self) -> String {
        let tried = match self.corpus.count {
            1 => "testing found no difference on the one input tried".to_owned(),
            count => format!("testing found no difference on {count} inputs"),
        };
        match self.corpus.unsupported_reason {
            Some(unsupported_reason) => {
                format!("{tried}, and could not follow a run because {unsupported_reason}")
            }
            None => tried,
        }
    }
}
