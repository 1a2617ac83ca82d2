//! Both versions side by side, with the points between them.
//!
//! Invariant: every line of code is `1lh` high and none wraps, and both editors scroll as one. So a
//! mark or a link is placed by its line number alone.

use std::rc::Rc;

use gloo_events::EventListener;
use lockstep_report::Diagnostic;
use lockstep_share::link::{LinePair, View};
use web_sys::Element;
use yew::prelude::*;

use super::editor::{Editor, Jump};
use super::edits::draw_edit_bands;
use super::icons::{LOCK, icon};
use super::parts::side_name;
use super::points::{Hover, Links, Rail, tip};
use crate::browser;
use crate::model::comparison::Action;
use crate::model::marks::Window;
use crate::model::{Comparison, ReadOnly, Side, marks};
use crate::views::Selection;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub comparison: Rc<Comparison>,
    pub dispatch: Callback<Action>,
    pub read_only: ReadOnly,
    pub jump: Option<Jump>,
    /// The old and the new line that the open view is about.
    pub highlight: [Option<u32>; 2],
    pub on_point: Callback<Selection>,
}

#[component]
pub(super) fn Code(props: &Props) -> Html {
    let Props { comparison, dispatch, read_only, jump, highlight, on_point } = props;
    let frame = use_node_ref();
    let hover = use_state_eq(|| None::<Hover>);
    let on_hover = use_callback(hover.setter(), |next, hover| hover.set(next));
    let selection = &comparison.selection;
    let on_choose = use_callback((selection.clone(), on_point.clone()), |line_pair, (old, to)| {
        to.emit(Selection {
            view: Some(View::Point),
            point: Some(line_pair),
            step: None,
            ..old.clone()
        });
    });
    // Until a step or a point is chosen, the code stays at its first change.
    let is_chosen = selection.step.is_some() || selection.point.is_some();
    use_effect_with((frame.clone(), *highlight, is_chosen), |(frame, _, is_chosen)| {
        frame.cast().as_ref().filter(|_| *is_chosen).map(scroll_to_lit_lines);
    });

    let windows = use_state_eq(|| [Window::default(); 2]);
    let onscroll = use_callback((frame.clone(), windows.setter()), |_: Event, (frame, windows)| {
        frame
            .cast()
            .as_ref()
            .and_then(scrolled_windows)
            .into_iter()
            .for_each(|scrolled| windows.set(scrolled));
    });
    use_memo(onscroll.clone(), |onscroll| {
        let onscroll = onscroll.clone();
        EventListener::new(&browser::window(), "resize", move |event| onscroll.emit(event.clone()))
    });
    let columns = use_memo(Rc::clone(&comparison.check_input), |check_input| {
        check_input
            .old
            .lines()
            .chain(check_input.new.lines())
            .map(|line| line.chars().count())
            .max()
            .unwrap_or(0)
    });

    let details = comparison.get_displayed_details();
    let is_stale = details.is_some_and(|details| details.is_stale);
    let report = details.map(|details| &details.report).filter(|report| !report.points.is_empty());
    // A mark that is removed under the pointer sends no event.
    let hover = hover.as_ref().filter(|hover| hover.element.is_connected());
    let pointed = hover.zip(report).filter(|_| !is_stale).and_then(|(hover, report)| {
        let marks = marks::marks(&report.points, hover.side);
        Some((hover, marks.into_iter().find(|mark| mark.line() == hover.line)?.point))
    });
    let lit = pointed.map_or(*highlight, |(_, point)| marks::lines(point));
    let selected: Option<LinePair> =
        selection.point.filter(|_| selection.view == Some(View::Point));
    let stale = is_stale.then_some("stale");

    let is_single = comparison.hides_old_version();
    let pane = |side: Side, class, is_locked, window, lit: Option<u32>| {
        html! {
            <div class={classes!("pane", class)} onscroll={&onscroll}>
                <h3>
                    { side_name(side) }{ " version" }
                    if is_locked {
                        <span class="aside">{ icon(LOCK) }{ "locked" }</span>
                    }
                </h3>
                <div class="sheet">
                    <Editor
                        {side} {is_locked} compared_side={if is_single { side } else { side.other() }}
                        check_input={Rc::clone(&comparison.check_input)}
                        edition={comparison.edition}
                        buffer={comparison.buffers[side as usize]}
                        diagnostics={diagnostics(comparison, side)}
                        jump={jump.clone()}
                        on_edit={dispatch.reform(move |text| Action::Type(side, text))}
                    />
                    <div class={classes!("rail", stale)}>
                        if let Some(report) = report {
                            <Rail
                                {side} {report} {window} {selected}
                                on_hover={&on_hover} on_choose={&on_choose}
                            />
                        }
                    </div>
                    if let Some(details) = details.filter(|_| !is_stale) {
                        { draw_edit_bands(&details.report, side, window) }
                    }
                    if let Some(line) = lit.filter(|_| !is_stale) {
                        <div class="lit-line" ~style={format!("--line: {line}")} />
                    }
                </div>
            </div>
        }
    };
    html! {
        <div class="code" ref={&frame}>
            <div class={classes!("editors", is_single.then_some("single"))} ~style={format!("--columns: {columns}")} onscroll={&onscroll}>
                if !is_single {
                    { pane(Side::Old, "old", read_only.old, windows[0], lit[0]) }
                    <div class="links">
                        <div class={classes!(stale)}>
                            if let Some(report) = report {
                                <Links {report} window={windows[0]} {lit} />
                            }
                        </div>
                    </div>
                }
                { pane(Side::New, "new", read_only.new, windows[1], lit[1]) }
            </div>
            if let Some(((hover, point), frame)) = pointed.zip(frame.cast::<Element>()) {
                { tip(point, hover, &frame) }
            }
        </div>
    }
}

fn diagnostics(comparison: &Comparison, side: Side) -> Option<Vec<Diagnostic>> {
    if comparison.stale {
        return None;
    }
    let all = comparison.get_displayed_report().into_iter().flat_map(|report| &report.diagnostics);
    Some(
        all.filter(|diagnostic| {
            Side::from_source(diagnostic.file) == Some(side) && diagnostic.has_place()
        })
        .cloned()
        .collect(),
    )
}

/// Each pane scrolls if the versions are stacked, and otherwise both do as one.
fn scrolled_windows(frame: &Element) -> Option<[Window; 2]> {
    let find = |selector| frame.query_selector(selector).ok()?;
    let (both, line) = (find(".editors")?, find(".cm-line")?.get_bounding_client_rect().height());
    let window = |pane: Element| {
        Window::after((f64::from(both.scroll_top() + pane.scroll_top()) / line) as u32)
    };
    Some([find(".old")?, find(".new")?].map(window))
}

/// Scrolls the code and never the page, where the user may be pressing a button again and again.
/// Whoever is typing keeps their place.
fn scroll_to_lit_lines(frame: &Element) {
    if let Ok(Some(_)) = frame.query_selector(".editor:focus-within") {
        return;
    }
    for pane in [".old", ".new"] {
        let Ok(Some(line)) = frame.query_selector(&format!("{pane} .lit-line")) else { continue };
        // The pane scrolls if the versions are stacked, and otherwise both do.
        for scroller in
            [pane, ".editors"].into_iter().filter_map(|selector| line.closest(selector).ok()?)
        {
            let (line, port) =
                (line.get_bounding_client_rect(), scroller.get_bounding_client_rect());
            let margin = 3.0 * line.height();
            if line.top() < port.top() + margin || line.bottom() > port.bottom() {
                scroller.scroll_by_with_x_and_y(0.0, line.top() - port.top() - port.height() / 2.0);
            }
        }
    }
}
