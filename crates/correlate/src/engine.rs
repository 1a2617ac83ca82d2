//! The engine: analyses of growing precision, until one decides or none is left.
//!
//! An analysis that runs out of budget is started again in the next, longer time slice.

use std::collections::{BTreeSet, VecDeque};

use lockstep_budget::Budget;
use lockstep_ir::{Inputs, Pair, Side};
use lockstep_report::{
    Alignment, Domain, Fixpoint, Options, Partition, Regions, Status, Verdict, Widening,
};
use lockstep_results::{AnalysisResults, Engine, Progress, Property};
use lockstep_substate::{NumericDomain, Terms};

use crate::analysis::{Analysis, Schedule, Settings};
use crate::callees::{Callees, Inlining};
use crate::failure::Failure;
use crate::history;
use crate::product::{ProductProgram, Sharing, Start};
use crate::results::{Conclusion, Points, TraceAlignment, candidates, conclude, regions};
use crate::transfer::{Machine, Overflow};

/// The windows that `speculate` tries if none is given, and the most that it accepts.
const WINDOWS: [u32; 3] = [2, 4, 8];
const MAX_WINDOW: u32 = 64;
/// How many sub-states a point may have before they are partitioned: at first, and at last.
const TOLERANCES: [usize; 2] = [4, 32];
/// What one run of a candidate input may cost, and how many are run for the points.
const RUN_STEPS: u64 = 20_000;
const REPLAYS: usize = 10;

/// The `correlate` or the `speculate` engine.
pub struct Correlation<'p> {
    pair: &'p Pair,
    callees: Callees<'p>,
    matches: Vec<(String, String)>,
    partition: Partition,
    widening: Widening,
    /// The analyses that are left, next first.
    attempts: VecDeque<Attempt>,
    /// Whether this engine wrote the points that the results have.
    owns_points: bool,
    records_history: bool,
}

/// One way to analyse.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Attempt {
    schedule: Schedule,
    domain: Domain,
    tolerance: usize,
    inlining: Inlining,
    overflow: Overflow,
    sharing: Sharing,
    /// Whether changed recursive functions are assumed equivalent, and then proved so.
    assumes: bool,
}

impl<'p> Correlation<'p> {
    /// Analyses the correlating program.
    pub fn correlate(pair: &'p Pair, options: &Options) -> Self {
        Self::new(pair, options, [Schedule::Correlating; 3])
    }

    /// Searches for the interleaving during the analysis.
    pub fn speculate(pair: &'p Pair, options: &Options) -> Self {
        let schedules = WINDOWS.map(|window| Schedule::Speculative {
            window: options.window.unwrap_or(window).clamp(1, MAX_WINDOW),
            partition_every: options.partition_every,
        });
        Self::new(pair, options, schedules)
    }

    fn new(pair: &'p Pair, options: &Options, schedules: [Schedule; 3]) -> Self {
        let callees = Callees::new(pair);
        let first = Attempt {
            schedule: schedules[0],
            domain: Domain::Interval,
            tolerance: TOLERANCES[0],
            inlining: Inlining::Changed,
            overflow: Overflow::SetAside,
            sharing: Sharing::Separate,
            assumes: true,
        };
        let polyhedral = Attempt { domain: Domain::Polyhedra, ..first };
        let can_inline_more = callees.non_inlined(Inlining::Everything, true)
            != callees.non_inlined(Inlining::Changed, true);
        let inlining = if can_inline_more { Inlining::Everything } else { Inlining::Changed };
        let mut attempts = Vec::from([
            first,
            Attempt { domain: Domain::Octagon, ..first },
            polyhedral,
            Attempt { schedule: schedules[1], inlining, ..polyhedral },
            Attempt { schedule: schedules[2], tolerance: TOLERANCES[1], ..polyhedral },
        ]);
        attempts
            .iter_mut()
            .for_each(|attempt| attempt.domain = options.domain.unwrap_or(attempt.domain));
        attempts.dedup();
        let matches = options.matches.iter().filter_map(|entry| entry.split_once('='));
        Self {
            pair,
            callees,
            matches: matches.map(|(old, new)| (old.trim().into(), new.trim().into())).collect(),
            partition: options.partition,
            widening: options.widening,
            attempts: attempts.into(),
            owns_points: false,
            records_history: false,
        }
    }

    /// Makes the first analysis alone, assuming nothing of callees, and describes how it converged.
    pub fn fixpoint(mut self, budget: &Budget<'_>) -> Fixpoint {
        self.records_history = true;
        let (attempt, mut fixpoint) = (self.attempts[0], Fixpoint::default());
        fixpoint.domain = attempt.domain;
        let start = (Start::Entry, attempt.sharing);
        let product =
            ProductProgram::new(self.pair, &self.callees, start, attempt.inlining, false, budget);
        let description = product.and_then(|product| {
            let mut analysis = self.analyse(&product, attempt, budget)?;
            history::describe_fixpoint(&mut analysis, &mut fixpoint).ok_or(Failure::Exhausted)
        });
        if description == Err(Failure::NeedsPool) {
            self.attempts[0].sharing = Sharing::Pooled;
            return self.fixpoint(budget);
        }
        fixpoint.failure = description.err().map(Failure::describe);
        fixpoint
    }

    /// Makes one analysis, records what it shows, and gives the attempts that should follow it.
    fn attempt(
        &mut self,
        attempt: Attempt,
        results: &mut AnalysisResults<'_>,
        budget: &Budget<'_>,
    ) -> Result<VecDeque<Attempt>, Failure> {
        let mut rest: VecDeque<_> = self.attempts.iter().skip(1).copied().collect();
        let product = ProductProgram::new(
            self.pair,
            &self.callees,
            (Start::Entry, attempt.sharing),
            attempt.inlining,
            attempt.assumes,
            budget,
        )?;
        let mut analysis = self.analyse(&product, attempt, budget)?;
        let Some(conclusion) = self.with_assumptions_proved(&mut analysis, attempt, budget)? else {
            if attempt.overflow == Overflow::SetAside && attempt.sharing != Sharing::Overlapping {
                let reason =
                    "a changed function that is not inlined could not be proved equivalent";
                results.give_up(reason.into());
                // Without the assumption there is no proof, but there are points and candidates.
                if rest.is_empty() || results.verdict() != Verdict::Unknown {
                    rest = [Attempt { assumes: false, tolerance: TOLERANCES[0], ..attempt }].into();
                }
            }
            return Ok(rest);
        };
        if attempt.sharing == Sharing::Overlapping {
            if conclusion.is_equivalent && conclusion.ends_together {
                results.prove_same(Property::Aliasing);
            }
            return Ok(rest);
        }
        if attempt.overflow == Overflow::Followed {
            if conclusion.is_equivalent && conclusion.ends_together && conclusion.overflows_together
            {
                results.prove_same(Property::Overflow);
            }
            return Ok(rest);
        }
        if conclusion.ends_together {
            results.prove_same(Property::Termination);
        }
        if conclusion.is_equivalent {
            results.prove_equivalent();
        } else if attempt.assumes {
            results.give_up(
                "the outcomes may differ, but no input drawn from the analysis shows it".into(),
            );
        }

        let mut inputs = candidates(&mut analysis);
        for input in &inputs {
            if results.verdict() == Verdict::Unknown {
                results.try_input(input, &budget.slice(RUN_STEPS));
            }
        }
        let is_different = results.witness().is_some();
        let decides_all = conclusion.is_equivalent && conclusion.ends_together;
        let is_polyhedral = attempt.domain == Domain::Polyhedra;
        let polyhedral_attempt = rest
            .iter()
            .copied()
            .find(|attempt| attempt.domain == Domain::Polyhedra && !is_polyhedral);
        if conclusion.is_equivalent || is_different || results.is_proved() {
            // The verdict needs no more, but the richest domain may explain it better.
            rest = polyhedral_attempt.filter(|_| !decides_all).into_iter().collect();
        }
        if decides_all && results.status(Property::Aliasing) == Status::Unknown {
            rest.push_back(Attempt { sharing: Sharing::Overlapping, ..attempt });
        }
        if decides_all && results.status(Property::Overflow) == Status::Unknown {
            rest.push_back(Attempt { overflow: Overflow::Followed, ..attempt });
        }
        if conclusion.ends_together
            && !results.regions.complete
            && let Some(regions) = regions(&mut analysis)
            && (regions.complete || results.regions == Regions::default())
        {
            results.regions = regions;
        }
        inputs.splice(..0, results.witness().map(|witness| witness.inputs().clone()));
        let is_explained = self.explain(&mut analysis, attempt, &inputs, results);
        self.owns_points |= is_explained;
        if !is_explained {
            budget.check()?;
        }
        // All is proved, but it may still relate the variables that differ.
        let mut variables = results.points.iter().flat_map(|point| &point.variables);
        if decides_all
            && variables
                .any(|variable| variable.status != Status::Same && variable.relation.is_none())
        {
            rest.extend(polyhedral_attempt);
        }
        Ok(rest)
    }

    fn analyse<'a, 'b>(
        &'a self,
        product: &'a ProductProgram<'a, 'p>,
        attempt: Attempt,
        budget: &Budget<'b>,
    ) -> Result<Analysis<'a, 'b, 'p>, Failure> {
        let domain = match attempt.domain {
            Domain::Interval => NumericDomain::Interval,
            Domain::Octagon => NumericDomain::Octagon,
            Domain::Polyhedra => NumericDomain::Polyhedra,
        };
        let terms = Terms::new(self.pair.programs[Side::Old].unbounded, budget.clone());
        let (machine, state) = Machine::new(product, terms, domain, attempt.overflow)?;
        let Attempt { schedule, tolerance, .. } = attempt;
        let Self { partition, widening, records_history, .. } = *self;
        Analysis::run(
            machine,
            state,
            Settings {
                schedule,
                partition,
                widening,
                tolerance,
                matches: &self.matches,
                records_history,
            },
        )
    }

    /// What an analysis proves, if every pair of functions that it assumed equivalent is so.
    fn with_assumptions_proved(
        &self,
        analysis: &mut Analysis<'_, '_, '_>,
        attempt: Attempt,
        budget: &Budget<'_>,
    ) -> Result<Option<Conclusion>, Failure> {
        let mut conclusion = conclude(analysis);
        let (mut pending, mut proved) = (analysis.machine.assumed.clone(), BTreeSet::new());
        while let Some(functions) = pending.pop_first() {
            proved.insert(functions);
            let product = ProductProgram::new(
                self.pair,
                &self.callees,
                (Start::Call(functions), attempt.sharing),
                analysis.product.inlining,
                true,
                budget,
            )?;
            let mut lemma = self.analyse(&product, attempt, budget)?;
            let Conclusion { is_equivalent, ends_together, overflows_together } =
                conclude(&mut lemma);
            if !is_equivalent || !overflows_together {
                return Ok(None);
            }
            conclusion.ends_together &= ends_together;
            pending.extend(lemma.machine.assumed.difference(&proved));
        }
        Ok(Some(conclusion))
    }

    /// Writes the points and the alignment, and says whether it wrote the points.
    fn explain(
        &self,
        analysis: &mut Analysis<'_, '_, '_>,
        attempt: Attempt,
        inputs: &[Inputs],
        results: &mut AnalysisResults<'_>,
    ) -> bool {
        let mut trace_alignment = TraceAlignment::Correlated;
        if let Schedule::Speculative { window, .. } = attempt.schedule {
            let mut alignment = Alignment::default();
            (alignment.domain, alignment.window) = (attempt.domain, window);
            alignment.choices = std::mem::take(&mut analysis.choices);
            results.alignment = Some(alignment);
            trace_alignment = if analysis.is_in_step {
                TraceAlignment::PerIteration
            } else {
                TraceAlignment::AtExit
            };
            // The correlating program has a point at every statement, and speculation only at loops.
            if !results.points.is_empty() && !self.owns_points && !conclude(analysis).is_equivalent
            {
                return false;
            }
        }
        let Some(mut points) = Points::of(analysis) else { return false };
        let budget = &analysis.machine.terms.budget;
        for input in inputs
            .iter()
            .take(REPLAYS / 2)
            .chain(inputs.iter().skip(REPLAYS / 2).rev().take(REPLAYS / 2))
        {
            if points.have_doubts() && budget.check().is_ok() {
                points.confirm(
                    analysis.product,
                    trace_alignment,
                    results.runner(),
                    input,
                    &budget.slice(4 * RUN_STEPS),
                );
            }
        }
        results.loop_hints = std::mem::take(&mut points.loop_hints);
        results.points = points.into_report();
        true
    }
}

impl Engine for Correlation<'_> {
    fn advance(&mut self, results: &mut AnalysisResults<'_>, budget: &Budget<'_>) -> Progress {
        let verdict = results.verdict();
        while let Some(&attempt) = self.attempts.front() {
            if results.verdict() != verdict {
                // The verdict goes out before anything else is worked on.
                return Progress::More;
            }
            match self.attempt(attempt, results, budget) {
                Ok(rest) => self.attempts = rest,
                Err(Failure::Exhausted) => return Progress::More,
                Err(Failure::NeedsPool) => {
                    let separate = self
                        .attempts
                        .iter_mut()
                        .filter(|attempt| attempt.sharing == Sharing::Separate);
                    separate.for_each(|attempt| attempt.sharing = Sharing::Pooled);
                }
                Err(_) if attempt.sharing == Sharing::Overlapping => {
                    self.attempts.pop_front();
                }
                Err(failure) => {
                    results.give_up(failure.describe());
                    // Only other inlining can keep the analysis away from what it cannot model.
                    self.attempts.retain(|other| other.inlining != attempt.inlining);
                }
            }
        }
        Progress::Done
    }
}
