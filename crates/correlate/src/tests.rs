//! What the two engines prove, and what they must not.

use lockstep_budget::Budget;
use lockstep_ir::{Pair, Sides};
use lockstep_lower::{Request, prepare};
use lockstep_report::{Domain, Options, Status, Verdict};
use lockstep_results::{AnalysisResults, Engine, Progress, Property};

use crate::Correlation;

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

/// Whether `correlate` proves the bodies `old` and `new` of `f` equivalent in `domain`.
fn is_proved(prefix: &str, [old, new]: [&str; 2], domain: Domain) -> bool {
    let pair = lower_pair(&format!("{prefix} {{ {old} }}"), &format!("{prefix} {{ {new} }}"));
    let mut options = Options::default();
    options.domain = Some(domain);
    let results = analyse(&pair, Correlation::correlate(&pair, &options));
    assert_eq!(results.conflict(), None);
    results.is_proved()
}

#[test]
fn polyhedra_relate_scaled_counters() {
    let bodies = [
        "int s = 0; for (int i = 0; i < n; i++) s += 3 * i; return s;",
        "int s = 0; for (int i = 0, t = 0; i < n; i++, t += 3) s += t; return s;",
    ];
    assert!(is_proved("int f(int n)", bodies, Domain::Polyhedra));
    assert!(!is_proved(
        "int f(int n)",
        [bodies[0], &bodies[1].replace("t += 3", "t += 2")],
        Domain::Polyhedra
    ));
}

#[test]
fn speculation_aligns_loops_of_different_speeds() {
    let old =
        "unsigned f(int n) { unsigned s = 0; for (int i = 0; i < 2 * n; i++) s += 1; return s; }";
    let new = "unsigned f(int n) { unsigned s = 0; for (int i = 0; i < n; i++) s += 2; return s; }";
    let pair = lower_pair(old, new);
    let results = analyse(&pair, Correlation::speculate(&pair, &Options::default()));
    assert_eq!(
        (results.verdict(), results.status(Property::Termination)),
        (Verdict::Equivalent, Status::Same)
    );
}

#[test]
fn output_is_compared_however_it_is_divided() {
    let (prefix, old) = ("#include <stdio.h>\nvoid f(int n)", r#"printf("n=%d\n", n);"#);
    assert!(is_proved(
        prefix,
        [old, r#"printf("%s", "n="); printf("%d", n); putchar(10);"#],
        Domain::Interval
    ));
    assert!(!is_proved(prefix, [old, r#"printf("n=%u\n", n);"#], Domain::Interval));
}
