//! What `summaries` reports beyond the verdict: functions, refinements, regions and their
//! formatting.

use std::cell::RefCell;

use lockstep::{Engine, FunctionStatus, Monitor, Options, Report, Status, Verdict, check_with};

/// Checks a pair written as a diff.
fn report(diff: &str) -> Report {
    crate::check(&format!("//! engine: summaries\n{diff}"))
}

fn functions(report: &Report) -> Vec<(&str, FunctionStatus, bool)> {
    let mut all: Vec<_> = report
        .functions
        .iter()
        .map(|function| (&*function.name, function.status, function.analysed))
        .collect();
    all.sort_by_key(|function| function.0);
    all
}

fn differences(report: &Report) -> Vec<[&str; 3]> {
    let mut all: Vec<_> = report
        .differences
        .iter()
        .map(|difference| [&*difference.condition, &*difference.old, &*difference.new])
        .collect();
    all.sort();
    all
}

#[test]
fn the_answer_is_three_way() {
    let report = report(
        "void settle(int &x) {
           if (x < 0) x = -1;
-          else if (x < 2) {
+          else if (x <= 4) {
             while (x == 2) { }
             x = 3;
           }
         }",
    );
    let regions = &report.regions;
    assert_eq!(
        [&regions.different, &regions.termination, &regions.same],
        ["x == 2 || x == 4", "x == 2", "x != 2 && x != 4"]
    );
    assert!(regions.complete);
    assert_eq!(report.termination.status, Status::Differs);
    assert_eq!(
        differences(&report),
        [["x == 2", "returns", "never finishes"], ["x == 4", "leaves x = 4", "leaves x = 3"]]
    );
}

#[test]
fn the_work_stops_where_a_change_is_masked() {
    let report = report(
        "static int side(int n) { return n % 9; }
-        static int leaf(int n) { return n > 0; }
+        static int leaf(int n) { return n >= 0; }
         static int mask(int n) { return leaf(n % 5 + 10); }
         static int above(int n) { return mask(n) + side(n); }
         int top(int n) { return above(n); }",
    );
    assert_eq!(report.verdict, Verdict::Equivalent);
    let expected = [
        ("above", FunctionStatus::Unaffected, false),
        ("leaf", FunctionStatus::Different, true),
        ("mask", FunctionStatus::Equivalent, true),
        ("side", FunctionStatus::Unchanged, false),
        ("top", FunctionStatus::Unaffected, false),
    ];
    assert_eq!(functions(&report), expected);
    let leaf = report.functions.iter().find(|function| function.name == "leaf").unwrap();
    assert_eq!(leaf.regions.as_ref().unwrap().different, "n == 0");
    assert!(report.headline.contains("`leaf`"), "{}", report.headline);
}

#[test]
fn refinement_reads_only_the_callee_that_matters() {
    let report = report(
        "unsigned noise(unsigned n) { return n * n * n; }
         int digit(int n) { return n < 0 ? 0 : n % 10; }
         long code(int n) {
-          return noise(n) + (long)(digit(n) < 10);
+          return noise(n) + 1L;
         }",
    );
    assert_eq!(report.verdict, Verdict::Equivalent);
    let expected = [
        ("code", FunctionStatus::Equivalent, true),
        ("digit", FunctionStatus::Unchanged, true),
        ("noise", FunctionStatus::Unchanged, false),
    ];
    assert_eq!(functions(&report), expected);
    let code = report.functions.iter().find(|function| function.name == "code").unwrap();
    assert_eq!(
        code.refinements.iter().map(|refinement| &refinement.function).collect::<Vec<_>>(),
        ["digit"]
    );
}

#[test]
fn two_calls_a_level_do_not_multiply() {
    let mut diff = String::from(
        "-unsigned f0(unsigned n) { return n + n; }\n+unsigned f0(unsigned n) { return 2 * n; }\n",
    );
    for level in 1..=100 {
        let below = level - 1;
        diff += &format!(
            "unsigned f{level}(unsigned n) {{ return n % 2 ? f{below}(n / 3) : f{below}(n + 1); }}\n"
        );
    }
    let report = report(&diff);
    assert_eq!(report.verdict, Verdict::Equivalent);
    assert_eq!(report.functions.iter().filter(|function| function.analysed).count(), 1);
}

#[test]
fn sequential_branches_merge() {
    let parameters: Vec<_> = (0..50).map(|index| format!("int p{index}")).collect();
    let mut diff = format!("int count({}) {{ int n = 0;\n", parameters.join(", "));
    diff.extend((0..49).map(|index| format!("if (p{index} > {index}) n += {index};\n")));
    let report = report(&(diff + "-if (p49 > 70) n++;\n+if (p49 > 72) n++;\nreturn n; }"));
    assert_eq!(
        (&*report.regions.different, report.regions.complete),
        ("71 <= p49 && p49 <= 72", true)
    );
    assert_eq!(report.functions[0].old_paths, u32::MAX);
}

#[test]
fn regions_are_formatted_readably() {
    let cases = [
        ("x == 5 || x == 6", "5 <= x && x <= 6", "x < 5 || x >= 7"),
        ("x % 4 == 0 && x % 100 == 0 && x % 400 == 0", "x % 400 == 0", "x % 400 != 0"),
        ("x / 8 != x >> 3", "x < 0 && x % 8 != 0", "x >= 0 || x % 8 == 0"),
        ("(unsigned)x > 2147483647", "x < 0", "x >= 0"),
        ("x > 3 && x > 9 && x <= 2147483647", "x >= 10", "x < 10"),
        ("x / 10 == 7 && x % 10 == 3", "x == 73", "x != 73"),
        ("x < y", "x < y", "x >= y"),
        ("x != 0 || y", "x != 0 || y != 0", "x == 0 && y == 0"),
    ];
    for (condition, different, same) in cases {
        let report =
            report(&format!("int f(int x, int y) {{\n-return 0;\n+return {condition};\n}}"));
        assert_eq!(
            [&report.regions.different, &report.regions.same],
            [different, same],
            "{condition}"
        );
    }
}

#[test]
fn path_differences_give_both_results() {
    let report = report(
        "int toll(int km) {
-          if (km < 0) return 0;
+          if (km < 0) return 100 / (km - km);
-          return km > 50 ? km + 5 : km;
+          return km > 50 ? km - 5 : km;
         }",
    );
    assert_eq!(
        differences(&report),
        [["km < 0", "returns 0", "faults"], ["km > 50", "returns km + 5", "returns km - 5"]]
    );
}

#[test]
fn a_witness_is_the_smallest_on_its_path() {
    let report = report(
        "int f(int a, int b) {\n-return 0;\n+return 2L * a - 3L * b > 100000 && b < -1000;\n}",
    );
    assert_eq!(report.witness.unwrap().assignments, ["a = 0", "b = -33334"]);
}

#[test]
fn a_loop_that_only_overflow_ends_does_not_terminate_equally() {
    let report = report(
        "int f(int n) {\n+for (int step = 1; n > 0 && step > 0; step *= 2) { }\nreturn n;\n}",
    );
    assert_eq!((report.verdict, report.termination.status), (Verdict::Equivalent, Status::Unknown));
}

#[test]
fn a_counter_that_nothing_reads_is_harmless_on_later_calls() {
    let report = report("int f(int n) {\n+static unsigned calls;\n+calls++;\nreturn n;\n}");
    assert_eq!((report.verdict, report.state.status), (Verdict::Equivalent, Status::Same));
}

#[test]
fn the_same_region_only_grows_and_survives_the_step_limit() {
    struct Regions(RefCell<Vec<String>>);
    impl Monitor for Regions {
        fn progress(&self, partial: &Report) {
            self.0.borrow_mut().push(partial.regions.same.clone());
        }
    }
    let old = "unsigned f(int n) { unsigned s = 0; for (int i = 0; i < n; i++) s += 2; return s; }";
    let new = "unsigned f(int n) { return n > 0 ? 2u * n : 0; }";
    let (mut options, seen) = (Options::default(), Regions(RefCell::default()));
    options.engine = Engine::Summaries;
    options.steps = Some(4_000_000);
    let report = check_with(old, new, &options, &seen);
    assert_eq!((report.verdict, report.regions.complete), (Verdict::Unknown, false));
    let regions = seen.0.into_inner().into_iter().chain([report.regions.same]);
    let bounds: Vec<u32> =
        regions.map(|region| region.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(bounds.len() > 1 && bounds.is_sorted() && bounds[bounds.len() - 1] >= 10, "{bounds:?}");
}

#[test]
fn a_recurrent_set_becomes_a_region() {
    let report = report("void drain(unsigned left) {\n+  while (left != 0) left -= 2;\n}");
    assert_eq!(report.regions.termination, "left % 2 != 0");
    // The even inputs are not covered, since the loop may take 2^31 iterations on them.
    assert!(!report.regions.complete);
}
