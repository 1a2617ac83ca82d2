//! The field for one input of the picture. The worker reads whatever is not a decimal number, such as
//! `'B'` or `0x41`, so the box accepts what the Run view does.

use std::rc::Rc;

use lockstep_report::Replay;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::browser::{Request, RequestKind};
use crate::components::parts::error_message;
use crate::model::CheckInput;
use crate::views::input_map::Dimension;
use crate::views::typed_input::TypedInput;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub check_input: Rc<CheckInput>,
    pub dimension: Dimension,
    pub input: TypedInput,
    pub on_input: Callback<TypedInput>,
}

#[component]
pub(super) fn ValueBox(Props { check_input, dimension, input, on_input }: &Props) -> Html {
    // The text that was rejected and why, for as long as the input stays the same.
    let rejection = use_state(|| None::<(TypedInput, String, String)>);
    let request = use_memo((Rc::clone(check_input), input.clone()), |_| std::cell::Cell::new(None));
    let onchange = {
        let (check_input, dimension, input) =
            (Rc::clone(check_input), dimension.clone(), input.clone());
        let (on_input, rejection) = (on_input.clone(), rejection.setter());
        Callback::from(move |event: Event| {
            let field = event.target_unchecked_into::<HtmlInputElement>();
            if dimension.is_pointer {
                return on_input.emit(dimension.with(&input, i128::from(!field.checked())));
            }
            let text = field.value().trim().to_owned();
            let parsed = dimension.with_text(&input, &text);
            let assignment = RequestKind::Run(format!("{} = {text}", dimension.name));
            let (on_input, rejection) = (on_input.clone(), rejection.clone());
            let (changed, previous) = (dimension.clone(), input.clone());
            let on_result =
                Callback::from(move |result: Result<TypedInput, String>| match result {
                    Ok(input) => {
                        // The value may be the same as before, and then no render would update the field.
                        field.set_value(&changed.text(&input));
                        rejection.set(None);
                        on_input.emit(input);
                    }
                    Err(message) => rejection.set(Some((previous.clone(), text.clone(), message))),
                });
            if let Some(input) = parsed {
                return on_result.emit(Ok(input));
            }
            let (dimension, input) = (dimension.clone(), input.clone());
            let listener = on_result.reform(move |replay: Result<Replay, String>| {
                dimension.with_replayed_value(&input, &replay?)
            });
            request.set(Some(Request::start(&check_input, assignment, listener)));
        })
    };
    let rejection = rejection.as_ref().filter(|(rejected_at, ..)| rejected_at == input);
    let value = rejection.map_or_else(|| dimension.text(input), |(_, text, _)| text.clone());
    html! {
        <>
            <label class="field">
                if dimension.is_pointer {
                    <input type="checkbox" checked={dimension.get(input) == 0} {onchange} />
                    <code>{ &dimension.name }{ " is NULL" }</code>
                } else {
                    <code>{ &dimension.name }</code>
                    <input
                        class="integer" size={value.len().max(4).to_string()} value={value.clone()}
                        aria-invalid={rejection.is_some().to_string()} autocomplete="off" {onchange}
                    />
                }
            </label>
            if let Some((.., message)) = rejection {
                <div class="field-error" role="alert">{ error_message(message) }</div>
            }
        </>
    }
}
