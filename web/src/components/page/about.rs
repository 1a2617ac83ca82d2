//! What is open, whether it is saved, and the page's notice.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::Popup;
use crate::components::icons::{CLOSE, NEXT, PREVIOUS, icon_button};
use crate::components::parts::{on_single_click, sentence, sign};
use crate::model::messages::StatusStyle;
use crate::model::open_lesson::OpenLesson;
use crate::model::playground::{Action, Notice};
use crate::model::{CheckInput, Document, Draft, Playground, comparison, settings};

const SAVED: &str =
    "Your draft is saved in this browser. It stays under Examples when you open something else.";
const OPEN_ELSEWHERE: &str = "This draft is open in another tab. Your first edit here starts a copy, and leaves it as it is.";
pub(super) const QUIZ_TITLE: &str = "Same or different?";
const QUIZ_PROSE: &str = "Read both versions, and make up your mind.";

pub(super) fn about(
    state: &Playground,
    dispatch: &Callback<Action>,
    show: &Callback<Popup>,
) -> Html {
    // An example's title, group and prose would give a quiz's answer away.
    let is_hidden = state.comparison.is_hidden();
    let example = state.example_on_show();
    let item = state.lesson.as_ref().map(OpenLesson::get_item);
    let notes = item.map(|item| &item.notes).or(example.map(|example| &example.prose));
    let lesson = notes.map(|notes| sentence(if is_hidden { QUIZ_PROSE } else { notes }));
    let [previous_label, next_label] = match item {
        Some(_) => ["Previous pair", "Next pair"],
        None => ["Previous example", "Next example"],
    };
    let navigate = |drawing, label, offset| {
        let open = |to: Document| dispatch.reform(move |_| Action::Open(to.clone()));
        notes.map(|_| icon_button(drawing, label, state.neighbour(offset).map(open)))
    };
    let (title, prose, actions) = if let Some(draft) = state.open_draft() {
        let title = state.get_visible_title().map_or(QUIZ_TITLE.into(), |title| {
            html! { <Title key={draft.id.0} title={title.to_owned()} on_rename={dispatch.reform(Action::Rename)} /> }
        });
        (title, draft_status(state, draft, lesson, dispatch), draft_actions(draft, dispatch, show))
    } else if let Some(lesson) = lesson {
        let group = html! {
            if let Some(example) = example.filter(|_| !is_hidden) { <span class="aside">{ &example.group }</span> }
        };
        (state.get_visible_title().unwrap_or(QUIZ_TITLE).into(), lesson, group)
    } else if state.open == Document::Blank {
        let prose = "Paste the two versions of your C code or a diff, or drop two files here. \
                     The answer follows as you type.";
        (html! { "New pair" }, html! { { prose } }, Html::default())
    } else if is_hidden {
        (html! { { QUIZ_TITLE } }, html! { { QUIZ_PROSE } }, Html::default())
    } else {
        let prose = "This pair came in a link. Your first edit makes it a draft of your own.";
        (html! { "Shared pair" }, html! { { prose } }, Html::default())
    };
    html! {
        <>
            if let Some(current) = &state.notice {
                { notice(state, current, dispatch) }
            }
            <div class="about">
                <h2>{ title }</h2>
                <div class="tools">
                    { actions }
                    { navigate(PREVIOUS, previous_label, -1) }
                    { navigate(NEXT, next_label, 1) }
                </div>
                <p>{ prose }</p>
            </div>
        </>
    }
}

fn draft_status(
    state: &Playground,
    draft: &Draft,
    lesson: Option<Html>,
    dispatch: &Callback<Action>,
) -> Html {
    let id = draft.id;
    if !state.library.is_saved(id) {
        html! {
            <strong class="status-error" role="alert">
                { "This draft is not stored: the browser’s storage is blocked, full or was cleared. Use Share to keep a link before you leave the page. " }
                <button class="link" onclick={dispatch.reform(|_| Action::RetryWrites)}>{ "Store it again" }</button>
            </strong>
        }
    } else if draft.is_trashed {
        html! {
            <strong>
                { "This draft is in the trash. " }
                <button class="link" onclick={dispatch.reform(move |_| Action::Restore(id))}>{ "Restore it" }</button>
            </strong>
        }
    } else if state.is_open_elsewhere() {
        OPEN_ELSEWHERE.into()
    } else {
        lesson.unwrap_or_else(|| SAVED.into())
    }
}

fn draft_actions(draft: &Draft, dispatch: &Callback<Action>, show: &Callback<Popup>) -> Html {
    let starter = draft.starter.as_deref().filter(|starter| *starter != draft.check_input.new);
    let on_restart = starter.map(|starter| {
        let input =
            std::rc::Rc::new(CheckInput { new: starter.into(), ..(*draft.check_input).clone() });
        on_single_click(dispatch, move || Action::Revert(input.clone()))
    });
    html! {
        <>
            if let Some(onclick) = on_restart {
                <button class="quiet" {onclick}>{ "Start again" }</button>
            }
            <button
                class="quiet" aria-haspopup="dialog" disabled={draft.revisions.as_slice().is_empty()}
                onclick={show.reform(|_| Popup::Revisions)}
            >
                { "Earlier versions" }
            </button>
            <button class="quiet" disabled={draft.is_trashed} onclick={on_single_click(dispatch, || Action::Delete)}>
                { "Delete draft" }
            </button>
        </>
    }
}

fn notice(state: &Playground, notice: &Notice, dispatch: &Callback<Action>) -> Html {
    let body = match notice {
        Notice::Error(text) => html! { <>{ sign(StatusStyle::Error) }<p>{ sentence(text) }</p></> },
        Notice::Remark(text) => html! { <p>{ sentence(text) }</p> },
        &Notice::Deleted(id) => {
            let title =
                state.library.get(id).filter(|_| !state.is_quiz_on).map(|draft| &draft.title);
            let subject = title.map_or("The draft".into(), |title| format!("“{title}”"));
            html! {
                <p>
                    { subject }{ " is in the trash, under Examples. " }
                    <button class="link" onclick={on_single_click(dispatch, move || Action::Restore(id))}>{ "Undo" }</button>
                </p>
            }
        }
        Notice::OptionsReset(previous) => {
            let reset =
                settings::describe_reset_options(previous, &state.comparison.check_input.options);
            let previous = (**previous).clone();
            let onclick = dispatch
                .reform(move |_| Action::Compare(comparison::Action::SetOptions(previous.clone())));
            html! {
                <p>
                    { sentence(&format!("These options came with the code that you replaced, and are now off: {}. ", reset.join(" · "))) }
                    <button class="link" {onclick}>{ "Keep them" }</button>
                </p>
            }
        }
    };
    html! {
        <div class="notice" role="alert">
            { body }
            { icon_button(CLOSE, "Dismiss", Some(on_single_click(dispatch, || Action::Notify(None)))) }
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct TitleProps {
    title: String,
    on_rename: Callback<String>,
}

/// A draft's title, which can be typed over. It may be empty while that goes on.
#[component]
fn Title(TitleProps { title, on_rename }: &TitleProps) -> Html {
    let typed = use_state(|| None);
    let (on_type, on_leave) = (typed.setter(), typed.setter());
    let oninput = on_rename.reform(move |event: InputEvent| {
        let text = event.target_unchecked_into::<HtmlInputElement>().value();
        on_type.set(Some(text.clone()));
        text
    });
    let value = (*typed).clone().unwrap_or_else(|| title.clone());
    html! {
        <input type="text" aria-label="Title" {value} {oninput} onblur={move |_| on_leave.set(None)} />
    }
}
