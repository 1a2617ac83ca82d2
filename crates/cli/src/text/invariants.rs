//! What holds at each pair of loops, for a proof whose steps do not say so themselves.

use lockstep::{Point, PointKind, Report, Verdict};

use super::layout::{Cell, FAINT, Layout};

pub(super) fn add_invariants(layout: &mut Layout, report: &Report) {
    let mut steps = report.proof.iter().flat_map(|proof| &proof.steps);
    if report.verdict != Verdict::Equivalent || steps.any(|step| !step.facts.is_empty()) {
        return;
    }
    let loops = report.points.iter().filter(|point| point.kind == PointKind::Loop);
    layout.section(
        "Loop invariants (x′ is the new version's x)",
        loops.flat_map(format_invariant).collect(),
    );
}

/// The rows for one pair of loops, or none if nothing is known there.
pub(super) fn format_invariant(point: &Point) -> Vec<Vec<Cell>> {
    let mut cases = point.list_invariant_cases();
    // A relation that holds only modulo a power of two is no constraint of any case.
    let relations = point.variables.iter().filter_map(|variable| variable.relation.clone());
    let missing: Vec<_> = relations
        .filter(|relation| {
            point.invariant.is_empty() && !cases.iter().any(|case| case.contains(relation))
        })
        .collect();
    cases[0].extend(missing);
    let mut label = Some(format!("old line {}, new line {}", point.old_line, point.new_line));
    let facts = cases.iter().enumerate().filter(|(_, facts)| !facts.is_empty());
    let to_row = |(index, facts): (usize, &Vec<String>)| {
        let connective = ["", "either ", "or "][index.min(2)];
        vec![
            Cell::styled(FAINT, &label.take().unwrap_or_default()),
            Cell::plain(&format!("{connective}{}", facts.join(", "))),
        ]
    };
    facts.map(to_row).collect()
}
