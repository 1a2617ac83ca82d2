//! The Calls view: the call graph by status, and what is known of each function.

use std::rc::Rc;

use lockstep_report::{FunctionReport, FunctionStatus, Regions, Report};
use web_sys::Element;
use yew::prelude::*;

use super::Props;
use super::parts::{
    arrow, at, condition, consume, diagram, get_style_class, legend, note, path_table,
    region_table, table,
};
use super::paths::OwnPaths;
use crate::components::parts::{badge, sentence};
use crate::model::messages::{paths, refinement};
use crate::views::blame::describe_function;
use crate::views::call_graph::{CallGraph, HEIGHT, Node};
use crate::views::offer::{EMPTY, FULL};

#[component]
pub(super) fn CallsView(Props { report, check_input, .. }: &Props) -> Html {
    let functions = &report.functions;
    let graph = use_memo(Rc::clone(report), |report| CallGraph::from_functions(&report.functions));
    let chosen_name = use_state(|| None::<String>);
    let figure = use_node_ref();
    use_effect_with((figure.clone(), graph.size), |(figure, _)| {
        figure.cast().into_iter().for_each(centre)
    });
    let interest = |function: &&FunctionReport| {
        let is_chosen = Some(&function.name) == chosen_name.as_ref();
        (
            is_chosen,
            function.is_cause,
            function.status == FunctionStatus::Different,
            function.name == report.entry,
        )
    };
    let Some(chosen) = functions.iter().rev().max_by_key(interest) else { return Html::default() };
    let on_choose = Callback::from(move |name| chosen_name.set(Some(name)));
    let choose = |function: &FunctionReport| {
        let name = function.name.clone();
        on_choose.reform(move |()| name.clone())
    };
    let body = html! {
        <>
            for edge in &graph.edges {
                { arrow(if edge.is_refined { "chosen" } else { "call" }, edge.paths.clone()) }
            }
            for (layout, function) in graph.nodes.iter().map(|layout| (layout, &functions[layout.function])) {
                { node(layout, function, report, function.name == chosen.name, choose(function)) }
            }
        </>
    };
    let mut key = Vec::new();
    if graph.edges.iter().any(|edge| !edge.is_refined) {
        key.push((classes!("stroke", "call"), "", "Calls"));
    }
    if graph.edges.iter().any(|edge| edge.is_refined) {
        key.push((classes!("stroke", "chosen"), "", "Looked inside on demand"));
    }
    if functions.iter().any(|function| !function.analysed) {
        key.push((classes!("unopened"), "", "Its code was not needed"));
    }
    let rows =
        functions.iter().rev().map(|function| row(function, report, choose(function))).collect();
    html! {
        <div class="stack">
            <div class="beside">
                <figure class="stack natural" ref={figure}>
                    { diagram("Call graph", graph.size, "group", body) }
                    { legend(key) }
                    if graph.nodes.len() < functions.len() {
                        { note("The picture leaves some functions out. The table has them all.") }
                    }
                </figure>
                { detail(chosen, report) }
            </div>
            <OwnPaths {check_input} function={chosen.name.clone()} />
            { table("Functions", &["Function", "Summary"], rows) }
        </div>
    }
}

/// Scrolls a wide graph to its middle, where the entry is.
fn centre(figure: Element) {
    if let Some(diagram) = figure.first_element_child() {
        diagram.set_scroll_left((diagram.scroll_width() - diagram.client_width()) / 2);
    }
}

fn node(
    node: &Node,
    function: &FunctionReport,
    report: &Report,
    is_chosen: bool,
    on_choose: Callback<()>,
) -> Html {
    let (style, status, _) = describe_function(function, report);
    let [x, y] = node.top;
    let onclick = on_choose.reform(drop);
    let onkeydown = move |event: KeyboardEvent| {
        if ["Enter", " "].contains(&&*event.key()) {
            consume(&event);
            on_choose.emit(());
        }
    };
    html! {
        <g
            class={classes!("node", get_style_class(style), function.is_cause.then_some("cause"), (!function.analysed).then_some("unopened"))}
            role="button"
            tabindex="0"
            aria-label={format!("{}: {status}", function.name)}
            aria-pressed={is_chosen.to_string()}
            {onclick}
            {onkeydown}
        >
            <rect
                x={at(x - node.width / 2.0)}
                y={at(y)}
                width={at(node.width)}
                height={at(HEIGHT)}
                rx="8"
            />
            <text class="function" x={at(x)} y={at(y + 19.0)} text-anchor="middle">
                { &node.label }
            </text>
            <text class="status" x={at(x)} y={at(y + 36.0)} text-anchor="middle">
                { style.class_and_sign().1 }{ " " }{ status }
            </text>
        </g>
    }
}

fn row(function: &FunctionReport, report: &Report, on_choose: Callback<()>) -> Html {
    let (style, status, _) = describe_function(function, report);
    let calls: Vec<_> = function.calls.iter().map(|name| format!("`{name}`")).collect();
    html! {
        <tr>
            <th scope="row">
                <button class="link" onclick={on_choose.reform(drop)}>
                    <code>{ &function.name }</code>
                </button>
            </th>
            <td>
                { badge(style, status) }{ " " }{ function.regions.as_ref().map(|regions| summary(function, regions)) }
                { paths(function).map(|paths| note(&paths)) }
                if !calls.is_empty() {
                    { note(&format!("Calls {}", calls.join(", "))) }
                }
            </td>
        </tr>
    }
}

/// A difference summary, in words that follow the status.
fn summary(function: &FunctionReport, regions: &Regions) -> Html {
    let status = function.status;
    let (prose, region) = match (&*regions.different, &*regions.same) {
        _ if regions.restates_results => return Html::default(),
        (EMPTY, EMPTY) => return Html::default(),
        (EMPTY, FULL) | (FULL, _) => return "on every input".into(),
        (EMPTY, _) if !matches!(status, FunctionStatus::Unknown | FunctionStatus::Different) => {
            return "whenever both finish".into();
        }
        (EMPTY, same) => ("but the same when ", same),
        (different, _) if function.is_cause && regions.complete => {
            ("and differs exactly when ", different)
        }
        (different, _) if regions.complete => ("exactly when ", different),
        (different, _) => ("at least when ", different),
    };
    html! { <>{ prose }{ condition(region) }</> }
}

fn detail(function: &FunctionReport, report: &Report) -> Html {
    let (style, status, meaning) = describe_function(function, report);
    let mut facts = vec![meaning.to_owned()];
    facts.extend(
        paths(function)
            .map(|paths| format!("With each call and loop as one step, it has {paths}.")),
    );
    html! {
        <div class="stack" role="group" aria-label="The chosen function" aria-live="polite">
            <p class="title">
                <span>
                    <b><code>{ &function.name }</code></b>
                    if let Some(name) = &function.new_name {
                        { ", now " }<code>{ name }</code>
                    }
                </span>
                { badge(style, status) }
            </p>
            { note(facts.join(" ").trim()) }
            { function.regions.as_ref().map(region_table) }
            { path_table(&function.differences, function.regions.as_ref()) }
            if !function.refinements.is_empty() {
                <div>
                    <b>{ "Explored on demand" }</b>
                    <ol>
                        for step in &function.refinements { <li>{ sentence(&refinement(step)) }</li> }
                    </ol>
                </div>
            }
        </div>
    }
}
