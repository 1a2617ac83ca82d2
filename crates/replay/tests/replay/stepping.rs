//! Running one typed input, step by step.

use lockstep_report::{Event, Judgement, PartingKind, Replay, Run, Variable};

use crate::lower_block;

/// A replay, whose indices have been checked.
fn run(diff: &str, input: &str) -> Replay {
    let (texts, pairs) = lower_block(diff);
    let replay = lockstep_replay::run(&pairs, texts.as_ref().map(String::as_str), input);
    let Some(last) = replay.alignment.last() else { return replay };
    assert_eq!((replay.alignment[0].old, replay.alignment[0].new), (0, 0));
    for pair in replay.alignment.windows(2) {
        let moves = (pair[1].old - pair[0].old, pair[1].new - pair[0].new);
        assert!(matches!(moves, (1, 1) | (0, 1) | (1, 0)), "{moves:?}");
    }
    for (run, end) in [(&replay.old, last.old), (&replay.new, last.new)] {
        assert_eq!(end as usize + 1, run.steps.len());
        for step in &run.steps {
            assert_eq!(run.variables_at(step).count(), step.variables.len());
            assert!(run.output_at(step).len() <= run.output.len());
        }
    }
    assert!(
        replay.parting.iter().all(|parting| (parting.moment as usize) < replay.alignment.len())
    );
    replay
}

fn get_parting(diff: &str, input: &str) -> (PartingKind, String) {
    let parting = run(diff, input).parting.expect("the runs part");
    (parting.kind, parting.sentence)
}

/// Each step as its line and its variables.
fn list_steps(run: &Run) -> Vec<String> {
    let format_variables = |step| {
        let value = |variable: &Variable| {
            format!(" {}={}", variable.name, variable.value.as_deref().unwrap_or("unset"))
        };
        run.variables_at(step).map(value).collect::<String>()
    };
    run.steps.iter().map(|step| format!("{}:{}", step.line, format_variables(step))).collect()
}

const SUM: &str = "int sum(int n) {
  int s = 0;
-  for (int i = 0; i < n; i++)
+  for (int i = 0; i <= n; i++)
    s += i;
  return s;
}";

#[test]
fn steps_hold_what_is_in_scope() {
    let replay = run(SUM, "n = 1");
    let steps = [
        "2: n=1",
        "3: n=1 s=0",
        "3: n=1 s=0 i=0",
        "4: n=1 s=0 i=0",
        "3: n=1 s=0 i=0",
        "3: n=1 s=0 i=1",
        "5: n=1 s=0",
        "5: n=1 s=0",
    ];
    assert_eq!(list_steps(&replay.old), steps);
    assert_eq!(replay.headline, "Different: the old version returns 0, and the new one returns 1.");
    let parting = replay.parting.unwrap();
    assert_eq!(
        parting.sentence,
        "After line 3, the old version goes to line 5, but the new one goes to line 4."
    );
    assert_eq!((parting.kind, parting.moment), (PartingKind::Control, 6));
    assert_eq!(replay.alignment.last().unwrap().differing, ["s"]);
}

#[test]
fn a_variable_is_not_set_until_it_is_assigned_in_each_iteration() {
    let code = "void f(void) {\n for (int i = 0; i < 2; i++) {\n  int t;\n  t = 5;\n  t++;\n }\n}";
    let story = list_steps(&run(code, "").old);
    let inside: Vec<_> = story.iter().filter(|step| step.contains("t=")).collect();
    assert_eq!(inside, ["4: i=0 t=unset", "5: i=0 t=5", "4: i=1 t=unset", "5: i=1 t=5"]);
}

#[test]
fn memory_globals_and_calls_are_shown() {
    let code = "struct box { int w, h; }; int total;
void add(int &to, int x) { to += x; }
int f(int a[], struct box *b, const char *s) {
  int pair[2]; pair[0] = strlen(s);
  add(total, a[1] + b->h);
  return total;
}";
    let run = run(code, r#"a = {4, 5}; b->h = 2; s = "hi""#).old;
    let callee = &run.steps[2];
    assert_eq!((&*callee.function, callee.depth), ("add", 1));
    assert_eq!(
        list_steps(&run)[2],
        r#"2: to=0 x=7 a[]={4, 5} *b={.w = 0, .h = 2} s[]="hi" total=0"#
    );
    let pair = run.variables_at(&run.steps[1]).find(|variable| variable.name == "pair").unwrap();
    let cells: Vec<_> =
        pair.cells.iter().map(|cell| (&*cell.path, cell.value.as_deref())).collect();
    assert_eq!(cells, [("[0]", Some("2")), ("[1]", None)]);
}

#[test]
fn a_heap_object_is_shown_behind_its_pointer() {
    let code = "struct stop { int minute; struct stop *next; };
int f(int minute) {
  struct stop *first = calloc(1, sizeof *first);
  first->minute = minute;
  return 0;
}";
    let run = run(code, "minute = 5").old;
    let first = run.variables_at(&run.steps[2]).find(|variable| variable.name == "first").unwrap();
    let cells: Vec<_> = first.cells.iter().map(|cell| cell.value.as_deref()).collect();
    assert_eq!(cells, [Some("5"), Some("NULL")]);
}

#[test]
fn the_first_difference_is_described() {
    let memory = "void f(int a[4]) {\n-  a[1] = 7;\n+  a[1] = 8;\n  a[2] = 1;\n}";
    let sentence = "After line 2, `a[1]` is 7 in the old version, but 8 in the new.";
    assert_eq!(get_parting(memory, ""), (PartingKind::Memory, sentence.into()));

    let output = "int f(int n) {\n  puts(\"a\");\n-  printf(\"%d\", n);\n+  printf(\"%x\", n);\n  return 0;\n}";
    let sentence =
        r#"After line 3, the old version has printed "a\n10", but the new one has printed "a\na"."#;
    assert_eq!(get_parting(output, "n = 10"), (PartingKind::Output, sentence.into()));
    let replay = run(output, "n = 10");
    assert_eq!(replay.old.output_at(&replay.old.steps[1]), [Event::Stdout("a\n".into())]);

    let swapped = "int f(int n) {\n  int r = 0;\n-  if (n < 5) r = 1;\n-  else if (n < 9) r = 2;\n\
                   +  if (n < 9) r = 2;\n+  else if (n < 5) r = 1;\n  return r;\n}";
    let sentence = "After line 3, `r` is 1 in the old version, but 2 in the new.";
    assert_eq!(get_parting(swapped, ""), (PartingKind::Variable, sentence.into()));

    let guard = "int f(int n) {\n+  if (n == 0)\n+    return 0;\n  return 10 / n;\n}";
    let sentence = "After new line 3, the old version goes to line 2, but the new one returns 0.";
    assert_eq!(get_parting(guard, ""), (PartingKind::Control, sentence.into()));
    assert_eq!(run(guard, "n = 2").parting, None);

    let result = "-int f(int a) { return a; }\n+int f(int b) { return -b; }";
    let sentence = "In the end, the old version returns 1, but the new one returns -1.";
    assert_eq!(get_parting(result, "a = 1"), (PartingKind::Outcome, sentence.into()));
}

#[test]
fn inputs_that_are_excluded_or_dropped_say_why() {
    let code = "int f(int n, int *p, int *q) {\n  assume(n != 1);\n  return n + 1;\n}";
    let classify_input = |input| {
        let replay = run(code, input);
        (replay.judgement, replay.headline)
    };
    let dropped = "Dropped: the assumption on line 2 of the old version is false.";
    assert_eq!(classify_input("n = 1"), (Judgement::Dropped, dropped.into()));
    assert!(classify_input("n = INT_MAX").1.starts_with("Set aside: both versions overflow"));
    assert!(classify_input("*p = 0, q = p + 1").1.starts_with("Set aside: a pointer shares"));
    assert_eq!(
        classify_input("n = 0x10"),
        (Judgement::Same, "The same: each version returns 17.".into())
    );
}

#[test]
fn a_long_run_keeps_its_start_its_first_difference_and_its_end() {
    let code = "int f(int n) {\n  int s = 0;\n  for (int i = 0; i < n; i++)\n-    s += 1;\n+    s += i != 5000;\n  return s;\n}";
    let replay = run(code, "n = 100000");
    let parting = replay.parting.as_ref().unwrap();
    assert_eq!(
        parting.sentence,
        "After line 4, `s` is 5001 in the old version, but 5000 in the new."
    );
    assert!(!replay.alignment[parting.moment as usize].follows_gap);
    assert_eq!(replay.alignment.iter().filter(|moment| moment.follows_gap).count(), 2);
    assert!(
        list_steps(&replay.new).ends_with(
            &["3: n=100000 s=99999 i=100000", "5: n=100000 s=99999", "5: n=100000 s=99999"]
                .map(String::from)
        )
    );
    assert!(replay.notes[0].contains("left out"));
    assert!(serde_json::to_string(&replay).unwrap().len() < 1 << 20);
}

#[test]
fn divergent_runs_are_cut() {
    let hangs = run("int f(int n) {\n+  while (n) {}\n  return 0;\n}", "n = 1");
    assert_eq!(
        (hangs.judgement, &*hangs.new.summary),
        (Judgement::Different, "never finishes (loop at line 2)")
    );
    let code = "void f(unsigned long n) {\n  int a[200];\n  while (n) { a[n++ % 200] = n; printf(\"%lu\\n\", n); }\n}";
    let counts = run(code, "n = 1");
    assert_eq!((counts.judgement, &counts.old.outcome), (Judgement::Inconclusive, &None));
    assert!(serde_json::to_string(&counts).unwrap().len() < 3 << 20);
}

#[test]
fn a_bad_input_is_rejected_at_its_column() {
    let code =
        "struct s { int x; }; int f(char n, int a[2], struct s *p, int *q) { return get(); }";
    let deep = format!("{}q = 1", "(".repeat(10_000));
    for (input, column, message) in [
        ("m = 1", 1, "`m` is not an input: `f` takes `n`, `a`, `p`, `q`"),
        ("n 1", 3, "expected `=`, not `1`"),
        ("n =", 4, "expected a number here"),
        ("n = 300", 5, "it holds only -128 to 127"),
        ("n = 1.5", 5, "expected a whole number, not `1.5`"),
        ("n = 1 a[0] = 2", 7, "expected a comma, not `a`"),
        ("n = 1\n a[2] = 1", 2, "index 2 is not from 0 to 1"),
        ("a = {1, 2, 3}", 12, "index 2 is not from 0 to 1"),
        ("a = NULL", 5, "its declaration rules out `NULL`"),
        ("p.x = 1", 1, "this is a pointer, so write `->x`"),
        ("p->y = 1", 1, "there is no field `y`, only `x`"),
        ("q = \"é", 5, "the closing `\"` is missing"),
        ("n = '\\é'", 6, "this is no escape for one byte, as `\\n` is"),
        ("q = p", 5, "`p` is `NULL`; to share its object, set `*p` too"),
        ("get()#0 = 1", 7, "count from 1 to 100000"),
        (&deep, 130, "this is nested too deeply"),
    ] {
        let error = run(code, input).input_error.unwrap_or_default();
        assert_eq!((error.column, &*error.message), (column, message), "{input}");
    }
}

#[test]
fn no_piece_of_an_input_panics() {
    let code =
        "struct s { float x; char t[4]; }; int f(struct s *p, int &r, int *q) { return get(); }";
    let input =
        "*p = {.x = -1e-3f, \"é\\n\"}; (*p).t[1] = '\\x41', q = &r + 0, get()#2 = 1, then r = 2";
    assert_eq!(run(code, input).input_error, None);
    for (cut, _) in input.char_indices() {
        for piece in [&input[..cut], &input[cut..]] {
            let replay = run(code, piece);
            assert_eq!(replay.input_error.is_some(), replay.alignment.is_empty(), "{piece}");
        }
    }
}
