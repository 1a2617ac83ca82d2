//! A button that copies a text.

use yew::prelude::*;

use crate::browser::transfer;

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub label: &'static str,
    #[prop_or_default]
    pub is_primary: bool,
    /// Makes the text, which may take a while.
    pub text: Callback<(), String>,
}

/// Copies a text, and says whether that worked. If not, it offers the text for copying by hand.
#[component]
pub(crate) fn CopyButton(Props { label, is_primary, text }: &Props) -> Html {
    let outcome = use_state(|| None);
    let (text, report, forget) = (text.clone(), outcome.setter(), outcome.setter());
    let onclick = move |_| {
        let (text, report) = (text.emit(()), report.clone());
        yew::platform::spawn_local(async move {
            report.set(Some(if transfer::copy(&text).await { Ok(()) } else { Err(text) }));
        });
    };
    let has_copied = *outcome == Some(Ok(()));
    html! {
        <>
            <button
                class={classes!("copy", is_primary.then_some("primary"))}
                data-label={*label} aria-live="polite" {onclick}
                onblur={has_copied.then(|| Callback::from(move |_| forget.set(None)))}
            >
                { if has_copied { "Copied" } else { *label } }
            </button>
            if let Some(Err(text)) = &*outcome {
                <label class="by-hand">
                    <span role="alert">{ "This browser would not copy. Select the text, and copy it yourself:" }</span>
                    <textarea readonly=true rows="4" value={text.clone()} />
                </label>
            }
        </>
    }
}
