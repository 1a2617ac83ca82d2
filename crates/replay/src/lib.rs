//! Shows one input at work: step by step in both versions, or as a C test that gcc compiles.
//!
//! The input is text, formatted as a witness's assignments are. Nothing here decides anything about
//! other inputs, and every claim about this one is the interpreter's.

mod export;
mod input;
mod source;
mod steps;

use lockstep_budget::Budget;
use lockstep_interpreter::Runner;
use lockstep_ir::{Inputs, Pair, Sides};
use lockstep_report::{InputError, Judgement, Options, Replay};

use crate::source::Source;
pub use crate::source::is_in_scope;
pub use crate::steps::{
    Comparer, Correspondence, Observations, SeenDifferences, is_global_visible,
};

/// Runs both versions on a typed input. `pairs` is what `texts` were lowered to, and is not empty.
pub fn run(pairs: &[Pair], texts: Sides<&str>, input: &str) -> Replay {
    match choose(pairs, input) {
        Ok((pair, calls)) => steps::replay(pair, texts.map(Source::new).as_ref(), &calls),
        Err(error) => {
            let mut replay = Replay::default();
            replay.judgement = Judgement::Error;
            let line =
                if error.line > 1 { format!("line {}, ", error.line) } else { String::new() };
            replay.headline = format!(
                "The input cannot be read at {line}column {}: {}.",
                error.column, error.message
            );
            replay.input_error = Some(error);
            replay
        }
    }
}

/// The consecutive calls that a typed input stands for, of which there is at least one.
pub fn parse_input(runner: &Runner<'_>, input: &str) -> Result<Vec<Inputs>, InputError> {
    input::parse(runner, input)
}

/// The C test of a typed input, or else why there is none. `pairs` is as for [`run`].
pub fn c_test(
    pairs: &[Pair],
    texts: Sides<&str>,
    options: &Options,
    input: &str,
) -> Result<String, String> {
    let (pair, calls) = choose(pairs, input).map_err(|error| error.message)?;
    export::test(pair, texts, options, &calls)
}

/// The entry that an input is meant for: of those that take it, the first for which it is a
/// witness, or else the first. If none does, the error of the one that reads furthest.
fn choose<'p>(pairs: &'p [Pair], input: &str) -> Result<(&'p Pair, Vec<Inputs>), InputError> {
    let budget = Budget::new(steps::STEPS);
    let mut first = Err(InputError::default());
    for pair in pairs {
        let runner = Runner::new(pair);
        match (input::parse(&runner, input), &first) {
            (Ok(calls), _)
                if pairs.len() == 1
                    || runner.replay(&calls, &budget.slice(budget.remaining() / 2)).is_ok() =>
            {
                return Ok((pair, calls));
            }
            (Ok(calls), Err(_)) => first = Ok((pair, calls)),
            (Err(error), Err(earlier))
                if (error.line, error.column) > (earlier.line, earlier.column) =>
            {
                first = Err(error);
            }
            _ => {}
        }
    }
    first
}
