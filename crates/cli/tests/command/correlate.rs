//! `lockstep correlate`, whose output gcc compiles and runs, and `lockstep check --points`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{capture_text, command};

const OLD: &str = r#"
int printf(const char *, ...);
struct tally { char mark; long sum; };
static struct tally seen = { 'o', 7 };
static const short weights[2][2] = { { 3, -1 }, { 0, 5 } };
static const char *names[] = { "zero", "o\"ne" };
static unsigned gcd(unsigned a, unsigned b) { return b == 0 ? a : gcd(b, a % b); }
static struct tally bump(struct tally t, int by) { t.sum += by; return t; }
long f(int n, int cell[], double scale) {
    unsigned hash = 1;
    int copy[n + 1];
    for (int i = 0; i < n; i++) {
        if (cell[i] < 0) continue;
        for (int j = 0; j < 2; j++)
            seen = bump(seen, weights[i & 1][j] * cell[i]);
        hash = hash * 2654435761u + (signed char)(cell[i] << 6);
        copy[i] = cell[i]--;
        printf("%s %d;", names[i % 2], copy[i]);
    }
    return seen.sum + gcd(hash, 360) + (long)(scale * n / 3) + (~hash >> 28);
}"#;

const NEW: &str = r#"
int printf(const char *, ...);
long f(int n, int cell[], double scale) {
    long total = -2147483647 - 1;
    int i = n;
    if (n > 2) goto inside;
    while (i > 0) {
        total += cell[0];
inside:
        switch (cell[--i] % 3) {
        case 0: total *= -1;
        case 1: cell[i] ^= 5; break;
        default: printf("%.1f;", -scale);
        }
    }
    do total /= 7; while (total > 1000 || total < -1000);
    return total;
}"#;

/// Evaluates `CALL` on several inputs, and prints its result and the memory after each.
const DRIVER: &str = r#"
int printf(const char *, ...), fflush(void *);
int main(void) {
    for (int n = 0; n <= 5; n++) {
        int cell[] = { 4, -2, 9, 0, 8 }, spare[] = { 4, -2, 9, 0, 8 };
        long result = CALL;
        printf(" %ld %d %d %d\n", result, cell[0], cell[2], cell[4]);
        fflush(0);
    }
}"#;

fn run_with_gcc(directory: &Path, code: &str, call: &str) -> String {
    fs::write(directory.join("run.c"), format!("{code}{}", DRIVER.replace("CALL", call))).unwrap();
    let (status, _, errors) =
        capture_text(Command::new("gcc").current_dir(directory).args(["-w", "run.c", "-o", "run"]));
    assert_eq!(status, 0, "{errors}\n{code}");
    capture_text(&mut Command::new(directory.join("run"))).1
}

#[test]
fn the_correlating_program_computes_both_results() {
    let directory = command("correlate", OLD, NEW, "").get_current_dir().unwrap().to_owned();
    let mut correlate = Command::new(env!("CARGO_BIN_EXE_lockstep"));
    let (status, program, errors) =
        capture_text(correlate.current_dir(&directory).args(["correlate", "old.c", "new.c"]));
    assert_eq!((status, &*errors), (0, ""));
    assert!(program.contains("/* correlation point: lines 20 and 17 */"), "{program}");
    for (source, call) in [
        (OLD, "(new_files[0] = 2, correlated(n, cell, spare, 2.5), old_outcome.result)"),
        (NEW, "(old_files[0] = 2, correlated(n, spare, cell, 2.5), new_outcome.result)"),
    ] {
        let expected = run_with_gcc(&directory, source, "f(n, cell, 2.5)");
        assert_eq!(expected.lines().count(), 6);
        assert_eq!(run_with_gcc(&directory, &program, call), expected);
    }
}

#[test]
fn points_are_shown_beside_the_source() {
    let old = "int f(int x) {\n  int y = x;\n  return y;\n}\n";
    let new = "int f(int x) {\n  int y = 2 * x;\n  if (x > 9)\n    y = 0;\n  return y;\n}\n";
    let (_, text, _) = capture_text(&mut command("points", old, new, "--points"));
    for expected in
        ["  3 return y;", "differs: y", "same: x", "new gets here alone, only if x >= 10"]
    {
        assert!(text.contains(expected), "{text}");
    }
    assert!(!capture_text(&mut command("points", old, new, "")).1.contains("Points"));
}
