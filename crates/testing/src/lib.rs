//! The `testing` engine: runs both versions on chosen inputs, and learns from each run.
//!
//! It starts with small and regular inputs, goes on to boundaries and the constants of the source,
//! and keeps the inputs that make some comparison go a new way, to vary them further. It is seeded,
//! so one pair and one sequence of budgets give one result. It proves something only when the
//! inputs are so few that it has run them all.

mod constants;
mod corpus;
mod coverage;
mod descent;
mod directed;
mod effects;
mod exhaustive_search;
mod generate;
mod links;
mod mutate;
mod overlap;
mod random;
mod sample;
mod scalars;
mod search;
mod space;
mod stdin;
mod text;

pub use sample::{sample_inputs, sample_near_witness};
pub use search::Testing;
