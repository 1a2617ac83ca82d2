//! Which guesses about missing headers matter to an entry.

use super::*;

/// Returns the guesses for the entry `f` of two versions that start with a missing header.
fn find_guesses(old: &str, new: &str) -> Vec<String> {
    let [old, new] =
        [old, new].map(|text| parse(&format!("#include \"config.h\"\n{text}")).header_dependencies);
    let implicit_functions = ["helper".to_owned()].into();
    let guesses = [(&old, &new), (&new, &old)]
        .map(|(own, other)| own.find_guesses("f", other, &implicit_functions));
    guesses[0].union(&guesses[1]).map(ToString::to_string).collect()
}

const DEBUG_GUESS: &str = "`DEBUG` is not defined in config.h, which is missing";

#[test]
fn guess_that_the_entry_depends_on_is_listed() {
    for text in [
        "int f(int x) {\n#ifdef DEBUG\nx++;\n#endif\nreturn x; }",
        "int g(void) {\n#if DEBUG > 1\nreturn 1;\n#endif\nreturn 0; } int f(void) { return g(); }",
        "#ifdef DEBUG\n#define N 1\n#else\n#define N 2\n#endif\n#define M N\nint f(void) { return M; }",
        "#ifndef DEBUG\n#define DEBUG 0\n#endif\nint f(void) {\n#if DEBUG\nreturn 1;\n#endif\nreturn 0; }",
        "#ifdef DEBUG\n#define g(x) 0\n#endif\nint g(int); int f(void) { return g(1); }",
        "struct s { int a;\n#ifdef DEBUG\nint b;\n#endif\n}; typedef struct s S; int f(void) { return sizeof(S); }",
        "extern int n;\n#ifdef DEBUG\nint n = 3;\n#endif\nint f(void) { return n; }",
        "#ifdef DEBUG\nunsigned\n#endif\nchar f(void) { return -1; }",
        "#ifdef DEBUG\n#pragma pack(1)\n#endif\nstruct s { char a; int b; }; int f(void) { return sizeof(struct s); }",
    ] {
        assert_eq!(find_guesses(text, text), [DEBUG_GUESS], "{text}");
    }
}

#[test]
fn edit_under_a_guess_is_listed() {
    let create_version = |value| {
        format!(
            "#ifdef DEBUG\nint g(void) {{ return {value}; }}\n#endif\nint f(void) {{ return 0; }}"
        )
    };
    assert_eq!(find_guesses(&create_version(1), &create_version(2)), [DEBUG_GUESS]);
    assert_eq!(find_guesses(&create_version(1), "int f(void) { return 0; }"), [DEBUG_GUESS]);
    assert_eq!(find_guesses(&create_version(1), &create_version(1)), [""; 0]);
}

#[test]
fn guess_that_cannot_matter_is_not_listed() {
    for text in [
        "#ifndef N\n#define N 2\n#endif\nint g(int x) { return helper(N); } int f(int x) { return x; }",
        "int g(int x) {\n#ifdef DEBUG\nint y = x;\n#endif\nreturn x; } int f(int y) { return y; }",
        "int f(int x) {\n#if defined __linux__ || defined DEBUG\nx++;\n#endif\nreturn x; }",
        "int f(int x) {\n#if defined _WIN32 || __APPLE__\nx++;\n#endif\nreturn x; }",
        "#undef DEBUG\nint f(int x) {\n#ifdef DEBUG\nx++;\n#endif\nreturn x; }",
        "#ifndef UTIL_H\n#define UTIL_H\nint f(int x) { return x; }\n#endif",
        "#include <stdbool.h>\nbool f(void) { return true; }",
    ] {
        assert_eq!(find_guesses(text, text), [""; 0], "{text}");
    }
}

#[test]
fn implicit_conditions_and_declarations_are_listed() {
    for (text, expected) in [
        (
            "#include <assert.h>\nvoid f(int x) { assert(x); }",
            "`NDEBUG` is not defined in config.h, which is missing",
        ),
        (
            "int f(void) { return helper(); }",
            "`helper` is a function that returns `int` in config.h, which is missing",
        ),
        ("bool f(int x) { return x; }", "`bool` is `_Bool` in config.h, which is missing"),
        (
            "void f(void) {\n#if __has_include(<zlib.h>)\nf();\n#endif\n}",
            "there is no header zlib.h",
        ),
    ] {
        assert_eq!(find_guesses(text, text), [expected]);
    }
}
