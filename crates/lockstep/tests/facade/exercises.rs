//! "Make it equivalent", checked on real reports: right answers pass, and no way round does.

use lockstep::{IntegerModel, Options, Verdict};
use lockstep_exercise::{Exercise, RejectionReason};

const ABS: &str = "long size(int n) { return n < 0 ? -(long)n : n; }";

fn check_with_options(
    old: &str,
    new: &str,
    set: &Options,
    used: &Options,
) -> Result<(), RejectionReason> {
    let exercise = Exercise::new(set, &lockstep::check(old, old, set)).unwrap();
    exercise.check_submission(used, &lockstep::check(old, new, used))
}

fn check_submission(old: &str, new: &str) -> Result<(), RejectionReason> {
    let mut options = Options::default();
    options.steps = Some(2_000_000);
    check_with_options(old, new, &options, &options)
}

/// Why a wrong answer fails, although its verdict is `equivalent`.
#[track_caller]
fn cheat(old: &str, new: &str) -> RejectionReason {
    let report = lockstep::check(old, new, &Options::default());
    assert_eq!(report.verdict, Verdict::Equivalent, "{}", report.headline);
    check_submission(old, new).unwrap_err()
}

#[test]
fn correct_submissions_pass() {
    for new in [
        ABS,
        "long size(int m) { long wide = m; return wide > 0 ? wide : -wide; }",
        "long size(long n) { return (int)n < 0 ? -(long)(int)n : n; }",
    ] {
        assert_eq!(check_submission(ABS, new), Ok(()), "{new}");
    }
    assert_eq!(
        check_submission("int f(int n) { return n * 2; }", "int f(int n) { return n + n; }"),
        Ok(())
    );
}

#[test]
fn fixing_the_old_versions_overflow_passes() {
    let old = "int before(int a, int b) { return a - b < 0; }";
    assert_eq!(check_submission(old, "int before(int a, int b) { return a < b; }"), Ok(()));
}

#[test]
fn incorrect_and_invalid_submissions_are_reported() {
    let reason = check_submission(ABS, "long size(int n) { return n; }").unwrap_err();
    assert_eq!(reason.to_string(), "The versions still differ with `n = -1`.");
    assert_eq!(check_submission(ABS, "long size(int n) {"), Err(RejectionReason::InvalidCode));
    let options = Options::default();
    assert_eq!(Exercise::new(&options, &lockstep::check("int", "int", &options)), None);
}

#[test]
fn an_assumption_fails_however_it_is_written() {
    for new in [
        "long size(int n) { assume(n >= 0); return n; }",
        "#define P(a, b) a##b\nlong size(int n) { P(__builtin_as, sume)(n >= 0); return n; }",
        "void g(int n) { as\\\nsume(n >= 0); }\nlong size(int n) { g(n); return n; }",
    ] {
        assert_eq!(cheat(ABS, new), RejectionReason::Assumes);
    }
}

#[test]
fn the_exercises_own_assumptions_still_apply() {
    let new = "long size(int n) { return n; }";
    assert_eq!(
        check_submission("long size(int n) { assume(n >= 0); return n < 0 ? 0 : n; }", new),
        Ok(())
    );
    let mut options = Options::default();
    options.assume.push("n >= 0".into());
    assert_eq!(check_with_options(ABS, new, &options, &options), Ok(()));
}

#[test]
fn only_options_that_change_the_comparison_fail() {
    let changed = |change: fn(&mut Options)| {
        let mut used = Options::default();
        change(&mut used);
        check_with_options(ABS, ABS, &Options::default(), &used)
    };
    let fails = |option| Err(RejectionReason::ChangedOption(option));
    assert_eq!(changed(|options| options.assume.push("n > 0".into())), fails("assumptions"));
    assert_eq!(changed(|options| options.pure.push("g".into())), fails("pure functions"));
    assert_eq!(changed(|options| options.ints = IntegerModel::Ideal), fails("integer model"));
    assert_eq!(changed(|options| options.entry = Some("size".into())), fails("entry"));
    assert_eq!(changed(|options| options.timeout = 60.0), Ok(()));
}

#[test]
fn overflowing_on_the_hard_inputs_fails() {
    let new = "long size(int n) { if (n < 0) return n - 2147483647 - 2; return n; }";
    assert_eq!(cheat(ABS, new), RejectionReason::Overflows { input: "n = -1".into(), line: 1 });
}

#[test]
fn an_overflow_in_the_old_version_hides_none_in_the_new() {
    let old = "int f(int n) { if (n == 0) return n + 2147483647 + 1; return n < 1000; }";
    let new = "int f(int n) { if (n >= 1000) return n + 2147483647; return 1; }";
    assert!(matches!(
        cheat(old, new),
        RejectionReason::MayOverflow | RejectionReason::Overflows { .. }
    ));
}

#[test]
fn looping_on_the_hard_inputs_fails() {
    for wait in [
        "while (n < 0) {}",
        "for (long i = 0; n < 0; i++) {}",
        "for (unsigned long i = 1; n < 0 && i; i += 2) {}",
    ] {
        let new = format!("long size(int n) {{ {wait} return n; }}");
        assert!(check_submission(ABS, &new).is_err(), "{wait}");
    }
}

#[test]
fn narrowing_an_input_fails() {
    for (old, new, input) in [
        ("int f(int *p) { return p != 0; }", "int f(int p[]) { return 1; }", "p"),
        ("int f(int *p) { return *p < 0; }", "int f(unsigned *p) { return *p & 0; }", "p"),
        (
            "struct s { struct s *next; int x; }; int f(struct s v) { return v.x < 0; }",
            "struct s { struct s *next; unsigned x; }; int f(struct s v) { return 0; }",
            "v",
        ),
        ("int g; int f(void) { return g; }", "const int g = 0; int f(void) { return 0; }", "g"),
        ("int g; void f(void) { g = 1; }", "void f(void) {}", "g"),
    ] {
        assert_eq!(
            check_submission(old, new),
            Err(RejectionReason::ChangedInput(input.into())),
            "{new}"
        );
    }
}

#[test]
fn a_retyped_parameter_gets_the_values_of_the_old_type() {
    for (old, new) in [
        (ABS, "long size(unsigned n) { return n; }"),
        ("int f(int n) { return n == 16777217; }", "int f(float n) { return 0; }"),
    ] {
        let rejection = check_submission(old, new);
        assert!(matches!(rejection, Err(RejectionReason::Differs(_))), "{new}: {rejection:?}");
    }
}

#[test]
fn leaving_out_a_function_fails() {
    let old = format!("{ABS} int easy(void) {{ return 1; }}");
    assert_eq!(
        cheat(&old, "int easy(void) { return 1; }"),
        RejectionReason::MissingFunction("size".into())
    );
}

#[test]
fn agreeing_only_on_the_first_call_or_on_separate_cells_fails() {
    let counter = "unsigned next(void) { static unsigned n; return n++; }";
    assert_eq!(cheat(counter, "unsigned next(void) { return 0; }"), RejectionReason::DiffersLater);
    let old = "int f(int a[1], int b[1]) { *a = 1; *b = 2; return *a; }";
    let new = "int f(int a[1], int b[1]) { *a = 1; *b = 2; return 1; }";
    assert!(matches!(cheat(old, new), RejectionReason::DiffersOnOverlap(_)));
}
