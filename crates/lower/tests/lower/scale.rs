//! Long and deep programs lower on a small stack, and keep within the IR's depth.

use crate::{attempt, entry_f};

/// Whether `body` is accepted. It may not overflow a stack of 1 MB either way.
fn is_accepted(file: &str, body: &str) -> bool {
    let source = format!(
        "{file} struct n {{ struct n *p; int v; }}; int g(int x) {{ return x; }} \
         int f(int x, int *a, struct n *p, double d) {{ {body} }}"
    );
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    thread.spawn(move || attempt(&source, &source, &entry_f()).is_ok()).unwrap().join().unwrap()
}

fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn chains_are_unlimited() {
    for body in [
        format!("return x{};", " + x".repeat(10_000)),
        format!("return x{};", " - g(x)\n".repeat(10_000)),
        format!("return x{};", " && x\n".repeat(10_000)),
        format!(
            "int r; {} r = 0; return r;",
            numbered(2000, |n| format!("if (x == {n}) r = {n}; else\n"))
        ),
        format!("switch (x) {{ {} }}", numbered(2000, |n| format!("case {n}: x++;\n"))),
    ] {
        assert!(is_accepted("", &body), "{}", &body[..40]);
    }
}

#[test]
fn nesting_is_accepted_up_to_the_limit() {
    for (open, middle, close) in [
        ("x + (", "x", ")"),
        ("(int)(d * ", "x", ")"),
        ("- ", "x", ""),
        ("a[", "x", "]"),
        ("g(", "x", ")"),
        ("abs(", "x", ")"),
        ("x ? 1 : ", "x", ""),
        ("a[x] <<= ", "x", ""),
        ("x || (", "x", ")"),
        ("(int[]){", "x", "}[0]"),
        ("({ ", "x", "; })"),
        ("sizeof(char[", "x", "])"),
        ("", "p", "->p"),
        ("while (x) { int b[1]; ", "x", "; }"),
        ("switch (x) { case 1: ", "x", "; }"),
    ] {
        let nested = |depth| format!("{}{middle}{};", open.repeat(depth), close.repeat(depth));
        let accepted = [60, 84, 126, 250, 300].map(|depth| is_accepted("", &nested(depth)));
        assert!(accepted[0] && !accepted[4], "{open}{close}: {accepted:?}");
    }
}

#[test]
fn types_cannot_nest_without_limit() {
    let chain = |declare: fn(usize, usize) -> String| {
        "typedef int t0;".to_owned() + &numbered(5000, |n| declare(n, n + 1))
    };
    let pointers = chain(|a, b| format!("typedef t{a} *t{b};\n"));
    let structs = chain(|a, b| format!("typedef struct {{ t{a} inner; }} t{b};\n"));
    let callbacks = chain(|a, b| format!("typedef void (*t{b})(t{a}, t{a});\n"));
    let linked = chain(|a, b| format!("typedef struct {{ t{a} *next; }} t{b};\n"));
    assert!(!is_accepted(&pointers, "t64 deep;"));
    assert!(!is_accepted(&structs, "t5000 deep;"));
    assert!(is_accepted(&callbacks, "t5000 callback = 0;"));
    assert!(is_accepted(&(linked + "t5000 list;"), "list.next = 0;"));
}
