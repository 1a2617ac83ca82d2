//! The address bar and the history. Each entry remembers its document, so that Back works, and so
//! that a reload keeps to the tab's own draft.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsValue;
use yew::Callback;

use super::{storage, window};
use crate::model::Document;
use crate::model::playground::Action;

/// What the present address asks for.
pub(crate) fn visit() -> Action {
    let key = window().history().and_then(|history| history.state()).ok();
    let here = key.and_then(|key| Document::from_key(&key.as_string()?));
    Action::Visit(
        window().location().hash().unwrap_or_default(),
        here.or_else(storage::load_last_open),
    )
}

/// Reports each later visit, until the result is dropped.
pub(crate) fn subscribe(listener: Callback<Action>) -> EventListener {
    EventListener::new(&window(), "popstate", move |_| listener.emit(visit()))
}

/// Has the browser ask before the page is closed, until the result is dropped.
pub(crate) fn confirm_before_unload() -> EventListener {
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(&window(), "beforeunload", options, |event| {
        event.prevent_default()
    })
}

/// Notes that a document is open: in the present entry if that asked for it, or else in a new one.
pub(crate) fn record(document: &Document, is_by_address: bool) {
    let fragment = document.fragment();
    // An address that names its document needs no note, and writing one is slow.
    if is_by_address && !fragment.is_empty() && window().location().hash() == Ok(fragment.clone()) {
        return;
    }
    let key = JsValue::from(document.key());
    // A sandboxed frame has no history to write, and the page works without.
    let _ = window().history().and_then(|history| {
        if is_by_address {
            history.replace_state(&key, "")
        } else {
            history.push_state_with_url(&key, "", Some(&(site() + &fragment)))
        }
    });
}

/// Names the tab, and so its entry in the history.
pub(crate) fn set_title(title: Option<&str>) {
    let title = title.map_or("Lockstep".into(), |title| format!("{title} · Lockstep"));
    window().document().inspect(|document| document.set_title(&title));
}

/// The page's address, with no fragment.
pub(crate) fn site() -> String {
    let address = window().location().href().unwrap_or_default();
    address.split('#').next().unwrap_or_default().into()
}

/// Has web/js/offline.ts keep the site, where the browser allows that.
pub(crate) fn register_service_worker() {
    let navigator = window().navigator();
    // Reading the property throws where storage is blocked, and it is absent over plain HTTP.
    let workers = js_sys::Reflect::get(&navigator, &"serviceWorker".into());
    if workers.is_ok_and(|workers| workers.is_object()) {
        let registration = navigator.service_worker().register("service-worker.js");
        yew::platform::spawn_local(async {
            let _ = wasm_bindgen_futures::JsFuture::from(registration).await;
        });
    }
}
