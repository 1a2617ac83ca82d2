//! Whole programs must print what they print when gcc compiles them.

use std::path::{Path, PathBuf};
use std::process::Command;

use lockstep_interpreter::{Event, Run};
use lockstep_ir::Stream;
use lockstep_report::IntegerModel;

use crate::{result, run_under};

const DEFAULT_FLAGS: [&str; 2] = ["-O0", "-fwrapv"];

macro_rules! programs {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), include_str!(concat!("programs/", stringify!($name), ".c")));
        }
    )*};
}

programs!(aggregates control conversions errno extensions floats library operators pointers system);
programs!(bit_fields function_pointers older_and_wider unions variadic);

/// Compares the standard output and the exit status. Without gcc it only checks that the program ends.
pub(crate) fn check(name: &str, source: &str) {
    let run = run_under(IntegerModel::Wrap, source, &[]);
    assert!(run.exit_kind.is_normal(), "{name}: {:?} at line {}", run.exit_kind, run.location.line);
    let Some((expected, status)) = run_natively(name, source, &DEFAULT_FLAGS) else { return };
    let printed = String::from_utf8_lossy(&collect_stdout(&run)).into_owned();
    for (line, (printed, expected)) in (1..).zip(printed.lines().zip(expected.lines())) {
        assert_eq!(printed, expected, "{name}: line {line} of the output");
    }
    assert_eq!((printed.len(), result(&run)), (expected.len(), status.to_string()), "{name}");
}

pub(crate) fn collect_stdout(run: &Run) -> Vec<u8> {
    let printed = run.trace.iter().flat_map(|event| match event {
        Event::Text(Stream::Output, text) => &text[..],
        _ => &[],
    });
    printed.copied().collect()
}

/// The standard output and the exit status of `source`, compiled with `flags`.
pub(crate) fn run_natively(name: &str, source: &str, flags: &[&str]) -> Option<(String, i32)> {
    let output = Command::new(compile_with_flags(name, source, flags)?).output().unwrap();
    let status = output.status.code().expect("the program is not killed");
    Some((String::from_utf8_lossy(&output.stdout).into_owned(), status))
}

/// The path of gcc's executable for `source`, unless there is no gcc for x86-64 Linux.
pub(crate) fn compile_natively(name: &str, source: &str) -> Option<PathBuf> {
    compile_with_flags(name, source, &DEFAULT_FLAGS)
}

fn compile_with_flags(name: &str, source: &str, flags: &[&str]) -> Option<PathBuf> {
    let is_target = cfg!(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"));
    if !is_target || Command::new("gcc").arg("--version").output().is_err() {
        assert!(std::env::var_os("CI").is_none(), "CI needs gcc for x86-64 Linux");
        eprintln!("{name}: not compared, since there is no gcc for x86-64 Linux");
        return None;
    }
    let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let file = binary.with_extension("c");
    std::fs::write(&file, source).unwrap();
    let mut gcc = Command::new("gcc");
    gcc.args(flags).args(["-ffp-contract=off", "-w"]).arg(&file).arg("-lm");
    let compiled = gcc.arg("-o").arg(&binary).output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    Some(binary)
}
