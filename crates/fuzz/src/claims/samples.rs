//! The inputs on which claims are tried: every value of the first, with the others at random.

use fastrand::Rng;
use lockstep::Value;
use lockstep_ir::{Datum, Extent, ExternalResult, FloatType, Inputs, IntRange, Pair, Shape};
use lockstep_region as region;

use crate::generate::generate_text;

/// Most numbers are small, or next to a constant of the generator or to the end of a type.
const NUMBERS: [i128; 24] =
    [0, 0, 1, 1, 2, 3, 4, 5, 7, 8, 9, -1, -2, -3, 41, 50, 97, 100, 108, 127, 128, 255, -128, 49];
const FLOATS: [f64; 10] =
    [0.0, -0.0, 1.0, -2.5, 0.1, 3.0, 16777216.0, 3e38, f64::INFINITY, f64::NAN];
/// The inputs beyond those that enumerate the first, in which the first is small again.
const EXTRA: i128 = 128;

pub(super) struct Sampler<'p> {
    pair: &'p Pair,
    rng: Rng,
}

impl<'p> Sampler<'p> {
    pub(super) fn new(pair: &'p Pair) -> Self {
        Self { pair, rng: Rng::with_seed(0) }
    }

    pub(super) fn enumeration(&mut self) -> Vec<Inputs> {
        let with_first = |first: i128| {
            let mut inputs = self.any();
            inputs.values[0] = Datum::Int(first.into());
            inputs
        };
        (-128..128).chain((0..EXTRA).map(|count| count % 12 - 3)).map(with_first).collect()
    }

    pub(super) fn any(&mut self) -> Inputs {
        let pair = self.pair;
        let values =
            pair.inputs.iter().map(|input| self.datum(&pair.shapes[input.shape])).collect();
        let names = ["sense", "gauge", "fill"].into_iter().cycle().take(9);
        Inputs {
            values,
            externals: names.map(|name| self.external(name)).collect(),
            stdin: generate_text(&mut self.rng),
        }
    }

    /// An input in which one pointer points into another's object or a global, if there is a pointer.
    pub(super) fn overlapping(&mut self) -> Option<Inputs> {
        let choices = [("q", "p"), ("q", "p"), ("p", "q"), ("p", "shelf"), ("q", "shelf")];
        let (pointer, target) = choices[self.rng.usize(..choices.len())];
        let position = self.pair.inputs.iter().position(|input| input.name == pointer)?;
        let mut inputs = self.any();
        let offset = self.rng.i64(0..3) / 2;
        inputs.values[position] = Datum::Alias { target: target.into(), offset };
        Some(inputs)
    }

    fn datum(&mut self, shape: &Shape) -> Datum {
        let shapes = &self.pair.shapes;
        let (element, indices) = match *shape {
            Shape::Opaque => return Datum::Zero,
            Shape::Int(range) => return self.integer(range),
            Shape::Float(ty) => {
                let value = FLOATS[self.rng.usize(..FLOATS.len())];
                return Datum::Float(if ty == FloatType::Single {
                    value as f32 as f64
                } else {
                    value
                });
            }
            Shape::Struct(ref fields) => {
                let field =
                    |(name, shape): &(String, _)| (name.clone(), self.datum(&shapes[*shape]));
                return Datum::Fields(fields.iter().map(field).collect());
            }
            Shape::Pointer(_, Extent::Unknown) if self.rng.u8(..12) == 0 => return Datum::Zero,
            Shape::Pointer(element, Extent::Unknown) => (element, -1..6),
            Shape::Pointer(element, Extent::Reference) => (element, 0..1),
            Shape::Pointer(element, Extent::Elements(count))
            | Shape::Array(element, Some(count)) => (element, 0..count as i64),
            Shape::Pointer(element, Extent::Unbounded) | Shape::Array(element, None) => {
                (element, 0..self.rng.i64(0..5))
            }
        };
        Datum::Elements(indices.map(|index| (index, self.datum(&shapes[element]))).collect())
    }

    fn integer(&mut self, range: IntRange) -> Datum {
        let (min, max) = (range.lo.unwrap_or(-1 << 31), range.hi.unwrap_or(1 << 31));
        let value = match self.rng.u8(..16) {
            0 => min,
            1 => max,
            2 => self.rng.i128(min..=max),
            _ => NUMBERS[self.rng.usize(..NUMBERS.len())],
        };
        Datum::Int(if (min..=max).contains(&value) { value } else { 6 }.into())
    }

    fn external(&mut self, name: &str) -> ExternalResult {
        let value = self.integer(IntRange { lo: Some(-128), hi: Some(127) });
        let mut result = ExternalResult::new(name, value);
        if name == "fill" {
            let cell = [(0, std::mem::take(&mut result.value))];
            result.writes.insert(0, Datum::Elements(cell.into()));
        }
        if name == "sense" && self.pair.inputs.iter().any(|input| input.name == "g") {
            result.stores.insert("g".into(), result.value.clone());
        }
        result
    }
}

/// An input in the form that regions are evaluated on.
pub(super) fn point(pair: &Pair, inputs: &Inputs) -> region::Inputs {
    let names = pair.inputs.iter().map(|input| input.name.clone());
    names.zip(inputs.values.iter().map(value)).collect()
}

fn value(datum: &Datum) -> Value {
    match datum {
        Datum::Zero | Datum::Alias { .. } => Value::Null,
        Datum::Int(number) => Value::Text(number.to_string()),
        Datum::Float(number) => Value::Text(format!("{number:?}")),
        Datum::Elements(cells) => Value::Parts(
            cells.iter().map(|(index, cell)| (index.to_string(), value(cell))).collect(),
        ),
        Datum::Fields(fields) => {
            Value::Parts(fields.iter().map(|(name, field)| (name.clone(), value(field))).collect())
        }
    }
}
