//! Which of two witnesses is the easier to understand and to believe.

use lockstep_interpreter::{Difference, ExitKind, Observed, Runner, Witness};
use lockstep_ir::{Binding, Datum, FloatType, Inputs, Pair, Shape, Side};

use crate::data::{self, Role, ValueShape};
use crate::effects::{count_effects, count_written_cells};
use crate::stdin::{Irregularity, TextSize};

/// A floating-point edge case that a witness rests on, least surprising first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FloatEdgeCase {
    /// The results differ only in their last few bits.
    Rounding,
    /// An input is infinite.
    Infinity,
    /// An input is `-0.0`, or the results differ only in the sign of zero.
    SignedZero,
    /// An input is a NaN.
    Nan,
}

/// How hard a witness is to take in. The fields are in the order of their importance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Complexity {
    pub(crate) float_edge_case: Option<FloatEdgeCase>,
    /// See [`count_effects`].
    effect_count: usize,
    moved_globals: usize,
    stdin_irregularity: Irregularity,
    /// Roughly the bits that it takes to write the input down, in units of [`BIT`].
    size: u128,
    stdin_size: TextSize,
    faults: bool,
}

/// The spacing of the bit patterns of two floats of which one is twice the other.
const BIT: u128 = 1 << 52;
const NULL_ARGUMENT: u128 = 48 * BIT;

/// Weighs the witnesses of one pair.
pub(crate) struct Scale<'p> {
    pair: &'p Pair,
    /// For each input that is a global, its initial value if an input can have it.
    pub(crate) initial: Vec<Option<Datum>>,
}

impl<'p> Scale<'p> {
    pub(crate) fn new(runner: &Runner<'p>) -> Self {
        let pair = runner.pair();
        Self {
            pair,
            initial: (0..pair.inputs.len()).map(|index| runner.initial_value(index)).collect(),
        }
    }

    pub(crate) fn weigh(&self, witness: &Witness) -> Complexity {
        let execution_pair = witness.execution_pair();
        let mut complexity = self.weigh_inputs(witness.calls());
        complexity.stdin_irregularity =
            Irregularity::from_runs(&witness.calls()[0].stdin, execution_pair);
        complexity.effect_count = count_effects(witness.calls(), Some(execution_pair));
        complexity.faults = Side::BOTH
            .into_iter()
            .any(|side| matches!(execution_pair.runs[side].exit_kind, ExitKind::Faults(_)));
        if execution_pair.trace_difference.is_none() {
            // `None` is the least, so one difference with no edge case is enough.
            let simplest =
                execution_pair.differences.iter().map(find_float_edge_case).min().flatten();
            complexity.float_edge_case = complexity.float_edge_case.max(simplest);
        }
        complexity
    }

    /// Whether these calls could be a simpler witness, depending on what they do.
    pub(crate) fn may_be_simpler(&self, calls: &[Inputs], than: Complexity) -> bool {
        self.weigh_inputs(calls) < than
    }

    /// The inputs that are globals with an initial value, and do not have it.
    pub(crate) fn moved_globals(&self, inputs: &Inputs) -> Vec<usize> {
        let values = data::normalised(self.pair, inputs).values;
        (0..values.len()).filter(|&input| self.is_moved(input, &values[input])).collect()
    }

    /// Whether a normalised value is the initial one of a global.
    pub(crate) fn is_initial(&self, input: usize, value: &Datum) -> bool {
        self.initial[input].as_ref() == Some(value)
    }

    fn is_moved(&self, input: usize, value: &Datum) -> bool {
        let has_initialiser = |side| match self.pair.inputs[input].binding[side] {
            Some(Binding::Global(id)) => self.pair.programs[side].globals[id].initial.is_some(),
            _ => false,
        };
        Side::BOTH.into_iter().any(has_initialiser) && !self.is_initial(input, value)
    }

    fn weigh_inputs(&self, calls: &[Inputs]) -> Complexity {
        let mut calls: Vec<_> =
            calls.iter().map(|call| data::normalised(self.pair, call)).collect();
        let mut complexity = Complexity {
            float_edge_case: None,
            effect_count: count_effects(&calls, None),
            moved_globals: 0,
            stdin_irregularity: Irregularity::from_text(&calls[0].stdin),
            size: 0,
            stdin_size: TextSize::from_text(&calls[0].stdin),
            faults: false,
        };
        for call in &mut calls {
            let writes: usize = call.externals.iter().map(count_written_cells).sum();
            complexity.size += (16 + call.externals.len() + writes) as u128 * BIT;
            for (input, value) in call.values.iter_mut().enumerate() {
                complexity.moved_globals += usize::from(self.is_moved(input, value));
                if self.is_initial(input, value) {
                    *value = Datum::Zero;
                } else if *value == Datum::Zero
                    && ValueShape::from_input(self.pair, input).may_be_null()
                {
                    complexity.size += NULL_ARGUMENT;
                }
            }
        }
        data::walk(self.pair, &mut calls, &mut |datum, value_shape, role| {
            complexity.size += own_size(datum, value_shape, role);
            complexity.float_edge_case = complexity.float_edge_case.max(match *datum {
                Datum::Float(float) if float.is_nan() => Some(FloatEdgeCase::Nan),
                Datum::Float(float) if float.is_infinite() => Some(FloatEdgeCase::Infinity),
                Datum::Float(float) if float == 0.0 && float.is_sign_negative() => {
                    Some(FloatEdgeCase::SignedZero)
                }
                _ => None,
            });
        });
        complexity
    }
}

/// The size of a value, apart from its parts.
fn own_size(datum: &Datum, value_shape: ValueShape<'_>, role: Role) -> u128 {
    match datum {
        Datum::Zero => 0,
        Datum::Int(code) if role == Role::Character => match u8::try_from(code) {
            Ok(letter @ b'a'..=b'z') => BIT + u128::from(letter - b'a'),
            Ok(byte @ b' '..=b'~') => 2 * BIT + u128::from(byte),
            _ => 8 * BIT + number_size(code.to_f64().value()),
        },
        Datum::Int(integer) => number_size(integer.to_f64().value()),
        Datum::Float(float) => {
            let digits = match value_shape.shape() {
                Shape::Float(FloatType::Single) => format!("{:e}", float.abs() as f32),
                _ => format!("{:e}", float.abs()),
            };
            let digits = digits.bytes().take_while(|&byte| byte != b'e').count();
            number_size(*float) + 2 * BIT * digits as u128
        }
        Datum::Elements(cells) => {
            let index_size =
                |&index: &i64| BIT * u128::from(index < 0) * 4 + number_size(index as f64);
            BIT + cells.keys().map(index_size).sum::<u128>()
        }
        Datum::Fields(_) => 0,
        Datum::Alias { offset, .. } => BIT + number_size(*offset as f64),
    }
}

/// Grows with the distance of the logarithm from zero, which a float's bit pattern follows.
fn number_size(number: f64) -> u128 {
    if number.to_bits() == 0 {
        return 0;
    }
    let logarithm = u128::from(number.abs().to_bits().abs_diff(1f64.to_bits()));
    let is_fraction = number.abs() < 1.0;
    BIT + logarithm + BIT / 2 * u128::from(number < 0.0) + BIT * u128::from(is_fraction)
}

fn find_float_edge_case(difference: &Difference) -> Option<FloatEdgeCase> {
    let (&Observed::Float(old_type, old), &Observed::Float(new_type, new)) =
        (&difference.values.old, &difference.values.new)
    else {
        return None;
    };
    let tolerance = if old_type.min(new_type) == FloatType::Single { 1e-5 } else { 1e-9 };
    if old == new {
        Some(FloatEdgeCase::SignedZero)
    } else {
        ((old - new).abs() < tolerance * old.abs().min(new.abs()))
            .then_some(FloatEdgeCase::Rounding)
    }
}
