//! The project's tasks, run as `cargo xtask TASK`.
//!
//! Every task first gets the tools that it needs, so each works on a machine with only Rust and Node.

mod mutants;
mod package;
mod setup;
mod shell;
mod version;

use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::shell::{Shell, run};

const USAGE: &str = "\
Usage: cargo xtask TASK

  serve [--dev] [TRUNK OPTIONS]  build the playground, serve it, and rebuild it on each change
  dist [--dev]                   write the site to dist/
  package [--dev]                write an npm tarball and an archive of the site to target/packages/
  test [--dev]                   run every test: Rust, then the built site in three browsers
  lint                           run rustfmt, clippy, Biome and tsc, and check the generated types
  ci                             run `test` and `lint`, scheduled to keep two cores busy
  types                          generate the report's JSON Schema and TypeScript types
  fuzz [OPTIONS]                 check every claim about 100,000 random pairs (see `fuzz --help`)
  fuzz --planted [MUTANT]...     inject soundness bugs, one at a time, and see that each is found
  bench [SUITE.json]...          measure the command beside gcc, z3 and Chromium (see `bench --help`)
  screenshot [--dev]             write docs/screenshot.png
  bench-page [--dev]             measure the site's first load, its answers and its longest task
  setup                          only get the tools that the other tasks need

--dev builds the site sooner, but larger and slower.
Missing tools go to $LOCKSTEP_TOOLS, by default `lockstep` in the user's cache directory.";

const CARGO_TEST: [&str; 3] = ["test", "--workspace", "--locked"];

/// How the site is compiled.
#[derive(Clone, Copy)]
enum Profile {
    Dev,
    Release,
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match dispatch(arguments.iter().map(String::as_str).collect()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            error.chain().skip(1).for_each(|cause| eprintln!("  because: {cause}"));
            ExitCode::FAILURE
        }
    }
}

fn dispatch(mut arguments: Vec<&str>) -> Result<()> {
    let profile = if arguments.contains(&"--dev") { Profile::Dev } else { Profile::Release };
    arguments.retain(|&argument| argument != "--dev");
    let shell = &mut Shell::new()?;
    match arguments[..] {
        ["serve", ref options @ ..] => serve(shell, profile, options),
        ["dist"] => dist(shell, profile),
        ["package"] => build_packages(shell, profile),
        ["test"] => test(shell, profile, |_| Ok(())),
        ["ci"] => {
            setup::install_lint_tools(shell)?;
            test(shell, profile, lint)
        }
        ["lint"] => lint(shell),
        ["fuzz", "--planted", ref names @ ..] => mutants::run_mutants(shell, names),
        ["bench", ref options @ ..] => bench(shell, options),
        ["fuzz", ref options @ ..] => fuzz(shell, options),
        ["types"] => types(shell, &[]),
        ["screenshot"] => run_in_chromium(shell, profile, "screenshot"),
        ["bench-page"] => run_in_chromium(shell, profile, "bench-page"),
        ["setup"] => {
            setup::install_site_tools(shell)?;
            setup::install_z3(shell);
            setup::install_documentation_tools(shell);
            setup::find_chromium(shell).map(drop)
        }
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("there is no task `{}`\n\n{USAGE}", arguments.join(" ")),
    }
}

fn serve(shell: &mut Shell, profile: Profile, options: &[&str]) -> Result<()> {
    setup::install_site_tools(shell)?;
    // What Trunk serves holds its reload script, so it must not be mistaken for the site in dist/.
    let serve = ["serve", "--dist", "target/serve"];
    run(shell.command("trunk").args(serve).args(profile.trunk_flag()).args(options))
}

fn dist(shell: &mut Shell, profile: Profile) -> Result<()> {
    setup::install_site_tools(shell)?;
    run(shell.command("trunk").arg("build").args(profile.trunk_flag()))
}

/// Runs the Rust tests and then `follow_up`, while the site is built and tested. Downloads,
/// link-time optimisation and the longest tests would each leave a core idle.
fn test(shell: &mut Shell, profile: Profile, follow_up: fn(&Shell) -> Result<()>) -> Result<()> {
    setup::install_z3(shell);
    // The browser tests compare their reports with those of the command that this builds.
    run(shell.command("cargo").args(CARGO_TEST).arg("--no-run"))?;
    let native_shell = shell.clone();
    std::thread::scope(|scope| {
        let native = scope.spawn(|| {
            run(native_shell.command("cargo").args(CARGO_TEST))?;
            follow_up(&native_shell)
        });
        setup::install_documentation_tools(shell);
        let site = run_in_chromium(shell, profile, "test");
        native.join().expect("running a command does not panic").and(site)
    })
}

fn bench(shell: &mut Shell, options: &[&str]) -> Result<()> {
    setup::install_z3(shell);
    run(shell.command("cargo").args(["build", "--release", "--locked"]))?;
    let is_limited =
        options.iter().any(|option| option.starts_with("--only") || *option == "--help");
    let mut chromium = None;
    if !is_limited
        || options.iter().any(|option| option.ends_with("browser") || option.ends_with("grading"))
    {
        chromium = Some((setup::CHROMIUM_VARIABLE, setup::find_chromium(shell)?));
        dist(shell, Profile::Release)?;
    }
    let mut cargo = shell.command("cargo");
    run(cargo.args(["run", "--package", "lockstep-bench", "--"]).args(options).envs(chromium))
}

fn fuzz(shell: &mut Shell, options: &[&str]) -> Result<()> {
    setup::install_z3(shell);
    run(shell
        .command("cargo")
        .args(["run", "--profile=fuzz", "--package=lockstep-fuzz", "--"])
        .args(options))
}

/// Builds the site and its packages, and runs an npm script that drives them.
fn run_in_chromium(shell: &mut Shell, profile: Profile, script: &str) -> Result<()> {
    build_packages(shell, profile)?;
    run_npm_script(shell, script)
}

fn build_packages(shell: &mut Shell, profile: Profile) -> Result<()> {
    dist(shell, profile)?;
    package::write(shell)
}

fn run_npm_script(shell: &mut Shell, script: &str) -> Result<()> {
    let chromium = setup::find_chromium(shell)?;
    let mut npm = shell.command("npm");
    npm.envs(setup::find_firefox(shell).map(|firefox| (setup::FIREFOX_VARIABLE, firefox)));
    run(npm.args(["run", script]).env(setup::CHROMIUM_VARIABLE, chromium))
}

fn lint(shell: &Shell) -> Result<()> {
    setup::install_lint_tools(shell)?;
    run(shell.command("cargo").args(["fmt", "--all", "--check"]))?;
    run(shell.command("npm").args(["run", "lint"]))?;
    types(shell, &["--check"])?;
    let native = ["--workspace", "--all-targets"].as_slice();
    // The site's profile shares its procedural macros and build scripts with the site's build.
    let wasm = [
        "--profile=site",
        "-plockstep-web",
        "-plockstep-wasm",
        "-plockstep-teaching-wasm",
        "--target",
        setup::WASM_TARGET,
    ];
    for targets in [native, &wasm] {
        let deny = ["--locked", "--", "-D", "warnings"];
        run(shell.command("cargo").arg("clippy").args(targets).args(deny))?;
    }
    Ok(())
}

fn types(shell: &Shell, flags: &[&str]) -> Result<()> {
    setup::install_npm_packages(shell)?;
    run(shell.command("node").args(["--import", "tsx", "web/js/build/types.ts"]).args(flags))
}

impl Profile {
    fn trunk_flag(self) -> Option<&'static str> {
        match self {
            Self::Dev => None,
            Self::Release => Some("--release"),
        }
    }
}
