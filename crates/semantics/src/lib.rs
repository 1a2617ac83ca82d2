//! What each expression and instruction of the IR means, written once for every prover.
//!
//! The evaluator decides what is computed, in which order, and when that faults. A [`Backend`]
//! decides how values and memory are represented, and what to do with a condition whose truth is
//! unknown: `lockstep-symbolic` keeps it as a term, and `lockstep-correlate` splits its state.
//! Control flow between blocks, and calls of defined functions, belong to the prover's method.
//!
//! A backend that splits runs the instruction again in each part. So the evaluator changes no
//! variable, memory or trace until it has tested the last predicate of an instruction.
//!
//! Start at `backend`, then read `expression` and `instruction`.

mod backend;
mod call;
mod expression;
mod heap;
mod instruction;
mod logic;
mod memory;
mod misuse;
mod operator;
mod print;

pub use backend::{
    Argument, Backend, Bounds, Control, Environment, Memory, ResolvedPointer, Values,
};
pub use expression::{evaluate, evaluate_all, evaluate_condition};
pub use instruction::{EXIT_STATUS_TYPE, compute_exit_status, execute, make_abort_status};
pub use memory::check_access;
pub use misuse::faults_only_by_misuse;
pub use operator::{Operator, Predicate};
