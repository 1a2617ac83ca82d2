//! Compares the preprocessor with the installed gcc.
//!
//! The tables are those of gcc 12.2 and glibc 2.36, so with other versions the tests that depend on
//! them compare only the macros of ISO C.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use super::*;

const ISO_MACROS: [&str; 8] =
    ["INT_MAX", "LONG_MAX", "EOF", "ERANGE", "SIGINT", "EXIT_FAILURE", "true", "BUFSIZ"];

fn preprocess_with_gcc(flag: &str, source: &str) -> String {
    let mut command = Command::new("gcc");
    command
        .args(["-std=gnu17", "-w", "-E", flag, "-xc", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().expect("gcc is installed");
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "gcc rejects {source:.300}");
    String::from_utf8(output.stdout).unwrap()
}

fn has_reference_toolchain() -> bool {
    let source = "#include <features.h>\n__GNUC__ __GNUC_MINOR__ __GLIBC_MINOR__ __x86_64__";
    preprocess_with_gcc("-P", source).trim() == "12 2 36 1"
}

/// Asserts that the string literals in `source` are those that gcc expands it to.
#[track_caller]
fn assert_strings_match_gcc(prefix: &str, source: &str) {
    let prefix = format!(
        "{prefix}\n#define QUOTE(...) #__VA_ARGS__\n#define SHOW(...) QUOTE(__VA_ARGS__)\n"
    );
    let text = format!("{prefix}char *results[] = {{\n{source}\n}};");
    let expanded = preprocess_with_gcc("-P", &text);
    let expected = &expanded[expanded.find("char *results[]").unwrap()..];
    let [actual, expected] = [&text, expected].map(|text| {
        let Some(Item::Declaration(mut declaration)) = items(text).pop() else { panic!() };
        let Some(Initializer::List(list)) = declaration.declarators.remove(0).initializer else {
            panic!()
        };
        let get_string = |item: InitializerItem| match item.value {
            Initializer::Expr(Expr { kind: ExprKind::String(bytes), .. }) => {
                String::from_utf8(bytes).unwrap()
            }
            other => panic!("not a string: {other:?}"),
        };
        list.items.into_iter().map(get_string).collect::<BTreeSet<_>>()
    });
    let differences: Vec<_> = actual.symmetric_difference(&expected).collect();
    assert!(differences.is_empty(), "after {prefix:.200}: {differences:#?}");
}

/// Asserts that after `prefix` the same `names` are defined as in gcc.
#[track_caller]
fn assert_definedness_matches_gcc(prefix: &str, names: &[String]) {
    let tests = names.iter().map(|name| format!("#ifdef {name}\n\"{name}\",\n#endif\n"));
    assert_strings_match_gcc(prefix, &tests.collect::<String>());
}

fn list_headers() -> impl Iterator<Item = &'static str> {
    include_str!("../../src/headers/macros.txt").lines().next().unwrap().split(' ')
}

fn format_includes<'h>(headers: impl IntoIterator<Item = &'h str>) -> String {
    headers.into_iter().map(|header| format!("#include <{header}>\n")).collect()
}

fn list_macro_names() -> Vec<String> {
    if !has_reference_toolchain() {
        return ISO_MACROS.map(str::to_owned).into();
    }
    let definitions = preprocess_with_gcc(
        "-dM",
        &format!("#define _GNU_SOURCE\n{}", format_includes(list_headers())),
    );
    let names = definitions.lines().map(|line| line.split([' ', '(']).nth(1).unwrap().to_owned());
    names.filter(|name| !name.starts_with("__need_")).collect()
}

#[test]
fn headers_define_the_same_names() {
    let (names, headers) = (list_macro_names(), list_headers().collect::<Vec<_>>());
    assert_definedness_matches_gcc("", &names);
    let dialects = [
        "",
        "#define _GNU_SOURCE",
        "#define _POSIX_C_SOURCE 200809L",
        "#define _XOPEN_SOURCE 700",
        "",
    ];
    for (group, dialect) in headers.chunks(3).zip(dialects.iter().cycle()) {
        assert_definedness_matches_gcc(
            &format!("{dialect}\n{}", format_includes(group.iter().copied())),
            &names,
        );
    }
    assert_definedness_matches_gcc(
        "#include <stdio.h>\n#define _GNU_SOURCE\n#include <fcntl.h>",
        &names,
    );
}

#[test]
fn macros_expand_to_the_same_tokens() {
    let includes = format_includes(list_headers());
    let mut names = list_macro_names();
    let name_count = names.len();
    let file =
        format!("{includes}#define QUOTE(...) #__VA_ARGS__\n#define SHOW(...) QUOTE(__VA_ARGS__)");
    let queries: Vec<_> = names.iter().map(|name| format!("SHOW({name})")).collect();
    let queries: Vec<_> = queries.iter().map(String::as_str).collect();
    let mut results = parse_with_expressions(&file, &queries, Default::default()).1.into_iter();
    names.retain(|_| results.next().unwrap().is_ok());
    assert!(
        names.len() * 10 > name_count * 8,
        "only {} of {name_count} macros are exact",
        names.len()
    );
    let mut source: String =
        names.iter().map(|name| format!("\"{name}=\" SHOW({name}),\n")).collect();
    source +=
        "SHOW(S_ISDIR(m) WEXITSTATUS(s) INT64_C(1) MIN(a, b) offsetof(t, m) __GNUC_PREREQ(4, 1))";
    assert_strings_match_gcc(&includes, &source);
}

#[test]
fn include_redefines_macros_as_in_gcc() {
    for prefix in [
        "#define M_PI 3\n#define EOF 0\n#define INT_MAX 9\n#include <math.h>\n#include <limits.h>",
        "#include <math.h>\n#undef M_PI\n#define M_PI 3\n#include <math.h>\n#include <stdio.h>",
        "#undef EOF\n#define NULL 0\n#define SSIZE_MAX 5\n#include <stdio.h>\n#include <limits.h>",
        "#include <stdio.h>\n#undef NULL\n#undef EOF\n#include <stdlib.h>",
        "#include <limits.h>\n#undef INT_MAX\n#define INT_MAX 7",
        "#include <stdio.h>\n#pragma push_macro(\"EOF\")\n#undef EOF\n#pragma pop_macro(\"EOF\")",
        "#define EOF 1\n_Pragma(\"push_macro(\\\"EOF\\\")\")\n#undef EOF\n#pragma pop_macro(\"EOF\")",
        "#pragma push_macro(\"EOF\")\n#include <stdio.h>\n#pragma pop_macro(\"EOF\")",
    ] {
        assert_strings_match_gcc(
            prefix,
            "SHOW(M_PI EOF INT_MAX INT_MIN NULL SSIZE_MAX PRId64 UINT64_C(1))",
        );
    }
}

#[test]
fn computed_macros_have_the_same_values() {
    let operators = [
        "__has_include",
        "__has_builtin",
        "__has_attribute",
        "__has_feature",
        "_Pragma",
        "__DATE__",
    ];
    assert_definedness_matches_gcc("", &operators.map(str::to_owned));
    assert_strings_match_gcc(
        "#define HEADER <sys/stat.h>\n#define LINE_OF(x) __LINE__ x\n%:define UNUSED unused",
        r#"SHOW(a __has_builtin(__builtin_popcountll) __has_builtin(__builtin_bitreverse8)),
SHOW(b __has_attribute(__pure__) __has_attribute(UNUSED) __has_attribute(overloadable)),
SHOW(c __has_attribute(fallthrough) __has_c_attribute(pure) __has_c_attribute(gnu::pure)),
#if __has_include(HEADER) && __has_include("limits.h") && !__has_include(<no/such.h>)
"d",
#endif
#line 40 "parser.y" /* The directive ends
with this comment. */
SHOW(e __FILE__ __LINE__ __INCLUDE_LEVEL__),
SHOW(f LINE_OF(
  __LINE__
)),"#,
    );
}
