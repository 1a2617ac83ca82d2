//! The backend of `lockstep-semantics` that keeps each condition as a term.

mod control;
mod environment;
mod external;
mod memory;
mod shared;
mod values;
