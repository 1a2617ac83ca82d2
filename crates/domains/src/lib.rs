//! Exact numeric abstract domains over integer-valued dimensions.
//!
//! [`Intervals`], [`Octagon`] and [`Polyhedron`] implement one trait, [`Domain`], which states
//! their laws. They know only linear expressions: wrapping, products and division are in
//! `lockstep-substate`.
//!
//! ```
//! use lockstep_budget::Budget;
//! use lockstep_domains::{Constraint, Dim, Domain, LinearExpression, Polyhedron};
//!
//! let budget = Budget::new(100_000);
//! let (i, j) = (Dim(0), Dim(1));
//! let point = |first: i32, second: i32| {
//!     let mut state = Polyhedron::top();
//!     state.assign(i, &first.into(), &budget);
//!     state.assign(j, &second.into(), &budget);
//!     state
//! };
//! let joined = point(0, 0).join(&point(1, 2), &budget);
//! assert!(joined.entails(&Constraint::equal(j, LinearExpression::term(2, i)), &budget));
//! ```

mod blocks;
mod constraint;
mod domain;
mod integer;
mod intervals;
mod linear;
mod octagon;
mod polyhedra;
mod sample;
mod widening;

pub use constraint::{Constraint, Relation};
pub use domain::Domain;
pub use intervals::Intervals;
pub use linear::{Dim, LinearExpression};
pub use lockstep_numeric::Interval;
pub use octagon::Octagon;
pub use polyhedra::Polyhedron;
pub use sample::{Point, sample};
pub use widening::Thresholds;
