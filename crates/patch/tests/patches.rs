//! Diffs as users paste them, and the lines that they omit.

use fastrand::Rng;
use lockstep_patch::gaps::{FillError, Gap, fill_gaps, find_gaps, has_partial_function};
use lockstep_patch::{File, import, is_diff};

/// Up to `max_count` of `pieces`, in any order.
fn generate_text(random: &mut Rng, pieces: &[&str], max_count: u32) -> String {
    (0..random.u32(..=max_count)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

fn only_file(diff: &str) -> File {
    assert!(is_diff(diff), "{diff}");
    let [file] = import(diff).unwrap().files.try_into().unwrap();
    file
}

#[test]
fn a_whole_file_is_read_with_any_headers_and_line_ends() {
    let lines = " int f() {\n\n-  return 1;\n+  return 2;\n }\n";
    let (names, hunk) = ("--- a/f.c\t2020-01-01\n+++ b/f.c\t2020-01-02\n", "@@ -1,4 +1,4 @@ g()\n");
    let git =
        "commit 1\n\n    Say 2\n---\n f.c | 2 +-\ndiff --git a/f.c b/f.c\nindex 1..2 100644\n";
    for head in ["", "@@\n", names, hunk, &[names, hunk].concat(), &[git, names, hunk].concat()] {
        for end in ["\n", "\r\n"] {
            let file = only_file(&[head, lines].concat().replace('\n', end));
            assert_eq!(file.old, "int f() {\n\n  return 1;\n}\n", "{head}");
            assert_eq!(file.new, "int f() {\n\n  return 2;\n}\n");
            assert_eq!(file.name.as_deref(), head.contains("f.c").then_some("f.c"));
        }
    }
}

#[test]
fn a_missing_newline_belongs_to_the_line_before() {
    let file = only_file("@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n-- \n2.40\n");
    assert_eq!((&*file.old, &*file.new), ("a", "b\n"));
    let file = only_file("@@ -1,2 +1 @@\n-a\n b\n\\ No newline at end of file\n");
    assert_eq!((&*file.old, &*file.new), ("a\nb", "b"));
}

fn list_gaps(diff: &str) -> Vec<Gap> {
    let file = only_file(diff);
    let [old, new] = [&file.old, &file.new]
        .map(|text| find_gaps(text).into_iter().map(|(_, gap)| gap).collect::<Vec<_>>());
    assert_eq!(old, new);
    old
}

#[test]
fn omitted_lines_become_error_directives() {
    let file = only_file("@@ -2 +2 @@\n-int a;\n+int b;\n@@ -9,0 +10 @@\n+int c;\n");
    let [first, second] =
        ["line 1", "lines 3 to 9"].map(|range| format!("#error Missing from the diff: {range}.\n"));
    assert_eq!(file.old, format!("{first}int a;\n{second}"));
    assert_eq!(file.new, format!("{first}int b;\n{second}int c;\n"));
    assert_eq!(list_gaps("@@ -1,5 +1,5 @@\n-int a;\n+int b;\n"), [Gap::Unnumbered]);
    assert_eq!(list_gaps("@@ ... @@\n-int a;\n@@ ... @@\n+int b;\n"), [Gap::Unnumbered]);
    assert_eq!(
        find_gaps("x\n// Missing from the diff: lines 7 to 9.\n"),
        [(2, Gap::Lines { first: 7, last: 9 })]
    );
}

#[test]
fn tail_is_marked_only_if_it_could_change_the_meaning() {
    let create_diff = |head: &str, tail: &str| {
        format!("@@\n {head}\n int f() {{\n-return 1;\n+return 2;\n{tail}")
    };
    assert_eq!(list_gaps(&create_diff("int x;", " }\n \n int y;\n")), []);
    assert_eq!(list_gaps(&create_diff("int x;", " ;\n ;\n ;\n")), [Gap::Tail]);
    assert_eq!(list_gaps(&create_diff("static int x = 1;", " }\n \n int y;\n")), [Gap::Tail]);
    assert_eq!(list_gaps(&create_diff("int g(int);", " }\n \n int y;\n")), [Gap::Tail]);
    assert_eq!(list_gaps(&create_diff("int g(int);", " }\n")), []);
}

#[test]
fn hunk_inside_a_function_is_detected() {
    let is_partial = |diff| has_partial_function(&only_file(diff).old);
    assert!(is_partial("@@ -7,2 +7,2 @@\n-  x = 1;\n+  x = 2;\n   y = 3;\n"));
    assert!(is_partial("@@ -7,2 +7,2 @@\n-return 1;\n+return 2;\n }\n"));
    assert!(!is_partial("@@ -7,3 +7,3 @@\n int f() { // {\n-  return '{';\n+  return 2;\n }\n"));
}

/// Random edits of a file with repeated lines, written as hunks with one line of context.
#[test]
fn either_complete_version_fills_the_gaps() {
    let mut random = Rng::with_seed(5);
    for _ in 0..500 {
        let (mut old, mut new, mut diff) = (String::new(), String::new(), String::new());
        for hunk in 0..random.u32(1..4) {
            let omitted = generate_text(&mut random, &["int a;\n", "\n", "int b;\n"], 5);
            let removed = format!("int old{hunk};\n").repeat(random.usize(..3));
            let added = format!("int new{hunk};\n")
                .repeat(random.usize(usize::from(removed.is_empty())..3));
            let start = old.lines().count() + omitted.lines().count() + 1;
            let [old_count, new_count] = [&removed, &added].map(|text| text.lines().count() + 1);
            diff += &format!("@@ -{start},{old_count} +1,{new_count} @@\n int a;\n");
            diff += &(removed.replace("int", "-int") + &added.replace("int", "+int"));
            old.extend([&omitted, "int a;\n", &removed]);
            new.extend([&omitted, "int a;\n", &added]);
        }
        let (file, expected) = (only_file(&diff), [old + "int end;\n", new + "int end;\n"]);
        for complete in &expected {
            assert_eq!(fill_gaps(&file.old, &file.new, complete).as_ref(), Ok(&expected), "{diff}");
        }
    }
}

#[test]
fn file_that_lacks_a_hunk_is_rejected() {
    let file = only_file("@@ -3 +3 @@\n-int a;\n+int b;\n");
    assert_eq!(
        fill_gaps(&file.old, &file.new, "int c;\n"),
        Err(FillError::HunkNotFound { line: 2 })
    );
    assert_eq!(fill_gaps(&file.old, "int b;\n", "int a;\n"), Err(FillError::UnequalMarkers));
    assert_eq!(fill_gaps(&file.old, &file.new, "int a; \r\n").unwrap(), ["int a;\n", "int b;\n"]);
}

#[test]
fn several_files_stay_apart() {
    let patch = import(
        "diff --git a/gone.c b/gone.c\n--- a/gone.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n\
         diff --git a/x.png b/x.png\nBinary files a/x.png and b/x.png differ\n\
         diff --git a/n.c b/n.c\n--- /dev/null\n+++ b/n.c\n@@ -0,0 +1 @@\n+b\n\
         --- i.c\n+++ i.c\n@@ -1 +1 @@\n--- i;\n+++ i;\nOnly in new: y.c\n",
    )
    .unwrap();
    let files =
        patch.files.iter().map(|file| (file.name.as_deref().unwrap(), &*file.old, &*file.new));
    assert!(files.eq([("gone.c", "a\n", ""), ("n.c", "", "b\n"), ("i.c", "-- i;\n", "++ i;\n")]));
    assert!(matches!(&patch.notes[..], [a, b] if a.ends_with("x.png") && b.ends_with("y.c")));
}

#[test]
fn a_diff_that_contradicts_itself_is_rejected_at_its_line() {
    for (diff, line, words) in [
        ("@@ -1 +1 @@\n-a\n+b\n+c\n", 4, "more lines"),
        ("@@ -1 +1 @@\n-a\n+b\n\n+c\n", 5, "more lines"),
        ("@@ -5 +5 @@\n-a\n+b\n@@ -2 +2 @@\n-a\n+b\n", 4, "starts before"),
        ("@@@ -1 -1 +1 @@@\n--a\n++b\n", 1, "merge"),
        ("@@ -x +1 @@\n", 1, "must start"),
        ("int x;\n", 1, "no line"),
    ] {
        let error = import(diff).unwrap_err();
        assert!(error.line == line && error.message.contains(words), "{error}");
    }
}

#[test]
fn code_is_not_a_diff() {
    for code in [
        "",
        "-1",
        "  int x;\n  int y;\n",
        "--i;\n++j;\n",
        "int x = a\n- b\n+ c;\n",
        "/*\n@@ doc\n */",
    ] {
        assert!(!is_diff(code), "{code}");
    }
}

#[test]
fn any_text_is_rejected_or_gives_a_file() {
    let pieces = [
        "@@ -1,2 +1 @@\n",
        "@@ -4294967295,4294967295 +0,0 @@\n",
        "@@\n",
        "--- a\n",
        "+++ b\n",
        "-",
        "+",
        " ",
        "é",
        "\n",
        "\r",
        "\\ No\n",
        "diff --git a/x b/x\n",
    ];
    let mut random = Rng::with_seed(3);
    for _ in 0..20_000 {
        let text = generate_text(&mut random, &pieces, 14);
        match import(&text) {
            Ok(patch) => assert!(!patch.files.is_empty()),
            Err(error) => assert!(error.line <= text.lines().count() + 1, "{}", is_diff(&text)),
        }
    }
}
