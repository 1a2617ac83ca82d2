//! Bindings to web/js/draft-lock.ts and web/js/focus.ts.

use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal, Element};
use yew::Callback;

#[wasm_bindgen(js_namespace = lockstepBridge)]
extern "C" {
    #[wasm_bindgen(js_name = lockDraft)]
    fn lock_draft_until(name: &str, signal: AbortSignal, on_change: &Closure<dyn Fn(bool)>);

    #[wasm_bindgen(js_name = retainFocus)]
    fn retain_focus_until(root: &Element, signal: AbortSignal);
}

/// An operation in JavaScript that lasts until this is dropped.
pub(crate) struct AbortOnDrop(AbortController);

impl AbortOnDrop {
    pub(super) fn new() -> Self {
        Self(AbortController::new().expect("the constructor has no way to fail"))
    }

    pub(super) fn get_signal(&self) -> AbortSignal {
        self.0.signal()
    }
}

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Holds or waits for the lock `name`. `on_change` receives whether another tab holds it.
pub(crate) fn lock_draft(
    name: &str,
    on_change: Callback<bool>,
) -> (AbortOnDrop, Closure<dyn Fn(bool)>) {
    let (guard, on_change) =
        (AbortOnDrop::new(), Closure::new(move |is_held| on_change.emit(is_held)));
    lock_draft_until(name, guard.get_signal(), &on_change);
    (guard, on_change)
}

/// Moves the focus to a nearby `data-focus-fallback` element when a control in `root` loses it by
/// being removed or disabled.
pub(crate) fn retain_focus(root: &Element) -> AbortOnDrop {
    let guard = AbortOnDrop::new();
    retain_focus_until(root, guard.get_signal());
    guard
}
