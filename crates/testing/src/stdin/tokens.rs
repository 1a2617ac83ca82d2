//! Generates the text for one read.

use lockstep_interpreter::InputRead;
use lockstep_ir::{ByteSet, Datum, FloatType, InputItem, IntType, Scalar, Shape};

use super::{StdinModel, format_decimal};
use crate::generate::Generator;
use crate::scalars::Number;

/// Characters of every class that programs commonly test for.
const COMMON_CHARACTERS: &[u8] = b"aabcemzAABMZ  0159.,-+*/\t";

impl Generator<'_> {
    /// Text that `read` is likely to accept.
    pub(super) fn generate_token(&mut self, read: &InputRead, model: &StdinModel) -> Vec<u8> {
        match read.item {
            InputItem::Integer { .. } | InputItem::Float { .. } => {
                let shape = get_shape(read);
                format_number(read.item, self.generate_number(&shape), &shape)
            }
            // One byte between other items, as in `"%d %c %d"`, or a line that is read byte by byte.
            InputItem::BYTE
                if read.range.len() == 1 && !self.by_chance(4)
                    || read.skips_space && read.item == InputItem::BYTE =>
            {
                vec![self.generate_character()]
            }
            InputItem::Line
                if let Some(script) = self.random.pick(&model.line_scripts)
                    && self.random.one_in(2) =>
            {
                let mut line = Vec::new();
                self.append_tokens(&mut line, script, 0..script.len(), model);
                line
            }
            InputItem::BYTE | InputItem::Line => {
                let mut line = self.generate_line(model);
                line.extend((!self.by_chance(4)).then_some(b'\n'));
                line
            }
            InputItem::Run { set, width } => {
                let mut run = self.generate_line(model);
                run.retain(|&byte| set.contains(byte));
                run.truncate(
                    width.map_or(usize::MAX, |width| width as usize + usize::from(width > 1)),
                );
                if run.is_empty() {
                    run.extend(self.pick_member(set));
                }
                run
            }
        }
    }

    /// A number, rounded as a person would type it unless it is a float of special interest.
    fn generate_number(&mut self, shape: &Shape) -> Number {
        match self.number(shape) {
            Number::Float(float) if (0.01..1e6).contains(&float.abs()) && !self.by_chance(4) => {
                let scale = self.random.among([1.0, 10.0, 100.0, 100.0]);
                Number::Float((float * scale).round() / scale + 0.0)
            }
            number => number,
        }
    }

    /// A line without its newline: text, numbers, a keyword, a palindrome, or about as long as some array.
    pub(super) fn generate_line(&mut self, model: &StdinModel) -> Vec<u8> {
        let mut line = match self.random.below(11) {
            8 | 9 if let Some(keyword) = self.random.pick(&model.keywords) => {
                return keyword.clone();
            }
            0 | 1 => {
                let is_float = self.random.one_in(6);
                let shape = if is_float {
                    Shape::Float(FloatType::Double)
                } else {
                    Shape::Int(IntType::INT.range())
                };
                let count = self.random.among([1, 1, 1, 2, 2, 3, self.length]);
                let numbers =
                    (0..count).map(|_| format_decimal(self.generate_number(&shape), &shape));
                return numbers.collect::<Vec<_>>().join(&b' ');
            }
            2..=4 => (0..self.length).map(|_| self.generate_character()).collect(),
            _ => self.text(),
        };
        line.retain(|&byte| self.is_allowed_byte(byte) && byte != b'\n');
        if self.by_chance(8) {
            let mirrored: Vec<_> = line.iter().rev().skip(self.random.below(2)).copied().collect();
            line.extend(mirrored);
        }
        if let Some(&length) = self.random.pick(&model.array_lengths)
            && self.by_chance(12)
        {
            let length = (length + 1).saturating_sub(self.random.below(4));
            line = line.iter().chain(b"a").cycle().take(length).copied().collect();
        }
        line
    }

    /// A character that the source mentions, one next to it, or a common one.
    pub(super) fn generate_character(&mut self) -> u8 {
        let constants = &self.space.constants;
        let common = COMMON_CHARACTERS[self.random.below(COMMON_CHARACTERS.len())];
        if self.random.one_in(3) {
            return common;
        }
        // Most constants are not characters, so a few are drawn.
        let mentioned = (0..6).find_map(|_| {
            let code =
                self.random.pick(&constants.integers)? + self.random.among([0, 0, 0, 0, 1, -1]);
            u8::try_from(code).ok().filter(|&byte| self.is_allowed_byte(byte))
        });
        mentioned.unwrap_or(common)
    }

    pub(super) fn is_allowed_byte(&self, byte: u8) -> bool {
        matches!(byte, b' '..=b'~' | b'\n' | b'\t')
            || self.constraints.has_special_floats && byte > b'~'
    }

    fn pick_member(&mut self, set: ByteSet) -> Option<u8> {
        let printable = (b' '..=b'~').filter(|&byte| set.contains(byte)).collect();
        self.random.take(printable).or_else(|| (0..=u8::MAX).find(|&byte| set.contains(byte)))
    }
}

/// The values of the number that `read` converts.
pub(super) fn get_shape(read: &InputRead) -> Shape {
    match (read.ty, read.item) {
        (Some(Scalar::Int(ty)), _) => Shape::Int(ty.range()),
        (Some(Scalar::Float(ty)), _) => Shape::Float(ty),
        (_, InputItem::Float { .. }) => Shape::Float(FloatType::Single),
        _ => Shape::Int(IntType::INT.range()),
    }
}

/// The shortest text that `item` reads as the value of `shape` that is nearest to `number`.
pub(super) fn format_number(item: InputItem, number: Number, shape: &Shape) -> Vec<u8> {
    let datum = match (number.into_shape(shape), shape) {
        (Datum::Float(float), Shape::Float(FloatType::Single)) => {
            Datum::Float((float as f32).to_string().parse().unwrap_or(float))
        }
        (datum, _) => datum,
    };
    item.format_number(&datum).into_bytes()
}
