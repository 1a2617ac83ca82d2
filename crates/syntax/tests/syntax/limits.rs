//! Large and damaged input ends in a tree or an error, on a small stack.

use lockstep_syntax::MAX_FILE_BYTES;

use super::*;

fn on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(512 << 10).spawn(test).unwrap().join().unwrap();
}

#[test]
fn long_chains_are_not_nesting() {
    on_small_stack(|| {
        for (link, end) in [
            ("x + ", "1;"),
            ("x * 2 - ", "1;"),
            ("x && ", "1;"),
            ("x++, ", "1;"),
            ("if (x) { x++; } else ", ";"),
            ("if (x) return 1; else ", ";"),
        ] {
            assert_eq!(
                statements(&format!("int f(int x) {{ {}{end} }}", link.repeat(10_000))).len(),
                1
            );
        }
        assert_eq!(
            statements(&format!("int f(int x) {{ {}; }}", "case 1: ".repeat(10_000))).len(),
            10_001
        );
    });
}

#[test]
fn nesting_is_accepted_up_to_the_limit_and_rejected_beyond() {
    on_small_stack(|| {
        for (before, open, middle, close, after) in [
            ("", "{", "", "}", ""),
            ("", "if (x) {", "", "}", ""),
            ("", "if (x) ; else {", "", "}", ""),
            ("", "while (x) ", ";", "", ""),
            ("", "do ", ";", " while (x);", ""),
            ("", "for (;;) a: ", ";", "", ""),
            ("", "!", "x", "", ";"),
            ("", "(int)", "x", "", ";"),
            ("", "x = ", "x", "", ";"),
            ("", "x ? 1 : ", "x", "", ";"),
            ("", "x + (", "x", ")", ";"),
            ("", "f(", "x", ")", ";"),
            ("", "", "x", "[0]", ";"),
            ("int a = ", "{", "1", "}", ";"),
            ("int ", "*", "a", "", ";"),
            ("", "int a(", "", ")", ";"),
            ("", "struct { ", "int a;", " } a;", ""),
            ("", "typeof(", "int", ")", " a;"),
        ] {
            let nested = |depth| {
                format!(
                    "void f(int x) {{ {before}{}{middle}{}{after} }}",
                    open.repeat(depth),
                    close.repeat(depth)
                )
            };
            assert_eq!(errors(&nested(MAX_NESTING as usize - 1)), [], "{open}{close}");
            for depth in [MAX_NESTING as usize + 1, 10_000] {
                assert_eq!(
                    errors(&nested(depth))[0].message,
                    "this is nested more than 256 levels deep",
                    "{open}{close}"
                );
            }
        }
    });
}

#[test]
fn the_preprocessor_limits_nesting_too() {
    on_small_stack(|| {
        let calls = |depth| {
            format!("#define F(x) x\nint a = {}1{};", "F(".repeat(depth), ")".repeat(depth))
        };
        assert_same_tree(&calls(256), "int a = 1;");
        assert_eq!(errors(&calls(257))[0].message, "macros are nested more than 256 deep here");

        let condition = |depth| format!("#if {}1\nint a;\n#endif", "!".repeat(depth));
        assert_same_tree(&condition(256), "int a;");
        assert_eq!(
            errors(&condition(10_000))[0].message,
            "this is nested more than 256 levels deep"
        );

        let aliases: String =
            (0..10_000).map(|index| format!("#define A{index} A{}\n", index + 1)).collect();
        assert_same_tree(&format!("{aliases}int A0;"), "int A10000;");
    });
}

#[test]
fn exponential_expansion_hits_the_size_limit() {
    let doublings: String =
        (1..=40).map(|level| format!("#define A{level} A{0} A{0}\n", level - 1)).collect();
    let nested = format!("{}x{}", "D(".repeat(40), ")".repeat(40));
    for text in [
        format!("#define A0 x\n{doublings}A40"),
        format!("#define A0\n{doublings}A40"),
        format!("#define D(a) a a\n{nested}"),
        format!("#define J(a) a##a\n#define D(a) J(a)\n{nested}"),
        format!("#define S(a) #a\n#define D(a) S(a)\n{nested}"),
    ] {
        assert_eq!(
            errors(&text)[0].message,
            "macros expand to more than the limit of 8 MB of text"
        );
    }
}

#[test]
fn file_size_is_limited() {
    assert_eq!(errors(&" ".repeat(MAX_FILE_BYTES)), []);
    assert_eq!(
        errors(&" ".repeat(MAX_FILE_BYTES + 1))[0].message,
        "this file is larger than the limit of 2 MB"
    );
}

#[test]
fn too_many_invalid_items_reject_the_file() {
    let [error] = &errors(&"x;".repeat(100_000))[..] else { panic!() };
    assert_eq!(error.message, "more than 20000 declarations cannot be read");
}

#[test]
fn mutated_text_gets_errors_with_valid_spans() {
    let sample: Vec<&str> =
        include_str!("sample.c").split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    let insertions = [
        "\\\n", "\r", "\"", "'", "/*", "é", "−", "\0", "#", "##", "::", "[[", "\n#if ", "{}",
        "asm", "typedef ",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    let mut pick = |length: usize| random.u32(..length as u32) as usize;
    let mut rejected_count = 0;
    for _ in 0..5000 {
        let mut pieces = sample.clone();
        for _ in 0..=pick(4) {
            let at = pick(pieces.len());
            match pick(4) {
                0 => pieces[at] = sample[pick(sample.len())],
                1 => pieces.insert(at, insertions[pick(insertions.len())]),
                2 => pieces[at] = "",
                _ => _ = pieces.drain(at..pieces.len().min(at + pick(12))),
            }
        }
        let text = pieces.concat();
        let errors = errors(&text);
        rejected_count += usize::from(!errors.is_empty());
        for error in errors {
            assert!(
                text.get(error.span.start as usize..error.span.end as usize).is_some(),
                "{error:?} in {text}"
            );
            assert!(!error.message.contains("``"), "{error:?} in {text}");
        }
    }
    assert!((2500..5000).contains(&rejected_count), "{rejected_count} were refused");
}
