//! What can be derived from a *text*: the trace of one call's printing, with nothing before it.

use lockstep_ir::format::{Conversion, Style};
use lockstep_ir::{IntRange, Stream};
use lockstep_solver::{Sort, Term};

use crate::{Operator, Theory};

const LENGTHS: IntRange = IntRange { lo: Some(0), hi: Some(i32::MAX as i128) };

impl Theory {
    pub(crate) fn print_text(&mut self, stream: Stream, trace: Term, text: &[u8]) -> Term {
        text.iter().fold(trace, |trace, &byte| {
            let byte = self.terms.int(byte);
            self.number(Operator::Byte(stream), &[trace, byte])
        })
    }

    /// A conversion as bytes, if it prints a character or a constant.
    pub(crate) fn fold_conversion(
        &mut self,
        stream: Stream,
        conversion: Conversion,
        operands: &[Term],
    ) -> Option<Term> {
        let &[trace, value] = operands else { return None };
        let text = match conversion.style {
            Style::Character if conversion.is_simple() => {
                return Some(self.number(Operator::Byte(stream), operands));
            }
            Style::Float(..) => conversion.of_float(self.as_float(value)?),
            _ => conversion.of_integer(self.terms.as_int(value)?),
        };
        Some(self.print_text(stream, trace, &text?))
    }

    /// The number of bytes in a text.
    pub(crate) fn length(&mut self, text: Term) -> Term {
        if let Some(bytes) = self.bytes(text) {
            return self.terms.int(bytes.len());
        }
        let length = self.apply(Operator::Length, (Sort::Int, LENGTHS), &[text]);
        let Some(upper) = self.max_string_length(text) else { return length };
        let upper = self.terms.int(upper);
        let is_short = self.terms.lt(length, upper);
        self.terms.ite(is_short, length, upper)
    }

    /// A text as an array of `char`.
    pub(crate) fn characters(&mut self, text: Term) -> Term {
        let Some(bytes) = self.bytes(text) else {
            return self.apply(Operator::Characters, (Sort::Array, IntRange::ALL), &[text]);
        };
        let terms = &mut self.terms;
        (0_u64..).zip(bytes).fold(terms.constant_array(Term::ZERO), |array, (index, byte)| {
            let (index, character) = (terms.int(index), terms.wrap(byte, 8, true));
            terms.store(array, index, character)
        })
    }

    /// The most bytes that a text can have, if it is only integers and bytes that are not zero.
    pub(crate) fn max_string_length(&self, text: Term) -> Option<u64> {
        let max_length = |piece| match piece {
            Piece::Byte(byte) => (!self.terms.bounds(byte).contains(&0.into())).then_some(1),
            Piece::Number(conversion, value) => {
                let bounds = self.terms.bounds(value);
                let [lower, upper] =
                    [&bounds.lo, &bounds.hi].map(|end| conversion.of_integer(end.as_ref()?));
                Some(lower?.len().max(upper?.len()) as u64)
            }
        };
        self.pieces(text)?.into_iter().map(max_length).sum()
    }

    /// The trace after printing a text, if that is only integers and bytes.
    pub(crate) fn append(&mut self, stream: Stream, trace: Term, text: Term) -> Option<Term> {
        Some(self.pieces(text)?.into_iter().fold(trace, |trace, piece| match piece {
            Piece::Byte(byte) => self.number(Operator::Byte(stream), &[trace, byte]),
            Piece::Number(how, value) => {
                self.number(Operator::Conversion(stream, how), &[trace, value])
            }
        }))
    }

    /// The bytes of a text that has no conversion left in it.
    pub(crate) fn bytes(&self, text: Term) -> Option<Vec<Term>> {
        let byte = |piece| if let Piece::Byte(byte) = piece { Some(byte) } else { None };
        self.pieces(text)?.into_iter().map(byte).collect()
    }

    fn pieces(&self, mut text: Term) -> Option<Vec<Piece>> {
        let mut pieces = Vec::new();
        while text != Term::ZERO {
            let (operator, &[before, value]) = self.application(text)? else { return None };
            pieces.push(match *operator {
                Operator::Byte(_) => Piece::Byte(value),
                Operator::Conversion(_, how @ Conversion { style: Style::Int(..), .. }) => {
                    Piece::Number(how, value)
                }
                _ => return None,
            });
            text = before;
        }
        pieces.reverse();
        Some(pieces)
    }
}

enum Piece {
    Byte(Term),
    Number(Conversion, Term),
}
