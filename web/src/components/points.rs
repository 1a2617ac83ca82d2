//! The marks beside the code, the links between counterparts, and what a mark says when pointed at.

use std::cell::Cell;
use std::rc::Rc;

use lockstep_report::{Point, Report};
use lockstep_share::link::LinePair;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::parts::{badge, only_if, sentence, side_name, sign};
use crate::model::Side;
use crate::model::marks::{self, Mark, PointStatus, Window};

/// The mark that has the pointer or the focus.
#[derive(Clone, PartialEq)]
pub(super) struct Hover {
    pub side: Side,
    pub line: u32,
    pub element: Element,
}

#[derive(PartialEq, Properties)]
pub(super) struct RailProps {
    pub side: Side,
    pub report: Rc<Report>,
    pub window: Window,
    pub selected: Option<LinePair>,
    pub on_hover: Callback<Option<Hover>>,
    pub on_choose: Callback<LinePair>,
}

/// One version's marks. They are one stop for Tab, and the arrow keys move among them.
#[component]
pub(super) fn Rail(props: &RailProps) -> Html {
    let RailProps { side, report, window, selected, on_hover, on_choose } = props;
    let side = *side;
    let rail = use_node_ref();
    let cursor = use_cursor(&rail);
    let marks = marks::marks(&report.points, side);
    let stop = marks.iter().position(|mark| mark.line() == cursor.line.get()).unwrap_or(0);
    let is_drawn =
        |&(index, mark): &(usize, &Mark<'_>)| index == stop || window.meets([mark.line(); 2]);
    let draw = |(index, mark): (usize, &Mark<'_>)| {
        let (line, line_pair) = (mark.line(), mark.line_pair());
        let (style, label) = mark.status().get_style_and_label();
        let facts = marks::facts(mark.point).into_iter().map(|(_, fact)| fact.replace('`', ""));
        let facts = facts.collect::<Vec<_>>().join(" ");
        let enter = on_hover.reform(move |element| Some(Hover { side, line, element }));
        let cursor = Rc::clone(&cursor);
        let onfocus = enter.reform(move |event: FocusEvent| {
            cursor.stop_at(line);
            event.target_unchecked_into()
        });
        html! {
            <button
                key={line} class={classes!("mark", get_strength_class(mark.status()))} data-line={line.to_string()} ~style={format!("--line: {line}")}
                tabindex={if index == stop { "0" } else { "-1" }}
                aria-label={format!("{} line {line}: {label}. {facts}", side_name(side))}
                aria-current={(*selected == Some(line_pair)).then_some("true")}
                onclick={on_choose.reform(move |_| line_pair)}
                onmouseover={enter.reform(|event: MouseEvent| event.target_unchecked_into())}
                onmouseout={on_hover.reform(|_| None)}
                {onfocus}
                onblur={on_hover.reform(|_| None)}
            >
                { sign(style) }
            </button>
        }
    };
    let (lines, moved): (Vec<_>, _) = (marks.iter().map(Mark::line).collect(), Rc::clone(&cursor));
    let onkeydown = only_if(on_hover, move |event: KeyboardEvent| {
        let at = lines.iter().position(|&line| line == moved.line.get())?;
        let next = match event.key().as_str() {
            "ArrowDown" => lines.get(at + 1),
            "ArrowUp" => lines[..at].last(),
            "Home" => lines.first(),
            "End" => lines.last(),
            "Escape" => return Some(None),
            _ => return None,
        };
        event.prevent_default();
        moved.move_to(*next?);
        None
    });
    html! {
        <div
            class="marks" role="toolbar" aria-orientation="vertical" {onkeydown} ref={rail}
            aria-label={format!("Points in the {} code", side_name(side).to_ascii_lowercase())}
        >
            { for marks.iter().enumerate().filter(is_drawn).map(draw) }
        </div>
    }
}

/// The mark that takes the focus. Keys can move it faster than the marks are drawn.
struct Cursor {
    rail: NodeRef,
    line: Cell<u32>,
    /// Whether its mark has yet to be drawn, and then focused.
    is_waiting: Cell<bool>,
    redraw: UseForceUpdateHandle,
}

#[hook]
fn use_cursor(rail: &NodeRef) -> Rc<Cursor> {
    let (rail, redraw) = (rail.clone(), use_force_update());
    let cursor = use_memo((), |()| Cursor {
        rail,
        line: Cell::new(0),
        is_waiting: Cell::new(false),
        redraw,
    });
    let drawn = Rc::clone(&cursor);
    use_effect(move || {
        if drawn.is_waiting.take() {
            drawn.focus();
        }
    });
    cursor
}

impl Cursor {
    fn stop_at(&self, line: u32) {
        if self.line.replace(line) != line {
            self.redraw.force_update();
        }
    }

    fn move_to(&self, line: u32) {
        self.stop_at(line);
        self.is_waiting.set(self.focus().is_none());
    }

    fn focus(&self) -> Option<()> {
        let selector = format!("[data-line='{}']", self.line.get());
        let mark = self.rail.cast::<Element>()?.query_selector(&selector).ok()??;
        mark.unchecked_into::<HtmlElement>().focus().ok()
    }
}

#[derive(PartialEq, Properties)]
pub(super) struct LinksProps {
    pub report: Rc<Report>,
    pub window: Window,
    /// The old and the new line that are lit.
    pub lit: [Option<u32>; 2],
}

/// A curve from each line to its counterpart. One unit of its height is one line of code.
#[component]
pub(super) fn Links(LinksProps { report, window, lit }: &LinksProps) -> Html {
    let draw = |([old, new], status): ([u32; 2], PointStatus)| {
        let (class, _) = status.get_style_and_label().0.class_and_sign();
        let is_lit = *lit == [Some(old), Some(new)];
        let (from, to) = (old - 1, new - 1);
        html! {
            <path
                class={classes!(class, get_strength_class(status), is_lit.then_some("lit"))}
                d={format!("M0 {from}.5C.6 {from}.5 .4 {to}.5 1 {to}.5")}
            />
        }
    };
    let links = marks::links(&report.points);
    html! {
        <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
            { for links.into_iter().filter(|link| window.meets(link.0)).map(draw) }
        </svg>
    }
}

/// What is known at a point, under the mark that is pointed at. `frame` is what it is placed in.
pub(super) fn tip(point: &Point, hover: &Hover, frame: &Element) -> Html {
    let (mark, frame) =
        (hover.element.get_bounding_client_rect(), frame.get_bounding_client_rect());
    let (before, after) = (mark.left() - frame.left(), frame.right() - mark.right());
    // It opens over its own version's code, unless that is stacked above the other.
    let across = if hover.side == Side::New && after > before / 2.0 {
        format!("left: {}px", (before + mark.width()).round())
    } else {
        format!("right: {}px", (after + mark.width()).round())
    };
    let down = (mark.bottom() - frame.top()).round();
    html! {
        <div class="tip" role="tooltip" ~style={format!("top: {down}px; {across}")}>
            <p class="aside">{ sentence(&marks::title(point)) }</p>
            for (style, fact) in marks::facts(point) {
                <p class="fact">{ sign(style) }<span>{ sentence(&fact) }</span></p>
            }
        </div>
    }
}

/// What the marks mean.
pub(super) fn legend() -> Html {
    html! {
        <p class="legend">
            <span>{ "Before each line:" }</span>
            for (status, (style, label)) in PointStatus::ALL.map(|status| (status, status.get_style_and_label())) {
                <span class={get_strength_class(status)}>{ badge(style, label) }</span>
            }
        </p>
    }
}

/// Only the start of a difference is drawn at full strength, so that the eye goes there.
fn get_strength_class(status: PointStatus) -> &'static str {
    if status == PointStatus::Starts { "strong" } else { "faint" }
}
