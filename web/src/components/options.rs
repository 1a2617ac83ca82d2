//! The form of options, with the papers' parameters folded away.

use std::rc::Rc;

use lockstep_report::Options;
use web_sys::{HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::parts::{sentence, use_selection};
use crate::model::CheckInput;
use crate::model::settings::{ADVANCED, COMMON, Control, Setting};

pub(super) fn options_panel(
    check_input: &Rc<CheckInput>,
    is_query_locked: bool,
    on_change: &Callback<Options>,
) -> Html {
    let field = |setting: &'static Setting| {
        let value = setting.read(&check_input.options);
        let (check_input, on_change) = (Rc::clone(check_input), on_change.clone());
        let on_input = Callback::from(move |text: String| {
            setting.write(&check_input.options, &text).map(|options| on_change.emit(options)).err()
        });
        let disabled = is_query_locked && setting.is_query_option();
        html! { <Field {setting} {value} {disabled} {on_input} /> }
    };
    html! {
        <section class="options card" aria-label="Options">
            <div class="fields">{ for COMMON.iter().map(field) }</div>
            <details>
                <summary>{ "The papers’ parameters, and more" }</summary>
                <div class="fields">{ for ADVANCED.iter().map(field) }</div>
            </details>
        </section>
    }
}

#[derive(PartialEq, Properties)]
struct FieldProps {
    setting: &'static Setting,
    value: String,
    disabled: bool,
    /// Returns an error message if the text is not a value of the option.
    on_input: Callback<String, Option<&'static str>>,
}

#[component]
fn Field(FieldProps { setting, value, disabled, on_input }: &FieldProps) -> Html {
    let (value, disabled) = (value.clone(), *disabled);
    let (menu, on_choose) = use_selection(value.clone(), on_input.clone());
    let on_input = on_input.clone();
    let rows = value.split('\n').count().to_string();
    let control = match setting.control {
        Control::Menu(choices) => html! {
            <select ref={menu} {disabled} onchange={on_choose}>
                for (value, label) in choices {
                    <option value={*value}>{ *label }</option>
                }
            </select>
        },
        Control::Flag => html! {
            <input
                type="checkbox" checked={!value.is_empty()} {disabled}
                onchange={move |event: Event| {
                    let is_checked = event.target_unchecked_into::<HtmlInputElement>().checked();
                    on_input.emit(if is_checked { "true".into() } else { String::new() });
                }}
            />
        },
        Control::Name => html! {
            <input
                type="text" spellcheck="false" autocapitalize="off" placeholder="automatic"
                {value} {disabled}
                oninput={move |event: InputEvent| {
                    on_input.emit(event.target_unchecked_into::<HtmlInputElement>().value());
                }}
            />
        },
        Control::Lines(sample) => html! {
            <textarea
                {rows} spellcheck="false" autocapitalize="off"
                placeholder={format!("such as {sample}")} {value} {disabled}
                oninput={move |event: InputEvent| {
                    on_input.emit(event.target_unchecked_into::<HtmlTextAreaElement>().value());
                }}
            />
        },
        Control::Seconds | Control::Count(..) => html! {
            <Number {value} {on_input} />
        },
    };
    html! {
        <label><span>{ setting.name }</span>{ control }<small>{ sentence(setting.help) }</small></label>
    }
}

#[derive(PartialEq, Properties)]
struct NumberProps {
    value: String,
    on_input: Callback<String, Option<&'static str>>,
}

/// Sets the option at each keystroke that leaves a valid number, and shows the number in force once
/// the entry is complete. Invalid text stays, with an error message.
#[component]
fn Number(NumberProps { value, on_input }: &NumberProps) -> Html {
    // The text, and its error message.
    let typed = use_state(|| None::<(String, Option<&'static str>)>);
    let (on_input, setter) = (on_input.clone(), typed.setter());
    let oninput = move |event: InputEvent| {
        let text = event.target_unchecked_into::<HtmlInputElement>().value();
        let error = on_input.emit(text.trim().to_owned());
        setter.set(Some((text, error)));
    };
    let (text, error) = (*typed).clone().unwrap_or_else(|| (value.clone(), None));
    let onchange = move |_| {
        if error.is_none() {
            typed.set(None);
        }
    };
    let in_force = if value.is_empty() { "automatic" } else { value };
    html! {
        <>
            <input
                type="text" inputmode="decimal" placeholder="automatic" value={text}
                aria-invalid={error.is_some().to_string()} {oninput} {onchange}
            />
            if let Some(error) = error {
                <small class="field-error" role="alert">{ format!("{error} It is still {in_force}.") }</small>
            }
        </>
    }
}
