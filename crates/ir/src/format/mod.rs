//! Splits a `printf` format into literal text and conversions (C17, section 7.21.6.1).

mod layout;

pub use self::layout::Layout;
use crate::IntType;

/// A part of a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Text that is printed as it is. `%%` is the text `%`.
    Text(&'a [u8]),
    /// A conversion, which takes an argument for each `*` and then one for itself.
    Conversion(Conversion),
}

/// A conversion specification, such as `%-8.3lf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Conversion {
    /// Its flags.
    pub flags: Flags,
    /// The least number of characters.
    pub width: Option<Amount>,
    /// The number of digits, or the most characters of a string.
    pub precision: Option<Amount>,
    /// What it prints.
    pub style: Style,
}

impl Conversion {
    /// How many arguments it takes. The value is the last.
    pub fn arity(self) -> usize {
        1 + [self.width, self.precision]
            .iter()
            .filter(|&&amount| amount == Some(Amount::Argument))
            .count()
    }

    /// Whether it has no flags, width or precision.
    pub fn is_simple(self) -> bool {
        (self.flags, self.width, self.precision) == (Flags::default(), None, None)
    }

    /// One conversion for all that print a value of this one's type as it does, such as `%d`, `%u`
    /// and `%ld`. Its own type is no limit on the value.
    pub fn canonical(mut self) -> Self {
        match &mut self.style {
            Style::Int(ty, radix) => {
                self.flags.plus &= ty.signed;
                self.flags.space &= ty.signed;
                *ty = IntType { bits: 64, signed: *radix == Radix::Decimal };
            }
            Style::Float(..) => self.precision = self.precision.or(Some(Amount::Fixed(6))),
            Style::Character | Style::String => {}
        }
        self
    }
}

/// The flags of a conversion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flags {
    /// `-`: pad on the right.
    pub left: bool,
    /// `+`: always print a sign.
    pub plus: bool,
    /// A space: print one in place of a plus sign.
    pub space: bool,
    /// `#`: print `0x`, a leading zero, or a point that no digit follows.
    pub alternate: bool,
    /// `0`: pad with zeros.
    pub zero: bool,
}

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Amount {
    /// A number in the format.
    Fixed(u32),
    /// `*`: the next argument, an `int`.
    Argument,
}

/// What a conversion prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Style {
    /// `d i u o x X`: an integer, first wrapped into the type that the length modifier names.
    Int(IntType, Radix),
    /// `f e g`, or in capitals `F E G`: a `double`.
    Float(Notation, Case),
    /// `c`.
    Character,
    /// `s`.
    String,
}

/// The base in which an integer is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Radix {
    /// `o`.
    Octal,
    /// `d`, `i` or `u`.
    Decimal,
    /// `x` or `X`.
    Hexadecimal(Case),
}

impl Radix {
    /// 8, 10 or 16.
    pub fn base(self) -> u8 {
        match self {
            Self::Octal => 8,
            Self::Decimal => 10,
            Self::Hexadecimal(_) => 16,
        }
    }
}

/// How a float is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Notation {
    /// `f`.
    Fixed,
    /// `e`.
    Exponent,
    /// `g`.
    General,
}

/// Whether a number's letters are capitals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Case {
    /// `ff`, `1e+06`, `inf`.
    Lower,
    /// `FF`, `1E+06`, `INF`.
    Upper,
}

/// The pieces of a format, given without its final zero. `None` if it is malformed, or has a
/// conversion that is not supported: `%p`, `%n`, `%a`, `long double` or wide characters.
pub fn parse(mut format: &[u8]) -> Option<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    while !format.is_empty() {
        if eat(&mut format, b"%%") {
            pieces.push(Piece::Text(b"%"));
        } else if eat(&mut format, b"%") {
            pieces.push(Piece::Conversion(conversion(&mut format)?));
        } else {
            let end = format.iter().position(|&byte| byte == b'%').unwrap_or(format.len());
            pieces.push(Piece::Text(format.split_off(..end)?));
        }
    }
    Some(pieces)
}

/// Whether a format, which need not be one that [`parse`] takes, has a `%n`.
pub fn stores_count(format: &[u8]) -> bool {
    let mut rest = format.iter();
    while rest.any(|&byte| byte == b'%') {
        if rest.find(|byte| !b"-+ #'0123456789.*$hlLqjzt".contains(byte)) == Some(&b'n') {
            return true;
        }
    }
    false
}

/// The string that some bytes start with.
pub fn until_zero(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}

fn conversion(rest: &mut &[u8]) -> Option<Conversion> {
    let mut flags = Flags::default();
    loop {
        *match rest.first()? {
            b'-' => &mut flags.left,
            b'+' => &mut flags.plus,
            b' ' => &mut flags.space,
            b'#' => &mut flags.alternate,
            b'0' => &mut flags.zero,
            _ => break,
        } = true;
        rest.split_off_first();
    }
    let width = Some(amount(rest)?).filter(|&width| width != Amount::Fixed(0));
    let precision = if eat(rest, b".") { Some(amount(rest)?) } else { None };
    let modifiers = [("hh", 8), ("h", 16), ("ll", 64), ("l", 64), ("j", 64), ("z", 64), ("t", 64)];
    let length = modifiers.into_iter().find(|(modifier, _)| eat(rest, modifier.as_bytes()));
    let (modifier, bits) = length.unwrap_or(("", 32));
    let letter = *rest.split_off_first()?;
    let case = if letter.is_ascii_uppercase() { Case::Upper } else { Case::Lower };
    let int = |signed, radix| Style::Int(IntType { bits, signed }, radix);
    let style = match (letter, modifier) {
        (b'd' | b'i', _) => int(true, Radix::Decimal),
        (b'u', _) => int(false, Radix::Decimal),
        (b'o', _) => int(false, Radix::Octal),
        (b'x' | b'X', _) => int(false, Radix::Hexadecimal(case)),
        (b'f' | b'F', "" | "l") => Style::Float(Notation::Fixed, case),
        (b'e' | b'E', "" | "l") => Style::Float(Notation::Exponent, case),
        (b'g' | b'G', "" | "l") => Style::Float(Notation::General, case),
        (b'c', "") => Style::Character,
        (b's', "") => Style::String,
        _ => return None,
    };
    Some(Conversion { flags, width, precision, style })
}

/// No digits at all are zero.
fn amount(rest: &mut &[u8]) -> Option<Amount> {
    if eat(rest, b"*") {
        return Some(Amount::Argument);
    }
    let digits = rest.split_off(..rest.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    let add = |sum: u32, digit: &u8| sum.checked_mul(10)?.checked_add(u32::from(digit - b'0'));
    digits.iter().try_fold(0, add).map(Amount::Fixed)
}

fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}
