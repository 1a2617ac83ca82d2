//! What syntax errors say, and where.

use super::*;

#[track_caller]
fn assert_error_in_body(marked: &str, message: &str) {
    assert_error(&format!("int f(int x) {{ {marked} }}"), message);
}

#[test]
fn what_is_missing_is_reported_where_it_belongs() {
    for (marked, message) in [
        ("x = 1«»\n return x;", "expected `;` after this statement"),
        ("g()«»\n h();", "expected `;` after this statement"),
        ("return«»", "expected `;` after this statement"),
        ("int y = 1«» return y;", "expected `;` after this declaration"),
        ("int a[] = {1}«»", "expected `;` after this declaration"),
        ("for (x = 0; x < 3«)» x++;", "expected `;` before `)`"),
        ("return x +«» ;", "expected an expression after `+`"),
        ("if (x > 1«» { }", "expected `)` after `1`"),
        ("if«» x > 1 return 1;", "expected `(` after `if`"),
        ("g(1«» 2);", "expected `,` or `)` after `1`"),
        ("a[x«»;", "expected `]` after `x`"),
        ("return x ? 1«»;", "expected `:` after `1`"),
        ("do { }«» (x);", "expected `while` after `}`"),
        ("x.«»;", "expected a name after `.`"),
        ("enum { A«» B };", "expected `,` or `}` after `A`"),
    ] {
        assert_error_in_body(marked, message);
    }
    assert_error("int f(int x«» { }", "expected `)` after `x`");
    assert_error("int f(int x,«») { }", "expected a type after `,`");
    for declaration in ["struct s { int a; }", "int a", "int a = 1", "int g(void)"] {
        assert_error(
            &format!("{declaration}«»\nint f() {{ }}"),
            "expected `;` after this declaration",
        );
    }
}

#[test]
fn common_errors_are_identified() {
    assert_error_in_body("if (x); x--; «else» x++;", "this `else` has no `if` before it");
    assert_error_in_body("if (x) «int» y;", "expected a statement, but this is a declaration");
    assert_error_in_body("int g() «{» }", "a function cannot be defined inside another");
    assert_error_in_body("return «size_t»;", "expected a value, but `size_t` is a type");
    assert_error_in_body("int «for»;", "expected a name, but `for` is a keyword");
    assert_error_in_body("«unsigned float» y;", "`unsigned float` is not a type");
    assert_error("int f(void)«;» { }", "a function's head takes no `;` before its body");
    assert_error("int f(int x, «y») { }", "expected a type, but `y` is not one");
    assert_error(
        "int f(«a») int b; { }",
        "these old-style (K&R) declarations do not match the parameters",
    );
    assert_error("int «API» f(void) { }", "unknown word `API` before a function's name");
    assert_error("«return» 1;", "expected a declaration or a function");
    assert_error("«x» = 1;", "expected a declaration, but `x` is not a type");
}

#[test]
fn an_unknown_type_is_recognised_wherever_it_stands() {
    for marked in [
        "«u32» y;",
        "«u32» *p = 0;",
        "«u32» **p, q;",
        "const «u32» y;",
        "(«u32»)x;",
        "(«u32»)(x);",
        "(«u32» *)x;",
        "for («u32» i;;);",
    ] {
        assert_error_in_body(marked, "unknown type name `u32`");
    }
    assert_error("«u32» f(void);", "unknown type name `u32`");
    assert_error("struct s { «u32» a; };", "unknown type name `u32`");
    let help = |text| errors(text).remove(0).help.unwrap();
    assert!(help("int f(u32 *p);").contains("`typedef uint32_t u32;`"));
    assert!(help("struct node { node *next; };").starts_with("write `struct node`"));
}

#[test]
fn confusable_characters_are_identified() {
    assert_error_in_body("x «−» 1;", "`−` is a Unicode minus sign (U+2212), where C needs `-`");
    assert_error_in_body("puts(«“»hi”);", "`“` is a curly quote (U+201C), where C needs `\"`");
    assert_error_in_body("x «≤» 1;", "`≤` is a less-or-equal sign (U+2264), where C needs `<=`");
    assert_error_in_body("x«×»2;", "`×` is a multiplication sign (U+00D7), where C needs `*`");
    assert_error_in_body("x++«；»", "`；` is a full-width character (U+FF1B), where C needs `;`");
    assert_error_in_body("x«²»;", "the character `²` (U+00B2) has no meaning in C");
    assert_error_in_body("«@»x;", "stray `@`");
}

#[test]
fn c_plus_plus_is_recognised() {
    assert_error("«using» namespace std;", "`using` is C++, and Lockstep reads C");
    assert_error("«class» A { };", "`class` is C++, and Lockstep reads C");
    assert_error("«template» <class T> T f(T a) { }", "`template` is C++, and Lockstep reads C");
    assert_error_in_body("std«::»cout << x;", "`::` is C++, and Lockstep reads C");
    assert_error_in_body(
        "«vector»<int> v;",
        "the template `vector<...>` is C++, and Lockstep reads C",
    );
    assert_error_in_body("int new = 1, class = new«» 2;", "expected `;` after this declaration");
}
