//! Terms over integers, arrays and uninterpreted functions, and a solver for them. It knows no C.
//!
//! ```
//! use lockstep_budget::Budget;
//! use lockstep_solver::{SolverResult, Interval, Sort, Terms, solve};
//!
//! // Are `n / 2` and `n >> 1` the same?
//! let mut terms = Terms::default();
//! let n = terms.variable("n", Sort::Int, Interval::new(i32::MIN, i32::MAX));
//! let two = terms.int(2);
//! let (divided, shifted) = (terms.div_trunc(n, two), terms.div_floor(n, two));
//! let same = terms.eq(divided, shifted);
//! let differ = terms.not(same);
//!
//! let SolverResult::Sat(model) = solve(&mut terms, &[differ], &Budget::new(100_000)) else { panic!() };
//! assert_eq!(model.int(&terms, n), (-1).into());
//! ```

mod arithmetic;
mod engine;
mod enumeration;
mod lemmas;
mod model;
mod portfolio;
mod sat;
mod smtlib;
mod solver;
mod substitution;
mod sweep;
mod term;

pub use lockstep_numeric::Interval;
use lockstep_numeric::integer;
pub use lockstep_numeric::integer::gcd;
pub use model::{ArrayValue, Evaluator, Model, Value};
pub use solver::{GaveUp, Method, Solver, SolverResult, solve};
pub use term::{BitOp, Linear, Node, Rounding, Sort, Symbol, Term, Terms};
