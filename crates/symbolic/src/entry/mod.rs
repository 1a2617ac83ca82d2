//! Both entries from one start: their inputs as variables, their outcomes compared, and a model as an input.

pub(crate) mod agreement;
pub(crate) mod cell;
mod contents;
mod heap;
mod inputs;
mod observe;
mod overlap;
pub(crate) mod start;
mod stdin;
pub(crate) mod witness;
