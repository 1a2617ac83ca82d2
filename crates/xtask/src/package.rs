//! Packs a built site for others: an npm tarball of the API and the element, and an archive of it all.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::shell::{Shell, run};

/// Where the packages go, from the project's root.
const OUTPUT_DIRECTORY: &str = "target/packages";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Writes `lockstep-diff-VERSION.tgz` and `lockstep-site-VERSION.tar.gz`, from dist/ as it stands.
pub(crate) fn write(shell: &Shell) -> Result<()> {
    let (root, output) = (&shell.root, shell.root.join(OUTPUT_DIRECTORY));
    if output.exists() {
        fs::remove_dir_all(&output).with_context(|| format!("emptying {OUTPUT_DIRECTORY}"))?;
    }
    let is_licence = |name: &str| name.starts_with("LICENSE");

    let npm = output.join("npm");
    copy(&root.join("dist"), &npm, is_runtime_file)?;
    copy(&root.join("web/package"), &npm, |_| true)?;
    copy(root, &npm, is_licence)?;
    let version = format!("version={VERSION}");
    run(shell.command("npm").current_dir(&npm).args(["pkg", "set", &version]))?;
    run(shell.command("npm").current_dir(&npm).args([
        "pack",
        "--silent",
        "--pack-destination",
        "..",
    ]))?;

    // A directory named by its version, which an author can serve as it is and so pin that version.
    let site = format!("lockstep-site-{VERSION}");
    copy(&root.join("dist"), &output.join(&site), |_| true)?;
    copy(root, &output.join(&site), is_licence)?;
    run(shell.command("tar").current_dir(&output).args([
        "-czf",
        &format!("{site}.tar.gz"),
        &site,
    ]))?;

    [npm, output.join(site)].iter().try_for_each(fs::remove_dir_all)?;
    eprintln!("The packages are in {OUTPUT_DIRECTORY}");
    Ok(())
}

/// Whether the API or the element needs this file of the site.
fn is_runtime_file(name: &str) -> bool {
    ["lockstep.js", "embed.js", "element.js"].contains(&name)
        || name.starts_with("worker-")
        || name.ends_with(".wasm")
}

/// Copies the chosen files of one directory, and none of its directories.
fn copy(from: &Path, to: &Path, is_selected: impl Fn(&str) -> bool) -> Result<()> {
    fs::create_dir_all(to).with_context(|| format!("creating {}", to.display()))?;
    for entry in fs::read_dir(from).with_context(|| format!("reading {}", from.display()))? {
        let entry = entry?;
        if entry.path().is_file() && is_selected(&entry.file_name().to_string_lossy()) {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
