//! A quiz's two ways to the answer: guess it, or find an input that differs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use lockstep_report::{Judgement, Replay, Verdict};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::parts::{on_single_click, only_if, sentence, sign};
use crate::browser::{Request, RequestKind};
use crate::model::Comparison;
use crate::model::comparison::Action;
use crate::model::lesson::{Attempt, Lesson, Move};
use crate::model::messages::StatusStyle;

pub(super) fn quiz_panel(comparison: &Rc<Comparison>, dispatch: &Callback<Action>) -> Html {
    let play = dispatch.reform(Action::Quiz);
    let Lesson::Quiz(quiz) = &comparison.lesson else { return Html::default() };
    let verdict = comparison.visible_report().map(|report| report.verdict);
    let verdict =
        verdict.filter(|verdict| *verdict != Verdict::Unknown || !comparison.is_running());
    let guess = |verdict, label| {
        html! {
            <button class="primary" onclick={on_single_click(&play, move || Move::Guess(verdict))}>{ label }</button>
        }
    };
    html! {
        <section class="lesson" aria-label="Quiz" tabindex="-1" data-focus-fallback="">
            if !quiz.is_revealed {
                <div class="row">
                    <span>{ "Your guess" }</span>
                    { guess(Verdict::Equivalent, "Equivalent") }
                    { guess(Verdict::Different, "Different") }
                </div>
                if verdict != Some(Verdict::Error) {
                    <Search {comparison} on_attempt={play.reform(Move::Try)} />
                }
            }
            <div class="attempts" aria-live="polite">
                if quiz.is_revealed {
                    <p><strong>{ quiz.remark(verdict) }</strong></p>
                }
                { for quiz.attempts.iter().map(attempt) }
            </div>
            if quiz.is_revealed {
                <button onclick={on_single_click(&play, || Move::Restart)}>{ "Hide the answer" }</button>
            } else if quiz.has_tried() {
                <button onclick={play.reform(|_| Move::GiveUp)}>{ "Show the answer" }</button>
            }
        </section>
    }
}

fn attempt(attempt: &Attempt) -> Html {
    let style = match attempt.judgement {
        Judgement::Same => StatusStyle::Same,
        Judgement::Different => StatusStyle::Differs,
        Judgement::Error => StatusStyle::Error,
        _ => StatusStyle::Unknown,
    };
    html! { <p class="fact">{ sign(style) }<span>{ sentence(&attempt.sentence) }</span></p> }
}

#[derive(PartialEq, Properties)]
struct SearchProps {
    comparison: Rc<Comparison>,
    on_attempt: Callback<Vec<Attempt>>,
}

/// Runs a typed input on both versions of every entry.
#[component]
fn Search(SearchProps { comparison, on_attempt }: &SearchProps) -> Html {
    let field = use_node_ref();
    // Kept for each text, so that an edit cancels a run of the text before it.
    let requests = use_memo(Rc::clone(&comparison.check_input), |_| Cell::new(Vec::new()));
    let onsubmit = {
        let (field, comparison, on_attempt) =
            (field.clone(), Rc::clone(comparison), on_attempt.clone());
        move |event: SubmitEvent| {
            event.prevent_default();
            let input =
                field.cast::<HtmlInputElement>().map(|field| field.value()).unwrap_or_default();
            requests.set(run_entries(&comparison, &input, &on_attempt));
        }
    };
    html! {
        <form class="row" {onsubmit}>
            <label>
                <span>{ "Or find an input that differs" }</span>
                <input
                    ref={field} type="text" spellcheck="false" autocapitalize="off"
                    placeholder={comparison.format_sample_input()}
                />
            </label>
            <button>{ "Try it" }</button>
        </form>
    }
}

/// `on_attempts` receives the results together, in the order of the entries.
fn run_entries(
    comparison: &Comparison,
    input: &str,
    on_attempts: &Callback<Vec<Attempt>>,
) -> Vec<Request> {
    let entries: Vec<_> = match comparison.list_entries() {
        [] | [_] => vec![None],
        entries => entries.iter().map(|entry| Some(entry.name.clone())).collect(),
    };
    let attempts = Rc::new(RefCell::new(vec![None; entries.len()]));
    let start = |(index, entry): (usize, Option<String>)| {
        let mut check_input = comparison.check_input.normalize();
        check_input.options.entry = entry.clone().or(check_input.options.entry);
        let attempts = Rc::clone(&attempts);
        let listener = only_if(on_attempts, move |response: Result<Replay, String>| {
            let attempt = match response {
                Ok(replay) => Attempt::from_replay(&replay),
                Err(sentence) => Attempt { judgement: Judgement::Error, sentence },
            };
            let mut attempts = attempts.borrow_mut();
            attempts[index] =
                Some(entry.iter().fold(attempt, |attempt, name| attempt.name_entry(name)));
            attempts.iter().cloned().collect()
        });
        Request::start(&check_input, RequestKind::Run(input.into()), listener)
    };
    entries.into_iter().enumerate().map(start).collect()
}
