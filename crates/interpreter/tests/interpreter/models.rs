//! Signed overflow under each of the three integer models.

use lockstep_interpreter::ExitKind;
use lockstep_ir::{Datum, Fault};
use lockstep_report::IntegerModel::{C, Ideal, Wrap};

use crate::{int, result, run_under};

const MAX: i128 = i32::MAX as i128;

#[test]
fn an_overflow_is_noted_wrapped_or_absent() {
    let source = "int f(int x) {\n  int y = x;\n  y = y + 1;\n  return y + x + 1;\n}";
    let outcome = |ints| {
        let run = run_under(ints, source, &[int(MAX)]);
        (result(&run), run.overflow.map(|at| at.line))
    };
    assert_eq!(outcome(C), ("0".to_owned(), Some(3)));
    assert_eq!(outcome(Wrap), ("0".to_owned(), None));
    assert_eq!(outcome(Ideal), ("4294967296".to_owned(), None));
}

#[test]
fn what_the_hardware_traps_on_is_a_fault_under_wrap() {
    let cases = [
        ("int f(int x) { return x / -1; }", int(-MAX - 1)),
        ("int f(int x) { return x % -1; }", int(-MAX - 1)),
        ("long f(long x) { return x / -1; }", int(i64::MIN.into())),
        ("int f(double x) { return x; }", Datum::Float(2147483648.0)),
        ("long f(double x) { return x; }", Datum::Float(1e300)),
    ];
    for (source, input) in cases {
        let [c, wrap, ideal] =
            [C, Wrap, Ideal].map(|model| run_under(model, source, std::slice::from_ref(&input)));
        assert!(c.overflow.is_some(), "{source}");
        assert_eq!(wrap.exit_kind, ExitKind::Faults(Fault::Unrepresentable), "{source}");
        assert_eq!((ideal.exit_kind, ideal.overflow), (ExitKind::Returns, None), "{source}");
    }
}

#[test]
fn ideal_integers_are_unbounded_in_memory_too() {
    let source = "struct cell { char low, value; }; char total = 1;
        long f(int n) {
            struct cell a[2] = {{0, 1}}, b;
            for (int i = 2; i <= n; i++) a[0].value *= i;
            b = a[0];
            a[1] = b;
            total = -a[1].value;
            return total + a[1].low;
        }";
    let expected = "-815915283247897734345611269596115894272000000000";
    assert_eq!(result(&run_under(Ideal, source, &[int(40)])), expected);
}

#[test]
fn large_ideal_integers_divide_and_compare_exactly() {
    let source =
        "int f(int x) { int y = x * x * x + 7; return (y / x / x == x) + y % x + (-y < y); }";
    assert_eq!(result(&run_under(Ideal, source, &[int(1 << 100)])), "9");
}

#[test]
fn an_ideal_integer_cannot_grow_without_bound() {
    let source = "int f(int x) { while (x > 0) x *= x; return x; }";
    assert!(matches!(run_under(Ideal, source, &[int(2)]).exit_kind, ExitKind::Unsupported(_)));
}
