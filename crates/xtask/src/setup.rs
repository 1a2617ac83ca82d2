//! Gets the tools that the tasks need.
//!
//! A tool on `PATH` is used if its version fits. Otherwise it is installed from its one pinned
//! source into the cache directory. Every installation is announced, and none needs root.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::shell::{Shell, find_program_in, output, run};
use crate::version::{self, VersionRequirement};

pub(crate) const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// Names the browser, for the user to us and for us to the browser tests.
pub(crate) const CHROMIUM_VARIABLE: &str = "LOCKSTEP_CHROMIUM";
pub(crate) const FIREFOX_VARIABLE: &str = "LOCKSTEP_FIREFOX";

const TRUNK_VERSION: &str = "0.21.14";
/// Older releases exit with success and write modules that do not load.
const MIN_WASM_OPT_VERSION: u32 = 121;
const MIN_NODE_VERSION: u32 = 20;

const WASM_OPT: Tool = Tool {
    program: "wasm-opt",
    requirement: VersionRequirement::MajorAtLeast(MIN_WASM_OPT_VERSION),
    installer: Installer::Npm,
    packages: "binaryen@132.0.0",
};
const Z3: Tool = Tool::for_tests("z3", Installer::Pip, "z3-solver==5.5.0.0");
/// The tools whose recipes in docs/embedding.md are tested.
const DOCUMENTATION_TOOLS: [Tool; 3] = [
    Tool::for_tests("mdbook", Installer::Cargo, "mdbook@0.5.2"),
    Tool::for_tests("mkdocs", Installer::Pip, "mkdocs==1.6.1 pymdown-extensions==14.2"),
    Tool::for_tests("sphinx-build", Installer::Pip, "sphinx==9.0.4"),
];

/// A program, and its source.
struct Tool<'a> {
    program: &'static str,
    requirement: VersionRequirement<'a>,
    installer: Installer,
    /// The installer's arguments that name the pinned packages, with spaces between.
    packages: &'a str,
}

#[derive(Clone, Copy)]
enum Installer {
    Cargo,
    Npm,
    /// Into a virtual environment.
    Pip,
}

/// All that building the site needs.
pub(crate) fn install_site_tools(shell: &mut Shell) -> Result<()> {
    install_npm_packages(shell)?;
    install_wasm_target(shell)?;
    let lock = fs::read_to_string(shell.root.join("Cargo.lock")).context("reading Cargo.lock")?;
    let bindgen_version = version::get_locked_version(&lock, "wasm-bindgen")
        .context("no wasm-bindgen in Cargo.lock")?;
    // The default feature of wasm-bindgen-cli is TLS for its test runner, which nothing here uses.
    let crates = [
        ("trunk", TRUNK_VERSION, format!("trunk@{TRUNK_VERSION}")),
        (
            "wasm-bindgen",
            bindgen_version,
            format!("wasm-bindgen-cli@{bindgen_version} --bin=wasm-bindgen --no-default-features"),
        ),
    ];
    for (program, version, packages) in &crates {
        let requirement = VersionRequirement::Exactly(version);
        Tool { program, requirement, installer: Installer::Cargo, packages }.provide(shell)?;
    }
    WASM_OPT.provide(shell)?;
    // Trunk is told to download nothing, and passes that on to cargo.
    run(shell.command("cargo").args(["fetch", "--locked"]))
}

/// The solver that tests compare Lockstep's with. Their other oracle, gcc, comes with the system.
pub(crate) fn install_z3(shell: &mut Shell) {
    Z3.provide_or_warn(shell);
}

pub(crate) fn install_documentation_tools(shell: &mut Shell) {
    DOCUMENTATION_TOOLS.iter().for_each(|tool| tool.provide_or_warn(shell));
}

/// All that the lints need.
pub(crate) fn install_lint_tools(shell: &Shell) -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if output(shell.command("cargo").args([subcommand, "--version"])).is_none() {
            eprintln!("Installing {component} with rustup");
            run(shell.command("rustup").args(["component", "add", component]))?;
        }
    }
    install_wasm_target(shell)?;
    install_npm_packages(shell)
}

/// A browser of the Chromium family: the one that the user names or has, or else Playwright's.
pub(crate) fn find_chromium(shell: &Shell) -> Result<PathBuf> {
    // The headless shell opens a page in two thirds of the time, since it has no toolbar to load.
    const NAMES: [&str; 6] = [
        "chromium-headless-shell",
        "chromium",
        "chromium-browser",
        "google-chrome",
        "google-chrome-stable",
        "microsoft-edge",
    ];
    const DEFAULT_PATHS: [&str; 5] = [
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        "/opt/google/chrome/chrome",
        r"C:\Program Files\Google\Chrome\Application\chrome.exe",
        r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
    ];
    if let Some(named) = env::var_os(CHROMIUM_VARIABLE).map(PathBuf::from) {
        ensure!(named.is_file(), "{CHROMIUM_VARIABLE} is {}, which is no file", named.display());
        return Ok(std::path::absolute(named)?);
    }
    let on_path = NAMES.iter().filter_map(|name| shell.find(name));
    match on_path.chain(DEFAULT_PATHS.map(PathBuf::from)).find(|browser| browser.is_file()) {
        Some(browser) => Ok(browser),
        None => install_playwright_chromium(shell).with_context(|| {
            format!(
                "the browser tests need Chromium or Chrome. Install one (on Debian: \
                 `apt install chromium`), or set {CHROMIUM_VARIABLE} to its path"
            )
        }),
    }
}

/// The Firefox that the user names or has. Its test says what a missing one costs.
pub(crate) fn find_firefox(shell: &Shell) -> Option<PathBuf> {
    const DEFAULT_PATHS: [&str; 2] = [
        "/Applications/Firefox.app/Contents/MacOS/firefox",
        r"C:\Program Files\Mozilla Firefox\firefox.exe",
    ];
    let on_path = ["firefox-esr", "firefox"].into_iter().filter_map(|name| shell.find(name));
    let found =
        || on_path.chain(DEFAULT_PATHS.map(PathBuf::from)).find(|browser| browser.is_file());
    env::var_os(FIREFOX_VARIABLE).map(PathBuf::from).or_else(found)
}

fn install_playwright_chromium(shell: &Shell) -> Result<PathBuf> {
    install_npm_packages(shell)?;
    let directory = get_cache_directory()?.join("chromium");
    let node = |arguments: &[&str]| {
        let mut command = shell.command("node");
        command.args(arguments).env("PLAYWRIGHT_BROWSERS_PATH", &directory);
        command
    };
    let locate = ["--print", "require('playwright-core').chromium.executablePath()"];
    let browser = PathBuf::from(output(&mut node(&locate)).context("Playwright does not run")?);
    if !browser.is_file() {
        eprintln!("Installing Chromium with Playwright into {}", directory.display());
        run(&mut node(&[
            "node_modules/playwright-core/cli.js",
            "install",
            "--no-shell",
            "chromium",
        ]))?;
    }
    Ok(browser)
}

fn install_wasm_target(shell: &Shell) -> Result<()> {
    let query = ["--print", "target-libdir", "--target", WASM_TARGET];
    if output(shell.command("rustc").args(query)).is_some_and(|lib| Path::new(&lib).is_dir()) {
        return Ok(());
    }
    eprintln!("Installing Rust's {WASM_TARGET} target with rustup");
    run(shell.command("rustup").args(["target", "add", WASM_TARGET]))
        .with_context(|| format!("install Rust's standard library for {WASM_TARGET}"))
}

pub(crate) fn install_npm_packages(shell: &Shell) -> Result<()> {
    let node = output(shell.command("node").arg("--version"));
    ensure!(
        node.is_some_and(|version_output| VersionRequirement::MajorAtLeast(MIN_NODE_VERSION)
            .accepts(&version_output)),
        "the playground needs Node {MIN_NODE_VERSION} or later on PATH"
    );
    let lock = fs::read(shell.root.join("package-lock.json")).context("reading the npm lock")?;
    let installed = shell.root.join("node_modules/.installed-lock");
    if fs::read(&installed).is_ok_and(|installed| installed == lock) {
        return Ok(());
    }
    eprintln!("Installing the npm packages into node_modules");
    run(shell.command("npm").arg("ci"))?;
    Ok(fs::write(installed, lock)?)
}

impl Tool<'_> {
    const fn for_tests(
        program: &'static str,
        installer: Installer,
        packages: &'static str,
    ) -> Self {
        Self { program, requirement: VersionRequirement::Any, installer, packages }
    }

    /// Puts a compatible version on the shell's search path.
    fn provide(&self, shell: &mut Shell) -> Result<()> {
        if shell.find(self.program).is_some_and(|found| self.is_compatible(&found)) {
            return Ok(());
        }
        let Self { program, packages, .. } = *self;
        // A directory for each version, so that checkouts of different ages share a cache.
        let package = packages.split(' ').next().unwrap_or_default();
        let prefix = get_cache_directory()?.join(package.replace("==", "@"));
        let directory = prefix.join(self.installer.get_program_directory());
        let is_installed =
            || find_program_in(&directory, program).is_some_and(|file| self.is_compatible(&file));
        if !is_installed() {
            eprintln!("Installing {program} into {}", prefix.display());
            self.installer.install(shell, packages, &prefix).with_context(|| {
                format!("cannot install {package}. Mend the cause, or put {program} on PATH")
            })?;
            ensure!(is_installed(), "{package} has no {program} that runs. Put one on PATH");
        }
        shell.provide(program, directory);
        Ok(())
    }

    fn provide_or_warn(&self, shell: &mut Shell) {
        if let Err(error) = self.provide(shell) {
            let program = self.program;
            eprintln!("warning: {error:#}");
            eprintln!("warning: the tests that need {program} are skipped, or fail if CI is set");
        }
    }

    fn is_compatible(&self, program: &Path) -> bool {
        output(Command::new(program).arg("--version"))
            .is_some_and(|version_output| self.requirement.accepts(&version_output))
    }
}

impl Installer {
    /// Where programs are installed, below the prefix.
    fn get_program_directory(self) -> &'static str {
        match self {
            Self::Npm => "node_modules/.bin",
            Self::Pip if cfg!(windows) => "Scripts",
            Self::Cargo | Self::Pip => "bin",
        }
    }

    fn install(self, shell: &Shell, packages: &str, prefix: &Path) -> Result<()> {
        let packages = packages.split(' ');
        match self {
            // Optimising these tools takes far longer than it could ever save.
            Self::Cargo => run(shell
                .command("cargo")
                .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
                .env("CARGO_PROFILE_RELEASE_LTO", "off")
                .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "16")
                .args(["install", "--locked", "--force", "--root"])
                .arg(prefix)
                .args(packages)),
            Self::Npm => run(shell
                .command("npm")
                .args(["install", "--no-save", "--prefix"])
                .arg(prefix)
                .args(packages)),
            Self::Pip => {
                run(shell.command("python3").args(["-m", "venv", "--without-pip"]).arg(prefix))?;
                run(shell
                    .command("python3")
                    .args(["-m", "pip", "--quiet", "--python"])
                    .arg(prefix)
                    .args(["install", "--no-compile"])
                    .args(packages))
            }
        }
    }
}

/// Outside target/, so that `cargo clean` and a second checkout cost no second installation.
fn get_cache_directory() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = || {
        variable("XDG_CACHE_HOME")
            .or_else(|| variable("LOCALAPPDATA"))
            .or_else(|| Some(env::home_dir()?.join(".cache")))
    };
    let directory = variable("LOCKSTEP_TOOLS").or_else(|| Some(user_cache()?.join("lockstep")));
    Ok(std::path::absolute(directory.context("set LOCKSTEP_TOOLS to a directory for tools")?)?)
}
