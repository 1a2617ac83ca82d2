//! One version's arrays, structs and pointers at one step, as boxes and arrows.
//!
//! Each object is a row of cells. An object lies one level below the first that points at it, so a
//! list runs down and a tree spreads out. A pointer variable is a tag above the cell that it points at.

use lockstep_report::{Cell, Storage, Variable};

use super::grid::head;

/// The most objects that are drawn, and the most cells of one.
const MAX_OBJECT_COUNT: usize = 16;
const MAX_CELL_COUNT: usize = 16;
/// A longer value is cut short.
const MAX_VALUE_LENGTH: usize = 12;
/// The height of a cell.
pub const HEIGHT: f64 = 38.0;
const CHARACTER_WIDTH: f64 = 7.6;
/// The gap between two objects, across and down.
const GAP: [f64; 2] = [22.0, 38.0];
const MARGIN: f64 = 24.0;

/// Where everything is drawn.
#[derive(Debug, Default, PartialEq)]
pub struct MemoryGraph {
    /// The cells of all objects.
    pub cells: Vec<CellBox>,
    /// The SVG paths of each arrow's shaft and head.
    pub arrows: Vec<[String; 2]>,
    /// Its width and height.
    pub size: [f64; 2],
    /// Whether objects or cells are left out.
    pub is_truncated: bool,
    /// Whether it has an object without a name, which is drawn once for each pointer to it.
    pub has_unnamed_object: bool,
}

/// One scalar.
#[derive(Debug, Default, PartialEq)]
pub struct CellBox {
    /// Its index or field.
    pub label: String,
    /// Its value, or a dot for a pointer that has an arrow.
    pub value: String,
    /// The pointer variables that point at it.
    pub pointers: Vec<String>,
    /// The name of its object, if it is the first cell of a variable.
    pub caption: Option<String>,
    /// Whether it belongs to a variable that differs between the versions.
    pub differs: bool,
    /// Its top left corner.
    pub corner: [f64; 2],
    /// Its width.
    pub width: f64,
}

/// A graph that is being built.
#[derive(Default)]
struct Builder {
    graph: MemoryGraph,
    /// The indices of each object's cells.
    objects: Vec<std::ops::Range<usize>>,
    /// Each lvalue that a pointer can name, with the index of its first cell.
    addresses: Vec<(String, usize)>,
    /// The cells that point at a named lvalue.
    pending_pointers: Vec<(usize, String)>,
    /// The indices of each pointer's cell and of its target.
    edges: Vec<[usize; 2]>,
}

impl MemoryGraph {
    /// Lays out `variables`, of which those named in `differing` differ between the versions.
    pub fn from_variables(variables: &[&Variable], differing: &[String]) -> Self {
        let mut builder = Builder::default();
        for variable in variables {
            builder.add_variable(variable, differing.contains(&variable.name));
        }
        for (source, target) in std::mem::take(&mut builder.pending_pointers) {
            builder.edges.extend(builder.find_cell(&target).map(|target| [source, target]));
        }
        for variable in variables.iter().filter(|variable| variable.storage != Storage::Memory) {
            if let Some(index) =
                variable.target.as_ref().and_then(|target| builder.find_cell(target))
            {
                builder.graph.cells[index].pointers.push(variable.name.clone());
            }
        }
        builder.lay_out()
    }
}

impl Builder {
    fn add_variable(&mut self, variable: &Variable, differs: bool) {
        let mut scalar = Cell::default();
        (scalar.value, scalar.target) = (variable.value.clone(), variable.target.clone());
        scalar.addresses.clone_from(&variable.addresses);
        let is_scalar_object = variable.storage == Storage::Memory && variable.cells.is_empty();
        let cells = if is_scalar_object { std::slice::from_ref(&scalar) } else { &variable.cells };
        let Some(first) = self.add_object(cells, differs) else { return };
        self.graph.has_unnamed_object |= variable.is_pointer && !is_scalar_object;
        match variable.storage {
            // Input memory is named after where the pointers started, which misleads once they move.
            Storage::Memory => {}
            _ if variable.is_pointer => {
                self.graph.cells[first].pointers.push(variable.name.clone())
            }
            _ => self.graph.cells[first].caption = Some(variable.name.clone()),
        }
    }

    /// Adds an object and the unnamed ones that it points at, and returns the index of its first cell.
    fn add_object(&mut self, cells: &[Cell], differs: bool) -> Option<usize> {
        let is_full = self.objects.len() == MAX_OBJECT_COUNT;
        self.graph.is_truncated |= cells.len() > MAX_CELL_COUNT || is_full && !cells.is_empty();
        let (cells, first) = (&cells[..cells.len().min(MAX_CELL_COUNT)], self.graph.cells.len());
        if cells.is_empty() || is_full {
            return None;
        }
        self.objects.push(first..first + cells.len());
        for (index, cell) in (first..).zip(cells) {
            let value = cell.value.as_deref().unwrap_or("?");
            let mut text: String = value.chars().take(MAX_VALUE_LENGTH).collect();
            text.extend((text != value).then_some('…'));
            self.graph.cells.push(CellBox {
                label: cell.path.clone(),
                value: text,
                differs,
                ..CellBox::default()
            });
            self.addresses.extend(cell.addresses.iter().map(|address| (address.clone(), index)));
            self.pending_pointers.extend(cell.target.clone().map(|target| (index, target)));
        }
        for (index, cell) in (first..).zip(cells) {
            if let Some(target) = self.add_object(&cell.target_cells, differs) {
                self.edges.push([index, target]);
                self.graph.has_unnamed_object = true;
            }
        }
        Some(first)
    }

    fn find_cell(&self, address: &str) -> Option<usize> {
        self.addresses.iter().find(|(other, _)| other == address).map(|&(_, index)| index)
    }

    fn lay_out(mut self) -> MemoryGraph {
        for &[source, _] in &self.edges {
            self.graph.cells[source].value = "●".into();
        }
        for cell in &mut self.graph.cells {
            let length = cell.value.chars().count().max(cell.label.chars().count()).max(3);
            cell.width = CHARACTER_WIDTH * length as f64 + 12.0;
        }
        let mut is_positioned = vec![false; self.objects.len()];
        let is_target = |object: usize| {
            self.edges.iter().any(|[_, target]| self.objects[object].contains(target))
        };
        let (roots, others): (Vec<_>, Vec<_>) =
            (0..self.objects.len()).partition(|&object| !is_target(object));
        for object in roots.into_iter().chain(others) {
            if !is_positioned[object] {
                // An object with no pointer to it starts below all that has been drawn.
                let top = self.graph.size[1] + MARGIN;
                self.position_object(object, [MARGIN, top], &mut is_positioned);
            }
        }
        self.graph.size = self.graph.size.map(|length| length + MARGIN / 2.0);
        let cells = &self.graph.cells;
        self.graph.arrows = self
            .edges
            .iter()
            .map(|&[source, target]| draw_arrow(&cells[source], &cells[target]))
            .collect();
        self.graph
    }

    /// Puts `object` at `corner` and its targets below it, and returns the right edge of them all.
    fn position_object(
        &mut self,
        object: usize,
        corner: [f64; 2],
        is_positioned: &mut [bool],
    ) -> f64 {
        is_positioned[object] = true;
        let mut right = corner[0];
        for cell in &mut self.graph.cells[self.objects[object].clone()] {
            cell.corner = [right, corner[1]];
            right += cell.width;
        }
        let mut left = corner[0];
        for [source, target] in self.edges.clone() {
            let child =
                self.objects.iter().position(|cells| cells.contains(&target)).unwrap_or(object);
            if self.objects[object].contains(&source) && !is_positioned[child] {
                let edge =
                    self.position_object(child, [left, corner[1] + HEIGHT + GAP[1]], is_positioned);
                (left, right) = (edge + GAP[0], right.max(edge));
            }
        }
        self.graph.size =
            [self.graph.size[0].max(right + MARGIN), self.graph.size[1].max(corner[1] + HEIGHT)];
        right
    }
}

/// An arrow down to a lower level ends at the top right of its target, clear of the tags. Any other
/// goes round the right.
fn draw_arrow(source: &CellBox, target: &CellBox) -> [String; 2] {
    let start = [source.corner[0] + source.width / 2.0, source.corner[1] + HEIGHT - 11.0];
    let end = [target.corner[0] + target.width - 6.0, target.corner[1]];
    let (first, second) = match target.corner[1] > source.corner[1] {
        true => ([start[0], start[1] + GAP[1] * 0.8], [end[0] + 8.0, end[1] - GAP[1] * 0.6]),
        false => (
            [start[0] + source.width + MARGIN, start[1]],
            [start[0].max(end[0]) + source.width + MARGIN, end[1] - MARGIN * 1.5],
        ),
    };
    let [start_text, first_text, second_text, end_text] =
        [start, first, second, end].map(|[x, y]| format!("{x:.1} {y:.1}"));
    [format!("M{start_text}C{first_text} {second_text} {end_text}"), head(second, end)]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    #[test]
    fn cyclic_list_is_drawn_once_with_the_current_target_tagged() {
        let create_node = |address: &str, next: &str| json!({"storage": "memory", "cells": [{"path": ".next", "addresses": [address], "target": next}]});
        let pointer = json!({"name": "p", "is_pointer": true, "target": "second"});
        let variables: Vec<Variable> = sample(json!([
            pointer,
            create_node("first", "second"),
            create_node("second", "first")
        ]));
        let graph = MemoryGraph::from_variables(&variables.iter().collect::<Vec<_>>(), &[]);
        let [first, second] = &graph.cells[..] else { panic!("expected 2 cells: {graph:?}") };
        assert_eq!(
            (first.pointers.len(), &second.pointers[..], graph.arrows.len()),
            (0, &["p".to_owned()][..], 2)
        );
        assert!(second.corner[1] > first.corner[1] + HEIGHT);
    }
}
