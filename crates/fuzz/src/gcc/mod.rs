//! The gcc oracle: judges verdicts by gcc's executables alone.
//!
//! It uses only Lockstep's public API and never the interpreter, so it also finds the modelling
//! errors that the interpreter shares with the provers.

mod compiler;
mod scenario;
mod statistics;
mod witness;

use std::ops::Range;
use std::sync::Mutex;

use fastrand::Rng;
use lockstep::{
    AssumptionKind, FaultCause, Outcome, OutcomeKind, Report, Status, Verdict, Witness,
};
use lockstep_ir::Sides;

use self::compiler::{Compiler, Run};
use self::scenario::Scenario;
pub(crate) use self::statistics::Statistics;
use crate::campaign::{Campaign, catch_panic};
use crate::choices::Choices;
use crate::claims::{Checked, Failure, reject_internal_error};
use crate::generate::{Case, environment};

/// The pairs in one executable. More share the cost of linking, and fewer report a failure sooner.
const BATCH_SIZE: u64 = 100;
/// The random scenarios in which an `equivalent` pair is run.
const SCENARIO_COUNT: usize = 16;

/// Checks the seeds of `campaign`, and prints each failure as soon as it is shrunk.
pub(crate) fn run_campaign(campaign: &Campaign) -> Statistics {
    let compiler = match Compiler::new() {
        Ok(compiler) => compiler,
        Err(Failure { category, detail }) => {
            println!("## {category}: {detail}");
            return Statistics { failure_count: 1, ..Statistics::default() };
        }
    };
    let oracle = Oracle { campaign, compiler, statistics: Mutex::default() };
    let failure_count = campaign.distribute(BATCH_SIZE, |seeds| oracle.check_seeds(seeds));
    Statistics { failure_count, ..oracle.statistics.into_inner().unwrap() }
}

struct Oracle<'a> {
    campaign: &'a Campaign,
    compiler: Compiler,
    statistics: Mutex<Statistics>,
}

/// A pair's report, and the runs that test it.
struct TestPlan<'a> {
    seed: u64,
    case: &'a Case,
    report: Report,
    /// The scenarios in which the versions must behave the same.
    scenarios: Vec<Scenario>,
    /// How many of those an assumption has restricted.
    restricted_count: usize,
    /// The witnesses, each with its scenario if `runtime.c` can perform it.
    witnesses: Vec<(Witness, Option<Scenario>)>,
}

impl Oracle<'_> {
    /// Returns the number of failures, up to the campaign's limit.
    fn check_seeds(&self, seeds: Range<u64>) -> usize {
        let generate =
            |choices: &mut Choices| environment::generate_case(choices, &self.campaign.engines);
        let cases: Vec<_> =
            seeds.map(|seed| (seed, generate(&mut Choices::from_seed(seed)))).collect();
        let (mut plans, mut failures) = (Vec::new(), Vec::new());
        for (seed, case) in &cases {
            match TestPlan::new(*seed, case) {
                Ok(plan) => plans.push(plan),
                Err(failure) => failures.push((*seed, failure)),
            }
        }
        let mut statistics = Statistics::default();
        failures.extend(self.check_plans(&plans, &mut statistics));
        self.statistics.lock().unwrap().add(statistics);

        failures.truncate(self.campaign.max_failure_count);
        for (seed, failure) in &failures {
            let verdict =
                plans.iter().find(|plan| plan.seed == *seed).map(|plan| plan.report.verdict);
            self.campaign.explain(*seed, failure, generate, |case| {
                match TestPlan::new(*seed, case) {
                    // Another verdict is another failure, and is not worth starting gcc for.
                    Ok(plan) if Some(plan.report.verdict) != verdict => None,
                    Ok(plan) => {
                        Some(self.check_plans(&[plan], &mut Statistics::default()).pop()?.1)
                    }
                    Err(failure) => Some(failure),
                }
            });
        }
        failures.len()
    }

    /// The failures among `plans`, with their seeds.
    fn check_plans(
        &self,
        plans: &[TestPlan<'_>],
        statistics: &mut Statistics,
    ) -> Vec<(u64, Failure)> {
        let batch: Vec<_> = plans.iter().map(|plan| (plan.case, plan.list_scenarios())).collect();
        let runs = match self.compiler.run_batch(&batch) {
            Ok(runs) => runs,
            Err(failure) => {
                // Bisection finds the pair at fault. If none fails alone, the batch still has.
                let halves = plans.chunks(plans.len().div_ceil(2)).filter(|_| plans.len() > 1);
                let failures: Vec<_> =
                    halves.flat_map(|half| self.check_plans(half, statistics)).collect();
                return if failures.is_empty() { vec![(plans[0].seed, failure)] } else { failures };
            }
        };
        let (mut runs, mut failures) = (&runs[..], Vec::new());
        for (plan, (_, scenarios)) in plans.iter().zip(&batch) {
            let own_runs = runs.split_off(..scenarios.len()).expect("each scenario has its runs");
            let samples_c_test = plan.seed.checked_rem(self.campaign.gcc_every) == Some(0);
            statistics.count_report(plan);
            let checked = plan.check_runs(own_runs, samples_c_test, statistics);
            failures.extend(checked.err().map(|failure| (plan.seed, failure)));
        }
        failures
    }
}

impl<'a> TestPlan<'a> {
    /// Runs Lockstep on `case`.
    fn new(seed: u64, case: &'a Case) -> Result<Self, Failure> {
        let report = catch_panic(|| {
            Ok(lockstep::check(&case.sources.old, &case.sources.new, &case.options))
        })?;
        Self::from_report(seed, case, report)
    }

    /// Fails on a refusal, and on a claim that is false of every generated pair.
    fn from_report(seed: u64, case: &'a Case, report: Report) -> Result<Self, Failure> {
        reject_internal_error(&report)?;
        // A proviso leaves the question open, and so does not claim that an input is undefined.
        let is_undefined = report
            .assumptions
            .iter()
            .any(|assumption| assumption.id == AssumptionKind::Undefined && assumption.has_example);
        let is_impossible = |outcome: &Outcome| {
            outcome.cause == Some(FaultCause::Undefined) || outcome.outcome == OutcomeKind::Diverges
        };
        if report.verdict == Verdict::Error {
            return Err(Failure::new("refusal", &report.headline));
        } else if report.verdict == Verdict::Different && report.witness.is_none() {
            return Err(Failure::new("missing witness", &report.headline));
        } else if is_undefined
            || report.overflow.status == Status::Differs
            || report
                .witness
                .iter()
                .flat_map(|witness| [&witness.old, &witness.new])
                .any(is_impossible)
        {
            return Err(Failure::new("fault in well-defined code", &report.headline));
        }

        let (mut rng, is_equivalent) =
            (Rng::with_seed(seed), report.verdict == Verdict::Equivalent);
        let scenario_count = if is_equivalent { SCENARIO_COUNT } else { 0 };
        let mut scenarios: Vec<_> =
            (0..scenario_count).map(|_| Scenario::generate(case, &mut rng)).collect();
        let restricted_count =
            scenarios.iter_mut().map(|scenario| usize::from(scenario.restrict(&report))).sum();
        // Overlapping pointers can make the generated code undefined, which gcc need not show.
        let is_defined = |witness: &&Witness| {
            ![witness.old.cause, witness.new.cause].contains(&Some(FaultCause::Undefined))
        };
        let witnesses = [&report.witness, &report.aliasing.witness, &report.state.witness];
        let witnesses = witnesses.into_iter().flatten().filter(is_defined);
        let witnesses = witnesses.map(|own| (own.clone(), witness::to_scenario(own))).collect();
        Ok(Self { seed, case, report, scenarios, restricted_count, witnesses })
    }

    fn list_scenarios(&self) -> Vec<&Scenario> {
        let witnesses = self.witnesses.iter().filter_map(|(_, scenario)| scenario.as_ref());
        self.scenarios.iter().chain(witnesses).collect()
    }

    /// Judges the report by `runs`, which are those of [`list_scenarios`](Self::list_scenarios).
    fn check_runs(
        &self,
        runs: &[Sides<Run>],
        samples_c_test: bool,
        statistics: &mut Statistics,
    ) -> Checked {
        let fail = |category: &str, claim: &str, scenario: &Scenario, runs: &Sides<Run>| {
            let Sides { old, new } = runs;
            Err(Failure::new(category, format!("{claim}\n\nold: {old}\nnew: {new}\n\n{scenario}")))
        };
        let headline = &self.report.headline;
        for (index, (scenario, runs)) in self.list_scenarios().into_iter().zip(runs).enumerate() {
            if runs.old.ending.is_crash() || runs.new.ending.is_crash() {
                return fail("crash or timeout", headline, scenario, runs);
            } else if index < self.scenarios.len() && runs.old != runs.new {
                return fail("false equivalence", headline, scenario, runs);
            }
        }
        let mut witness_runs = runs[self.scenarios.len()..].iter();
        for (witness, scenario) in &self.witnesses {
            let mut is_shown = false;
            if let Some((scenario, runs)) =
                scenario.as_ref().and_then(|own| Some((own, witness_runs.next()?)))
            {
                is_shown = runs.old != runs.new;
                // Only the C test can read a static that the file has no accessor for.
                let needs_statics = witness.old.memory.keys().any(|name| witness::is_static(name));
                // Nor does a scenario record the accesses to `volatile` objects.
                if !is_shown && !needs_statics && !self.case.has("volatile") {
                    return fail("false witness", headline, scenario, runs);
                }
                if let Some(mismatch) =
                    witness::find_mismatch(witness, runs, self.case.has("program"))
                {
                    return fail("false outcome", &mismatch, scenario, runs);
                }
                statistics.count("witnesses", "run", 1);
            }
            if !is_shown || samples_c_test {
                statistics.count("witnesses", "C tests", 1);
                self.check_c_test(witness)?;
            }
        }
        Ok(())
    }

    fn check_c_test(&self, witness: &Witness) -> Checked {
        let (Case { sources, options, .. }, input) = (self.case, witness.assignments.join(", "));
        let test = catch_panic(|| {
            lockstep::c_test(&sources.old, &sources.new, options, &input).map_err(|errors| {
                Failure::new("no C test", format!("{input}: {}", errors[0].message))
            })
        })?;
        match compiler::run_c_test(&test)? {
            (true, _) => Ok(()),
            (false, output) => Err(Failure::new(
                "C test shows no difference",
                format!("{}\n\n{input}\n\n{output}", self.report.headline),
            )),
        }
    }
}

#[cfg(all(test, target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
mod tests;
