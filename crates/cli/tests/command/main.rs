//! The `lockstep` binary, run as a user runs it.

mod correlate;
mod difftool;
mod documents;
mod emitted_test;
mod grading;
#[cfg(target_os = "linux")]
mod limits;
mod outputs;
mod programs;
mod projects;
mod proofs;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};

const ODD: &str = "int is_odd(int n) {\n  return n % 2 != 0; /* é */\n}\n";
const ODD_WRONG: &str = "int is_odd(int n) {\n  return n % 2 == 1;\n}\n";
/// The two agree, and testing never runs out of inputs to try.
const SUMS: [&str; 2] =
    ["long f(long a, long b) { return a + b; }", "long f(long a, long b) { return b + a; }"];

/// `lockstep check old.c new.c FLAGS`, in a directory of the test's own.
fn command(test: &str, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>, flags: &str) -> Command {
    let directory = create_directory(test, &[("old.c", old.as_ref()), ("new.c", new.as_ref())]);
    lockstep(&directory, &format!("check old.c new.c {flags}"))
}

/// A directory of the test's own that holds just these files.
fn create_directory(test: &str, files: &[(&str, impl AsRef<[u8]>)]) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("command").join(test);
    if directory.exists() {
        fs::remove_dir_all(&directory).unwrap();
    }
    for (name, contents) in files {
        fs::create_dir_all(directory.join(name).parent().unwrap()).unwrap();
        fs::write(directory.join(name), contents).unwrap();
    }
    directory
}

fn lockstep(directory: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lockstep"));
    command.current_dir(directory).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command.args(arguments.split_whitespace());
    command
}

fn capture_text(command: &mut Command) -> (i32, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

fn capture_json(command: &mut Command) -> (i32, Value) {
    let (code, stdout, stderr) = capture_text(command.args(["--format", "json"]));
    assert_eq!(stderr, "");
    (code, serde_json::from_str(&stdout).unwrap())
}

#[test]
fn each_verdict_has_its_exit_code() {
    for (new, flags, code, verdict) in [
        (ODD, "", 0, "equivalent"),
        (ODD_WRONG, "", 1, "different"),
        ("int is_odd(", "", 2, "error"),
        (ODD, "--engine testing --steps 5000", 3, "unknown"),
    ] {
        let (exit, report) = capture_json(&mut command("codes", ODD, new, flags));
        assert_eq!(
            (exit, &report["schema"], &report["verdict"]),
            (code, &json!(1), &json!(verdict))
        );
        assert_eq!(capture_text(&mut command("codes", ODD, new, flags)).0, code);
    }
}

#[test]
fn strict_makes_a_caveat_count() {
    let [old, new] =
        ["n", "n + 1 - 1"].map(|result| format!("int f(int n) {{ return {result}; }}"));
    for (flags, code) in [("", 0), ("--strict", 1), ("--strict --ints wrap", 0)] {
        let (exit, report) = capture_json(&mut command("strict", &old, &new, flags));
        assert_eq!((exit, &report["verdict"]), (code, &json!("equivalent")), "{flags}");
    }
}

#[test]
fn unknown_name_in_match_is_an_error() {
    let [old, new] =
        ["a", "b"].map(|name| format!("int f(int n) {{ int {name} = n; return {name}; }}"));
    assert_eq!(capture_json(&mut command("match", &old, &new, "--match a=b")).0, 0);
    for (flags, expected) in [
        ("--match b=a", "names `b`, which is no parameter or local variable of the old version"),
        ("--match a=c", "of the new version; it has `b`, `n`"),
    ] {
        let (code, _, stderr) = capture_text(&mut command("match", &old, &new, flags));
        assert!(code == 2 && stderr.contains(expected), "{stderr}");
    }
}

#[test]
fn the_json_report_has_the_promised_fields() {
    let (_, report) = capture_json(&mut command("shape", ODD, ODD_WRONG, ""));
    for (pointer, value) in [
        ("/entry", json!("is_odd")),
        ("/witness/kind", json!("output")),
        ("/witness/inputs", json!({ "n": "-1" })),
        ("/witness/old/outcome", json!("returns")),
        ("/witness/old/value", json!("1")),
        ("/witness/new/value", json!("0")),
        ("/termination", json!({ "status": "same" })),
        ("/aliasing", json!({ "status": "same" })),
        ("/state", json!({ "status": "same" })),
        ("/functions/0/name", json!("is_odd")),
        ("/functions/0/verdict", json!("different")),
        ("/functions/0/analysed", json!(true)),
    ] {
        assert_eq!(report.pointer(pointer), Some(&value), "{pointer}");
    }
    assert!(report["overflow"]["status"].is_string() && report["points"].is_array());
    assert!(
        report["regions"]["different"].is_string() && report["regions"]["complete"].is_boolean()
    );
    assert!(report["stats"]["millis"].as_f64().unwrap() > 0.0);
}

#[test]
fn text_in_a_pipe_has_the_witness_and_no_colour() {
    let (_, stdout, stderr) = capture_text(&mut command("plain", ODD, ODD_WRONG, ""));
    assert!(stdout.starts_with("`is_odd` differs"), "{stdout}");
    assert!(
        stdout
            .contains("  input  n = -1\n  old    returns 1  line 2\n  new    returns 0  line 2\n")
    );
    assert!(!stdout.contains('\x1b') && stderr.is_empty());
}

#[test]
fn colour_can_be_forced_and_forbidden() {
    let mut command = command("colour", ODD, ODD_WRONG, "");
    assert!(capture_text(command.env("CLICOLOR_FORCE", "1")).1.contains('\x1b'));
    assert!(!capture_text(command.env("NO_COLOR", "1")).1.contains('\x1b'));
}

#[test]
fn printed_control_characters_never_reach_the_terminal() {
    let [old, new] =
        ["\\033]0;x\\a", "ok"].map(|text| format!("void f(void) {{ puts(\"{text}\"); }}"));
    let (code, stdout, _) =
        capture_text(command("escape", old, new, "").env("CLICOLOR_FORCE", "1"));
    assert!(code == 1 && stdout.contains("]0;x") && !stdout.contains("\x1b]"), "{stdout:?}");
    assert!(!stdout.contains('\x07'));
}

#[test]
fn an_error_shows_its_line_with_a_caret() {
    let broken = "int is_odd(int n) {\r\n\treturn m;\r\n}";
    let (_, stdout, stderr) = capture_text(&mut command("caret", ODD, broken, ""));
    assert!(stdout.is_empty() && stderr.contains("new.c:2:9"), "{stderr}");
    assert!(stderr.contains("2 |     return m;\n  |            ^"), "{stderr}");
    let error = &capture_json(&mut command("caret", ODD, broken, "")).1["diagnostics"][0];
    assert_eq!(
        [&error["file"], &error["line"], &error["column"]],
        [&json!("new"), &json!(2), &json!(9)]
    );
}

#[test]
fn the_encoding_of_a_file_changes_nothing() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{ODD}").encode_utf16().flat_map(bytes).collect()
    };
    for bytes in [
        format!("\u{feff}{}", ODD.replace('\n', "\r\n")).into_bytes(),
        ODD.replace('\n', "\r").into_bytes(),
        ODD.chars().map(|character| character as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        let (code, report) = capture_json(&mut command("encodings", bytes, ODD_WRONG, ""));
        assert_eq!((code, &report["witness"]["old"]["line"]), (1, &json!(2)));
    }
}

#[test]
fn a_file_that_is_missing_or_too_large_is_an_error_in_both_formats() {
    let mut command = command("files", " ".repeat(lockstep::MAX_FILE_BYTES + 1), "", "");
    fs::remove_file(command.get_current_dir().unwrap().join("new.c")).unwrap();
    let (code, _, stderr) = capture_text(&mut command);
    assert!(code == 2 && stderr.contains("old.c: it is larger than the limit of 2 MB"), "{stderr}");
    assert!(stderr.contains("cannot read new.c"));
    let (code, report) = capture_json(&mut command);
    assert_eq!((code, &report["diagnostics"][1]["file"]), (2, &json!("new")));
}

#[test]
fn a_bad_command_line_is_an_error_in_both_formats() {
    for (flags, named) in
        [("--ints big", "big"), ("--timeout -1", "positive"), ("--fast", "--fast")]
    {
        let (code, _, stderr) = capture_text(&mut command("flags", ODD, ODD, flags));
        assert!(code == 2 && stderr.contains(named), "{stderr}");
        let (code, report) = capture_json(&mut command("flags", ODD, ODD, flags));
        let message = report["diagnostics"][0]["message"].as_str().unwrap();
        assert!(code == 2 && report["verdict"] == "error" && message.contains(named), "{message}");
    }
}

#[test]
fn timeout_returns_partial_report() {
    let (code, report) =
        capture_json(&mut command("timeout", SUMS[0], SUMS[1], "--engine testing --timeout 1e-9"));
    assert_eq!((code, &report["stats"]["stop"]), (3, &json!("timeout")));
}

#[test]
fn a_closed_pipe_changes_nothing() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let (code, _, stderr) = capture_text(command("pipe", ODD, ODD_WRONG, "").stdout(writer));
    assert_eq!((code, stderr.as_str()), (1, ""));
}

/// Only Linux says when a process has begun to catch a signal.
#[cfg(target_os = "linux")]
#[test]
fn sigint_returns_partial_report() {
    let flags = "--engine testing --timeout 60 --format json";
    let mut command = command("interrupt", SUMS[0], SUMS[1], flags);
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let id = child.id().to_string();
    let catches_sigint = || {
        let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap();
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(caught.trim(), 16).unwrap() & 0b10 != 0
    };
    while !catches_sigint() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::yield_now();
    }
    assert!(Command::new("sh").args(["-c", "kill -INT $0", &id]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["stats"]["stop"]), (Some(3), &json!("cancelled")));
    assert_eq!(report["entry"], "f");
}
