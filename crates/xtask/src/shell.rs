//! Runs programs from the project's root, with a search path that set-up can extend.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// A command that takes this long has its duration printed, to show where a CI run spends its time.
const REPORTED_DURATION: Duration = Duration::from_secs(20);

/// Where commands run, and where they are looked for.
#[derive(Clone)]
pub(crate) struct Shell {
    pub(crate) root: PathBuf,
    path: Vec<PathBuf>,
}

impl Shell {
    pub(crate) fn new() -> Result<Self> {
        // Read when run, not when compiled, so that a moved checkout still finds itself.
        let manifest = env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
        let root = Path::new(&manifest).ancestors().nth(2).context("xtask is not in crates/")?;
        let path = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        Ok(Self { root: root.to_owned(), path })
    }

    /// A command that sees this search path, as do the programs that it starts.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.find(program).unwrap_or_else(|| program.into()));
        command.current_dir(&self.root);
        if let Ok(path) = env::join_paths(&self.path) {
            command.env("PATH", path);
        }
        // `cargo run` sets these for xtask itself. Build scripts that watch them would rerun.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
                command.env_remove(name);
            }
        }
        command
    }

    /// The first program of that name on the search path.
    pub(crate) fn find(&self, program: &str) -> Option<PathBuf> {
        self.path.iter().find_map(|directory| find_program_in(directory, program))
    }

    /// Finds `program` in `directory` from now on. If it can, the directory's other programs hide none.
    pub(crate) fn provide(&mut self, program: &str, directory: PathBuf) {
        let index = if self.find(program).is_some() { 0 } else { self.path.len() };
        self.path.insert(index, directory);
    }
}

/// The program of that name in one directory.
pub(crate) fn find_program_in(directory: &Path, program: &str) -> Option<PathBuf> {
    let suffixes: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
    suffixes.iter().map(|suffix| directory.join(format!("{program}{suffix}"))).find(|f| f.is_file())
}

/// Shows a command, runs it, and fails if it does.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let program = Path::new(command.get_program()).file_stem().unwrap_or_default();
    let arguments: Vec<_> =
        [program].into_iter().chain(command.get_args()).map(|w| w.to_string_lossy()).collect();
    let command_line = arguments.join(" ");
    eprintln!("$ {command_line}");
    let start = Instant::now();
    let status = command.status().with_context(|| format!("cannot start `{command_line}`"))?;
    if start.elapsed() >= REPORTED_DURATION {
        eprintln!("`{command_line}` took {} s", start.elapsed().as_secs());
    }
    ensure!(status.success(), "`{command_line}` failed ({status})");
    Ok(())
}

/// What a command prints, if it can be run and succeeds.
pub(crate) fn output(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
