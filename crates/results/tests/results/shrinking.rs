//! Witnesses become small, simple and close to the program's own initial state.

use lockstep_ir::Datum;
use lockstep_report::WitnessKind;
use lockstep_results::{AnalysisResults, FloatEdgeCase};

use crate::{array, budget, fields, inputs, int, pair, pointer, reported};

fn shrunk(both: &str, values: &[Datum]) -> String {
    let pair = pair(both);
    let mut results = AnalysisResults::new(&pair);
    results.try_input(&inputs(values), &budget());
    results.simplify(&budget());
    reported(&results).assignments.join(", ")
}

#[test]
fn integers_go_to_the_edge_of_the_difference() {
    let both = "int f(int x, int y) { return «x < -1000¦0»; }";
    assert_eq!(shrunk(both, &[int(-1_873_421), int(77)]), "x = -1001, y = 0");
    let equal = "int f(int x, int y) { return «x == y && x¦0»; }";
    assert_eq!(shrunk(equal, &[int(987_654), int(987_654)]), "x = 1, y = 1");
}

#[test]
fn arrays_lose_their_cells_and_get_small_indices() {
    let both = "int f(int a[], int n) { while (n--) if (a[n] «>¦>=» 9) return 1; return 0; }";
    assert_eq!(shrunk(both, &[array(&[4, -8, 3, 1, 9, 2]), int(6)]), "a[0] = 9, n = 1");
    let indexed = "int f(int a[], unsigned i) { return «a[i]¦0»; }";
    assert_eq!(
        shrunk(indexed, &[Datum::Elements([(700, int(-5))].into()), int(700)]),
        "a[0] = 1, i = 0"
    );
}

#[test]
fn strings_become_short_and_readable() {
    let both = "int f(char *s) { return s[0] && «s[1]¦0»; }";
    assert_eq!(shrunk(both, &[array(&[-3, 1, 90, 17])]), "s = \"aa\"");
}

#[test]
fn lists_lose_their_nodes() {
    let both = "struct n { int v; struct n *next; };
        int f(struct n *p) { for (; p; p = p->next) if (p->v == 7) return «1¦2»; return 0; }";
    let list = [5, 7, 3, 2]
        .into_iter()
        .fold(Datum::Zero, |next, value| pointer(fields(&[("v", int(value)), ("next", next)])));
    assert_eq!(shrunk(both, &[list]), "p->v = 7");
}

#[test]
fn floats_become_round_and_pointers_non_null() {
    let both = "int f(double x, float y, int *p) { return «x > 41.3 && y != 0¦0»; }";
    let values = [Datum::Float(73_219.337_1), Datum::Float(f64::NAN), Datum::Zero];
    assert_eq!(shrunk(both, &values), "x = 50.0, y = 1.0, *p = 0");
}

#[test]
fn globals_go_back_to_their_initial_value_if_they_can() {
    let pair =
        pair("int a = 500, b = 600; int f(void) { int r = «b < 0¦0»; a = b = 1; return r; }");
    let mut results = AnalysisResults::new(&pair);
    results.try_input(&inputs(&[int(-4), int(-4)]), &budget());
    assert_eq!(results.moved_globals(), ["a", "b"]);
    results.simplify(&budget());
    assert_eq!(
        (results.moved_globals(), reported(&results).assignments),
        (vec!["b"], vec!["b = -1".into()])
    );
}

#[test]
fn an_edge_case_is_named_until_a_simple_witness_is_found() {
    let pair = pair(
        "double f(double x) { return «x > 900 ? 1 : x / 10¦x >= 0 || x < 0 ? x * 0.1 + 0 : 7»; }",
    );
    let mut results = AnalysisResults::new(&pair);
    let subtleties = [f64::NAN, -0.0, 3.0, 1000.0, 3.0].map(|x| {
        results.try_input(&inputs(&[Datum::Float(x)]), &budget());
        results.float_edge_case()
    });
    assert_eq!(
        subtleties,
        [
            Some(FloatEdgeCase::Nan),
            Some(FloatEdgeCase::SignedZero),
            Some(FloatEdgeCase::Rounding),
            None,
            None
        ]
    );
}

#[test]
fn an_output_is_preferred_to_a_fault_that_is_as_simple() {
    let pair = pair("int f(int x, int y) { return «0¦x ? 1 / y : y»; }");
    let mut results = AnalysisResults::new(&pair);
    for (x, y) in [(1, 0), (0, 1), (1, 0)] {
        results.try_input(&inputs(&[int(x), int(y)]), &budget());
    }
    assert_eq!(reported(&results).kind, WitnessKind::Output);
}
