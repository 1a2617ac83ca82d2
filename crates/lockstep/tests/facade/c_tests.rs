//! Witnesses as C tests, which gcc compiles and runs.

use std::fs;
use std::path::Path;
use std::process::Command;

use lockstep::Value;
use lockstep_examples::Example;

use crate::example;

/// What the test of an input prints, and its exit code, when it is compiled as it says.
fn compiled(name: &str, block: &str, input: &str) -> (String, i32) {
    compile_example(name, &example(block), input)
}

fn compile_example(name: &str, example: &Example, input: &str) -> (String, i32) {
    let test = lockstep::c_test(&example.old, &example.new, &example.options, input).unwrap();
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c-tests").join(name);
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join("test.c"), &test).unwrap();
    let command = test.lines().find_map(|line| line.strip_prefix("//     ")).unwrap();
    let run = Command::new("sh").args(["-c", command]).current_dir(&directory).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&run.stderr), "", "in {}", directory.display());
    (String::from_utf8(run.stdout).unwrap(), run.status.code().unwrap())
}

#[track_caller]
fn assert_shows(name: &str, block: &str, input: &str, lines: &[&str]) {
    let expected = format!("{}\nThe versions differ.\n", lines.join("\n"));
    assert_eq!(compiled(name, block, input), (expected, 1));
}

#[test]
fn scalars_differ_on_a_witness_and_not_on_another_input() {
    let block = "#define TWO 2
typedef enum { false, true } bool;
static int abs(int n) { return n < 0 ? -n : n; }
double f(long n, unsigned long big, float x) {
-  return n / TWO + (big == ULONG_MAX) + x + abs(true);
+  return (n >> 1) + (big == ULONG_MAX) + x + abs(true);
}";
    let input = |n| format!("n = {n}, big = 18446744073709551615, x = 0.5");
    assert_shows("scalars", block, &input(-1), &["old: returns 2.5", "new: returns 1.5"]);
    let same = "old: returns 3.5\nnew: returns 3.5\nNo difference shows.\n";
    assert_eq!(compiled("same", block, &input(2)), (same.into(), 0));
}

#[test]
fn arrays_show_what_is_left_in_them() {
    let block = "void f(int a[4], short *p, const char s[]) {
  a[3] = a[0] + s[1];
-  p[-1] = p[5000] = 1;
+  p[-1] = 1;
}";
    let lines = [
        "old: returns",
        "     leaves p = {[-1] = 1, [5000] = 1}",
        "new: returns",
        "     leaves p = {[-1] = 1}",
    ];
    assert_shows("arrays", block, "a = {7}, p = {}, s = \"hi\"", &lines);
}

#[test]
fn structs_are_passed_returned_and_followed() {
    let block = "struct node { char tag; struct node *next; int key; };
-typedef struct { int w, h; } box;
+typedef struct { long h; int w; } box;
box f(const box b, struct node *list) {
  box r = { .w = b.w, .h = b.h + list->next->key };
+  r.w++, list->next = list;
  return r;
}";
    let lines = [
        "old: returns {.h = 7, .w = 1}",
        "     leaves list = {[0] = {.key = 0, .next = &list->next[0], .tag = 0}}",
        "new: returns {.h = 7, .w = 2}",
        "     leaves list = {[0] = {.key = 0, .next = &list[0], .tag = 0}}",
    ];
    assert_shows("structs", block, "b.w = 1, b.h = 2, list->next->key = 5", &lines);
}

#[test]
fn a_reference_parameter_is_compiled_as_cpp() {
    let block = "void f(int &n) {\n-  n += 1;\n+  n += 2;\n}";
    let lines =
        ["old: returns", "     leaves n = {[0] = 6}", "new: returns", "     leaves n = {[0] = 7}"];
    assert_shows("reference", block, "n = 5", &lines);
}

#[test]
fn globals_and_static_locals_are_set_and_compared() {
    let block = "extern const int limit;
int total, table[3];
int f(void) {
  static int calls;
-  total += ++calls + table[2];
+  total += calls++ + table[2];
  return limit;
}";
    let lines =
        ["old: returns 9", "     leaves total = 125", "new: returns 9", "     leaves total = 124"];
    assert_shows("globals", block, "limit = 9, total = 100, table[2] = 20, calls = 4", &lines);
}

#[test]
fn externals_give_their_results_and_show_their_calls() {
    let block = r#"int read_port(int, int *);
int hash(int) __attribute__((const));
void note(const char *, ...);
int f(void) {
  int n, first = read_port(1, &n);
-  note("%d %s", n + read_port(2, 0), "a");
-  return first + hash(1) + 10 * hash(2) + rand();
+  note("%d %s", n - read_port(2, 0), "a");
+  return first + 10 * hash(2) + rand();
}"#;
    let input =
        "read_port() = 100, read_port() = 2, read_port():arg2[0] = 5, hash() = 3, hash() = 4";
    let reads = "     calls read_port(1, a pointer)\n     calls read_port(2, NULL)";
    let note = |n| format!(r#"     calls note("%d %s", {n}, "a")"#);
    let lines = ["old: returns 143", reads, &note(7), "new: returns 140", reads, &note(3)];
    assert_shows("externals", block, input, &lines);
}

#[test]
fn stubs_read_write_retain_and_return_memory() {
    for (index, (example, witness)) in crate::externals::list_witnesses().into_iter().enumerate() {
        let (output, status) =
            compile_example(&format!("effect-{index}"), &example, &witness.assignments.join(", "));
        assert_eq!(status, 1, "{}:\n{output}", example.heading);
        // The compiled code returns what the interpreter does, rather than just something else.
        for (side, outcome) in [("old", witness.old), ("new", witness.new)] {
            let value = if let Some(Value::Text(value)) = outcome.value {
                format!(" {value}")
            } else {
                String::new()
            };
            assert!(
                output.contains(&format!("{side}: returns{value}\n")),
                "{}:\n{output}",
                example.heading
            );
        }
    }
}

#[test]
fn a_stub_prints_the_memory_in_which_the_calls_differ() {
    let block = "struct { int row, cells[2]; } cursor;
void report(int);
void f(void) {
+  report(3);
  cursor.cells[1] = 1;
-  report(3);
}";
    let call = |value| format!("     calls report(3) while cursor.cells[1] = {value}");
    assert_shows("visible", block, "", &["old: returns", &call(1), "new: returns", &call(0)]);
}

#[test]
fn glibc_reads_standard_input_and_stubs_read_other_streams() {
    let block = r#"#include <stdio.h>
int f(FILE *file) {
  int n = 0;
  char line[4];
  scanf("%d", &n);
-  return n + fgetc(stdin) + getc(file) + (fgets(line, 4, file) == line);
+  return n;
}"#;
    let input = r#"file = {}, stdin = "12??/\377", fgetc() = 100, fgets() = 1, fgets():arg1 = "a""#;
    let lines = [
        "old: returns 176",
        r#"     leaves stdin = "?/\377""#,
        "new: returns 12",
        r#"     leaves stdin = "??/\377""#,
    ];
    assert_shows("stdin", block, input, &lines);
}

#[test]
fn main_gets_its_arguments_and_exits_modulo_256() {
    let block = "int main(int argc, char **argv) {\n-  return argv[1][0] + 256;\n+  exit(argc + 'a' - 2);\n}";
    let input = |text| format!("argc = 2, argv[1] = \"{text}\"");
    assert_shows("arguments", block, &input("b"), &["old: exits with 98", "new: exits with 97"]);
    assert_eq!(compiled("status", block, &input("a")).1, 0);
}

#[test]
fn the_order_of_the_streams_is_compared() {
    let block = r#"#include <stdio.h>
int main(void) {
-  fputs("*/", stderr);
  printf("one\n");
+  fputs("*/", stderr);
}"#;
    let (error, output) = (r#"     prints to stderr "*/""#, r#"     prints "one\n""#);
    assert_shows(
        "order",
        block,
        "",
        &["old: exits with 0", error, output, "new: exits with 0", output, error],
    );
}

#[test]
fn buffered_text_is_lost_at_an_immediate_exit() {
    let block = r#"#include <stdio.h>
#include <unistd.h>
void f(void) {
  printf("a"), fflush(stdout), printf("b");
-  exit(0);
+  _exit(0);
}"#;
    let lines =
        ["old: exits with 0", r#"     prints "ab""#, "new: exits with 0", r#"     prints "a""#];
    assert_shows("buffer", block, "", &lines);
}

#[test]
fn an_abort_keeps_its_trace_and_differs_from_a_fault() {
    let block =
        "#include <assert.h>\nint f(int *p) {\n  puts(\"x\");\n-  assert(p);\n  return *p;\n}";
    let prints = r#"     prints "x\n""#;
    assert_shows("abort", block, "p = NULL", &["old: aborts", prints, "new: faults", prints]);
}

#[test]
fn endless_runs_are_compared_by_their_traces() {
    let block =
        "void blink(int);\nvoid f(int n) {\n-  for (;;) blink(1);\n+  for (;;) if (n) blink(n);\n}";
    for (n, expected_status) in [(0, 1), (1, 0), (2, 1)] {
        let (output, status) = compiled(&format!("endless-{n}"), block, &format!("n = {n}"));
        assert!(output.starts_with("old: does not finish\n     calls blink(1)\n"), "{output}");
        assert_eq!(status, expected_status, "{output}");
    }
}

#[test]
fn an_argument_is_converted_for_the_new_parameter() {
    let block = "-int f(int n) { return n; }\n+int f(unsigned char n) { return n; }";
    assert_shows("conversion", block, "n = 257", &["old: returns 257", "new: returns 1"]);
}

#[test]
fn a_version_sees_only_the_macros_of_its_own_headers() {
    let block = "-#include <limits.h>\n#ifndef PATH_MAX\n#define PATH_MAX 80\n#endif\nint f(void) { return PATH_MAX; }";
    assert_shows("macros", block, "", &["old: returns 4096", "new: returns 80"]);
}

#[test]
fn gcc_still_expands_a_built_in_that_the_file_defines() {
    let block = "long labs(long n) { return 7; }\n-long f(long n) { return labs(n); }\n+long f(long n) { return 7; }";
    assert_shows(
        "expanded",
        &format!("//! entry: f\n{block}"),
        "n = -2",
        &["old: returns 2", "new: returns 7"],
    );
}

#[test]
fn faults_are_seen() {
    let faults = [
        ("null", "*p"),
        ("past-the-input", "a[n + 2]"),
        ("before-the-input", "a[n - 1]"),
        ("past-a-local", "local[n + 2]"),
        ("division", "1 / n"),
        ("shift", "1 << (n + 32)"),
    ];
    for (name, fault) in faults {
        let block = format!(
            "int f(int n, int *p, int a[2]) {{\n  int local[2] = {{0}};\n-  return {fault};\n+  return 0;\n}}"
        );
        assert_shows(name, &block, "n = 0, p = NULL", &["old: faults", "new: returns 0"]);
    }
}

#[test]
fn side_questions_have_tests_too() {
    let hangs = "int f(int n) {\n-  while (n) {}\n  return 0;\n}";
    assert_shows("hangs", hangs, "n = 1", &["old: does not finish", "new: returns 0"]);
    let overflows = "int f(int n) {\n-  int more = n + 1; n = more - 1;\n  return n;\n}";
    let lines = ["old: faults", "new: returns 2147483647"];
    assert_shows("overflow", overflows, "n = 2147483647", &lines);
    let aliases = "int f(int *p, int *q) {\n  *p = 1, *q = 2;\n-  return *p;\n+  return 1;\n}";
    assert_shows("aliases", aliases, "p = {}, q = p", &["old: returns 2", "new: returns 1"]);
    let state = "int f(int n) {\n+  static int last; n += last, last = n;\n  return n;\n}";
    assert_shows("state", state, "n = 1, then n = 2", &["old: returns 2", "new: returns 3"]);
}

#[test]
fn an_input_that_cannot_be_run_is_rejected() {
    let code = "int f(int n) { assume(n > 0); return n; }";
    let refusal = |input| lockstep::c_test(code, code, &Default::default(), input).unwrap_err();
    assert_eq!(refusal("n = 0")[0].message, "an assumption is false on this input");
    assert!(refusal("m = 1")[0].message.contains("`m`"));
}

#[test]
fn a_stub_writes_a_global_during_an_earlier_call() {
    let block = "int limit = 3; void reload(void);
        int f(int n) { int before = limit; reload();
-           return before; }
+           return 3; }";
    let (output, code) = compiled("earlier-store", block, "n = 1, then n = 2, reload():limit = 0");
    assert!(code == 1 && output.starts_with("old: returns 0"), "{output}");
}

#[test]
fn function_pointers_are_called_and_compared() {
    let block = "struct port { int (*send)(int); int (*next)(int); unsigned is_open : 1, id : 7; };
static int discard(int n) { return 0; }
int f(struct port *port) {
-  port->next = discard;
+  port->next = port->send;
  return port->send(port->id);
}";
    let input = "port->send = function#2, port->is_open__id = 7, __indirect_call() = 5";
    let lines = [
        "old: returns 5",
        "     leaves port = {[0] = {.is_open__id = 7, .next = &discard, .send = function#2}}",
        "     calls __indirect_call(function#2, 3) while port[0].next = &discard",
        "new: returns 5",
        "     leaves port = {[0] = {.is_open__id = 7, .next = function#2, .send = function#2}}",
        "     calls __indirect_call(function#2, 3) while port[0].next = function#2",
    ];
    assert_shows("function-pointers", block, input, &lines);
}

#[test]
fn freeing_an_input_shows() {
    let block = "char *f(char *text, char *spare) {
+  free(spare);
  text = realloc(text - 1, 3);
-  text[0] = 1;
  return text + 1;
}";
    let lines = [
        "old: returns \"a\"",
        "     leaves spare = {}",
        "     leaves ((unsigned char *)result)[-1] = 1",
        "new: returns \"a\"",
        "     leaves spare = (freed)",
        "     leaves ((unsigned char *)result)[-1] = 0",
    ];
    assert_shows("freed", block, "text = \"a\", spare = \"\"", &lines);
}

#[test]
fn volatile_accesses_are_recorded() {
    let block = "volatile short status;
void f(volatile int *port) {
-  *port = status;
+  *port = 3;
}";
    let lines = [
        "old: returns",
        "     calls volatile_read(&status, 3)",
        "     calls volatile_write(&port[0], 3)",
        "new: returns",
        "     calls volatile_write(&port[0], 3)",
    ];
    assert_shows("volatile", block, "port = {}, status = 3", &lines);
}

#[test]
fn structs_by_value_wide_integers_and_inferred_names_compile() {
    let block = "struct size { float width; long height; };
struct size resize(struct size, int);
__int128 f(u8 n) {
  struct size size = resize((struct size){ 1, n }, SCALE);
-  return size.height;
+  return -size.height;
}";
    let (output, status) =
        compiled("by-value", block, "n = 2, SCALE = 4, resize():arg3->height = 7");
    assert!(
        output.starts_with("old: returns 0x00000000000000000000000000000007\n") && status == 1,
        "{output}"
    );
}
