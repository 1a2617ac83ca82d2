//! Tells a harmless copy of an uninitialised value from a use of it.
//!
//! A run that reads such a value is repeated with several values in its place. If that changes
//! neither its result nor its trace, the value was only copied, and the repeated run stands for it.

use lockstep_budget::Budget;
use lockstep_ir::{Fault, IntType, Scalar, Side};

use crate::value::Value;
use crate::{Agreement, ExecutionPair, ExitKind, Run};

/// A value that every uninitialised scalar holds during one run.
#[derive(Clone, Copy)]
pub(crate) enum Filler {
    Zero,
    Large,
    Negative,
}

impl Filler {
    pub(crate) fn to_value(self, ty: Scalar) -> Value {
        let number: i64 = match self {
            Self::Zero => 0,
            Self::Large => 0x5a5a_5a5b,
            Self::Negative => -0x5a5a_5a5a,
        };
        match ty {
            Scalar::Int(IntType::BOOL) => Value::from_word((number != 0).into()),
            Scalar::Int(ty) if ty.bits == 64 && !ty.signed => Value::from_word(number.abs()),
            Scalar::Int(ty) => Value::from_word(ty.wrap(number.into()) as i64),
            Scalar::Float(ty) => Value::from_float(ty.round(number as f64)),
            Scalar::Pointer => Value::ZERO,
        }
    }
}

/// Gives `first`, or what both versions do if the uninitialised values that it reads have no effect.
/// `repeat` makes both runs again with a filler, within a number of steps.
pub(crate) fn excuse_copies(
    mut first: ExecutionPair,
    budget: &Budget<'_>,
    repeat: impl Fn(Filler, u64) -> ExecutionPair,
) -> ExecutionPair {
    let reads_uninitialised = |run: &Run| {
        run.invalid_exit.unwrap_or(run.exit_kind) == ExitKind::Faults(Fault::Uninitialised)
    };
    let sides: Vec<_> =
        Side::BOTH.into_iter().filter(|&side| reads_uninitialised(&first.runs[side])).collect();
    if sides.is_empty() {
        return first;
    }
    let mut filled = repeat(Filler::Zero, u64::MAX);
    let step_limit = 4 * (filled.runs.old.step_count + filled.runs.new.step_count) + 20;
    if filled.any(|run| run.exit_kind == ExitKind::OutOfSteps)
        || budget.remaining() < 2 * step_limit
    {
        (first.agreement, first.claim) = (Agreement::Uncertain, None);
        return first;
    }
    let is_unaffected = |filler| {
        let other = repeat(filler, step_limit);
        other.agreement == filled.agreement
            && sides.iter().all(|&side| are_alike(&filled.runs[side], &other.runs[side]))
    };
    let is_defined = |&side: &Side| {
        filled.runs[side].exit_kind.is_outcome() && !filled.runs[side].exit_kind.is_undefined()
    };
    if !sides.iter().all(is_defined)
        || ![Filler::Large, Filler::Negative].into_iter().all(is_unaffected)
    {
        // A repetition that was interrupted looks like one that the filler has changed.
        if budget.check().is_err() {
            (first.agreement, first.claim) = (Agreement::Uncertain, None);
        }
        return first;
    }
    sides.into_iter().for_each(|side| filled.runs[side].copies_uninitialised = true);
    filled
}

fn are_alike(a: &Run, b: &Run) -> bool {
    let has_same_value = match (&a.value, &b.value) {
        (Some(a), Some(b)) => Agreement::of(a, b) != Agreement::Different,
        (a, b) => a.is_none() == b.is_none(),
    };
    a.exit_kind == b.exit_kind
        && has_same_value
        && Agreement::of_traces(&a.trace, &b.trace).0 != Agreement::Different
}
