//! Errors and warnings. In each source, the reported span lies between « and ».

use lockstep_report::{Diagnostic, Severity, Source};

use crate::{attempt, entry_f, pair};

const PLAIN: &str = "void f(void) {}";

fn unmarked(marked: &str) -> String {
    marked.replace(['«', '»'], "")
}

#[track_caller]
fn assert_blames(marked: &str, message: &str, severity: Severity, found: &[Diagnostic]) {
    let [diagnostic] = found else { panic!("{marked}: {found:?}") };
    let mut text = unmarked(marked);
    text.insert(diagnostic.end_column as usize - 1, '»');
    text.insert(diagnostic.column as usize - 1, '«');
    assert_eq!(text, marked, "{}", diagnostic.message);
    assert!(diagnostic.message.contains(message), "{marked}: {}", diagnostic.message);
    assert_eq!((diagnostic.file, diagnostic.severity), (Source::New, severity));
}

/// An error in a function stops the check only if that function is reached.
#[track_caller]
fn assert_error(marked: &str, message: &str) {
    let source = unmarked(marked);
    let Err(errors) = attempt(PLAIN, &source, &entry_f()) else { panic!("accepted: {marked}") };
    assert_blames(marked, message, Severity::Error, &errors);
    pair(PLAIN, &format!("{} {PLAIN}", source.replace(" f(", " unreached(")));
}

#[test]
fn unsupported_errors_name_the_construct() {
    for (marked, message) in [
        (
            "struct s { unsigned long b : 57; } *p; void f(void) { long n = «p->b»; }",
            "bit-field of 57 bits",
        ),
        (
            "union u { int i; char c; } x = {.i = 1, .c = «2»}; void f(void) { x.i++; }",
            "two members",
        ),
        ("void f(void) { _Generic(«1L», long long: 1, long: 2); }", "`_Generic` on `long`"),
        ("void f(void) { int n = 0, a[] = {[0 ... 1] = «n++»}; }", "a side effect"),
        ("void f(void) { «long double» x[2]; }", "`long double`"),
        ("double f(void) { return «0.1L»; }", "`long double` constant"),
        ("void f(void) { long double x = 1; printf(\"%Lf\", «x»); }", "passing a `long double`"),
        ("void f(void) { «setjmp»(0); }", "`setjmp`"),
        ("void f(void) { «strtold»(\"1\", 0); }", "`strtold`"),
        ("void f(void) { «sqrtl»(1); }", "`sqrtl`"),
        ("void f(void) { «__builtin_frame_address»(0); }", "`__builtin_frame_address`"),
        ("void f(void) { «asm(\"nop\");» }", "inline assembly"),
        ("enum __attribute__((«packed»)) e { A } x; void f(void) { x = A; }", "`packed`"),
        ("void f(void) { void *log = «stdout»; }", "anything but printing"),
        ("void f(void) { int n; «printf(\"%%%ln\", &n)»; }", "`%n`"),
        ("struct s { int i; } g(int, ...); void f(void) { «g(1)»; }", "struct by value"),
    ] {
        assert_error(marked, message);
    }
}

#[test]
fn invalid_code_gets_diagnostics() {
    for (marked, message) in [
        ("void f(void) { int x = «y»; }", "`y` is not declared"),
        ("void f(void) { «y» = 1; } int y;", "`y` is used before it is declared"),
        ("void f(void) { int x; int «x»; }", "`x` is already declared"),
        ("int g(int a); void f(void) { «g(1, 2)»; }", "`g` takes 1 argument, but is given 2"),
        ("void f(void) { «printf()»; }", "at least 1 argument"),
        ("void f(void) { int *p = «1»; }", "expected `int *`, but this is `int`"),
        ("void f(void) { «1.5 % 2»; }", "`%` cannot be applied to `double` and `int`"),
        ("void f(void) { const int n = 1; «n»++; }", "`n` cannot be changed: it is `const`"),
        ("void f(void) { int a[2], b[2]; «a» = b; }", "it is an array"),
        ("void g(void); void f(void) { int x = «g()»; }", "no value"),
        ("struct s { int i; } *p; void f(void) { p.«i»; }", "use `->`"),
        ("struct s *p; void f(void) { p->«i»; }", "`struct s` is not defined"),
        ("void f(void) { int a[1] = {1, «2»}; }", "no room"),
        ("void f(void) { struct {} a[] = {«1»}; }", "no room"),
        ("void f(void) { int x; static int *p = «&x»; }", "must be a constant"),
        ("int g = «INT_MAX + 1»; void f(void) { g++; }", "no overflow"),
        ("void f(void) { char a[«-1»]; }", "cannot have -1 elements"),
        ("void f(void) { int «a»[1L << 62]; }", "address space"),
        ("void f(void) { «break;» }", "outside any loop"),
        ("void f(void) { goto «end»; }", "no label `end`"),
        ("void f(void) { int n = 1; goto «end»; int a[n]; end:; }", "variable-length"),
        ("void f(void) { switch (1) { case 1: case «2 - 1»:; } }", "same value"),
        ("void g(int &x); void f(void) { g(«1»); }", "needs a variable"),
        ("int g(int); long «g»(int); void f(void) { g(1); }", "another type"),
        ("int g = 1 +«»; void f(void) { g = 2; }", "expected"),
    ] {
        assert_error(marked, message);
    }
}

#[test]
fn some_errors_invalidate_the_file() {
    for (marked, message) in [
        ("__attribute__((«constructor»)) void g(void) {} void f(void) {}", "`constructor`"),
        ("«_Static_assert(sizeof(int) == 2, \"small\");» void f(void) {}", "small"),
    ] {
        let errors = attempt(PLAIN, &unmarked(marked), &entry_f()).unwrap_err();
        assert_blames(marked, message, Severity::Error, &errors);
    }
}

#[test]
fn global_unsupported_in_one_version_is_not_treated_as_removed() {
    let marked = "«_Atomic int» g; void f(void) {}";
    let errors = attempt("int g; void f(void) { g = 1; }", &unmarked(marked), &entry_f());
    assert_blames(marked, "`_Atomic`", Severity::Error, &errors.unwrap_err());
}

const HELPERS: &str = "int g, a[9], *p; int next(void) { return g++; } int peek(void) { return g; } \
    int say(void) { return puts(\"\"); } int bump(int *q) { return ++*q; }";

fn warnings(body: &str) -> (String, Vec<Diagnostic>) {
    let marked = format!("{HELPERS} void f(void) {{ int i = 0, j = 0, k = 0; {body} }}");
    let warnings = attempt(PLAIN, &unmarked(&marked), &entry_f()).unwrap().warnings;
    (marked, warnings)
}

#[test]
fn an_open_order_that_matters_gets_a_warning() {
    for (body, message) in [
        ("j = «i++ + i»;", "change `i`"),
        ("«a[i] = i++»;", "change `i`"),
        ("«i = i++»;", "change `i`"),
        ("j = «next() - peek()»;", "change `g`"),
        ("«printf(\"%d %d\", g, next())»;", "change `g`"),
        ("j = «say() * say()»;", "output"),
        ("j = «bump(&k) + k»;", "change `k`"),
        ("int b[] = «{next(), next()}»;", "change `g`"),
        ("«mystery»(1); mystery(2);", "`mystery` is not declared"),
        ("long *q = «p»;", "expected `long *`"),
    ] {
        let (marked, found) = warnings(body);
        assert_blames(&marked, message, Severity::Warning, &found);
    }
}

#[test]
fn an_order_that_is_fixed_or_harmless_gets_none() {
    for body in [
        "a[i++] = a[j++];",
        "i = (i++, i);",
        "j = i++ && i;",
        "g = next(); g += next();",
        "j = peek() + peek() + say();",
        "j = a[0]++ + a[1];",
        "j = sizeof(i++ + i) + i;",
        "j = rand() % 6; j = getchar();",
    ] {
        assert_eq!(warnings(body).1, [], "{body}");
    }
}
