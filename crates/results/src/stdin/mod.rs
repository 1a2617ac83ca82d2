//! Standard input as text: the numbers in it, how natural it is, and how to simplify it.

mod complexity;
mod shrink;

use std::ops::Range;

pub use self::complexity::Irregularity;
pub(crate) use self::complexity::TextSize;
pub(crate) use self::shrink::shrink_text;

/// The decimal numbers in `text`, each with its sign, fraction and exponent.
pub fn find_numbers(text: &[u8]) -> Vec<Range<usize>> {
    let skip_digits = |start: usize| {
        start + text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count()
    };
    let (mut numbers, mut position) = (Vec::new(), 0);
    while let Some(distance) = text[position..].iter().position(u8::is_ascii_digit) {
        let first_digit = position + distance;
        let start = first_digit - usize::from(text[..first_digit].ends_with(b"-"));
        position = skip_digits(first_digit);
        if let [b'.', b'0'..=b'9', ..] = text[position..] {
            position = skip_digits(position + 1);
        }
        if let [b'e', b'0'..=b'9', ..] | [b'e', b'-', b'0'..=b'9', ..] = text[position..] {
            position = skip_digits(position + 2);
        }
        numbers.push(start..position);
    }
    numbers
}

/// The value of a number that [`find_numbers`] has found, if `T` can hold it.
pub fn parse_number<T: std::str::FromStr>(number: &[u8]) -> Option<T> {
    str::from_utf8(number).ok()?.parse().ok()
}

/// `text` with `replacement` in place of the bytes in `range`.
pub fn replace_range(text: &[u8], range: Range<usize>, replacement: &[u8]) -> Vec<u8> {
    [&text[..range.start], replacement, &text[range.end..]].concat()
}

/// One character for each byte, from U+0000 to U+00FF.
pub fn decode_latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn number_includes_sign_fraction_and_exponent() {
        let text = b"x-12 3.5e-7,4. 6e";
        let numbers: Vec<_> = find_numbers(text).into_iter().map(|range| &text[range]).collect();
        assert_eq!(numbers, [&b"-12"[..], b"3.5e-7", b"4", b"6"]);
    }
}
