//! The dialog in which a teacher makes a lesson, and takes it out as a link or a file.

use std::rc::Rc;

use lockstep_report::{Report, Verdict};
use lockstep_share::lesson_file::format_lesson;
use lockstep_share::link::lesson::{LessonItem, LessonPlan, append_item_index};
use lockstep_share::link::{Link, Mode};
use web_sys::{HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::share::{address_row, qr_picture};
use crate::browser::{Request, RequestKind, navigation, transfer, window};
use crate::components::parts::{
    error_message, list_modes, on_single_click, only_if, use_selection,
};
use crate::model::lesson_library::{LessonEdit, OwnLesson};
use crate::model::open_lesson::{format_file_name, read_plan};
use crate::model::playground::Action;
use crate::model::{CheckInput, Document, Draft, Playground};

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub state: Rc<Playground>,
    pub on_edit: Callback<LessonEdit>,
    /// Closes the dialog too.
    pub dispatch: Callback<Action>,
}

#[component]
pub(super) fn LessonEditor(props: &Props) -> Html {
    let Props { state, on_edit, .. } = props;
    let error = use_state(|| None);
    let on_error = use_callback(error.setter(), |message, error| error.set(Some(message)));
    let selected = state.lessons.get_selected();
    let on_select = only_if(on_edit, |id: String| id.parse().ok().map(LessonEdit::Select));
    let (menu, onchange) =
        use_selection(selected.map_or(0, |lesson| lesson.id).to_string(), on_select);
    let import = {
        let (on_edit, error) = (on_edit.clone(), error.setter());
        move |event: Event| {
            let field = event.target_unchecked_into::<HtmlInputElement>();
            let Some(file) = transfer::files_of(field.files()).pop() else { return };
            field.set_value("");
            let (on_edit, error) = (on_edit.clone(), error.clone());
            yew::platform::spawn_local(async move {
                error.set(
                    read_lesson_file(&file)
                        .await
                        .map(|plan| on_edit.emit(LessonEdit::Add(plan)))
                        .err(),
                );
            });
        }
    };
    let create = || LessonEdit::Add(LessonPlan { title: "My lesson".into(), items: Vec::new() });
    let is_own =
        |fragment| state.lessons.lessons.iter().any(|own| own.fragment.as_ref() == Ok(fragment));
    let foreign = state.lesson.as_ref().filter(|lesson| !is_own(&lesson.fragment));
    let copy = foreign
        .map(|lesson| Rc::clone(&lesson.plan))
        .map(|plan| on_single_click(on_edit, move || LessonEdit::Add((*plan).clone())));
    html! {
        <>
            <div class="row">
                if selected.is_some() {
                    <select ref={menu} aria-label="Your lessons" {onchange}>
                        for lesson in &state.lessons.lessons {
                            <option value={lesson.id.to_string()}>{ &lesson.plan.title }</option>
                        }
                    </select>
                }
                <button onclick={on_single_click(on_edit, create)}>{ "New lesson" }</button>
                if let Some(onclick) = copy {
                    <button {onclick}>{ "Copy the open lesson" }</button>
                }
                <label>{ "Import a file " }<input type="file" accept=".md,.markdown,.txt" onchange={import} /></label>
            </div>
            if let Some(message) = &*error {
                <div role="alert">{ error_message(message) }</div>
            }
            if let Some(lesson) = selected {
                { draw_items(lesson, props) }
                { draw_exports(lesson, props, on_error) }
            } else {
                <p>
                    { "A lesson is a list of pairs, each with a title, notes and a mode. \
                       Present it in a lecture, or give it to a class as one link." }
                </p>
            }
            <p class="aside">{ "To check what a class has handed in, " }<a href="grade.html">{ "grade it" }</a>{ "." }</p>
        </>
    }
}

async fn read_lesson_file(file: &web_sys::File) -> Result<LessonPlan, String> {
    let file = transfer::read(file).await?;
    let fragment = transfer::read_lesson(&file.text).await;
    let plan = fragment
        .and_then(|fragment| read_plan(&fragment).expect("the module writes a lesson's fragment"));
    plan.map_err(|reason| format!("`{}` was not imported: {reason}", file.name))
}

fn draw_items(lesson: &OwnLesson, Props { state, on_edit, dispatch }: &Props) -> Html {
    let rename = on_edit.reform(|event: InputEvent| LessonEdit::Rename(get_field_value(&event)));
    let open_item = Rc::new(state.create_lesson_item());
    let draw_append_button = |label: &str, item: Rc<LessonItem>| {
        let onclick =
            on_single_click(on_edit, move || LessonEdit::AppendItem(Box::new((*item).clone())));
        html! { <button {onclick}>{ label }</button> }
    };
    let draw_draft = |draft: &Draft| {
        let link = Link { mode: draft.mode, ..draft.check_input.normalize().link() };
        let item = LessonItem { title: draft.title.clone(), link, ..LessonItem::default() };
        draw_append_button(&format!("Add “{}”", draft.title), Rc::new(item))
    };
    html! {
        <section>
            <label class="row">{ "Lesson title" }<input type="text" value={lesson.plan.title.clone()} oninput={rename} /></label>
            if !lesson.is_saved {
                <div role="alert">{ error_message("This lesson is not stored. Export it before you leave the page.") }</div>
            }
            <ol>
                for index in 0..lesson.plan.items.len() {
                    <ItemEditor lesson={lesson.clone()} {index} open_item={&open_item} {on_edit} {dispatch} />
                }
            </ol>
            <div class="row choices" role="group" aria-label="Add a pair">
                { draw_append_button("Add the open pair", open_item) }
                <>{ for state.library.list_active().rev().map(draw_draft) }</>
            </div>
        </section>
    }
}

#[derive(PartialEq, Properties)]
struct ItemProps {
    lesson: OwnLesson,
    index: usize,
    /// The pair behind the dialog.
    open_item: Rc<LessonItem>,
    on_edit: Callback<LessonEdit>,
    dispatch: Callback<Action>,
}

#[component]
fn ItemEditor(ItemProps { lesson, index, open_item, on_edit, dispatch }: &ItemProps) -> Html {
    let (index, items) = (*index, &lesson.plan.items);
    let item = &items[index];
    use_expectation(item, on_edit);
    let create_setter = |set: fn(&mut LessonItem, String)| {
        let item = item.clone();
        on_edit.reform(move |text| {
            let mut item = item.clone();
            set(&mut item, text);
            LessonEdit::ReplaceItem(index, Box::new(item))
        })
    };
    let on_title =
        create_setter(|item, text| item.title = text).reform(|event| get_field_value(&event));
    let on_notes = create_setter(|item, text| item.notes = text)
        .reform(|event: InputEvent| event.target_unchecked_into::<HtmlTextAreaElement>().value());
    let on_mode = create_setter(|item, label| {
        let modes = list_modes(&item.link.options);
        item.link.mode =
            modes.iter().find(|mode| mode.1 == label).map_or(Mode::None, |mode| mode.0);
    });
    let modes = list_modes(&item.link.options);
    let mode_label = modes.iter().find(|mode| mode.0 == item.link.mode).map_or("", |mode| mode.1);
    let (menu, onchange) = use_selection(mode_label.into(), on_mode);
    let draw_button = |label: &'static str, onclick: Option<Callback<MouseEvent>>| {
        html! { <button class="quiet" disabled={onclick.is_none()} {onclick}>{ label }</button> }
    };
    let swap_with =
        |other: usize| on_single_click(on_edit, move || LessonEdit::SwapItems(index, other));
    let open = lesson.fragment.as_ref().ok().map(|fragment| {
        let document = Document::Shared(append_item_index(fragment, index).into());
        dispatch.reform(move |_| Action::Open(document.clone()))
    });
    let link = Link { mode: item.link.mode, ..open_item.link.clone() };
    let replacement = LessonItem { link, expect: None, ..item.clone() };
    let replace = (replacement.link != item.link).then(|| {
        let prompt = format!("Replace the code of “{}” with the open pair?", item.title);
        confirm_edit(on_edit, prompt, move || {
            LessonEdit::ReplaceItem(index, Box::new(replacement.clone()))
        })
    });
    let prompt = format!("Remove “{}” and its notes from the lesson?", item.title);
    html! {
        <li>
            <div role="group" aria-label={format!("Pair {}", index + 1)}>
                <div class="row">
                    <input type="text" aria-label="Title" value={item.title.clone()} oninput={on_title} />
                    <select ref={menu} aria-label="Opens as" {onchange}>
                        for (_, label) in modes { <option>{ label }</option> }
                    </select>
                </div>
                <textarea
                    rows="2" aria-label="Notes" value={item.notes.clone()} oninput={on_notes}
                    placeholder="Notes. A quiz hides them until it is answered."
                />
                <div class="tools">
                    { draw_button("Move up", index.checked_sub(1).map(swap_with)) }
                    { draw_button("Move down", (index + 1 < items.len()).then(|| swap_with(index + 1))) }
                    { draw_button("Open", open) }
                    { draw_button("Replace with the open pair", replace) }
                    { draw_button("Remove", Some(confirm_edit(on_edit, prompt, move || LessonEdit::RemoveItem(index)))) }
                </div>
            </div>
        </li>
    }
}

/// Checks a pair that has no `expect` line, so that `lockstep test` can hold the exported file to
/// today's verdict.
#[hook]
fn use_expectation(item: &LessonItem, on_edit: &Callback<LessonEdit>) {
    use_memo(item.expect.is_none().then(|| item.link.clone()), |link| {
        let link = link.clone()?;
        let Link { old, new, options, .. } = link.clone();
        let listener = only_if(on_edit, move |report: Result<Report, String>| {
            let verdict = match report.ok()?.verdict {
                Verdict::Equivalent => "equivalent",
                Verdict::Different => "different",
                Verdict::Unknown | Verdict::Error => return None,
            };
            Some(LessonEdit::RecordExpectation(Box::new(link.clone()), verdict))
        });
        Some(Request::start(&CheckInput { old, new, options }, RequestKind::Check, listener))
    });
}

fn draw_exports(
    lesson: &OwnLesson,
    Props { on_edit, dispatch, .. }: &Props,
    on_error: Callback<String>,
) -> Html {
    let plan = Rc::clone(&lesson.plan);
    let exercises = plan.items.iter().enumerate().filter(|(_, item)| item.link.mode.is_exercise());
    let references: Vec<_> = exercises
        .map(|(index, item)| (format_file_name(index, item), item.link.old.clone()))
        .collect();
    let download_references = (!references.is_empty()).then(|| {
        Callback::from(move |_| {
            transfer::download_zip("references.zip", &references, on_error.clone())
        })
    });
    let has_items = !plan.items.is_empty();
    let fragment = lesson.fragment.clone().ok().filter(|_| has_items);
    let address = fragment.as_ref().map(|fragment| navigation::site() + fragment);
    let present = fragment.map(|fragment| {
        let dispatch = dispatch.clone();
        Callback::from(move |_| {
            dispatch.emit(Action::Open(Document::Shared(Rc::clone(&fragment))));
            dispatch.emit(Action::Present(true));
        })
    });
    let prompt = format!("Delete “{}”? This cannot be undone.", plan.title);
    let export = move |_| transfer::download("lesson.md", &format_lesson(&plan));
    html! {
        <section class="share-link">
            <div>
                <h3>{ "Use it" }</h3>
                if let Some(address) = &address {
                    <p class="aside">{ "The link holds the whole lesson as it is now, notes too. It needs no server." }</p>
                    { address_row(address) }
                }
                if let Err(reason) = &lesson.fragment {
                    <div role="alert">{ error_message(reason) }</div>
                }
                <div class="row">
                    <button disabled={present.is_none()} onclick={present}>{ "Present the lesson" }</button>
                    <button disabled={!has_items} onclick={export}>{ "Export as a file" }</button>
                    <button disabled={download_references.is_none()} onclick={download_references}>{ "Download the references" }</button>
                    <button onclick={confirm_edit(on_edit, prompt, || LessonEdit::Delete)}>{ "Delete the lesson" }</button>
                </div>
            </div>
            if let Some(address) = &address {
                { qr_picture(address) }
            }
        </section>
    }
}

fn confirm_edit(
    on_edit: &Callback<LessonEdit>,
    prompt: String,
    create: impl Fn() -> LessonEdit + 'static,
) -> Callback<MouseEvent> {
    only_if(on_edit, move |_| (window().confirm_with_message(&prompt) == Ok(true)).then(&create))
}

fn get_field_value(event: &InputEvent) -> String {
    event.target_unchecked_into::<HtmlInputElement>().value()
}
