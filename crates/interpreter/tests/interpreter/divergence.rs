//! A run diverges only if a state repeats, and never because it is long.

use lockstep_budget::Budget;
use lockstep_interpreter::{ExitKind, Runner};
use lockstep_ir::{ExternalResult, Side};
use lockstep_report::IntegerModel;

use crate::{inputs, int, pair_under, result, run};

fn run_with_step_limit(steps: u64, source: &str) -> ExitKind {
    let pair = pair_under(IntegerModel::C, source, source);
    Runner::new(&pair).run(Side::Old, &inputs(&[int(1)]), &Budget::new(steps)).exit_kind
}

#[test]
fn a_repeated_state_is_found_quickly() {
    for source in [
        "void f(int x) { while (x) {} }",
        "void f(int x) { again: x = (x + 2) % 100; if (x) goto again; }",
        "unsigned f(int x) { unsigned turns = 0; while (x) turns++; return turns; }",
        "int g; void f(int x) { while (x) g = !g; }",
        "#include <stdio.h>\nvoid f(int x) { while (x) puts(\"y\"); }",
        "#include <stdlib.h>\nvoid f(int x) { while (x) free(malloc(4)); }",
        "int sum(int n) { int a[1] = {0}; while (n) a[0] += n--; return a[0]; }
         void f(int x) { while (sum(9)) x = -x; }",
        "int f(int x) { return x ? 1 + f(-x) : 0; }",
        "int f(int x); int g(int x) { int a[2] = {x}; return f(a[0]); } int f(int x) { return g(x); }",
        "int down(int n) { return n ? down(n - 1) : 1; } int f(int x) { return f(down(5)); }",
    ] {
        assert_eq!(run_with_step_limit(3000, source), ExitKind::Diverges, "{source}");
    }
}

#[test]
fn progress_anywhere_in_the_state_counts() {
    for source in [
        "void f(int x) { for (long i = 0; i < 1L << 60; i++) {} }",
        "int f(int x) { int turns = 0; while (x) turns++; return turns; }",
        "void f(int x) { long a[40] = {0}; while (a[33] >= 0) a[33]++; }",
        "long g = 1; int step(void) { return ++g > 0; } void f(int x) { while (step()) {} }",
        "void f(int x) { unsigned long n = 1, m = 1; while (m) { m = n >> 60 ^ 15; n++; } }",
        "long g; void f(int x) { if (++g >= 0) f(x); }",
        "void f(int x) { unsigned n = 1; while (x) { n++; int unused = 5 / n; } }",
    ] {
        assert_eq!(run_with_step_limit(20_000, source), ExitKind::OutOfSteps, "{source}");
    }
}

#[test]
fn like_calls_that_have_returned_are_no_repetition() {
    let source = "int one(int x) { for (int i = 0; i < 3; i++) {} return 1; }
        int f(int n) { return n ? f(n - 1) + f(n - 1) : one(0); }";
    assert_eq!(result(&run(source, &[int(10)])), "1024");
}

#[test]
fn a_result_that_is_still_to_come_ends_a_polling_loop() {
    let source = "int ready(void); void f(void) { while (!ready()) {} }";
    let pair = pair_under(IntegerModel::C, source, source);
    let end = |last| {
        let result = |value| ExternalResult::new("ready", value);
        let mut inputs = inputs(&[]);
        inputs.externals = [vec![result(int(0)); 100], vec![result(int(last))]].concat();
        Runner::new(&pair).run(Side::Old, &inputs, &Budget::new(100_000)).exit_kind
    };
    assert_eq!((end(1), end(0)), (ExitKind::Returns, ExitKind::Diverges));
}

#[test]
fn the_outermost_divergent_loop_is_named() {
    let source = "void f(int x) {\n  while (x > 0) {\n    for (int i = 0; i < 50; i++) {}\n  }\n}";
    let run = run(source, &[int(1)]);
    assert_eq!((run.exit_kind, run.location.line), (ExitKind::Diverges, 2));
}
