//! The earlier versions of the open draft, each with a way back to it.

use std::rc::Rc;

use yew::prelude::*;

use crate::components::parts::{sentence, side_name};
use crate::model::playground::Action;
use crate::model::revisions::Revision;
use crate::model::{Playground, Side, settings};

/// Longer code is truncated in the preview.
const MAX_PREVIEW_LINE_COUNT: usize = 200;

pub(super) fn revision_list(state: &Playground, dispatch: &Callback<Action>) -> Html {
    let revisions = state.open_draft().map_or(&[][..], |draft| draft.revisions.as_slice());
    let draw_revision = |revision: &Revision| {
        let input = Rc::clone(&revision.check_input);
        let options = settings::unusual(&input.normalize_options()).join(" · ");
        let draw_code = |side| {
            let mut lines = input.text(side).split_inclusive('\n');
            let preview: String = lines.by_ref().take(MAX_PREVIEW_LINE_COUNT).collect();
            html! {
                <pre tabindex="0" role="group" aria-label={format!("{} code", side_name(side))}>
                    { preview }{ lines.next().map(|_| "…") }
                </pre>
            }
        };
        let sides = &[Side::Old, Side::New][state.comparison.hides_old_version().into()..];
        let code: Html = sides.iter().copied().map(draw_code).collect();
        html! {
            <section>
                <div class="row">
                    <h3>{ "Until " }{ revision.describe_age(state.library.get_time_ms()) }</h3>
                    <span class="aside">{ sentence(&options) }</span>
                    <button onclick={dispatch.reform(move |_| Action::Revert(Rc::clone(&input)))}>
                        { "Restore this version" }
                    </button>
                </div>
                <div class="outcomes">{ code }</div>
            </section>
        }
    };
    html! {
        <>
            <p class="aside">{ "Restoring a version adds the current one to this list." }</p>
            { for revisions.iter().rev().map(draw_revision) }
        </>
    }
}
