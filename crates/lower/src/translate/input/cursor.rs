//! A position in a source, and the queries that are made at it.
//!
//! Offsets are added exactly, with no overflow check, since no real source has 2^63 bytes.

use lockstep_ir::{
    Builtin, Callee, Comparison, Global, InputItem, InputQuery, IntOp, IntType, Object, Op, Scalar,
    VariableId,
};

use crate::order::{Access, Cell};
use crate::term::Term;
use crate::translate::{Lowerer, library_global};

pub(super) const LONG: Scalar = Scalar::Int(IntType::LONG);

/// A source, and the temporary that holds the offset of its next byte.
pub(super) struct Cursor {
    pub(super) source: Term,
    pub(super) offset: VariableId,
}

impl Lowerer<'_, '_> {
    pub(super) fn create_cursor(&mut self, source: Term, start: Term) -> Cursor {
        let cursor =
            Cursor { source: self.code.spill(source, LONG), offset: self.code.new_temporary(LONG) };
        self.code.assign(cursor.offset, start);
        cursor
    }

    /// A cursor at the next byte of standard input.
    pub(super) fn load_stdin_cursor(&mut self) -> Cursor {
        let [source, offset] =
            [Global::INPUT_SOURCE, Global::INPUT_OFFSET].map(|name| self.load_input_state(name));
        self.create_cursor(source, offset)
    }

    /// Moves standard input to the offset of `cursor`.
    pub(super) fn store_stdin_cursor(&mut self, cursor: &Cursor) {
        self.store_input_state(Global::INPUT_OFFSET, self.code.read(cursor.offset));
    }

    pub(super) fn load_input_state(&mut self, name: &str) -> Term {
        let address = Term::address(Object::Global(library_global(self.unit, name)));
        self.record_access(&address, Access::Read);
        self.code.load(LONG, address)
    }

    pub(super) fn store_input_state(&mut self, name: &str, value: Term) {
        let address = Term::address(Object::Global(library_global(self.unit, name)));
        self.store_scalar(LONG, address, value);
    }

    pub(super) fn store_scalar(&mut self, ty: Scalar, address: Term, value: Term) {
        self.record_access(&address, Access::Write);
        self.code.emit(Op::Store { ty, address: address.expr, value: value.expr });
    }

    fn record_access(&mut self, address: &Term, create_access: fn(Cell) -> Access) {
        if let Some(cell) = Cell::from_address(&address.expr, None) {
            self.accesses.note(create_access(cell));
        }
    }

    /// Returns the result of `query`, as a term that may be used more than once.
    pub(super) fn emit_query(&mut self, query: InputQuery, arguments: Vec<Term>) -> Term {
        let ty = query.get_result_type();
        let result = self.code.call(Callee::Builtin(Builtin::Input(query)), arguments, Some(ty));
        self.code.repeatable(result.unwrap_or(Term::zero(ty)), ty)
    }

    /// Like [`Self::emit_query`], with the source and offset of `cursor` before `rest`.
    pub(super) fn emit_query_at(
        &mut self,
        query: InputQuery,
        cursor: &Cursor,
        rest: &[Term],
    ) -> Term {
        let position = [cursor.source.clone(), self.code.read(cursor.offset)];
        self.emit_query(query, [&position, rest].concat())
    }

    pub(super) fn emit_length(&mut self, cursor: &Cursor) -> Term {
        self.emit_query(InputQuery::Length, vec![cursor.source.clone()])
    }

    pub(super) fn compare_offset(
        &self,
        cursor: &Cursor,
        comparison: Comparison,
        other: &Term,
    ) -> Term {
        self.code.read(cursor.offset).compare(comparison, LONG, other.clone())
    }

    pub(super) fn advance_cursor(&mut self, cursor: &Cursor, distance: Term) {
        let offset = self.code.read(cursor.offset).arithmetic(IntOp::Add, distance);
        self.code.assign(cursor.offset, offset);
    }

    /// Moves `cursor` past one byte, which the source is known to have.
    pub(super) fn consume_byte(&mut self, cursor: &Cursor) {
        if self.unit.input.model.increments_offset {
            return self.advance_cursor(cursor, Term::int(1));
        }
        let end = self.emit_query_at(InputQuery::End(InputItem::BYTE), cursor, &[]);
        self.code.assign(cursor.offset, end);
    }

    /// The offset of `cursor` with the end-of-file flag cleared.
    pub(super) fn emit_position(&mut self, cursor: &Cursor) -> Term {
        let length = self.emit_length(cursor);
        let flag = self.compare_offset(cursor, Comparison::Greater, &length);
        self.code.spill(self.code.read(cursor.offset).arithmetic(IntOp::Subtract, flag), LONG)
    }

    /// `value`, or the constant or variable `limit` if that is less. An uninterpreted size is
    /// clamped so that a prover knows its bound.
    pub(super) fn clamp_size(&mut self, value: Term, limit: Term) -> Term {
        let ty = Scalar::Int(IntType::SIZE);
        let (within, beyond) = (self.code.new_block(), self.code.new_block());
        let is_within = value.clone().compare(Comparison::LessOrEqual, ty, limit.clone());
        self.code.branch(is_within, within, beyond);
        let size = self.code.join([(within, value), (beyond, limit)], ty);
        self.code.repeatable(size, ty)
    }
}
