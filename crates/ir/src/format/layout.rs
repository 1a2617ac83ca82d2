//! The text of one conversion, as glibc prints it. Runs and constant folding share it.

use dashu_int::IBig;
use dashu_int::ops::UnsignedAbs;

use super::{Amount, Case, Conversion, Flags, Notation, Radix, Style};
use crate::IntType;

const MAX_FIELD_WIDTH: u64 = 4096;

/// A conversion whose `*`s have been given their values.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    flags: Flags,
    width: usize,
    /// The number of digits, or the most characters of a string.
    pub precision: Option<usize>,
}

/// What is printed for constants. There is no answer if a width or a precision is an argument, or if
/// libraries disagree.
impl Conversion {
    /// The text of an integer that has been wrapped into the conversion's type.
    pub fn of_integer(self, integer: &IBig) -> Option<Vec<u8>> {
        self.text(|layout, text| match self.style {
            Style::Int(ty, radix) if ty.signed || *integer >= IBig::ZERO => {
                layout.integer(integer, ty, radix, text);
                Some(())
            }
            Style::Character => {
                u8::try_from(integer).ok().map(|byte| layout.pad("", &[byte], false, text))
            }
            _ => None,
        })
    }

    /// The text of a float.
    pub fn of_float(self, float: f64) -> Option<Vec<u8>> {
        let Style::Float(notation, case) = self.style else { return None };
        self.text(|layout, text| {
            (!float.is_nan())
                .then(|| layout.float(float.abs(), float.is_sign_negative(), notation, case, text))
        })
    }

    /// The text of a string, given without its final zero.
    pub fn of_string(self, string: &[u8]) -> Option<Vec<u8>> {
        self.text(|layout, text| {
            let truncated = &string[..string.len().min(layout.precision.unwrap_or(usize::MAX))];
            (self.style == Style::String).then(|| layout.pad("", truncated, false, text))
        })
    }

    fn text(self, print: impl FnOnce(Layout, &mut Vec<u8>) -> Option<()>) -> Option<Vec<u8>> {
        let fixed = |amount| match amount {
            None => Some(None),
            Some(Amount::Fixed(number)) => Some(Some(number.into())),
            Some(Amount::Argument) => None,
        };
        let layout = Layout::new(self, fixed(self.width)?, fixed(self.precision)?)?;
        let mut text = Vec::new();
        print(layout, &mut text).map(|()| text)
    }
}

impl Layout {
    /// A conversion with these values for its width and its precision, unless it is too wide.
    pub fn new(conversion: Conversion, width: Option<i64>, precision: Option<i64>) -> Option<Self> {
        let (width, precision) =
            (width.unwrap_or(0), precision.filter(|&precision| precision >= 0));
        let digits = precision.filter(|_| conversion.style != Style::String).unwrap_or(0);
        (width.unsigned_abs().max(digits as u64) <= MAX_FIELD_WIDTH).then(|| Self {
            flags: Flags { left: conversion.flags.left || width < 0, ..conversion.flags },
            width: width.unsigned_abs() as usize,
            precision: precision.map(|precision| precision.try_into().unwrap_or(usize::MAX)),
        })
    }

    /// Adds an integer of the given type to a text.
    pub fn integer(self, integer: &IBig, ty: IntType, radix: Radix, text: &mut Vec<u8>) {
        let magnitude = integer.unsigned_abs();
        let digits = match radix {
            _ if magnitude.is_zero() => String::new(),
            Radix::Octal if self.flags.alternate => format!("0{magnitude:o}"),
            Radix::Octal => format!("{magnitude:o}"),
            Radix::Decimal => magnitude.to_string(),
            Radix::Hexadecimal(Case::Lower) => format!("{magnitude:x}"),
            Radix::Hexadecimal(Case::Upper) => format!("{magnitude:X}"),
        };
        let needs_a_zero = radix == Radix::Octal && self.flags.alternate;
        let min_digit_count = self.precision.unwrap_or(1).max(needs_a_zero.into());
        let prefix = match radix {
            _ if ty.signed => self.sign(*integer < IBig::ZERO),
            _ if !self.flags.alternate || magnitude.is_zero() => "",
            Radix::Hexadecimal(Case::Lower) => "0x",
            Radix::Hexadecimal(Case::Upper) => "0X",
            Radix::Octal | Radix::Decimal => "",
        };
        self.pad(
            prefix,
            format!("{digits:0>min_digit_count$}").as_bytes(),
            self.precision.is_none(),
            text,
        );
    }

    /// Adds a float to a text.
    pub fn float(
        self,
        magnitude: f64,
        is_negative: bool,
        notation: Notation,
        case: Case,
        text: &mut Vec<u8>,
    ) {
        let precision = self.precision.unwrap_or(6);
        let (mut digits, exponent) = match notation {
            _ if magnitude.is_nan() => ("nan".to_owned(), None),
            _ if magnitude.is_infinite() => ("inf".to_owned(), None),
            Notation::Fixed => (format!("{magnitude:.precision$}"), None),
            Notation::Exponent => scientific(magnitude, precision),
            Notation::General => match scientific(magnitude, precision.max(1) - 1) {
                (_, Some(exponent)) if (-4..precision.max(1) as i32).contains(&exponent) => {
                    let decimals = (precision.max(1) as i32 - 1 - exponent) as usize;
                    (format!("{magnitude:.decimals$}"), None)
                }
                in_full => in_full,
            },
        };
        if !digits.contains('.') {
            digits.extend((self.flags.alternate && magnitude.is_finite()).then_some('.'));
        } else if notation == Notation::General && !self.flags.alternate {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        digits.extend(exponent.map(|exponent| format!("e{exponent:+03}")));
        if case == Case::Upper {
            digits.make_ascii_uppercase();
        }
        self.pad(self.sign(is_negative), digits.as_bytes(), magnitude.is_finite(), text);
    }

    fn sign(self, is_negative: bool) -> &'static str {
        match self.flags {
            _ if is_negative => "-",
            Flags { plus: true, .. } => "+",
            Flags { space: true, .. } => " ",
            _ => "",
        }
    }

    /// Adds a prefix and a body to a text, filled out to the width.
    pub fn pad(self, prefix: &str, body: &[u8], takes_zeros: bool, text: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match self.flags {
            Flags { left: true, .. } => (0, 0, padding),
            Flags { zero: true, .. } if takes_zeros => (0, padding, 0),
            _ => (padding, 0, 0),
        };
        text.resize(text.len() + before, b' ');
        text.extend(prefix.bytes());
        text.resize(text.len() + zeros, b'0');
        text.extend(body);
        text.resize(text.len() + after, b' ');
    }
}

/// The correctly rounded digits of a finite float with one before the point, and its exponent.
fn scientific(magnitude: f64, decimals: usize) -> (String, Option<i32>) {
    let text = format!("{magnitude:.decimals$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().ok())
}
