//! The initial values of a global, expressed in the cells of its layout.
//!
//! An initialiser names members. Those of a union, and bit-fields, are not cells themselves.

use std::collections::BTreeMap;

use lockstep_ir::{BitOp, Expr, FloatType, IntOp, IntType, OverflowBehavior, Scalar};
use lockstep_syntax::Span;

use super::{Lowerer, Value};
use crate::diagnostic::{LowerResult, unsupported_error};
use crate::layout::BitField;
use crate::term::Term;
use crate::types::Type;

/// Constants by their offset in a global.
pub(super) type Constants = BTreeMap<u64, Value>;

impl Lowerer<'_, '_> {
    /// Sets the bit-field at `offset` to the constant `value`.
    pub(super) fn put_static_bit_field(
        &self,
        constants: &mut Constants,
        offset: u64,
        bit_field: &BitField,
        value: Term,
    ) {
        let bits = self.truncate_to_bit_field(value, bit_field);
        for (piece, part) in self.split_into_pieces(&bits, bit_field) {
            let cell = constants
                .entry(offset + piece.offset)
                .or_insert(Value::new(Term::int(0), piece.cell));
            cell.term = self.clear_piece(cell.term.clone(), piece).arithmetic(IntOp::Add, part);
        }
    }

    /// The same bytes as `constants`, which are not zero, in the cells of the type `ty`.
    pub(super) fn move_into_cells(
        &self,
        ty: &Type,
        constants: Constants,
        span: Span,
    ) -> LowerResult<Constants> {
        let unsupported = || {
            unsupported_error(
                span,
                "a static union that holds a pointer and is initialised through a member of another kind",
            )
        };
        let mut cells = Constants::new();
        for (offset, value) in constants {
            let scalar = value.ty.carrier();
            let find_cell = |offset| {
                self.unit.records.find_scalar(ty, offset).map(|(start, ty)| (start, ty.carrier()))
            };
            if find_cell(offset) == Some((offset, scalar)) && scalar.size() > 8 {
                let halves = value.term.split_halves().map(|half| Value::new(half, IntType::SIZE));
                cells.extend(
                    [offset, offset + 8]
                        .into_iter()
                        .zip(halves)
                        .filter(|(_, half)| !half.term.may_be(0)),
                );
                continue;
            } else if find_cell(offset) == Some((offset, scalar)) {
                cells.insert(offset, value);
                continue;
            }
            let bytes =
                encode_number(&value.term.expr, scalar).ok_or_else(unsupported)?.to_le_bytes();
            for (offset, byte) in
                (offset..offset + scalar.size()).zip(bytes).filter(|&(_, byte)| byte != 0)
            {
                let cell = find_cell(offset).filter(|cell| {
                    cell.1 != Scalar::Int(IntType::FUNCTION_ADDRESS) && cell.1.size() <= 8
                });
                let Some((start, Scalar::Int(ty))) = cell else { return Err(unsupported()) };
                let part = Term::int(u64::from(byte) << (8 * (offset - start)))
                    .convert_integer(ty, OverflowBehavior::Wrap);
                let cell = cells.entry(start).or_insert(Value::new(Term::int(0), ty));
                cell.term = cell.term.clone().bits(BitOp::Or, None, part);
            }
        }
        Ok(cells)
    }
}

/// The bytes of the constant `value` of the type `ty`, unless gcc does not fix them.
fn encode_number(value: &Expr, ty: Scalar) -> Option<u64> {
    match *value {
        _ if ty == Scalar::Int(IntType::FUNCTION_ADDRESS) || ty.size() > 8 => None,
        Expr::Int(ref integer) => i128::try_from(integer).ok().map(|integer| integer as u64),
        Expr::Float(_, bits) if f64::from_bits(bits).is_nan() => None,
        Expr::Float(FloatType::Single, bits) => {
            Some((f64::from_bits(bits) as f32).to_bits().into())
        }
        Expr::Float(FloatType::Double, bits) => Some(bits),
        _ => None,
    }
}
