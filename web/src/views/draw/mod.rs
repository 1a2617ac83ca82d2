//! The components of the views. They use no ids and no `style` attribute, so that they work in a
//! shadow root and under a strict content security policy.

mod alignment;
mod calls;
mod fixpoint;
mod hooks;
mod input_form;
mod input_picture;
mod inputs;
mod listing;
mod memory;
mod parts;
mod paths;
mod plot;
mod point;
mod proof;
mod run;
mod stepper;
mod sub_states;
mod value_box;
mod variables;

use std::rc::Rc;

use lockstep_report::Report;
use lockstep_share::link::View;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::{Selection, offer};
use crate::model::{CheckInput, Side};

#[derive(Clone, PartialEq, Properties)]
pub(crate) struct Props {
    pub report: Rc<Report>,
    /// The text and the options that the report is about.
    pub check_input: Rc<CheckInput>,
    pub selection: Selection,
    /// Hears each change, and also the last step if the selection's lies past it.
    pub on_select: Callback<Selection>,
    /// Hears of a click on a line's number.
    pub on_reveal: Callback<(Side, u32)>,
    /// Hears the old and the new line that the open view is at.
    #[prop_or_default]
    pub on_highlight: Callback<[Option<u32>; 2]>,
    /// Whether a check is under way. A request makes the worker start a long one again.
    pub is_checking: bool,
    #[prop_or_default]
    pub compact: bool,
}

/// A tab for each view that has something to say, and the view that is open.
#[component]
pub(crate) fn Views(props: &Props) -> Html {
    let tabs = use_node_ref();
    let offered = offer::offered(&props.report, props.check_input.options.ints);
    let Some(displayed) = offer::choose_view(&offered, props.selection.view, &props.report) else {
        return Html::default();
    };
    let open =
        props.select(|selection, view| (selection.view, selection.step) = (Some(view), None));
    let onkeydown = {
        let (tabs, offered, open) = (tabs.clone(), offered.clone(), open.clone());
        move |event: KeyboardEvent| {
            let (count, at) =
                (offered.len(), offered.iter().take_while(|&&view| view != displayed).count());
            let next = match &*event.key() {
                "ArrowLeft" => (at + count - 1) % count,
                "ArrowRight" => (at + 1) % count,
                "Home" => 0,
                "End" => count - 1,
                _ => return,
            };
            parts::consume(&event);
            let tab = tabs.get().and_then(|tabs| tabs.child_nodes().item(next as u32));
            tab.and_then(|tab| tab.unchecked_into::<HtmlElement>().focus().ok());
            open.emit(offered[next]);
        }
    };
    // A step that was meant for a view which is not offered means nothing to this one.
    let mut inner = props.clone();
    inner
        .selection
        .step
        .take_if(|_| props.selection.view.is_some_and(|requested| requested != displayed));
    inner.selection.view = Some(displayed);
    html! {
        <section class={classes!("views", props.compact.then_some("compact"))} aria-label="Views">
            <div class="view-tabs" role="tablist" aria-label="Views" ref={tabs} {onkeydown}>
                for view in offered {
                    <button
                        key={offer::title(view)}
                        role="tab"
                        aria-selected={(view == displayed).to_string()}
                        tabindex={if view == displayed { "0" } else { "-1" }}
                        onclick={open.reform(move |_| view)}
                    >
                        { offer::title(view) }
                    </button>
                }
            </div>
            <div class="view" role="tabpanel" aria-label={offer::title(displayed)} tabindex="-1" data-focus-fallback="">
                { match displayed {
                    View::Inputs => html! { <inputs::InputsView ..inner /> },
                    View::Run => html! { <run::RunView ..inner /> },
                    View::Point => html! { <point::PointView ..inner /> },
                    View::Alignment => html! { <alignment::AlignmentView ..inner /> },
                    View::Calls => html! { <calls::CallsView ..inner /> },
                    View::Proof => html! { <proof::ProofView ..inner /> },
                } }
            </div>
        </section>
    }
}

impl Props {
    /// A callback that changes part of the selection.
    fn select<T: 'static>(&self, change: fn(&mut Selection, T)) -> Callback<T> {
        let present = self.selection.clone();
        self.on_select.reform(move |value| {
            let mut selection = present.clone();
            change(&mut selection, value);
            selection
        })
    }

    fn on_step(&self) -> Callback<u32> {
        self.select(|selection, step| selection.step = Some(step))
    }

    /// The work, about the function that decided the verdict.
    fn get_entry_input(&self) -> Rc<CheckInput> {
        offer::with_entry(&self.check_input, &self.report, &self.report.entry)
    }
}
