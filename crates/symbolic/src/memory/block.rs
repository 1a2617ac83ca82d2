//! Copying and filling blocks of memory.
//!
//! A small block of a fixed size goes cell by cell. Any other must be of whole elements, and is
//! spliced into the arrays that hold them, at a cost that does not depend on its size.

use std::rc::Rc;

use dashu_int::IBig;
use lockstep_ir::Scalar;
use lockstep_solver::Term;

use super::cells::{Content, Row};
use super::layout::{IDENTITY, Layout, Leaf, Length, Step};
use crate::execute::Executor;
use crate::state::{Address, Target};
use crate::theory::integer::{equals, non_zero};

const BLOCK: &str = "copies or fills a block of memory that is not of whole elements of one type";

impl Executor<'_, '_> {
    /// Copies where both addresses are chosen.
    pub(crate) fn copy(&mut self, to: Address, from: Address, size: Term) {
        let chosen = self.terms().and(to.chosen, from.chosen);
        let (to, from) = (Address { chosen, ..to }, Address { chosen, ..from });
        let (Some(layout), Some((source, parts))) =
            (self.get_layout(to.target), self.get_object(from.target))
        else {
            return;
        };
        [&layout, &source].into_iter().for_each(|layout| self.require_closed(layout, chosen));
        let Some(cells) = self.find_fixed_cells(&layout, to, size) else {
            let first = self.find_first_element(&source, from, size);
            let is_alike = layout.stride == source.stride
                && layout.leaves.len() == source.leaves.len()
                && layout
                    .leaves
                    .iter()
                    .zip(&source.leaves)
                    .all(|(a, b)| a.offset == b.offset && self.have_same_codes(a, b));
            return self.splice(to, size, |this, leaf| {
                is_alike.then(|| (this.symbolic.theory.row(&source, &parts, leaf), first))
            });
        };
        let is_alike = self.find_fixed_cells(&source, from, size).is_some_and(|theirs| {
            theirs.len() == cells.len()
                && cells
                    .iter()
                    .zip(theirs)
                    .all(|(a, b)| a.0 == b.0 && self.have_same_codes(a.1, b.1))
        });
        let mut contents = Vec::new();
        for &(distance, leaf) in &cells {
            let address = from.moved(self.terms(), distance);
            let content = self.read(leaf.ty, address);
            // A cell cannot be initialised in part, and a code has a meaning only for its own type.
            if !is_alike {
                self.require_supported(
                    address,
                    if leaf.ty == Scalar::Pointer { Term::FALSE } else { content.written },
                );
            }
            contents.push(content);
        }
        for ((distance, leaf), content) in cells.into_iter().zip(contents) {
            let address = to.moved(self.terms(), distance);
            self.write(leaf.ty, address, content);
        }
    }

    pub(crate) fn fill(&mut self, to: Address, byte: Term, size: Term) {
        let Some(layout) = self.get_layout(to.target) else { return };
        self.require_closed(&layout, to.chosen);
        if let (Target::Frame(index), Length::Fixed(count)) = (to.target, layout.length)
            && (to.chosen, to.offset, byte) == (Term::TRUE, Term::ZERO, Term::ZERO)
            && equals(self.terms(), size, count * layout.stride) == Term::TRUE
        {
            let mut parts = self.symbolic.theory.blank(&layout, Term::TRUE);
            parts[..=IDENTITY].copy_from_slice(&self.state.memory[index][..=IDENTITY]);
            self.state.memory[index] = Rc::new(parts);
        } else if let Some(cells) = self.find_fixed_cells(&layout, to, size) {
            for (distance, leaf) in cells {
                let Some(value) = self.repeat_byte(byte, leaf.ty) else {
                    return self.require_supported(to, Term::FALSE);
                };
                let address = to.moved(self.terms(), distance);
                self.write(leaf.ty, address, Content::from_value(value));
            }
        } else {
            self.splice(to, size, |this, leaf| {
                let value = this.repeat_byte(byte, layout.leaves[leaf].ty)?;
                let terms = this.terms();
                Some((
                    Row {
                        values: terms.constant_array(value),
                        flags: terms.constant_array(Term::ONE),
                    },
                    Term::ZERO,
                ))
            });
        }
    }

    /// Overwrites whole elements. For the index of a leaf, `get_source` gives a row of cells of its
    /// type, and the index in that row to start from.
    pub(crate) fn splice(
        &mut self,
        to: Address,
        size: Term,
        get_source: impl Fn(&mut Self, usize) -> Option<(Row, Term)>,
    ) {
        let Some((index, layout)) = self.get_written_object(to) else { return };
        let first = self.find_first_element(&layout, to, size);
        let terms = self.terms();
        let stride = terms.int(layout.stride);
        let count = terms.div_floor(size, stride);
        let count = terms.ite(to.chosen, count, Term::ZERO);
        for leaf in 0..layout.leaves.len() {
            let Some(source) = get_source(self, leaf) else {
                return self.mark_unsupported(to.chosen, BLOCK);
            };
            let parts = Rc::make_mut(&mut self.state.memory[index]);
            self.symbolic.theory.splice(&layout, parts, leaf, (first, count), source);
        }
    }

    /// Whether a term means the same in both cells.
    fn have_same_codes(&self, a: &Leaf, b: &Leaf) -> bool {
        a.ty == b.ty && (a.pointee == b.pointee || self.symbolic.program_info.encodings.is_empty())
    }

    /// A block skips padding, which is data after a last member such as `char text[1]`.
    fn require_closed(&mut self, layout: &Layout, chosen: Term) {
        let is_open = layout.leaves.last().is_some_and(|last| {
            last.path.contains(&Step::Index(0)) && last.offset + last.ty.size() < layout.stride
        });
        if is_open {
            self.mark_unsupported(chosen, BLOCK);
        }
    }

    /// The element at `address`. It is an unsupported operation if `size` bytes from there cut one.
    fn find_first_element(&mut self, layout: &Layout, address: Address, size: Term) -> Term {
        let terms = self.terms();
        let stride = terms.int(layout.stride);
        let cuts = [address.offset, size].map(|bytes| {
            let rest = terms.mod_floor(bytes, stride);
            non_zero(terms, rest)
        });
        let is_unmodelled = terms.bool(layout.leaves.is_empty());
        let cuts = terms.any(cuts.into_iter().chain([is_unmodelled]));
        let cuts = terms.and(address.chosen, cuts);
        self.mark_unsupported(cuts, BLOCK);
        self.terms().div_floor(address.offset, stride)
    }

    /// The cells of a small block by their distance from `address`, if they are always the same.
    fn find_fixed_cells<'l>(
        &mut self,
        layout: &'l Layout,
        address: Address,
        size: Term,
    ) -> Option<Vec<(u64, &'l Leaf)>> {
        let size = u64::try_from(self.terms().as_int(size)?).ok()?;
        self.symbolic.theory.cells_within(layout, address.offset, size)
    }

    /// The value of a cell whose bytes are all `byte`.
    fn repeat_byte(&mut self, byte: Term, ty: Scalar) -> Option<Term> {
        if byte == Term::ZERO {
            return Some(byte);
        }
        self.has_bytes(ty).then(|| {
            let bits =
                self.terms().scale(byte, &IBig::from((u64::MAX / 0xff) >> (64 - 8 * ty.size())));
            self.convert_from_bits(bits, ty)
        })
    }
}
