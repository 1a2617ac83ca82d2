//! The memory model, by the solver's answer on fully unfolded runs.

use std::rc::Rc;

use lockstep_budget::Budget;
use lockstep_ir::Sides;
use lockstep_lower::{Request, prepare};
use lockstep_solver::SolverResult;

use crate::{AfterOverflow, Depths, ProcedureId, Start, Symbolic, Unfolder};

#[derive(Debug, PartialEq)]
enum Comparison {
    Same,
    MayDiffer,
    Unsupported,
}

struct FixedDepth;

impl Depths for FixedDepth {
    fn depth(&self, _: &Symbolic<'_>, _: ProcedureId) -> u32 {
        10
    }

    fn concrete_factor(&self) -> u32 {
        1
    }
}

/// Compares the function `f` with each of two bodies, given the `prefix` up to its brace.
fn compare(prefix: &str, old: &str, new: &str) -> Comparison {
    let [old, new] = [old, new]
        .map(|body| format!("#include <stdlib.h>\n#include <string.h>\n{prefix} {{ {body} }}"));
    let request = Request { entry: Some("f"), ..Request::default() };
    let pair = prepare(Sides { old: &old, new: &new }, &request).unwrap().pairs.remove(0);
    let (mut symbolic, budget) =
        (Symbolic::new(&pair, AfterOverflow::Unspecified), Budget::new(5_000_000));
    let start = Start::new(&mut symbolic, Rc::new(pair.clone())).unwrap();
    let agreement =
        start.run(&mut Unfolder::new(&mut symbolic, &FixedDepth, &budget)).unwrap().agreement;
    let terms = &mut symbolic.theory.terms;
    let (scope, is_supported) =
        (agreement.counts(terms), agreement.neither(terms, |events| events.unsupported));
    let goals = [
        (terms.not(is_supported), Comparison::Unsupported),
        (terms.not(agreement.same), Comparison::MayDiffer),
    ];
    for (goal, comparison) in goals {
        match symbolic.theory.solve(&mut vec![scope, goal], &budget) {
            SolverResult::Sat(_) => return comparison,
            SolverResult::Unsat => {}
            SolverResult::Unknown(_) => panic!("the solver gave up"),
        }
    }
    Comparison::Same
}

#[test]
fn heap_object_has_bounds_and_lifetime() {
    let check = |body| {
        compare("int f(int x)", "return x;", &format!("int *p = malloc(8); p[1] = x; {body}"))
    };
    assert_eq!(check("x = p[1]; free(p); return x;"), Comparison::Same);
    assert_eq!(check("p = realloc(p, 12); p[2] = 0; return p[1];"), Comparison::Same);
    for faulty in [
        "free(p); return p[1];",
        "p[2] = 0; return x;",
        "return p[0] * 0 + x;",
        "free(p + 1); return x;",
        "free(p); free(p); return x;",
        "int *q = realloc(p, 4); return q[1];",
    ] {
        assert_eq!(check(faulty), Comparison::MayDiffer, "{faulty}");
    }
}

#[test]
fn slots_are_not_reused() {
    let allocate =
        |count| format!("for (int i = 0; i < {count}; i++) {{ char *p = malloc(1); free(p); }}");
    assert_eq!(compare("void f(void)", "", &allocate(6)), Comparison::Same);
    assert_eq!(compare("void f(void)", "", &allocate(7)), Comparison::Unsupported);
}

#[test]
fn only_reachable_heap_objects_are_compared() {
    let (prefix, old) =
        ("int *kept; int *f(int x)", "int *p = malloc(4); *p = x; kept = 0; return p;");
    let with_scratch = "int *t = malloc(4), *p = malloc(4); *t = x; *p = *t; kept = 0; return p;";
    assert_eq!(compare(prefix, old, with_scratch), Comparison::Same);
    assert_eq!(compare(prefix, old, &old.replace("= x", "= x | 1")), Comparison::MayDiffer);
    assert_eq!(compare(prefix, old, &old.replace("(4)", "(8)")), Comparison::MayDiffer);
    let stored = "kept = malloc(4); *kept = x; return 0;";
    assert_eq!(compare(prefix, stored, &stored.replace("= x", "= x + 0")), Comparison::Same);
    assert_eq!(compare(prefix, stored, &stored.replace("= x", "= x | 1")), Comparison::MayDiffer);
}

#[test]
fn freeing_input_memory_is_observed() {
    let prefix = "struct node { int key; struct node *next; };
        static int get_key(struct node *n) { return n->key; }
        int f(struct node list[])";
    let check = |old, new| {
        let [old, new] =
            [old, new].map(|body| format!("struct node *n = list->next; if (!n) return 0; {body}"));
        compare(prefix, &old, &new)
    };
    let old = "int key = n->key; free(n); return key;";
    assert_eq!(check(old, "int key = get_key(n); free(n); return key;"), Comparison::Same);
    assert_eq!(check(old, "return n->key;"), Comparison::MayDiffer);
    assert_eq!(check(old, "free(n); return get_key(n);"), Comparison::MayDiffer);
}

#[test]
fn stored_pointer_leads_to_local_argument_or_global() {
    let (prefix, setup) =
        ("int g; int f(int a[1], _Bool c)", "int x = 0, *table[3] = { &x, a, &g };");
    let check = |old, new| compare(prefix, &format!("{setup} {old}"), &format!("{setup} {new}"));
    assert_eq!(
        check("*table[c] = 5; return x;", "if (c) *a = 5; return c ? 0 : 5;"),
        Comparison::Same
    );
    assert_eq!(check("*table[1 + c] = 5; return x;", "*a = 5; return x;"), Comparison::MayDiffer);
}

#[test]
fn stored_local_must_not_outlive_its_call() {
    let prefix = "static int *last; static void keep(int v) { int x = v; last = &x; } int f(int v)";
    assert_eq!(
        compare(prefix, "keep(v); keep(v); return *last;", "return v;"),
        Comparison::Unsupported
    );
}

#[test]
fn external_pointer_may_lead_to_shared_global() {
    let prefix = "int g; int *find(void); int f(void)";
    let (before, after) =
        ("int *p = find(), t = g; *p = 1; return t;", "int *p = find(); *p = 1; return g;");
    assert_eq!(compare(prefix, before, after), Comparison::MayDiffer);
    assert_eq!(
        compare(prefix, "return *find() & 1;", "return *find() % 2 != 0;"),
        Comparison::Same
    );
}

#[test]
fn bytes_of_mixed_cells_are_little_endian() {
    let prefix = "struct s { unsigned short a; unsigned char b, c; }; unsigned f(struct s v)";
    let copy = "unsigned r; memcpy(&r, &v, 4); return r;";
    assert_eq!(
        compare(prefix, copy, "return v.a + (v.b << 16) + ((unsigned)v.c << 24);"),
        Comparison::Same
    );
    assert_eq!(
        compare(prefix, copy, "return v.a + (v.c << 16) + ((unsigned)v.b << 24);"),
        Comparison::MayDiffer
    );
    assert_eq!(
        compare(prefix, "((char *)&v)[1] = 0; return v.a;", "return v.a % 256;"),
        Comparison::Same
    );
}

#[test]
fn fill_of_any_size_is_one_write() {
    let prefix = "int f(unsigned n, unsigned k)";
    let old = "if (k >= n) return 0; int *p = calloc(n, sizeof *p); return p[k];";
    assert_eq!(compare(prefix, old, "return 0;"), Comparison::Same);
}
