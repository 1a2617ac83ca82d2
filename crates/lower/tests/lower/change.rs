//! `Unchanged` is taken as a proof, so every way in which equal text can differ is tried.

use lockstep_ir::Change::{self, CallsModified, Modified, Unchanged};
use lockstep_ir::Side;

use crate::pair;

/// `[[old|new]]` stands for the one text in the old version and the other in the new.
#[track_caller]
fn assert_change(template: &str, expected: Change) {
    let [old, new] = [0, 1].map(|side| {
        let parts =
            template.split("[[").enumerate().map(|(position, part)| match part.split_once("]]") {
                Some((choice, rest)) if position > 0 => {
                    format!("{}{rest}", choice.split('|').nth(side).unwrap())
                }
                _ => part.to_owned(),
            });
        parts.collect::<String>()
    });
    let pair = pair(&old, &new);
    assert_eq!(pair.match_of(Side::Old, pair.entry.old).unwrap().change, expected, "{template}");
}

#[test]
fn formatting_is_not_a_change() {
    for template in [
        "int f(int [[a|b]]) { [[|\n\n]] return [[a|(b)]] + [[2 * 3|6]]; }",
        "[[enum { N = 4 };|const int N = 4;]] int f(int x) { return x / N; }",
        "[[|typedef int number;]] [[int|number]] f(int x) { return [[x != 0|!!x]]; }",
        "[[|void other(void) { puts(\"first\"); }]] void f(void) { puts(\"hello\"); }",
        "[[|int unrelated;]] int g; int f(void) { return g++; }",
        "struct [[a|b]] { struct [[a|b]] *next; }; void *f(struct [[a|b]] *p) { return p->next; }",
        "int [[g|h]](int n) { return n ? [[g|h]](n - 1) : 1; } int f(int n) { return [[g|h]](n); }",
        "int f(char *s) { static int calls; return calls++ + strlen(s); }",
    ] {
        assert_change(template, Unchanged);
    }
}

#[test]
fn what_the_same_text_refers_to_can_change() {
    for template in [
        "void f(void) { puts(\"[[a|b]]\"); }",
        "void f(void) { [[a|b]](); }",
        "[[int|long]] e(void); void f(void) { e(); }",
        "void e([[const|]] int *); void f(int *p) { e(p); }",
        "[[|__attribute__((pure))]] int e(void); int f(void) { return e(); }",
        "[[int e(void);|int e(void) { return 1; }]] int f(void) { return e(); }",
        "int f([[int|short]] x) { return x; }",
        "[[int|long]] f(int x) { return x; }",
        "int f(int a[ [[2|3]] ]) { return a[0]; }",
        "struct s { int [[a, b|b, a]]; }; int f(struct s *p) { return *(int *)p; }",
        "struct s { [[int|unsigned]] i; }; struct t { struct s *p; }; void f(struct t *t) {}",
        "int a, b; int f(void) { return [[a|b]]; }",
        "int g = [[1|2]]; int f(void) { return g; }",
        "double g = [[0.0|-0.0]]; double f(void) { return g; }",
        "[[int g = 1;|extern int g;]] int f(void) { return g; }",
        "[[const|]] int g[1] = {1}; void f(void) { *(int *)g = 2; }",
        "char *g = \"[[a|b]]\"; char f(void) { return *g; }",
        "int a = [[1|2]], *p = &a, **q = &p; int f(void) { return **q; }",
        "int a, b, *p = &[[a|b]]; int f(void) { return *p; }",
        "int f(void) { static int [[a|b]]; return [[a|b]]++; }",
        "int f(int i) { char a[ [[2|3]] ]; char *p = a; return p[i] = 1; }",
        "int g(void) { return 1; } int h(void) { return 2; } int f(void) { return [[g|h]](); }",
    ] {
        assert_change(template, Modified);
    }
}

#[test]
fn a_modified_callee_shows_in_all_its_callers() {
    for template in [
        "int h(void) { return [[1|2]]; } int g(void) { return h(); } int f(void) { return g(); }",
        "int f(int); int g(int n) { return n ? f(n - 1) : [[1|2]]; } int f(int n) { return g(n); }",
        "[[|size_t strlen(const char *s) { return 0; }]] size_t f(char *s) { return strlen(s); }",
    ] {
        assert_change(template, CallsModified);
    }
}

#[test]
fn unreadable_function_has_no_counterpart() {
    let pair = pair("void g(void) {} void f(void) { g(); }", "void g(void) { x; } void f(void) {}");
    assert_eq!(pair.functions[0].ids.new, None);
}
