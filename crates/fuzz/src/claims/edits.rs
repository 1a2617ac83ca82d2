//! Checks each `harmless` and `cause` status, and the claim that undoing the causes is enough.

use lockstep::{AssumptionKind, Edit, EditStatus, Hunk, Judgement, Report, WitnessKind};
use lockstep_interpreter::Claim;
use lockstep_ir::Sides;

use super::oracle::Oracle;
use super::{Checked, Failure, pair};
use crate::generate::Case;

pub(super) fn check_edits(case: &Case, report: &Report) -> Checked {
    let Sides { old, new } = case.texts();
    let undo = |hunks: &[Hunk]| {
        Hunk::undo_all(hunks, old, new)
            .ok_or_else(|| Failure::new("edit", format!("{hunks:?} cannot be undone")))
    };
    let hunks: Vec<_> = report.edits.iter().map(Edit::get_hunk).collect();
    if undo(&hunks)? != old {
        return Err(Failure::new("edit", "undoing every edit does not give the old version"));
    }
    let assumptions: Vec<_> = report.assumptions.iter().map(|assumption| assumption.id).collect();
    for edit in report.edits.iter().flat_map(|edit| edit.parts.iter().chain([edit])) {
        let variant = undo(&edit.list_undone_hunks())?;
        let (category, checked) = match edit.status {
            EditStatus::Harmless => {
                ("harmless", check_equivalent(case, Sides { old: &variant, new }, &assumptions))
            }
            EditStatus::Cause => ("cause", check_cause(case, report, &variant)),
            EditStatus::Unknown => continue,
        };
        checked.map_err(|failure| {
            Failure::new(category, format!("new line {}: {}", edit.new_line, failure.detail))
        })?;
    }
    let Some(repair) = &report.repair else { return Ok(()) };
    let causes = report.edits.iter().filter(|edit| edit.status == EditStatus::Cause);
    let repaired = undo(&causes.flat_map(Edit::list_undone_hunks).collect::<Vec<_>>())?;
    let checked = check_equivalent(case, Sides { old, new: &repaired }, &repair.assumptions);
    checked.map_err(|failure| Failure::new("repair", failure.detail))
}

/// Fails if a sample tells `texts` apart in a way that `assumptions` do not excuse.
pub(super) fn check_equivalent(
    case: &Case,
    texts: Sides<&str>,
    assumptions: &[AssumptionKind],
) -> Checked {
    let pair = pair(texts, "entry", case.options.ints)?;
    let oracle = Oracle::new(&pair);
    let properties = [
        (Claim::Termination, AssumptionKind::Termination),
        (Claim::Aliasing, AssumptionKind::Aliasing),
        (Claim::State, AssumptionKind::State),
    ];
    let claimed = properties
        .into_iter()
        .filter(|(_, kind)| !assumptions.contains(kind))
        .map(|(claim, _)| claim);
    claimed.chain([Claim::Outcome, Claim::Trace]).try_for_each(|claim| oracle.has_no_witness(claim))
}

/// Runs the witness, as it is formatted for the user, on `variant` and the new version.
fn check_cause(case: &Case, report: &Report, variant: &str) -> Checked {
    let witness =
        report.witness.as_ref().ok_or_else(|| Failure::new("cause", "there is no witness"))?;
    let replay =
        lockstep::run(variant, &case.sources.new, &case.options, &witness.assignments.join(", "));
    match (replay.judgement, witness.kind) {
        (Judgement::Different, _) | (Judgement::Inconclusive, WitnessKind::Termination) => Ok(()),
        // The witness may name a global that is no input of this pair.
        _ if replay.input_error.is_some() => Ok(()),
        _ => Err(Failure::new("cause", replay.headline)),
    }
}
