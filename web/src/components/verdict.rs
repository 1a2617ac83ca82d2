//! The answer in one sentence, with how the check is going and what can be done next.

use gloo_timers::callback::Interval;
use lockstep_report::Verdict;
use yew::prelude::*;

use super::parts::{sentence, sign};
use crate::model::banner::{Banner, banner, effort};
use crate::model::comparison::{Action, Phase};
use crate::model::{Comparison, next_steps};

pub(super) fn verdict_bar(comparison: &Comparison, dispatch: &Callback<Action>) -> Html {
    let report = comparison.get_displayed_report();
    let Banner { style, label, sentence: prose } = banner(comparison);
    let (class, _) = style.class_and_sign();
    let is_stale = comparison.stale && report.is_some();
    html! {
        <div class={classes!("verdict", class, is_stale.then_some("stale"))} tabindex="-1" data-focus-fallback="">
            <div
                class="answer"
                role="status"
                data-verdict={report.map(|report| verdict_name(report.verdict))}
                data-stale={comparison.stale.to_string()}
                data-running={comparison.is_busy().to_string()}
                data-solved={comparison.is_solved().map(|is_solved| is_solved.to_string())}
            >
                <strong>{ sign(style) }{ label }{ " " }</strong>
                <p>{ sentence(&prose) }</p>
            </div>
            <div class="controls">{ controls(comparison, dispatch) }</div>
        </div>
    }
}

fn controls(comparison: &Comparison, dispatch: &Callback<Action>) -> Html {
    let retry =
        |label| html! { <button onclick={dispatch.reform(|_| Action::Retry)}>{ label }</button> };
    match &comparison.phase {
        Phase::Starting => {
            html! { <span>{ comparison.get_displayed_report().is_some().then_some("Checking…") }</span> }
        }
        Phase::Slow => html! {
            <>
                <Elapsed timeout={comparison.check_input.options.timeout} />
                <button onclick={dispatch.reform(|_| Action::Stop)}>{ "Stop" }</button>
            </>
        },
        Phase::Finished => html! {
            <>
                <span>{ comparison.get_displayed_report().map(|report| effort(report)) }</span>
                for step in next_steps(comparison) {
                    <button onclick={dispatch.reform(move |_| Action::SetOptions(step.options.clone()))}>
                        { step.label }
                    </button>
                }
            </>
        },
        Phase::Stopped => retry("Check again"),
        Phase::Failed(_) => retry("Try again"),
    }
}

#[derive(PartialEq, Properties)]
struct ElapsedProps {
    timeout: f64,
}

/// The seconds since it appeared, against the time-out.
#[component]
fn Elapsed(&ElapsedProps { timeout }: &ElapsedProps) -> Html {
    let started = *use_memo((), |()| js_sys::Date::now());
    let redraw = use_force_update();
    use_memo((), |()| Interval::new(250, move || redraw.force_update()));
    let seconds = ((js_sys::Date::now() - started) / 1000.0).min(timeout);
    html! {
        <label class="elapsed">
            { format!("{} of {timeout} s", seconds.ceil()) }
            <progress max={timeout.to_string()} value={seconds.to_string()} />
        </label>
    }
}

/// As the report's JSON has it.
fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Equivalent => "equivalent",
        Verdict::Different => "different",
        Verdict::Unknown => "unknown",
        Verdict::Error => "error",
    }
}
