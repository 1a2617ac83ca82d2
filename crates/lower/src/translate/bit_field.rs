//! Reading and writing bit-fields, as masks and shifts of the cells that hold them.

use lockstep_ir::{BitOp, IntOp, IntType, Op, OverflowBehavior, Scalar, Unspecified};
use lockstep_syntax::Span;

use super::{Lowerer, Value};
use crate::diagnostic::{LowerResult, unsupported_error};
use crate::layout::{BitField, BitPiece};
use crate::term::Term;
use crate::types::{Kind, Type};

const SIZE: Scalar = Scalar::Int(IntType::SIZE);

impl Lowerer<'_, '_> {
    /// The value of a bit-field that is declared with the type `ty`.
    pub(super) fn read_bit_field(
        &mut self,
        address: Term,
        bit_field: &BitField,
        ty: &Type,
        span: Span,
    ) -> LowerResult<Value> {
        self.require(Term::int(!ty.is_volatile), Unspecified::VolatileAggregate);
        let address = self.code.shallow(address, Scalar::Pointer);
        let (mut bits, mut width) = (Term::int(0), 0);
        for piece in &bit_field.pieces {
            let cell = self
                .code
                .load(Scalar::Int(piece.cell), address.clone().offset(Term::int(piece.offset)));
            let part = self.extract_bits(cell, piece.shift, piece.width, piece.cell);
            bits = if width == 0 {
                part
            } else {
                bits.arithmetic(IntOp::Add, shift_left(part, width))
            };
            width += piece.width;
        }
        self.extend_sign(bits, bit_field, ty, span)
    }

    /// Stores `value`, which has the declared type `ty`, and returns what the bit-field then holds.
    pub(super) fn write_bit_field(
        &mut self,
        address: Term,
        bit_field: &BitField,
        (value, ty): (Term, &Type),
        span: Span,
    ) -> LowerResult<Value> {
        self.require(Term::int(!ty.is_volatile), Unspecified::VolatileAggregate);
        self.unit.program.writes_bit_fields = true;
        let address = self.code.repeatable(address, Scalar::Pointer);
        let bits = self.truncate_to_bit_field(value, bit_field);
        let bits = self.code.spill(bits, SIZE);
        for (piece, mut value) in self.split_into_pieces(&bits, bit_field) {
            let (ty, address) =
                (Scalar::Int(piece.cell), address.clone().offset(Term::int(piece.offset)));
            if piece.width < piece.cell.bits {
                let cell = self.code.load(ty, address.clone());
                value = self.clear_piece(cell, piece).arithmetic(IntOp::Add, value);
            }
            self.code.emit(Op::Store { ty, address: address.expr, value: value.expr });
        }
        self.extend_sign(bits, bit_field, ty, span)
    }

    /// The low bits of `value` that `bit_field` holds, as an unsigned number.
    pub(super) fn truncate_to_bit_field(&self, value: Term, bit_field: &BitField) -> Term {
        let value = value.convert_integer(IntType::SIZE, OverflowBehavior::Wrap);
        self.extract_bits(value, 0, bit_field.width, IntType::SIZE)
    }

    /// Each piece of `bit_field` with its part of `bits`, shifted to its position in its cell.
    pub(super) fn split_into_pieces<'b>(
        &self,
        bits: &Term,
        bit_field: &'b BitField,
    ) -> Vec<(&'b BitPiece, Term)> {
        let mut start = 0;
        let split = |piece: &'b BitPiece| {
            let part = match bit_field.pieces[..] {
                [_] => bits.clone(),
                _ => self.extract_bits(bits.clone(), start, piece.width, IntType::SIZE),
            };
            start += piece.width;
            (piece, shift_left(part, piece.shift))
        };
        bit_field.pieces.iter().map(split).collect()
    }

    /// The value of `cell` with zeros in place of `piece`.
    pub(super) fn clear_piece(&self, cell: Term, piece: &BitPiece) -> Term {
        let mask = piece.cell.max_value() ^ ((1 << piece.width) - 1) << piece.shift;
        cell.bits(BitOp::And, (!self.unit.program.unbounded).then_some(piece.cell), Term::int(mask))
    }

    fn extract_bits(&self, mut value: Term, shift: u32, width: u32, ty: IntType) -> Term {
        let is_bounded = !self.unit.program.unbounded;
        if shift > 0 {
            value = value.arithmetic(IntOp::ShiftRight, Term::int(shift));
        }
        if is_bounded && shift + width == ty.bits {
            return value;
        }
        value.bits(BitOp::And, is_bounded.then_some(ty), Term::int((1_i128 << width) - 1))
    }

    /// The promoted value of a bit-field that holds `bits` (C11 6.3.1.1p2).
    fn extend_sign(
        &self,
        bits: Term,
        bit_field: &BitField,
        ty: &Type,
        span: Span,
    ) -> LowerResult<Value> {
        let (width, signed) =
            (bit_field.width, matches!(ty.kind, Kind::Int(IntType { signed: true, .. })));
        let promoted = match width {
            ..32 => IntType::INT,
            // The IR keeps that type for function pointers.
            57 if !signed => {
                return Err(unsupported_error(span, "an unsigned bit-field of 57 bits"));
            }
            // gcc computes with such a value in a type of that very width.
            _ => IntType { bits: width, signed },
        };
        if !signed {
            return Ok(Value::new(bits, promoted));
        }
        let half = Term::int(1_i128 << (width - 1));
        let biased = bits
            .arithmetic(IntOp::Add, half.clone())
            .arithmetic(IntOp::Remainder, Term::int(1_i128 << width));
        Ok(Value::new(biased.arithmetic(IntOp::Subtract, half), promoted))
    }
}

fn shift_left(value: Term, count: u32) -> Term {
    value.scaled(Term::int(1_u64 << count))
}
