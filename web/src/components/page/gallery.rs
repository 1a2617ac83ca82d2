//! The drafts and the examples, grouped and searchable.

use std::rc::Rc;

use lockstep_share::link::lesson::format_gallery_fragment;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::browser::window;
use crate::components::parts::{on_single_click, only_if, sentence};
use crate::model::gallery::matches_query;
use crate::model::messages::count;
use crate::model::open_lesson::GALLERY_LESSONS;
use crate::model::playground::Action;
use crate::model::{Document, Draft, DraftId, Playground};

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub state: Rc<Playground>,
    pub dispatch: Callback<Action>,
    pub on_purge: Callback<DraftId>,
}

struct Entry<'a> {
    group: &'a str,
    document: Document,
    title: &'a str,
    summary: Html,
}

#[component]
pub(super) fn Gallery(Props { state, dispatch, on_purge }: &Props) -> Html {
    let query = use_state(String::new);
    let entries = entries(state, &query);
    let oninput = {
        let query = query.setter();
        move |event: InputEvent| {
            query.set(event.target_unchecked_into::<HtmlInputElement>().value())
        }
    };
    let first = entries.first().map(|entry| entry.document.clone());
    let open_first = only_if(dispatch, move |event: SubmitEvent| {
        event.prevent_default();
        first.clone().map(Action::Open)
    });
    let draw = |Entry { document, title, summary, .. }: &Entry<'_>| {
        // The title of what is open would give a quiz's answer away.
        let is_open = (*document == state.open && !state.comparison.is_hidden()).then_some("true");
        let document = document.clone();
        html! {
            <li>
                <button aria-current={is_open} onclick={dispatch.reform(move |_| Action::Open(document.clone()))}>
                    <strong>{ *title }</strong>
                    <span>{ summary.clone() }</span>
                </button>
            </li>
        }
    };
    html! {
        <>
            <form role="search" onsubmit={open_first}>
                <input
                    type="search" autofocus=true aria-label="Search" spellcheck="false" {oninput}
                    placeholder="Search by topic or by code: off-by-one, linked list, while…"
                />
                <span class="aside" aria-live="polite">{ format!("{} found", entries.len()) }</span>
            </form>
            { trash_list(state, dispatch, on_purge) }
            for group in entries.chunk_by(|one, other| one.group == other.group) {
                <section>
                    <h3>{ group[0].group }</h3>
                    <ul>{ for group.iter().map(draw) }</ul>
                </section>
            }
            if entries.is_empty() {
                <p>{ "Nothing has all of those words. Try fewer." }</p>
            }
        </>
    }
}

/// The drafts, newest first, then the examples, then the lessons.
fn entries<'a>(state: &'a Playground, query: &str) -> Vec<Entry<'a>> {
    let drafts = state.library.list_active().rev();
    let drafts = drafts.filter(|draft| {
        matches_query(query, &[&draft.title, &draft.check_input.old, &draft.check_input.new])
    });
    let drafts = drafts.map(|draft| Entry {
        group: "Your drafts",
        document: Document::Draft(draft.id),
        title: &draft.title,
        summary: preview_draft(draft),
    });
    // The quiz goes on with the next example, even when the current answer is revealed.
    let is_quiz = state.is_quiz_on;
    let examples =
        state.gallery.iter().filter(|example| example.matches(query, is_quiz)).map(|example| {
            Entry {
                group: &example.group,
                document: Document::Example(example.name.clone()),
                title: &example.title,
                summary: sentence(
                    example.prose.lines().next().filter(|_| !is_quiz).unwrap_or_default(),
                ),
            }
        });
    drafts.chain(examples).chain(list_lessons(state, query)).collect()
}

/// The user's lessons, and then the gallery's.
fn list_lessons<'a>(state: &'a Playground, query: &str) -> Vec<Entry<'a>> {
    let own = state.lessons.lessons.iter().rev().filter_map(|lesson| {
        Some((&*lesson.plan.title, lesson.fragment.clone().ok()?, lesson.plan.items.len() as u32))
    });
    let gallery = GALLERY_LESSONS.iter().map(|lesson| {
        (lesson.title, format_gallery_fragment(lesson.name).into(), lesson.item_count)
    });
    let lessons = own.chain(gallery).filter(|(title, _, item_count)| {
        *item_count > 0 && matches_query(query, &[&format!("lesson {title}")])
    });
    let to_entry = |(title, fragment, item_count)| Entry {
        group: "Lessons",
        document: Document::Shared(fragment),
        title,
        summary: count(item_count, "pair").into(),
    };
    lessons.map(to_entry).collect()
}

fn preview_draft(draft: &Draft) -> Html {
    let start = draft.check_input.new.lines().find(|line| line.contains('(')).unwrap_or_default();
    html! { <code>{ start.chars().take(80).collect::<String>() }</code> }
}

fn trash_list(
    state: &Playground,
    dispatch: &Callback<Action>,
    on_purge: &Callback<DraftId>,
) -> Html {
    let draw_draft = |draft: &Draft| {
        let id = draft.id;
        let prompt =
            format!("Delete “{}” and its earlier versions? This cannot be undone.", draft.title);
        let on_purge = only_if(on_purge, move |()| {
            (window().confirm_with_message(&prompt) == Ok(true)).then_some(id)
        });
        html! {
            <div class="row" key={id.0} role="group" aria-label={draft.title.clone()}>
                <p><strong>{ &draft.title }</strong>{ " " }{ preview_draft(draft) }</p>
                <button onclick={on_single_click(dispatch, move || Action::Restore(id))}>{ "Restore" }</button>
                <button onclick={on_single_click(&on_purge, || ())}>{ "Delete permanently" }</button>
            </div>
        }
    };
    let rows: Vec<_> = state.library.list_trashed().rev().map(draw_draft).collect();
    html! {
        if !rows.is_empty() {
            <details class="trash">
                <summary>{ format!("Trash ({})", rows.len()) }</summary>
                <div>{ for rows }</div>
            </details>
        }
    }
}
