//! A modal dialog, which is open for as long as it is drawn.

use wasm_bindgen::JsCast;
use web_sys::{HtmlDialogElement, HtmlElement};
use yew::prelude::*;

use super::icons::{CLOSE, icon_button};
use super::parts::only_if;

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub title: &'static str,
    #[prop_or_default]
    pub class: Classes,
    pub on_close: Callback<()>,
    /// What has `autofocus` gets the focus.
    pub children: Html,
}

#[component]
pub(crate) fn Dialog(Props { title, class, on_close, children }: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        let dialog = node.cast::<HtmlDialogElement>();
        let opener = dialog.as_ref().and_then(|dialog| dialog.owner_document()?.active_element());
        let _ = dialog.as_ref().map(HtmlDialogElement::show_modal);
        move || {
            // Until it is closed, nothing behind it can take the focus.
            dialog.inspect(|dialog| dialog.close());
            let _ = opener
                .and_then(|opener| opener.dyn_into::<HtmlElement>().ok())
                .map(|opener| opener.focus());
        }
    });
    // The content fills the dialog, so only a press on the backdrop has the dialog as its target.
    let on_press = only_if(on_close, |event: MouseEvent| {
        let target = event.target_dyn_into::<HtmlDialogElement>();
        target.map(|_| event.prevent_default())
    });
    html! {
        <dialog
            ref={node} class={class.clone()} aria-label={*title}
            onclose={on_close.reform(drop)} onmousedown={on_press}
        >
            <header>
                <h2>{ *title }</h2>
                { icon_button(CLOSE, "Close", Some(on_close.reform(drop))) }
            </header>
            <div class="dialog-body" tabindex="-1" data-focus-fallback="">{ children.clone() }</div>
        </dialog>
    }
}
