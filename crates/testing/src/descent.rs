//! Moves one number of an input until a chosen comparison finds its operands equal, and then past.
//!
//! The gap between the operands is Korel's branch distance ("Automated software test data
//! generation", 1990). The secant method finds its zero: at once if it is linear in the number, and
//! in a few runs if it is smooth.

use std::ops::Range;

use lockstep_interpreter::InputRead;
use lockstep_ir::{Inputs, Shape};
use lockstep_results::stdin::replace_range;

use crate::coverage::Probe;
use crate::random::Random;
use crate::scalars::Number;
use crate::space::Space;
use crate::stdin::{format_decimal, list_numbers};

const MAX_RUN_COUNT: usize = 10;

/// A search along one number.
pub(crate) struct Descent {
    pub(crate) probe: Probe,
    inputs: Inputs,
    position: NumberPosition,
    shape: Shape,
    /// The last value at which the comparison was reached, with the gap there.
    known: (Number, f64),
    /// The value that is being tried.
    trying: Number,
    /// The values to try when the search is over, as steps from the best.
    separating_steps: Vec<f64>,
    runs_left: usize,
}

/// Where a number is in an input.
enum NumberPosition {
    /// Its index among the input's values.
    Value(usize),
    /// Its bytes in standard input.
    Stdin(Range<usize>),
}

impl Descent {
    /// `probe` comes from a run on `inputs`, and `reads` from a run on these or similar ones.
    pub(crate) fn new(
        space: &Space<'_>,
        inputs: &Inputs,
        reads: &[InputRead],
        probe: Probe,
        random: &mut Random,
    ) -> Option<Self> {
        let mut inputs = inputs.clone();
        let values = space.numbers(&mut inputs).into_iter().enumerate();
        let mut numbers: Vec<_> = values
            .map(|(index, (datum, shape))| {
                let shape = &space.shapes[shape];
                (NumberPosition::Value(index), Number::from_datum(datum, shape), shape.clone())
            })
            .collect();
        for (range, number, shape) in list_numbers(&inputs.stdin, reads) {
            numbers.push((NumberPosition::Stdin(range), number, shape));
        }
        if numbers.iter().any(|(_, number, _)| probe.closest.contains(number)) && random.one_in(2) {
            numbers.retain(|(_, number, _)| probe.closest.contains(number));
        }
        let (position, start, shape) = random.take(numbers)?;
        // A long first step gets past a division or a shift, which makes a short one look flat.
        let step = match start {
            Number::Int(_) => random.among([1.0, -1.0, 1.0, -1.0, 16.0, 1024.0]),
            Number::Float(float) => (float.abs() + 0.125) * random.among([0.01, -0.01, 0.5, -0.5]),
        };
        (probe.gap().is_finite() && step.is_finite()).then(|| Self {
            probe,
            inputs,
            position,
            shape,
            known: (start, probe.gap()),
            trying: start.plus(step),
            separating_steps: Vec::new(),
            runs_left: MAX_RUN_COUNT,
        })
    }

    /// The input to run next.
    pub(crate) fn candidate(&mut self, space: &Space<'_>) -> Inputs {
        let datum = self.trying.into_shape(&self.shape);
        self.trying = Number::from_datum(&datum, &self.shape);
        let mut inputs = self.inputs.clone();
        match &self.position {
            NumberPosition::Value(index) => {
                if let Some((number, _)) = space.numbers(&mut inputs).get_mut(*index) {
                    **number = datum;
                }
            }
            NumberPosition::Stdin(range) => {
                let text = format_decimal(self.trying, &self.shape);
                inputs.stdin = replace_range(&inputs.stdin, range.clone(), &text);
            }
        }
        inputs
    }

    /// Takes in the gap on the last candidate, if the comparison was reached. `None` ends the search.
    pub(crate) fn advance(mut self, gap: Option<f64>) -> Option<Self> {
        if self.runs_left > 0 {
            self.runs_left -= 1;
            if let Some(next) = self.secant_step(gap).filter(|_| self.runs_left > 0) {
                self.trying = next;
                return Some(self);
            }
            self.runs_left = 0;
        }
        self.trying = self.known.0.plus(self.separating_steps.pop()?);
        Some(self)
    }

    fn secant_step(&mut self, gap: Option<f64>) -> Option<Number> {
        let (from, old_gap) = self.known;
        let distance = match (self.trying, from) {
            (Number::Int(to), Number::Int(from)) => (to - from) as f64,
            (to, from) => to.as_float() - from.as_float(),
        };
        let Some(gap) = gap.filter(|gap| gap.is_finite()) else {
            // The step has left the path that leads to the comparison, so a shorter one is tried.
            self.runs_left = self.runs_left.saturating_sub(2);
            return Some(from.plus(distance / 2.0))
                .filter(|&next| next != from && next != self.trying);
        };
        if gap == old_gap || distance == 0.0 {
            return None;
        }
        self.known = (self.trying, gap);
        self.separating_steps = match self.trying {
            Number::Int(_) => vec![1.0, -1.0],
            Number::Float(float) => {
                [1e-6, -1e-6].map(|factor| factor * (float.abs() + 1e-3)).into()
            }
        };
        let next = self.trying.plus(-gap * distance / (gap - old_gap));
        (next != self.trying && next.as_float().is_finite()).then_some(next)
    }
}
