//! The Run view's form: the typed input, with a field of its own for standard input.

use web_sys::{HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::*;

use crate::views::stdin::{join_text, split_text};

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub text: String,
    pub is_rejected: bool,
    pub reads_stdin: bool,
    pub on_run: Callback<String>,
}

/// What is being typed stays until `text` changes.
#[component]
pub(super) fn InputForm(Props { text, is_rejected, reads_stdin, on_run }: &Props) -> Html {
    let (field, stdin_field) = (use_node_ref(), use_node_ref());
    let (assignments, stdin) = split_text(text);
    let has_stdin_field = *reads_stdin || stdin.is_some();
    use_effect_with((assignments, stdin, has_stdin_field), {
        let (field, stdin_field) = (field.clone(), stdin_field.clone());
        move |(assignments, stdin, _)| {
            field.cast::<HtmlInputElement>().inspect(|field| field.set_value(assignments));
            let stdin = stdin.as_deref().unwrap_or_default();
            stdin_field.cast::<HtmlTextAreaElement>().inspect(|field| field.set_value(stdin));
        }
    });
    let run = on_run.reform({
        let (field, stdin_field) = (field.clone(), stdin_field.clone());
        move |()| {
            let assignments =
                field.cast::<HtmlInputElement>().map(|field| field.value()).unwrap_or_default();
            match stdin_field.cast::<HtmlTextAreaElement>() {
                Some(stdin) => join_text(&assignments, &stdin.value()),
                None => assignments,
            }
        }
    });
    let onclick = run.reform(drop);
    // A form could not be submitted in a sandboxed frame.
    let onkeydown = move |event: KeyboardEvent| {
        if event.key() == "Enter" {
            run.emit(());
        }
    };
    html! {
        <div class="row">
            if has_stdin_field {
                <label class="stdin-field">
                    <span>{ "Standard input" }</span>
                    <textarea ref={stdin_field} rows="3" autocapitalize="off" spellcheck="false" />
                </label>
            }
            <label class="field wide">
                <span>{ if has_stdin_field { "Other inputs" } else { "Input" } }</span>
                <input
                    ref={field}
                    placeholder="n = 3, a = {1, 2}, s = \"hi\", p = NULL"
                    aria-invalid={is_rejected.to_string()}
                    autocomplete="off"
                    autocapitalize="off"
                    spellcheck="false"
                    {onkeydown}
                />
            </label>
            <button {onclick}>{ "Run both" }</button>
        </div>
    }
}
