//! The Inputs view: the regions as tables and as a picture, in which any input can be run.

use std::rc::Rc;

use lockstep_report::{Regions, Replay};
use lockstep_share::link::View;

use yew::prelude::*;

use super::Props;
use super::hooks::{RunResults, use_response, use_run_results};
use super::input_picture::InputPicture;
use super::parts::{axis_menus, note, path_table, region_table, table, waiting};
use super::run::status;
use super::value_box::ValueBox;
use crate::browser::RequestKind;
use crate::components::parts::badge;
use crate::views::input_map::{Dimension, InputMap, RegionKind};
use crate::views::typed_input::TypedInput;

/// How many inputs get a box of their own. The Run view takes any number.
const MAX_BOX_COUNT: usize = 8;

#[component]
pub(super) fn InputsView(props: &Props) -> Html {
    let report = &props.report;
    let map = use_memo((Rc::clone(report), props.selection.input.clone()), |(report, typed)| {
        InputMap::from_report(report, typed)
    });
    let chosen_axes = use_state(|| [0, 1]);
    let (dimensions, input) = (&map.dimensions, &map.input);
    let is_valid = chosen_axes.iter().all(|&axis| axis < dimensions.len());
    let axes = if is_valid { *chosen_axes } else { [0, 1] };
    let kind = (!dimensions.is_empty()).then(|| RequestKind::Run(input.text()));
    let response = use_response::<Replay>(props.get_entry_input(), kind);
    let pending_inputs =
        if props.is_checking { Vec::new() } else { map.list_undecided_inputs(&axes) };
    let (run_results, is_running) = use_run_results(props.get_entry_input(), pending_inputs);

    let paths = path_table(&report.differences, Some(&report.regions));
    let regions = html! {
        <div class="stack">
            if report.regions != Regions::default() || dimensions.is_empty() {
                { region_table(&report.regions) }
                { note(
                    "A condition is plain arithmetic, with no wrapping. It says nothing of inputs that \
                     overflow, overlap or break an assumption."
                ) }
            }
            for dimension in axes.iter().filter_map(|&axis| dimensions.get(axis)) {
                { describe_hidden_landmarks(dimension, input) }
            }
            { run_result_table(&run_results) }
            if is_running {
                { waiting("Running the undecided squares") }
            }
            if dimensions.iter().any(Dimension::is_float) {
                { note("A float's axis has a few telling values, and says nothing of those between.") }
            }
        </div>
    };
    if dimensions.is_empty() {
        return html! { <div class="stack">{ regions }{ paths }</div> };
    }
    let on_input = props.select(|selection, input: TypedInput| selection.input = input.text());
    let text = input.text();
    let on_step_through = props
        .select(|selection, input| {
            (selection.view, selection.step, selection.input) = (Some(View::Run), None, input)
        })
        .reform(move |_| text.clone());
    let names: Vec<_> = dimensions.iter().map(|dimension| dimension.name.clone()).collect();
    let boxed =
        dimensions.iter().enumerate().filter(|(at, _)| *at < MAX_BOX_COUNT || axes.contains(at));
    let is_line = dimensions.len() == 1;
    let map = html! {
        <div class={if is_line { "stack" } else { "beside" }}>
            <div class="stack">
                if dimensions.len() > 2 {
                    { axis_menus(&names, axes, &Callback::from(move |axes| chosen_axes.set(axes))) }
                }
                <InputPicture
                    map={Rc::clone(&map)}
                    across={axes[0]}
                    up={(!is_line).then_some(axes[1])}
                    {run_results}
                    on_input={&on_input}
                />
            </div>
            <div class={if is_line { "beside" } else { "stack" }}>
                <div class="trial" role="group" aria-label="The chosen input">
                    <div class="row">
                        for (_, dimension) in boxed {
                            <ValueBox
                                key={dimension.name.clone()} check_input={props.get_entry_input()}
                                dimension={dimension.clone()} input={input.clone()} on_input={&on_input}
                            />
                        }
                    </div>
                    { status(response.as_deref()) }
                    <button onclick={on_step_through}>{ "Step through this input" }</button>
                </div>
                { regions }
            </div>
        </div>
    };
    html! { <div class="stack">{ map }{ paths }</div> }
}

fn describe_hidden_landmarks(dimension: &Dimension, input: &TypedInput) -> Option<Html> {
    let values = dimension
        .list_hidden_landmarks(input)
        .into_iter()
        .map(|value| dimension.format_value(value));
    let values = Some(values.collect::<Vec<_>>().join(", ")).filter(|values| !values.is_empty())?;
    Some(note(&format!(
        "The picture has no room for `{}` near {values}. Type one of these to see it.",
        dimension.name
    )))
}

/// The table behind the squares that no region decides.
fn run_result_table(run_results: &RunResults) -> Html {
    if run_results.is_empty() {
        return Html::default();
    }
    let row = |(input, region_kind): &(String, RegionKind)| {
        let (style, _, label) = region_kind.get_appearance();
        html! { <tr><td><code>{ input }</code></td><td>{ badge(style, label) }</td></tr> }
    };
    html! {
        <details>
            <summary>{ "Squares that were run one by one" }</summary>
            { note("No region decides them, or an assumption may rule them out.") }
            { table("Inputs that were run", &["Input", "Outcomes"], run_results.iter().map(row).collect()) }
        </details>
    }
}
