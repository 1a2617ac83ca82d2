//! `--emit-test`. The facade's tests cover what the C test shows.

use std::process::Command;

use crate::{ODD, ODD_WRONG, capture_text, create_directory, lockstep};

#[test]
fn emitted_test_inlines_headers_and_macros() {
    let code =
        "#include \"limit.h\"\n#include \"limit.h\"\nint f(int n) { return n == LIMIT + MORE; }";
    let header = |limit| format!("#pragma once\nenum {{ LIMIT = {limit} }};");
    let files = [
        ("a/f.c", code.to_owned()),
        ("a/limit.h", header(1)),
        ("b/f.c", code.to_owned()),
        ("b/limit.h", header(2)),
    ];
    let directory = create_directory("emitted", &files);
    let flags = "check a/f.c b/f.c -D MORE=10 --assume n<12 --emit-test test.c";
    assert_eq!(capture_text(&mut lockstep(&directory, flags)).0, 1);
    let run = capture_text(
        Command::new("sh").args(["-c", "gcc test.c && ./a.out"]).current_dir(&directory),
    );
    assert_eq!(
        run,
        (1, "old: returns 1\nnew: returns 0\nThe versions differ.\n".into(), "".into())
    );
}

#[test]
fn a_failed_allocation_gets_a_warning_instead_of_a_test() {
    let old = "int f(void) { int *p = malloc(4); if (!p) return 1; free(p); return 0; }";
    let files = [("old.c", old), ("new.c", "int f(void) { return 0; }")];
    let directory = create_directory("allocation-not-emitted", &files);
    let (code, _, errors) =
        capture_text(&mut lockstep(&directory, "check old.c new.c --emit-test test.c"));
    assert!(code == 0 && errors.contains("cannot make an allocation fail"), "{errors}");
}

#[test]
fn a_test_that_is_not_written_is_reported() {
    let directory = create_directory("not-emitted", &[("old.c", ODD), ("new.c", ODD_WRONG)]);
    let (code, _, errors) =
        capture_text(&mut lockstep(&directory, "check old.c old.c --emit-test test.c"));
    assert!(code == 0 && errors.contains("`test.c` was not written: no input"), "{errors}");
    assert!(!directory.join("test.c").exists());
    let (code, _, errors) =
        capture_text(&mut lockstep(&directory, "check old.c new.c --emit-test no/test.c"));
    assert!(code == 2 && errors.contains("cannot write no/test.c"), "{errors}");
}
