//! Claims that are false under gcc, each for a reason that a prover could overlook. No engine may
//! make one. Where `Unknown` is expected, no engine can yet decide the pair within the test's steps.

use lockstep::Verdict::{self, Different, Equivalent, Unknown};
use lockstep::{Engine, Report, Status};
use lockstep_examples::Example;

/// Asserts that no engine makes `false_claim`, and that the default one gives exactly `expected`.
#[track_caller]
fn assert_answer(expected: Verdict, false_claim: fn(&Report) -> bool, block: &str) {
    let Example { old, new, mut options, .. } = crate::example(block);
    for engine in crate::ENGINES.into_iter().chain([Engine::Auto]) {
        options.engine = engine;
        options.steps = Some(if engine == Engine::Auto { 2_000_000 } else { 400_000 });
        let report = lockstep::check(&old, &new, &options);
        assert_ne!(report.verdict, Verdict::Error, "{}", report.headline);
        assert!(!false_claim(&report), "{engine:?} says: {}", report.headline);
        assert!(!report.notes.iter().any(|note| note.starts_with("Internal error")), "{engine:?}");
        if engine == Engine::Auto {
            assert_eq!(report.verdict, expected, "{block}\n{}", report.headline);
        }
    }
}

fn is_equivalent(report: &Report) -> bool {
    report.verdict == Equivalent
}

fn is_different(report: &Report) -> bool {
    report.verdict == Different
}

#[test]
fn overlap_is_not_confined_to_one_array_or_to_whole_elements() {
    for block in [
        "void copy(int to[4], int from[4]) {
-           for (int i = 0; i < 4; i++) to[i] = from[i];
+           for (int i = 3; i >= 0; i--) to[i] = from[i];
        }",
        "struct point { int x, y; }; struct mark { int kind; struct point at; };
        int f(struct mark *m, struct point *p) {
-           int y = p->y; m->at.y = 1; return y;
+           m->at.y = 1; return p->y;
        }",
        "int g; int f(int *end) { g = 1; end[-1] = 2;
-           return g; }
+           return 1; }",
    ] {
        assert_answer(Equivalent, |report| report.aliasing.status == Status::Same, block);
    }
}

#[test]
fn a_list_that_links_back_is_not_a_tree() {
    assert_answer(
        Different,
        is_equivalent,
        "struct node { struct node *next, *prev; };
        void leave(struct node *p) { if (!p->next) return; assert(p->next->prev == p);
-           p->next->prev = p->prev; }
+           p->next->prev = 0; }",
    );
    assert_answer(
        Equivalent,
        // They differ only on a circular list, which `testing` may find.
        |report| {
            report.witness.as_ref().is_some_and(|witness| witness.assignments != ["p->next = p"])
        },
        "struct node { struct node *next; };
        int f(struct node *p) { if (!p || !p->next) return 0;
-           if (p->next->next == p->next) for (;;);
-           for (unsigned i = 0; i < 1000000; i++);
            return 1; }",
    );
}

#[test]
fn conditions_see_the_platform() {
    for condition in [
        "BYTE_ORDER != BIG_ENDIAN",
        "__WORDSIZE == 64",
        "__INT_WIDTH__ == 32",
        "defined linux",
        "defined __USE_MISC",
        "!defined __ATOMIC_H__",
    ] {
        let choice = format!("#if {condition}\n-return 1;\n+return 2;\n#endif");
        assert_answer(
            Different,
            is_equivalent,
            &format!("#include <stdlib.h>\nint f(void) {{\n{choice}\nreturn 0; }}"),
        );
    }
}

#[test]
fn all_of_a_returned_object_counts() {
    for (expected, block) in [
        (
            Unknown,
            "char *f(_Bool k) { char *b = malloc(3); b[0] = 0; b[1] = k;
-           b[2] = 1; return b; }
+           b[2] = 2; return b; }",
        ),
        (
            Unknown,
            "-const char *f(void) { return \"red\\0green\"; }
+       const char *f(void) { return \"red\\0black\"; }",
        ),
        (
            Different,
            "-struct point { int x, y; };
+       struct point { int y, x; };
        struct point *f(int a, int b) { struct point *p = malloc(sizeof *p);
-           p->x = a; p->y = b; return p; }
+           p->y = a; p->x = b; return p; }",
        ),
        (
            Unknown,
            "-const char *f(_Bool k) { return \"+5\" + 1; }\n+const char *f(_Bool k) { return \"-5\" + 1; }",
        ),
        (
            Unknown,
            "-const char *sign = \"+5\" + 1;\n+const char *sign = \"-5\" + 1;\nint f(_Bool k) { return *sign; }",
        ),
        (
            Unknown,
            "-struct r { int ok; }; struct r f(_Bool b) { return (struct r){ b }; }
+       struct r { int success; }; struct r f(_Bool b) { return (struct r){ !b }; }",
        ),
        (
            Different,
            "const int *f(_Bool k) { const int *p, *q;
            { static const int t[1] = { 1 }; p = t; } { static const int t[1] = { 2 }; q = t; }
-           return p; }
+           return q; }",
        ),
    ] {
        assert_answer(expected, is_equivalent, block);
    }
}

#[test]
fn calls_keep_all_their_effects_and_conditions() {
    for (expected, block) in [
        // A pure function sees what an external one has changed.
        (
            Different,
            "int get(void) __attribute__((pure)); void set(int);
-       int f(void) { int before = get(); set(1); return before; }
+       int f(void) { set(1); return get(); }",
        ),
        // One function of a cycle names the global, and the other writes it.
        (
            Different,
            "int seen; void down(int *p, int n); void up(int n) { if (n > 0) down(&seen, n); }
        void down(int *p, int n) { if (n == 1234567) *p = 1; else if (n < 10) up(n - 1); }
        int f(int n) { seen = 0; up(n); int r = seen; seen = 0;
-           return r; }
+           return 0; }",
        ),
        // A missing result is not a forgotten one.
        (
            Different,
            "int g(int n, unsigned k) { if (n > 0) return g(n - 1, k);
-           if (k == 1234567) return 1; }
+           for (int i = 0; i < 100; i++); }
        int f(int n, unsigned k) { return n == 77 ? 5 : g(n, k); }",
        ),
        // The callee is equivalent only while the global is initialised.
        (
            Unknown,
            "struct pair { int a, b; } now;
-       int g(void) { return now.b * 0 + now.a; }
+       int g(void) { return now.a; }
        int f(int n) { int s = 0; for (int i = 0; i < n; i++) s++;
            struct pair t; t.a = 1; if (s != 3000000) t.b = 2;
            now = t; int r = g(); now.b = 0; return r; }",
        ),
    ] {
        assert_answer(expected, is_equivalent, block);
    }
}

#[test]
fn declarations_mean_what_they_do_to_gcc() {
    for block in [
        "-extern int g;\n+int g = 0;\nint f(int x) { return x ^ g; }",
        "int f(int n) { int i = 0, a[3][n > 0 && n < 9 ? n : 1];
-           (void)sizeof a[i++];
            return i; }",
        "struct w { char c; };
-       int f(void) { struct w; struct w *p; struct w { long l[3]; }; return sizeof *p; }
+       int f(void) { return 1; }",
    ] {
        assert_answer(Different, is_equivalent, block);
    }
    assert_answer(
        Equivalent,
        is_different,
        "-int strlen(const char *); int f(void) { return strlen(\"\") - 1 < 0; }
+       int f(void) { return 1; }",
    );
}

#[test]
fn state_may_be_written_by_another_function() {
    assert_answer(
        Equivalent,
        |report| report.state.status == Status::Same,
        "-static int a; void set(int v) { a = v; } int get(void) { return a; }
+       static int b; void set(int v) { b = v ^ 1; } int get(void) { return b; }",
    );
}

#[test]
fn overflow_does_not_end_a_loop_and_a_wrapped_quotient_faults() {
    assert_answer(
        Equivalent,
        |report| report.termination.status == Status::Same,
        "int f(int n) { if (n != 123456) return 0;
-           for (int i = 0; i >= 0; i++);
+           for (int i = 0; i < 2147483647; i++);
            return 0; }",
    );
    assert_answer(
        Equivalent,
        |report| report.overflow.status == Status::Same,
        "-int f(int a, int b) { return a / b; }
+       int f(int a, int b) { return b == -1 ? -a : a / b; }",
    );
}

#[test]
fn a_region_tests_a_divisor_before_it_divides() {
    let report = crate::check(
        "-int f(int a, int b) { return a / b == 0; }\n+int f(int a, int b) { return b ? 0 : 7; }",
    );
    assert!(report.regions.different.contains("b != 0 && a / b == 0"), "{:?}", report.regions);
}

#[test]
fn an_open_order_behind_a_stored_pointer_is_an_assumption() {
    let report = crate::check(
        "struct stack { int cells[4], top; } *stack;
        static int pop(void) { return stack->cells[--stack->top]; }
-       int f(void) { return pop() - pop(); }
+       int f(void) { int top = pop(); return top - pop(); }",
    );
    assert!(report.headline.contains("evaluated in gcc's order"), "{}", report.headline);
}

#[test]
fn an_array_that_promises_a_minimum_length_has_no_end() {
    for (expected, start) in [
        (Different, "int f(const char s[static 1], int n) {"),
        (
            Unknown,
            "struct message { int length; char data[1]; };
        int f(struct message *m, int n) { if (!m) return 0;\n#define s m->data",
        ),
    ] {
        let body = "-return n == 2 ? s[n] : 0; }\n+return n == 2 ? -s[n] : 0; }";
        assert_answer(expected, is_equivalent, &format!("{start}\n{body}"));
    }
    assert_answer(
        Unknown,
        is_equivalent,
        "struct packet { long length; char data[1]; };
-       void f(struct packet *p) { memcpy(p->data, \"abc\", 4); }
+       void f(struct packet *p) { memcpy(p->data, \"abd\", 4); }",
    );
}

#[test]
fn pointers_that_no_parameter_declares_may_overlap_too() {
    for (expected, block) in [
        (Unknown, "struct context { int n, *p; };
        int f(void *data) { struct context *c = data; c->n = 1; *c->p = 2;
-           return c->n; }
+           return 1; }"),
        (Equivalent, "int k = 2;
-       static int down(int n) { return n > 0 ? down(n - 1) : k; }
+       static int down(int n) { return n > 0 ? down(n - 1) : 2; }
        int f(int *p, int n, unsigned key) { if (key * 7919 == 5) *p = 5; return n == 9 ? 0 : down(n); }"),
    ] {
        assert_answer(expected, |report| report.aliasing.status == Status::Same, block);
    }
}

#[test]
fn an_external_function_may_return_a_pointer_into_an_argument() {
    assert_answer(
        Different,
        is_equivalent,
        "int *current(void);
-       int f(int *p) { int *c = current(); *c = 0; return *p; }
+       int f(int *p) { int *c = current(), before = *p; *c = 0; return before; }",
    );
}

#[test]
fn external_functions_see_fields_and_widths() {
    for block in [
        "-struct pair { int a, b; };
+       struct pair { int b, a; };
        void send(const struct pair *);
        void f(int x, int y) { struct pair p = { x, y }; send(&p); }",
        "-void f(int x) { printf(\"%ld\", x); }\n+void f(int x) { printf(\"%d\", x); }",
        "-void f(int x) { const char *m = \"%ld\"; printf(m, x); }
+       void f(int x) { const char *m = \"%d\"; printf(m, x); }",
        "-void f(int x, int v) { printf(v ? \"%ld\" : \"%d\", x); }
+       void f(int x, int v) { printf(v ? \"%d\" : \"%d\", x); }",
        "void put(const char *, ...);
-       void f(int x) { put(\"%ld\", x); }
+       void f(int x) { put(\"%ld\", (long)x); }",
    ] {
        assert_answer(Different, is_equivalent, block);
    }
}

#[test]
fn a_table_that_gains_a_setter_is_state() {
    assert_answer(
        Equivalent,
        |report| report.state.status == Status::Same,
        "//! entry: fee
-       static const int rate[2] = { 2, 3 };
+       static int rate[2] = { 2, 3 }; void set_rate(int r) { rate[0] = r; }
        int fee(_Bool late) { return rate[late]; }",
    );
}

#[test]
fn no_witness_needs_a_library_that_cannot_be() {
    for (expected, block) in [
        (
            Unknown,
            "-double f(double x) { return pow(0.5, x); }\n+double f(double x) { return pow(2, -x); }",
        ),
        (
            Unknown,
            "-double f(double x) { return pow(2, x); }\n+double f(double x) { return exp2(x); }",
        ),
        (
            Equivalent,
            "-int f(void) { int x;\n+int f(void) { int x = 0;
            return scanf(\"%d\", &x) == 1 ? x : -1; }",
        ),
        (
            Equivalent,
            "-int f(void) { char line[8];\n+int f(void) { char line[8] = \"\";
            return fgets(line, 8, stdin) ? strlen(line) : 0; }",
        ),
        (
            Unknown,
            "-int f(void) { char s[16];\n+int f(void) { char s[16] = \"\";
            return scanf(\"%15s\", s) == 1 ? puts(s) : 0; }",
        ),
        (
            Equivalent,
            "-int f(void) { int n = 0; scanf(\"%d\", &n); return n; }
+       int f(void) { int n = 0; if (scanf(\"%d\", &n) != 1) n = 0; return n; }",
        ),
        (
            Equivalent,
            "-int f(void) { int v; return fread(&v, sizeof v, 1, stdin) != 1; }
+       int f(void) { int v; return fread(&v, sizeof v, 1, stdin) < 1; }",
        ),
        (
            Equivalent,
            "-int f(int x) { int unused; (void)unused; return x; }\n+int f(int x) { return x; }",
        ),
        (
            Unknown,
            "-int main(int ac, char **av) { return ac > 1 && av[1][0]; }
+       int main(int ac, char **av) { return ac > 1 && av[1] && av[1][0]; }",
        ),
        (
            Unknown,
            "int f(void) { char s[4]; if (scanf(\"%3s\", s) != 1) return 0;
-           return s[0] == ' '; }
+           return 0; }",
        ),
    ] {
        assert_answer(expected, is_different, block);
    }
}

#[test]
fn the_count_that_main_takes_is_not_negative() {
    let block = "-int main(int argc, char **argv) { return argc >= 0; }
+       int main(int argc, char **argv) { return 1; }";
    assert_answer(Equivalent, is_different, block);
}

#[test]
fn no_witness_reads_what_its_format_or_its_line_would_not() {
    for (expected, read, old, new) in [
        (Unknown, "!fgets(s, 32, stdin)", r"s[0] == '\n'", r#"!strcmp(s, "\n")"#),
        (Equivalent, r#"scanf("%7s", s) != 1"#, "strlen(s) > 7", "0"),
        (Unknown, r#"scanf(" %c", s) != 1"#, r"s[0] == '\n'", "0"),
        (Unknown, r#"scanf("%31[^\n]", s) != 1"#, r"s[0] == '\n'", "0"),
        (Unknown, r#"scanf("%1d", &n) != 1"#, "n == 10", "0"),
    ] {
        let start = format!("int f(void) {{ char s[32]; int n; if ({read}) return 0;");
        assert_answer(
            expected,
            is_different,
            &format!("{start}\n-return {old}; }}\n+return {new}; }}"),
        );
    }
    assert_answer(
        Unknown,
        is_different,
        "int main(int argc, char **argv) { int n = 0;
-           for (int i = 0; i < argc; i++) n += argv[i][0] == '-';
+           for (int i = 0; argv[i]; i++) n += argv[i][0] == '-';
            return n; }",
    );
}

#[test]
fn padding_that_is_set_and_then_seen_counts() {
    let start = "struct s { char c; int v; }; void send(const void *, int);
        static void clear(struct s *p) { memset(p, 0, sizeof *p); }
        static void post(struct s *p) { send(p, sizeof *p); }
        int f(int x) { struct s a, b = { 1, 2 };";
    for (expected, old, new, last) in [
        (Unknown, "", "clear(&a);", "post(&a); return 0;"),
        (Unknown, "memset(&a, 1, 8);", "memset(&a, 0, 8);", "send(&a, 8); return 0;"),
        (
            Different,
            "memset(&a, 1, 8);",
            "memset(&a, 0, 8);",
            "return x == 7919 && !memcmp(&a, &b, 8);",
        ),
    ] {
        assert_answer(
            expected,
            is_equivalent,
            &format!("{start}\n-{old}\n+{new}\n a.c = 1, a.v = 2; {last} }}"),
        );
    }
    let unseen = format!("//! engine: summaries\n{start}\n+clear(&a);\n a = b; return a.v + x; }}");
    assert!(is_equivalent(&crate::check(&format!("//! entry: f\n{unseen}"))));
}

#[test]
fn an_external_function_sees_bytes_and_not_their_sign() {
    let pair = |change| {
        format!(
            "void send(const void *, int); void f(unsigned v) {{
-               char b[2] = {{ v, 1 }};
+               unsigned char b[2] = {{ v, 1 }}; {change}
                send(b, 2); }}"
        )
    };
    assert_answer(Unknown, is_different, &pair(""));
    assert!(is_different(&crate::check(&pair("b[1] = 2;"))));
}

#[test]
fn a_last_member_of_one_element_has_no_end_behind_a_cast() {
    let start = "struct p { int n; char data[1]; }; int f(void) { int b[4] = { 0, 0x04030201 };";
    let read = |at| format!("return ((struct p *)b)->data[{at}]; }}");
    assert_answer(Different, is_equivalent, &format!("{start}\n-{}\n+{}", read(2), read(3)));
    assert_answer(Equivalent, is_different, &format!("{start}\n-{}\n+return 3; }}", read(2)));
}

#[test]
fn copying_padding_is_no_fault() {
    let copy = "for (int i = 0; i < sizeof b; i++) ((char *)&b)[i] = ((char *)a)[i];";
    for object in ["a[1]", "*a = malloc(sizeof *a)"] {
        let start = format!(
            "struct s {{ char c; int v; }};
            int f(int x) {{ if (x > 9) return 0; struct s {object}, b; a->c = 1, a->v = x;"
        );
        assert_answer(
            Unknown,
            |report| is_different(report) || report.regions.different != "0",
            &format!("{start}\n-b = *a;\n+{copy}\nreturn b.v; }}"),
        );
        // A prover alone may make no run that shows it the padding.
        let both = format!("{start} {copy}\n-return b.v; }}\n+return b.c; }}");
        let Example { old, new, mut options, .. } = crate::example(&both);
        options.steps = Some(400_000);
        let report = lockstep::check(&old, &new, &options);
        assert!(
            report.reason.is_some_and(|reason| reason.contains("padding")),
            "{}",
            report.headline
        );
    }
}

#[test]
fn harmless_edits_are_proved() {
    for block in [
        "-int f(void) { return stdin != 0; }\n+int f(void) { return 1; }",
        "-int f(void) { return getchar(); }\n+int f(void) { FILE *in = stdin; return fgetc(in); }",
        "-int f(FILE *in) { return getc(in); }\n+int f(FILE *in) { return fgetc(in); }",
        "-int f(void) { int n = 0; scanf(\"%d\", &n); return n; }
+       int f(void) { int n = 0; fscanf(stdin, \"%d\", &n); return n; }",
        "-int f(int k) { if (k) { static int n; return ++n; } else { static int n; return n += 2; } }
+       int f(int k) { if (!k) { static int n; return n += 2; } else { static int n; return ++n; } }",
        "int f(void) { int m[2][3] = { { 1 }, { 4 } }, s = 0;
-           for (int (*r)[3] = m; *r != m[2]; r++) s += **r;
+           s = 5;
            return s; }",
        "struct b { int n, data[1]; };
-       long f(struct b p[]) { return (char *)(&p->data + 1) - (char *)p; }
+       long f(struct b p[]) { return 8; }",
        "void put(const char *, ...);
-       void f(unsigned char c) { put(\"\", c, 0); }
+       void f(unsigned char c) { put(\"\", (long)c, 0L); }",
        "-void f(int x, int v) { printf(v ? \"%*d\" : \"%-*d\", -4, x); }
+       void f(int x, int v) { if (v) printf(\"%*d\", -4, x); else printf(\"%-*d\", -4, x); }",
    ] {
        assert_answer(Equivalent, is_different, block);
    }
}

#[test]
fn only_the_address_of_the_row_past_the_end_may_be_taken() {
    let block = "struct s { int m[2][3], after[3]; };
        int f(struct s p[], int i) { assume(i >= 0 && i <= 2);
-           return p->m[i][0]; }
+           return i == 2 ? p->after[0] : p->m[i][0]; }";
    assert!(crate::check(block).headline.contains("old faults"));
}

#[test]
fn static_locals_of_one_name_with_no_unique_counterpart_are_state() {
    let block = "-int f(int k) { if (k) { static int n; return ++n; } else { static int n; return n += 2; } }
+       int f(int k) { if (!k) { static int n; return n = n + 2; } else { static int n; return n += 1; } }";
    assert_answer(
        Equivalent,
        |report| is_different(report) || report.state.status == Status::Differs,
        block,
    );
    let bug = block.replace("n += 1", "n = 1");
    assert_answer(Equivalent, |report| report.state.status == Status::Same, &bug);
}

#[test]
fn a_later_call_may_differ_behind_scanf() {
    let report = crate::check(
        "int f(void) { int a, b; if (scanf(\"%d%d\", &a, &b) != 2) return 0;
+           static int seen; if (seen++) return 0;
            return 1; }",
    );
    assert_eq!(report.state.status, Status::Differs, "{}", report.headline);
}

#[test]
fn a_point_compares_what_a_name_means_there() {
    fn same_at_line_4(report: &Report) -> bool {
        let points = report
            .points
            .iter()
            .filter(|point| point.old_line == 4 && point.kind != lockstep::PointKind::Exit);
        points
            .flat_map(|point| &point.variables)
            .any(|variable| variable.name == "t" && variable.status == Status::Same)
    }
    for block in [
        "int t;\nint f(int n) {\n-n++;\n+int t = 1; n++;\nreturn n + t; }",
        "-struct s { int x, y; };\n+struct s { int y, x; };
        int f(int n) {\nstruct s t = { n, 2 };\nreturn t.x; }",
        "int f(int n) {\n-int t;\n+int t = 0;\nif (n) t = 0;\nreturn n > 5 ? 0 : t; }",
    ] {
        assert_answer(Different, same_at_line_4, block);
    }
}

#[test]
fn a_callee_with_state_in_one_version_is_not_equivalent() {
    assert_answer(
        Different,
        |report| report.functions.iter().any(|function| function.verdict == Equivalent),
        "//! entry: f
-       int next(int x) { static int n = 0; return ++n + x; }
+       int next(int x) { int n = 0; return ++n + x; }
        int f(int x) { next(x); return next(x); }",
    );
}

#[test]
fn a_bug_behind_standard_input_has_a_witness_that_can_be_typed_back() {
    for (read, old, new) in [
        ("int n; if (scanf(\"%d\", &n) != 1) return 0;", "n > 7", "n >= 7"),
        ("char s[8]; if (scanf(\"%7s\", s) != 1) return 0;", "strlen(s)", "1"),
        ("char s[8]; if (!fgets(s, 8, stdin)) return 0;", "s[0] == 'y'", "0"),
    ] {
        let [old, new] =
            [old, new].map(|expression| format!("int f(void) {{ {read} return {expression}; }}"));
        let mut options = lockstep::Options::default();
        options.steps = Some(2_000_000);
        let witness = lockstep::check(&old, &new, &options).witness.expect(read);
        let replay = lockstep::run(&old, &new, &options, &witness.assignments.join(", "));
        assert_eq!(replay.judgement, lockstep::Judgement::Different, "{:?}", witness.assignments);
    }
}

#[test]
fn gcc_reads_a_wide_or_volatile_variable_after_the_call_beside_it() {
    for declaration in ["static __int128 level;", "static volatile int level;"] {
        let block = format!(
            "{declaration}
            static int raise_level(void) {{ level = 7; return 3; }}
            int f(void) {{
              level = 2;
              int is_below = level < raise_level();
-             return is_below;
+             return 0;
            }}"
        );
        assert_answer(Unknown, is_different, &block);
    }
}

#[test]
fn an_old_style_definition_from_a_macro_is_no_prototype() {
    assert_answer(
        Unknown,
        is_equivalent,
        "#define DEFINE(name) static int name(a, b) int a; double b; { return b > a; }
        DEFINE(exceeds)
        int f(int x) {
-         return exceeds(x, 1);
+         return exceeds(x, 1.0);
        }",
    );
}
