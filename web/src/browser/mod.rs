//! All that the page asks of the browser, other than to draw.

mod check;
mod editor;
pub(crate) mod navigation;
mod observers;
mod request;
pub(crate) mod storage;
pub(crate) mod transfer;

use serde::Serialize;
use wasm_bindgen::JsValue;

pub(crate) use check::{Check, Purpose};
pub(crate) use editor::Editor;
pub(crate) use observers::{lock_draft, retain_focus};
pub(crate) use request::{Request, RequestKind};

/// Whether web/js/bridge.ts has run.
pub(crate) fn has_bridge() -> bool {
    js_sys::Reflect::has(&js_sys::global(), &"lockstepBridge".into()).unwrap_or(false)
}

/// The page's window.
pub(crate) fn window() -> web_sys::Window {
    web_sys::window().expect("the page does not run in a worker")
}

/// Whether the system's theme is dark.
pub(crate) fn prefers_dark() -> bool {
    let query = window().match_media("(prefers-color-scheme: dark)");
    query.ok().flatten().is_some_and(|query| query.matches())
}

/// A value in the form that its JSON would parse to.
fn to_js(value: &impl Serialize) -> JsValue {
    value
        .serialize(&serde_wasm_bindgen::Serializer::json_compatible())
        .expect("only plain data crosses to JavaScript")
}
