//! What the testing engine finds, and within how many steps.

use lockstep_budget::Budget;
use lockstep_ir::{Pair, Sides};
use lockstep_lower::Request;
use lockstep_report::{Status, Verdict};
use lockstep_results::{AnalysisResults, Engine, Progress, Property};
use lockstep_testing::Testing;

/// Two versions of `f`, each of which is `template` with its own text in place of `@`.
fn pair(template: &str, old: &str, new: &str) -> Pair {
    let [old, new] = [old, new].map(|text| template.replace('@', text));
    let request = Request { entry: Some("f"), ..Request::default() };
    lockstep_lower::prepare(Sides { old: &old, new: &new }, &request).unwrap().pairs.swap_remove(0)
}

/// Gives the engine growing time slices, as the facade does, until it is done or the steps are
/// spent.
fn search(pair: &Pair, steps: u64) -> (AnalysisResults<'_>, Progress) {
    let (mut results, mut testing, budget) =
        (AnalysisResults::new(pair), Testing::new(pair), Budget::new(steps));
    let time_slices =
        (0..20).map(|round| testing.advance(&mut results, &budget.slice(1000 << round)));
    let progress = time_slices.into_iter().find(|&progress| progress == Progress::Done);
    (results, progress.unwrap_or(Progress::More))
}

#[track_caller]
fn assert_found(steps: u64, cases: &[(&str, &str, &str)]) {
    let is_missed = |&&(template, old, new): &&(&str, &str, &str)| {
        search(&pair(template, old, new), steps).0.verdict() != Verdict::Different
    };
    let missed: Vec<_> = cases.iter().filter(is_missed).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn easy_differences_show_at_once() {
    assert_found(
        20_000,
        &[
            ("int f(int n) { return @; }", "n / 2", "n >> 1"),
            ("int f(int n) { return n @ 86400; }", "<", "<="),
            ("unsigned f(unsigned a, unsigned b) { return @; }", "(a + b) / 2", "a + (b - a) / 2"),
            ("int f(int *p) { return @; }", "p ? *p : 0", "*p"),
            ("int f(int a[], int n) { int m = 0; while (n-- > @) m |= a[n]; return m; }", "0", "1"),
            ("int f(char *s) { int n = 0; for (; *s; s++) n += *s @ 'z'; return n; }", "<", "<="),
            (
                "struct p { int x, y; }; int f(struct p a, struct p *b) { return a.x < b->@; }",
                "x",
                "y",
            ),
            ("double f(double x, double y) { return @; }", "x * y / 3", "x / 3 * y"),
            ("int g[4]; void f(int i) { if (i >= 0 && i < @) g[i] = 1; }", "3", "4"),
            ("int next(void); int f(void) { return next() @ 3; }", ">", ">="),
            ("void f(int n) { while (n @ 0) n /= 2; if (n) for (;;) {} }", "!=", ">"),
        ],
    );
}

#[test]
fn feedback_leads_to_rare_inputs() {
    let list = "struct n { int v; struct n *next; };
        int f(struct n *p) { int k = 0; for (; p; p = p->next) k += p->v == 41; return k == 3 && @; }";
    assert_found(
        1_000_000,
        &[
            ("int f(int x, int y) { return 7 * x - y == 1234567 && y > 5000 && @; }", "0", "1"),
            ("int f(long x) { return x > 0 && x * x == 15241383936 && @; }", "0", "1"),
            (
                "int f(unsigned x, unsigned y) { return (x ^ 77) == y * 3 && y > 100000 && @; }",
                "0",
                "1",
            ),
            (
                "int f(double x) { double y = x * x * x - 2 * x; return y > 777 && y < 777.001 && @; }",
                "0",
                "1",
            ),
            (
                "int f(char *s) { return s[0] == 'G' && s[1] == 'E' && s[2] == 'T' && s[3] == ' ' && @; }",
                "0",
                "1",
            ),
            ("int f(int a[], unsigned i) { return i > 300 && a[i] == 12 && @; }", "0", "1"),
            (
                "int get(int *); int f(void) { int x = 0; return get(&x) == 2 && x == 999 && @; }",
                "0",
                "1",
            ),
            (list, "0", "1"),
        ],
    );
}

#[test]
fn long_loops_neither_starve_the_search_nor_hide_a_difference() {
    let rare =
        "int f(long n, int k) { for (long i = 0; i != n; i++) {} return k * 3 == 3003 && @; }";
    let long = "long f(int n) { long s = n; for (int i = 0; i < 20000; i++) s += @; return s; }";
    assert_found(1_000_000, &[(rare, "0", "1"), (long, "1", "i != 19000")]);
}

#[test]
fn special_floats_come_after_ordinary_ones() {
    let only_nan = pair("int f(double x) { return @; }", "x < 1", "!(x >= 1)");
    assert!(search(&only_nan, 200_000).0.float_edge_case().is_some());
    let both = pair("int f(double x) { return @; }", "x < 1", "!(x >= 2)");
    let (results, _) = search(&both, 200_000);
    assert_eq!((results.verdict(), results.float_edge_case()), (Verdict::Different, None));
}

#[test]
fn each_side_question_gets_its_witness() {
    let swap = "void f(unsigned *a, unsigned *b) { if (!a || !b) return; @ }";
    let cases = [
        (Property::Overflow, "int f(int a, int b) { return @; }", "a - b + b", "a"),
        (
            Property::Aliasing,
            swap,
            "unsigned t = *a; *a = *b; *b = t;",
            "*a ^= *b; *b ^= *a; *a ^= *b;",
        ),
        (Property::Aliasing, "int g; int f(int &x) { g = 1; x = 2; return @; }", "g", "1"),
        (
            Property::State,
            "int f(int x) { @ return x; }",
            "",
            "static int n; if (++n > 3) return 0;",
        ),
    ];
    for (property, template, old, new) in cases {
        let pair = pair(template, old, new);
        let (results, _) = search(&pair, 30_000);
        assert_eq!(
            (results.status(property), results.verdict()),
            (Status::Differs, Verdict::Unknown),
            "{new}"
        );
        assert!(results.has_finishing_input());
    }
}

#[test]
fn few_inputs_are_all_tried() {
    let same = pair(
        "int f(unsigned char c) { int n = 0; @ return n; }",
        "for (; c; c >>= 1) n += c & 1;",
        "for (; c; c &= c - 1) n++;",
    );
    let (results, progress) = search(&same, 100_000);
    assert_eq!((results.verdict(), progress), (Verdict::Equivalent, Progress::Done));
    assert_eq!(Property::ALL.map(|property| results.status(property)), [Status::Same; 4]);
    assert_found(
        20_000_000,
        &[("int f(unsigned short x) { return x * 40503u % 65536 == 9 && @; }", "0", "1")],
    );
}

#[test]
fn no_proof_comes_from_runs_that_leave_doubt() {
    for template in [
        "int port(void); int f(_Bool b) { return port() * 40503u % 1000003 == 9 && @; }",
        "int f(_Bool b) { for (long i = 0; b && i < 1L << 50; i++) {} return b && @; }",
        "int f(_Bool b) { int x, y; return b && &x < &y && @; }",
    ] {
        assert!(!search(&pair(template, "0", "1"), 50_000).0.is_proved(), "{template}");
    }
}

#[test]
fn it_is_done_when_no_property_is_open() {
    assert_eq!(search(&pair("int f(int x) { return x @ 3; }", "<", ">"), 5000).1, Progress::Done);
}

#[test]
fn one_pair_gives_one_result() {
    let pair = pair("int f(int a[], int x) { return a[1] > 50 && x < a[0] && @; }", "0", "1");
    let witness = || search(&pair, 100_000).0.witness().unwrap().inputs().clone();
    assert_eq!(witness(), witness());
}
