//! The cells of one object: finding them by offset, reading them and writing them.
//!
//! Nothing here checks bounds. What an access outside them gives does not matter, as it has faulted.

use lockstep_ir::{IntRange, Scalar};
use lockstep_solver::{Node, Sort, Term};

use crate::memory::layout::{LIVE, Layout, Leaf, Length, PartKind, SIZE};
use crate::theory::integer::{equals, non_zero};
use crate::{Operator, Theory};

/// A copy or a fill is modelled cell by cell, up to this many.
const MAX_BLOCK_CELLS: usize = 512;
/// With more leaves than this, it pays to compute which one an access meets.
const MAX_SCANNED_LEAF_COUNT: usize = 8;
/// The size of an object that has never been live, which no other dead object has.
pub(crate) const UNUSED_SIZE: i64 = -1;
const FLAG: IntRange = IntRange { lo: Some(0), hi: Some(1) };

/// The contents of one cell.
#[derive(Clone, Copy)]
pub(crate) struct Content {
    pub(crate) value: Term,
    pub(crate) written: Term,
}

impl Content {
    /// What an access gives that has faulted or is unsupported.
    pub(crate) const ARBITRARY: Self = Self::from_value(Term::ZERO);

    pub(crate) const fn from_value(value: Term) -> Self {
        Self { value, written: Term::TRUE }
    }
}

/// The contents of one leaf in every element, as two arrays. A flag is 0 or 1.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub(crate) values: Term,
    pub(crate) flags: Term,
}

/// A cell that an access may meet.
pub(crate) struct Candidate {
    pub(crate) leaf: usize,
    pub(crate) element: Term,
    pub(crate) hit: Term,
}

impl Theory {
    /// The parts of a live object that holds zeros, which count as written or not.
    pub(crate) fn blank(&mut self, layout: &Layout, written: Term) -> Vec<Term> {
        let flag = self.terms.ite(written, Term::ONE, Term::ZERO);
        let part = |part| match (part, layout.few()) {
            (PartKind::Live, _) => Term::TRUE,
            (PartKind::Size | PartKind::Identity, _) | (PartKind::Value(..), Some(_)) => Term::ZERO,
            (PartKind::Written, Some(_)) => written,
            (PartKind::Value(..), None) => self.terms.constant_array(Term::ZERO),
            (PartKind::Written, None) => self.terms.constant_array(flag),
        };
        layout.parts().map(part).collect()
    }

    /// The parts of an object whose lifetime has not begun.
    pub(crate) fn make_unused(&mut self, layout: &Layout) -> Vec<Term> {
        let mut parts = self.blank(layout, Term::FALSE);
        (parts[LIVE], parts[SIZE]) = (Term::FALSE, self.terms.int(UNUSED_SIZE));
        parts
    }

    pub(crate) fn read_cell(
        &mut self,
        layout: &Layout,
        parts: &[Term],
        leaf: usize,
        element: Term,
    ) -> Content {
        let Some(count) = layout.few() else {
            let (part, range) = (layout.part(0, leaf), layout.leaves[leaf].range);
            return self.read_row(
                Row { values: parts[part], flags: parts[part + 1] },
                range,
                element,
            );
        };
        let mut result = None;
        for (index, hit) in self.elements(count, element).into_iter().rev() {
            let part = layout.part(index, leaf);
            let content = Content { value: parts[part], written: parts[part + 1] };
            result = Some(result.map_or(content, |other| self.choose(hit, content, other)));
        }
        result.unwrap_or(Content::ARBITRARY)
    }

    pub(crate) fn write_cell(
        &mut self,
        layout: &Layout,
        parts: &mut [Term],
        cell: &Candidate,
        content: Content,
    ) {
        let Some(count) = layout.few() else {
            let part = layout.part(0, cell.leaf);
            let flag = self.terms.ite(content.written, Term::ONE, Term::ZERO);
            for (array, value) in parts[part..].iter_mut().zip([content.value, flag]) {
                if *array != self.terms.constant_array(value) {
                    let stored = self.terms.store(*array, cell.element, value);
                    *array = self.terms.ite(cell.hit, stored, *array);
                }
            }
            return;
        };
        let elements = self.elements(count, cell.element);
        for &(index, here) in &elements {
            let part = layout.part(index, cell.leaf);
            let hit = if elements.len() == 1 { cell.hit } else { self.terms.and(cell.hit, here) };
            let merged =
                self.choose(hit, content, Content { value: parts[part], written: parts[part + 1] });
            (parts[part], parts[part + 1]) = (merged.value, merged.written);
        }
    }

    /// One leaf of every element.
    pub(crate) fn row(&mut self, layout: &Layout, parts: &[Term], leaf: usize) -> Row {
        let Some(count) = layout.few() else {
            let part = layout.part(0, leaf);
            return Row { values: parts[part], flags: parts[part + 1] };
        };
        let terms = &mut self.terms;
        let mut row = Row {
            values: terms.constant_array(Term::ZERO),
            flags: terms.constant_array(Term::ONE),
        };
        for element in 0..count {
            let (part, index) = (layout.part(element, leaf), terms.int(element));
            let flag = terms.ite(parts[part + 1], Term::ONE, Term::ZERO);
            row.values = terms.store(row.values, index, parts[part]);
            row.flags = terms.store(row.flags, index, flag);
        }
        row
    }

    /// Overwrites a leaf in `count` elements from `first` on, with a row from `start` on.
    pub(crate) fn splice(
        &mut self,
        layout: &Layout,
        parts: &mut [Term],
        leaf: usize,
        (first, count): (Term, Term),
        (row, start): (Row, Term),
    ) {
        let (end, shift) = (self.terms.add(first, count), self.terms.sub(start, first));
        let Some(elements) = layout.few() else {
            for (array, source) in
                parts[layout.part(0, leaf)..].iter_mut().zip([row.values, row.flags])
            {
                if *array != source || !matches!(self.terms.node(source), Node::ConstantArray(_)) {
                    let operands = [*array, first, end, source, shift];
                    *array = self.apply(Operator::Splice, (Sort::Array, IntRange::ALL), &operands);
                }
            }
            return;
        };
        for element in 0..elements {
            let element = self.terms.int(element);
            let (hit, index) =
                (self.is_between(first, element, end), self.terms.add(element, shift));
            let content = self.read_row(row, layout.leaves[leaf].range, index);
            self.write_cell(layout, parts, &Candidate { leaf, element, hit }, content);
        }
    }

    /// Whether `first <= index < end`.
    pub(crate) fn is_between(&mut self, first: Term, index: Term, end: Term) -> Term {
        let sides = [self.terms.le(first, index), self.terms.lt(index, end)];
        self.terms.all(sides)
    }

    fn read_row(&mut self, row: Row, range: IntRange, index: Term) -> Content {
        let value = self.apply(Operator::Cell(range), (Sort::Int, range), &[row.values, index]);
        let flag = self.apply(Operator::Cell(FLAG), (Sort::Int, FLAG), &[row.flags, index]);
        Content { value, written: non_zero(&mut self.terms, flag) }
    }

    /// The indices below `count` that a term can equal, each with the condition that it does.
    fn elements(&mut self, count: u64, element: Term) -> Vec<(u64, Term)> {
        let indices = match self.terms.as_int(element).map(u64::try_from) {
            Some(Ok(index)) if index < count => index..index + 1,
            _ => 0..count,
        };
        let all = indices.map(|index| (index, equals(&mut self.terms, element, index)));
        all.filter(|&(_, hit)| hit != Term::FALSE).collect()
    }

    pub(crate) fn candidates(
        &mut self,
        layout: &Layout,
        ty: Scalar,
        offset: Term,
        unbounded: bool,
    ) -> Vec<Candidate> {
        let fits = |cell: Scalar| match (cell, ty) {
            (Scalar::Int(a), Scalar::Int(b)) if !unbounded => a.bits == b.bits,
            _ => cell == ty,
        };
        let (terms, mut candidates) = (&mut self.terms, Vec::new());
        let stride = terms.int(layout.stride);
        let mut indices = 0..layout.leaves.len();
        // If the offset within an element is a constant, at most one of many leaves can start there.
        if indices.len() > MAX_SCANNED_LEAF_COUNT {
            let phase = terms.mod_floor(offset, stride);
            if let Some(Ok(phase)) = terms.as_int(phase).map(u64::try_from) {
                indices = layout.find_leaf_index(phase).map_or(0..0, |index| index..index + 1);
            }
        }
        for index in indices.filter(|&index| fits(layout.leaves[index].ty)) {
            let leaf = &layout.leaves[index];
            let start = terms.int(leaf.offset);
            let distance = terms.sub(offset, start);
            let (element, rest) = match layout.length {
                Length::Fixed(1) if layout.leaves.len() == 1 && leaf.ty.size() == layout.stride => {
                    (Term::ZERO, Term::ZERO) // Any other offset is out of bounds.
                }
                Length::Fixed(1) => (Term::ZERO, distance),
                _ => (terms.div_floor(distance, stride), terms.mod_floor(distance, stride)),
            };
            let hit = terms.eq(rest, Term::ZERO);
            candidates.extend((hit != Term::FALSE).then_some(Candidate {
                leaf: index,
                element,
                hit,
            }));
        }
        candidates
    }

    /// The cells in `size` bytes from an offset, unless one is cut or they are not fixed.
    pub(crate) fn cells_within<'l>(
        &mut self,
        layout: &'l Layout,
        offset: Term,
        size: u64,
    ) -> Option<Vec<(u64, &'l Leaf)>> {
        let stride = self.terms.int(layout.stride);
        let phase = self.terms.mod_floor(offset, stride);
        let start = u64::try_from(self.terms.as_int(phase)?).ok()?;
        let (end, mut cells) = (start.checked_add(size)?, Vec::new());
        layout.leaves.first()?;
        for element in 0..end.div_ceil(layout.stride) {
            for leaf in &layout.leaves {
                let from = element * layout.stride + leaf.offset;
                let to = from + leaf.ty.size();
                if start <= from && to <= end && cells.len() < MAX_BLOCK_CELLS {
                    cells.push((from - start, leaf));
                } else if start < to && from < end {
                    return None;
                }
            }
        }
        Some(cells)
    }

    /// The content of the last of `cases` whose condition holds, or else of the first.
    pub(crate) fn choose_among(&mut self, cases: Vec<(Term, Content)>) -> Content {
        let mut cases = cases.into_iter();
        let first = cases.next().map_or(Content::ARBITRARY, |case| case.1);
        cases.fold(first, |other, (condition, content)| self.choose(condition, content, other))
    }

    /// The same bytes as another integer type of their size.
    pub(crate) fn reinterpret(&mut self, value: Term, from: Scalar, to: Scalar) -> Term {
        match to {
            Scalar::Int(ty) if from != to => self.terms.wrap(value, ty.bits, ty.signed),
            _ => value,
        }
    }

    pub(crate) fn choose(&mut self, condition: Term, a: Content, b: Content) -> Content {
        let value = self.terms.ite(condition, a.value, b.value);
        Content { value, written: self.terms.ite(condition, a.written, b.written) }
    }
}
