//! Prints a format with the arguments of a run.

use dashu_int::IBig;
use lockstep_ir::IntType;
use lockstep_ir::format::{self, Amount, Conversion, Layout, Piece, Style};

use crate::ExitKind;
use crate::code::Kind;
use crate::execution::Execution;
use crate::floats::Variation;
use crate::value::Value;

const WRONG_ARGUMENT: ExitKind = ExitKind::Unsupported("a format does not match its arguments");

impl Execution<'_, '_, '_> {
    /// The text for a format followed by its arguments.
    pub(crate) fn format(&mut self, arguments: &[(Value, Kind)]) -> Result<Vec<u8>, ExitKind> {
        let mut arguments = arguments.iter();
        let mut next = |expected: Kind| match arguments.next() {
            Some(&(value, kind)) if kind == expected => Ok(value),
            _ => Err(WRONG_ARGUMENT),
        };
        let format = self.machine.reader(self.version).string(next(Kind::Pointer)?, usize::MAX)?;
        let pieces = format::parse(&format).ok_or(ExitKind::Unsupported(
            "a format has a conversion that is not supported, such as %p",
        ))?;
        let mut text = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text(literal) => text.extend(literal),
                Piece::Conversion(conversion) => self.convert(conversion, &mut next, &mut text)?,
            }
        }
        self.machine.memory.work += (format.len() + text.len()) as u64;
        Ok(text)
    }

    fn convert(
        &mut self,
        conversion: Conversion,
        next: &mut dyn FnMut(Kind) -> Result<Value, ExitKind>,
        text: &mut Vec<u8>,
    ) -> Result<(), ExitKind> {
        let mut amount = |amount| match amount {
            Amount::Fixed(number) => Ok(i64::from(number)),
            Amount::Argument => {
                self.converted(next(Kind::Int)?, IntType::INT)?.try_into().or(Err(WRONG_ARGUMENT))
            }
        };
        let width = conversion.width.map(&mut amount).transpose()?;
        let precision = conversion.precision.map(amount).transpose()?;
        let layout = Layout::new(conversion, width, precision)
            .ok_or(ExitKind::Unsupported("it prints a field that is too wide"))?;
        self.machine.memory.work += 24;
        match conversion.style {
            Style::Int(ty, radix) => {
                layout.integer(&self.converted(next(Kind::Int)?, ty)?, ty, radix, text)
            }
            Style::Float(notation, case) => {
                let float = next(Kind::Float)?.float();
                self.run.is_inexact |= float.is_nan();
                self.machine.memory.work += 40;
                let is_negative = if float.is_nan() {
                    matches!(self.variation, Variation::All(1..))
                } else {
                    float.is_sign_negative()
                };
                layout.float(float.abs(), is_negative, notation, case, text);
            }
            Style::Character => {
                let code = next(Kind::Int)?.inline().ok_or(WRONG_ARGUMENT)?;
                layout.pad("", &[code as u8], false, text);
            }
            Style::String => {
                let (pointer, max_length) =
                    (next(Kind::Pointer)?, layout.precision.unwrap_or(usize::MAX));
                if pointer.is_zero() {
                    // Some libraries print `(null)`, and a witness must hold under those too.
                    return Err(ExitKind::Unsupported("it prints a null pointer as a string"));
                }
                layout.pad(
                    "",
                    &self.machine.reader(self.version).string(pointer, max_length)?,
                    false,
                    text,
                );
            }
        }
        Ok(())
    }

    fn converted(&self, value: Value, ty: IntType) -> Result<IBig, ExitKind> {
        let integer = self.machine.integers.exact(value);
        if !self.version.program.unbounded {
            Ok(ty.wrap(value.word().into()).into())
        } else if ty.signed || integer >= IBig::ZERO {
            Ok(integer)
        } else {
            Err(ExitKind::Unsupported("it prints a negative unbounded integer as unsigned"))
        }
    }
}
