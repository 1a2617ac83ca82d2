//! The pairs of the open lesson, with the exercises that are solved.

use lockstep_share::link::Mode;
use lockstep_share::link::lesson::LessonItem;
use yew::prelude::*;

use super::about::QUIZ_TITLE;
use crate::browser::transfer;
use crate::components::parts::{badge, only_if};
use crate::model::Playground;
use crate::model::messages::{StatusStyle, count};
use crate::model::playground::{Action, Notice};

pub(super) fn draw_outline(state: &Playground, dispatch: &Callback<Action>) -> Html {
    let Some(lesson) = &state.lesson else { return Html::default() };
    let items = &lesson.plan.items;
    let is_solved =
        |item: &LessonItem| state.find_item_answer(item).is_some_and(|draft| draft.is_solved);
    let draw_item = |(index, item): (usize, &LessonItem)| {
        let target = lesson.clone();
        let onclick = only_if(dispatch, move |_| target.get_document(index).map(Action::Open));
        let label = match item.link.mode {
            Mode::Exercise | Mode::Assignment if is_solved(item) => {
                badge(StatusStyle::Same, "solved")
            }
            Mode::Exercise | Mode::Assignment => {
                html! { <span class="aside">{ "exercise" }</span> }
            }
            Mode::Quiz => html! { <span class="aside">{ "quiz" }</span> },
            Mode::None => Html::default(),
        };
        html! {
            <li>
                <button aria-current={(index == lesson.index).then_some("step")} {onclick}>
                    { format!("{}. {} ", index + 1, state.get_item_title(item).unwrap_or(QUIZ_TITLE)) }{ label }
                </button>
            </li>
        }
    };
    let exercise_count = items.iter().filter(|item| item.link.mode.is_exercise()).count();
    let solved_count = items.iter().filter(|item| is_solved(item)).count();
    let files = state.list_answer_files();
    let on_error = dispatch.reform(|message| Action::Notify(Some(Notice::Error(message))));
    let download = (!files.is_empty()).then(|| {
        Callback::from(move |_| transfer::download_zip("answers.zip", &files, on_error.clone()))
    });
    html! {
        <nav class="outline" aria-label="Lesson">
            <div class="row">
                <strong>{ &lesson.plan.title }</strong>
                <span class="aside">{ format!("{} of {}", lesson.index + 1, items.len()) }</span>
                if exercise_count > 0 && !state.is_presented {
                    <div class="tools">
                        <span class="aside">
                            { format!("{solved_count} of {} solved", count(exercise_count as u32, "exercise")) }
                        </span>
                        <button class="quiet" disabled={download.is_none()} onclick={download}>
                            { "Download my answers" }
                        </button>
                    </div>
                }
            </div>
            if !state.is_presented {
                <ol>{ for items.iter().enumerate().map(draw_item) }</ol>
            }
        </nav>
    }
}
