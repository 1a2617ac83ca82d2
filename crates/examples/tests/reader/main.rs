//! The reader, on blocks as authors write them and as they get them wrong.

mod documents;
mod lessons;

use lockstep_examples::{Caveat, Example, read};
use lockstep_report::{AssumptionKind, Engine, IntegerModel, Options, Refine, Source, Verdict};

const FORMAT_1: &str = include_str!("format-1.md");

fn read_single_block(markdown: &str) -> Example {
    let mut examples = read(markdown).unwrap();
    assert_eq!(examples.len(), 1, "{markdown}");
    examples.remove(0)
}

#[test]
fn the_first_format_stays_readable() {
    let [scale, second] = &read(FORMAT_1).unwrap()[..] else { panic!("two blocks") };
    let mut options = Options::default();
    options.entry = Some("scale".into());
    options.engine = Engine::Testing;
    options.ints = IntegerModel::Wrap;
    options.timeout = 2.5;
    options.steps = Some(1000);
    options.assume = vec!["n > 0".into(), "k ? n < 9 : 1".into()];
    options.pure = vec!["weight".into(), "height".into()];
    options.refine = Refine::Never;
    options.unwind = 3;
    assert_eq!(scale.options, options);
    assert_eq!(scale.old, "int scale(int n, int k) {\n  return n * k;\n}\n");
    assert_eq!(scale.new, "int scale(int n, int k) {\n  --n;\n  return n * k + k;\n}\n");
    assert_eq!(scale.expect.as_ref().unwrap().to_string(), "different when n == 3 || k < 0");
    assert_eq!((scale.line, scale.heading.as_str()), (5, "Format 1"));
    assert_eq!(scale.prose, "Authors have published blocks like these. This file never changes.");

    let expect = second.expect.as_ref().unwrap();
    assert_eq!((expect.verdict, expect.unless), (Verdict::Equivalent, Some(Caveat::Overflow)));
    assert_eq!((second.heading.as_str(), second.prose.as_str()), ("A second one", ""));
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let unqualified = FORMAT_1.replace("\r\n", "\n");
    for ending in ["\r\n", "\r"] {
        assert_eq!(
            read(&format!("\u{feff}{}", unqualified.replace('\n', ending))),
            read(&unqualified)
        );
    }
}

#[test]
fn lines_of_each_version_map_back_to_the_text() {
    let scale = &read(FORMAT_1).unwrap()[0];
    let lines = |source| [0, 1, 2, 3, 9].map(|line| scale.markdown_line(source, line));
    assert_eq!(lines(Source::Old), [5, 19, 20, 23, 5]);
    assert_eq!(lines(Source::New), [5, 19, 21, 22, 5]);
    assert_eq!(lines(Source::Options), [5; 5]);
}

#[test]
fn blocks_are_found_wherever_markdown_allows_them() {
    for markdown in [
        "````lockstep title=\"x\"\n-a\n+b\n````",
        "  ```lockstep,editable\n  -a\n  +b\n  ```",
        "1. ```lockstep\n   -a\n   +b\n   ```",
        "> ```lockstep\n> -a\n> +b\n> ```",
        "```lockstep\n-a\n+b",
    ] {
        let example = read_single_block(markdown);
        assert_eq!((example.old.as_str(), example.new.as_str()), ("a\n", "b\n"), "{markdown}");
        assert_eq!(example.markdown_line(Source::New, 1), 3, "{markdown}");
    }
}

#[test]
fn a_name_that_looks_like_json_is_still_a_name() {
    let example = read_single_block(
        "```lockstep\n//! entry: null\n//! assume: 1\nint x;\n//! Doc: text\n```",
    );
    assert_eq!(example.options.entry.as_deref(), Some("null"));
    assert_eq!(example.options.assume, ["1"]);
    assert_eq!(example.old, "int x;\n//! Doc: text\n");
}

#[test]
fn errors_report_their_line() {
    for (body, message) in [
        ("//! ints: c\n//! entyr: f", "unknown key `entyr`; the keys are assume, "),
        ("//! ints: c\n//! ints: wrap", "`ints` is given twice"),
        ("\n//! ints: big", "`ints` cannot be `big`: expected one of `c`, `wrap`, `ideal`"),
        ("\n//! steps: -1", "expected a whole number"),
        ("\n//! timeout: soon", "expected a number"),
        ("\n//! timeout: 0", "expected a positive number"),
        ("\n//! point: 3", "expected an old and a new line"),
        ("\n//! mode: exam", "`mode` cannot be `exam`: expected one of `none`, `quiz`"),
        ("\n//! entry:", "`entry` needs a value"),
        ("\n//! a remark", "must read `//! key: value`"),
        ("//! colour: red\n//! format: 2", "in format 2, and this Lockstep reads format 1"),
        ("\n//! format: json", "the version of the block's form"),
        ("\n//! expect: same", "expected a verdict"),
        ("\n//! expect: different when", "expected a region"),
        ("\n//! expect: equivalent when x", "`when x` cannot follow `equivalent`"),
        ("\n//! expect: equivalent unless rain", "expected a side question"),
        ("int i;\n//! expect: different", "must come before the first line of code"),
        ("int i;\n--i;", "code that starts with `--` must be indented"),
        ("int i;\n++i;", "code that starts with `++` must be indented"),
    ] {
        let error = read(&format!("Text.\n```lockstep\n{body}\n```")).unwrap_err();
        assert!(error.line == 4 && error.message.contains(message), "{body}: {error}");
    }
}

#[test]
fn reference_and_assumptions_can_be_named() {
    let settings = "//! reference: true\n//! expect: equivalent unless allocation\n//! ints: wrap";
    let example = lockstep_examples::read_block(settings).unwrap();
    assert!(example.options.reference);
    let caveat = Caveat::Assumption(AssumptionKind::Allocation);
    assert_eq!(example.expect.unwrap().unless, Some(caveat));
}

#[test]
fn the_display_of_a_link_is_written_and_read_back() {
    let block = "//! point: 2:3\n//! view: run\n//! step: 4\n//! input: n = 1\n//! mode: quiz\n\
        //! define: A=1\n//! define: B\n//! readonly: old\n-a\n+b";
    let example = lockstep_examples::read_block(block).unwrap();
    assert!(example.display.locks_old && !example.display.locks_new);
    let link = example.link();
    let settings = lockstep_share::markdown::settings(&link);
    assert_eq!(settings.len(), 7);
    assert_eq!(
        read_single_block(&lockstep_share::markdown::block_with("a", "b", &settings)).link(),
        link
    );
}
