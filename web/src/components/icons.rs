//! Line drawings on a grid of 16, as SVG path data. Each goes with a word or a label.

use yew::prelude::*;

pub(super) const GALLERY: &str = "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z";
pub(super) const GUIDE: &str =
    "M8 4.5C7 3.5 5 3 2 3v9c3 0 5 .5 6 1.5 1-1 3-1.5 6-1.5V3c-3 0-5 .5-6 1.5v9";
pub(super) const NEW: &str = "M8 3v10M3 8h10";
pub(super) const OPEN: &str = "M2 3.5h4L7.5 5H14v7.5H2z";
pub(super) const SHARE: &str = "M8 10V2M5 5l3-3 3 3M3 9v4.5h10V9";
pub(super) const EMBED: &str = "M5.5 4l-4 4 4 4M10.5 4l4 4-4 4";
pub(super) const PRESENT: &str = "M2 3h12v8H2zM8 11v3M5.5 14h5";
pub(super) const THEME: &str = "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a4.8 4.8 0 0 0 7 7z";
pub(super) const SWAP: &str = "M2.5 5h11l-3-3M13.5 11h-11l3 3";
pub(super) const OPTIONS: &str = "M2 5h12M2 11h12M5.5 3v4M10.5 9v4";
pub(super) const HEADERS: &str = "M6.5 2.5l-2 11M11.5 2.5l-2 11M3 6h11M2 10h11";
pub(super) const LOCK: &str = "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5";
pub(super) const CLOSE: &str = "M3.5 3.5l9 9M12.5 3.5l-9 9";
pub(super) const PREVIOUS: &str = "M10 3L5 8l5 5";
pub(super) const NEXT: &str = "M6 3l5 5-5 5";
pub(super) const DOWN: &str = "M3 6l5 5 5-5";

pub(super) fn icon(path: &'static str) -> Html {
    html! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg> }
}

/// A button that shows only a drawing.
pub(super) fn icon_button(
    path: &'static str,
    label: &'static str,
    onclick: Option<Callback<MouseEvent>>,
) -> Html {
    let disabled = onclick.is_none();
    html! {
        <button class="quiet" aria-label={label} title={label} {disabled} {onclick}>
            { icon(path) }
        </button>
    }
}
