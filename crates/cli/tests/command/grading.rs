//! `lockstep grade`.

use std::fs;

use serde_json::{Value, json};

use crate::{capture_json, capture_text, create_directory, lockstep};

/// A program that reads `n` and prints `expression` in `format`.
fn create_program(format: &str, expression: &str) -> String {
    format!(
        "#include <stdio.h>\nint main(void) {{\n  int n;\n  if (scanf(\"%d\", &n) != 1) return 1;\n  \
         printf(\"{format}\", {expression});\n  return 0;\n}}\n"
    )
}

fn list_column<'a>(grades: &'a Value, key: &str) -> Vec<&'a Value> {
    grades["submissions"].as_array().unwrap().iter().map(|row| &row[key]).collect()
}

#[test]
fn submissions_are_grouped_by_mistake_and_exported() {
    let directory = create_directory(
        "grade-programs",
        &[
            ("reference.c", create_program("%d\\n", "n < 0 ? -1 : 1")),
            ("class/=ann.c", create_program("%d\\n", "n <= 0 ? -1 : 1")),
            ("class/bo/sign.c", create_program("%d\\n", "n > 0 ? 1 : -1")),
            ("class/cy.c", create_program("%d \\n", "n < 0 ? -1 : 1")),
            ("class/di.c", create_program("%d\\n", "n < 0 ? -1 : 1")),
            ("class/ed.c", "int main(".into()),
            ("class/notes.txt", String::new()),
        ],
    );
    let command = "grade reference.c class missing.c --steps 100000";
    let (code, grades) =
        capture_json(&mut lockstep(&directory, &format!("{command} --export-tests tests")));
    assert_eq!(code, 0);
    assert_eq!(
        json!(list_column(&grades, "verdict")),
        json!(["different", "different", "different", "equivalent", "error", "error"])
    );
    assert_eq!(json!(list_column(&grades, "group")), json!([0, 0, 1, null, null, null]));
    let groups = &grades["groups"];
    assert_eq!(groups[0]["paths"], json!(["class/=ann.c", "class/bo/sign.c"]));
    assert_eq!([&groups[0]["whitespace_only"], &groups[1]["whitespace_only"]], [false, true]);
    // One search served all three.
    assert_eq!(fs::read_dir(directory.join("tests")).unwrap().count(), 2);
    let read = |name: &str| fs::read_to_string(directory.join("tests").join(name)).unwrap();
    assert_eq!((read("001.in").trim(), &*read("001.out")), ("0", "1\n"));

    let flags = "grade ../reference.c =ann.c --format csv --steps 100000";
    let (_, csv, _) = capture_text(&mut lockstep(&directory.join("class"), flags));
    let header = "path,verdict,group,bounded_iterations,input,expected,actual,headline\n";
    assert!(csv.starts_with(&format!("{header}'=ann.c,different,0,,")), "{csv}");
    assert!(csv.contains(",\"1\n\",\"'-1\n\","), "{csv}");
}

#[test]
fn grades_depend_on_neither_job_count_nor_argument_order() {
    let bodies = [
        "return n / 2;",
        "return n >> 1;",
        "while (n == 4) {} return n / 2;",
        "return n;",
        "return 4 / n;",
    ];
    let names = ["a.c", "b.c", "c.c", "d.c", "e.c"];
    let texts = bodies.map(|body| format!("int half(int n) {{ {body} }}"));
    let directory = create_directory("grade-order", &Vec::from_iter(names.into_iter().zip(texts)));
    let [first, second] =
        ["b.c c.c d.c e.c --jobs 1", "e.c d.c c.c b.c e.c --jobs 7"].map(|flags| {
            capture_text(&mut lockstep(&directory, &format!("grade a.c {flags} --steps 100000")))
        });
    assert_eq!(first, second);
    assert!(
        first.1.contains("4 submissions: 0 equivalent, 4 different in 4 groups"),
        "{}",
        first.1
    );
    assert!(first.1.contains("never finishes"), "{}", first.1);
}

#[test]
fn witness_of_one_submission_decides_another() {
    // Only the later submission has the constant that leads testing to the input.
    let files = [
        ("reference.c", "int f(unsigned n) { return 0; }"),
        ("a.c", "int f(unsigned n) { return n * 2654435761u == 1025648073u; }"),
        ("b.c", "int f(unsigned n) { return n == 123456793u; }"),
    ];
    let product = 123_456_793_u32.wrapping_mul(2_654_435_761).to_string();
    let files = files.map(|(name, text)| (name, text.replace("1025648073", &product)));
    let directory = create_directory("grade-cross-run", &files);
    let get_verdict = |paths: &str| {
        let command = format!("grade reference.c {paths} --engine testing --steps 3000");
        capture_json(&mut lockstep(&directory, &command)).1["submissions"][0]["verdict"].take()
    };
    assert_eq!([get_verdict("a.c"), get_verdict("a.c b.c")], ["unknown", "different"]);
}

#[test]
fn invalid_reference_or_flag_exits_with_2() {
    let files = [("bad.c", "int f( {"), ("good.c", "int f(void) { return 1; }")];
    let directory = create_directory("grade-errors", &files);
    for (arguments, expected) in [
        ("bad.c good.c", "bad.c:1:"),
        ("missing.c good.c", "cannot read missing.c"),
        ("good.c good.c --entry g", "`g`"),
        ("good.c good.c -I missing", "does not exist"),
        ("good.c good.c --jobs 0", "--jobs"),
    ] {
        let (code, stdout, stderr) =
            capture_text(&mut lockstep(&directory, &format!("grade {arguments}")));
        assert!(
            code == 2 && stdout.is_empty() && stderr.contains(expected),
            "{arguments}: {stderr}"
        );
    }
}
