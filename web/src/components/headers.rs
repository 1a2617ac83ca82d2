//! The headers of each version: a tab for each, with its path and its text.

use std::rc::Rc;

use lockstep_report::{Header, Options};
use web_sys::{HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::parts::{error_message, sentence, side_name};
use crate::browser::transfer;
use crate::model::headers::{add_files, edit_headers, get_headers, suggest_path};
use crate::model::{CheckInput, Side};

#[derive(Clone, PartialEq, Properties)]
pub(super) struct Props {
    pub check_input: Rc<CheckInput>,
    pub is_locked: bool,
    pub hides_old_version: bool,
    pub on_change: Callback<Options>,
}

#[component]
pub(super) fn HeaderPanel(props: &Props) -> Html {
    let help = "Each version has its own headers, found by the path in its `#include`. \
        You can also drop `.h` files on an editor, or elsewhere on the page for both versions.";
    html! {
        <section class="headers card" aria-label="Headers">
            <div class="outcomes">
                if !props.hides_old_version {
                    <HeaderList side={Side::Old} panel={props.clone()} />
                }
                <HeaderList side={Side::New} panel={props.clone()} />
            </div>
            if !props.is_locked {
                <p class="aside">{ sentence(help) }</p>
            }
        </section>
    }
}

#[derive(PartialEq, Properties)]
struct ListProps {
    side: Side,
    panel: Props,
}

#[component]
fn HeaderList(&ListProps { side, ref panel }: &ListProps) -> Html {
    let Props { check_input, is_locked, on_change, .. } = panel;
    let headers = get_headers(&check_input.options, side);
    let (selected, error) = (use_state(|| 0), use_state(|| None));
    let index = (*selected).min(headers.len().saturating_sub(1));
    let create_editor = |change: fn(&mut Vec<Header>, usize, String)| {
        let input = Rc::clone(check_input);
        on_change.reform(move |text| {
            edit_headers(&input.options, side, |headers| change(headers, index, text))
        })
    };
    let on_path = create_editor(|headers, index, path| headers[index].path = path)
        .reform(|event: InputEvent| event.target_unchecked_into::<HtmlInputElement>().value());
    let on_text = create_editor(|headers, index, text| headers[index].text = text)
        .reform(|event: InputEvent| event.target_unchecked_into::<HtmlTextAreaElement>().value());
    let on_remove =
        create_editor(|headers, index, _| _ = headers.remove(index)).reform(|_| String::new());
    let on_add = {
        let (input, selected, count) = (Rc::clone(check_input), selected.setter(), headers.len());
        let add =
            create_editor(|headers, _, path| headers.push(Header { path, text: String::new() }));
        add.reform(move |_| {
            selected.set(count);
            suggest_path(&input, side)
        })
    };
    let on_copy = headers.get(index).cloned().map(|header| {
        let input = Rc::clone(check_input);
        on_change.reform(move |_| {
            edit_headers(&input.options, side.other(), |headers| {
                headers.retain(|other| other.path != header.path);
                headers.push(header.clone());
            })
        })
    });
    let on_files = {
        let (input, on_change, error) = (Rc::clone(check_input), on_change.clone(), error.setter());
        move |event: Event| {
            let field = event.target_unchecked_into::<HtmlInputElement>();
            let chosen = transfer::files_of(field.files());
            field.set_value("");
            let (mut input, on_change, error) =
                ((*input).clone(), on_change.clone(), error.clone());
            yew::platform::spawn_local(async move {
                let files = transfer::read_files(&chosen).await;
                error.set(files.as_ref().err().cloned());
                add_files(&mut input, side, &files.unwrap_or_default());
                on_change.emit(input.options);
            });
        }
    };
    let draw_tab = |(position, header): (usize, &Header)| {
        let selected = selected.setter();
        html! {
            <button class="quiet" aria-pressed={(position == index).to_string()} onclick={move |_| selected.set(position)}>
                { if header.path.is_empty() { "(no path)" } else { &header.path } }
            </button>
        }
    };
    let title = format!("{} headers", side_name(side));
    html! {
        <div role="group" aria-label={title.clone()}>
            <div class="row"><h4>{ title }</h4><>{ for headers.iter().enumerate().map(draw_tab) }</></div>
            if let Some(header) = headers.get(index) {
                <textarea
                    rows="8" spellcheck="false" autocapitalize="off" aria-label="Text" readonly={*is_locked}
                    value={header.text.clone()} oninput={on_text}
                />
                if !is_locked {
                    <div class="row">
                        <input
                            type="text" spellcheck="false" autocapitalize="off" aria-label="Path"
                            value={header.path.clone()} oninput={on_path}
                        />
                        <button class="quiet" onclick={on_copy}>{ if side == Side::Old { "Copy to new" } else { "Copy to old" } }</button>
                        <button class="quiet" onclick={on_remove}>{ "Remove" }</button>
                    </div>
                }
            }
            if !is_locked {
                <div class="row">
                    <button onclick={on_add}>{ "Add a header" }</button>
                    <input type="file" multiple=true aria-label="Add header files" onchange={on_files} />
                </div>
            }
            if let Some(message) = &*error {
                <div role="alert">{ error_message(message) }</div>
            }
        </div>
    }
}
