//! Each version's own summary of one function.

use lockstep_budget::Budget;
use lockstep_ir::{FunctionMatch, Pair, Side, Sides};
use lockstep_report::{Diagnostic, Options, PathSummaries};

use crate::{option_error, prepare};

/// What one version's summary may cost.
const SUMMARY_STEPS: u64 = 2_000_000;

/// What a function does on each of its paths, in the old version and in the new.
///
/// `function` is the name of one of the report's [`functions`](crate::Report::functions). Its
/// callees are followed, and its loops for [`Options::unwind`] iterations. The work and the size of
/// the answer are bounded.
///
/// ```
/// let old = "int cap(int n) { return n > 9 ? 9 : n; }";
/// let new = "int cap(int n) { return n; }";
/// let summaries = lockstep::path_summaries(old, new, &Default::default(), "cap").unwrap();
/// let paths = summaries.old.unwrap().paths;
/// let effects: Vec<_> = paths.iter().map(|path| &path.effect).collect();
/// assert_eq!(effects, ["returns n", "returns 9"]);
/// ```
pub fn path_summaries(
    old: &str,
    new: &str,
    options: &Options,
    function: &str,
) -> Result<PathSummaries, Vec<Diagnostic>> {
    let pairs = prepare(old, new, options)?.pairs;
    let (pair, matched) = pairs
        .iter()
        .find_map(|pair| Some((pair, find(pair, function)?)))
        .ok_or_else(|| option_error(format!("no entry reaches a function `{function}`")))?;
    let mut summaries = PathSummaries::default();
    Sides { old: summaries.old, new: summaries.new } = Sides::from_fn(|side| {
        let budget = Budget::new(SUMMARY_STEPS);
        Some(lockstep_summaries::path_summary(pair, side, matched.ids[side]?, options, &budget))
    });
    Ok(summaries)
}

/// A function goes by its old name, if it has one.
fn find<'p>(pair: &'p Pair, name: &str) -> Option<&'p FunctionMatch> {
    pair.functions.iter().find(|matched| {
        let named = |side: Side| Some(&*pair.programs[side].functions[matched.ids[side]?].name);
        named(Side::Old).or(named(Side::New)) == Some(name)
    })
}
