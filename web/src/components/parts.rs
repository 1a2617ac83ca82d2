//! Small pieces that several components share.

use lockstep_report::Options;
use lockstep_share::link::Mode;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use crate::model::Side;
use crate::model::messages::{Span, StatusStyle, spans};

/// What a link or an embed can open as.
pub(crate) fn list_modes(options: &Options) -> [(Mode, &'static str); 4] {
    let alternative = match options.reference {
        true => (Mode::Exercise, "Practice, with the reference shown"),
        false => (Mode::Assignment, "An assignment, with the old version hidden"),
    };
    [
        (Mode::None, "The answer"),
        (Mode::Quiz, "A quiz"),
        (choose_exercise_mode(options), "An exercise"),
        alternative,
    ]
}

/// A reference is a solution, so an exercise hides it unless the teacher chooses otherwise.
pub(crate) fn choose_exercise_mode(options: &Options) -> Mode {
    if options.reference { Mode::Assignment } else { Mode::Exercise }
}

/// A position in one editor. Lines and characters count from 1.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct SourcePosition {
    pub side: Side,
    pub line: u32,
    pub column: u32,
}

/// A sentence in which code stands between backticks.
pub(crate) fn sentence(text: &str) -> Html {
    let draw = |span| match span {
        Span::Text(prose) => html! { { prose } },
        Span::Code(code) => html! { <code>{ code }</code> },
    };
    spans(text).into_iter().map(draw).collect()
}

/// Text of a stream, with a sign for each newline: two outputs may differ only in their last one. The
/// style sheet draws the sign, so a copied selection does not have it.
pub(crate) fn stream_text(text: &str) -> Html {
    let newline = html! { <span class="newline">{ "\n" }</span> };
    let lines = text.split('\n').enumerate();
    lines
        .map(|(index, line)| html! { <>{ (index > 0).then(|| newline.clone()) }{ line }</> })
        .collect()
}

/// A status in words, with its sign and its colour.
pub(crate) fn badge(style: StatusStyle, label: &str) -> Html {
    html! { <span class={classes!("badge", style.class_and_sign().0)}>{ sign(style) }{ label }</span> }
}

/// The sign of a status, for where words beside it say the same.
pub(crate) fn sign(style: StatusStyle) -> Html {
    let (class, sign) = style.class_and_sign();
    html! { <span class={classes!("sign", class)} aria-hidden="true">{ sign }</span> }
}

/// An error, after its sign.
pub(crate) fn error_message(text: &str) -> Html {
    html! { <p class="fact">{ sign(StatusStyle::Error) }<span>{ sentence(text) }</span></p> }
}

/// A titled part of the result.
pub(crate) fn card(class: &'static str, title: &'static str, body: Html) -> Html {
    html! {
        <section class={classes!("card", class)} aria-label={title}>
            <h3>{ title }</h3>
            { body }
        </section>
    }
}

/// A button that moves the cursor to a position.
pub(crate) fn link_to(
    position: SourcePosition,
    label: &str,
    on_jump: &Callback<SourcePosition>,
) -> Html {
    html! { <button class="link" onclick={on_jump.reform(move |_| position)}>{ label }</button> }
}

/// A row of radio buttons.
pub(crate) fn choices<T: Copy + PartialEq + 'static>(
    title: &'static str,
    all: &[(T, &'static str)],
    chosen: &UseStateHandle<T>,
) -> Html {
    let one = |&(choice, label): &(T, &'static str)| {
        let choose = chosen.setter();
        html! {
            <label>
                <input type="radio" name={title} checked={**chosen == choice} onchange={move |_| choose.set(choice)} />
                { label }
            </label>
        }
    };
    html! {
        <div class="row" role="radiogroup" aria-label={title}>
            <span>{ title }</span>
            { for all.iter().map(one) }
        </div>
    }
}

/// A listener that passes on only the events of which `filter` makes something.
pub(crate) fn only_if<E: 'static, T: 'static>(
    target: &Callback<T>,
    filter: impl Fn(E) -> Option<T> + 'static,
) -> Callback<E> {
    let target = target.clone();
    Callback::from(move |event| filter(event).into_iter().for_each(|value| target.emit(value)))
}

/// A click listener that ignores the second click of a double click. The first click may have moved
/// this button under the pointer.
pub(crate) fn on_single_click<T: 'static>(
    target: &Callback<T>,
    create: impl Fn() -> T + 'static,
) -> Callback<MouseEvent> {
    only_if(target, move |click: MouseEvent| (click.detail() < 2).then(&create))
}

/// The root of a subtree in which the focus survives the removal of a control, if `is_enabled`.
#[hook]
pub(crate) fn use_focus_root(is_enabled: bool) -> NodeRef {
    let root = use_node_ref();
    use_effect_with((root.clone(), is_enabled), |(root, is_enabled)| {
        let guard =
            root.cast().filter(|_| *is_enabled).map(|root| crate::browser::retain_focus(&root));
        move || drop(guard)
    });
    root
}

pub(crate) fn side_name(side: Side) -> &'static str {
    match side {
        Side::Old => "Old",
        Side::New => "New",
    }
}

/// Binds a `<select>` to a value. Once the user has chosen, browsers ignore `selected` attributes.
#[hook]
pub(crate) fn use_selection<T: 'static>(
    value: String,
    on_choose: Callback<String, T>,
) -> (NodeRef, Callback<Event>) {
    let menu = use_node_ref();
    let drawn = menu.clone();
    use_effect(move || {
        let menu = drawn.cast::<HtmlSelectElement>();
        menu.filter(|menu| menu.value() != value).inspect(|menu| menu.set_value(&value));
    });
    let onchange = Callback::from(move |event: Event| {
        on_choose.emit(event.target_unchecked_into::<HtmlSelectElement>().value());
    });
    (menu, onchange)
}
