//! The run-time checks of what calls promise: no overlap, and no null argument.

use lockstep_ir::format::{self, Piece, Style};
use lockstep_ir::{BitOp, Builtin, Callee, Fault, IntOp, IntType, Scalar, Unspecified};

use super::call::Site;
use super::{Lowerer, Use, Value};
use crate::diagnostic::LowerResult;
use crate::term::Term;
use crate::types::MAX_OBJECT_BYTES;

const SIZE: Scalar = Scalar::Int(IntType::SIZE);

impl Lowerer<'_, '_> {
    /// Forbids every claim about a run on which `condition` is false.
    pub(super) fn require(&mut self, condition: Term, behaviour: Unspecified) {
        if condition.as_int().is_none_or(|constant| constant.is_zero()) {
            self.code.call(Callee::Builtin(Builtin::Require(behaviour)), vec![condition], None);
        }
    }

    /// Faults if `count`, which is not negative, is not zero.
    pub(super) fn fault_if(&mut self, count: Term, fault: Fault) {
        self.code.discard(count.below(Term::int(1), fault));
    }

    /// Faults if two ranges share a byte. Each is a pointer and a size, which must be repeatable.
    pub(super) fn check_disjoint(&mut self, a: (Term, Term), b: (Term, Term)) {
        let has_same_size = a.1.expr == b.1.expr;
        for ((pointer, own_size), (start, size)) in [(a.clone(), b.clone()), (b, a)] {
            let mut overlaps = pointer.test_in_range(start, size);
            if !has_same_size && !overlaps.is_constant() {
                overlaps = overlaps.bits(BitOp::And, None, own_size.into_condition(SIZE));
            }
            self.fault_if(overlaps, Fault::Overlap);
        }
    }

    /// Faults if one of the arguments at `indices` is null.
    pub(super) fn check_nonnull(&mut self, values: &mut [Value], indices: &[usize]) {
        let may_be_null =
            |value: &Value| value.ty.target().is_some() && value.term.expr.base_object().is_none();
        if !indices.iter().filter_map(|&index| values.get(index)).any(may_be_null) {
            return;
        }
        self.make_repeatable(values);
        for value in indices.iter().filter_map(|&index| values.get(index)) {
            if may_be_null(value) {
                let is_null = match value.ty.carrier() {
                    Scalar::Pointer => value.term.clone().same_pointer(Term::null()),
                    ty => value.term.clone().into_condition(ty).not(),
                };
                self.fault_if(is_null, Fault::NullArgument);
            }
        }
    }

    /// Evaluates the arguments of a call now, so that a check can read them too.
    pub(super) fn make_repeatable(&mut self, values: &mut [Value]) {
        for value in values {
            value.term = self.code.repeatable(value.term.clone(), value.ty.carrier());
        }
    }

    /// Calls `snprintf` on `values`, and faults if its target overlaps a string that it reads.
    pub(super) fn format_disjoint(
        &mut self,
        mut values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let (callee, int) = (Callee::Builtin(Builtin::Format), IntType::INT.into());
        let is_in_object = |pointer: &Value, start: &Value| {
            pointer.term.clone().test_in_range(start.term.clone(), Term::int(MAX_OBJECT_BYTES))
        };
        let sources: Vec<_> = (2..values.len())
            .filter(|&index| values[index].ty.target().is_some())
            .filter(|&index| !is_in_object(&values[0], &values[index]).is_constant())
            .collect();
        if sources.is_empty() {
            return Ok(self.invoke(callee, values, &int, site));
        }
        let bounded = self.find_bounded_strings(&values[2].term);
        self.make_repeatable(&mut values);
        let (target, size) = (values[0].clone(), values[1].clone());
        for &index in sources.iter().filter(|&index| !bounded.contains(&(index - 2))) {
            let (check, next) = (self.code.new_block(), self.code.new_block());
            self.code.branch(is_in_object(&target, &values[index]), check, next);
            self.code.switch_to(check);
            let arguments = vec![target.clone(), size.clone(), values[index].clone()];
            self.call_library(
                "__check_printed_string",
                arguments,
                Site { usage: Use::Effect, ..site },
            )?;
            self.code.fall_into(next);
        }
        let sources: Vec<_> = sources.into_iter().map(|index| values[index].term.clone()).collect();
        let length = self.invoke(callee, values, &int, Site { usage: Use::Value, ..site });
        let length = self.code.repeatable(length.term, Scalar::Int(IntType::INT));
        for source in sources {
            let is_in = |size: Term| source.clone().test_in_range(target.term.clone(), size);
            let written = is_in(length.clone().arithmetic(IntOp::Add, Term::int(1)));
            self.fault_if(written.bits(BitOp::And, None, is_in(size.term.clone())), Fault::Overlap);
        }
        Ok(Value::int(length))
    }

    /// The positions after `format` of the strings that have a precision, and so need not end.
    fn find_bounded_strings(&self, format: &Term) -> Vec<usize> {
        let pieces =
            self.unit.text_at(format).and_then(|text| format::parse(format::until_zero(text)));
        let (mut position, mut positions) = (0, Vec::new());
        for piece in pieces.into_iter().flatten() {
            let Piece::Conversion(conversion) = piece else { continue };
            position += conversion.arity();
            if matches!(conversion.style, Style::String) && conversion.precision.is_some() {
                positions.push(position);
            }
        }
        positions
    }
}
