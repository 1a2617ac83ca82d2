//! Read-over-write lemmas, after Christ and Hoenicke, "Weakly Equivalent Arrays".
//!
//! Arrays are linked by writes, by the branches that choices take and by true equalities. Two that
//! a path links with no write to some index must agree there. If all do, that gives their values.

use std::collections::{BTreeMap, VecDeque};

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};

use super::View;
use crate::{ArrayValue, Node, Term, Terms, Value};

/// Two cells that the candidate makes the same cell, with different values.
pub(super) struct Violation {
    cells: [Cell; 2],
    path: Vec<Link>,
}

/// A known content of an array: a read, a write, or every index of a constant array.
#[derive(Clone, Copy)]
struct Cell {
    array: usize,
    index: Option<Term>,
    value: Term,
}

#[derive(Clone, Copy)]
enum Link {
    /// The arrays agree except at this index.
    Write(Term),
    /// The arrays are equal while the formula has this value.
    While(Term, bool),
}

impl Violation {
    pub(super) fn lemma(self, terms: &mut Terms) -> Term {
        let [a, b] = self.cells;
        let mut escapes = vec![terms.eq(a.value, b.value)];
        if let (Some(a), Some(b)) = (a.index, b.index) {
            let same = terms.eq(a, b);
            escapes.push(terms.not(same));
        }
        for link in self.path {
            escapes.push(match (link, a.index.or(b.index)) {
                (Link::Write(written), Some(index)) => terms.eq(written, index),
                // Finitely many writes leave some index of two constant arrays untouched.
                (Link::Write(_), None) => Term::FALSE,
                (Link::While(formula, true), _) => terms.not(formula),
                (Link::While(formula, false), _) => formula,
            });
        }
        terms.any(escapes)
    }
}

/// Finds the violations. If there are none, `view` gets a value for each array that has a name.
pub(super) fn check(
    terms: &Terms,
    view: &mut View,
    uninterpreted: &[Term],
    budget: &Budget,
) -> Result<Vec<Violation>, Exhausted> {
    let graph = Graph::new(terms, view, uninterpreted);
    let mut violations = Vec::new();
    let named: Vec<usize> =
        (0..view.arrays.len()).filter(|i| terms.symbol(view.arrays[*i]).is_some()).collect();
    let mut reached = graph.spread(None, &[], &mut violations, budget)?;
    let content = |reached: &[Option<Reached>], array: usize| {
        reached[array].map(|reached| view.int(reached.source.value).clone())
    };
    let mut contents: Vec<_> = named
        .iter()
        .map(|i| (content(&reached, *i).unwrap_or_default(), BTreeMap::new()))
        .collect();
    for (index, cells) in &graph.cells {
        reached = graph.spread(Some(index), cells, &mut violations, budget)?;
        for (array, (_, entries)) in named.iter().zip(&mut contents) {
            entries.extend(content(&reached, *array).map(|value| ((*index).clone(), value)));
        }
    }
    for (array, (default, entries)) in named.into_iter().zip(contents) {
        view.values.insert(view.arrays[array], Value::Array(ArrayValue::new(default, entries)));
    }
    Ok(violations)
}

/// Arrays, by their position in the view.
struct Graph<'a> {
    view: &'a View,
    links: Vec<Vec<(usize, Link)>>,
    constants: Vec<Cell>,
    cells: BTreeMap<&'a IBig, Vec<Cell>>,
}

/// How the content of a cell got to an array.
#[derive(Clone, Copy)]
struct Reached {
    source: Cell,
    previous: Option<(usize, Link)>,
}

impl<'a> Graph<'a> {
    fn new(terms: &Terms, view: &'a View, uninterpreted: &[Term]) -> Self {
        let position = |array: Term| view.arrays.partition_point(|other| *other < array);
        let mut links = vec![Vec::new(); view.arrays.len()];
        let mut link = |a: Term, b: Term, link: Link| {
            links[position(a)].push((position(b), link));
            links[position(b)].push((position(a), link));
        };
        let (mut constants, mut cells) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let mut cell = |array: Term, index: Option<Term>, value: Term| {
            let list = index.map_or(&mut constants, |i| cells.entry(view.int(i)).or_default());
            list.push(Cell { array: position(array), index, value });
        };
        for &term in view.arrays.iter().chain(uninterpreted) {
            match *terms.node(term) {
                Node::ConstantArray(value) => cell(term, None, value),
                Node::Select(array, index) => cell(array, Some(index), term),
                Node::Store(array, index, value) => {
                    cell(term, Some(index), value);
                    link(term, array, Link::Write(index));
                }
                Node::Ite(condition, then, otherwise) => {
                    let holds = view.holds(condition);
                    link(term, if holds { then } else { otherwise }, Link::While(condition, holds));
                }
                Node::Equal(a, b) if view.holds(term) => link(a, b, Link::While(term, true)),
                _ => {}
            }
        }
        Self { view, links, constants, cells }
    }

    /// Spreads the contents at one index, or at an index that nothing mentions, to all the arrays
    /// that must share them.
    fn spread(
        &self,
        index: Option<&IBig>,
        cells: &[Cell],
        violations: &mut Vec<Violation>,
        budget: &Budget,
    ) -> Result<Vec<Option<Reached>>, Exhausted> {
        budget.consume_steps(2 + self.links.len() as u64)?;
        let mut reached: Vec<Option<Reached>> = vec![None; self.links.len()];
        for &cell in self.constants.iter().chain(cells) {
            if let Some(Reached { source, .. }) = reached[cell.array] {
                // A clash of two constant arrays is reported once, not at every index.
                let is_new = index.is_none() || cell.index.is_some();
                if is_new && self.view.int(source.value) != self.view.int(cell.value) {
                    let step = |array: usize| reached[array].and_then(|reached| reached.previous);
                    let path = std::iter::successors(step(cell.array), |(array, _)| step(*array));
                    let path: Vec<Link> = path.map(|(_, link)| link).collect();
                    budget.consume_steps(8 * path.len() as u64)?;
                    violations.push(Violation { cells: [source, cell], path });
                }
                continue;
            }
            reached[cell.array] = Some(Reached { source: cell, previous: None });
            let mut frontier = VecDeque::from([cell.array]);
            while let Some(array) = frontier.pop_front() {
                for &(next, link) in &self.links[array] {
                    let is_cut =
                        matches!(link, Link::Write(at) if Some(self.view.int(at)) == index);
                    if !is_cut && reached[next].is_none() {
                        reached[next] =
                            Some(Reached { source: cell, previous: Some((array, link)) });
                        frontier.push_back(next);
                    }
                }
            }
        }
        Ok(reached)
    }
}
