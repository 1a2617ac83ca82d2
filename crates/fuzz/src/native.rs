//! Checks the interpreter, on which the checks of `claims` rest, against gcc.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use lockstep::IntegerModel;
use lockstep_budget::Budget;
use lockstep_interpreter::{Event, Runner};
use lockstep_ir::{Inputs, Side, Sides, Stream};
use lockstep_lower::{Request, prepare};

use crate::claims::{Checked, Failure};
use crate::generate::Case;

const HEADERS: [&str; 8] =
    ["assert", "ctype", "limits", "math", "stdint", "stdio", "stdlib", "string"];
pub(crate) const ARGUMENTS: [&str; 6] =
    ["0, 0, 0", "1, 2, 3", "5, 1, 2", "-3, 7, 5", "4, 200, -1", "127, 9, 8"];
/// Under these C has the meaning of `--ints wrap`. Without built-ins, `abs` wraps too.
const FLAGS: [&str; 6] = [
    "-O0",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-builtin",
    "-w",
    "-Dassume(condition)=(void)(condition)",
];
const RUN_STEPS: u64 = 200_000;

/// Runs the new version both ways, on the calls that end normally, and says whether there were any.
pub(crate) fn check(case: &Case) -> Result<bool, Failure> {
    if case.has("externals") {
        return Ok(false);
    }
    let (mut calls, mut accepted) = (Vec::new(), None);
    for arguments in ARGUMENTS {
        calls.push(arguments);
        let program = build_program(case, &calls);
        match interpret(&program) {
            Some(printed) => accepted = Some((program, printed)),
            None => drop(calls.pop()),
        }
    }
    let Some((program, printed)) = accepted else { return Ok(false) };
    compare(&program, &printed, &TemporaryDirectory::new()?.path().join("program")).map(|()| true)
}

/// The new version with a `main` that makes `calls`, and prints all that they leave behind.
pub(crate) fn build_program(case: &Case, calls: &[&str]) -> String {
    let includes = HEADERS.map(|header| format!("#include <{header}.h>\n")).concat();
    let samples: String = case.features.iter().map(|feature| feature.samples).collect();
    let mut main = String::from("short cells[600] = { [7] = 4, -5, 300, 2 };\nint main(void) {\n");
    for arguments in calls {
        let call = format!("entry({arguments}{samples})");
        let others = case.features.iter().flat_map(|feature| feature.results);
        for value in [&*call].iter().chain(others) {
            main += &format!("  printf(\"[%d]\", {value});\n");
        }
    }
    format!("{includes}{}{main}}}\n", case.sources.new)
}

/// What a program prints, if it ends normally and no compiler may choose otherwise.
fn interpret(program: &str) -> Option<Vec<u8>> {
    let request = Request { ints: IntegerModel::Wrap, ..Request::default() };
    let prepared = prepare(Sides { old: program, new: program }, &request).ok()?;
    let runner = Runner::new(&prepared.pairs[0]);
    let run = runner.run(Side::New, &Inputs::default(), &Budget::new(RUN_STEPS));
    let printed = run.trace.iter().flat_map(|event| match event {
        Event::Text(Stream::Output, text) => &text[..],
        _ => &[],
    });
    (run.exit_kind.is_normal() && prepared.warnings.is_empty()).then(|| printed.copied().collect())
}

fn compare(program: &str, printed: &[u8], binary: &Path) -> Checked {
    let file = binary.with_extension("c");
    std::fs::write(&file, program)?;
    let mut gcc = Command::new("gcc");
    let compiled = gcc.args(FLAGS).arg(&file).args(["-lm", "-o"]).arg(binary).output()?;
    if !compiled.status.success() {
        return Err(Failure::new("gcc's refusal", String::from_utf8_lossy(&compiled.stderr)));
    }
    let expected = Command::new(binary).output()?.stdout;
    if printed == expected {
        return Ok(());
    }
    let [printed, expected] = [printed, &expected].map(String::from_utf8_lossy);
    Err(Failure::new(
        "interpreter",
        format!("it prints {printed:?}, and gcc's program {expected:?}"),
    ))
}

/// Whether a test can use gcc. CI must have it.
#[cfg(all(test, target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
pub(crate) fn is_gcc_installed() -> bool {
    let is_installed = Command::new("gcc").arg("--version").output().is_ok();
    assert!(is_installed || std::env::var_os("CI").is_none(), "CI needs gcc");
    is_installed
}

/// A directory for gcc's files, which is removed on drop.
pub(crate) struct TemporaryDirectory(PathBuf);

impl TemporaryDirectory {
    pub(crate) fn new() -> std::io::Result<Self> {
        static NEXT_INDEX: AtomicU64 = AtomicU64::new(0);
        let index = NEXT_INDEX.fetch_add(1, Ordering::Relaxed);
        let path =
            std::env::temp_dir().join(format!("lockstep-fuzz-{}-{index}", std::process::id()));
        std::fs::create_dir_all(&path).map(|()| Self(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TemporaryDirectory {
    fn drop(&mut self) {
        std::fs::remove_dir_all(&self.0).ok();
    }
}
