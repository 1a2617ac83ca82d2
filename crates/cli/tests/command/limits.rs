//! Large code and data around a small edit, under caps on memory and on processor time.

use std::process::Command;

use serde_json::Value;

use crate::{capture_json, create_directory};

/// 512 MB, beside the 256 MB that the check reserves for its stack.
const MAX_DATA_KILOBYTES: u32 = (512 + 256) << 10;
const MAX_PROCESSOR_SECONDS: u32 = 30;

/// The report on `source`, in which `@` is the first of `edit` in the old version and the second in the new.
fn check_under_caps(test: &str, source: &str, edit: [&str; 2]) -> Value {
    let [old, new] = edit.map(|text| source.replace('@', text));
    let directory = create_directory(test, &[("old.c", old), ("new.c", new)]);
    let script =
        format!("ulimit -d {MAX_DATA_KILOBYTES}; ulimit -t {MAX_PROCESSOR_SECONDS}; exec \"$@\"");
    let mut command = Command::new("sh");
    command.current_dir(directory).args(["-c", &script, "sh", env!("CARGO_BIN_EXE_lockstep")]);
    capture_json(command.args(["check", "old.c", "new.c", "--timeout", "300"])).1
}

#[track_caller]
fn assert_equivalent(test: &str, source: &str) {
    let report = check_under_caps(test, source, ["(x < 1)", "(x <= 0)"]);
    assert_eq!(report["verdict"], "equivalent", "{}", report["headline"]);
}

fn repeat(count: usize, format_piece: impl Fn(usize) -> String) -> String {
    (0..count).map(format_piece).collect()
}

fn create_nested_copy(depth: usize) -> String {
    let levels = repeat(depth, |n| format!("struct t{} {{ struct t{n} left, right; }};\n", n + 1));
    format!(
        "struct t0 {{ int left, right; }};\n{levels}\
         int f(struct t{depth} *to, struct t{depth} *from, int x) {{ *to = *from; return @; }}"
    )
}

#[test]
fn copy_of_a_deeply_nested_struct_is_proved() {
    assert_equivalent("nested", &create_nested_copy(22));
}

#[test]
fn type_with_too_many_members_is_refused() {
    let report = check_under_caps("too-nested", &create_nested_copy(40), ["x", "x + 1"]);
    let message = report["diagnostics"][0]["message"].as_str().unwrap();
    assert!(message.contains("more than 33554432 members"), "{message}");
}

#[test]
fn long_printed_literal_is_proved() {
    let text = "to and fro ".repeat(30_000);
    assert_equivalent("printed", &format!("int f(int x) {{ puts(\"{text}\"); return @; }}"));
}

#[test]
fn fill_of_ten_megabytes_is_proved() {
    let source = "char page[10000000]; int f(int x) { memset(page, 32, sizeof page); return @; }";
    assert_equivalent("filled", source);
}

#[test]
fn update_of_a_thousand_fields_is_proved() {
    let fields = repeat(1_000, |n| format!("unsigned count{n}; "));
    let updates = repeat(1_000, |n| format!("s->count{n} += {n};\n"));
    let source =
        format!("struct s {{ {fields}}}; int f(struct s *s, int x) {{ {updates} return @; }}");
    assert_equivalent("fields", &source);
}

#[test]
fn one_changed_case_of_two_thousand_is_found() {
    let cases = repeat(2_000, |n| match n {
        1_234 => format!("case {n}: return @;\n"),
        _ => format!("case {n}: return {};\n", n % 37),
    });
    let source = format!("int f(int key) {{ switch (key) {{ {cases}}} return -1; }}");
    let report = check_under_caps("switch", &source, ["5", "6"]);
    assert_eq!(report["witness"]["inputs"]["key"], "1234");
}
