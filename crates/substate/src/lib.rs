//! The correlating abstract domain of Partush and Yahav (SAS 2013, section 5).
//!
//! A [`SubState`] stands for a set of joint states of two programs. Each variable, memory object and
//! trace is a [`Slot`] that holds a hash-consed [`Term`] over existentially bound symbols. Slots with
//! one term are equal, so `x = x′` costs no constraint and survives any operation, interpreted or not.
//! A numeric domain relates the integer atoms of those terms, and the equalities that it finds are
//! solved and substituted, which is how `j = 2i` makes `a[j]` and `a[2i]` one term.
//!
//! This crate knows nothing of control flow, or of which version a slot belongs to.

mod cover;
mod describe;
mod floats;
mod integers;
mod join;
mod key;
mod memory;
mod numeric;
mod pool;
mod range;
mod run;
mod state;
mod substitute;
mod term;
#[cfg(test)]
mod tests;
mod walk;

pub use join::{Extrapolation, JoinPrecision};
pub use key::FunctionKey;
pub use numeric::NumericDomain;
pub use state::{Condition, Slot, SubState};
pub use term::{Kind, Label, Operator, Term, Terms};
