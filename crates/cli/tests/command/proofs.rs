//! `--emit-proof`.

use std::fs;

use crate::{ODD, ODD_WRONG, SUMS, capture_text, command};

#[test]
fn the_proof_of_an_equivalent_verdict_is_written_and_reported() {
    let mut command = command("proof", SUMS[0], SUMS[1], "--emit-proof proof.smt2");
    let (code, output, _) = capture_text(&mut command);
    assert_eq!(code, 0);
    assert!(
        output.contains("\nProof\n") && output.contains("The proof is in proof.smt2"),
        "{output}"
    );
    let script = fs::read_to_string(command.get_current_dir().unwrap().join("proof.smt2")).unwrap();
    assert!(script.starts_with("; Lockstep's proof") && script.contains("(check-sat)"), "{script}");
}

#[test]
fn another_verdict_writes_nothing_and_keeps_its_exit_code() {
    let mut command = command("no-proof", ODD, ODD_WRONG, "--emit-proof proof.smt2");
    let (code, output, _) = capture_text(&mut command);
    assert_eq!(code, 1);
    assert!(output.contains("proof.smt2 was not written"), "{output}");
    assert!(!command.get_current_dir().unwrap().join("proof.smt2").exists());
}

#[test]
fn a_file_that_cannot_be_written_is_an_error() {
    let flags = "--emit-proof absent/proof.smt2";
    let (code, _, errors) = capture_text(&mut command("unwritable-proof", SUMS[0], SUMS[1], flags));
    assert_eq!(code, 2);
    assert!(errors.contains("cannot write absent/proof.smt2"), "{errors}");
}

#[test]
fn invariant_relates_counters_that_may_wrap() {
    let old = "unsigned f(unsigned n) { unsigned s = 0; for (unsigned k = 1; k != n; k += 4) s ^= k; return s; }";
    let new = "unsigned f(unsigned n) { unsigned s = 0; for (unsigned k = 0; k + 1 != n; k += 4) s ^= k + 1; return s; }";
    let (_, output, _) = capture_text(&mut command("congruence", old, new, "--engine correlate"));
    assert!(output.contains("k′ = k - 1 (mod 2^32)"), "{output}");
}
