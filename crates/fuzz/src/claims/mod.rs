//! Checks each claim of a report against runs of the interpreter.

mod blame;
mod bounded;
mod edits;
mod oracle;
mod points;
mod samples;

use lockstep::{
    AssumptionKind, Engine, FunctionStatus, IntegerModel, Judgement, Report, SideQuestion, Status,
    Verdict, WitnessKind,
};
use lockstep_interpreter::Claim;
use lockstep_ir::{Pair, Sides};
use lockstep_lower::{Request, prepare};

pub(crate) use self::blame::measure_blame;
use self::oracle::Oracle;
use crate::generate::{Case, FUNCTIONS};

/// What the coverage-guided search for a counterexample may cost.
const TESTING_STEPS: u64 = 60_000;

/// A false claim, a rejection or a crash.
#[derive(Debug)]
pub(crate) struct Failure {
    /// The kind of fault, which shrinking keeps.
    pub(crate) category: String,
    pub(crate) detail: String,
}

pub(crate) type Checked = Result<(), Failure>;

impl Failure {
    pub(crate) fn new(category: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { category: category.into(), detail: detail.into() }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::new("harness", error.to_string())
    }
}

pub(crate) fn reject_internal_error(report: &Report) -> Checked {
    let note = report.notes.iter().find(|note| note.starts_with("Internal error"));
    note.map_or(Ok(()), |note| Err(Failure::new("internal error", note)))
}

/// Returns whether `report` is `equivalent` without the assumption `undefined`, although both versions
/// are undefined on a sample. That is no false claim: it lists only the inputs that it has found.
pub(crate) fn check(case: &Case, report: &Report) -> Result<bool, Failure> {
    reject_internal_error(report)?;
    let entry = pair(case.texts(), "entry", case.options.ints)?;
    let oracle = Oracle::new(&entry);
    oracle.allows(report.verdict, &report.regions, &report.differences)?;
    oracle.allows_exit(&report.points)?;
    if !report.edits.is_empty() {
        points::check_points(&entry, report)?;
        edits::check_edits(case, report)?;
    }
    for (claim, property) in list_properties(report) {
        if property.status == Status::Same {
            oracle.has_no_witness(claim)?;
        }
    }
    if report.refinement.status == Status::Same {
        oracle.allows_refinement()?;
    }
    let bound = report.bounded.or_else(|| bounded::find_last_bound(case, report));
    bound.map_or(Ok(()), |bounded| bounded::check_bound(&entry, bounded))?;
    witness_replays(case, report)?;
    testing_agrees(case, report)?;
    callees(case, report)?;
    let lists_undefined =
        report.assumptions.iter().any(|assumption| assumption.id == AssumptionKind::Undefined);
    Ok(report.verdict == Verdict::Equivalent
        && !lists_undefined
        && oracle.has_no_witness(Claim::Undefined).is_err())
}

pub(crate) fn pair(sources: Sides<&str>, entry: &str, ints: IntegerModel) -> Result<Pair, Failure> {
    let request = Request { entry: Some(entry), ints, ..Request::default() };
    match prepare(sources, &request) {
        Ok(mut prepared) => Ok(prepared.pairs.remove(0)),
        Err(errors) => Err(Failure::new("refusal", &errors[0].message)),
    }
}

fn list_properties(report: &Report) -> [(Claim, &SideQuestion); 4] {
    [
        (Claim::Termination, &report.termination),
        (Claim::Overflow, &report.overflow),
        (Claim::Aliasing, &report.aliasing),
        (Claim::State, &report.state),
    ]
}

/// The witness, as it is formatted for the user, shows the difference again. A divergence that was
/// proved may be too long to see.
fn witness_replays(case: &Case, report: &Report) -> Checked {
    let Some(witness) = &report.witness else { return Ok(()) };
    let input = witness.assignments.join(", ");
    let replay = lockstep::run(&case.sources.old, &case.sources.new, &case.options, &input);
    match (replay.judgement, witness.kind) {
        (Judgement::Different, _) | (Judgement::Inconclusive, WitnessKind::Termination) => Ok(()),
        _ => Err(Failure::new("witness", format!("{input}: {}", replay.headline))),
    }
}

/// `testing` reaches inputs that sampling misses, and shares no reasoning with the provers.
fn testing_agrees(case: &Case, report: &Report) -> Checked {
    if report.verdict != Verdict::Equivalent {
        return Ok(());
    }
    let mut options = case.options.clone();
    (options.engine, options.steps) = (Engine::Testing, Some(TESTING_STEPS));
    let tested = lockstep::check(&case.sources.old, &case.sources.new, &options);
    if let Some(witness) =
        tested.witness.as_ref().filter(|witness| witness.kind != WitnessKind::Termination)
    {
        return Err(Failure::new("Outcome", witness.assignments.join(", ")));
    }
    for ((claim, proved), (_, found)) in
        list_properties(report).into_iter().zip(list_properties(&tested))
    {
        if let (Status::Same, Some(witness)) = (proved.status, &found.witness) {
            return Err(Failure::new(format!("{claim:?}"), witness.assignments.join(", ")));
        }
    }
    Ok(())
}

fn callees(case: &Case, report: &Report) -> Checked {
    // A callee's verdict is about equal starts, which a global with two initialisers does not have.
    if case.has("state") {
        return Ok(());
    }
    let callees =
        report.functions.iter().filter(|function| FUNCTIONS[..2].contains(&&*function.name));
    let silent = [FunctionStatus::Unchanged, FunctionStatus::Added, FunctionStatus::Removed];
    for function in callees.filter(|function| !silent.contains(&function.status)) {
        if function.verdict == Verdict::Equivalent || function.regions.is_some() {
            let mut pair = pair(case.texts(), &function.name, case.options.ints)?;
            let globals = &pair.programs.old.globals;
            pair.shared_globals.retain(|ids| !globals[ids.old].read_only);
            let regions = function.regions.clone().unwrap_or_default();
            let checked =
                Oracle::new(&pair).allows(function.verdict, &regions, &function.differences);
            checked.map_err(|failure| {
                Failure::new(format!("callee's {}", failure.category), failure.detail)
            })?;
        }
    }
    Ok(())
}
