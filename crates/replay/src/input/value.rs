//! The right side of an assignment: a literal, a list in braces, or a pointer into another input.

use std::collections::BTreeMap;

use dashu_int::IBig;
use lockstep_ir::{Datum, Extent, FloatType, IntRange, IntType, Shape, Side};

use super::scanner::{Parsed, is_word_character};
use super::{Parser, Part, ValueShape, descend, kind_of};

/// Longer numbers would only be slow to read.
const MAX_DIGIT_COUNT: usize = 10_000;

const CONSTANTS: [(&str, i128); 7] = [
    ("false", 0),
    ("true", 1),
    ("INT_MIN", i32::MIN as i128),
    ("INT_MAX", i32::MAX as i128),
    ("UINT_MAX", u32::MAX as i128),
    ("LONG_MIN", i64::MIN as i128),
    ("LONG_MAX", i64::MAX as i128),
];

impl Parser<'_, '_> {
    /// Replaces a datum by the value that is next.
    pub(super) fn value(&mut self, datum: &mut Datum, value_shape: ValueShape<'_>) -> Parsed<()> {
        let start = self.scanner.start();
        let is_zero = self.scanner.after("0").is_some_and(|after| !after.starts_with('.'));
        let first = self.scanner.rest().chars().next();
        *datum = match (first, value_shape) {
            _ if is_zero && self.scanner.eat("0") => Datum::Zero,
            (_, Some(shape)) if shape.is_function_address() => {
                self.parse_function_pointer(value_shape)?
            }
            (Some('{'), _) => self.nested(|this| this.list(value_shape))?,
            (Some('"'), _) => self.string(value_shape)?,
            _ if self.scanner.eat_name("NULL") => match value_shape {
                None | Some(Shape::Pointer(_, Extent::Unknown)) => Datum::Zero,
                Some(Shape::Pointer(..)) => {
                    return Err(self.scanner.error_at(start, "its declaration rules out `NULL`"));
                }
                Some(shape) => {
                    let message = format!("{} cannot be `NULL`", kind_of(shape));
                    return Err(self.scanner.error_at(start, message));
                }
            },
            (Some('&' | '_' | '$'), Some(Shape::Pointer(..))) => self.alias()?,
            (Some(letter), Some(Shape::Pointer(..))) if letter.is_alphabetic() => self.alias()?,
            (_, None) if self.is_object_next() => self.parse_exposed_pointer()?,
            (_, None | Some(Shape::Int(_) | Shape::Float(_))) => self.number(value_shape)?,
            (_, Some(Shape::Pointer(_, Extent::Unknown))) => {
                return Err(self.scanner.expected("`NULL` or elements such as `{1, 2}`"));
            }
            (_, Some(Shape::Opaque)) => {
                return Err(self.scanner.expected("0, as it is never read"));
            }
            (_, Some(_)) => return Err(self.scanner.expected("a list such as `{1, 2}`")),
        };
        Ok(())
    }

    /// `NULL`, `&compare`, or `function#1` for a function outside the file.
    fn parse_function_pointer(&mut self, value_shape: ValueShape<'_>) -> Parsed<Datum> {
        let start = self.scanner.start();
        if self.scanner.eat_name("NULL") {
            return Ok(Datum::Zero);
        } else if self.scanner.eat("function#") || self.scanner.rest().starts_with(char::is_numeric)
        {
            return self.number(value_shape);
        }
        self.scanner.eat("&");
        let address = self.pair.programs.old.find_function_address(self.scanner.word());
        let message = "expected `NULL`, `function#1`, or a function whose address the code takes";
        address
            .map(|address| Datum::Int(address.into()))
            .ok_or_else(|| self.scanner.error_at(start, message))
    }

    /// An initialiser list, with designators one level deep.
    fn list(&mut self, value_shape: ValueShape<'_>) -> Parsed<Datum> {
        let fields = if let Some(Shape::Struct(fields)) = value_shape { &fields[..] } else { &[] };
        let mut aggregate = match value_shape {
            None | Some(Shape::Pointer(..) | Shape::Array(..)) => Datum::Elements(BTreeMap::new()),
            Some(_) => Datum::Zero,
        };
        if self.scanner.eat("{0}") {
            return Ok(aggregate);
        } else if value_shape.is_none() && self.scanner.eat("{}") {
            return Ok(Datum::Fields(BTreeMap::new()));
        }
        self.scanner.expect("{")?;
        let mut next = 0;
        loop {
            self.scanner.skip(char::is_whitespace);
            if self.scanner.eat("}") {
                return Ok(aggregate);
            }
            let start = self.scanner.start();
            let part = match self.designator()? {
                Some(part) => part,
                None if fields.is_empty() => Part::Element(next),
                None => match fields.get(next as usize) {
                    Some(field) => Part::Field(field.0.clone()),
                    None => return Err(self.scanner.expected("`}` after the last field")),
                },
            };
            next = 1i64.saturating_add(match &part {
                Part::Element(index) => *index,
                Part::Field(name) => {
                    fields.iter().take_while(|field| field.0 != *name).count() as i64
                }
            });
            let (datum, inner) = descend(self.pair, &mut aggregate, value_shape, part)
                .map_err(|message| self.scanner.error_at(start, message))?;
            self.value(datum, inner)?;
            self.scanner.skip(char::is_whitespace);
            if !self.scanner.eat(",") && !self.scanner.rest().starts_with('}') {
                return Err(self.scanner.expected("`,` or `}`"));
            }
        }
    }

    fn designator(&mut self) -> Parsed<Option<Part>> {
        let part = self.part()?;
        if part.is_some() {
            self.scanner.expect("=")?;
        }
        Ok(part)
    }

    fn string(&mut self, value_shape: ValueShape<'_>) -> Parsed<Datum> {
        let start = self.scanner.start();
        let mut bytes = self.scanner.quoted('"')?;
        // What an external call writes replaces other characters, so it needs its terminator.
        bytes.extend(value_shape.is_none().then_some(0));
        let error = |message| self.scanner.error_at(start, message);
        let element = match value_shape {
            None => None,
            Some(Shape::Pointer(element, _) | Shape::Array(element, _))
                if matches!(self.pair.shapes[*element], Shape::Int(_)) =>
            {
                Some(&self.pair.shapes[*element])
            }
            Some(_) => return Err(error("only characters can be set to a string".into())),
        };
        let mut aggregate = Datum::Elements(BTreeMap::new());
        for (index, byte) in (0..).zip(bytes) {
            let (cell, _) =
                descend(self.pair, &mut aggregate, value_shape, Part::Element(index))
                    .map_err(|message| error(format!("this string is too long: {message}")))?;
            *cell = convert_integer(character(byte, element), element).map_err(error)?;
        }
        Ok(aggregate)
    }

    fn number(&mut self, value_shape: ValueShape<'_>) -> Parsed<Datum> {
        let start = self.scanner.start();
        if self.scanner.rest().starts_with('\'') {
            let number = match self.scanner.quoted('\'')?[..] {
                [byte] => convert_integer(character(byte, value_shape), value_shape),
                _ => Err("expected one character between the quotes".to_owned()),
            };
            return number.map_err(|message| self.scanner.error_at(start, message));
        }
        let is_negative =
            !self.scanner.eat("+") && (self.scanner.eat("-") || self.scanner.eat("−"));
        let is_part = |character| is_word_character(character) || character == '.';
        let first = self.scanner.start();
        let digits = self.scanner.skip(is_part);
        if digits.is_empty() {
            return Err(self.scanner.expected("a number"));
        } else if digits.ends_with(['e', 'E']) && (self.scanner.eat("-") || self.scanner.eat("+")) {
            self.scanner.skip(is_part);
        }
        let text = self.scanner.since(first);
        let ty = if let Some(Shape::Float(ty)) = value_shape { *ty } else { FloatType::Double };
        let number = match (integer(text), value_shape) {
            _ if text.len() > MAX_DIGIT_COUNT => Err("this number is too long".to_owned()),
            (Some(integer), None | Some(Shape::Int(_))) => {
                convert_integer(if is_negative { -integer } else { integer }, value_shape)
            }
            (None, Some(Shape::Int(_))) => Err(format!("expected a whole number, not `{text}`")),
            (integer, _) => {
                match integer.map(|integer| ty.nearest(&integer)).or_else(|| float(text, ty)) {
                    Some(float) => Ok(Datum::Float(if is_negative { -float } else { float })),
                    None => Err(format!("expected a number, not `{text}`")),
                }
            }
        };
        number.map_err(|message| self.scanner.error_at(start, message))
    }

    /// The `[2]` of `&a[2]` and the `+ 2` of `a + 2`, if they are next.
    pub(super) fn parse_offset(&mut self, has_ampersand: bool) -> Parsed<i64> {
        let mut offset = 0;
        if has_ampersand && self.scanner.eat("[") {
            offset = self.scanner.index()?;
            self.scanner.expect("]")?;
        }
        if self.scanner.eat("+") || self.scanner.rest().starts_with('-') {
            offset = offset.saturating_add(self.scanner.index()?);
        }
        Ok(offset)
    }

    /// `a`, `a + 2`, `&a[2]` or `&g`.
    fn alias(&mut self) -> Parsed<Datum> {
        let (pair, start) = (self.pair, self.scanner.start());
        let has_ampersand = self.scanner.eat("&");
        let first = self.scanner.start();
        let is_part = |character| is_word_character(character) || matches!(character, '.' | '#');
        self.scanner.skip(is_part);
        while self.scanner.eat("->") {
            self.scanner.skip(is_part);
        }
        let target = self.scanner.since(first);
        let offset = self.parse_offset(has_ampersand)?;
        let input = pair.inputs.iter().position(|input| input.name == target);
        let shape = input.map(|input| &pair.shapes[pair.inputs[input].shape]);
        let is_global = Side::BOTH.into_iter().any(|side| {
            let mut globals = pair.programs[side].globals.values();
            globals.any(|global| target.rsplit('.').next() == Some(&global.name))
        });
        let is_inside_input = pair.inputs.iter().any(|input| {
            target.strip_prefix(&input.name).is_some_and(|path| path.starts_with(['.', '-']))
        });
        if let (Some(input), Some(Shape::Pointer(_, Extent::Unknown))) = (input, shape) {
            let message = format!("`{target}` is `NULL`; to share its object, set `*{target}` too");
            self.aliases.push((input, self.scanner.error_at(start, message)));
        } else if !(is_global || is_inside_input || matches!(shape, Some(Shape::Pointer(..)))) {
            let message = "a pointer can share only another pointer input's object, or a global";
            return Err(self.scanner.error_at(start, message));
        }
        Ok(Datum::Alias { target: target.to_owned(), offset })
    }
}

/// The value of a byte as a `char`, or as an `unsigned char` where no negative value fits.
fn character(byte: u8, value_shape: ValueShape<'_>) -> IBig {
    match value_shape {
        Some(Shape::Int(range)) if range.lo == Some(0) => byte.into(),
        _ => IntType::CHAR.wrap(byte.into()).into(),
    }
}

fn convert_integer(integer: IBig, value_shape: ValueShape<'_>) -> Result<Datum, String> {
    match value_shape {
        Some(Shape::Float(ty)) => Ok(Datum::Float(ty.nearest(&integer))),
        Some(Shape::Int(range)) if !range.contains(&integer) => Err(match *range {
            IntRange { lo: Some(min), hi: Some(max) } => format!("it holds only {min} to {max}"),
            IntRange { lo: Some(min), .. } => format!("it holds nothing below {min}"),
            IntRange { hi: max, .. } => {
                format!("it holds nothing above {}", max.unwrap_or_default())
            }
        }),
        _ => Ok(Datum::Int(integer)),
    }
}

fn integer(text: &str) -> Option<IBig> {
    if let Some((_, value)) = CONSTANTS.iter().find(|constant| constant.0 == text) {
        return Some((*value).into());
    }
    let (digits, radix) = match text.trim_end_matches(['u', 'U', 'l', 'L']) {
        digits if digits.len() > MAX_DIGIT_COUNT || digits.contains('_') => return None,
        digits => match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
            [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
            [b'0', ..] => (digits, 8),
            _ => (digits, 10),
        },
    };
    IBig::from_str_radix(digits, radix).ok()
}

/// Rounds once, to the type itself. Rust reads `nan` and `inf` as a witness formats them.
fn float(text: &str, ty: FloatType) -> Option<f64> {
    let read = |text: &str| match ty {
        FloatType::Single => text.parse::<f32>().ok().map(f64::from),
        FloatType::Double => text.parse().ok(),
    };
    read(text).or_else(|| read(text.strip_suffix(['f', 'F'])?))
}
