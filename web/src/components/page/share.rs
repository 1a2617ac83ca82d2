//! The ways to take work out: a link, its QR code, Markdown and files.

use std::rc::Rc;

use lockstep_share::link::Link;
use lockstep_share::markdown;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::browser::{navigation, transfer};
use crate::components::copy::CopyButton;
use crate::components::parts::{choices, list_modes};
use crate::model::{CheckInput, Playground, qr};

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub state: Rc<Playground>,
}

#[component]
pub(super) fn Share(Props { state }: &Props) -> Html {
    let comparison = &state.comparison;
    let mode = use_state(|| comparison.lesson.mode());
    let is_presented = use_state(|| state.is_presented);
    let link = Link { mode: *mode, is_presented: *is_presented, ..comparison.link() };
    let address = use_address(state, link);

    let toggle = {
        let is_presented = is_presented.clone();
        move |_| is_presented.set(!*is_presented)
    };
    let check_input = Rc::new(comparison.check_input.normalize());
    let report = comparison.visible_report().cloned();
    let as_markdown = {
        let (check_input, report) = (Rc::clone(&check_input), report.clone());
        Callback::from(move |()| match &report {
            Some(report) => {
                markdown::result(&check_input.old, &check_input.new, &check_input.options, report)
            }
            None => markdown::block(&check_input.old, &check_input.new, &check_input.options),
        })
    };
    let save_report = report.map(|report| {
        Callback::from(move |_| {
            let json = serde_json::to_string_pretty(&*report).expect("a report is plain data");
            transfer::download("lockstep-report.json", &(json + "\n"));
        })
    });
    let save = |name: &'static str, text: fn(&CheckInput) -> &String| {
        let check_input = Rc::clone(&check_input);
        html! {
            <button onclick={move |_| transfer::download(name, text(&check_input))}>{ "Download " }{ name }</button>
        }
    };
    html! {
        <>
            <section class="share-link">
                <div>
                    <h3>{ "Link" }</h3>
                    <p class="aside">
                        { "It holds the code, the options, the view and the step. It needs no server." }
                    </p>
                    if !state.is_assigned {
                        { choices("Opens as", &list_modes(&check_input.options), &mode) }
                    }
                    <label>
                        <input type="checkbox" checked={*is_presented} onchange={toggle} />
                        { "In large type, for a projector" }
                    </label>
                    { match &*address {
                        Ok(address) => address_row(address),
                        Err(why) => html! { <p role="alert">{ why }</p> },
                    } }
                </div>
                if let Ok(address) = &*address {
                    { qr_picture(address) }
                }
            </section>
            <section>
                <h3>{ "Result and code" }</h3>
                <div class="row">
                    if !comparison.hides_old_version() {
                        <CopyButton label="Copy as Markdown" text={as_markdown} />
                        <button disabled={save_report.is_none()} onclick={save_report}>
                            { "Download the report" }
                        </button>
                        { save("old.c", |check_input| &check_input.old) }
                    }
                    { save("new.c", |check_input| &check_input.new) }
                </div>
            </section>
        </>
    }
}

pub(super) fn address_row(address: &str) -> Html {
    let select = |event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select();
    let text = address.to_owned();
    html! {
        <div class="row">
            <input type="text" readonly=true aria-label="Link" value={address.to_owned()} onfocus={select} />
            <CopyButton label="Copy link" is_primary=true text={Callback::from(move |()| text.clone())} />
        </div>
    }
}

/// The link for an audience, whose phones have no use for large type.
#[component]
pub(super) fn QrCode(Props { state }: &Props) -> Html {
    let of_pair = use_address(state, state.comparison.link());
    // In a lesson, the audience gets the whole of it at the open pair, unless that has been edited.
    let lesson = state.lesson.as_ref().filter(|_| state.open_draft().is_none());
    let of_lesson = lesson.map(|lesson| navigation::site() + &lesson.format_fragment(lesson.index));
    match &of_lesson
        .filter(|address| qr::picture(address).is_some())
        .map_or_else(|| (*of_pair).clone(), Ok)
    {
        Ok(address) => {
            html! { <>{ qr_picture(address) }{ address_row(address) }</> }
        }
        Err(why) => html! { <p role="alert">{ why }</p> },
    }
}

#[hook]
fn use_address(state: &Playground, link: Link) -> Rc<Result<String, String>> {
    use_memo(link, |link| match state.fragment_for(link) {
        Ok(fragment) => Ok(navigation::site() + &fragment),
        Err(why) => Err(why.to_string()),
    })
}

pub(super) fn qr_picture(address: &str) -> Html {
    let Some(qr::Picture { size, path }) = qr::picture(address) else {
        return html! { <p class="aside">{ "This link is too long for a QR code." }</p> };
    };
    html! {
        <svg class="qr" viewBox={format!("0 0 {size} {size}")} role="img" aria-label="QR code of the link">
            <path d={path} />
        </svg>
    }
}
