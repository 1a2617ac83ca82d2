//! Splits a `scanf` format into its directives (C17 7.21.6.2).

use crate::{ByteSet, FloatType, InputItem, IntType, Scalar};

/// One step of a `scanf` call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    /// Skips white space, and never fails.
    Space,
    /// Reads an item, and stores it through the next argument if there is a [`Destination`].
    Read(InputItem, Option<Destination>),
    /// Reads one byte that the format has outside a conversion.
    Literal(InputItem),
    /// `%n`: stores the number of bytes read so far through the next argument.
    Count(IntType),
}

/// What a directive stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A number, or a single character.
    Scalar(Scalar),
    /// Characters, with no terminator.
    Characters,
    /// Characters and a terminating zero.
    String,
}

impl Directive {
    /// What it stores, if it takes an argument.
    pub fn get_destination(self) -> Option<Destination> {
        match self {
            Self::Space | Self::Literal(_) => None,
            Self::Read(_, destination) => destination,
            Self::Count(ty) => Some(Destination::Scalar(Scalar::Int(ty))),
        }
    }
}

/// The directives of `format`. The white space that a conversion skips is a directive of its own,
/// and no two [`Directive::Space`] are adjacent, so `"%d %d"` and `"%d%d"` give one list.
///
/// # Errors
///
/// The text of the first conversion specification that is invalid or not supported.
pub fn parse_directives(format: &[u8]) -> Result<Vec<Directive>, &[u8]> {
    let (mut directives, mut rest) = (Vec::new(), format);
    while let Some((&first, after)) = rest.split_first() {
        let specification = std::mem::replace(&mut rest, after);
        match first {
            b'%' => parse_conversion(&mut rest, &mut directives)
                .ok_or(&specification[..specification.len() - rest.len()])?,
            _ if ByteSet::NON_SPACE.contains(first) => {
                directives.push(Directive::Literal(match_byte(first)))
            }
            _ => directives.push(Directive::Space),
        }
    }
    directives.dedup_by(|a, b| *a == Directive::Space && *b == Directive::Space);
    Ok(directives)
}

fn match_byte(expected: u8) -> InputItem {
    InputItem::Run { set: ByteSet::from_predicate(|byte| byte == expected), width: Some(1) }
}

/// Consumes the text after a `%` from `format`, and appends its directives.
fn parse_conversion(format: &mut &[u8], directives: &mut Vec<Directive>) -> Option<()> {
    let is_assigned = take_prefix(format, b"*").is_empty();
    let width = match take_prefix(format, b"0123456789") {
        [] => None,
        digits => Some(str::from_utf8(digits).ok()?.parse::<i32>().ok()?.unsigned_abs()),
    };
    let width = width.filter(|&width| width > 0);
    let modifier = take_prefix(format, b"hlLqjzt");
    let letter = *format.split_off_first()?;
    let bits = match modifier {
        b"hh" => 8,
        b"h" => 16,
        b"" => 32,
        b"l" | b"ll" | b"L" | b"q" | b"j" | b"z" | b"t" => 64,
        _ => return None,
    };
    let integer = |base, signed| {
        let ty = Scalar::Int(IntType { bits, signed });
        (InputItem::Integer { base, width }, Destination::Scalar(ty))
    };
    let float = |ty| (InputItem::Float { width }, Destination::Scalar(Scalar::Float(ty)));
    let run = |set| InputItem::Run { set, width };
    let (item, destination) = match (letter, modifier) {
        (b'd', _) => integer(10, true),
        (b'i', _) => integer(0, true),
        (b'u', _) => integer(10, false),
        (b'o', _) => integer(8, false),
        (b'x' | b'X', _) => integer(16, false),
        (_, b"") if b"aAeEfFgG".contains(&letter) => float(FloatType::Single),
        (_, b"l") if b"aAeEfFgG".contains(&letter) => float(FloatType::Double),
        (b's', b"") => (run(ByteSet::NON_SPACE), Destination::String),
        (b'[', b"") => (run(parse_set(format)?), Destination::String),
        (b'c', b"") if width > Some(1) => (run(ByteSet::ALL), Destination::Characters),
        (b'c', b"") => (InputItem::BYTE, Destination::Scalar(Scalar::Int(IntType::CHAR))),
        (b'n', _) => {
            directives
                .extend(is_assigned.then_some(Directive::Count(IntType { bits, signed: true })));
            return Some(());
        }
        (b'%', b"") => {
            directives.extend([Directive::Space, Directive::Read(match_byte(b'%'), None)]);
            return Some(());
        }
        _ => return None,
    };
    directives.extend((!b"c[".contains(&letter)).then_some(Directive::Space));
    directives.push(Directive::Read(item, is_assigned.then_some(destination)));
    Some(())
}

/// Consumes the longest prefix of `format` whose bytes are all in `allowed`.
fn take_prefix<'f>(format: &mut &'f [u8], allowed: &[u8]) -> &'f [u8] {
    let length = format.iter().take_while(|byte| allowed.contains(byte)).count();
    format.split_off(..length).unwrap_or_default()
}

/// Consumes the text after `%[`, with its `]`. As in glibc, a `-` between two bytes in rising order
/// is a range.
fn parse_set(format: &mut &[u8]) -> Option<ByteSet> {
    let is_negated = format.first() == Some(&b'^');
    let text = &format[usize::from(is_negated)..];
    let end = 1 + text.iter().skip(1).position(|&byte| byte == b']')?;
    *format = &text[end + 1..];
    let get_range = |index: usize| match text[index.saturating_sub(1)..end] {
        [first, b'-', last, ..] if index > 0 && first <= last => first..=last,
        _ => text[index]..=text[index],
    };
    let is_listed = |byte| (0..end).any(|index| get_range(index).contains(&byte));
    Some(ByteSet::from_predicate(|byte| is_listed(byte) != is_negated))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_space_before_a_number_is_redundant() {
        assert_eq!(parse_directives(b" %d \n %f"), parse_directives(b"%d%f"));
        assert_ne!(parse_directives(b"%d %c"), parse_directives(b"%d%c"));
    }

    #[test]
    fn set_ends_at_its_second_bracket_and_may_contain_a_percent_sign() {
        let set = ByteSet::from_predicate(|byte| b"%-]abc".contains(&byte));
        let expected =
            Directive::Read(InputItem::Run { set, width: Some(5) }, Some(Destination::String));
        assert_eq!(parse_directives(b"%5[]%a-c-]"), Ok(vec![expected]));
    }

    #[test]
    fn error_is_the_unsupported_specification() {
        for (format, expected) in
            [("%", "%"), ("a%5", "%5"), ("%[^a", "%["), ("%d %Lf,", "%Lf"), ("%p", "%p")]
        {
            assert_eq!(parse_directives(format.as_bytes()), Err(expected.as_bytes()));
        }
    }
}
