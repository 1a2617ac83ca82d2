//! The correlating engines at work: the program that they analyse, and the steps of an analysis.

use lockstep_budget::Budget;
use lockstep_correlate::Correlation;
use lockstep_ir::Pair;
use lockstep_report::{Diagnostic, Engine, Fixpoint, IntegerModel, Options, ProgramLine};

use crate::{option_error, prepare};

/// What [`fixpoint`] may cost, which is under a second's work.
const FIXPOINT_STEPS: u64 = 10_000_000;

/// Both versions of the entry as one C function, with their statements interleaved along the diff.
///
/// ```
/// let old = "int f(int x) { return x + x; }";
/// let new = "int f(int x) { return 2 * x; }";
/// let program = lockstep::correlating_program(old, new, &Default::default()).unwrap();
/// assert!(program.contains("void correlated(int x_in)"));
/// ```
pub fn correlating_program(
    old: &str,
    new: &str,
    options: &Options,
) -> Result<String, Vec<Diagnostic>> {
    correlating_lines(old, new, options).map(|lines| ProgramLine::join(&lines))
}

/// The lines of [`correlating_program`], each with its role.
pub fn correlating_lines(
    old: &str,
    new: &str,
    options: &Options,
) -> Result<Vec<ProgramLine>, Vec<Diagnostic>> {
    if options.ints == IntegerModel::Ideal {
        return Err(option_error(
            "C has no unbounded integers, so the model cannot be `ideal`".into(),
        ));
    }
    lockstep_listing::to_lines(&only_entry(old, new, options)?).map_err(|_| {
        option_error("the code is too large, or nests too deep, with its calls inlined".into())
    })
}

/// One analysis of the entry in [`Options::domain`], with each partition, join and widening.
///
/// It is `speculate`'s if that is the engine, and else `correlate`'s. The work and the size of the
/// answer are bounded.
///
/// ```
/// use lockstep::FixpointOperation::Widen;
///
/// let old = "int f(int n) { int s = 0; for (int i = 0; i < n; i++) s ^= n; return s; }";
/// let new = "int f(int n) { int s = 0; for (int i = 0; n > i; ++i) s ^= n; return s; }";
/// let fixpoint = lockstep::fixpoint(old, new, &Default::default()).unwrap();
/// assert!(fixpoint.proves_same && fixpoint.steps.iter().any(|step| step.operation == Widen));
/// ```
pub fn fixpoint(old: &str, new: &str, options: &Options) -> Result<Fixpoint, Vec<Diagnostic>> {
    let pair = only_entry(old, new, options)?;
    let engine = match options.engine {
        Engine::Speculate => Correlation::speculate(&pair, options),
        _ => Correlation::correlate(&pair, options),
    };
    Ok(engine.fixpoint(&Budget::new(FIXPOINT_STEPS)))
}

fn only_entry(old: &str, new: &str, options: &Options) -> Result<Pair, Vec<Diagnostic>> {
    let mut pairs = prepare(old, new, options)?.pairs;
    match pairs.len() {
        1 => Ok(pairs.remove(0)),
        count => {
            Err(option_error(format!("{count} functions could be the entry; name one of them")))
        }
    }
}
