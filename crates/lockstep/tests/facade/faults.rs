//! Runs that a prover ends with a fault: copies of uninitialised values, and faults beside a null argument.

use lockstep::{AssumptionKind, Engine, FunctionStatus, Monitor, Report, Status, Value, Verdict};
use lockstep_examples::Example;
use lockstep_region::Region;

const PROVERS: [Engine; 4] =
    [Engine::Summaries, Engine::Correlate, Engine::Induction, Engine::Bounded];
const STEPS: u64 = 300_000;

fn check_with_engine(engine: Engine, block: &str) -> Report {
    let Example { old, new, mut options, .. } = crate::example(block);
    (options.engine, options.steps) = (engine, Some(STEPS));
    lockstep::check(&old, &new, &options)
}

fn contains_input(region: &str, [k, v]: [i32; 2]) -> bool {
    let inputs =
        [("k", k), ("v", v)].map(|(name, value)| (name.into(), Value::Text(value.to_string())));
    Region::parse(region).unwrap().contains(&inputs.into_iter().collect()) == Some(true)
}

fn lists_undefined(report: &Report) -> bool {
    report.assumptions.iter().any(|assumption| assumption.id == AssumptionKind::Undefined)
}

/// Both versions copy an unset cell when `k` is 4321, and then differ if `v` is positive.
const COPY_IN_BOTH: &str = "int f(int k, int v) {
      int cells[2];
      cells[0] = 5;
      int unused = cells[k * 3 == 12963];
-     return v > 0;
+     return 0;
    }";

#[test]
fn same_region_leaves_out_inputs_that_differ_after_a_copy() {
    for engine in [Engine::Summaries, Engine::Correlate, Engine::Speculate, Engine::Auto] {
        let regions = check_with_engine(engine, COPY_IN_BOTH).regions;
        assert!(!contains_input(&regions.same, [4321, 1]), "{engine:?}: {regions:?}");
        assert!(!regions.complete || contains_input(&regions.different, [4321, 1]), "{regions:?}");
    }
}

#[test]
fn partial_reports_hold_back_unconfirmed_regions() {
    struct RegionChecker;
    impl Monitor for RegionChecker {
        fn progress(&self, partial: &Report) {
            assert!(!contains_input(&partial.regions.same, [4321, 1]), "{:?}", partial.regions);
        }
    }
    let Example { old, new, mut options, .. } = crate::example(COPY_IN_BOTH);
    (options.engine, options.steps) = (Engine::Summaries, Some(STEPS));
    let report = lockstep::check_with(&old, &new, &options, &RegionChecker);
    assert_eq!(report.verdict, Verdict::Different);
}

#[test]
fn regions_stay_complete_if_storage_is_set_before_it_is_read() {
    let report = crate::check(
        "int f(int k, int v) {
          int cells[2];
          cells[0] = k; cells[1] = v;
-         return cells[0] > 7;
+         return cells[0] >= 7;
        }",
    );
    assert_eq!((&*report.regions.different, report.regions.complete), ("k == 7", true));
}

#[test]
fn returning_an_unset_variable_keeps_its_region() {
    let report = crate::check(
        "int f(int k) {
-         int sign = 0;
+         int sign;
          if (k > 0) sign = 1;
          if (k < 0) sign = -1;
          return sign;
        }",
    );
    assert_eq!((&*report.regions.different, report.regions.complete), ("k == 0", true));
}

#[test]
fn a_copy_in_one_version_does_not_match_a_fault_in_the_other() {
    let block = "int f(int k, int v) {
          int result = 100 / v;
-         if (k * 3 == 12963) { int cells[2]; cells[0] = 1; v = cells[1]; }
+         if (k * 3 == 12963) { v = 1 / (v - v); }
          return result;
        }";
    for engine in PROVERS {
        let report = check_with_engine(engine, block);
        let names_copy = report.headline.contains("uninitialised");
        assert!(report.verdict != Verdict::Equivalent || names_copy, "{}", report.headline);
    }
}

#[test]
fn a_copy_behind_a_null_test_is_an_assumption() {
    let block = "int f(int *p, int k) {
          if (p || k * 3 != 12963) return 0;
          int cells[2]; cells[0] = 1; k = cells[1];
-         return 1;
+         return 2;
        }";
    for engine in PROVERS {
        let report = check_with_engine(engine, block);
        assert!(report.verdict != Verdict::Equivalent || lists_undefined(&report), "{engine:?}");
    }
}

#[test]
fn callee_verdict_and_refinement_cover_the_runs_after_a_copy() {
    let report = check_with_engine(
        Engine::Summaries,
        "static int get_bonus(int k) {
          int cells[2]; cells[0] = 0;
          int unused = cells[k * 3 == 12963];
-         return k * 3 == 12963;
+         return 0;
        }
        int f(int k, int v) {
-         return get_bonus(k) + 1 / v;
+         return get_bonus(k) + (v ? 1 / v : 0);
        }",
    );
    let callee = report.functions.iter().find(|function| function.name == "get_bonus").unwrap();
    assert_ne!(callee.status, FunctionStatus::Equivalent);
    assert_ne!(report.refinement.status, Status::Same);
}

#[test]
fn a_null_argument_does_not_excuse_other_faults_after_different_traces() {
    let block = "void notify(int);
        int f(int *p, int k, int v) {
-         if (!p && k * 3 == 12963) { notify(1); return 5 / (v - v); }
+         if (!p && k * 3 == 12963) { notify(2); return 5 / (v - v); }
          return 0;
        }";
    for engine in PROVERS.into_iter().chain([Engine::Auto]) {
        assert_ne!(check_with_engine(engine, block).verdict, Verdict::Equivalent, "{engine:?}");
    }
}

#[test]
fn a_null_argument_may_be_used_before_or_after_output() {
    let create_block = |result: &str| {
        format!(
            "int f(int *p, int v) {{
-             int first = *p; puts(\"start\");
+             puts(\"start\"); int first = *p;
              return {result};
            }}"
        )
    };
    for engine in PROVERS {
        let report = check_with_engine(engine, &create_block("first ^ v"));
        assert_eq!(report.verdict, Verdict::Equivalent, "{engine:?}");
    }
    assert_eq!(crate::check(&create_block("first % v")).verdict, Verdict::Equivalent);
}
