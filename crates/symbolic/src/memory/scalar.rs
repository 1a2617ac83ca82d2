//! Reading and writing one scalar of one object.

use std::rc::Rc;

use lockstep_ir::Scalar;
use lockstep_solver::Term;

use super::cells::{Candidate, Content};
use super::layout::Layout;
use crate::execute::Executor;
use crate::state::Address;

const PUNNING: &str = "reads or writes part of a pointer, or of an uninitialised value";

impl Executor<'_, '_> {
    /// The scalar at `address`. A pointer is read as its code.
    pub(crate) fn read(&mut self, ty: Scalar, address: Address) -> Content {
        let Some((layout, parts)) = self.get_object(address.target) else {
            return Content::ARBITRARY;
        };
        let Some(cells) = self.find_cells(&layout, ty, address) else {
            return self.read_bytes(ty, address);
        };
        let theory = &mut self.symbolic.theory;
        let read_cell = |Candidate { leaf, element, hit }| {
            let content = theory.read_cell(&layout, &parts, leaf, element);
            let value = theory.reinterpret(content.value, layout.leaves[leaf].ty, ty);
            (hit, Content { value, ..content })
        };
        let cases = cells.into_iter().map(read_cell).collect();
        theory.choose_among(cases)
    }

    /// Writes a scalar at `address`. A pointer is given as its code.
    pub(crate) fn write(&mut self, ty: Scalar, address: Address, content: Content) {
        let Some((index, layout)) = self.get_written_object(address) else { return };
        let Some(cells) = self.find_cells(&layout, ty, address) else {
            return self.write_bytes(ty, address, content);
        };
        for cell in cells {
            let value =
                self.symbolic.theory.reinterpret(content.value, ty, layout.leaves[cell.leaf].ty);
            self.write_cell(index, address.chosen, cell, Content { value, ..content });
        }
    }

    /// Writes `cell` of the object at `index` of the frame, where `chosen` holds.
    pub(crate) fn write_cell(
        &mut self,
        index: usize,
        chosen: Term,
        cell: Candidate,
        content: Content,
    ) {
        let theory = &mut self.symbolic.theory;
        let cell = Candidate { hit: theory.terms.and(chosen, cell.hit), ..cell };
        let parts = Rc::make_mut(&mut self.state.memory[index]);
        theory.write_cell(&self.frame[index].layout, parts, &cell, content);
    }

    /// The cells of type `ty` that `address` may be, or `None` if the access must go by bytes.
    pub(crate) fn find_cells(
        &mut self,
        layout: &Layout,
        ty: Scalar,
        address: Address,
    ) -> Option<Vec<Candidate>> {
        let cells =
            self.symbolic.theory.candidates(layout, ty, address.offset, self.program.unbounded);
        let is_whole_cell = self.terms().any(cells.iter().map(|cell| cell.hit));
        // Code that has cells of its type to access nearly always does, unless it walks over bytes.
        let may_be_punned = cells.is_empty() || ty.size() == 1;
        if is_whole_cell != Term::TRUE && may_be_punned && self.has_bytes(ty) {
            return None;
        }
        self.require_supported(address, is_whole_cell);
        Some(cells)
    }

    /// Marks an access at `address` as unsupported unless `is_modelled` holds.
    pub(crate) fn require_supported(&mut self, address: Address, is_modelled: Term) {
        let terms = self.terms();
        let is_unmodelled = terms.not(is_modelled);
        let condition = terms.and(address.chosen, is_unmodelled);
        self.mark_unsupported(condition, PUNNING);
    }
}
