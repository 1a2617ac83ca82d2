//! A comparison in someone else's page.
//!
//! [`setup`] reads what an author wrote, and [`snippets`] writes it for them. `element` draws the
//! inside of a `<lockstep-diff>`, whose outside is web/js/embed.ts, and `dialog` offers the snippets.

#[cfg(target_arch = "wasm32")]
mod dialog;
#[cfg(target_arch = "wasm32")]
mod element;
pub mod setup;
pub mod snippets;

#[cfg(target_arch = "wasm32")]
pub(crate) use dialog::EmbedChoices;
#[cfg(target_arch = "wasm32")]
pub use element::Embed;
