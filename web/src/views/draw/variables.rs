//! The variables of both versions at one moment, side by side.

use lockstep_report::{Cell, Storage, Variable};
use yew::prelude::*;

use super::parts::table;
use crate::components::parts::sentence;
use crate::views::stepping::{Held, Position, Row};

pub(super) fn variable_table(rows: &[Row<'_>], positions: &[Position<'_>; 2]) -> Html {
    let mut drawn: Vec<_> = rows.iter().map(row).collect();
    if positions.iter().any(|position| position.is_at_end) {
        drawn.push(html! {
            <tr class="ending">
                <th scope="row">{ "Outcome" }</th>
                for position in positions {
                    <td>{ position.is_at_end.then(|| sentence(&position.run.summary)) }</td>
                }
            </tr>
        });
    }
    if drawn.is_empty() {
        return Html::default();
    }
    html! {
        <div class="variables moment">
            { table("Variables", &["Variable", "Old", "New"], drawn) }
        </div>
    }
}

fn row(row: &Row<'_>) -> Html {
    let storage = match row.storage {
        Storage::Local => None,
        Storage::Memory => Some("input memory"),
        Storage::Global => Some("global"),
    };
    let side = |side: usize| {
        let counterpart = row.held[1 - side].as_ref().filter(|_| row.differs).map(|held| held.now);
        html! { <td>{ row.held[side].as_ref().map(|held| value(held, counterpart)) }</td> }
    };
    html! {
        <tr class={classes!(row.differs.then_some("status-differs"))}>
            <th scope="row">
                <code>{ row.name }</code>
                if row.differs {
                    <span class="sign" role="img" aria-label="differs">{ "≠" }</span>
                }
                { storage.map(|storage| html! { <>{ " " }<span class="aside">{ storage }</span></> }) }
            </th>
            { side(0) }
            { side(1) }
        </tr>
    }
}

/// A value, as a box for each of its scalars. `counterpart` is the other version's, if that differs.
fn value(held: &Held<'_>, counterpart: Option<&Variable>) -> Html {
    let Held { now, before, is_changed } = *held;
    if now.cells.is_empty() {
        let was = before.filter(|_| is_changed).and_then(|before| before.value.as_ref());
        return html! {
            <>
                <code class={classes!("scalar", is_changed.then_some("changed"))}>
                    { text(&now.value) }
                </code>
                if let Some(was) = was {
                    { " " }<span class="aside">{ "was " }{ was }</span>
                }
            </>
        };
    }
    let cell = |cell: &Cell| {
        let is_other = |other: &Variable| {
            other.cells.iter().any(|other| other.path == cell.path && other.value != cell.value)
        };
        let differs = counterpart.is_some_and(is_other);
        let class = classes!(
            before.is_some_and(is_other).then_some("changed"),
            differs.then_some("differs")
        );
        html! {
            <li {class}>
                <span class="path">{ &cell.path }{ differs.then_some(" ≠") }</span>
                <code>{ text(&cell.value) }</code>
            </li>
        }
    };
    html! {
        <>
            if let Some(complete) = now.value.as_ref().filter(|complete| !complete.starts_with('{')) {
                <code>{ complete }</code>
            }
            <ul class="boxes">
                { for now.cells.iter().map(cell) }
                if now.has_more {
                    <li class="more">{ "…" }</li>
                }
            </ul>
        </>
    }
}

fn text(value: &Option<String>) -> Html {
    value.as_deref().map_or_else(|| html! { <i>{ "not set" }</i> }, Html::from)
}
