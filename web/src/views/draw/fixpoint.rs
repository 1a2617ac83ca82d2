//! The parts of the Point view that ask for analyses of their own: one in each domain side by side,
//! and one step by step.

use std::rc::Rc;

use lockstep_report::{Domain, Engine, Fixpoint, FixpointOperation, FixpointStep, Point, SubState};
use yew::prelude::*;

use super::Props;
use super::hooks::{Response, use_highlight, use_response};
use super::listing::listings;
use super::parts::{Menu, error_callout, legend, note, table, waiting};
use super::plot::{Layer, Panel, Plot};
use super::stepper::{self, Stepper};
use super::sub_states::{sub_state, sub_state_table};
use crate::browser::RequestKind;
use crate::components::parts::{badge, sentence};
use crate::model::messages::StatusStyle;
use crate::views::fixpoint_steps::{DOMAINS, before, describe_step};
use crate::views::plot::variables;

/// The analysis in one domain, by the engine that gave the report's points. It is about this text.
#[hook]
fn use_fixpoint(views: &Props, domain: Domain) -> Option<Rc<Response<Fixpoint>>> {
    let mut check_input = views.get_entry_input();
    let options = &mut Rc::make_mut(&mut check_input).options;
    options.domain = Some(domain);
    if views.report.engine == Some(Engine::Speculate) {
        options.engine = Engine::Speculate;
    }
    options.window =
        options.window.or(views.report.alignment.as_ref().map(|alignment| alignment.window));
    let response = use_response(Rc::clone(&check_input), Some(RequestKind::Fixpoint));
    response.filter(|response| response.is_about(&check_input, &RequestKind::Fixpoint))
}

/// A finished analysis, or what to show in its place.
fn finished(response: Option<&Rc<Response<Fixpoint>>>) -> Result<&Fixpoint, Html> {
    match response.map(|response| &response.result) {
        Some(Err(reason) | Ok(Fixpoint { failure: Some(reason), .. })) => {
            Err(error_callout("No result", reason))
        }
        Some(Ok(fixpoint)) => Ok(fixpoint),
        None => Err(waiting("Analysing")),
    }
}

fn conclusion(fixpoint: &Fixpoint) -> Html {
    match fixpoint.proves_same {
        true => badge(StatusStyle::Same, "Proves equal outcomes"),
        false => badge(StatusStyle::Unknown, "Gives no proof"),
    }
}

#[derive(PartialEq, Properties)]
pub(super) struct DomainsProps {
    pub views: Props,
    /// The point's position in the report.
    pub index: usize,
}

/// What each domain knows at one point.
#[component]
pub(super) fn Domains(DomainsProps { views, index }: &DomainsProps) -> Html {
    let responses = [
        use_fixpoint(views, DOMAINS[0].0),
        use_fixpoint(views, DOMAINS[1].0),
        use_fixpoint(views, DOMAINS[2].0),
    ];
    let (points, chosen) = (&views.report.points, &views.report.points[*index]);
    let is_same_point = |point: &&Point| {
        (point.old_line, point.new_line, point.kind)
            == (chosen.old_line, chosen.new_line, chosen.kind)
    };
    let rank = points[..*index].iter().filter(is_same_point).count();
    let mut shared = variables(chosen);
    let mut panels = Vec::new();
    for ((_, name, facts), response) in DOMAINS.into_iter().zip(&responses) {
        let fixpoint = finished(response.as_ref());
        let above = html! {
            <div>
                <p class="title">
                    <b>{ name }</b>{ fixpoint.as_ref().ok().map(|fixpoint| conclusion(fixpoint)) }
                </p>
                { note(&format!("Can hold {facts}.")) }
            </div>
        };
        let (layers, below) =
            match fixpoint.map(|fixpoint| fixpoint.points.iter().filter(is_same_point).nth(rank)) {
                Ok(Some(point)) if !point.sub_states.is_empty() => {
                    // A sub-state calls a variable the same only if its own point lists it.
                    let own = variables(point);
                    shared.retain(|names| own.contains(names));
                    (Layer::cases(&point.sub_states), sub_state_table(&point.sub_states))
                }
                Ok(_) => (Vec::new(), note("This analysis never has both versions here.")),
                Err(instead) => (Vec::new(), instead),
            };
        panels.push(Panel { above, layers, below });
    }
    html! {
        <>
            <Plot variables={shared} {panels} />
            { note(
                "Whatever the domain, the analysis also keeps the equalities that follow from the \
                 code alone."
            ) }
        </>
    }
}

/// Each partition, join and widening of one analysis.
#[component]
pub(super) fn FixpointSteps(views: &Props) -> Html {
    let chosen = use_state(|| None);
    let domain = (*chosen).or(views.check_input.options.domain).unwrap_or(Domain::Polyhedra);
    let response = use_fixpoint(views, domain);
    let fixpoint = finished(response.as_ref());
    let steps = fixpoint.as_ref().map_or(&[][..], |fixpoint| &fixpoint.steps);
    let position =
        (!steps.is_empty()).then(|| stepper::position(views.selection.step, steps.len()));
    use_highlight(position.map(|position| steps[position].lines), &views.on_highlight);

    let choices: Vec<_> = DOMAINS.iter().map(|entry| entry.1.to_owned()).collect();
    let on_choose = move |index: usize| chosen.set(Some(DOMAINS[index].0));
    let chosen = DOMAINS.iter().take_while(|entry| entry.0 != domain).count();
    html! {
        <>
            <div class="row">
                <Menu label="Domain" {choices} {chosen} {on_choose} />
                { fixpoint.as_ref().ok().map(|fixpoint| conclusion(fixpoint)) }
            </div>
            { match (&fixpoint, position) {
                (Ok(fixpoint), Some(position)) => html! {
                    <>
                        <Stepper
                            noun="Step"
                            requested={views.selection.step}
                            count={steps.len()}
                            on_step={views.on_step()}
                        />
                        { step(views, steps, position) }
                        if fixpoint.has_more {
                            { note("The analysis takes more steps than are shown.") }
                        }
                    </>
                },
                (Ok(_), None) => note(
                    "There is nothing to watch: the analysis meets no loop and few cases, so it \
                     follows every path exactly."
                ),
                (Err(instead), _) => instead.clone(),
            } }
        </>
    }
}

fn step(views: &Props, steps: &[FixpointStep], position: usize) -> Html {
    let step = &steps[position];
    let (name, explanation) = describe_step(step);
    let arriving = if step.arriving == step.result { &[][..] } else { &step.arriving };
    let is_stable = step.operation == FixpointOperation::Cover;
    let parts: [(_, _, &[SubState]); 3] = [
        ("before", "The guess so far", if is_stable { &[] } else { before(steps, position) }),
        ("arriving", "What arrives", arriving),
        ("result", if is_stable { "The guess" } else { "After this step" }, &step.result),
    ];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.2.is_empty()).collect();
    let layers = parts.iter().rev().flat_map(|&(class, _, states)| {
        states.iter().map(move |state| Layer { state: state.clone(), class, label: None })
    });
    let below =
        legend(parts.iter().map(|&(class, meaning, _)| (classes!("stroke", class), "", meaning)));
    let panels = vec![Panel { layers: layers.collect(), below, ..Panel::default() }];
    let here = steps.iter().filter(|other| other.lines == step.lines);
    let context: Vec<_> =
        here.flat_map(|step| step.arriving.iter().chain(&step.result)).cloned().collect();
    let row = |&(_, meaning, states): &(_, &str, &[SubState])| {
        html! {
            <tr><th scope="row">{ meaning }</th><td>{ for states.iter().map(sub_state) }</td></tr>
        }
    };
    let rows = parts.iter().map(row).collect();
    html! {
        <>
            <p class="callout status-neutral" aria-live="polite">
                <b>{ name }{ ". " }</b>{ sentence(&explanation) }
            </p>
            <div class="beside">
                <Plot variables={step.variables.clone()} {panels} {context} />
                { table("Sub-states of the step", &["Part", "What holds"], rows) }
            </div>
            { listings(&views.check_input, step.lines, &views.on_reveal) }
        </>
    }
}
