//! The inside of a `<lockstep-diff>`: the compact workbench, with Reset and a way to the playground.

use std::rc::Rc;

use js_sys::Function;
use lockstep_share::link::Link;
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::prelude::*;

use super::setup::{Setup, Versions};
use crate::components::Workbench;
use crate::model::comparison::Action;
use crate::model::{CheckInput, Comparison};

/// One element's components, for web/js/embed/renderer.ts.
#[wasm_bindgen]
pub struct Embed(AppHandle<Embedded>);

#[wasm_bindgen]
impl Embed {
    /// Draws the JSON of a [`Request`](super::setup::Request) in `parent`.
    ///
    /// `on_edit` receives the JSON of an [`EditEvent`], and returns `false` if it fails to save it.
    /// `on_report` receives the JSON of each final report that is displayed, or `undefined` whenever
    /// there is none, and then whether an exercise is solved.
    #[wasm_bindgen(constructor)]
    pub fn new(
        parent: Element,
        request: &str,
        on_edit: Function,
        on_report: Function,
    ) -> Result<Self, JsError> {
        let setup =
            Setup::new(serde_json::from_str(request)?).map_err(|reason| JsError::new(&reason))?;
        let props = Props { setup, on_edit, on_report };
        Ok(Self(yew::Renderer::with_root_and_props(parent, props).render()))
    }

    /// Removes them, and cancels any check.
    pub fn destroy(self) {
        self.0.destroy();
    }
}

#[derive(PartialEq, Properties)]
struct Props {
    setup: Setup,
    on_edit: Function,
    on_report: Function,
}

#[component]
fn Embedded(Props { setup, on_edit, on_report }: &Props) -> Html {
    let state = use_reducer(|| setup.comparison());
    let dispatch = use_callback(state.dispatcher(), |action, state| state.dispatch(action));
    let is_saved = use_saved_edits(&state, &setup.original, on_edit);
    let on_report = on_report.clone();
    let report = state.visible_report().filter(|_| !state.is_busy()).cloned();
    use_effect_with((report, state.is_solved()), move |(report, is_solved)| {
        let json = report.as_deref().and_then(|report| serde_json::to_string_pretty(report).ok());
        // An exception from a listener must not interrupt rendering.
        let _ = on_report.call2(&JsValue::UNDEFINED, &json.into(), &(*is_solved).into());
    });

    let fragment = use_memo(state.link(), |link| link.to_fragment().ok());
    let address =
        setup.site.as_deref().zip(fragment.as_deref()).map(|parts| <[_; 2]>::from(parts).concat());
    // What Reset discarded, which can be restored until the next edit.
    let discarded = use_state(|| None::<Rc<CheckInput>>);
    let is_edited = get_edits(&state.check_input, &setup.original).is_some();
    let reset_button = match (*discarded).clone().filter(|_| !is_edited) {
        Some(input) => {
            let onclick = dispatch.reform(move |_| {
                discarded.set(None);
                Action::Replace(Rc::clone(&input))
            });
            html! { <button class="quiet" {onclick}>{ "Undo reset" }</button> }
        }
        None => {
            let (original, input) = (setup.original.clone(), Rc::clone(&state.check_input));
            let onclick = dispatch.reform(move |_| {
                discarded.set(is_edited.then(|| Rc::clone(&input)));
                Action::Open(Box::new(original.clone()))
            });
            html! { <button class="quiet" {onclick}>{ "Reset" }</button> }
        }
    };
    let tools = html! {
        <>
            if !is_saved {
                <span role="alert">{ "Not saved: this browser's storage is blocked or full." }</span>
            }
            { reset_button }
            if let Some(href) = address {
                <a class="quiet" {href} target="_blank" rel="noopener">{ "Open in playground" }</a>
            }
        </>
    };
    html! {
        <Workbench
            comparison={Rc::new((*state).clone())} {dispatch} compact=true
            read_only={setup.read_only} {tools}
        />
    }
}

/// What `on_edit` receives.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EditEvent {
    /// `None` if they are the author's.
    versions: Option<Versions>,
    is_exercise: bool,
}

/// Passes each edit to `on_edit`, and returns whether it saved the latest.
#[hook]
fn use_saved_edits(comparison: &Comparison, original: &Link, on_edit: &Function) -> bool {
    let is_saved = use_state_eq(|| true);
    let (setter, on_edit) = (is_saved.setter(), on_edit.clone());
    let is_exercise = comparison.is_exercise();
    // Loading is no edit, and must not overwrite what another element or tab has saved.
    let has_loaded = use_mut_ref(|| false);
    use_effect_with(get_edits(&comparison.check_input, original), move |versions| {
        let event = EditEvent { versions: versions.clone(), is_exercise };
        if let (true, Ok(json)) = (has_loaded.replace(true), serde_json::to_string(&event)) {
            let result = on_edit.call1(&JsValue::UNDEFINED, &json.into());
            setter.set(result.is_ok_and(|is_saved| is_saved.is_truthy()));
        }
    });
    *is_saved
}

/// Both versions, unless they are the author's.
fn get_edits(CheckInput { old, new, .. }: &CheckInput, original: &Link) -> Option<Versions> {
    let is_edited = (old, new) != (&original.old, &original.new);
    is_edited.then(|| Versions { old: old.clone(), new: new.clone() })
}
