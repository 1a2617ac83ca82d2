//! The facade, as its callers use it.

mod aliasing;
mod assumptions;
mod blame;
mod bounded;
mod c_tests;
mod certificates;
mod correlation;
mod exercises;
mod expectations;
mod externals;
mod false_claims;
mod faults;
mod fixpoints;
mod headlines;
mod induction;
mod joint_states;
mod limits;
mod markdown;
mod missing_headers;
mod monitor;
mod paths;
mod stdin;
mod stepping;
mod summaries;

use lockstep::{Engine, Report};
use lockstep_examples::Example;

const ENGINES: [Engine; 6] = [
    Engine::Summaries,
    Engine::Correlate,
    Engine::Speculate,
    Engine::Induction,
    Engine::Bounded,
    Engine::Testing,
];

/// The text of a `lockstep` block, without its fences.
fn example(block: &str) -> Example {
    lockstep_examples::read(&format!("```lockstep\n{block}\n```")).unwrap().remove(0)
}

fn check(block: &str) -> Report {
    let Example { old, new, options, .. } = example(block);
    lockstep::check(&old, &new, &options)
}
