//! Changes an input a little. Putting one operand of a comparison where the other came from is the
//! "input-to-state correspondence" of Aschermann and others (REDQUEEN, 2019).

use std::collections::BTreeMap;

use lockstep_ir::{Datum, Extent, Inputs, Shape, ShapeId};

use crate::coverage::Probe;
use crate::generate::Generator;
use crate::scalars::{Distribution, Number};

/// An array is made no longer than this, and an index no larger.
const MAX_CELL_COUNT: usize = 96;
const MAX_INDEX: i64 = 4000;
const MAX_RESULT_COUNT: usize = 64;

impl Generator<'_> {
    /// Makes one change, or a few. `probes` are the comparisons of a run on `inputs`.
    pub(crate) fn mutate(&mut self, inputs: &mut Inputs, probes: &[Probe], donor: &Inputs) {
        let mut changes = self.random.among([1, 1, 1, 2, 2, 4]);
        // A change that does not apply to this input gives `None`, and another is tried.
        for _ in 0..4 * changes {
            let change = match self.random.below(12) {
                _ if !self.space.effects.is_empty() && self.random.one_in(4) => {
                    if self.random.one_in(4) {
                        self.remove_stores(inputs)
                    } else {
                        self.add_effect(inputs)
                    }
                }
                0..=2 => self.adjust_number(inputs),
                3 | 4 => {
                    let distribution = Distribution::any(self.random, self.constraints);
                    self.replace_number(inputs, distribution)
                }
                5 | 6 => self.substitute_operand(inputs, probes),
                7 => self.copy_number(inputs),
                8 => self.borrow_value(inputs, donor),
                9 => self.add_external_result(inputs),
                _ => self.reshape(inputs, probes),
            };
            changes -= usize::from(change.is_some());
            if changes == 0 {
                break;
            }
        }
    }

    pub(crate) fn replace_number(
        &mut self,
        inputs: &mut Inputs,
        distribution: Distribution,
    ) -> Option<()> {
        let (datum, shape) = self.random.take(self.space.numbers(inputs))?;
        let shape = &self.space.shapes[shape];
        *datum = distribution
            .number(shape, &self.space.constants, self.constraints, self.random)
            .into_shape(shape);
        Some(())
    }

    fn adjust_number(&mut self, inputs: &mut Inputs) -> Option<()> {
        let (datum, shape) = self.random.take(self.space.numbers(inputs))?;
        let shape = &self.space.shapes[shape];
        *datum = self.adjust(Number::from_datum(datum, shape)).into_shape(shape);
        Some(())
    }

    /// A number near `number`, or a simple function of it.
    pub(crate) fn adjust(&mut self, number: Number) -> Number {
        let random = &mut *self.random;
        match (number, random.below(8)) {
            (number, 0..=2) => number.plus(random.among([1.0, -1.0, 1.0, -1.0, 2.0, -2.0])),
            (Number::Int(integer), 3) => Number::Int(-integer),
            (Number::Int(integer), 4) => Number::Int(random.among([integer * 2, integer / 2])),
            (Number::Int(integer), 5) if !self.constraints.avoids_large_integers => {
                let bits = random.among([8, 32, 64]);
                Number::Int(integer ^ 1 << random.below(bits))
            }
            (number @ Number::Int(_), _) => number.plus(random.between(-16, 16) as f64),
            (Number::Float(float), 3) => Number::Float(0.0 - float),
            (Number::Float(float), 4) => Number::Float(float * random.among([2.0, 0.5, 10.0, 0.1])),
            (Number::Float(float), 5) => Number::Float(float.round() + 0.0),
            (Number::Float(float), _) => {
                Number::Float(float * (1.0 + (random.fraction() - 0.5) * random.among([1.0, 0.01])))
            }
        }
    }

    fn copy_number(&mut self, inputs: &mut Inputs) -> Option<()> {
        let mut numbers = self.space.numbers(inputs);
        let (source, shape) = self.random.pick(&numbers).filter(|_| numbers.len() > 1)?;
        let number = Number::from_datum(source, &self.space.shapes[*shape]);
        let (target, shape) = numbers.swap_remove(self.random.below(numbers.len()));
        let nudge = self.random.among([0.0, 0.0, 1.0, -1.0]);
        *target = number.plus(nudge).into_shape(&self.space.shapes[shape]);
        Some(())
    }

    fn substitute_operand(&mut self, inputs: &mut Inputs, probes: &[Probe]) -> Option<()> {
        let probe = self.random.pick(probes)?;
        let [a, b] = self.random.among([probe.closest, probe.last]);
        let shapes = &self.space.shapes;
        let mut matching_numbers = self.space.numbers(inputs);
        matching_numbers
            .retain(|(datum, shape)| [a, b].contains(&Number::from_datum(datum, &shapes[*shape])));
        let (datum, shape) = self.random.take(matching_numbers)?;
        let other = if Number::from_datum(datum, &shapes[shape]) == a { b } else { a };
        *datum =
            other.plus(self.random.among([0.0, 0.0, 0.0, 1.0, -1.0])).into_shape(&shapes[shape]);
        Some(())
    }

    fn borrow_value(&mut self, inputs: &mut Inputs, donor: &Inputs) -> Option<()> {
        let count = inputs.values.len().min(donor.values.len());
        let input = (count > 1).then(|| self.random.below(count))?;
        let initial = self.space.initial[input].as_ref().filter(|_| self.random.one_in(2));
        inputs.values[input].clone_from(initial.unwrap_or(&donor.values[input]));
        Some(())
    }

    fn add_external_result(&mut self, inputs: &mut Inputs) -> Option<()> {
        let name = self.random.take(self.space.externals.keys().collect())?;
        if inputs.externals.len() >= MAX_RESULT_COUNT {
            return None;
        }
        let position =
            self.random.below(2 * inputs.externals.len() + 1).min(inputs.externals.len());
        inputs.externals.insert(position, self.external_result(name));
        Some(())
    }

    /// Makes some array, struct or pointer anew, or changes which cells it has.
    fn reshape(&mut self, inputs: &mut Inputs, probes: &[Probe]) -> Option<()> {
        let space = self.space;
        let has_parts = |(_, shape): &(&mut Datum, ShapeId)| {
            matches!(space.shapes[*shape], Shape::Pointer(..) | Shape::Array(..) | Shape::Struct(_))
        };
        let number = self.random.take(space.numbers(inputs));
        let index = number.map_or(0.0, |(datum, shape)| {
            Number::from_datum(datum, &space.shapes[shape]).as_float()
        });
        let (mut pending, mut aggregate_count) = (space.roots(inputs), 0);
        // Each round picks a value and either stops there or goes on into its parts.
        let (datum, shape) = loop {
            let (datum, shape) =
                self.random.take(pending.into_iter().filter(has_parts).collect())?;
            aggregate_count += 1;
            if aggregate_count > 16
                || !space.parts(datum, shape).iter().any(has_parts)
                || self.random.one_in(3)
            {
                break (datum, shape);
            }
            pending = space.parts(datum, shape);
        };
        match (datum, space.row(shape)) {
            (Datum::Elements(cells), Some((element, extent))) if !self.random.one_in(4) => {
                let operand = self.random.pick(probes).map(|probe| self.random.among(probe.last));
                let is_number = matches!(space.shapes[element], Shape::Int(_) | Shape::Float(_));
                let cell = match operand.filter(|_| is_number && self.random.one_in(2)) {
                    Some(operand) => operand.into_shape(&space.shapes[element]),
                    None => self.root(element),
                };
                self.edit_cells(cells, cell, index as i64, extent);
            }
            (datum, _) => *datum = self.root(shape),
        }
        Some(())
    }

    /// Adds `cell` at the end, in the middle or at `index`, or removes or swaps cells.
    fn edit_cells(
        &mut self,
        cells: &mut BTreeMap<i64, Datum>,
        cell: Datum,
        index: i64,
        extent: Extent,
    ) {
        let mut row: Vec<_> = (0..).map_while(|index| cells.remove(&index)).collect();
        let (at, other) = (self.random.below(row.len() + 1), self.random.below(row.len() + 1));
        let mut apart = None;
        match self.random.below(6) {
            0 if at < row.len() => drop(row.remove(at)),
            1 if at.max(other) < row.len() => row.swap(at, other),
            _ if row.len() + cells.len() >= MAX_CELL_COUNT => {}
            2 => apart = Some((index.clamp(-MAX_INDEX, MAX_INDEX), cell)),
            3 => row.insert(at, cell),
            // A string's final zero stays final.
            _ if row.last() == Some(&Datum::Int(0.into())) => row.insert(row.len() - 1, cell),
            _ => row.push(cell),
        }
        cells.extend((0..).zip(row).chain(apart));
        cells.retain(|&index, _| match extent {
            Extent::Unknown => true,
            Extent::Unbounded => index >= 0,
            Extent::Elements(count) => u64::try_from(index).is_ok_and(|index| index < count),
            Extent::Reference => index == 0,
        });
    }
}
