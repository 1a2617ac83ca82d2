//! The engines that the facade knows, and which of them apply to a pair.

use lockstep_bounded::BoundedChecker;
use lockstep_correlate::Correlation;
use lockstep_induction::Induction;
use lockstep_ir::Pair;
use lockstep_report::{Engine, Options};
use lockstep_results as results;
use lockstep_summaries::Summaries;
use lockstep_testing::Testing;

/// The engines of `auto`, in the order of their time slices. Testing has had its bursts by then,
/// and would spend a whole time slice on a pair that is equivalent.
const ENGINES: [Engine; 6] = [
    Engine::Summaries,
    Engine::Correlate,
    Engine::Induction,
    Engine::Speculate,
    Engine::Bounded,
    Engine::Testing,
];

/// A new instance of `engine`, unless that is `auto`.
pub(crate) fn start_engine<'p>(
    engine: Engine,
    pair: &'p Pair,
    options: &Options,
) -> Option<Box<dyn results::Engine + 'p>> {
    match engine {
        Engine::Testing => Some(Box::new(Testing::new(pair))),
        Engine::Summaries => Some(Box::new(Summaries::new(pair, options))),
        Engine::Correlate => Some(Box::new(Correlation::correlate(pair, options))),
        Engine::Speculate => Some(Box::new(Correlation::speculate(pair, options))),
        Engine::Induction => Some(Box::new(Induction::new(pair, options))),
        Engine::Bounded => Some(Box::new(BoundedChecker::new(pair, options))),
        _ => None,
    }
}

/// The engines that `options` asks for and that can help with `pair`, in the order of their time slices.
pub(crate) fn select_engines(pair: &Pair, options: &Options) -> impl Iterator<Item = Engine> {
    ENGINES.into_iter().filter(move |&engine| match options.engine {
        // With no loop and no recursion, these would only repeat the queries of summaries.
        Engine::Auto => !matches!(engine, Engine::Induction | Engine::Bounded) || repeats(pair),
        named => engine == named,
    })
}

/// Whether either version has a loop or recursion.
pub(crate) fn repeats(pair: &Pair) -> bool {
    pair.get_footprint().repeats
}
