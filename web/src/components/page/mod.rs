//! The whole playground: owns the state, and keeps storage and the address in step with it.

mod about;
mod effects;
mod gallery;
mod import;
mod lesson_editor;
mod masthead;
mod outline;
mod presentation;
mod revisions;
mod share;
mod store;

use std::rc::Rc;

use yew::prelude::*;

use self::about::about;
use self::gallery::Gallery;
use self::import::{ImportForm, use_drop_and_paste, use_import_fields};
use self::lesson_editor::LessonEditor;
use self::masthead::Masthead;
use self::presentation::Presenter;
use self::share::{QrCode, Share};
use self::store::Store;
use super::Workbench;
use super::dialog::Dialog;
use super::parts::{choose_exercise_mode, use_focus_root};
use crate::browser::{navigation, storage};
use crate::embed::EmbedChoices;
use crate::model::playground::Action;

/// A dialog that the page can show.
#[derive(Clone, PartialEq)]
enum Popup {
    Gallery,
    Import,
    Lessons,
    Revisions,
    Share,
    Embed,
    QrCode,
}

#[component]
pub(crate) fn Page() -> Html {
    let store = use_reducer(Store::load);
    let state = Rc::clone(&store.playground);
    let dispatch = use_callback(store.dispatcher(), |action, store| store.dispatch(action));
    let compare = use_callback(dispatch.clone(), |action, to| to.emit(Action::Compare(action)));
    let popup = use_state(|| None);
    let show = use_callback(popup.setter(), |next, popup| popup.set(Some(next)));
    effects::use_listeners(&state, &dispatch);
    effects::use_title(&state);
    effects::use_offline_copy(&state);
    let (theme, on_theme) = effects::use_theme();
    let (root, fields) = (use_focus_root(true), use_import_fields());
    let show_diff =
        use_callback((show.clone(), fields.diff.setter()), |text: String, (show, diff)| {
            storage::save_diff_text(&text);
            diff.set(text);
            show.emit(Popup::Import);
        });
    let is_dragging = use_drop_and_paste(&state.comparison.check_input, &dispatch, &show_diff);

    let on_close = use_callback(popup.setter(), |(), popup| popup.set(None));
    let close_and_dispatch =
        use_callback((on_close.clone(), dispatch.clone()), |action, (close, to)| {
            close.emit(());
            to.emit(action);
        });
    let dialog = popup.as_ref().map(|popup| {
        let (state, on_purge) = (&state, dispatch.reform(Action::Purge));
        let on_edit = dispatch.reform(Action::EditLesson);
        let dispatch = &close_and_dispatch;
        let (title, class, body) = match popup {
            Popup::Gallery => {
                ("Examples", "gallery", html! { <Gallery {state} {dispatch} {on_purge} /> })
            }
            Popup::Import => {
                ("Open", "import", html! { <ImportForm fields={fields.clone()} {dispatch} /> })
            }
            Popup::Lessons => {
                ("Lessons", "lessons", html! { <LessonEditor {state} {on_edit} {dispatch} /> })
            }
            Popup::Revisions => {
                ("Earlier versions", "revisions", revisions::revision_list(state, dispatch))
            }
            Popup::Share => ("Share", "share", html! { <Share {state} /> }),
            Popup::Embed => {
                let (link, site) = (Rc::new(state.comparison.link()), navigation::site());
                (
                    "Embed",
                    "embed",
                    html! { <EmbedChoices {link} {site} is_assigned={state.is_assigned} /> },
                )
            }
            Popup::QrCode => ("Follow along", "follow", html! { <QrCode {state} /> }),
        };
        html! { <Dialog key={title} {title} {class} {on_close}>{ body }</Dialog> }
    });
    let presented = state.is_presented.then_some("presented");
    html! {
        <div class={classes!("lockstep", "page", presented, is_dragging.then_some("dragging"))} data-theme={theme.name()} ref={root}>
            <Masthead
                mode={state.comparison.lesson.mode()} is_assigned={state.is_assigned}
                exercise_mode={choose_exercise_mode(&state.comparison.check_input.options)}
                is_presented={state.is_presented}
                dispatch={&dispatch} show={&show} {on_theme}
            />
            <main tabindex="-1" data-focus-fallback="">
                { outline::draw_outline(&state, &dispatch) }
                { about(&state, &dispatch, &show) }
                <Workbench comparison={&state.comparison} dispatch={compare} {theme} />
            </main>
            <footer>
                if state.is_presented {
                    <Presenter state={&state} {dispatch} {show} has_keys={popup.is_none()} />
                } else {
                    { "Everything runs in your browser. Your code is sent nowhere." }
                }
            </footer>
            <>{ for dialog }</>
        </div>
    }
}
