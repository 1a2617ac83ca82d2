//! Every way for a run to end other than by returning, and the limits of the interpreter.

use lockstep_interpreter::ExitKind;
use lockstep_ir::{Datum, Fault};

use crate::{cells, int, result, run};

fn get_exit_kind(body: &str, x: i128) -> ExitKind {
    let headers =
        "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>";
    let helpers = "const int fixed[2] = {1, 2}; int none(int x) { if (x) return 1; }
        int *escape(void) { int gone = 1; int *p = &gone; return p; }";
    run(&format!("{headers}\n{helpers}\nint f(int x) {{ {body} }}"), &[int(x)]).exit_kind
}

#[test]
fn each_fault_happens_on_one_input_and_not_on_its_neighbour() {
    let cases = [
        (Fault::DivisionByZero, "return 7 / x;", 0, 1),
        (Fault::DivisionByZero, "7 % x; return 0;", 0, 1),
        (Fault::ShiftCount, "return 1 << x;", 32, 31),
        (Fault::ShiftCount, "return 1 >> x;", -1, 0),
        (Fault::NullPointer, "int *p = x ? &x : 0; return *p;", 0, 1),
        (Fault::DanglingPointer, "int *p = x ? &x : escape(); return *p;", 0, 1),
        (Fault::DanglingPointer, "int *p = &x; if (x) { int y = 1; p = &y; } return *p;", 1, 0),
        (
            Fault::DanglingPointer,
            "int *p = calloc(1, 4); if (x) free(p); calloc(1, 4); return *p;",
            1,
            0,
        ),
        (Fault::OutOfBounds, "int a[3] = {0}; return a[x];", 3, 2),
        (Fault::OutOfBounds, "int a[3] = {0}, *p = a + 1; return p[x];", -2, -1),
        (Fault::OutOfBounds, "char a[4]; memset(a, 1, x); return 0;", 5, 4),
        (Fault::OutOfBounds, "char a[4]; sprintf(a, \"%d\", x); return 0;", 1000, 999),
        (Fault::OutOfBounds, "char *p = malloc(x); p[2] = 0; return 0;", 2, 3),
        (Fault::ArrayLength, "int a[x]; return 0;", 0, 1),
        (Fault::Uninitialised, "int y; if (x) y = 1; return y;", 0, 1),
        (Fault::Uninitialised, "int a[2]; a[0] = 1; return a[x];", 1, 0),
        (Fault::Uninitialised, "int y; memset(&y, 0, x); return y;", 3, 4),
        (
            Fault::Uninitialised,
            "struct { int a[2]; } s, t; s.a[0] = 1; t = s; return t.a[x];",
            1,
            0,
        ),
        (Fault::MissingResult, "none(0); return none(x);", 0, 1),
        (Fault::MissingResult, "if (x) return 1;", 0, 1),
        (Fault::ReadOnly, "char a[2], *p = x ? a : \"b\"; *p = 0; return 0;", 0, 1),
        (Fault::ReadOnly, "int *p = x ? &x : (int *) fixed; *p = 0; return 0;", 0, 1),
        (Fault::InvalidFree, "free((char *) malloc(4) + x); return 0;", 1, 0),
        (Fault::Assertion, "assert(x); return 0;", 0, 1),
        (Fault::Abort, "if (x) abort(); return 0;", 1, 0),
    ];
    for (fault, body, bad, good) in cases {
        assert_eq!(
            (get_exit_kind(body, bad), get_exit_kind(body, good)),
            (ExitKind::Faults(fault), ExitKind::Returns),
            "{body}"
        );
    }
}

#[test]
fn a_declaration_bounds_the_memory_behind_an_input() {
    let end = |parameter: &str, index| {
        run(&format!("int f({parameter}, long i) {{ return a[i]; }}"), &[cells(&[]), int(index)])
            .exit_kind
    };
    let outside = ExitKind::Faults(Fault::OutOfBounds);
    assert_eq!([-1, 1 << 40].map(|index| end("int *a", index)), [ExitKind::Returns; 2]);
    assert_eq!([-1, 1 << 40].map(|index| end("int a[]", index)), [outside, ExitKind::Returns]);
    assert_eq!([7, 8].map(|index| end("int a[8]", index)), [ExitKind::Returns, outside]);
    assert_eq!(result(&run("int f(int *p) { return p[-3]; }", &[cells(&[(-3, 9)])])), "9");
    assert_eq!(run("int f(int a[]) { return *a; }", &[Datum::Zero]).exit_kind, ExitKind::Returns);
}

#[test]
fn an_input_outside_its_shape_is_dropped() {
    assert_eq!(run("int f(char c) { return c; }", &[int(128)]).exit_kind, ExitKind::Dropped);
    assert_eq!(
        run("int f(int a[2]) { return 0; }", &[cells(&[(2, 1)])]).exit_kind,
        ExitKind::Dropped
    );
    assert_eq!(
        run("int f(float x) { return 0; }", &[Datum::Float(0.1)]).exit_kind,
        ExitKind::Dropped
    );
    assert_eq!(get_exit_kind("__builtin_assume(x > 0); return 1 / x;", 0), ExitKind::Dropped);
}

#[test]
fn a_fault_in_the_library_is_located_at_the_call() {
    let run = run("#include <string.h>\nint f(char *s) {\n\n  return strlen(s);\n}", &[]);
    assert_eq!((run.exit_kind, run.location.line), (ExitKind::Faults(Fault::NullPointer), 4));
}

#[test]
fn what_depends_on_the_compiler_is_not_followed() {
    for body in [
        "int a, b; return &a < &b;",
        "int *p = &x; long bits; memcpy(&bits, &p, 8); return bits & 1;",
        "double nan = 0.0 / x; long bits; memcpy(&bits, &nan, 8); return bits < 0;",
        "return printf(\"%p\", &x);",
        "return printf(\"%s\", (char *) 0);",
    ] {
        assert!(matches!(get_exit_kind(body, 0), ExitKind::Unsupported(_)), "{body}");
    }
}

#[test]
fn large_objects_cost_only_what_is_written() {
    let source = "int big[200000000]; int f(int i) { long own[90000000] = {0};
        big[i] = 3; own[i] = 4; return big[i] + own[i] + big[i - 1] + own[7]; }";
    assert_eq!(result(&run(source, &[int(80_000_000)])), "7");
}

#[test]
fn deep_recursion_needs_no_native_stack() {
    let source = "long f(long n) { return n ? 1 + f(n - 1) : 0; }";
    assert_eq!(result(&run(source, &[int(100_000)])), "100000");
    assert!(matches!(run(source, &[int(1 << 40)]).exit_kind, ExitKind::Unsupported(_)));
}

#[test]
fn a_run_that_exceeds_a_limit_is_stopped() {
    for body in [
        "return !malloc(1L << 50);",
        "char *p = malloc(1 << 29); memset(p + 1, 1, 1 << 28); return 0;",
        "for (long i = 0; i >= 0; i++) malloc(8);",
        "for (long i = 0; i >= 0; i++) printf(\"%4000ld\", i);",
    ] {
        assert!(matches!(get_exit_kind(body, 0), ExitKind::Unsupported(_)), "{body}");
    }
}
