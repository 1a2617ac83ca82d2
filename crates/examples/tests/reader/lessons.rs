//! Lessons as files and as links.

use lockstep_examples::read_lesson;
use lockstep_share::lesson_file::format_lesson;
use lockstep_share::link::lesson::{LessonSource, append_item_index, split_item_index};
use lockstep_share::link::{Error, Mode};

/// What users' files and links hold. Never edit these: add a sample for each new version.
const FILE_VERSION_1: &str = include_str!("lesson-1.md");
const LINK_VERSION_1: &str = "#lesson1.eNqFj8tOwzAQRX_lMogKpAhKQSxCCWIHezYojtTQTBoLZwJ-FESUf8cuGyoh2F3PnGsfj-S1N0w53ddmq2WDZVs7X1BG2nPvKC9LuoPrdOvj7MFhJSgKnK_gO4are75VcojHTssLhhbCm9rrLUNC_8zWncZWo9uWLYvHe8cCwRJzzGYxHGGBgxvMIzQq6oeGFeWK3oL-VJQpGkwTBxdXkxId611t2uMU5ASjEsCyDzbdeIbFtZJ_sWT-zVGVlfQ0BIu0iu9TJsGYfQ_-YLvWjn-6XKb46vUgLh4jbXn3uXWqeBt4-s1i3xR_IfPdmqpq-gI9I4V1.328";

#[test]
fn file_and_link_of_version_1_are_read() {
    let plan = read_lesson(FILE_VERSION_1).unwrap();
    let [quiz, exercise] = &plan.items[..] else { panic!("expected two items") };
    assert_eq!((&*plan.title, &*quiz.title), ("Halving <fast>", "A shift"));
    assert_eq!(quiz.notes, "Is `n >> 1` the same?\n# Think of negative numbers.");
    assert_eq!(quiz.expect.as_deref(), Some("different when n < 0 && n % 2 != 0"));
    assert_eq!([quiz.link.mode, exercise.link.mode], [Mode::Quiz, Mode::Exercise]);
    assert!(exercise.link.options.reference);
    assert_eq!(exercise.link.new, "int half(int n) { return 0; }\n");
    assert_eq!(format_lesson(&plan), FILE_VERSION_1);
    for fragment in [&plan.to_fragment().unwrap(), LINK_VERSION_1] {
        assert_eq!(LessonSource::parse(fragment), Some(Ok(LessonSource::Inline(plan.clone()))));
        assert_eq!(split_item_index(&append_item_index(fragment, 1)), (fragment, 1));
    }
}

#[test]
fn markup_in_titles_and_notes_survives_a_file() {
    let mut plan = read_lesson(FILE_VERSION_1).unwrap();
    for text in
        ["a * b * c", "## x #", "```lockstep", "- ~~~", "<!-- a", "a \\* b", "\\#", "a &lt; `b`"]
    {
        plan.title = text.into();
        plan.items[0].title = text.into();
        plan.items[0].notes = format!("{text}\nText\n---\n\n{text}");
        assert_eq!(read_lesson(&format_lesson(&plan)).as_ref(), Ok(&plan));
    }
}

#[test]
fn later_format_and_truncated_link_are_rejected() {
    let error = read_lesson(&FILE_VERSION_1.replace("format 1", "format 2")).unwrap_err();
    assert!(error.line == 3 && error.message.contains("format 2"), "{error}");
    assert!(read_lesson("# Only text").is_err());
    assert_eq!(LessonSource::parse(&LINK_VERSION_1[..40]), Some(Err(Error::CutOff)));
    assert!(matches!(LessonSource::parse("#lesson2.x.1"), Some(Err(Error::Newer(_)))));
}
