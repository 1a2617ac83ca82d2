//! The shapes of trees.

use super::*;

#[track_caller]
fn declaration(text: &str) -> Declaration {
    let Some(Item::Declaration(declaration)) = items(text).pop() else {
        panic!("no declaration in {text}")
    };
    declaration
}

/// The last declarator of `text` in words, from its name outwards.
#[track_caller]
fn reading(text: &str) -> String {
    fn read(declarator: &Declarator) -> String {
        let steps = declarator.derived.iter().rev().map(|step| match step {
            Derived::Pointer(qualifiers) => {
                if qualifiers.is_const { "const-pointer" } else { "pointer" }.to_owned()
            }
            Derived::Reference => "reference".to_owned(),
            Derived::Array { is_static, .. } => {
                if *is_static { "static-array" } else { "array" }.to_owned()
            }
            Derived::Function(Parameters { is_unspecified: true, .. }) => "function(?)".to_owned(),
            Derived::Function(Parameters { list, is_variadic, .. }) => {
                let list = list.iter().map(|parameter| read(&parameter.declarator));
                format!(
                    "function({})",
                    list.chain(is_variadic.then(|| "...".into())).collect::<Vec<_>>().join(", ")
                )
            }
        });
        let name = declarator.name.as_ref().map_or("_".to_owned(), |name| name.text.clone());
        steps.fold(name, |words, step| format!("{words} {step}"))
    }
    read(&declaration(text).declarators.last().unwrap().declarator)
}

#[test]
fn the_sample_of_every_construct_parses() {
    let text = include_str!("sample.c");
    assert_eq!(parse(text).diagnostics, []);
    assert_eq!(items(text).len(), 11);
}

#[test]
fn operators_group_by_precedence() {
    for (text, grouped) in [
        (
            "a || b && c | d ^ e & f == g < h << i + j * k",
            "a || (b && (c | (d ^ (e & (f == (g < (h << (i + (j * k)))))))))",
        ),
        ("a * b + c << d", "((a * b) + c) << d"),
        ("a = b += c ? d, e : f ? g : h, i", "(a = (b += (c ? (d, e) : (f ? g : h)))), i"),
        (
            "-*p++ + (int)a.b[1] - sizeof x * 2",
            "(-(*(p++))) + ((int)((a.b)[1])) - ((sizeof x) * 2)",
        ),
        ("a+++b", "(a++) + b"),
    ] {
        assert_eq!(
            shape(expression_after("", text)),
            shape(expression_after("", grouped)),
            "{text}"
        );
    }
}

#[test]
fn chains_are_flat_from_the_left_only() {
    let operators = |text| match expression_after("", text).kind {
        ExprKind::Binary { rest, .. } => rest.iter().map(|&(op, _)| op).collect::<Vec<_>>(),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        operators("(a - b) + c * d - e"),
        [BinaryOp::Subtract, BinaryOp::Add, BinaryOp::Subtract]
    );
    assert_eq!(operators("a - (b + c)"), [BinaryOp::Subtract]);
    assert_eq!(operators("(a + b) * c"), [BinaryOp::Multiply]);
    let ExprKind::Logical { op: LogicalOp::Or, operands } =
        expression_after("", "a && b || c || d").kind
    else {
        panic!()
    };
    assert_eq!(operands.len(), 3);
}

#[test]
fn else_belongs_to_the_nearest_if() {
    let text = "void f() { if (a) while (b) if (c) x; else if (d) y; else z; }";
    let StmtKind::If { branches, otherwise: None } = &statements(text)[0].kind else { panic!() };
    let StmtKind::While { body, .. } = &branches[0].body.kind else { panic!() };
    let StmtKind::If { branches, otherwise: Some(last) } = &body.kind else { panic!() };
    let spans = [branches[0].span, branches[1].span, last.span, body.span];
    assert_eq!(
        spans.map(|span| slice(text, span)),
        ["if (c) x;", "if (d) y;", "z;", "if (c) x; else if (d) y; else z;"]
    );
}

#[test]
fn a_labelled_body_gets_a_block() {
    assert_same_tree(
        "void f() { switch (a) case 1: b: c(); d(); }",
        "void f() { switch (a) { case 1: b: c(); } d(); }",
    );
}

#[test]
fn declarators_are_turned_inside_out() {
    assert_eq!(reading("int *a[3];"), "a array pointer");
    assert_eq!(reading("int *const *(*a)[3];"), "a pointer array pointer const-pointer");
    assert_eq!(
        reading("void (*on(int, void (*)(int)))(int n);"),
        "on function(_, _ pointer function(_)) pointer function(n)"
    );
    assert_eq!(
        reading("int f(int &x, int a[static 8], int [*], ...);"),
        "f function(x reference, a static-array, _ array, ...)"
    );
    assert_eq!(
        ["int f(void);", "int f();", "int f(...);"].map(reading),
        ["f function()", "f function(?)", "f function(...)"]
    );
    assert_eq!(
        reading("typedef int T; int f(int (T), int (x), T T);"),
        "f function(_ function(_), x, T)"
    );
}

#[test]
fn specifiers_come_in_any_order() {
    assert_same_tree(
        "long const unsigned static int long a;",
        "static const unsigned long long a;",
    );
    assert_same_tree(
        "signed a; short signed int b; double long c;",
        "int a; short b; long double c;",
    );
    let bases = ["char a;", "signed char a;", "char unsigned a;"]
        .map(|text| declaration(text).specifiers.base);
    assert_eq!(
        bases,
        [IntegerType::Char, IntegerType::SignedChar, IntegerType::UnsignedChar]
            .map(BaseType::Integer)
    );
}

#[test]
fn a_function_without_a_type_returns_int() {
    assert_same_tree("static f(int a) {} main() {}", "static int f(int a) {} int main() {}");
    assert_eq!(
        parse("main() {}").diagnostics[0].message,
        "`main` has no return type, so it returns `int`"
    );
}

#[test]
fn typedef_names_follow_scopes() {
    for (before, is_type) in [
        ("void f() {", true),
        ("void f() { int T;", false),
        ("void f() { T T;", false),
        ("void f() { int a = 1, T = sizeof T;", false),
        ("void f() { { int T; }", true),
        ("void f() { int T; { typedef char T; }", false),
        ("void f(int T) {", false),
        ("void g(int T) {} void f() {", true),
        ("void f() { void g(int T, int a[T]);", true),
        ("int (*f(int a))(int T) {", true),
        ("void f() { struct { int T; T u; } s; s.T;", true),
        ("void f() { struct T { enum { T } e; };", false),
        ("void f() { for (T T = 0; T < 1; T++) if (T) T++;", true),
        ("void f() { goto T; T:", true),
    ] {
        let last = statements(&format!("typedef int T; {before} T * x; }}")).pop().unwrap();
        assert_eq!(matches!(last.kind, StmtKind::Declaration(_)), is_type, "after {before}");
    }
}

#[test]
fn attributes_stay_with_what_they_describe() {
    let function = declaration(
        "[[gnu::pure]] _Noreturn int f(int a __attribute__((mode(QI)))) __attribute__((__const__, cold));",
    );
    assert_eq!(get_attribute_names(&function.specifiers.attributes), ["pure", "noreturn"]);
    let declarator = &function.declarators[0].declarator;
    assert_eq!(get_attribute_names(&declarator.attributes), ["const", "cold"]);
    let Derived::Function(parameters) = &declarator.derived[0] else { panic!() };
    assert_eq!(get_attribute_names(&parameters.list[0].declarator.attributes), ["mode"]);

    let pair = declaration("int a __attribute__((weak)), __attribute__((aligned(8))) b;");
    assert_eq!(
        [0, 1].map(|index| get_attribute_names(&pair.declarators[index].declarator.attributes)),
        [["weak"], ["aligned"]]
    );
}

fn get_attribute_names(attributes: &[Attribute]) -> Vec<&str> {
    attributes.iter().map(|attribute| attribute.text.as_str()).collect()
}

#[test]
fn attributes_retain_their_arguments() {
    let prototype = declaration(
        "void f(int *, int *) __attribute__((nonnull(1, (2)), cold)) [[pure, gnu::hot]];",
    );
    let attributes = &prototype.declarators[0].declarator.attributes;
    assert_eq!(get_attribute_names(attributes), ["nonnull", "cold", "hot"]);
    assert_eq!(attributes[0].arguments, ["1", "( 2 )"]);
}

#[test]
fn pragma_pack_sets_the_member_alignment_limit() {
    for (pragmas, expected) in [
        ("", None),
        ("#pragma pack(push, 1)", Some(1)),
        ("_Pragma(\"pack(2)\")", Some(2)),
        ("#pragma pack(4)\n#pragma pack()", None),
        ("#pragma pack(4)\n#pragma pack(push, 1)\n#pragma pack(pop)", Some(4)),
        ("#pragma pack(push, outer, 2)\n#pragma pack(push, 1)\n#pragma pack(pop, outer)", None),
    ] {
        let BaseType::Record(record) =
            declaration(&format!("{pragmas}\nstruct s {{ int a; }};")).specifiers.base
        else {
            panic!()
        };
        assert_eq!(record.max_member_alignment, expected, "{pragmas}");
    }
}

#[test]
fn extra_expressions_see_the_end_of_the_file() {
    let texts = ["(T)x < LIMIT", "x <", "({ int T; 1; })", "(T)1", ""];
    let (_, results) =
        parse_with_expressions("typedef int T;\n#define LIMIT 9", &texts, Default::default());
    assert_eq!(slice(texts[0], results[0].as_ref().unwrap().span), texts[0]);
    assert_eq!(
        results[1],
        Err(Diagnostic::error(Span { start: 3, end: 3 }, "expected an expression after `<`"))
    );
    assert!(matches!(results[3], Ok(Expr { kind: ExprKind::Cast { .. }, .. })));
    assert_eq!(results[4], Err(Diagnostic::error(Span::default(), "expected an expression")));
}
