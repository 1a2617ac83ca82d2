//! The controls that move through a sequence: of moments, of fixpoint steps or of choices.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::parts::consume;
use crate::components::parts::only_if;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    /// What one of the sequence is called.
    pub noun: &'static str,
    /// The position that was asked for. If it is past the end, `on_step` hears the last one.
    pub requested: Option<u32>,
    /// How many there are, which is at least one.
    pub count: usize,
    pub on_step: Callback<u32>,
    /// More controls.
    #[prop_or_default]
    pub children: Html,
}

/// The position to show of `count`, which is at least one.
pub(super) fn position(requested: Option<u32>, count: usize) -> usize {
    (requested.unwrap_or(0) as usize).min(count - 1)
}

#[component]
pub(super) fn Stepper(Props { noun, requested, count, on_step, children }: &Props) -> Html {
    let (at, last) = (position(*requested, *count) as u32, *count as u32 - 1);
    let clamp = on_step.clone();
    use_effect_with((*requested, last), move |&(requested, last)| {
        if requested > Some(last) {
            clamp.emit(last);
        }
    });
    let targets = [0, at.saturating_sub(1), last.min(at + 1), last];
    // A disabled button would lose the focus just as a key press reaches the end.
    let button = |target: u32, label: &'static str, text: &'static str| {
        html! {
            <button
                aria-label={label}
                aria-disabled={(target == at).to_string()}
                onclick={on_step.reform(move |_| target)}
            >
                { text }
            </button>
        }
    };
    let onkeydown = only_if(on_step, move |event: KeyboardEvent| {
        let key =
            ["Home", "ArrowLeft", "ArrowRight", "End"].iter().position(|key| *key == event.key());
        let key = key.filter(|_| !event.alt_key() && !event.meta_key())?;
        consume(&event);
        Some(targets[key])
    });
    let oninput = only_if(on_step, |event: InputEvent| {
        event.target_unchecked_into::<HtmlInputElement>().value().parse().ok()
    });
    let prose = format!("{noun} {} of {count}", at + 1);
    html! {
        <div class="stepper" role="group" aria-label="Stepping" {onkeydown}>
            <span class="buttons">
                { button(targets[0], "First", "«") }
                { button(targets[1], "Back", "‹ Back") }
                { button(targets[2], "Forward", "Forward ›") }
                { button(targets[3], "Last", "»") }
            </span>
            <input
                type="range"
                min="0"
                max={last.to_string()}
                value={at.to_string()}
                aria-label={*noun}
                aria-valuetext={prose.clone()}
                {oninput}
            />
            <span class="count">{ prose }</span>
            { children.clone() }
        </div>
    }
}
