//! Turns the results on every entry into one report.
//!
//! The report is about the first entry with the worst verdict. Only `equivalent` is a claim about
//! all of them, so only then are their side questions combined.

use indexmap::{IndexMap, IndexSet};
use lockstep_ir::{Origin, Premise, Side};
use lockstep_lower::Prepared;
use lockstep_report::{
    Bounded, FaultCause, FunctionReport, FunctionStatus, Options, Point, Regions, Report, SCHEMA,
    SideQuestion, Status, Stop, Verdict,
};
use lockstep_results::{Property, engine_name};

use crate::entry::Entry;
use crate::{assumptions, headline, proof, reason};

/// What is known so far. `stop` says why the work has ended, if it has.
pub(crate) fn report(
    entries: &[Entry<'_>],
    prepared: &Prepared,
    options: &Options,
    stop: Option<Stop>,
) -> Report {
    let verdicts = || entries.iter().map(|entry| entry.results.verdict());
    let verdict = [Verdict::Different, Verdict::Unknown]
        .into_iter()
        .find(|&worst| verdicts().any(|verdict| verdict == worst))
        .unwrap_or(Verdict::Equivalent);
    let deciding: Vec<_> =
        entries.iter().filter(|entry| entry.results.verdict() == verdict).collect();
    let covered = if verdict == Verdict::Equivalent { &deciding[..] } else { &deciding[..1] };
    let lead = first_worst(covered, |entry| {
        Property::ALL.into_iter().map(|property| severity(status(entry, property))).max()
    });

    let mut report = Report::default();
    report.schema = SCHEMA;
    report.verdict = verdict;
    report.entry = lead.name().to_owned();
    report.inputs = crate::inputs::describe(lead.pair);
    report.stats.stop = stop;
    if verdict == Verdict::Unknown {
        report.reason = Some(reason::why_unknown(&lead.results, stop));
        report.bounded = combine_bounds(&deciding);
    } else {
        report.engine = lead.results.decided_by();
    }
    report.witness = lead.results.witness().map(|witness| lead.results.report_witness(witness));
    [report.termination, report.overflow, report.aliasing, report.state] =
        Property::ALL.map(|property| side_question(covered, lead, property));
    report.regions = regions(lead);
    if lead.has_sound_details() {
        report.differences.clone_from(&lead.results.differences);
    }
    let sound = entries.iter().filter(|entry| entry.has_sound_details());
    report.points = sound.flat_map(|entry| proof::points(&entry.results)).collect();
    reconcile(&mut report.points);
    report.proof = proof::combined(covered).filter(|_| verdict == Verdict::Equivalent);
    report.alignment = lead.results.alignment.clone();
    report.functions = functions(entries);
    report.notes = entries.iter().filter_map(conflict_note).collect();
    report.notes.extend(entries.iter().flat_map(breakdown_notes));
    report.allocation = allocation(covered, lead);
    report.refinement = refinement(&report, lead);

    let covered = if report.bounded.is_some() { &deciding[..] } else { covered };
    let clauses = assumptions::collect(&report, covered, prepared, options);
    let context = headline::Context {
        entries: deciding.iter().map(|entry| entry.name()).collect(),
        unmatched_exports: &prepared.unmatched_exports,
        unaffected_count: prepared.unaffected_entries.len(),
        float_edge_case: lead.results.float_edge_case(),
    };
    (report.headline, report.assumptions) = headline::describe_report(&report, clauses, &context);
    report
}

/// The least bound of `entries`, if each has one.
fn combine_bounds(entries: &[&Entry<'_>]) -> Option<Bounded> {
    let bounds = entries.iter().map(|entry| entry.results.get_bounded());
    bounds.collect::<Option<Vec<_>>>()?.into_iter().reduce(|mut combined, next| {
        combined.iterations = combined.iterations.min(next.iterations);
        combined.runs += next.runs;
        combined
    })
}

fn conflict_note(entry: &Entry<'_>) -> Option<String> {
    let conflict = entry.results.conflict()?;
    Some(format!(
        "Internal error in `{}`: {conflict}. This is a bug in Lockstep. \
         Its proofs about this function are left out; its witnesses were run, and stand.",
        entry.name()
    ))
}

fn breakdown_notes(entry: &Entry<'_>) -> impl Iterator<Item = String> {
    entry.panicked_engines.iter().map(|engine| {
        format!(
            "Internal error in `{}`: the engine `{}` broke down. This is a bug in Lockstep. \
             What that engine had proved is left out.",
            entry.name(),
            engine_name(*engine)
        )
    })
}

pub(crate) fn status(entry: &Entry<'_>, property: Property) -> Status {
    match entry.results.get_reported_status(property) {
        Status::Same if !entry.is_sound() => Status::Unknown,
        // Only a claim that the versions agree states the premises of its proofs.
        Status::Same
            if entry.awaits_confirmation
                && entry.results.verdict() == Verdict::Different
                && entry.results.list_proved_properties().contains(&property) =>
        {
            Status::Unknown
        }
        status => status,
    }
}

fn severity(status: Status) -> u8 {
    match status {
        Status::Same => 0,
        Status::Unknown => 1,
        Status::Differs => 2,
    }
}

fn first_worst<'a, 'p, K: Ord>(
    entries: &[&'a Entry<'p>],
    badness: impl Fn(&Entry<'p>) -> K,
) -> &'a Entry<'p> {
    entries.iter().rev().max_by_key(|entry| badness(entry)).expect("some entry has the verdict")
}

fn side_question<'p>(covered: &[&Entry<'p>], lead: &Entry<'p>, property: Property) -> SideQuestion {
    let worst = first_worst(covered, |entry| {
        (severity(status(entry, property)), entry.name() == lead.name())
    });
    let mut side_question = worst.results.side_question(property);
    side_question.status = status(worst, property);
    if side_question.witness.is_some() && worst.name() != lead.name() {
        side_question.entry = Some(worst.name().to_owned());
    }
    side_question
}

fn allocation<'p>(covered: &[&Entry<'p>], lead: &Entry<'p>) -> SideQuestion {
    let is_open = |entry: &Entry<'_>| match entry.results.verdict() {
        Verdict::Equivalent => {
            entry.results.get_premises().any(|premise| *premise == Premise::Allocation)
        }
        _ => entry.pair.premises.contains(&Premise::Allocation),
    };
    let mut question = SideQuestion::default();
    if let Some(entry) = covered.iter().find(|entry| entry.allocation_witness.is_some()) {
        question.status = Status::Differs;
        question.witness.clone_from(&entry.allocation_witness);
        question.entry = (entry.name() != lead.name()).then(|| entry.name().to_owned());
    } else if !covered.iter().any(|entry| is_open(entry)) {
        question.status = Status::Same;
    }
    question
}

fn refinement(report: &Report, lead: &Entry<'_>) -> SideQuestion {
    let mut question = SideQuestion::default();
    match &report.witness {
        Some(witness) if witness.old.cause != Some(FaultCause::Undefined) => {
            (question.status, question.witness) = (Status::Differs, Some(witness.clone()));
        }
        Some(_) => question = lead.refinement.clone().unwrap_or_default(),
        None if report.verdict == Verdict::Equivalent => {
            question.status = report.termination.status
        }
        None => {}
    }
    question
}

fn regions(entry: &Entry<'_>) -> Regions {
    let mut regions = Regions::default();
    // Only an `equivalent` verdict states the premises of its proof.
    let is_equivalent = entry.results.verdict() == Verdict::Equivalent;
    if is_equivalent && status(entry, Property::Termination) == Status::Same {
        regions.same = "1".into();
        regions.complete = true;
    } else if entry.has_sound_details() {
        regions.clone_from(&entry.results.regions);
    }
    regions
}

/// Every function once, with the most that any entry has learned about it.
fn functions(entries: &[Entry<'_>]) -> Vec<FunctionReport> {
    let mut by_name = IndexMap::<&str, FunctionReport>::new();
    for entry in entries {
        for (matched, found) in entry.pair.functions.iter().zip(&entry.results.functions) {
            // That only one version calls a function of libc is no edit of that function.
            if let (Some(id), None) | (None, Some(id)) = (matched.ids.old, matched.ids.new) {
                let side = if matched.ids.old.is_some() { Side::Old } else { Side::New };
                if entry.pair.programs[side].functions[id].origin == Origin::Library {
                    continue;
                }
            }
            let mut function = found.clone();
            if !entry.has_sound_details() {
                forget_proofs(&mut function);
            }
            if matched.ids.old == Some(entry.pair.entry.old) {
                give_verdict(&mut function, entry.results.verdict());
            }
            let known = by_name.entry(&found.name).or_default();
            function.analysed |= known.analysed;
            known.analysed = function.analysed;
            function.is_cause |= known.is_cause;
            if known.status == FunctionStatus::Unknown {
                *known = function;
            }
        }
    }
    by_name.into_values().collect()
}

fn forget_proofs(function: &mut FunctionReport) {
    if !matches!(function.status, FunctionStatus::Added | FunctionStatus::Removed) {
        function.status = FunctionStatus::Unknown;
    }
    function.verdict = Verdict::Unknown;
    function.regions = None;
    function.differences.clear();
}

/// An entry's own row agrees with its verdict, whichever engine reached that.
fn give_verdict(function: &mut FunctionReport, verdict: Verdict) {
    function.verdict = verdict;
    function.status = match (verdict, function.status) {
        (Verdict::Different, _) => FunctionStatus::Different,
        (_, status @ (FunctionStatus::Unchanged | FunctionStatus::Unaffected)) => status,
        (Verdict::Equivalent, _) => FunctionStatus::Equivalent,
        _ => FunctionStatus::Unknown,
    };
}

/// A helper of several entries has a point for each, which speaks of that entry's calls alone. A
/// variable is the same there only if it is so for all of them.
pub(crate) fn reconcile(points: &mut [Point]) {
    let point_key = |point: &Point| {
        (
            point.function.clone(),
            [point.old_line, point.old_column, point.new_line, point.new_column],
            point.kind as u8,
        )
    };
    let mut doubted = IndexSet::new();
    for point in &*points {
        let variables = point.variables.iter().filter(|variable| variable.status != Status::Same);
        doubted.extend(variables.map(|variable| (point_key(point), variable.name.clone())));
    }
    for point in points {
        let key = point_key(point);
        for variable in
            point.variables.iter_mut().filter(|variable| variable.status == Status::Same)
        {
            if doubted.contains(&(key.clone(), variable.name.clone())) {
                variable.status = Status::Unknown;
            }
        }
    }
}
