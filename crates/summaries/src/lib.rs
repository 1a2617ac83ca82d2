//! The `summaries` engine: which inputs differ, found by analysing only what a change touches.
//!
//! This is the method of Trostanetski, Grumberg and Kroening, "Modular Demand-Driven Analysis of
//! Semantic Difference for Program Versions" (SAS 2017), known as ModDiff. `lockstep-symbolic`
//! gives the summaries. Here they are compared:
//!
//! - `worklist` and `links` go up the call graph from the changes (the paper's section 5.1);
//! - `search` refines spurious differences on demand (6.2), and `recurrent` proves divergence;
//! - `regions` builds the difference summary and the path differences (4 and 5.2).
//!
//! It is an anytime analysis. Each task keeps what it has learned when its steps run out.

mod analysis;
mod comparison;
mod exploration;
mod focus;
mod justification;
mod links;
mod proof;
mod recurrent;
mod regions;
mod search;
mod side_questions;
mod smallest;
#[cfg(test)]
mod tests;
mod worklist;

use std::collections::VecDeque;
use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{FunctionId, Pair, Side};
use lockstep_report::{FunctionStatus, Options, PathSummary, Status, Verdict};
use lockstep_results::{AnalysisResults, Engine, Progress, Property};
use lockstep_symbolic::{AfterOverflow, Symbolic};

use crate::analysis::Analysis;
use crate::comparison::Comparison;
use crate::exploration::Settings;

/// The most that the report on one callee may cost. No answer about the entry depends on it.
const STEPS_PER_CALLEE: u64 = 100_000;

/// The engine, for one pair.
pub struct Summaries<'p> {
    pair: &'p Pair,
    settings: Settings,
    /// Made on the first call, so that an engine that is never needed costs nothing.
    state: Option<EngineState<'p>>,
}

struct EngineState<'p> {
    analysis: Analysis<'p>,
    entry: Comparison,
    /// The analysis with wrapping overflow, and its view of the entry.
    wrapped: Option<(Analysis<'p>, Comparison)>,
    /// The changed functions below the entry that are still to be reported on, by their match.
    functions: VecDeque<(usize, Option<Comparison>)>,
    tasks: Vec<Task>,
}

/// Something to find out, in the order of importance.
#[derive(Clone, Copy, PartialEq)]
enum Task {
    Verdict,
    Termination,
    Undefined,
    State,
    Regions,
    Functions,
    Overflow,
    Aliasing,
}

impl<'p> Summaries<'p> {
    /// Prepares to compare a pair.
    pub fn new(pair: &'p Pair, options: &Options) -> Self {
        Self { pair, settings: Settings::new(options), state: None }
    }
}

/// The matched function at a position as a separate pair, if its versions take the same
/// parameters. Every global that can change is an input.
pub fn callee_pair(pair: &Pair, position: usize) -> Option<Pair> {
    focus::focus(&Symbolic::new(pair, AfterOverflow::Unspecified), position)
}

/// What one version's function does on each of its paths, as far as the steps go.
pub fn path_summary(
    pair: &Pair,
    side: Side,
    function: FunctionId,
    options: &Options,
    budget: &Budget,
) -> PathSummary {
    let pair = focus::single_version_pair(pair, side);
    let mut analysis = Analysis::new(&pair, AfterOverflow::Unspecified, Settings::new(options));
    let position = analysis.index.matches.old.get(&function).copied();
    let comparison = position.and_then(|position| analysis.compare_function(position));
    comparison
        .map(|mut comparison| comparison.list_paths(&mut analysis, budget))
        .unwrap_or_default()
}

impl Engine for Summaries<'_> {
    fn advance(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget) -> Progress {
        let state = match self
            .state
            .take()
            .map_or_else(|| EngineState::new(self.pair, self.settings), Ok)
        {
            Ok(state) => self.state.insert(state),
            Err(reason) => {
                results.report_obstacle(reason);
                return Progress::Done;
            }
        };
        // What one task leaves over goes to those that ran out.
        while state.run_time_slices(results, budget) {}
        state.report_functions(results);
        // A task that only waits for the verdict has nothing to wait for once the others are done.
        let waits = |task: &Task| matches!(task, Task::Undefined | Task::State | Task::Aliasing);
        let is_waiting = state.tasks.iter().all(waits) && results.verdict() == Verdict::Unknown;
        if state.tasks.is_empty() || is_waiting { Progress::Done } else { Progress::More }
    }
}

impl<'p> EngineState<'p> {
    fn new(pair: &'p Pair, settings: Settings) -> Result<Self, String> {
        let mut analysis = Analysis::new(pair, AfterOverflow::Unspecified, settings);
        let entry = Comparison::new(&mut analysis, Rc::new(pair.clone()))?;
        let functions = analysis.changed_callees().map(|index| (index, None)).collect();
        let tasks = vec![
            Task::Verdict,
            Task::Termination,
            Task::Undefined,
            Task::State,
            Task::Regions,
            Task::Functions,
            Task::Overflow,
            Task::Aliasing,
        ];
        Ok(Self { analysis, entry, wrapped: None, functions, tasks })
    }

    /// Gives each task a share of the steps, and says whether any of them finished.
    fn run_time_slices(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget) -> bool {
        let tasks = std::mem::take(&mut self.tasks);
        for (position, &task) in tasks.iter().enumerate() {
            let remaining = budget.remaining();
            let share = match task {
                _ if position + 1 == tasks.len() => remaining,
                Task::Verdict => remaining - remaining / 4,
                _ => remaining / 2,
            };
            if self.run(task, results, &budget.slice(share)) != Ok(Progress::Done) {
                self.tasks.push(task);
            }
        }
        self.tasks.len() < tasks.len()
    }

    fn run(
        &mut self,
        task: Task,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<Progress, Exhausted> {
        let is_decided = |property| results.status(property) != Status::Unknown;
        match task {
            Task::Termination if is_decided(Property::Termination) => return Ok(Progress::Done),
            Task::State if is_decided(Property::State) => return Ok(Progress::Done),
            Task::Overflow if is_decided(Property::Overflow) => return Ok(Progress::Done),
            Task::Aliasing if is_decided(Property::Aliasing) => return Ok(Progress::Done),
            Task::Undefined
                if results.verdict() == Verdict::Different
                    || results.get_undefined_input().is_some() =>
            {
                return Ok(Progress::Done);
            }
            Task::Undefined | Task::State | Task::Aliasing
                if results.verdict() == Verdict::Unknown =>
            {
                return Ok(Progress::More);
            }
            _ => self.analysis.link_functions(budget)?,
        }
        let (analysis, entry) = (&mut self.analysis, &mut self.entry);
        match task {
            Task::Verdict => entry.decide(analysis, results, budget)?,
            Task::Termination => entry.decide_termination(analysis, results, budget)?,
            Task::Undefined => entry.find_undefined_input(analysis, results, budget)?,
            Task::State => entry.decide_state(analysis, results, budget)?,
            Task::Aliasing => entry.decide_aliasing(analysis, results, budget)?,
            Task::Regions => entry.find_regions(analysis, results, budget)?,
            Task::Functions => return self.compare_functions(results, budget),
            Task::Overflow => self.decide_overflow(results, budget)?,
        }
        Ok(Progress::Done)
    }

    fn decide_overflow(
        &mut self,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        if self.wrapped.is_none() {
            if self.entry.never_overflows(&mut self.analysis, budget)? {
                results.prove_same(Property::Overflow);
                return Ok(());
            }
            let pair = self.analysis.symbolic.pair;
            let mut analysis = Analysis::new(pair, AfterOverflow::Wrapped, self.analysis.settings);
            let entry = Comparison::new(&mut analysis, Rc::clone(&self.entry.pair));
            self.wrapped = entry.ok().map(|entry| (analysis, entry));
        }
        let Some((analysis, entry)) = &mut self.wrapped else { return Ok(()) };
        if results.verdict() == Verdict::Different {
            // This caveat matters little then, and is no reason to read any more functions.
            analysis.confine_to(&self.analysis);
        }
        analysis.link_functions(budget)?;
        entry.decide_overflow(analysis, results, budget)
    }

    /// Gives each changed function below the entry its own verdict and difference summary.
    fn compare_functions(
        &mut self,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<Progress, Exhausted> {
        for waiting in (1..=self.functions.len() as u64).rev() {
            budget.check()?;
            let Some((index, comparison)) = self.functions.pop_front() else { break };
            let analysis = &mut self.analysis;
            let Some(mut comparison) = comparison.or_else(|| analysis.compare_function(index))
            else {
                continue;
            };
            let allowed = STEPS_PER_CALLEE.min(budget.remaining() / waiting.min(4));
            let finished = comparison.report_on(
                analysis,
                &mut results.functions[index],
                &budget.slice(allowed),
            );
            if finished.is_err() && allowed < STEPS_PER_CALLEE {
                self.functions.push_back((index, Some(comparison)));
            }
        }
        Ok(if self.functions.is_empty() { Progress::Done } else { Progress::More })
    }

    fn report_functions(&mut self, results: &mut AnalysisResults<'_>) {
        let entry = self.analysis.match_of_entry();
        if let Some(index) = entry {
            let (verdict, regions, differences) =
                (results.verdict(), results.regions.clone(), results.differences.clone());
            let report = &mut results.functions[index];
            if report.status != FunctionStatus::Unchanged {
                comparison::record(report, verdict, regions, differences);
            }
            self.entry.list_refinements(&mut self.analysis, report);
        }
        self.analysis.report_functions(&mut results.functions);
        if let Some((analysis, comparison)) = &mut self.wrapped {
            analysis.report_summaries(&mut results.functions);
            if let Some(index) = entry {
                comparison.list_refinements(analysis, &mut results.functions[index]);
            }
        }
    }
}
