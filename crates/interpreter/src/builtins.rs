//! The library functions that cannot be written in the accepted C: printing, `frexp` and `ldexp`.

use lockstep_ir::{Builtin, FloatType, IntType, Scalar, Stream};

use crate::code::Kind;
use crate::execution::Execution;

use crate::value::Value;
use crate::{Event, ExitKind};

const MAX_TRACE_BYTES: usize = 1 << 23;
/// The size of glibc's buffer for a pipe or a file.
const MIN_BUFFER_BYTES: usize = 4096;

impl Execution<'_, '_, '_> {
    pub(crate) fn call_builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[(Value, Kind)],
    ) -> Result<Value, ExitKind> {
        match (builtin, arguments) {
            (Builtin::Print(stream), _) => self.print(stream, arguments),
            (Builtin::Format, &[(buffer, _), (size, _), ref rest @ ..]) => {
                self.print_into(buffer, size, rest)
            }
            (Builtin::Input(query), _) => self.evaluate_input_query(query, arguments),
            (Builtin::Require(_), &[(condition, _)]) => {
                if condition.is_zero() {
                    self.forbid_witness()?;
                }
                Ok(Value::ZERO)
            }
            (Builtin::Flush, _) => {
                self.get_library_state().buffered_byte_count = 0;
                Ok(Value::ZERO)
            }
            (Builtin::DiscardOutput, _) => self.discard_output().map(|()| Value::ZERO),
            (Builtin::Allocate, &[(size, _)]) => self.allocate(size),
            (Builtin::Reallocate, &[(old, _), (size, _)]) => self.reallocate(old, size),
            (Builtin::Free, &[(pointer, _)]) => self.free(pointer).map(|()| Value::ZERO),
            (Builtin::Frexp(ty), &[(float, _), (target, _)]) => {
                let (fraction, exponent) = libm::frexp(float.float());
                let exponent = Value::from_word(exponent.into());
                self.machine.memory.store(target, Scalar::Int(IntType::INT), 4, exponent)?;
                Ok(Value::from_float(ty.round(fraction)))
            }
            (Builtin::Ldexp(ty), &[(float, _), (exponent, _)]) => {
                let exponent = self.machine.integers.saturated(exponent).clamp(-9999, 9999) as i32;
                Ok(Value::from_float(ty.round(match ty {
                    FloatType::Single => libm::ldexpf(float.float() as f32, exponent).into(),
                    FloatType::Double => libm::ldexp(float.float(), exponent),
                })))
            }
            _ => {
                Err(ExitKind::Unsupported("a library function gets the wrong number of arguments"))
            }
        }
    }

    /// Reserves capacity for this many more bytes of trace.
    pub(crate) fn grow_trace(&mut self, bytes: usize) -> Result<(), ExitKind> {
        self.trace_size += bytes;
        let is_too_long = self.trace_size > MAX_TRACE_BYTES;
        if is_too_long { Err(ExitKind::Unsupported("it prints or calls too much")) } else { Ok(()) }
    }

    fn print(&mut self, stream: Stream, arguments: &[(Value, Kind)]) -> Result<Value, ExitKind> {
        let text = self.format(arguments)?;
        let length = Value::from_word(text.len() as i64);
        self.write_text(stream, text).map(|()| length)
    }

    pub(crate) fn write_text(&mut self, stream: Stream, text: Vec<u8>) -> Result<(), ExitKind> {
        self.grow_trace(text.len())?;
        if stream == Stream::Output {
            self.get_library_state().buffered_byte_count += text.len();
        }
        match self.run.trace.last_mut() {
            _ if text.is_empty() => {}
            Some(Event::Text(last, earlier)) if *last == stream => earlier.extend(text),
            _ => {
                self.grow_trace(64)?;
                self.run.trace.push(Event::Text(stream, text));
            }
        }
        Ok(())
    }

    /// Removes from the trace the text that `stdout` has buffered, as if it were a pipe.
    fn discard_output(&mut self) -> Result<(), ExitKind> {
        let state = self.get_library_state();
        let mut remaining = std::mem::take(&mut state.buffered_byte_count);
        if remaining >= MIN_BUFFER_BYTES || remaining > 0 && state.may_have_flushed {
            self.forbid_witness()?;
        }
        for event in self.run.trace.iter_mut().rev() {
            if let Event::Text(Stream::Output, text) = event {
                let count = remaining.min(text.len());
                text.truncate(text.len() - count);
                remaining -= count;
            }
        }
        self.run.trace.retain(|event| !matches!(event, Event::Text(_, text) if text.is_empty()));
        self.run.trace.dedup_by(|event, previous| match (event, previous) {
            (Event::Text(stream, text), Event::Text(previous_stream, previous_text))
                if stream == previous_stream =>
            {
                previous_text.append(text);
                true
            }
            _ => false,
        });
        // Text that was buffered before the entry was called is lost too, and no run has it.
        self.run.is_inexact = true;
        Ok(())
    }

    fn print_into(
        &mut self,
        buffer: Value,
        size: Value,
        rest: &[(Value, Kind)],
    ) -> Result<Value, ExitKind> {
        let text = self.format(rest)?;
        let size = self.machine.integers.saturated(size);
        if size > 0 {
            let truncated = &text[..(size - 1).min(text.len() as i128) as usize];
            for (offset, &byte) in (0..).zip(truncated.iter().chain(&[0])) {
                let character = Value::from_word((byte as i8).into());
                self.machine.memory.store(
                    buffer.moved(offset),
                    Scalar::Int(IntType::CHAR),
                    1,
                    character,
                )?;
            }
        }
        Ok(Value::from_word(text.len() as i64))
    }
}
