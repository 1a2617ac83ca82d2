//! Mutations of strings that reach deep into a parser: its own keywords, and its limits on length.

use std::collections::BTreeMap;

use lockstep_ir::{Datum, Extent, Inputs, ShapeId};

use crate::coverage::Probe;
use crate::generate::Generator;
use crate::scalars::Number;

/// No string is made longer than this many characters.
const MAX_TEXT_LENGTH: usize = 600;

impl Generator<'_> {
    /// Now and then inserts into one string of `inputs` a literal of the source, a character that a
    /// run has compared with, or a run of one character that is about as long as a constant.
    pub(crate) fn extend_text(&mut self, inputs: &mut Inputs, probes: &[Probe]) -> Option<()> {
        let space = self.space;
        if !space.has_text() || !self.random.one_in(3) {
            return None;
        }
        let (cells, element) = self.random.take(self.list_texts(inputs))?;
        let mut text: Vec<_> = (0..).map_while(|index| cells.get(&index).cloned()).collect();
        let to_cell = |number: Number| number.into_shape(&space.shapes[element]);
        let position = self.random.below(text.len());
        let inserted = match self.random.below(8) {
            0 => {
                let lengths = space
                    .constants
                    .integers
                    .iter()
                    .filter_map(|&integer| usize::try_from(integer).ok());
                let length = self.random.take(
                    lengths.filter(|length| (8..MAX_TEXT_LENGTH).contains(length)).collect(),
                )?;
                let count = (length + 1).saturating_sub(self.random.below(text.len() + 3));
                vec![text.get(position)?.clone(); count]
            }
            1 | 2 => self
                .random
                .pick(&space.constants.strings)?
                .iter()
                .map(|&byte| to_cell(Number::Int(byte.into())))
                .collect(),
            _ => vec![to_cell(self.random.pick(probes)?.last[self.random.below(2)])],
        };
        text.splice(position..position, inserted);
        (text.len() <= MAX_TEXT_LENGTH).then(|| cells.extend((0..).zip(text)))
    }

    /// The strings of `inputs` that have a character and no fixed length, with the shape of a character.
    fn list_texts<'i>(
        &self,
        inputs: &'i mut Inputs,
    ) -> Vec<(&'i mut BTreeMap<i64, Datum>, ShapeId)> {
        let (mut texts, mut pending) = (Vec::new(), self.space.roots(inputs));
        while let Some((datum, shape)) = pending.pop() {
            self.space.handle_value();
            match self.space.row(shape) {
                Some((element, Extent::Unknown | Extent::Unbounded))
                    if self.space.is_character(element) =>
                {
                    if let Datum::Elements(cells) = datum
                        && cells.contains_key(&0)
                    {
                        texts.push((cells, element));
                    }
                }
                _ => pending.extend(self.space.parts(datum, shape)),
            }
        }
        texts
    }
}
