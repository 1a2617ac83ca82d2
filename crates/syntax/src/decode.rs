//! A file's bytes to text, without losing the bytes of its literals.
//!
//! gcc copies a literal's bytes from the file, whatever the encoding. So a byte that is not valid
//! UTF-8 becomes its Windows-1252 character, for display, and inside a literal it is followed by
//! [`RAW_BYTE_MARKER`]. The result is ordinary text, which survives editors, links and JSON.

use unicode_bom::Bom;
use yore::code_pages::CP1252;

use crate::lexer;

/// Says that the character before it stands for one byte. Variation selector 256 is invisible, is
/// assigned to no sequence, and forms one grapheme with that character.
pub(crate) const RAW_BYTE_MARKER: char = '\u{e01ef}';

/// Decodes a C file: UTF-8, UTF-16 with a byte order mark, or any 8-bit encoding.
///
/// The byte order mark is dropped. Bytes that are not UTF-8 read as Windows-1252, and within a
/// character constant or string literal each is followed by the invisible U+E01EF, which preserves
/// its value. The literals of a UTF-16 file are UTF-8.
pub fn decode(bytes: &[u8]) -> String {
    let bom = Bom::from(bytes);
    match bom {
        Bom::Utf16Le => decode_utf16(&bytes[bom.len()..], u16::from_le_bytes),
        Bom::Utf16Be => decode_utf16(&bytes[bom.len()..], u16::from_be_bytes),
        Bom::Utf8 => decode_utf8(&bytes[bom.len()..]),
        _ => decode_utf8(bytes),
    }
}

/// Replaces each raw byte that [`decode`] has marked in `text` by an octal escape, so that a
/// compiler that reads the result as UTF-8 gives the literals their original bytes.
pub fn escape_raw_bytes(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    let mut follows_backslash = false;
    while let Some(character) = characters.next() {
        match take_raw_byte(character, &mut characters) {
            Some(byte) if follows_backslash => escaped += &format!("{byte:o}"),
            Some(byte) => escaped += &format!("\\{byte:o}"),
            None => escaped.push(character),
        }
        follows_backslash = character == '\\' && !follows_backslash;
    }
    escaped
}

/// Returns the byte that `character` stands for if `rest` starts with the marker, and consumes that.
pub(crate) fn take_raw_byte(
    character: char,
    rest: &mut std::iter::Peekable<std::str::Chars>,
) -> Option<u8> {
    rest.peek().filter(|&&next| next == RAW_BYTE_MARKER && !character.is_ascii())?;
    let byte = *CP1252.encode(character.encode_utf8(&mut [0; 4])).ok()?.first()?;
    rest.next();
    Some(byte)
}

fn decode_utf16(bytes: &[u8], read_unit: fn([u8; 2]) -> u16) -> String {
    let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(read_unit).collect();
    String::from_utf16_lossy(&units)
}

fn decode_utf8(bytes: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.to_owned();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(CP1252.decode(chunk.invalid()).chars().flat_map(|raw| [raw, RAW_BYTE_MARKER]));
    }
    // Elsewhere the byte values do not matter, and a marker would shift the columns.
    let mut literals =
        lexer::tokens(&text).into_iter().filter(|token| token.text.ends_with(['"', '\'']));
    let mut literal = literals.next();
    let mut is_retained = |&(offset, character): &(usize, char)| {
        while literal.as_ref().is_some_and(|token| token.span.end as usize <= offset) {
            literal = literals.next();
        }
        character != RAW_BYTE_MARKER
            || literal.as_ref().is_some_and(|token| token.span.start as usize <= offset)
    };
    text.char_indices().filter(&mut is_retained).map(|(_, character)| character).collect()
}
