//! Programs with an environment: standard input, external functions and a reference solution.

use std::process::Command;

use crate::{capture_json, capture_text, command};

fn format_program(statement: &str) -> String {
    format!(
        "#include <stdio.h>\nint main(void) {{ int n; scanf(\"%d\", &n); puts(\"n?\"); {statement} }}"
    )
}

#[test]
fn printed_input_makes_the_compiled_programs_print_the_marked_difference() {
    let [old, new] = [">=", ">"]
        .map(|operator| format_program(&format!("printf(\"pass: %d\\n\", n {operator} 50);")));
    let mut check = command("stdin", old, new, "--reference");
    let (code, stdout, _) = capture_text(&mut check);
    let expected = "  > 2  pass: 1  pass: 0\n             ^        ^\n";
    assert!(
        code == 1 && stdout.contains("\nStandard input\n50\n") && stdout.contains(expected),
        "{stdout}"
    );
    let pipeline = stdout.split_once("(or: ").unwrap().1.split_once(")\n").unwrap().0;
    for (file, expected) in [("old.c", "n?\npass: 1\n"), ("new.c", "n?\npass: 0\n")] {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("gcc -w {file} -o program && {pipeline}")]);
        assert_eq!(capture_text(shell.current_dir(check.get_current_dir().unwrap())).1, expected);
    }
}

#[test]
fn reference_drops_inputs_on_which_the_old_version_faults() {
    let [old, new] = ["60 / n", "n ? 60 / n : 0"]
        .map(|result| format!("unsigned f(unsigned n) {{ return {result}; }}"));
    assert_eq!(capture_json(&mut command("reference", &old, &new, "")).0, 1);
    let (code, report) =
        capture_json(&mut command("reference", &old, &new, "--reference --strict"));
    assert!(code == 0 && report["assumptions"][0]["id"] == "user", "{report}");
}

#[test]
fn witness_shows_what_an_external_call_writes() {
    let [old, new] = ["count", "1"].map(|result| {
        format!("int count; void tick(void); int f(void) {{ count = 1; tick(); return {result}; }}")
    });
    let (code, stdout, _) = capture_text(&mut command("external", old, new, ""));
    assert!(code == 1 && stdout.contains("  external  tick() sets count = "), "{stdout}");
}
