//! Some lines of one version, with the place that a view is at. The editors may be out of sight.

use yew::prelude::*;

use crate::components::parts::side_name;
use crate::model::{CheckInput, Side};
use crate::views::stepping::{split_line, visible_lines};

pub(super) const SIDES: [Side; 2] = [Side::Old, Side::New];

/// What to show of a version.
#[derive(Default)]
pub(super) struct Excerpt {
    /// The most lines.
    pub height: u32,
    /// The line that is about to run.
    pub line: u32,
    /// The part of it that is, if that is known.
    pub columns: std::ops::Range<u32>,
    /// The line that has just run.
    pub previous: Option<u32>,
    /// What stands beside the version's name.
    pub remark: String,
}

pub(super) fn listing(
    check_input: &CheckInput,
    side: Side,
    excerpt: &Excerpt,
    on_reveal: &Callback<(Side, u32)>,
) -> Html {
    let (text, line) = (check_input.text(side), excerpt.line);
    let displayed = visible_lines(line, text.lines().count() as u32, excerpt.height);
    let lines = (1..).zip(text.lines()).skip(displayed.start as usize - 1).take(displayed.len());
    let row = |(number, text): (u32, &str)| {
        let (class, sign) = match number {
            _ if number == line => (Some("next"), "▶"),
            _ if Some(number) == excerpt.previous => (Some("previous"), "▷"),
            _ => (None, ""),
        };
        let columns = if number == line { excerpt.columns.clone() } else { 0..0 };
        let [before, within, after] = split_line(text, columns);
        html! {
            <div
                class={classes!("source", class)}
                aria-current={(number == line).then_some("step")}
            >
                <span class="pointer" aria-hidden="true">{ sign }</span>
                <span class="number">{ number }</span>
                <code>{ before }if !within.is_empty() { <mark>{ within }</mark> }{ after }</code>
            </div>
        }
    };
    html! {
        <div class="listing" role="group" aria-label={format!("{} code", side_name(side))}>
            <p class="title">
                <b>{ side_name(side) }</b>
                <span>{ &excerpt.remark }</span>
                { line_link(side, line, on_reveal) }
            </p>
            { for lines.map(row) }
        </div>
    }
}

/// Both versions around a pair of lines.
pub(super) fn listings(
    check_input: &CheckInput,
    lines: [u32; 2],
    on_reveal: &Callback<(Side, u32)>,
) -> Html {
    let around = |line| Excerpt { height: 3, line, ..Excerpt::default() };
    html! {
        <div class="pair">
            for (side, line) in SIDES.into_iter().zip(lines) {
                { listing(check_input, side, &around(line), on_reveal) }
            }
        </div>
    }
}

/// A button that moves an editor's cursor to a line.
pub(super) fn line_link(side: Side, line: u32, on_reveal: &Callback<(Side, u32)>) -> Html {
    html! {
        <button
            class="link"
            aria-label={format!("{} line {line}", side_name(side))}
            onclick={on_reveal.reform(move |_| (side, line))}
        >
            { "line " }{ line }
        </button>
    }
}
