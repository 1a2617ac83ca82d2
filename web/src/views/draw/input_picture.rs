//! The inputs as cells along a line or on a plane. A click or an arrow key chooses one.

use std::rc::Rc;

use yew::prelude::*;

use super::hooks::RunResults;
use super::parts::{consume, get_style_class, legend};
use crate::order;
use crate::views::axis::Axis;
use crate::views::input_map::{Dimension, InputMap, RegionKind};
use crate::views::typed_input::TypedInput;

/// How many characters of a label fit beside one cell: on a phone, and along a wide line.
const CHARACTERS_PER_CELL: [f64; 2] = [1.7, 4.0];
/// How many cells a label is high.
const LABEL_HEIGHT: f64 = 2.0;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    /// Its chosen input also fixes the dimensions that are not axes.
    pub map: Rc<InputMap>,
    /// The positions of the axes among the map's dimensions.
    pub across: usize,
    pub up: Option<usize>,
    /// What is known of inputs that no region decides.
    pub run_results: RunResults,
    pub on_input: Callback<TypedInput>,
}

#[component]
pub(super) fn InputPicture(Props { map, across, up, run_results, on_input }: &Props) -> Html {
    let input = &map.input;
    let (across, up) = (&map.dimensions[*across], up.map(|up| &map.dimensions[up]));
    let columns = across.axis(input);
    let rows = up.map_or(Axis(vec![Some(0)]), |up| up.axis(input));
    let mut row_labels = Vec::new();
    if let Some(up) = up {
        let height = if up.is_pointer || up.is_float() { 1.0 } else { LABEL_HEIGHT };
        rows.label(&mut row_labels, &list_priority_labels(up, input), |_| height);
    }

    let mut region_kinds = Vec::new();
    let mut cell = |input_here: Option<TypedInput>| {
        let Some(here) = input_here else { return html! { <span class="break" /> } };
        let text = here.text();
        let run_result = run_results.iter().find(|result| result.0 == text).map(|result| result.1);
        let region_kind = map.classify_square(&here, run_result);
        region_kinds.extend((!region_kinds.contains(&region_kind)).then_some(region_kind));
        let chosen = (here == *input).then_some("chosen");
        html! {
            <span
                class={classes!(cell_class(region_kind), chosen)}
                title={text}
                data-sign={region_kind.get_appearance().1}
                onclick={on_input.reform(move |_| here.clone())}
            />
        }
    };
    let mut lines = Vec::new();
    for &row in rows.0.iter().rev() {
        let base = row.map(|row| up.map_or(input.clone(), |up| up.with(input, row)));
        let cells = columns.0.iter().map(|&column| Some(across.with(base.as_ref()?, column?)));
        let cells: Html = cells.map(&mut cell).collect();
        let label = up.zip(row.filter(|row| row_labels.contains(row)));
        let label =
            label.map(|(up, row)| up.format_value(row)).or(row.is_none().then(|| "⋮".into()));
        lines.push(html! {
            <>
                <span class="tick up">{ label }</span>
                <span class={classes!("cells", row.is_none().then_some("broken"))}>{ cells }</span>
            </>
        });
    }

    let mut moves = vec![(["ArrowLeft", "ArrowRight"], across.clone(), columns.clone())];
    moves.extend(up.map(|up| (["ArrowDown", "ArrowUp"], up.clone(), rows)));
    let (from, on_move) = (input.clone(), on_input.clone());
    let onkeydown = move |event: KeyboardEvent| {
        for (keys, dimension, axis) in &moves {
            if let Some(direction) = keys.iter().position(|key| *key == event.key()) {
                consume(&event);
                let value = axis.beside(dimension.get(&from), direction == 1, &dimension.range);
                on_move.emit(dimension.with(&from, value));
            }
        }
    };
    let (shape, label) = match up {
        Some(up) => ("plane", format!("Plane of {} and {}", across.name, up.name)),
        None => ("line", format!("Number line of {}", across.name)),
    };
    order::sort(&mut region_kinds, |&region_kind| region_kind as i128);
    let key = region_kinds.iter().map(|&region_kind| {
        (cell_class(region_kind), region_kind.get_appearance().1, region_kind.get_appearance().2)
    });
    html! {
        <figure class={classes!("input-picture", shape)}>
            <div
                class="map"
                role="application"
                tabindex="0"
                aria-label={format!("{label}. The arrow keys choose an input and run it.")}
                {onkeydown}
            >
                <div class="lattice" aria-hidden="true">
                    <code class="name up">{ up.map(|up| format!("↑ {}", up.name)) }</code>
                    { for lines }
                    <span class={classes!("ticks", across.is_float().then_some("upright"))}>
                        { column_labels(across, &columns, input, up.is_none()) }
                    </span>
                    <code class="name across">{ &across.name }{ " →" }</code>
                </div>
            </div>
            <figcaption>
                { legend(key) }
                <span class="aside">{ "Each square is one input. Click one to run it." }</span>
            </figcaption>
        </figure>
    }
}

fn cell_class(region_kind: RegionKind) -> Classes {
    classes!("cell", get_style_class(region_kind.get_appearance().0))
}

/// The values to label first.
fn list_priority_labels(dimension: &Dimension, input: &TypedInput) -> Vec<i128> {
    [&dimension.landmarks[..], &[dimension.get(input)]].concat()
}

fn column_labels(dimension: &Dimension, axis: &Axis, input: &TypedInput, is_wide: bool) -> Html {
    if dimension.is_float() {
        let label = |value| html! { <span class="tick">{ dimension.format_value(value) }</span> };
        return dimension.range.clone().map(label).collect();
    }
    let length = |value| dimension.format_value(value).chars().count();
    // A long label near an end would stick out of the picture, so it runs inward from its cell.
    let anchor = |value| {
        let (position, overhang) = (axis.position(value)?, length(value).saturating_sub(2) / 3);
        let side = (position < overhang).then_some("from-start");
        side.or((position + overhang >= axis.0.len()).then_some("from-end"))
    };
    let mut labelled = Vec::new();
    let mut label_more = |characters: f64| {
        let width = |value| match dimension.is_pointer {
            true => 1.0,
            false if anchor(value).is_some() => (2 * length(value)) as f64 / characters,
            false => (length(value) + 1) as f64 / characters,
        };
        axis.label(&mut labelled, &list_priority_labels(dimension, input), width);
        labelled.len()
    };
    let always = label_more(CHARACTERS_PER_CELL[0]);
    if is_wide {
        label_more(CHARACTERS_PER_CELL[1]);
    }
    let label = |&value: &Option<i128>| {
        let Some(value) = value else { return html! { <span class="tick break" /> } };
        let rank = labelled.iter().position(|&labelled_value| labelled_value == value);
        let anchor = anchor(value).filter(|_| !dimension.is_pointer);
        let class = classes!("tick", anchor, (rank >= Some(always)).then_some("minor"));
        html! { <span {class}>{ rank.map(|_| dimension.format_value(value)) }</span> }
    };
    axis.0.iter().map(label).collect()
}
