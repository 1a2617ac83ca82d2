//! A report's inputs and witnesses, as they are typed for a run.

use lockstep::{InputKind, Options, Report, Witness};

/// Both versions of a text whose lines may start with `-` or `+`.
pub(crate) fn versions(diff: &str) -> [String; 2] {
    ['+', '-'].map(|other| {
        let lines = diff.lines().filter(|line| !line.starts_with(other));
        lines.map(|line| format!("{}\n", line.strip_prefix(['-', '+']).unwrap_or(line))).collect()
    })
}

pub(crate) fn check(diff: &str) -> Report {
    let [old, new] = versions(diff);
    let mut options = Options::default();
    options.steps = Some(3_000_000);
    lockstep::check(&old, &new, &options)
}

pub(crate) fn witnesses(report: &Report) -> impl Iterator<Item = &Witness> {
    let questions = [&report.termination, &report.overflow, &report.aliasing, &report.state];
    report.witness.iter().chain(questions.into_iter().flat_map(|question| &question.witness))
}

const SUM: &str = "int sum(int n) {
  int s = 0;
-  for (int i = 0; i < n; i++)
+  for (int i = 0; i <= n; i++)
    s += i;
  return s;
}";

/// Pairs whose witnesses have every kind of assignment among them.
pub(crate) const VARIED: [&str; 17] = [
    SUM,
    "-int f(const char *s) { return s[0] == '\"' && s[1] == ',' && s[2] < 0; }\n+int f(const char *s) { return s[0] & 0; }",
    "-int f(char s[]) { return s[3] == '\\n'; }\n+int f(char s[]) { return 0; }",
    "struct n { int k; struct n *next; };\nint f(struct n *p) {\n  if (!p || !p->next) return 0;\n-  return p->next->k;\n+  return p->k;\n}",
    "typedef struct { short x; float y[2]; } v;\nv f(v a, v b[2]) {\n-  a.x = b[1].y[1] > 0.1f;\n+  a.x = 0;\n  return a;\n}",
    "-int f(double x) { return x < 1; }\n+int f(double x) { return !(x >= 1); }",
    "int g[3] = {1, 2, 3}, h = 4;\nvoid set(int v) { g[0] = h = v; }\n-int f(void) { return g[1] + h; }\n+int f(void) { return 2 + h; }",
    "void f(int &a, int &b) {\n-  int t = a; a = b; b = t;\n+  a ^= b; b ^= a; a ^= b;\n}",
    "int g;\nvoid f(int *p) {\n-  *p = 1; g = 2;\n+  int *q = &*p; *q; g = 2; *p = 1;\n}",
    "-int f(int a, int b) { return a; }\n+int f(int a, int b) { return a + b - b; }",
    "int f(int n) {\n+  while (n == 3) {}\n  return n;\n}",
    "int f(int n) {\n-  static int last;\n-  last = n; return 0;\n+  static int seen = 1;\n+  int was = seen; seen = n; return was == 2;\n}",
    "int port(int); double level(void);\nint f(void) {\n  int a = port(1), b = port(2);\n-  return a < b && level() > 2.5;\n+  return a < b && level() > 3.5;\n}",
    "int main(void) {\n  int n = 0;\n  scanf(\"%d\", &n);\n-  printf(\"%d\\n\", n / 2);\n+  printf(\"%d\\n\", n >> 1);\n}",
    "struct p { int x, y; }; struct p *get(void);\n-int f(void) { return get()->x; }\n+int f(void) { return get()->y; }",
    "int f(int **p) {\n  if (!p || !*p) return 0;\n-  return (*p)[1];\n+  return **p;\n}",
    "int h(int) __attribute__((const));\n-int f(int n) { return h(1) - h(2); }\n+int f(int n) { return h(2) - h(1); }",
];

#[test]
fn every_witness_reads_back_as_itself() {
    for diff in VARIED {
        let report = check(diff);
        assert!(witnesses(&report).next().is_some(), "{diff}: {}", report.headline);
        for witness in witnesses(&report) {
            let [old, new] = versions(diff);
            let replay =
                lockstep::run(&old, &new, &Options::default(), &witness.assignments.join(", "));
            assert_eq!(replay.assignments, witness.assignments, "{diff}: {}", replay.headline);
            assert_eq!(replay.old.outcome.as_ref(), Some(&witness.old), "{diff}");
            assert_eq!(replay.new.outcome.as_ref(), Some(&witness.new), "{diff}");
        }
    }
}

#[test]
fn the_report_describes_the_inputs() {
    let report = check(
        "int g; int f(unsigned char c, int a[2][3], long &r, const float *p) { return g++; }",
    );
    let described: Vec<_> = report
        .inputs
        .iter()
        .map(|input| {
            (&*input.name, input.kind, &*input.type_name, input.max.as_deref(), input.is_global)
        })
        .collect();
    let expected = [
        ("c", InputKind::Integer, "unsigned char", Some("255"), false),
        ("a", InputKind::Array, "int [2][3]", None, false),
        ("r", InputKind::Integer, "long &", Some("9223372036854775807"), false),
        ("p", InputKind::Pointer, "const float *", None, false),
        ("g", InputKind::Integer, "int", Some("2147483647"), true),
    ];
    assert_eq!(described, expected);
}

#[test]
fn rejected_code_gives_a_replay_with_its_diagnostics() {
    let replay = lockstep::run("int f( {", "int f( {", &Options::default(), "");
    assert_eq!(replay.diagnostics[0].line, 1);
}
