//! Formats values as C does, for people to read.

use lockstep_interpreter::{Elements, Observed};
use lockstep_ir::{External, FloatType, Global};

/// The most elements, and the most characters, that are written explicitly.
const MAX_ELEMENT_COUNT: usize = 8;
const MAX_CHARACTER_COUNT: usize = 60;

/// A value on one line.
pub fn value(observed: &Observed) -> String {
    match observed {
        Observed::Undeclared(integer)
            if let Ok(bits) = u64::try_from(integer)
                && bits.cast_signed() < 0 =>
        {
            format!("{}L", bits.cast_signed())
        }
        Observed::Int(integer) | Observed::Undeclared(integer) => integer.to_string(),
        Observed::Function(pointer) => pointer.name.clone(),
        Observed::Float(ty, number) => float(*ty, *number),
        Observed::Null => "NULL".to_owned(),
        Observed::Address(address) if address.access_path == Global::STANDARD_INPUT => {
            address.access_path.clone()
        }
        Observed::Address(address) => format!("&{}", address.access_path),
        Observed::PointerTo(target) | Observed::Doubtful(target) => value(target),
        Observed::Text(text) => string(text),
        Observed::Elements(elements) => {
            elements.text().map_or_else(|| array(elements), |text| string(&text))
        }
        Observed::Fields(fields) => {
            braces(fields.iter().map(|(name, field)| format!(".{name} = {}", value(field))))
        }
        Observed::Uninitialised | Observed::Unknown => "?".to_owned(),
    }
}

/// A call with its arguments.
pub fn call(name: &str, arguments: &[Observed]) -> String {
    let argument = |argument: &Observed| match argument {
        Observed::Address(address)
            if let Some(contents @ Observed::Elements(_)) = &address.contents
                && address.access_path != Global::STANDARD_INPUT =>
        {
            format!("&{} holding {}", address.access_path, value(contents))
        }
        _ => value(argument),
    };
    let (name, arguments) = split_callee(name, arguments);
    format!("{name}({})", arguments.iter().map(argument).collect::<Vec<_>>().join(", "))
}

/// The function that a call of the external `name` goes to, and the arguments that it receives.
pub(crate) fn split_callee<'a>(name: &str, arguments: &'a [Observed]) -> (String, &'a [Observed]) {
    match arguments {
        [callee, rest @ ..] if name.starts_with(External::INDIRECT_CALL) => (value(callee), rest),
        _ => (name.to_owned(), arguments),
    }
}

/// The shortest text that reads back as this float.
pub(crate) fn float(ty: FloatType, number: f64) -> String {
    match ty {
        _ if number.is_nan() => "nan".to_owned(),
        FloatType::Single => format!("{:?}", number as f32),
        FloatType::Double => format!("{number:?}"),
    }
}

/// A string literal, cut short if it is long.
pub fn string(text: &[u8]) -> String {
    let mut literal = format_untruncated_string(&text[..text.len().min(MAX_CHARACTER_COUNT)]);
    if text.len() > MAX_CHARACTER_COUNT {
        literal.insert(literal.len() - 1, '…');
    }
    literal
}

/// A string literal of any length.
pub fn format_untruncated_string(text: &[u8]) -> String {
    format!("\"{}\"", escape_string(text))
}

/// What stands between the quotes of a string literal.
pub(crate) fn escape_string(text: &[u8]) -> String {
    text.iter().map(|&byte| escaped(byte, b'"')).collect()
}

/// A character literal.
pub fn character(byte: u8) -> String {
    format!("'{}'", escaped(byte, b'\''))
}

fn escaped(byte: u8, quote: u8) -> String {
    match byte {
        b'\n' => "\\n".to_owned(),
        b'\t' => "\\t".to_owned(),
        b'\r' => "\\r".to_owned(),
        _ if byte == quote || byte == b'\\' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        // Unlike a hexadecimal escape, this cannot swallow a digit that follows.
        _ => format!("\\{byte:03o}"),
    }
}

fn array(Elements { cells, zero, length, .. }: &Elements) -> String {
    let last = cells.keys().next_back().map_or(0, |&last| last);
    let count = length
        .map_or(last.saturating_add(1), |length| length as i64)
        .min(MAX_ELEMENT_COUNT as i64 + 1);
    if cells.keys().all(|&index| index >= 0) && (last < count || cells.len() > MAX_ELEMENT_COUNT) {
        braces((0..count).map(|index| value(cells.get(&index).unwrap_or(zero))))
    } else {
        braces(cells.iter().map(|(index, cell)| format!("[{index}] = {}", value(cell))))
    }
}

fn braces(mut parts: impl Iterator<Item = String>) -> String {
    let mut displayed: Vec<_> = parts.by_ref().take(MAX_ELEMENT_COUNT).collect();
    displayed.extend(parts.next().map(|_| "…".to_owned()));
    format!("{{{}}}", displayed.join(", "))
}
