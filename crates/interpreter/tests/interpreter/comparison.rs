//! When two outcomes are the same, different, or not to be compared.

use lockstep_budget::Budget;
use lockstep_interpreter::InputClassification::{self, Different, Inconclusive, Same, SetAside};
use lockstep_interpreter::{Claim, Runner};
use lockstep_ir::{Datum, ExternalResult, Inputs};
use lockstep_report::IntegerModel;

use crate::{STEPS, cells, compare, inputs, int, pair_under};

const HEADERS: &str =
    "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

/// Compares two versions that are written as one, with `[[old|new]]` where they differ.
fn classify_input(inputs: &Inputs, both: &str) -> InputClassification {
    let version = |side: usize| {
        let parts = both.split("[[").flat_map(|part| match part.split_once("]]") {
            Some((choices, rest)) => [choices.split('|').nth(side).unwrap(), rest],
            None => [part, ""],
        });
        HEADERS.to_owned() + &parts.collect::<String>()
    };
    compare(&version(0), &version(1), inputs).classification()
}

#[track_caller]
fn check(values: &[Datum], cases: &[(InputClassification, &str)]) {
    for &(expected, both) in cases {
        assert_eq!(classify_input(&inputs(values), both), expected, "{both}");
    }
}

#[test]
fn results_compare_as_numbers() {
    check(
        &[],
        &[
            (Same, "[[int|double]] f(void) { return 3; }"),
            (Different, "[[int|unsigned]] f(void) { return -1; }"),
            (Different, "[[float|double]] f(void) { return 0.1; }"),
            (Different, "double f(void) { return [[0.0|-0.0]]; }"),
            (Same, "double f(double x) { return [[x / x|-(x / x)]]; }"),
            (Different, "int f(int x) { [[abort()|return 1 / x]]; }"),
            (Different, "int f(void) { [[exit(2)|return 2]]; }"),
            (Same, "int main(void) { [[exit(2)|return 2]]; }"),
        ],
    );
}

#[test]
fn memory_compares_by_name_and_index() {
    check(
        &[Datum::Elements([].into())],
        &[
            (
                Same,
                "struct s { [[int a; char b;|long b; short a;]] }; void f(struct s *p) { p[2].b = 1; }",
            ),
            (Same, "struct s { int a[[|, extra]]; }; void f(struct s *p) { [[|p[1].extra = 1;]] }"),
            (Different, "void f(int *p) { p[ [[-1|1]] ] = 1; }"),
            (Same, "void f(int *p) { [[*p = 1; *p = 0;|]] }"),
            (Different, "int g[99]; void f(int *p) { [[g[70] = 1;|]] }"),
            (Different, "int g = [[1|2]]; void f(int *p) {}"),
            (Inconclusive, "void f(int *p) { int a[1]; [[memcpy(p, a, 4);|*p = 1;]] }"),
        ],
    );
}

#[test]
fn pointers_compare_by_access_path_or_else_by_contents() {
    check(
        &[Datum::Elements([].into())],
        &[
            (Same, "int *f(int *p) { return [[p + 2|&p[2] ]]; }"),
            (Different, "int *f(int *p) { return p + [[1|2]]; }"),
            (Different, "int *f(int *p) { return [[p|0]]; }"),
            (Same, "struct s { int [[a, b|b, a]]; }; int *f(struct s *p) { return &p->b; }"),
            (Same, "struct s { int [[a, b|b, a]]; }; struct s *f(struct s *p) { return p; }"),
            (Different, "char *f(int *p) { return [[\"yes\"|\"no\"]]; }"),
            (Different, "int *f(int *p) { p = malloc(8); *p = [[1|2]]; return p; }"),
            (Inconclusive, "int *f(int *p) { p = malloc([[8|4]]); *p = 1; return p; }"),
            (Inconclusive, "int *f(int *p) { int x; p = &x; return [[p|0]]; }"),
        ],
    );
}

#[test]
fn the_trace_is_ordered_and_its_text_is_merged() {
    check(
        &[],
        &[
            (Same, "void f(void) { [[putchar('1'); puts(\"2\");|printf(\"%d\\n\", 12);]] }"),
            (Different, "void f(void) { fputs(\"a\", [[stdout|stderr]]); }"),
            (Different, "void g(void); void f(void) { [[g(); puts(\"\");|puts(\"\"); g();]] }"),
            (Same, "void g(const char *); void f(void) { char s[9] = \"ab\"; g([[s|\"ab\"]]); }"),
            (Different, "void g(const char *); void f(void) { g([[\"a\"|\"b\"]]); }"),
            (Different, "void g(const int *); void f(void) { int x = [[1|2]]; g(&x); }"),
            (Different, "void g(int *); void f(void) { int x = [[1|2]]; g(&x); }"),
            (Inconclusive, "void g(int *); void f(void) { int x[[| = 2]]; g(&x); }"),
            (Same, "int g(int) __attribute__((const)); void f(void) { [[g(1);|]] }"),
            (Inconclusive, "void f(double x) { [[printf(\"%f\", x / x)|printf(\"-nan\")]]; }"),
        ],
    );
}

#[test]
fn external_results_go_by_call_order_or_by_arguments() {
    let result = |value| ExternalResult::new("g", int(value));
    let mut inputs = Inputs { externals: vec![result(5), result(7)], ..Inputs::default() };
    let swapped =
        "int f(void) { [[int a = g(1), b = g(2);|int b = g(2), a = g(1);]] return a - b; }";
    assert_eq!(
        classify_input(&inputs, &format!("int g(int) __attribute__((const)); {swapped}")),
        Same
    );
    let mixed_up = "int g(void); int f(void) { int a = g(), b = g(); return [[a|b]]; }";
    assert_eq!(classify_input(&inputs, mixed_up), Different);
    let reads = "int g(int *); int f(void) { int x = 0; g(&x); return [[x|0]]; }";
    assert_eq!(classify_input(&inputs, reads), Same);
    inputs.externals[0].writes.insert(0, cells(&[(0, 4)]));
    assert_eq!(classify_input(&inputs, reads), Different);
    inputs.externals[0].writes.insert(0, cells(&[(1, 4)]));
    assert_eq!(classify_input(&inputs, reads), Inconclusive);
}

#[test]
fn no_difference_depends_on_the_last_bit_of_a_library_function() {
    let pair = |new: &str| {
        let old = format!("{HEADERS}double f(double x) {{ return exp(x); }}");
        pair_under(IntegerModel::C, &old, &old.replace("exp(x)", new))
    };
    let differences = |new| {
        let pair = pair(new);
        let (runner, budget) = (Runner::new(&pair), Budget::new(STEPS));
        let execution_pair =
            |step| runner.compare(&inputs(&[Datum::Float(f64::from(step) / 7.0)]), &budget);
        (1..=50).filter(|&step| execution_pair(step).classification() == Different).count()
    };
    assert_eq!(differences("nextafter(exp(x), 0)"), 50);
    assert_eq!(differences("exp(x) * 1.000001"), 50);
    assert_eq!(differences("x == 1 ? 2.718281828459045 : exp(x)"), 0);
    assert_eq!(differences("x == 1 ? 2.7182818284590455 : exp(x)"), 0);
}

#[test]
fn overlapping_arguments_are_excluded_and_decide_the_aliasing_property() {
    let old = "void f(int *a, int *b) { *a = 1; *b = 2; }";
    let new = "void f(int *a, int *b) { *b = 2; *a = 1; }";
    let claim = |offset| {
        let alias = Datum::Alias { target: "a".into(), offset };
        let execution_pair = compare(old, new, &inputs(&[cells(&[]), alias]));
        assert_eq!(execution_pair.classification(), SetAside);
        execution_pair.claim
    };
    assert_eq!((claim(0), claim(1)), (Some(Claim::Aliasing), None));
}

#[test]
fn one_run_leaves_nothing_behind_for_the_next() {
    let old = "int f(int x) { static int a[3] = {1, 2}; a[x]++; return a[0] + a[2]; }";
    let pair = pair_under(IntegerModel::C, old, "int f(int x) { return 1 + (x != 1); }");
    let (runner, budget) = (Runner::new(&pair), Budget::new(STEPS));
    for x in [0, 2, 1, 0] {
        assert_eq!(runner.compare(&inputs(&[int(x)]), &budget).classification(), Same);
    }
    let twice = runner.replay(&[inputs(&[int(0)]), inputs(&[int(1)])], &budget);
    assert_eq!(twice.unwrap().claim(), Claim::State);
}
