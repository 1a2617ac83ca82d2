//! The name, and the buttons that concern the whole page.

use lockstep_share::link::Mode;
use yew::prelude::*;

use super::Popup;
use crate::components::icons::{
    EMBED, GALLERY, GUIDE, NEW, OPEN, PRESENT, SHARE, THEME, icon, icon_button,
};
use crate::model::playground::Action;
use crate::model::{Document, comparison};

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub mode: Mode,
    /// The mode that the Exercise button turns on.
    pub exercise_mode: Mode,
    /// Whether the mode is not the user's to change.
    pub is_assigned: bool,
    pub is_presented: bool,
    pub dispatch: Callback<Action>,
    pub show: Callback<Popup>,
    pub on_theme: Callback<()>,
}

#[component]
pub(super) fn Masthead(props: &Props) -> Html {
    let Props { mode, exercise_mode, is_assigned, is_presented, dispatch, show, on_theme } = props;
    let opener = |drawing, label, popup: Popup| {
        html! {
            <button class="quiet" aria-haspopup="dialog" onclick={show.reform(move |_| popup.clone())}>
                { icon(drawing) }{ label }
            </button>
        }
    };
    html! {
        <header class="masthead">
            <h1>{ "Lockstep" }</h1>
            if !is_presented {
                <p>{ "Do two versions of a C function behave the same?" }</p>
                <nav aria-label="Pairs">
                    { opener(GALLERY, "Examples", Popup::Gallery) }
                    <button class="quiet" onclick={dispatch.reform(|_| Action::Open(Document::Blank))}>
                        { icon(NEW) }{ "New" }
                    </button>
                    { opener(OPEN, "Open", Popup::Import) }
                    { opener(SHARE, "Share", Popup::Share) }
                    // A snippet holds both versions as plain text.
                    if !(*is_assigned && *mode == Mode::Assignment) {
                        { opener(EMBED, "Embed", Popup::Embed) }
                    }
                    <a class="quiet" href="guide.html">{ icon(GUIDE) }{ "Guide" }</a>
                </nav>
                <div class="classroom" role="group" aria-label="Classroom">
                    if !is_assigned {
                        { mode_button(Mode::Quiz, *mode, dispatch) }
                        { mode_button(if mode.is_exercise() { *mode } else { *exercise_mode }, *mode, dispatch) }
                    }
                    <button class="quiet" aria-haspopup="dialog" onclick={show.reform(|_| Popup::Lessons)}>
                        { "Lessons" }
                    </button>
                    <a class="quiet" href="grade.html">{ "Grade" }</a>
                    <button class="quiet" onclick={dispatch.reform(|_| Action::Present(true))}>
                        { icon(PRESENT) }{ "Present" }
                    </button>
                    { icon_button(THEME, "Switch between light and dark", Some(on_theme.reform(drop))) }
                </div>
            }
        </header>
    }
}

/// A button that turns a quiz or an exercise on and off.
pub(super) fn mode_button(mode: Mode, present: Mode, dispatch: &Callback<Action>) -> Html {
    let (label, title) = match mode {
        Mode::Quiz => ("Quiz", "Hide the answer until it has been guessed"),
        _ => ("Exercise", "Lock the old version: the goal is to make the new one equivalent"),
    };
    let next = if mode == present { Mode::None } else { mode };
    let onclick = dispatch.reform(move |_| Action::Compare(comparison::Action::SetMode(next)));
    html! {
        <button class="quiet" {title} aria-pressed={(mode == present).to_string()} {onclick}>
            { label }
        </button>
    }
}
