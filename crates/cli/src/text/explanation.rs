//! `--explain`: path summaries, the interleaving, and each numeric domain's sub-states and deltas.

use lockstep::{
    Domain, Engine, Fixpoint, Options, PathSummaries, Point, PointKind, Report, SubState,
};

use super::invariants::format_invariant;
use super::layout::{Cell, FAINT, Layout, SAME, UNKNOWN};
use super::{format_refinement, format_region};
use crate::files::Files;

const DOMAINS: [(Domain, &str); 3] = [
    (Domain::Interval, "intervals"),
    (Domain::Octagon, "octagons"),
    (Domain::Polyhedra, "polyhedra"),
];

/// Analyses the entry of `report` again, in bounded work, and describes how each method sees it.
pub(crate) fn format_explanation(report: &Report, files: &Files, options: &Options) -> String {
    let (old, new, mut layout) = (&files.old.text, &files.new.text, Layout::default());
    let mut options = options.clone();
    if report.scope.as_ref().is_some_and(|scope| scope.entries.len() > 1) {
        options.entry = Some(report.entry.clone());
    }
    if let Ok(summaries) = lockstep::path_summaries(old, new, &options, &report.entry) {
        add_path_summaries(&mut layout, &report.entry, &summaries);
    }
    let refinements = report.functions.iter().flat_map(|function| {
        function.refinements.iter().map(|refinement| {
            vec![Cell::plain(&function.name), Cell::plain(&format_refinement(refinement))]
        })
    });
    layout.section("Explored on demand, to compare", refinements.collect());

    if let Some(alignment) = &report.alignment {
        (options.engine, options.window) = (Engine::Speculate, Some(alignment.window));
        let rows = alignment.choices.iter().map(|choice| {
            let ([old_line, new_line], [old_steps, new_steps]) = (choice.from, choice.chosen.steps);
            let unit = if choice.between_loops { "iterations" } else { "steps" };
            let choice = format!("{old_steps} old and {new_steps} new {unit}");
            vec![
                Cell::styled(FAINT, &format!("from old line {old_line}, new line {new_line}")),
                Cell::plain(&choice),
            ]
        });
        layout.section("Interleaving, as `speculate` chose it", rows.collect());
    } else if let Ok(program) = lockstep::correlating_program(old, new, &options) {
        layout.section(
            "Interleaving, as one program",
            program.lines().map(|line| vec![Cell::plain(line)]).collect(),
        );
    }

    // The cheapest domain that gives a proof, or else the richest, has its sub-states listed.
    let mut last = None;
    for (domain, name) in DOMAINS {
        options.domain = Some(domain);
        let Ok(fixpoint) = lockstep::fixpoint(old, new, &options) else { break };
        add_domain(&mut layout, name, &fixpoint);
        if last.insert((name, fixpoint)).1.proves_same {
            break;
        }
    }
    if let Some((name, fixpoint)) = last {
        let points = fixpoint
            .points
            .iter()
            .filter(|point| matches!(point.kind, PointKind::Loop | PointKind::Exit));
        let title =
            format!("Sub-states with {name} (x′ is the new version's x, and x₀ the input x)");
        layout.section(&title, points.flat_map(format_sub_states).collect());
    }
    layout.into_text()
}

fn add_path_summaries(layout: &mut Layout, entry: &str, summaries: &PathSummaries) {
    for (version, summary) in [("old", &summaries.old), ("new", &summaries.new)] {
        let Some(summary) = summary else { continue };
        let paths = summary
            .paths
            .iter()
            .map(|path| [format_region(&path.condition), &path.effect].map(Cell::plain).to_vec());
        let rest = (!summary.complete).then(|| {
            vec![Cell::styled(FAINT, "other inputs"), Cell::styled(FAINT, "not summarised")]
        });
        layout.section(
            &format!("Path summary of the {version} {entry}"),
            paths.chain(rest).collect(),
        );
    }
}

fn add_domain(layout: &mut Layout, name: &str, fixpoint: &Fixpoint) {
    let conclusion = match &fixpoint.failure {
        Some(reason) => Cell::styled(UNKNOWN, &format!("no result: {reason}")),
        None if fixpoint.proves_same => Cell::styled(SAME, "this domain proves the outcomes equal"),
        None => Cell::styled(UNKNOWN, "this domain gives no proof"),
    };
    let loops = fixpoint.points.iter().filter(|point| point.kind == PointKind::Loop);
    layout.section(
        &format!("With {name}"),
        loops.flat_map(format_invariant).chain([vec![conclusion]]).collect(),
    );
}

fn format_sub_states(point: &Point) -> Vec<Vec<Cell>> {
    let mut label = Some(match point.kind {
        PointKind::Exit => "at the exit".into(),
        _ => format!("old line {}, new line {}", point.old_line, point.new_line),
    });
    let lines =
        (1..).zip(&point.sub_states).flat_map(|(number, state)| describe_sub_state(number, state));
    lines
        .map(|line| {
            vec![Cell::styled(FAINT, &label.take().unwrap_or_default()), Cell::plain(&line)]
        })
        .collect()
}

/// A line for `state`, and one for each part of its delta.
fn describe_sub_state(number: u32, state: &SubState) -> Vec<String> {
    let equality = match &state.differing[..] {
        [] => "all equal".into(),
        names => format!("may differ in {}", names.join(", ")),
    };
    let facts = state.constraints.iter().map(|constraint| constraint.text.as_str());
    let mut lines = vec![format!(
        "{number}. {}",
        [&*equality].into_iter().chain(facts).collect::<Vec<_>>().join("; ")
    )];
    if let Some(delta) = &state.delta {
        let parts = [("Δ where", &delta.differing), ("Δ-", &delta.removed), ("Δ+", &delta.added)];
        let parts = parts.into_iter().filter(|(_, facts)| !facts.is_empty());
        lines.extend(parts.map(|(name, facts)| format!("   {name} {}", facts.join("; "))));
    }
    lines
}
