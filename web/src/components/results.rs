//! All that a report says beyond its headline. A part with nothing to say is left out.

use std::rc::Rc;

use lockstep_report::Report;
use lockstep_share::link::View;
use yew::prelude::*;

use super::parts::{SourcePosition, card, sentence};
use super::questions::questions;
use super::witness::witness_view;
use crate::model::CheckInput;
use crate::views::{Selection, Views};

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub report: Rc<Report>,
    /// What the report is about.
    pub check_input: Rc<CheckInput>,
    pub selection: Selection,
    pub is_checking: bool,
    pub compact: bool,
    /// Leaves out the views, each of which shows the old version's code.
    pub hides_old_version: bool,
    pub on_select: Callback<Selection>,
    /// Like `on_select`, from outside the views.
    pub on_open: Callback<Selection>,
    pub on_jump: Callback<SourcePosition>,
    pub on_highlight: Callback<[Option<u32>; 2]>,
}

#[component]
pub(super) fn Results(props: &Props) -> Html {
    let Props { report, selection, on_open, on_jump, .. } = props;
    let point = selection.point;
    let on_run =
        on_open.reform(move |input| Selection { view: Some(View::Run), step: None, point, input });
    if props.hides_old_version {
        let witness = report.witness.as_ref().map(|witness| witness_view(witness, on_jump, None));
        return witness.map(|view| card("", "An input that shows it", view)).unwrap_or_default();
    }
    let witness = report.witness.as_ref().map(|witness| {
        card("", "An input that shows it", witness_view(witness, on_jump, Some(&on_run)))
    });
    let notes = (!report.notes.is_empty()).then(|| {
        let note = |note: &String| html! { <li>{ sentence(note) }</li> };
        card("notes", "Notes", html! { <ul>{ for report.notes.iter().map(note) }</ul> })
    });
    let assumptions = (!report.assumptions.is_empty()).then(|| {
        let items = report
            .assumptions
            .iter()
            .map(|assumption| html! { <li>{ sentence(&assumption.text) }</li> });
        card("notes", "Assumptions", html! { <ul>{ for items }</ul> })
    });
    html! {
        <>
            <Views
                {report} check_input={&props.check_input} selection={selection.clone()} compact={props.compact}
                is_checking={props.is_checking}
                on_select={&props.on_select} on_highlight={&props.on_highlight}
                on_reveal={on_jump.reform(|(side, line)| SourcePosition { side, line, column: 1 })}
            />
            <div class="cards">
                { witness }
                { assumptions }
                { questions(report, on_jump, &on_run) }
                { notes }
            </div>
        </>
    }
}
