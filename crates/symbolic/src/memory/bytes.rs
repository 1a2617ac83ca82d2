//! Accesses that meet part of a cell, or several cells. The least significant byte comes first.

use dashu_int::IBig;
use lockstep_ir::{IntOp, IntRange, IntType, Scalar};
use lockstep_solver::{Sort, Term};

use super::cells::{Candidate, Content};
use super::layout::Layout;
use crate::execute::Executor;
use crate::state::Address;
use crate::theory::Operator;
use crate::theory::integer::{arithmetic, equals};

/// A cell that may enclose an access, and the number of its bits that come before that.
type EnclosingCell = (Candidate, Term);

impl Executor<'_, '_> {
    /// Whether every value of `ty` is a pattern of bytes, and every pattern a value.
    pub(crate) fn has_bytes(&self, ty: Scalar) -> bool {
        !self.program.unbounded
            && matches!(ty, Scalar::Float(_) | Scalar::Int(IntType { bits: 8 | 16 | 32 | 64, .. }))
    }

    pub(crate) fn read_bytes(&mut self, ty: Scalar, address: Address) -> Content {
        let content = self.read_unsigned(get_unsigned_type(ty.size()), address);
        Content { value: self.convert_from_bits(content.value, ty), ..content }
    }

    pub(crate) fn write_bytes(&mut self, ty: Scalar, address: Address, content: Content) {
        let value = self.convert_to_bits(content.value, ty);
        self.write_unsigned(get_unsigned_type(ty.size()), address, Content { value, ..content });
    }

    fn read_unsigned(&mut self, ty: IntType, address: Address) -> Content {
        let Some((layout, parts)) = self.get_object(address.target) else {
            return Content::ARBITRARY;
        };
        let Some(cells) = self.find_enclosing_cells(&layout, ty, address, false) else {
            let (half, upper_address) = self.split_access(ty, address);
            let [lower, upper] =
                [address, upper_address].map(|address| self.read_unsigned(half, address));
            let terms = self.terms();
            let scaled = terms.scale(upper.value, &(IBig::ONE << half.bits as usize));
            return Content {
                value: terms.add(lower.value, scaled),
                written: terms.and(lower.written, upper.written),
            };
        };
        let read_part = |(cell, shift): EnclosingCell| {
            let content = self.symbolic.theory.read_cell(&layout, &parts, cell.leaf, cell.element);
            let bits = self.convert_to_bits(content.value, layout.leaves[cell.leaf].ty);
            (cell.hit, Content { value: self.extract_bits(bits, shift, ty), ..content })
        };
        let cases = cells.into_iter().map(read_part).collect();
        self.symbolic.theory.choose_among(cases)
    }

    fn write_unsigned(&mut self, ty: IntType, address: Address, content: Content) {
        let Some((index, layout)) = self.get_written_object(address) else { return };
        let Some(cells) = self.find_enclosing_cells(&layout, ty, address, true) else {
            let (half, upper_address) = self.split_access(ty, address);
            for (address, shift) in [(address, 0), (upper_address, half.bits)] {
                let shift = self.terms().int(shift);
                let value = self.extract_bits(content.value, shift, half);
                self.write_unsigned(half, address, Content { value, ..content });
            }
            return;
        };
        for (cell, shift) in cells {
            let (cell_type, mut after) = (layout.leaves[cell.leaf].ty, content);
            if cell_type.size() > Scalar::Int(ty).size() {
                let before = self.symbolic.theory.read_cell(
                    &layout,
                    &self.state.memory[index],
                    cell.leaf,
                    cell.element,
                );
                let bits = self.convert_to_bits(before.value, cell_type);
                let replaced = self.extract_bits(bits, shift, ty);
                let terms = self.terms();
                let change = terms.sub(content.value, replaced);
                let change = arithmetic(terms, IntOp::ShiftLeft, change, shift);
                after = Content { value: terms.add(bits, change), ..before };
                // A cell cannot be initialised in part.
                let is_initialised = terms.and(before.written, content.written);
                let is_modelled = terms.implies(cell.hit, is_initialised);
                self.require_supported(address, is_modelled);
            }
            after.value = self.convert_from_bits(after.value, cell_type);
            self.write_cell(index, address.chosen, cell, after);
        }
    }

    /// The cells that may each hold all of an access, or `None` if it must be split in two.
    fn find_enclosing_cells(
        &mut self,
        layout: &Layout,
        ty: IntType,
        address: Address,
        is_write: bool,
    ) -> Option<Vec<EnclosingCell>> {
        let (size, mut cells) = (Scalar::Int(ty).size(), Vec::new());
        for (index, leaf) in layout.leaves.iter().enumerate() {
            let is_readable_flag = !is_write && leaf.ty == Scalar::Int(IntType::BOOL);
            if leaf.ty.size() < size || !(self.has_bytes(leaf.ty) || is_readable_flag) {
                continue;
            }
            let terms = self.terms();
            let [start, stride, alignment, last] =
                [leaf.offset, layout.stride, size, leaf.ty.size() - size]
                    .map(|bytes| terms.int(bytes));
            let distance = terms.sub(address.offset, start);
            let (element, within) =
                (terms.div_floor(distance, stride), terms.mod_floor(distance, stride));
            let skew = terms.mod_floor(within, alignment);
            let conditions = [terms.le(within, last), equals(terms, skew, 0)];
            let (hit, shift) = (terms.all(conditions), terms.scale(within, &8.into()));
            let shift = if last == Term::ZERO { Term::ZERO } else { shift };
            cells.extend(
                (hit != Term::FALSE).then_some((Candidate { leaf: index, element, hit }, shift)),
            );
        }
        let is_enclosed = self.terms().any(cells.iter().map(|(cell, _)| cell.hit));
        if size > 1 && is_enclosed != Term::TRUE {
            return None;
        }
        self.require_supported(address, is_enclosed);
        Some(cells)
    }

    /// The type of half an access, and the address of its upper half.
    fn split_access(&mut self, ty: IntType, address: Address) -> (IntType, Address) {
        let size = Scalar::Int(ty).size() / 2;
        (get_unsigned_type(size), address.moved(self.terms(), size))
    }

    fn extract_bits(&mut self, bits: Term, shift: Term, ty: IntType) -> Term {
        let shifted = arithmetic(self.terms(), IntOp::ShiftRight, bits, shift);
        self.terms().wrap(shifted, ty.bits, false)
    }

    fn convert_to_bits(&mut self, value: Term, ty: Scalar) -> Term {
        let unsigned = get_unsigned_type(ty.size());
        match ty {
            Scalar::Float(ty) => self.symbolic.theory.apply(
                Operator::FloatToBits(ty),
                (Sort::Int, unsigned.range()),
                &[value],
            ),
            _ => self.terms().wrap(value, unsigned.bits, false),
        }
    }

    pub(crate) fn convert_from_bits(&mut self, bits: Term, ty: Scalar) -> Term {
        match ty {
            Scalar::Int(ty) => self.terms().wrap(bits, ty.bits, ty.signed),
            Scalar::Float(ty) => self.symbolic.theory.apply(
                Operator::BitsToFloat(ty),
                (Sort::Int, IntRange::ALL),
                &[bits],
            ),
            Scalar::Pointer => bits,
        }
    }
}

fn get_unsigned_type(size: u64) -> IntType {
    IntType { bits: 8 * size as u32, signed: false }
}
