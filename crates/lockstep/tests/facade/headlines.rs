//! What the user is told, for one entry and for several.

use lockstep::{FunctionStatus, Status, Verdict};

use crate::check;

fn headline(block: &str) -> String {
    check(block).headline
}

#[test]
fn a_difference_comes_with_its_input_and_both_outcomes() {
    let block =
        "//! engine: testing\n-int f(int n) { return n > 0; }\n+int f(int n) { return n >= 0; }";
    assert_eq!(headline(block), "`f` differs: with `n = 0`, old returns 0, new returns 1.");
    let constant = "//! engine: testing\n-int f(void) { return 1; }\n+int f(void) { return 2; }";
    assert_eq!(headline(constant), "`f` differs: old returns 1, new returns 2.");
}

#[test]
fn every_assumption_is_named() {
    let block = "//! ints: wrap\n//! assume: n > 0\n//! pure: g\n\
        int g(int); int f(int n) { assume(n < 9); return g(n); }";
    let expected = "`f` is equivalent. This assumes `n > 0`, that every `assume` in the code holds, \
        that `g` is pure and that signed integers wrap.";
    assert_eq!(headline(block), expected);
}

#[test]
fn a_moved_global_is_named_only_if_the_difference_depends_on_it() {
    let globals = "//! entry: f\nint a = 5, b[2] = {0, 7}; void set(int n) { a = b[0] = n; }";
    let needs_b =
        format!("{globals}\n-int f(void) {{ return a ^ b[1]; }}\n+int f(void) {{ return a ^ 7; }}");
    assert!(headline(&needs_b).ends_with(". In this input, `b` is not at its initial value."));
    let needs_none =
        format!("{globals}\n-int f(void) {{ return a; }}\n+int f(void) {{ return ~a; }}");
    assert!(!headline(&needs_none).contains("initial"));
}

#[test]
fn a_proof_about_no_run_is_unknown_with_that_reason() {
    let report = check("//! steps: 50000\nint f(int n) { return 1 / (n - n); }");
    assert_eq!(report.verdict, Verdict::Unknown);
    assert!(
        report.headline.contains("no input is known on which both return"),
        "{}",
        report.headline
    );
    assert!(report.headline.contains("fault"), "{}", report.headline);
}

#[test]
fn an_equivalent_verdict_names_all_its_entries() {
    let roots = |count| {
        (0..count).map(|n| format!("int f{n}(void) {{ return {n}; }}\n")).collect::<String>()
    };
    assert_eq!(headline(&roots(2)), "`f0` and `f1` are equivalent.");
    assert_eq!(headline(&roots(8)), "`f0`, `f1`, `f2`, `f3`, `f4` and 3 others are equivalent.");
}

#[test]
fn the_first_entry_that_differs_decides_and_the_others_are_listed() {
    let report = check(
        "int a(int n) { return n; }\n\
        -int b(int n) { return 1; }\n+int b(int n) { return 2; }\n\
        -int c(int n) { return 3; }\n+int c(int n) { return 4; }",
    );
    assert_eq!((report.verdict, report.entry.as_str()), (Verdict::Different, "b"));
    assert!(report.headline.ends_with(". `c` differs too."), "{}", report.headline);
    let statuses: Vec<_> =
        report.functions.iter().map(|function| (function.name.as_str(), function.status)).collect();
    let different = FunctionStatus::Different;
    assert_eq!(statuses, [("b", different), ("a", FunctionStatus::Unchanged), ("c", different)]);
}

#[test]
fn unchanged_code_decides_every_side_question() {
    let report = check("int f(int *p, int *q) { while (*p) *q += *p; return *q; }");
    assert_eq!(report.headline, "`f` is equivalent.");
    for question in [report.termination, report.overflow, report.aliasing, report.state] {
        assert_eq!(question.status, Status::Same);
    }
}

#[test]
fn an_error_names_its_version_and_line() {
    let headline = headline("int f(void) {\n-  return 0;\n+  return m;\n}");
    assert!(headline.starts_with("Error in the new version, line 2: "), "{headline}");
}

#[test]
fn complete_regions_are_the_headline() {
    let block = "int fee(int age) {\n-  return age < 18 ? 0 : 5;\n+  return age <= 18 ? 0 : 5;\n}";
    assert_eq!(
        headline(block),
        "`fee` differs exactly when `age == 18`: old returns 5, new returns 0."
    );
}

#[test]
fn the_caveats_of_every_entry_are_reported() {
    let report = check(
        "int a(int n) { return n; }\n\
        -int b(int n) { return n; }\n+int b(int n) { return n + 1 - 1; }\n\
        -int c(void) { return 1; }\n+int c(void) { static unsigned calls; return ++calls; }",
    );
    assert_eq!((report.verdict, report.entry.as_str()), (Verdict::Equivalent, "b"));
    assert_eq!((report.overflow.entry, report.state.entry), (None, Some("c".into())));
    let expected = "`a`, `b` and `c` are equivalent on the first call, \
        unless a signed integer overflows: \
        in `b`, with `n = 2147483647`, only the new version overflows (line 2). \
        A later call can differ: in `c`, on call 2, old returns 1, new returns 2.";
    assert_eq!(report.headline, expected);
}

#[test]
fn a_linked_input_is_said_to_be_a_tree_unless_overlap_is_decided() {
    let block = "struct node { int value; struct node *next; };
        int f(struct node *p) { p->value = 1; p->next->value = 2;
-           return p->value; }
+           return 1; }";
    let headline = headline(&format!("//! engine: summaries\n{block}"));
    assert!(headline.contains("provided that no pointer in the input overlaps"), "{headline}");
}

#[test]
fn the_range_of_rand_is_no_assumption_of_the_code() {
    assert_eq!(headline("int f(void) { return rand(); }"), "`f` is equivalent.");
}

#[test]
fn a_fault_that_hides_an_edit_is_an_assumption() {
    let block = "int f(int n) { int unset; if (n == 0) return 0;
-       return unset + 1; }
+       return unset * 2; }";
    let expected = "`f` is equivalent, except where an uninitialised value is read or both are \
        undefined: with `n = 1`, uninitialised value read (old line 2).";
    assert_eq!(headline(block), expected);
}

#[test]
fn a_witness_clears_a_table_before_it_sets_a_cell() {
    let block = "//! entry: f\nint t[3] = { 1, 2, 3 }; void set(int n) { t[0] = n; }
-       int f(void) { return t[0] == 0 && t[1] == 7; }
+       int f(void) { return 0; }";
    let (example, witness) = (crate::example(block), check(block).witness.unwrap());
    assert_eq!(witness.assignments[..2], ["t = {0}", "t[1] = 7"]);
    let typed = witness.assignments.join(", ");
    let replay = lockstep::run(&example.old, &example.new, &example.options, &typed);
    assert_eq!(replay.judgement, lockstep::Judgement::Different);
}

#[test]
fn a_large_file_is_compared_only_where_a_change_reaches() {
    let unchanged: String =
        (0..9).map(|index| format!("int get{index}(int *p) {{ return p[{index}]; }}\n")).collect();
    let edit = "int quarter(char n) { return half(half(n)); }\n-int half(char n) { return n / 2; }\n+int half(char n) { return -(-n / 2); }";
    let report = crate::check(&format!("int half(char n);\n{unchanged}{edit}"));
    assert_eq!(
        report.headline,
        "`half` and `quarter` are equivalent. No change affects the 9 other entries."
    );
}
