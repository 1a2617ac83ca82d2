//! Lockstep's playground.
//!
//! [`model`] holds all state and every change to it, knows no browser, and is tested natively.
//! `components` draws the model, and `browser` is its only way out: the editors, the worker, storage.
//! [`embed`] puts the same components in other people's pages.

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(target_arch = "wasm32")]
mod components;
pub mod embed;
pub mod model;
mod order;
pub mod views;

/// Replaces the page's loading message by the playground, if all of it has loaded. An element loads
/// this module too, into a page that is not ours to replace.
#[cfg(target_arch = "wasm32")]
#[wasm_bindgen::prelude::wasm_bindgen(start)]
pub fn start() {
    let body = browser::window().document().and_then(|document| document.body());
    if body.is_some_and(|body| body.has_attribute("data-playground")) && browser::has_bridge() {
        yew::Renderer::<components::Page>::new().render();
    }
}
