//! An error invalidates only its own item.

use super::*;

#[test]
fn a_bad_body_keeps_its_head_and_mentions() {
    let parsed = parse(
        "typedef int T; int f(int a) { int T; total = g(a) + ; total++; } T h(void) { return 1; }",
    );
    assert_eq!(parsed.diagnostics, []);
    let [_, Item::Function(bad), Item::Function(good)] = &parsed.unit.items[..] else {
        panic!("{parsed:?}")
    };
    let Body::Invalid(body) = &bad.body else { panic!() };
    assert_eq!(bad.declarator.name.as_ref().unwrap().text, "f");
    assert_eq!(texts(&body.mentions), ["T", "total", "g", "a"]);
    assert!(matches!(good.body, Body::Block(_)));
}

#[test]
fn a_bad_item_says_what_it_appears_to_declare() {
    for (text, declares, tags, is_function) in [
        ("static u32 a = seed, *b[N], (*c)(u8 x);", "a b c", "", false),
        ("API u32 f(u8 x) { int y; }", "f", "", true),
        ("u32 (*f(u8 x))(u8) { }", "f", "", true),
        ("int count ALIGNED;", "count ALIGNED", "", false),
        ("typedef struct s { u32 a; enum e { A = B, C } b; } S, *P;", "A C S P", "s e", false),
        ("point origin = (point){ x, y };", "origin", "", false),
        ("int a = 1 int f(void) { }", "a f", "", true),
        ("int f(void); { }", "f", "", true),
    ] {
        let parsed = parse(&format!("{text} int next;"));
        let [Item::Invalid(item), Item::Declaration(_)] = &parsed.unit.items[..] else {
            panic!("{text}: {parsed:?}")
        };
        let found =
            (texts(&item.declares).join(" "), texts(&item.tags).join(" "), item.is_function);
        assert_eq!(found, (declares.to_owned(), tags.to_owned(), is_function), "{text}");
    }
}

#[test]
fn a_bad_typedef_still_names_a_type() {
    assert_eq!(errors("typedef u32 word; word f(word *p) { word a; }").len(), 1);
}

#[test]
fn an_old_style_definition_is_one_item() {
    let text = "int f(a, b) int a; struct s *b; { return a; } int next;";
    assert!(matches!(parse(text).unit.items[..], [Item::Function(_), Item::Declaration(_)]));
}

#[test]
fn unbalanced_text_invalidates_the_file() {
    for (marked, message) in [
        ("int a; int f() «{» return 1;", "this `{` is never closed"),
        ("int f() {\n  if (a) «{»\n    b();\n  return 1;\n}", "this `{` is never closed"),
        ("int f() { } «}»", "this `}` has no `{` before it"),
        ("int f() { puts(«\"hi); }»", "this string has no closing `\"` on its line"),
        ("int a; «/*» int b;", "this comment is never closed"),
    ] {
        assert_error(marked, message);
        assert_eq!(parse(&marked.replace(['«', '»'], "")).unit.items, []);
    }
}
