//! The values of constants and string literals (C11 6.4.4 and 6.4.5), as gcc gives them on x86-64.

use std::iter::Peekable;
use std::str::Chars;

use crate::Diagnostic;
use crate::ast::{ExprKind, FloatLiteral, FloatType, IntegerLiteral, IntegerType};
use crate::decode::take_raw_byte;
use crate::lexer::Token;

/// An integer or floating constant.
pub(crate) fn number(token: &Token) -> Result<ExprKind, Diagnostic> {
    let text = token.text.to_ascii_lowercase();
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, text.as_str()),
    };
    let value = if digits.contains(['.', if radix == 16 { 'p' } else { 'e' }]) {
        float(digits, radix).map(ExprKind::Float).ok_or("is not a valid number")
    } else {
        integer(digits, radix).map(ExprKind::Integer)
    };
    value.map_err(|message| Diagnostic::error(token.span, format!("`{}` {message}", token.text)))
}

/// Whether `token` is a decimal constant above `LONG_MAX` with no `u`, which gcc makes an `__int128`.
pub(crate) fn is_int128(token: &Token) -> bool {
    let digits = token.text.trim_end_matches(['l', 'L']);
    !digits.starts_with('0')
        && digits.parse::<u64>().is_ok_and(|value| i64::try_from(value).is_err())
}

/// A character constant.
pub(crate) fn character(token: &Token) -> Result<ExprKind, Diagnostic> {
    if let Some(ty) = get_wide_type(token) {
        return match encode_wide(token, ty)?[..] {
            [unit] => Ok(ExprKind::WideCharacter(ty, unit)),
            _ => Err(Diagnostic::error(
                token.span,
                "a wide character constant must have one code unit",
            )),
        };
    }
    match unescape(token)?[..] {
        [] => Err(Diagnostic::error(token.span, "this character constant is empty")
            .with_help("the zero character is `'\\0'`, and a space is `' '`")),
        [byte] => Ok(ExprKind::Character(byte.cast_signed().into())),
        ref bytes if bytes.len() <= 4 => Ok(ExprKind::Character(
            bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte)),
        )),
        _ => Err(Diagnostic::error(token.span, "this character constant is too long")
            .with_help("a string goes between double quotes")),
    }
}

/// Adjacent string literals, joined.
pub(crate) fn strings(tokens: &[Token]) -> Result<ExprKind, Diagnostic> {
    if let Some(ty) = tokens.iter().find_map(get_wide_type) {
        let units = tokens.iter().map(|token| encode_wide(token, ty));
        return Ok(ExprKind::WideString(ty, units.collect::<Result<Vec<_>, _>>()?.concat()));
    }
    Ok(ExprKind::String(tokens.iter().map(unescape).collect::<Result<Vec<_>, _>>()?.concat()))
}

fn integer(text: &str, radix: u32) -> Result<IntegerLiteral, &'static str> {
    let (digits, suffix) =
        text.split_at(text.find(|digit: char| !digit.is_digit(radix)).unwrap_or(text.len()));
    let (is_unsigned, longs) = match suffix {
        _ if digits.is_empty() => return Err("is not a valid number"),
        "" => (false, 0),
        "l" => (false, 1),
        "ll" => (false, 2),
        "u" => (true, 0),
        "ul" | "lu" => (true, 1),
        "ull" | "llu" => (true, 2),
        _ => return Err("is not a valid number"),
    };
    let radix = if radix == 10 && digits.len() > 1 && digits.starts_with('0') { 8 } else { radix };
    if radix == 8 && digits.contains(['8', '9']) {
        return Err("is not a valid number: a leading 0 makes it octal");
    }
    let value =
        u64::from_str_radix(digits, radix).map_err(|_| "is too large for any integer type")?;
    Ok(IntegerLiteral { value, radix, is_unsigned, longs })
}

fn float(text: &str, radix: u32) -> Option<FloatLiteral> {
    let (text, ty) = match text.split_at(text.len() - 1) {
        (text, "f") => (text, FloatType::Float),
        (text, "l") => (text, FloatType::LongDouble),
        _ => (text, FloatType::Double),
    };
    let value = match (radix, ty) {
        (10, FloatType::Float) => text.parse::<f32>().ok()?.into(),
        (10, _) => text.parse().ok()?,
        // The conversion is exact, but for overflow to infinity.
        (16, FloatType::Float) => {
            (hex_float(text, f32::MANTISSA_DIGITS, f32::MIN_EXP)? as f32).into()
        }
        (16, _) => hex_float(text, f64::MANTISSA_DIGITS, f64::MIN_EXP)?,
        _ => return None,
    };
    let trim = |digits: &str| digits.trim_end_matches('0').trim_start_matches('0').to_owned();
    let is_exact =
        ty == FloatType::LongDouble && radix == 10 && trim(text) == trim(&format!("{value:.1074}"));
    Some(FloatLiteral { value, ty, is_exact })
}

/// Rounds `1.8p3` to the nearest value of a format, ties to even.
fn hex_float(text: &str, precision: u32, min_exponent: i32) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (integer_part, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if integer_part.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0_u128;
    for digit in integer_part.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if mantissa >> 64 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Far below the last retained bit, a digit only breaks ties.
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }

    let top = exponent + i64::from(u128::BITS - mantissa.leading_zeros());
    let last_bit = top.max(min_exponent.into()) - i64::from(precision);
    if last_bit > exponent {
        let dropped = (last_bit - exponent).min(127);
        let is_odd = mantissa >> dropped & 1;
        mantissa = (mantissa + (1 << (dropped - 1)) - 1 + is_odd) >> dropped;
        exponent = last_bit;
    }
    // In two steps, so that each factor is a normal number.
    let exponent = exponent.min(2000);
    let power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    Some(mantissa as f64 * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2))
}

/// The type of a code unit of `token`, unless it is a narrow literal.
fn get_wide_type(token: &Token) -> Option<IntegerType> {
    match token.text.as_bytes() {
        [b'L', ..] => Some(IntegerType::Int),
        [b'U', ..] => Some(IntegerType::UnsignedInt),
        [b'u', b'"' | b'\'', ..] => Some(IntegerType::UnsignedShort),
        _ => None,
    }
}

/// The UTF-16 or UTF-32 code units between the quotes of `token`, as `ty` selects.
fn encode_wide(token: &Token, ty: IntegerType) -> Result<Vec<u32>, Diagnostic> {
    let is_utf16 = ty == IntegerType::UnsignedShort;
    let mut encoded = Vec::new();
    for unit in read_units(token)? {
        match unit {
            Unit::Character(character) if is_utf16 => {
                encoded.extend(
                    character.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit)),
                );
            }
            Unit::Character(character) => encoded.push(character.into()),
            Unit::Number(value) if !is_utf16 || value <= u16::MAX.into() => encoded.push(value),
            _ => {
                return Err(Diagnostic::error(
                    token.span,
                    "this wide literal holds an invalid code unit",
                ));
            }
        }
    }
    Ok(encoded)
}

/// The bytes between the quotes of a narrow literal.
fn unescape(token: &Token) -> Result<Vec<u8>, Diagnostic> {
    let too_large = |_| Diagnostic::error(token.span, "an escape here is too large for a `char`");
    let mut bytes = Vec::new();
    for unit in read_units(token)? {
        match unit {
            Unit::Byte(byte) => bytes.push(byte),
            Unit::Number(value) => bytes.push(value.try_into().map_err(too_large)?),
            Unit::Character(character) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Ok(bytes)
}

/// The characters and escapes between the quotes of `token`.
fn read_units(token: &Token) -> Result<Vec<Unit>, Diagnostic> {
    let quoted = token.text.trim_start_matches(['L', 'u', 'U', '8']);
    let mut characters = quoted[1..quoted.len() - 1].chars().peekable();
    let units = std::iter::from_fn(|| match characters.next()? {
        '\\' => Some(escape(&mut characters)),
        character => Some(Ok(read_source_character(character, &mut characters))),
    });
    units.collect::<Result<_, _>>().map_err(|message| Diagnostic::error(token.span, message))
}

enum Unit {
    /// A byte of a file that is not UTF-8.
    Byte(u8),
    /// An octal or hexadecimal escape.
    Number(u32),
    Character(char),
}

/// Returns the raw byte that `character` stands for in a file that is not UTF-8, or else itself.
fn read_source_character(character: char, rest: &mut Peekable<Chars>) -> Unit {
    take_raw_byte(character, rest).map_or(Unit::Character(character), Unit::Byte)
}

/// Reads what follows a backslash. As in gcc, an unknown escape stands for its own character.
fn escape(characters: &mut Peekable<Chars>) -> Result<Unit, &'static str> {
    let Some(letter) = characters.next_if(|letter| !letter.is_digit(8)) else {
        return Ok(Unit::Number(digits(characters, 8, 3).0));
    };
    Ok(Unit::Character(match letter {
        'x' => match digits(characters, 16, usize::MAX) {
            (_, 0) => return Err("`\\x` needs hexadecimal digits after it"),
            (value, _) => return Ok(Unit::Number(value)),
        },
        'u' | 'U' => {
            let expected_count = if letter == 'u' { 4 } else { 8 };
            let (value, count) = digits(characters, 16, expected_count);
            let character = char::from_u32(value).filter(|_| count == expected_count);
            character
                .ok_or("`\\u` needs the four hexadecimal digits of a character, and `\\U` eight")?
        }
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => return Ok(read_source_character(other, characters)),
    }))
}

/// Reads up to `max_count` digits, and gives their saturated value and their number.
fn digits(characters: &mut Peekable<Chars>, radix: u32, max_count: usize) -> (u32, usize) {
    std::iter::from_fn(|| characters.next_if(|digit| digit.is_digit(radix))?.to_digit(radix))
        .take(max_count)
        .fold((0, 0), |(value, count), digit| {
            (value.saturating_mul(radix).saturating_add(digit), count + 1)
        })
}
