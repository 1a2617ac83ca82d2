//! The effects of external calls in witnesses and in typed input.

use lockstep::{Judgement, Verdict};
use lockstep_examples::Example;

use crate::example;

/// The pairs of `externals.md` that are different, each with its witness.
pub(crate) fn list_witnesses() -> Vec<(Example, lockstep::Witness)> {
    let examples = lockstep_examples::read(include_str!("../pairs/externals.md")).unwrap();
    let find_witness = |example: Example| {
        let mut options = example.options.clone();
        (options.engine, options.steps) = (lockstep::Engine::Testing, Some(200_000));
        let witness = lockstep::check(&example.old, &example.new, &options).witness?;
        Some((example, witness))
    };
    examples.into_iter().filter_map(find_witness).collect()
}

fn classify_input(block: &str, input: &str) -> Judgement {
    let Example { old, new, options, .. } = example(block);
    lockstep::run(&old, &new, &options, input).judgement
}

#[test]
fn witnesses_list_only_the_effects_that_they_need() {
    let describe = |(example, witness): &(Example, lockstep::Witness)| {
        let assignments = witness.assignments.join(", ");
        format!("{}: [{assignments}] {}\n", example.heading, witness.old.summary)
    };
    let described: String = list_witnesses().iter().map(describe).collect();
    assert_eq!(described, include_str!("externals.txt"));
}

#[test]
fn witnesses_with_effects_read_back_unchanged() {
    for (Example { old, new, options, heading, .. }, witness) in list_witnesses() {
        let replay = lockstep::run(&old, &new, &options, &witness.assignments.join(", "));
        assert_eq!(replay.assignments, witness.assignments, "{heading}: {}", replay.headline);
        assert_eq!(replay.judgement, Judgement::Different, "{heading}");
        assert_eq!(replay.old.outcome, Some(witness.old), "{heading}");
    }
}

#[test]
fn the_report_lists_what_a_call_stores() {
    let report = crate::check(
        "int g;\nint step(void);\nint f(void) {\n  g = 1;\n  step();\n-  return g;\n+  return 1;\n}",
    );
    assert_eq!(report.verdict, Verdict::Different);
    let expected = serde_json::json!([
        { "name": "step", "value": "0", "stores": { "g": "0" }, "summary": "sets g = 0 and returns 0" }
    ]);
    assert_eq!(serde_json::to_value(&report.witness.unwrap().externals).unwrap(), expected);
    assert!(
        report.headline.contains("where `step()` sets g = 0 and returns 0, old returns 0"),
        "{}",
        report.headline
    );
}

#[test]
fn an_effect_that_no_well_defined_code_has_shows_no_difference() {
    let returns = "-  return size;\n+  return 8;\n}";
    for (start, input, expected) in [
        ("int size = 8; keep(&size); run();", "run():size = 1", Judgement::Different),
        // The object is `const`.
        ("const int size = 8; keep(&size); run();", "run():size = 1", Judgement::Inconclusive),
        // The pointer is not passed until later.
        ("int size = 8; run(); keep(&size);", "run():size = 1", Judgement::Same),
        // The retained pointer is to an object whose lifetime has ended.
        (
            "int size; for (int i = 0; i < 2; i++) { int cell = 8; if (i) run(); else keep(&cell); size = cell; }",
            "run():cell = 1",
            Judgement::Same,
        ),
        ("static int size; size = 8; run();", "run():size = 1", Judgement::Same),
        (
            "struct { const int size; } box = {8}; keep(&box); int size = box.size;",
            "keep():box.size = 1",
            Judgement::Inconclusive,
        ),
        (
            "int cells[2] = {8}; keep(cells); int size = *cells;",
            "keep():cells[2] = 1",
            Judgement::Inconclusive,
        ),
        ("int size = 8; *get() = 1; keep(&size);", "get() = &size", Judgement::Inconclusive),
        ("int size = 8; keep(&size); *get() = 1;", "get() = &size", Judgement::Different),
    ] {
        let block = format!(
            "void keep(const void *), run(void); int *get(void);\nint f(void) {{\n  {start}\n{returns}"
        );
        assert_eq!(classify_input(&block, input), expected, "{start}");
    }
}

#[test]
fn effects_keep_the_promises_of_restrict_and_malloc() {
    for (qualifier, expected) in [("", Judgement::Different), ("restrict", Judgement::Same)] {
        let block = format!(
            "void run(void);\nint f(int *{qualifier} p) {{\n  *p = 1;\n  run();\n-  return *p;\n+  return 1;\n}}"
        );
        assert_eq!(classify_input(&block, "*p = 0, run():p[0] = 2"), expected);
    }
    for (attribute, expected) in
        [("", Judgement::Different), ("__attribute__((malloc))", Judgement::Inconclusive)]
    {
        let block = format!(
            "int *create(void) {attribute};\nint f(void) {{\n  int *a = create(), *b = create();\n-  return a == b;\n+  return 0;\n}}"
        );
        assert_eq!(classify_input(&block, "create()[0] = 1, create()#2 = create()"), expected);
    }
}

#[test]
fn an_effect_must_be_the_same_code_for_both_versions() {
    let is_freed_early = "void keep(int *), run(void);
int f(void) {
-  int cell = 0; keep(&cell);
+  { int cell = 0; keep(&cell); } int cell = 0;
  run();
  return cell;
}";
    assert_eq!(classify_input(is_freed_early, "run():cell = 1"), Judgement::Inconclusive);
}

#[test]
fn typed_input_sets_standard_input_and_hides_its_state() {
    let block = "#include <stdio.h>\nint f(char key) {\n-  return getchar() == key;\n+  return getchar() == 'A';\n}";
    let Example { old, new, options, .. } = example(block);
    let replay = lockstep::run(&old, &new, &options, r#"key = 'B', stdin = "B" "\n""#);
    assert_eq!(replay.assignments, ["key = 66", r#"stdin = "B\n""#]);
    assert_eq!(replay.judgement, Judgement::Different);
    let variables = replay.old.steps.iter().flat_map(|step| replay.old.variables_at(step));
    assert_eq!(variables.map(|variable| &*variable.name).collect::<Vec<_>>(), ["key", "key"]);
    for (input, message) in [
        ("stdin = 3", r#"expected a string such as `"1 2\n"`, not `3`"#),
        ("stdin = \"3", "the closing `\"` is missing"),
    ] {
        assert_eq!(
            lockstep::run(&old, &new, &options, input).input_error.unwrap().message,
            message
        );
    }
}

#[test]
fn a_bad_effect_is_rejected_at_its_column() {
    let code =
        "#include <time.h>\nint g; void run(void); int f(void) { run(); return clock() + g; }";
    for (input, column, message) in [
        ("run():h = 1", 7, "neither version has a variable `h` in memory"),
        ("run(): = 1", 8, "expected a variable or an argument such as `arg1`, not `=`"),
        ("run():(p->next = 1", 19, "expected `)` here"),
        ("clock():g = 1", 9, "`clock` cannot write `g`"),
    ] {
        let error =
            lockstep::run(code, code, &Default::default(), input).input_error.unwrap_or_default();
        assert_eq!((error.column, &*error.message), (column, message), "{input}");
    }
}
