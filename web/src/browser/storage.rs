//! `localStorage` and `sessionStorage`, which may be blocked or full. The page works without them.

use gloo_events::EventListener;
use wasm_bindgen::JsCast;
use web_sys::{Storage, StorageEvent};
use yew::Callback;

use super::window;
use crate::model::environment::Environment;
use crate::model::playground::Action;
use crate::model::{Classroom, Document, DraftId, Theme};

const LAST_OPEN_KEY: &str = "lockstep.open";
const THEME_KEY: &str = "lockstep.theme";
/// In `sessionStorage`. A later format takes a later number.
const CLASSROOM_KEY: &str = "lockstep.classroom.1";
/// In `sessionStorage`: the text in the Open dialog.
const DIFF_TEXT_KEY: &str = "lockstep.diff.1";

/// `localStorage` and the system clock.
pub(crate) struct BrowserEnvironment;

impl Environment for BrowserEnvironment {
    fn list_keys(&self) -> Vec<String> {
        let Some(storage) = get_local_storage() else { return Vec::new() };
        (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?).collect()
    }

    fn get_item(&self, key: &str) -> Option<String> {
        get_local_storage()?.get_item(key).ok()?
    }

    fn set_item(&self, key: &str, value: &str) -> bool {
        get_local_storage().is_some_and(|storage| storage.set_item(key, value).is_ok())
    }

    fn remove_item(&self, key: &str) {
        let _ = get_local_storage().map(|storage| storage.remove_item(key));
    }

    fn get_time_ms(&self) -> u64 {
        js_sys::Date::now() as u64
    }
}

pub(crate) fn load_last_open() -> Option<Document> {
    Document::from_key(&BrowserEnvironment.get_item(LAST_OPEN_KEY)?)
}

pub(crate) fn save_last_open(document: &Document) {
    if let Some(key) = document.key() {
        BrowserEnvironment.set_item(LAST_OPEN_KEY, &key);
    }
}

pub(crate) fn load_classroom() -> Option<Classroom> {
    serde_json::from_str(&get_session_item(CLASSROOM_KEY)?).ok()?
}

pub(crate) fn save_classroom(classroom: Option<&Classroom>) {
    set_session_item(CLASSROOM_KEY, &serde_json::json!(classroom).to_string());
}

pub(crate) fn load_diff_text() -> String {
    get_session_item(DIFF_TEXT_KEY).unwrap_or_default()
}

pub(crate) fn save_diff_text(text: &str) {
    set_session_item(DIFF_TEXT_KEY, text);
}

pub(crate) fn load_theme() -> Theme {
    BrowserEnvironment.get_item(THEME_KEY).and_then(|name| Theme::named(&name)).unwrap_or_default()
}

pub(crate) fn save_theme(theme: Theme) {
    BrowserEnvironment.set_item(THEME_KEY, theme.name());
}

/// Reports changes to the drafts in storage, until the result is dropped.
///
/// No `storage` event reaches a page in the back-forward cache, and none is sent when the user clears
/// the site's data. So every draft is also read again when the page returns or regains the focus.
pub(crate) fn subscribe(listener: Callback<Action>) -> [EventListener; 3] {
    ["storage", "pageshow", "focus"].map(|event_type| {
        let listener = listener.clone();
        EventListener::new(&window(), event_type, move |event| {
            let key = event.dyn_ref::<StorageEvent>().and_then(StorageEvent::key);
            let id = key.as_deref().and_then(DraftId::from_key);
            if key.is_none() || id.is_some() {
                listener.emit(Action::StorageChanged(id));
            }
        })
    })
}

fn get_session_item(key: &str) -> Option<String> {
    window().session_storage().ok()??.get_item(key).ok()?
}

fn set_session_item(key: &str, value: &str) {
    if let Ok(Some(storage)) = window().session_storage() {
        let _ = storage.set_item(key, value);
    }
}

fn get_local_storage() -> Option<Storage> {
    window().local_storage().ok()?
}
