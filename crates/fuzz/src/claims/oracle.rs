//! What both versions of one function do on each sampled input, and the claims that this refutes.

use lockstep::{PathDifference, Point, PointKind, Regions, Status, VariableKind, Verdict};
use lockstep_budget::Budget;
use lockstep_interpreter::{
    Claim, ExecutionPair, ExitKind, InputClassification, Observed, Part, Run, Runner,
};
use lockstep_ir::{Inputs, Pair, Side};
use lockstep_region::{self as region, Region};

use super::samples::{self, Sampler};
use super::{Checked, Failure};

const RUN_STEPS: u64 = 8_000;
/// How many overlapping inputs, and how many sequences of calls, are tried.
const ATTEMPTS: usize = 64;

pub(super) struct Oracle<'p> {
    runner: Runner<'p>,
    samples: Vec<Sample>,
}

struct Sample {
    point: region::Inputs,
    execution_pair: ExecutionPair,
}

impl<'p> Oracle<'p> {
    pub(super) fn new(pair: &'p Pair) -> Self {
        let runner = Runner::new(pair);
        let sample = |inputs: Inputs| Sample {
            point: samples::point(pair, &inputs),
            execution_pair: runner.compare(&inputs, &Budget::new(RUN_STEPS)),
        };
        let samples = Sampler::new(pair).enumeration().into_iter().map(sample).collect();
        Self { runner, samples }
    }

    /// Fails if some input is a witness of what is claimed to have none.
    pub(super) fn has_no_witness(&self, claim: Claim) -> Checked {
        let (mut sampler, category) = (Sampler::new(self.runner.pair()), format!("{claim:?}"));
        let run = |calls: &[Inputs]| self.runner.replay(calls, &Budget::new(3 * RUN_STEPS)).ok();
        let mut attempt = || match claim {
            Claim::Aliasing => run(&[sampler.overlapping()?]),
            // A call that differs by itself says nothing about what earlier calls left.
            Claim::State if self.runner.pair().keeps_state() => {
                let calls = [(); 3].map(|()| sampler.any());
                let single_call = self.runner.compare(&calls[2], &Budget::new(RUN_STEPS));
                run(&calls).filter(|_| single_call.classification() == InputClassification::Same)
            }
            _ => None,
        };
        if let Some(witness) =
            (0..ATTEMPTS).find_map(|_| attempt().filter(|execution| execution.claim() == claim))
        {
            return Err(Failure::new(category, format!("{witness:?}")));
        }
        self.always(&category, "there is no witness", |_, sample| {
            sample.execution_pair.claim != Some(claim)
        })
    }

    /// Checks a verdict and its difference summary.
    pub(super) fn allows(
        &self,
        verdict: Verdict,
        regions: &Regions,
        differences: &[PathDifference],
    ) -> Checked {
        if verdict == Verdict::Equivalent {
            self.has_no_witness(Claim::Outcome)?;
            self.has_no_witness(Claim::Trace)?;
        }
        let different =
            self.on_region(&regions.different, |sample| !sample.is(InputClassification::Same))?;
        let same =
            self.on_region(&regions.same, |sample| !sample.is(InputClassification::Different))?;
        self.on_region(&regions.termination, |sample| {
            !sample.is_classified() || sample.execution_pair.claim == Some(Claim::Termination)
        })?;
        self.always("completeness", &format!("{regions:?}"), |at, sample| {
            let is_outside = different[at] == Some(false) && same[at] == Some(false);
            !(regions.complete && sample.is_classified() && is_outside)
        })?;
        differences.iter().try_for_each(|difference| self.allows_path(difference))
    }

    fn allows_path(&self, difference: &PathDifference) -> Checked {
        let inside =
            self.on_region(&difference.condition, |sample| !sample.is(InputClassification::Same))?;
        self.always("path", &format!("{difference:?}"), |at, sample| {
            let is_as_described = |side, text| {
                matches_description(&sample.execution_pair.runs[side], text, &sample.point)
            };
            inside[at] != Some(true)
                || !sample.is_classified()
                || is_as_described(Side::Old, &difference.old)
                    && is_as_described(Side::New, &difference.new)
        })
    }

    /// Checks that the versions differ only where the old one is undefined.
    pub(super) fn allows_refinement(&self) -> Checked {
        self.always("refinement", "only an undefined old version differs", |_, sample| {
            !sample.is(InputClassification::Different)
                || sample.execution_pair.runs.old.exit_kind.is_undefined()
        })
    }

    /// Checks the one point that every interleaving shares: the exit.
    pub(super) fn allows_exit(&self, points: &[Point]) -> Checked {
        let exit = points.iter().filter(|point| point.kind == PointKind::Exit);
        let variables = exit.flat_map(|point| &point.variables);
        variables.filter(|variable| variable.status == Status::Same).try_for_each(|variable| {
            let claim = format!("{} is the same at the exit", variable.name);
            self.always("point", &claim, |_, sample| {
                let execution_pair = &sample.execution_pair;
                let is_different = match variable.kind {
                    VariableKind::Result => {
                        let results = execution_pair.runs.as_ref().map(returned).both();
                        results.is_some_and(|values| values.old != values.new)
                    }
                    VariableKind::Output => execution_pair.trace_difference.is_some(),
                    VariableKind::Memory => execution_pair.differences.iter().any(|difference| {
                        difference.name.starts_with(variable.name.trim_end_matches(']'))
                    }),
                    _ => execution_pair.differences.iter().any(|difference| {
                        difference.part == Part::Memory && difference.name == variable.name
                    }),
                };
                !(is_different && sample.is_classified() && execution_pair.finishes())
            })
        })
    }

    /// Checks a claim on the inputs of a region, and says which inputs those are.
    fn on_region(
        &self,
        text: &str,
        holds: impl Fn(&Sample) -> bool,
    ) -> Result<Vec<Option<bool>>, Failure> {
        let region = Region::parse(text)
            .map_err(|error| Failure::new("region text", format!("{text}: {error}")))?;
        // A callee's region may speak of a global that is no input when that callee is the entry.
        let is_input = |input: &region::Input| self.samples[0].point.contains_key(&input.path[0]);
        let is_testable = region.inputs().iter().all(is_input);
        let contains = |sample: &Sample| region.contains(&sample.point).filter(|_| is_testable);
        let inside: Vec<_> = self.samples.iter().map(contains).collect();
        self.always("region", text, |at, sample| inside[at] != Some(true) || holds(sample))?;
        Ok(inside)
    }

    fn always(
        &self,
        category: &str,
        claim: &str,
        holds: impl Fn(usize, &Sample) -> bool,
    ) -> Checked {
        let mut samples = self.samples.iter().enumerate();
        let Some((_, sample)) = samples.find(|&(at, sample)| !holds(at, sample)) else {
            return Ok(());
        };
        let ends = sample
            .execution_pair
            .runs
            .as_ref()
            .map(|run| (run.exit_kind, &run.value, run.overflow.is_some()));
        let input = serde_json::json!(sample.point);
        Err(Failure::new(category, format!("`{claim}` is false of {input}: {ends:?}")))
    }
}

impl Sample {
    fn is(&self, classification: InputClassification) -> bool {
        self.execution_pair.classification() == classification
    }

    fn is_classified(&self) -> bool {
        self.is(InputClassification::Same) || self.is(InputClassification::Different)
    }
}

/// Whether a run fits a path difference's words, as far as they give its end and its result.
fn matches_description(run: &Run, text: &str, point: &region::Inputs) -> bool {
    match run.exit_kind {
        ExitKind::Faults(fault) => text == if fault.is_abort() { "aborts" } else { "faults" },
        ExitKind::Diverges => text == "never finishes",
        ExitKind::Exits => text.starts_with("exits"),
        _ => {
            let described =
                text.strip_prefix("returns ").and_then(|rest| rest.split(" and ").next());
            let equation = described
                .zip(returned(run))
                .map(|(described, result)| format!("({described}) == {result}"));
            let equation = equation.and_then(|text| Region::parse(&text).ok());
            let is_of_inputs = |region: &Region| {
                region.inputs().iter().all(|input| point.contains_key(&input.path[0]))
            };
            text.starts_with("returns")
                && equation.filter(is_of_inputs).and_then(|region| region.contains(point))
                    != Some(false)
        }
    }
}

fn returned(run: &Run) -> Option<&dashu_int::IBig> {
    match (run.exit_kind, &run.value) {
        (ExitKind::Returns, Some(Observed::Int(value))) => Some(value),
        _ => None,
    }
}
