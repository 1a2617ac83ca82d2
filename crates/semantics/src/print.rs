//! The trace after `printf`.
//!
//! It grows by one byte or conversion at a time, so it does not matter how a text is divided
//! among calls. Only a very long text is appended as a whole.

use lockstep_ir::format::{self, Conversion, Piece, Style};
use lockstep_ir::{Scalar, Stream};

use crate::logic::branch_on_targets;
use crate::{Argument, Environment, Operator};

/// A longer text is one term, which equals only the same text. Each byte of a shorter one costs a
/// term in every summary that prints it.
const MAX_BYTEWISE_TEXT_BYTES: usize = 8192;

/// The trace after printing `arguments`, of which the first is the format, on top of `trace`.
pub(crate) fn append_formatted<B: Environment>(
    backend: &mut B,
    stream: Stream,
    trace: B::Value,
    arguments: &[Argument<B::Value>],
) -> Result<B::Value, B::Stop> {
    let Some((format, values)) = arguments.split_first() else {
        return reject_format(backend, trace);
    };
    let address = backend.resolve_pointer(format.value)?;
    branch_on_targets(backend, &address.targets, &|backend, object| match backend
        .get_constant_string(object, address.offset)
    {
        Some(format) => append_pieces(backend, stream, trace, &format, values),
        None => backend.append_unknown_format(stream, trace, arguments),
    })
}

/// The [text](Operator::TextLength) that `arguments` print.
pub(crate) fn format_text<B: Environment>(
    backend: &mut B,
    arguments: &[Argument<B::Value>],
) -> Result<B::Value, B::Stop> {
    let empty = backend.make_integer(0);
    append_formatted(backend, Stream::Output, empty, arguments)
}

fn append_pieces<B: Environment>(
    backend: &mut B,
    stream: Stream,
    mut trace: B::Value,
    format: &[u8],
    mut arguments: &[Argument<B::Value>],
) -> Result<B::Value, B::Stop> {
    let Some(pieces) = format::parse(format) else { return reject_format(backend, trace) };
    for piece in pieces {
        trace = match piece {
            Piece::Text(text) => append_bytes(backend, stream, trace, text),
            Piece::Conversion(conversion) => match arguments.split_off(..conversion.arity()) {
                Some(own) if fits_conversion(conversion, own) => {
                    append_conversion(backend, (stream, conversion), trace, own)?
                }
                _ => return reject_format(backend, trace),
            },
        };
    }
    Ok(trace)
}

fn append_conversion<B: Environment>(
    backend: &mut B,
    (stream, conversion): (Stream, Conversion),
    trace: B::Value,
    arguments: &[Argument<B::Value>],
) -> Result<B::Value, B::Stop> {
    let mut operands = vec![trace];
    operands.extend(arguments.iter().map(|argument| argument.value));
    let (&[ref leading @ .., pointer], Style::String) = (&operands[..], conversion.style) else {
        return Ok(backend.apply_operator(Operator::AppendNumber(stream, conversion), &operands));
    };
    let address = backend.resolve_pointer(pointer)?;
    branch_on_targets(backend, &address.targets, &|backend, object| {
        let string = backend.get_constant_string(object, address.offset);
        match string.and_then(|string| conversion.of_string(&string)) {
            Some(text) => Ok(append_bytes(backend, stream, trace, &text)),
            None => backend.append_string((stream, conversion), leading, object, address.offset),
        }
    })
}

fn append_bytes<B: Environment>(
    backend: &mut B,
    stream: Stream,
    trace: B::Value,
    text: &[u8],
) -> B::Value {
    if text.len() > MAX_BYTEWISE_TEXT_BYTES {
        return backend.append_long_text(stream, trace, text);
    }
    text.iter().fold(trace, |trace, &byte| {
        let byte = backend.make_integer(byte);
        backend.apply_operator(Operator::AppendByte(stream), &[trace, byte])
    })
}

/// Whether each of `arguments` is the kind of scalar that `conversion` takes there.
fn fits_conversion<V>(conversion: Conversion, arguments: &[Argument<V>]) -> bool {
    arguments.split_last().is_some_and(|(value, amounts)| {
        amounts.iter().all(|amount| matches!(amount.ty, Scalar::Int(_)))
            && matches!(
                (conversion.style, value.ty),
                (Style::Int(..) | Style::Character, Scalar::Int(_))
                    | (Style::Float(..), Scalar::Float(_))
                    | (Style::String, Scalar::Pointer)
            )
    })
}

fn reject_format<B: Environment>(backend: &mut B, trace: B::Value) -> Result<B::Value, B::Stop> {
    let always = backend.make_condition(true);
    backend
        .reject_if(always, "prints by a format that is malformed or does not fit its arguments")?;
    Ok(trace)
}
