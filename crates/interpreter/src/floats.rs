//! The float results on which C libraries may disagree, and ways to vary them.
//!
//! A difference counts only if it survives every [`Variation`], so that no witness rests on the
//! last bit of `sin` or on the sign that `printf` gives a NaN.

use lockstep_ir::{FloatType, MathFunction, Side, Sides};

use crate::execution::Execution;
use crate::{ExitKind, Run};

/// One C library that could have been. Both versions always run under the same one. An offset is in
/// units in the last place, and is limited to the function's greatest error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Variation {
    /// The bundled library.
    None,
    /// Every inexact result moves by this offset. If that is positive, a NaN prints with a minus.
    All(i8),
    /// Each moves by a hash of this seed and the call.
    Mixed(u64),
    /// Those of one function move by this offset.
    Function(MathFunction, i8),
    /// That of one call moves by this offset.
    Call(InexactCall, i8),
}

/// A function, and the bits of its first two operands.
pub(crate) type InexactCall = (MathFunction, [u64; 2]);

/// A run remembers this many of its inexact calls.
pub(crate) const MAX_INEXACT_CALL_COUNT: usize = 8;

impl Variation {
    /// The libraries under which a difference must show too. Where the versions make different
    /// calls, only moving one version's can close the gap.
    pub(crate) fn others(runs: &Sides<Run>) -> Vec<Self> {
        let calls = runs.old.inexact_calls.iter().chain(&runs.new.inexact_calls);
        let max_error = calls.map(|call| call.0.get_max_error_ulps()).max().unwrap_or(1);
        let mut all: Vec<_> = list_offsets(max_error).map(Self::All).collect();
        all.extend((1..=4).map(Self::Mixed));
        for side in Side::BOTH {
            let theirs = &runs[side.other()].inexact_calls;
            for &call in runs[side].inexact_calls.iter().filter(|call| !theirs.contains(call)) {
                let is_own = theirs.iter().all(|other_call| other_call.0 != call.0);
                let moved = |offset| {
                    if is_own { Self::Function(call.0, offset) } else { Self::Call(call, offset) }
                };
                if !all.contains(&moved(1)) {
                    all.extend(list_offsets(call.0.get_max_error_ulps()).map(moved));
                }
            }
        }
        all
    }

    /// A function's result, and whether another library could give another.
    pub(crate) fn apply(
        self,
        function: MathFunction,
        ty: FloatType,
        operands: [f64; 3],
    ) -> Result<(f64, bool), ExitKind> {
        let result = function.apply(ty, &operands);
        if function.is_determined(ty, &operands, result) {
            return Ok((result, false));
        }
        let offset = self.get_offset((function, [operands[0], operands[1]].map(f64::to_bits)));
        let step = |value: f64, _| match (offset > 0, ty) {
            (true, FloatType::Single) => (value as f32).next_up().into(),
            (true, FloatType::Double) => value.next_up(),
            (false, FloatType::Single) => (value as f32).next_down().into(),
            (false, FloatType::Double) => value.next_down(),
        };
        let varied = match function {
            MathFunction::IsExpanded => f64::from(offset != 0),
            // The sign of a NaN, or which of two zeros is the greater.
            MathFunction::Copysign | MathFunction::Fmax | MathFunction::Fmin => {
                if offset == 0 {
                    result
                } else {
                    -result
                }
            }
            // Its relative error has no bound near its roots on the negative axis.
            MathFunction::Lgamma if operands[0] < 0.0 => self.reject().map(|()| result)?,
            _ => (0..offset.abs()).fold(result, step),
        };
        Ok((varied, true))
    }

    /// Drops the input under every variation, so that no claim survives them.
    pub(crate) fn reject(self) -> Result<(), ExitKind> {
        if self == Self::None { Ok(()) } else { Err(ExitKind::Dropped) }
    }

    fn get_offset(self, call: InexactCall) -> i8 {
        let (function, [a, b]) = call;
        let limit = function.get_max_error_ulps().max(1) as i8;
        match self {
            Self::All(offset) => offset.clamp(-limit, limit),
            Self::Function(chosen, offset) if chosen == function => offset,
            Self::Call(chosen, offset) if chosen == call => offset,
            Self::None | Self::Function(..) | Self::Call(..) => 0,
            Self::Mixed(seed) => {
                let mix =
                    |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(GOLDEN_RATIO);
                let hash = [function as u64, a, b, 0].into_iter().fold(seed, mix) >> 32;
                (hash % (2 * limit as u64 + 1)) as i8 - limit
            }
        }
    }
}

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// The non-zero offsets up to `max_error`, or up to 1 if that is 0, nearest first.
fn list_offsets(max_error: u8) -> impl Iterator<Item = i8> {
    (1..=max_error.max(1) as i8).flat_map(|offset| [offset, -offset])
}

impl Execution<'_, '_, '_> {
    /// Lets the run continue, but keeps it from being a witness: a real program may not behave so.
    pub(crate) fn forbid_witness(&mut self) -> Result<(), ExitKind> {
        self.run.is_inexact = true;
        self.variation.reject()
    }
}
