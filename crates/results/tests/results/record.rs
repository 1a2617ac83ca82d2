//! What counts as a verdict, and as an answer to each side question.

use lockstep_ir::{Datum, Location, Side};
use lockstep_report::{Engine, FunctionStatus, OutcomeKind, Status, Verdict, WitnessKind};
use lockstep_results::{AnalysisResults, InputClassification, Property};

use crate::{array, budget, inputs, int, pair, reported};

const MAX: i64 = i32::MAX as i64;

fn status_after(both: &str, values: &[Datum], property: Property) -> Status {
    let pair = pair(both);
    let mut results = AnalysisResults::new(&pair);
    assert_eq!(
        results.try_input(&inputs(values), &budget()),
        InputClassification::SetAside,
        "{both}"
    );
    assert_eq!((results.verdict(), results.has_finishing_input()), (Verdict::Unknown, false));
    results.status(property)
}

#[test]
fn equivalence_needs_a_proof_and_an_input_on_which_both_finish() {
    let pair = pair("int f(int x) { return «8 / x¦8 / x + 0»; }");
    let mut results = AnalysisResults::new(&pair);
    results.prove_equivalent();
    assert_eq!(results.try_input(&inputs(&[int(0)]), &budget()), InputClassification::Same);
    assert_eq!(
        results.try_input(&inputs(&[int(MAX + 1)]), &budget()),
        InputClassification::Dropped
    );
    assert_eq!(results.verdict(), Verdict::Unknown);
    results.try_input(&inputs(&[int(2)]), &budget());
    assert_eq!(results.verdict(), Verdict::Equivalent);
}

#[test]
fn a_witness_overrules_a_proof() {
    let pair = pair("int f(int x) { return «x¦0»; }");
    let mut results = AnalysisResults::new(&pair);
    results.engine = Engine::Summaries;
    results.prove_equivalent();
    assert_eq!(results.conflict(), None);
    results.engine = Engine::Testing;
    results.try_input(&inputs(&[int(1)]), &budget());
    assert_eq!(
        (results.verdict(), results.decided_by()),
        (Verdict::Different, Some(Engine::Testing))
    );
    assert!(!results.is_proved() && results.conflict().unwrap().contains("`summaries`"));
}

#[test]
fn properties_that_cannot_arise_are_decided_immediately() {
    let open = |both| {
        let pair = pair(both);
        let results = AnalysisResults::new(&pair);
        Property::ALL
            .into_iter()
            .filter(|&property| results.status(property) != Status::Same)
            .collect::<Vec<_>>()
    };
    assert_eq!(open("unsigned f(unsigned *p) { return *p + 1; }"), []);
    assert_eq!(open("int f(int x) { return «x¦x + 1»; }"), [Property::Overflow]);
    assert_eq!(open("void f(int x) { «¦while (x) {}» }"), [Property::Termination]);
    assert_eq!(open("void f(int *p, int *q) { *p = *q; }"), [Property::Aliasing]);
    assert_eq!(open("int g; void f(int *p) { *p = g; }"), [Property::Aliasing]);
    assert_eq!(
        open("void f(int x) { «¦static int last; if (last) x = 1 / x; last = x;» }"),
        [Property::State]
    );
}

#[test]
fn overflow_differs_if_one_overflows_or_the_wrapped_outcomes_differ() {
    let status = |both| status_after(both, &[int(MAX)], Property::Overflow);
    assert_eq!(status("int f(int x) { return «x¦x + 1 - 1»; }"), Status::Differs);
    assert_eq!(status("int f(int x) { return «x * 2¦x + x»; }"), Status::Unknown);
    assert_eq!(status("int f(int x) { return «x * 4 / 2¦x * 6 / 2»; }"), Status::Differs);
    // The long run might yet overflow, and the one after an overflow might yet drop the input.
    let long = "for (long i = 0; i < 1L << 50; i++) {}";
    let unfinished = format!("int f(int x) {{ «{long}¦x++;» return x; }}");
    let droppable = format!("int f(int x) {{ «¦x++; {long} __builtin_assume(0);» return x; }}");
    let wandering = format!("int f(int x) {{ «¦x++; {long}» return x; }}");
    let statuses = [&unfinished, &droppable, &wandering].map(|both| status(both));
    assert_eq!(statuses, [Status::Unknown, Status::Unknown, Status::Differs]);
}

#[test]
fn overlap_is_a_caveat_and_no_verdict() {
    let both = "int f(int *a, int *b) { *a = 1; *b = 2; return «*a¦1»; }";
    let alias = Datum::Alias { target: "a".into(), offset: 0 };
    assert_eq!(status_after(both, &[array(&[]), alias], Property::Aliasing), Status::Differs);
}

#[test]
fn state_differs_only_if_the_earlier_calls_matter() {
    let pair = pair(
        "int f(int x) { «¦static int seen; if (!seen) seen = x; x = seen;» return x == 9 ? «1¦2» : x; }",
    );
    let mut results = AnalysisResults::new(&pair);
    let calls = |xs: [i64; 2]| xs.map(|x| inputs(&[int(x)]));
    assert_eq!(results.try_calls(&calls([3, 3]), &budget()), InputClassification::Same);
    assert_eq!(results.try_calls(&calls([9, 3]), &budget()), InputClassification::Inconclusive);
    assert_eq!(results.try_calls(&calls([0, 9]), &budget()), InputClassification::Different);
    assert_eq!(
        (results.verdict(), results.status(Property::State)),
        (Verdict::Different, Status::Unknown)
    );
    assert_eq!(results.try_calls(&calls([3, 4]), &budget()), InputClassification::Different);
    let witness = results.side_question(Property::State).witness.unwrap();
    assert_eq!((witness.before.len(), &*witness.new.summary), (1, "returns 3"));
}

#[test]
fn a_claim_of_divergence_is_checked_as_far_as_a_run_can() {
    let pair = pair("void f(unsigned long n) { «¦while (n != 0) n -= 2;» }");
    let mut results = AnalysisResults::new(&pair);
    let at = Location { line: 1, ..Location::default() };
    let mut claim = |n, side| results.try_divergence(&inputs(&[int(n)]), side, at, &budget());
    assert_eq!(claim(4, Side::New), InputClassification::Same);
    assert_eq!(claim(3, Side::Old), InputClassification::Inconclusive);
    assert_eq!(claim(3, Side::New), InputClassification::Different);
    let witness = reported(&results);
    assert_eq!(
        (witness.kind, witness.new.outcome),
        (WitnessKind::Termination, OutcomeKind::Diverges)
    );
    assert_eq!(results.status(Property::Termination), Status::Differs);
}

#[test]
fn each_engine_keeps_its_last_reason() {
    let pair = pair("void f(void) {}");
    let mut results = AnalysisResults::new(&pair);
    for (engine, reason) in
        [(Engine::Testing, "a"), (Engine::Summaries, "b"), (Engine::Testing, "c")]
    {
        results.engine = engine;
        results.give_up(reason.to_owned());
    }
    assert!(results.reasons().eq([(Engine::Testing, "c"), (Engine::Summaries, "b")]));
}

#[test]
fn functions_start_with_what_the_text_says() {
    let pair = pair(
        "int kept(void) { return 1; } int «gone¦come»(void) { return «2¦3»; }
        int f(void) { return kept() + «gone¦come»(); }",
    );
    let results = AnalysisResults::new(&pair);
    let named =
        |name: &str| results.functions.iter().find(|function| function.name == name).unwrap();
    let statuses = ["kept", "gone", "come", "f"].map(|name| named(name).status);
    use FunctionStatus::*;
    assert_eq!(statuses, [Unchanged, Removed, Added, Unknown]);
    assert_eq!(named("f").calls, ["kept", "gone", "come"]);
}
