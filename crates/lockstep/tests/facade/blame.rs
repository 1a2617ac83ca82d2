//! Edits, the points of pairs that `correlate` does not analyse, and conditions that teach.

use lockstep::{EditStatus, Engine, Options, Point, PointKind, Report, Status, Verdict};

use crate::example;

fn check_with_points(block: &str, engine: Engine) -> Report {
    let mut example = example(block);
    (example.options.points, example.options.engine) = (true, engine);
    example.options.steps = Some(400_000);
    lockstep::check(&example.old, &example.new, &example.options)
}

fn list_statuses(report: &Report) -> Vec<(u32, EditStatus)> {
    let edits = report.edits.iter().flat_map(lockstep::Edit::narrow_to_parts);
    edits.map(|edit| (edit.new_line, edit.status)).collect()
}

/// The status of `name` at the exit, or else before the statement on `old_line`.
fn get_status(report: &Report, old_line: Option<u32>, name: &str) -> Status {
    let is_requested = |point: &&Point| match old_line {
        Some(line) => point.old_line == line && point.kind == PointKind::Statement,
        None => point.kind == PointKind::Exit,
    };
    let point = report.points.iter().find(is_requested).expect("the point exists");
    point.variables.iter().find(|variable| variable.name == name).expect(name).status
}

#[test]
fn only_the_bug_is_a_cause_and_undoing_it_repairs_the_pair() {
    let block = "int f(int n) {\n- int low = n < 1;\n+ int low = n <= 0;\n  int fee = 5;\n\
                 - if (n > 9) fee = 0;\n+ if (n >= 9) fee = 0;\n  return low ? 0 : fee;\n}";
    let report = check_with_points(block, Engine::Auto);
    assert_eq!(list_statuses(&report), [(2, EditStatus::Harmless), (4, EditStatus::Cause)]);
    assert_eq!(report.repair.unwrap().assumptions, []);
    let starts = report.points.iter().filter(|point| point.starts_difference);
    assert_eq!(starts.map(|point| point.new_line).collect::<Vec<_>>(), [4]);
    assert_eq!(crate::check(block).edits, []);
}

#[test]
fn second_bug_that_the_witness_misses_is_unknown_and_prevents_the_repair() {
    let block = "int f(int n) {\n- if (n == 1) return 1;\n+ if (n == 1) return 2;\n  n ^= 1;\n\
                 - return n == 500;\n+ return 0;\n}";
    let report = check_with_points(block, Engine::Auto);
    assert_eq!(list_statuses(&report), [(2, EditStatus::Cause), (4, EditStatus::Unknown)]);
    assert_eq!(report.repair, None);
}

#[test]
fn renamings_are_undone_together() {
    let block = "-static int twice(int n) { return n + n; }\n+static int doubled(int n) { return n + n; }\n \
                 int f(signed char n) {\n- int total = twice(n);\n+ int sum = doubled(n);\n  int tax = 1;\n\
                 - tax = 2;\n+ tax = 3;\n  tax++;\n- return total + tax;\n+ return sum + tax;\n}";
    let report = check_with_points(block, Engine::Auto);
    let expected = [1, 3, 5, 7]
        .map(|line| (line, if line == 5 { EditStatus::Cause } else { EditStatus::Harmless }));
    assert_eq!(list_statuses(&report), expected);
    assert_eq!(
        report.edits.iter().map(|edit| edit.undone_with.len()).collect::<Vec<_>>(),
        [2, 2, 0, 2]
    );
}

#[test]
fn edit_that_matters_under_aliasing_is_not_harmless() {
    let block = "int f(int *p, int *q) {\n- *p = 1; *q = 2;\n+ *q = 2; *p = 1;\n  int r = 0;\n- return r;\n+ return r + 1;\n}";
    let edit = &check_with_points(block, Engine::Auto).edits[0];
    assert_eq!(
        (edit.status, &edit.assumptions[..]),
        (EditStatus::Unknown, &[lockstep::AssumptionKind::Aliasing][..])
    );
}

#[test]
fn adjacent_helpers_are_blamed_separately() {
    let block = "-static int half(int n) { return n / 2; }\n-static int fee(int n) { return n > 3; }\n\
                 +static int half(int n) { return n >> 1; }\n+static int fee(int n) { return n > 4; }\n \
                 int f(unsigned char n) { return half(n) + fee(n); }";
    let report = check_with_points(block, Engine::Auto);
    assert_eq!(report.edits.len(), 1);
    assert_eq!(list_statuses(&report), [(1, EditStatus::Harmless), (2, EditStatus::Cause)]);
    assert!(crate::check(block).headline.contains("The helper `fee` causes this difference."));
}

#[test]
fn dependence_follows_control_memory_and_renamings() {
    let block = "int g, h;\nint f(int *p, int n) {\n- int kept = n ^ 7;\n+ int held = n ^ 7;\n  int flag = 0;\n\
                 - if (n > 2) {\n+ if (n > 3) {\n    flag = 1;\n    *p = 1;\n    g = 1;\n  }\n  int loaded = *p;\n\
                 - h = kept;\n+ h = held;\n  return loaded;\n}";
    let report = check_with_points(block, Engine::Testing);
    let statuses =
        ["kept", "n", "h", "flag", "g", "loaded"].map(|name| get_status(&report, Some(12), name));
    assert_eq!(statuses[..3], [Status::Same; 3]);
    assert_eq!(statuses[3..], [Status::Differs; 3]);
    assert_eq!(get_status(&report, None, "return"), Status::Differs);
}

#[test]
fn external_call_after_a_different_history_proves_nothing() {
    let block = "int read_port(int);\nint f(int n) {\n  int first = read_port(n);\n\
                 - read_port(1);\n+ read_port(2);\n  int second = read_port(n);\n  return first ^ second;\n}";
    let report = check_with_points(block, Engine::Testing);
    assert_eq!(get_status(&report, Some(6), "first"), Status::Same);
    assert_ne!(get_status(&report, Some(6), "second"), Status::Same);
    assert_eq!(get_status(&report, Some(6), "(output)"), Status::Differs);
}

#[test]
fn exit_in_one_version_leaves_nothing_the_same_at_the_exit() {
    let block = "#include <stdlib.h>\nint g;\nint f(int n) {\n+ if (n == 123456) exit(1);\n  g = 1;\n  return 0;\n}";
    let report = check_with_points(block, Engine::Testing);
    assert_ne!(get_status(&report, None, "g"), Status::Same);
    assert_eq!(get_status(&report, Some(5), "g"), Status::Same);
}

#[test]
fn pair_without_any_steps_still_has_points() {
    let mut options = Options::default();
    (options.points, options.steps) = (true, Some(0));
    let report = lockstep::check(
        "int f(int n) {\nreturn n;\n}",
        "int f(int n) {\nreturn n | 0;\n}",
        &options,
    );
    assert_eq!(
        (report.verdict, get_status(&report, Some(2), "n")),
        (Verdict::Unknown, Status::Same)
    );
}

#[test]
fn decisive_difference_skips_a_harmless_one() {
    let old = "int f(int n) {\n int scratch = 1;\n int total = n;\n total += 2;\n return total;\n}";
    let new = old.replace("scratch = 1", "scratch = 2").replace("+= 2", "+= 3");
    let replay = lockstep::run(old, &new, &Options::default(), "n = 0");
    assert!(replay.parting.unwrap().sentence.starts_with("After line 2, `scratch`"));
    assert!(replay.decisive.unwrap().sentence.starts_with("After line 4, `total`"));
    assert_eq!(replay.differences.len(), 3);
}

#[test]
fn difference_starts_in_the_caller_whose_condition_splits_the_runs() {
    let block = "static int twice(int n) {\n  return n + n;\n}\nint f(signed char n) {\n\
                 - if (twice(n) > 2)\n+ if (twice(n) > 4)\n    return 1;\n  return 0;\n}";
    let points = check_with_points(block, Engine::Testing).points;
    let starts = points.iter().filter(|point| point.starts_difference);
    assert_eq!(starts.map(|point| point.new_line).collect::<Vec<_>>(), [5]);
}

#[test]
fn decisive_difference_is_the_branch_and_not_a_walking_pointer() {
    let old = "int f(const char *s) {\n int n = 0;\n for (int i = 0; s[i]; i++)\n  if (s[i] == 'b')\n   n++;\n return n;\n}";
    let new = "int f(const char *s) {\n int n = 0;\n while (*s) {\n  if (*s == 'b' && s[1])\n   n++;\n  s++;\n }\n return n;\n}";
    let decisive = lockstep::run(old, new, &Options::default(), "s = \"ab\"").decisive.unwrap();
    assert!(
        decisive.sentence.starts_with("After line 4, the old version goes to line 5"),
        "{decisive:?}"
    );
}

#[test]
fn distinct_indices_are_a_sufficient_condition() {
    let block = "int f(int a[4], int i, int j) {\n  if (i < 0 || i > 3 || j < 0 || j > 3) return 0;\n\
                 + int saved = a[i];\n  a[j] = a[j] / 2;\n- a[i] = a[i] / 3;\n+ a[i] = saved / 3;\n  return 1;\n}";
    assert_eq!(crate::check(block).regions.sufficient.unwrap(), "i != j");
}

#[test]
fn region_keeps_the_operator_of_the_source() {
    let report =
        crate::check("int f(unsigned x, unsigned y) {\n- return (x >> 4) == y;\n+ return 0;\n}");
    assert!(report.regions.different.contains("x >> 4"), "{:?}", report.regions);
}

#[test]
fn headline_quotes_only_the_differing_part_of_long_output() {
    let create_source = |word| {
        format!("#include <stdio.h>\nvoid f(void) {{ puts(\"{0}é {word} {0}\"); }}", "-".repeat(60))
    };
    let headline =
        lockstep::check(&create_source("yes"), &create_source("no"), &Options::default()).headline;
    assert!(headline.contains("-é yes -") && headline.chars().count() < 160, "{headline}");
}

#[test]
fn library_function_is_not_listed_as_added() {
    let report = crate::check(
        "#include <string.h>\nint f(const char *s) {\n- return 1;\n+ return strlen(s) > 0;\n}",
    );
    assert_eq!(report.functions.iter().map(|function| &function.name).collect::<Vec<_>>(), ["f"]);
}

#[test]
fn halves_of_a_moved_statement_are_not_causes_beside_the_bug() {
    let block = "int f(int n) {\n  int a = 0, b = 0;\n- a += n & 7;\n  b += n & 1;\n  b *= 2;\n\
                 + a += n & 7;\n  b += 1;\n- if (n > 9) b = 0;\n+ if (n >= 9) b = 0;\n  return a + b;\n}";
    let report = check_with_points(block, Engine::Auto);
    let expected = [(3, EditStatus::Unknown), (5, EditStatus::Unknown), (7, EditStatus::Cause)];
    assert_eq!(list_statuses(&report), expected);
    assert!(report.repair.is_some());
}

#[test]
fn two_bugs_on_one_witness_are_both_causes() {
    let block = "int f(int n) {\n- int a = 1;\n+ int a = 2;\n  n = 0;\n- return a + 10;\n+ return a + 20;\n}";
    let statuses = list_statuses(&check_with_points(block, Engine::Auto));
    assert_eq!(statuses, [(2, EditStatus::Cause), (4, EditStatus::Cause)]);
}

#[test]
fn renamed_variable_differs_after_a_loop_that_speculation_aligns() {
    let block = "int f(int n, int stop) {\n- int count = 0;\n+ int total = 0;\n\
                 for (int i = 0; i < n; i++) {\n- if (i == stop) continue;\n+ if (i == stop) break;\n\
                 - count++;\n+ total++;\n  }\n- return count;\n+ return total;\n}";
    let report = check_with_points(block, Engine::Speculate);
    assert!(report.alignment.is_some());
    assert_eq!(get_status(&report, Some(7), "count"), Status::Differs);
}

#[test]
fn sufficient_condition_can_exclude_one_value() {
    let block = "int f(int a[], int n, int mode) {\n  int sum = 0;\n  for (int i = 0; i < n; i++)\n\
                 - sum ^= mode >= 5 ? a[i] : 0;\n+ sum ^= mode > 5 ? a[i] : 0;\n  return sum;\n}";
    assert_eq!(crate::check(block).regions.sufficient.as_deref(), Some("mode != 5"));
}

#[test]
fn region_that_covers_every_input_is_not_a_tautology() {
    let report =
        crate::check("int f(int x) {\n- return x < 0 ? 1 : 2;\n+ return x < 0 ? 3 : 4;\n}");
    assert_eq!((&*report.regions.different, &*report.regions.same), ("1", "0"));
}

#[test]
fn a_caller_of_the_cause_differs_without_being_a_cause() {
    let block = "static int triangle(int n) { int sum = 0;
-       for (int i = 1; i <= n; i++) sum += i;
+       for (int i = 1; i < n; i++) sum += i;
        return sum; }
        static int repeat(int n) { int sum = 0; for (int i = 0; i < n; i++) sum += triangle(i); return sum; }
        int f(int n) { return repeat(n); }";
    let report = check_with_points(block, Engine::Testing);
    let statuses = ["triangle", "repeat"].map(|name| {
        let function = report.functions.iter().find(|function| function.name == name).unwrap();
        (function.verdict, function.is_cause)
    });
    assert_eq!(statuses, [(Verdict::Different, true), (Verdict::Different, false)]);
}

#[test]
fn memory_is_the_same_at_the_exit_of_a_pair_that_is_proved() {
    let block = "void clear(int a[], int n) {
-       for (int i = 0; i < n; i++) a[i] = 0;
+       for (int i = n; i > 0; i--) a[i - 1] = 0;
        }";
    let mut example = example(block);
    example.options.points = true;
    let report = lockstep::check(&example.old, &example.new, &example.options);
    assert_eq!(
        (report.verdict, get_status(&report, None, "a[]")),
        (Verdict::Equivalent, Status::Same)
    );
}
