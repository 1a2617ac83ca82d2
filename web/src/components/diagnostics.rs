//! Errors and warnings, each with a link to its position.

use lockstep_report::{Diagnostic, Severity};
use yew::prelude::*;

use super::parts::{SourcePosition, badge, card, link_to, sentence, side_name};
use crate::model::Side;
use crate::model::messages::StatusStyle;

/// `on_insert` receives declarations to put above both versions, if those may be edited.
pub(super) fn diagnostics(
    diagnostics: &[Diagnostic],
    on_jump: &Callback<SourcePosition>,
    on_insert: Option<Callback<String>>,
) -> Html {
    if diagnostics.is_empty() {
        return Html::default();
    }
    let item = |diagnostic: &Diagnostic| {
        let &Diagnostic { line, column, .. } = diagnostic;
        let severity = match diagnostic.severity {
            Severity::Error => "Error",
            Severity::Warning => "Warning",
        };
        let position = match Side::from_source(diagnostic.file) {
            Some(side) if !diagnostic.has_place() => html! { <span>{ side_name(side) }</span> },
            Some(side) => {
                let label = format!("{}, line {line}", side_name(side));
                link_to(SourcePosition { side, line, column }, &label, on_jump)
            }
            None => html! { <span>{ "Options" }</span> },
        };
        html! {
            <li>
                { badge(StatusStyle::Error, severity) }
                { position }
                <div>
                    <p>{ sentence(&diagnostic.message) }</p>
                    if let Some(help) = &diagnostic.help {
                        <p class="aside">{ sentence(help) }</p>
                    }
                    if let Some((text, on_insert)) = diagnostic.declarations.clone().zip(on_insert.as_ref()) {
                        <button onclick={on_insert.reform(move |_| text.clone())}>{ "Insert the declarations to complete" }</button>
                    }
                </div>
            </li>
        }
    };
    card("diagnostics", "Problems", html! { <ul>{ for diagnostics.iter().map(item) }</ul> })
}
