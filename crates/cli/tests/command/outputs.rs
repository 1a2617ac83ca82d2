//! Output files never destroy an input, and special files never block past `--timeout`.
#![cfg(unix)]

use std::fs;
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{ODD, ODD_WRONG, SUMS, capture_json, capture_text, create_directory, lockstep};

const HEADER: &str = "#define UNUSED 1\n";

fn create_project(test: &str, [old, new]: [&str; 2]) -> PathBuf {
    let new = format!("#include \"a.h\"\n{new}");
    create_directory(test, &[("old.c", old), ("new.c", &new), ("a.h", HEADER)])
}

fn read_inputs(directory: &Path) -> [String; 3] {
    ["old.c", "new.c", "a.h"].map(|name| fs::read_to_string(directory.join(name)).unwrap())
}

fn run_check(directory: &Path, flags: &str) -> (i32, String, String) {
    capture_text(&mut lockstep(directory, &format!("check old.c new.c {flags}")))
}

fn create_fifo(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

#[test]
fn output_never_overwrites_input_header_or_link() {
    for (flag, sources) in [("--emit-test", [ODD, ODD_WRONG]), ("--emit-proof", SUMS)] {
        let directory = create_project("overwrite", sources);
        let expected = read_inputs(&directory);
        symlink("old.c", directory.join("source-link")).unwrap();
        symlink("a.h", directory.join("header-link")).unwrap();
        symlink(".", directory.join("here")).unwrap();
        fs::hard_link(directory.join("new.c"), directory.join("hard-link")).unwrap();
        for path in ["old.c", "here/new.c", "a.h", "source-link", "header-link", "hard-link"] {
            let (code, _, stderr) = run_check(&directory, &format!("{flag} {path}"));
            assert!(code == 2 && stderr.contains("would overwrite the"), "{flag} {path}: {stderr}");
            assert_eq!(read_inputs(&directory), expected);
        }
    }
}

#[test]
fn query_dump_never_overwrites_input() {
    let directory = create_project("overwrite-query", [ODD, ODD_WRONG]);
    symlink("old.c", directory.join("000001.smt2")).unwrap();
    let (code, _, stderr) = run_check(&directory, "--engine summaries --dump-queries .");
    assert!(code == 2 && stderr.contains("would overwrite the input old.c"), "{stderr}");
    assert_eq!(read_inputs(&directory)[0], ODD);
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let directory = create_project("shared-output", SUMS);
    let (code, _, stderr) = run_check(&directory, "--emit-test out --emit-proof ./out");
    assert!(code == 2 && stderr.contains("both name out"), "{stderr}");
}

#[test]
fn output_is_replaced_atomically_and_keeps_its_link_and_mode() {
    let directory = create_project("atomic", [ODD, ODD_WRONG]);
    let target = directory.join("test.c");
    fs::write(&target, "earlier").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("test.c", directory.join("link")).unwrap();
    let mut reader = fs::File::open(&target).unwrap();
    assert_eq!(run_check(&directory, "--emit-test link").0, 1);
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    assert_eq!(text, "earlier", "the file was modified in place");
    assert!(fs::read_to_string(&target).unwrap().contains("is_odd"));
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(directory.join("link").is_symlink());
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 5);
}

#[test]
fn output_can_be_standard_output() {
    let directory = create_project("stdout", [ODD, ODD_WRONG]);
    let flags = "check old.c new.c --emit-test /dev/stdout";
    let piped = capture_text(&mut lockstep(&directory, flags)).1;
    let file = fs::File::create(directory.join("log")).unwrap();
    capture_text(lockstep(&directory, flags).stdout(file));
    for text in [piped, fs::read_to_string(directory.join("log")).unwrap()] {
        assert!(text.contains("main(") && text.contains("`is_odd` differs"), "{text}");
    }
}

#[test]
fn unwritable_query_directory_is_named_in_both_formats() {
    let directory = create_project("query-directory", SUMS);
    let expected = "cannot write to the directory a.h/queries for --dump-queries";
    let mut command = lockstep(&directory, "check old.c new.c --dump-queries a.h/queries");
    let (code, _, stderr) = capture_text(&mut command);
    assert!(code == 2 && stderr.contains(expected), "{stderr}");
    let (code, report) = capture_json(&mut command);
    assert!(code == 2 && report["diagnostics"][0].to_string().contains(expected), "{report}");
}

#[test]
fn fifo_without_peer_is_an_error_at_timeout() {
    let directory = create_project("fifo", [ODD, ODD_WRONG]);
    create_fifo(&directory.join("fifo"));
    for arguments in [
        "check old.c fifo --timeout 0.1",
        "link fifo new.c --timeout 0.1",
        "check old.c new.c --timeout 2 --emit-test fifo",
    ] {
        let (code, _, stderr) = capture_text(&mut lockstep(&directory, arguments));
        let expected = "fifo: the pipe or device still blocks after --timeout";
        assert!(code == 2 && stderr.contains(expected), "{arguments}: {stderr}");
    }
}

#[test]
fn fifo_with_writer_is_read() {
    let directory = create_project("fifo-writer", [ODD, ODD_WRONG]);
    let path = directory.join("fifo");
    create_fifo(&path);
    let writer = std::thread::spawn(move || fs::write(path, ODD_WRONG).unwrap());
    assert_eq!(capture_text(&mut lockstep(&directory, "check old.c fifo --timeout inf")).0, 1);
    writer.join().unwrap();
}
