//! The ways to bring code in: choose two files, drop them, or paste a diff.

use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use wasm_bindgen::JsCast;
use web_sys::{ClipboardEvent, Element, HtmlInputElement, HtmlTextAreaElement};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::browser::{storage, transfer, window};
use crate::model::import::{self, Dropped, File, Import};

use crate::components::parts::error_message;
use crate::model::playground::{Action, Notice};
use crate::model::{CheckInput, Side, comparison};

/// A chosen file, or why it cannot be read.
type ChosenFile = UseStateHandle<Option<Result<File, String>>>;

/// What the form holds. The page owns it, so that closing the dialog loses nothing.
#[derive(Clone, PartialEq)]
pub(super) struct Fields {
    pub diff: UseStateHandle<String>,
    old: ChosenFile,
    new: ChosenFile,
}

#[hook]
pub(super) fn use_import_fields() -> Fields {
    Fields {
        diff: use_state(storage::load_diff_text),
        old: use_state(|| None),
        new: use_state(|| None),
    }
}

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub fields: Fields,
    pub dispatch: Callback<Action>,
}

#[component]
pub(super) fn ImportForm(Props { fields: Fields { diff, old, new }, dispatch }: &Props) -> Html {
    let imports = use_memo((**diff).clone(), |diff| import::diff(diff).map(Rc::<[Import]>::from));
    let open = |imports: Rc<[Import]>, index: usize, label: String| {
        let onclick =
            dispatch.reform(move |_| Action::Import(import::choose_first(&imports, index)));
        html! { <button class="primary" {onclick}>{ label }</button> }
    };
    let oninput = {
        let diff = diff.setter();
        move |event: InputEvent| {
            let text = event.target_unchecked_into::<HtmlTextAreaElement>().value();
            storage::save_diff_text(&text);
            diff.set(text);
        }
    };
    html! {
        <>
            <section>
                <h3>{ "Two files" }</h3>
                <div class="fields">{ chooser("Old file", old) }{ chooser("New file", new) }</div>
                if let (Some(Ok(old)), Some(Ok(new))) = (&**old, &**new) {
                    <div class="row">{ open([import::pair(old, new)].into(), 0, "Compare the files".into()) }</div>
                }
            </section>
            <section>
                <h3>{ "Or a diff" }</h3>
                <textarea
                    rows="8" spellcheck="false" aria-label="Unified diff" {oninput} value={(**diff).clone()}
                    placeholder="The output of git diff -W, or of diff -u"
                />
                <div class="row" aria-live="polite">
                    { match &*imports {
                        Ok(all) => (0..all.len()).map(|index| open(Rc::clone(all), index, format!("Compare {}", all[index].title))).collect(),
                        Err(_) if diff.trim().is_empty() => Html::default(),
                        Err(error) => error_message(&format!("At {error}.")),
                    } }
                </div>
            </section>
            <p class="aside">
                { "You can also drop files on the page, with their headers, or paste a diff into an editor. \
                   Each opens as a new draft, and nothing leaves your browser." }
            </p>
        </>
    }
}

fn chooser(label: &'static str, chosen: &ChosenFile) -> Html {
    let setter = chosen.setter();
    let onchange = move |event: Event| {
        let list = event.target_unchecked_into::<HtmlInputElement>().files();
        let (file, chosen) = (transfer::files_of(list).pop(), setter.clone());
        chosen.set(None);
        if let Some(file) = file {
            spawn_local(async move { chosen.set(Some(transfer::read(&file).await)) });
        }
    };
    html! {
        <div>
            <label><span>{ label }</span><input type="file" {onchange} /></label>
            { match &**chosen {
                Some(Ok(file)) => html! { <p class="aside">{ "Chosen: " }{ &file.name }</p> },
                Some(Err(why)) => html! { <div role="alert">{ error_message(why) }</div> },
                None => Html::default(),
            } }
        </div>
    }
}

/// Takes dropped files and pasted diffs before an editor can. Says whether files are overhead.
#[hook]
pub(super) fn use_drop_and_paste(
    check_input: &Rc<CheckInput>,
    dispatch: &Callback<Action>,
    show: &Callback<String>,
) -> bool {
    let is_dragging = use_state_eq(|| false);
    let dragging = is_dragging.setter();
    use_memo(
        (Rc::clone(check_input), dispatch.clone(), show.clone()),
        move |(check_input, dispatch, show)| {
            let receiver = Rc::new(Receiver {
                check_input: check_input.clone(),
                dispatch: dispatch.clone(),
                show: show.clone(),
            });
            let on_drag = |kind| {
                let (dragging, receiver) = (dragging.clone(), Rc::clone(&receiver));
                capture(kind, move |event| {
                    let data = event.dyn_ref::<DragEvent>()?.data_transfer()?;
                    (data.types().includes(&"Files".into(), 0)
                        && within(event, "dialog").is_none())
                    .then_some(())?;
                    dragging.set(kind == "dragover");
                    if kind == "drop" {
                        let side = within(event, ".pane").map(|pane| {
                            if pane.matches(".old") == Ok(true) { Side::Old } else { Side::New }
                        });
                        spawn_local(
                            Rc::clone(&receiver).take_files(transfer::files_of(data.files()), side),
                        );
                    }
                    Some(())
                })
            };
            let drags = ["dragover", "dragleave", "drop"].map(on_drag);
            let paste = capture("paste", move |event| {
                let text =
                    event.dyn_ref::<ClipboardEvent>()?.clipboard_data()?.get_data("text").ok()?;
                (within(event, "dialog, input, textarea").is_none() && import::has_hunks(&text))
                    .then(|| receiver.take_diff(text))
            });
            (drags, paste)
        },
    );
    *is_dragging
}

struct Receiver {
    check_input: Rc<CheckInput>,
    dispatch: Callback<Action>,
    /// Opens the form with this diff.
    show: Callback<String>,
}

impl Receiver {
    async fn take_files(self: Rc<Self>, mut dropped: Vec<web_sys::File>, side: Option<Side>) {
        let reject = |why: String| self.dispatch.emit(Action::Notify(Some(Notice::Error(why))));
        // One file past the limit is enough to reject them all.
        dropped.truncate(import::MAX_DROPPED_FILE_COUNT + 1);
        let files = match transfer::read_files(&dropped).await {
            Ok(files) => files,
            Err(why) => return reject(why),
        };
        match import::dropped(&files, side, &self.check_input) {
            Dropped::Pair(import) => self.dispatch.emit(Action::Import(vec![*import])),
            Dropped::Headers(options) => {
                self.dispatch.emit(Action::Compare(comparison::Action::SetOptions(*options)));
            }
            Dropped::Diff(text) => self.take_diff(text),
            Dropped::Rejected(why) => reject(why),
        }
    }

    /// The form offers a choice among several files, and shows an error beside the text.
    fn take_diff(&self, text: String) {
        match import::diff(&text).as_deref() {
            Ok([import]) => self.dispatch.emit(Action::Import(vec![import.clone()])),
            _ => self.show.emit(text),
        }
    }
}

/// Hears an event first, and keeps it from everyone else if `take` gives `Some`.
fn capture(kind: &'static str, take: impl Fn(&Event) -> Option<()> + 'static) -> EventListener {
    let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
    EventListener::new_with_options(&window(), kind, options, move |event| {
        if take(event).is_some() {
            event.prevent_default();
            event.stop_propagation();
        }
    })
}

/// The nearest element around an event's target that a selector matches.
pub(super) fn within(event: &Event, selector: &str) -> Option<Element> {
    event.target_dyn_into::<Element>()?.closest(selector).ok()?
}
