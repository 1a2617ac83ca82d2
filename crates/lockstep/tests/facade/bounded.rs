//! The `bounded` engine, and what an `unknown` report says of its bound.

use lockstep::{AssumptionKind, Engine, Report, Status, Verdict};

use crate::check;

const LAST_PEAK: &str = "int find_peak(const int a[], int n) { int peak = 0;
-   for (int i = 0; i < n; i++) if (a[i] > peak) peak = a[i];
+   for (int i = n - 1; i >= 0; i--) if (a[i] > peak) peak = a[i];
    return peak; }";

fn check_bounded(steps: u64, block: &str) -> Report {
    check(&format!("//! engine: bounded\n//! steps: {steps}\n{block}"))
}

#[test]
fn unknown_states_its_bound_first_and_then_one_reason_with_its_lines() {
    let report = check_bounded(300_000, LAST_PEAK);
    let iterations = report.bounded.expect("a bound").iterations;
    assert!(report.verdict == Verdict::Unknown && iterations >= 2, "{}", report.headline);
    let expected = format!(
        "No answer for `find_peak`, but the versions agree on every input that needs at most {iterations} iterations"
    );
    assert!(report.headline.starts_with(&expected), "{}", report.headline);
    assert!(report.headline.contains("old line 2 and new line 2"), "{}", report.headline);
    let kinds: Vec<_> = report.assumptions.iter().map(|assumption| assumption.id).collect();
    assert!(kinds.contains(&AssumptionKind::Arrays) && kinds.contains(&AssumptionKind::Overflow));
}

#[test]
fn a_bound_that_no_input_passes_is_a_proof() {
    let report = check_bounded(2_000_000, &format!("//! assume: n >= 0 && n <= 4\n{LAST_PEAK}"));
    assert_eq!((report.verdict, report.engine), (Verdict::Equivalent, Some(Engine::Bounded)));
    assert_eq!((report.termination.status, report.bounded), (Status::Same, None));
}

#[test]
fn a_difference_in_a_late_iteration_is_found() {
    let report = check_bounded(
        2_000_000,
        "unsigned count_down(unsigned n) { unsigned total = 0;
-           for (unsigned i = 0; i < n; i++) total += 3;
+           for (unsigned i = 0; i < n; i++) total += i == 10 ? 4 : 3;
            return total; }",
    );
    assert_eq!(report.witness.expect("a witness").assignments, ["n = 11"]);
}

#[test]
fn no_bound_is_claimed_that_every_input_exceeds() {
    let report = check_bounded(
        200_000,
        "unsigned mix(unsigned n) { unsigned total = 0;
            for (int i = 0; i < 40; i++) total += 2;
-           for (unsigned i = 0; i < n; i++) total += i;
+           for (unsigned i = n; i > 0; i--) total += i - 1;
            return total; }",
    );
    assert_eq!(report.verdict, Verdict::Unknown);
    assert!(report.bounded.is_none_or(|bounded| bounded.iterations >= 40), "{}", report.headline);
}

#[test]
fn a_call_that_is_cut_off_deep_in_a_recursion_is_explored_nearer_the_top() {
    // The first call reaches `descend(n - 3)` with its depth used up, and the second at the top.
    let block = "static int descend(int n) { return n <= 0 ? 0 : n == 1 ? FLOOR : descend(n - 1); }
        int f(int n, int is_deep) { return is_deep ? (n > 1000 ? descend(n) : 0) : descend(n - 3); }";
    let block = format!("-#define FLOOR 1\n+#define FLOOR 2\n{block}");
    let report = check_bounded(2_000_000, &block);
    assert_eq!(report.witness.expect("a witness").assignments, ["n = 4", "is_deep = 0"]);
}

#[test]
fn a_copy_of_an_uninitialised_value_on_every_path_gives_no_region() {
    let report = check_bounded(
        200_000,
        "int f(int n) { int unset, copy; copy = unset;
-           return n; }
+           return -n; }",
    );
    assert_eq!((report.verdict, &*report.regions.same), (Verdict::Unknown, "0"));
}

/// Two ways to count the steps to a digital root, of which the new one adds `excess`.
fn create_root_program(guard: &str, excess: &str) -> String {
    format!(
        "int main(void) {{ int n, steps = 0;
            if (scanf(\"%d\", &n) != 1 || {guard}) return 1;
-           while (n > 1) {{ n = n % 3 ? n + 1 : n / 3; steps++; if (n == 2) break; }}
+           while (n > 1) {{ int gap = (3 - n % 3) % 3; n = gap ? n + 1 : n / 3; steps++; if (n == 2) break; }}
-           printf(\"%d\\n\", steps); return 0; }}
+           printf(\"%d\\n\", steps + {excess}); return 0; }}"
    )
}

#[test]
fn one_number_from_a_small_range_is_enumerated() {
    let report = check_bounded(4_000_000, &create_root_program("n < 1 || n > 900", "0"));
    assert_eq!((report.verdict, report.termination.status), (Verdict::Equivalent, Status::Same));
    assert!(report.proof.unwrap().steps[1].sentence.contains("Both versions were run on each"));
}

#[test]
fn enumeration_finds_a_rare_difference_and_needs_a_closed_range() {
    let rare = check_bounded(4_000_000, &create_root_program("n < 1 || n > 900", "(steps == 18)"));
    assert_eq!(rare.verdict, Verdict::Different);
    let open = check_bounded(1_000_000, &create_root_program("n < 1", "(steps == 40)"));
    assert_ne!(open.verdict, Verdict::Equivalent);
}
