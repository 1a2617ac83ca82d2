//! The edits: a band over each in the code, and the list of causes below it.

use std::rc::Rc;

use lockstep_report::{Edit, EditStatus, Report};
use yew::prelude::*;

use super::parts::{SourcePosition, badge, link_to, sentence};
use crate::model::Side;
use crate::model::comparison::{Action, Details};
use crate::model::marks::Window;
use crate::model::messages::StatusStyle;
use crate::views::blame::{
    describe_lines, get_lines, list_edits, summarize_other_edits, undo_edit,
};

/// The causes that are listed. The code has a band over every one.
const MAX_LISTED_CAUSE_COUNT: usize = 5;

/// The bands over one version's edits. The list says the same to a screen reader.
pub(super) fn draw_edit_bands(report: &Report, side: Side, window: Window) -> Html {
    let draw = |edit: &Edit| {
        let (line, line_count) = get_lines(edit, side);
        let (class, label) = match edit.status {
            EditStatus::Cause => ("cause", "cause"),
            EditStatus::Harmless => ("harmless", "harmless"),
            EditStatus::Unknown => ("undecided", "not decided"),
        };
        let has_label = line_count > 0 && (side == Side::New || edit.new_line_count == 0);
        window.meets([line, line + line_count]).then(|| {
            html! {
                <div
                    class={classes!("edit", class)} aria-hidden="true"
                    data-label={has_label.then_some(label)}
                    ~style={format!("--line: {line}; --line-count: {line_count}")}
                />
            }
        })
    };
    list_edits(report).filter_map(draw).collect()
}

/// The causes, each with a button that undoes it if `can_undo`, and what is known of the other edits.
pub(super) fn draw_blame(
    details: &Details,
    can_undo: bool,
    dispatch: &Callback<Action>,
    on_jump: &Callback<SourcePosition>,
) -> Html {
    let report = &details.report;
    let causes: Vec<_> =
        list_edits(report).filter(|edit| edit.status == EditStatus::Cause).collect();
    if causes.is_empty() && list_edits(report).all(|edit| edit.status == EditStatus::Unknown) {
        return Html::default();
    }
    let draw_cause = |&edit: &&Edit| {
        let side = if edit.new_line_count == 0 { Side::Old } else { Side::New };
        let position = SourcePosition { side, line: get_lines(edit, side).0, column: 1 };
        let (input, undone) = (Rc::clone(&details.check_input), edit.clone());
        let onclick = dispatch
            .filter_reform(move |_| Some(Action::Replace(Rc::new(undo_edit(&input, &undone)?))));
        html! {
            <p>
                { badge(StatusStyle::Differs, "Cause") }
                { link_to(position, &describe_lines(edit), on_jump) }
                if can_undo {
                    // Stale line numbers would undo other text than the user sees.
                    <button disabled={details.is_stale} onclick={move |event: MouseEvent| _ = onclick.emit(event)}>
                        { "Undo this edit" }
                    </button>
                }
                for condition in edit.describe_conditions() {
                    <span class="aside">{ sentence(&condition) }</span>
                }
            </p>
        }
    };
    html! {
        <section class={classes!("blame", details.is_stale.then_some("stale"))} aria-label="Edits">
            { for causes.iter().take(MAX_LISTED_CAUSE_COUNT).map(draw_cause) }
            <p class="aside">
                if causes.len() > MAX_LISTED_CAUSE_COUNT {
                    <span>{ format!("The code marks all {} causes.", causes.len()) }</span>
                }
                if let Some(repair) = &report.repair {
                    <span>{ sentence(&repair.sentence) }</span>
                }
                <span>{ summarize_other_edits(report) }</span>
            </p>
        </section>
    }
}
