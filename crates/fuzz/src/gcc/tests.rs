//! A seeded campaign, and forged reports that the oracle must reject.

use lockstep::{Assumption, Engine, Value};

use super::*;
use crate::generate::ENGINES;
use crate::native::is_gcc_installed;

const DECLARATIONS: &str = "#include <stdio.h>\nint sense(int); void notify(int); void fill(int *);
    int counter, table[3], limit = 3; static int hidden;
    int peek(void) { return hidden; } void poke(int value) { hidden = value; }";

fn create_campaign(seeds: Range<u64>) -> Campaign {
    let engines = ENGINES.to_vec();
    Campaign { seeds, engines, gcc_every: 50, jobs: 1, max_failure_count: 1, shrinks: false }
}

/// A pair whose entries have the bodies `old` and `new`.
fn create_case(old: &str, new: &str) -> Case {
    let features = ["externals", "globals", "statics", "accessors"];
    let features =
        environment::FEATURES.iter().filter(|feature| features.contains(&feature.name)).collect();
    let sources = Sides { old, new }
        .map(|body| format!("{DECLARATIONS}\nint entry(int x, int y) {{ {body} }}\n"));
    let mut options = lockstep::Options::default();
    (options.entry, options.engine) = (Some("entry".into()), Engine::Auto);
    Case { sources, options, features }
}

/// The category of each plan's failure, or an empty one if it passes.
fn list_categories(plans: &[TestPlan<'_>]) -> Vec<String> {
    let (campaign, compiler) = (&create_campaign(0..0), Compiler::new().unwrap());
    let oracle = Oracle { campaign, compiler, statistics: Mutex::default() };
    let failures = oracle.check_plans(plans, &mut Statistics::default());
    let find_category = |plan: &TestPlan<'_>| {
        let failure = failures.iter().find(|(seed, _)| *seed == plan.seed);
        failure.map_or(String::new(), |(_, failure)| failure.category.clone())
    };
    plans.iter().map(find_category).collect()
}

fn forge_report(verdict: Verdict, assumptions: &[AssumptionKind]) -> Report {
    let mut report = Report::default();
    report.verdict = verdict;
    report.assumptions = assumptions.iter().map(|&id| Assumption::new(id, String::new())).collect();
    report
}

#[test]
fn seeded_pairs_have_no_false_claim() {
    if !is_gcc_installed() {
        return;
    }
    let statistics = run_campaign(&create_campaign(0..100));
    assert_eq!(statistics.failure_count, 0);
    let verdicts = &statistics.counts["verdicts"];
    assert!(verdicts["equivalent"] >= 20 && verdicts["different"] >= 15, "{statistics}");
}

#[test]
fn false_equivalence_fails_unless_an_assumption_excludes_it() {
    use AssumptionKind::{Callbacks, Globals};

    if !is_gcc_installed() {
        return;
    }
    let calls = "notify(0); sense(0); notify(1);";
    let propagate = |variable: &str, before: &str| {
        let body = |result| format!("{before} {variable} = 1; {calls} return {result};");
        create_case(&body(variable), &body("1"))
    };
    let constant = create_case("return limit;", "return 3;");
    let reads = create_case(r#"scanf("%d", &x); return x;"#, r#"scanf("%d ", &x); return x;"#);
    let cases: [(Case, &[AssumptionKind], &str); 7] = [
        (propagate("counter", ""), &[Callbacks, Globals], "false equivalence"),
        (propagate("x", "fill(&x);"), &[Callbacks, Globals], "false equivalence"),
        (propagate("x", ""), &[], ""),
        (propagate("hidden", ""), &[], "false equivalence"),
        (
            create_case(
                "hidden = 1; notify(0); hidden = 2; return 0;",
                "notify(0); hidden = 2; return 0;",
            ),
            &[Callbacks],
            "",
        ),
        (constant, &[Globals], ""),
        (reads, &[], "false equivalence"),
    ];
    let plans: Vec<_> = (1..)
        .zip(&cases)
        .map(|(seed, (case, assumptions, _))| {
            TestPlan::from_report(seed, case, forge_report(Verdict::Equivalent, assumptions))
                .unwrap()
        })
        .collect();
    assert_eq!(list_categories(&plans), cases.each_ref().map(|case| case.2));
}

#[test]
fn false_witnesses_and_harness_errors_fail() {
    if !is_gcc_installed() {
        return;
    }
    let case = create_case("return x > 5;", "return x > 6;");
    let invalid = create_case("return undeclared;", "return 0;");
    let report = TestPlan::new(1, &case).unwrap().report;
    let corrupt = |change: fn(&mut Witness)| {
        let mut report = report.clone();
        change(report.witness.as_mut().unwrap());
        report
    };
    let plans = [
        (&case, report.clone()),
        (&case, corrupt(|witness| witness.inputs["x"] = Value::Text("7".into()))),
        (&case, corrupt(|witness| witness.old.value = Some(Value::Text("2".into())))),
        (&invalid, report.clone()),
    ];
    let plans: Vec<_> = (1..)
        .zip(plans)
        .map(|(seed, (case, report))| TestPlan::from_report(seed, case, report).unwrap())
        .collect();
    assert_eq!(list_categories(&plans), ["", "false witness", "false outcome", "harness"]);
}
