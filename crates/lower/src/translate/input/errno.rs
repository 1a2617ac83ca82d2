//! What a call of `scanf` does to `errno`.
//!
//! glibc saves `errno` when a call first meets end of file, and restores it at each later attempt to
//! read. While it skips the white space before a conversion `errno` is zero, and so is the value that
//! it saves there. Until end of file the saved value is kept equal to `errno`, so that restoring it
//! needs no condition.

use lockstep_ir::{Comparison, InputQuery, IntOp, Object, VariableId};

use super::cursor::{Cursor, LONG};
use super::stream::INT;
use crate::term::Term;
use crate::translate::{Lowerer, library_global};

impl Lowerer<'_, '_> {
    /// Returns a temporary for the saved value, unless the pair omits the library's writes to `errno`.
    pub(super) fn save_errno(&mut self) -> Option<VariableId> {
        self.may_set_errno().then(|| {
            let (saved, address) = (self.code.new_temporary(INT), self.get_errno_address());
            self.code.assign(saved, self.code.load(INT, address));
            saved
        })
    }

    pub(super) fn restore_errno(&mut self, saved: Option<VariableId>) {
        if let Some(saved) = saved {
            let address = self.get_errno_address();
            self.store_scalar(INT, address, self.code.read(saved));
        }
    }

    /// Saves zero if the call first meets end of file while it skips `distance` from `cursor`.
    /// Before its first read, only an earlier call can have moved `cursor` past the end.
    pub(super) fn clear_saved_errno(
        &mut self,
        saved: VariableId,
        cursor: &Cursor,
        distance: &Term,
        is_first_read: bool,
    ) {
        let length = self.emit_length(cursor);
        let end = self.code.read(cursor.offset).arithmetic(IntOp::Add, distance.clone());
        let mut conditions = vec![end.compare(Comparison::Greater, LONG, length.clone())];
        if !is_first_read {
            conditions.push(self.compare_offset(cursor, Comparison::LessOrEqual, &length));
        }
        self.assign_if_all(conditions, saved, Term::int(0));
    }

    /// Sets `errno` by `query`, for the number from `cursor` to `end`. A number that ends the file
    /// is converted only after `errno` has been saved.
    pub(super) fn set_conversion_errno(
        &mut self,
        saved: VariableId,
        cursor: &Cursor,
        query: InputQuery,
        end: &Term,
    ) {
        let errno = self.emit_query_at(query, cursor, &[self.code.read(saved)]);
        let address = self.get_errno_address();
        self.store_scalar(INT, address, errno.clone());
        let length = self.emit_length(cursor);
        let has_more = end.clone().compare(Comparison::LessOrEqual, LONG, length);
        self.assign_if_all(vec![has_more], saved, errno);
    }

    fn get_errno_address(&mut self) -> Term {
        Term::address(Object::Global(library_global(self.unit, "errno")))
    }

    fn assign_if_all(&mut self, conditions: Vec<Term>, variable: VariableId, value: Term) {
        let end = self.code.new_block();
        for condition in conditions {
            let next = self.code.new_block();
            self.code.branch(condition, next, end);
            self.code.switch_to(next);
        }
        self.code.assign(variable, value);
        self.code.fall_into(end);
    }
}
