//! Each version's own summary of a function: what it does on each path.

use std::rc::Rc;

use lockstep_report::{Path, PathSummaries, PathSummary};
use yew::prelude::*;

use super::hooks::use_response;
use super::parts::{condition, error_callout, note, table, waiting};
use crate::browser::RequestKind;
use crate::components::parts::sentence;
use crate::model::CheckInput;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub check_input: Rc<CheckInput>,
    pub function: String,
}

/// Folded away, and worked out only while it is open.
#[component]
pub(super) fn OwnPaths(Props { check_input, function }: &Props) -> Html {
    let is_open = use_state(|| false);
    let kind = RequestKind::Paths(function.clone());
    let response =
        use_response::<PathSummaries>(Rc::clone(check_input), is_open.then(|| kind.clone()));
    let response = response.filter(|response| response.is_about(check_input, &kind));
    let ontoggle = move |event: Event| {
        is_open.set(event.target_unchecked_into::<web_sys::Element>().has_attribute("open"));
    };
    let body = match response.as_ref().map(|response| &response.result) {
        Some(Ok(PathSummaries { old, new, .. })) => html! {
            <>
                <div class="pair">
                    { old.as_ref().map(|paths| summary("Old paths", "Old", paths)) }
                    { new.as_ref().map(|paths| summary("New paths", "New", paths)) }
                </div>
                { note(
                    "Each name stands for its value at the call, and the arithmetic does not wrap. \
                     Inputs that overflow, overlap or break an assumption are left aside."
                ) }
            </>
        },
        Some(Err(reason)) => error_callout("The paths were not listed", reason),
        None => waiting("Listing the paths"),
    };
    html! {
        <details class="own-paths" {ontoggle}>
            <summary>{ "What each version of " }<code>{ function }</code>{ " does, path by path" }</summary>
            <div class="stack">{ body }</div>
        </details>
    }
}

fn summary(label: &'static str, version: &'static str, summary: &PathSummary) -> Html {
    let row = |when: Html, effect: Html| html! { <tr><td>{ when }</td><td>{ effect }</td></tr> };
    let path = |path: &Path| row(condition(&path.condition), sentence(&path.effect));
    let mut rows: Vec<_> = summary.paths.iter().map(path).collect();
    if !summary.complete {
        let rest = if rows.is_empty() { "always" } else { "otherwise" };
        rows.push(row(rest.into(), note("not covered by this summary")));
    }
    table(label, &["When", version], rows)
}
