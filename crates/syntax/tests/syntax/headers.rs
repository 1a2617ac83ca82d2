//! The names of the standard headers.

use super::*;

#[test]
fn names_work_with_or_without_their_header() {
    for includes in
        ["", "#include <stdint.h>\n#include <stdbool.h>\n#include <limits.h>\n#include <stdio.h>\n"]
    {
        for (text, expected) in [
            ("size_t n; uint8_t b; ssize_t s;", "unsigned long n; unsigned char b; long s;"),
            ("bool b = true;", "_Bool b = 1;"),
            ("FILE *f = NULL;", "struct _IO_FILE *f = (void *)0;"),
            ("long a = INT_MIN, b = EOF, c = ERANGE;", "long a = -0x7fffffff - 1, b = -1, c = 34;"),
            ("long a = SIZE_MAX, b = UINT64_C(1);", "long a = 18446744073709551615ul, b = 1ul;"),
            (
                "double a = FLT_MAX, b = M_PI;",
                "double a = 0x1.fffffep127f, b = 3.14159265358979323846;",
            ),
            (
                "double a = NAN, b = HUGE_VAL;",
                "double a = __builtin_nanf(\"\"), b = __builtin_inf();",
            ),
            ("char *s = \"%\" PRId64 \"%\" PRIx32;", "char *s = \"%ld%x\";"),
            (
                "static_assert(offsetof(struct s, a));",
                "_Static_assert(__builtin_offsetof(struct s, a));",
            ),
        ] {
            assert_same_tree(&format!("{includes}{text}"), expected);
        }
    }
}

#[test]
fn declarations_shadow_standard_names() {
    let is_identifier =
        |file, name| expression_after(file, name).kind == ExprKind::Identifier(name.to_owned());
    assert!(is_identifier("typedef enum { false, true } bool;", "true"));
    assert!(is_identifier("const int INT_MAX = 9;", "INT_MAX"));
    assert!(is_identifier("int size_t;", "size_t"));
    assert!(!is_identifier("void f(int EOF) {}", "EOF"));
    assert!(matches!(
        expression_after("int offsetof(int a);", "offsetof(1)").kind,
        ExprKind::Call { .. }
    ));
    assert_same_tree("#define NULL 0\nint *p = NULL;", "int *p = 0;");
    let Some(Item::Declaration(flag)) = items("typedef int bool; bool flag;").pop() else {
        panic!()
    };
    assert!(matches!(flag.specifiers.base, BaseType::Typedef(_)));
}

#[test]
fn ifdef_sees_only_what_was_included() {
    let test = "#ifndef INT_MAX\nint missing;\n#endif";
    assert_eq!(items(test).len(), 1);
    assert_eq!(items(&format!("#include <math.h>\n{test}")).len(), 1);
    assert_eq!(items(&format!("#include <limits.h>\n{test}")).len(), 0);
    assert_eq!(items(&format!("#include <limits.h>\n#undef INT_MAX\n{test}")).len(), 1);
    assert_eq!(items("#if INT_MAX || defined UINT64_C || true\nint included;\n#endif").len(), 0);
}

#[test]
fn keyword_macros_require_their_header() {
    assert_same_tree("#include <iso646.h>\nint a = not b and c;", "int a = !b && c;");
    assert_eq!(items("int *and, *xor, *complex, *noreturn;").len(), 1);
}

#[test]
fn ndebug_drops_assertions_as_of_the_include() {
    let is_enabled =
        |file| matches!(expression_after(file, "assert(x)").kind, ExprKind::Call { .. });
    assert!(is_enabled("#include <assert.h>"));
    assert!(is_enabled("#include <assert.h>\n#define NDEBUG"));
    assert!(is_enabled("#define NDEBUG\nvoid assert(int);"));
    assert!(!is_enabled("#define NDEBUG\n#include <assert.h>"));
    assert!(!is_enabled("#define NDEBUG"));
}

#[test]
fn unmodelled_expansion_is_an_error_where_it_matters() {
    assert_eq!(items("#include <sys/select.h>\n#ifdef FD_SET\nint a;\n#endif").len(), 1);
    assert_error(
        "#include <signal.h>\nvoid *f(void) { return «SIG_IGN»; }",
        "the standard macro `SIG_IGN` is not supported",
    );
    assert_error(
        "#include <tgmath.h>\nfloat f(float x) { return «sqrt»(x); }",
        "the standard macro `sqrt` is not supported",
    );
    assert_error(
        "#include <errno.h>\n#if «errno»\n#endif",
        "the value of this standard macro in a condition is not known",
    );
    assert!(stringify_after("#include <errno.h>", "errno").is_err());
}

#[test]
fn uncertain_definition_is_an_error() {
    let unknown_dialect = "#define _XOPEN_SOURCE\n#include <math.h>\n";
    assert_eq!(items(&format!("{unknown_dialect}#ifdef NAN\nint a;\n#endif")).len(), 1);
    assert_error(
        &format!("{unknown_dialect}#ifdef «M_PIl»\n#endif"),
        "it is not known whether gcc defines `M_PIl` here",
    );
    assert_error(
        "#include <stdio.h>\n#undef SEEK_SET\n#include <fcntl.h>\nint a = «SEEK_SET»;",
        "it is not known how gcc defines `SEEK_SET` here",
    );
}
