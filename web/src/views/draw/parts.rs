//! Small pieces that several views share.

use lockstep_report::{PathDifference, Regions};
use yew::prelude::*;

use crate::components::parts::{badge, sentence, use_selection};
use crate::model::messages::StatusStyle;
use crate::views::input_map::RegionKind;
use crate::views::offer::{EMPTY, FULL};

const SMALL_DIAGRAM: f64 = 460.0;

/// Keeps a key that a view has used from also scrolling the page or stepping a presentation.
pub(super) fn consume(event: &KeyboardEvent) {
    event.prevent_default();
    event.stop_propagation();
}

pub(super) fn get_style_class(style: StatusStyle) -> &'static str {
    style.class_and_sign().0
}

/// A sentence that says what a view, or a part of it, shows.
pub(super) fn note(text: &str) -> Html {
    html! { <p class="aside">{ sentence(text) }</p> }
}

pub(super) fn waiting(what: &str) -> Html {
    html! { <p class="aside" aria-busy="true">{ what }{ "…" }</p> }
}

/// Why the worker gave no answer.
pub(super) fn error_callout(what: &str, reason: &str) -> Html {
    let text = format!("{what}: {}.", reason.trim_end_matches('.'));
    html! { <p class="callout status-error">{ sentence(&text) }</p> }
}

pub(super) fn table(label: &'static str, headings: &[&'static str], rows: Vec<Html>) -> Html {
    html! {
        <table aria-label={label}>
            <thead><tr>for heading in headings { <th scope="col">{ *heading }</th> }</tr></thead>
            <tbody>{ for rows }</tbody>
        </table>
    }
}

/// Formulas that all hold.
pub(super) fn facts<'a>(facts: impl IntoIterator<Item = &'a String>) -> Html {
    let facts: Vec<_> =
        facts.into_iter().map(|fact| html! { <li><code>{ fact }</code></li> }).collect();
    if facts.is_empty() {
        return html! { <span class="aside">{ "nothing more is known" }</span> };
    }
    html! { <ul class="facts">{ for facts }</ul> }
}

pub(super) fn region_table(regions: &Regions) -> Html {
    if regions.restates_results {
        return note(
            "They differ wherever their two results are unequal. No plainer condition was found.",
        );
    }
    let region_kinds = [
        (RegionKind::Different, &regions.different),
        (RegionKind::OneFinishes, &regions.termination),
        (RegionKind::Same, &regions.same),
    ];
    let row = |region_kind: RegionKind, when: Html| {
        let (style, _, label) = region_kind.get_appearance();
        html! { <tr><th scope="row">{ badge(style, label) }</th><td>{ when }</td></tr> }
    };
    let known = region_kinds.into_iter().filter(|entry| entry.1 != EMPTY);
    let mut rows: Vec<_> =
        known.map(|(region_kind, region)| row(region_kind, condition(region))).collect();
    if !regions.complete {
        let rest = if rows.is_empty() { "on every input" } else { "on the other inputs" };
        rows.push(row(RegionKind::Undecided, rest.into()));
    }
    table("Regions", &["Outcomes", "When"], rows)
}

/// What each version does on each path that differs.
pub(super) fn path_table(differences: &[PathDifference], regions: Option<&Regions>) -> Html {
    if differences.is_empty() || regions.is_some_and(|regions| regions.restates_results) {
        return Html::default();
    }
    let path = |difference: &PathDifference| {
        let [old, new] = [&difference.old, &difference.new].map(|result| sentence(result));
        html! { <tr><td>{ condition(&difference.condition) }</td><td>{ old }</td><td>{ new }</td></tr> }
    };
    html! {
        <>
            { table("Paths that differ", &["When", "Old", "New"], differences.iter().map(path).collect()) }
            if !regions.is_some_and(|regions| regions.lists_all_differences) {
                { note("The list stops here, and more paths may differ.") }
            }
        </>
    }
}

/// A region, which breaks into lines between its comparisons.
pub(super) fn condition(region: &str) -> Html {
    if region == FULL {
        return "always".into();
    }
    let clauses = region.split_inclusive("&& ").flat_map(|part| part.split_inclusive("|| "));
    html! { <code>for clause in clauses { <span class="clause">{ clause }</span> }</code> }
}

#[derive(PartialEq, Properties)]
pub(super) struct MenuProps {
    pub label: &'static str,
    pub choices: Vec<String>,
    pub chosen: usize,
    pub on_choose: Callback<usize>,
}

/// A labelled choice of one from a list.
#[component]
pub(super) fn Menu(MenuProps { label, choices, chosen, on_choose }: &MenuProps) -> Html {
    let on_choose = on_choose.reform(|value: String| value.parse().unwrap_or(0));
    let (menu, onchange) = use_selection(chosen.to_string(), on_choose);
    html! {
        <label class="field">
            <span>{ *label }</span>
            <select ref={menu} aria-label={*label} {onchange}>
                for (index, choice) in choices.iter().enumerate() {
                    <option value={index.to_string()}>{ choice }</option>
                }
            </select>
        </label>
    }
}

/// Buttons of which one is pressed.
pub(super) fn switch(
    label: &'static str,
    choices: &[&str],
    chosen: usize,
    on_choose: &Callback<usize>,
) -> Html {
    html! {
        <div class="switch" role="group" aria-label={label}>
            for (index, choice) in choices.iter().enumerate() {
                <button
                    aria-pressed={(index == chosen).to_string()}
                    onclick={on_choose.reform(move |_| index)}
                >
                    { *choice }
                </button>
            }
        </div>
    }
}

/// Menus for the two axes of a picture. Choosing the other axis's name swaps them.
pub(super) fn axis_menus(
    names: &[String],
    axes: [usize; 2],
    on_choose: &Callback<[usize; 2]>,
) -> Html {
    let menu = |axis: usize, label| {
        let on_choose = on_choose.reform(move |chosen| {
            let mut axes = axes;
            if axes[1 - axis] == chosen {
                axes.swap(0, 1);
            }
            axes[axis] = chosen;
            axes
        });
        html! { <Menu {label} choices={names.to_vec()} chosen={axes[axis]} {on_choose} /> }
    };
    html! { <div class="row">{ menu(0, "Across") }{ menu(1, "Up") }</div> }
}

/// A number in an SVG attribute.
pub(super) fn at(number: f64) -> String {
    format!("{number:.1}")
}

/// A picture. A small one shrinks to fit, and a large one scrolls, so that its type can be read.
pub(super) fn diagram(
    label: &'static str,
    [width, height]: [f64; 2],
    role: &'static str,
    body: Html,
) -> Html {
    html! {
        <div class="diagram" role="group" aria-label={label} tabindex="0">
            <svg
                class={classes!((width < SMALL_DIAGRAM).then_some("small"))}
                viewBox={format!("0 0 {width:.1} {height:.1}")}
                width={format!("{:.1}em", width / 16.0)}
                {role}
                aria-label={label}
            >
                { body }
            </svg>
        </div>
    }
}

pub(super) fn arrow(class: &'static str, [shaft, head]: [String; 2]) -> Html {
    html! {
        <g class={classes!("arrow", class)}><path d={shaft} /><path class="head" d={head} /></g>
    }
}

/// What the marks of a picture mean: the classes of each mark, its text, and its meaning.
pub(super) fn legend<'a>(entries: impl IntoIterator<Item = (Classes, &'a str, &'a str)>) -> Html {
    html! {
        <ul class="key" aria-hidden="true">
            for (class, sign, meaning) in entries {
                <li><span {class}>{ sign }</span>{ meaning }</li>
            }
        </ul>
    }
}
