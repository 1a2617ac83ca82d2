//! Each version's own path summaries.

use lockstep::{Options, PathSummary, Source, path_summaries};
use lockstep_region::{Inputs, Region};

fn summary(code: &str) -> PathSummary {
    path_summaries(code, code, &Options::default(), "f").unwrap().old.unwrap()
}

/// A line for each path, and `?` if some inputs are on none.
fn lines(summary: &PathSummary) -> Vec<String> {
    let paths = summary.paths.iter().map(|path| format!("{}: {}", path.condition, path.effect));
    paths.chain((!summary.complete).then(|| "?".into())).collect()
}

#[test]
fn each_kind_of_effect_is_reported() {
    let cases: [(&str, &[&str]); 8] = [
        ("int f(int a, int b) { return a / b; }", &["b != 0: returns a / b", "b == 0: faults"]),
        ("int g; void f(int x) { if (x > 0) g = x; }", &["x <= 0: returns", "x > 0: leaves g = x"]),
        ("int f(void) { static int c; return ++c; }", &["1: returns c + 1 and leaves c = c + 1"]),
        (
            "void f(int a[], int i) { a[i] = 0; a[0] += 1; }",
            &[
                "i < 0: faults",
                "i == 0: leaves a[0] = 1",
                "i > 0: leaves a[0] = a[0] + 1, a[i] = 0",
            ],
        ),
        (
            "struct p { int x, y; }; struct p f(int a) { struct p r; r.x = a; return r; }",
            &["1: returns a struct with .x = a, .y = some value"],
        ),
        (
            "#include <stdlib.h>\nint f(int n) { if (n < 0) exit(2); return n % 2; }",
            &["n < 0: exits with 2", "n >= 0: returns n % 2"],
        ),
        (
            "#include <stdio.h>\nvoid f(int n) { if (n > 0) printf(\"%d\", n); }",
            &["n <= 0: returns", "n > 0: returns, and may print or call an external function"],
        ),
        ("void f(int n) { while (n == 7) { } }", &["n != 7: returns", "n == 7: never finishes"]),
    ];
    for (code, expected) in cases {
        let mut lines = lines(&summary(code));
        lines.sort_by_key(|line| expected.iter().position(|expected_line| expected_line == line));
        assert_eq!(lines, expected, "{code}");
    }
}

#[test]
fn what_is_left_out_is_reported() {
    let counting = summary("int f(int n) { int s = 0; while (n-- > 0) s += 2; return s; }");
    assert_eq!(lines(&counting)[4..], ["n == 4: returns 8", "?"]);
    assert_eq!(lines(&summary("int coin(void); int f(void) { return coin() ? 1 : 2; }")), ["?"]);
    let filling = summary("void f(int a[9]) { for (int i = 0; i < 9; i++) a[i] = i; }");
    assert!(filling.paths[0].effect.ends_with("a[5] = 5, …"));
}

#[test]
fn a_function_without_a_counterpart_has_one_summary() {
    let old = "int f(int n) { return n + n; }";
    let new = "static int twice(int k) { return 2 * k; } int f(int n) { return twice(n); }";
    let of = |function| path_summaries(old, new, &Options::default(), function);
    let added = of("twice").unwrap();
    assert_eq!((added.old, lines(&added.new.unwrap())), (None, vec!["1: returns 2 * k".into()]));
    assert_eq!(lines(&of("f").unwrap().new.unwrap()), ["1: returns 2 * n"]);
    assert_eq!(of("thrice").unwrap_err()[0].file, Source::Options);
}

#[test]
fn runs_confirm_every_path() {
    let bodies = [
        "return a > b ? a - b : b % 3;",
        "int s = 0; for (int i = 0; i < a; i++) s += b; return s;",
        "return a <= 0 ? b : f(a - 1, b + a);",
        "switch (a) { case 1: b++; case 2: return 12 / b; } return (unsigned char)b;",
    ];
    for code in bodies.map(|body| format!("int f(int a, int b) {{ {body} }}")) {
        let (summary, mut covered) = (summary(&code), 0);
        for (a, b) in (-3..8).flat_map(|a| (-3..4).map(move |b| (a, b))) {
            let point: Inputs =
                serde_json::from_str(&format!(r#"{{"a":"{a}","b":"{b}"}}"#)).unwrap();
            let holds = |text: &str| Region::parse(text).unwrap().contains(&point) == Some(true);
            let input = format!("a = {a}, b = {b}");
            let run = lockstep::run(&code, &code, &Options::default(), &input).old.summary;
            let paths: Vec<_> =
                summary.paths.iter().filter(|path| holds(&path.condition)).collect();
            assert!(!(paths.is_empty() && summary.complete), "{code} on {input}");
            for path in paths {
                let is_true =
                    match [&path.effect, &run].map(|effect| effect.strip_prefix("returns ")) {
                        [Some(reported), Some(seen)] => holds(&format!("({reported}) == {seen}")),
                        _ => run.starts_with(&path.effect),
                    };
                assert!(is_true, "{code} on {input} {run}, against {path:?}");
                covered += 1;
            }
        }
        assert!(covered > 50, "{code}");
    }
}
