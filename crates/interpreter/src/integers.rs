//! Exact integer arithmetic, for whatever does not fit the machine-word fast path.
//!
//! Integers of up to 127 bits are held inline. Larger ones are interned for the length of a run,
//! so that equal integers are always equal [`Value`]s.

use std::cmp::Ordering;

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use indexmap::IndexSet;
use lockstep_ir::{BitOp, Fault, FloatType, IntOp, IntType, OverflowBehavior};
use rustc_hash::FxBuildHasher;

use crate::ExitKind;
use crate::value::Value;

const MAX_INTEGER_BITS: usize = 1 << 15;
const MAX_TOTAL_INTEGER_BITS: usize = 1 << 26;
const TOO_LARGE: ExitKind = ExitKind::Unsupported("an integer grows too large to compute with");

/// The large integers of one run.
#[derive(Default)]
pub(crate) struct Integers {
    large: IndexSet<IBig, FxBuildHasher>,
    bits: usize,
    /// Work done and not yet paid for, in instructions.
    pub(crate) work: u64,
}

/// An integer wrapped into a type.
#[derive(Clone, Copy)]
pub(crate) struct Converted {
    pub(crate) value: Value,
    /// What is to happen because it did not fit.
    pub(crate) overflow_behavior: OverflowBehavior,
}

impl Integers {
    pub(crate) fn clear(&mut self) {
        if self.bits > 0 {
            *self = Self::default();
        }
    }

    pub(crate) fn value(&mut self, integer: &IBig) -> Result<Value, ExitKind> {
        if let Some(value) = i128::try_from(integer).ok().and_then(Value::from_inline) {
            return Ok(value);
        }
        let bits = integer.bit_len();
        self.work += 32 + (bits as u64 / 64).pow(2) / 8;
        let (index, is_new) = self.large.insert_full(integer.clone());
        self.bits += if is_new { bits + 256 } else { 0 };
        if bits > MAX_INTEGER_BITS || self.bits > MAX_TOTAL_INTEGER_BITS {
            return Err(TOO_LARGE);
        }
        Ok(Value::from_large(index))
    }

    pub(crate) fn exact(&self, value: Value) -> IBig {
        value.inline().map_or_else(|| self.large[value.word() as usize].clone(), IBig::from)
    }

    /// The nearest `i128`.
    #[inline]
    pub(crate) fn saturated(&self, value: Value) -> i128 {
        value.inline().unwrap_or_else(|| match self.order(value, Value::ZERO) {
            Ordering::Less => i128::MIN,
            _ => i128::MAX,
        })
    }

    pub(crate) fn order(&self, a: Value, b: Value) -> Ordering {
        match (a.inline(), b.inline()) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => self.exact(a).cmp(&self.exact(b)),
        }
    }

    /// `a op b`, wrapped into a type if there is one.
    pub(crate) fn arithmetic(
        &mut self,
        op: IntOp,
        a: Value,
        b: Value,
        conversion: Option<(IntType, OverflowBehavior)>,
    ) -> Result<Converted, ExitKind> {
        if b.is_zero() && matches!(op, IntOp::Divide | IntOp::Remainder) {
            return Err(ExitKind::Faults(Fault::DivisionByZero));
        }
        self.work += 2;
        if let (Some(a), Some(b)) = (a.inline(), b.inline()) {
            match (inline_arithmetic(op, a, b), conversion) {
                (Some(result), Some((ty, overflow_behavior))) => {
                    return wrap(result, false, ty, overflow_behavior);
                }
                (Some(result), None) => {
                    if let Some(value) = Value::from_inline(result) {
                        return Ok(Converted { value, overflow_behavior: OverflowBehavior::Wrap });
                    }
                }
                (None, Some((ty, overflow_behavior))) if op == IntOp::Multiply => {
                    return wrap(a.wrapping_mul(b), true, ty, overflow_behavior);
                }
                (None, _) => {}
            }
        }
        let (a, b) = (self.exact(a), self.exact(b));
        self.work += 16 + (a.bit_len() as u64 / 64) * (b.bit_len() as u64 / 64) / 2;
        let result = op.apply(&a, &b, MAX_INTEGER_BITS).ok_or(TOO_LARGE)?;
        match conversion {
            Some((ty, overflow_behavior)) => wrap_large(&result, ty, overflow_behavior),
            None => Ok(Converted {
                value: self.value(&result)?,
                overflow_behavior: OverflowBehavior::Wrap,
            }),
        }
    }

    pub(crate) fn bits(&mut self, op: BitOp, a: Value, b: Value) -> Result<Value, ExitKind> {
        let inline = a.inline().zip(b.inline()).and_then(|(a, b)| {
            Value::from_inline(match op {
                BitOp::And => a & b,
                BitOp::Or => a | b,
                BitOp::Xor => a ^ b,
            })
        });
        if let Some(value) = inline {
            return Ok(value);
        }
        let (a, b) = (self.exact(a), self.exact(b));
        self.value(&match op {
            BitOp::And => a & b,
            BitOp::Or => a | b,
            BitOp::Xor => a ^ b,
        })
    }

    pub(crate) fn nearest_float(&self, ty: FloatType, value: Value) -> f64 {
        match ty {
            FloatType::Single if value.is_word() => (value.word() as f32).into(),
            FloatType::Double if value.is_word() => value.word() as f64,
            _ => ty.nearest(&self.exact(value)),
        }
    }

    pub(crate) fn truncate(
        &mut self,
        float: f64,
        overflow_behavior: OverflowBehavior,
    ) -> Result<Converted, ExitKind> {
        if float.abs() < i64::MAX as f64 {
            return Ok(Converted {
                value: Value::from_word(float as i64),
                overflow_behavior: OverflowBehavior::Wrap,
            });
        }
        match FloatType::truncate(float) {
            Some(integer) => Ok(Converted {
                value: self.value(&integer)?,
                overflow_behavior: OverflowBehavior::Wrap,
            }),
            None => Ok(Converted { value: Value::ZERO, overflow_behavior }),
        }
    }
}

fn inline_arithmetic(op: IntOp, a: i128, b: i128) -> Option<i128> {
    match op {
        IntOp::Add => a.checked_add(b),
        IntOp::Subtract => a.checked_sub(b),
        IntOp::Multiply => a.checked_mul(b),
        IntOp::Divide => a.checked_div(b),
        IntOp::Remainder => a.checked_rem(b),
        IntOp::ShiftLeft => ((0..127).contains(&b) && a << b >> b == a).then(|| a << b),
        IntOp::ShiftRight => (b >= 0).then(|| a >> b.min(127)),
    }
}

fn wrap_large(
    integer: &IBig,
    ty: IntType,
    overflow_behavior: OverflowBehavior,
) -> Result<Converted, ExitKind> {
    match i128::try_from(integer) {
        Ok(integer) => wrap(integer, false, ty, overflow_behavior),
        Err(_) => {
            let low_bits = i128::try_from(integer & IBig::from(u64::MAX)).map_err(|_| TOO_LARGE)?;
            wrap(low_bits, true, ty, overflow_behavior)
        }
    }
}

/// Wraps an integer, or just its low bits if it is `cut` short.
#[inline]
fn wrap(
    integer: i128,
    cut: bool,
    ty: IntType,
    overflow_behavior: OverflowBehavior,
) -> Result<Converted, ExitKind> {
    let wrapped = ty.wrap(integer);
    let value = Value::from_inline(wrapped).ok_or(TOO_LARGE)?;
    Ok(Converted {
        value,
        overflow_behavior: if cut || wrapped != integer {
            overflow_behavior
        } else {
            OverflowBehavior::Wrap
        },
    })
}
