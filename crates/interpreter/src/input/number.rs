//! Matches and converts numbers as glibc's `scanf` does.
//!
//! It has one byte of lookahead, so it consumes the longest prefix that could start a number, and
//! then converts as much of that as `strtol` or `strtod` accepts: `1e+` is consumed, and is 1.

use dashu_int::UBig;
use lockstep_ir::{FloatType, InputItem, Scalar};

use super::Match;
use crate::value::Value;

/// A binary exponent of larger magnitude is clamped to this, plus the size of the significand.
const MAX_BINARY_EXPONENT: i64 = 2000;

/// A position in a field of limited width.
struct Scanner<'t> {
    field: &'t [u8],
    position: usize,
}

impl<'t> Scanner<'t> {
    fn new(text: &'t [u8], width: usize) -> Self {
        Self { field: &text[..text.len().min(width)], position: 0 }
    }

    /// Consumes the next byte if, in lower case, it is one of `choices`.
    fn accept(&mut self, choices: &[u8]) -> bool {
        let next = self.field.get(self.position);
        let is_accepted = next.is_some_and(|byte| choices.contains(&byte.to_ascii_lowercase()));
        self.position += usize::from(is_accepted);
        is_accepted
    }

    /// Consumes an optional sign, and returns whether it is `-`.
    fn take_sign(&mut self) -> bool {
        !self.accept(b"+") && self.accept(b"-")
    }

    fn take_digits(&mut self, base: u32) -> &'t [u8] {
        let rest = &self.field[self.position..];
        let count = rest.iter().take_while(|&&byte| char::from(byte).is_digit(base)).count();
        self.position += count;
        &rest[..count]
    }

    /// Consumes `letters`. On a mismatch, the mismatching byte is consumed too.
    fn expect_letters(&mut self, letters: &[u8]) -> bool {
        let is_match = letters.iter().all(|&letter| self.accept(&[letter]));
        self.position += usize::from(!is_match);
        is_match
    }

    /// Consumes an integer. Returns whether it is negative, and its magnitude if that fits.
    fn take_integer(&mut self, base: u32) -> Option<(bool, Option<u64>)> {
        let is_negative = self.take_sign();
        let has_zero = self.accept(b"0");
        let base = match base {
            0 | 16 if has_zero && self.accept(b"x") => 16,
            0 if has_zero => 8,
            0 => 10,
            base => base,
        };
        let digits = self.take_digits(base);
        let magnitude = digits.iter().try_fold(0_u64, |value, &digit| {
            value.checked_mul(base.into())?.checked_add(char::from(digit).to_digit(base)?.into())
        });
        (has_zero || !digits.is_empty()).then_some((is_negative, magnitude))
    }
}

pub(super) fn match_integer(text: &[u8], width: usize, base: u32) -> Match {
    let mut scanner = Scanner::new(text, width);
    let is_success = scanner.take_integer(base).is_some();
    // It looks at the next byte even when the width is used up.
    Match { is_success, consumed: scanner.position, reaches_end: scanner.position == text.len() }
}

pub(super) fn match_float(text: &[u8], width: usize) -> Match {
    let mut scanner = Scanner::new(text, width);
    scanner.take_sign();
    let (is_success, looks_ahead) = if scanner.accept(b"n") {
        (scanner.expect_letters(b"an"), false)
    } else if scanner.accept(b"i") {
        let is_short = scanner.expect_letters(b"nf");
        let is_long = is_short && scanner.accept(b"i");
        if is_long { (scanner.expect_letters(b"nity"), false) } else { (is_short, is_short) }
    } else {
        (take_finite(&mut scanner, width).is_some(), true)
    };
    let next = scanner.position + usize::from(looks_ahead);
    let consumed = scanner.position.min(scanner.field.len());
    Match { is_success, consumed, reaches_end: next > text.len() && text.len() < width }
}

/// The parts of a finite number without a sign.
struct Finite<'t> {
    is_hexadecimal: bool,
    whole_digits: &'t [u8],
    fraction_digits: &'t [u8],
    exponent: i64,
}

fn take_finite<'t>(scanner: &mut Scanner<'t>, width: usize) -> Option<Finite<'t>> {
    let start = scanner.position;
    let is_hexadecimal = start + 2 < width && scanner.accept(b"0") && scanner.accept(b"x");
    if !is_hexadecimal {
        scanner.position = start;
    }
    let (base, marker) = if is_hexadecimal { (16, b"p") } else { (10, b"e") };
    let whole_digits = scanner.take_digits(base);
    let has_point = scanner.accept(b".");
    let fraction_digits = scanner.take_digits(base);
    let has_digits = !whole_digits.is_empty() || !fraction_digits.is_empty();
    let mut exponent = 0;
    if has_digits && scanner.accept(marker) {
        let sign = if scanner.take_sign() { -1 } else { 1 };
        let add_digit =
            |value: i64, digit: &u8| (10 * value + i64::from(digit - b'0')).min(1 << 30);
        exponent = sign * scanner.take_digits(10).iter().fold(0, add_digit);
    }
    (has_digits || is_hexadecimal && has_point).then_some(Finite {
        is_hexadecimal,
        whole_digits,
        fraction_digits,
        exponent,
    })
}

/// The value of the `text` that a number has matched, and whether converting it sets `ERANGE`.
pub(super) fn convert(item: InputItem, text: &[u8], ty: Scalar) -> (Value, bool) {
    let mut scanner = Scanner::new(text, usize::MAX);
    match (item, ty) {
        (InputItem::Integer { base, .. }, Scalar::Int(ty)) => {
            let (is_negative, magnitude) = scanner.take_integer(base).unwrap_or_default();
            let sign = if is_negative { -1 } else { 1 };
            let exact = magnitude.map_or(1 << 64, i128::from) * sign;
            let limited = match magnitude {
                _ if ty.signed => exact.clamp(i64::MIN.into(), i64::MAX.into()),
                Some(_) => exact,
                None => u64::MAX.into(),
            };
            (Value::from_inline(ty.wrap(limited)).unwrap_or_default(), limited != exact)
        }
        (_, Scalar::Float(ty)) => {
            let sign = if scanner.take_sign() { -1.0 } else { 1.0 };
            let (magnitude, is_out_of_range) = match take_finite(&mut scanner, usize::MAX) {
                Some(finite) => round_finite(&finite, ty),
                None if scanner.accept(b"i") => (f64::INFINITY, false),
                None => (f64::NAN, false),
            };
            (Value::from_float(ty.round(magnitude.copysign(sign))), is_out_of_range)
        }
        _ => (Value::ZERO, false),
    }
}

/// The nearest value of `ty`, and whether the number overflows or underflows.
fn round_finite(finite: &Finite<'_>, ty: FloatType) -> (f64, bool) {
    let digits = [b"0", finite.whole_digits, finite.fraction_digits].concat();
    let (digits, scale) = (String::from_utf8_lossy(&digits), finite.fraction_digits.len() as i64);
    // A hexadecimal number is rewritten exactly in decimal, so that it is rounded only once.
    let decimal = if finite.is_hexadecimal {
        let significand = UBig::from_str_radix(&digits, 16).unwrap_or_default();
        let limit = MAX_BINARY_EXPONENT + 4 * digits.len() as i64;
        let exponent = (finite.exponent - 4 * scale).clamp(-limit, limit);
        let factor = UBig::from(if exponent < 0 { 5_u8 } else { 2 });
        format!(
            "{}e{}",
            significand * factor.pow(exponent.unsigned_abs() as usize),
            exponent.min(0)
        )
    } else {
        format!("{digits}e{}", finite.exponent - scale)
    };
    let (value, is_normal) = match ty {
        FloatType::Single => decimal.parse().map(|value: f32| (value.into(), value.is_normal())),
        FloatType::Double => decimal.parse().map(|value: f64| (value, value.is_normal())),
    }
    .unwrap_or_default();
    (value, !is_normal && digits.contains(|digit| digit != '0'))
}
