//! The presenter's bar, and the keys that do the same as its buttons.

use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use lockstep_share::link::Mode;
use wasm_bindgen::JsCast;
use yew::prelude::*;

use super::Popup;
use super::import::within;
use super::masthead::mode_button;
use crate::browser::window;
use crate::model::playground::Action;
use crate::model::{Playground, comparison};

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub state: Rc<Playground>,
    pub dispatch: Callback<Action>,
    pub show: Callback<Popup>,
    /// False while a dialog has the keyboard.
    pub has_keys: bool,
}

/// Something that a presenter does.
#[derive(Clone, PartialEq)]
struct Command {
    label: &'static str,
    /// The key as it is printed, and then as browsers name it and any others. A clicker sends
    /// Page Up and Page Down.
    keys: &'static [&'static str],
    /// `None` while it cannot be done.
    run: Option<Callback<()>>,
}

#[component]
pub(super) fn Presenter(Props { state, dispatch, show, has_keys }: &Props) -> Html {
    let step = |by| {
        let step = dispatch.reform(move |()| Action::Compare(comparison::Action::Step(by)));
        (!state.comparison.is_hidden()).then_some(step)
    };
    let navigate = |offset| {
        let document = state.neighbour(offset)?;
        Some(dispatch.reform(move |()| Action::Open(document.clone())))
    };
    let command = |label, keys, run| Command { label, keys, run };
    let commands = [
        command("Step back", &["←", "ArrowLeft", "PageUp"], step(-1)),
        command("Step", &["→", "ArrowRight", "PageDown"], step(1)),
        command("Previous", &["P", "p"], navigate(-1)),
        command("Next", &["N", "n"], navigate(1)),
        command("Examples", &["E", "e"], Some(show.reform(|()| Popup::Gallery))),
        command("QR code", &["Q", "q"], Some(show.reform(|()| Popup::QrCode))),
        command("Leave", &["Esc", "Escape"], Some(dispatch.reform(|()| Action::Present(false)))),
    ];
    // An effect may run well after the drawing, and a key in between would act on the previous pair.
    use_memo(has_keys.then(|| commands.clone()), |commands| {
        commands.clone().map(|commands| {
            let options = EventListenerOptions::enable_prevent_default();
            EventListener::new_with_options(&window(), "keydown", options, move |event| {
                obey(event, &commands);
            })
        })
    });
    use_memo((), |()| EventListener::new(&window(), "click", |event| _ = release_tab(event)));
    html! {
        <div class="presenter" role="group" aria-label="Presentation">
            if !state.is_assigned {
                { mode_button(Mode::Quiz, state.comparison.lesson.mode(), dispatch) }
            }
            for Command { label, keys, run } in commands {
                <button
                    class="quiet" aria-keyshortcuts={keys[1]} disabled={run.is_none()}
                    onclick={run.map(|run| run.reform(drop))}
                >
                    <kbd aria-hidden="true">{ keys[0] }</kbd>{ label }
                </button>
            }
        </div>
    }
}

/// A tab that was chosen with the pointer would otherwise keep the arrow keys from stepping.
fn release_tab(event: &Event) -> Option<()> {
    event.dyn_ref::<MouseEvent>().filter(|click| click.detail() > 0)?;
    within(event, "[role=tab]")?.unchecked_into::<web_sys::HtmlElement>().blur().ok()
}

fn obey(event: &Event, commands: &[Command]) -> Option<()> {
    let press = event.dyn_ref::<KeyboardEvent>()?;
    if press.default_prevented() || press.ctrl_key() || press.alt_key() || press.meta_key() {
        return None;
    }
    let key = press.key();
    // A field keeps its keys. Escape leaves it, and so gives them back to the presenter.
    if let Some(field) = within(event, "input, textarea, select, [contenteditable]") {
        return (key == "Escape")
            .then(|| drop(field.unchecked_ref::<web_sys::HtmlElement>().blur()));
    }
    let command = commands.iter().find(|command| command.keys.contains(&key.as_str()))?;
    event.prevent_default();
    command.run.as_ref().map(|run| run.emit(()))
}
