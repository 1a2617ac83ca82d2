//! `lockstep diff`, and `lockstep check` under `git difftool`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{ODD, ODD_WRONG, capture_text, create_directory, lockstep};

/// Returns `LIMIT` from "limit.h". Long enough that git detects a move despite a new comment.
fn format_source(comment: &str) -> String {
    let padding = "/* A line that every revision has. */\n".repeat(4);
    format!("#include \"limit.h\"\n{padding}int f(void) {{ return LIMIT; }}\n/* {comment} */\n")
}

fn write_revision(directory: &Path, limit: u32) {
    fs::create_dir_all(directory).unwrap();
    fs::write(directory.join("f.c"), format_source(&limit.to_string())).unwrap();
    fs::write(directory.join("limit.h"), format!("#define LIMIT {limit}\n")).unwrap();
}

fn create_repository(test: &str, files: &[(&str, &str)]) -> PathBuf {
    let directory = create_directory(test, &[files, &[("README", "One")]].concat());
    run_git(&directory, "init --initial-branch main");
    directory
}

fn commit(directory: &Path) {
    run_git(directory, "add --all");
    run_git(directory, "commit --message change");
}

fn create_git_command(directory: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(directory).env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("CLICOLOR_FORCE");
    // Set when a hook runs the tests, they would send these commands to the project's repository.
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]);
    git
}

fn run_git(directory: &Path, arguments: &str) {
    let (code, _, stderr) = capture_text(create_git_command(directory).args(arguments.split(' ')));
    assert_eq!(code, 0, "{stderr}");
}

fn run_difftool(directory: &Path, flags: &str, git_arguments: &str) -> String {
    let tool = format!("'{}' check {flags}", env!("CARGO_BIN_EXE_lockstep"));
    let mut git = create_git_command(directory);
    git.args(["difftool", "--no-prompt", "-x", &tool]).args(git_arguments.split_whitespace());
    let (_, stdout, stderr) = capture_text(&mut git);
    stdout + &stderr
}

#[track_caller]
fn assert_limits(output: &str, [old, new]: [u32; 2]) {
    let lines = [format!("old    returns {old} "), format!("new    returns {new} ")];
    assert!(lines.iter().all(|line| output.contains(line)), "{old}, {new}: {output}");
}

#[test]
fn difftool_reports_changed_added_and_deleted_files() {
    let files = [("gone.c", "void gone(void) {}"), ("src/odd.c", ODD)];
    let directory = create_repository("git", &files);
    commit(&directory);
    fs::write(directory.join("README"), "It's two").unwrap();
    fs::write(directory.join("src/odd.c"), ODD_WRONG).unwrap();
    fs::write(directory.join("added.c"), "long twice(long x) { return x + x; }").unwrap();
    fs::remove_file(directory.join("gone.c")).unwrap();
    commit(&directory);
    let output = run_difftool(&directory, "", "HEAD~ HEAD");
    for line in [
        "Nothing to compare: `README` is not a C file.",
        "Nothing to compare: `added.c` is added.",
        "Nothing to compare: `gone.c` is deleted.",
        "=== src/odd.c ===\n`is_odd` differs",
    ] {
        assert!(output.contains(line), "{line} in {output}");
    }
}

#[test]
fn each_version_gets_the_headers_of_its_revision() {
    let directory = create_repository("git-revisions", &[]);
    let source_directory = directory.join("src");
    for (limit, branch_command) in [(1, "checkout -b side"), (2, "checkout main"), (3, "status")] {
        write_revision(&source_directory, limit);
        commit(&directory);
        run_git(&directory, branch_command);
    }
    write_revision(&source_directory, 4);
    run_git(&directory, "add --all");
    write_revision(&source_directory, 5);
    for (arguments, limits) in [
        ("HEAD~ HEAD", [1, 3]),
        ("side..main", [2, 3]),
        ("main...side", [1, 2]),
        ("--merge-base main side", [1, 2]),
        ("side^!", [1, 2]),
        ("-R side main", [3, 2]),
        ("--cached", [3, 4]),
        ("--staged side", [2, 4]),
        ("side", [2, 5]),
        ("", [4, 5]),
    ] {
        assert_limits(&run_difftool(&source_directory, "", &format!("{arguments} f.c")), limits);
    }
}

#[test]
fn moved_file_gets_the_headers_of_each_directory() {
    let directory = create_repository("git-moved", &[]);
    write_revision(&directory.join("a"), 1);
    commit(&directory);
    write_revision(&directory.join("b"), 2);
    fs::remove_file(directory.join("a/f.c")).unwrap();
    commit(&directory);
    let output = run_difftool(&directory, "", "HEAD~ HEAD -- *.c");
    assert!(output.contains("=== a/f.c -> b/f.c ==="), "{output}");
    assert_limits(&output, [1, 2]);
}

#[test]
fn files_outside_the_index_get_the_headers_beside_them() {
    let directory = create_repository("git-no-index", &[]);
    write_revision(&directory.join("a"), 1);
    write_revision(&directory.join("b"), 2);
    assert_limits(&run_difftool(&directory, "", "--no-index a/f.c b/f.c"), [1, 2]);
}

#[cfg(unix)]
#[test]
fn include_path_follows_links_and_submodules_of_each_revision() {
    let files = [(".gitignore", "build"), ("build/config.h", "#define BASE 10")];
    let directory = create_repository("git-include", &files);
    let submodule = directory.join("library");
    fs::create_dir(&submodule).unwrap();
    run_git(&submodule, "init");
    std::os::unix::fs::symlink("library", directory.join("include")).unwrap();
    for limit in [1, 2] {
        let header = format!("#include <config.h>\n#define LIMIT BASE + {limit}");
        fs::write(submodule.join("limit.h"), header).unwrap();
        commit(&submodule);
        fs::write(directory.join("f.c"), format_source(&limit.to_string())).unwrap();
        commit(&directory);
    }
    fs::remove_file(directory.join("include")).unwrap();
    let output = run_difftool(&directory, "-I include -I build", "HEAD~ HEAD f.c");
    assert_limits(&output, [11, 12]);
    assert!(output.contains("Git ignores `build/config.h`"), "{output}");
}

#[test]
fn unknown_revision_gives_no_verdict_that_depends_on_a_header() {
    let directory = create_repository("git-unknown", &[]);
    write_revision(&directory, 1);
    let mut command = lockstep(&directory, "check f.c f.c");
    let (code, _, stderr) =
        capture_text(command.envs([("GIT_DIFF_PATH_COUNTER", "1"), ("BASE", "f.c")]));
    assert!(code == 2 && stderr.contains("cannot tell from which revision"), "{stderr}");
}

fn run_diff(directory: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lockstep"));
    command
        .current_dir(directory)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env_remove("CLICOLOR_FORCE");
    command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    capture_text(command.arg("diff").args(arguments.split_whitespace()))
}

#[test]
fn diff_checks_changed_files_and_users_of_changed_headers() {
    let sources = [("twice.c", "int twice(char n) { return 2 * n; }"), ("other.c", "invalid")];
    let directory = create_repository("diff", &sources);
    write_revision(&directory.join("src"), 1);
    commit(&directory);
    assert_eq!(run_diff(&directory, "").1, "No C file is affected.\n");
    fs::write(directory.join("twice.c"), "int twice(char n) { return n + n; }").unwrap();
    let (code, stdout, _) = run_diff(&directory, "");
    assert!(code == 0 && stdout.contains("  equivalent  twice\n"), "{stdout}");
    fs::write(directory.join("src/limit.h"), "#define LIMIT 2\n").unwrap();
    commit(&directory);
    fs::write(directory.join("src/limit.h"), "#define LIMIT 3\n").unwrap();

    let (code, stdout, _) = run_diff(&directory, "HEAD~ HEAD --format json");
    let output: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    let files = output["files"].as_array().unwrap();
    let paths: Vec<_> = files.iter().map(|file| file["new_path"].as_str().unwrap()).collect();
    assert_eq!((code, paths), (1, vec!["src/f.c", "twice.c"]));
    assert_eq!(files[0]["functions"], serde_json::json!([{ "name": "f", "status": "different" }]));
    assert_eq!(files[0]["report"]["witness"]["new"]["value"], "2");

    let (code, stdout, _) = run_diff(&directory.join("src"), "HEAD~ -- f.c");
    assert!(code == 1 && stdout.contains("returns 3") && !stdout.contains("twice"), "{stdout}");
    assert_eq!(run_diff(&directory, "HEAD~..HEAD -- twice.c").0, 0);
    let (code, _, stderr) = run_diff(&directory, "twice.c");
    assert!(code == 2 && stderr.contains("not a revision"), "{stderr}");
}
