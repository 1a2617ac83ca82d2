//! The user's own headers, and macros from outside the file.

use lockstep_syntax::{Environment, Include, Parsed, check_define, parse_with_expressions};

use crate::{items, shape, slice};

fn parse_among(headers: &[(&str, &str)], defines: &[&str], text: &str) -> Parsed {
    let find = |include: Include<'_>| {
        let found = headers.iter().find(|(name, _)| *name == include.name);
        Ok(found.map(|&(name, text)| (name.to_owned(), text.to_owned())))
    };
    let defines: Vec<_> = defines.iter().map(|&define| define.to_owned()).collect();
    parse_with_expressions(
        text,
        &[],
        Environment { defines: &defines, find_header: Some(&find), budget: None },
    )
    .0
}

#[track_caller]
fn assert_reads_as(parsed: &Parsed, expected: &str) {
    assert_eq!(parsed.diagnostics, []);
    assert_eq!(shape(&parsed.unit.items), shape(items(expected)));
}

#[test]
fn headers_nest_and_guards_hold() {
    let headers = [
        ("a.h", "#ifndef A\n#define A 1\n#include \"b.h\"\nT a = __LINE__;\n#endif"),
        ("b.h", "#pragma once\n#include <a.h>\ntypedef long T;"),
    ];
    let text = "#include \"a.h\"\n#include \"b.h\"\n#include \"a.h\"\nT x = A + __LINE__;";
    let parsed = parse_among(&headers, &[], text);
    assert_reads_as(&parsed, "typedef long T; T a = 4; T x = 1 + 4;");
    assert_eq!(slice(text, parsed.unit.includes[0]), "#include \"a.h\"");
}

#[test]
fn only_quotes_can_replace_a_built_in_header() {
    let headers = [("limits.h", "int mine;")];
    assert_reads_as(&parse_among(&headers, &[], "#include <limits.h>"), "");
    assert_reads_as(&parse_among(&headers, &[], "#include \"limits.h\""), "int mine;");
}

#[test]
fn an_error_in_a_header_is_shown_at_its_directive() {
    for (header, message) in [
        ("\n#error no", "in a.h, line 2: #error no"),
        ("#if 1", "in a.h, line 1: a conditional has no `#endif`"),
        ("#endif", "in a.h, line 1: this `#endif` has no `#if`"),
        ("#include \"a.h\"", "in a.h, line 1: headers are nested more than 200 deep"),
    ] {
        let text = "#if 1\n#include \"a.h\"\n#endif";
        let error = parse_among(&[("a.h", header)], &[], text).diagnostics.remove(0);
        assert_eq!((slice(text, error.span), &*error.message), ("#include \"a.h\"", message));
    }
}

#[test]
fn macros_are_defined_as_by_a_compiler() {
    let defines = ["ON", "N=2", "N=3", "EMPTY=", "TWICE(x)=(x)+(x)", "TEST=1==2"];
    let parsed = parse_among(&[], &defines, "#if ON\nint a = EMPTY TWICE(N), b = TEST;\n#endif");
    assert_reads_as(&parsed, "int a = (3)+(3), b = 1==2;");
    for bad in ["", "=1", "1X", "A B", "A=1\nint x;", "F(=1", "A=/*"] {
        assert!(check_define(bad).is_err(), "{bad:?}");
    }
}
