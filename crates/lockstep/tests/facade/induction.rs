//! What `induction` reports beyond the verdict, and the proofs that are written down.

use std::io::Write;
use std::process::{Command, Stdio};

use lockstep::{Engine, Report, Status, Verdict};

fn report(diff: &str) -> Report {
    crate::check(&format!("//! engine: induction\n//! steps: 6000000\n{diff}"))
}

const UNROLLED: &str = "unsigned fare(int stops) {
  unsigned cents = 0;
- for (int stop = 0; stop < stops; stop++) cents += 7;
+ int stop = 0;
+ for (; stop < stops - 1; stop += 2) cents += 14;
+ if (stop < stops) cents += 7;
  return cents;
}";

#[test]
fn a_proof_is_explained_and_its_invariant_is_at_its_point() {
    let report = report(UNROLLED);
    let proof = report.proof.unwrap();
    let sentence =
        "Each iteration of the new loop (line 4) matches two of the old loop (line 3). Throughout:";
    assert_eq!(proof.steps[0].sentence, sentence);
    assert!(proof.steps[0].facts.contains(&"cents′ = cents".into()), "{proof:?}");
    assert_eq!(proof.smtlib, None);
    assert_eq!((report.points[0].old_line, report.points[0].new_line), (3, 4));
    assert_eq!(report.points[0].invariant, proof.steps[0].facts);
    let variables = report.points[0].variables.iter();
    let statuses: Vec<_> = variables.map(|variable| (&*variable.name, variable.status)).collect();
    assert_eq!(statuses, [("stop", Status::Same), ("cents", Status::Same)]);
}

#[test]
fn a_proof_decides_the_result_at_the_exit_and_nothing_on_the_way() {
    let report = crate::check(UNROLLED);
    assert_eq!(report.engine, Some(Engine::Induction));
    let statuses = |name: &str| -> Vec<_> {
        let variables = report.points.iter().flat_map(|point| &point.variables);
        variables.filter(|variable| variable.name == name).map(|variable| variable.status).collect()
    };
    assert_eq!(statuses("return"), [Status::Same]);
    assert!(statuses("cents").iter().any(|&status| status != Status::Same));
}

/// The status of `termination` when only the new version has some code.
fn get_termination_status(code: &str) -> Status {
    let report = report(&format!("int f(int n, int m) {{\n+ {code}\n  return 0;\n}}"));
    assert_eq!(report.verdict, Verdict::Equivalent, "{code}");
    report.termination.status
}

#[test]
fn a_loop_in_one_version_is_ranked() {
    for code in [
        "for (int i = 0; i <= n; i++) {}",
        "if (n >= 0) for (int i = 0; i != n; i++) {}",
        "while (n < m) { n += 2; m++; }",
        "while (n > 0) n /= 10;",
        "while (n > 0) { if (m > 0) m--; else { n--; m = 50; } }",
        "for (int i = 0; i < n; i++) for (int j = i; j < m; j++) {}",
    ] {
        assert_eq!(get_termination_status(code), Status::Same, "{code}");
    }
}

#[test]
fn termination_never_depends_on_a_counter_that_overflows() {
    for code in [
        "for (int i = 0; i != n; i++) {}",
        "if (n == 77) for (int i = 0; i >= 0; i++) {}",
        "if (n == 77) for (int i = 0; i <= 2147483647; i++) {}",
        "if (n == 2147483647) for (int i = 0; i != -1; i++) {}",
    ] {
        assert_eq!(get_termination_status(code), Status::Unknown, "{code}");
    }
    let in_step = report(
        "int f(int n) {
-          if (n == 77) for (unsigned i = 0; i < 2147483648u; i++) {}
+          if (n == 77) for (int i = 0; i >= 0; i++) {}
           return 0;
         }",
    );
    assert_eq!(in_step.termination.status, Status::Unknown);
}

#[test]
fn a_loop_with_no_end_but_overflow_hangs() {
    for engine in ["induction", "auto"] {
        let report = crate::check(&format!(
            "//! engine: {engine}
             int sum(int n) {{
               int total = 0;
-              for (int i = 0; i < n; i++)
+              for (int i = 0; i != n; i++)
                 total += 1 & i;
               return total;
             }}"
        ));
        let caveat = "with `n = -1`, only the new version overflows (line 3) and hangs.";
        assert!(report.headline.ends_with(caveat), "{}", report.headline);
        assert_eq!(report.termination.status, Status::Unknown);
    }
}

#[test]
fn overflow_is_decided_for_any_number_of_iterations() {
    let pair = |step: &str| {
        report(&format!(
            "int stock(int days, int rate) {{
               int crates = 0;
-              for (int day = 0; day < days; day++) crates += rate;
+              for (int left = days; left > 0; left--) {step};
               return crates;
             }}"
        ))
    };
    assert_eq!(pair("crates += rate").overflow.status, Status::Same);
    assert_ne!(pair("crates = crates + 1 + rate - 1").overflow.status, Status::Same);
}

#[test]
fn a_callee_that_is_proved_on_its_own_is_taken_as_given() {
    let caller = "unsigned takings(int days) {
      unsigned mixed = 0;
      for (int day = 0; day < days; day++) mixed ^= fare(day);
      return mixed;
    }";
    let report = crate::check(&format!("{UNROLLED}\n{caller}"));
    assert_eq!((report.verdict, report.engine), (Verdict::Equivalent, Some(Engine::Induction)));
    assert!(report.functions.iter().all(|function| function.verdict == Verdict::Equivalent));
    let steps = report.proof.unwrap().steps;
    assert!(
        steps.iter().any(|step| step.sentence.starts_with("`fare` was proved equivalent")),
        "{steps:?}"
    );
}

fn with_proof(engine: Engine, diff: &str) -> Report {
    let mut example = crate::example(diff);
    (example.options.engine, example.options.proof) = (engine, true);
    lockstep::check(&example.old, &example.new, &example.options)
}

const STRIDED: &str = "long left_channel(const short sample[], int frames) {
  long sum = 0;
- for (int i = 0; i < frames; i++) sum += sample[2 * i];
+ for (int i = 0, at = 0; i < frames; i++, at += 2) sum += sample[at];
  return sum;
}";

#[test]
fn z3_confirms_the_proof_of_every_engine() {
    let helper = "static int twice(int n) {\n- return n + n;\n+ return 2 * n;\n}\nint f(int n) { return twice(n) > 9; }";
    let recursion = "unsigned ones(unsigned n) {\n- return n ? n % 2 + ones(n / 2) : 0;\n\
        + unsigned count = 0;\n+ for (; n; n /= 2) count += n % 2;\n+ return count;\n}";
    let (mut script, mut obligations) = (String::new(), 0);
    for (engine, diff) in [
        (Engine::Induction, UNROLLED),
        (Engine::Induction, recursion),
        (Engine::Correlate, STRIDED),
        (Engine::Speculate, STRIDED),
        (Engine::Summaries, helper),
    ] {
        let report = with_proof(engine, diff);
        assert_eq!((report.verdict, report.engine), (Verdict::Equivalent, Some(engine)), "{diff}");
        let proof = report.proof.unwrap();
        assert!(proof.obligations > 0 && proof.missing.is_none(), "{proof:?}");
        obligations += proof.obligations as usize;
        script += &proof.smtlib.unwrap();
    }
    let Ok(mut z3) =
        Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
    else {
        assert!(std::env::var_os("CI").is_none(), "z3 is not on the PATH");
        return eprintln!("skipped: z3 is not on the PATH");
    };
    z3.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let solver_output = String::from_utf8(z3.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(solver_output, "unsat\n".repeat(obligations));
}

#[test]
fn a_verdict_with_no_certificate_says_so() {
    let heap = "#include <stdlib.h>
int boxed(int n) {
  int value = 0;
  for (int i = 0; i < n; i++) {
    int *box = malloc(sizeof *box);
-   *box = i + i;
+   *box = 2 * i;
    value ^= *box;
    free(box);
  }
  return value;
}";
    let report = with_proof(Engine::Auto, heap);
    assert_eq!(report.verdict, Verdict::Equivalent);
    let proof = report.proof.unwrap();
    assert!(proof.missing.is_some() && proof.smtlib.is_none(), "{proof:?}");
    assert_eq!(with_proof(Engine::Auto, "int f(int n) {\n- return n;\n+ return 1;\n}").proof, None);
}

#[test]
fn a_search_in_a_tree_is_explained_with_pointers_and_fields() {
    let report = crate::check(
        "//! engine: induction
        struct town { int zip, people; struct town *west, *east; };
        int count(const struct town *town, int zip) {
-         if (!town) return 0;
-         return zip == town->zip ? town->people : count(zip < town->zip ? town->west : town->east, zip);
+         while (town && zip != town->zip) town = zip < town->zip ? town->west : town->east;
+         return town ? town->people : 0;
        }",
    );
    let facts = report.proof.unwrap().steps[0].facts.join("\n");
    assert!(facts.contains("given: town′ = town") && facts.contains("town′->people"), "{facts}");
}
