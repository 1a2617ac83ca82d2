//! The two ways on from a diff that omits lines: apply it to the whole file, or accept the lines
//! shown as the whole program.

use std::rc::Rc;

use lockstep_patch::gaps::{fill_gaps, remove_markers};
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::parts::{error_message, only_if};
use crate::model::CheckInput;
use crate::model::omitted_lines::shows_partial_function;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub check_input: Rc<CheckInput>,
    pub on_replace: Callback<Rc<CheckInput>>,
}

#[component]
pub(super) fn OmittedLines(Props { check_input, on_replace }: &Props) -> Html {
    let (field, error) = (use_node_ref(), use_state(|| None));
    let on_versions = {
        let options = check_input.options.clone();
        on_replace.reform(move |[old, new]: [String; 2]| {
            Rc::new(CheckInput { old, new, options: options.clone() })
        })
    };
    let on_apply = {
        let (field, input, error) = (field.clone(), Rc::clone(check_input), error.setter());
        only_if(&on_versions, move |_: MouseEvent| {
            let file = field.cast::<HtmlTextAreaElement>()?.value();
            let versions = fill_gaps(&input.old, &input.new, &file);
            error.set(versions.as_ref().err().map(ToString::to_string));
            versions.ok()
        })
    };
    let input = Rc::clone(check_input);
    let on_accept =
        on_versions.reform(move |_| [&input.old, &input.new].map(|text| remove_markers(text)));
    html! {
        <section class="card omitted-lines" aria-label="Omitted lines">
            <label>
                <span>{ "Paste the whole file, from before or after the change" }</span>
                <textarea ref={field} rows="3" spellcheck="false" autocapitalize="off" />
            </label>
            if let Some(message) = &*error {
                <div role="alert">{ error_message(message) }</div>
            }
            <div class="row">
                <button class="primary" onclick={on_apply}>{ "Apply the diff to this file" }</button>
                if !shows_partial_function(check_input) {
                    <button onclick={on_accept}>{ "Treat the lines shown as the whole file" }</button>
                }
            </div>
        </section>
    }
}
