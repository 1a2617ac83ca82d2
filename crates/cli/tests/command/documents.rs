//! `lockstep test` and `lockstep link`.

use lockstep::IntegerModel;
use lockstep_share::link::Fragment;

use crate::{ODD, ODD_WRONG, capture_text, create_directory, lockstep};

const PAIR: &str = "int f(int n) {\n-  return n < 3;\n+  return n <= 3;\n}";

fn block(settings: &str) -> String {
    format!("```lockstep\n{settings}\n{PAIR}\n```\n")
}

#[test]
fn directory_is_searched_and_regions_compare_by_meaning() {
    let rst = format!(".. code-block:: lockstep\n\n  {}\n", PAIR.replace('\n', "\n  "));
    let files = [
        // A timeout that counted would end this check before its first step.
        ("docs/a/one.md", block("//! expect: different when n > 2 && n < 4\n//! timeout: 1e-9")),
        ("docs/two.rst", rst),
        ("docs/node_modules/other.md", block("//! expect: equivalent")),
    ];
    let (code, stdout, _) =
        capture_text(&mut lockstep(&create_directory("docs", &files), "test docs"));
    assert_eq!(code, 0, "{stdout}");
    assert!(stdout.ends_with("1 passed, 0 failed, 1 with no `expect` line\n"), "{stdout}");
}

#[test]
fn every_stale_block_is_named_at_its_line() {
    let settings = ["expect: equivalent", "expect: different when n == 2", "entyr: f", "entry: g"];
    let text = settings.map(|setting| block(&format!("//! {setting}"))).concat();
    let directory = create_directory("stale", &[("a.md", text)]);
    let (code, stdout, _) = capture_text(&mut lockstep(&directory, "test a.md"));
    assert_eq!(code, 1);
    for line in [
        "FAIL a.md:1: expected `equivalent`, but got",
        "FAIL a.md:8: expected `different when n == 2`, but they differ when `n == 3`",
        "FAIL a.md:16: unknown key `entyr`",
        "FAIL a.md:22: ",
        "0 passed, 4 failed",
    ] {
        assert!(stdout.contains(line), "{line} in {stdout}");
    }
}

#[test]
fn having_nothing_to_test_is_an_error() {
    let directory = create_directory("empty", &[("a.md", "# No block")]);
    for (path, message) in [("a.md", "no `lockstep` block"), ("b.md", "cannot read b.md")] {
        let (code, _, stderr) = capture_text(&mut lockstep(&directory, &format!("test {path}")));
        assert!(code == 2 && stderr.contains(message), "{stderr}");
    }
}

#[test]
fn a_link_holds_the_files_and_the_options() {
    let directory = create_directory("link", &[("old.c", ODD), ("new.c", ODD_WRONG)]);
    let link =
        |flags| capture_text(&mut lockstep(&directory, &format!("link old.c new.c {flags}")));
    let (code, stdout, _) = link("--site https://example.org/tools#top --ints wrap -DN=2");
    let fragment = stdout.trim_end().strip_prefix("https://example.org/tools/").unwrap();
    let Ok(Fragment::Link(read)) = Fragment::parse(fragment) else { panic!("{stdout}") };
    assert_eq!((code, &*read.old, &*read.new), (0, ODD, ODD_WRONG));
    assert_eq!((read.options.ints, read.options.define), (IntegerModel::Wrap, vec!["N=2".into()]));
    assert_eq!(link("--site example.org").0, 2);
}

#[cfg(unix)]
#[test]
fn search_follows_links_and_skips_only_tagged_build_directories() {
    let text = block("//! expect: different");
    let files = [
        ("docs/target/one.mkd", &*text),
        ("shared/two.md", &text),
        ("docs/build/copy.md", &text),
        ("docs/build/CACHEDIR.TAG", ""),
    ];
    let directory = create_directory("linked-docs", &files);
    std::os::unix::fs::symlink("..", directory.join("docs/cycle")).unwrap();
    let (code, stdout, _) = capture_text(&mut lockstep(&directory, "test docs"));
    assert!(code == 0 && stdout.ends_with("2 passed, 0 failed\n"), "{stdout}");
}
