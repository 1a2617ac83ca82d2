//! A witness as people and tools read it.

use lockstep_ir::{Datum, ExternalResult, Inputs};
use lockstep_report::Witness;
use lockstep_results::{AnalysisResults, Property};
use serde_json::json;

use crate::{array, budget, fields, inputs, int, pair, pointer, reported};

fn witness(both: &str, inputs: &Inputs) -> Witness {
    let pair = pair(both);
    let mut results = AnalysisResults::new(&pair);
    results.try_input(inputs, &budget());
    reported(&results)
}

#[test]
fn a_summary_mentions_only_what_sets_the_two_apart() {
    let cases = [
        ("return «1¦0»;", "returns 1", "returns 0"),
        ("a[1] = 5; a[3] = «7¦8»; return 0;", "leaves a[3] = 7", "leaves a[3] = 8"),
        (
            "«a[3] = 7; return 0¦return 1»;",
            "returns 0 and leaves a[3] = 7",
            "returns 1 and leaves a[3] = 0",
        ),
        ("strcpy(s, «\"on\"¦\"off\"»); return 0;", "leaves s = \"on\"", "leaves s = \"off\""),
        ("r = «4¦5»; return 0;", "leaves r = 4", "leaves r = 5"),
        ("«puts(\"ok\");¦» return 0;", "prints \"ok\\n\"", "prints nothing"),
        ("return «1 / *a¦0»;", "faults: division by zero (line 4)", "returns 0"),
        ("«while (!*a) {}¦» exit(2);", "never finishes (loop at line 4)", "exits with 2"),
        ("return «f(a, s, r)¦0»;", "never finishes (recursion at line 4)", "returns 0"),
        ("«unlock(3);¦» return 0;", "calls unlock(3)", "does not call unlock"),
        (
            "unlock(3); «unlock(3);¦» return 0;",
            "calls unlock(3) again",
            "does not call unlock again",
        ),
    ];
    for (body, old, new) in cases {
        let headers = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>";
        let both =
            format!("{headers}\nvoid unlock(int); int f(int a[], char s[8], int &r) {{ {body} }}");
        let witness = witness(&both, &inputs(&[]));
        assert_eq!((&*witness.old.summary, &*witness.new.summary), (old, new));
    }
}

#[test]
fn of_a_struct_result_only_the_fields_that_differ_are_named() {
    let both = "struct s { int a, b[2]; }; struct s f(void) { return (struct s){1, {2, «3¦4»}}; }";
    assert_eq!(witness(both, &inputs(&[])).new.summary, "returns a struct with b[1] = 4");
}

#[test]
fn inputs_are_listed_for_tools_and_for_people() {
    let both = "struct box { int w; float h; struct box *next; };
        int f(int n, int a[], int *p, struct box b, char *s, char *t, long &r, double d) { return «0¦1»; }";
    let next = pointer(fields(&[("w", int(2))]));
    let values = [
        Datum::Zero,
        array(&[7, 0, 0, -1]),
        Datum::Zero,
        fields(&[("h", Datum::Float(0.1f32.into())), ("next", next)]),
        array(&[104, 10]),
        array(&[0, 120]),
        array(&[4]),
        Datum::Float(-0.0),
    ];
    let witness = witness(both, &inputs(&values));
    assert_eq!(
        witness.assignments.join(", "),
        "n = 0, a[0] = 7, a[3] = -1, p = NULL, b.h = 0.1, b.next->w = 2, s = \"h\\n\", t[1] = 'x', \
         r = 4, d = -0.0"
    );
    let expected = json!({
        "n": "0", "a": {"0": "7", "3": "-1"}, "p": null, "b": {"h": "0.1", "next": {"0": {"w": "2"}}},
        "s": {"0": "104", "1": "10"}, "t": {"1": "120"}, "r": {"0": "4"}, "d": "-0.0",
    });
    assert_eq!(serde_json::to_value(&witness.inputs).unwrap(), expected);
}

#[test]
fn an_alias_names_its_target() {
    let pair = pair("int f(int *a, int *b) { a[1] = 1; *b = 2; return «a[1]¦1»; }");
    let mut results = AnalysisResults::new(&pair);
    results.try_input(
        &inputs(&[array(&[]), Datum::Alias { target: "a".into(), offset: 1 }]),
        &budget(),
    );
    let witness = results.side_question(Property::Aliasing).witness.unwrap();
    assert_eq!(witness.assignments, ["*a = 0", "b = a + 1"]);
    let expected = json!({"a": {}, "b": {"alias": "a", "offset": "1"}});
    assert_eq!(serde_json::to_value(&witness.inputs).unwrap(), expected);
}

#[test]
fn external_results_are_listed_in_call_order() {
    let result = |(name, value): (&str, i64)| ExternalResult::new(name, int(value));
    let externals = [("b", 2), ("unused", 3), ("a", 1)].map(result).into();
    let both = "int a(void), b(void); int f(void) { int x = a(); return x «+¦-» b(); }";
    let witness = witness(both, &Inputs { externals, ..Inputs::default() });
    let expected = json!([
        {"name": "a", "value": "1", "summary": "returns 1"},
        {"name": "b", "value": "2", "summary": "returns 2"},
    ]);
    assert_eq!(serde_json::to_value(&witness.externals).unwrap(), expected);
}
