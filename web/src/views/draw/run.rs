//! The Run view: both versions stepped together, on the witness or on a typed input.

use std::rc::Rc;

use lockstep_report::{Event as Output, Judgement, Replay, Report};

use yew::prelude::*;

use super::Props;
use super::hooks::{Response, use_highlight, use_response};
use super::input_form::InputForm;
use super::listing::{Excerpt, SIDES, listing};
use super::memory::draw_memory;
use super::parts::{error_callout, get_style_class, note, waiting};
use super::stepper::{self, Stepper};
use super::variables::variable_table;
use crate::browser::transfer::download;
use crate::browser::{Request, RequestKind};
use crate::components::parts::{badge, sentence, side_name, sign, stream_text};
use crate::model::CheckInput;
use crate::model::messages::StatusStyle;
use crate::views::offer::{evidence, with_entry};
use crate::views::stdin::mentions_stdin;
use crate::views::stepping::{
    Position, describe_difference, find_next_difference, get_first_jump, judgement, positions, rows,
};

/// The lines of each listing: as a rule, and in the compact form.
const HEIGHTS: [u32; 2] = [12, 6];

#[component]
pub(super) fn RunView(props: &Props) -> Html {
    let (report, evidence) = (&props.report, evidence(&props.report));
    let input = match evidence.first() {
        Some(first) if props.selection.input.trim().is_empty() => &first.input,
        _ => &props.selection.input,
    };
    let entry =
        evidence.iter().find(|item| item.input == *input).map_or(&*report.entry, |item| item.entry);
    let (check_input, kind) =
        (with_entry(&props.check_input, report, entry), RequestKind::Run(input.clone()));
    let response = use_response::<Replay>(Rc::clone(&check_input), Some(kind.clone()));
    let is_fresh = response.as_ref().is_some_and(|response| response.is_about(&check_input, &kind));
    let replay = response.as_ref().and_then(|response| response.result.as_ref().ok());
    let stepped = replay.filter(|replay| !replay.alignment.is_empty());
    let moment =
        stepped.map_or(0, |replay| stepper::position(props.selection.step, replay.alignment.len()));
    let lines = stepped.map(|replay| positions(replay, moment).map(|position| position.step.line));
    use_highlight(lines.filter(|_| is_fresh), &props.on_highlight);

    let on_run = props.select(|selection, input| (selection.input, selection.step) = (input, None));
    let understood = replay.filter(|_| is_fresh && input.is_empty());
    let text = understood.map_or(input.clone(), |replay| replay.assignments.join(", "));
    let is_rejected = is_fresh && replay.is_some_and(|replay| replay.input_error.is_some());
    let reads_stdin = mentions_stdin(&check_input.old) || mentions_stdin(&check_input.new);
    html! {
        <div class="stack run" aria-busy={(!is_fresh).to_string()}>
            <InputForm {text} {is_rejected} {reads_stdin} on_run={&on_run} />
            <p class="aside hints">
                <span>if !(reads_stdin && report.inputs.is_empty()) { { inputs_hint(report) } }</span>
                for other in evidence.iter().filter(|item| item.input != *input) {
                    <button
                        class="link"
                        onclick={let input = other.input.clone(); on_run.reform(move |_| input.clone())}
                    >
                        { other.label }
                    </button>
                }
            </p>
            { status(response.as_deref()) }
            if let Some((response, replay)) = response.as_ref().zip(stepped) {
                { controls(props, replay, moment, is_fresh) }
                { state(props, &response.check_input, replay, moment) }
                { for replay.notes.iter().map(|text| note(text)) }
                <TestButton {check_input} input={input.clone()} />
            }
        </div>
    }
}

/// What has come of asking for a run.
pub(super) fn status(response: Option<&Response<Replay>>) -> Html {
    let status = match response.map(|response| &response.result) {
        Some(Ok(replay)) => headline(replay),
        Some(Err(reason)) => error_callout("This input was not run", reason),
        None => waiting("Running"),
    };
    html! { <div aria-live="polite">{ status }</div> }
}

/// What an input shows, in a word and in a sentence.
fn headline(replay: &Replay) -> Html {
    let (style, label) = judgement(replay.judgement);
    html! {
        <p class="judgement">
            if replay.judgement == Judgement::Error { { badge(style, label) } } else { { sign(style) } }
            { " " }<span>{ sentence(&replay.headline) }</span>
        </p>
    }
}

fn inputs_hint(report: &Report) -> Html {
    let inputs =
        report.inputs.iter().map(|input| format!("`{}` ({})", input.name, input.type_name));
    match inputs.collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => sentence(&format!("`{}` takes no input.", report.entry)),
        inputs => sentence(&format!("`{}` takes {inputs}.", report.entry)),
    }
}

fn controls(props: &Props, replay: &Replay, moment: usize, is_fresh: bool) -> Html {
    let on_step = props.on_step();
    // A step that lies past the end of the last replay may not lie past the end of the next.
    let requested = if is_fresh { props.selection.step } else { Some(moment as u32) };
    html! {
        <Stepper noun="Step" {requested} count={replay.alignment.len()} on_step={&on_step}>
            if let Some((target, label)) = get_first_jump(replay) {
                <button class="jump" onclick={on_step.reform(move |_| target)}>{ label }</button>
            }
            if let Some(target) = find_next_difference(replay, moment) {
                <button onclick={on_step.reform(move |_| target)}>{ "Next difference" }</button>
            }
        </Stepper>
    }
}

fn state(props: &Props, check_input: &CheckInput, replay: &Replay, moment: usize) -> Html {
    let (positions, now) = (positions(replay, moment), &replay.alignment[moment]);
    let code = SIDES.into_iter().zip(&positions).map(|(side, position)| {
        let step = position.step;
        let end = if step.end_line == step.line { step.end_column } else { u32::MAX };
        let excerpt = Excerpt {
            height: HEIGHTS[usize::from(props.compact)],
            line: step.line,
            columns: if position.is_at_end { 0..0 } else { step.column..end },
            previous: position.taken.map(|taken| taken.line),
            remark: position.calls().join(" › "),
        };
        listing(check_input, side, &excerpt, &props.on_reveal)
    });
    let has_output = !replay.old.output.is_empty() || !replay.new.output.is_empty();
    html! {
        <>
            <div class="moment" aria-live="polite">{ commentary(replay, &positions, moment) }</div>
            <div class="stack excerpts">
                <div class="pair">{ for code }</div>
                <p class="aside" aria-hidden="true">{ "▶ runs next\u{2003}▷ has just run" }</p>
            </div>
            { draw_memory(&positions, now) }
            { variable_table(&rows(&positions, now), &positions) }
            if has_output {
                <div class="pair moment">
                    for (side, position) in SIDES.into_iter().zip(&positions) {
                        <div
                            class="output"
                            role="group"
                            aria-label={format!("{} output", side_name(side))}
                        >
                            <p class="title">
                                <b>{ side_name(side) }</b><span>{ "prints and calls" }</span>
                            </p>
                            <pre>
                                { for position.run.output_at(position.step).iter().map(output) }
                            </pre>
                        </div>
                    }
                </div>
            }
        </>
    }
}

/// Where the runs stand, which is also what a screen reader hears at each step.
fn commentary(replay: &Replay, positions: &[Position<'_>; 2], moment: usize) -> Html {
    let now = &replay.alignment[moment];
    let [old, new] = positions.each_ref().map(|position| match position.is_at_end {
        true => "has ended".to_owned(),
        false => format!("is about to run line {}", position.step.line),
    });
    let gap = if now.follows_gap { "Some steps are left out here. " } else { "" };
    let (style, text) = match describe_difference(replay, moment) {
        Some(text) => (StatusStyle::Differs, text),
        _ if old == new => (StatusStyle::Neutral, format!("Each version {old}.")),
        _ => (StatusStyle::Neutral, format!("The old version {old}, and the new one {new}.")),
    };
    html! { <p class={classes!("callout", get_style_class(style))}>{ gap }{ sentence(&text) }</p> }
}

fn output(event: &Output) -> Html {
    match event {
        Output::Stdout(text) => stream_text(text),
        Output::Stderr(text) => {
            html! { <span class="event" data-kind="stderr">{ stream_text(text) }</span> }
        }
        Output::Call(call) => html! { <span class="event" data-kind="call">{ call }</span> },
    }
}

#[derive(PartialEq, Properties)]
struct TestProps {
    check_input: Rc<CheckInput>,
    input: String,
}

#[component]
fn TestButton(TestProps { check_input, input }: &TestProps) -> Html {
    let (request, failure) = (use_mut_ref(|| None), use_state(|| None));
    let setter = failure.setter();
    use_effect_with((Rc::clone(check_input), input.clone()), move |_| setter.set(None));
    let (check_input, input, setter) = (Rc::clone(check_input), input.clone(), failure.setter());
    let listener = Callback::from(move |test: Result<String, String>| {
        setter.set(test.map(|test| download("test.c", &test)).err());
    });
    let onclick = move |_| {
        request.replace(Some(Request::start(
            &check_input,
            RequestKind::Test(input.clone()),
            listener.clone(),
        )));
    };
    html! {
        <div class="row" aria-live="polite">
            <button {onclick}>{ "Download as a C test" }</button>
            if let Some(reason) = &*failure {
                { error_callout("There is no test", reason) }
            } else {
                { note("One file with both versions and this input, for gcc.") }
            }
        </div>
    }
}
