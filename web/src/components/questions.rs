//! The side questions, each with its answer and its witness.

use lockstep_report::{Report, SideQuestion};
use yew::prelude::*;

use super::parts::{SourcePosition, badge, card};
use super::witness::witness_view;
use crate::model::messages::{describe_status, side_questions};

pub(super) fn questions(
    report: &Report,
    on_jump: &Callback<SourcePosition>,
    on_run: &Callback<String>,
) -> Html {
    let item = |(question, found): (&str, &SideQuestion)| {
        let (style, label) = describe_status(found.status);
        let additional_witness = found.witness.as_ref().filter(|_| found.witness != report.witness);
        html! {
            <li>
                <p class="question"><span>{ question }</span>{ badge(style, label) }</p>
                if let Some(witness) = additional_witness {
                    if let Some(entry) = &found.entry {
                        <p class="aside">{ "In " }<code>{ entry }</code></p>
                    }
                    { witness_view(witness, on_jump, found.entry.is_none().then_some(on_run)) }
                }
            </li>
        }
    };
    card(
        "questions",
        "Side questions",
        html! { <ul>{ for side_questions(report).into_iter().map(item) }</ul> },
    )
}
