//! Makes new inputs of every shape.
//!
//! The numbers of one input mostly share a distribution and often repeat, and its arrays share a
//! length, because code tends to expect its arguments to belong together.

use std::collections::BTreeMap;

use lockstep_ir::{AddressedFunction, Datum, Extent, ExternalResult, Inputs, Shape, ShapeId};

use crate::random::Random;
use crate::scalars::{Distribution, Number, ValueConstraints};
use crate::space::Space;

/// Past this many values in one root, the rest is zero.
const MAX_VALUE_COUNT: usize = 160;
const MAX_NESTING_DEPTH: usize = 24;
const MAX_RESULT_COUNT: usize = 24;
/// The heights of new trees. Most are small, and grow by mutation where that reaches new code.
const TREE_HEIGHTS: [usize; 5] = [MAX_NESTING_DEPTH, 1, 3, 2, 2];

/// The first inputs: each is a first number, and the step from one number to the next.
pub(crate) const SEED_INPUTS: [(i128, i128); 8] =
    [(0, 0), (1, 0), (1, 1), (-1, 0), (3, -1), (2, 0), (-1, -1), (5, 2)];

/// The choices that the values of one input share.
pub(crate) struct Generator<'a> {
    pub(crate) space: &'a Space<'a>,
    pub(crate) random: &'a mut Random,
    pub(crate) constraints: ValueConstraints,
    distribution: Distribution,
    /// If there is one, the numbers follow it and nothing is left to chance.
    progression: Option<(i128, i128)>,
    pub(crate) length: usize,
    earlier: Vec<Number>,
    values: usize,
    /// The last address that it has given to a function outside the file.
    function_address: u64,
}

impl<'a> Generator<'a> {
    pub(crate) fn new(
        space: &'a Space<'a>,
        random: &'a mut Random,
        constraints: ValueConstraints,
    ) -> Self {
        let max_length = random.among([3, 5, 9, 9, 9, 40]);
        let (distribution, length) =
            (Distribution::any(random, constraints), 1 + random.below(max_length));
        Self {
            space,
            random,
            constraints,
            distribution,
            progression: None,
            length,
            earlier: vec![],
            values: 0,
            function_address: 0,
        }
    }

    pub(crate) fn with_distribution(self, distribution: Distribution) -> Self {
        Self { distribution, ..self }
    }

    pub(crate) fn with_progression(self, progression: (i128, i128)) -> Self {
        Self { progression: Some(progression), length: 3, ..self }
    }

    pub(crate) fn inputs(&mut self) -> Inputs {
        let space = self.space;
        let keeps_globals = !self.by_chance(2);
        let mut inputs = Inputs::default();
        for (input, initial) in space.pair.inputs.iter().zip(&space.initial) {
            let initial = initial.clone().filter(|_| keeps_globals);
            inputs.values.push(initial.unwrap_or_else(|| self.root(input.shape)));
        }
        for (name, signature) in &space.externals {
            let max_count = signature.calls.min(MAX_RESULT_COUNT);
            let count =
                if self.by_chance(2) { max_count.min(self.length) } else { max_count.min(8) };
            inputs.externals.extend((0..count).map(|_| self.external_result(name)));
        }
        if !space.effects.is_empty() {
            for _ in 0..self.random.among([0, 0, 0, 1, 1, 2]) {
                self.add_effect(&mut inputs);
            }
        }
        inputs
    }

    /// A result for an external function that the space knows.
    pub(crate) fn external_result(&mut self, name: &str) -> ExternalResult {
        let signature = &self.space.externals[name];
        let mut writes = BTreeMap::new();
        if !self.by_chance(8) {
            writes.extend(signature.writes.iter().map(|(&at, &shape)| (at, self.root(shape))));
        }
        ExternalResult { writes, ..ExternalResult::new(name, self.root(signature.result)) }
    }

    pub(crate) fn root(&mut self, shape: ShapeId) -> Datum {
        self.values = 0;
        self.value(shape, 0)
    }

    fn value(&mut self, id: ShapeId, depth: usize) -> Datum {
        self.values += 1;
        self.space.handle_value();
        let shape = &self.space.shapes[id];
        match (shape, self.space.row(id)) {
            _ if shape.is_function_address() => self.generate_function_address(),
            (Shape::Int(_) | Shape::Float(_), _) => self.number(shape).into_shape(shape),
            _ if self.values > MAX_VALUE_COUNT || depth > MAX_NESTING_DEPTH => Datum::Zero,
            (Shape::Struct(fields), _) => Datum::Fields(
                fields
                    .iter()
                    .map(|(name, id)| (name.clone(), self.value(*id, depth + 1)))
                    .collect(),
            ),
            (_, Some((element, Extent::Unknown)))
                if depth >= 2 * TREE_HEIGHTS[self.length % TREE_HEIGHTS.len()]
                    && self.space.is_branching(element) =>
            {
                Datum::Zero
            }
            (_, Some((_, Extent::Unknown))) if self.is_null(depth) => Datum::Zero,
            (_, Some((element, extent))) => Datum::Elements(self.cells(element, extent, depth)),
            (_, None) => Datum::Zero,
        }
    }

    /// Mostly a new function outside the file, since one function has only one type.
    fn generate_function_address(&mut self) -> Datum {
        let addressed = (AddressedFunction::FIRST_ADDRESS..)
            .zip(&self.space.pair.programs.old.addressed_functions);
        let public: Vec<_> = addressed.filter(|(_, function)| !function.is_private).collect();
        if self.by_chance(12) {
            return Datum::Zero;
        } else if self.by_chance(12)
            && let Some((address, _)) = self.random.take(public)
        {
            return Datum::Int(address.into());
        }
        self.function_address += 1;
        Datum::Int(self.function_address.into())
    }

    /// A linked structure goes on for about as many nodes as an array has elements.
    fn is_null(&mut self, depth: usize) -> bool {
        if depth == 0 { self.by_chance(16) } else { depth >= 2 * self.length || self.by_chance(4) }
    }

    pub(crate) fn number(&mut self, shape: &Shape) -> Number {
        if let Some((next, step)) = &mut self.progression {
            *next += *step;
            return Number::Int(*next - *step);
        }
        let number = match self.random.pick(&self.earlier) {
            Some(&earlier) if self.random.one_in(8) => earlier,
            _ => {
                let is_outlier = self.random.one_in(4);
                let distribution = if is_outlier {
                    Distribution::any(self.random, self.constraints)
                } else {
                    self.distribution
                };
                distribution.number(shape, &self.space.constants, self.constraints, self.random)
            }
        };
        self.earlier.push(number);
        number
    }

    fn cells(&mut self, element: ShapeId, extent: Extent, depth: usize) -> BTreeMap<i64, Datum> {
        let shape = &self.space.shapes[element];
        let capacity = match extent {
            Extent::Reference => 1,
            Extent::Elements(count) => count.min(MAX_VALUE_COUNT as u64) as usize,
            Extent::Unknown | Extent::Unbounded => usize::MAX,
        };
        if capacity > 1 && self.space.is_character(element) && !self.by_chance(5) {
            let mut text = self.text();
            text.truncate(capacity - 1);
            let characters = text.into_iter().chain([0]).map(|byte| Number::Int(byte.into()));
            return (0..).zip(characters.map(|character| character.into_shape(shape))).collect();
        }
        let count = match (extent, shape) {
            (Extent::Unknown, Shape::Struct(_)) if depth > 0 || !self.by_chance(3) => 1,
            (Extent::Elements(_), _) if capacity <= 16 || self.by_chance(3) => capacity,
            _ => capacity.min(self.length),
        };
        let mut cells: Vec<_> = (0..count).map(|_| self.value(element, depth + 1)).collect();
        if matches!(shape, Shape::Int(_) | Shape::Float(_)) && self.by_chance(5) {
            let key = |cell: &Datum| Number::from_datum(cell, shape).as_float();
            cells.sort_by(|a, b| key(a).total_cmp(&key(b)));
        }
        let starts_early = extent == Extent::Unknown && count > 1 && self.by_chance(12);
        (-i64::from(starts_early)..).zip(cells).collect()
    }

    /// A string with no zero in it: from the source, or over a few characters that matter.
    pub(crate) fn text(&mut self) -> Vec<u8> {
        if let Some((first, _)) = self.progression {
            return b"abc".iter().copied().take(first.unsigned_abs() as usize).collect();
        }
        let constants = &self.space.constants;
        if let Some(literal) =
            self.random.pick(&constants.strings).filter(|_| self.random.one_in(4))
        {
            return literal.clone();
        }
        let alphabet = self.random.among::<&[u8], _>([
            b"ab",
            b"abc ",
            b"0123456789",
            b"-+ 0019.",
            b"aAbBzZ@[`{",
            b"aeioxyzAZ 09_-.,/\\\"%()\t\n\x7f\x80\xff",
        ]);
        let length = self.random.below(self.length + 2);
        let character = |_| {
            let constant = self
                .random
                .pick(&constants.integers)
                .and_then(|&integer| u8::try_from(integer).ok());
            let constant = constant.filter(|&code| code > 8 && self.random.one_in(2));
            constant.unwrap_or_else(|| alphabet[self.random.below(alphabet.len())])
        };
        (0..length).map(character).collect()
    }

    pub(crate) fn by_chance(&mut self, chances: usize) -> bool {
        self.progression.is_none() && self.random.one_in(chances)
    }
}
