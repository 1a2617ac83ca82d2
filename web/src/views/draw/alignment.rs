//! The Alignment view: how the versions are interleaved, by their diff or by `speculate`'s search.

use lockstep_report::{Advance, Choice, Engine, IntegerModel, ProgramLine, ProgramLineKind};
use yew::prelude::*;

use super::Props;
use super::hooks::{use_highlight, use_response};
use super::listing::listings;
use super::parts::{arrow, at, diagram, error_callout, legend, note, switch, table, waiting};
use super::stepper::{self, Stepper};
use crate::browser::RequestKind;
use crate::browser::transfer::download;
use crate::views::grid::{Grid, describe, ways};

const MODES: [&str; 2] = ["Correlating program", "Search"];
/// Longer programs are cut short on the page, but not in the download.
const MAX_LINE_COUNT: usize = 400;

#[component]
pub(super) fn AlignmentView(props: &Props) -> Html {
    let (report, chosen) = (&props.report, use_state(|| None));
    let has_program = props.check_input.options.ints != IntegerModel::Ideal;
    let has_search = report.alignment.is_some();
    let has_decided =
        [report.engine, Some(props.check_input.options.engine)].contains(&Some(Engine::Speculate));
    let wants_search = props.selection.step.is_some() || chosen.unwrap_or(has_decided);
    let shows_search = has_search && (wants_search || !has_program);
    let on_mode = props
        .select(|selection, ()| selection.step = None)
        .reform(move |mode| chosen.set(Some(mode == 1)));
    html! {
        <div class="stack">
            if has_program && has_search {
                { switch("What to show", &MODES, shows_search.into(), &on_mode) }
            }
            if shows_search {
                <Search ..props.clone() />
            } else {
                <Program ..props.clone() />
            }
        </div>
    }
}

#[component]
fn Program(props: &Props) -> Html {
    let response =
        use_response::<Vec<ProgramLine>>(props.get_entry_input(), Some(RequestKind::Program));
    let program = match response.as_ref().map(|response| &response.result) {
        Some(Ok(program)) => program.clone(),
        Some(Err(reason)) => return error_callout("There is no correlating program", reason),
        None => return waiting("Interleaving"),
    };
    let line = |ProgramLine { kind, text: line }: &ProgramLine| {
        let (class, tag) = match kind {
            ProgramLineKind::Old => ("of-old", "old"),
            ProgramLineKind::New => ("of-new", "new"),
            ProgramLineKind::Point => ("meeting", ""),
            ProgramLineKind::Declaration | ProgramLineKind::Control => ("", ""),
        };
        html! {
            <div class={classes!("source", class)}>
                <span class="tag" aria-hidden="true">{ tag }</span><code>{ line }</code>
            </div>
        }
    };
    let declaration_count =
        program.iter().take_while(|line| line.kind == ProgramLineKind::Declaration).count();
    let (declarations, code) = program.split_at(declaration_count);
    let draw = |lines: &[ProgramLine]| {
        html! {
            <div class="listing program">
                { for lines.iter().take(MAX_LINE_COUNT).map(line) }
                if lines.len() > MAX_LINE_COUNT {
                    { note("The download has the rest.") }
                }
            </div>
        }
    };
    let (declarations, code) = (draw(declarations), draw(code));
    html! {
        <>
            <p>
                { "Both versions as one C function, interleaved along their diff. Each command is \
                   guarded by its version's place, and partners stand together after a correlation \
                   point, where their variables are compared." }
            </p>
            <details><summary>{ "Declarations" }</summary>{ declarations }</details>
            { code }
            <button onclick={move |_| download("correlated.c", &ProgramLine::join(&program))}>
                { "Download the program" }
            </button>
        </>
    }
}

#[component]
fn Search(props: &Props) -> Html {
    let alignment =
        props.report.alignment.as_ref().filter(|alignment| !alignment.choices.is_empty());
    let choice = alignment.map(|alignment| {
        &alignment.choices[stepper::position(props.selection.step, alignment.choices.len())]
    });
    use_highlight(choice.map(|choice| choice.from), &props.on_highlight);
    let Some((alignment, choice)) = alignment.zip(choice) else {
        return note("The search had no choice to make.");
    };
    let question = match choice.between_loops {
        true => "Both versions are at a loop. Should both run an iteration, or only one?".into(),
        false => format!("How should the next {} steps be shared out?", alignment.window),
    };
    let key =
        [("chosen", "Chosen"), ("rejected", "Rejected"), ("elsewhere", "Chosen at other times")];
    html! {
        <>
            <Stepper
                noun="Choice"
                requested={props.selection.step}
                count={alignment.choices.len()}
                on_step={props.on_step()}
            />
            <p class="callout status-neutral" aria-live="polite">
                { question }{ " It takes " }<b>{ describe(choice, &choice.chosen) }</b>{ "." }
            </p>
            <div class="beside">
                <figure class="stack natural">
                    { grid(&Grid::from_alignment(alignment), choice) }
                    { legend(key.map(|(class, meaning)| (classes!("stroke", class), "", meaning))) }
                </figure>
                <div class="stack">
                    { way_table(choice) }
                    { note(
                        "The distance grows with each value that is left unequal. The first way \
                         with the least is taken, and none is tried after one that leaves 0."
                    ) }
                </div>
            </div>
            { listings(&props.check_input, choice.from, &props.on_reveal) }
        </>
    }
}

fn way_table(choice: &Choice) -> Html {
    let row = |(index, way): (usize, &Advance)| {
        let line_pairs: Vec<_> =
            way.to.iter().map(|[old, new]| format!("{old}\u{a0}and\u{a0}{new}")).collect();
        html! {
            <tr>
                <th scope="row">
                    if index == 0 { <b>{ "Chosen" }</b> } else { { "Rejected" } }
                    <div class="aside">{ describe(choice, way) }</div>
                </th>
                <td>{ line_pairs.join(", or ") }</td>
                <td>{ way.difference }</td>
            </tr>
        }
    };
    table(
        "Ways to go on",
        &["Way", "To lines", "Distance"],
        ways(choice).enumerate().map(row).collect(),
    )
}

fn grid(grid: &Grid, choice: &Choice) -> Html {
    let [old, new] = &grid.lines;
    let [width, height] = grid.size();
    let [left, top] = grid.locate([old[0], new[0]]);
    let arrows = |class, way: &Advance| -> Html {
        way.to.iter().map(|&to| arrow(class, grid.arrow(choice.from, to))).collect()
    };
    let [x, y] = grid.locate(choice.from);
    let body = html! {
        <>
            <text class="name" x={at(left - 5.0)} y="14">{ "new line →" }</text>
            <text
                class="name"
                transform={format!("translate(14 {}) rotate(-90)", top - 5.0)}
                text-anchor="end"
            >
                { "← old line" }
            </text>
            for (line, [_, y]) in old.iter().map(|&line| (line, grid.locate([line, 0]))) {
                <path class="rule" d={format!("M{} {y}H{}", left - 14.0, width - 12.0)} />
                <text class="tick" x={at(left - 22.0)} y={at(y + 4.0)} text-anchor="end">
                    { line }
                </text>
            }
            for (line, [x, _]) in new.iter().map(|&line| (line, grid.locate([0, line]))) {
                <path class="rule" d={format!("M{x} {}V{}", top - 14.0, height - 12.0)} />
                <text class="tick" x={at(x)} y={at(top - 30.0)} text-anchor="middle">{ line }</text>
            }
            for &[from, to] in &grid.chosen {
                { arrow("elsewhere", grid.arrow(from, to)) }
            }
            { for choice.rejected.iter().map(|way| arrows("rejected", way)) }
            { arrows("chosen", &choice.chosen) }
            <circle class="here" cx={at(x)} cy={at(y)} r="5.5" />
        </>
    };
    diagram(
        "Grid of old lines against new lines",
        [width.max(170.0), height.max(170.0)],
        "img",
        body,
    )
}
