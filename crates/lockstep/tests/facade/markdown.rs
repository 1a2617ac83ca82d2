//! Every `lockstep` block in the project: the test pairs, the gallery and the documentation.

use std::fs;
use std::path::{Path, PathBuf};

use lockstep::{Report, Verdict};

#[test]
fn the_test_pairs_are_as_expected() {
    assert!(verify_all(markdown_in("crates/lockstep/tests/pairs")) > 0);
}

#[test]
fn the_gallery_and_the_documentation_are_as_expected() {
    assert!(
        verify_all(
            ["static/examples", "static/lessons", "static/guide", "docs", "docs/internals", "."]
                .into_iter()
                .flat_map(markdown_in)
        ) > 0
    );
}

fn markdown_in(directory: &str) -> Vec<PathBuf> {
    let directory =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join(directory);
    let paths = fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect();
    paths.sort();
    paths
}

/// Fails with every mismatch at once, or gives the number of blocks.
fn verify_all(paths: impl IntoIterator<Item = PathBuf>) -> usize {
    let mut failures = Vec::new();
    let mut count = 0;
    for path in paths {
        let mut fail = |line, why| failures.push(format!("{}:{line}: {why}", path.display()));
        match lockstep_examples::read(&fs::read_to_string(&path).unwrap()) {
            Err(error) => fail(error.line, error.message),
            Ok(examples) => {
                count += examples.len();
                for example in examples {
                    if let Err(why) = lockstep::verify(&example).and_then(no_internal_error) {
                        fail(example.line, why);
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "{} of {count} failed:\n{}", failures.len(), failures.join("\n"));
    count
}

fn no_internal_error(report: Report) -> Result<(), String> {
    report.notes.into_iter().find(|note| note.starts_with("Internal error")).map_or(Ok(()), Err)
}

#[test]
fn no_engine_proves_a_known_inequivalent_pair() {
    for example in lockstep_examples::read(include_str!("../pairs/mistakes.md")).unwrap() {
        let mut options = example.options.clone();
        let expected = lockstep::check(&example.old, &example.new, &options).verdict;
        for engine in crate::ENGINES {
            (options.engine, options.steps) = (engine, Some(300_000));
            let report = lockstep::check(&example.old, &example.new, &options);
            assert!([expected, Verdict::Unknown].contains(&report.verdict), "{}", example.heading);
            no_internal_error(report).unwrap();
        }
    }
}
