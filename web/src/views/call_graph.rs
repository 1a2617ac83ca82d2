//! The call graph in layers: callers above their callees, and each near those that call it.

use lockstep_report::{FunctionReport, FunctionStatus};

use super::grid::head;
use crate::order;

/// A larger graph shows only this many functions, the changed ones first.
const MAX_NODE_COUNT: usize = 40;
const MAX_NAME_LENGTH: usize = 22;
/// The height of a node.
pub const HEIGHT: f64 = 46.0;
const CHARACTER: f64 = 8.6;
const GAP: [f64; 2] = [30.0, 44.0];
const MARGIN: f64 = 28.0;

/// Where the functions and their calls are drawn.
#[derive(Debug, PartialEq)]
pub struct CallGraph {
    /// The functions that are shown.
    pub nodes: Vec<Node>,
    /// The calls between them.
    pub edges: Vec<Edge>,
    /// Its width and height.
    pub size: [f64; 2],
}

/// One function.
#[derive(Debug, PartialEq)]
pub struct Node {
    /// Its position in the report.
    pub function: usize,
    /// Its name, cut short if it is long.
    pub label: String,
    /// The middle of its top edge.
    pub top: [f64; 2],
    /// Its width.
    pub width: f64,
}

/// The calls from one function to another.
#[derive(Debug, PartialEq)]
pub struct Edge {
    /// The SVG paths of the arrow's shaft and head.
    pub paths: [String; 2],
    /// Whether refinement looked inside the callee for this caller.
    pub is_refined: bool,
}

impl CallGraph {
    /// Lays out a report's functions.
    pub fn from_functions(functions: &[FunctionReport]) -> Self {
        let mut displayed: Vec<_> = (0..functions.len()).rev().collect();
        order::sort(&mut displayed, |&index| {
            (functions[index].status == FunctionStatus::Unchanged).into()
        });
        displayed.truncate(MAX_NODE_COUNT);
        order::sort(&mut displayed, |&index| index as i128);
        let find =
            |name: &String| displayed.iter().position(|&index| is_named(&functions[index], name));
        let callees = |&index: &usize| functions[index].calls.iter().filter_map(find).collect();
        let callees: Vec<Vec<_>> = displayed.iter().map(callees).collect();

        let mut nodes: Vec<_> =
            displayed.iter().map(|&index| Node::new(index, &functions[index].name)).collect();
        let layers = layers(&callees);
        let width_of = |layer: &[usize], nodes: &[Node]| {
            layer.iter().map(|&index| nodes[index].width + GAP[0]).sum::<f64>() - GAP[0]
        };
        let width =
            layers.iter().map(|layer| width_of(layer, &nodes)).fold(0.0, f64::max) + 2.0 * MARGIN;
        let mut top = MARGIN / 2.0;
        for mut layer in layers {
            order::sort(&mut layer, |callee| {
                let callers = (0..nodes.len()).filter(|&index| callees[index].contains(callee));
                let positions: Vec<_> = callers.map(|index| nodes[index].top[0] as usize).collect();
                (positions.iter().sum::<usize>() / positions.len().max(1)) as i128
            });
            let mut left = (width - width_of(&layer, &nodes)) / 2.0;
            for index in layer {
                nodes[index].top = [left + nodes[index].width / 2.0, top];
                left += nodes[index].width + GAP[0];
            }
            top += HEIGHT + GAP[1];
        }

        let mut edges = Vec::new();
        for (caller, callees) in nodes.iter().zip(&callees) {
            for callee in callees.iter().map(|&index| &nodes[index]) {
                let mut refinements = functions[caller.function].refinements.iter();
                let is_refined = refinements.any(|refinement| {
                    refinement.loop_line.is_none()
                        && is_named(&functions[callee.function], &refinement.function)
                });
                edges.push(Edge { paths: arrow(caller, callee), is_refined });
            }
        }
        Self { nodes, edges, size: [width, top - GAP[1] + MARGIN / 2.0] }
    }
}

impl Node {
    fn new(function: usize, name: &str) -> Self {
        let mut label: String = name.chars().take(MAX_NAME_LENGTH).collect();
        label.extend((label != name).then_some('…'));
        let width = CHARACTER * label.chars().count().max(14) as f64 + 22.0;
        Self { function, label, top: [0.0; 2], width }
    }
}

fn is_named(function: &FunctionReport, name: &str) -> bool {
    function.name == name || function.new_name.as_deref() == Some(name)
}

/// The nodes by depth. Each lies below all its callers, but for those that close a cycle.
fn layers(callees: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let (mut left, mut layers): (Vec<_>, Vec<Vec<_>>) = ((0..callees.len()).collect(), Vec::new());
    while !left.is_empty() {
        let callers = |node: usize| {
            left.iter().filter(|&&caller| caller != node && callees[caller].contains(&node)).count()
        };
        let mut layer: Vec<_> = left.iter().copied().filter(|&node| callers(node) == 0).collect();
        if layer.is_empty() {
            let is_called = |node| {
                layers.iter().flatten().any(|&caller: &usize| callees[caller].contains(node))
            };
            layer.extend(left.iter().find(|&node| is_called(node)).or(left.last()));
        }
        left.retain(|node| !layer.contains(node));
        layers.push(layer);
    }
    layers
}

/// A call to the next layer goes straight down, a longer one round the left, and one back round
/// the right.
fn arrow(caller: &Node, callee: &Node) -> [String; 2] {
    let drop = callee.top[1] - caller.top[1];
    let side = |node: &Node, sign: f64, height: f64| {
        [node.top[0] + sign * node.width / 2.0, node.top[1] + HEIGHT * height]
    };
    let [start, first, second, end] = if drop > 0.0 && drop < 1.5 * (HEIGHT + GAP[1]) {
        let lean = ((callee.top[0] - caller.top[0]) / 300.0).clamp(-0.7, 0.7);
        let (start, end) = (side(caller, lean, 1.0), side(callee, -lean, 0.0));
        [start, [start[0], start[1] + GAP[1] / 2.0], [end[0], end[1] - GAP[1] * 0.6], end]
    } else {
        let sign = if drop > 0.0 { -1.0 } else { 1.0 };
        let (start, end) = (side(caller, sign, 0.75), side(callee, sign, 0.25));
        let bend_x = sign * ((sign * start[0]).max(sign * end[0]) + MARGIN);
        [start, [bend_x, start[1] + 6.0], [bend_x, end[1] - 6.0], end]
    };
    let [start_text, first, second_text, end_text] =
        [start, first, second, end].map(|[x, y]| format!("{x:.1} {y:.1}"));
    [format!("M{start_text}C{first} {second_text} {end_text}"), head(second, end)]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    #[test]
    fn callers_stand_above_callees_and_cycles_end() {
        assert_eq!(layers(&[vec![], vec![0], vec![0, 1]]), [[2], [1], [0]]);
        assert_eq!(layers(&[vec![1, 0], vec![0], vec![0]]), [[2], [0], [1]]);
        assert_eq!(layers(&[vec![1], vec![0]]), [[1], [0]]);
    }

    #[test]
    fn a_refined_call_is_marked_under_either_name() {
        let functions: Vec<_> = sample(json!([
            {"name": "a", "new_name": "b"},
            {"name": "c"},
            {"name": "f", "calls": ["b", "c", "printf"], "refinements": [{"function": "a"}]},
        ]));
        let graph = CallGraph::from_functions(&functions);
        assert_eq!(
            graph.edges.iter().map(|edge| edge.is_refined).collect::<Vec<_>>(),
            [true, false]
        );
        assert!(graph.nodes[1].top[0] - graph.nodes[0].top[0] > graph.nodes[0].width);
    }

    #[test]
    fn a_large_graph_keeps_its_changed_functions() {
        let mut functions = vec![sample(json!({"status": "unchanged"})); 100];
        functions[3] = sample(json!({"status": "different"}));
        let nodes = CallGraph::from_functions(&functions).nodes;
        assert_eq!((nodes.len(), nodes[0].function), (MAX_NODE_COUNT, 3));
    }
}
