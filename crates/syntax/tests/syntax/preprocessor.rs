//! Directives and macro expansion.

use super::*;

/// Checks an expansion, spaces included, by making a string of it.
#[track_caller]
fn assert_expands(definitions: &str, text: &str, expected: &str) {
    assert_eq!(stringify_after(definitions, text).unwrap(), expected, "of {text}");
}

#[track_caller]
fn holds(condition: &str) -> bool {
    !items(&format!("#define TWO 2\n#define HAS_TWO defined(TWO)\n#if {condition}\nint x;\n#endif"))
        .is_empty()
}

#[test]
fn replacements_are_rescanned_with_what_follows() {
    assert_expands("#define A B + 1\n#define B 2", "A", "2 + 1");
    assert_expands("#define CALL inc\n#define inc(x) x+1", "CALL(3) CALL", "3+1 inc");
    assert_expands("#define apply(f, x) f(x)\n#define neg(x) -x", "apply(neg, (1, 2))", "-(1, 2)");
    assert_expands("#define p(a) a*q\n#define q(a) p(a)", "p(1)(2)", "1*2*q");
    assert_expands("#define SPACED (x) x", "SPACED", "(x) x");
    assert_same_tree("#define id(x) x\nint a = id\n(\n1\n), id;", "int a = 1, id;");
}

#[test]
fn a_macro_never_expands_inside_itself() {
    assert_expands("#define x (x + 1)", "x", "(x + 1)");
    assert_expands("#define a b\n#define b a", "a b", "a b");
    assert_expands("#define x x + 1\n#define id(v) v", "id(id(x))", "x + 1");
    assert_expands("#define id(v) v", "id(id)(1)", "id(1)");
}

#[test]
fn stringification_keeps_the_spelling() {
    assert_expands("#define S(x) #x\n#define N 1", "S(N) S(  a  +/**/b ) S()", r#""N" "a + b" """#);
    assert_expands("#define S(x) #x", r#"S("a\n" '"')"#, r#""\"a\\n\" '\"'""#);
    assert_expands("#define NOTHING\n#define F(x) [ x]", "a NOTHING+b F()", "a +b [ ]");
}

#[test]
fn pasting_joins_unexpanded_operands() {
    let definitions =
        "#define J(a, b) a ## b\n#define J3(a, b, c) a##b##c\n#define N 1\n#define N2 two";
    assert_expands(definitions, "J(N, 2) J(N, N) J(<, <=) J(1, e3)", "two NN <<= 1e3");
    assert_expands(definitions, "J(a b, c d)", "a bc d");
    assert_expands(
        definitions,
        "[J(,)] [J(x,)] [J(,N)] [J3(a,,c)] [J3(,,c)]",
        "[] [x] [1] [ac] [c]",
    );
    assert_expands("#define F(a, b) x a##b", "F(,y)", "x y");
}

#[test]
fn variadic_macros_take_the_remaining_arguments() {
    assert_expands("#define V(f, ...) f(__VA_ARGS__)", "V(g, 1, 2) V(g)", "g(1, 2) g()");
    assert_expands("#define V(rest...) {rest}", "V(1, 2)", "{1, 2}");
    assert_expands(
        "#define V(f, ...) g(f, ##__VA_ARGS__)",
        "V(1) V(1, 2) V(1,)",
        "g(1) g(1, 2) g(1,)",
    );
    assert_expands("#define V(...) g(0, ##__VA_ARGS__)", "V()", "g(0)");
    let optional = "#define NOTHING\n#define V(f, ...) g(f __VA_OPT__(,) __VA_ARGS__)";
    assert_expands(optional, "V(1) V(1, NOTHING) V(1, 2)", "g(1 ) g(1 ) g(1 , 2)");
}

#[test]
fn conditions_use_the_widest_integers() {
    for condition in [
        "1 + TWO * 3 == 7",
        "-7 / 2 == -3 && -7 % 2 == -1",
        "-1 < 0 && -1 > 0u",
        "(1 << 40) > 0xffffffff && -8 >> 1u == -4",
        "0xffffffffffffffff > 0",
        "(1 ? -1 : 0u) > 0",
        "~0 == -1 && (6 & 3 | 8 ^ 1) == 11",
        "'a' == 97 && '\\377' < 0",
        "defined TWO && !defined(THREE) && HAS_TWO",
        "unknown == 0 && int == 0",
        "1 || 1 / 0",
        "!(0 && 1 % 0) && (1 ? 1 : 1 / 0)",
    ] {
        assert!(holds(condition), "{condition}");
        assert!(!holds(&format!("!({condition})")), "{condition}");
    }
}

#[test]
fn only_the_first_true_group_is_read() {
    assert_same_tree(
        "#if 0\nint a;\n#elif 1\nint b;\n#elif 1 / 0\nint c;\n#else\nint d;\n#endif",
        "int b;",
    );
    assert_same_tree(
        "#if 0\n#if ?\nint a;\n#else\ndon't {\n#endif\n#oops\n#else\nint b;\n#endif",
        "int b;",
    );
    assert_same_tree(
        "#define A\n#undef A\n#ifdef A\nint a;\n#elifndef A\nint b;\n#endif",
        "int b;",
    );
    assert_same_tree(
        "#define id(x) x\nint a = id(\n#ifdef B\n1\n#else\n2\n#endif\n);",
        "int a = 2;",
    );
    assert_same_tree(
        "#\n#pragma once\n /* */ # define A /*\n*/ 1\n_Pragma(\"unroll\") int a = A;",
        "int a = 1;",
    );
}

#[test]
fn line_and_counter_count() {
    assert_same_tree(
        "#define L \\\n__LINE__\nint a = L;\n#line 70\nint b = L;",
        "int a = 3; int b = 70;",
    );
    assert_same_tree("int a = __COUNTER__, b = __COUNTER__;", "int a = 0, b = 1;");
}

#[test]
fn a_body_has_the_span_of_the_use_and_an_argument_its_own() {
    let text = "#define TWICE(x) 2 * x\nint f(void) { TWICE(count); }";
    let StmtKind::Expr(Expr { kind: ExprKind::Binary { first, rest }, span }) =
        &statements(text)[0].kind
    else {
        panic!()
    };
    assert_eq!(
        [*span, first.span, rest[0].1.span].map(|span| slice(text, span)),
        ["TWICE(count)", "TWICE(count)", "count"]
    );
}

#[test]
fn suspicious_directives_produce_warnings() {
    let parsed =
        parse("#include \"my.h\"\n#define A 1\n#define A  1\n#define A 2\n#warning slow\nint a;");
    assert_eq!(parsed.unit.items.len(), 1);
    assert!(parsed.diagnostics.iter().all(|found| found.severity == Severity::Warning));
    assert_eq!(
        parsed.diagnostics.iter().map(|found| &found.message).collect::<Vec<_>>(),
        [
            "`my.h` is not a built-in header, so it is skipped",
            "the macro `A` is redefined",
            "#warning slow"
        ]
    );
}

#[test]
fn bad_directives_are_errors() {
    assert_error("«#error too old»", "#error too old");
    assert_error("«#inclde» <math.h>", "`#inclde` is not a preprocessor directive");
    assert_error("«#include math.h»", "expected `<file>` or `\"file\"` after `#include`");
    assert_error("«#ifdef» A\nint a;", "this conditional has no `#endif`");
    assert_error("«#endif»", "this `#endif` has no `#if`");
    assert_error("#if 0\n#else\n«#elif» 1\n#endif", "this `#elif` follows `#else`");
    assert_error("#if 1 +«»\n#endif", "expected an expression after `+`");
    assert_error("#if 1 / «0»\n#endif", "this condition divides by zero");
    assert_error("#if «1.5»\n#endif", "a preprocessor condition can only calculate with integers");
    assert_error(
        "#if «sizeof»(int) == 4\n#endif",
        "`sizeof` is not a macro, so a condition cannot call it",
    );
    assert_error("#define «3»", "expected the name of a macro");
    assert_error("#define F(a, «a»)", "this macro has two parameters named `a`");
    assert_error("#define F(a) «#»b", "expected a parameter of the macro after `#`");
    assert_error("#define F a «##»", "`##` needs a token on each side");
    assert_error("#include «“»my.h”", "`“` is a curly quote (U+201C), where C needs `\"`");
    assert_error(
        "#if «__has_builtin»\n#endif",
        "expected an operand in parentheses after `__has_builtin`",
    );
    assert_error("#line 3 «x»", "expected a file name in double quotes");
}

#[test]
fn bad_uses_are_errors() {
    assert_error("#define F(a)\n«F(1, 2)»", "the macro `F` takes 1 argument, not 2");
    assert_error("#define F(a, b, ...)\n«F(1)»", "the macro `F` takes at least 2 arguments, not 1");
    assert_error("#define F(a)\n«F»(1", "expected `)` to end this use of `F`");
    assert_error("#define F(a) a ## +\n«F(x)»", "`##` cannot make one token of `x` and `+`");
}

#[test]
fn pragmas_that_change_meaning_are_rejected() {
    for pragma in [
        "GCC optimize(\"O2,fast-math\")",
        "GCC optimize \"Ofast\"",
        "GCC target(\"fma\")",
        "weak f",
        "pack(3)",
        "pack(pop)",
        "scalar_storage_order big-endian",
    ] {
        assert_error(
            &format!("«#pragma {pragma}»"),
            &format!("`#pragma {pragma}` is not supported"),
        );
    }
    assert_same_tree(
        "#pragma GCC optimize(\"O3,unroll-loops\")\n#pragma STDC FP_CONTRACT ON\nint a;",
        "int a;",
    );
}

#[test]
fn line_directive_sets_the_file_name() {
    assert_same_tree(
        "#line 9 \"gen/a.y\"\nchar *a = __FILE__, *b = __FILE_NAME__;\n#line 2\nchar *c = __FILE__;",
        "char *a = \"gen/a.y\", *b = \"a.y\"; char *c = \"gen/a.y\";",
    );
}
