//! The body of the Embed dialog: a snippet in one of three forms, over a preview.

use std::rc::Rc;

use gloo_events::EventListener;
use js_sys::Reflect;
use lockstep_share::link::Link;
use wasm_bindgen::JsCast;
use web_sys::MessageEvent;
use yew::prelude::*;

use super::snippets::Embedding;
use crate::components::copy::CopyButton;
use crate::components::parts::{choices, list_modes};

/// The height of a frame until its preview has reported its own.
const INITIAL_HEIGHT_PX: u32 = 420;

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub link: Rc<Link>,
    /// The page's address, with no fragment.
    pub site: AttrValue,
    /// Whether the link's mode is not the user's to change.
    pub is_assigned: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum SnippetFormat {
    Element,
    Markdown,
    Frame,
}

const SNIPPET_FORMATS: [(SnippetFormat, &str); 3] = [
    (SnippetFormat::Element, "HTML"),
    (SnippetFormat::Markdown, "Markdown"),
    (SnippetFormat::Frame, "Frame"),
];
const LOCKS: [(Option<&str>, &str); 3] =
    [(None, "Both versions"), (Some("old"), "The new one"), (Some("both"), "Neither")];

#[component]
pub(crate) fn EmbedChoices(Props { link, site, is_assigned }: &Props) -> Html {
    let snippet_format = use_state(|| SnippetFormat::Element);
    let mode = use_state(|| link.mode);
    let read_only = use_state(|| None);
    let height = use_preview_height();

    let link = Link { mode: *mode, ..(**link).clone() };
    // In an exercise, readers always edit the new version and only that.
    let is_exercise = link.mode.is_exercise();
    let embedding = Embedding { link: &link, read_only: read_only.filter(|_| !is_exercise), site };
    let (hint, snippet) = match *snippet_format {
        SnippetFormat::Element => (
            "For a page that may have scripts. One script serves any number.",
            Ok(embedding.element()),
        ),
        SnippetFormat::Markdown => (
            "For mdBook, MkDocs, Sphinx and the like. Without the script it reads as a diff.",
            Ok(embedding.markdown()),
        ),
        SnippetFormat::Frame => {
            ("For a host that allows no scripts of your own.", embedding.frame(height))
        }
    };
    html! {
        <>
            <section>
                { choices("Form", &SNIPPET_FORMATS, &snippet_format) }
                if !is_assigned {
                    { choices("Opens as", &list_modes(&link.options), &mode) }
                }
                if !is_exercise {
                    { choices("Readers edit", &LOCKS, &read_only) }
                }
                { match snippet {
                    Ok(snippet) => html! {
                        <>
                            <textarea readonly=true rows="6" aria-label="Snippet" value={snippet.clone()} />
                            <div class="row">
                                <CopyButton
                                    label="Copy snippet" is_primary=true
                                    text={Callback::from(move |()| snippet.clone())}
                                />
                                <span class="aside">{ hint }</span>
                            </div>
                        </>
                    },
                    Err(reason) => html! { <p role="alert">{ reason.to_string() }</p> },
                } }
            </section>
            if let Ok(address) = embedding.frame_address() {
                <section>
                    <h3>{ "Preview" }</h3>
                    // A frame that kept its element would add each new address to the page's history.
                    { for [html! {
                        <iframe
                            key={address.clone()} class="preview" title="Preview"
                            src={address.clone()} height={height.to_string()}
                        />
                    }] }
                </section>
            }
        </>
    }
}

/// The height that the preview last reported, in a `lockstep:height` message.
#[hook]
fn use_preview_height() -> u32 {
    let height = use_state_eq(|| INITIAL_HEIGHT_PX);
    let set = height.setter();
    use_memo((), |()| {
        EventListener::new(&crate::browser::window(), "message", move |event| {
            let data = event.unchecked_ref::<MessageEvent>().data();
            let field = |name: &str| Reflect::get(&data, &name.into()).unwrap_or_default();
            if let (true, Some(height)) =
                (field("type") == "lockstep:height", field("height").as_f64())
            {
                set.set(height as u32);
            }
        })
    });
    *height
}
