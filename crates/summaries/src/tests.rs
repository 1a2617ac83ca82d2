//! The method of the SAS 2017 paper, step by step.

use lockstep_budget::Budget;
use lockstep_ir::{Pair, Sides};
use lockstep_lower::{Request, prepare};
use lockstep_report::{Options, Refine, Status, Verdict};
use lockstep_results::{AnalysisResults, Engine, Progress, Property};

use crate::Summaries;

fn lower_pair(old: &str, new: &str) -> Pair {
    let request = Request { entry: Some("f"), ..Request::default() };
    prepare(Sides { old, new }, &request).unwrap().pairs.remove(0)
}

/// Runs the engine alone until it has nothing left to do.
fn analyse<'p>(pair: &'p Pair, mut engine: impl Engine) -> AnalysisResults<'p> {
    let (mut results, budget) = (AnalysisResults::new(pair), Budget::new(3_000_000));
    while engine.advance(&mut results, &budget) == Progress::More && budget.check().is_ok() {}
    results
}

#[test]
fn difference_summary_is_exact() {
    let pair = lower_pair("int f(int n) { return n > 5; }", "int f(int n) { return n >= 5; }");
    let results = analyse(&pair, Summaries::new(&pair, &Options::default()));
    assert_eq!((results.verdict(), &*results.regions.different), (Verdict::Different, "n == 5"));
    assert!(results.regions.complete);
}

#[test]
fn unchanged_callee_is_not_analysed() {
    let callee = "static unsigned mix(unsigned n) { while (n > 7) n = n / 3 ^ 1; return n; }";
    let [old, new] = ["2 * mix(n)", "mix(n) << 1"]
        .map(|result| format!("{callee} unsigned f(unsigned n) {{ return {result}; }}"));
    let pair = lower_pair(&old, &new);
    let results = analyse(&pair, Summaries::new(&pair, &Options::default()));
    assert_eq!(results.verdict(), Verdict::Equivalent);
    assert!(results.functions.iter().all(|function| function.analysed == (function.name == "f")));
}

#[test]
fn refinement_finds_difference_beyond_initial_unrolling() {
    let [old, new] = ["1", "i != 17"].map(|step| {
        format!("int f(int n) {{ int s = 0; for (int i = 0; i < n; i++) s += {step}; return s; }}")
    });
    let (pair, mut options) = (lower_pair(&old, &new), Options::default());
    assert_eq!(analyse(&pair, Summaries::new(&pair, &options)).verdict(), Verdict::Different);
    options.refine = Refine::Never;
    assert_ne!(analyse(&pair, Summaries::new(&pair, &options)).verdict(), Verdict::Equivalent);
}

#[test]
fn recurrent_set_proves_divergence() {
    let [old, new] = ["n > 0", "n != 0"]
        .map(|test| format!("int f(int n) {{ while ({test}) n >>= 1; return 0; }}"));
    let pair = lower_pair(&old, &new);
    let results = analyse(&pair, Summaries::new(&pair, &Options::default()));
    assert_eq!(results.status(Property::Termination), Status::Differs);
}
