//! Sub-states as shapes on the plane of two integers, as a rule one variable's old and new value.

use lockstep_report::SubState;
use yew::prelude::*;

use super::parts::{at, axis_menus, legend, note};
use crate::order;
use crate::views::plot::{Window, are_counterparts, choose_axes, names, outline};
use crate::views::projection::{HalfPlane, project_sub_state};

/// The side of the square, and its distance from the top.
const SIDE: f64 = 240.0;
const TOP: f64 = 26.0;
/// The width of a digit in a label.
const DIGIT: f64 = 7.0;

/// One shape.
#[derive(Clone, PartialEq)]
pub(super) struct Layer {
    pub state: SubState,
    /// How it is drawn.
    pub class: &'static str,
    pub label: Option<u32>,
}

impl Layer {
    /// Numbered cases.
    pub(super) fn cases(states: &[SubState]) -> Vec<Self> {
        let case = |(number, state): (u32, &SubState)| {
            let class = if state.differing.is_empty() { "status-same" } else { "status-unknown" };
            Self { state: state.clone(), class, label: Some(number) }
        };
        (1..).zip(states).map(case).collect()
    }
}

/// One square, with what stands above and below it.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Panel {
    pub above: Html,
    pub layers: Vec<Layer>,
    pub below: Html,
}

impl From<Vec<Layer>> for Panel {
    fn from(layers: Vec<Layer>) -> Self {
        Self { layers, ..Self::default() }
    }
}

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    /// The old and new names of the variables that both versions have.
    pub variables: Vec<[String; 2]>,
    /// They share their axes and their scale.
    pub panels: Vec<Panel>,
    /// More sub-states that the axes must suit, so that they hold still from step to step.
    #[prop_or_default]
    pub context: Vec<SubState>,
}

#[component]
pub(super) fn Plot(Props { variables, panels, context }: &Props) -> Html {
    let chosen = use_state(|| None::<[String; 2]>);
    let displayed = panels.iter().flat_map(|panel| &panel.layers).map(|layer| &layer.state);
    let states: Vec<_> = displayed.chain(context).collect();
    let names = names(variables, &states);
    let still_chosen =
        (*chosen).clone().filter(|axes| axes.iter().all(|axis| names.contains(axis)));
    let groups = list_compared_groups(panels);
    let automatic = choose_axes(variables, &states, &groups).filter(|_| !states.is_empty());
    let is_uniform = groups.len() > 1 && automatic.as_ref().is_some_and(|(_, differs)| !differs);
    let axes = automatic.map(|(axes, _)| still_chosen.unwrap_or(axes));
    let scene = axes.as_ref().map(|axes| {
        let has_diagonal = are_counterparts(variables, axes);
        let projections: Vec<_> =
            states.iter().map(|state| project_sub_state(state, variables, axes)).collect();
        Scene { variables, axes, has_diagonal, windows: Window::around(&projections, has_diagonal) }
    });
    let panel = |panel: &Panel| {
        html! {
            <div class="stack">
                { panel.above.clone() }
                if let Some(scene) = scene.as_ref().filter(|_| !panel.layers.is_empty()) {
                    { scene.draw(&panel.layers) }
                }
                { panel.below.clone() }
            </div>
        }
    };
    let drawn_panels = html! { <div class="panels">{ for panels.iter().map(panel) }</div> };
    let Some(scene) = scene else { return html! { <div class="plot bare">{ drawn_panels }</div> } };
    let positions =
        scene.axes.each_ref().map(|axis| names.iter().take_while(|name| *name != axis).count());
    let choices = names.clone();
    let on_axes = Callback::from(move |axes: [usize; 2]| {
        chosen.set(Some(axes.map(|index| choices[index].clone())))
    });
    html! {
        <div class="plot stack">
            { axis_menus(&names, positions, &on_axes) }
            { drawn_panels }
            if scene.has_diagonal {
                { legend([(classes!("stroke", "diagonal"), "", "Old and new are equal")]) }
            }
            if is_uniform {
                { note("These shapes coincide on every pair of axes that was tried.") }
            }
            if scene.has_hidden_shape(panels) {
                { note("A shape lies wholly outside the frame, near the limit of a type. The table has it.") }
            }
            { note(
                "A shape holds every pair of values that can occur, and perhaps more. One that \
                 meets the frame goes on beyond it."
            ) }
        </div>
    }
}

/// What the picture sets side by side: its panels, or else the unnumbered layers of each class.
fn list_compared_groups(panels: &[Panel]) -> Vec<Vec<&SubState>> {
    let groups: Vec<_> = match panels {
        [panel] => {
            let groups = panel.layers.chunk_by(|first, second| first.class == second.class);
            groups.filter(|layers| layers[0].label.is_none()).collect()
        }
        _ => panels
            .iter()
            .map(|panel| &panel.layers[..])
            .filter(|layers| !layers.is_empty())
            .collect(),
    };
    groups.into_iter().map(|layers| layers.iter().map(|layer| &layer.state).collect()).collect()
}

struct Scene<'a> {
    variables: &'a [[String; 2]],
    axes: &'a [String; 2],
    has_diagonal: bool,
    windows: [Window; 2],
}

impl Scene<'_> {
    fn has_hidden_shape(&self, panels: &[Panel]) -> bool {
        panels.iter().flat_map(|panel| &panel.layers).any(|layer| {
            outline(&project_sub_state(&layer.state, self.variables, self.axes), self.windows)
                .is_empty()
        })
    }

    fn draw(&self, layers: &[Layer]) -> Html {
        let ([across, up], [x_name, y_name]) = (self.windows, self.axes);
        let label = |tick: f64| (tick + 0.0).to_string().replace('-', "−");
        let longest = up.ticks().into_iter().map(|tick| label(tick).chars().count()).max();
        let left = 12.0 + DIGIT * longest.unwrap_or(0).max(3) as f64;
        let locate = |[x, y]: [f64; 2]| [left + x * SIDE, TOP + (1.0 - y) * SIDE];
        let path = |corners: &[[f64; 2]]| {
            let corners = corners.iter().map(|&corner| locate(corner).map(at).join(" "));
            format!("M{}Z", corners.collect::<Vec<_>>().join("L"))
        };
        let outlined = |projection: &[HalfPlane]| outline(projection, self.windows);

        let (mut shapes, mut labels) = (Vec::new(), Vec::<([f64; 2], String)>::new());
        for layer in layers {
            let corners = outlined(&project_sub_state(&layer.state, self.variables, self.axes));
            let Some(&kind) = ["", "dot", "segment", "area"]
                .get(corners.len().min(3))
                .filter(|kind| !kind.is_empty())
            else {
                continue;
            };
            shapes.push((
                corners.len().min(3),
                html! { <path class={classes!("shape", kind, layer.class)} d={path(&corners)} /> },
            ));
            let mean = |axis: usize| {
                corners.iter().map(|corner| corner[axis]).sum::<f64>() / corners.len() as f64
            };
            let ([x, y], Some(number)) = (locate([mean(0), mean(1)]), layer.label) else {
                continue;
            };
            match labels.iter_mut().find(|(other, _)| (other[0] - x).hypot(other[1] - y) < 16.0) {
                Some((_, text)) => *text += &format!(", {number}"),
                None => labels.push(([x, y], number.to_string())),
            }
        }
        // The smaller shapes go on top.
        order::sort(&mut shapes, |shape| -(shape.0 as i128));
        html! {
            <svg
                viewBox={format!("0 0 {} {}", left + SIDE + 18.0, TOP + SIDE + 42.0)}
                role="img"
                aria-label={format!("Plot of {y_name} against {x_name}. The table says the same.")}
            >
                for tick in across.ticks() {
                    <path class="rule" d={path(&[0.0, 1.0].map(|y| [across.fraction(tick), y]))} />
                    <text
                        class="tick"
                        x={at(left + across.fraction(tick) * SIDE)}
                        y={at(TOP + SIDE + 16.0)}
                        text-anchor="middle"
                    >
                        { label(tick) }
                    </text>
                }
                for tick in up.ticks() {
                    <path class="rule" d={path(&[0.0, 1.0].map(|x| [x, up.fraction(tick)]))} />
                    <text
                        class="tick"
                        x={at(left - 7.0)}
                        y={at(locate([0.0, up.fraction(tick)])[1] + 4.0)}
                        text-anchor="end"
                    >
                        { label(tick) }
                    </text>
                }
                <path class="frame" d={path(&outlined(&[]))} />
                if self.has_diagonal {
                    <path class="diagonal" d={format!("M{left} {}l{SIDE} -{SIDE}", TOP + SIDE)} />
                }
                { for shapes.into_iter().map(|shape| shape.1) }
                for ([x, y], text) in labels {
                    <text class="case" x={at(x - 8.0)} y={at(y - 8.0)} text-anchor="end">
                        { text }
                    </text>
                }
                <text class="name" x={at(left)} y={at(TOP - 10.0)}>{ "↑ " }{ y_name }</text>
                <text class="name" x={at(left + SIDE)} y={at(TOP + SIDE + 36.0)} text-anchor="end">
                    { x_name }{ " →" }
                </text>
            </svg>
        }
    }
}
