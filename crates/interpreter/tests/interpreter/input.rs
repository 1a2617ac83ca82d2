//! Random sequences of reads, on random inputs, must do what they do with gcc and glibc.

use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use lockstep_budget::Budget;
use lockstep_interpreter::{ExitKind, InputClassification, Runner};
use lockstep_ir::{Inputs, Side};
use lockstep_report::IntegerModel;

use crate::gcc::{collect_stdout, compile_natively};
use crate::{STEPS, compare, pair_under};

const CASE_COUNT: u8 = 120;
const INPUTS_PER_CASE: usize = 8;

const FRAGMENTS: &[&str] = &[
    "0",
    "1",
    "7",
    "42",
    "089",
    "017",
    "-",
    "+",
    "-3",
    "0x",
    "0X1f",
    "ff",
    "2147483648",
    "-2147483649",
    "9223372036854775808",
    "-18446744073709551615",
    "99999999999999999999",
    ".",
    ".5",
    "2.1",
    "1e",
    "3e+",
    "1e-2",
    "5E3",
    "1e39",
    "1e999",
    "0x1.8p1",
    "0x.p",
    "0xap-3",
    "16777217",
    "inf",
    "INFINITY",
    "infin",
    "nan",
    "na",
    "ab",
    "x",
    "Z",
    ",",
    "%",
    "]",
    "\u{ff}",
    "\0",
    " ",
    " ",
    " ",
    " ",
    "  ",
    "\n",
    "\n",
    "\t",
    "\r\n",
];

/// Each conversion, with the argument that it stores through.
const CONVERSIONS: &[(&str, &str)] = &[
    ("d", "&i"),
    ("d", "&i"),
    ("i", "&i"),
    ("u", "&u"),
    ("o", "&u"),
    ("x", "&u"),
    ("d", "&u"),
    ("hhd", "&c"),
    ("hu", "&h"),
    ("ld", "&l"),
    ("lli", "&l"),
    ("zu", "&z"),
    ("lx", "&z"),
    ("f", "&f"),
    ("g", "&f"),
    ("lf", "&d"),
    ("le", "&d"),
    ("la", "&d"),
    ("s", "s"),
    ("c", "s"),
    ("[0-9]", "s"),
    ("[^\\n]", "s"),
    ("[]a-f-]", "s"),
    ("[^ ,]", "s"),
    ("n", "&i"),
];

const OTHER_READS: &[&str] = &[
    "r = getchar()",
    "r = fgetc(stream)",
    "r = ungetc(getc(stdin), stdin)",
    "r = ungetc('5', stdin)",
    "r = ungetc(0, stream)",
    "r = fgets(s, 4, stdin) == s",
    "r = !fgets(s, 1, stdin)",
    "r = !fgets(s, sizeof s, stream)",
    "r = fread(s, 2, 3, stdin)",
    "r = scanf(\"%c\", &c)",
    "r = getline(&line, &capacity, stdin), r > 0 && strcpy(s, line), z = capacity",
    "r = getdelim(&line, &capacity, ' ', stdin)",
    "clearerr(stdin), r = ferror(stdin)",
    "r = fscanf(stream, \"%d\", &cell), i = cell",
];

fn generate_format(random: &mut Rng) -> String {
    let (mut format, mut arguments) = (String::new(), String::new());
    for _ in 0..random.usize(1..=3) {
        format += random.choice(["", "", "", "", "", " ", "\\n", ",", "%%", "x "]).unwrap();
        let (conversion, argument) = random.choice(CONVERSIONS).unwrap();
        let is_suppressed = random.usize(..6) == 0;
        let width = random.choice(["", "", "", "1", "2", "3", "5"]).unwrap();
        format += &format!("%{}{width}{conversion}", if is_suppressed { "*" } else { "" });
        arguments += &if is_suppressed { String::new() } else { format!(", {argument}") };
    }
    format!("\"{format}{}\"{arguments}", random.choice(["", "", "", " ", ","]).unwrap())
}

/// A program whose first byte of input selects a sequence of reads. It prints all their effects.
fn generate_program(random: &mut Rng) -> String {
    let mut cases = String::new();
    for case in 0..CASE_COUNT {
        cases += &format!("case {case}:\n");
        for _ in 0..3 {
            let read = match random.usize(..8) {
                0..=3 => format!("r = scanf({})", generate_format(random)),
                4 => {
                    format!("fgets(text, 64, stdin), r = sscanf(text, {})", generate_format(random))
                }
                _ => (*random.choice(OTHER_READS).unwrap()).to_owned(),
            };
            cases += &format!("  {read}; SHOW;\n");
        }
        cases += "  break;\n";
    }
    format!(
        r#"#include <stdio.h>
#include <string.h>
#define SHOW printf("%d %d: %d %u %d %d %ld %zu %.9g %.17g %s\n", r, feof(stdin), i, u, c, h, l, z, \
                    f == f ? f : -7, d == d ? d : -7, s)
int main(void) {{
  int r = 0, i = 0, cell = 0; unsigned u = 0; char c = 0; unsigned short h = 0; long l = 0;
  size_t z = 0, capacity = 0; float f = 0; double d = 0;
  char s[256] = "", text[64] = "", *line = NULL;
  FILE *stream = stdin;
  switch (getchar()) {{
{cases}  }}
  while ((r = getchar()) != EOF) putchar(r);
}}"#
    )
}

#[test]
fn random_reads_agree_with_glibc() {
    let random = &mut Rng::with_seed(14);
    let source = generate_program(random);
    let Some(binary) = compile_natively("input", &source) else { return };
    let pair = pair_under(IntegerModel::C, &source, &source);
    let runner = Runner::new(&pair);
    for case in (0..CASE_COUNT).flat_map(|case| [case; INPUTS_PER_CASE]) {
        let text: String =
            (0..random.usize(..9)).map(|_| *random.choice(FRAGMENTS).unwrap()).collect();
        let stdin: Vec<_> = [case].into_iter().chain(text.chars().map(|code| code as u8)).collect();
        let mut child =
            Command::new(&binary).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&stdin).unwrap();
        let expected = child.wait_with_output().unwrap().stdout;
        let run =
            runner.run(Side::Old, &Inputs { stdin, ..Inputs::default() }, &Budget::new(STEPS));
        let code = source.split("case ").nth(usize::from(case) + 1).unwrap();
        assert_eq!(
            (run.exit_kind, collect_stdout(&run).escape_ascii().to_string()),
            (ExitKind::Returns, expected.escape_ascii().to_string()),
            "input {text:?} in case {code}"
        );
    }
}

fn create_inputs(stdin: &str) -> Inputs {
    Inputs { stdin: stdin.into(), ..Inputs::default() }
}

#[test]
fn reading_for_ever_at_end_of_file_diverges() {
    for body in [
        r"while (getchar() != '\n') {}",
        r#"int n = 1; while (n) scanf("%d", &n);"#,
        r#"char s[8] = ""; while (s[0] != 'q') fgets(s, 8, stdin);"#,
        r#"int n; while (scanf("%d", &n) != 1) ungetc(getchar(), stdin);"#,
    ] {
        let source = format!("int main(void) {{ {body} }}");
        let runs = compare(&source, &source, &create_inputs("x 1")).runs;
        assert_eq!(runs.old.exit_kind, ExitKind::Diverges, "{body}");
    }
}

#[test]
fn end_of_file_test_depends_on_standard_input() {
    let source = "int f(void) { return feof(stdin); }";
    assert!(pair_under(IntegerModel::C, source, source).reads_stdin());
    let source = r#"int f(char *s) { return sscanf(s, "%*d"); }"#;
    assert!(!pair_under(IntegerModel::C, source, source).reads_stdin());
}

#[test]
fn unread_input_is_compared_by_its_bytes() {
    let classify = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|body| format!("void f(void) {{ {body}; }}"));
        compare(&old, &new, &create_inputs("aab")).classification()
    };
    let replaces_byte = "getchar(), getchar(), ungetc('x', stdin)";
    assert_eq!(classify(replaces_byte, "getchar()"), InputClassification::Different);
    assert_eq!(classify("ungetc('x', stdin), getchar()", ""), InputClassification::Same);
    assert_eq!(classify(r#"scanf("%*s")"#, r#"scanf("%*3s")"#), InputClassification::Different);
}
