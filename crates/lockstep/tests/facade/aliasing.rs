//! When the `aliasing` side question is proved, and when it must not be.

use lockstep::{Engine, Options, Status, Verdict};

/// The status that one engine gives to an equivalent pair, in which `$` is the part that changes.
fn status(engine: Engine, code: &str, old: &str, new: &str) -> Status {
    let mut options = Options::default();
    (options.engine, options.steps) = (engine, Some(5_000_000));
    let report = lockstep::check(&code.replace('$', old), &code.replace('$', new), &options);
    assert_eq!(report.verdict, Verdict::Equivalent, "{engine:?}: {}", report.headline);
    report.aliasing.status
}

#[test]
fn summaries_try_each_overlap() {
    let (old, new) = ("int t = *a; *a = *b; *b = t;", "int t = *b; *b = *a; *a = t;");
    assert_eq!(status(Engine::Summaries, "void f(int *a, int *b) { $ }", old, new), Status::Same);
}

#[test]
fn the_same_accesses_in_step_agree_on_any_overlap() {
    let code = "void f(int *to, const int *from, int n) { $ }";
    let old = "for (int i = 0; i < n; i++) to[i] = from[i];";
    assert_eq!(
        status(Engine::Correlate, code, old, "for (; n > 0; n--) *to++ = *from++;"),
        Status::Same
    );
}

#[test]
fn no_prover_misses_an_overlap_that_matters() {
    let set = "static void set(int *p) { *p = 1; } int limit = 5; int f(int *p) { set(p); $ }";
    let nested = "struct s { int *p; }; int f(struct s *s, int *q) { *q = 1; $ }";
    for (code, old, new) in [
        ("void f(int *a, int *b) { $ }", "a[0] = 1; b[3] = 2;", "b[3] = 2; a[0] = 1;"),
        ("int g; int f(int *p) { g = 1; *p = 2; $ }", "return g;", "return 1;"),
        ("int f(int *a, int *b) { if (!a || !b) return 0; $ }", "return a == b;", "return 0;"),
        ("int g; int f(int *p) { g = p[0]; $ }", "return p[1] & 0;", "return 0;"),
        (set, "return limit;", "return 5;"),
        (nested, "*s->p = 2; return *q;", "*s->p = 2; return 1;"),
    ] {
        for engine in [Engine::Summaries, Engine::Correlate] {
            assert_ne!(status(engine, code, old, new), Status::Same, "{engine:?}: {code}");
        }
    }
}
