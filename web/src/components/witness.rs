//! One input, with what each version does on it side by side.

use lockstep_report::{Outcome, OutcomeKind, Witness};
use yew::prelude::*;

use super::copy::CopyButton;
use super::parts::{SourcePosition, link_to, sentence, side_name, stream_text};
use crate::model::Side;
use crate::model::messages::{describe_exit, external, value};
use crate::model::output_diff::{Block, compare_traces};
use crate::views::stdin::{decode_text, format_printf_command, split_literal};

/// `on_run` receives the input as text, to step through it, if the Run view can.
pub(super) fn witness_view(
    witness: &Witness,
    on_jump: &Callback<SourcePosition>,
    on_run: Option<&Callback<String>>,
) -> Html {
    let earlier_calls = witness.before.iter().enumerate().map(|(index, inputs)| {
        let assignments = inputs.iter().map(|(name, input)| format!("{name} = {}", value(input)));
        input(&format!("Call {}", index + 1), assignments.collect())
    });
    let label = match witness.before.len() {
        0 => "With".into(),
        earlier => format!("Call {}", earlier + 1),
    };
    let on_run = on_run.map(|on_run| {
        let input = witness.assignments.join(", ");
        on_run.reform(move |_| input.clone())
    });
    let mut assignments = witness.input_assignments().to_vec();
    assignments.retain(|assignment| split_literal(assignment).is_none());
    let [old_blocks, new_blocks] = compare_traces([&witness.old.trace, &witness.new.trace]);
    html! {
        <div class="witness">
            { for earlier_calls }
            if !assignments.is_empty() || !witness.before.is_empty() || witness.stdin.is_none() {
                { input(&label, assignments) }
            }
            { witness.stdin.as_deref().map(standard_input) }
            for clause in witness.externals.iter().filter_map(external) {
                <p class="aside">{ sentence(&clause) }</p>
            }
            <div class="outcomes">
                { outcome(Side::Old, &witness.old, &old_blocks, on_jump) }
                { outcome(Side::New, &witness.new, &new_blocks, on_jump) }
            </div>
            if let Some(onclick) = on_run {
                <button {onclick}>{ "Step through it" }</button>
            }
        </div>
    }
}

fn input(label: &str, assignments: Vec<String>) -> Html {
    html! {
        <p class="input">
            <span>{ label }{ if assignments.is_empty() { " no input" } else { " " } }</span>
            for assignment in assignments {
                <code>{ assignment }</code>
            }
        </p>
    }
}

fn standard_input(bytes: &str) -> Html {
    if bytes.is_empty() {
        return html! { <p class="input"><span>{ "With standard input empty: end of file at once" }</span></p> };
    }
    let (heading, label, text) = match decode_text(bytes) {
        Some(text) => ("Standard input", "Copy input", text),
        None => (
            "Standard input, which cannot be typed, from this command",
            "Copy command",
            format_printf_command(bytes),
        ),
    };
    let displayed = stream_text(&text);
    html! {
        <div class="outcome stdin" role="group" aria-label="Standard input">
            <div class="row">
                <h4>{ heading }</h4>
                <CopyButton {label} text={Callback::from(move |()| text.clone())} />
            </div>
            <pre tabindex="0">{ displayed }</pre>
        </div>
    }
}

fn outcome(
    side: Side,
    outcome: &Outcome,
    blocks: &[Block],
    on_jump: &Callback<SourcePosition>,
) -> Html {
    let link =
        |line| link_to(SourcePosition { side, line, column: 1 }, &format!("line {line}"), on_jump);
    let (line, overflow_line) = match outcome.outcome {
        OutcomeKind::Overflows => (outcome.overflow_line, None),
        _ => (outcome.line, outcome.overflow_line),
    };
    let memory: Vec<_> =
        outcome.memory.iter().map(|(name, left)| format!("{name} = {}", value(left))).collect();
    html! {
        <div class="outcome" role="group" aria-label={format!("{} outcome", side_name(side))}>
            <h4>{ side_name(side) }{ line.map(link) }</h4>
            { for blocks.iter().map(trace_block) }
            <p class="summary">{ sentence(&describe_exit(outcome)) }</p>
            if let Some(line) = overflow_line {
                <p class="aside">{ "Overflows at " }{ link(line) }</p>
            }
            if !memory.is_empty() {
                <h5>{ "Leaves" }</h5>
                <pre tabindex="0">{ memory.join("\n") }</pre>
            }
        </div>
    }
}

fn trace_block(block: &Block) -> Html {
    html! {
        <>
            <h5>
                { block.heading }
                if block.elided_line_count > 0 {
                    { format!(", after {} identical lines", block.elided_line_count) }
                }
            </h5>
            <pre tabindex="0">
                { stream_text(&block.before) }
                if let Some(difference) = &block.difference {
                    <mark title="The first difference">
                        if difference.is_empty() { <i>{ "(nothing more)" }</i> } else { { stream_text(difference) } }
                    </mark>
                }
                { stream_text(&block.after) }
            </pre>
        </>
    }
}
