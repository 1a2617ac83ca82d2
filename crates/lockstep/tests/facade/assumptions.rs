//! An assumption is listed when it can matter, and only then.

use lockstep::{AssumptionKind as Kind, Report, Status, Verdict};

use crate::check;

/// The report on `block`, which must be equivalent with exactly the `expected` assumptions.
#[track_caller]
fn assert_equivalent(expected: &[Kind], block: &str) -> Report {
    let report = check(block);
    let kinds: Vec<_> = report.assumptions.iter().map(|assumption| assumption.id).collect();
    assert_eq!(
        (report.verdict, &kinds[..]),
        (Verdict::Equivalent, expected),
        "{}",
        report.headline
    );
    for assumption in &report.assumptions {
        assert!(report.headline.contains(&assumption.text), "{}", report.headline);
    }
    report
}

#[test]
fn a_dropped_null_check_of_an_allocation_is_named() {
    let report = assert_equivalent(
        &[Kind::Allocation],
        "int boxed(int n) { int *box = malloc(sizeof *box);
-            if (!box) return -1;
             *box = n; n = *box; free(box); return n; }",
    );
    assert_eq!(report.allocation.status, Status::Differs);
    let report = assert_equivalent(
        &[],
        "int boxed(int n) { int *box = malloc(sizeof *box);
-            if (!box) return -1;
+            if (box == NULL) { return -1; }
             *box = n;
-            n = *box;
             free(box); return n; }",
    );
    assert_eq!(report.allocation.status, Status::Same);
}

#[test]
fn an_exported_global_that_the_file_never_writes_is_named_if_its_value_matters() {
    let edit = "\n-int is_late(int day) { return day > deadline; }\n+int is_late(int day) { return";
    assert_equivalent(&[Kind::Globals], &format!("int deadline = 30;{edit} day > 30; }}"));
    assert_equivalent(&[], &format!("int deadline = 30;{edit} deadline < day; }}"));
    assert_equivalent(&[], &format!("static int deadline = 30;{edit} day > 30; }}"));
}

#[test]
fn an_array_parameter_is_named_if_null_matters() {
    let old = "-int first(int row[]) { return row[0]; }\n+int first(int row[]) { return";
    assert_equivalent(&[Kind::Arrays], &format!("{old} row ? row[0] : 0; }}"));
    assert_equivalent(&[], &format!("{old} *row | *row; }}"));
}

#[test]
fn a_static_that_a_callback_could_change_is_named() {
    let block = "//! entry: poll
        void idle(void); static int level; void raise_level(void) { level = 1; }
-       int poll(void) { idle(); return level; }
+       int poll(void) { int before = level; idle(); return before; }";
    let report = assert_equivalent(&[Kind::Callbacks], block);
    assert!(report.headline.contains("`idle` does not call back into `raise_level`"));
}

#[test]
fn an_argument_may_be_a_literal_of_the_file() {
    assert_equivalent(
        &[Kind::Aliasing],
        "const char *get_default(void) { return \"none\"; }
-        int is_default(const char *name) { return name == get_default(); }
+        int is_default(const char *name) { return 0; }",
    );
}

#[test]
fn code_that_only_reads_is_the_same_under_overlap_only_if_it_is_equivalent() {
    let old = "-int add(short *p, short *q) { return *p + *q; }\n+int add(short *p, short *q) {";
    assert_equivalent(&[], &format!("{old} return *q + *p; }}"));
    let report = check(&format!("{old} return *p + *q + 1; }}"));
    assert_eq!((report.verdict, report.aliasing.status), (Verdict::Different, Status::Unknown));
}

#[test]
fn an_input_on_which_both_are_undefined_is_named() {
    let report = assert_equivalent(
        &[Kind::Undefined],
        "-unsigned share(unsigned total, unsigned count) { return total / count; }
+        unsigned share(unsigned total, unsigned count) { return (total - total % count) / count; }",
    );
    assert!(report.headline.contains("count = 0"), "{}", report.headline);
}

#[test]
fn storage_that_is_set_before_it_is_read_needs_no_assumption() {
    assert_equivalent(
        &[],
        "unsigned last(unsigned n) { unsigned ring[2];
             ring[0] = 0; ring[1] = 0;
-            for (unsigned i = 0; i < n; i++) ring[i % 2] = i;
+            unsigned i = 0; while (i != n) { ring[i % 2] = i; i += 1; }
             return ring[1]; }",
    );
}

#[test]
fn a_copy_of_an_uninitialised_value_hides_no_later_difference() {
    for storage in ["int cell[2];", "int *cell = malloc(8);"] {
        let report = check(&format!(
            "//! engine: correlate
             int pick(int n) {{ {storage} cell[0] = 0; int spare = cell[n == 90210];
-                return n == 90210; }}
+                return 0; }}"
        ));
        let is_bare = report.assumptions.iter().all(|assumption| assumption.id != Kind::Undefined);
        assert!(!(report.verdict == Verdict::Equivalent && is_bare), "{}", report.headline);
    }
}

#[test]
fn a_fix_of_undefined_behaviour_is_a_refinement() {
    let edit = "-unsigned share(unsigned total, unsigned count) { return total / count; }
+       unsigned share(unsigned total, unsigned count) { return";
    let report = check(&format!("{edit} count ? total / count : 0; }}"));
    assert_eq!((report.verdict, report.refinement.status), (Verdict::Different, Status::Same));
    assert!(report.headline.contains("only where the old version is undefined"));
    let report = check(&format!("{edit} count > 1 ? total / count : 0; }}"));
    assert_eq!((report.verdict, report.refinement.status), (Verdict::Different, Status::Differs));
}

#[test]
fn a_reference_defines_the_valid_inputs() {
    let mut example = crate::example(
        "int main(void) { int n;
-            scanf(\"%d\", &n);
+            if (scanf(\"%d\", &n) != 1) return 1;
             printf(\"%d\\n\", n / 2); }",
    );
    let get_verdict = |example: &lockstep_examples::Example| {
        lockstep::check(&example.old, &example.new, &example.options).verdict
    };
    assert_eq!(get_verdict(&example), Verdict::Different);
    example.options.reference = true;
    assert_eq!(get_verdict(&example), Verdict::Equivalent);
}

#[test]
fn a_run_that_copies_an_uninitialised_value_is_no_internal_error() {
    let report = check(
        "int pick(unsigned char n) { int unset, spare; if (n != 0) spare = unset;
-            return n; }
+            return 0; }",
    );
    assert_eq!(report.verdict, Verdict::Different, "{}", report.headline);
    assert!(!report.notes.iter().any(|note| note.starts_with("Internal")), "{:?}", report.notes);
}

#[test]
fn errno_is_named_only_if_the_library_may_leave_another_value_in_it() {
    let divided_read = "int read_pair(void) { int a = 0, b = 0;
-            scanf(\"%d%d\", &a, &b);
+            if (scanf(\"%d\", &a) == 1) scanf(\"%d\", &b);
             return a ^ b; }";
    assert_equivalent(&[Kind::Errno], divided_read);
    assert_equivalent(&[], &divided_read.replace("read_pair", "main"));
    assert_equivalent(
        &[Kind::Errno],
        "double pick(double x, int is_log) {
-            double y = log(x); return is_log ? y : x; }
+            return is_log ? log(x) : x; }",
    );
    assert_equivalent(
        &[],
        "double twice(double x) {
-            return log(x) + log(x); }
+            double y = log(x); return y + y; }",
    );
}

#[test]
fn a_changed_function_whose_address_escapes_is_named() {
    let function = "//! entry: run
void subscribe(int (*handler)(int));
-static int handle(int n) { return n / 2; }
+static int handle(int n) { return n >> 1; }";
    let report = assert_equivalent(
        &[Kind::Callbacks],
        &format!("{function}\nvoid run(void) {{ subscribe(handle); }}"),
    );
    assert!(report.headline.contains("no other file calls `handle`"), "{}", report.headline);
    let local_use = "int run(void) { int (*call)(int) = handle; return call(7); }";
    assert_equivalent(&[], &format!("{function}\n{local_use}"));
}

#[test]
fn an_external_result_is_not_blamed_on_the_state_of_an_earlier_call() {
    let report = check(
        "int poll_line(void); int retry_limit = 3;
         int receive(int attempt) { if (attempt >= retry_limit) return 0;
-            return poll_line() > 4; }
+            return poll_line() > 5; }",
    );
    assert_eq!(report.verdict, Verdict::Different);
    assert_eq!((report.state.status, report.state.witness), (Status::Unknown, None));
}
