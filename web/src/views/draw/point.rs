//! The Point view: what holds when both versions are at a pair of places.

use lockstep_report::{Point, PointKind, PointVariable, Status};
use lockstep_share::link::LinePair;
use yew::prelude::*;

use super::Props;
use super::fixpoint::{Domains, FixpointSteps};
use super::hooks::use_highlight;
use super::listing::{SIDES, listings};
use super::parts::{Menu, condition, facts, note, switch, table};
use super::plot::{Layer, Plot};
use super::sub_states::sub_state_table;
use crate::components::parts::{badge, side_name};
use crate::model::messages::StatusStyle;
use crate::views::offer::FULL;
use crate::views::plot::{is_featureless, variables};

const MODES: [&str; 3] = ["What holds here", "Compare domains", "Watch it settle"];
const HOLDS: usize = 0;
const DOMAINS: usize = 1;
const FIXPOINT_STEPS: usize = 2;

#[component]
pub(super) fn PointView(props: &Props) -> Html {
    let compares_domains = use_state(|| false);
    let mode = match props.selection.step {
        Some(_) => FIXPOINT_STEPS,
        None if *compares_domains => DOMAINS,
        None => HOLDS,
    };
    let on_mode = props.select(|selection, step| selection.step = step).reform(move |mode| {
        compares_domains.set(mode == DOMAINS);
        (mode == FIXPOINT_STEPS).then_some(0)
    });
    html! {
        <div class="stack">
            { switch("What to show", &MODES, mode, &on_mode) }
            if mode == FIXPOINT_STEPS {
                <FixpointSteps ..props.clone() />
            } else {
                <OnePoint views={props.clone()} compares_domains={mode == DOMAINS} />
            }
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct OnePointProps {
    views: Props,
    compares_domains: bool,
}

#[component]
fn OnePoint(OnePointProps { views, compares_domains }: &OnePointProps) -> Html {
    let points = &views.report.points;
    // A selection names lines, which several points can share.
    let last_chosen = use_state(|| usize::MAX);
    let index = chosen_point(points, views.selection.point, *last_chosen);
    let point = &points[index];
    let lines = [point.old_line, point.new_line];
    use_highlight(Some(lines), &views.on_highlight);

    let line_pairs: Vec<_> = points.iter().map(line_pair).collect();
    let on_choose = views.select(|selection, line_pair| selection.point = Some(line_pair)).reform(
        move |index: usize| {
            last_chosen.set(index);
            line_pairs[index]
        },
    );
    let neighbour = |target: usize, text: &'static str| {
        let onclick = on_choose.reform(move |_| target);
        html! { <button aria-disabled={(target == index).to_string()} {onclick}>{ text }</button> }
    };
    html! {
        <>
            <div class="row">
                <Menu
                    label="Point"
                    choices={points.iter().map(name).collect::<Vec<_>>()}
                    chosen={index}
                    on_choose={&on_choose}
                />
                <span class="buttons">
                    { neighbour(index.saturating_sub(1), "‹ Earlier") }
                    { neighbour((index + 1).min(points.len() - 1), "Later ›") }
                </span>
            </div>
            { listings(&views.check_input, lines, &views.on_reveal) }
            if *compares_domains {
                <Domains views={views.clone()} {index} />
            } else {
                { what_holds(point) }
            }
        </>
    }
}

fn line_pair(point: &Point) -> LinePair {
    LinePair { old_line: point.old_line, new_line: point.new_line }
}

/// Of the points at the chosen place, or else of all, the one that has most to show.
fn chosen_point(points: &[Point], chosen: Option<LinePair>, last_chosen: usize) -> usize {
    let interest = |&index: &usize| {
        let point = &points[index];
        let is_chosen = Some(line_pair(point)) == chosen;
        let may_differ = point.variables.iter().any(|variable| variable.status != Status::Same);
        (
            is_chosen,
            is_chosen && index == last_chosen,
            !point.sub_states.is_empty() || !point.invariant.is_empty(),
            may_differ,
            point.kind == PointKind::Loop,
            point.kind == PointKind::Exit,
        )
    };
    (0..points.len()).rev().max_by_key(interest).unwrap_or(0)
}

fn name(point: &Point) -> String {
    let Point { old_line, new_line, function, .. } = point;
    let both = format!("Lines {old_line} and {new_line}");
    match point.kind {
        PointKind::Loop => format!("{both} of {function}: each iteration"),
        PointKind::Removed => format!("Old line {old_line} of {function}: removed"),
        PointKind::Added => format!("New line {new_line} of {function}: added"),
        PointKind::Exit => format!("The end of {function}"),
        _ => format!("{both} of {function}"),
    }
}

fn what_holds(point: &Point) -> Html {
    let alone = SIDES.into_iter().zip([&point.old_alone, &point.new_alone]);
    let alone = alone.filter_map(|(side, alone)| {
        let alone = alone.as_ref()?;
        let how = if alone.is_confirmed { "was seen to" } else { "may" };
        let side = side_name(side).to_ascii_lowercase();
        Some(html! {
            <p class="callout status-unknown">
                { format!("The {side} version {how} come here without the other") }
                if alone.condition != FULL {
                    { ", but only if " }{ condition(&alone.condition) }
                }
                { "." }
            </p>
        })
    });
    let has_values = point
        .variables
        .iter()
        .any(|variable| variable.relation.is_some() || variable.seen.is_some());
    let headings = &["Variable", "Status", "Old and new"][..2 + usize::from(has_values)];
    let rows: Vec<_> = point.variables.iter().map(|entry| variable(entry, has_values)).collect();
    let explanation = html! {
        <div class="stack">
            { for alone }
            if !rows.is_empty() {
                { table("Variables at the point", headings, rows) }
            }
            if !point.invariant.is_empty() {
                <div><b>{ "At the start of every iteration" }</b>{ facts(&point.invariant) }</div>
            }
            if !point.sub_states.is_empty() {
                { sub_state_table(&point.sub_states) }
                { note(
                    "Whenever both versions are here, one of these cases holds. `x′` is the new \
                     version's `x`, and `x₀` is the input as it started."
                ) }
            }
        </div>
    };
    if point.sub_states.is_empty() || is_featureless(&point.sub_states) {
        return explanation;
    }
    html! {
        <div class="beside">
            <Plot
                variables={variables(point)}
                panels={vec![Layer::cases(&point.sub_states).into()]}
            />
            { explanation }
        </div>
    }
}

fn variable(variable: &PointVariable, has_values: bool) -> Html {
    let status = match variable.status {
        Status::Same => badge(StatusStyle::Same, "Same"),
        Status::Differs => badge(StatusStyle::Differs, "Differs"),
        Status::Unknown => badge(StatusStyle::Unknown, "May differ"),
    };
    html! {
        <tr>
            <th scope="row">
                <code>{ &variable.name }</code>
                if let Some(name) = &variable.new_name {
                    { ", now " }<code>{ name }</code>
                }
            </th>
            <td>{ status }</td>
            if has_values {
                <td>
                    if let Some(relation) = &variable.relation {
                        <div><code>{ relation }</code></div>
                    }
                    if let Some([old, new]) = &variable.seen {
                        <div class="aside">{ format!("{old} and {new} in one run") }</div>
                    }
                </td>
            }
        </tr>
    }
}
