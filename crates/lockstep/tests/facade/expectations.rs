//! The checker of `expect` lines must be able to fail.

use crate::example;

fn mismatch(block: &str) -> String {
    lockstep::verify(&example(block)).unwrap_err()
}

#[test]
fn another_verdict_or_a_missing_caveat_is_a_mismatch() {
    for expect in
        ["different", "unknown", "error", "equivalent unless overflow", "equivalent unless state"]
    {
        let message = mismatch(&format!("//! expect: {expect}\nint f(int n) {{ return n + 1; }}"));
        assert_eq!(message, format!("expected `{expect}`, but got: `f` is equivalent."));
    }
}

#[test]
fn rejected_code_is_a_mismatch_at_its_line_in_the_markdown() {
    assert!(mismatch("int f(void) {\n-  return 0;\n+  return m;\n}").ends_with("(line 4 here)"));
}

#[test]
fn a_region_needs_more_than_a_witness() {
    let block = "//! engine: testing\n//! expect: different when n != 0\n\
        -int f(int n) { return n; }\n+int f(int n) { return 0; }";
    assert!(mismatch(block).contains("the regions are not complete"));
}

#[test]
fn a_region_that_is_off_by_one_input_is_a_mismatch() {
    // The first is also wrong on inputs that are set aside, which must not hide the real mistake.
    for (region, input) in [("n > 6 && n < 2147483640", "n = 6"), ("n >= 5", "n = 5")] {
        let message = mismatch(&format!(
            "//! expect: different when {region}\n\
            -int f(int n) {{ return n + 100; }}\n+int f(int n) {{ return n + 100 - (n > 5); }}"
        ));
        assert!(message.ends_with(&format!("the two part at `{input}`")), "{message}");
    }
}
