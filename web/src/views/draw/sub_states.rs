//! Sub-states in words: the table behind a plot.

use lockstep_report::{Delta, SubState};
use yew::prelude::*;

use super::parts::{facts, table};
use crate::components::parts::{badge, sentence};
use crate::model::messages::StatusStyle;

/// A row for each case, numbered as in the plot.
pub(super) fn sub_state_table(states: &[SubState]) -> Html {
    let row = |(number, state): (u32, _)| {
        html! { <tr><th scope="row">{ number }</th><td>{ sub_state(state) }</td></tr> }
    };
    table("Sub-states", &["Case", "What holds"], (1..).zip(states).map(row).collect())
}

pub(super) fn sub_state(state: &SubState) -> Html {
    let names: Vec<_> = state.differing.iter().map(|name| format!("`{name}`")).collect();
    html! {
        <div class="sub-state">
            if names.is_empty() {
                <p>{ badge(StatusStyle::Same, "All the same") }</p>
            } else {
                <p>
                    { badge(StatusStyle::Unknown, "May differ in") }{ " " }{ sentence(&names.join(", ")) }
                </p>
            }
            { facts(state.constraints.iter().map(|constraint| &constraint.text)) }
            { state.delta.as_ref().map(delta) }
        </div>
    }
}

fn delta(delta: &Delta) -> Html {
    let parts = [
        ("Where the results are equal", delta.equal.as_ref()),
        ("Where they differ", Some(&delta.differing)),
        ("There, of the old result", Some(&delta.removed)),
        ("There, of the new result", Some(&delta.added)),
    ];
    html! {
        <details>
            <summary>{ "Split by result" }</summary>
            <dl>
                for (label, part) in parts {
                    <dt class="aside">{ label }</dt>
                    <dd>{ part.map_or_else(|| "nowhere".into(), facts) }</dd>
                }
            </dl>
        </details>
    }
}
