//! Large constant arrays, at a cost for each read that does not depend on their length.
//!
//! A read at a constant index gives the element. Any other is an uninterpreted function of the index,
//! within the bounds of the elements. Equal arrays are one table, and an array that differs from a
//! table in a few elements is that table with stores, so that a solver finds the changed indices.

use lockstep_ir::IntRange;
use lockstep_solver::{Sort, Term};

use crate::{Operator, Theory};

/// An array that differs from a table in more elements than this is a table of its own.
const MAX_STORE_COUNT: usize = 64;

/// The elements of a constant array.
pub(super) struct Table {
    /// Integer constants by rising index. Every other element is zero.
    elements: Vec<(u64, Term)>,
    range: IntRange,
}

impl Theory {
    /// The array that has the integer constants `elements`, by rising index, and zeros elsewhere.
    pub(crate) fn make_table(&mut self, elements: Vec<(u64, Term)>) -> Term {
        if elements.len() <= MAX_STORE_COUNT {
            let zeros = self.terms.constant_array(Term::ZERO);
            return self.store_elements(zeros, elements);
        }
        let mut tables = self.tables.iter().enumerate();
        let similar = tables
            .find_map(|(number, table)| Some((number, list_changes(&table.elements, &elements)?)));
        let (number, changes) = similar.unwrap_or_else(|| {
            let range = self.compute_range(&elements);
            self.tables.push(Table { elements, range });
            (self.tables.len() - 1, Vec::new())
        });
        let table = self.apply(Operator::Table(number), (Sort::Array, IntRange::ALL), &[]);
        self.store_elements(table, changes)
    }

    pub(super) fn read_table(&mut self, table: usize, index: Term) -> Term {
        self.apply(Operator::TableCell(table), (Sort::Int, self.tables[table].range), &[index])
    }

    /// The element at `index`, if that is a constant.
    pub(super) fn fold_table_cell(&self, table: usize, index: Term) -> Option<Term> {
        let index = u64::try_from(self.terms.as_int(index)?).ok();
        let element = index.and_then(|index| find_element(&self.tables[table].elements, index));
        Some(element.unwrap_or(Term::ZERO))
    }

    fn store_elements(&mut self, array: Term, elements: Vec<(u64, Term)>) -> Term {
        elements.into_iter().fold(array, |array, (index, value)| {
            let index = self.terms.int(index);
            self.terms.store(array, index, value)
        })
    }

    /// A range that holds zero and all of `elements`.
    fn compute_range(&self, elements: &[(u64, Term)]) -> IntRange {
        let bounds = elements.iter().try_fold((0, 0), |(least, greatest), &(_, element)| {
            let value = i128::try_from(self.terms.as_int(element)?).ok()?;
            Some((value.min(least), value.max(greatest)))
        });
        let (lo, hi) = bounds.unzip();
        IntRange { lo, hi }
    }
}

fn find_element(elements: &[(u64, Term)], index: u64) -> Option<Term> {
    Some(elements[elements.binary_search_by_key(&index, |element| element.0).ok()?].1)
}

/// The stores that make `target` of `base`, unless they are too many.
fn list_changes(base: &[(u64, Term)], target: &[(u64, Term)]) -> Option<Vec<(u64, Term)>> {
    let changed = target.iter().filter(|&&(index, value)| find_element(base, index) != Some(value));
    let removed = base.iter().filter(|&&(index, _)| find_element(target, index).is_none());
    let changes = changed.copied().chain(removed.map(|&(index, _)| (index, Term::ZERO)));
    let changes: Vec<_> = changes.take(MAX_STORE_COUNT + 1).collect();
    (changes.len() <= MAX_STORE_COUNT).then_some(changes)
}
