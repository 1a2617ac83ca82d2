//! The arrays, structs and pointers of both versions at one moment, as boxes and arrows.

use lockstep_report::Moment;
use yew::prelude::*;

use super::listing::SIDES;
use super::parts::{arrow, at, diagram, note};
use crate::components::parts::side_name;
use crate::model::Side;
use crate::views::memory_graph::{CellBox, HEIGHT, MemoryGraph};
use crate::views::stepping::Position;

pub(super) fn draw_memory(positions: &[Position<'_>; 2], moment: &Moment) -> Html {
    let graphs = positions.each_ref().map(|position| {
        let variables: Vec<_> = position.run.variables_at(position.step).collect();
        MemoryGraph::from_variables(&variables, &moment.differing)
    });
    if graphs.iter().all(|graph| graph.cells.is_empty()) {
        return Html::default();
    }
    html! {
        <div class="stack memory moment">
            <div class="pair">{ for SIDES.into_iter().zip(&graphs).map(draw_graph) }</div>
            if graphs.iter().any(|graph| graph.has_unnamed_object) {
                { note("A local or heap object is drawn again for each pointer to it, from where that points.") }
            }
            if graphs.iter().any(|graph| graph.is_truncated) {
                { note("The picture leaves out some objects or cells.") }
            }
        </div>
    }
}

fn draw_graph((side, graph): (Side, &MemoryGraph)) -> Html {
    let label = if side == Side::Old { "Old memory" } else { "New memory" };
    let body = html! {
        <>
            { for graph.cells.iter().map(draw_cell) }
            for paths in &graph.arrows { { arrow("pointer", paths.clone()) } }
        </>
    };
    html! {
        <div>
            <p class="title"><b>{ side_name(side) }</b><span>{ "memory" }</span></p>
            { diagram(label, graph.size, "img", body) }
        </div>
    }
}

fn draw_cell(cell: &CellBox) -> Html {
    let ([x, y], middle) = (cell.corner, at(cell.corner[0] + cell.width / 2.0));
    html! {
        <g class={classes!("scalar-box", cell.differs.then_some("differs"), (!cell.pointers.is_empty()).then_some("target"))}>
            <rect x={at(x)} y={at(y)} width={at(cell.width)} height={at(HEIGHT)} />
            <text class="label" x={middle.clone()} y={at(y + 13.0)} text-anchor="middle">{ &cell.label }</text>
            <text x={middle} y={at(y + 31.0)} text-anchor="middle">{ &cell.value }</text>
            <text class="tag" x={at(x)} y={at(y - 6.0)}>
                { cell.caption.as_ref().map(|caption| format!("{caption}: ")) }
                if !cell.pointers.is_empty() { { cell.pointers.join(",") }{ "↓" } }
            </text>
        </g>
    }
}
