//! Regenerates the tables in `src/headers` from the installed gcc and glibc.
//!
//! Run `cargo run -p lockstep-syntax --example generate_tables` on x86-64 Linux. The format of the
//! output is described in `src/headers/table.rs` and `src/headers/features.rs`.

mod features;
mod macros;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

fn main() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/headers");
    for (name, table) in [
        ("macros.txt", macros::generate_table()),
        ("builtins.txt", features::generate_builtin_table()),
        ("attributes.txt", features::generate_attribute_table()),
    ] {
        fs::write(directory.join(name), table).expect("the source directory is writable");
    }
}

/// Returns the standard output of gcc, which reads the C text `source` from standard input.
fn run_gcc(flags: &[&str], source: &str) -> String {
    let mut command = Command::new("gcc");
    command.args(flags).args(["-w", "-xc", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().expect("gcc is installed");
    // gcc reads all of its input before it writes, so the pipes cannot deadlock.
    let mut input = child.stdin.take().expect("standard input is piped");
    input.write_all(source.as_bytes()).expect("gcc reads its input");
    drop(input);
    let output = child.wait_with_output().expect("gcc runs");
    assert!(output.status.success(), "gcc {flags:?} failed on {source:.200}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}
