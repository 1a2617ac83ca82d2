//! One comparison: the verdict, the two editors, the options and the result. It runs the checks,
//! and needs nothing of the page around it.

use std::rc::Rc;

use lockstep_report::Verdict;
use web_sys::{Element, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::*;

use super::code::Code;
use super::diagnostics::diagnostics;
use super::editor::Jump;
use super::edits::draw_blame;
use super::headers::HeaderPanel;
use super::icons::{DOWN, HEADERS, OPTIONS, SWAP, icon};
use super::omitted_lines::OmittedLines;
use super::options::options_panel;
use super::parts::{SourcePosition, sentence, use_focus_root};
use super::points::legend;
use super::quiz::quiz_panel;
use super::results::Results;
use super::verdict::verdict_bar;
use crate::browser::{Check, Purpose};
use crate::model::comparison::{Action, Details};
use crate::model::omitted_lines::has_omitted_lines;
use crate::model::{CheckInput, Comparison, ReadOnly, Theme, marks, settings};
use crate::views::Selection;

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub comparison: Rc<Comparison>,
    pub dispatch: Callback<Action>,
    /// Leaves out the options, and folds the details away until a view is selected.
    #[prop_or_default]
    pub compact: bool,
    #[prop_or_default]
    pub read_only: ReadOnly,
    #[prop_or_default]
    pub theme: Theme,
    /// More buttons for the bar under the editors.
    #[prop_or_default]
    pub tools: Html,
}

#[component]
pub(crate) fn Workbench(props: &Props) -> Html {
    let &Props { ref comparison, ref dispatch, compact, theme, .. } = props;
    let root = use_focus_root(compact);
    use_exercise_check(comparison, dispatch);
    use_check(comparison, dispatch);
    let jump = use_state(|| None);
    let on_jump = use_callback(jump.setter(), |position: SourcePosition, jump| {
        jump.set(Some(Jump::to(position)))
    });
    let highlight = use_state_eq(|| [None; 2]);
    let on_highlight = use_callback(highlight.setter(), |lines, highlight| highlight.set(lines));
    let on_select = use_callback(dispatch.clone(), |new, to| to.emit(Action::Select(new)));
    let (results, on_open) = use_opening(&on_select);
    let is_unfolded = use_state(|| false);

    let (is_exercise, hides_old_version) =
        (comparison.is_exercise(), comparison.hides_old_version());
    let shows_headers = use_state(|| false);
    let toggle_headers = {
        let shows_headers = shows_headers.clone();
        move |_| shows_headers.set(!*shows_headers)
    };
    let header_files = comparison.check_input.options.headers.get_files();
    let header_count = header_files.old.len().max(header_files.new.len());
    // An embed saves only the versions, and an exercise's headers are part of its question.
    let are_headers_locked = compact || is_exercise;
    let read_only = ReadOnly { old: props.read_only.old || is_exercise, ..props.read_only };
    let details = comparison.get_displayed_details();
    let answer = details.filter(|details| details.report.verdict != Verdict::Error);
    let selection = &comparison.selection;
    // The button unfolds the options, or in the compact form the details.
    let is_open =
        *is_unfolded || compact && (selection.view.is_some() || selection.point.is_some());
    let toggle = {
        let (is_unfolded, on_select) = (is_unfolded.setter(), on_select.clone());
        move |_| {
            is_unfolded.set(!is_open);
            if compact {
                on_select.emit(Selection::default());
            }
        }
    };
    let unfolded = answer.filter(|_| !compact || is_open);
    let stale = details.is_some_and(|details| details.is_stale).then_some("stale");
    let on_insert = (read_only == ReadOnly::default() && stale.is_none()).then(|| {
        let input = Rc::clone(&comparison.check_input);
        dispatch.reform(move |declarations: String| {
            let [old, new] = [&input.old, &input.new].map(|text| format!("{declarations}{text}"));
            Action::Replace(Rc::new(CheckInput { old, new, options: input.options.clone() }))
        })
    });
    html! {
        <div class={classes!("lockstep", "workbench", compact.then_some("compact"))} data-theme={theme.name()} ref={root}>
            if is_exercise {
                <p class="lesson">
                    <strong>{ "Exercise" }</strong>
                    if hides_old_version {
                        <span>{ "Change the code until it behaves as the reference does. The reference is the old version, and is hidden." }</span>
                    } else {
                        <span>{ "Change the new version until it is equivalent to the old one." }</span>
                    }
                </p>
            }
            { verdict_bar(comparison, dispatch) }
            { quiz_panel(comparison, dispatch) }
            if read_only == ReadOnly::default() && has_omitted_lines(&comparison.check_input) {
                <OmittedLines check_input={&comparison.check_input} on_replace={dispatch.reform(Action::Replace)} />
            }
            <Code
                {comparison} {dispatch} {read_only} jump={(*jump).clone()} on_point={&on_open}
                highlight={if unfolded.is_some() { *highlight } else { [None; 2] }}
            />
            if let Some(details) = answer {
                { draw_blame(details, !read_only.new && !is_exercise, dispatch, &on_jump) }
            }
            <div class="toolbar">
                if !compact && answer.is_some_and(|details| !details.report.points.is_empty()) {
                    { legend() }
                }
                <div class="tools">
                    if header_count > 0 || !are_headers_locked {
                        <button class="quiet" aria-expanded={shows_headers.to_string()} onclick={toggle_headers}>
                            { icon(HEADERS) }{ "Headers" }{ (header_count > 0).then(|| format!(" ({header_count})")) }
                        </button>
                    }
                    if compact {
                        <button
                            class="quiet" aria-expanded={is_open.to_string()}
                            disabled={answer.is_none()} onclick={toggle}
                        >
                            { icon(DOWN) }{ "Details" }
                        </button>
                    } else {
                        <span class="aside">
                            { sentence(&settings::unusual(&comparison.check_input.normalize_options()).join(" · ")) }
                        </span>
                        <button class="quiet" aria-expanded={is_open.to_string()} onclick={toggle}>
                            { icon(OPTIONS) }{ "Options" }
                        </button>
                        if read_only == ReadOnly::default() {
                            <button class="quiet" onclick={dispatch.reform(|_| Action::Swap)}>
                                { icon(SWAP) }{ "Swap sides" }
                            </button>
                        }
                    }
                    { props.tools.clone() }
                </div>
            </div>
            if let Some(remark) = answer.and_then(|details| marks::remark(&details.report)) {
                <p class={classes!("aside", "remark", stale)}>{ remark }</p>
            }
            if *shows_headers && (header_count > 0 || !are_headers_locked) {
                <HeaderPanel
                    check_input={&comparison.check_input} is_locked={are_headers_locked} {hides_old_version}
                    on_change={dispatch.reform(Action::SetOptions)}
                />
            }
            if is_open && !compact {
                { options_panel(&comparison.check_input, is_exercise, &dispatch.reform(Action::SetOptions)) }
            }
            <div class={classes!("results", stale)} ref={results}>
                if let Some(Details { report, .. }) = details {
                    { diagnostics(&report.diagnostics, &on_jump, on_insert) }
                }
                if let Some(Details { report, check_input, .. }) = unfolded {
                    <Results
                        {report} {check_input} selection={selection.clone()} {compact} {hides_old_version}
                        is_checking={comparison.is_running()}
                        {on_select} {on_open} {on_jump} {on_highlight}
                    />
                }
            </div>
        </div>
    }
}

/// Keeps exactly the check running that the comparison asks for. It starts before anything is
/// drawn, and not in an effect, so that the worker and the page work at the same time.
#[hook]
fn use_check(comparison: &Comparison, dispatch: &Callback<Action>) {
    use_memo(comparison.is_running().then_some(comparison.run), |&run| {
        run.map(|run| {
            let listener = dispatch.reform(move |event| Action::Receive(run, event));
            Check::start(
                &comparison.check_input,
                Purpose::Display { after_edit: run.after_edit },
                listener,
            )
        })
    });
}

/// Runs the checks that an exercise needs beside the one on display.
#[hook]
fn use_exercise_check(comparison: &Comparison, dispatch: &Callback<Action>) {
    use_memo((comparison.run, comparison.get_pending_exercise_check()), |(_, pending)| {
        let input = Rc::new(pending.clone()?);
        let checked = Rc::clone(&input);
        let listener =
            dispatch.reform(move |event| Action::ReceiveForExercise(Rc::clone(&checked), event));
        Some(Check::start(&input, Purpose::Verdict, listener))
    });
}

/// Selects a view from outside the views, and then brings them on screen. They go in the node.
#[hook]
fn use_opening(on_select: &Callback<Selection>) -> (NodeRef, Callback<Selection>) {
    let results = use_node_ref();
    let opened = use_state(|| None);
    use_effect_with((results.clone(), (*opened).clone()), {
        let opened = opened.setter();
        move |(results, selection)| {
            let find = |results: Element| results.query_selector(".views").ok()?;
            if let Some(views) = selection.as_ref().and_then(|_| results.cast().and_then(find)) {
                let options = ScrollIntoViewOptions::new();
                options.set_block(ScrollLogicalPosition::Nearest);
                views.scroll_into_view_with_scroll_into_view_options(&options);
                opened.set(None);
            }
        }
    });
    let on_open =
        use_callback((on_select.clone(), opened.setter()), |new: Selection, (to, opened)| {
            to.emit(new.clone());
            opened.set(Some(new));
        });
    (results, on_open)
}

impl Reducible for Comparison {
    type Action = Action;

    fn reduce(mut self: Rc<Self>, action: Action) -> Rc<Self> {
        Rc::make_mut(&mut self).apply(action);
        self
    }
}
