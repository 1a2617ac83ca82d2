//! The term layer and the solver, against a naive evaluator, brute force and z3.

mod against_brute_force;
mod against_z3;
mod expression;
mod limits;
mod methods;
mod normal_forms;
mod program;
mod simplifier;
mod theorems;

/// The seeds of a random test. `LOCKSTEP_FUZZ=n` runs `n` times as many.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let factor = std::env::var("LOCKSTEP_FUZZ").map_or(1, |text| text.parse().expect("a number"));
    0..count * factor
}
