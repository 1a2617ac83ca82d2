//! The trace as one term, and the strings that are printed or formatted.

use std::rc::Rc;

use lockstep_ir::format::{Conversion, until_zero};
use lockstep_ir::{Access, External, IntType, Scalar, Stream, Type};
use lockstep_semantics::{Argument, Environment, check_access};
use lockstep_solver::{Sort, Term};

use crate::Events;
use crate::execute::{Executor, Formatted, NoReturn};
use crate::memory::cells::{Content, Row};
use crate::memory::layout::{LIVE, Layout, Length, SIZE, range_of, type_name};
use crate::state::{Slot, Target, Value};
use crate::theory::Operator;
use crate::theory::integer::equals;

/// How far into an array a string is read cell by cell.
const MAX_CONSTANT_STRING_BYTES: u64 = 1024;

impl Environment for Executor<'_, '_> {
    fn get_trace(&self) -> Value {
        self.state.get(Slot::Trace)
    }

    fn set_trace(&mut self, trace: Value) {
        self.state.set(Slot::Trace, trace);
    }

    fn get_constant_string(&mut self, target: Target, offset: Value) -> Option<Vec<u8>> {
        let start = usize::try_from(self.terms().as_int(offset.number)?).ok()?;
        if let Target::Constant(id) = target
            && let Some(text) = &self.symbolic.program_info.constants[id].text
        {
            return text
                .get(start..)
                .filter(|suffix| !suffix.is_empty())
                .map(|suffix| until_zero(suffix).to_vec());
        }
        let (layout, parts) = self.get_object(target)?;
        let Length::Fixed(length) = layout.length else { return None };
        (layout.is_text() && parts[LIVE] == Term::TRUE).then_some(())?;
        let (theory, mut text) = (&mut self.symbolic.theory, Vec::new());
        for index in start as u64..length.min(MAX_CONSTANT_STRING_BYTES) {
            let index = theory.terms.int(index);
            let Content { value, written } = theory.read_cell(&layout, &parts, 0, index);
            match i8::try_from(theory.terms.as_int(value)?)
                .ok()
                .filter(|_| written == Term::TRUE)?
            {
                0 => return Some(text),
                byte => text.push(byte as u8),
            }
        }
        None
    }

    fn append_long_text(&mut self, stream: Stream, trace: Value, text: &[u8]) -> Value {
        Value::of(self.symbolic.theory.number(Operator::Text(stream, text.into()), &[trace.number]))
    }

    fn append_string(
        &mut self,
        (stream, conversion): (Stream, Conversion),
        operands: &[Value],
        target: Target,
        offset: Value,
    ) -> Result<Value, NoReturn> {
        let (trace, offset) = (operands[0], offset.number);
        if let Some(text) = self.find_formatted(target, offset).filter(|_| conversion.is_simple())
            && let Some(printed) = self.symbolic.theory.append(stream, trace.number, text)
        {
            return Ok(Value::of(printed));
        }
        let Some((layout, parts)) = self.get_object(target) else {
            match conversion.precision {
                // With a precision of zero, nothing is read.
                Some(_) => {
                    self.mark_unsupported(Term::TRUE, "prints part of a string that may be null")
                }
                None => self.fault(Term::TRUE),
            }
            return Ok(trace);
        };
        if !layout.is_text() {
            self.mark_unsupported(
                Term::TRUE,
                "prints a string from an object that is not an array of characters",
            );
            return Ok(trace);
        }
        let is_live = self.test_live(target, offset);
        let mut operands: Vec<_> = operands.iter().map(|operand| operand.number).collect();
        operands.push(self.describe_string(&layout, &parts, is_live, offset));
        let theory = &mut self.symbolic.theory;
        let faults = theory.apply_predicate(Operator::IsUnreadable(conversion), &operands[1..]);
        let printed = theory.number(Operator::Conversion(stream, conversion), &operands);
        // Like a null argument, a caller's unterminated string counts for neither trace.
        if matches!(target, Target::Frame(_)) && !self.is_created(target) {
            self.record(Events { faults, ..Events::NONE });
        } else {
            self.fault(faults);
        }
        Ok(Value::of(printed))
    }

    fn append_unknown_format(
        &mut self,
        _: Stream,
        trace: Value,
        _: &[Argument<Value>],
    ) -> Result<Value, NoReturn> {
        self.mark_unsupported(Term::TRUE, "prints by a format that is not a constant");
        Ok(trace)
    }

    fn store_text(&mut self, buffer: Value, capacity: Value, text: Value) -> Result<(), NoReturn> {
        let (theory, text) = (&mut self.symbolic.theory, text.number);
        let (length, characters) = (theory.length(text), theory.characters(text));
        let terms = &mut theory.terms;
        let has_capacity = terms.lt(Term::ZERO, capacity.number);
        let capacity = terms.ite(has_capacity, capacity.number, Term::ZERO);
        let (fits, max_stored) = (terms.lt(length, capacity), terms.sub(capacity, Term::ONE));
        let stored_length = terms.ite(fits, length, max_stored);
        let size = terms.add(stored_length, Term::ONE);
        let row = Row {
            values: terms.store(characters, stored_length, Term::ZERO),
            flags: terms.constant_array(Term::ONE),
        };
        let Some(pointer) = check_access(self, buffer, Value::of(size), Access::Write)? else {
            return Ok(());
        };
        let addresses = self.list_addresses(&pointer, Access::Write);
        for &address in &addresses {
            let holds_characters = self.get_layout(address.target).is_some_and(|layout| {
                layout.is_text() && layout.uniform_integer() == Some(IntType::CHAR)
            });
            self.splice(address, size, |_, _| holds_characters.then_some((row, Term::ZERO)));
        }
        let theory = &self.symbolic.theory;
        if let [address] = addresses[..]
            && let Target::Frame(index) = address.target
            && let Some(max_length) =
                theory.max_string_length(text).filter(|_| theory.bytes(text).is_none())
            && theory.terms.bounds(capacity).lo > Some(max_length.into())
        {
            self.formatted.push(Formatted {
                parts: Rc::clone(&self.state.memory[index]),
                offset: address.offset,
                text,
            });
        }
        Ok(())
    }

    fn call_external(
        &mut self,
        external: &External,
        arguments: &[Argument<Value>],
    ) -> Result<Value, NoReturn> {
        Ok(Value::of(self.apply_external(external, arguments).unwrap_or_else(|construct| {
            self.mark_unsupported(Term::TRUE, construct);
            Term::ZERO
        })))
    }

    fn get_external_result(&mut self, external: &External, call: Value, ty: Scalar) -> Value {
        let range = range_of(self.program, ty);
        let operator = Operator::ExternalResult(external.name.clone(), ty);
        let result = self.symbolic.theory.apply(operator, (Sort::Int, range), &[call.number]);
        if ty != Scalar::Pointer {
            return Value::of(result);
        }
        let encoding = match &external.result {
            Some(Type::Pointer(pointee)) => {
                self.symbolic.program_info.encodings.get(&type_name(self.program, pointee)).cloned()
            }
            _ => None,
        };
        let Some(encoding) = encoding else {
            self.mark_unsupported(
                Term::TRUE,
                "gets a pointer from an external function that may lead to too many objects",
            );
            return Value::ZERO;
        };
        let pointer = self.decode_pointer(&encoding, result);
        let is_null = equals(self.terms(), pointer.object, Target::Null.number());
        Value { number: self.terms().ite(is_null, Term::ZERO, pointer.number), ..pointer }
    }
}

impl Executor<'_, '_> {
    /// The text that was formatted at `offset` in `target`, if nothing has been written since.
    fn find_formatted(&self, target: Target, offset: Term) -> Option<Term> {
        let Target::Frame(index) = target else { return None };
        let is_here = |formatted: &&Formatted| {
            Rc::ptr_eq(&formatted.parts, &self.state.memory[index]) && formatted.offset == offset
        };
        self.formatted.iter().find(is_here).map(|formatted| formatted.text)
    }

    /// All that reading a string from `offset` in an array of characters can depend on.
    fn describe_string(
        &mut self,
        layout: &Layout,
        parts: &[Term],
        is_live: Term,
        offset: Term,
    ) -> Term {
        let theory = &mut self.symbolic.theory;
        let Row { values, flags } = theory.row(layout, parts, 0);
        let end = match layout.length {
            Length::Fixed(length) => theory.terms.int(length),
            Length::Variable => parts[SIZE],
            Length::NoEnd => theory.terms.int(-1),
            Length::NoBounds => theory.terms.int(-2),
        };
        let end = theory.terms.ite(is_live, end, Term::ZERO);
        theory.number(Operator::String, &[values, flags, offset, end])
    }
}
